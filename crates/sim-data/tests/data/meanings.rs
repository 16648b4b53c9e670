//! Files that could be read in two ways, and how to say which is meant.

use sim_core::TimeUnit::{Days, Hours, Minutes};
use sim_data::{DataFile, FromColumn};
use sim_random::{ArrivalTimes, Empirical, RateTable};
use sim_sync::Shifts;

use crate::{assert_refused, assert_shifts, read, saved};

#[test]
fn a_column_that_gives_the_day_is_never_skipped() {
    for (heading, first, second, column) in [
        ("week", "1", "3", "`week`"),
        ("Visit date", "46391", "46393", "`Visit date`"),
        ("when", "Mon-Fri", "Sat", "`when`"),
        ("Datum", "04.01.2027", "06.01.2027", "`Datum`"),
        ("on", "4 Jan", "6 Jan", "`on`"),
        ("Sat", "yes", "no", "`Sat`"),
        ("", "Monday", "Wednesday", "1"),
    ] {
        let text = |headings| {
            format!("{heading},{headings}\n{first},8:00,12:00,4\n{second},13:00,17:00,3")
        };
        let part =
            |row, day| format!("row {row}, column {column}: `{day}` seems to give its row's day");
        assert_refused::<Shifts>(&text("from,to,staff"), &part(2, first));
        assert_refused::<RateTable>(&text("from,to,rate"), &part(2, first));
        assert_refused::<ArrivalTimes>(&text("time,left,age"), &part(3, second));
    }
}

#[test]
fn days_are_told_by_counting_on_or_skipped_on_request() {
    // 4 staff for 4 hours on Monday and 3 on Wednesday: 28 staff-hours a week.
    let week = [(8.0, 0), (4.0, 4), (49.0, 0), (4.0, 3), (103.0, 0)];
    let text = "#day,from,to,staff\nMon,8:00,12:00,4\nWed,61:00,65:00,3\nSun,65:00,168:00,0";
    assert_shifts(text, Some(Hours), &week);
    let text = "shift,from,to,rate,cost per day,notes\nDay,0,8,2,300,busy on Mondays";
    assert_eq!(read(text, None), Ok(RateTable::new([(0.0..8.0, 2.0)])));
    let text = "date,time\n2027-01-04,8:00\n2027-01-04,9:00";
    assert_eq!(read(text, Some(Hours)), Ok(ArrivalTimes::new([8.0, 9.0])));
    assert_eq!(read("day,value\nMon,3\nTue,4", None), Ok(Empirical::new([3.0, 4.0])));
}

#[test]
fn a_column_of_units_or_counts_is_never_skipped() {
    let unit = "row 3, column `unit`: `hours` seems to give its row's unit";
    assert_refused::<Empirical>("value,unit\n30,min\n2,hours", unit);
    assert_refused::<ArrivalTimes>("time,unit\n1,min\n2,hours", unit);
    assert_refused::<Shifts>("duration,unit,staff\n30,min,1\n2,hours,2", unit);
    assert_refused::<RateTable>(
        "from,to,rate,basis\n0,9,2,per hour",
        "row 2, column `basis`: `per",
    );
    assert_eq!(read("value,unit\n30,min", Some(Minutes)), Ok(Empirical::new([30.0])));

    let count = "row 3, column `count`: `9` seems to give how often its row occurs";
    assert_refused::<Empirical>("value,count\n1,1\n2,9", count);
    assert_refused::<ArrivalTimes>("time,count\n1,1\n2,9", count);
}

#[test]
fn a_unit_in_a_heading_is_converted_or_asked_about() {
    assert_eq!(read("id,value (hours)\n1,2", Some(Minutes)), Ok(Empirical::new([120.0])));
    assert_eq!(read("Arrived [s]\n90", Some(Minutes)), Ok(ArrivalTimes::new([1.5])));
    let hourly = RateTable::new([(480.0..540.0, 6.0)]).per(60.0);
    assert_eq!(read("from (h),to,rate (per hour)\n8,9,6", Some(Minutes)), Ok(hourly));
    assert_refused::<RateTable>(
        "from,to,rate (%)\n0,9,6",
        "row 1, column `rate (%)`: the brackets",
    );
    assert_refused::<Shifts>("from (months),to,staff\n0,9,6", "row 1, column `from (months)`: the");

    let asked = "column 1: the heading says days, but the model counts minutes";
    assert_refused::<Empirical>("stay_days\n2", asked);
    assert_refused::<ArrivalTimes>("Days since opening\n2", asked);
    assert_eq!(read("stay_days\n2", Some(Days)), Ok(Empirical::new([2.0])));
    let (_folder, path) = saved("stay_days\n2");
    assert!(serde_json::from_value::<DataFile<Empirical>>(serde_json::json!(path)).is_ok());
}

