//! Wear levellers, one to a file. They only decide what moves; the simulation makes the writes.
//!
//! A [`Sweep`] moves single lines on a schedule that ignores the program. A [`Swapper`] exchanges
//! whole pages, and sees how much each was written.

mod a_cache;
mod adaptive;
mod frames;
mod hot_cold;
mod none;
mod security_refresh;
mod start_gap;
mod wheal;

pub use frames::Frames;

use crate::{MAX_PAGES, PAGE_BYTES, PAGE_LINES, workload::Class};
use nonvol_codec::Line;

/// What a leveller is built for.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The frames in the memory, of 64 lines each.
    pub frames: u32,
    /// The writes between two steps, in place of the leveller's own default.
    pub interval: Option<u64>,
    /// The seed of its keys.
    pub seed: u64,
}

impl Layout {
    /// The memory for a trace's pages, by default the smallest power of two that holds them.
    pub(crate) fn holding(
        pages: usize,
        capacity: Option<u64>,
        interval: Option<u64>,
        seed: u64,
    ) -> Result<Self, String> {
        let touched = pages as u64;
        let capacity = capacity.unwrap_or(touched.next_power_of_two() * PAGE_BYTES);
        let frames = capacity / PAGE_BYTES;
        if !capacity.is_multiple_of(PAGE_BYTES) || frames > MAX_PAGES as u64 {
            return Err(format!(
                "a capacity of {capacity} bytes is not a whole number of 4 KiB pages up to 64 GiB"
            ));
        }
        if frames < touched {
            let (needed, given) = (touched * PAGE_BYTES / 1024, capacity / 1024);
            return Err(format!("the trace touches {needed} KiB, and the capacity is {given} KiB"));
        }
        Ok(Self { frames: frames as u32, interval: interval.map(|writes| writes.max(1)), seed })
    }

    /// The lines in the memory.
    pub fn lines(&self) -> u32 {
        self.frames * PAGE_LINES as u32
    }
}

/// A step of a [`Sweep`], between slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// The line in the first slot is written to the second, which was free.
    Copy(u32, u32),
    /// The two lines change places.
    Swap(u32, u32),
}

impl Move {
    /// The moves that exchange the pages in two frames, as [`Frames::swap`] takes them.
    pub(crate) fn of_frames(frames: [u32; 2], key: u8) -> impl Iterator<Item = Self> {
        let [a, b] = frames.map(|frame| frame * PAGE_LINES as u32);
        (0..PAGE_LINES as u32)
            .map(move |offset| (a + offset, b + (offset ^ u32::from(key))))
            .filter(move |(from, to)| a != b || from < to)
            .map(|(from, to)| Self::Swap(from, to))
    }

    /// Reads the lines that move, and gives each with its new slot. A moved line is decoded, and
    /// is encoded again over the cells at its new place.
    #[inline]
    pub(crate) fn writes(self, mut read: impl FnMut(u32) -> Line) -> [Option<(u32, Line)>; 2] {
        let (Self::Copy(from, to) | Self::Swap(from, to)) = self;
        let line = read(from);
        [matches!(self, Self::Swap(..)).then(|| (from, read(to))), Some((to, line))]
    }
}

/// A leveller whose mapping is a function of the steps taken. Each line moves once in a round of
/// as many steps as there are lines.
pub trait Sweep: Send + Sync {
    /// The writes between two steps.
    fn interval(&self) -> u64;
    /// The slots that the lines move among.
    fn slots(&self) -> u32;
    /// Where a line lies after this many steps.
    fn slot(&self, line: u32, steps: u64) -> u32;
    /// The step that follows this many, unless it moves nothing.
    fn step(&self, steps: u64) -> Option<Move>;
    /// The least number of steps above `steps` after which the line has had its next move.
    fn next_move(&self, line: u32, steps: u64) -> u64;
    /// The rounds after which every line has been in every slot equally. Random choices never are.
    fn cycle(&self) -> f64;
    /// The bytes of its state.
    fn bytes(&self) -> u64;
}

/// When a [`Swapper`] acts.
#[derive(Clone, Copy, Debug)]
pub enum Timer {
    /// Never.
    Off,
    /// After each time this many writes.
    Every(u64),
    /// At the end of each epoch.
    Epochs,
}

/// The terms of a [`Swapper`] that counts flips, gives every frame the same, and draws its keys at
/// random. The estimate works from these.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The writes between two ticks.
    pub interval: u64,
    /// The quota of a stay, by the flips that the mean frame has had.
    pub quota: fn(f64) -> Quota,
    /// The most frames that it takes out of use after an [alarm](Swapper::alarm).
    pub most_resting: u32,
}

/// A page moves on once it has had either of these in its frame.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    /// The flips of its cells.
    pub flips: f64,
    /// Its writes.
    pub writes: f64,
}

