//! Threads for work whose end must not be that of the process.

use crate::{Error, progress};
use nonvol_interrupt::{Interrupt, Interrupted};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use std::panic::{self, AssertUnwindSafe};

/// The most threads that can be asked for.
pub const MOST: u16 = 1024;
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// A pool that obeys an interrupt. 0 threads are one for each core. A quiet one shows no progress.
pub fn pool(threads: usize, interrupt: Interrupt, is_quiet: bool) -> Result<ThreadPool, Error> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let builder = builder.start_handler(move |_| {
        interrupt.obey();
        progress::hide(is_quiet);
    });
    builder.build().map_err(unstarted)
}

pub(crate) fn unstarted(cause: ThreadPoolBuildError) -> Error {
    Error::Input(format!("the threads cannot start; try fewer with --threads: {cause}"))
}

/// What some work gives, or a message if it panics. An interrupt passes through.
pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        if payload.is::<Interrupted>() {
            panic::resume_unwind(payload);
        }
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied());
        format!("nonvol has a fault: {}", message.unwrap_or("it panicked"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_message_and_an_interrupt_does_not() {
        let interrupt = Interrupt::default();
        let pool = pool(2, interrupt.clone(), true).unwrap();
        let failed = caught(|| pool.join(|| (), || panic!("{} cells", 1 + 1)));
        assert_eq!(failed.unwrap_err(), "nonvol has a fault: 2 cells");
        interrupt.raise();
        let work = AssertUnwindSafe(|| caught(|| pool.install(nonvol_interrupt::check)));
        assert!(panic::catch_unwind(work).unwrap_err().is::<Interrupted>());
    }
}
