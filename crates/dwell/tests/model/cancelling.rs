//! Every awaitable, dropped in each of its states and polled inside combinators.

use std::any::Any;
use std::cell::Cell;
use std::future::pending;

use dwell::prelude::*;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, select_biased};
use tokio_test::task::{self, Spawn};
use tokio_test::{assert_pending, assert_ready};

use crate::support::*;

/// A wait's value is kept, so that a claim is not released.
type Waited<'a> = LocalBoxFuture<'a, Box<dyn Any>>;

trait Case {
    /// A wait that cannot be met yet.
    fn wait(&self) -> Waited<'_>;
    /// Makes it possible to meet the first wait.
    fn grant(&self) -> LocalBoxFuture<'_, ()>;
}

struct Fixture<T> {
    it: T,
    wait: fn(&T) -> Waited<'_>,
    grant: fn(&T) -> LocalBoxFuture<'_, ()>,
}

impl<T> Case for Fixture<T> {
    fn wait(&self) -> Waited<'_> {
        (self.wait)(&self.it)
    }

    fn grant(&self) -> LocalBoxFuture<'_, ()> {
        (self.grant)(&self.it)
    }
}

/// What the wait's documentation says of a grant that is dropped.
#[derive(Clone, Copy, PartialEq)]
enum Grant {
    PassesOn,
    IsLost,
    /// A grant reaches all who wait.
    IsForAll,
    /// There is room for one wait only.
    IsAlone,
}

use Grant::*;

fn queued(case: &dyn Case) -> Spawn<Waited<'_>> {
    let mut wait = task::spawn(case.wait());
    assert_pending!(wait.poll().map(drop));
    wait
}

/// Checks that a wait has been woken, and completes. A service takes one more poll.
async fn check_met(mut wait: Spawn<Waited<'_>>) {
    assert!(wait.is_woken(), "the wait was not woken");
    if wait.poll().is_pending() {
        yield_now().await;
        assert!(wait.is_woken());
        assert_ready!(wait.poll().map(drop));
    }
}

async fn dropped_unpolled(case: &dyn Case) {
    drop(case.wait());
    let next = queued(case);
    case.grant().await;
    check_met(next).await;
}

async fn dropped_queued(case: &dyn Case, grant: Grant) {
    let first = queued(case);
    let behind = (grant != IsAlone).then(|| queued(case));
    drop(first);
    let next = behind.unwrap_or_else(|| queued(case));
    assert!(!next.is_woken());
    case.grant().await;
    check_met(next).await;
}

async fn dropped_granted(case: &dyn Case, grant: Grant) {
    let first = queued(case);
    let behind = (grant != IsAlone).then(|| queued(case));
    case.grant().await;
    assert!(first.is_woken());
    assert_eq!(behind.as_ref().is_some_and(Spawn::is_woken), grant == IsForAll);
    drop(first);
    let mut next = behind.unwrap_or_else(|| queued(case));
    if matches!(grant, IsLost | IsAlone) {
        assert_pending!(next.poll().map(drop));
        case.grant().await;
    }
    check_met(next).await;
}

async fn with_a_replaced_waker(case: &dyn Case) {
    let (mut wait, mut old) = (case.wait(), task::spawn(()));
    assert!(futures::poll!(&mut wait).is_pending());
    assert_pending!(old.enter(|cx, _| wait.poll_unpin(cx).map(drop)));
    let mut new = task::spawn(wait);
    assert_pending!(new.poll().map(drop));
    case.grant().await;
    assert!(!old.is_woken());
    check_met(new).await;
}

async fn in_a_select(case: &dyn Case) {
    let select = async |patience: f64| {
        select_biased! {
            _ = case.wait().fuse() => true,
            () = delay(patience).fuse() => false,
        }
    };
    assert!(!select(0.25).await);
    let start = now();
    assert!(join(select(99.0), case.grant()).await.0 && now() < start + 99.0);
}

/// Grants to a hundred waits in turn, inside a combinator that polls only those that are woken.
async fn in_a_crowd(cases: Vec<&dyn Case>, is_unordered: bool) {
    let done = Cell::new(0);
    let waits = cases.iter().enumerate().map(|(index, case)| {
        let done = &done;
        case.wait().inspect(move |_| assert_eq!(done.replace(index + 1), index))
    });
    let all = match is_unordered {
        true => waits.collect::<FuturesUnordered<_>>().collect::<Vec<_>>().boxed_local(),
        false => join_all(waits).boxed_local(),
    };
    let grants = async {
        delay(0.25).await;
        assert_eq!(done.get(), 0);
        for (index, case) in cases.iter().enumerate() {
            case.grant().await;
            delay(0.25).await;
            assert!(done.get() > index);
        }
    };
    assert_eq!(join(all, grants).await.0.len(), 100);
}

type Steps<'a> = dyn Fn(&[Box<dyn Case>]) -> LocalBoxFuture<'_, ()> + 'a;

