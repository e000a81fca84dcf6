//! One channel's controller: which request goes next, and when its commands do.
//!
//! In a cycle, it picks one request whose bank has no command waiting, and queues the precharge,
//! activate and access that the request needs. It then issues one command that is ready, trying the
//! banks in turn. Only cycles in which one of those can happen are visited.

mod queue;
mod refresh;

pub(super) use queue::Request;

use super::mapping::Field;
use super::rank::{Command, Ranks};
use super::system::{Closing, Scheduler, System};
use super::timeline::{Origin, Tally};
use queue::Queue;

/// Later than any event.
pub(super) const NEVER: u64 = u64::MAX;
const CLOSED: u64 = u64::MAX;

/// A row buffer, as it will be once its bank's waiting commands have gone.
#[derive(Clone, Copy)]
struct RowBuffer {
    row: u64,
    hits: u32,
}

#[derive(Clone, Copy, Default)]
struct Bank {
    /// The request that was picked last, and its next command. Without one, the bank is kept until
    /// its write ends, so that a read which comes meanwhile can still go before the next write.
    request: Request,
    command: Option<Command>,
    kept_until: u64,
    closes: bool,
    open_rows: u32,
}

pub(super) struct Channel {
    system: System,
    ranks: Ranks,
    banks: Vec<Bank>,
    buffers: Vec<RowBuffer>,
    /// The queue for reads, and that for writes if they have their own.
    queues: [Queue; 2],
    /// One bit for each bank that has a command waiting.
    busy: u128,
    /// The bank that is tried first.
    turn: u32,
    draining: bool,
    ended: bool,
    /// The next cycle in which something may happen.
    pub next: u64,
    /// The group of banks that is refreshed next, and when.
    refresh_group: usize,
    refresh_due: u64,
    pub refreshes: u64,
}

impl Channel {
    pub fn new(system: System) -> Self {
        let mapping = system.mapping;
        let banks = mapping.count(Field::Rank) * mapping.count(Field::Bank);
        let buffers =
            vec![RowBuffer { row: CLOSED, hits: 0 }; banks * mapping.count(Field::Subarray)];
        Self {
            system,
            ranks: Ranks::new(&system),
            banks: vec![Bank::default(); banks],
            buffers,
            queues: [(); 2].map(|()| Queue::new(banks)),
            busy: 0,
            turn: 0,
            draining: false,
            ended: false,
            next: NEVER,
            refresh_group: 0,
            refresh_due: NEVER,
            refreshes: 0,
        }
    }

    /// Starts the clock of refreshes.
    pub fn start(&mut self, now: u64) {
        self.refresh_due = self.system.refresh.map_or(NEVER, |refresh| now + refresh.interval);
        self.next = self.refresh_due;
    }

    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    pub fn is_idle(&self) -> bool {
        self.busy | self.queues[0].banks | self.queues[1].banks == 0
    }

    #[inline]
    pub fn admits(&self, is_write: bool) -> bool {
        match self.system.write_queue {
            Some(queue) if is_write => {
                self.queues[1].requests.len() < queue.size && (queue.eager || !self.draining)
            }
            _ => self.queues[0].requests.len() < self.system.queue,
        }
    }

    /// Takes a request, after the events of the cycle in which it enters.
    #[inline]
    pub fn enter(&mut self, request: Request, tally: &mut Tally) {
        if self.system.scheduler == Scheduler::Perfect {
            return tally.complete(&request, request.entered + 1);
        }
        let own_queue = self.system.write_queue.filter(|_| request.is_write);
        let queue = &mut self.queues[usize::from(own_queue.is_some())];
        queue.push(request);
        self.draining |= own_queue.is_some_and(|limits| queue.requests.len() >= limits.high);
        self.wake(request.entered, 0);
    }

    /// After the last request, writes go whenever no read waits.
    pub fn end(&mut self, now: u64) {
        self.ended = true;
        self.wake(now, 0);
    }

    /// Plays all events up to and including cycle `until`.
    #[inline]
    pub fn advance(&mut self, until: u64, tally: &mut Tally) {
        while self.next <= until {
            if self.next == self.refresh_due {
                self.skip_refreshes(until);
            }
            self.step(tally);
        }
    }

    /// Plays the next event.
    pub fn step(&mut self, tally: &mut Tally) {
        let now = self.next;
        let mut blocked = 0;
        if let Some(refresh) = self.system.refresh.filter(|_| now >= self.refresh_due) {
            blocked = self.refresh(refresh, now);
        }
        self.draining &= !self.drain_ends();
        if self.queues[self.served()].banks & !(self.busy | blocked) != 0 {
            self.pick(self.busy | blocked, tally);
        }
        self.next = self.issue(now, tally);
        if blocked & self.busy == 0 {
            self.next = self.next.min(self.refresh_due.max(now + 1));
        }
        self.wake(now, blocked);
    }

    /// Visits the next cycle if the scheduler has something to do then.
    #[inline]
    fn wake(&mut self, now: u64, blocked: u128) {
        if self.queues[self.served()].banks & !(self.busy | blocked) != 0 || self.drain_ends() {
            self.next = self.next.min(now + 1);
        }
    }

    /// As in NVMain, the low mark is noticed only once some waiting request has a free bank.
    #[inline]
    fn drain_ends(&self) -> bool {
        let (writes, waiting) =
            (self.queues[1].requests.len(), self.queues[0].banks | self.queues[1].banks);
        self.draining
            && self.system.write_queue.is_some_and(|queue| writes <= queue.low)
            && (waiting & !self.busy != 0 || writes == 0)
    }

