//! Lets another thread stop a long computation, in a process that must live on.
//!
//! The threads that do the work [`obey`](Interrupt::obey) an [`Interrupt`], and long loops call
//! [`check`] every few milliseconds. Once the interrupt is raised, `check` unwinds the stack as a
//! silent panic would. So no function needs a way to say "stopped", `rayon` carries it across
//! threads, and destructors delete unfinished files.
//!
//! ```
//! use nonvol_interrupt::{Interrupt, Interrupted, check};
//!
//! let interrupt = Interrupt::default();
//! let obeyed = interrupt.clone();
//! let work = std::thread::spawn(move || {
//!     obeyed.obey();
//!     loop {
//!         check();
//!     }
//! });
//! interrupt.raise();
//! assert!(work.join().unwrap_err().is::<Interrupted>());
//! ```

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A request to stop, which its clones share.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

/// What [`check`] unwinds with.
#[derive(Clone, Copy, Debug)]
pub struct Interrupted;

thread_local! {
    static OBEYED: RefCell<Interrupt> = RefCell::default();
}

impl Interrupt {
    /// The one that this thread obeys.
    pub fn current() -> Self {
        OBEYED.with_borrow(Self::clone)
    }

    /// Makes this thread stop at its first [`check`] after this is raised.
    pub fn obey(&self) {
        OBEYED.set(self.clone());
    }

    /// Asks all threads that obey it to stop. It stays raised.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Unwinds with [`Interrupted`] if this thread's interrupt is raised. It takes a nanosecond or two.
///
/// Call it under no lock that outlives the work, since unwinding would poison that.
pub fn check() {
    let is_raised = OBEYED.with_borrow(|interrupt| interrupt.0.load(Ordering::Relaxed));
    // A destructor may get here, and to unwind twice at once would abort the process.
    if is_raised && !std::thread::panicking() {
        std::panic::resume_unwind(Box::new(Interrupted));
    }
}
