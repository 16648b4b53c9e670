//! Pools: their members, setups, batches, downtime, rotas and states.

use dwell::prelude::*;
use futures::future::join3;

use crate::support::*;

/// The same requests to a resource and to a numbered pool, with every option that both have.
macro_rules! mixed_load {
    ($place:expr, $variant:expr) => {
        async {
            let disciplines = [
                Discipline::Priority,
                Discipline::FirstFit,
                Discipline::Random,
                Discipline::LastCome,
            ];
            let mut place = $place.discipline(disciplines[$variant % 4].clone()).target(1.0);
            let shifts = Shifts::new([(7.0, 4), (3.0, 1), (5.0, 3)]).repeat();
            place = match $variant / 4 {
                0 => place,
                1 => place.shifts(shifts),
                _ => place.shifts(shifts.preempt(Preempt::Restart)),
            };
            Arrivals::gaps("jobs", Exponential::mean(0.6)).spawn(async move || {
                let own = Stream::for_entity("job");
                let (time, priority) =
                    (own.draw(&Exponential::mean(1.0)), (own.uniform() * 3.0) as i32);
                let units = 1 + usize::from(own.uniform() < 0.2);
                let (serve, seize) =
                    (|| place.serve(time).units(units), || place.seize().units(units));
                match (own.uniform() * 5.0) as u8 {
                    0 => serve().priority(priority).class("plain").await,
                    1 => serve().priority(priority).preemptible(Preempt::Resume).await,
                    2 => _ = serve().balk_at(2).await,
                    3 => _ = seize().priority(2).preemptible().await.during(delay(time)).await,
                    _ => {
                        if let Ok(_held) = timeout(1.5, seize()).await {
                            delay(time).await;
                        }
                    }
                }
            });
        }
    };
}

#[test]
fn a_numbered_pool_gives_the_figures_of_a_resource() {
    let simulation = Simulation::new().warm_up(10.0).until(300.0);
    for variant in 0..12_usize {
        let resource =
            simulation.clone().run(mixed_load!(Resource::new("desk", 4), variant)).unwrap();
        let pool = simulation.clone().run(mixed_load!(Pool::numbered("desk", 4), variant)).unwrap();
        assert!(resource.get("desk.preemptions") > Some(0.0));
        for (name, value) in resource.outputs() {
            assert_eq!(pool.get(&name), Some(value), "{name} of variant {variant}");
        }
        assert!((total_share(&pool, "desk") - 1.0).abs() < 1e-12);
    }
}

fn total_share(report: &Report, name: &str) -> f64 {
    let thing = report.things().find(|thing| thing.name() == name).unwrap();
    thing.parts().filter_map(|part| report.get(&format!("{}.share", part.name()))).sum()
}

#[test]
fn a_request_that_no_free_member_matches_holds_up_nobody() {
    check("en@1 fr@5", async {
        let agents = Pool::new("agents", ["en", "fr"]);
        at!(0.0, [agents], agents.serve(5.0).matching(|&it| it == "fr").await);
        waiter!("fr", 0.5, [agents], agents.seize().matching(|&it| it == "fr").priority(-1));
        waiter!("en", 1.0, [agents], agents.seize());
    });
}

#[test]
fn a_lone_request_is_ranked_under_any_discipline() {
    for discipline in [Discipline::FirstCome, Discipline::FirstFit, Discipline::Random] {
        complete(async {
            let calls = std::rc::Rc::new(std::cell::Cell::new(0));
            let counted = calls.clone();
            let rank = move |_: &Waiting, _: MemberRef<()>| counted.update(|calls| calls + 1);
            let pool = Pool::numbered("pool", 1).discipline(discipline).rank(rank);
            futures::future::join(pool.serve(1.0), pool.serve(1.0)).await;
            assert_eq!(calls.get(), 1);
        });
    }
}

#[test]
fn each_rule_chooses_its_member() {
    for (rule, expected) in [(Choose::InOrder, 0), (Choose::LongestIdle, 2), (Choose::LeastBusy, 1)]
    {
        complete(async {
            let pool = Pool::new("pool", 0..3).choose(rule);
            for (member, time) in [(2, 5.0), (1, 1.0), (0, 3.0)] {
                pool.serve(time).matching(move |&it| it == member).await;
            }
            assert_eq!(*pool.seize().await, expected);
        });
    }
    complete(async {
        let (pool, mut counts) = (Pool::numbered("pool", 3).choose(Choose::Random), [0; 3]);
        for _ in 0..900 {
            counts[pool.seize().await.index()] += 1;
        }
        // Four standard deviations of a binomial count.
        assert!(counts.iter().all(|count| (243..=357).contains(count)), "{counts:?}");
    });
}

