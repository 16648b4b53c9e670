//! Mistakes give the right result or an error that says what to change and where.

use std::cmp::Ordering;

use dwell::prelude::*;
use futures::future::join3;

use crate::support::*;

/// Checks that each call on a thing from an earlier run, or from the run around it, is refused.
macro_rules! check_foreign {
    ($make:expr, |$it:ident| $($call:expr),+) => {$(
        let $it = left_over(|| $make);
        check_misuse("make it anew inside each run", async { let _ = $call; });
    )+};
}

#[test]
fn a_primitive_is_refused_after_its_run() {
    check_foreign!(Resource::new("it", 1), |it| it.seize().await, it.serve(1.0).await, it.busy());
    check_foreign!(Resource::new("it", 1), |it| it.try_seize(), it.set_capacity(2), it.take_down());
    check_foreign!(Resource::new("it", 1), |it| seize_all([it.seize()]).await, it.waiters());
    check_foreign!(Resource::new("it", 1), |it| seize_any(Choose::Random, [it.seize()]).await);
    check_foreign!(Resource::new("it", 1).try_seize().unwrap(), |it| it.release(1));
    check_foreign!(BlockingQueue::<u8>::unbounded("it"), |it| it.send(1).await, it.recv().await);
    check_foreign!(
        BlockingQueue::<u8>::unbounded("it"),
        |it| it.try_send(1),
        it.try_recv(),
        it.len()
    );
    check_foreign!(List::<u8>::new("it"), |it| it.add(1), it.take().await, it.join(1).await);
    check_foreign!(Queue::<u8>::new("it"), |it| it.batch(1, 1.0).await, it.len(), it.info());
    check_foreign!(Container::new("it", 1.0, 1.0), |it| it.get(1.0).await, it.level());
    check_foreign!(Signal::new("it"), |it| it.wait().await, it.signal(0), it.signal_all());
    check_foreign!(HoldQueue::new("it"), |it| it.hold().await, it.resume_all());
    check_foreign!(Suspension::new("it"), |it| it.suspend().await, it.resume());
    check_foreign!(State::new("it", 0), |it| it.wait_for(0).await, it.set(1), it.get());
    check_foreign!(Blockage::cleared("it"), |it| it.wait().await, it.start());
    check_foreign!(BlockingActivity::new("it", 1.0), |it| it.perform().await);
    check_foreign!(Barrier::new("it", 1), |it| it.wait().await);
    check_foreign!(Rendezvous::<(), ()>::new("it"), |it| it.offer(()).await);
}

#[test]
fn a_primitive_is_refused_in_a_nested_run_and_stays_as_it_was() {
    complete(async {
        let (desk, queue) = (Resource::new("desk", 1), BlockingQueue::unbounded("queue"));
        check_misuse("runs cannot share it", async { desk.serve(1.0).await });
        check_misuse("runs cannot share it", async { queue.try_send(1) });
        assert_eq!((desk.busy(), queue.len()), (0, 0));
    });
}

#[test]
#[should_panic(expected = "no simulation is running")]
fn a_primitive_cannot_be_made_before_its_run() {
    Resource::new("desk", 1);
}

#[test]
fn bad_numbers_are_refused() {
    for bad in [-1.0, f64::NAN] {
        let desk = || Resource::new("desk", 1);
        check_misuse("zero or more", async { desk().serve(bad).await });
        check_misuse("zero or more", async {
            desk().serve(bad).preemptible(Preempt::Resume).await
        });
        check_misuse("zero or more", async { drop(List::<u8>::new("it").batch(1, bad).await) });
        check_misuse("zero or more", async {
            BlockingQueue::unbounded("it").send_timeout(1, bad).await
        });
        check_misuse("zero or more", async { BlockingActivity::new("it", bad).perform().await });
        check_misuse("zero or more", async {
            BlockingActivity::new("it", bad).perform_with(&desk()).await
        });
        check_misuse("zero or more", async {
            drop(desk().breakdowns(Breakdowns::by_clock(bad, 1.0)))
        });
        check_misuse("zero or more", async {
            drop(desk().breakdowns(Breakdowns::by_clock(1.0, bad)))
        });
        check_misuse("zero or more", async {
            desk().breakdowns(Breakdowns::by_clock(1.0, bad).repaired_by(&desk()));
        });
    }
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        check_misuse("target", async { drop(Resource::new("desk", 1).target(bad)) });
        check_misuse("shift 2 must last", async { drop(Shifts::new([(1.0, 1), (bad, 1)])) });
        check_misuse("finite level", async { drop(Container::new("it", f64::INFINITY, bad)) });
        check_misuse("cannot move", async { Container::new("it", 9.0, 0.0).put(bad).await });
        check_misuse("cannot move", async { Container::new("it", 9.0, 0.0).get(bad).await });
    }
}

