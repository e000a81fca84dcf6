//! A channel's refreshes, in which groups of banks take turns.

use super::{CLOSED, Channel};
use crate::timing::{rank::Command, system::Refresh};

impl Channel {
    /// Refreshes the group that is due, or gives its banks if it must wait for their commands.
    #[cold]
    pub(super) fn refresh(&mut self, refresh: Refresh, now: u64) -> u128 {
        let first = self.refresh_group * refresh.banks;
        let group = u128::MAX >> (u128::BITS as usize - refresh.banks) << first;
        if self.busy & group != 0 {
            return group;
        }
        let each = self.buffers.len() / self.banks.len();
        let (subarrays, mut start) = (first * each..(first + refresh.banks) * each, now);
        for subarray in subarrays.clone() {
            if std::mem::replace(&mut self.buffers[subarray].row, CLOSED) != CLOSED {
                self.ranks.precharge_soon(subarray, now);
            }
            start = start.max(self.ranks.earliest(Command::Activate, subarray));
        }
        subarrays.for_each(|subarray| self.ranks.block(subarray, start + refresh.cycles));
        self.banks[first..][..refresh.banks].iter_mut().for_each(|bank| bank.open_rows = 0);
        self.refreshes += refresh.banks as u64;

        let groups = self.banks.len() / refresh.banks;
        let slice = refresh.interval / groups as u64;
        self.refresh_group = (self.refresh_group + 1) % groups;
        self.refresh_due += slice;
        if self.refresh_group == 0 {
            self.refresh_due += refresh.interval % groups as u64;
        }
        0
    }

    /// Counts, and does not play, the rounds of refreshes in a long pause. The last two are left,
    /// since they may hold up the request that ends the pause.
    #[cold]
    pub(super) fn skip_refreshes(&mut self, until: u64) {
        let Some(refresh) = self.system.refresh else { return };
        let has_work = self.busy | self.queues[self.served()].banks != 0;
        if !has_work && self.banks.iter().all(|bank| bank.open_rows == 0) {
            let rounds = ((until - self.next) / refresh.interval).saturating_sub(2);
            self.refreshes += rounds * self.banks.len() as u64;
            self.refresh_due += rounds * refresh.interval;
            self.next = self.refresh_due;
        }
    }
}