/// A leveller that exchanges the pages in two frames.
pub trait Swapper: Send + Sync {
    /// When it acts.
    fn timer(&self) -> Timer;
    /// The pairs of frames to swap now. `forecast` holds the pages that were last classified.
    fn choose(&mut self, frames: &mut Frames, forecast: &[(u32, Class)]) -> Vec<(u32, u32)>;
    /// Its terms, if it counts flips in place of writes.
    fn pace(&self) -> Option<Pace> {
        None
    }
    /// If it has a [`Pace`], this is called for each of the program's writes.
    fn count_write(&mut self, _page: u32) {}
    /// What the next swap XORs its lines' offsets with, below 64. It is 0 without a [`Pace`].
    fn key(&mut self) -> u8 {
        0
    }
    /// A write in this frame failed its check, and needed the last ECP entry of its line.
    fn alarm(&mut self, _frame: u32) {}
    /// The bytes that it keeps for each frame, at most 32.
    fn bytes_per_frame(&self) -> u64;
}

/// A leveller of either kind.
pub enum Leveller {
    /// It moves lines.
    Lines(Box<dyn Sweep>),
    /// It moves pages.
    Pages(Box<dyn Swapper>),
}

impl Leveller {
    /// The bytes of its state in a memory of this many frames.
    pub(crate) fn bytes(&self, frames: u32) -> u64 {
        match self {
            Self::Lines(sweep) => sweep.bytes(),
            Self::Pages(swapper) => swapper.bytes_per_frame() * u64::from(frames),
        }
    }
}

/// A leveller under its name.
#[derive(Clone, Copy, Debug)]
pub struct Named {
    /// The name in commands and results.
    pub name: &'static str,
    /// Whether it reads the workload classes.
    pub uses_classes: bool,
    /// Whether it cannot do without them, and so refuses a trace without data.
    pub needs_classes: bool,
    /// Whether it counts flips, so that its moves depend on the scheme.
    pub counts_flips: bool,
    /// Makes the leveller, or says why it does not suit the layout.
    pub new: fn(Layout) -> Result<Leveller, &'static str>,
}

impl Named {
    /// The entry for a leveller that does not use classes.
    pub const fn of(name: &'static str, new: fn(Layout) -> Result<Leveller, &'static str>) -> Self {
        Self { name, uses_classes: false, needs_classes: false, counts_flips: false, new }
    }
}

/// Every built-in leveller.
pub const ALL: &[Named] = &[
    Named::of("none", none::new),
    Named::of("start-gap", start_gap::new),
    Named::of("security-refresh", security_refresh::new),
    Named::of("hot-cold", hot_cold::new),
    Named::of("a-cache", a_cache::new),
    Named { uses_classes: true, needs_classes: true, ..Named::of("wheal", wheal::new) },
    Named { uses_classes: true, counts_flips: true, ..Named::of("adaptive", adaptive::new) },
];

/// The built-in leveller with this name.
pub fn named(name: &str) -> Option<Named> {
    ALL.iter().find(|leveller| leveller.name == name).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_lie_where_the_moves_of_swaps_put_them() {
        let (mut frames, mut places) = (Frames::new(3), Vec::from_iter(0..3 * PAGE_LINES as u32));
        for (a, b, key) in [(0, 2, 0), (2, 1, 37), (1, 1, 9), (0, 1, 63), (2, 2, 0)] {
            frames.swap(a, b, key);
            for step in Move::of_frames([a, b], key) {
                let (Move::Copy(from, to) | Move::Swap(from, to)) = step;
                places.swap(from as usize, to as usize);
            }
            assert!((0..).zip(&places).all(|(slot, &place)| frames.slot(place) == slot));
        }
    }

    /// The closed forms of a sweep must agree with making its moves one by one.
    #[test]
    fn sweeps_lie_where_their_moves_put_them() {
        for (name, frames) in [("start-gap", 1), ("start-gap", 3), ("security-refresh", 2)] {
            let layout = Layout { frames, interval: None, seed: 5 };
            let Ok(Leveller::Lines(sweep)) = (named(name).unwrap().new)(layout) else {
                panic!("{name}")
            };
            let mut occupants = vec![None; sweep.slots() as usize];
            (0..layout.lines())
                .for_each(|line| occupants[sweep.slot(line, 0) as usize] = Some(line));
            for steps in 0..5 * u64::from(layout.lines()) {
                if let Some(step @ (Move::Copy(from, to) | Move::Swap(from, to))) =
                    sweep.step(steps)
                {
                    assert_eq!(occupants[to as usize].is_none(), matches!(step, Move::Copy(..)));
                    occupants.swap(from as usize, to as usize);
                }
                for line in 0..layout.lines() {
                    let slot = sweep.slot(line, steps + 1);
                    assert_eq!(occupants[slot as usize], Some(line), "{name} after {steps}");
                    let due = sweep.next_move(line, steps);
                    assert!(
                        slot == sweep.slot(line, steps) || due == steps + 1,
                        "{name} after {steps}"
                    );
                    assert!(due == steps + 1 || due == sweep.next_move(line, steps + 1));
                }
            }
        }
    }
}
