//! Each request is counted once, a line is ranked when it is served, and slips are reported.

use std::cell::Cell;
use std::rc::Rc;

use dwell::core::Cause;
use dwell::prelude::*;

use crate::support::*;

#[test]
fn any_of_five_tills_of_one_name_has_the_figures_of_one_resource_of_five() {
    let figures = |count, each| {
        let report = report_of(Simulation::new().warm_up(20.0).until(2_000.0), "", async move {
            let tills: Vec<_> =
                (0..count).map(|_| Resource::new("till", each).target(1.0)).collect();
            let service = Random::new("service", Exponential::mean(4.5));
            Arrivals::gaps("customers", Exponential::mean(1.0)).spawn(async move || {
                let any = seize_any(Choose::InOrder, tills.iter().map(Resource::seize));
                if let Ok(_till) = timeout(2.0, any).await {
                    delay(&service).await;
                }
            });
        });
        Vec::from_iter(report.outputs())
    };
    assert_eq!(figures(5, 1), figures(1, 5));
}

#[test]
fn a_request_to_several_names_has_one_outcome() {
    let report = report_of(Simulation::new().until(10.0), "", async {
        let (left, right) = (Resource::new("left", 0), Resource::new("right", 0));
        let any = async || seize_any(Choose::InOrder, [left.seize(), right.seize()]).await;
        assert!(timeout(2.0, any()).await.is_err());
        let _ = any().await;
    });
    let expected = [
        ("left.abandoned", 1.0),
        ("left.unfinished", 1.0),
        ("right.abandoned", 0.0),
        ("right.unfinished", 0.0),
        ("right.queue.mean", 1.0),
    ];
    check_outputs(&report, &expected);
}

#[test]
fn all_of_two_beds_of_one_name_is_one_request() {
    let report = report("", async {
        let beds = [Resource::new("bed", 1), Resource::new("bed", 1)];
        let both = async || {
            let _claims = seize_all(beds.iter().map(Resource::seize)).await;
            delay(2.0).await;
        };
        join(both(), both()).await;
    });
    let expected =
        [("wait.count", 2.0), ("service.count", 2.0), ("queue.max", 1.0), ("busy.mean", 2.0)];
    for (name, value) in expected {
        check_outputs(&report, &[(&format!("bed.{name}"), value)]);
    }
    check_misuse("one class", async {
        let beds = [Resource::new("bed", 1), Resource::new("bed", 1)];
        seize_all([beds[0].seize().class("a"), beds[1].seize()]).await;
    });
}

#[test]
fn whoever_is_turned_away_has_balked() {
    let report = report("", async {
        let (desk, belt) =
            (Resource::new("desk", 1).target(1.0), BlockingQueue::bounded("belt", 1));
        let shelf = List::new("shelf");
        shelf.set_capacity(1).unwrap();
        let _kept: Vec<_> =
            (0..10).map(|it| (desk.try_seize(), belt.try_send(it), shelf.add(it))).collect();
        delay(1.0).await;
    });
    let expected = [
        ("desk.balked", 9.0),
        ("desk.within_target", 0.1),
        ("belt.senders.balked", 9.0),
        ("belt.senders.wait.count", 1.0),
        ("shelf.balked", 9.0),
    ];
    check_outputs(&report, &expected);
}

/// A job's due time and work.
type Job = (f64, f64);

fn critical_ratio((due, work): Job) -> f64 {
    (due - now()) / work
}

#[test]
fn a_comparator_ranks_the_line_at_the_choice_and_a_key_on_joining() {
    // At 0 the ratios are 2 and 6, and at 59 they are 1.41 and 0.1.
    let ratio = |it: &Waiting| critical_ratio(*it.tag().unwrap());
    let by = Discipline::by(move |a, b| ratio(a).total_cmp(&ratio(b)));
    for (discipline, expected) in [(by, "B@59 A@59"), (Discipline::by_key(ratio), "A@59 B@59")] {
        check(expected, async {
            let machine = Resource::new("machine", 1).discipline(discipline);
            waiter!("A", 0.0, [machine], machine.seize().tag((200.0, 100.0)));
            waiter!("B", 0.0, [machine], machine.seize().tag((60.0, 10.0)));
            machine.serve(59.0).await;
        });
    }
    check("@1", async {
        let desk = Resource::new("desk", 1);
        let own = desk.clone();
        let desk = desk.discipline(Discipline::by(move |_, _| own.waiting().cmp(&own.busy())));
        join_all([1.0, 0.0, 0.0].map(|work| desk.serve(work))).await;
        note("");
    });
    check_misuse("NaN", async {
        let _ = Resource::new("it", 0).discipline(Discipline::by_key(|_| f64::NAN)).seize().await;
    });
}

#[test]
fn a_queue_whose_order_reads_the_clock_or_a_capture_is_ranked_at_the_choice() {
    complete(async {
        let time = Rc::new(Cell::new(0.0));
        let seen = time.clone();
        let ratio = move |job: &Job| (job.0 - seen.get()) / job.1;
        let queues = [
            Queue::by("clock", |&a, &b| critical_ratio(a).total_cmp(&critical_ratio(b))),
            Queue::by("capture", move |a, b| ratio(a).total_cmp(&ratio(b))),
        ];
        for queue in &queues {
            queue.add((200.0, 100.0)).unwrap();
            queue.add((60.0, 10.0)).unwrap();
            assert_eq!(queue.get(0), Some((200.0, 100.0)));
        }
        delay(59.0).await;
        time.set(59.0);
        assert_eq!(
            (queues[0].take().await, queues[1].try_take()),
            ((60.0, 10.0), Some((60.0, 10.0)))
        );
    });
}

