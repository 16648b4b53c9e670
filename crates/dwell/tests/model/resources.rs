//! `Resource`: disciplines, partial release, balking, and requests to several.

use dwell::prelude::*;

use crate::support::*;

/// The order of service, once the desk opens, of `a` to `d` with the priorities 1, 0, 1, 0.
fn order(replication: u64, before: Discipline, change: impl FnOnce(&Resource)) -> String {
    let model = async {
        let desk = Resource::new("desk", 0).discipline(before);
        for (name, priority) in [('a', 1), ('b', 0), ('c', 1), ('d', 0)] {
            waiter!(name, 0.0, [desk], desk.seize().priority(priority).tag(name));
        }
        delay(1.0).await;
        change(&desk);
        desk.set_capacity(1);
    };
    Simulation::new().replication(replication).run(model).unwrap();
    notes().replace("@1", "").replace(' ', "")
}

#[test]
fn each_discipline_has_its_order_even_if_it_is_set_late() {
    for (discipline, expected) in [
        (Discipline::Priority, "bdac"),
        (Discipline::FirstFit, "bdac"),
        (Discipline::FirstCome, "abcd"),
        (Discipline::LastCome, "dbca"),
        (Discipline::by(|a, b| b.tag::<char>().cmp(&a.tag::<char>())), "dcba"),
        (Discipline::by(|a, b| b.priority.cmp(&a.priority)), "acbd"),
    ] {
        assert_eq!(order(1, discipline.clone(), |_| ()), expected);
        let change = |desk: &Resource| drop(desk.clone().discipline(discipline));
        assert_eq!(order(1, Discipline::LastCome, change), expected);
    }
}

#[test]
fn the_random_discipline_is_fair_within_a_priority() {
    let orders: Vec<_> = (1..=400).map(|run| order(run, Discipline::Random, |_| ())).collect();
    let counts =
        ["bdac", "bdca", "dbac", "dbca"].map(|it| orders.iter().filter(|o| *o == it).count());
    assert_eq!(counts.iter().sum::<usize>(), 400);
    // Each is binomial, with the mean 100 and a standard deviation under 9.
    assert!(counts.iter().all(|count| count.abs_diff(100) < 36), "{counts:?}");
}

#[test]
fn a_waiter_that_is_ranked_anew_keeps_its_arrival() {
    let promote_c = |desk: &Resource| {
        let c = desk.waiters().pop().unwrap();
        assert_eq!((c.tag(), c.priority, c.units, c.since), (Some(&'c'), 1, 1, 0.0));
        assert!(desk.rerank(c.process, 0) && !desk.rerank(current_process(), 0));
    };
    assert_eq!(order(1, Discipline::Priority, promote_c), "bcda");
}

#[test]
fn a_waiter_that_is_ranked_past_a_blocked_head_is_served_at_once() {
    check("small@2", async {
        let desk = Resource::new("desk", 1);
        waiter!("large", 0.0, [desk], desk.seize().units(2));
        let small = waiter!("small", 1.0, [desk], desk.seize());
        delay(2.0).await;
        desk.rerank(small.id(), -1);
    });
}

#[test]
fn a_service_is_drawn_once_after_its_grant() {
    struct Noted;
    impl Draw for Noted {
        fn draw(&self) -> f64 {
            note("drawn");
            4.0
        }
    }
    check("drawn@1 done@8", async {
        let desk = Resource::new("desk", 0);
        at!(1.0, [desk], desk.set_capacity(1));
        at!(3.0, [desk], desk.serve(1.0).priority(-1).await);
        waiter!("done", 0.0, [desk], desk.serve(Noted).preemptible(Preempt::Restart));
    });
}

#[test]
fn a_partial_release_serves_those_who_then_fit() {
    let report = report("two@2 three@4", async {
        let pool = Resource::new("pool", 3);
        let claim = pool.seize().units(3).await;
        waiter!("two", 0.0, [pool], pool.seize().units(2));
        waiter!("three", 0.0, [pool], pool.seize().units(3));
        for (lag, units) in [(1.0, 1), (1.0, 1), (1.0, 0), (1.0, 1)] {
            delay(lag).await;
            claim.release(units);
        }
        assert_eq!(claim.units(), 0);
    });
    check_outputs(&report, &[("pool.busy.mean", 7.0 / 4.0), ("pool.service.count", 3.0)]);
}

#[test]
fn holders_finish_after_a_cut_and_a_rise_serves_at_once() {
    check("a@4 b@6 c@7 d@7.5", async {
        let pool = Resource::new("pool", 2);
        for (name, work) in [('a', 4.0), ('b', 6.0), ('c', 1.0), ('d', 1.0)] {
            waiter!(name, 0.0, [pool], pool.serve(work));
        }
        at!(1.0, [pool], pool.set_capacity(1));
        at!(6.5, [pool], pool.set_capacity(2));
    });
}

#[test]
fn a_request_balks_only_at_a_line_that_it_would_wait_in() {
    let report = report("1=Err(Balked)@0 3=Err(Balked)@0 0=Ok(())@5 2=Ok(())@10", async {
        let desk = Resource::new("desk", 1);
        for (name, limit) in [0, 0, 1, 1].into_iter().enumerate() {
            getter!(name, 0.0, [desk], desk.serve(5.0).balk_at(limit));
        }
    });
    check_outputs(
        &report,
        &[("desk.balked", 2.0), ("desk.abandoned", 0.0), ("desk.queue.max", 1.0)],
    );
}

