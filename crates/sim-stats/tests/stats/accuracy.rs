//! The accumulators against naive references that keep every value.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sim_core::*;
use sim_stats::*;

use crate::{assert_near, between, expect, run, thing, until};

const SHARES: [f64; 7] = [0.001, 0.1, 0.3, 0.5, 0.9, 0.99, 1.0];

fn tally(values: impl IntoIterator<Item = f64>) -> Report {
    run(until(0.0), async {
        let tally = Tally::new("x");
        values.into_iter().for_each(|value| tally.record(value));
    })
}

fn summary(report: &Report) -> Summary {
    thing(report, "x").summary(Measure::Value).unwrap()
}

/// The least value at which the weights reach the share `p`.
fn quantile(points: &[(f64, f64)], p: f64) -> f64 {
    let mut points = points.to_vec();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (total, mut sum) = (points.iter().map(|point| point.1).sum::<f64>(), 0.0);
    let reaches = |point: &&(f64, f64)| {
        sum += point.1;
        sum >= p * total
    };
    points.iter().find(reaches).unwrap().0
}

/// Both signs, zeros, and sizes from 1e-300 to 1e300.
fn wild(seed: u64) -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let value =
        |at: usize| 10_f64.powf(random.random_range(-300.0..300.0)) * [-1.0, 0.0, 1.0, 1.0][at % 4];
    (0..8_000).map(value).collect()
}

#[test]
fn moments_survive_a_large_offset() {
    let report = tally((0..300_000).map(|at| 1e12 + f64::from(at % 3)));
    expect(&report, &[("x.mean", 1e12 + 1.0), ("x.sum", 3e17 + 3e5)]);
    assert_near(report.get("x.sd").unwrap(), (200_000_f64 / 299_999.0).sqrt(), 1e-6);
}

#[test]
fn a_constant_has_no_spread_and_its_sum_does_not_drift() {
    let report = tally(std::iter::repeat_n(0.1, 1_000_000));
    expect(&report, &[("x.mean", 0.1), ("x.sd", 0.0), ("x.p50", 0.1), ("x.sum", 1e5)]);
}

#[test]
fn quantiles_are_within_one_percent_over_any_range() {
    let values = wild(1);
    let (report, points) =
        (tally(values.clone()), Vec::from_iter(values.iter().map(|&x| (x, 1.0))));
    for p in SHARES {
        assert_near(summary(&report).quantile(p).unwrap(), quantile(&points, p), 0.01);
    }
    assert_eq!(summary(&report).quantile(0.3), Some(0.0));
    // The variance overflows, and so is absent rather than infinite.
    assert_eq!(report.get("x.sd"), None);
}

#[test]
fn no_value_moves_by_one_percent_and_whole_ones_do_not_move() {
    let kept = |value| Sketch::from_iter([(value, 1.0)]).quantile(0.5).unwrap();
    let values = (0..4_096).map(|step| 1.0 + f64::from(step) / 4_096.0).chain([f64::MAX, f64::MIN]);
    values.for_each(|value| assert_near(kept(value), value, 1.0 / 128.0));
    (-1_000..=1_000)
        .map(f64::from)
        .chain([1e15 + 1.0])
        .for_each(|value| assert_eq!(kept(value), value));
}

#[test]
fn sketches_merge_and_survive_saving() {
    let mut merged = Sketch::default();
    for seed in [1, 2] {
        let saved = serde_json::to_string(&summary(&tally(wild(seed))).sketch()).unwrap();
        merged.merge(&serde_json::from_str(&saved).unwrap());
    }
    assert_eq!(merged, summary(&tally([wild(1), wild(2)].concat())).sketch());
    assert_eq!(merged.weight(), 16_000.0);
}

