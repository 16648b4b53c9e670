//! The progress bar, and the lines that stand for it in a log.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::runner::Progress;

const SECONDS_BETWEEN_LINES: u64 = 10;

struct Bar {
    bar: ProgressBar,
    /// The seconds that had passed at the last line.
    last_line: AtomicU64,
}

/// A bar on standard error, if that is a terminal. It is cleared when it is dropped.
pub(super) fn bar() -> Arc<dyn Progress> {
    let bar = ProgressBar::new(0)
        .with_style(style("{wide_bar} {human_pos}/{human_len} runs, {eta} left"));
    Arc::new(Bar { bar: bar.with_finish(ProgressFinish::AndClear), last_line: AtomicU64::new(0) })
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

impl Progress for Bar {
    fn add_planned(&self, runs: u64) {
        self.bar.inc_length(runs);
    }

    fn add_finished(&self, runs: u64) {
        self.bar.inc(runs);
    }

    fn tell(&self, news: String) {
        let (news, seconds) = (sim_stats::printable(&news), self.bar.elapsed().as_secs());
        if !self.bar.is_hidden() {
            // How many rounds are left is not known, so there is no time to promise.
            self.bar.set_style(style("{human_pos} runs in {elapsed}. {wide_msg}"));
            self.bar.set_message(news);
        } else if seconds >= self.last_line.load(Relaxed) + SECONDS_BETWEEN_LINES {
            self.last_line.store(seconds, Relaxed);
            _ = writeln!(io::stderr(), "{news}");
        }
    }

    fn finish(&self) {
        self.bar.finish_and_clear();
    }
}
