//! Work that is stopped: by a better request, the end of a shift, or a breakdown.

use dwell::prelude::*;

use crate::support::*;

#[test]
fn only_a_lease_of_a_worse_priority_is_evicted() {
    check("held@5 urgent@5 held@15 equal@15", async {
        let desk = Resource::new("desk", 1);
        waiter!("held", 0.0, [desk], desk.serve(5.0).priority(9));
        waiter!("urgent", 1.0, [desk], desk.seize().priority(-9));
        waiter!("held", 10.0, [desk], desk.serve(5.0).preemptible(Preempt::Resume));
        waiter!("equal", 11.0, [desk], desk.seize());
    });
}

#[test]
fn the_worst_priority_is_evicted_before_the_newest() {
    check("0=Err(Preempted)@5 2=Err(Preempted)@6 1=Ok(())@21", async {
        let pool = Resource::new("pool", 3);
        for (time, priority) in [(0.0, 2), (1.0, 1), (2.0, 1)] {
            let work = 20.0;
            getter!(
                time,
                time,
                [pool],
                pool.seize().priority(priority).preemptible().await.during(delay(work))
            );
        }
        for time in [5.0, 6.0] {
            at!(time, [pool], pool.serve(9.0).await);
        }
    });
}

#[test]
fn a_victim_keeps_its_place_and_its_work_through_several_evictions() {
    let report = report("victim@14 behind@15", async {
        let desk = Resource::new("desk", 1);
        waiter!("victim", 0.0, [desk], desk.serve(10.0).preemptible(Preempt::Resume));
        waiter!("behind", 1.0, [desk], desk.serve(1.0));
        for (time, work) in [(2.0, 3.0), (6.0, 1.0), (8.0, 0.0)] {
            at!(time, [desk], desk.serve(work).priority(-1).await);
        }
    });
    check_outputs(&report, &[("desk.preemptions", 3.0), ("desk.utilization", 1.0)]);
}

#[test]
fn nobody_behind_a_victim_gets_the_units_that_its_eviction_left_over() {
    check("victim@11 behind@11", async {
        let pool = Resource::new("pool", 2);
        waiter!("victim", 0.0, [pool], pool.serve(10.0).units(2).preemptible(Preempt::Resume));
        waiter!("behind", 1.0, [pool], pool.seize());
        at!(2.0, [pool], pool.serve(1.0).priority(-1).await);
    });
}

#[test]
fn a_victim_that_is_aborted_before_it_runs_holds_up_nobody() {
    check("behind@2", async {
        let pool = Resource::new("pool", 2);
        let victim = at!(0.0, [pool], pool.serve(9.0).units(2).preemptible(Preempt::Resume).await);
        waiter!("behind", 1.0, [pool], pool.seize());
        delay(2.0).await;
        let _claim = pool.seize().priority(-1).await;
        victim.abort();
        delay(1.0).await;
    });
}

#[test]
fn work_that_ends_at_the_instant_of_an_eviction_is_complete() {
    let report = report("low@5", async {
        let desk = Resource::new("desk", 1);
        at!(5.0, [desk], desk.serve(1.0).priority(-1).await);
        waiter!("low", 0.0, [desk], desk.serve(5.0).preemptible(Preempt::Restart));
    });
    check_outputs(&report, &[("desk.preemptions", 0.0)]);
}

#[test]
fn paused_work_that_is_evicted_when_it_would_have_ended_is_not_complete() {
    let report = report("low@9", async {
        let desk = Resource::new("desk", 1);
        let low = waiter!("low", 0.0, [desk], desk.serve(5.0).preemptible(Preempt::Resume));
        at!(5.0, [desk], desk.serve(1.0).priority(-1).await);
        delay(1.0).await;
        low.pause();
        delay(3.0).await;
        low.resume();
    });
    check_outputs(&report, &[("desk.preemptions", 1.0)]);
}

#[test]
fn a_paused_victim_holds_up_nobody_whom_it_would_not_in_line() {
    check("other@4", async {
        let pool = Resource::new("pool", 2).discipline(Discipline::FirstFit);
        let victim = at!(0.0, [pool], pool.serve(9.0).units(2).preemptible(Preempt::Resume).await);
        at!(2.0, [pool], pool.serve(50.0).priority(-1).await);
        waiter!("other", 3.0, [pool], pool.serve(1.0));
        delay(1.0).await;
        victim.pause();
    });
}