fn check_awaitable(grant: Grant, make: fn() -> Box<dyn Case>) {
    let check = |steps: &Steps<'_>, count| {
        complete(async {
            let cases: Vec<_> = (0..count).map(|_| make()).collect();
            steps(&cases).await;
            assert!(listing().processes[0].waits.is_empty(), "a wait is left");
        });
    };
    check(&|cases| dropped_unpolled(&*cases[0]).boxed_local(), 1);
    check(&|cases| dropped_queued(&*cases[0], grant).boxed_local(), 1);
    check(&|cases| dropped_granted(&*cases[0], grant).boxed_local(), 1);
    check(&|cases| with_a_replaced_waker(&*cases[0]).boxed_local(), 1);
    check(&|cases| in_a_select(&*cases[0]).boxed_local(), 1);
    for is_unordered in [false, true] {
        let count = if matches!(grant, PassesOn | IsLost) { 1 } else { 100 };
        check(
            &|cases| {
                in_a_crowd(cases.iter().map(|it| &**it).cycle().take(100).collect(), is_unordered)
                    .boxed_local()
            },
            count,
        );
    }
}

macro_rules! cases {
    ($($name:ident: $grant:ident, $make:expr, |$it:pat_param| $wait:expr, $meet:expr;)*) => {$(
        #[test]
        #[allow(unused_variables)]
        fn $name() {
            check_awaitable($grant, || Box::new(Fixture {
                it: $make,
                wait: |$it| $wait.map(|value| Box::new(value) as Box<dyn Any>).boxed_local(),
                grant: |$it| async move { let _ = $meet; }.boxed_local(),
            }));
        }
    )*};
}

fn closed() -> Resource {
    Resource::new("it", 0)
}

fn add_unit(resource: &Resource) {
    resource.set_capacity(resource.capacity() + 1);
}

fn channel() -> BlockingQueue<u8> {
    BlockingQueue::unbounded("it")
}

fn full() -> BlockingQueue<u8> {
    let queue = BlockingQueue::bounded("it", 1);
    queue.try_send(0).map(|()| queue).unwrap()
}

fn list() -> List<u8> {
    List::new("it")
}

fn leased() -> (Resource, Lease) {
    let resource = Resource::new("it", 1);
    let lease = resource.seize().preemptible().now_or_never().unwrap();
    (resource, lease)
}

fn sleeper() -> (Process, Signal) {
    let alarm = Signal::new("alarm");
    (at!(0.0, [alarm], alarm.wait().await), alarm)
}

async fn end((process, alarm): &(Process, Signal)) {
    yield_now().await;
    alarm.signal_all();
    process.id().ended().await;
}

