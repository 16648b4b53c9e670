//! Means, intervals, and what counts in them.

use sim_core::{delay, now};
use sim_random::{Random, Uniform};
use sim_stats::{Counter, Gauge, Tally};
use sim_study::{Estimate, Simulation, Study};

use crate::support::*;

/// The output `r` is the number of the replication.
fn counting() -> Study<()> {
    Study::new(async |()| delay(replication() as f64).await, ())
        .output("r", |report| Some(report.end_time()))
}

#[test]
fn the_half_width_is_students() {
    let cauchy = (0.475 * std::f64::consts::PI).tan();
    let table = [
        (2, cauchy),
        (10, 2.262_157_162_798),
        (30, 2.045_229_642_133),
        (1_000, 1.962_341_461_133),
        (1_001, 1.962_339_080_826),
        (20_001, 1.960_082_605_158),
    ];
    for (n, t) in table {
        let r = counting().replications(n).run().unwrap().get("r").unwrap();
        // The variance of 1, 2, …, n is n (n + 1) / 12.
        assert_eq!((r.mean, r.n), ((n + 1) as f64 / 2.0, n as usize));
        assert_close(r.half_width.unwrap(), t * ((n + 1) as f64 / 12.0).sqrt(), 1e-10);
    }
    let r = counting().replications(11).confidence(99.0).run().unwrap().get("r").unwrap();
    assert_close(r.half_width.unwrap(), 3.169_272_673, 1e-9);
}

#[test]
fn one_replication_has_no_interval() {
    let r = counting().replications(1).run().unwrap().get("r");
    assert_eq!(r, Some(Estimate { mean: 1.0, half_width: None, n: 1 }));
}

#[test]
fn a_missing_count_or_level_is_zero_and_a_missing_mean_is_left_out() {
    let model = async |()| {
        if replication().is_multiple_of(4) {
            Counter::new("faults").add(6);
            Gauge::new("stock").set(8.0);
            Tally::new("repair").record(replication() as f64);
        }
        delay(1.0).await;
    };
    let results = Study::new(model, ()).replications(9).run().unwrap();
    let get = |name| results.get(name).map(|it| (it.mean, it.n));
    assert_eq!(get("faults"), Some((12.0 / 9.0, 9)));
    assert_eq!(get("stock.mean"), Some((16.0 / 9.0, 9)));
    assert_eq!(get("repair.count"), Some((2.0 / 9.0, 9)));
    assert_eq!(get("repair.mean"), Some((6.0, 2)));
    assert_eq!(get("repair.sd"), None);
    let values = Vec::from_iter(results.at(0).values("repair.mean"));
    assert_eq!(values, [None, None, None, Some(4.0), None, None, None, Some(8.0), None]);
}

#[test]
fn a_count_that_one_scenario_never_makes_is_zero_there() {
    let model = async |shop: Shop| (shop.clerks..2).for_each(|_| Counter::new("lost").add(3));
    let study = Study::new(model, Shop { clerks: 1, service: 1.0 }).sweep("clerks", "1,2");
    let results = study.minimize("lost").run().unwrap();
    assert_eq!(results.at(1).difference("lost").unwrap().mean, -3.0);
    assert_eq!(results.ranking().unwrap().contenders, [1]);
}

#[test]
fn an_antithetic_pair_is_one_observation() {
    let model = async |()| Tally::new("u").record(Random::new("u", Uniform::new(0.0, 1.0)).draw());
    let study = Study::new(model, ()).simulation(|()| Simulation::new().antithetic(true));
    let u = study.run().unwrap().get("u.mean").unwrap();
    assert_eq!(u.n, 15);
    assert!((u.mean - 0.5).abs() < 1e-12 && u.half_width.unwrap() < 1e-12, "{u:?}");
    command(&study, "--replications 7").assert_refused("come in pairs");
}

#[test]
fn batch_means_take_equal_stretches_after_the_warm_up() {
    let model = async |()| {
        let clock = Gauge::new("clock");
        loop {
            clock.set(now());
            delay(10.0).await;
        }
    };
    let study = Study::new(model, ()).simulation(|()| Simulation::new().warm_up(20.0).until(100.0));
    let results = study.output("end", |batch| Some(batch.end_time())).batches(4).run().unwrap();
    let values = |name| Vec::from_iter(results.at(0).values(name).flatten());
    assert_eq!(values("clock.mean"), [25.0, 45.0, 65.0, 85.0]);
    assert_eq!(values("end"), [40.0, 60.0, 80.0, 100.0]);
    assert_eq!(results.get("clock.mean").unwrap().n, 4);
}

#[test]
fn both_methods_agree_with_queueing_theory() {
    let replicated = queue(0.5, 100.0, 2_100.0).confidence(99.9).run().unwrap();
    let batched = queue(0.5, 100.0, 60_100.0).confidence(99.9).batches(30).run().unwrap();
    for results in [replicated, batched] {
        for output in ["clerks.wait.mean", "clerks.queue.mean", "clerks.utilization"] {
            let estimate = results.get(output).unwrap();
            assert!(estimate.covers(0.5) && estimate.half_width < Some(0.1), "{estimate}");
        }
    }
}

#[test]
fn an_estimate_shows_the_digits_that_its_interval_supports() {
    for (mean, half_width, text) in [
        (2513.2667, 17.6883, "2513 ± 18"),
        (123_456.0, 2_345.0, "123500 ± 2300"),
        (0.503_51, 0.006_04, "0.5035 ± 0.0060"),
        (1.234_56, 0.0998, "1.23 ± 0.10"),
        (-0.001, 0.5, "0.00 ± 0.50"),
        (3.0, 0.0, "3 ± 0"),
        (0.3, 1e-17, "0.3000 ± 0"),
        (1.234_56e-12, 2.1e-14, "1.235e-12 ± 2.1e-14"),
    ] {
        assert_eq!(Estimate { mean, half_width: Some(half_width), n: 9 }.to_string(), text);
    }
}
