//! Start dates, and lengths and dates in place of model times.

use dwell::prelude::*;

fn from_monday_morning() -> Simulation {
    Simulation::new().starts("2027-01-04 06:00").time_unit(TimeUnit::Hours)
}

#[test]
fn lengths_and_dates_become_model_times_in_any_order_of_calls() {
    for (until, hours) in [
        ("52w", 8736.0),
        ("1d 12h", 36.0),
        ("90min", 1.5),
        ("2mo", 1416.0),
        ("2027-01-06", 42.0),
        ("7", 7.0),
    ] {
        let simulation = Simulation::new().until(until).warm_up("2027-01-04 07:00");
        let report = simulation.time_unit(TimeUnit::Hours).starts("2027-01-04 06:00").run(async {});
        let report = report.unwrap();
        assert_eq!((report.start_time(), report.end_time()), (1.0, hours), "{until}");
    }
}

#[test]
fn a_time_that_has_no_meaning_fails_the_run_and_names_what_is_missing() {
    let hours = || Simulation::new().time_unit(TimeUnit::Hours);
    for (simulation, part) in [
        (Simulation::new().until("52w"), "`until`: `52w` needs the model's unit"),
        (Simulation::new().starts("2027-01-04"), "`starts` needs the model's unit"),
        (hours().warm_up("2027-01-04"), "`warm_up`: `2027-01-04` needs the date of time 0"),
        (hours().until("1y"), "needs the date of time 0"),
        (hours().starts("2027-02-30 06:00"), "since that month has 28 days"),
        (hours().starts("04/01/2027"), "`starts`: expected a date such as 2027-01-04"),
        (hours().until("08:30:00"), "`until`: expected a number, a length"),
        (from_monday_morning().until("2027-01-03"), "before the run's start, which is 2027-01-04"),
    ] {
        let error = simulation.run(async {}).unwrap_err().to_string();
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn the_clock_has_a_date_which_errors_and_listings_show() {
    let error = from_monday_morning().run(async {
        assert_eq!(time_of("2027-01-03 06:00"), -24.0);
        for _ in 0..80 {
            delay(0.1).await;
        }
        assert_eq!(date_time().to_string(), "2027-01-04T14:00:00");
        spawn(delay_until(time_of("2027-03-01")));
        yield_now().await;
        assert!(listing().to_string().contains("until 1338 [Mon 2027-03-01 00:00:00]"));
        Err::<(), _>("closed")
    });
    let error = error.unwrap_err().to_string();
    assert!(
        error.starts_with("at time 8 [Mon 2027-01-04 14:00:00]") && error.ends_with("closed"),
        "{error}"
    );

    let undated = Simulation::new().time_unit(TimeUnit::Days).run(async {
        assert_eq!(
            (date_time_at(5.5).weekday(), date_time_at(5.5).hour()),
            (Weekday::Saturday, 12)
        );
    });
    undated.unwrap();
}

#[test]
fn arrivals_follow_a_weekly_schedule_and_its_holidays() {
    let demand = Schedule::new().on("Mon-Fri", "22:00-02:00", 50).holidays(["2027-01-05"]);
    let report = from_monday_morning().until("3w").run(async {
        let seen = Counter::new("seen");
        Arrivals::rates("calls", demand.into()).spawn(async move || {
            let evening = date_time_at(now() - 2.0);
            assert!(evening.hour() >= 20 && evening.day() != 5);
            assert!(!matches!(evening.weekday(), Weekday::Saturday | Weekday::Sunday));
            seen.increment();
        });
    });
    // Fourteen nights of 200, within four standard deviations.
    assert!((report.unwrap().get("seen").unwrap() - 2800.0).abs() < 4.0 * 2800_f64.sqrt());
}
