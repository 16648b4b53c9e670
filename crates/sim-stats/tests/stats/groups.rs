//! Classes, their targets, and what was there before the run began.

use sim_core::*;
use sim_stats::*;
use sim_sync::*;
use tracing_subscriber::prelude::*;

use super::{expect, expect_absent, failure, json, until};

/// The report of a run, which must be the same when its spans have all their fields.
fn run(end: f64, model: impl AsyncFn()) -> Report {
    let (simulation, layer) = (Simulation::from(until(end)), StatsLayer::new());
    let report = simulation.run(model()).unwrap();
    let observed = simulation.observe(tracing_subscriber::registry().with(layer.clone()));
    assert_eq!(json(&observed.run(model()).unwrap()), json(&report));
    assert_eq!(json(&layer.take_reports().remove(0).unwrap()), json(&report));
    report
}

#[test]
fn a_stay_has_a_class_a_target_and_a_past() {
    let report = run(10.0, async || {
        let ward = Zone::new("ward").class_target("major", 2.0).target(6.0);
        let (old, left) =
            (ward.enter().since(-20.0).class("minor"), ward.enter().class("major").since(-1.0));
        let triaged = ward.enter().class("minor");
        delay(1.0).await;
        let triaged = triaged.class("major");
        drop(old);
        delay(3.0).await;
        drop(triaged);
        delay(99.0).await;
        drop(left);
    });
    expect(
        &report,
        &[("ward.stay.sum", 25.0), ("ward.minor.stay.sum", 21.0), ("ward.major.stay.sum", 4.0)],
    );
    expect(
        &report,
        &[
            ("ward.length.mean", 1.5),
            ("ward.minor.length.mean", 0.2),
            ("ward.major.length.mean", 1.3),
        ],
    );
    expect(
        &report,
        &[
            ("ward.within_target", 1.0 / 3.0),
            ("ward.major.within_target", 0.0),
            ("ward.minor.within_target", 0.0),
        ],
    );
    expect(
        &report,
        &[
            ("ward.major.unfinished_age.max", 11.0),
            ("ward.minor.abandoned", 0.0),
            ("ward.minor.unfinished", 0.0),
        ],
    );
    assert!(
        failure(async { drop(Zone::new("ward").enter().since(1.0)) })
            .contains("cannot have begun at 1")
    );
}

#[test]
fn an_item_has_a_class_a_target_and_a_past() {
    let report = run(10.0, async || {
        let list = Queue::new("list").target(5.0).class_target("hip", 40.0);
        list.set_capacity(3).unwrap();
        list.item(3).class("knee").add().unwrap();
        list.item(2).class("hip").since(-30.0).add().unwrap();
        let take_all = async {
            list.item(4).class("knee").add().unwrap_err();
            for item in 1..=3 {
                delay(2.0).await;
                assert_eq!(list.take().await, item);
            }
        };
        join(list.join(1).class("hip").since(-50.0), take_all).await.0.unwrap();

        let belt = BlockingQueue::bounded("belt", 1).target(1.0);
        let send = async {
            belt.item(()).class("old").since(0.0).send().await;
            belt.item(()).class("new").send().await;
        };
        join(send, async { (delay(1.0).await, belt.recv().await, belt.recv().await) }).await;
    });
    expect(
        &report,
        &[("list.hip.stay.mean", 43.0), ("list.hip.within_target", 0.5), ("list.knee.balked", 1.0)],
    );
    expect(
        &report,
        &[("list.within_target", 0.0), ("list.knee.stay.mean", 6.0), ("list.share_full", 0.2)],
    );
    expect(
        &report,
        &[("belt.old.stay.mean", 7.0), ("belt.new.stay.mean", 0.0), ("belt.within_target", 0.5)],
    );
    expect(&report, &[("belt.senders.wait.count", 2.0), ("belt.senders.wait.sum", 1.0)]);
}

#[test]
fn a_class_cannot_hide_in_a_part_of_the_same_name() {
    let message = failure(async {
        let list = List::new("list");
        list.item(()).class("takers").add().unwrap();
        list.take().await;
    });
    assert!(message.contains("would both report `list.takers."), "{message}");
}

#[test]
fn each_class_of_requests_has_its_own_target_or_else_its_resources() {
    let report = run(10.0, async || {
        let desks = Pool::numbered("desks", 1).class_target("urgent", 0.5).target(5.0);
        join_all(["urgent", "urgent", "routine"].map(|class| desks.serve(1.0).class(class))).await;
        Counter::new("calls").class("lost").add(3);
    });
    expect(&report, &[("desks.urgent.within_target", 0.5), ("desks.routine.within_target", 1.0)]);
    expect(&report, &[("desks.within_target", 1.0), ("calls", 3.0), ("calls.lost.rate", 0.3)]);
}

#[test]
fn work_in_progress_is_busy_but_is_no_request() {
    let report = run(10.0, async || {
        let (beds, bays) = (Resource::new("beds", 2).target(1.0), Resource::new("bays", 1));
        let hold = async {
            let _both = seize_all([beds.seize().in_progress(), bays.seize().in_progress()]).await;
            delay(4.0).await;
        };
        // The third finds no bed.
        join(hold, join_all([6.0, 1.0].map(|rest| beds.serve(rest).class("old").in_progress())))
            .await;
    });
    expect(
        &report,
        &[("beds.busy.mean", 1.1), ("beds.old.busy.mean", 0.7), ("bays.busy.mean", 0.4)],
    );
    expect(
        &report,
        &[("beds.wait.count", 1.0), ("beds.service.sum", 1.0), ("beds.within_target", 0.0)],
    );
    expect_absent(&report, &["bays.wait.mean", "bays.service.mean"]);
}

#[test]
fn work_in_progress_starts_at_once_on_a_resource_or_a_pool() {
    let report = run(10.0, async || {
        let (beds, bays) = (Resource::new("beds", 2), Pool::numbered("bays", 2));
        join(beds.serve(3.0).in_progress(), bays.serve(4.0).in_progress()).await;
    });
    expect(
        &report,
        &[("beds.busy.mean", 0.3), ("beds.wait.count", 0.0), ("beds.service.count", 0.0)],
    );
    expect(
        &report,
        &[("bays.busy.mean", 0.4), ("bays.wait.count", 0.0), ("bays.service.count", 0.0)],
    );
}
