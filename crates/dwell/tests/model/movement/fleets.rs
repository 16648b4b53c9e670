//! Fleets on free paths.

use dwell::movement::{Dispatch, Fleet, Network};
use dwell::prelude::*;

use super::follow;
use crate::support::*;

/// `a` to `e` in a row, 10 apart.
fn row() -> Network {
    let link = |row: Network, (from, to)| row.link(from, to, 10.0);
    [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")].into_iter().fold(Network::new(), link)
}

fn carts<const N: usize>(homes: [&str; N]) -> Fleet {
    Fleet::new("carts", &row(), homes, 1.0)
}

#[test]
fn a_carry_is_measured_state_by_state() {
    let report = report_of(Simulation::new().until(100.0), "x@37", async {
        let carts = carts(["a"]).loading(3.0).unloading(4.0).loaded_speed(2.0).going_home();
        waiter!("x", 0.0, [carts], carts.measure_members().carry("c", "e"));
    });
    let times = [("empty", 20.), ("loading", 3.), ("loaded", 10.), ("unloading", 4.)];
    for (state, time) in times.into_iter().chain([("homeward", 40.0), ("idle", 23.0)]) {
        check_outputs(&report, &[(&format!("carts.{state}.share"), time / 100.0)]);
        check_outputs(&report, &[(&format!("carts.0.{state}.time"), time)]);
    }
    let totals = [("carts.distance", 80.0), ("carts.0.distance", 80.0)];
    check_outputs(&report, &totals);
    check_outputs(&report, &[("carts.utilization", 0.37), ("carts.working.time", 0.0)]);
}

#[test]
fn the_nearest_vehicle_is_the_one_with_least_far_to_come() {
    complete(async {
        let ring =
            Network::new().one_way("a", "b", 1.0).one_way("b", "c", 1.0).one_way("c", "a", 5.0);
        let carts = Fleet::new("carts", &ring, ["c", "a"], 1.0);
        assert_eq!(carts.fetch("b").await.index(), 1);
    });
    complete(async {
        let carts = carts(["a", "e", "e"]);
        assert_eq!(carts.fetch("e").await.index(), 1);
        assert_eq!(carts.fetch("e").await.index(), 2, "equals take turns");
        assert_eq!(carts.fetch("e").matching(|it| it.home() == "a").await.index(), 0);
        assert_eq!(carts.vehicles_by(Dispatch::InTurn).fetch("a").await.index(), 1);
    });
}

#[test]
fn a_freed_vehicle_takes_the_oldest_request_or_the_nearest() {
    for (rule, expected) in [
        (Dispatch::InTurn, "first@40 urgent@50 far@80 near@110"),
        (Dispatch::Nearest, "first@40 urgent@50 near@70 far@110"),
    ] {
        check(expected, async {
            let carts = carts(["a"]).requests_by(rule);
            waiter!("first", 0.0, [carts], carts.carry("a", "e"));
            waiter!("far", 1.0, [carts], carts.carry("b", "c"));
            waiter!("near", 2.0, [carts], carts.carry("e", "e").loading(10.0));
            waiter!("urgent", 3.0, [carts], carts.carry("d", "d").priority(-1));
        });
    }
}

#[test]
fn a_vehicle_on_its_way_home_is_diverted_at_the_next_place() {
    let report = report("out@40 back@60", async {
        let carts = carts(["a"]).going_home();
        waiter!("out", 0.0, [carts], carts.carry("a", "e"));
        delay(44.0).await;
        assert_eq!((carts.busy(), carts.member(0).distance_to("e")), (0, 16.0));
        waiter!("back", 0.0, [carts], carts.carry("e", "e"));
    });
    check_outputs(&report, &[("carts.homeward.time", 44.0), ("carts.empty.time", 16.0)]);
    check_outputs(&report, &[("carts.distance", 100.0), ("carts.wait.max", 0.0)]);
}

#[test]
fn a_vehicle_that_is_down_stands_where_it_is_with_a_load_or_without() {
    let (report, shown) = follow(Simulation::new(), async {
        let carts = carts(["a"]).going_home();
        waiter!("x", 0.0, [carts], carts.carry("a", "b"));
        for _ in 0..2 {
            delay(6.0).await;
            let _down = carts.take_down();
            delay(5.0).await;
        }
    });
    assert_eq!((notes(), report.end_time()), ("x@15".to_owned(), 30.0));
    let times =
        [("carts.loaded.time", 10.), ("carts.homeward.time", 10.), ("carts.down.time", 10.)];
    check_outputs(&report, &times);
    let seen = |time| {
        shown.at(0, time).map(|(leg, share)| (leg.to, leg.is_loaded, (share * 10.0).round()))
    };
    let expected =
        [(1, true, 3.0), (1, true, 6.0), (1, true, 8.0), (0, false, 2.0), (0, false, 7.0)];
    assert_eq!([3.0, 9.0, 13.0, 20.0, 27.0].map(seen), expected.map(Some));
}

#[test]
fn a_dropped_carry_frees_its_vehicle_which_finishes_its_link() {
    let report = report("", async {
        let carts = carts(["a"]);
        assert_eq!(timeout(13.0, carts.carry("a", "e")).await, Err(Elapsed));
        assert_eq!((carts.busy(), carts.member(0).place()), (0, "b"));
        delay(100.0).await;
        assert_eq!(carts.member(0).place(), "c");
        let aborted = at!(0.0, [carts], carts.carry("c", "e").await);
        delay(4.0).await;
        aborted.abort();
        carts.carry("c", "c").await;
        assert_eq!(now(), 117.0 + 6.0 + 10.0);
    });
    check_outputs(&report, &[("carts.distance", 40.0), ("carts.loaded.time", 17.0)]);
}

#[test]
fn a_dropped_move_leaves_a_held_vehicle_where_it_is() {
    complete(async {
        let mut cart = carts(["a"]).fetch("a").await;
        assert_eq!(timeout(4.0, cart.go_to("e")).await, Err(Elapsed));
        delay(50.0).await;
        cart.set_speed(2.0);
        cart.go_to("b").await;
        assert_eq!(now(), 57.0);
    });
}

#[test]
fn a_vehicle_that_was_granted_to_a_dropped_request_still_goes_home() {
    complete(async {
        let carts = carts(["a"]).going_home();
        let trip = carts.fetch("b").await;
        let mut second = carts.carry("b", "c");
        assert!(timeout(1.0, &mut second).await.is_err());
        drop((trip, second));
        delay(10.5).await;
        assert_eq!(carts.member(0).place(), "a");
    });
}

#[test]
fn a_fleet_has_a_pools_shifts() {
    check("x@15", async {
        let carts = carts(["a"]).shifts(Shifts::new([(5.0, 0), (5.0, 1), (5.0, 0)]));
        waiter!("x", 0.0, [carts], carts.carry("a", "b"));
    });
}

#[test]
fn what_a_fleet_cannot_do_is_refused() {
    check_misuse("must be able to reach every place, but no route leads from `f` to `a`", async {
        Fleet::new("carts", &row().one_way("e", "f", 1.0), ["a"], 1.0);
    });
    check_misuse("there is no place `z`", async { carts(["a"]).carry("a", "z").await });
    check_misuse("the speed of Fleet `carts` must be positive", async {
        Fleet::new("carts", &row(), ["a"], -1.0).carry("a", "b").await
    });
    let preempting = || Shifts::new([(5.0, 1), (50.0, 0)]).preempt(Preempt::Resume);
    check_misuse("cannot have shifts that pre-empt", async {
        _ = carts(["a"]).shifts(preempting())
    });
    check_misuse("cannot have shifts that pre-empt", async {
        let carts = carts(["a", "e"]);
        carts.member(0).shifts(preempting());
        carts.carry("a", "b").await;
    });
}
