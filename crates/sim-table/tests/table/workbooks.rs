use sim_table::{Layout, Table, Time};

use crate::support::{assert_refused, clean, wards_in, with_file};
use crate::xlsx::{sheet, workbook, workbook_with};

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
        ("<c><f>SUM(B1:B2)</f><v>1.5</v></c>", "a formula that sums up its own column"),
        (r#"<c t="e"><v>#DIV/0!</v></c>"#, "the spreadsheet error #DIV/0!"),
        (r#"<c s="2"><v>46023</v></c>"#, "a cell formatted as a date (2026-01-01)"),
    ] {
        let start =
            format!("t.xlsx, sheet `S`, row 3, column `Beds`: expected a number, found {found}");
        assert_refused(with_file("t.xlsx", workbook(&[("S", &sheet(cell))]), wards_in), &start);
    }
}

#[test]
fn a_formula_s_0_is_no_result_until_the_workbook_has_been_calculated() {
    let read = |sheet: &str, settings| {
        with_file("t.xlsx", workbook_with(&[("S", sheet)], settings), wards_in).map(|it| it[1].1)
    };
    let (zero, asked) = (sheet("<c><f>B2*2</f><v>0</v></c>"), r#"<calcPr fullCalcOnLoad="1"/>"#);
    let array =
        sheet("<c><v>0</v></c>").replace("<v>1.5", r#"<f t="array" ref="B2:B3">C2:C3</f><v>1"#);
    for sheet in [&zero, &array] {
        let start =
            "t.xlsx, sheet `S`, row 3, column `Beds`: expected a number, found a formula with no";
        assert_refused(read(sheet, asked), start);
        assert_eq!(read(sheet, r#"<calcPr calcId="191029"/>"#), Ok(0.0));
    }
    assert_eq!(read(&sheet("<c><v>0</v></c>"), asked), Ok(0.0));
    assert_eq!(read(&sheet("<c><f>SUM(C3:D3)</f><v>4</v></c>"), asked), Ok(4.0));
}

#[test]
fn a_hidden_row_is_refused_if_it_is_one_of_the_table_s() {
    let read = |sheet: String| with_file("t.xlsx", workbook(&[("S", &sheet)]), wards_in);
    let hidden = sheet(TWENTY).replacen("</row><row>", r#"</row><row hidden="1">"#, 1);
    assert_refused(read(hidden), "t.xlsx, sheet `S`, row 2: this row is hidden");
    let unused = r#"<sheetData><row hidden="1"><c><v>9</v></c></row><row hidden="1"/>"#;
    assert_eq!(read(sheet(TWENTY).replace("<sheetData>", unused)), Ok(clean()));
}

#[test]
fn a_percentage_and_a_hidden_column_are_known_for_what_they_are() {
    let cols = r#"<cols><col min="2" max="2" hidden="true"/></cols>"#.to_owned();
    let book = workbook(&[("S", &(cols + &sheet(r#"<c s="3"><v>0.07</v></c>"#)))]);
    let found = with_file("t.xlsx", book, |path| {
        let table = Table::read(path, Layout::With(&["ward"]))?;
        let cell = table.rows().last().unwrap().cell(table.column(&["beds"])?);
        let hidden = Vec::from_iter(table.columns().iter().map(|column| column.is_hidden()));
        Ok((cell.text()?.to_owned(), cell.number()?, hidden))
    });
    assert_eq!(found, Ok(("7%".to_owned(), 0.07, vec![false, true])));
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