#[test]
fn a_container_lists_those_who_wait() {
    complete(async {
        let tank = Container::new("tank", 10.0, 5.0);
        let getter = at!(0.0, [tank], tank.get(7.0).await);
        at!(0.0, [tank], tank.put(6.0).await);
        delay(1.0).await;
        let (getters, putters) = (tank.getters(), tank.putters());
        assert_eq!((getters[0].0.process, getters[0].1, putters[0].1), (getter.id(), 7.0, 6.0));
    });
}

#[test]
fn a_call_whose_guards_are_all_dropped_at_once_heads_the_report() {
    let first_line = line!() + 6;
    let report = report("", async {
        let (desk, zone, gate) =
            (Resource::new("desk", 9), Zone::new("zone"), Blockage::new("gate"));
        for _ in 0..30_000 {
            let _kept = desk.seize().await;
            let _ = desk.seize().await;
            assert!(timeout(1.0, desk.seize()).await.is_ok());
            let _ = seize_all([desk.seize()]).await;
            let _ = zone.enter();
            let _ = gate.start();
            let _ = desk.take_down();
            delay(1.0).await;
        }
    });
    assert_eq!(report.notices().len(), 6, "{report}");
    for (line, notice) in (first_line..).zip(report.notices()) {
        assert!(notice.message.contains(&format!("counting.rs:{line}:")), "{}", notice.message);
    }
    assert!(report.to_string().starts_with("every claim on Resource `desk` from"), "{report}");
}

#[test]
fn a_guard_that_is_kept_for_no_time_is_no_slip() {
    let report = report("", async {
        let (desk, zone) = (Resource::new("desk", 1), Zone::new("zone"));
        let mut _visit = zone.enter();
        for round in 0..4 {
            _visit = zone.enter();
            let waiting = zone.enter();
            let _claim = desk.seize().await;
            drop(waiting);
            if round == 2 {
                delay(0.0).await;
            }
        }
        delay(1.0).await;
    });
    assert_eq!(report.notices(), []);
}

#[test]
fn a_steady_model_has_no_notice() {
    let report = report_of(Simulation::new().until(20.0), "", async {
        let desk = Resource::new("desk", 0).shifts(Shifts::new([(8.0, 1), (16.0, 0)]).repeat());
        waiter!("at night", 10.0, [desk], desk.serve(1.0));
        spawn(async { Suspension::new("parked").suspend().await });
        spawn(delay(1.0)).pause();
        start(delay(99.0)).await.unwrap();
    });
    assert_eq!(report.notices(), []);
}

#[test]
fn a_long_chain_of_destructors_that_abort_ends() {
    complete(async {
        let mut next = spawn(delay(9.0)).id();
        let last = next;
        for _ in 0..200_000 {
            let guard = OnDrop(move || next.abort());
            next = spawn(async move { (delay(9.0).await, drop(guard)).0 }).id();
        }
        next.abort();
        assert!(!last.is_alive());
    });
}

#[test]
fn first_fit_lines_do_not_look_at_every_blocked_request_to_several() {
    // Each of these would take minutes if it did.
    const REQUESTS: usize = 30_000;
    let first_fit = |name| Resource::new(name, 1).discipline(Discipline::FirstFit);
    for (own_partners, takes_turns) in [(false, false), (true, false), (false, true)] {
        let report = report("", async move {
            let (a, b) = (first_fit("a"), first_fit("b"));
            let mut held = b.seize().await;
            for _ in 0..REQUESTS {
                let b = if own_partners { Resource::new("closed", 0) } else { b.clone() };
                at!(0.0, [a], {
                    let _claims = timeout(1e6, seize_all([a.seize(), b.seize()])).await;
                    delay(1.0).await;
                });
            }
            for _ in 0..REQUESTS {
                delay(1.0).await;
                let other = a.seize().await;
                if takes_turns {
                    drop(held);
                    held = b.seize().await;
                }
                drop(other);
            }
        });
        let served = if own_partners { REQUESTS } else { 2 * REQUESTS };
        assert_eq!(report.get("a.wait.count"), Some(served as f64));
    }
}

#[test]
fn a_run_that_would_never_end_is_an_error_that_names_the_cause() {
    let limited = Simulation::new().event_limit(10_000);
    let arrivals = || Arrivals::gaps("ships", Exponential::mean(1.0));
    let error = limited.run(async { drop(arrivals().spawn(async || {})) }).unwrap_err();
    assert!(
        error.to_string().contains("the arrivals `ships`")
            && error.to_string().contains("give `until`")
    );
    let shifts = Shifts::new([(8.0, 1)]).repeat();
    let error = limited.run(async { drop(Resource::new("desk", 0).shifts(shifts)) }).unwrap_err();
    assert!(error.to_string().contains("the shifts of Resource `desk`"), "{error}");
    let error = limited
        .run(async {
            loop {
                delay(1.0).await
            }
        })
        .unwrap_err();
    assert!(matches!(error.cause(), Cause::Endless { limit: 10_000, .. }));

    let ends_itself = async {
        arrivals().spawn(async || {});
        delay(500.0).await;
        stop();
    };
    assert_eq!(limited.run(ends_itself).unwrap().end_time(), 500.0);
    assert!(limited.until(50_000.0).run(async { drop(arrivals().spawn(async || {})) }).is_ok());
}
