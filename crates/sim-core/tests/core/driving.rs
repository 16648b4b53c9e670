//! Driving a run from outside.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sim_core::*;

use crate::support::{Turnstile, note_after, sleep, until};
use crate::trace::{note, notes};

#[test]
fn a_step_is_one_timer_and_all_that_it_wakes() {
    let model = async {
        note_after("second", delay(1.0));
        delay(1.0).await;
        spawn(async { note("child") });
    };
    let mut executor = Executor::new(until(4.0), model).unwrap();
    let mut step = || (executor.step().unwrap(), notes(), executor.now());
    assert_eq!(step(), (true, String::new(), 0.0));
    assert_eq!(step(), (true, "child@1".into(), 1.0));
    assert_eq!(step(), (true, "second@1".into(), 1.0));
    assert_eq!(step(), (false, String::new(), 4.0));
}

#[test]
fn a_driver_acts_at_the_time_that_it_has_reached() {
    let mut executor = Executor::new(Settings::default(), sleep(10.0)).unwrap();
    let gate = executor.enter(Turnstile::new).unwrap();
    executor.enter(|| note_after("through", gate.pass())).unwrap();
    executor.run_until(2.5).unwrap();
    executor.enter(|| (gate.pay(1), schedule(1.0, || note("scheduled")))).unwrap();
    assert_eq!(notes(), "");
    executor.run_until(3.5).unwrap();
    assert_eq!(notes(), "through@2.5 scheduled@3.5");
    assert_eq!(executor.finish().unwrap(), 10.0);
}

#[test]
fn driving_backwards_is_refused_and_harms_nothing() {
    let mut executor = Executor::new(until(5.0), sleep(3.0)).unwrap();
    executor.run_until(2.0).unwrap();
    for bad in [1.0, f64::NAN, f64::INFINITY] {
        let error = executor.run_until(bad).unwrap_err().to_string();
        assert!(error.contains("cannot run until") && error.contains(file!()), "{error}");
    }
    executor.run_until(9.0).unwrap();
    assert_eq!((executor.now(), executor.finish().unwrap()), (5.0, 5.0));
}

#[test]
fn a_failed_run_goes_no_further() {
    let model = async {
        note_after("later", delay(2.0));
        schedule(1.0, || Err("broken"));
    };
    let mut executor = Executor::new(Settings::default(), model).unwrap();
    assert_eq!(executor.run_until(5.0).unwrap_err().time(), 1.0);
    assert!(executor.step().is_err() && executor.enter(|| note("entered")).is_err());
    assert_eq!((executor.finish().unwrap_err().time(), notes().as_str()), (1.0, ""));
}

/// Processes that delay, yield, pay, and wait with a timeout, mostly at whole times.
async fn bustle(seed: u64) {
    let gate = Turnstile::new();
    for index in 0..[3, 30, 150][seed as usize % 3] {
        let (gate, mut rng) = (gate.clone(), Xoshiro256PlusPlus::seed_from_u64(seed << 8 | index));
        spawn(async move {
            for _ in 0..12 {
                let lag = f64::from(rng.random_range(0..5));
                match rng.random_range(0..6) {
                    0 => delay(lag * rng.random::<f64>()).await,
                    1 => delay(lag).priority(rng.random_range(-1..=1)).await,
                    2 => yield_now().await,
                    3 => gate.pay(1),
                    4 => note(timeout(lag, gate.pass()).await.is_ok()),
                    _ => timeout(lag + 50.0, delay(lag)).await.unwrap(),
                }
                note(index);
            }
        });
    }
}

#[test]
fn any_split_changes_nothing() {
    for seed in 0..60 {
        let settings = if seed % 2 == 0 { until(15.0) } else { Settings::default() };
        let start = || Executor::new(settings.clone(), bustle(seed)).unwrap();
        let whole = (start().finish().unwrap(), notes());

        let (mut split, mut rng) = (start(), Xoshiro256PlusPlus::seed_from_u64(seed));
        for _ in 0..rng.random_range(1..100) {
            match rng.random_range(0..4) {
                0 => split.run_until(split.now().ceil()).unwrap(),
                1 => split.run_until(split.now() + rng.random::<f64>()).unwrap(),
                // Another run in between must leave no mark.
                2 => assert_eq!(crate::trace::run(sleep(1.0)).unwrap(), 1.0),
                _ => drop(split.step().unwrap()),
            }
        }
        assert_eq!((split.finish().unwrap(), notes()), whole, "seed {seed}");
    }
}

#[test]
fn timers_set_after_a_run_has_gone_idle_fire_in_order() {
    // Only timers that never fire are left, behind many that were cancelled.
    let model = async {
        (0..40).for_each(|_| drop(spawn(delay(f64::INFINITY))));
        let jobs = Vec::from_iter((0..40).map(|job| spawn(delay(100.0 + f64::from(job) / 100.0))));
        delay(1.0).await;
        jobs.iter().for_each(Process::abort);
    };
    let mut executor = Executor::new(Settings::default(), model).unwrap();
    while executor.step().unwrap() {}
    let lengths = || (0..60).map(|job| 1.0 + 2.0 * f64::from(job));
    let job = |length| drop(spawn(async move { (delay(length).await, note("")).1 }));
    executor.enter(|| lengths().for_each(job)).unwrap();
    executor.finish().unwrap();
    assert_eq!(notes(), Vec::from_iter(lengths().map(|it| format!("@{}", 1.0 + it))).join(" "));
}
