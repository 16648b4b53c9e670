//! The outputs of everything but resources.

use sim_core::spans::Shape;
use sim_core::*;
use sim_stats::*;
use sim_sync::*;

use crate::workshop::workshop;
use crate::{between, expect, expect_absent, run, until};

#[test]
fn a_tally_divides_its_variance_by_one_less_than_its_count() {
    let report = run(until(0.0), async {
        let (ten, one, _none) = (Tally::new("ten"), Tally::new("one"), Tally::new("none"));
        (-2..8).for_each(|value| ten.record(value.into()));
        one.record(0.1);
    });
    expect(&report, &[("ten.mean", 2.5), ("ten.sd", (82.5_f64 / 9.0).sqrt()), ("ten.sum", 25.0)]);
    expect(&report, &[("ten.min", -2.0), ("ten.p50", 2.0), ("ten.p90", 6.0), ("ten.p95", 7.0)]);
    expect(&report, &[("one.p99", 0.1), ("none.count", 0.0), ("none.sum", 0.0)]);
    expect_absent(&report, &["one.sd", "none.mean", "none.max", "none.p50", "never.count"]);
}

#[test]
fn a_level_that_lasts_no_time_enters_no_statistic() {
    let report = run(until(4.0), async {
        let gauge = Gauge::new("gauge");
        [-50.0, 50.0, 1.0].into_iter().for_each(|value| gauge.set(value));
        delay(3.0).await;
        gauge.add(4.0);
        delay(1.0).await;
        gauge.set(99.0);
    });
    expect(&report, &[("gauge.min", 1.0), ("gauge.max", 5.0), ("gauge.mean", 2.0)]);
    expect(&report, &[("gauge.sd", 3_f64.sqrt()), ("gauge.p50", 1.0), ("gauge.p90", 5.0)]);
    let instant = run(until(0.0), async { Gauge::new("gauge").set(1.0) });
    expect_absent(&instant, &["gauge.mean", "gauge.max", "gauge.p50"]);
}

#[test]
fn a_level_is_zero_from_the_warm_up_until_its_thing_is_made() {
    let report = run(between(2.0, 10.0), async {
        delay(8.0).await;
        Gauge::new("gauge").set(4.0);
    });
    expect(&report, &[("gauge.mean", 1.0), ("gauge.min", 0.0)]);
}

#[test]
fn things_that_share_a_name_add_up_until_they_are_freed() {
    let report = run(until(10.0), async {
        let (first, second) = (Gauge::new("load"), Gauge::new("load"));
        first.set(1.0);
        second.set(10.0);
        Counter::new("calls").add(2);
        Counter::new("calls").increment();
        delay(5.0).await;
        drop(second);
    });
    expect(&report, &[("load.mean", 6.0), ("calls", 3.0)]);
}

#[test]
fn a_zone_counts_the_aborted_and_the_abandoned_apart() {
    let report = run(until(10.0), async {
        let zone = Zone::new("zone").target(4.0);
        let (done, left, aborted) = (zone.enter(), zone.enter(), zone.enter());
        let process = spawn(async move {
            let _visit = aborted;
            delay(99.0).await;
        });
        delay(2.0).await;
        drop(done);
        left.abandon();
        process.abort();
        let _overdue = zone.enter();
        delay(99.0).await;
    });
    expect(&report, &[("zone.stay.count", 1.0), ("zone.abandoned", 2.0), ("zone.unfinished", 1.0)]);
    expect(&report, &[("zone.length.mean", 1.4), ("zone.within_target", 0.25)]);
    expect_absent(&report, &["zone.capacity.mean"]);
}

#[test]
fn a_stay_of_exactly_the_target_is_within_it_whatever_the_rounding() {
    let report = run(Settings::default(), async {
        let zone = Zone::new("zone").target(0.1);
        for _ in 0..100 {
            let _visit = zone.enter();
            delay(0.1).await;
        }
    });
    assert!(report.get("zone.stay.max").unwrap() > 0.1);
    expect(&report, &[("zone.within_target", 1.0)]);
}

#[test]
fn a_blocking_queue_has_three_queues() {
    let report = run(until(10.0), async {
        let belt = BlockingQueue::bounded("belt", 1);
        let sender = belt.clone();
        spawn(async move {
            delay(1.0).await;
            for _ in 0..3 {
                sender.send(()).await;
            }
        });
        belt.recv().await;
        delay(4.0).await;
        belt.recv().await;
    });
    expect(&report, &[("belt.receivers.wait.count", 2.0), ("belt.receivers.wait.sum", 1.0)]);
    expect(&report, &[("belt.senders.wait.count", 3.0), ("belt.senders.queue.mean", 0.4)]);
    expect(&report, &[("belt.stay.sum", 4.0), ("belt.length.mean", 0.9), ("belt.unfinished", 1.0)]);
    expect(&report, &[("belt.capacity.mean", 1.0)]);
}

#[test]
fn items_in_a_freed_collection_are_unfinished() {
    let report = run(until(10.0), async {
        let (kept, freed) = (List::<()>::new("box"), List::new("box"));
        freed.add(()).unwrap();
        delay(2.0).await;
        drop((freed, kept));
    });
    expect(&report, &[("box.unfinished", 1.0), ("box.stay.count", 0.0), ("box.length.mean", 0.2)]);
}

#[test]
fn the_values_of_a_state_share_its_time() {
    let report = run(between(1.0, 11.0), async {
        delay(3.0).await;
        let tide = State::new("tide", "low");
        delay(2.0).await;
        tide.set("high");
    });
    expect(&report, &[("tide.low.time", 2.0), ("tide.low.share", 0.25), ("tide.high.share", 0.75)]);
}

#[test]
fn a_container_has_a_level_and_a_capacity() {
    let report = run(until(4.0), async {
        let tank = Container::new("tank", 10.0, 8.0);
        delay(1.0).await;
        tank.get(6.0).await;
    });
    expect(&report, &[("tank.level.mean", 3.5), ("tank.capacity.max", 10.0)]);
}

#[test]
fn every_route_to_an_output_gives_the_same_value() {
    let report = run(between(50.0, 500.0), workshop(1, false));
    let json = serde_json::to_value(&report).unwrap();
    for thing in report.things() {
        thing.visit(|output, value| {
            let name = output.name(thing.name());
            assert_eq!((thing.get(output), report.get(&name)), (value, value), "{name}");
            assert_eq!(json["outputs"].get(&name).map(|it| it.as_f64().unwrap()), value, "{name}");
        });
    }
    assert_eq!(json["outputs"].as_object().unwrap().len(), report.outputs().count());
    assert_eq!(json["end_time"], 500.0);
}

#[test]
fn a_study_can_tell_what_a_missing_output_stands_for() {
    let of = Output::Statistic;
    for (output, shape, value) in [
        (of(Measure::Wait, Statistic::Count), Shape::Line, Some(0.0)),
        (of(Measure::Wait, Statistic::Mean), Shape::Line, None),
        (of(Measure::Value, Statistic::Mean), Shape::Gauge, Some(0.0)),
        (of(Measure::Value, Statistic::Mean), Shape::Tally, None),
        (Output::Number(Number::Total), Shape::Counter, Some(0.0)),
        (Output::Number(Number::Availability), Shape::Resource, Some(1.0)),
        (Output::Number(Number::Utilization), Shape::Resource, None),
    ] {
        assert_eq!(output.if_absent(shape), value, "{output:?}");
    }
}