#[test]
fn a_match_is_asked_once_for_each_candidate() {
    complete(async {
        let (pool, calls) = (Pool::new("pool", 0..100), std::rc::Rc::new(std::cell::Cell::new(0)));
        let last = pool.seize().matching(|&it| it == 99).await;
        for _ in 0..50 {
            let (pool, calls) = (pool.clone(), calls.clone());
            let is_last = move |&it: &i32| (calls.update(|calls| calls + 1), it == 99).1;
            spawn(async move { pool.serve(1.0).matching(is_last).await });
        }
        yield_now().await;
        assert_eq!(calls.take(), 50 * 99);
        drop(last);
        delay(100.0).await;
        assert_eq!(calls.take(), 50);
    });
}

#[test]
fn a_setup_comes_before_the_work_and_stands_still_while_its_member_is_down() {
    let report = report("a@3 b@11 b@12", async {
        let press =
            Pool::numbered("press", 1).setups(|from, _| if from.is_some() { 4.0 } else { 2.0 });
        at!(4.0, [press], {
            let _down = press.member(0).take_down();
            delay(3.0).await;
        });
        for family in ["a", "b", "b"] {
            press.serve(1.0).family(family).await;
            note(family);
        }
    });
    let shares = [("setup", 6.0), ("working", 3.0), ("down", 3.0), ("idle", 0.0)];
    shares.into_iter().for_each(|(state, time)| {
        check_outputs(&report, &[(&format!("press.{state}.time"), time)])
    });
    check_outputs(
        &report,
        &[("press.service.sum", 9.0), ("press.interrupted.sum", 3.0), ("press.wait.max", 0.0)],
    );
}

#[test]
fn a_request_gets_a_member_that_is_set_up_and_an_abandoned_setup_is_lost() {
    check("1@10 0@10 None@12 0@17", async {
        let pool = Pool::numbered("pool", 2).setups(|_, _| 5.0);
        for family in ["a", "b"] {
            pool.serve(0.0).family(family).await;
        }
        note(pool.seize().family("b").await.index());
        note(pool.seize().family("a").await.index());
        let _other = pool.seize().family("b").await;
        assert!(timeout(2.0, pool.seize().family("c")).await.is_err());
        note(format!("{:?}", pool.member(0).family()));
        note(pool.seize().family("c").await.index());
    });
}

#[test]
fn evicted_work_pays_for_a_new_setup() {
    check("urgent@7 routine@17", async {
        let press = Pool::numbered("press", 1).setups(|_, _| 2.0);
        waiter!(
            "routine",
            0.0,
            [press],
            press.serve(10.0).family("a").preemptible(Preempt::Resume)
        );
        waiter!("urgent", 4.0, [press], press.serve(1.0).family("b").priority(-1));
    });
}

#[test]
fn a_batch_is_of_one_family_and_keeps_its_member_busy_once() {
    let report = report("a@6 a@6 a@6 b@25 a@30", async {
        let oven = Pool::numbered("oven", 1).batches(Batches::new(2..=3).wait_at_most(20.0));
        for (lag, family) in [(0.0, "b"), (1.0, "a"), (1.0, "a"), (1.0, "a"), (1.0, "a")] {
            waiter!(family, lag, [oven], oven.serve(5.0).family(family));
        }
    });
    check_outputs(
        &report,
        &[("oven.busy.max", 1.0), ("oven.utilization", 0.5), ("oven.service.count", 5.0)],
    );
    check_outputs(&report, &[("oven.wait.sum", 20.0 + 24.0), ("oven.working.share", 0.5)]);
}

#[test]
fn a_batch_takes_the_time_of_its_first_and_stops_together() {
    let report = report("first@7 second@7 held@11 held@11", async {
        let oven = Pool::numbered("oven", 1)
            .batches(2..=2)
            .breakdowns(Breakdowns::by_busy_time(1e3, 2.0).first_at(1.0));
        waiter!("first", 0.0, [oven], oven.serve(5.0));
        waiter!("second", 0.0, [oven], oven.serve(9.0));
        for time in [4.0, 8.0] {
            waiter!("held", 1.0, [oven], async { oven.seize().await.work(time).await });
        }
    });
    check_outputs(
        &report,
        &[("oven.preemptions", 2.0), ("oven.working.time", 9.0), ("oven.down.time", 2.0)],
    );
}

