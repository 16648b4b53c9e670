use std::fs::{self, File};

use sim_table::{Files, MAX_FILE_BYTES, Problem, hash_of_file, read_text};

/// The first example of FIPS 180-2.
const HASH_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

#[test]
fn a_study_reads_a_file_once_and_the_next_study_reads_it_afresh() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data");
    let read = || Files::once(&path, "", || read_text(&path)).unwrap();
    let files = Files::default();

    fs::write(&path, "abc").unwrap();
    assert_eq!(hash_of_file(&path).unwrap(), HASH_OF_ABC);
    assert_eq!(files.enter(read), "abc");
    fs::write(&path, "new").unwrap();
    assert_eq!(files.enter(read), "abc");
    assert_eq!(files.hashes()[&path], HASH_OF_ABC);
    assert!(matches!(files.enter(|| read_text(&path)).unwrap_err().problem(), Problem::Changed));
    assert_eq!(Files::default().enter(read), "new");
    assert_eq!(read(), "new");
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.csv");
    File::create(&path).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(read_text(&path).unwrap_err().to_string().ends_with("the limit of 256 MiB"));
}

#[cfg(not(feature = "xlsx"))]
#[test]
fn a_workbook_without_the_feature_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wards.xlsx");
    std::fs::write(&path, b"PK\x03\x04").unwrap();
    let table = sim_table::Table::read(&path, sim_table::Layout::With(&["beds"]));
    let message = table.err().unwrap().to_string();
    assert!(message.contains("wards.xlsx") && message.contains("feature `xlsx`"), "{message}");
}
