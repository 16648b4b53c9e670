//! Shifts and rates by weekday, night and date.

use sim_core::TimeUnit::{Days, Hours, Minutes};
use sim_core::{Executor, Schedule, Settings, TimeBase, TimeUnit};
use sim_data::FromFile;
use sim_random::{ArrivalTimes, RateTable};
use sim_sync::Shifts;

use crate::{assert_refused, capacities, read, saved};

/// 4 January 2027 is a Monday.
fn from(start: &str, unit: TimeUnit) -> TimeBase {
    TimeBase { unit: Some(unit), starts: start.parse().ok() }
}

fn rota(text: &str, start: &str, hours: f64) -> Vec<(f64, usize)> {
    let (_folder, path) = saved(text);
    capacities(|| Shifts::file(path), from(start, Hours), hours)
}

/// The arrivals that are expected by each of these hours, in a model that counts minutes.
fn expected<const N: usize>(
    table: impl FnOnce() -> RateTable,
    start: &str,
    hours: [f64; N],
) -> [f64; N] {
    let settings =
        Settings { time_unit: Some(Minutes), starts: start.parse().ok(), ..Settings::default() };
    let counts = Executor::new(settings, async {}).unwrap().enter(|| {
        let table = table();
        hours.map(|hour| (table.expected_by(60.0 * hour) * 1e9).round() / 1e9)
    });
    counts.unwrap()
}

fn expected_of<const N: usize>(text: &str, hours: [f64; N]) -> [f64; N] {
    let (_folder, path) = saved(text);
    expected(|| RateTable::file(path), "", hours)
}

const WEEK: &str = "Shift,Days,Start,End,Staff\nEarly,Mon-Fri,06:00,14:00,4\nLate,weekdays,12:00,20:00,2\n\
                    Weekend,\"Sat, Sun\",10:00,16:00,3\nNight,daily,21:30,06:30,1";

#[test]
fn a_weekly_rota_adds_overlaps_and_starts_in_the_night_before() {
    let monday = [(0.0, 1), (6.0, 5), (6.5, 4), (12.0, 6), (14.0, 2), (20.0, 0), (21.5, 1)];
    assert_eq!(rota(WEEK, "", 24.0), monday);
    let from_sunday_noon = [(0.0, 3), (4.0, 0), (9.5, 1), (18.0, 5), (18.5, 4)];
    assert_eq!(rota(WEEK, "2027-01-10 12:00", 20.0), from_sunday_noon);

    // Two weeks of 5 × 48 + 2 × 18 + 7 × 9 staff-hours.
    let changes = rota(WEEK, "2027-01-06 13:00", 336.0);
    let ends = changes.iter().skip(1).map(|change| change.0).chain([336.0]);
    let hours: f64 =
        changes.iter().zip(ends).map(|(&(from, staff), to)| (to - from) * staff as f64).sum();
    assert_eq!(hours, 678.0);
}

#[test]
fn a_date_replaces_its_weekday_and_a_holiday_is_like_a_sunday() {
    let text = "day,from,to,staff,like\nMon-Sat,8:00,16:00,3,\nSun,10:00,12:00,1,\n\
                5 Jan 2027,22:00,02:00,2,\n13/01/2027,,,0,\n06/01/2027,,,,Sun";
    let days =
        [(0.0, 0), (8.0, 3), (16.0, 0), (46.0, 2), (50.0, 0), (58.0, 1), (60.0, 0), (80.0, 3)];
    assert_eq!(rota(text, "2027-01-04", 84.0), days);
    assert_eq!(rota(text, "2027-01-13", 36.0), [(0.0, 0), (32.0, 3)]);

    let schedule = Schedule::new().on("Mon-Sat", "8:00-16:00", 3).on("Sun", "10:00-12:00", 1);
    let on_holiday = |schedule: Schedule| {
        capacities(
            || Shifts::from(schedule).holidays(["2027-01-04"]),
            from("2027-01-04", Hours),
            36.0,
        )
    };
    assert_eq!(on_holiday(schedule.clone()), [(0.0, 0), (10.0, 1), (12.0, 0), (32.0, 3)]);
    assert_eq!(
        on_holiday(schedule.on("holidays", "00:00-24:00", 2)),
        [(0.0, 2), (24.0, 0), (32.0, 3)]
    );
}

