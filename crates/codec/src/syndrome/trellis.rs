//! The convolutional code that says which message a pattern of cells holds.
//!
//! Cells are read in order. A *free* cell feeds a shift register with feedback. Any other cell
//! *carries* one bit of the message: its own value, XOR the parity of some taps on the register.
//! With k free cells, 2ᵏ patterns hold the same message, and a write may pick any of them.

use crate::{Cells, bits::Bits};

/// The cells in a group.
pub(super) const GROUP: usize = 16;
/// The most groups in a line.
const GROUPS: usize = Cells::WORDS * 64 / GROUP;
/// The bits of the register before the newest one. The trellis has 2⁶ states.
pub(super) const MEMORY: usize = 6;
/// The values of the register.
const WINDOWS: usize = 2 << MEMORY;

/// What the cells of a group do.
pub(super) struct Shape {
    /// One bit for each cell that carries.
    pub carriers: u16,
    /// Each cell's taps, newest bit lowest. All include both ends, which makes the four branches
    /// of a butterfly in the trellis two pairs of opposites.
    pub taps: [u8; GROUP],
}

/// Shape j up to 16 carries j bits. The two after them open a line, and agree in the first five
/// cells, so the first bit of the message can say which of them it is.
pub(super) const HEADER: u8 = 17;
pub(super) const OPENING: u8 = 18;
pub(super) const SHAPES: [Shape; 19] = include!("shapes.in");

/// Reads a group by the linear part of each of its inputs. An entry has the register after the
/// group in its low byte, and the group's bits of the message above that.
struct Network {
    by_byte: [[u32; 256]; 2],
    by_window: [u32; WINDOWS],
}

#[inline(always)]
pub(super) const fn parity(bits: u8) -> u8 {
    (bits.count_ones() & 1) as u8
}

impl Shape {
    const fn read(&self, mut window: u8, cells: u16) -> u32 {
        let (mut cell, mut bits, mut count) = (0, 0, 0);
        while cell < GROUP {
            let (value, taps) = ((cells >> cell & 1) as u8, self.taps[cell]);
            if self.carriers >> cell & 1 == 1 {
                bits |= ((value ^ parity(window & taps)) as u32) << count;
                count += 1;
            } else {
                window = (window << 1) % WINDOWS as u8;
                window |= value ^ parity(window & taps);
            }
            cell += 1;
        }
        bits << 8 | window as u32
    }
}

static NETWORKS: [Network; SHAPES.len()] = {
    let mut networks = [const { Network { by_byte: [[0; 256]; 2], by_window: [0; WINDOWS] } }; _];
    let mut entry = 0;
    while entry < SHAPES.len() * 256 {
        let (shape, network) = (&SHAPES[entry / 256], &mut networks[entry / 256]);
        let byte = entry % 256;
        network.by_byte[0][byte] = shape.read(0, byte as u16);
        network.by_byte[1][byte] = shape.read(0, (byte as u16) << 8);
        network.by_window[byte % WINDOWS] = shape.read((byte % WINDOWS) as u8, 0);
        entry += 1;
    }
    networks
};

/// The cells of one group.
#[inline(always)]
pub(super) fn group(cells: &Cells, number: usize) -> u16 {
    (cells.0[number / 4 % Cells::WORDS] >> (number % 4 * GROUP)) as u16
}

/// The bits that the first group holds if it has the shape [`HEADER`].
#[inline(always)]
pub(super) fn header(cells: u16) -> usize {
    let [low, high] = &NETWORKS[HEADER as usize].by_byte;
    ((low[usize::from(cells as u8)] ^ high[usize::from(cells >> 8)]) >> 8) as usize
}

/// A way to spread a message over a line's cells: the shape of each group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    shapes: [u8; GROUPS],
    /// The bits of the message that each group carries.
    counts: [u8; GROUPS],
    groups: usize,
    /// The most bits in a message.
    pub capacity: usize,
}

