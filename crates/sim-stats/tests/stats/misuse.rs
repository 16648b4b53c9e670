//! A call that makes no sense ends the run, with its line.

use sim_core::*;
use sim_stats::*;

use crate::{failure, run, try_run};

#[track_caller]
fn refuses(model: impl FnOnce(), reason: &str) {
    let message = failure(async { model() });
    assert!(message.contains(reason) && message.contains("misuse.rs"), "{message}");
}

#[test]
fn values_must_be_finite() {
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        refuses(|| Tally::new("x").record(value), "Tally `x` must be finite");
        refuses(|| Gauge::new("x").set(value), "Gauge `x` must be finite");
        refuses(|| Gauge::new("x").add(value), "Gauge `x` must be finite");
        refuses(|| drop(Zone::new("x").target(value)), "must be finite");
    }
}

#[test]
fn a_handle_belongs_to_its_run() {
    let mut kept = None;
    run(Settings::default(), async {
        kept = Some((Tally::new("x"), Gauge::new("g"), Counter::new("c"), Zone::new("z")));
    });
    let (tally, gauge, counter, zone) = kept.unwrap();
    refuses(|| tally.record(1.0), "outside its run");
    refuses(|| gauge.add(1.0), "outside its run");
    refuses(|| _ = gauge.get(), "outside its run");
    refuses(|| counter.increment(), "outside its run");
    refuses(|| drop(zone.enter()), "outside its run");
    refuses(|| drop(zone.stats()), "outside its run");
    refuses(|| zone.monitors().reset(), "outside its run");
}

#[test]
fn nothing_is_read_that_was_not_gathered() {
    refuses(|| Zone::new("z").monitor(Measure::Wait).reset(), "has no measure `Wait`");
    refuses(|| drop(Zone::new("z").monitor(Measure::Stay).history()), "`keep_history` first");
    let off = Settings { statistics: false, ..Settings::default() };
    let error = try_run(off, async {
        let zone = Zone::new("z");
        zone.monitor(Measure::Stay).reset();
        zone.stats();
    });
    assert!(error.unwrap_err().to_string().contains("statistics are off"));
}
