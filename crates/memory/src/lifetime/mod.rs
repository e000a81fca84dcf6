//! How long the memory lasts when a program runs again and again.
//!
//! A [`Lap`] holds one run. A [`Study`] pairs it with a scheme, and gives the [`Life`] of each
//! [`Design`], by simulating every write or by an estimate that takes the same cells and moves.

mod budget;
mod endurance;
mod estimate;
mod exact;
mod lap;
mod page_clock;
mod paging;
mod stuck;
mod tally;

pub use budget::Split;
pub use lap::Lap;
pub(crate) use stuck::masks;

use crate::levellers::{self, Layout, Leveller};
use crate::replay::Contender;
use crate::{Error, PAGE_BYTES, array};
use endurance::Endurance;
use estimate::{Fate, Profile};
use nonvol_codec::Line;
use nonvol_device::{Digital, Picojoules};

/// The most entries of error correction in a line.
pub const MAX_ECP: usize = 64;
/// The most writes that an exact run may need, which take some hours.
const MAX_EXACT_WRITES: f64 = 1e11;
/// The most frames in an exact run, which is 1 GiB.
const MAX_EXACT_FRAMES: u32 = 1 << 18;

/// The spare cells of this many ECP entries. Each is a pointer and a replacement cell, and one more
/// cell marks the set as full.
fn ecp_cells(entries: usize) -> usize {
    if entries == 0 { 0 } else { 10 * entries + 1 }
}

/// The memory around a scheme.
#[derive(Clone, Copy, Debug)]
pub struct Design {
    /// The wear leveller.
    pub leveller: levellers::Named,
    /// The writes between its steps, in place of its default.
    pub interval: Option<u64>,
    /// The bytes of data, in place of the smallest power of two that holds the trace's pages.
    pub capacity: Option<u64>,
    /// The worn cells that each line can replace (ECP, Schechter and others, ISCA 2010).
    pub ecp: usize,
    /// The mean flips that a cell survives.
    pub endurance: f64,
    /// The standard deviation of that, over its mean.
    pub variation: f64,
    /// The seed of the cells' endurance and the leveller's keys.
    pub seed: u64,
}

/// The end of one design's life.
#[derive(Clone, Copy, Debug)]
pub struct Life {
    /// The trace's writes up to the failure, the fatal one included. `None` if nothing wears out.
    pub writes: Option<f64>,
    /// Whether every write was simulated.
    pub exact: bool,
    /// The cells in a line beyond 512: the scheme's, the turn counter and error correction.
    pub spare_cells: usize,
    /// The scheme's part of them.
    pub coding_cells: usize,
    /// The bytes of data that the memory holds.
    pub capacity: u64,
    /// The bytes of the leveller's state and the scheme's tables.
    pub controller_bytes: u64,
    /// The cells that are sensed, set and reset in a mean run of the program, with the writes that
    /// restore its data and the leveller's moves.
    pub cells_a_run: [f64; 3],
}

impl Life {
    /// The energy of a mean run.
    pub fn energy(&self, device: &Digital) -> Picojoules {
        let costs = [device.read_energy_pj, device.set_energy_pj, device.reset_energy_pj];
        Picojoules(costs.iter().zip(self.cells_a_run).map(|(cost, cells)| cost.0 * cells).sum())
    }
}

/// A program under one scheme. Any number of designs share the work of preparing it.
pub struct Study<'a> {
    lap: &'a Lap,
    contender: Contender,
    rotate: bool,
    profile: Profile,
}

impl<'a> Study<'a> {
    /// Measures where the scheme's flips fall. With `rotate`, lines rotate within their cells.
    pub fn new(lap: &'a Lap, contender: Contender, rotate: bool) -> Result<Self, Error> {
        contender.admit(&lap.name, lap.has_data)?;
        if contender.scheme.uses_classes {
            lap.require_classes(&format!("scheme `{}`", contender.scheme.name))?;
        }
        Ok(Self { lap, contender, rotate, profile: Profile::measure(lap, contender, rotate)? })
    }

