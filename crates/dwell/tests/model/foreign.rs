//! Other runtimes' futures, other runs, and waits that are never awaited.

use std::future::pending;
use std::time::Duration;

use dwell::prelude::*;
use futures::channel::mpsc;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

use crate::support::*;

async fn napper() {
    tokio::time::sleep(Duration::from_secs(3_600)).await;
}

#[test]
fn another_runtimes_timer_is_an_error_outside_that_runtime_and_a_notice_inside() {
    let error = Simulation::new().run(napper()).unwrap_err().to_string();
    assert!(error.contains("in napper #0") && error.contains("Tokio"), "{error}");
    for simulation in [Simulation::new(), Simulation::new().until(9.0).statistics(false)] {
        let model = async {
            spawn(napper());
            delay(20.0).await;
        };
        let report = tokio_test::block_on(async { simulation.run(model) }).unwrap();
        assert!(
            report.notices()[0].message.contains("from outside dwell, in `napper`"),
            "{report}"
        );
    }
}

#[test]
fn a_shared_delay_or_an_idle_channel_is_no_error() {
    report_of(Simulation::new().until(10.0), "", async {
        let (_sender, mut alarms) = mpsc::unbounded::<()>();
        spawn(async move { while alarms.next().await.is_some() {} });
        let opening = delay(20.0).shared();
        spawn(opening.clone());
        opening.await;
    });
}

#[test]
fn waiting_for_ever_on_purpose_or_on_a_channel_in_use_is_no_error() {
    tokio_test::block_on(async {
        check("", pending::<()>());
        check("", async {
            FuturesUnordered::<std::future::Ready<()>>::new().next().await;
            pending::<()>().await;
        });
        check("7@1", async {
            let (sender, mut receiver) = mpsc::unbounded();
            at!(1.0, [sender], sender.unbounded_send(7));
            while let Some(item) = receiver.next().await {
                note(item);
            }
        });
    });
}

#[test]
fn a_run_may_be_nested_in_a_process_a_callback_or_a_destructor() {
    fn inner() -> f64 {
        let model = async { Resource::new("desk", 1).serve(5.0).await };
        Simulation::new().run(model).unwrap().end_time()
    }
    let report = report_of(Simulation::new().until(9.0), "5@1 5@3 5@9", async {
        let _guard = OnDrop(|| note(inner()));
        let (desk, belt) = (Resource::new("desk", 1), BlockingQueue::unbounded("belt"));
        desk.serve(1.0).await;
        note(inner());
        belt.send(5.0).await;
        desk.serve(2.0).await;
        note(belt.recv_where(1, |&item| item == inner()).await[0]);
        pending::<()>().await;
    });
    check_outputs(&report, &[("desk.service.count", 2.0), ("desk.service.sum", 3.0)]);
}

#[test]
fn a_guard_that_is_dropped_in_a_nested_run_is_released_in_its_own() {
    let report = report("next@2", async {
        let (desk, zone) = (Resource::new("desk", 1), Zone::new("zone"));
        let guards = (desk.seize().await, zone.enter());
        waiter!("next", 1.0, [desk], desk.seize());
        delay(2.0).await;
        run(async {
            delay(50.0).await;
            drop(guards);
        })
        .unwrap();
    });
    check_outputs(&report, &[("zone.stay.sum", 2.0), ("desk.service.sum", 2.0)]);
}

#[test]
fn the_remaining_handles_are_refused_after_their_run() {
    macro_rules! check_stale {
        ($make:expr, |$it:ident| $call:expr) => {
            let $it = left_over(|| $make);
            check_misuse("make it anew", async { _ = $call });
        };
    }
    check_stale!(BatchQueue::new("it", 1), |it| it.join(1).await);
    check_stale!(interval(1.0), |it| it.tick().await);
    check_stale!(Stream::for_entity("it"), |it| it.draw(&Constant::new(1.0)));
    check_stale!(Random::new("it", Bernoulli::new(0.5)), |it| it.draw());
    check_stale!(Random::new("it", Constant::new(1.0)), |it| delay(&it).await);
    check_stale!(List::<u8>::new("it"), |it| it.on_change(|_, _| {}));
    check_stale!(Queue::<u8>::new("it"), |it| it.set_capacity(1));
    check_stale!(Resource::new("it", 1), |it| it.shifts(Shifts::new([(1.0, 1)])));
    check_stale!(Resource::new("it", 1), |it| it.breakdowns(Breakdowns::by_busy_time(1.0, 1.0)));
    check_stale!(Container::new("it", 1.0, 0.0), |it| it.put(1.0).await);
    check_stale!(State::new("it", 0), |it| it.trigger(1, 1));
}

/// Each statement must draw the compiler's warning, or this does not compile.
#[test]
#[deny(unfulfilled_lint_expectations)]
fn a_forgotten_await_is_a_warning_and_starts_nothing() {
    macro_rules! forget {
        ($($wait:expr;)*) => {$({
            #[expect(unused_must_use)]
            $wait;
        })*};
    }
    let report = report("", async {
        let (desk, belt) = (Resource::new("desk", 2), BlockingQueue::bounded("belt", 2));
        let (list, queue, tank) =
            (List::new("list"), Queue::new("queue"), Container::new("tank", 9.0, 5.0));
        let (dial, task) = (State::new("dial", 0), BlockingActivity::new("task", 1.0));
        let (meeting, lease) =
            (Rendezvous::new("meeting"), Resource::new("bay", 1).seize().preemptible().await);
        forget! {
            delay(1.0); delay(1.0).priority(1); delay_until(1.0); yield_now();
            timeout(1.0, delay(1.0)); interval(1.0).tick(); interruptible(delay(1.0));
            current_process().ended(); start(async {});
            race(delay(1.0), delay(2.0)); race_all([delay(1.0)]);
            join(delay(1.0), delay(2.0)); join_all([delay(1.0)]);
            desk.seize(); desk.seize().units(2).priority(1); desk.seize().balk_at(1);
            desk.seize().preemptible(); desk.serve(1.0); desk.serve(1.0).balk_at(1);
            desk.serve(1.0).preemptible(Preempt::Resume);
            seize_all([desk.seize()]); seize_any(Choose::InOrder, [desk.seize()]);
            lease.during(delay(1.0)); lease.renew();
            belt.send(1); belt.send_timeout(1, 1.0); belt.recv(); belt.recv_n(1); belt.recv_all();
            belt.recv_where(1, |_| true); belt.recv_all_where(|_| true); belt.stream();
            list.join(1); list.take(); list.take_best(Ord::cmp); list.batch(1, 1.0);
            queue.join(1).priority(1); tank.put(1.0); tank.get(1.0);
            Signal::new("bell").wait(); HoldQueue::new("pen").hold(); Suspension::new("door").suspend();
            dial.wait_for(1); dial.during(0, delay(1.0)); dial.wait_until(|_| true); Blockage::new("gate").wait();
            task.perform(); task.perform_with(&desk); task.wait();
            Barrier::new("start", 1).wait(); BatchQueue::new("oven", 1).join(1);
            meeting.offer(1); meeting.accept(1);
            Arrivals::gaps("customers", Constant::new(1.0));
        }
        assert_eq!(
            (desk.busy(), belt.len(), list.len(), queue.len(), tank.level()),
            (0, 0, 0, 0, 5.0)
        );
    });
    assert_eq!(report.end_time(), 0.0);
}
