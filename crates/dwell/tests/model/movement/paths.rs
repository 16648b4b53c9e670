//! Fleets on guided paths.

use dwell::core::Cause;
use dwell::movement::{Fleet, Network};
use dwell::prelude::*;

use super::{below, follow};
use crate::support::*;

fn lane(capacity: usize) -> Network {
    Network::new().link("a", "b", 10.0).link_capacity("a", "b", capacity)
}

#[test]
fn a_two_way_link_has_one_direction_at_a_time() {
    let report = report("east@10 follows@11 west@21 later@31", async {
        let carts = Fleet::new("carts", &lane(5), ["a", "a", "b", "a"], 1.0);
        waiter!("east", 0.0, [carts], carts.carry("a", "b"));
        waiter!("follows", 1.0, [carts], carts.carry("a", "b"));
        waiter!("west", 2.0, [carts], carts.carry("b", "a"));
        waiter!("later", 3.0, [carts], carts.carry("a", "b"));
    });
    check_outputs(&report, &[("carts.blocked.time", 9.0 + 18.0), ("carts.loaded.time", 40.0)]);
}

#[test]
fn a_vehicle_is_blocked_even_while_its_process_drives_another() {
    let report = report("", async {
        let carts = Fleet::new("carts", &lane(1), ["a"; 2], 1.0).measure_members();
        join(carts.carry("a", "b"), carts.carry("a", "b")).await;
        let _held = carts.fetch("b").matching(|cart| cart.index() == 1).await;
        _ = timeout(3.0, Signal::new("never").wait()).await;
    });
    check_outputs(&report, &[("carts.blocked.time", 13.0), ("carts.1.blocked.time", 13.0)]);
    check_outputs(&report, &[("carts.working.time", 0.0), ("carts.loaded.time", 20.0)]);
}

#[test]
fn nobody_overtakes_even_from_another_fleet_on_an_equal_network() {
    check("slow@10 fast@10", async {
        let [slow, fast] = [1.0, 5.0].map(|speed| Fleet::new("carts", &lane(2), ["a"], speed));
        waiter!("slow", 0.0, [slow], slow.carry("a", "b"));
        waiter!("fast", 1.0, [fast], fast.carry("a", "b"));
    });
}

#[test]
fn a_vehicle_waits_outside_a_dead_end_until_that_is_free() {
    check("first@25 second@50", async {
        let site = Network::new().one_way("park", "fork", 10.0).one_way("fork", "park", 10.0);
        let site = site.link("fork", "dock", 10.0).link_capacity("fork", "dock", 1);
        let site = site.place_capacity("fork", 1).place_capacity("dock", 1);
        let carts = Fleet::new("carts", &site, ["park"; 2], 1.0).unloading(5.0).going_home();
        waiter!("first", 0.0, [carts], carts.carry("park", "dock"));
        waiter!("second", 1.0, [carts], carts.carry("park", "dock"));
    });
}

#[test]
fn a_vehicle_that_has_only_claimed_a_dead_end_is_not_ahead_of_one_that_sets_out() {
    check("there@30 coming@30", async {
        let site = lane(2).link("park", "a", 10.0).place_capacity("a", 1);
        let carts = Fleet::new("carts", &site, ["a", "park"], 1.0);
        waiter!("there", 0.0, [carts], carts.carry("a", "b").loading(20.0));
        waiter!("coming", 0.0, [carts], carts.carry("park", "b"));
    });
}

#[test]
fn a_jam_is_reported_with_its_vehicles_and_links() {
    let error = run(async {
        let ring = lane(1).link("b", "c", 50.0).link("c", "a", 50.0);
        let ring = ring.place_capacity("a", 1).place_capacity("b", 1);
        let carts = Fleet::new("carts", &ring, ["a", "b"], 1.0);
        at!(0.0, [carts], carts.carry("a", "b").await);
        at!(1.0, [carts], carts.carry("b", "a").await);
    });
    let error = error.unwrap_err();
    assert!(matches!(error.cause(), Cause::Deadlock(_)), "{error}");
    for part in [
        "for place `b`, with vehicle 0 of `carts` behind vehicle 1 of `carts`, since 10",
        "for link `a <-> b`, with vehicle 1 of `carts` behind vehicle 0 of `carts`, since 1",
    ] {
        assert!(error.to_string().contains(part), "{error}");
    }
}

#[test]
fn a_vehicle_that_is_stuck_behind_an_idle_one_is_reported() {
    let model = |is_freed| async move {
        let site = lane(1).link("b", "c", 10.0).place_capacity("b", 1);
        let carts = Fleet::new("carts", &site, ["a", "b"], 1.0);
        waiter!("x", 0.0, [carts], carts.carry("a", "c"));
        if is_freed {
            at!(30.0, [carts], carts.carry("b", "c").await);
        }
    };
    let stuck = report("", model(false));
    let words =
        "place `b`, where vehicle 0 of `carts` is stuck behind the idle vehicle 1 of `carts`";
    assert!(stuck.notices()[0].message.contains(words), "{stuck}");
    let freed = report("x@40", model(true));
    check_outputs(&freed, &[("carts.behind_idle.sum", 20.0), ("carts.blocked.time", 20.0)]);
    assert!(freed.notices().is_empty());
}

