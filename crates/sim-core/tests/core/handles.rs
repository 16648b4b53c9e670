//! Handles and wakers that are stale, or in another run or thread.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Poll, Waker};
use std::thread;

use futures::channel::oneshot;
use sim_core::*;

use crate::support::{Turnstile, note_after, sleep};
use crate::trace::{OnDrop, check, check_misuse, complete, note, notes, run};

async fn own_waker() -> Waker {
    poll_fn(|cx| Poll::Ready(cx.waker().clone())).await
}

/// What `make` gave in a run that has ended.
fn left_over<T>(make: impl Future<Output = T>) -> T {
    let mut kept = None;
    run(async { kept = Some(make.await) }).unwrap();
    kept.unwrap()
}

/// Notes every poll, and never ends.
fn watchful() -> impl Future<Output = ()> {
    poll_fn(|_| {
        note("polled");
        Poll::Pending
    })
}

#[test]
fn the_waker_of_an_ended_process_wakes_nobody() {
    check("polled@0", async {
        let stale = start(own_waker()).await.unwrap();
        spawn(watchful());
        delay(1.0).await;
        stale.wake_by_ref();
        thread::spawn(|| stale.wake()).join().unwrap();
    });
}

#[test]
fn the_waker_of_an_ended_run_wakes_nobody() {
    let stale = left_over(own_waker());
    stale.wake_by_ref();
    check("polled@0", async {
        schedule(1.0, || stale.wake());
        watchful().await;
    });
}

#[test]
fn a_spurious_wake_up_cuts_no_delay_short() {
    complete(async {
        let waker = own_waker().await;
        schedule(1.0, || waker.wake());
        delay(5.0).await;
        assert_eq!(now(), 5.0);
    });
}

#[test]
fn a_wake_up_from_another_thread_is_an_error_that_names_the_process() {
    async fn client(reply: oneshot::Receiver<()>) {
        reply.await.unwrap();
    }
    let error = run(async {
        let (sender, reply) = oneshot::channel();
        spawn(client(reply));
        delay(1.0).await;
        thread::spawn(|| sender.send(())).join().unwrap().unwrap();
    });
    let error = error.unwrap_err().to_string();
    assert!(error.contains("client #1: woken from outside the run"), "{error}");
}

#[test]
fn another_librarys_channel_works_within_a_run() {
    complete(async {
        let (sender, reply) = oneshot::channel();
        schedule(2.0, || sender.send(7).unwrap());
        assert_eq!((reply.await, now()), (Ok(7), 2.0));
    });
}

#[test]
fn what_an_ended_run_made_is_misuse_in_another() {
    let id = left_over(async { current_process() });
    check_misuse("belongs to another run", async { id.abort() });
    check_misuse("belongs to another run", async { id.pause() });
    check_misuse("belongs to another run", async { id.ended().await });
    let elsewhere = move || check_misuse("another run", async { id.interrupt(()) });
    thread::spawn(elsewhere).join().unwrap();

    let gate = left_over(async { Turnstile::new() });
    check_misuse("Turnstile `gate` was used outside its run", async { gate.pass().await });
    check_misuse("a delay was used outside its run", async {
        let [wait] = left_over(async { [delay(1.0)] });
        wait.await
    });
    check_misuse("which has ended", async {
        let [child] = left_over(async { [spawn(async {})] });
        child.await
    });
}

#[test]
fn what_an_ended_run_made_is_dropped_without_touching_another() {
    let leftovers = left_over(async {
        let (mut wait, mut pass) = (delay(9.0), Turnstile::new().pass());
        timeout(1.0, futures::future::join(&mut wait, &mut pass)).await.unwrap_err();
        (wait, pass, spawn(delay(f64::INFINITY)))
    });
    check("child@2", async {
        note_after("child", delay(2.0));
        delay(1.0).await;
        leftovers.2.abort();
        drop(leftovers);
    });
}

#[test]
fn a_run_inside_a_run_has_its_own_clock_and_errors() {
    check("inner@5 outer@1 outer@2", async {
        delay(1.0).await;
        let inner = async { drop(note_after("inner", delay(5.0))) };
        assert_eq!(run(inner).unwrap(), 5.0);
        assert!(run(async { delay(-1.0).await }).is_err());
        assert_eq!(run(async { stop() }).unwrap(), 0.0);
        note("outer");
        delay(1.0).await;
        note("outer");
    });
}

#[test]
fn a_run_cannot_use_the_things_of_the_run_around_it() {
    complete(async {
        let (gate, outer) = (Turnstile::new(), current_process());
        check_misuse("runs cannot share it", async { gate.pass().await });
        check_misuse("belongs to another run", async { outer.abort() });
    });
}

#[test]
fn a_wait_that_is_dropped_in_an_inner_run_is_withdrawn_from_its_own() {
    check("next@1", async {
        let gate = Turnstile::new();
        let mut pass = gate.pass();
        note_after("next", gate.pass());
        timeout(1.0, &mut pass).await.unwrap_err();
        gate.pay(1);
        run(async { drop(pass) }).unwrap();
    });
}

#[test]
fn a_leaked_executor_never_touches_what_its_root_borrowed() {
    let mut root = None;
    let leaked = {
        let borrowed = String::from("dropped");
        let model = async {
            let _guard = OnDrop(|| note(&borrowed));
            root = Some(current_process());
            delay(1.0).await;
        };
        let mut executor = Executor::new(Settings::default(), model).unwrap();
        executor.step().unwrap();
        let leaked = executor.run().clone();
        std::mem::forget(executor);
        leaked
    };
    assert!(
        catch_unwind(AssertUnwindSafe(|| leaked.run_cleanup(|| root.unwrap().abort()))).is_err()
    );
    drop(leaked);
    assert_eq!((notes().as_str(), try_now()), ("", None));
    assert_eq!(run(sleep(1.0)).unwrap(), 1.0);
}

#[test]
fn seeds_follow_from_the_settings_and_the_name_alone() {
    let seed = |settings, name| {
        Executor::new(settings, async {}).unwrap().run().seed_for("stream", name, 0)
    };
    let plain = seed(Settings::default(), "gaps");
    assert_eq!(thread::spawn(move || seed(Settings::default(), "gaps")).join().unwrap(), plain);
    assert_ne!(seed(Settings::default(), "gap"), plain);
    assert_ne!(seed(Settings { seed: 1, ..Settings::default() }, "gaps"), plain);
    assert_ne!(seed(Settings { replication: 2, ..Settings::default() }, "gaps"), plain);
}
