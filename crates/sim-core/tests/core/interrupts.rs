//! Interrupting, pausing and resuming a process.

use futures::future::join_all;
use sim_core::*;

use crate::support::{Turnstile, note_after};
use crate::trace::{after, check, check_misuse, note};

async fn note_cause(wait: impl Future) {
    match interruptible(wait).await {
        Ok(_) => note("done"),
        Err(interrupt) => note(interrupt.cause::<&str>().unwrap()),
    }
}

/// Pauses `process` from one time to another.
fn pause(process: &Process, from: f64, to: f64) {
    let id = process.id();
    schedule(from, move || id.pause());
    schedule(to, move || id.resume());
}

#[test]
fn an_interrupt_withdraws_the_wait_and_carries_its_cause() {
    check("fire@1", async {
        let gate = Turnstile::new();
        let child = spawn(note_cause(gate.pass()));
        delay(1.0).await;
        child.interrupt("fire").unwrap();
        child.await.unwrap();
        assert!(gate.line.is_empty());
    });
}

#[test]
fn interrupts_are_kept_in_order_for_the_next_interruptible_waits() {
    check("one@5 two@5 done@6", async {
        let child = spawn(async {
            delay(5.0).await;
            for _ in 0..3 {
                note_cause(delay(1.0)).await;
            }
        });
        child.interrupt("one").unwrap();
        delay(1.0).await;
        child.interrupt("two").unwrap();
    });
}

#[test]
fn a_wait_that_can_complete_does_and_leaves_the_interrupt() {
    check("done@1 fire@1", async {
        let gate = Turnstile::new();
        let pass = gate.pass();
        let child = spawn(async {
            note_cause(pass).await;
            note_cause(delay(9.0)).await;
        });
        delay(1.0).await;
        child.interrupt("fire").unwrap();
        gate.pay(1);
    });
}

#[test]
fn the_innermost_wait_takes_an_interrupt() {
    check("inner@1 outer@2", async {
        let child = spawn(note_cause(async {
            note_cause(delay(9.0)).await;
            delay(9.0).await;
        }));
        for cause in ["inner", "outer"] {
            delay(1.0).await;
            child.interrupt(cause).unwrap();
        }
    });
}

#[test]
fn an_interrupt_outlasts_a_wait_that_is_dropped_before_taking_it() {
    check("fire@1", async {
        let mut first = Box::pin(interruptible(delay(9.0)));
        timeout(1.0, &mut first).await.unwrap_err();
        current_process().interrupt("fire").unwrap();
        drop(first);
        note_cause(delay(9.0)).await;
    });
}

#[test]
fn a_pause_keeps_what_remains_of_delays_timeouts_and_lags() {
    check("fixed@10 lag@13 delay@13 combinator@13 timeout@13", async {
        let children = [
            note_after("delay", delay(10.0)),
            note_after("timeout", timeout(10.0, delay(99.0))),
            note_after("fixed", delay_until(10.0)),
            note_after("combinator", join_all((0..100).map(|_| delay(10.0)))),
            after(10.0, async { note("lag") }),
        ];
        children.iter().for_each(|child| pause(child, 2.0, 5.0));
    });
}

#[test]
fn what_reaches_a_paused_process_is_kept_until_it_resumes() {
    check("fixed@5 granted@5 fire@5", async {
        let gate = Turnstile::new();
        let children = [
            note_after("fixed", delay_until(3.0)),
            note_after("granted", gate.pass()),
            spawn(note_cause(delay(9.0))),
        ];
        note_after("behind", gate.pass());
        children.iter().for_each(|child| pause(child, 1.0, 5.0));
        delay(2.0).await;
        assert!(children[1].id().is_paused());
        gate.pay(1);
        children[2].interrupt("fire").unwrap();
    });
}

#[test]
fn pauses_in_quick_succession_lose_no_time() {
    check("done@12", async {
        let child = note_after("done", delay(10.0));
        delay(1.0).await;
        child.pause();
        child.resume();
        child.pause();
        delay(2.0).await;
        child.resume();
    });
}

#[test]
fn a_paused_process_can_be_aborted() {
    check("Err(Aborted)@1", async {
        let child = note_after("done", delay(10.0));
        delay(1.0).await;
        child.pause();
        child.abort();
        child.resume();
        note(format!("{:?}", child.await));
    });
}

#[test]
fn pausing_oneself_or_resuming_the_unpaused_is_misuse() {
    check_misuse("cannot pause itself", async { current_process().pause() });
    check_misuse("is not paused", async { spawn(delay(1.0)).resume() });
}
