//! What the wait list promises to every primitive.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use sim_core::*;

use crate::support::{Turnstile, note_after};
use crate::trace::{check, complete, note};

#[test]
fn a_grant_is_safe_from_newcomers() {
    check("waiter@1 Err(Elapsed)@1", async {
        let gate = Turnstile::new();
        note_after("waiter", gate.pass());
        delay(1.0).await;
        gate.pay(1);
        note(format!("{:?}", timeout(0.0, gate.pass().priority(-1)).await));
    });
}

#[test]
fn an_aborted_process_passes_its_grant_on() {
    check("second@1", async {
        let gate = Turnstile::new();
        let first = note_after("first", gate.pass());
        note_after("second", gate.pass());
        delay(1.0).await;
        gate.pay(1);
        first.abort();
        assert_eq!((gate.line.len(), gate.coins.get()), (0, 0));
    });
}

#[test]
fn a_wake_up_ends_only_its_own_wait() {
    complete(async {
        let gate = Turnstile::new();
        let mut pass = gate.pass();
        assert_eq!(timeout(1.0, &mut pass).await, Err(Elapsed));
        let payer = gate.clone();
        schedule(1.0, move || payer.pay(1));
        delay(5.0).await;
        assert_eq!(now(), 6.0);
        pass.await;
    });
}

#[test]
fn a_timeout_that_is_kept_has_withdrawn_its_wait() {
    complete(async {
        let gate = Turnstile::new();
        let mut kept = Box::pin(timeout(1.0, gate.pass()));
        assert_eq!((&mut kept).await, Err(Elapsed));
        assert!(gate.line.is_empty());
    });
}

#[test]
fn a_wait_wakes_the_process_that_it_was_handed_to() {
    check("delay@3 pass@4", async {
        let gate = Turnstile::new();
        let (mut wait, mut pass) = (delay(3.0), gate.pass());
        timeout(1.0, futures::future::join(&mut wait, &mut pass)).await.unwrap_err();
        note_after("delay", wait);
        let heir = note_after("pass", pass);
        delay(3.0).await;
        assert_eq!(gate.line.find(heir.id()), gate.line.nth(0));
        gate.pay(1);
    });
}

#[test]
fn timers_inside_a_combinator_keep_their_order() {
    check("2@1 0@2 3@2 1@3", async {
        let waits = [2.0, 3.0, 1.0, 2.0].into_iter().enumerate().map(async |(index, lag)| {
            delay(lag).await;
            index
        });
        waits.collect::<FuturesUnordered<_>>().for_each(async |index| note(index)).await;
    });
}

#[test]
fn a_long_line_is_searched_by_process_and_reranked() {
    complete(async {
        let gate = Turnstile::new();
        let waiters: Vec<_> = (0..200).map(|_| spawn(gate.pass())).collect();
        yield_now().await;
        let rank = |index: usize| gate.line.rank(gate.line.find(waiters[index].id())?);
        assert_eq!((rank(0), rank(150)), (Some(0), Some(150)));
        gate.line.set_priority(gate.line.nth(150).unwrap(), -1);
        waiters[1].abort();
        assert_eq!([150, 0, 1, 2].map(rank), [Some(0), Some(1), None, Some(2)]);
        gate.pay(1);
        assert_eq!([150, 199].map(rank), [None, Some(197)]);
    });
}