#[test]
fn whole_levels_and_observations_are_exact_at_any_size() {
    for top in [603.0, 1e6 + 3.0, -1e12 - 3.0] {
        // Each of ten values, up to `top`, has a tenth of the weight.
        let values = || (0..5_000).map(|at| top - f64::from(at % 10));
        let levels = run(until(5_000.0), async {
            let gauge = Gauge::new("x");
            for value in values() {
                gauge.set(value);
                delay(1.0).await;
            }
        });
        for report in [levels, tally(values())] {
            assert_eq!([report.get("x.p50"), report.get("x.p95")], [Some(top - 5.0), Some(top)]);
            let exact = Vec::from_iter((0..10).rev().map(|less| (top - f64::from(less), 500.0)));
            let histogram = summary(&report).histogram();
            assert_eq!(Vec::from_iter(histogram.bars().iter().map(|it| (it.to, it.weight))), exact);

            let saved = serde_json::to_string(&summary(&report).sketch()).unwrap();
            let mut merged = Sketch::default();
            merged.merge(&serde_json::from_str(&saved).unwrap());
            assert_eq!(Vec::from_iter(merged.points()), exact);
        }
    }
}

#[test]
fn of_too_many_whole_levels_those_that_last_stay_exact() {
    let report = run(Settings::default(), async {
        let gauge = Gauge::new("x");
        for level in 1..=250_000 {
            gauge.set(level.into());
            delay(if level == 1_003 { 250_001.0 } else { 1.0 }).await;
        }
    });
    assert_eq!((report.get("x.p50"), summary(&report).weight()), (Some(1_003.0), 5e5));
    assert_near(report.get("x.p90").unwrap(), 200_000.0, 0.01);
    assert_near(report.get("x.mean").unwrap(), (125_000.5 + 1_003.0) / 2.0, 1e-12);
}

/// Bin 65,472 is the number 1, and each 64 more double it.
#[test]
fn a_sketch_of_format_1_keeps_its_values() {
    let saved = "[[0,2.0],[65472,1.0],[587,4.0]]";
    let sketch: Sketch = serde_json::from_str(saved).unwrap();
    assert_eq!(Vec::from_iter(sketch.points()), [(0.0, 2.0), (1.0, 1.0), (600.0, 4.0)]);
    assert_eq!(serde_json::to_string(&sketch).unwrap(), saved);
}