#[test]
fn requests_that_could_never_be_met_are_refused() {
    let (desk, belt) = (|| Resource::new("desk", 1), || BlockingQueue::<u8>::bounded("belt", 2));
    check_misuse("at least 1 unit", async { drop(desk().seize().units(0).await) });
    check_misuse("cannot release 2", async { desk().seize().await.release(2) });
    check_misuse("use a `Rendezvous`", async { drop(BlockingQueue::<u8>::bounded("belt", 0)) });
    check_misuse("at least 1", async { drop(belt().recv_n(0).await) });
    check_misuse("never holds more than 2", async { drop(belt().recv_n(3).await) });
    check_misuse("at least 1", async { drop(List::<u8>::new("it").batch(0, 1.0).await) });
    check_misuse("at least 1", async { drop(Barrier::new("it", 0)) });
    check_misuse("at least 1", async { drop(BatchQueue::new("it", 1).join(1).size(0).await) });
    check_misuse("positive capacity", async { drop(Container::new("it", 0.0, 0.0)) });
    check_misuse("cannot move 10", async { Container::new("it", 9.0, 0.0).get(10.0).await });
    check_misuse("at least one shift", async { drop(Shifts::new([])) });
    check_misuse("lists none", async { drop(seize_all(Vec::<dwell::sync::Seize>::new()).await) });
    check_misuse("never end", async { race_all(Vec::<std::future::Ready<()>>::new()).await.1 });
    check_misuse("listed twice", async {
        let desk = desk();
        seize_all([desk.seize(), desk.seize()]).await;
    });
}

#[test]
fn a_tag_of_another_type_is_refused() {
    check_misuse("is a `i32`, not a `u8`", async {
        let bell = Signal::new("bell");
        at!(1.0, [bell], assert_eq!(bell.signal_where(|it| it.tag() == Some(&1_u8)), 1));
        bell.wait().tag(1).await;
    });
}

#[test]
fn things_that_never_let_time_pass_are_caught() {
    let stands_still = |error: Result<f64, RunError>| {
        assert!(error.as_ref().unwrap_err().to_string().contains("time stands still"), "{error:?}");
    };
    let desk = || Resource::new("desk", 1);
    stands_still(run(async { drop(desk().breakdowns(Breakdowns::by_clock(0.0, 0.0))) }));
    stands_still(run(async {
        delay(1.0).await;
        desk().shifts(Shifts::new([(1e-300, 1), (1e-300, 0)]).repeat());
    }));
    stands_still(run(async {
        let (desk, belt) = (desk(), BlockingQueue::unbounded("belt"));
        (0..1_000_000).for_each(|part| drop((desk.serve(1.0), belt.send(part))));
    }));
    stands_still(run(async {
        let (list, open) = (List::<u8>::new("list"), State::new("open", true));
        while open.wait_for(true).await {
            list.batch(1, 0.0).await;
        }
    }));
}

/// Checks a call of a primitive from its own callback, which `$start` sets off.
macro_rules! check_re_entry {
    ($make:expr, |$it:ident, $own:ident| $start:expr) => {
        check_misuse("from its own predicate, comparator or listener", async {
            let $it = $make;
            let $own = $it.clone();
            let _ = $start;
        });
    };
}

#[test]
fn a_collection_cannot_be_changed_from_its_own_callback() {
    let list = || {
        let list = List::new("list");
        assert!(list.add(1).is_ok() && list.add(2).is_ok());
        list
    };
    let tie = |_| Ordering::Equal;
    check_re_entry!(list(), |it, own| (it.on_change(move |_, _| _ = own.add(0)), it.add(3)));
    check_re_entry!(list(), |it, own| (
        it.on_change(move |_, _| drop(own.remove_where(|_| true))),
        it.take().await
    ));
    check_re_entry!(list(), |it, own| it.remove_where(|_| own.try_take().is_some()));
    check_re_entry!(list(), |it, own| it.take_min_by(|_, _| tie(own.add(0).is_ok())));
    check_re_entry!(list(), |it, own| it.take_best(move |_, _| tie(own.is_empty())).await);
    check_re_entry!(list(), |it, own| it
        .update(it.ticket(0).unwrap(), |item| *item = own.get(1).unwrap()));
    let ticket = |list: &List<i32>| list.ticket(0).unwrap();
    check_re_entry!(list(), |it, own| {
        let first = ticket(&it);
        it.update(first, |_| assert!(own.contains(first)))
    });
}

