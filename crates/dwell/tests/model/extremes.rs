//! Numbers at the ends of their ranges, and callbacks and items that misbehave.

use std::cmp::Ordering;

use dwell::prelude::*;

use crate::support::*;

#[track_caller]
fn check_error(words: &str, model: impl Future<Output = ()>) {
    let error = Simulation::new().until(1e10).poll_limit(2_000).run(model).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

#[test]
fn a_delay_too_small_for_the_clock_is_a_delay_of_zero() {
    let report = report("other@1000000000 served@1000000000 got=Ok(1)@1000000000", async {
        let (desk, belt) = (Resource::new("desk", 1), BlockingQueue::unbounded("belt"));
        delay(1e9).await;
        at!(0.0, [], note("other"));
        desk.serve(1e-9).await;
        note("served");
        getter!("got", 0.0, [belt], timeout(1e-9, belt.recv()));
        delay(1e-9).await;
        belt.send(1).await;
    });
    check_outputs(&report, &[("desk.service.sum", 0.0)]);
}

#[test]
fn arrivals_whose_gaps_do_not_move_the_clock_are_caught() {
    for gap in [0.0, 1e-9] {
        check_error("time stands still", async {
            let desk = Resource::new("desk", 1);
            let flood = Arrivals::gaps("customers", Constant::new(gap * 1e-9)).first_at(1e9);
            flood.limit(1_000_000).spawn(async move || desk.serve(1.0).await);
        });
    }
    check_error("time stands still", async {
        let flood = Arrivals::rates("customers", RateTable::new([(1.0..2.0, 1e300)]));
        flood.limit(1_000_000).spawn(async || delay(1.0).await);
    });
}

#[test]
fn a_loop_of_services_that_do_not_move_the_clock_is_caught() {
    check_error("time stands still", async {
        let desk = Resource::new("desk", 1);
        delay(1e9).await;
        for _ in 0..1_000_000 {
            desk.serve(1e-9).preemptible(Preempt::Resume).await;
        }
    });
    check_error("time stands still", async {
        let desk = Resource::new("desk", 1).breakdowns(Breakdowns::by_busy_time(0.0, 0.0));
        desk.serve(1.0).await;
    });
}

#[test]
fn an_infinite_time_never_ends_and_spoils_no_figure() {
    let never = f64::INFINITY;
    let report = report_of(Simulation::new().until(10.0), "", async {
        let desk = Resource::new("desk", 2).breakdowns(Breakdowns::by_clock(never, never));
        waiter!("served", 0.0, [desk], desk.serve(never));
        waiter!("resumed", 0.0, [desk], desk.serve(never).preemptible(Preempt::Resume));
        at!(2.0, [desk], desk.serve(1.0).priority(-1).await);
        waiter!("late", never, [], yield_now());
        waiter!("done", 0.0, [], BlockingActivity::new("task", never).perform());
        waiter!("batch", 0.0, [], List::<u8>::new("list").batch(1, never));
        waiter!("until", 0.0, [], delay_until(never));
        Arrivals::gaps("customers", Constant::new(never)).spawn(async || note("came"));
    });
    check_outputs(&report, &[("desk.utilization", 1.0), ("desk.preemptions", 1.0)]);
}

#[test]
fn a_time_that_overflows_never_comes() {
    let end = run(async {
        delay(f64::MAX).await;
        delay(f64::MAX).await;
        note("beyond");
    });
    assert_eq!((end.unwrap(), &*notes()), (f64::MAX, ""));
}

#[test]
fn the_largest_counts_take_no_memory_and_do_not_overflow() {
    let most = usize::MAX;
    check("all@0 signalled@1 batch=[1]@2", async {
        let (desk, bell) = (Resource::new("desk", most), Signal::new("bell"));
        let (belt, list) = (BlockingQueue::bounded("belt", most), List::new("list"));
        let claim = desk.seize().units(most).priority(i32::MAX).await;
        note("all");
        for priority in [i32::MIN, i32::MAX] {
            waiter!("more", 0.0, [desk], desk.seize().units(most).priority(priority));
        }
        waiter!("many", 0.0, [belt], belt.recv_n(most));
        waiter!("party", 0.0, [], Barrier::new("start", most).wait());
        waiter!("oven", 0.0, [], BatchQueue::new("oven", most).join(1));
        waiter!("signalled", 0.0, [bell], bell.wait());
        getter!("batch", 0.0, [list], list.batch(most, 2.0));
        delay(1.0).await;
        assert!(belt.try_send(1).is_ok() && list.add(1).is_ok() && list.get(most).is_none());
        assert_eq!((bell.signal(most), bell.signal(0..=most)), (0, 1));
        delay(f64::INFINITY).await;
        drop(claim);
    });
}

#[test]
fn a_capacity_of_zero_serves_nobody_and_gives_no_nan() {
    let report = report_of(Simulation::new().until(4.0), "", async {
        let (desk, list) = (Resource::new("desk", 0), List::new("list"));
        list.set_capacity(0).unwrap();
        assert!(desk.try_seize().is_none() && list.add(1).is_err() && list.join(1).await.is_err());
        waiter!("served", 0.0, [desk], desk.serve(1.0));
    });
    check_outputs(&report, &[("desk.unfinished", 1.0), ("desk.queue.mean", 1.0)]);
    assert_eq!((report.get("desk.utilization"), report.get("desk.wait.mean")), (None, None));
    assert!(report.to_string().contains("exceeds its capacity of 0"), "{report}");
}

#[test]
fn a_level_that_overflows_is_refused() {
    check_misuse("must be finite", async {
        let gauge = Gauge::new("stock");
        (0..2).for_each(|_| gauge.add(f64::MAX));
    });
    check_misuse("must be finite", async {
        let tank = Container::new("tank", f64::INFINITY, f64::MAX);
        tank.put(f64::MAX).await;
    });
}

#[test]
fn a_state_refuses_nan() {
    check_misuse("not equal to itself", async { drop(State::new("it", f64::NAN)) });
    check_misuse("not equal to itself", async { State::new("it", 0.0).set(f64::NAN) });
    check_misuse("not equal to itself", async { _ = State::new("it", 0.0).trigger(f64::NAN, 1) });
    check_misuse("not equal to itself", async {
        _ = State::new("it", 0.0).wait_for(f64::NAN).await
    });
}

#[test]
fn a_comparator_that_is_no_order_loses_nobody() {
    fn coin() -> Ordering {
        Stream::named("coin").uniform().total_cmp(&0.5)
    }
    let report = report("", async {
        let queue = Queue::by("queue", |_, _| coin());
        let tickets: Vec<_> = (0..300).map(|item| queue.add(item).unwrap()).collect();
        let mut items: Vec<_> =
            tickets.iter().step_by(3).flat_map(|&it| queue.remove(it)).collect();
        items.extend(std::iter::from_fn(|| queue.try_take()));
        items.sort_unstable();
        assert_eq!(items, Vec::from_iter(0..300));

        let desk = Resource::new("desk", 1).discipline(Discipline::by(|_, _| coin()));
        (0..300).for_each(|_| drop(at!(0.0, [desk], desk.serve(1.0).await)));
    });
    check_outputs(&report, &[("desk.service.count", 300.0), ("desk.utilization", 1.0)]);
}

#[test]
fn a_ticket_is_nothing_to_another_collection() {
    complete(async {
        let (ours, theirs) = (List::new("list"), List::new("list"));
        let (_, ticket) = (ours.add(1).unwrap(), theirs.add(2).unwrap());
        assert_eq!((ours.remove(ticket), ours.len(), theirs.len()), (None, 1, 1));
    });
}

type Item = OnDrop<Box<dyn FnMut()>>;

fn item(on_drop: impl FnMut() + 'static) -> Item {
    OnDrop(Box::new(on_drop))
}

#[test]
fn an_items_destructor_may_use_the_primitive_that_drops_it() {
    check("0@1 0@2 0@3 1@4 0@5", async {
        let (list, oven) = (List::<Item>::new("list"), BatchQueue::<Item>::new("oven", 2));
        let (belt, bell) = (BlockingQueue::<Item>::bounded("belt", 1), Signal::new("bell"));
        let own = (list.clone(), list.clone(), oven.clone(), belt.clone(), bell.clone());
        _ = timeout(1.0, list.join(item(move || note(own.0.len())))).await;
        _ = list.add(item(move || note(own.1.len())));
        delay(1.0).await;
        list.remove_where(|_| true);
        _ = timeout(1.0, oven.join(item(move || note(own.2.waiting())))).await;
        belt.send(item(|| {})).await;
        _ = timeout(1.0, belt.send(item(move || note(own.3.len())))).await;
        _ = timeout(1.0, bell.wait().tag(item(move || note(own.4.signal_all())))).await;
    });
}

#[test]
fn a_panic_in_an_items_destructor_or_in_any_callback_is_an_error() {
    let brittle = || item(|| panic!("careless"));
    let check_panic = "panicked: careless";
    check_error(check_panic, async { _ = List::new("list").add(brittle()) });
    check_error(check_panic, async { BlockingQueue::unbounded("belt").send(brittle()).await });
    check_error(check_panic, async { _ = BatchQueue::new("oven", 2).join(brittle()).await });
    check_error(check_panic, async { Rendezvous::new("meeting").offer(brittle()).await });
    check_error(check_panic, async {
        _ = timeout(1.0, Signal::new("bell").wait().tag(brittle())).await
    });
    check_error(check_panic, async { drop(start(async move { brittle() })) });
    check_error(check_panic, async { drop(schedule(1.0, || -> () { panic!("careless") })) });
    check_error(check_panic, async {
        let oven = BatchQueue::new("oven", 2);
        join(oven.join(1), oven.join(2).matching(|_| panic!("careless"))).await;
    });
    check_error(check_panic, async {
        let dial = State::new("dial", 0);
        at!(1.0, [dial], dial.set(1));
        dial.wait_until(|&value| value == 1 && panic!("careless")).await;
    });
    check_error(check_panic, async {
        let pen = HoldQueue::new("pen");
        at!(1.0, [pen], _ = pen.resume_where(|_| panic!("careless")));
        pen.hold().await;
    });
}

#[test]
fn a_chooser_may_use_its_own_line() {
    check("a@1 b@1", async {
        let bell = Signal::new("bell");
        waiter!("a", 0.0, [bell], bell.wait());
        waiter!("b", 0.0, [bell], bell.wait());
        delay(1.0).await;
        assert_eq!(bell.signal_where(|_| bell.signal(0) == 1), 0);
    });
}

#[test]
fn a_callback_that_aborts_a_waiter_of_its_own_primitive_is_refused() {
    check_error("its own predicate", async {
        let dial = State::new("dial", 0);
        let other = waiter!("other", 0.0, [dial], dial.wait_for(1));
        at!(1.0, [dial], dial.set(1));
        dial.wait_until(move |&value| value == 1 && (other.abort(), true).1).await;
    });
    check_error("its own predicate", async {
        let belt = BlockingQueue::unbounded("belt");
        let other = waiter!("other", 0.0, [belt], belt.recv());
        at!(1.0, [belt], belt.send(1).await);
        belt.recv_where(1, move |_| (other.abort(), false).1).await;
    });
    check_error("its own predicate", async {
        let oven = BatchQueue::new("oven", 2);
        let other = waiter!("other", 0.0, [oven], oven.join(1));
        delay(1.0).await;
        oven.join(2).matching(move |_| (other.abort(), true).1).await;
    });
}

#[test]
fn a_second_mistake_in_a_destructor_leaves_the_first_error() {
    check_error("panicked: careless", async {
        let (door, tally) = (Suspension::new("door"), Tally::new("ratio"));
        let _guard = OnDrop(|| (door.resume(), tally.record(f64::NAN)).0);
        delay(1.0).await;
        panic!("careless");
    });
    check_error("zero or more", async {
        let gauge = Gauge::new("ratio");
        let _guard = OnDrop(|| gauge.set(f64::NAN));
        delay(-1.0).await;
    });
}

#[test]
fn a_process_that_waits_for_itself_is_a_deadlock() {
    check_error("deadlock", async { current_process().ended().await });
}

/// Resources `x`, `y` and `z`. A process holds `y` and asks for `x` at 1, and `z` is busy until 5.
fn half_a_cycle() -> [Resource; 3] {
    let [x, y, z] = ["x", "y", "z"].map(|name| Resource::new(name, 1));
    at!(0.0, [z], z.serve(5.0).await);
    waiter!("second", 0.0, [x, y], async { (y.seize().await, delay(1.0).await, x.seize().await) });
    [x, y, z]
}

#[test]
fn a_cycle_through_a_join_is_a_deadlock_once_its_other_branches_have_ended() {
    check_error("at time 5: deadlock", async {
        let [x, y, z] = half_a_cycle();
        let _x = x.seize().await;
        delay(1.0).await;
        drop(join(y.seize(), z.seize()).await);
    });
}

/// Which is why a `join` that still has another branch is no deadlock.
#[test]
fn one_branch_of_a_join_can_release_what_a_cycle_waits_for() {
    check("second@5 both@5", async {
        let [x, y, z] = half_a_cycle();
        let claim = x.seize().await;
        delay(1.0).await;
        drop(join(y.seize(), async { drop((z.seize().await, claim)) }).await);
        note("both");
    });
}
