//! Snapshots, switches, histories and histograms.

use serde_json::json;
use sim_core::*;
use sim_stats::*;
use sim_sync::*;

use crate::{expect, run, thing, until};

fn entries(history: Vec<Entry>) -> Vec<(f64, f64, f64)> {
    history.into_iter().map(|it| (it.start, it.end, it.value)).collect()
}

async fn stay(zone: &Zone, time: f64) {
    let _visit = zone.enter();
    delay(time).await;
}

#[test]
fn a_snapshot_has_each_measure_with_and_without_zeros() {
    run(Settings::default(), async {
        let zone = Zone::new("zone");
        stay(&zone, 0.0).await;
        stay(&zone, 2.0).await;
        delay(6.0).await;
        let stats = zone.stats();
        assert_eq!((stats.stay.mean(), stats.stay.without_zeros().mean()), (Some(1.0), Some(2.0)));
        assert_eq!(stats.number(Number::Unfinished), Some(0.0));
        let json = serde_json::to_value(&stats).unwrap();
        assert_eq!((&json["name"], &json["length"]["all"]["mean"]), (&json!("zone"), &json!(0.25)));
        let ones = json!({"mean": 1.0, "sd": 0.0, "min": 1.0, "max": 1.0, "p50": 1.0, "p90": 1.0,
            "p95": 1.0, "p99": 1.0, "time": 2.0});
        assert_eq!(json["length"]["without_zeros"], ones);
        let text = "\
Zone `zone` at time 8

                 count  time    mean      sd  min  p50  p90  p95  max
length                     8  0.2500  0.4330    0    0    1    1    1
  without zeros            2       1       0    1    1    1    1    1
stay                 2             1   1.414    0    0    2    2    2
  without zeros      1             2       -    2    2    2    2    2

abandoned   0
unfinished  0";
        assert_eq!(stats.to_string(), text);
    });
}

#[test]
fn time_while_disabled_is_left_out_and_not_bridged() {
    let report = run(until(10.0), async {
        let gauge = Gauge::new("gauge");
        let monitor = gauge.monitor(Measure::Value);
        monitor.keep_history();
        gauge.set(1.0);
        delay(2.0).await;
        monitor.disable();
        gauge.set(50.0);
        delay(5.0).await;
        gauge.set(6.0);
        delay(1.0).await;
        monitor.enable();
    });
    expect(&report, &[("gauge.mean", 3.5), ("gauge.max", 6.0)]);
    let history = thing(&report, "gauge").history(Measure::Value).unwrap();
    assert_eq!(entries(history), [(0.0, 2.0, 1.0), (8.0, 10.0, 6.0)]);
}

#[test]
fn one_measure_is_switched_without_the_others() {
    let report = run(until(10.0), async {
        let zone = Zone::new("zone");
        stay(&zone, 1.0).await;
        zone.monitor(Measure::Stay).reset();
        zone.monitor(Measure::Stay).disable();
        stay(&zone, 2.0).await;
        zone.enter().abandon();
        zone.monitor(Measure::Stay).enable();
        zone.monitor(Measure::Stay).keep_history();
        stay(&zone, 4.0).await;
        assert_eq!(entries(zone.monitor(Measure::Stay).history()), [(3.0, 7.0, 4.0)]);
    });
    expect(&report, &[("zone.stay.sum", 4.0), ("zone.abandoned", 0.0), ("zone.length.mean", 0.7)]);
}

#[test]
fn a_class_follows_its_resource_even_if_it_is_made_later() {
    let report = run(until(10.0), async {
        let desk = Resource::new("desk", 1);
        desk.serve(1.0).class("early").await;
        desk.monitors().disable();
        desk.serve(6.0).class("early").await;
        desk.monitors().enable();
        desk.serve(2.0).class("late").await;
        assert_eq!(desk.stats().part("late").unwrap().service.mean(), Some(2.0));
    });
    expect(&report, &[("desk.utilization", 0.75), ("desk.early.utilization", 0.25)]);
    expect(&report, &[("desk.late.busy.mean", 0.5), ("desk.early.service.sum", 1.0)]);
}

#[test]
fn a_collection_has_a_capacity_from_when_it_is_given_one() {
    let report = run(until(10.0), async {
        let list = List::<()>::new("list");
        assert_eq!(list.capacity_timeline(), []);
        for capacity in [5, 2] {
            delay(2.0).await;
            list.set_capacity(capacity).unwrap();
        }
        delay(1.0).await;
        assert_eq!(entries(list.capacity_timeline()), [(2.0, 4.0, 5.0), (4.0, 5.0, 2.0)]);
    });
    expect(&report, &[("list.capacity.mean", 22.0 / 8.0), ("list.capacity.min", 2.0)]);
}

#[test]
fn a_capacity_timeline_is_bounded_unless_it_keeps_its_history() {
    run(Settings::default(), async {
        let lists = [List::<()>::new("bounded"), List::new("whole")];
        lists[1].monitor(Measure::Capacity).keep_history();
        for capacity in 0..1_500 {
            lists.iter().for_each(|list| list.set_capacity(capacity).unwrap());
            delay(1.0).await;
        }
        let [bounded, whole] = lists.map(|list| list.capacity_timeline());
        assert_eq!((whole.len(), &bounded[..]), (1_500, &whole[500..]));
    });
}

#[test]
fn histograms_count_observations_and_time() {
    run(Settings::default(), async {
        let (tally, gauge) = (Tally::new("tally"), Gauge::new("gauge"));
        assert_eq!(tally.monitor(Measure::Value).histogram().to_string(), "no values");
        [0.0, 0.5, 4.9, 5.0, 10.0].into_iter().for_each(|value| tally.record(value));
        let histogram = tally.monitor(Measure::Value).histogram();
        let weights = Vec::from_iter(histogram.bars().iter().map(|bar| bar.weight));
        assert_eq!(weights, [2.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0]);

        delay(1.0).await;
        gauge.set(2.0);
        delay(4.0).await;
        let text = "\
value  time  share
0         1  20.0%  ##########
1         0   0.0%
2         4  80.0%  ########################################";
        assert_eq!(gauge.monitor(Measure::Value).histogram().to_string(), text);
    });
}

#[test]
fn the_end_of_the_warm_up_leaves_a_disabled_monitor_off() {
    let report = run(crate::between(1.0, 9.0), async {
        let zone = Zone::new("zone");
        zone.monitor(Measure::Stay).disable();
        stay(&zone, 2.0).await;
        zone.monitor(Measure::Stay).enable();
        stay(&zone, 4.0).await;
    });
    expect(&report, &[("zone.stay.count", 1.0), ("zone.stay.mean", 4.0)]);
}
