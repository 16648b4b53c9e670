//! Processes that suspend and resume each other, as in KSL, without its traps.

use dwell::prelude::*;

use crate::support::*;

#[test]
fn a_suspension_is_reusable_and_remembers_nothing() {
    check("waker@1 sleeper@1 waker@2 sleeper@2", async {
        let point = Suspension::new("point");
        assert!(!point.try_resume());
        for _ in 0..2 {
            waiter!("sleeper", 0.0, [point], point.suspend());
            delay(1.0).await;
            assert!(point.is_suspended());
            point.resume();
            assert!(!point.is_suspended() && !point.try_resume());
            note("waker");
        }
    });
}

#[test]
fn a_suspension_refuses_a_stray_resume_and_a_second_sleeper() {
    check_misuse("nobody is suspended", async { Suspension::new("point").resume() });
    check_misuse("holds a process already", async {
        let point = Suspension::new("point");
        join(point.suspend(), point.suspend()).await;
    });
}

/// A queue that holds `a` to `e`, of which `c` has a better priority, and their ids.
async fn ward() -> (HoldQueue, [ProcessId; 5]) {
    let ward = HoldQueue::new("ward");
    let ids = ['a', 'b', 'c', 'd', 'e'].map(|name| {
        waiter!(name, 0.0, [ward], ward.hold().tag(name).priority(-i32::from(name == 'c'))).id()
    });
    delay(1.0).await;
    (ward, ids)
}

#[test]
fn a_hold_queue_is_searched_and_resumed_in_order() {
    let report = report("d@1 a@1 e@1 c@3 b@3", async {
        let (ward, ids) = ward().await;
        let name = |held: &Waiting| *held.tag::<char>().unwrap();
        assert_eq!(ward.iter().map(|held| name(&held)).collect::<String>(), "cabde");
        assert_eq!(ward.get(2).map(|held| (held.process, held.since)), Some((ids[1], 0.0)));
        assert_eq!(ward.find(|held| name(held) > 'c').map(|held| held.process), Some(ids[3]));
        assert!(ward.resume(ids[3]) && !ward.contains(ids[3]) && ward.waiting() == 4);
        assert_eq!(ward.resume_where(|held| "ae".contains(name(held))), 2);
        delay(2.0).await;
        assert_eq!((ward.resume_all(), ward.waiting()), (2, 0));
    });
    check_outputs(&report, &[("ward.wait.sum", 9.0), ("ward.queue.mean", 3.0)]);
}

#[test]
fn resuming_one_who_is_not_held_wakes_nobody() {
    check("sleeper@5", async {
        let ward = HoldQueue::new("ward");
        let sleeper = waiter!("sleeper", 0.0, [], delay(5.0));
        delay(1.0).await;
        assert!(!ward.resume(sleeper.id()) && ward.remove(sleeper.id()).is_none());
    });
}

#[test]
fn one_who_is_removed_stays_suspended_until_resumed() {
    let report = report("c@1 d@1 e@1 a@4", async {
        let (ward, ids) = ward().await;
        let [a, b] = [ids[0], ids[1]].map(|id| ward.remove(id).unwrap());
        assert_eq!(ward.resume_all(), 3);
        delay(3.0).await;
        ids[1].abort();
        assert!(a.resume() && !b.resume());
    });
    check_outputs(&report, &[("ward.wait.sum", 5.0), ("ward.abandoned", 0.0)]);
}

#[test]
fn a_waits_priority_does_not_stick_to_its_process() {
    check("first@3 second@3", async {
        let (bell, desk) = (Signal::new("bell"), Resource::new("desk", 0));
        waiter!("first", 1.0, [desk], desk.seize());
        at!(0.0, [bell, desk], {
            bell.wait().priority(-9).await;
            let _claim = desk.seize().await;
            note("second");
        });
        at!(2.0, [bell], assert_eq!(bell.signal_all(), 1));
        at!(3.0, [desk], desk.set_capacity(1));
    });
}

/// Checks whom `send` wakes of six who wait, having been forgotten when nobody did.
#[track_caller]
fn check_signal(expected: &str, send: impl Fn(&Signal) -> usize) {
    let expected: Vec<_> = expected.chars().map(|name| format!("{name}@1")).collect();
    check(&expected.join(" "), async {
        let bell = Signal::new("bell");
        assert_eq!(send(&bell), 0);
        (0..6).for_each(|rank| drop(waiter!(rank, 0.0, [bell], bell.wait().tag(rank))));
        delay(1.0).await;
        assert_eq!((send(&bell), bell.len()), (expected.len(), 6 - expected.len()));
    });
}

#[test]
fn a_signal_chooses_by_rank_range_or_predicate() {
    check_signal("2", |bell| bell.signal(2));
    check_signal("01234", |bell| bell.signal(0..=4));
    check_signal("12", |bell| bell.signal(1..3));
    check_signal("45", |bell| bell.signal(4..99));
    check_signal("345", |bell| bell.signal(3..));
    check_signal("", |bell| bell.signal(6) + bell.signal(usize::MAX) + bell.signal(2..2));
    check_signal("01", |bell| bell.signal(0) + bell.signal(0));
    check_signal("135", |bell| bell.signal_where(|it| it.tag::<i32>().unwrap() % 2 == 1));
    check_signal("012345", Signal::signal_all);
}

