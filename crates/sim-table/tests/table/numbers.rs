use sim_table::{Layout, Table, Time};

use crate::support::{assert_refused, wards, with_file};

fn first(text: &str) -> Result<f64, String> {
    wards(text).map(|rows| rows[0].1)
}

#[test]
fn numbers_are_read_as_people_write_them() {
    for (text, number) in [
        ("1 234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1.234.567", 1_234_567.0),
        ("1'234", 1234.0),
        ("0,125", 0.125),
        ("−,5", -0.5),
        ("+3", 3.0),
        ("1,5E-03", 0.0015),
        ("7 %", 0.07),
    ] {
        assert_eq!(first(&format!("ward;beds\na;{text}")), Ok(number), "{text}");
    }
    for text in ["1,2,3", "12 34", "NaN", "inf", "1e999", "-", ".", "5 min", "01.02.2026"] {
        let refusal = "t.csv, row 2, column `beds`: expected a number";
        assert_refused(first(&format!("ward;beds\na;{text}")), refusal);
    }
}

#[test]
fn three_digits_after_a_mark_go_by_the_other_numbers_or_are_refused() {
    assert_eq!(first("ward,beds\na,1.234"), Ok(1.234));
    assert_eq!(first("ward;beds\na;1.234\nb;2,5"), Ok(1234.0));
    assert_eq!(first("ward;beds\na;1,234\nb;2,5"), Ok(1.234));
    assert_eq!(first("ward;beds\na;1.234\nb;2.5"), Ok(1.234));
    assert_eq!(first("ward,beds,cost\na,\"1,234\",2.5"), Ok(1234.0));
    for text in ["ward;beds\na;1,234", "ward,beds\na,\"1,234\"", "ward;beds;version\na;1,234;1.2"] {
        assert_refused(first(text), "t.csv, row 2, column `beds`: `1,234` may mean 1234 or 1.234");
    }
    assert_refused(first("ward;beds\na;1.234"), "t.csv, row 2, column `beds`: `1.234` may mean");
}

#[test]
fn clock_times_are_seconds_from_midnight() {
    let time = |text| {
        with_file("t.csv", format!("at\n{text}"), |path| {
            let table = Table::read(path, Layout::With(&["at"]))?;
            table.rows().next().unwrap().cell(&table.columns()[0]).time()
        })
    };
    for (text, hours) in [
        ("08:30:00", 8.5),
        ("8:30:00 PM", 20.5),
        ("12:15 am", 0.25),
        ("12PM", 12.0),
        ("36:00:00", 36.0),
    ] {
        assert_eq!(time(text), Ok(Time::Clock(hours * 3600.0)), "{text}");
    }
    assert_eq!(time("03:45"), Ok(Time::Pair(225.0)));
    for text in ["8:60", "8:5", "13:00 pm", "2026-01-05 08:00", "-1:00"] {
        assert_refused(time(text), "t.csv, row 2, column `at`: expected a number, or a time");
    }
}
