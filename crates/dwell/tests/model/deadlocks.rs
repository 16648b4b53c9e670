//! A stuck model explains itself, and a model that is merely idle is left alone.

use dwell::core::{Cause, Outcome};
use dwell::prelude::*;

use crate::support::*;

/// A process that holds `first` from now, and a time unit later asks for `second`.
fn cross(name: &str, first: &Resource, second: &Resource) -> Process {
    let (claim, second) = (first.clone(), second.clone());
    holding(name, claim, async move { second.seize().await })
}

/// A process that holds a unit from now, and a time unit later waits for `then`.
fn holding(name: &str, resource: Resource, then: impl Future + 'static) -> Process {
    Spawner::new().name(name).spawn(async move {
        let _claim = resource.seize().await;
        delay(1.0).await;
        then.await;
    })
}

fn pair() -> (Resource, Resource) {
    (Resource::new("X", 1), Resource::new("Y", 1))
}

/// Keeps the calendar from emptying.
fn keep_busy() {
    spawn(delay(1e9));
}

/// Checks that just these processes are deadlocked, in every kind of run.
#[track_caller]
fn check_deadlock<O: ProcessOutput>(names: &str, model: impl AsyncFn() -> O) {
    for statistics in [true, false] {
        let simulation = Simulation::new().statistics(statistics);
        for simulation in [simulation.clone(), simulation.clone().until(50.0)] {
            let error = simulation.run(model()).unwrap_err();
            let Cause::Deadlock(listing) = error.cause() else { panic!("no deadlock: {error}") };
            let found = listing.processes.iter().map(|it| it.name.split(" #").next().unwrap());
            assert_eq!(found.collect::<Vec<_>>().join(", "), names, "{error}");
        }
        let busy = simulation.until(50.0).run(async { (keep_busy(), model().await).1 });
        let report = busy.unwrap().to_string();
        assert!(report.lines().next().unwrap().to_lowercase().contains("deadlock"), "{report}");
    }
}

/// Checks that `model` has no deadlock at time 50, whether or not the run is busy then.
#[track_caller]
fn check_none(model: impl AsyncFn()) {
    for is_busy in [false, true] {
        let root = async {
            is_busy.then(keep_busy);
            model().await;
        };
        let report = Simulation::new().until(50.0).run(root).unwrap().to_string();
        assert!(!report.to_lowercase().contains("deadlock"), "{report}");
    }
}

#[test]
fn the_error_says_who_waits_for_what_since_when_and_where() {
    async fn diner(left: Resource, right: Resource) {
        let _left = left.seize().await;
        delay(1.0).await;
        let _right = right.seize().await;
    }
    let place = format!("({}:{}:28)", file!(), line!() - 2);
    let error = run(async {
        let (x, y) = pair();
        spawn(diner(x.clone(), y.clone()));
        spawn(diner(y, x));
    });
    let expected = [
        "at time 1: deadlock: these processes wait for each other".to_owned(),
        format!("  diner #1 waits for Resource `Y` since 1 {place}, held by diner #2"),
        format!("  diner #2 waits for Resource `X` since 1 {place}, held by diner #1"),
    ];
    assert_eq!(error.unwrap_err().to_string(), expected.join("\n"));
}

#[test]
fn a_cycle_is_found_with_those_behind_it_and_without_bystanders() {
    check_deadlock("A, B, C, behind", async || {
        let forks = [0; 3].map(|_| Resource::new("fork", 1));
        let (late, idle) = (forks[0].clone(), Signal::new("idle"));
        Spawner::new().name("behind").after(2.0).spawn(async move { late.serve(1.0).await });
        spawn(async move { idle.wait().await });
        for (seat, name) in ["A", "B", "C"].into_iter().enumerate() {
            cross(name, &forks[seat], &forks[(seat + 1) % 3]);
        }
    });
}

#[test]
fn a_process_can_deadlock_with_itself() {
    check_deadlock("P", async || {
        let (x, _) = pair();
        cross("P", &x, &x);
    });
    check_deadlock("P", async || {
        Spawner::new().name("P").spawn(async { current_process().ended().await });
    });
    check_deadlock("P", async || {
        Spawner::new().name("P").spawn(async {
            let gate = Blockage::new("gate");
            let _blocking = gate.start();
            gate.wait().await;
        });
    });
}