#[test]
fn clock_times_stay_on_the_clock_whenever_the_run_starts() {
    let text = "from,to,staff\n08:00,20:00,2\n20:00,08:00,1";
    assert_eq!(rota(text, "2027-01-04 06:00", 30.0), [(0.0, 0), (2.0, 2), (14.0, 1), (26.0, 0)]);
    let daily = read::<Shifts>(text, Some(Hours)).unwrap().repeat();
    let changes = [(0.0, 1), (2.0, 2), (14.0, 1), (26.0, 2)];
    assert_eq!(capacities(|| daily, from("2027-01-04 06:00", Hours), 30.0), changes);

    let rates =
        read::<RateTable>("from,to,arrivals\n22:00,24:00,4\n00:00,07:00,7", Some(Minutes)).unwrap();
    let hours = [1.0, 16.0, 18.0, 48.0];
    assert_eq!(expected(|| rates.clone(), "2027-01-04 06:00", hours), [0.0, 0.0, 4.0, 11.0]);
    assert_eq!(
        expected(|| rates.repeat_every(1440.0), "2027-01-04 06:00", hours),
        [1.0, 1.0, 5.0, 22.0]
    );

    let times = |text| ArrivalTimes::read(&saved(text).1, from("2027-01-04 06:00", Hours));
    for text in [
        "time\n8:00\n30:30",
        "time\n2027-01-04 08:00\n5 Jan 2027 6:30 AM",
        "date,time\n2027-01-04,8:00\n2027-01-05,6:30",
    ] {
        assert_eq!(times(text).unwrap(), ArrivalTimes::new([2.0, 24.5]), "{text}");
    }
    assert!(times("time\n5:00").unwrap_err().to_string().contains("not before the run starts"));
}

#[test]
fn rates_are_read_as_they_are_published() {
    let text = "period,calls per hour\n11AM-12PM,2\n12-1PM,3\n1:00 PM - 3:00 PM,5";
    assert_eq!(expected_of(text, [11.0, 12.0, 13.0, 99.0]), [0.0, 2.0, 5.0, 15.0]);
    assert_eq!(expected_of("start,mean_gap\n0,15\n120,30", [1.0, 2.0, 99.0]), [4.0, 8.0, 12.0]);
    assert_eq!(
        expected_of("start,gap (hours)\n0:00,2\n6:00,1\n8:00,4", [6.0, 8.0, 99.0]),
        [3.0, 5.0, 9.0]
    );
    let grid = "hour,Mon,Tue-Fri,Weekend\n8,10,2,1\n9,20,3,0";
    assert_eq!(expected_of(grid, [9.0, 24.0, 168.0, 177.0]), [10.0, 30.0, 52.0, 62.0]);
    let long = "weekday,hour,rate\nMon,8,10\nTue,8,2\nMon,9,20\nTue,9,3";
    assert_eq!(expected_of(long, [9.0, 24.0, 168.0]), [10.0, 30.0, 35.0]);
}

#[test]
fn a_schedule_means_the_same_in_any_unit_and_as_a_parameter() {
    let schedule = Schedule::new().on("Fri-Mon", "23:00-01:00", 6).on(
        "2027-01-05 to 2027-01-06",
        "12:00-13:00",
        1,
    );
    let table = RateTable::from(schedule.holidays(["2027-01-07"]));
    let again: RateTable = serde_json::from_value(serde_json::json!(table)).unwrap();
    assert_eq!(again, table);
    assert_eq!(
        expected(|| again, "2027-01-04", [1.0, 25.0, 72.0, 168.0, 336.0]),
        [6.0, 18.0, 20.0, 62.0, 110.0]
    );
    let settings = Settings {
        time_unit: Some(Days),
        starts: "2027-01-04".parse().ok(),
        ..Settings::default()
    };
    let count =
        Executor::new(settings, async {}).unwrap().enter(|| table.expected_by(14.0)).unwrap();
    assert!((count - 110.0).abs() < 1e-9, "{count}");
}

#[test]
fn a_period_that_could_be_misread_is_refused() {
    for (text, part) in [
        ("from,to,staff\n9:00,5:00,1", "row 2, column `to`: `5:00` may be before noon or after"),
        ("from,to,staff\n8:00,12:00,1\n1:00,5:00,1", "row 3, column `to`: `5:00` may be before"),
        ("day,from,to,staff\n1,8:00,12:00,1", "row 2, column `day`: expected days such as"),
        ("day,from,to,staff\nMon,480,720,1", "row 2, column `from`: a period on a given day"),
        ("day,date,staff\nTue,2027-01-04,1", "row 2, column `day`: 2027-01-04 is a Monday"),
        ("date,staff\n03/04/2027,1", "row 2, column `date`: `03/04/2027` may have the day or"),
        ("week,day,staff\n1,Mon,1\n2,Mon,3", "row 2, column `week`: `1` seems to give"),
        ("start,staff\n8:00,1\n9:00,2\n14:00,3", "row 4, column `start`: nothing shows when"),
    ] {
        assert_refused::<Shifts>(text, part);
    }
    for (text, part) in [
        (
            "day,from,to,arrivals\nSun,22:00,2:00,1\nMon,1:00,13:00,1",
            "row 3, column `from`: this period overlaps",
        ),
        ("hour,Mon,Tue\n0,1,1\n4,2,2", "row 2, column `hour`: these rates may be per hour or"),
        ("day,from,to,rate\nMon,8:00,9:00,1", "row 1, column `rate`: say what these rates are per"),
        ("start,mean_gap\n0,0\n60,5", "row 2, column `mean_gap`: expected a mean gap above 0"),
    ] {
        assert_refused::<RateTable>(text, part);
    }
}
