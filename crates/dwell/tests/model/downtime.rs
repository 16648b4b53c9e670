//! No work is done on a resource that is down or off shift, and a request stays one request.

use dwell::prelude::*;

use crate::support::*;

/// The ways to do `work` on a resource, which must all end at the same time.
const WAYS: [&str; 3] = ["serve", "seize", "seize_all"];

async fn work_by(way: &str, machine: &Resource, work: f64) {
    let operator = Resource::new("operator", 1);
    match way {
        "serve" => machine.serve(work).await,
        "seize" => {
            let _claim = machine.seize().await;
            delay(work).await;
        }
        _ => {
            let _claims = seize_all([machine.seize(), operator.seize()]).await;
            delay(work).await;
        }
    }
    note("done");
}

#[test]
fn a_job_that_is_stopped_three_times_is_one_wait_and_one_service() {
    for way in WAYS {
        let report = report("done@115", async {
            let machine = Resource::new("machine", 1).target(1.0);
            work_by(way, &machine.breakdowns(Breakdowns::by_busy_time(30.0, 5.0)), 100.0).await;
        });
        let expected = [
            ("machine.wait.count", 1.0),
            ("machine.wait.max", 0.0),
            ("machine.service.count", 1.0),
            ("machine.service.sum", 100.0),
            ("machine.interrupted.sum", 15.0),
            ("machine.preemptions", 3.0),
            ("machine.within_target", 1.0),
            ("machine.busy.mean", 100.0 / 115.0),
            ("machine.utilization", 1.0),
        ];
        check_outputs(&report, &expected);
    }
}

#[test]
fn an_evicted_request_has_one_wait_whatever_becomes_of_it() {
    let report = report_of(Simulation::new().until(20.0), "", async {
        let desk = Resource::new("desk", 2).target(1.0);
        at!(0.0, [desk], desk.serve(9.0).class("low").preemptible(Preempt::Resume).await);
        at!(0.0, [desk], {
            _ = timeout(5.0, desk.serve(9.0).class("low").preemptible(Preempt::Resume)).await;
        });
        at!(2.0, [desk], desk.serve(99.0).units(2).priority(-1).await);
    });
    // One gives up at 5, after 2 of work. The other is in line at the end.
    let expected = [
        ("desk.wait.count", 3.0),
        ("desk.abandoned", 0.0),
        ("desk.unfinished", 0.0),
        ("desk.within_target", 1.0),
        ("desk.low.service.sum", 2.0),
        ("desk.low.interrupted.sum", 3.0),
        ("desk.queue.mean", (3.0 + 18.0) / 20.0),
    ];
    check_outputs(&report, &expected);
}

#[test]
fn a_renewed_lease_is_one_request() {
    let report = report("", async {
        let desk = Resource::new("desk", 1);
        for time in [2.0, 8.0] {
            at!(time, [desk], desk.serve(3.0).priority(-1).await);
        }
        let lease = desk.seize().class("lease").preemptible().await;
        assert_eq!(lease.during(delay(9.0)).await, Err(Preempted));
        let lease = lease.renew().await;
        assert_eq!(lease.during(delay(9.0)).await, Err(Preempted));
        delay(50.0).await;
    });
    let expected = [("wait.count", 1.0), ("service.sum", 5.0), ("interrupted.sum", 3.0)];
    for (name, value) in expected {
        check_outputs(&report, &[(&format!("desk.lease.{name}"), value)]);
    }
}