#[test]
fn a_batch_that_has_gone_in_leaves_no_timer_behind() {
    let report = report("", async {
        let oven = Pool::numbered("oven", 1).batches(Batches::new(2..=2).wait_at_most(99.0));
        at!(1.0, [oven], oven.serve(1.0).await);
        oven.serve(1.0).await;
        assert!(timeout(1.0, oven.serve(1.0)).await.is_err());
    });
    assert_eq!(report.end_time(), 3.0);
}

#[test]
fn maintenance_lets_the_job_finish_and_causes_take_turns() {
    let report = report_of(Simulation::new().until(20.0), "first@6 second@10", async {
        let every =
            |name, time| Breakdowns::every(100.0, time).first_at(2.0).after_job().named(name);
        let tool =
            Pool::numbered("tool", 1).breakdowns(every("oil", 1.0)).breakdowns(every("clean", 2.0));
        waiter!("first", 0.0, [tool], tool.serve(6.0));
        waiter!("second", 1.0, [tool], tool.serve(1.0));
    });
    check_outputs(&report, &[("tool.down.oil.time", 1.0), ("tool.down.clean.share", 0.1)]);
    check_outputs(&report, &[("tool.availability", 0.85), ("tool.preemptions", 0.0)]);
}

#[test]
fn a_resource_drains_before_maintenance() {
    let report = report_of(Simulation::new().until(20.0), "late@9", async {
        let tools = Resource::new("tools", 2)
            .breakdowns(Breakdowns::by_count(1, 3.0).after_job().named("pm"));
        at!(0.0, [tools], tools.serve(1.0).await);
        at!(0.0, [tools], tools.serve(5.0).await);
        // The second job has used up a second count.
        waiter!("late", 2.0, [tools], async {
            (tools.until_down().await, delay(1.0).await, tools.until_up().await, delay(1.0).await)
        });
    });
    check_outputs(&report, &[("tools.down.pm.time", 6.0), ("tools.preemptions", 0.0)]);
}

#[test]
fn members_fail_one_by_one() {
    let report = report_of(Simulation::new().until(10.0), "down@2 up@3 0@5 1@5", async {
        let failures = Breakdowns::by_clock(100.0, 1.0).first_at(2.0).staggered(1.5);
        let tools = Pool::numbered("tools", 2).breakdowns(failures).measure_members();
        for _ in 0..2 {
            at!(0.0, [tools], {
                let tool = tools.seize().await;
                delay(4.0).await;
                note(tool.index());
            });
        }
        tools.member(0).until_down().await;
        assert_eq!((tools.busy(), tools.capacity(), tools.is_down()), (1, 1, false));
        note("down");
        tools.member(0).until_up().await;
        note("up");
    });
    check_outputs(
        &report,
        &[("tools.availability", 0.9), ("tools.1.down.share", 0.1), ("tools.0.working.time", 4.0)],
    );
    assert!((total_share(&report, "tools.1") - 1.0).abs() < 1e-12);
    assert_eq!(report.get("tools.stopped.share"), None);
}

#[test]
fn a_state_that_the_others_leave_no_time_for_has_exactly_none() {
    let report = Simulation::new().until(1_000.0).run(async {
        let tools = Pool::numbered("tools", 3).setups(|_, _| 0.1);
        Arrivals::gaps("jobs", Exponential::mean(0.07))
            .spawn(async move || drop(tools.seize().family(now().to_string()).await));
    });
    assert_eq!(report.unwrap().get("tools.working.time"), Some(0.0));
}

#[test]
fn relief_starts_on_time_while_the_one_who_leaves_finishes() {
    let report = report_of(Simulation::new().until(24.0), "night@13 day@15", async {
        let nurses = Pool::new("nurses", ["day", "night"]);
        nurses.member(0).shifts(Shifts::new([(12.0, 1), (12.0, 0)]).repeat());
        nurses.member(1).shifts(Shifts::new([(12.0, 0), (12.0, 1)]).repeat());
        for (lag, time) in [(10.0, 5.0), (11.0, 1.0)] {
            at!(lag, [nurses], {
                let nurse = nurses.seize().await;
                delay(time).await;
                note(*nurse);
            });
        }
    });
    check_outputs(&report, &[("nurses.overtime", 3.0), ("nurses.utilization", 6.0 / 27.0)]);
    check_outputs(&report, &[("nurses.off_shift.time", 21.0), ("nurses.idle.time", 21.0)]);
}

