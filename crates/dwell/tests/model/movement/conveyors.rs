//! Conveyors, in cases that are worked out by hand.

use dwell::core::Cause;
use dwell::movement::{Conveyor, Item, Network};
use dwell::prelude::*;

use crate::support::*;

fn abc(accumulates: bool) -> Conveyor {
    let belt = Conveyor::new("belt", [("A", 0.0), ("B", 5.0), ("C", 10.0)], 1.0).item_length(1.0);
    if accumulates { belt } else { belt.non_accumulating() }
}

/// Notes when an item reaches `C`, and when it is off.
fn to_c(belt: &Conveyor, name: &'static str, lag: f64, from: &'static str, stay: f64) {
    at!(lag, [belt], {
        let mut item = belt.board(from).await;
        item.ride_to("C").await;
        note(name);
        delay(stay).await;
        item.leave().await;
        note(name);
    });
}

#[test]
fn boarding_costs_nobody_any_progress() {
    for accumulates in [true, false] {
        check("1@10 1@11 2@12.5 2@13.5", async {
            let belt = abc(accumulates);
            to_c(&belt, "1", 0.0, "A", 0.0);
            to_c(&belt, "2", 2.5, "A", 0.0);
        });
        check("long@12", async {
            let belt = abc(accumulates);
            waiter!("long", 0.0, [belt], belt.ride("A", "C").length(2.0));
        });
    }
}

#[test]
fn items_close_up_behind_one_that_stays_or_else_the_belt_stands() {
    for (accumulates, expected) in [
        (true, "1@10 1@16 2@16 2@17 3@17 3@18"),
        (false, "1@10 1@16 2@17.5 2@18.5 3@20.25 3@21.25"),
    ] {
        check(expected, async {
            let belt = abc(accumulates);
            to_c(&belt, "1", 0.0, "A", 5.0);
            to_c(&belt, "2", 2.5, "A", 0.0);
            to_c(&belt, "3", 5.25, "A", 0.0);
        });
    }
}

#[test]
fn an_item_boards_along_the_way_once_there_is_a_gap() {
    let report = report("1@10 1@11 2@11 2@12", async {
        let belt = abc(true);
        to_c(&belt, "1", 0.0, "A", 0.0);
        to_c(&belt, "2", 5.5, "B", 0.0);
    });
    check_outputs(
        &report,
        &[("belt.boarding_at_B.wait.mean", 0.5), ("belt.boarding_at_A.wait.count", 1.0)],
    );
    check_outputs(&report, &[("belt.stay.sum", 17.0), ("belt.length.max", 2.0)]);
}

#[test]
fn an_item_that_would_fit_does_not_overtake_the_line() {
    check("through@11 long@14 short@15", async {
        let belt = abc(true);
        waiter!("through", 0.0, [belt], belt.ride("A", "C"));
        waiter!("long", 3.0, [belt], belt.ride("B", "C").length(3.0));
        waiter!("short", 3.1, [belt], belt.ride("B", "C"));
    });
    check("1@11 urgent@12 2@13", async {
        let belt = abc(true);
        waiter!("1", 0.0, [belt], belt.ride("A", "C"));
        waiter!("2", 0.1, [belt], belt.ride("A", "C"));
        waiter!("urgent", 0.2, [belt], belt.ride("A", "C").priority(-1));
    });
}

#[test]
fn a_full_belt_holds_just_what_fits_and_holds_back_the_rest() {
    complete(async {
        let belt = Conveyor::new("belt", [("in", 0.1), ("out", 2.2)], 0.7).item_length(0.3);
        let mut first = belt.board("in").await;
        first.ride_to("out").await;
        (0..20).for_each(|_| _ = at!(0.0, [belt], belt.ride("in", "out").await));
        delay(100.0).await;
        assert_eq!((belt.items(), belt.waiting("in")), (7, 14));
    });
}

