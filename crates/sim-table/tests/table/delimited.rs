use sim_table::{Layout, Table};

use crate::support::{assert_refused, clean, wards, with_file};

#[test]
fn every_usual_way_of_saving_gives_the_same_table() {
    for text in [
        "ward,beds\nSüd,1.5\nNorth,20",
        "\u{feff}ward,beds\r\nSüd,1.5\r\nNorth,20\r\n",
        "ward,beds\rSüd,1.5\rNorth,20\r",
        "sep=;\nward;beds\nSüd;1,5\nNorth;20\n",
        "ward\tbeds\nSüd\t1,5\nNorth\t20\n",
        "ward,beds\nSüd,\"1,5\"\nNorth,20\n",
        "Ward\nBeds, by ward; 2026\n\n WARD , Beds ,\n,,\n Süd ,\u{a0}1.5,\n\n\nNorth, \"20\"\n,\n",
        ",ward,beds\n0,Süd,1.5\n1,North,20\n",
        "beds,note,ward\n1.5,\"two, \"\"short\"\",\nlines\",Süd\nbeds,note,ward\n20,,North\n",
    ] {
        assert_eq!(wards(text), Ok(clean()), "{text:?}");
    }
    let text = "\u{feff}ward\tbeds\r\nSüd\t1.5\r\nNorth\t20\r\n".encode_utf16();
    assert_eq!(wards(text.flat_map(u16::to_le_bytes).collect::<Vec<_>>()), Ok(clean()));
}

#[test]
fn errors_give_the_line_as_an_editor_counts_it() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["Title", "", "ward,beds", "a,1", "", "", "b,many"].join(end);
        let expected = "t.csv, row 7, column `beds`: expected a number, found `many`";
        assert_eq!(wards(text), Err(expected.into()));
    }
}

#[test]
fn what_could_be_misread_is_refused() {
    for (text, start) in [
        ("ward,beds\na,1,5\n", "t.csv, row 2, column 3: `5` has no heading"),
        ("ward,beds,note\na,1,\"oh\nb,2,\n", "t.csv, row 2: a quote opens here"),
        ("ward,beds\n\"a,1\n\"b,2\n", "t.csv, row 2: a quote opens here"),
        ("ward,beds,Beds\na,1,2\n", "t.csv, row 1: the columns `beds`, `Beds` stand for"),
        ("ward,beds\na\n", "t.csv, row 2, column `beds`: expected a number, found an empty"),
        ("ward,beds\na,1\nTotal,1\n", "t.csv, row 3: `Total` looks like a summary"),
        ("ward,beds\n", "t.csv: there are no rows"),
        ("name,beds\na,1\n", "t.csv: expected a header row with a column `ward`, found `name`, "),
        ("", "t.csv: expected a header row with a column `ward`, found an empty file"),
    ] {
        assert_refused(wards(text), start);
    }
}

#[test]
fn a_bad_byte_matters_only_in_a_cell_that_is_used() {
    let text = b"Caf\xe9\nward,beds,co\xfbt\nS\xc3\xbcd,1.5,\xa3\nNorth,20,\xe9\n";
    assert_eq!(wards(text), Ok(clean()));
    assert_refused(wards(b"ward,beds\nS\xfcd,2"), "t.csv, row 2, column `ward`: this is not UTF-8");
    assert_refused(wards(b"ward,beds\na,1\xa0234"), "t.csv, row 2, column `beds`: this is not UTF");
    let unmarked = Vec::from_iter("ward,beds\na,1".encode_utf16().flat_map(u16::to_le_bytes));
    for text in [&unmarked[..], b"ward,b\xe9ds\na,1"] {
        assert!(wards(text).unwrap_err().contains("this is not UTF-8"));
    }
}

#[test]
fn a_total_is_known_by_its_label_and_not_by_its_numbers() {
    let rows = "ward,beds\na,1.5\nb,2\n";
    for label in ["Subtotal:", "Total of both", "Total (all wards)", "Ward total"] {
        let refusal = format!("t.csv, row 4: `{label}` looks like a summary");
        assert_refused(wards(format!("{rows}{label},9")), &refusal);
    }
    assert_refused(
        wards(format!("{rows},9")),
        "t.csv, row 4, column `ward`: this row alone has no",
    );
    for last in ["c,3.5", "Total hip replacement,3.5"] {
        assert_eq!(wards(format!("{rows}{last}")).unwrap().len(), 3);
    }
    assert_eq!(list("3\n1\n4\n1\n5\n9\n2\n6\n31").unwrap().len(), 9);
}