#[test]
fn vehicles_cannot_start_where_there_is_no_room() {
    check_misuse("`a` is full, so vehicle 1 of `carts` cannot start there", async {
        Fleet::new("carts", &lane(1).place_capacity("a", 1), ["a"; 2], 1.0);
    });
}

const RING: usize = 6;

/// Random carries, some of them given up, on a one-way ring. Its first place has room
/// for all. Gives the capacity of each link.
fn traffic(vehicles: usize, is_guided: bool) -> Vec<usize> {
    let (dice, mut ring) = (Stream::named("dice"), Network::new());
    let capacities = Vec::from_iter((0..RING).map(|_| 1 + below(&dice, 2)));
    let name = |place: usize| (place % RING).to_string();
    for (at, &capacity) in capacities.iter().enumerate() {
        ring = ring.one_way(name(at), name(at + 1), 1.0 + 9.0 * dice.uniform());
        if is_guided {
            ring = ring.link_capacity(name(at), name(at + 1), capacity);
            ring = if at > 0 { ring.place_capacity(name(at), 1) } else { ring };
        }
    }
    let speed = Random::new("speed", Uniform::new(0.5, 3.0));
    let failures = Breakdowns::by_busy_time(Random::new("up", Exponential::mean(40.0)), 5.0);
    let carts = Fleet::new("carts", &ring, vec!["0"; vehicles], speed);
    let carts = carts.loading(1.5).going_home().breakdowns(failures);
    for _ in 0..30 {
        let [from, to] = [(); 2].map(|()| name(below(&dice, RING)));
        let (lag, patience) = (200.0 * dice.uniform(), 100.0 * dice.uniform());
        at!(lag, [carts], note(timeout(patience, carts.carry(from, to)).await.is_ok()));
    }
    capacities
}

#[test]
fn on_any_layout_every_carry_ends_or_is_named_in_a_jam() {
    for seed in 0..100 {
        let result = Simulation::new().seed(seed).run(async {
            let (dice, mut site) = (Stream::named("dice"), Network::new());
            let any = |count| below(&dice, count).to_string();
            for place in 1..7 {
                let (from, to) = (any(place), place.to_string());
                site = site.link(&from, &to, 1.0 + below(&dice, 3) as f64);
                site = site.link_capacity(from, &to, 1 + below(&dice, 2));
                if below(&dice, 2) == 0 {
                    site = site.place_capacity(to, 1 + below(&dice, 2));
                }
            }
            let carts = Fleet::new("carts", &site, ["0"; 3], 1.0).loading(1.0);
            let carts = if below(&dice, 2) == 0 { carts.going_home() } else { carts };
            for _ in 0..12 {
                let (from, to, patience) = (any(7), any(7), [5.0, f64::INFINITY][below(&dice, 2)]);
                waiter!(
                    "x",
                    below(&dice, 60) as f64,
                    [carts],
                    timeout(patience, carts.carry(from, to))
                );
            }
        });
        let has_ended = notes().split(' ').count() == 12;
        match result {
            Ok(report) => {
                let is_named =
                    report.notices().iter().any(|it| it.message.contains("behind the idle"));
                assert!(has_ended || is_named, "seed {seed}: {report}");
            }
            Err(error) => assert!(error.to_string().contains("` behind vehicle"), "{error}"),
        }
    }
}

#[test]
fn one_vehicle_on_guided_paths_is_as_on_free_ones() {
    for seed in 0..10 {
        let [free, guided] = [false, true].map(|is_guided| {
            Simulation::new().seed(seed).run(async { _ = traffic(1, is_guided) }).unwrap();
            notes()
        });
        assert_eq!(free, guided);
    }
}

#[test]
fn in_random_traffic_no_link_is_overfull_nobody_overtakes_and_all_come_home() {
    for seed in 0..30 {
        let mut capacities = Vec::new();
        let (report, shown) =
            follow(Simulation::new().seed(seed), async { capacities = traffic(4, true) });
        assert!(report.notices().is_empty(), "{report}");
        assert_eq!(notes().split(' ').count(), 30);
        let end = report.end_time();
        assert!(
            (0..4).all(|cart| shown.at(cart, end).is_some_and(|it| it.0.to == 0 && it.1 == 1.0))
        );

        // The order in which vehicles enter each link is the same, from where they left the first place.
        let mut entered = vec![Vec::new(); RING];
        let mut last = [None; 4];
        for leg in shown.legs.iter().filter(|leg| leg.from != leg.to) {
            if last[leg.mover as usize].replace(leg.from) != Some(leg.from) {
                entered[leg.from as usize].push(leg.mover);
            }
        }
        assert!(entered.iter().all(|order| *order == entered[0]), "seed {seed}");
        for time in shown.legs.iter().map(|leg| leg.start + 1e-6) {
            let inside = (0..4).filter_map(|cart| shown.at(cart, time)).filter(|it| it.1 < 1.0);
            let mut counts = [0; RING];
            inside.for_each(|(leg, _)| counts[leg.from as usize] += 1);
            assert!(
                counts.iter().zip(&capacities).all(|(count, most)| count <= most),
                "seed {seed}"
            );
        }
        let states = ["empty", "loading", "loaded", "blocked", "homeward", "idle", "down"];
        let all: f64 =
            states.iter().map(|it| report.get(&format!("carts.{it}.share")).unwrap()).sum();
        assert!((all - 1.0).abs() < 1e-9, "{report}");
    }
}
