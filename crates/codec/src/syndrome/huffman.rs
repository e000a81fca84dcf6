//! The lengths of the best prefix code for some weights (Huffman, 1952), without an allocator.

use super::text::SYMBOLS;

/// The most bits in a symbol, so that its length takes four bits of a table.
pub(super) const LONGEST: usize = 15;

/// The lengths for `symbols` symbols. The rarest are taken as more common until none is too long.
pub(super) fn lengths(symbols: usize, weight: impl Fn(usize) -> u64) -> [u8; SYMBOLS] {
    let mut leaves: [_; SYMBOLS] = core::array::from_fn(|symbol| (0, symbol));
    let leaves = &mut leaves[..symbols];
    leaves.iter_mut().for_each(|leaf| leaf.0 = weight(leaf.1));
    leaves.sort_unstable();
    let mut floor = 1 + (leaves.iter().map(|leaf| leaf.0).sum::<u64>() >> LONGEST);
    loop {
        // Leaves come first and merged nodes after them, each part in rising order of weight.
        let (mut weights, mut parents) = ([0; 2 * SYMBOLS], [0; 2 * SYMBOLS]);
        weights.iter_mut().zip(&*leaves).for_each(|(weight, leaf)| *weight = leaf.0.max(floor));
        let (mut leaf, mut merged, root) = (0, symbols, 2 * symbols - 2);
        for node in symbols..=root {
            for _ in 0..2 {
                let is_leaf =
                    leaf < symbols && (merged == node || weights[leaf] <= weights[merged]);
                let lightest = if is_leaf { &mut leaf } else { &mut merged };
                (weights[node], parents[*lightest]) = (weights[node] + weights[*lightest], node);
                *lightest += 1;
            }
        }
        let (mut depths, mut lengths) = ([0; 2 * SYMBOLS], [0; SYMBOLS]);
        (0..root).rev().for_each(|node| depths[node] = depths[parents[node]] + 1);
        if depths.iter().all(|&depth| usize::from(depth) <= LONGEST) {
            leaves.iter().zip(depths).for_each(|(leaf, depth)| lengths[leaf.1] = depth);
            return lengths;
        }
        floor *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_the_textbook_code_and_keeps_to_the_limit() {
        // Cormen and others, Introduction to Algorithms, figure 16.4.
        assert_eq!(lengths(6, |symbol| [45, 13, 12, 16, 9, 5][symbol])[..6], [1, 3, 3, 3, 4, 4]);
        let steep = lengths(60, |symbol| 1 << symbol);
        assert_eq!(
            steep[..60].iter().map(|&length| 1 << (LONGEST - usize::from(length))).sum::<u32>(),
            1 << LONGEST
        );
        assert_eq!(steep[59], 1);
    }
}