cases! {
    a_delay: IsForAll, (), |_| delay(0.5), delay(1.0).await;
    a_delay_until: IsForAll, (), |_| delay_until(now() + 0.5), delay(1.0).await;
    a_timeout_that_expires: IsForAll, (), |_| timeout(0.5, pending::<()>()), delay(1.0).await;
    a_timeout_that_is_met: PassesOn, closed(), |it| timeout(999.0, it.seize()), add_unit(it);
    a_tick: IsForAll, interval(0.5), |it| it.tick(), delay(1.0).await;
    a_join: IsForAll, sleeper(), |it| it.0.clone(), end(it).await;
    an_end: IsForAll, sleeper(), |it| it.0.id().ended(), end(it).await;
    an_interruptible_wait: PassesOn, closed(), |it| interruptible(it.seize()), add_unit(it);
    a_race: PassesOn, closed(), |it| race(pending::<()>(), it.seize()), add_unit(it);
    a_race_of_many: PassesOn, [closed(), closed()], |it| race_all(it.iter().map(Resource::seize)), add_unit(&it[1]);

    a_suspension: IsAlone, Suspension::new("it"), |it| it.suspend(), it.resume();
    a_hold: IsLost, HoldQueue::new("it"), |it| it.hold(), it.resume(current_process());
    a_signal_by_rank: PassesOn, Signal::new("it"), |it| it.wait(), it.signal(0);
    a_signal_to_all: IsForAll, Signal::new("it"), |it| it.wait(), it.signal_all();
    a_blockage: IsForAll, Blockage::new("it"), |it| it.wait(), it.start();
    an_activity: IsForAll, BlockingActivity::new("it", 1.0), |it| it.wait(), it.perform().await;
    a_performance: IsAlone, BlockingActivity::new("it", 0.5), |it| it.perform(), delay(1.0).await;
    a_state: IsForAll, State::new("it", 0), |it| it.wait_until(|&value| value > 0), it.set(1);
    a_trigger: PassesOn, State::new("it", 0), |it| it.wait_for(1), it.trigger(1, 1);
    an_offer: IsLost, Rendezvous::new("it"), |it| it.offer(1), it.accept(2).await;
    an_acceptance: IsLost, Rendezvous::new("it"), |it| it.accept(1), it.offer(2).await;
    a_barrier: IsAlone, Barrier::new("it", 2), |it| it.wait(), it.wait().await;
    a_batch_member: IsLost, BatchQueue::new("it", 999), |it| it.join(1), it.join(2).size(2).await;
    a_get: PassesOn, Container::new("it", 1.0, 0.0), |it| it.get(1.0), it.put(1.0).await;
    a_put: PassesOn, Container::new("it", 1.0, 1.0), |it| it.put(1.0), it.get(1.0).await;

    a_send: PassesOn, full(), |it| it.send(1), it.try_recv();
    a_send_with_a_timeout: PassesOn, full(), |it| it.send_timeout(1, 999.0), it.try_recv();
    a_recv: PassesOn, channel(), |it| it.recv(), it.try_send(1);
    a_recv_of_several: PassesOn, channel(), |it| it.recv_n(2), [1, 2].map(|item| it.try_send(item));
    a_recv_of_matches: PassesOn, channel(), |it| it.recv_where(1, |&item| item == 2), [1, 2].map(|item| it.try_send(item));
    a_recv_of_all: PassesOn, channel(), |it| it.recv_all(), it.try_send(1);
    a_recv_of_all_matches: PassesOn, channel(), |it| it.recv_all_where(|_| true), it.try_send(1);
    a_stream: PassesOn, channel(), |it| StreamExt::into_future(it.stream()), it.try_send(1);

    a_take: PassesOn, list(), |it| it.take(), it.add(1);
    a_take_of_the_best: PassesOn, list(), |it| it.take_best(u8::cmp), it.add(1);
    a_batch: PassesOn, list(), |it| it.batch(2, 999.0), [1, 2].map(|item| it.add(item));
    a_stay: IsLost, list(), |it| it.join(1), it.try_take();

    a_seize: PassesOn, closed(), |it| it.seize(), add_unit(it);
    a_seize_that_may_balk: PassesOn, closed(), |it| it.seize().balk_at(999), add_unit(it);
    a_seize_of_a_lease: PassesOn, closed(), |it| it.seize().preemptible(), add_unit(it);
    a_seize_of_all: PassesOn, [closed(), closed()], |it| seize_all(it.iter().map(Resource::seize)), it.each_ref().map(add_unit);
    a_seize_of_any: PassesOn, [closed(), closed()], |it| seize_any(Choose::InOrder, it.iter().map(Resource::seize)), add_unit(&it[1]);
    a_service: PassesOn, closed(), |it| it.serve(0.0), add_unit(it);
    a_service_that_may_be_stopped: PassesOn, closed(), |it| it.serve(0.0).preemptible(Preempt::Resume), add_unit(it);
    a_wait_under_a_lease: IsForAll, leased(), |it| it.1.during(pending::<()>()), it.0.take_down();
}

#[test]
fn a_renewal() {
    check_awaitable(PassesOn, || {
        let resource = Resource::new("it", 101);
        let leases = (0..101).map(|_| resource.seize().preemptible().now_or_never().unwrap());
        let leases = std::cell::RefCell::new(leases.collect::<Vec<_>>().into_iter());
        drop(resource.take_down());
        resource.set_capacity(0);
        Box::new(Fixture {
            it: (resource, leases),
            wait: |(_, leases)| {
                let renewal = leases.borrow_mut().next().unwrap().renew();
                renewal.map(|lease| Box::new(lease) as Box<dyn Any>).boxed_local()
            },
            grant: |(resource, _)| async { add_unit(resource) }.boxed_local(),
        })
    });
}

#[test]
fn a_yield_that_is_dropped_leaves_no_timer() {
    complete(async {
        let (mut dropped, mut kept) = (task::spawn(yield_now()), task::spawn(yield_now()));
        assert_pending!(dropped.poll());
        assert_pending!(kept.poll());
        drop(dropped);
        assert_eq!(listing().processes[0].waits.len(), 1);
        yield_now().await;
        assert!(kept.is_woken());
        assert_ready!(kept.poll());
    });
}

#[test]
fn work_that_is_dropped_midway_releases_what_it_held() {
    complete(async {
        let (desk, task) = (Resource::new("desk", 1), BlockingActivity::new("task", 5.0));
        for work in [
            desk.serve(5.0).boxed_local(),
            desk.serve(5.0).preemptible(Preempt::Resume).boxed_local(),
            task.perform_with(&desk).boxed_local(),
        ] {
            assert_eq!(timeout(1.0, work).await, Err(Elapsed));
            assert_eq!((desk.busy(), task.blockage().is_active()), (0, false));
        }
    });
}

#[test]
fn a_send_that_is_dropped_drops_its_item_unsent_even_if_it_had_room() {
    check("dropped@0", async {
        let belt = BlockingQueue::bounded("belt", 1);
        belt.send(None).await;
        let mut send = task::spawn(belt.send(Some(OnDrop(|| note("dropped")))));
        assert_pending!(send.poll());
        belt.try_recv();
        drop(send);
        assert!(belt.is_empty() && belt.try_send(None).is_ok());
    });
}