/// The model of section 8.4.2.3 of Manuel D. Rossetti's KSL book. An item starts to move on from each
/// foot once it has got there and been worked on, and the item ahead has started from the next foot.
#[test]
fn work_on_the_belt_follows_its_recurrence() {
    let report = report("", async {
        let stations = [("in", 0.0), ("a", 70.0), ("b", 110.0), ("out", 170.0)];
        let belt = Conveyor::new("belt", stations, 30.0).item_length(1.0);
        let time = Random::new("times", Exponential::mean(1.0));
        let (mut arrival, mut starts) = (0.0, [0.0_f64; 172]);
        for _ in 0..2000 {
            // Loaded so that the queue for `b` reaches back past `a`, and to the entrance.
            let [gap, a, b] = [1.0, 0.7, 1.1].map(|mean| mean * time.draw());
            arrival += gap;
            let mut ready = arrival;
            for foot in 0..=170 {
                let work =
                    [(70, a), (110, b)].iter().find(|it| it.0 == foot).map_or(0.0, |it| it.1);
                starts[foot] = (ready + work).max(starts[foot + 1]);
                ready = starts[foot] + 1.0 / 30.0;
            }
            at!(arrival, [belt], {
                let mut part = belt.board("in").await;
                for (station, work) in [("a", a), ("b", b), ("out", 0.0)] {
                    part.ride_to(station).await;
                    delay(work).await;
                }
                part.leave().await;
                assert!((now() - ready).abs() < 1e-6, "{} is not {ready}", now());
            });
        }
    });
    check_outputs(&report, &[("belt.stay.count", 2000.0)]);
    assert!(report.get("belt.boarding_at_in.queue.max") > Some(5.0), "{report}");
}

#[test]
fn a_ride_from_a_station_to_itself_is_a_lap() {
    for stations in [&[("C", 0.0), ("C", 10.0)][..], &[("C", 0.0), ("B", 5.0), ("C", 10.0)]] {
        check("lap@10 lap@11", async {
            let belt = Conveyor::new("loop", stations.iter().copied(), 1.0).item_length(1.0);
            to_c(&belt, "lap", 0.0, "C", 0.0);
        });
    }
}

#[test]
fn a_loop_that_is_quite_full_goes_round() {
    check("0@12 1@13 2@14 3@15", async {
        let belt =
            Conveyor::new("loop", [("A", 0.0), ("B", 2.0), ("A", 4.0)], 1.0).item_length(1.0);
        for number in 0..4 {
            at!(0.0, [belt], {
                let mut item = belt.board("A").await;
                for _ in 0..3 {
                    item.ride_to("A").await;
                }
                note(number);
            });
        }
    });
}

#[test]
fn a_change_of_speed_or_a_breakdown_applies_to_those_under_way() {
    let report = report("1@12.5 2@13", async {
        let belt = abc(true);
        waiter!("1", 0.0, [belt], belt.ride("A", "C"));
        waiter!("2", 6.0, [belt], belt.ride("A", "C"));
        delay(4.0).await;
        let down = belt.take_down();
        delay(5.0).await;
        assert_eq!((belt.is_down(), belt.waiting("A")), (true, 1));
        drop(down);
        belt.set_speed(2.0);
        delay(3.5).await;
        belt.set_speed(8.0);
    });
    check_outputs(&report, &[("belt.drive.downtime", 5.0), ("belt.boarding_at_A.wait.max", 3.0)]);
    check("x@117", async {
        let belt = abc(true).breakdowns(Breakdowns::by_busy_time(4.0, 3.0));
        waiter!("x", 100.0, [belt], belt.ride("A", "C"));
    });
}

#[test]
fn a_dropped_ride_lifts_its_item_off_and_leaves_a_gap() {
    let report = report("1@10 dropped@20 1@31 3@31 3@32", async {
        let belt = abc(true);
        to_c(&belt, "1", 0.0, "A", 20.0);
        waiter!("dropped", 1.0, [belt], timeout(19.0, belt.ride("A", "C")));
        to_c(&belt, "3", 2.0, "A", 0.0);
    });
    check_outputs(&report, &[("belt.abandoned", 1.0), ("belt.stay.count", 2.0)]);
}

