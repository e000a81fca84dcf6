//! Long pieces of work, of which only so many may go on at once.

use crate::Error;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Works on up to `at_once` items at a time, and no more than there are threads. A parallel
/// iterator has no such bound, since a thread that waits within one item starts another.
///
/// Items start in their order, and none starts after one has failed. The error is the first item's
/// that has one.
pub(crate) fn side_by_side<I: Sync, T: Send>(
    items: &[I],
    at_once: usize,
    work: impl Fn(&I) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let next = AtomicUsize::new(0);
    let take = || {
        let at = next.fetch_add(1, Ordering::Relaxed);
        let result = work(items.get(at)?);
        Some((at, result.inspect_err(|_| next.store(items.len(), Ordering::Relaxed))))
    };
    let workers = at_once.min(items.len()).clamp(1, rayon::current_num_threads());
    let workers = (0..workers).into_par_iter().with_max_len(1);
    let mut results: Vec<_> = workers.flat_map_iter(|_| std::iter::from_fn(&take)).collect();
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_the_bound_holds_around_parallel_work() {
        let (items, running) = (Vec::from_iter(0..200u64), AtomicUsize::new(0));
        let sum = |&item: &u64| {
            assert!(running.fetch_add(1, Ordering::SeqCst) < 2);
            let sum = (0..=item).into_par_iter().sum::<u64>();
            running.fetch_sub(1, Ordering::SeqCst);
            if item < 150 { Ok(sum) } else { Err(Error::Input(item.to_string())) }
        };
        rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap().install(|| {
            let sums = side_by_side(&items[..150], 2, sum).unwrap();
            assert!(sums.into_iter().eq((0..150).map(|item| item * (item + 1) / 2)));
            assert_eq!(side_by_side(&items, 2, sum).unwrap_err().to_string(), "150");
        });
    }
}
