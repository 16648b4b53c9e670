//! Lengths, dates and schedules, as flags and parameter files give them.

use dwell::core::{Cause, TimeBase, When};
use dwell::prelude::*;

use crate::{Target, texts};

pub(crate) const DATES: Target = Target {
    run: |bytes| {
        let text = String::from_utf8_lossy(bytes);
        if let Ok(when) = text.parse::<When>() {
            assert!(when.to_string().parse::<When>().is_ok(), "{when} cannot be read back");
            in_run(|| {
                TimeBase::current().time_of(when).map(|time| TimeBase::current().date_time_at(time))
            });
        }
        follow(serde_json::from_str(&text).ok(), None);
    },
    examples: || {
        texts(&[
            "1y 2mo 52w 1d 1.5h",
            "2027-01-04 06:00:30.5",
            r#"{"per":"1h","schedule":[{"days":"Fri-Mon, holidays","hours":"19:30-07:30","rate":2},
            {"days":"2027-01-05 to 2027-02-01","hours":"00:00-24:00","rate":1}],
            "holidays":["2027-01-04"],"like":{"2027-03-01":"Sat"}}"#,
            r#"{"periods":[{"from":480,"to":1500,"rate":2}],"by_clock":true,"repeat_every":1440}"#,
        ])
    },
};

fn simulation() -> Simulation {
    Simulation::new().time_unit(TimeUnit::Minutes).starts("2027-01-06 13:00")
}

/// What `action` gives in a dated run. It may be refused as misuse, but must not panic.
pub(crate) fn in_run<T>(action: impl FnOnce() -> T) -> Option<T> {
    let mut given = None;
    let outcome = simulation().until("2w").run(async { given = Some(action()) });
    assert!(
        !matches!(outcome.as_ref().map_err(RunError::cause), Err(Cause::Panic(_))),
        "{outcome:?}"
    );
    given
}

/// Lays schedules out, and follows them for two weeks.
pub(crate) fn follow(rates: Option<RateTable>, shifts: Option<Shifts>) {
    if let Some(rates) = rates {
        in_run(|| {
            assert!(rates.expected_by(1e4) >= 0.0);
            Arrivals::rates("calls", rates).limit(20).spawn(async || ());
        });
    }
    if let Some(shifts) = shifts {
        in_run(|| drop(Resource::new("staff", 0).shifts(shifts)));
    }
}