impl Layout {
    /// The first group has the shape `first`, and the other cells share the rest evenly, except
    /// that the last of them take a `tail` of so many cells and bits if that packs them denser.
    pub fn new(cells: usize, first: u8, capacity: usize, tail: (usize, usize)) -> Self {
        let carried = |shape: u8, cells: usize| {
            (u32::from(SHAPES[usize::from(shape)].carriers) % (1 << cells)).count_ones() as usize
        };
        let (groups, opening) = (cells.div_ceil(GROUP), carried(first, GROUP));
        let (room, bits) = (cells - GROUP, capacity - opening);
        let by = |cell: usize| {
            let (passed, head) = (cell.min(cells) - GROUP, room - tail.0);
            let in_tail = passed.saturating_sub(head) * tail.1 / tail.0;
            (bits * passed / room).min((bits - tail.1) * passed.min(head) / head + in_tail)
        };
        let (mut shapes, mut counts) = ([first; GROUPS], [opening as u8; GROUPS]);
        for number in 1..groups {
            let start = number * GROUP;
            let (count, present) = (by(start + GROUP) - by(start), GROUP.min(cells - start));
            // A short last group takes a denser shape, whose missing cells are never written.
            shapes[number] = (0..GROUP as u8)
                .find(|&shape| carried(shape, present) >= count)
                .unwrap_or(GROUP as u8);
            counts[number] = count as u8;
        }
        Self { shapes, counts, groups, capacity }
    }

    #[inline(always)]
    pub fn shape(&self, group: usize) -> &'static Shape {
        &SHAPES[usize::from(self.shapes[group])]
    }

    /// Each group's shape, and the bits that it carries.
    #[inline(always)]
    pub fn groups(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let groups = self.shapes.iter().zip(&self.counts).take(self.groups);
        groups.map(|(&shape, &count)| (usize::from(shape), usize::from(count)))
    }

    /// The message that the cells hold, up to the capacity.
    #[inline(always)]
    pub fn read(&self, cells: &Cells) -> Cells {
        let (mut message, mut state) = (Bits::default(), 0);
        for (number, (shape, count)) in self.groups().enumerate() {
            let (network, cells) = (&NETWORKS[shape], group(cells, number));
            let [low, high] = &network.by_byte;
            state = network.by_window[state as usize % WINDOWS]
                ^ (low[usize::from(cells as u8)] ^ high[usize::from(cells >> 8)]);
            message.push((state >> 8).into(), count);
        }
        message.packed
    }

    /// The cells that a message of `bits` bits uses, each with its taps and whether it carries.
    pub fn cells(&self, bits: usize) -> impl Iterator<Item = (u8, bool)> {
        let mut left = bits;
        self.groups()
            .flat_map(|(shape, _)| {
                let Shape { carriers, taps } = &SHAPES[shape];
                taps.iter().enumerate().map(move |(cell, &taps)| (taps, carriers >> cell & 1 == 1))
            })
            .take_while(move |&(_, carries)| {
                let more = left > 0;
                left = left.saturating_sub(carries.into());
                more
            })
    }

    /// How many of the `stuck` cells may have to differ from their stuck value, at worst, for the
    /// cells to hold a full message.
    ///
    /// Each stuck cell is a linear equation in the bits that enter the register. The answer is the
    /// number of equations that depend on earlier ones. An equation spans at most seven neighbouring
    /// bits, so elimination needs only the latest seven pivots.
    pub fn dependent(&self, stuck: &Cells) -> usize {
        // Pivot i has its oldest bit at age i. Bit 0 is the newest.
        let (mut pivots, mut entered, mut dependent) = ([0u8; MEMORY + 1], 0, 0);
        for (cell, (taps, carries)) in self.cells(self.capacity).enumerate() {
            if !carries {
                entered += 1;
                pivots =
                    core::array::from_fn(|age| if age == 0 { 0 } else { pivots[age - 1] << 1 });
            }
            if stuck.get(cell, 1) == 1 {
                let mut equation = taps & !u8::MAX.unbounded_shl(entered);
                while let Some(age) = equation.checked_ilog2().map(|age| age as usize) {
                    if pivots[age] == 0 {
                        pivots[age] = equation;
                        break;
                    }
                    equation ^= pivots[age];
                }
                dependent += usize::from(equation == 0);
            }
        }
        dependent
    }
}
