//! Where a run ends, and what happens to what is left.

use std::time::{Duration, Instant};

use sim_core::*;

use crate::support::{Turnstile, note_after, sleep, until};
use crate::trace::{OnDrop, after, check, note, notes, run};

fn end_of(settings: Settings, model: impl Future<Output: ProcessOutput>) -> Result<f64, RunError> {
    Executor::new(settings, model)?.finish()
}

#[test]
fn a_run_ends_exactly_at_until_even_if_nothing_is_left() {
    assert_eq!(end_of(until(7.5), sleep(1.0)).unwrap(), 7.5);
    assert_eq!(end_of(until(7.5), sleep(9.0)).unwrap(), 7.5);
    assert_eq!(end_of(until(0.0), sleep(9.0)).unwrap(), 0.0);
}

#[test]
fn events_at_until_run_with_all_that_follows_from_them() {
    let model = async {
        note_after("beyond", sim_core::delay_until(5.0_f64.next_up()));
        note_after("timeout", timeout(5.0, delay(6.0)));
        delay(5.0).await;
        yield_now().await;
        spawn(async { note("child") });
    };
    assert_eq!(end_of(until(5.0), model).unwrap(), 5.0);
    assert_eq!(notes(), "child@5 timeout@5");
}

#[test]
fn without_until_a_run_ends_at_its_last_event() {
    let model = async {
        spawn(delay(4.0));
        spawn(delay(f64::INFINITY));
        timeout(100.0, delay(1.0)).await.unwrap();
        let cancelled: Vec<_> = (0..5_000).map(|lag| spawn(delay(f64::from(lag) + 9.0))).collect();
        delay(1.0).await;
        cancelled.iter().for_each(Process::abort);
    };
    assert_eq!(run(model).unwrap(), 4.0);
}

#[test]
fn stop_ends_the_run_at_the_callers_next_wait() {
    let model = async {
        let gate = Turnstile::new();
        note_after("same instant", delay(2.0));
        delay(2.0).await;
        spawn(async { note("spawned") });
        stop();
        note("runs on");
        gate.pay(1);
        gate.pass().await;
        note("past a wait");
    };
    assert_eq!(end_of(until(9.0), model).unwrap(), 2.0);
    assert_eq!(notes(), "runs on@2");
}

#[test]
fn ending_before_the_warm_up_is_an_error() {
    let warm = |settings| Settings { warm_up: 5.0, ..settings };
    let stopped = async { drop(schedule(4.0, stop)) };
    for error in [end_of(warm(Settings::default()), sleep(4.0)), end_of(warm(until(9.0)), stopped)]
    {
        assert!(matches!(error.unwrap_err().cause(), Cause::EndedInWarmUp(5.0)));
    }
    assert_eq!(end_of(warm(Settings::default()), sleep(5.0)).unwrap(), 5.0);
    assert_eq!(end_of(warm(until(6.0)), sleep(1.0)).unwrap(), 6.0);
}

#[test]
fn live_processes_are_dropped_once_in_spawn_order_and_wake_nobody() {
    check("root@2 a@2 b@2 unstarted@2", async {
        let _root = OnDrop(|| note("root"));
        let gate = Turnstile::new();
        // Later processes take the slots of these, in the opposite order.
        (0..2).for_each(|_| drop(spawn(async {})));
        delay(2.0).await;
        for name in ["a", "b"] {
            let gate = gate.clone();
            spawn(async move {
                let _guard = OnDrop(|| {
                    note(name);
                    gate.pay(1);
                });
                gate.pass().await;
                note("woken");
            });
        }
        let unstarted = OnDrop(|| note("unstarted"));
        after(f64::INFINITY, async move { drop(unstarted) });
        delay(f64::INFINITY).await;
    });
}

#[test]
fn what_a_last_destructor_spawns_is_dropped_unrun() {
    check("dropped@0", async {
        let _guard = OnDrop(|| {
            let child = OnDrop(|| note("dropped"));
            spawn(async move {
                note("ran");
                drop(child);
            });
        });
        delay(f64::INFINITY).await;
    });
}

#[test]
fn an_executor_that_is_dropped_early_drops_its_processes() {
    let model = async {
        let _guard = OnDrop(|| note("dropped"));
        delay(9.0).await;
        note("finished");
    };
    let mut executor = Executor::new(Settings::default(), model).unwrap();
    executor.step().unwrap();
    drop(executor);
    assert_eq!((notes().as_str(), try_now()), ("dropped@0", None));
}

#[test]
fn the_root_may_borrow_and_the_run_outlasts_it() {
    let mut seen = Vec::new();
    let model = async {
        spawn(delay(3.0));
        seen.push(now());
    };
    assert_eq!((run(model).unwrap(), seen), (3.0, vec![0.0]));
}

#[test]
fn a_paced_run_is_never_ahead_of_the_wall_clock() {
    let (pace, started) = (Duration::from_millis(4), Instant::now());
    let model = async {
        for step in 1..=3 {
            delay(1.0).await;
            assert!(started.elapsed() >= pace * step);
        }
    };
    assert_eq!(end_of(Settings { pace: Some(pace), ..until(6.0) }, model).unwrap(), 6.0);
    assert!(started.elapsed() >= pace * 6);
}