#[test]
fn shifts_in_plain_numbers_repeat_daily_unless_their_cycle_is_in_doubt() {
    let shifts = |rows, unit| read::<Shifts>(&format!("from,to,capacity\n{rows}"), unit);
    let check = |rows, unit, list| assert_shifts(&format!("from,to,capacity\n{rows}"), unit, list);
    let day = [(8.0, 0), (4.0, 3), (1.0, 0), (4.0, 2), (7.0, 0)];
    check("8,12,3\n13,17,2", Some(Hours), &day);
    check("8,12,3\n13,17,2\n17,24,0", None, &day);
    check("0,540,1", Some(Minutes), &[(540.0, 1), (900.0, 0)]);
    check("0,50,1\n50,60,0", Some(Minutes), &[(50.0, 1), (10.0, 0)]);
    check("0,100,1", None, &[(100.0, 1)]);
    for (rows, unit) in [
        ("8,17,1", None),
        ("0,8,1", Some(Hours)),
        ("8,41,1", Some(Hours)),
        ("22:00,30:00,1", Some(Hours)),
        ("0,5,1", Some(Days)),
    ] {
        let once = shifts(rows, unit).unwrap();
        let panic = std::panic::catch_unwind(|| once.repeat()).unwrap_err();
        let message = panic.downcast_ref::<String>().unwrap();
        assert!(message.contains("row 2, column `to`: a repeat of these shifts"), "{message}");
    }
}

#[test]
fn a_length_with_one_colon_is_asked_about() {
    let asked = "`03:45` may be hours and minutes, or minutes and seconds";
    assert_refused::<Empirical>("value\n03:45", &format!("row 2, column `value`: {asked}"));
    assert_refused::<RateTable>(
        "duration,rate\n03:45,1",
        &format!("row 2, column `duration`: {asked}"),
    );
    for (text, minutes) in [
        ("value (mm:ss)\n03:45", 3.75),
        ("id,Value (MM:SS)\n1,03:45.0", 3.75),
        ("handle time (h:mm)\n03:45", 225.0),
        ("value\n0:03:45", 3.75),
    ] {
        assert_eq!(read(text, Some(Minutes)), Ok(Empirical::new([minutes])), "{text}");
    }
    assert_eq!(read("time (mm:ss)\n03:45", Some(Minutes)), Ok(ArrivalTimes::new([3.75])));
    let text = "value (mm:ss)\n3:45:00\n2:10:00";
    assert_refused::<Empirical>(text, "row 2, column `value (mm:ss)`: the heading says mm:ss");
    assert_refused::<Empirical>("mm:ss\n3.45", "row 2, column 1: expected a time with a colon");
}

#[test]
fn a_time_of_day_without_its_colon_is_asked_about() {
    let asked =
        |row, column, text| format!("row {row}, column `{column}`: `{text}` may be a plain");
    assert_refused::<Shifts>("from,to,staff\n8.30,12.00,1", &asked(2, "from", "8.30"));
    assert_refused::<RateTable>("from;to;rate\n8;12,3;1", &asked(2, "to", "12,3"));
    assert_refused::<RateTable>("from,to,rate\n0830,1200,1", &asked(2, "from", "0830"));
    assert_refused::<ArrivalTimes>("time\n8.00\n8.45\n9.10", &asked(3, "time", "8.45"));
    for (text, times) in [
        ("time (hours)\n8.30\n9.10", [8.3, 9.1]),
        ("time\n8.30\n9.75", [8.3, 9.75]),
        ("time\n8.25\n9.5", [8.25, 9.5]),
        ("time\n0.4\n1.15", [0.4, 1.15]),
    ] {
        assert_eq!(read(text, Some(Hours)), Ok(ArrivalTimes::new(times)), "{text}");
    }
}

#[test]
fn only_observations_can_be_percentages() {
    assert_eq!(read("90%\n85%", None), Ok(Empirical::new([0.9, 0.85])));
    assert_refused::<Empirical>("4\n90%", "row 2, column 1: expected a plain number, like");
    assert_refused::<ArrivalTimes>("90%", "row 1, column 1: expected a time, found `90%`");
    assert_refused::<RateTable>("duration,rate\n8,90%", "row 2, column `rate`: expected a rate");
    assert_refused::<Shifts>("duration,staff\n8,200%", "row 2, column `staff`: expected a whole");
}

#[test]
fn observations_may_be_missing_and_arrivals_may_not() {
    let (_folder, path) = saved("a,b,c\n1,4,9\n2,5,NA\n3,,14\n,,n/a\n,6");
    assert_eq!(Empirical::column(&path, "b"), Empirical::new([4.0, 5.0, 6.0]));
    assert_eq!(Empirical::column(&path, "c"), Empirical::new([9.0, 14.0]));
    assert_eq!(ArrivalTimes::column(&path, "a"), ArrivalTimes::new([1.0, 2.0, 3.0]));
    assert_refused::<ArrivalTimes>("time\n1\nNA\n3", "row 3, column `time`: expected a number");
    assert_refused::<ArrivalTimes>("id,time\n1,5\n2,", "row 3, column `time`: expected a number");
    assert!(read::<Empirical>("id,value\n1,NA", None).is_err());
}
