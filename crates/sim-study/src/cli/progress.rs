//! The progress bar.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::runner::Progress;

/// A bar on standard error, if that is a terminal. It is cleared when it is dropped.
pub(super) fn bar() -> Box<dyn Progress> {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left");
    let bar = ProgressBar::new(0).with_style(style.expect("the template is valid"));
    Box::new(bar.with_finish(ProgressFinish::AndClear))
}

impl Progress for ProgressBar {
    fn add_planned(&self, runs: u64) {
        self.inc_length(runs);
    }

    fn add_finished(&self, runs: u64) {
        self.inc(runs);
    }
}
