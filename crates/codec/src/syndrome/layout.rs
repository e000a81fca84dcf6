//! A way to spread a message over a line's cells: the shape of each group.

use super::trellis::{GROUP, Network, READ, SHAPES, SPREAD, Shape, group};
use crate::{Cells, cells::low_bits};

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub shape: u8,
    /// The bits of the message that it carries, and those that earlier groups do.
    bits: u8,
    before: u16,
    /// Its network for reading.
    read: &'static Network,
}

impl Group {
    fn new(shape: u8, bits: usize, before: usize) -> Self {
        Self { shape, bits: bits as u8, before: before as u16, read: &READ[usize::from(shape)] }
    }

    #[inline(always)]
    pub fn shape(&self) -> &'static Shape {
        &SHAPES[usize::from(self.shape)]
    }
}

#[derive(Clone)]
pub(super) struct Layout {
    groups: [Group; Cells::WORDS * 64 / GROUP],
    count: usize,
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
        let (count, opening) = (cells.div_ceil(GROUP), carried(first, GROUP));
        let (room, bits) = (cells - GROUP, capacity - opening);
        let by = |cell: usize| {
            let (passed, head) = (cell.min(cells) - GROUP, room - tail.0);
            let in_tail = passed.saturating_sub(head) * tail.1 / tail.0;
            (bits * passed / room).min((bits - tail.1) * passed.min(head) / head + in_tail)
        };
        // Groups past the last carry nothing.
        let mut groups = [Group::new(0, 0, capacity); _];
        groups[0] = Group::new(first, opening, 0);
        for (group, start) in groups.iter_mut().zip((0..cells).step_by(GROUP)).skip(1) {
            let (bits, present) = (by(start + GROUP) - by(start), GROUP.min(cells - start));
            // A short last group takes a denser shape, whose missing cells are never written.
            let shape = (0..GROUP as u8).find(|&shape| carried(shape, present) >= bits);
            *group = Group::new(shape.unwrap_or(GROUP as u8), bits, opening + by(start));
        }
        Self { groups, count, capacity }
    }

    #[inline(always)]
    pub fn groups(&self) -> &[Group] {
        &self.groups[..self.count]
    }

    /// The message that the cells hold. Bits past the capacity mean nothing.
    #[inline(always)]
    pub fn read(&self, cells: &Cells) -> Cells {
        if *cells == Cells::ZERO {
            return Cells::ZERO;
        }
        let (mut bytes, mut window, mut open, mut byte) = ([0; 8 * Cells::WORDS], 0, 0u64, 0);
        let pairs = self.groups.as_chunks::<2>().0[..self.count.div_ceil(2)].iter();
        for (number, [first, second]) in pairs.enumerate() {
            let start = usize::from(first.before);
            (open, byte) = (open >> (8 * (start / 8 - byte)), start / 8);
            let low = u64::from(first.read.apply(&mut window, group(cells, 2 * number)));
            let high = u64::from(second.read.apply(&mut window, group(cells, 2 * number + 1)));
            open |= (low | high << first.bits) << (start % 8);
            bytes[byte.min(120)..][..8].copy_from_slice(&open.to_le_bytes());
        }
        Cells(bytemuck::cast::<_, [u64; Cells::WORDS]>(bytes).map(u64::from_le))
    }

    /// The first `len` bits of a message, each on the cell that carries it.
    #[inline(always)]
    pub fn spread(&self, message: &Cells, len: usize) -> Cells {
        let mut cells = Cells::ZERO;
        for (number, &Group { shape, bits, before, .. }) in self.groups().iter().enumerate() {
            let bits =
                message.get(before.into(), len.saturating_sub(before.into()).min(bits.into()));
            let spread = SPREAD[usize::from(shape)].apply(&mut 0, bits as u16);
            cells.0[number / 4 % Cells::WORDS] |= u64::from(spread) << (number % 4 * GROUP);
        }
        cells
    }

    /// The cells up to the one that carries the last bit of a message of this length.
    #[inline(always)]
    pub fn reach(&self, len: usize) -> usize {
        let number = self.groups().partition_point(|group| usize::from(group.before) < len) - 1;
        let Group { shape, before, .. } = self.groups[number];
        let last = SPREAD[usize::from(shape)].apply(&mut 0, 1 << (len - 1 - usize::from(before)));
        number * GROUP + last.trailing_zeros() as usize + 1
    }

    /// How many of the `stuck` cells may have to differ from their stuck value, at worst, for the
    /// cells to hold a full message.
    ///
    /// Each stuck cell is a linear equation in the bits that enter the register. The answer is the
    /// number of equations that depend on earlier ones. An equation spans at most seven neighbouring
    /// bits, so elimination needs only the latest seven pivots.
    pub fn dependent(&self, stuck: &Cells) -> usize {
        // Byte i is the pivot whose oldest bit has age i. Bit 0 is the newest.
        let (mut pivots, mut latest, mut free_before, mut dependent) = (0u64, 0, 0, 0);
        let reach = self.reach(self.capacity);
        for (number, part) in self.groups()[..reach.div_ceil(GROUP)].iter().enumerate() {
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
