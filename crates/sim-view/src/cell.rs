//! Keeps a spreadsheet from reading a user's names as formulas.

use std::borrow::Cow;

/// `name` as a cell that a spreadsheet shows as text: with a `'` in front if it starts like a
/// formula. One that starts so after `'`s of its own gets another, so no two names share a cell.
pub(crate) fn as_text(name: &str) -> Cow<'_, str> {
    let rest = name.trim_start_matches('\'');
    if rest.starts_with(['\t', '\r']) || rest.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{name}").into()
    } else {
        name.into()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_starts_like_a_formula_is_quoted() {
        assert_eq!(["=1+1", "'=1+1", "a=b"].map(super::as_text), ["'=1+1", "''=1+1", "a=b"]);
    }
}