    /// The address of each written line, and its flips in one run before any levelling.
    pub fn line_flips(&self) -> Vec<(u64, f64)> {
        let (map, lines) = (&self.lap.map, (0..).zip(self.lap.map.places()));
        lines.map(|(line, &place)| (map.address(place), self.profile.line_flips(line))).collect()
    }

    /// The fast estimate. A life so short that rates would misjudge it is simulated instead.
    pub fn estimate(&self, design: &Design) -> Result<Life, Error> {
        let (short, layout) = (estimate::shortest(self, design)?, self.layout(design)?);
        let fate = estimate::fate(self, design)?;
        match fate.time {
            Some(time) if time < short && layout.frames <= MAX_EXACT_FRAMES => {
                self.life(design, exact::fate(self, design, &|_| ())?, true)
            }
            _ => self.life(design, fate, false),
        }
    }

    /// Simulates every write. `progress` gets the writes made so far, over the estimated total.
    pub fn exact(&self, design: &Design, progress: &dyn Fn(f64)) -> Result<Life, Error> {
        if self.layout(design)?.frames > MAX_EXACT_FRAMES {
            return Err(self.unsuitable("an exact run takes a capacity of at most 1 GiB".into()));
        }
        let fate = estimate::fate(self, design)?;
        let Some(expected) = fate.time else {
            return self.life(design, fate, false);
        };
        if expected > MAX_EXACT_WRITES {
            return Err(self.unsuitable(format!(
                "an exact run would take about {expected:.0e} writes, and the limit is \
                 {MAX_EXACT_WRITES:.0e}; lower the endurance, or use the estimate"
            )));
        }
        let fate = exact::fate(self, design, &|time| progress(time as f64 / expected))?;
        self.life(design, fate, true)
    }

    /// The time of failure counts every write of the laps, and so the restoring ones too.
    fn life(&self, design: &Design, fate: Fate, exact: bool) -> Result<Life, Error> {
        let (len, writes) = (self.lap.len as f64, self.lap.writes as f64);
        let frames = self.layout(design)?.frames;
        let leveller_bytes = self.leveller(design)?.bytes(frames);
        let scheme = self.profile.scheme();
        let spare_cells = array::spare_cells(scheme, self.rotate) + ecp_cells(design.ecp);
        let (moves, compared) = (fate.moves * len, f64::from(u8::from(scheme.compares())));
        let lines_sensed = self.lap.reads as f64 + moves + compared * (len + moves);
        let [sets, resets] = self.profile.sets_and_resets(fate.move_flips * len);
        Ok(Life {
            writes: fate
                .time
                .map(|time| ((time / len).floor() * writes + (time % len).min(writes)).round()),
            exact,
            spare_cells,
            coding_cells: scheme.spare_cells(),
            capacity: u64::from(frames) * PAGE_BYTES,
            controller_bytes: leveller_bytes + scheme.table_bytes() as u64,
            cells_a_run: [lines_sensed * (Line::BITS + spare_cells) as f64, sets, resets],
        })
    }

    fn layout(&self, design: &Design) -> Result<Layout, Error> {
        Layout::holding(self.lap.map.pages(), design.capacity, design.interval, design.seed)
            .map_err(|cause| self.unsuitable(cause))
    }

    fn leveller(&self, design: &Design) -> Result<Leveller, Error> {
        let what = format!("leveller `{}`", design.leveller.name);
        if design.leveller.needs_classes {
            self.lap.require_classes(&what)?;
        }
        (design.leveller.new)(self.layout(design)?)
            .map_err(|cause| self.unsuitable(format!("{what} {cause}")))
    }

    fn endurance(&self, design: &Design) -> Endurance {
        let cells = Line::BITS + array::spare_cells(self.profile.scheme(), self.rotate);
        Endurance::new(design.endurance, design.variation, cells, design.seed)
    }

    fn unsuitable(&self, cause: String) -> Error {
        Error::unsuitable(&self.lap.name, cause)
    }
}
