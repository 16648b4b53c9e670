use std::fs;
use std::path::Path;

use sim_table::{FileError, Layout, Table};

/// What `read` makes of a file with these contents, or the message with the folder left out.
pub(crate) fn with_file<T>(
    name: &str,
    contents: impl AsRef<[u8]>,
    read: impl FnOnce(&Path) -> Result<T, FileError>,
) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, contents).unwrap();
    read(&path).map_err(|error| error.to_string().replace(path.to_str().unwrap(), name))
}

/// The columns `ward` and `beds`.
pub(crate) fn wards_in(path: &Path) -> Result<Vec<(String, f64)>, FileError> {
    let table = Table::read(path, Layout::With(&["ward"]))?;
    let (ward, beds) = (table.column(&["ward"])?, table.column(&["beds"])?);
    table.rows().map(|row| Ok((row.cell(ward).text()?.into(), row.cell(beds).number()?))).collect()
}

pub(crate) fn wards(contents: impl AsRef<[u8]>) -> Result<Vec<(String, f64)>, String> {
    with_file("t.csv", contents, wards_in)
}

pub(crate) fn clean() -> Vec<(String, f64)> {
    vec![("Süd".into(), 1.5), ("North".into(), 20.0)]
}

#[track_caller]
pub(crate) fn assert_refused<T: std::fmt::Debug>(result: Result<T, String>, start: &str) {
    let message = result.unwrap_err();
    assert!(message.starts_with(start), "{message}");
}