#[test]
fn a_deadlock_can_pass_through_a_join() {
    check_deadlock("parent, child", async || {
        let (x, _) = pair();
        holding("parent", x.clone(), async {
            Spawner::new().name("child").spawn(async move { x.serve(1.0).await }).await
        });
    });
}

#[test]
fn a_deadlock_can_pass_through_the_head_of_a_line() {
    let model = |discipline: Discipline| {
        async move || {
            let pool = Resource::new("pool", 2).discipline(discipline.clone());
            cross("holder", &pool, &pool);
            Spawner::new().name("large").spawn(async move { pool.serve(1.0).units(2).await });
        }
    };
    check_deadlock("holder, large", model(Discipline::Priority));
    check_none(model(Discipline::FirstFit));
}

#[test]
fn a_deadlock_can_be_over_several_units() {
    let model = |capacity| {
        async move || {
            let pool = Resource::new("pool", capacity);
            for name in ["P", "Q"] {
                let more = pool.clone();
                holding(name, pool.clone(), async move { more.seize().units(2).await });
            }
        }
    };
    check_deadlock("P, Q", model(3));
    check_none(model(4));
}

#[test]
fn a_request_for_all_is_stuck_on_one_part_and_a_request_for_any_on_every_part() {
    let model = |needs_all: bool| {
        async move || {
            let ((x, y), z) = (pair(), Resource::new("Z", 1));
            holding("idle", z.clone(), delay(if needs_all { 1.0 } else { f64::INFINITY }));
            cross("P", &x, &y);
            holding("Q", y, async move {
                match needs_all {
                    true => drop(seize_all([z.seize(), x.seize()]).await),
                    false => drop(seize_any(Choose::InOrder, [z.seize(), x.seize()]).await),
                }
            });
        }
    };
    check_deadlock("P, Q", model(true));
    check_none(model(false));
    check_deadlock("P, Q", async || {
        let (x, y) = pair();
        cross("P", &x, &y);
        holding(
            "Q",
            y.clone(),
            async move { seize_any(Choose::InOrder, [x.seize(), y.seize()]).await },
        );
    });
}

#[test]
fn a_deadlock_can_pass_through_a_repair() {
    check_deadlock("press breakdowns, operator", async || {
        let crew = Resource::new("crew", 1);
        let failures = Breakdowns::by_busy_time(2.0, 1.0).repaired_by(&crew);
        let press = Resource::new("press", 1).breakdowns(failures);
        holding("operator", crew, async move { press.serve(5.0).await });
    });
}

#[test]
fn a_deadlock_follows_a_claim_that_was_handed_on() {
    check_deadlock("heir", async || {
        let (x, _) = pair();
        let claim = x.seize().await;
        Spawner::new().name("heir").spawn(async move { drop((x.seize().await, claim)) });
    });
}

#[test]
fn an_endless_timeout_does_not_hide_a_deadlock() {
    check_deadlock("P", async || {
        let (x, _) = pair();
        holding("P", x.clone(), async move { timeout(f64::INFINITY, x.seize()).await });
    });
}

#[test]
fn idle_servers_and_those_behind_them_are_no_deadlock() {
    check_none(async || {
        let ((x, y), jobs) = (pair(), BlockingQueue::<u8>::unbounded("jobs"));
        let server = holding("server", x.clone(), async move { jobs.recv().await });
        cross("behind", &y, &x);
        server.await.unwrap();
    });
    check_none(async || Blockage::new("never started").wait().await);
}

#[test]
fn a_claim_that_was_handed_on_or_stored_is_not_its_takers() {
    macro_rules! case {
        ($make:expr, |$it:ident, $claim:ident| $hand_on:expr) => {
            check_none(async || {
                let ((x, _), $it) = (pair(), $make);
                let $claim = x.seize().await;
                let _kept = $hand_on;
                let _second = x.seize().await;
            });
        };
    }
    case!(Signal::new("it"), |it, claim| spawn(async move { (it.wait().await, claim).0 }));
    case!(BlockingQueue::unbounded("it"), |it, claim| it.send(claim).await);
    case!(List::new("it"), |it, claim| it.add(claim));
    case!(Queue::new("it"), |it, claim| at!(0.0, [it], drop(it.join(claim).await)));
}

