//! Finds the fewest flips that change the message in a given way, by the Viterbi algorithm.
//!
//! The code is linear, so the flips are themselves a pattern of cells whose message is the change.
//! The search is over the bits that enter the register, and those decide every cell.

use super::branches::{CUTS, Piece};
use super::paths::{Cost, best_path};
use super::trellis::{CELLS, GROUP, MEMORY, group, set_group};
use super::{layout::Layout, networks::WRITE};
use crate::{Cells, cells::low_bits, vectorised};
use arrayvec::ArrayVec;
use core::ops::Range;
use fearless_simd::Simd;

/// The free cells before the first change that the search may still flip. A stuck cell takes one.
const LEAD: i32 = 2 * MEMORY as i32;

/// The groups that are worth searching, and the last that changes, if any does.
#[inline(always)]
fn span(layout: &Layout, changes: &[u16], stuck: &Cells) -> Option<(Range<usize>, usize)> {
    let mut first = changes.iter().position(|&change| change > 0)?;
    let (mut lead, carriers) = (0, |number: usize| layout.groups()[number].shape().carriers);
    while first > 0 && (lead < LEAD || carriers(first) & 1 == 1) {
        first -= 1;
        lead += carriers(first).count_zeros() as i32 - group(stuck, first).count_ones() as i32;
    }
    // No other form stands behind a plain line, so it gets every chance to avoid stuck cells.
    let first = if layout.is_plain() && *stuck != Cells::ZERO { 0 } else { first };
    Some((first..changes.len(), changes.iter().rposition(|&change| change > 0)?))
}

/// The flips that XOR the message with the first `bits` bits of `change`. Later bits of the message
/// may change in any way. As few `stuck` cells flip as can be, and then as few others.
#[inline(never)]
pub(super) fn flips<C: Cost>(layout: &Layout, change: &Cells, bits: usize, stuck: &Cells) -> Cells {
    vectorised!(simd => search::<_, C>(simd, layout, change, bits, stuck))
}

#[inline(always)]
fn search<S: Simd, C: Cost>(
    simd: S,
    layout: &Layout,
    change: &Cells,
    bits: usize,
    stuck: &Cells,
) -> Cells {
    let (mut flips, changes) = (Cells::ZERO, layout.shares(change, bits));
    let Some((numbers, last_change)) = span(layout, &changes, stuck) else { return flips };
    let last = changes.len() - 1;
    let last_cell = layout.groups()[last].cell_of(bits - 1);
    let present = low_bits(last_cell + 1) as u16;
    let groups = numbers.map(|number| (number, &layout.groups()[number], changes[number]));

    let (mut pieces, mut changing) = (ArrayVec::<_, { 2 * CELLS + GROUP }>::new(), 0);
    for (number, part, change) in groups.clone() {
        let (cut, start) = (&CUTS[usize::from(part.shape)], pieces.len());
        let added = pieces.try_extend_from_slice(&cut.pieces(simd, change));
        added.expect("a cell has two pieces at most");
        pieces.truncate(start + cut.count);
        let mut left = if C::STUCK > 0 { group(stuck, number) } else { 0 };
        if number == last {
            let piece = start + cut.piece_of(last_cell);
            pieces.truncate(piece + 1);
            pieces[piece] = cut.ending_at(last_cell, pieces[piece]);
            left &= present;
        }
        while let Some(cell) = left.checked_ilog2().map(|cell| cell as usize) {
            let piece = Piece::stuck(part.shape().taps[cell], part.spread(change) >> cell & 1 == 1);
            pieces.insert(start + cut.piece_of(cell) + 1, piece);
            left ^= 1 << cell;
        }
        changing = if number == last_change { pieces.len() } else { changing };
    }
    pieces.push(Piece::END);

    let (mut entering, mut step) = ([0; _], 0);
    best_path::<_, C>(simd, &pieces, pieces.len() - changing, &mut entering);
    for (number, part, change) in groups {
        let bytes = entering[step / 8..].first_chunk().expect("the path is padded");
        let around = u32::from_le_bytes(*bytes) >> (step % 8);
        let bits = around >> 8 & !(u32::MAX << part.free) | u32::from(change) << part.free;
        let cells = WRITE[usize::from(part.shape)].apply(around as u8, bits as u16);
        set_group(&mut flips, number, if number == last { cells & present } else { cells });
        step += usize::from(part.free);
    }
    flips
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syndrome::{
        bytes::Bytes,
        levels::{Levels, PLAIN},
    };

    /// Each cell changes the message in a fixed way, so a breadth-first search over the changes
    /// finds the fewest flips for each.
    #[test]
    fn short_changes_take_the_fewest_flips_at_every_level() {
        const BITS: usize = 11;
        let levels = Levels::new(544);
        for layout in (0..=PLAIN).map(|level| &levels[level].layout) {
            let read = |cells: &Cells| {
                let mut bytes = Bytes::ZERO;
                layout.read(cells, &mut bytes);
                bytes.get(0) as usize % (1 << BITS)
            };
            let columns: [usize; 544] = core::array::from_fn(|cell| {
                let mut cells = Cells::ZERO;
                cells.put(cell, 1, 1);
                read(&cells)
            });
            let mut fewest = [u32::MAX; 1 << BITS];
            fewest[0] = 0;
            for (flips, change) in
                (0..BITS as u32).flat_map(|flips| (0..1 << BITS).map(move |change| (flips, change)))
            {
                if fewest[change] == flips {
                    columns.iter().for_each(|column| {
                        fewest[change ^ column] = fewest[change ^ column].min(flips + 1)
                    });
                }
            }
            for (change, fewest) in fewest.into_iter().enumerate() {
                let wanted = Cells([change as u64; _]);
                for search in [flips::<u16>, flips::<u32>] {
                    let found = search(layout, &wanted, BITS, &Cells::ZERO);
                    assert_eq!((read(&found), found.distance(&Cells::ZERO)), (change, fewest));
                }
            }
        }
    }
}
