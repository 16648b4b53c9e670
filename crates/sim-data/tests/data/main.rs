//! A model's data, from files.

#[cfg(feature = "fit")]
mod fitted;
mod meanings;
mod networks;
mod rows;
mod schedules;

use std::fmt::Debug;
use std::fs;
use std::path::PathBuf;

use sim_core::TimeUnit::{self, Hours, Minutes};
use sim_core::{Executor, Settings, TimeBase, delay_until};
use sim_data::{DataFile, FromColumn, FromFile};
use sim_random::{ArrivalTimes, Empirical, RateTable};
use sim_sync::{Resource, Shifts};
use sim_table::Files;
use tempfile::TempDir;

fn saved(text: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv");
    fs::write(&path, text).unwrap();
    (folder, path)
}

fn read<T: FromFile>(text: &str, unit: Option<TimeUnit>) -> Result<T, String> {
    T::read(&saved(text).1, TimeBase { unit, starts: None }).map_err(|error| error.to_string())
}

/// Each capacity that a resource has in turn, with when it starts, looking every quarter of a unit.
fn capacities(shifts: impl FnOnce() -> Shifts, base: TimeBase, until: f64) -> Vec<(f64, usize)> {
    let mut seen: Vec<(f64, usize)> = Vec::new();
    let (time_unit, starts) = (base.unit, base.starts);
    let settings = Settings { time_unit, starts, until: Some(until), ..Settings::default() };
    let model = async {
        let staff = Resource::new("staff", 9).shifts(shifts());
        for time in (0..(4.0 * until) as u32).map(|quarter| f64::from(quarter) / 4.0) {
            delay_until(time).await;
            seen.push((time, staff.capacity()));
        }
    };
    Executor::new(settings, model).unwrap().finish().unwrap();
    seen.dedup_by_key(|change| change.1);
    seen
}

/// Checks that a file's shifts are these durations and capacities, both once and repeated.
#[track_caller]
fn assert_shifts(text: &str, unit: Option<TimeUnit>, list: &[(f64, usize)]) {
    let (read, listed) = (read::<Shifts>(text, unit).unwrap(), Shifts::new(list.to_vec()));
    let until = 2.5 * list.iter().map(|shift| shift.0).sum::<f64>();
    let follow = |shifts: Shifts| capacities(|| shifts, TimeBase { unit, starts: None }, until);
    assert_eq!(follow(read.clone()), follow(listed.clone().then_close()), "{text}");
    assert_eq!(follow(read.repeat()), follow(listed.repeat()), "{text}");
}

#[track_caller]
fn assert_refused<T: FromFile + Debug>(text: &str, part: &str) {
    let message = read::<T>(text, Some(Minutes)).unwrap_err();
    assert!(message.contains(&format!("t.csv, {part}")), "{message}");
}

#[test]
fn rates_have_times_clock_times_or_durations() {
    let periods = [(480.0..720.0, 1.5), (780.0..1440.0, 6.0)];
    assert_eq!(
        read("from,to,rate\n480,720,1.5\n780,1440,6", None),
        Ok(RateTable::new(periods.clone()))
    );
    let by_clock = RateTable::timed(periods, true).unwrap();
    assert_eq!(read("Start;End;Rate\n8:00;12:00;1,5\n13:00;0:00;6", Some(Minutes)), Ok(by_clock));
    assert_eq!(read("duration,rate\n60,2\n60,0", None), Ok(RateTable::steps(60.0, [2.0, 0.0])));
}

#[test]
fn a_bad_period_is_named_by_row_and_column() {
    for (rows, part) in [
        ("0,60,1\n\n60,120,-2", "row 4, column `rate`: expected a rate of 0 or more, found `-2`"),
        ("0,60,1\n50,120,2", "row 3, column `from`: this period overlaps that of row 2"),
        ("120,60,1", "row 2, column `to`: expected a time after the start"),
        ("8:00,9,1", "row 2, column `to`: expected a time such as 08:30"),
    ] {
        assert_refused::<RateTable>(&format!("from,to,rate\n{rows}"), part);
    }
    let message = read::<RateTable>("from,to,rate\n8:00,9:00,1", None).unwrap_err();
    assert!(message.contains("the model sets no `time_unit`"), "{message}");
}

#[test]
fn shifts_by_the_clock_last_whole_days() {
    let day = [(8.0, 0), (4.0, 2), (1.0, 0), (4.0, 3), (7.0, 0)];
    assert_shifts("from,to,staff\n08:00,12:00,2\n13:00,17:00,3", Some(Hours), &day);
    let listed = Shifts::new([(8.0, 2), (4.0, 1)]);
    assert_eq!(read("duration,capacity\n8:00,2\n4:00,1.0", Some(Hours)), Ok(listed));
    let part = "row 2, column `capacity`: expected a whole number, 0 or more, found `2.5`";
    assert_refused::<Shifts>("duration,capacity\n8,2.5", part);
}

#[test]
fn lists_come_from_a_named_column_or_the_only_one() {
    assert_eq!(read("who,time\nA,0:30\nB,1:00", Some(Hours)), Ok(ArrivalTimes::new([0.5, 1.0])));
    assert_eq!(read("7\n3.5\n", None), Ok(Empirical::new([3.5, 7.0])));
    assert_refused::<ArrivalTimes>("time\n5\n4", "row 3, column `time`: the time must be at least");

    let (_folder, path) = saved("triage,exam\n1,10\n2,20");
    Files::default().enter(|| {
        assert_eq!(Empirical::column(&path, "Triage"), Empirical::new([1.0, 2.0]));
        assert_eq!(Empirical::column(&path, "exam"), Empirical::new([10.0, 20.0]));
    });
}

#[test]
fn a_file_as_a_parameter_is_checked_when_it_is_set() {
    let set = |path| serde_json::from_value::<DataFile<Empirical>>(serde_json::json!(path));
    let (_folder, good) = saved("4\n");
    assert_eq!(set(&good).unwrap().read(), Empirical::new([4.0]));
    assert_eq!(serde_json::json!(set(&good).unwrap()), serde_json::json!(good));
    let (_folder, bad) = saved("4\nfour\n");
    assert!(set(&bad).unwrap_err().to_string().contains("row 2, column 1: expected a number"));
}
