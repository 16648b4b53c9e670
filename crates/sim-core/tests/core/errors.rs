//! Every way in which a run fails, and what the error says.

use sim_core::*;

use crate::support::{Turnstile, note_after, until};
use crate::trace::{OnDrop, check_misuse, complete, note, notes, run};

fn error_of(model: impl Future<Output: ProcessOutput>) -> String {
    run(model).unwrap_err().to_string()
}

async fn inspector() -> Result<(), &'static str> {
    delay(2.5).await;
    Err("no parts")
}

#[test]
fn an_err_ends_the_run_and_names_the_time_and_the_process() {
    let error = error_of(async {
        spawn(inspector());
        note_after("too late", delay(2.5));
    });
    assert_eq!((error.as_str(), notes().as_str()), ("at time 2.5, in inspector #1: no parts", ""));
    let named = error_of(async { drop(Spawner::new().name("night shift").spawn(inspector())) });
    assert_eq!(named, "at time 2.5, in night shift #1: no parts");
    assert!(error_of(async { drop(schedule(1.0, || Err("late"))) }).ends_with(": late"));
}

#[test]
fn a_panic_comes_back_as_an_error_after_every_destructor_has_run() {
    async fn welder() {
        let _guard = OnDrop(|| note("welder"));
        delay(1.0).await;
        panic!("sparks at {}", now());
    }
    let error = error_of(async {
        let _guard = OnDrop(|| note("root"));
        let _ = spawn(welder()).await;
        note("joined");
    });
    assert_eq!(error, "at time 1, in welder #1: panicked: sparks at 1");
    assert_eq!((notes().as_str(), try_now()), ("welder@1 root@1", None));
}

async fn brittle(lifetime: f64) {
    let _guard = OnDrop(|| panic!("cracked"));
    delay(lifetime).await;
}

#[test]
fn a_panic_in_a_destructor_is_an_error_of_its_own_process() {
    let finished = error_of(async { drop(spawn(brittle(1.0))) });
    let aborted = error_of(async {
        let child = spawn(brittle(9.0));
        delay(1.0).await;
        child.abort();
    });
    let left = error_of(async {
        spawn(brittle(f64::INFINITY));
        spawn(brittle(f64::INFINITY));
        let guard = OnDrop(|| note("still dropped"));
        spawn(async move {
            delay(f64::INFINITY).await;
            drop(guard);
        });
        delay(1.0).await;
    });
    for error in [finished, aborted, left] {
        assert_eq!(error, "at time 1, in brittle #1: panicked: cracked");
    }
    assert_eq!(notes(), "still dropped@1");
}

#[test]
fn the_first_error_is_the_one_returned() {
    let error = error_of(async {
        spawn(brittle(9.0));
        inspector().await
    });
    assert!(error.ends_with("no parts"), "{error}");
}

#[test]
fn a_bad_duration_is_misuse() {
    for bad in [-1.0, f64::NAN, f64::NEG_INFINITY] {
        check_misuse("must be zero or more", async { delay(bad).await });
        check_misuse("must be zero or more", async { drop(timeout(bad, delay(1.0))) });
        check_misuse("must be zero or more", async { drop(schedule(bad, || ())) });
        check_misuse("zero or more", async { drop(Spawner::new().after(bad).spawn(async {})) });
        check_misuse("cannot wait until", async { delay_until(bad).await });
    }
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        check_misuse("positive and finite", async { drop(interval(bad)) });
    }
    check_misuse("set it with `time_unit`", async { delay(hours(1.0)).await });
}

#[test]
fn an_interval_too_fine_for_the_clock_is_misuse() {
    check_misuse("too small", async {
        let clock = interval(1e-300);
        delay(1.0).await;
        clock.tick().await;
    });
}

#[test]
fn misuse_stops_the_run_even_if_the_model_catches_the_unwinding() {
    check_misuse("must be zero or more", async {
        let _ = std::panic::catch_unwind(|| drop(delay(-1.0)));
        delay(1.0).await;
        note("went on");
    });
    assert_eq!(notes(), "");
}

#[test]
fn bad_settings_are_refused() {
    for (words, settings) in [
        ("`until` must be finite", until(f64::NAN)),
        ("`until` must be finite", until(f64::INFINITY)),
        ("`until` must be finite", until(-1.0)),
        ("`warm_up` must be finite", Settings { warm_up: f64::NAN, ..until(1.0) }),
        ("`until` includes the warm-up", Settings { warm_up: 2.0, ..until(1.0) }),
        ("counted from 1", Settings { replication: 0, ..until(1.0) }),
    ] {
        let error = Executor::new(settings, async {}).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains(file!()), "{error}");
    }
}

/// Checks that repeating `step` for ever is caught.
#[track_caller]
fn check_spin(step: impl AsyncFn(&Turnstile) + 'static) {
    async fn spinner(step: impl AsyncFn(&Turnstile)) {
        let gate = Turnstile::new();
        delay(1.0).await;
        for _ in 0..1_000_000 {
            step(&gate).await;
        }
    }
    let error = error_of(async { drop(spawn(spinner(step))) });
    assert!(error.starts_with("at time 1, in "), "{error}");
    assert!(error.contains("time stands still") && error.contains("`spinner`"), "{error}");
}

#[test]
fn a_loop_that_never_lets_time_pass_is_an_error() {
    check_spin(async |_| yield_now().await);
    check_spin(async |_| delay(1e-20).await);
    check_spin(async |_| spawn(async {}).await.unwrap());
    check_spin(async |gate| {
        gate.pay(1);
        gate.pass().await;
    });
}

#[test]
fn a_loop_that_forgets_to_await_is_an_error() {
    check_spin(async |_| drop(delay(1.0)));
    check_spin(async |gate| drop(gate.pass()));
    check_spin(async |gate| drop(timeout(1.0, gate.pass())));
}

#[test]
fn a_loop_on_a_delay_that_is_over_is_an_error() {
    let error = error_of(async {
        let mut closing = delay(1.0);
        for _ in 0..1_000_000 {
            (&mut closing).await;
        }
    });
    assert!(error.contains("time stands still"), "{error}");
}

#[test]
fn the_poll_limit_grows_with_the_live_processes_and_starts_afresh_each_instant() {
    complete(async {
        let yields = async |count| {
            for _ in 0..count {
                yield_now().await;
            }
        };
        (0..1_000).for_each(|_| drop(spawn(yields(90))));
        for _ in 0..3 {
            delay(1.0).await;
            yields(19_000).await;
        }
    });
}

#[test]
#[should_panic(expected = "no simulation is running")]
fn a_call_outside_any_run_says_so() {
    drop(delay(1.0));
}

#[test]
#[should_panic = "write `TimeUnit::Days.to(unit, amount)`"]
fn a_unit_outside_a_run_says_what_to_write_instead() {
    days(365.0);
}
