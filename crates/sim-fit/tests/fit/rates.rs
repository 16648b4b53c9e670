//! Rates from timestamps.

use std::cell::RefCell;
use std::rc::Rc;

use sim_core::{DateTime, Executor, Schedule, Settings, TimeUnit, date_time};
use sim_fit::{Cycle, FitWarning, RateFit};
use sim_random::Arrivals;

fn date(text: &str) -> DateTime {
    text.parse().unwrap()
}

/// Ten weeks of arrivals from a Wednesday noon, cut down to the minute.
fn fit(demand: Schedule, cycle: Cycle, minutes: u32) -> RateFit {
    let (start, seen) = (date("2027-01-06 12:00"), Rc::new(RefCell::new(Vec::new())));
    let (time_unit, log) = (Some(TimeUnit::Days), Rc::clone(&seen));
    let settings =
        Settings { time_unit, starts: Some(start), until: Some(70.0), ..Settings::default() };
    let note = async move || {
        log.borrow_mut().push(date_time().with().second(0).subsec_nanosecond(0).build().unwrap())
    };
    Executor::new(settings, async { drop(Arrivals::rates("calls", demand.into()).spawn(note)) })
        .unwrap()
        .finish()
        .unwrap();
    RateFit::of_dates(&seen.take(), start..date("2027-03-17 12:00"), cycle, minutes).unwrap()
}

fn demand() -> Schedule {
    Schedule::new().on("daily", "00:00-24:00", 2).on("Mon-Fri", "08:00-16:00", 10)
}

#[test]
fn weekly_rates_are_recovered_and_unlike_days_or_long_periods_are_noticed() {
    let weekly = fit(demand(), Cycle::Week, 480);
    assert_eq!(
        (weekly.periods[1].label.as_str(), &weekly.warnings[..]),
        ("Mon 08:00-16:00", &[][..])
    );
    for (index, period) in weekly.periods.iter().enumerate() {
        let truth: f64 = if index % 3 == 1 && index < 15 { 12.0 } else { 2.0 };
        assert!((period.rate - truth).abs() < 4.0 * (truth / 80.0).sqrt(), "{period:?}");
    }
    assert!(matches!(
        fit(demand(), Cycle::Day, 480).warnings[..],
        [FitWarning::Overdispersed { .. }]
    ));
    assert!(matches!(
        fit(demand(), Cycle::Week, 1440).warnings[..],
        [FitWarning::UnevenWithinPeriods { .. }]
    ));
}

#[test]
fn a_rate_is_over_the_time_watched_with_garwood_s_interval() {
    let times =
        Vec::from_iter((0..10).map(|index| 100.1 + 0.37 * f64::from(index)).chain([99.0, 105.0]));
    let fit = RateFit::of_times(&times, 100.0..105.0, 4.0).unwrap();
    assert_eq!((fit.outside, fit.periods[0].rate, fit.table.expected_by(9.0)), (2, 2.5, 10.0));
    // The tables give 4.795 to 18.39 for a count of 10, and 0 to 3.689 for none.
    let [(low, high), (none, most)] = [fit.periods[0].interval, fit.periods[1].interval];
    assert!((4.0 * low - 4.795).abs() < 1e-3 && (4.0 * high - 18.39).abs() < 1e-2);
    assert!(none == 0.0 && (most - 3.689).abs() < 1e-3);

    let window = date("2027-01-04")..date("2027-01-06");
    assert!(RateFit::of_dates(&[date("2027-01-04 08:01")], window, Cycle::Week, 60).is_err());
}