#[test]
fn a_request_for_all_holds_none_until_it_has_all() {
    for (discipline, expected) in
        [(Discipline::Priority, "all@5 small@6"), (Discipline::FirstFit, "small@3 all@5")]
    {
        let report = report(expected, async {
            let (berth, tugs) = (Resource::new("berth", 1), Resource::new("tugs", 2));
            let tugs = tugs.discipline(discipline);
            waiter!("all", 1.0, [berth, tugs], seize_all([berth.seize(), tugs.seize().units(2)]));
            waiter!("small", 2.0, [tugs], tugs.serve(1.0));
            berth.serve(5.0).await;
        });
        check_outputs(&report, &[("tugs.service.sum", 1.0), ("berth.wait.sum", 4.0)]);
    }
}

#[test]
fn requests_for_all_in_opposite_orders_never_block_each_other() {
    for discipline in [Discipline::Priority, Discipline::LastCome, Discipline::Random] {
        let model = async {
            let (x, y) = (Resource::new("x", 0), Resource::new("y", 0).discipline(discipline));
            for pair in [[&x, &y], [&y, &x], [&x, &y], [&y, &x]] {
                let pair = pair.map(Resource::clone);
                spawn(async move {
                    let _claims = seize_all(pair.iter().map(Resource::seize)).await;
                    delay(1.0).await;
                });
            }
            delay(1.0).await;
            x.set_capacity(1);
            y.set_capacity(1);
        };
        assert_eq!(run(model).unwrap(), 5.0);
    }
}

#[test]
fn a_request_for_all_evicts_only_when_it_gets_all() {
    let report = report("all@3 low@10", async {
        let (x, y) = (Resource::new("x", 1), Resource::new("y", 0));
        waiter!("low", 0.0, [x], x.serve(10.0).preemptible(Preempt::Resume));
        waiter!("all", 1.0, [x, y], seize_all([x.seize().priority(-1), y.seize()]));
        at!(3.0, [y], y.set_capacity(1));
    });
    check_outputs(&report, &[("x.preemptions", 1.0)]);
}

#[test]
fn a_request_for_any_chooses_by_its_rule() {
    complete(async {
        let tills = [0, 2, 4, 4].map(|capacity| Resource::new("till", capacity));
        let _held = [1, 2, 3].map(|till| tills[till].try_seize());
        let choose = async |rule| seize_any(rule, tills.iter().map(Resource::seize)).await.0;
        assert_eq!(choose(Choose::InOrder).await, 1);
        assert_eq!(choose(Choose::LeastBusy).await, 2);
        let mut counts = [0_usize; 4];
        for _ in 0..900 {
            counts[choose(Choose::Random).await] += 1;
        }
        // Four standard deviations of a binomial with n = 900 and p = 1/3.
        assert!(counts[0] == 0 && counts[1..].iter().all(|count| count.abs_diff(300) < 57));
    });
}

#[test]
fn a_request_for_any_gets_the_first_that_frees_and_leaves_the_other_lines() {
    let report = report("first=1@2 second=0@2", async {
        let tills = ["a", "b"].map(|name| Resource::new(name, 0));
        for name in ["first", "second"] {
            at!(0.0, [tills], {
                let (till, _claim) =
                    seize_any(Choose::InOrder, tills.iter().map(Resource::seize)).await;
                note(format!("{name}={till}"));
            });
        }
        delay(2.0).await;
        tills[1].set_capacity(1);
        tills[0].set_capacity(2);
        assert_eq!(tills.each_ref().map(|till| (till.busy(), till.waiting())), [(1, 0); 2]);
    });
    check_outputs(&report, &[("a.wait.count", 1.0), ("a.abandoned", 0.0), ("a.queue.mean", 2.0)]);
}

#[test]
fn the_shortest_open_line_is_joined_and_kept() {
    check("1@5", async {
        let tills = [1, 1, 0].map(|capacity| Resource::new("till", capacity));
        for (till, work) in [(0, 1.0), (0, 1.0), (1, 5.0)] {
            at!(0.0, [tills], tills[till].serve(work).await);
        }
        delay(0.5).await;
        note(seize_any(Choose::ShortestLine, tills.iter().map(Resource::seize)).await.0);
    });
}

#[test]
fn a_request_for_any_follows_its_rule_among_those_that_first_fit_would_grant() {
    for rule in [Choose::LeastBusy, Choose::ShortestLine] {
        check("1@1", async {
            let pool = |capacity| Resource::new("pool", capacity).discipline(Discipline::FirstFit);
            let pools = [pool(if rule == Choose::LeastBusy { 2 } else { 1 }), pool(2)];
            let _held = pools[0].seize().await;
            at!(0.0, [pools], drop(pools[1].seize().units(3).await));
            delay(1.0).await;
            note(seize_any(rule, pools.iter().map(Resource::seize)).await.0);
        });
    }
}

#[test]
fn the_longest_idle_resource_is_told_by_any_earlier_use() {
    for earlier_use in ["serve", "seize", "seize_all", "made later"] {
        complete(async {
            let [mut recent, unused, other] = ["a", "b", "c"].map(|name| Resource::new(name, 1));
            match earlier_use {
                "serve" => recent.serve(1.0).await,
                "seize" => {
                    let _claim = recent.seize().await;
                    delay(1.0).await;
                }
                "seize_all" => {
                    let both = seize_all([recent.seize(), other.seize()]);
                    let ((), _claims) = futures::future::join(other.serve(1.0), both).await;
                    delay(1.0).await;
                }
                _ => {
                    delay(1.0).await;
                    recent = Resource::new("d", 1);
                }
            }
            delay(1.0).await;
            let (index, _claim) =
                seize_any(Choose::LongestIdle, [recent.seize(), unused.seize()]).await;
            assert_eq!(index, 1, "{earlier_use}");
        });
    }
}