#[test]
fn a_lease_is_renewed_in_its_old_place() {
    check("renewed@5 behind@5", async {
        let desk = Resource::new("desk", 1);
        waiter!("behind", 1.0, [desk], desk.seize());
        at!(2.0, [desk], desk.serve(3.0).priority(-1).await);
        let lease = desk.seize().preemptible().await.renew().await;
        delay(3.0).await;
        assert!(lease.is_preempted() && lease.during(async {}).await == Err(Preempted));
        let lease = lease.renew().await;
        assert_eq!(lease.during(async { note("renewed") }).await, Ok(()));
    });
}

fn day() -> Shifts {
    Shifts::new([(8.0, 1), (16.0, 0)])
}

#[test]
fn work_in_hand_at_the_end_of_a_shift_finishes_resumes_or_restarts() {
    for (shifts, expected) in [
        (day(), "first@11 next@25"),
        (day().preempt(Preempt::Resume), "first@27 next@28"),
        (day().preempt(Preempt::Restart), "first@29 next@30"),
    ] {
        report_of(Simulation::new().until(48.0), expected, async {
            let desk = Resource::new("desk", 9).shifts(shifts.repeat());
            waiter!("first", 6.0, [desk], desk.serve(5.0));
            waiter!("next", 7.0, [desk], desk.serve(1.0));
        });
    }
}

#[test]
fn no_work_starts_at_closing_time_and_work_that_ends_then_is_complete() {
    report_of(Simulation::new().until(48.0), "first@8 next@25", async {
        let desk = Resource::new("desk", 0).shifts(day().repeat().preempt(Preempt::Restart));
        waiter!("first", 0.0, [desk], desk.serve(8.0));
        waiter!("next", 0.0, [desk], desk.serve(1.0));
    });
}

#[test]
fn a_schedule_counts_from_its_call_and_its_last_capacity_stays() {
    check("0@3 2@4 1@6 1@99", async {
        delay(3.0).await;
        let desk = Resource::new("desk", 9).shifts(Shifts::new([(1.0, 0), (2.0, 2), (1.0, 1)]));
        for time in [3.0, 4.0, 6.0, 99.0] {
            delay_until(time).await;
            note(desk.capacity());
        }
    });
}

#[test]
fn a_schedule_can_close_after_its_last_shift() {
    check("first@9 0@9", async {
        let desk = Resource::new("desk", 0).shifts(Shifts::new([(8.0, 1)]).then_close());
        waiter!("too late", 8.0, [desk], desk.seize());
        desk.serve(9.0).await;
        note("first");
        note(desk.capacity());
    });
}

#[test]
fn guards_nest_and_the_time_down_is_reported() {
    let report = report_of(Simulation::new().until(10.0), "lease=Err(Preempted)@1 next@5", async {
        let press = Resource::new("press", 1);
        getter!("lease", 0.0, [press], press.seize().preemptible().await.during(delay(9.0)));
        waiter!("next", 2.0, [press], press.seize().units(2).priority(-1));
        for time in [1.0, 2.0] {
            at!(time, [press], {
                let _down = press.take_down();
                delay(3.0).await;
            });
        }
        delay(3.0).await;
        press.set_capacity(2);
        assert_eq!((press.is_down(), press.capacity()), (true, 0));
    });
    check_outputs(&report, &[("press.downtime", 4.0), ("press.availability", 0.6)]);
}

#[test]
fn breakdowns_count_clock_time_or_busy_time() {
    // Jobs of 6 come at 0 and 9. The press fails after 10, for 3.
    for (breakdowns, expected, downtime) in [
        (Breakdowns::by_clock(10.0, 3.0), "0@6 9@18", 6.0),
        (Breakdowns::by_clock(10.0, 3.0).restart(), "0@6 9@19", 6.0),
        (Breakdowns::by_busy_time(10.0, 3.0), "0@6 9@18", 3.0),
        (Breakdowns::by_busy_time(10.0, 3.0).restart(), "0@6 9@22", 3.0),
    ] {
        let report = report_of(Simulation::new().until(30.0), expected, async {
            let press = Resource::new("press", 1).breakdowns(breakdowns);
            for time in [0.0, 9.0] {
                waiter!(time, time, [press], press.serve(6.0));
            }
        });
        check_outputs(&report, &[("press.downtime", downtime), ("press.preemptions", 1.0)]);
    }
}

#[test]
fn a_repair_waits_for_its_crew_or_takes_it_from_other_work() {
    for (priority, expected) in [(0, "chore@8 job@12"), (-1, "job@7 chore@10")] {
        check(expected, async {
            let crew = Resource::new("crew", 1);
            let failures = Breakdowns::by_busy_time(3.0, 2.0).repaired_by(&crew).priority(priority);
            let press = Resource::new("press", 1).breakdowns(failures);
            waiter!("chore", 0.0, [crew], crew.serve(8.0).preemptible(Preempt::Resume));
            waiter!("job", 0.0, [press], press.serve(5.0));
        });
    }
}