#[test]
fn every_way_of_working_stands_still_while_the_resource_is_down() {
    let day = || Shifts::new([(8.0, 1), (16.0, 0), (99.0, 1)]);
    type Setup = fn(Resource, Shifts) -> Resource;
    let cases: [(Setup, f64, &str); 5] = [
        (|it, _| it.breakdowns(Breakdowns::by_busy_time(10.0, 5.0)), 95.0, "done@140"),
        (|it, _| it.breakdowns(Breakdowns::by_busy_time(10.0, 5.0)), 10.0, "done@10"),
        (|it, day| it.shifts(day.preempt(Preempt::Resume)), 10.0, "done@26"),
        (|it, day| it.shifts(day.preempt(Preempt::Restart)), 10.0, "done@34"),
        (|it, day| it.shifts(day), 10.0, "done@10"),
    ];
    for way in WAYS {
        for (setup, work, expected) in cases {
            check(expected, async {
                work_by(way, &setup(Resource::new("it", 1), day()), work).await
            });
        }
        check("done@30", async {
            let machine = Resource::new("machine", 1);
            at!(5.0, [machine], {
                let _down = machine.take_down();
                assert_eq!(machine.busy(), 0);
                delay(10.0).await;
            });
            work_by(way, &machine, 20.0).await;
        });
        // A job from 6 is stopped at 10, and starts again at 13.
        report_of(Simulation::new().until(20.0), "done@18", async {
            let machine = Resource::new("machine", 1);
            let machine = machine.breakdowns(Breakdowns::by_clock(10.0, 3.0).restart());
            delay(6.0).await;
            work_by(way, &machine, 5.0).await;
        });
    }
}

#[test]
fn a_breakdown_lets_no_better_request_past_work_in_hand() {
    for way in WAYS {
        check("done@7 urgent@8", async {
            let machine =
                Resource::new("machine", 1).breakdowns(Breakdowns::by_busy_time(4.0, 1.0));
            waiter!("urgent", 1.0, [machine], machine.serve(1.0).priority(-1));
            work_by(way, &machine, 6.0).await;
        });
    }
}

#[test]
fn timeouts_fixed_times_and_the_one_who_takes_it_down_run_on() {
    check("timeout@3 until@4 own@6 later@8", async {
        let machine = Resource::new("machine", 2);
        at!(0.0, [machine], {
            let _claim = machine.seize().await;
            assert_eq!(timeout(3.0, delay(2.0)).await, Err(Elapsed));
            note("timeout");
            delay_until(4.0).await;
            note("until");
            delay(2.0).await;
            note("later");
        });
        let _claim = machine.seize().await;
        delay(1.0).await;
        let _down = machine.take_down();
        delay(5.0).await;
        note("own");
    });
}

#[test]
fn a_process_stands_still_until_all_that_it_holds_are_up() {
    check("done@16", async {
        let (left, right) = (Resource::new("left", 1), Resource::new("right", 1));
        for (machine, from) in [(&left, 1.0), (&right, 3.0)] {
            at!(from, [machine], {
                let _down = machine.take_down();
                delay(4.0).await;
            });
        }
        let _claims = seize_all([left.seize(), right.seize()]).await;
        join(delay(10.0), delay(5.0)).await;
        note("done");
    });
}

#[test]
fn a_claim_that_is_handed_on_stops_its_new_holder_or_is_an_error() {
    let model = async |adopts: bool| {
        let press = Resource::new("press", 1).breakdowns(Breakdowns::by_busy_time(3.0, 2.0));
        let claim = press.seize().await;
        spawn(async move {
            if adopts {
                claim.adopt();
            }
            delay(4.0).await;
            drop(claim);
            note("job");
        });
        delay(4.0).await;
        note("giver");
    };
    check("giver@4 job@6", model(true));
    let error = run(model(false)).unwrap_err().to_string();
    assert!(error.contains("claim.adopt()") && error.contains("downtime.rs"), "{error}");
    notes();
    check("giver@4", async {
        let press = Resource::new("press", 1).breakdowns(Breakdowns::by_busy_time(3.0, 2.0));
        let claim = press.seize().await;
        claim.disown();
        delay(4.0).await;
        note("giver");
    });
}

#[test]
fn a_job_that_holds_its_own_repair_crew_is_a_deadlock() {
    let error = run(async {
        let crew = Resource::new("crew", 1);
        let failures = Breakdowns::by_busy_time(3.0, 2.0).repaired_by(&crew);
        let press = Resource::new("press", 1).breakdowns(failures);
        let _claims = seize_all([press.seize(), crew.seize()]).await;
        delay(9.0).await;
    });
    let error = error.unwrap_err().to_string();
    assert!(
        error.contains("deadlock") && error.contains("for Resource `press` since 3"),
        "{error}"
    );
}

