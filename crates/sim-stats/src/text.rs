//! Keeps a user's names from being read as anything else.

use std::borrow::Cow;

/// `name` as a cell that a spreadsheet shows as text: with a `'` in front if it starts like a
/// formula. One that starts so after `'`s of its own gets another, so no two names share a cell.
///
/// ```
/// assert_eq!(sim_stats::as_text("=1+1"), "'=1+1");
/// assert_eq!(sim_stats::as_text("'=1+1"), "''=1+1");
/// assert_eq!(sim_stats::as_text("a=b"), "a=b");
/// ```
pub fn as_text(name: &str) -> Cow<'_, str> {
    let rest = name.trim_start_matches('\'');
    if rest.starts_with(['\t', '\r']) || rest.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{name}").into()
    } else {
        name.into()
    }
}
