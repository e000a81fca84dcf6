//! The program, and the channels that it waits for.

use super::channel::{Channel, Request};
use super::mapping::Field;
use super::{Latencies, Timed, Timing, pulses::Pulses, system::System};
use crate::array::Change;
use nonvol_codec::Scheme;
use nonvol_trace::{Clock, Reader};

/// The latest cycle at which a request may come. It leaves room for sums of times.
const LATEST: u64 = 1 << 56;

/// Who makes a request.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Origin {
    #[default]
    Program,
    Leveller,
}

/// What the channels report.
pub(super) struct Tally {
    /// Of reads, then of writes.
    latencies: [Latencies; 2],
    pub row_hits: u64,
    last_completion: u64,
    /// When each read that has been issued completes, if the program may wait for it.
    returns: Option<Vec<u64>>,
}

impl Tally {
    #[inline]
    pub fn complete(&mut self, request: &Request, at: u64) {
        self.last_completion = self.last_completion.max(at);
        if request.origin == Origin::Program {
            self.latencies[usize::from(request.is_write)].add(at - request.entered);
            if let Some(returns) = self.returns.as_mut().filter(|_| !request.is_write) {
                returns.push(at);
            }
        }
    }
}

pub(crate) struct Timeline {
    system: System,
    pulses: Pulses,
    channels: Vec<Channel>,
    tally: Tally,
    /// The trace's cycles in one of the bus.
    ratio: f64,
    /// When the first and the latest request were due by the trace's clock.
    due: Option<(u64, u64)>,
    /// The length of the earlier runs in a joined trace.
    earlier_runs: u64,
    /// When the program can make its next request.
    now: u64,
    reads_in_flight: usize,
    most_in_flight: usize,
}

impl Timeline {
    /// One for each device, or one for the config.
    pub fn all(timing: &Timing, scheme: &dyn Scheme, trace: &Reader) -> Vec<Self> {
        if let Some(config) = &timing.config {
            return vec![Self::new(timing, config.system, Pulses::Fixed(config.pulse), trace)];
        }
        let timeline = |device| {
            let system = System::of(device, &timing.organisation, scheme);
            Self::new(timing, system, Pulses::of(device, scheme, trace.format().has_data), trace)
        };
        timing.devices.iter().map(timeline).collect()
    }

    fn new(timing: &Timing, system: System, pulses: Pulses, trace: &Reader) -> Self {
        let config = timing.config.as_ref();
        let hz = timing.cpu_hz.unwrap_or(match trace.dialect().clock() {
            Clock::Processor => config.map_or(Clock::USUAL_HZ, |config| config.cpu_hz),
            Clock::Memory => system.bus_hz,
            Clock::Usual => Clock::USUAL_HZ,
        });
        let is_paced = config.is_none_or(|config| config.follows_clock);
        let most_in_flight = timing.reads_in_flight.unwrap_or(config.is_none().into());
        let latencies = Latencies::new(1e9 / system.bus_hz);
        Self {
            system,
            pulses,
            channels: (0..system.mapping.count(Field::Channel))
                .map(|_| Channel::new(system))
                .collect(),
            tally: Tally {
                latencies: [latencies.clone(), latencies],
                row_hits: 0,
                last_completion: 0,
                returns: (most_in_flight > 0).then(Vec::new),
            },
            ratio: if is_paced { hz / system.bus_hz } else { f64::INFINITY },
            due: None,
            earlier_runs: 0,
            now: 0,
            reads_in_flight: 0,
            most_in_flight,
        }
    }

    /// Runs the program up to a cycle of its trace.
    #[inline]
    pub fn reach(&mut self, cycle: u64) {
        let due =
            ((cycle as f64 / self.ratio) as u64).saturating_add(self.earlier_runs).min(LATEST);
        let (first, latest) = *self.due.get_or_insert_with(|| {
            self.channels.iter_mut().for_each(|channel| channel.start(due));
            self.now = due;
            (due, due)
        });
        self.earlier_runs += latest.saturating_sub(due);
        self.due = Some((first, due.max(latest)));
        // A program that has waited is late for good. A trace that is only replayed catches up.
        self.now = match self.most_in_flight {
            0 => self.now.max(due),
            _ => self.now + due.saturating_sub(latest),
        };
    }

    pub fn read(&mut self, line: u64, origin: Origin) {
        self.request(line, None, origin);
        if origin == Origin::Program && self.most_in_flight > 0 {
            self.reads_in_flight += 1;
            if self.reads_in_flight == self.most_in_flight {
                self.wait_for_read();
            }
        }
    }

    pub fn write(&mut self, line: u64, change: &Change, origin: Origin) {
        self.request(line, Some(self.pulses.cycles(change)), origin);
    }

    #[inline]
    fn request(&mut self, line: u64, pulse: Option<u64>, origin: Origin) {
        let location = self.system.mapping.locate(line);
        let channel = &mut self.channels[location.channel];
        channel.advance(self.now, &mut self.tally);
        while !channel.admits(pulse.is_some()) {
            self.now = channel.next;
            channel.step(&mut self.tally);
        }
        channel.enter(Request::new(location, self.now, pulse, origin), &mut self.tally);
    }

    /// Plays events in the order of their times, until the first unfinished read has returned.
    fn wait_for_read(&mut self) {
        loop {
            let returns = self.tally.returns.as_mut().expect("a program that waits has returns");
            let first = (0..returns.len()).min_by_key(|&at| returns[at]);
            let busy = self.channels.iter_mut().filter(|channel| !channel.is_idle());
            let channel = busy.min_by_key(|channel| channel.next);
            let all_known = returns.len() == self.reads_in_flight;
            match (first, channel) {
                (first, Some(channel))
                    if !all_known && first.is_none_or(|at| channel.next < returns[at]) =>
                {
                    channel.advance(channel.next.max(self.now), &mut self.tally)
                }
                (first, _) => {
                    self.now = self.now.max(first.map_or(0, |at| returns.swap_remove(at)));
                    self.reads_in_flight -= 1;
                    return;
                }
            }
        }
    }

    /// Completes every request. There is no result if the trace's clock ran too far.
    pub fn finish(mut self) -> Option<Timed> {
        while self.reads_in_flight > 0 {
            self.wait_for_read();
        }
        for channel in &mut self.channels {
            channel.advance(self.now, &mut self.tally);
            channel.end(self.now);
            while !channel.is_idle() {
                channel.step(&mut self.tally);
            }
        }
        let end = self.now.max(self.tally.last_completion);
        self.channels.iter_mut().for_each(|channel| channel.advance(end, &mut self.tally));

        let (first, last) = self.due.unwrap_or_default();
        let ns = |cycles: u64| cycles as f64 * (1e9 / self.system.bus_hz);
        let ([reads, writes], channels) = (self.tally.latencies, self.channels.iter());
        (last < LATEST).then(|| Timed {
            reads,
            writes,
            row_hits: self.tally.row_hits,
            duration_ns: ns(end - first),
            program_ns: ns(last - first),
            added_delay_ns: ns(self.now - last),
            activations: channels.clone().map(|channel| channel.ranks().activations).sum(),
            refreshes: channels
                .clone()
                .map(|channel| channel.refreshes)
                .fold(0, u64::saturating_add),
            open_ns: channels.map(|channel| ns(channel.ranks().open_cycles(end))).sum(),
        })
    }
}
