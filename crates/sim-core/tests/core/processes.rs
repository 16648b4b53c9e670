//! Starting, joining and aborting processes.

use sim_core::*;

use crate::support::{Turnstile, note_after};
use crate::trace::{OnDrop, after, check, complete, note, run};

#[test]
fn a_process_starts_after_its_lag_and_is_joined_with_its_value() {
    complete(async {
        let child = Spawner::new().after(2.0).start(async {
            delay(3.0).await;
            String::from("done")
        });
        assert!(child.is_alive());
        assert_eq!((child.await.as_deref(), now()), (Ok("done"), 5.0));
    });
}

#[test]
fn every_joiner_gets_the_value_in_order_of_arrival() {
    check("Ok(7)/0@3 Ok(7)/1@3 Ok(7)/2@3 Ok(7)/late@4", async {
        let child = Spawner::new().after(3.0).start(async { 7 });
        for joiner in 0..3 {
            let child = child.clone();
            spawn(async move { note(format!("{:?}/{joiner}", child.await)) });
        }
        delay(4.0).await;
        note(format!("{:?}/late", child.await));
    });
}

#[test]
fn a_value_outlasts_a_lost_race_for_it() {
    complete(async {
        let mut child = Spawner::new().after(3.0).start(async { vec![1] });
        assert_eq!(timeout(1.0, &mut child).await, Err(Elapsed));
        assert_eq!((child.await, now()), (Ok(vec![1]), 3.0));
    });
}

#[test]
fn abort_drops_the_process_before_it_returns_and_tells_its_joiners() {
    check("dropped@1 aborted@1 Err(Aborted)@1", async {
        let child = spawn(async {
            let _guard = OnDrop(|| note("dropped"));
            delay(9.0).await;
        });
        let joiner = child.clone();
        spawn(async { note(format!("{:?}", joiner.await)) });
        delay(1.0).await;
        child.abort();
        child.abort();
        note("aborted");
        assert!(!child.is_alive());
    });
}

#[test]
fn a_process_that_has_not_started_can_be_aborted() {
    let model = async {
        for child in [spawn(async { note("ran") }), after(5.0, async { note("ran") })] {
            child.abort();
            assert_eq!(child.await, Err(Aborted));
        }
        note("end");
    };
    assert_eq!((run(model).unwrap(), crate::trace::notes().as_str()), (0.0, "end@0"));
}

#[test]
fn aborting_a_finished_process_keeps_its_value() {
    complete(async {
        let child = start(async { 1 });
        yield_now().await;
        child.abort();
        child.id().abort();
        assert_eq!(child.await, Ok(1));
    });
}

#[test]
fn a_process_that_aborts_itself_ends_at_its_next_wait_even_one_that_could_be_met() {
    check("runs on@0 dropped@0 Err(Aborted)@0 passed@0", async {
        let gate = Turnstile::new();
        gate.pay(1);
        let pass = gate.pass();
        let child = spawn(async {
            let _guard = OnDrop(|| note("dropped"));
            current_process().abort();
            note("runs on");
            pass.await;
            note("past a wait");
        });
        note(format!("{:?}", child.await));
        gate.pass().await;
        note("passed");
    });
}

#[test]
fn a_process_aborted_by_a_destructor_that_it_set_off_ends_at_its_next_wait() {
    check("runs on@0", async {
        let (gate, parent) = (Turnstile::new(), current_process());
        let guard = OnDrop(move || parent.abort());
        spawn(async move { drop(guard) }).abort();
        note("runs on");
        gate.pay(1);
        gate.pass().await;
        note("past a wait");
    });
}

#[test]
fn aborting_a_joiner_leaves_its_target_and_the_other_joiners() {
    check("other@2", async {
        let child = spawn(delay(2.0));
        let joiner = note_after("aborted", child.clone());
        note_after("other", child.id().ended());
        delay(1.0).await;
        joiner.abort();
    });
}

#[test]
fn timers_and_requests_inherit_their_process_priority() {
    check("urgent@1 plain@1 own@1 urgent@2 plain@2 own@2", async {
        let gate = Turnstile::new();
        for (name, priority) in [("own", -5), ("plain", 0), ("urgent", -1)] {
            let (wait, pass) = (delay(1.0), gate.pass());
            let is_own = name == "own";
            Spawner::new().priority(priority).spawn(async move {
                if is_own { wait.priority(1) } else { wait }.await;
                note(name);
                if is_own { pass.priority(1) } else { pass }.await;
                note(name);
            });
        }
        delay(2.0).await;
        gate.pay(3);
    });
}

#[test]
fn ids_count_spawns_and_never_name_a_later_process() {
    complete(async {
        let first = spawn(async {}).id();
        yield_now().await;
        let second = spawn(delay(1.0));
        assert_eq!([current_process(), first, second.id()].map(ProcessId::number), [0, 1, 2]);
        assert!(first < second.id() && !first.is_alive());
        first.abort();
        first.pause();
        assert_eq!(first.interrupt(()), Err(Finished));
        assert_eq!((second.await, now()), (Ok(()), 1.0));
    });
}

#[test]
fn large_and_aligned_futures_keep_their_state() {
    #[repr(align(128))]
    struct Aligned([u8; 5_000]);
    complete(async {
        for fill in 0..3 {
            let child = start(async move {
                let state = Aligned([fill; 5_000]);
                delay(1.0).await;
                (std::ptr::from_ref(&state).addr() % 128, state.0[4_999])
            });
            assert_eq!(child.await, Ok((0, fill)));
        }
    });
}

#[test]
fn a_process_inherits_nothing_from_the_one_whose_memory_it_reuses() {
    let worker = |name| async move {
        delay(1.0).await;
        note(name);
    };
    check("urgent@1 first@2 second@2", async {
        Spawner::new().priority(-1).spawn(worker("urgent")).await.unwrap();
        note_after("first", delay_until(2.0));
        yield_now().await;
        spawn(worker("second")).await.unwrap();
    });
}

#[test]
fn a_closure_lives_as_long_as_the_calls_that_borrow_from_it() {
    check("kept@1 kept@2 freed@2", async {
        let (word, guard) = (String::from("kept"), OnDrop(|| note("freed")));
        let closure = std::rc::Rc::new(async move || {
            let _guard = &guard;
            let _reader = OnDrop(|| note(&word));
            delay(1.0).await;
        });
        Spawner::new().spawn_call(&closure);
        Spawner::new().after(1.0).spawn_call(&closure);
    });
}

#[test]
fn a_call_is_named_after_its_function() {
    async fn surgeon() -> Result<(), &'static str> {
        Err("no theatre")
    }
    let error = run(async { Spawner::new().spawn_call(&std::rc::Rc::new(surgeon)) }).unwrap_err();
    assert!(error.to_string().contains("surgeon #1"), "{error}");
}