#[test]
fn a_grant_that_was_not_taken_before_the_resource_went_down_is_still_a_wait() {
    let report = report("next@8", async {
        let press = Resource::new("press", 1);
        waiter!("next", 1.0, [press], press.serve(1.0));
        press.serve(2.0).await;
        let _down = press.take_down();
        delay(5.0).await;
    });
    check_outputs(&report, &[("press.wait.max", 6.0), ("press.interrupted.sum", 0.0)]);
}

#[test]
fn a_victim_that_is_paused_or_not_polled_leaves_no_unit_idle() {
    for pauses_first in [true, false] {
        check("other@11", async {
            let machines = Resource::new("machines", 2);
            let job = at!(0.0, [machines], machines.serve(10.0).preemptible(Preempt::Resume).await);
            waiter!("other", 0.0, [machines], machines.serve(10.0).preemptible(Preempt::Resume));
            delay(1.0).await;
            let early = pauses_first.then(|| job.pause());
            let _down = machines.take_down();
            early.unwrap_or_else(|| job.pause());
            delay(1.0).await;
        });
    }
    check("next@4", async {
        let beds = Resource::new("beds", 2);
        at!(0.0, [beds], {
            let mut stay = beds.serve(10.0).preemptible(Preempt::Resume);
            _ = timeout(1.0, &mut stay).await;
            delay(50.0).await;
            stay.await;
        });
        delay(2.0).await;
        beds.serve(1.0).units(2).priority(-1).await;
        beds.serve(1.0).await;
        note("next");
    });
}

#[test]
fn a_job_that_was_granted_while_paused_does_not_start_in_a_closed_shift() {
    let day = || Shifts::new([(8.0, 1), (16.0, 0), (8.0, 1)]);
    for way in WAYS {
        for shifts in [day(), day().preempt(Preempt::Resume)] {
            check("done@28", async {
                let machine = Resource::new("machine", 0).shifts(shifts);
                at!(0.0, [machine], machine.serve(5.0).await);
                let job = at!(0.0, [machine], work_by(way, &machine, 4.0).await);
                delay(1.0).await;
                job.pause();
                delay(9.0).await;
                job.resume();
            });
        }
    }
}

#[test]
fn a_victim_learns_who_evicted_it_and_a_request_may_evict_nobody() {
    check("evicted@3 polite@4", async {
        let desk = Resource::new("desk", 1).discipline(Discipline::FirstFit);
        let lease = desk.seize().tag("mine").preemptible().await;
        waiter!("polite", 1.0, [desk], desk.seize().priority(-9).without_evicting());
        let urgent = at!(3.0, [desk], desk.serve(1.0).priority(-1).await);
        assert_eq!(desk.holders()[0].request.tag(), Some(&"mine"));
        assert_eq!(lease.during(delay(9.0)).await, Err(Preempted));
        note("evicted");
        let eviction = lease.eviction().unwrap();
        assert_eq!((eviction.time, eviction.by.unwrap().process), (3.0, urgent.id()));
        yield_now().await;
        assert_eq!(Vec::from_iter(desk.holders().iter().map(|it| it.process)), [Some(urgent.id())]);
    });
}

#[test]
fn a_claim_that_a_shift_stopped_goes_on_before_a_request_that_needs_what_it_holds() {
    check("done@26 urgent@26", async {
        let day = Shifts::new([(8.0, 1), (16.0, 0), (8.0, 1)]).preempt(Preempt::Resume);
        let (nurse, room) = (Resource::new("nurse", 0).shifts(day), Resource::new("room", 1));
        waiter!(
            "urgent",
            1.0,
            [nurse, room],
            seize_all([nurse.seize().priority(-1), room.seize()])
        );
        let _claims = seize_all([nurse.seize(), room.seize()]).await;
        delay(10.0).await;
        note("done");
    });
}