    /// The queue that requests are picked from.
    #[inline]
    fn served(&self) -> usize {
        let unparked = self.system.write_queue.is_some_and(|queue| queue.eager || self.ended);
        usize::from(self.draining || unparked && self.queues[0].banks == 0)
    }

    /// Lower goes first.
    #[inline]
    fn class(&self, request: &Request) -> u8 {
        let buffer = self.buffers[request.subarray as usize];
        let is_open = self.banks[usize::from(request.bank)].open_rows > 0;
        let in_order = 3 - u8::from(is_open);
        let Scheduler::FrFcfs { starvation } = self.system.scheduler else { return in_order };
        // These outcomes are hard to predict, so they are worked out without branches.
        let is_hit = (buffer.row == request.row) | self.bypasses(request);
        let miss = in_order * u8::from(!is_open | (buffer.hits < starvation));
        std::hint::select_unpredictable(is_hit, 1, miss)
    }

    #[inline]
    fn bypasses(&self, request: &Request) -> bool {
        request.is_write & !self.system.writes_open_rows
    }

    /// Takes the oldest request of the first class, among those whose bank is not `taken`.
    fn pick(&mut self, taken: u128, tally: &mut Tally) {
        let served = self.served();
        // The class lies above the position, so that one comparison weighs both.
        let key = |(at, request): (u32, &Request)| {
            let is_taken = (taken >> request.bank) as u32 & 1;
            is_taken << 24 | u32::from(self.class(request)) << 16 | at
        };
        let best = match &self.queues[served].requests[..] {
            [_] => 0,
            requests => (0..).zip(requests).map(key).min().unwrap_or(0) as u16,
        };
        let request = self.queues[served].remove(best.into());

        let bypasses = self.bypasses(&request);
        let (bank, buffer) = (
            &mut self.banks[usize::from(request.bank)],
            &mut self.buffers[request.subarray as usize],
        );
        let is_hit = buffer.row == request.row;
        tally.row_hits += u64::from(is_hit && request.origin == Origin::Program);
        let same_row = |other: &Request| {
            other.subarray == request.subarray && other.row >> 32 == request.row >> 32
        };
        // As in NVMain, the request that ends a conflict leaves its row open.
        bank.closes = (is_hit || bank.open_rows == 0)
            && match self.system.closing {
                Closing::Never => false,
                Closing::WhenUnwanted => !self.queues[served].requests.iter().any(same_row),
                Closing::AtOnce => true,
            };
        let command = if is_hit || bypasses {
            buffer.hits = buffer.hits.saturating_add(is_hit.into());
            request.access()
        } else {
            let was_closed = buffer.row == CLOSED;
            *buffer = RowBuffer { row: request.row, hits: 0 };
            bank.open_rows += u32::from(was_closed);
            if was_closed { Command::Activate } else { Command::Precharge }
        };
        if bank.closes {
            buffer.row = CLOSED;
            bank.open_rows -= 1;
        }
        (bank.request, bank.command) = (request, Some(command));
        self.busy |= 1 << request.bank;
    }

    /// The first cycle at which a busy bank can go on.
    #[inline]
    fn ready(&self, bank: u32) -> u64 {
        let Bank { request, command, kept_until, .. } = &self.banks[bank as usize];
        match command {
            Some(command) => self.ranks.earliest(*command, request.subarray as usize),
            None => *kept_until,
        }
    }

    /// Issues one command, if any is ready. Gives the next cycle at which one may be.
    #[inline]
    fn issue(&mut self, now: u64, tally: &mut Tally) -> u64 {
        let (mut left, mut next, mut issued) = (self.busy.rotate_right(self.turn), NEVER, false);
        let first = self.turn;
        while left != 0 {
            let bank = (left.trailing_zeros() + first) % u128::BITS;
            left &= left - 1;
            let mut ready = self.ready(bank);
            if ready <= now {
                match self.banks[bank as usize].command {
                    None => self.busy &= !(1 << bank),
                    Some(_) if issued => {}
                    Some(command) => {
                        self.send(bank as usize, command, now, tally);
                        issued = true;
                    }
                }
                ready = if self.busy >> bank & 1 == 1 { self.ready(bank) } else { NEVER };
            }
            next = next.min(ready);
        }
        next.max(now + 1)
    }

    #[inline]
    fn send(&mut self, number: usize, command: Command, now: u64, tally: &mut Tally) {
        self.turn = (self.turn + 1) & (self.banks.len() as u32 - 1);
        let bank = &mut self.banks[number];
        let subarray = bank.request.subarray as usize;
        let done = match command {
            Command::Precharge => {
                bank.command = Some(Command::Activate);
                return self.ranks.precharge(subarray, now);
            }
            Command::Activate => {
                bank.command = Some(bank.request.access());
                return self.ranks.activate(subarray, now);
            }
            Command::Read => self.ranks.read(subarray, now),
            Command::Write => self.ranks.write(subarray, now, bank.request.pulse),
        };
        tally.complete(&bank.request, done);
        if bank.closes {
            self.ranks.auto_precharge(subarray, now, bank.request.is_write);
        }
        if bank.request.pulse > 0 && self.system.write_queue.is_some_and(|queue| queue.eager) {
            (bank.command, bank.kept_until) = (None, now + bank.request.pulse);
        } else {
            self.busy &= !(1 << number);
        }
    }
}