#[test]
fn a_limited_wake_up_that_is_dropped_passes_only_to_those_who_were_waiting() {
    macro_rules! case {
        ($make:expr, |$it:ident| $wait:expr, $pulse:expr) => {
            check("second@1", async {
                let $it = $make;
                let first = waiter!("first", 0.0, [$it], $wait);
                waiter!("second", 0.0, [$it], $wait);
                delay(1.0).await;
                $pulse;
                first.abort();

                let third = waiter!("third", 0.0, [$it], $wait);
                delay(1.0).await;
                $pulse;
                let mut newcomer = $wait;
                assert!(futures::poll!(&mut newcomer).is_pending());
                third.abort();
                assert!(futures::poll!(&mut newcomer).is_pending());
            });
        };
    }
    case!(Signal::new("it"), |it| it.wait(), it.signal(0));
    case!(State::new("it", 0), |it| it.wait_for(1), it.trigger(1, 1));
}

#[test]
fn a_signal_that_is_dropped_passes_over_a_newcomer_of_a_better_priority() {
    check("patient@3", async {
        let bell = Signal::new("bell");
        let first = waiter!("first", 0.0, [bell], bell.wait());
        waiter!("patient", 0.0, [bell], bell.wait().priority(1));
        waiter!("newcomer", 2.0, [bell], bell.wait());
        delay(1.0).await;
        first.pause();
        bell.signal(0);
        delay(2.0).await;
        first.abort();
    });
}

#[test]
fn signals_of_one_name_are_pooled() {
    let report = report("", async {
        for lag in [1.0, 3.0] {
            let bell = Signal::new("bell");
            at!(0.0, [bell], bell.wait().await);
            at!(lag, [bell], assert_eq!(bell.signal_all(), 1));
        }
    });
    check_outputs(&report, &[("bell.wait.mean", 2.0), ("bell.queue.max", 2.0)]);
}

#[test]
fn a_blockage_holds_those_who_come_before_it_starts_and_lets_all_through_in_order() {
    let report = report("early@3 during@3 late@5 reset@7", async {
        let gate = Blockage::new("gate");
        waiter!("early", 0.0, [gate], gate.wait());
        waiter!("during", 2.0, [gate], gate.wait());
        waiter!("late", 5.0, [gate], gate.wait());
        waiter!("reset", 6.5, [gate], gate.wait());
        delay(1.0).await;
        let blocking = gate.start();
        delay(2.0).await;
        drop(blocking);
        let again = gate.start();
        delay(1.0).await;
        drop(again);
        delay(2.0).await;
        gate.reset();
        delay(1.0).await;
        drop(gate.start());
    });
    check_outputs(&report, &[("gate.wait.count", 4.0), ("gate.wait.sum", 4.5)]);
}

#[test]
fn aborting_the_owner_clears_its_blockage() {
    check("open@0 waiter@2", async {
        Blockage::cleared("open").wait().await;
        note("open");
        let task = BlockingActivity::new("task", 9.0);
        let owner = at!(0.0, [task], task.perform().await);
        waiter!("waiter", 1.0, [task], task.wait());
        delay(2.0).await;
        assert!(task.blockage().is_active());
        owner.abort();
    });
}

#[test]
fn queueing_for_a_resource_is_part_of_a_blocking_activity() {
    check("waiter@7", async {
        let (task, crane) = (BlockingActivity::new("task", 2.0), Resource::new("crane", 1));
        waiter!("waiter", 1.0, [task], task.wait());
        at!(1.0, [task, crane], task.perform_with(&crane).await);
        crane.serve(5.0).await;
    });
}

#[test]
fn a_blockage_cannot_start_twice() {
    check_misuse("started while it was active", async {
        let task = BlockingActivity::new("task", 2.0);
        join(task.perform(), task.perform()).await;
    });
}

#[test]
fn the_last_arrival_leads_its_batch_and_all_members_record_a_wait() {
    let report = report("3=Some([1,2,3])@3 1=None@3 2=None@3", async {
        let oven = BatchQueue::new("oven", 3);
        (1..=4).for_each(|tray| drop(getter!(tray, f64::from(tray), [oven], oven.join(tray))));
    });
    check_outputs(&report, &[("oven.wait.count", 3.0), ("oven.wait.sum", 3.0)]);
    check_outputs(&report, &[("oven.unfinished", 1.0)]);
}

#[test]
fn an_arrival_may_set_the_size_and_the_members_of_its_batch() {
    check("even=Some([2,4])@4 2=None@4", async {
        let oven = BatchQueue::new("oven", 9);
        (1..=3).for_each(|tray| drop(getter!(tray, f64::from(tray), [oven], oven.join(tray))));
        getter!("even", 4.0, [oven], oven.join(4).size(2).matching(|tray| tray % 2 == 0));
        getter!("picky", 5.0, [oven], oven.join(5).size(2).matching(|&tray| tray > 9));
        delay(6.0).await;
        assert_eq!(oven.waiting(), 3);
    });
}

