//! Finds where a table starts.

use crate::grid::{Grid, Kind};

/// How many rows, blank ones aside, are searched for the header.
pub(crate) const HEADER_WITHIN: usize = 100;

/// A name as it is compared: without letter case, spaces, hyphens or underscores.
pub fn name_key(name: &str) -> impl Iterator<Item = char> {
    let counts = |&c: &char| !(c.is_whitespace() || matches!(c, '_' | '-'));
    name.chars().filter(counts).flat_map(char::to_lowercase)
}

/// Whether two names have the same [`name_key`].
pub fn same_name(a: &str, b: &str) -> bool {
    name_key(a).eq(name_key(b))
}

/// Whether `text` is the [`same_name`] as any of `names`.
pub fn is_one_of(text: &str, names: &[&str]) -> bool {
    names.iter().any(|name| same_name(text, name))
}

/// Whether two names have the same letters and digits, as `RPT#` and `rpt` do.
pub(crate) fn same_letters(a: &str, b: &str) -> bool {
    let letters = |name| name_key(name).filter(|c| c.is_alphanumeric());
    letters(a).eq(letters(b))
}

/// The runs of letters in a text.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// Splits a heading such as `stay (hours)` into its name and what is in the brackets.
pub(crate) fn split_brackets(heading: &str) -> Option<(&str, &str)> {
    let (name, inside) = heading.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
    Some((name.trim_end(), inside.trim()))
}

/// Whether a heading is one of `names` with something in brackets after it.
pub(crate) fn qualifies(heading: &str, names: &[&str]) -> bool {
    split_brackets(heading).is_some_and(|(name, _)| is_one_of(name, names))
}

/// How to tell a table from the titles above it.
#[derive(Clone, Copy, Debug)]
pub enum Layout<'a> {
    /// Its header has a column with one of these names.
    With(&'a [&'a str]),
    /// The same, or else it is a lone column of numbers under any heading or none. That column
    /// then goes by the first name.
    List(&'a [&'a str]),
    /// Its header is the widest row above any number, or it is a lone column, called `value`.
    Any,
}

impl<'a> Layout<'a> {
    pub(crate) fn names(self) -> &'a [&'a str] {
        match self {
            Self::With(names) | Self::List(names) => names,
            Self::Any => &["value"],
        }
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self, Self::List(_) | Self::Any)
    }

    pub(crate) fn named_header(self, grid: &Grid) -> Option<usize> {
        if let Self::Any = self {
            let above = 0..Self::first_value(grid).unwrap_or(grid.len().min(HEADER_WITHIN));
            let width = |&index: &usize| grid.row(index).last().map(|entry| entry.column);
            return above.rev().filter(|&index| grid.row(index).len() > 1).max_by_key(width);
        }
        let is_name = |text: &str| {
            let is_spelt = |name: &&str| same_letters(text, name) && !text.starts_with('#');
            is_one_of(text, self.names())
                || qualifies(text, self.names())
                || self.names().iter().any(is_spelt)
        };
        let mut rows = (0..grid.len().min(HEADER_WITHIN)).filter(|&i| grid.texts(i).any(is_name));
        // The name alone on a row may be a title above the real header.
        let first = rows.clone().next();
        rows.find(|&index| grid.row(index).len() > 1).or(first)
    }

    /// The first row that starts like a number, so that a mistyped one is not taken for a heading.
    pub(crate) fn first_value(grid: &Grid) -> Option<usize> {
        let is_value = |text: &str| {
            let bare = text.trim_start_matches(['<', '>', '~', '$', '£', '€', '\u{fffd}', ' ']);
            bare.starts_with(|c: char| c.is_numeric() || "+-−.,".contains(c))
                || is_one_of(text, &["nan", "na", "n/a", "#n/a", "null", "none", "inf"])
                || (text.starts_with('#') && text.ends_with(['!', '?']))
        };
        (0..grid.len().min(HEADER_WITHIN)).find(|&index| {
            matches!(grid.row(index)[0].kind, Kind::Date | Kind::Unusable)
                || grid.texts(index).take(1).any(is_value)
        })
    }

    /// The header, if there is one by name, and the first row of values.
    pub(crate) fn start(self, grid: &Grid) -> Option<(Option<usize>, usize)> {
        if let Some(header) = self.named_header(grid) {
            return Some((Some(header), header + 1));
        }
        let first = Self::first_value(grid)?;
        let is_lone = |index| grid.row(index).len() == 1;
        (self.is_list() && is_lone(first) && is_lone(first.saturating_sub(1)))
            .then_some((None, first))
    }
}