#[test]
fn a_shift_that_pre_empts_hands_the_work_to_another_member() {
    check("1@5", async {
        let pair = Pool::numbered("pair", 2);
        pair.member(0).shifts(Shifts::new([(2.0, 1), (1.0, 0)]).preempt(Preempt::Resume));
        pair.member(1).shifts(Shifts::new([(3.0, 0), (1.0, 1)]));
        let member = pair.seize().await;
        delay(4.0).await;
        note(member.index());
    });
}

#[test]
fn a_break_waits_for_the_job_and_is_not_taken_off_shift() {
    let report = report_of(Simulation::new().until(20.0), "first@5 second@8", async {
        let clerk = Pool::numbered("clerk", 1).breaks(Breaks::every(10.0, 2.0).first_at(3.0));
        clerk.member(0).shifts(Shifts::new([(10.0, 1), (10.0, 0)]));
        waiter!("first", 0.0, [clerk], clerk.serve(5.0));
        waiter!("second", 1.0, [clerk], clerk.serve(1.0));
    });
    check_outputs(
        &report,
        &[("clerk.break.time", 2.0), ("clerk.utilization", 0.75), ("clerk.wait.count", 2.0)],
    );
    assert_eq!(report.get("clerk.downtime"), None);
}

#[test]
fn a_member_is_blocked_while_its_process_waits_for_something_else() {
    let report = report("", async {
        let (beds, porter) = (Pool::numbered("beds", 1), Resource::new("porter", 1));
        at!(0.0, [porter], porter.serve(5.0).await);
        let bed = beds.seize().await;
        delay(2.0).await;
        // It waits for 3, and then works for 1.
        timeout(50.0, porter.serve(1.0)).await.unwrap();
        race(delay(4.0), Signal::new("never").wait()).await;
        bed.disown();
        delay(2.0).await;
        bed.adopt();
        delay(3.0).await;
    });
    check_outputs(&report, &[("beds.blocked.time", 5.0), ("beds.working.time", 10.0)]);
}

#[test]
fn each_member_that_a_process_still_holds_is_blocked_with_it() {
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let report = report("", async move {
            let pools = ["a", "b", "c"].map(|name| Pool::numbered(name, 1));
            let mut held = Vec::new();
            for pool in &pools {
                held.push(Some(pool.seize().await));
            }
            for at in order {
                assert!(timeout(1.0, Signal::new("never").wait()).await.is_err());
                held[at] = None;
            }
        });
        for (time, at) in [1.0, 2.0, 3.0].into_iter().zip(order) {
            check_outputs(&report, &[(&format!("{}.blocked.time", ["a", "b", "c"][at]), time)]);
        }
    }
}

#[test]
fn a_member_that_is_set_up_is_blocked_until_the_other_of_its_request_is() {
    for (first, second) in [(2.0, 5.0), (5.0, 2.0)] {
        let report = report("", async move {
            let pool = |name, time| Pool::numbered(name, 1).setups(move |_, _| time);
            let (a, b) = (pool("a", first), pool("b", second));
            let _both = seize_all([a.seize().family("x"), b.seize().family("x")]).await;
            delay(1.0).await;
        });
        let quicker = if first < second { "a" } else { "b" };
        check_outputs(&report, &[("a.setup.time", first), ("b.setup.time", second)]);
        check_outputs(&report, &[("a.working.time", 1.0), ("b.working.time", 1.0)]);
        check_outputs(&report, &[(&format!("{quicker}.blocked.time"), 3.0)]);
    }
}

#[test]
fn a_request_moves_to_another_line_and_keeps_its_arrival() {
    let report = report("moved@5 later@6", async {
        let (near, far) = (Resource::new("near", 0), Pool::numbered("far", 1));
        at!(0.0, [far], far.serve(4.0).await);
        waiter!("later", 1.0, [far], far.serve(1.0));
        let mut request = near.serve(1.0).class("mover");
        assert!(timeout(2.0, &mut request).await.is_err());
        request.move_to(&far).await;
        note("moved");
    });
    check_outputs(
        &report,
        &[("far.mover.wait.sum", 4.0), ("far.wait.count", 3.0), ("near.abandoned", 0.0)],
    );
    check_outputs(&report, &[("near.queue.mean", 2.0 / 6.0), ("far.queue.mean", 6.0 / 6.0)]);
}

