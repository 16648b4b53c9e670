//! Batches of one long run.

use sim_core::*;
use sim_stats::*;

use crate::workshop::workshop;
use crate::{assert_near, between, json, run, until};

fn in_batches(
    settings: Settings,
    count: usize,
    model: impl Future<Output: ProcessOutput>,
) -> Report {
    Simulation::from(settings).batches(count).start(model).unwrap().finish().unwrap()
}

fn each(report: &Report, name: &str) -> Vec<f64> {
    report.batches().iter().map(|batch| batch.get(name).unwrap()).collect()
}

#[test]
fn a_batch_includes_its_last_instant_and_may_be_empty() {
    let report = in_batches(between(2.0, 10.0), 4, async {
        let (ticks, gauge) = (Counter::new("ticks"), Gauge::new("gauge"));
        for time in [2.0, 3.0, 4.0, 10.0] {
            delay_until(time).await;
            ticks.increment();
            gauge.set(time);
        }
    });
    assert_eq!(each(&report, "ticks"), [2.0, 0.0, 0.0, 1.0]);
    assert_eq!(each(&report, "gauge.mean"), [2.5, 4.0, 4.0, 4.0]);
    assert_eq!((report.batches()[1].start_time(), report.batches()[1].end_time()), (4.0, 6.0));
}

#[test]
fn batches_add_up_to_the_whole_and_do_not_change_it() {
    let report = in_batches(between(50.0, 3_000.0), 7, workshop(1, false));
    let whole = run(between(50.0, 3_000.0), workshop(1, false));
    assert!(report.outputs().eq(whole.outputs()));
    for name in
        ["jobs", "lathes.rush.wait.sum", "lathes.downtime", "shop.abandoned", "light.2.time"]
    {
        assert_near(each(&report, name).iter().sum(), whole.get(name).unwrap(), 1e-12);
    }
    let mean = each(&report, "lathes.busy.mean").iter().sum::<f64>() / 7.0;
    assert_near(mean, whole.get("lathes.busy.mean").unwrap(), 1e-12);
    let first = in_batches(between(50.0, 100.0), 1, workshop(1, false));
    assert!(first.batches()[0].outputs().eq(first.outputs()), "{}", json(&first));
}

#[test]
fn a_batch_that_stop_cuts_short_is_left_out() {
    let report = in_batches(until(10.0), 5, async {
        delay(5.0).await;
        stop();
    });
    assert_eq!(report.batches().len(), 2);
}

#[test]
fn batches_need_an_end_and_a_sensible_count() {
    let error = |settings, count| {
        Simulation::from(settings).batches(count).start(async {}).unwrap_err().to_string()
    };
    assert!(error(Settings::default(), 5).contains("needs an `until`"));
    assert!(error(until(1.0), 0).contains("from 1 to 10000"));
}