#[test]
fn a_barrier_opens_for_each_full_party_and_counts_nobody_who_left() {
    check("c@4 a@4 b@4 f@7 d@7 e@7", async {
        let huddle = Barrier::new("huddle", 3);
        at!(0.0, [huddle], assert!(timeout(2.5, huddle.wait()).await.is_err()));
        for (name, time) in [('a', 1.0), ('b', 3.0), ('c', 4.0), ('d', 4.0), ('e', 6.0), ('f', 7.0)]
        {
            waiter!(name, time, [huddle], huddle.wait());
        }
        Barrier::new("alone", 1).wait().await;
    });
}

#[test]
fn a_rendezvous_pairs_in_order_and_the_later_goes_on_first() {
    let report = report("x=1@3 1=x@3 y=2@3 2=y@3 3=z@5 z=3@5", async {
        let rank = Rendezvous::new("rank");
        for (fare, time) in [(1, 1.0), (2, 2.0), (3, 5.0)] {
            getter!(fare, time, [rank], rank.offer(fare));
        }
        for (cab, time) in [("x", 3.0), ("y", 3.0), ("z", 4.0)] {
            getter!(cab, time, [rank], rank.accept(cab));
        }
    });
    check_outputs(&report, &[("rank.wait.mean", 1.0), ("rank.acceptors.wait.mean", 1.0 / 3.0)]);
}

#[test]
fn a_state_wakes_those_whom_a_value_meets_even_if_it_changes_again() {
    let report = report("now=0@0 three=3@2 large=7@2", async {
        let dial = State::new("dial", 0);
        getter!("now", 0.0, [dial], dial.wait_for(0));
        getter!("large", 0.0, [dial], dial.wait_until(|&value| value > 5));
        getter!("three", 0.0, [dial], dial.wait_for(3));
        getter!("never", 0.0, [dial], dial.wait_for(4));
        delay(2.0).await;
        [3, 7, 1].into_iter().for_each(|value| dial.set(value));
        assert_eq!(
            (dial.trigger(4, 0), dial.trigger(9, 5), dial.get(), dial.waiting()),
            (0, 0, 1, 1)
        );
        delay(6.0).await;
    });
    check_outputs(&report, &[("dial.0.time", 2.0), ("dial.1.share", 0.75), ("dial.3.time", 0.0)]);
}

#[test]
fn a_change_checks_each_waiter_once_and_an_equal_value_none() {
    check("a0@0 b0@0 a1@1 b1@1", async {
        let dial = State::new("dial", 0);
        for name in ['a', 'b'] {
            let never = move |value: &i32| (note(format!("{name}{value}")), false).1;
            waiter!(name, 0.0, [dial], dial.wait_until(never));
        }
        delay(1.0).await;
        [0, 1, 1].into_iter().for_each(|value| dial.set(value));
    });
}

#[test]
fn a_container_blocks_puts_and_gets_in_a_line_each() {
    let report = report("put 2@1 get 6@1 put 9@4 get 3@4", async {
        let tank = Container::new("tank", 10.0, 5.0);
        waiter!("get 6", 0.0, [tank], tank.get(6.0));
        waiter!("put 2", 1.0, [tank], tank.put(2.0));
        waiter!("get 3", 2.0, [tank], tank.get(3.0));
        waiter!("put 9", 4.0, [tank], tank.put(9.0));
        delay(8.0).await;
        assert_eq!(tank.level(), 7.0);
    });
    check_outputs(&report, &[("tank.level.mean", 4.5), ("tank.getters.wait.sum", 3.0)]);
}

#[test]
fn rounding_does_not_block_a_container() {
    complete(async {
        let tank = Container::new("tank", 0.3, 0.0);
        for _ in 0..1_000 {
            join_all([0.1; 3].map(|amount| tank.put(amount))).await;
            assert!(tank.level() <= 0.3);
            tank.get(0.3).await;
            assert!(tank.level().abs() < 1e-15);
        }
    });
}

#[test]
fn the_first_listed_wins_a_race_and_the_losers_lose_nothing() {
    complete(async {
        let queues = [0, 1, 2].map(|_| BlockingQueue::unbounded("queue"));
        for round in 0..2 {
            at!(1.0, [queues], [2, 1].into_iter().for_each(|at| queues[at].try_send(at).unwrap()));
            let won = match round {
                0 => race_all(queues.iter().map(BlockingQueue::recv)).await,
                _ => race! {
                    item = queues[0].recv() => (0, item),
                    item = queues[1].recv() => (1, item),
                    item = queues[2].recv() => (2, item),
                },
            };
            assert_eq!((won, queues[2].try_recv(), queues[0].receivers()), ((1, 1), Some(2), 0));
        }
    });
}
