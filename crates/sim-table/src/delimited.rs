//! Splits a CSV text into cells.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};

use crate::files::line_ends;
use crate::grid::{Grid, Kind, Shape, trim};
use crate::layout::HEADER_WITHIN;
use crate::{FileError, Layout, Place, Problem};

/// The earlier separator wins a tie, so that a lone column is not split at its decimal commas.
const SEPARATORS: [u8; 4] = [b';', b'\t', b',', b'|'];

/// The cells, and the separator that gives the widest header.
pub(crate) fn read(text: &str, layout: Layout, place: &Place) -> Result<(Grid, u8), FileError> {
    let merit = |&separator: &u8| {
        let (start, _) = split(text, separator, HEADER_WITHIN);
        // Between equally wide headers, the one with less text has dropped a trailing separator.
        let length = |index| start.texts(index).map(str::len).sum::<usize>();
        let width = |index| (start.row(index).len(), Reverse(length(index)));
        let header = layout.named_header(&start).map(width);
        // Rows such as `1,5` are a list only below a heading that does not split as they do.
        let above = Layout::first_value(&start).map(|first| first.saturating_sub(1));
        let unnamed = if layout.is_list() { above } else { (start.len() > 0).then_some(0) };
        Reverse((header, unnamed.filter(|_| header.is_none()).map(width)))
    };
    let separator = SEPARATORS.into_iter().min_by_key(merit).unwrap_or(b',');
    match split(text, separator, usize::MAX) {
        (grid, None) => Ok((grid, separator)),
        (_, Some(row)) => Err(place.in_row(row).error(Problem::OpenQuote)),
    }
}

/// The first `most` rows, and the line of a quote that is never closed.
fn split(text: &str, separator: u8, most: usize) -> (Grid, Option<u32>) {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut grid, mut record) = (Grid::default(), StringRecord::new());
    let (mut line, mut counted) = (1, 0);
    // The text is in memory and is UTF-8, so reading cannot fail.
    while grid.len() < most && reader.read_record(&mut record).unwrap_or(false) {
        // The reader's own position is before the blank lines that it skipped.
        let before = record.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[before..].trim_start_matches(['\r', '\n']).len();
        line += line_ends(&text[counted..start]);
        counted = start;
        // A first line such as `sep=;` is a hint for Excel.
        if line == 1 && record[0].starts_with("sep=") {
            continue;
        }
        let source = &text[start..text.len().min(reader.position().byte() as usize)];
        let is_spaced = record.get(1).is_some_and(|field| field.starts_with(' '));
        let shape = Shape { cells: record.len() as u32, is_spaced, is_hidden: false };
        for (column, field) in (0..).zip(&record) {
            // The reader lets a stray quote make one cell of all up to the next, or to the end.
            let is_quoted = || source.contains(&format!("\"{}\"", field.replace('"', "\"\"")));
            if field.contains(['\r', '\n']) && !is_quoted() {
                return (grid, Some(line));
            }
            grid.push(line, shape, column, Kind::Text, unquote(field));
        }
    }
    (grid, None)
}

/// The reader leaves the quotes on a cell that has a space before them.
fn unquote(field: &str) -> &str {
    let inside = trim(field).strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|_| field.starts_with(char::is_whitespace)).unwrap_or(field)
}
