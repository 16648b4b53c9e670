//! What happens in one instant depends neither on rounding, nor on what was made first.

use dwell::prelude::*;

use crate::support::*;

#[test]
fn one_shift_ends_as_another_begins() {
    for room_first in [true, false] {
        check("", async {
            let room = || Resource::new("room", 0).shifts(Shifts::new([(8.0, 0), (8.0, 1)]));
            let nurse = || Resource::new("nurse", 0).shifts(Shifts::new([(8.0, 1)]).then_close());
            let made = if room_first { [room(), nurse()] } else { [nurse(), room()] };
            let [room, nurse] = if room_first { made } else { [made[1].clone(), made[0].clone()] };
            waiter!("both", 0.0, [room, nurse], seize_all([room.seize(), nurse.seize()]));
            waiter!("in turn", 0.0, [room, nurse], async {
                let _room = room.seize().priority(-1).await;
                nurse.seize().await
            });
        });
    }
}

#[test]
fn a_change_of_shift_comes_before_the_smallest_priority() {
    check("0@8", async {
        let early = delay(8.0).priority(i32::MIN);
        let desk = Resource::new("desk", 0).shifts(Shifts::new([(8.0, 1)]).then_close());
        early.await;
        note(desk.capacity());
    });
}

#[test]
fn resources_that_open_or_fail_together_do_so_in_no_order_of_their_making() {
    for names in [["a", "b"], ["b", "a"]] {
        let sorted = |mut made: [Resource; 2]| {
            made.sort_by_key(|it| format!("{it:?}"));
            made
        };
        check("0@8", async {
            let opens = |name| Resource::new(name, 0).shifts(Shifts::new([(8.0, 0), (8.0, 1)]));
            let [a, b] = sorted(names.map(opens));
            note(seize_any(Choose::InOrder, [a.seize(), b.seize()]).await.0);
        });
        report_of(Simulation::new().until(17.0), "a@14 b@17", async {
            let crew = Resource::new("crew", 1);
            let failures = || Breakdowns::by_clock(10.0, 3.0).repaired_by(&crew);
            let [a, b] = sorted(names.map(|name| Resource::new(name, 1).breakdowns(failures())));
            waiter!("a", 0.0, [a], a.serve(11.0));
            waiter!("b", 0.0, [b], b.serve(11.0));
        });
    }
}

#[test]
fn a_shift_holds_a_whole_number_of_jobs_in_any_unit() {
    // Seventeenths and the like are no fractions that the clock adds exactly.
    for jobs in [80, 24, 40, 17, 19, 23, 31, 997] {
        for (day, rule) in
            [8.0, 480.0, 1.0 / 3.0].into_iter().zip([None, Some(Preempt::Restart)].repeat(2))
        {
            for rule in [rule, Some(Preempt::Resume)] {
                let report = report_of(Simulation::new().until(2.0 * day), "", async {
                    let shift = Shifts::new([(day, 1)]).then_close();
                    let shift = rule.map_or(shift.clone(), |rule| shift.preempt(rule));
                    let machine = Resource::new("machine", 0).shifts(shift);
                    loop {
                        machine.serve(day / f64::from(jobs)).await;
                    }
                });
                let counts = ["wait.count", "service.count", "preemptions"];
                let counts = counts.map(|it| report.get(&format!("machine.{it}")).unwrap());
                assert_eq!(counts, [jobs.into(), jobs.into(), 0.0], "{jobs} in {day}, {rule:?}");
            }
        }
    }
}

#[test]
fn a_lease_or_claim_whose_work_ends_at_closing_is_complete() {
    let report = report("Ok(())@8 claim@8", async {
        let day = Shifts::new([(8.0, 2)]).then_close().preempt(Preempt::Restart);
        let machine = Resource::new("machine", 0).shifts(day);
        at!(1.0, [machine], {
            let _claim = machine.seize().await;
            delay(7.0).await;
            note("claim");
        });
        let lease = machine.seize().preemptible().await;
        note(format!("{:?}", lease.during(delay(8.0)).await));
    });
    check_outputs(&report, &[("machine.preemptions", 0.0), ("machine.service.sum", 15.0)]);
}

#[test]
fn a_smaller_shift_keeps_the_job_that_is_not_ending() {
    check("old@8 new@11", async {
        let day = Shifts::new([(8.0, 2), (8.0, 1)]).preempt(Preempt::Restart);
        let machine = Resource::new("machine", 0).shifts(day);
        waiter!("old", 0.0, [machine], machine.serve(8.0));
        waiter!("new", 1.0, [machine], machine.serve(10.0));
    });
}

#[test]
fn simple_fractions_add_up_exactly() {
    for (step, count) in [(0.1, 80), (1.0 / 60.0, 480), (1.0 / 3600.0, 28_800), (1.0 / 7.0, 56)] {
        let report = report_of(Simulation::new().until(8.0), "", async {
            let steps = Counter::new("steps");
            loop {
                delay(step).await;
                steps.increment();
                assert!(now() <= 8.0 - step / 2.0 || now() == 8.0);
            }
        });
        assert_eq!(report.get("steps"), Some(count.into()));
    }
}

#[test]
fn a_models_own_sum_is_not_in_the_past() {
    check("@0.8", async {
        delay(0.7).await;
        delay(0.1).await;
        delay_until(0.7 + 0.1).await;
        note("");
    });
}

#[test]
fn a_grant_at_the_deadline_wins_from_any_start() {
    let report = report("", async {
        let (desk, starts) = (Resource::new("desk", 1).target(0.3), Stream::named("starts"));
        for _ in 0..200 {
            delay(1.0 + starts.uniform()).await;
            let customer = async || {
                drop(
                    timeout(0.3, desk.seize()).await.map(|claim| after(0.1, async { drop(claim) })),
                )
            };
            join_all([(); 4].map(|()| customer())).await;
        }
    });
    check_outputs(&report, &[("desk.abandoned", 0.0), ("desk.within_target", 1.0)]);
}