/// A random walk between 0 and `top`, as a zone's length and a gauge of 0.37 times as much. It is
/// disabled now and then. Returns the stretches, each with whether it was enabled.
fn walk(top: usize, settings: Settings) -> (Report, Vec<(Entry, bool)>) {
    let (mut random, mut stretches) = (Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
    let report = run(settings, async {
        let (zone, gauge, mut visits) = (Zone::new("zone"), Gauge::new("gauge"), Vec::new());
        for step in 0.. {
            let is_on = step % 9_000 < 8_000;
            for monitors in [zone.monitors(), gauge.monitors()] {
                match step % 9_000 {
                    0 => monitors.enable(),
                    8_000 => monitors.disable(),
                    _ => {}
                }
            }
            let length = (visits.len() + random.random_range(0..=10)).saturating_sub(5).min(top);
            visits.resize_with(length, || zone.enter());
            gauge.set(length as f64 * 0.37);
            let lasts = random.random_range(-0.2..1.0_f64).max(0.0);
            stretches
                .push((Entry { start: now(), end: now() + lasts, value: length as f64 }, is_on));
            delay(lasts).await;
        }
    });
    (report, stretches)
}

#[test]
fn levels_and_timelines_agree_with_the_stretches_that_made_them() {
    let (from, to) = (1_234.5, 10_000.0);
    for top in [20, 255, 400] {
        let (report, stretches) = walk(top, between(from, to));
        let overlap =
            |it: &Entry, from: f64, to: f64| (it.end.min(to) - it.start.max(from)).max(0.0);
        for (name, measure, scale) in
            [("zone", Measure::Length, 1.0), ("gauge", Measure::Value, 0.37)]
        {
            let points = stretches.iter().filter(|it| it.1);
            let points = points.map(|(it, _)| (it.value * scale, overlap(it, from, to)));
            let points: Vec<_> = points.filter(|point| point.1 > 0.0).collect();
            let total =
                |of: &dyn Fn(f64) -> f64| points.iter().map(|it| of(it.0) * it.1).sum::<f64>();
            let (time, summary) = (total(&|_| 1.0), thing(&report, name).summary(measure).unwrap());
            let mean = total(&|value| value) / time;
            assert_near(summary.weight(), time, 1e-12);
            assert_near(summary.mean().unwrap(), mean, 1e-12);
            assert_near(
                summary.sd().unwrap(),
                (total(&|x| (x - mean).powi(2)) / time).sqrt(),
                1e-12,
            );
            assert_eq!(summary.max(), Some(top as f64 * scale));
            for p in &SHARES[..6] {
                let error = if scale == 1.0 { 0.0 } else { 0.01 };
                assert_near(summary.quantile(*p).unwrap(), quantile(&points, *p), error);
            }

            let timeline = thing(&report, name).timeline(measure).unwrap();
            assert_eq!((timeline.width(), timeline.means().len()), (64.0, 157));
            for (bin, mean) in timeline.means().enumerate() {
                let (from, to) = (bin as f64 * 64.0, to.min(bin as f64 * 64.0 + 64.0));
                let area: f64 =
                    stretches.iter().map(|(it, _)| it.value * overlap(it, from, to)).sum();
                assert_near(mean, area * scale / (to - from), 1e-11);
            }
        }
    }
}

#[test]
fn a_timeline_of_few_stays_in_each_bin_has_their_areas() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
    // Bins of a minute and of an hour, with stays that start and end on their edges and off them.
    for (simulation, end) in [
        (until(250.0), 250.0),
        (Settings { time_unit: Some(TimeUnit::Minutes), ..until(15e3) }, 15e3),
    ] {
        let time = |random: &mut Xoshiro256PlusPlus, most: f64| {
            let bins = random.random_range(0.0..most);
            end / 250.0 * if random.random() { bins.floor() } else { bins }
        };
        let stays =
            Vec::from_iter((0..150).map(|_| (time(&mut random, 250.0), time(&mut random, 3.0))));
        let report = run(simulation, async {
            let zone = Zone::new("zone");
            for (start, length) in stays.clone() {
                let zone = zone.clone();
                spawn(async move {
                    delay(start).await;
                    let _stay = zone.enter();
                    delay(length).await;
                });
            }
        });
        let timeline = thing(&report, "zone").timeline(Measure::Length).unwrap();
        assert_eq!(timeline.areas().len(), 250);
        for (bin, &area) in timeline.areas().iter().enumerate() {
            let (from, to) = (bin as f64 * timeline.width(), (bin + 1) as f64 * timeline.width());
            let overlap =
                |&(start, length): &(f64, f64)| (to.min(start + length) - from.max(start)).max(0.0);
            let expected: f64 = stays.iter().map(overlap).sum();
            assert!(
                area >= 0.0 && (area - expected).abs() < 1e-9,
                "bin {bin}: {area}, not {expected}"
            );
        }
    }
}

#[test]
fn a_timeline_has_the_same_bins_whatever_happened_in_it() {
    for (end, width, bins) in
        [(256.0, 1.0, 256), (257.0, 2.0, 129), (1.0 / 64.0, 1.0 / 16_384.0, 256)]
    {
        for steps in [0, 3_000] {
            let report = run(until(end), async {
                let zone = Zone::new("zone");
                let _first = zone.enter();
                for _ in 0..steps {
                    delay(end / 4_096.0).await;
                    drop(zone.enter());
                }
                delay(end).await;
                delay(end).await;
            });
            let timeline = thing(&report, "zone").timeline(Measure::Length).unwrap();
            assert_eq!((timeline.width(), timeline.end()), (width, end));
            assert_eq!(Vec::from_iter(timeline.means()), vec![1.0; bins]);
        }
    }
}
