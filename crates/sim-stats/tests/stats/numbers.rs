//! Shares, rates, ages, statistics by name, and logs.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sim_core::*;
use sim_stats::*;
use sim_sync::*;

use super::{assert_near, between, expect, expect_absent, failure, run, thing, until};

#[test]
fn those_who_gave_up_or_still_wait_have_waited_too() {
    let report = run(until(10.0), async {
        let desk = Resource::new("desk", 1);
        let late = async { (delay(6.0).await, desk.serve(1.0).await) };
        let impatient = join(timeout(1.0, desk.serve(1.0)), desk.serve(1.0).balk_at(0));
        _ = join(join_all([2.0, 99.0, 1.0].map(|time| desk.serve(time))), join(impatient, late))
            .await;
    });
    expect(&report, &[("desk.share_waited", 0.8), ("desk.share_full", 1.0)]);
    expect(
        &report,
        &[
            ("desk.unfinished_age.mean", 7.0),
            ("desk.unfinished_age.max", 10.0),
            ("desk.unfinished_age.p25", 4.0),
        ],
    );
}

#[test]
fn full_is_judged_by_the_capacity_of_the_moment() {
    let model = async |keeps: bool| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
        let desks = Resource::new("desks", 2);
        keeps.then(|| desks.monitors().keep_history());
        for customer in 0..3_000 {
            delay(random.random_range(0.0..1.0)).await;
            if customer % 40 == 9 {
                desks.set_capacity(random.random_range(0..6));
            }
            let (desks, time) = (desks.clone(), random.random_range(0.0..1.5));
            spawn(async move { desks.serve(time).await });
        }
    };
    let [report, kept] = [false, true].map(|keeps| run(between(100.0, 1_400.0), model(keeps)));
    let [busy, capacity] =
        [Measure::Busy, Measure::Capacity].map(|it| thing(&kept, "desks").history(it).unwrap());
    let overlaps = capacity.iter().flat_map(|limit| {
        let full = busy.iter().filter(|it| it.value >= limit.value);
        full.map(|it| (it.end.min(limit.end) - it.start.max(limit.start)).max(0.0))
    });
    assert_near(report.get("desks.share_full").unwrap(), overlaps.sum::<f64>() / 1_300.0, 1e-12);

    let report = run(until(8.0), async {
        delay(1.0).await;
        let (tank, closed) = (Container::new("tank", 10.1, 0.0), Resource::new("closed", 0));
        tank.put(10.09).await;
        delay(1.0).await;
        tank.get(10.09).await;
        tank.put(10.1).await;
        delay(99.0).await;
        drop(closed);
    });
    expect(&report, &[("tank.share_full", 0.75), ("closed.share_full", 0.875)]);
}

#[test]
fn a_statistic_has_one_name() {
    let report = run(between(2.0, 12.0), async {
        let (level, sales) = (Gauge::new("level"), Counter::new("sales"));
        for value in 0..12 {
            level.set(f64::from(value % 5));
            delay(1.0).await;
            sales.add(3);
        }
    });
    expect(
        &report,
        &[
            ("sales.rate", 3.0),
            ("level.p39.5", 1.0),
            ("level.p41", 2.0),
            ("level.p0", 0.0),
            ("level.p100", 4.0),
        ],
    );
    expect(
        &report,
        &[
            ("level.at_3", 0.2),
            ("level.over_1", 0.6),
            ("level.full_at_3", 0.25),
            ("level.at_9", 0.0),
        ],
    );
    expect_absent(
        &report,
        &["level.p101", "level.p041", "level.p41.0", "level.p41.001", "level.at_-1", "sales.p41"],
    );
}

#[test]
fn a_log_has_the_rows_after_the_warm_up() {
    let report = run(between(1.0, 3.0), async {
        loop {
            Log::new("ticks").push((now(), "a\nb"));
            delay(1.0).await;
        }
    });
    assert_eq!(
        report.log::<(f64, String)>("ticks").unwrap(),
        [(2.0, "a\nb".into()), (3.0, "a\nb".into())]
    );
    assert!(report.log::<f64>("ticks").is_err() && report.log::<f64>("tocks").is_err());
    assert!(failure(async { Log::new("../up").push(1) }).contains("a log cannot be called"));
    let pairs = std::collections::BTreeMap::from([((1, 2), 3)]);
    assert!(failure(async { Log::new("pairs").push(pairs) }).contains("cannot be written"));
}
