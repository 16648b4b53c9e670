//! One column, and what its heading says.

use crate::error::quoted;
use crate::layout::{is_one_of, split_brackets};

const NOTES: &[&str] =
    &["note", "notes", "comment", "comments", "remark", "remarks", "description"];

/// A column of a [`Table`](crate::Table).
#[derive(Debug)]
pub struct Column {
    /// Its index among the table's columns.
    pub(crate) index: usize,
    /// Its position in the file, from 0.
    pub(crate) position: u32,
    pub(crate) heading: String,
    /// Whether its heading is in the header, so that messages can call it by that.
    pub(crate) is_named: bool,
    pub(crate) is_hidden: bool,
}

impl Column {
    /// The heading, as it was written. It is empty for a list that has none, and for the row
    /// names that stand left of the first heading, as pandas and R write them.
    pub fn heading(&self) -> &str {
        &self.heading
    }

    /// The name and the rest of a heading that ends in brackets: `stay` and `hours` for
    /// `stay (hours)`.
    pub fn brackets(&self) -> Option<(&str, &str)> {
        split_brackets(&self.heading)
    }

    /// Whether its heading starts with `#`, which says that it is to be skipped.
    pub fn is_commented_out(&self) -> bool {
        self.heading.starts_with('#')
    }

    /// Whether it is commented out, or its heading is `notes` or the like.
    pub fn is_for_people(&self) -> bool {
        self.is_commented_out() || is_one_of(&self.heading, NOTES)
    }

    /// Whether its workbook hides it.
    pub fn is_hidden(&self) -> bool {
        self.is_hidden
    }

    pub(crate) fn label(&self) -> String {
        if self.is_named { quoted(&self.heading) } else { (self.position + 1).to_string() }
    }
}
