//! Items that go from one conveyor to another.

use dwell::movement::{Conveyor, Item};
use dwell::prelude::*;

use super::below;
use crate::support::*;

fn straight(name: &str, length: f64, speed: f64) -> Conveyor {
    Conveyor::new(name, [("in", 0.0), ("out", length)], speed).item_length(1.0)
}

async fn on_to(from: &Conveyor, next: &Conveyor) -> Item {
    let mut item = from.board("in").await;
    item.ride_to("out").await;
    item.transfer(next, "in").await;
    item
}

#[test]
fn a_merge_passes_an_item_in_each_length_first_come_first_served() {
    let report = report("1@20 2@21 1@40 1@41 2@41 2@42", async {
        let main = straight("main", 20.0, 1.0);
        for (name, lag) in [("1", 0.0), ("2", 0.5)] {
            at!(lag, [main], {
                let mut item = on_to(&straight(&format!("feeder{name}"), 20.0, 1.0), &main).await;
                note(name);
                item.ride_to("out").await;
                note(name);
                item.leave().await;
                note(name);
            });
        }
    });
    check_outputs(&report, &[("feeder1.stay.mean", 21.0), ("feeder2.stay.mean", 21.5)]);
}

#[test]
fn belts_in_a_row_run_at_the_pace_of_the_slowest() {
    for (first, second) in [(1.0, 1.0), (4.0, 1.0), (1.0, 4.0)] {
        let report = report("", async {
            let (first, second) = (straight("first", 4.0, first), straight("second", 4.0, second));
            for _ in 0..10 {
                at!(0.0, [first, second], on_to(&first, &second).await.ride_to("out").await);
            }
        });
        // Each is lifted off at the end. The tenth gets there nine lengths after the first.
        assert_eq!(report.end_time(), 4.0 / first + 4.0 / second + 9.0);
        check_outputs(&report, &[("first.stay.count", 10.0), ("second.stay.count", 10.0)]);
    }
}

#[test]
fn an_item_that_is_half_on_the_next_belt_still_takes_up_room_on_its_own() {
    // The first belt has part of one item, three whole ones, and one that is partly on. For a much
    // slower belt, the tail has yet to start.
    for (speed, on_first) in [(1.0, 5), (4.0, 5), (0.25, 4)] {
        complete(async {
            let (first, second) = (straight("first", 4.0, 1.0), straight("second", 1.5, speed));
            let mut blocker = second.board("in").await;
            blocker.ride_to("out").await;
            for _ in 0..10 {
                at!(0.0, [first, second], on_to(&first, &second).await.ride_to("out").await);
            }
            delay(100.0).await;
            assert_eq!(
                (second.items(), first.items(), first.waiting("in")),
                (2, on_first, 10 - on_first)
            );
            drop(blocker);
            delay(100.0).await;
            assert_eq!((first.items(), second.items()), (0, 0));
        });
    }
}

#[test]
fn belts_in_a_ring_do_not_hold_each_other_up() {
    check("0@40 1@40.5", async {
        let belts = ["east", "west"].map(|name| straight(name, 10.0, 1.0).non_accumulating());
        for (start, lag) in [(0, 0.0), (1, 0.5)] {
            at!(lag, [belts], {
                let mut item = belts[start].board("in").await;
                for lap in 1..=4 {
                    item.ride_to("out").await;
                    item.transfer(&belts[(start + lap) % 2], "in").await;
                }
                note(start);
            });
        }
    });
}

#[test]
fn three_belts_in_a_row_are_like_one() {
    for seed in 0..30 {
        let [one, three] = [false, true].map(|is_cut| {
            let model = async {
                let dice = Stream::named("dice");
                let [a, b, c] = [(); 3].map(|()| 3.0 + 5.0 * dice.uniform());
                let stations = [("in", 0.0), ("0", a), ("1", a + b), ("2", a + b + c)];
                let whole = Conveyor::new("whole", stations, 1.0);
                let parts = [a, b, c].map(|length| straight("part", length, 1.0));
                for number in 0..30 {
                    let length = 0.5 + 2.5 * dice.uniform();
                    let stays = [1.0, 2.0, 4.0].map(|most| most * dice.uniform());
                    at!(3.0 * f64::from(number), [whole, parts], {
                        let first = if is_cut { &parts[0] } else { &whole };
                        let mut item = first.board("in").length(length).await;
                        for (at, stay) in stays.into_iter().enumerate() {
                            if is_cut && at > 0 {
                                item.transfer(&parts[at], "in").await;
                            }
                            item.ride_to(if is_cut { "out".into() } else { at.to_string() }).await;
                            delay(stay).await;
                        }
                        item.leave().await;
                        note(number);
                    });
                }
            };
            Simulation::new().seed(seed).run(model).unwrap();
            let time = |note: &str| note.split_once('@').unwrap().1.parse().unwrap();
            Vec::<f64>::from_iter(notes().split(' ').map(time))
        });
        assert_eq!((one.len(), three.len()), (30, 30));
        assert!(
            one.iter().zip(three).all(|(one, three)| (one - three).abs() < 1e-6),
            "seed {seed}"
        );
    }
}

#[test]
fn among_any_belts_every_item_is_off_in_the_end() {
    for seed in 0..100 {
        let report = Simulation::new().seed(seed).run(async {
            let dice = Stream::named("dice");
            let belts = ["a", "b", "c"].map(|name| {
                let stations = [("in", 0.0), ("side", 2.0), ("out", 3.0 + below(&dice, 4) as f64)];
                let belt = Conveyor::new(name, stations, [0.5, 1.0, 2.0][below(&dice, 3)]);
                let belt = if below(&dice, 2) == 0 { belt } else { belt.non_accumulating() };
                belt.breakdowns(Breakdowns::by_busy_time(7.0, 2.0))
            });
            for _ in 0..20 {
                let (dice, length) = (dice.clone(), [0.5, 1.0, 2.5][below(&dice, 3)]);
                at!(below(&dice, 60) as f64, [belts], {
                    let journey = async {
                        let mut item = belts[below(&dice, 3)].board("in").length(length).await;
                        for _ in 0..below(&dice, 5) {
                            item.ride_to("out").await;
                            item.transfer(
                                &belts[below(&dice, 3)],
                                ["in", "in", "side"][below(&dice, 3)],
                            )
                            .await;
                            delay(below(&dice, 2) as f64).await;
                        }
                        item.leave().await;
                    };
                    _ = timeout(below(&dice, 80) as f64, journey).await;
                });
            }
        });
        let report = report.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        for name in ["a", "b", "c"] {
            check_outputs(&report, &[(&format!("{name}.unfinished"), 0.0)]);
        }
    }
}

#[test]
fn a_run_that_ends_in_the_middle_of_a_transfer_frees_its_belts() {
    let run = || {
        let model = async {
            let belt = straight("belt", 4.0, 1.0);
            on_to(&belt, &belt).await.ride_to("out").await;
        };
        Simulation::new().until(4.5).run(model).unwrap();
    };
    // The first run leaves what a thread keeps for good.
    run();
    assert_eq!(allocation_counter::measure(run).bytes_current, 0);
}
