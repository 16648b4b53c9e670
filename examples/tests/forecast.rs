//! Makes up an extract from known rates and stays, and holds `forecast` to what follows from those.

use std::fmt::Write;

use dwell::core::TimeBase;
use dwell::prelude::*;

/// Referrals on each day from Monday.
const EMERGENCIES: [f64; 7] = [9.0, 7.0, 7.0, 7.0, 7.0, 5.0, 5.0];
const PLANNED: [f64; 7] = [3.6, 3.6, 3.6, 3.6, 3.6, 0.0, 0.0];

fn emergency_stay() -> LogNormal {
    LogNormal::mean_sd(96.0, 96.0)
}

/// A patient, with times in hours from the Monday on which the extract is taken.
struct Case {
    group: &'static str,
    referred: f64,
    admitted: f64,
    discharged: f64,
}

/// The referrals of so many weeks. Emergencies get a bed at once, and the others after two weeks.
fn cases(weeks: u32) -> Vec<Case> {
    let mut cases = Vec::new();
    let model = async {
        let stream = Stream::named("cases");
        let to_minute = |hours: f64| (hours * 60.0).floor() / 60.0;
        let groups: [(_, _, _, Dist); 2] = [
            ("emergency", EMERGENCIES, 0.0, emergency_stay().into()),
            ("planned", PLANNED, 336.0, LogNormal::mean_sd(48.0, 24.0).into()),
        ];
        for day in 0..7 * weeks {
            for (group, rates, wait, stay) in &groups {
                let rate = rates[day as usize % 7];
                let gap = || stream.draw(&Exponential::mean(1.0)) * 24.0 / rate;
                let hours = std::iter::successors(Some(gap()), |hour| Some(hour + gap()));
                for hour in hours.take_while(|&hour| hour < 24.0) {
                    let referred = to_minute(24.0 * (f64::from(day) - f64::from(7 * weeks)) + hour);
                    let (admitted, stay) = (referred + wait, to_minute(stream.draw(stay)));
                    cases.push(Case { group, referred, admitted, discharged: admitted + stay });
                }
            }
        }
    };
    Simulation::new().run(model).unwrap();
    cases.sort_by(|a, b| a.referred.total_cmp(&b.referred));
    cases
}

fn date(time: f64, format: &str) -> String {
    let base = TimeBase { unit: Some(TimeUnit::Hours), starts: "2027-03-22".parse().ok() };
    base.date_time_at(time).unwrap().strftime(format).to_string()
}

fn extract(cases: &[Case]) -> String {
    let cell = |time: f64| if time < 0.0 { date(time, "%F %R") } else { String::new() };
    let mut text = String::from("group,referred,admitted,discharged\n");
    for case in cases {
        let times = [case.referred, case.admitted, case.discharged].map(cell);
        writeln!(text, "{},{}", case.group, times.join(",")).unwrap();
    }
    text
}

#[test]
fn the_sample_extract_is_from_these_rates_and_stays() {
    let sample = std::fs::read_to_string("data/admissions.csv").unwrap();
    assert!(sample.lines().eq(extract(&cases(20)).lines()));
}

#[test]
fn forecast_recovers_the_truth() {
    const WEEKS: u32 = 150;
    let (folder, cases) = (tempfile::tempdir().unwrap(), cases(WEEKS));
    let path = folder.path().join("extract.csv");
    std::fs::write(&path, extract(&cases)).unwrap();
    let outputs = study!(
        "forecast",
        "--set=beds=999",
        "--replications=100",
        &format!("--set=extract={}", path.display())
    );

    // With beds to spare, each patient is still in with the chance that the stay lasts so long.
    let lasts = |hours: f64| 1.0 - emergency_stay().cdf(hours);
    let is_in = |it: &&Case| it.group == "emergency" && it.discharged >= 0.0;
    let hours = |from: u32, to: u32| (from..to).map(|hour| f64::from(hour) + 0.5);
    let rate = |hour: f64| EMERGENCIES[(hour / 24.0) as usize % 7] / 24.0;
    let old_at = |hour: u32| {
        let chance = |it: &Case| lasts(f64::from(hour) - it.admitted) / lasts(-it.admitted);
        cases.iter().filter(is_in).map(chance).sum::<f64>()
    };
    let new_at =
        |hour: u32| hours(0, hour).map(|it| rate(it) * lasts(f64::from(hour) - it)).sum::<f64>();
    for day in [0, 1, 3, 6, 13, 27] {
        let mean = |at: &dyn Fn(u32) -> f64| {
            (24 * day..24 * day + 24).map(|hour| at(hour) + at(hour + 1)).sum::<f64>() / 48.0
        };
        let (old, new) = (mean(&old_at), mean(&new_at));
        // The fits have errors too. Each rate is from at least 5 patients a week, and the stay from 47.
        let error = |count: f64| 1.96 / (count * f64::from(WEEKS)).sqrt();
        let of_fits = (new * error(5.0)).hypot((old + new) * error(47.0));
        outputs.assert_near(
            &format!("beds.emergency.busy.mean[{}]", date(24.0 * f64::from(day), "%F")),
            old + new,
            of_fits,
        );
    }
    // Those who were in bed count as no request.
    for (weekday, rate) in [("Mon", 9.0), ("Sun", 5.0)] {
        let of_fit = 4.0 * 1.96 * (rate / f64::from(WEEKS)).sqrt();
        outputs.assert_near(&format!("beds.emergency.wait.count[{weekday}]"), 4.0 * rate, of_fit);
        assert_eq!(outputs.mean(&format!("to_bed.emergency.within_target[{weekday}]")), 1.0);
    }

    // The team admits the waiting list in order, four on each day but weekends and Easter's two.
    let list = cases.iter().filter(|it| it.admitted >= 0.0);
    let slots =
        [0.0, 1.0, 2.0, 3.0, 8.0, 9.0, 10.0, 11.0, 14.0, 15.0, 16.0, 17.0, 18.0, 21.0, 22.0];
    let slots =
        slots.into_iter().flat_map(|day| [10.0, 12.0, 14.0, 16.0].map(|hour| 24.0 * day + hour));
    let waits = Vec::from_iter(
        list.zip(slots).map(|(it, slot)| (date(it.referred, "%F"), slot - it.referred)),
    );
    assert!(waits.len() > 20);
    for same_day in waits.chunk_by(|a, b| a.0 == b.0) {
        let get = |name: &str| outputs.mean(&format!("to_bed.planned.{name}[{}]", same_day[0].0));
        let met = same_day.iter().filter(|it| it.1 <= 336.0).count() as f64 / same_day.len() as f64;
        assert!((get("stay.sum") - same_day.iter().map(|it| it.1).sum::<f64>()).abs() < 1e-6);
        assert!((get("within_target") - met).abs() < 1e-9);
    }
}
