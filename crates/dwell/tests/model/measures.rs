//! What the primitives report, where other libraries have miscounted.

use dwell::prelude::*;

use crate::support::*;

#[test]
fn utilization_is_busy_time_over_offered_time() {
    for by_shifts in [false, true] {
        let report = report_of(Simulation::new().until(30.0), "", async {
            let mut desk = Resource::new("desk", 2);
            if by_shifts {
                desk = desk.shifts(Shifts::new([(10.0, 2), (10.0, 0), (10.0, 1)]));
            } else {
                at!(10.0, [desk], desk.set_capacity(0));
                at!(20.0, [desk], desk.set_capacity(1));
            }
            desk.serve(10.0).await;
            desk.serve(10.0).await;
        });
        check_outputs(&report, &[("desk.utilization", 2.0 / 3.0), ("desk.capacity.mean", 1.0)]);
    }
}

#[test]
fn work_past_a_cut_in_capacity_counts_as_offered() {
    let report = report("", async {
        let desk = Resource::new("desk", 2);
        at!(5.0, [desk], desk.set_capacity(0));
        desk.serve(10.0).await;
    });
    check_outputs(&report, &[("desk.utilization", 10.0 / 15.0)]);
}

#[test]
fn a_warm_up_keeps_the_work_in_progress() {
    let report = report_of(Simulation::new().warm_up(10.0).until(20.0), "", async {
        let (server, queue) = (Resource::new("server", 1), BlockingQueue::unbounded("queue"));
        let (list, tank) = (List::new("list"), Container::new("tank", 9.0, 4.0));
        at!(0.0, [server], server.serve(15.0).await);
        at!(5.0, [server], server.serve(3.0).await);
        at!(5.0, [queue, list], _ = (queue.try_send(()), list.add(())));
        delay(15.0).await;
        (queue.recv().await, list.take().await, tank.get(4.0).await).0
    });
    check_outputs(&report, &[("server.utilization", 0.8), ("server.queue.mean", 0.5)]);
    check_outputs(&report, &[("server.wait.count", 1.0), ("server.wait.mean", 10.0)]);
    check_outputs(&report, &[("queue.length.mean", 0.5), ("queue.stay.mean", 10.0)]);
    check_outputs(&report, &[("list.length.mean", 0.5), ("list.stay.mean", 10.0)]);
    check_outputs(&report, &[("tank.level.mean", 2.0)]);
}

#[test]
fn the_warm_up_follows_the_events_of_its_instant() {
    let report = report_of(Simulation::new().warm_up(5.0).until(6.0), "", async {
        let count = Counter::new("count");
        timeout(5.0, delay(9.0)).await.unwrap_err();
        yield_now().await;
        count.increment();
        delay(1.0).await;
        count.increment();
    });
    check_outputs(&report, &[("count", 1.0)]);
}

#[test]
fn statistics_freeze_before_the_last_destructors() {
    let report = report_of(Simulation::new().until(5.0), "", async {
        let (desk, count) = (Resource::new("desk", 1), Counter::new("count"));
        let _guard = OnDrop(|| count.increment());
        waiter!("woken", 1.0, [desk], desk.seize());
        desk.serve(9.0).await;
    });
    check_outputs(
        &report,
        &[("count", 0.0), ("desk.service.count", 0.0), ("desk.wait.count", 1.0)],
    );
    check_outputs(&report, &[("desk.unfinished", 1.0), ("desk.abandoned", 0.0)]);
    check_outputs(&report, &[("desk.queue.mean", 0.8)]);
}

#[test]
fn classes_are_measured_beside_the_whole_and_against_its_target() {
    let report = report("", async {
        let desk = Resource::new("desk", 1).target(4.0);
        for class in ["gold", "gold", "plain"] {
            at!(0.0, [desk], desk.serve(4.0).class(class).await);
        }
        at!(0.0, [desk], drop(timeout(1.0, desk.seize().class("plain")).await));
    });
    check_outputs(&report, &[("desk.wait.mean", 4.0), ("desk.within_target", 0.5)]);
    check_outputs(&report, &[("desk.gold.wait.mean", 2.0), ("desk.gold.within_target", 1.0)]);
    check_outputs(&report, &[("desk.plain.wait.mean", 8.0), ("desk.plain.within_target", 0.0)]);
    check_outputs(&report, &[("desk.plain.abandoned", 1.0), ("desk.gold.busy.mean", 8.0 / 12.0)]);
}

#[test]
fn a_claim_that_outlives_its_run_touches_no_other() {
    let claim = left_over(|| Resource::new("desk", 1).try_seize());
    let report = report("next@4", async {
        let desk = Resource::new("desk", 1);
        waiter!("next", 1.0, [desk], desk.seize());
        schedule(2.0, || drop(claim));
        desk.serve(4.0).await;
    });
    check_outputs(&report, &[("desk.utilization", 1.0), ("desk.service.count", 2.0)]);
}

#[test]
fn a_claim_that_is_dropped_between_steps_is_released_at_that_time() {
    let mut running = Simulation::new().until(10.0).start(async {}).unwrap();
    let desk = running.enter(|| Resource::new("desk", 1)).unwrap();
    let claim = running.enter(|| (desk.try_seize(), waiter!("next", 1.0, [desk], desk.seize())).0);
    running.run_until(4.0).unwrap();
    assert_eq!(desk.waiting(), 1);
    drop(claim);
    check_outputs(&running.finish().unwrap(), &[("desk.utilization", 0.4)]);
    assert_eq!(notes(), "next@4");
}

#[test]
fn a_nested_run_keeps_its_statistics_apart() {
    let outer = report("", async {
        let desk = Resource::new("desk", 1);
        let claim = desk.seize().await;
        delay(1.0).await;
        let inner = Simulation::new().run(async {
            Resource::new("desk", 2).serve(7.0).await;
            drop(claim);
        });
        check_outputs(&inner.unwrap(), &[("desk.service.sum", 7.0), ("desk.utilization", 0.5)]);
        delay(3.0).await;
    });
    check_outputs(&outer, &[("desk.service.sum", 1.0), ("desk.utilization", 0.25)]);
}
