//! Waiting only while a state keeps its value.

use dwell::prelude::*;

use crate::support::*;

#[test]
fn a_change_ends_the_wait_and_the_watch_is_not_measured() {
    let report = report("early=Ok(())@1 late=Err(low)@4 wrong=Err(low)@5", async {
        let tide = State::new("tide", "high");
        getter!("early", 0.0, [tide], tide.during("high", delay(1.0)));
        getter!("late", 0.0, [tide], tide.during("high", delay(9.0)));
        getter!("wrong", 5.0, [tide], tide.during("high", delay(0.0)));
        delay(2.0).await;
        // A pulse leaves the value as it is.
        assert_eq!((tide.trigger("low", 9), tide.waiting()), (0, 0));
        delay(2.0).await;
        tide.set("low");
    });
    let none = [("tide.abandoned", 0.0), ("tide.queue.max", 0.0), ("tide.wait.count", 0.0)];
    check_outputs(&report, &none);
}

#[test]
fn a_grant_in_the_instant_of_the_change_goes_to_the_next_in_line() {
    check("ship=Some(low)@3 barge@3", async {
        let (tide, tugs) = (State::new("tide", "high"), Resource::new("tugs", 0));
        getter!("ship", 0.0, [tide, tugs], async { tide.during("high", tugs.seize()).await.err() });
        waiter!("barge", 1.0, [tugs], tugs.seize());
        delay(3.0).await;
        tugs.set_capacity(1);
        tide.set("low");
    });
}
