//! A way to spread a message over a line's cells: the shape of each group.

use super::bytes::Bytes;
use super::networks::{self, PAIRS, READ, Read, SKIP, Skip, WRITE};
use super::trellis::{GROUP, GROUPS, OPENING, SHAPES, Shape, group};
use crate::{Cells, cells::low_bits};
use arrayvec::ArrayVec;

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub shape: u8,
    /// Its free cells.
    pub free: u8,
    /// The bits of the message that it carries, and those that earlier groups do.
    bits: u8,
    before: u16,
}

impl Group {
    fn new(shape: u8, bits: usize, before: usize) -> Self {
        let free = SHAPES[usize::from(shape)].carriers.count_zeros() as u8;
        Self { shape, free, bits: bits as u8, before: before as u16 }
    }

    #[inline(always)]
    pub fn shape(&self) -> &'static Shape {
        &SHAPES[usize::from(self.shape)]
    }

    /// Its bits of a message, each on the cell that carries it.
    #[inline(always)]
    pub fn spread(&self, bits: u16) -> u16 {
        WRITE[usize::from(self.shape)].apply(0, bits.unbounded_shl(self.free.into()))
    }

    /// Its cell that carries this bit of a message.
    #[inline(always)]
    pub fn cell_of(&self, bit: usize) -> usize {
        self.spread(1 << (bit - usize::from(self.before))).trailing_zeros() as usize % GROUP
    }
}

/// Two groups as they are read.
#[derive(Clone)]
struct Pair {
    read: [&'static Read; 2],
    skip: &'static Skip,
    /// The byte of the message in which they start, and from there the first bit of each.
    byte: u8,
    starts: [u8; 2],
    /// The bits in the bytes that they complete.
    filled: u8,
}

#[derive(Clone)]
pub(super) struct Layout {
    groups: ArrayVec<Group, { GROUPS + 1 }>,
    pairs: ArrayVec<Pair, { GROUPS / 2 }>,
    /// The most bits in a message.
    pub capacity: usize,
}

impl Layout {
    /// The first group has the shape `first`, and the other cells share the rest evenly, except
    /// that the last of them take a `tail` of so many cells and bits if that packs them denser.
    pub fn new(cells: usize, first: u8, capacity: usize, tail: (usize, usize)) -> Self {
        let carried = |shape: u8, cells: usize| {
            (u64::from(SHAPES[usize::from(shape)].carriers) & low_bits(cells)).count_ones() as usize
        };
        let opening = carried(first, GROUP);
        let (room, bits) = (cells - GROUP, capacity - opening);
        let by = |cell: usize| {
            let (passed, head) = (cell.min(cells) - GROUP, room - tail.0);
            let in_tail = passed.saturating_sub(head) * tail.1 / tail.0;
            opening
                + (bits * passed / room).min((bits - tail.1) * passed.min(head) / head + in_tail)
        };
        let mut layout = Self { groups: ArrayVec::new(), pairs: ArrayVec::new(), capacity };
        layout.groups.push(Group::new(first, opening, 0));
        for start in (GROUP..cells).step_by(2 * GROUP) {
            let (mut before, after) = (by(start), by(start + 2 * GROUP));
            // A short last pair is a denser one, whose missing cells are never written.
            let present =
                [0, GROUP].map(|passed| (cells - start).saturating_sub(passed).min(GROUP));
            let is_enough = |&pair: &usize| {
                let [first, second] = networks::shapes(pair);
                carried(first, present[0]) + carried(second, present[1]) >= after - before
            };
            let pair = (0..PAIRS).find(is_enough).expect("no more bits than cells");
            let (shapes, byte, bit) =
                (networks::shapes(pair), (before / 8) as u8, (before % 8) as u8);
            layout.pairs.push(Pair {
                read: shapes.map(|shape| &READ[usize::from(shape)]),
                skip: &SKIP[pair],
                byte,
                starts: [bit, bit + shapes[0]],
                filled: 8 * ((after / 8) as u8 - byte),
            });
            for shape in shapes {
                let bits = usize::from(shape).min(after - before);
                layout.groups.push(Group::new(shape, bits, before));
                before += bits;
            }
        }
        layout
    }

