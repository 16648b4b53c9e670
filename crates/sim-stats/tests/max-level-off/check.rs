//! One model gives the same numbers, worked out on paper, with tracing's macros and without them.

use sim_core::*;
use sim_stats::*;
use sim_sync::Resource;
use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
use tracing_subscriber::prelude::*;

/// One customer is served from 0 to 15. Another comes at 5, and is served from 15 to 18.
async fn desk() {
    let desk = Resource::new("desk", 1);
    for (gap, service) in [(0.0, 15.0), (5.0, 3.0)] {
        delay(gap).await;
        let desk = desk.clone();
        spawn(async move {
            let _visit = Zone::new("shop").enter();
            desk.serve(service).await;
            Tally::new("bill").record(service);
            Counter::new("served").increment();
        });
    }
}

#[test]
fn the_numbers_do_not_depend_on_the_macros() {
    assert_eq!(STATIC_MAX_LEVEL == LevelFilter::OFF, cfg!(feature = "off"));
    let run = || {
        let settings = Settings { warm_up: 10.0, until: Some(20.0), ..Settings::default() };
        Simulation::from(settings).start(desk()).unwrap().finish().unwrap()
    };
    let (alone, layer) = (run(), StatsLayer::new());
    let subscriber = tracing_subscriber::registry().with(layer.clone());
    let observed = tracing::subscriber::with_default(subscriber, run);
    for report in [observed, layer.take_reports().remove(0).unwrap()] {
        assert!(report.outputs().eq(alone.outputs()));
    }
    for (name, value) in [
        ("desk.utilization", 0.8),
        ("desk.queue.mean", 0.5),
        ("desk.wait.mean", 10.0),
        ("desk.service.sum", 18.0),
        ("shop.length.mean", 1.3),
        ("shop.stay.mean", 14.0),
        ("bill.mean", 9.0),
        ("served", 2.0),
    ] {
        assert_eq!(alone.get(name), Some(value), "{name}");
    }
}
