//! Progress bars. They go to standard error, and only if that is a terminal.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::{cell::Cell, ops::Deref, time::Duration};

thread_local! {
    static IS_HIDDEN: Cell<bool> = const { Cell::new(false) };
}

/// A bar, whose every step is also a place where the work can be interrupted.
pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub fn inc(&self, units: u64) {
        nonvol_interrupt::check();
        self.0.inc(units);
    }
}

impl Deref for Bar {
    type Target = ProgressBar;

    fn deref(&self) -> &ProgressBar {
        &self.0
    }
}

/// Says whether this thread's bars are hidden, as when it does a part of what another bar shows.
pub(crate) fn hide(is_hidden: bool) {
    IS_HIDDEN.set(is_hidden);
}

/// A bar for `total` units of work, or a spinner if that is unknown. It clears itself when dropped.
pub(crate) fn bar(task: &'static str, total: Option<u64>) -> Bar {
    let template = match total {
        Some(_) => "{msg} [{bar:30}] {percent:>3} %  {elapsed}",
        None => "{msg} {spinner} {binary_bytes}  {elapsed}",
    };
    Bar(styled(total, template, task))
}

/// A sign of life, for work that cannot tell how far it has come.
pub(crate) fn spinner(task: &'static str) -> ProgressBar {
    let spinner = styled(None, "{msg} {spinner}  {elapsed}", task);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner
}

fn styled(total: Option<u64>, template: &str, task: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let target =
        if IS_HIDDEN.get() { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
    ProgressBar::with_draw_target(total, target)
        .with_style(style.progress_chars("=> "))
        .with_message(task)
        .with_finish(ProgressFinish::AndClear)
}