    #[inline(always)]
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.groups[0].shape == OPENING
    }

    /// Puts the message that the cells hold in zeroed `bytes`. Bits past the capacity mean nothing.
    #[inline(always)]
    pub fn read(&self, cells: &Cells, bytes: &mut Bytes) {
        if cells.0[0] == 0 && cells.0.iter().fold(0, |any, word| any | word) == 0 {
            return;
        }
        let (first, bytes_of_cells) = (self.groups[0], Bytes::of(cells));
        let entry = READ[usize::from(first.shape)].cells(group(cells, 0).to_le_bytes());
        let (mut window, mut open) = (entry as u8, u64::from(entry >> 8));
        bytes.put(0, open);
        open >>= first.bits & !7;
        for (pair, &[a, b, c, d]) in self.pairs.iter().zip(bytes_of_cells.quads(GROUP / 8)) {
            let [first, second] = pair.read;
            let (low, high) = (first.cells([a, b]), second.cells([c, d]));
            // The next pair waits for one look-up only.
            let after = (high ^ second.register(low as u8)) as u8 ^ pair.skip.register(window);
            let low = low ^ first.register(core::mem::replace(&mut window, after));
            let high = high ^ second.register(low as u8);
            open |= u64::from(low >> 8) << (pair.starts[0] % 64)
                | u64::from(high >> 8) << (pair.starts[1] % 64);
            bytes.put(pair.byte.into(), open);
            open >>= pair.filled % 64;
        }
    }

    /// Each group's share of the first `len` bits of a message.
    #[inline(always)]
    pub fn shares(&self, message: &Cells, len: usize) -> ArrayVec<u16, GROUPS> {
        let (bytes, mut shares) = (Bytes::of(message), ArrayVec::new());
        for &Group { bits, before, .. } in self.groups() {
            let Some(left @ 1..) = len.checked_sub(before.into()) else { break };
            let from = bytes.get(usize::from(before / 8)) >> (before % 8);
            shares.push((from & !(u64::MAX << (left.min(bits.into()) % 64))) as u16);
        }
        shares
    }

    /// How many of the `stuck` cells may have to differ from their stuck value, at worst, for the
    /// cells to hold a full message.
    ///
    /// Each stuck cell is a linear equation in the bits that enter the register. The answer is the
    /// number of equations that depend on earlier ones. An equation spans at most seven neighbouring
    /// bits, so elimination needs only the latest seven pivots.
    #[inline(always)]
    pub fn dependent(&self, stuck: &Cells) -> usize {
        // Byte i is the pivot whose oldest bit has age i. Bit 0 is the newest.
        let (mut pivots, mut latest, mut free_before, mut dependent) = (0u64, 0, 0, 0);
        let last = self.groups().iter().rposition(|part| part.bits > 0).unwrap_or(0);
        let reach = last * GROUP + self.groups[last].cell_of(self.capacity - 1) + 1;
        for (number, part) in self.groups()[..=last].iter().enumerate() {
            let Shape { carriers, taps } = part.shape();
            let mut left =
                group(stuck, number) & low_bits((reach - number * GROUP).min(GROUP)) as u16;
            while left > 0 {
                let cell = left.trailing_zeros() as usize;
                left &= left - 1;
                let entered = free_before + (!carriers << (GROUP - 1 - cell)).count_ones();
                let aged = (entered - core::mem::replace(&mut latest, entered)).min(7) as usize;
                pivots = (pivots & low_bits(8 * (7 - aged))) << (9 * aged);

                let mut equation = taps[cell] & !u8::MAX.unbounded_shl(entered);
                while let Some(age) = equation.checked_ilog2() {
                    let pivot = (pivots >> (8 * age)) as u8;
                    if pivot == 0 {
                        pivots |= u64::from(equation) << (8 * age);
                        break;
                    }
                    equation ^= pivot;
                }
                dependent += usize::from(equation == 0);
            }
            free_before += carriers.count_zeros();
        }
        dependent
    }
}
