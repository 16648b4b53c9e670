//! The outputs of lines and resources.

use sim_core::*;
use sim_sync::*;

use crate::{assert_near, between, expect, expect_absent, run, until};

/// Starts a process at `time` that has its own handle on `resource`.
fn at<F: Future<Output = ()>>(
    time: f64,
    resource: &Resource,
    act: impl FnOnce(Resource) -> F + 'static,
) {
    let resource = resource.clone();
    spawn(async move {
        delay(time).await;
        act(resource).await;
    });
}

#[test]
fn utilization_is_busy_time_over_offered_time() {
    let report = run(until(30.0), async {
        let desk = Resource::new("desk", 2);
        desk.serve(10.0).await;
        desk.set_capacity(0);
        delay(10.0).await;
        desk.set_capacity(1);
        desk.serve(10.0).await;
    });
    expect(&report, &[("desk.utilization", 2.0 / 3.0), ("desk.capacity.mean", 1.0)]);
}

#[test]
fn work_past_a_lowered_capacity_counts_as_offered() {
    let report = run(until(20.0), async {
        let desk = Resource::new("desk", 3);
        at(0.0, &desk, async |desk| desk.serve(10.0).units(3).await);
        at(5.0, &desk, async |desk| desk.set_capacity(1));
    });
    expect(&report, &[("desk.utilization", 30.0 / 40.0), ("desk.capacity.mean", 1.5)]);
}

#[test]
fn a_warm_up_keeps_the_levels_and_counts_a_wait_across_it_whole() {
    let report = run(between(10.0, 20.0), async {
        let desk = Resource::new("desk", 1);
        at(0.0, &desk, async |desk| desk.serve(15.0).await);
        at(5.0, &desk, async |desk| desk.serve(3.0).await);
    });
    expect(&report, &[("desk.utilization", 0.8), ("desk.queue.mean", 0.5), ("desk.queue.sd", 0.5)]);
    expect(
        &report,
        &[("desk.wait.count", 1.0), ("desk.wait.mean", 10.0), ("desk.service.sum", 18.0)],
    );
}

#[test]
fn every_way_that_a_request_can_end_is_counted_apart() {
    let report = run(until(10.0), async {
        let desk = Resource::new("desk", 1).target(3.0);
        at(0.0, &desk, async |desk| desk.serve(4.0).await); // at once
        at(0.0, &desk, async |desk| desk.serve(1.0).await); // late, at 4
        at(1.0, &desk, async |desk| _ = timeout(1.0, desk.serve(1.0)).await); // abandons
        at(2.0, &desk, async |desk| desk.serve(99.0).await); // just in time, at 5
        at(3.0, &desk, async |desk| _ = desk.serve(1.0).balk_at(1).await);
        at(6.0, &desk, async |desk| desk.serve(1.0).await); // overdue at the end
        at(7.0, &desk, async |desk| desk.serve(1.0).await); // not overdue yet
    });
    expect(&report, &[("desk.wait.count", 3.0), ("desk.wait.sum", 7.0), ("desk.wait.min", 0.0)]);
    expect(&report, &[("desk.abandoned", 1.0), ("desk.balked", 1.0), ("desk.unfinished", 2.0)]);
    expect(&report, &[("desk.queue.mean", 1.5), ("desk.within_target", 2.0 / 6.0)]);
    expect(&report, &[("desk.service.count", 2.0), ("desk.utilization", 1.0)]);
    expect_absent(&report, &["desk.downtime", "desk.availability", "desk.queue.count"]);
}

#[test]
fn a_class_that_comes_late_is_measured_over_the_whole_run() {
    let report = run(between(2.0, 12.0), async {
        let beds = Resource::new("beds", 2).target(0.5);
        at(0.0, &beds, async |beds| beds.serve(7.0).units(2).class("old").await);
        at(6.0, &beds, async |beds| beds.serve(4.0).class("new").await);
        at(8.0, &beds, async |beds| beds.serve(1.0).class("new").await);
    });
    expect(&report, &[("beds.utilization", 0.75), ("beds.old.utilization", 0.5)]);
    expect(&report, &[("beds.new.utilization", 0.25), ("beds.new.capacity.mean", 2.0)]);
    expect(&report, &[("beds.new.queue.mean", 0.1), ("beds.new.wait.mean", 0.5)]);
    expect(&report, &[("beds.new.within_target", 0.5), ("beds.old.wait.count", 0.0)]);
    expect_absent(&report, &["beds.old.wait.mean", "beds.old.within_target"]);
}

#[test]
fn a_partial_release_lowers_busy_from_then_on() {
    let report = run(until(10.0), async {
        let claim = Resource::new("crew", 4).seize().units(3).class("big").await;
        delay(2.0).await;
        claim.release(2);
        delay(4.0).await;
    });
    expect(
        &report,
        &[("crew.busy.mean", 1.0), ("crew.big.busy.mean", 1.0), ("crew.service.max", 6.0)],
    );
}

#[test]
fn a_preempted_claim_is_counted_and_so_is_its_time() {
    let report = run(until(20.0), async {
        let lathe = Resource::new("lathe", 1);
        at(0.0, &lathe, async |lathe| lathe.serve(10.0).preemptible(Preempt::Resume).await);
        at(4.0, &lathe, async |lathe| lathe.serve(2.0).priority(-1).await);
    });
    expect(&report, &[("lathe.preemptions", 1.0), ("lathe.service.count", 2.0)]);
    expect(&report, &[("lathe.service.sum", 12.0), ("lathe.utilization", 0.6)]);
}

#[test]
fn availability_is_a_share_of_the_time_of_all_that_share_the_name() {
    let report = run(until(10.0), async {
        let machines = [(); 4].map(|()| Resource::new("machine", 1));
        let down = (machines[0].take_down(), machines[1].take_down());
        delay(5.0).await;
        drop(down);
        delay(99.0).await;
    });
    expect(&report, &[("machine.downtime", 10.0), ("machine.availability", 0.75)]);
    expect(&report, &[("machine.capacity.mean", 3.0)]);
}

#[test]
fn a_wait_that_another_line_serves_counts_only_in_the_queue() {
    let report = run(until(10.0), async {
        let tills = [Resource::new("near", 0).target(1.0), Resource::new("far", 0)];
        at(4.0, &tills[1], async |far| far.set_capacity(1));
        drop(seize_any(Choose::InOrder, tills.iter().map(Resource::seize)).await);
    });
    expect(&report, &[("near.queue.mean", 0.4), ("near.wait.count", 0.0), ("near.abandoned", 0.0)]);
    expect(&report, &[("near.unfinished", 0.0), ("far.wait.mean", 4.0)]);
    expect_absent(&report, &["near.within_target", "near.utilization"]);
}

#[test]
fn a_class_that_comes_late_was_empty_while_the_line_was_long() {
    let report = run(until(10.0), async {
        let desk = Resource::new("desk", 0);
        for arrival in 0..600 {
            // The line passes every small whole number before the time is 1.
            at(f64::from(arrival) / 300.0, &desk, async |desk| desk.serve(1.0).await);
        }
        at(6.0, &desk, async |desk| desk.serve(1.0).class("late").await);
    });
    assert_near(report.get("desk.late.queue.mean").unwrap(), 0.4, 1e-12);
}