#[test]
fn a_backdated_request_counts_its_whole_wait() {
    let report = report("", async {
        let desk = Resource::new("desk", 1);
        join3(
            desk.serve(1.0).since(-2.0),
            desk.serve(1.0).since(-5.0),
            desk.serve(4.0).since(-9.0),
        )
        .await;
    });
    check_outputs(&report, &[("desk.wait.sum", 2.0 + 10.0 + 10.0), ("desk.queue.max", 2.0)]);
}

#[test]
fn one_request_takes_a_member_with_a_resource_or_from_either_pool() {
    check("fr@4 1@4", async {
        let (agents, booths) =
            (Pool::new("agents", ["en", "fr"]).setups(|_, _| 1.0), Resource::new("booths", 1));
        at!(0.0, [booths], booths.serve(3.0).await);
        yield_now().await;
        let french = agents.seize().matching(|&it| it == "fr").family("calls");
        let (agent, _booth) = seize_all((french, booths.seize())).await;
        note(*agent);
        let others = Pool::new("others", ["fr"]);
        let either = [&agents, &others].map(|pool| pool.seize().matching(|&it| it == "fr"));
        note(seize_any(Choose::InOrder, either).await.0);
    });
}

#[test]
fn what_can_never_be_granted_is_explained() {
    let report = report("", async {
        let agents = Pool::new("agents", ["en"]);
        at!(0.0, [agents], agents.serve(1.0).matching(|&it| it == "de").await);
        at!(0.0, [agents], agents.serve(1.0).family("x").batch(3..=4).await);
    });
    let notices = Vec::from_iter(report.notices().iter().map(|it| it.message.as_str()));
    assert!(
        notices[0].contains("1 of Pool `agents`, which has no member that matches"),
        "{notices:?}"
    );
    assert!(
        notices[1].contains("whose batch `x` has only 1 of the 3 that it needs"),
        "{notices:?}"
    );
}

#[test]
fn a_deadlock_over_members_is_found_beside_idle_ones() {
    let error = run(async {
        let tools = Pool::new("tools", 0..3);
        for (first, second) in [(0, 1), (1, 0)] {
            at!(0.0, [tools], {
                let _first = tools.seize().matching(move |&it| it == first).await;
                delay(1.0).await;
                let _second = tools.seize().matching(move |&it| it == second).await;
            });
        }
    });
    let error = error.unwrap_err().to_string();
    assert!(error.contains("deadlock") && error.contains("for Pool `tools` since 1"), "{error}");
}

#[test]
fn impossible_settings_are_refused() {
    let (least, most) = (3, 2);
    check_misuse("could never fill", async {
        drop(Pool::numbered("pool", 1).batches(least..=most))
    });
    check_misuse("capacity of 3 with 2 members", async {
        Pool::numbered("pool", 2).set_capacity(3)
    });
    check_misuse("has no member 2", async { _ = Pool::numbered("pool", 2).member(2) });
    check_misuse("a member's own shifts are 1", async {
        Pool::numbered("pool", 2).member(0).shifts(Shifts::new([(1.0, 2)]));
    });
    check_misuse("finite time of zero or more, not -1", async {
        Pool::numbered("pool", 1).setups(|_, _| -1.0).serve(1.0).family("a").await;
    });
    check_misuse("cannot be pre-emptible", async {
        Pool::numbered("pool", 1).batches(1..=2).serve(1.0).preemptible(Preempt::Resume).await;
    });
    check_misuse("must be finite and not negative, but is -1", async {
        drop(FairShare::new("cpu", -1.0))
    });
    check_misuse("is listed twice", async {
        let link = FairShare::new("link", 1.0);
        share_all([&link, &link], 1.0).await;
    });
}

#[test]
fn work_on_a_share_with_no_rate_is_explained() {
    let report = report("", async { FairShare::new("link", 0.0).work(1.0).await });
    assert_eq!(
        report.notices()[0].message,
        "1 process is still waiting for work on FairShare `link`"
    );
}
