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
    assert_refused(wards(b"ward,beds\na,1\nS\xfcd,2\n"), "t.csv, line 3: this is not UTF-8");
}

#[test]
fn a_total_is_refused_under_any_label_or_none() {
    let rows = "ward,beds\na,1.5\nb,2\n";
    for last in [",3.5", "Total of both,3.5", "All (sum),3.501"] {
        assert_refused(wards(format!("{rows}{last}")), "t.csv, row 4: this row is the sum of");
    }
    assert_refused(wards(format!("{rows}Subtotal:,9")), "t.csv, row 4: `Subtotal:` looks like");
    for last in ["c,3.5", "Total hip replacement,4"] {
        assert_eq!(wards(format!("{rows}{last}")).unwrap().len(), 3);
    }
    assert_refused(list("3\n1\n4\n1\n5\n9\n2\n6\n31"), "t.csv, row 9: this row is the sum of");
    assert_eq!(list("0\n1\n2\n3\n6").unwrap().len(), 5);
}

#[test]
fn a_note_among_the_rows_is_refused_with_advice() {
    for note in ["Draft", "Source: survey, May", "* as of May, June, July"] {
        let message = wards(format!("ward,beds\na,1\n{note}")).unwrap_err();
        assert!(message.starts_with("t.csv, row 3") && message.contains("is a note"), "{message}");
    }
    assert!(list("1\n2\nSource: survey").unwrap_err().contains("is a note"));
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
}

#[test]
fn two_columns_of_whole_numbers_are_not_a_list_with_decimal_commas() {
    for text in ["id,minutes\n1,5\n2,7\n", "1,5\n2,7\n"] {
        assert_refused(list(text), "t.csv: expected a header row with a column `value`");
    }
    assert_eq!(list("minutes\n1,5\n2,7\n"), Ok(vec![1.5, 2.7]));
}