#[test]
fn a_note_that_a_comma_splits_into_cells_is_not_a_row() {
    for (text, row) in [
        ("ward,beds\na,1\nb,2\nSource: audit,2024", 4),
        ("ward,beds\na,1\n* estimated,2024\nb,2", 3),
        ("ward,beds\na,1\nb,2\nStaffing audit, 2024", 4),
        ("ward,beds\nDay wards, 2024\na,1\nb,2", 2),
        ("ward,beds,cots\na,1,\nb,2,\nStaffing audit,2024", 4),
    ] {
        let message = wards(text).unwrap_err();
        assert!(message.starts_with(&format!("t.csv, row {row}: ")), "{message}");
        assert!(message.contains("looks like a note"), "{message}");
    }
    for text in [
        "ward, beds\nWard A, 1\nWard B, 2",
        "ward,beds\nWard A, 1\nWard B, 2",
        "ward,beds,cots\nWard A,1\nWard B,2",
        "ward,beds,notes\nWard A,1,old\nWard B,2",
        "ward,beds\n**A**,1\nB,2",
        "ward,beds\nPlan A: small,1\nPlan B: large,2",
    ] {
        assert_eq!(wards(text).map(|rows| rows[1].1), Ok(2.0), "{text}");
    }
}

#[test]
fn a_note_among_the_rows_is_refused_with_advice() {
    for note in ["Draft", "Source: survey, May", "* as of May, June, July"] {
        let message = wards(format!("ward,beds\na,1\n{note}")).unwrap_err();
        assert!(message.starts_with("t.csv, row 3") && message.contains(" a note"), "{message}");
    }
    assert!(list("1\n2\nSource: survey").unwrap_err().contains(" a note"));
}

fn list(text: &str) -> Result<Vec<f64>, String> {
    with_file("t.csv", text, |path| {
        let table = Table::read(path, Layout::List(&["value"]))?;
        let column = table.column(&["value"])?;
        table.rows().map(|row| row.cell(column).number()).collect()
    })
}

#[test]
fn a_list_needs_no_heading_and_never_loses_its_first_value() {
    for text in
        ["1.5\n2\n", "Survey\n\nminutes\n1.5\n2", "sep=;\nminutes\n1,5\n2", "id,value\n7,1.5\n8,2"]
    {
        assert_eq!(list(text), Ok(vec![1.5, 2.0]), "{text:?}");
    }
    assert_eq!(list("minutes,\n1.5,\n2,\n"), Ok(vec![1.5, 2.0]));
    assert_refused(list("n/a\n2\n"), "t.csv, row 1, column 1: expected a number, found `n/a`");
    assert_refused(list("minutes\nabout 1\n2\n"), "t.csv, row 2: `about 1` may be the heading");
    assert_refused(list("1O\n2\n"), "t.csv, row 1, column 1: expected a number, found `1O`");
    assert_refused(list("<1\n2\n"), "t.csv, row 1, column 1: expected a number, found `<1`");
}

#[test]
fn a_point_beside_smaller_whole_numbers_may_mark_thousands() {
    assert_refused(list("value\n987\n1.234"), "t.csv, row 3, column `value`: `1.234` may mean");
    assert_refused(
        wards("ward\tbeds\na\t1.234\nb\t987"),
        "t.csv, row 2, column `beds`: `1.234` may",
    );
    assert_eq!(list("987\n1.2340\n2.345"), Ok(vec![987.0, 1.234, 2.345]));
    assert_eq!(list("1.234\n2.345"), Ok(vec![1.234, 2.345]));
    assert_eq!(wards("ward,beds\na,1.234\nb,987").unwrap()[0].1, 1.234);
}

#[test]
fn two_columns_of_whole_numbers_are_not_a_list_with_decimal_commas() {
    for text in ["id,minutes\n1,5\n2,7\n", "1,5\n2,7\n"] {
        assert_refused(list(text), "t.csv: expected a header row with a column `value`");
    }
    assert_eq!(list("minutes\n1,5\n2,7\n"), Ok(vec![1.5, 2.7]));
}
