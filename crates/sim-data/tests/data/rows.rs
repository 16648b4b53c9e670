//! Any table as structs.

use serde::Deserialize;
use sim_core::DateTime;
use sim_data::{DataFile, DataFolder, Rows};
use sim_random::{Dist, Empirical};
use sim_table::Files;

use crate::{assert_refused, read, saved};

#[derive(Debug, Deserialize, PartialEq)]
enum Kind {
    DayCase,
    Emergency,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Case {
    id: String,
    kind: Kind,
    beds: u8,
    #[serde(alias = "los")]
    stay_hours: Option<f64>,
    #[serde(default)]
    urgent: bool,
}

#[test]
fn fields_take_their_columns_and_blanks_are_none() {
    let expected = [
        Case {
            id: "007".into(),
            kind: Kind::DayCase,
            beds: 1,
            stay_hours: Some(2.5),
            urgent: true,
        },
        Case { id: "8".into(), kind: Kind::Emergency, beds: 2, stay_hours: None, urgent: false },
    ];
    for text in [
        "Cases\n\nID;Kind;Ward;Beds;Stay (hours);Urgent\n007;day case;A;1;2,5;Yes\n8;EMERGENCY;B;2;NA;",
        "id\tkind\tbeds\turgent\tlos\n007\tday_case\t1.0\t1\t2.5\n8\tEmergency\t2",
    ] {
        assert_eq!(*read::<Rows<Case>>(text, None).unwrap(), expected, "{text}");
    }
    assert!(read::<Rows<Case>>("id,kind,beds,los\n", None).unwrap().is_empty());
}

#[test]
fn an_error_names_the_cell_or_the_missing_column() {
    for (row, part) in [
        ("1,walk-in,1,2", "column `kind`: unknown variant `walk-in`"),
        ("1,emergency,1.5,2", "column `beds`: expected a whole number, found `1.5`"),
        ("1,emergency,300,2", "column `beds`: invalid value: integer `300`"),
        ("1,emergency,,2", "column `beds`: expected a value, found an empty cell"),
        ("1,emergency,1,long", "column `los`: expected a number, found `long`"),
    ] {
        assert_refused::<Rows<Case>>(
            &format!("id,kind,beds,los\n{row}"),
            &format!("row 2, {part}"),
        );
    }
    let lacks = |name| format!("row 1: expected a header row with a column `{name}`");
    assert_refused::<Rows<Case>>("id,kind,los\n1,emergency,2", &lacks("beds"));
    assert_refused::<Rows<Case>>("id,kind,beds,stay (days)\n1,emergency,2,3", &lacks("los"));
}

#[derive(Debug, Deserialize)]
struct Dated {
    at: DateTime,
}

fn dates(heading: &str, cells: &[&str]) -> Result<Vec<String>, String> {
    let rows = read::<Rows<Dated>>(&format!("id;{heading}\n1;{}", cells.join("\n1;")), None)?;
    Ok(rows.iter().map(|row| row.at.to_string()).collect())
}

#[test]
fn dates_are_read_as_people_write_them() {
    for text in [
        "2027-04-03 14:05",
        "2027-04-03T14:05:00Z",
        "2027-04-03 14:05:00.000+01:00",
        "2027/4/3 2:05 PM",
        "3 April 2027 14:05",
        "03-Apr-27 14:05",
        "Saturday, April 3rd, 2027 at 2:05pm",
        "03APR2027:14:05:00",
        "03.04.2027 14:05",
        "20270403 14:05",
    ] {
        assert_eq!(dates("at", &[text]).unwrap(), ["2027-04-03T14:05:00"], "{text}");
    }
    for (text, days) in [("2027-02-30", 28), ("30 Feb 2028", 29), ("31/04/2027 08:00", 30)] {
        let fault =
            format!("row 2, column `at`: `{text}` is no date, since that month has {days} days");
        assert!(dates("at", &[text]).unwrap_err().contains(&fault), "{text}");
    }
    for text in [
        "2027-02-32",
        "46391.25",
        "4 Jan",
        "2027-01-04 25:00",
        "2027-01-04 soon",
        "2027-01-04 to 2027-01-05",
    ] {
        assert!(
            dates("at", &[text]).unwrap_err().contains("row 2, column `at`: expected a date"),
            "{text}"
        );
    }
}

#[test]
fn a_column_settles_the_order_of_day_and_month_or_is_refused() {
    let first =
        |heading, cells: &[&str]| dates(heading, cells).map(|dates| dates[0][..10].to_owned());
    assert_eq!(first("at", &["03/04/2027", "13/04/2027"]).unwrap(), "2027-04-03");
    assert_eq!(first("at", &["03/04/27", "04/13/27"]).unwrap(), "2027-03-04");
    assert_eq!(first("at (mm/dd/yyyy)", &["03/04/2027"]).unwrap(), "2027-03-04");
    assert_eq!(first("at", &["01/01/18"]).unwrap(), "2018-01-01");
    for (cells, part) in [
        (["03/04/2027", "05/04/2027"], "may have the day or the month first"),
        (["27-01-04", "27-01-05"], "may have the day or the month first"),
        (["13/04/2027", "04/13/2027"], "written in more than one order"),
    ] {
        assert!(first("at", &cells).unwrap_err().contains(part), "{cells:?}");
    }
}

#[test]
fn a_folder_has_each_file_that_is_read_tracked() {
    #[derive(Deserialize)]
    struct Step {
        time: Dist,
        observed: DataFile<Empirical>,
    }
    let (folder, observed) = saved("4\n");
    let steps = folder.path().join("steps.txt");
    std::fs::write(&steps, format!("time\tobserved\nuniform(1, 3)\t{}", observed.display()))
        .unwrap();
    let set = |path| serde_json::from_value::<DataFolder>(serde_json::json!(path));
    let files = Files::default();
    let rows = files.enter(|| set(folder.path()).unwrap().rows::<Step>("steps.txt"));
    assert_eq!((rows[0].time.mean(), rows[0].observed.path()), (2.0, &*observed));
    assert_eq!(Vec::from_iter(files.hashes().into_keys()), [steps, observed.clone()]);
    assert!(set(&observed).unwrap_err().to_string().contains("there is no folder"));
}