#[test]
fn a_line_cannot_be_used_from_its_own_predicate_or_comparator() {
    let belt = || {
        let belt = BlockingQueue::unbounded("belt");
        belt.try_send(1).map(|()| belt).unwrap()
    };
    check_re_entry!(belt(), |it, own| it.recv_where(1, move |_| own.try_send(2).is_ok()).await);
    check_re_entry!(belt(), |it, own| it.recv_where(1, move |_| own.try_recv().is_some()).await);
    check_re_entry!(belt(), |it, own| it.recv_where(1, move |_| own.receivers() > 0).await);
    check_re_entry!(State::new("it", 0), |it, own| it
        .wait_until(move |_| (own.set(1), true).1)
        .await);
    check_re_entry!(State::new("it", 0), |it, own| {
        at!(1.0, [it], it.set(1));
        it.wait_until(move |&value| value == 1 && (own.set(2), true).1).await
    });
    macro_rules! from_comparator {
        (|$own:ident| $call:expr) => {
            check_re_entry!(Resource::new("it", 0), |it, $own| {
                let it = it.discipline(Discipline::by(move |_, _| ($call, Ordering::Equal).1));
                join3(it.seize(), it.seize(), async { it.set_capacity(1) }).await
            });
        };
    }
    from_comparator!(|own| own.waiters());
    from_comparator!(|own| own.set_capacity(1));
}

#[test]
fn a_callback_may_read_what_is_not_being_changed() {
    complete(async {
        let (belt, dial) = (BlockingQueue::unbounded("belt"), State::new("dial", 0));
        at!(1.0, [belt, dial], (belt.send(1).await, dial.set(1)).0);
        let (own_belt, own_dial) = (belt.clone(), dial.clone());
        let got = belt.recv_where(1, move |_| own_belt.len() == 1);
        assert_eq!(join(got, dial.wait_until(move |_| own_dial.get() == 1)).await, (vec![1], 1));
    });
}

#[track_caller]
fn check_panic(model: impl Future<Output = ()>) {
    let error = Simulation::new().run(model).unwrap_err().to_string();
    assert!(error.ends_with("panicked: careless"), "{error}");
}

fn careless<T>() -> T {
    panic!("careless")
}

#[test]
fn a_panic_in_a_comparator_or_listener_is_an_error() {
    check_panic(async {
        let queue = Queue::by("queue", |_, _| careless());
        let _ = join(queue.join(1), queue.join(2)).await;
    });
    check_panic(async {
        let desk = Resource::new("desk", 1).discipline(Discipline::by(|_, _| careless()));
        let _claim = desk.seize().await;
        drop(join3(desk.seize(), desk.seize(), async { desk.set_capacity(2) }).await);
    });
    check_panic(async {
        let list = List::new("list");
        list.on_change(|_, item| assert!(*item < 2, "careless"));
        let _ = join(list.join(1), list.join(2)).await;
    });
}

#[test]
fn a_callback_that_would_panic_again_during_the_clean_up_does_not_abort_the_program() {
    check_panic(async {
        let belt = BlockingQueue::unbounded("belt");
        let _ = belt.try_send(1);
        let mut first = belt.recv_n(2);
        assert!(futures::poll!(&mut first).is_pending());
        at!(0.0, [belt], drop(belt.recv_where(1, |_| careless()).await));
        delay(1.0).await;
        careless()
    });
    check_panic(async {
        let list = List::new("list");
        assert!(list.add(1).is_ok() && list.add(2).is_ok());
        join(list.take_best(|_, _| careless()), async {}).await;
    });
    check_panic(async {
        let queue = Queue::by("queue", |_, _| careless());
        let (mut taker, mut joiner) = (queue.take(), queue.join(1));
        assert!(
            futures::poll!(&mut taker).is_pending() && futures::poll!(&mut joiner).is_pending()
        );
        assert!(queue.add(2).is_ok() && queue.add(3).is_ok());
    });
}

#[test]
fn a_destructor_that_repeats_the_misuse_does_not_abort_the_program() {
    let stale = left_over(|| Signal::new("bell"));
    check_misuse("make it anew", async {
        let _guard = OnDrop(|| assert_eq!(stale.signal_all(), 0));
        stale.wait().await;
    });
}

#[test]
fn a_destructor_may_use_primitives_whenever_it_runs() {
    for (lifetime, abort, expected) in
        [(1.0, false, "got=1@1"), (9.0, true, "got=1@2"), (99.0, false, "")]
    {
        report_of(Simulation::new().until(20.0), expected, async {
            let (belt, desk) = (BlockingQueue::unbounded("belt"), Resource::new("desk", 1));
            let (list, door) = (List::new("list"), Suspension::new("door"));
            at!(0.0, [door], door.suspend().await);
            getter!("got", 0.0, [belt], belt.recv());
            let owner = spawn(async move {
                let _guard = OnDrop(|| {
                    assert!(belt.try_send(1).is_ok() && list.add(desk.try_seize()).is_ok());
                    desk.set_capacity(desk.busy() + 1);
                    door.resume();
                });
                delay(lifetime).await;
            });
            delay(2.0).await;
            abort.then(|| owner.abort());
        });
    }
}