#[test]
fn an_item_whose_ride_to_is_dropped_rides_on_and_one_that_has_not_ridden_leaves_at_once() {
    complete(async {
        let belt = abc(true);
        let mut item = belt.board("A").await;
        assert_eq!(timeout(2.0, item.ride_to("B")).await, Err(Elapsed));
        item.ride_to("C").await;
        assert_eq!((now(), item.station()), (10.0, "C"));
        belt.board("A").await.leave().await;
        assert_eq!((now(), belt.items()), (10.0, 1));
    });
}

#[test]
fn room_that_was_granted_to_a_dropped_request_goes_to_the_next() {
    check("next@12", async {
        let belt = abc(true);
        let (first, mut second) = (belt.board("A").await, belt.board("A"));
        waiter!("next", 0.5, [belt], belt.ride("A", "C"));
        assert!(timeout(1.0, &mut second).await.is_err());
        drop(first);
        drop(second);
    });
}

#[test]
fn a_belt_that_is_blocked_by_those_who_wait_for_it_is_a_deadlock() {
    let error = run(async {
        let (belt, worker) = (abc(true), Resource::new("worker", 1));
        at!(0.0, [belt, worker], {
            let mut item = belt.board("A").await;
            item.ride_to("B").await;
            worker.serve(1.0).await;
        });
        at!(1.0, [belt, worker], {
            let _worker = worker.seize().await;
            belt.ride("A", "C").await;
        });
    });
    let error = error.unwrap_err();
    assert!(matches!(error.cause(), Cause::Deadlock(_)), "{error}");
    assert!(
        error.to_string().contains("ride on Conveyor `belt`, behind an item at `B`"),
        "{error}"
    );
}

#[test]
fn a_belt_along_a_network_has_its_places_and_lengths() {
    check("x@8", async {
        let site =
            Network::new().one_way("a", "b", 3.0).one_way("b", "c", 4.0).one_way("c", "a", 3.0);
        let belt = Conveyor::along("loop", &site, ["a", "c", "a"], 1.0).item_length(1.0);
        waiter!("x", 0.0, [belt], belt.ride("b", "a"));
    });
}

#[test]
fn a_belt_that_has_run_very_far_is_as_exact_as_a_new_one() {
    complete(async {
        let belt =
            Conveyor::new("loop", [("A", 0.0), ("B", 1.0), ("A", 3.0)], 1.0).item_length(1.0);
        let mut items = (belt.board("A").await, belt.board("B").await);
        let laps = async |item: &mut Item, station| {
            for _ in 0..130_000 {
                item.ride_to(station).await;
            }
            now()
        };
        assert_eq!(join(laps(&mut items.0, "A"), laps(&mut items.1, "B")).await, (39e4, 39e4));
    });
}

#[test]
fn what_a_conveyor_cannot_do_is_refused() {
    check_misuse("does not run from `C` to `A`", async { abc(true).ride("C", "A").await });
    check_misuse("has no station `b`; did you mean `B`?", async { abc(true).ride("A", "b").await });
    check_misuse("at `C`, which is its end", async { _ = abc(true).board("C").await });
    check_misuse("longer than", async { abc(true).ride("A", "C").length(11.0).await });
    check_misuse("has no length", async {
        Conveyor::new("belt", [("A", 0.0), ("B", 5.0)], 1.0).ride("A", "B").await
    });
    check_misuse("`B` is at 70 and `C` at 40", async {
        Conveyor::new("belt", [("A", 0.0), ("B", 70.0), ("C", 40.0)], 1.0);
    });
    check_misuse("has no jobs", async { _ = abc(true).breakdowns(Breakdowns::by_count(5, 1.0)) });
    check_misuse("not negative, but is -1", async { abc(true).set_speed(-1.0) });
}
