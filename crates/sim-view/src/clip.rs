//! Shortens names and messages for the report.

use sim_stats::printable;

/// The most letters of a name that are shown.
const MOST_LETTERS: usize = 120;

/// A name that is printable, and short enough to show.
pub(crate) fn clip(name: &str) -> String {
    clip_to(&printable(name), MOST_LETTERS)
}

/// `text` without its middle if it is too long, since names tend to differ at one end.
pub(crate) fn clip_to(text: &str, most: usize) -> String {
    match text.chars().count().checked_sub(most) {
        None | Some(0) => text.to_owned(),
        Some(extra) => {
            let end = text.chars().skip(most / 2 + extra);
            text.chars().take(most / 2).chain(['…']).chain(end).collect()
        }
    }
}