#[test]
fn a_cycle_with_a_way_out_is_no_deadlock() {
    macro_rules! case {
        (|$x:ident| $wait:expr) => {
            check_none(async || {
                let ($x, y) = pair();
                cross("P", &$x, &y);
                holding("Q", y, async move { drop($wait.await) });
            });
        };
    }
    case!(|x| timeout(100.0, x.seize()));
    case!(|x| race(x.seize(), Signal::new("bell").wait()));
    case!(|x| race(x.seize(), List::new("list").join(())));
}

#[test]
fn a_shift_to_come_can_undo_a_cycle() {
    let model = |later| {
        async move || {
            let (x, y) = pair();
            let x = x.shifts(Shifts::new([(10.0, 1), (later, 1), (10.0, 2), (10.0, 1)]));
            cross("P", &x, &y);
            cross("Q", &y, &x);
        }
    };
    check_none(model(100.0));
    check_none(model(1.0));
}

#[test]
fn a_request_above_the_capacity_heads_the_report_and_is_no_error() {
    for statistics in [true, false] {
        let report = report_of(Simulation::new().statistics(statistics), "", async {
            let (x, _) = pair();
            waiter!("behind", 2.0, [x], x.seize());
            Spawner::new()
                .name("large")
                .after(1.0)
                .spawn(async move { x.serve(1.0).units(2).await });
        });
        let notice =
            "large #2 has waited since 1 for 2 of Resource `X`, which exceeds its capacity of 1";
        assert!(report.notices()[0].message.starts_with(notice), "{report}");
        assert!(report.to_string().lines().next().unwrap().contains("large #2"), "{report}");
    }
}

#[test]
fn whoever_still_waits_shows_in_the_report() {
    let report = report("", async {
        Spawner::new().name("lost").spawn(std::future::pending::<()>());
        Spawner::new().name("frozen").spawn(async {}).pause();
        spawn(async { List::new("list").join(()).await });
        Suspension::new("door").suspend().await;
    });
    let notices: Vec<_> = report.notices().iter().map(|notice| notice.message.as_str()).collect();
    let expected = ["paused, in `frozen`", "Suspension `door`", "outside dwell, in `lost`"];
    assert!(notices.iter().zip(expected).all(|(it, end)| it.ends_with(end)), "{notices:?}");
    assert_eq!((notices.len(), report.get("list.unfinished")), (3, Some(1.0)));
}

#[test]
fn a_listing_is_there_at_any_moment() {
    let mut running = Simulation::new()
        .start(async {
            let (pool, bell) = (Resource::new("pool", 3), Signal::new("bell"));
            let worker = pool.clone();
            let worker = Spawner::new()
                .name("worker")
                .spawn(async move { worker.serve(9.0).units(2).await });
            let next = Spawner::new().name("next").after(1.0);
            next.spawn(async move {
                drop(
                    timeout(5.0, seize_all([&pool].map(Resource::seize).map(|it| it.units(3))))
                        .await,
                )
            });
            Spawner::new().name("joiner").spawn(worker.id().ended());
            Spawner::new().name("listener").spawn(async move { bell.wait().await });
            assert!(listing().to_string().contains("#0 is running"));
        })
        .unwrap();
    running.run_until(2.0).unwrap();
    let listing = running.listing().to_string();
    let parts = listing
        .split(concat!(" (", file!()))
        .map(|part| part.trim_start_matches(|c| "0123456789:)".contains(c)));
    let expected = [
        "  worker #1 waits until 9",
        "  next #2 waits for 3 of Resource `pool` since 1, held by worker #1 (2 units); until 6",
        "  joiner #3 waits for the end of worker #1 since 0",
        "  listener #4 waits for Signal `bell` since 0",
    ];
    assert_eq!(parts.collect::<String>(), expected.join("\n"));
}

#[test]
fn requests_that_stand_behind_each_other_in_two_lines_are_no_deadlock() {
    let model = async || {
        let [x, y, z] = ["x", "y", "z"].map(|name| Resource::new(name, 1));
        let _claims = seize_all([x.seize(), y.seize()]).await;
        waiter!("first", 1.0, [x, y, z], async {
            (z.seize().await, seize_all([x.seize(), y.seize().priority(1)]).await)
        });
        waiter!("second", 2.0, [x, y], seize_all([x.seize().priority(1), y.seize()]));
        waiter!("third", 3.0, [z], z.seize());
        delay(9.0).await;
    };
    check("first@9 third@9 second@9", model());
    let report = report_of(Simulation::new().until(5.0), "", model());
    assert!(!report.to_string().contains("deadlock"), "{report}");
}
