//! The level and the spread of an arm's rewards, judged from its first few.

/// The fewest rewards to judge by. The survey goes on until they differ.
const FEWEST: usize = 400;
/// The most steps for which an arm that can leave is taken to stay, before anything is learned.
const LONGEST_STAY: f64 = 100.0;

/// A running mean and sum of squares, by Welford's method.
#[derive(Default)]
pub(super) struct Survey {
    count: usize,
    mean: f64,
    squares: f64,
}

/// Turns rewards into numbers of about ±1, whatever their unit and their level.
#[derive(Clone, Copy)]
pub(super) struct Standard {
    pub spread: f64,
    level: f64,
    /// What leaving is worth, since the level is then taken from rewards of 0 for ever.
    parting: f64,
}

impl Survey {
    pub fn add(&mut self, reward: f64) {
        let before = self.mean;
        self.count += 1;
        self.mean += (reward - before) / self.count as f64;
        self.squares += (reward - before) * (reward - self.mean);
    }

    /// The standard, once enough has been seen.
    pub fn standard(&self, can_leave: bool, discount: f64) -> Option<Standard> {
        let spread = (self.squares / self.count as f64).sqrt();
        let standard = if can_leave {
            let forever = self.mean * (1.0 - discount).recip().min(LONGEST_STAY);
            let (level, parting) = (forever * (1.0 - discount), -discount * forever);
            Standard { spread: spread.hypot(self.mean), level, parting }
        } else {
            Standard { spread, level: self.mean, parting: 0.0 }
        };
        (self.count >= FEWEST && standard.spread > 0.0).then_some(standard)
    }
}

impl Standard {
    pub fn of(self, reward: f64, leaves: bool) -> f32 {
        ((reward - self.level + if leaves { self.parting } else { 0.0 }) / self.spread) as f32
    }
}
