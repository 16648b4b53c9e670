//! What runs first within an instant.

use sim_core::*;

use crate::support::{Turnstile, note_after};
use crate::trace::{after, check, complete, note, notes, run};

#[test]
fn timers_fire_by_time_then_priority_then_the_order_of_setting() {
    check("early@1 urgent@2 a@2 zero@2 b@2 late@2", async {
        note_after("late", delay(2.0).priority(1));
        note_after("a", delay(2.0));
        note_after("zero", delay(2.0).priority(0));
        note_after("b", delay_until(2.0));
        note_after("urgent", delay(2.0).priority(-1));
        note_after("early", delay(1.0).priority(i32::MAX));
    });
}

#[test]
fn thousands_of_ties_keep_their_order() {
    let key = |index: i32| (index % 3, index % 5 - 2);
    let mut expected: Vec<i32> = (0..3_000).collect();
    expected.sort_by_key(|&index| key(index));
    let expected: Vec<_> = expected.iter().map(|&it| format!("{it}@{}", key(it).0 + 1)).collect();
    check(&expected.join(" "), async {
        for index in 0..3_000 {
            spawn(async move {
                delay(f64::from(key(index).0 + 1)).priority(key(index).1).await;
                note(index);
            });
        }
    });
}

#[test]
fn a_line_is_by_priority_then_arrival() {
    check("urgent@1 a@1 b@1 late@1", async {
        let gate = Turnstile::new();
        note_after("late", gate.pass().priority(1));
        note_after("a", gate.pass());
        note_after("b", gate.pass());
        note_after("urgent", gate.pass().priority(-1));
        delay(1.0).await;
        gate.pay(4);
    });
}

#[test]
fn those_woken_or_spawned_run_after_the_waker_in_that_order_and_before_the_next_timer() {
    check("waker@1 first@1 woken@1 last@1 timer@1", async {
        let gate = Turnstile::new();
        note_after("woken", gate.pass());
        note_after("timer", delay(1.0));
        delay(1.0).await;
        spawn(async { note("first") });
        gate.pay(1);
        Spawner::new().priority(-9).spawn(async { note("last") });
        note("waker");
    });
}

#[test]
fn a_wait_that_can_be_met_does_not_suspend() {
    check("through@1 other@1", async {
        let (gate, ended) = (Turnstile::new(), spawn(async {}));
        delay(1.0).await;
        spawn(async { note("other") });
        gate.pay(3);
        gate.pass().await;
        timeout(0.0, gate.pass()).await.unwrap();
        interruptible(gate.pass()).await.unwrap();
        ended.await.unwrap();
        note("through");
    });
}

#[test]
fn a_yield_lets_everything_that_is_due_go_first() {
    for pause in [yield_now, || delay(0.0), || delay(-0.0), || delay_until(now())] {
        for priority in [-5, 0, 5] {
            check("spawned@1 timer@1 late@1 yielded@1", async {
                note_after("late", delay(1.0).priority(9));
                note_after("timer", delay(1.0).priority(6));
                Spawner::new().priority(priority).spawn(async move {
                    delay(1.0).await;
                    spawn(async { note("spawned") });
                    pause().await;
                    note("yielded");
                });
            });
        }
    }
}

#[test]
fn a_grant_at_the_deadline_wins_in_either_spawn_order() {
    for payer_first in [true, false] {
        check("Ok(())@5", async {
            let gate = Turnstile::new();
            let (pass, lag) = (gate.pass(), f64::from(!payer_first));
            after(lag, async move {
                delay_until(5.0).priority(i32::MAX).await;
                for _ in 0..3 {
                    yield_now().await;
                    delay(0.0).await;
                }
                gate.pay(1);
            });
            delay(0.5).await;
            note(format!("{:?}", timeout(4.5, pass).await));
        });
    }
}

#[test]
fn a_delay_as_long_as_its_timeout_completes() {
    complete(async {
        assert_eq!(timeout(2.0, delay(2.0).priority(i32::MAX)).await, Ok(()));
        assert_eq!(timeout(0.0, yield_now()).await, Ok(()));
        assert_eq!(timeout(2.0, delay(2.5)).await, Err(Elapsed));
        assert_eq!(now(), 4.0);
    });
}

#[test]
fn a_duration_is_drawn_once_and_counted_from_the_call() {
    struct Noted;
    impl Draw for Noted {
        fn draw(&self) -> f64 {
            note("drawn");
            3.0
        }
    }
    check("drawn@0 done@3 drawn@3 expired@6", async {
        let wait = delay(&Noted);
        delay(1.0).await;
        assert_eq!(wait.remaining(), 2.0);
        wait.await;
        note("done");
        timeout(&Noted, delay(9.0)).await.unwrap_err();
        note("expired");
    });
}

#[test]
fn a_scheduled_action_runs_in_its_turn_unless_it_is_aborted() {
    let end = run(async {
        schedule(2.0, || note("a"));
        schedule(2.0, || note("b"));
        schedule(9.0, || note("never")).abort();
        delay(2.0).await;
        note("root");
    });
    assert_eq!((end.unwrap(), notes().as_str()), (2.0, "a@2 b@2 root@2"));
}

#[test]
fn an_interval_counts_from_its_start_and_skips_ticks_that_nobody_awaited() {
    check("1@3 4@9 5@11 6@13", async {
        delay(1.0).await;
        let clock = interval(2.0);
        note(clock.tick().await);
        delay(4.5).await;
        note(clock.tick().await);
        timeout(1.0, clock.tick()).await.unwrap_err();
        note(clock.tick().await);
        delay(2.0).await;
        note(clock.tick().await);
    });
}

#[test]
fn time_units_convert() {
    let settings = Settings { time_unit: Some(TimeUnit::Minutes), ..Settings::default() };
    let model =
        async { note(format!("{:?}", [seconds(30.0), minutes(2.0), hours(2.0), days(1.0)])) };
    Executor::new(settings, model).unwrap().finish().unwrap();
    assert_eq!(notes(), "[0.5, 2.0, 120.0, 1440.0]@0");
}
