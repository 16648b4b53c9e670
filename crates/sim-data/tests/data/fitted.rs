//! Inputs that are fitted inside a run.

use sim_core::{Executor, Settings, TimeUnit};
use sim_data::Fitted;

use crate::saved;

/// From Monday 4 January, ward A has one case a day for two weeks and then three, and their stays go
/// from about 5 hours to about 20. Ward B's only case has yet to be admitted.
fn extract() -> String {
    let rows = (4..32).flat_map(|day| {
        let (cases, stay) = if day < 18 { (1, 4) } else { (3, 19) };
        let row = format!(
            "A,2027-01-{day:02} 01:00,2027-01-{day:02} 01:00,2027-01-{day:02} {:02}:00\n",
            1 + stay + day % 3
        );
        std::iter::repeat_n(row, cases)
    });
    format!("ward,referred,admitted,left\n{}B,2027-01-30 09:00,,\n", String::from_iter(rows))
}

fn in_run(starts: &str, look: impl FnOnce(Fitted)) -> Result<f64, String> {
    let (_folder, path) = saved(&extract());
    let settings = Settings {
        time_unit: Some(TimeUnit::Hours),
        starts: starts.parse().ok(),
        ..Settings::default()
    };
    Executor::new(settings, async { look(Fitted::file(&path)) })
        .unwrap()
        .finish()
        .map_err(|it| it.to_string())
}

#[test]
fn fits_use_nothing_from_after_the_start() {
    for (starts, in_a_week, stays) in
        [("2027-01-18", 7.0, 4.0..6.0), ("2027-06-07", 14.0, 10.0..20.0)]
    {
        let look = |fitted: Fitted| {
            let ward = fitted.group("ward", "A");
            assert!((ward.daily_rates("referred").expected_by(168.0) - in_a_week).abs() < 0.01);
            assert!(
                (ward.hourly_rates("referred").expected_by(2.0) - in_a_week / 7.0).abs() < 0.01
            );
            assert!(stays.contains(&ward.between("admitted", "left").mean()));
        };
        in_run(starts, look).unwrap();
    }
}

#[test]
fn a_group_with_no_values_is_named() {
    let look = |fitted: Fitted| drop(fitted.group("ward", "B").between("admitted", "left"));
    let error = in_run("2027-02-01", look).unwrap_err();
    assert!(error.contains("t.csv: `admitted` to `left` of `B`"), "{error}");
}
