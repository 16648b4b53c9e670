use sim_table::{Layout, Table, Time};

use crate::support::{assert_refused, clean, wards_in, with_file};
use crate::xlsx::{sheet, workbook};

const TWENTY: &str = "<c><f>4*5</f><v>20.000000000000004</v></c>";

#[test]
fn the_sheet_with_the_table_is_found_or_asked_for() {
    let notes = r#"<sheetData><row><c t="str"><v>Read me</v></c></row></sheetData>"#;
    let one = workbook(&[("Notes", notes), ("Plan", &sheet(TWENTY))]);
    assert_eq!(with_file("t.xlsx", one, wards_in), Ok(clean()));

    let two = workbook(&[("Old", &sheet("<c><v>7</v></c>")), ("New", &sheet(TWENTY))]);
    let chosen = |name| with_file("t.xlsx", &two, |path| wards_in(&path.with_extension(name)));
    assert_refused(chosen("xlsx"), "t.xlsx: the sheets `Old`, `New` all hold such a table");
    assert_eq!(chosen("xlsx#new"), Ok(clean()));
    assert_refused(chosen("xlsx#Next"), "t.xlsx: there is no sheet `Next`");
}

#[test]
fn a_cell_that_does_not_hold_what_it_shows_is_refused() {
    let merged = sheet("") + r#"<mergeCells><mergeCell ref="B2:B3"/></mergeCells>"#;
    let start = "t.xlsx, sheet `S`, row 2, column `Beds`: cells are merged";
    assert_refused(with_file("t.xlsx", workbook(&[("S", &merged)]), wards_in), start);
    for (cell, found) in [
        ("<c><f>4*5</f></c>", "a formula with no saved result"),
        (r#"<c t="e"><v>#DIV/0!</v></c>"#, "the spreadsheet error #DIV/0!"),
        (r#"<c s="2"><v>46023</v></c>"#, "a cell formatted as a date (2026-01-01)"),
    ] {
        let start =
            format!("t.xlsx, sheet `S`, row 3, column `Beds`: expected a number, found {found}");
        assert_refused(with_file("t.xlsx", workbook(&[("S", &sheet(cell))]), wards_in), &start);
    }
}

#[test]
fn a_time_is_not_taken_for_a_fraction_of_a_day() {
    let book = workbook(&[("S", &sheet(r#"<c s="1"><v>0.3541666666666667</v></c>"#))]);
    let time = with_file("t.xlsx", book, |path| {
        let table = Table::read(path, Layout::With(&["ward"]))?;
        table.rows().last().unwrap().cell(table.column(&["beds"])?).time()
    });
    assert_eq!(time, Ok(Time::Clock(8.5 * 3600.0)));
}

#[test]
fn a_workbook_that_is_cut_off_or_too_large_is_refused() {
    let mut book = workbook(&[("S", &sheet(TWENTY))]);
    let cut = with_file("t.xlsx", &book[..book.len() / 2], wards_in);
    assert_refused(cut, "t.xlsx: cannot read it as an .xlsx workbook");

    // The unpacked size stands 24 bytes into a part's entry in the directory.
    let entry = book.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    book[entry + 24..entry + 28].copy_from_slice(&(2_u32 << 30).to_le_bytes());
    let start = "t.xlsx: it unpacks to more than the limit of 1024 MiB";
    assert_refused(with_file("t.xlsx", book, wards_in), start);
}
