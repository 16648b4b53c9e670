//! What a thing says about itself, and what is left of it once it is freed.

use dwell::prelude::*;

use crate::support::*;

#[test]
fn things_say_whether_they_are_empty_and_what_they_are() {
    complete(async {
        let (list, queue) = (List::new("list"), BlockingQueue::unbounded("queue"));
        let (signal, holders) = (Signal::new("signal"), HoldQueue::new("holders"));
        let are_empty =
            || [list.is_empty(), queue.is_empty(), signal.is_empty(), holders.waiting() == 0];
        assert_eq!(are_empty(), [true; 4]);
        list.add(1).unwrap();
        queue.send(1).await;
        at!(0.0, [signal], signal.wait().await);
        at!(0.0, [holders], holders.hold().await);
        delay(1.0).await;
        assert_eq!(are_empty(), [false; 4]);
        assert_eq!(format!("{list:?}, {signal:?}"), "List `list`, Signal `signal`");
        assert_eq!(Container::new("tank", 8.0, 3.0).capacity(), 8.0);
        assert_eq!(
            [Blockage::new("gate"), Blockage::cleared("gate")].map(|it| it.is_cleared()),
            [false, true]
        );
    });
}

#[test]
fn a_freed_thing_leaves_its_pool_to_its_namesake() {
    let report = report("", async {
        let pair = || (State::new("lamp", "on"), Resource::new("desk", 2));
        let (_kept, freed) = (pair(), pair());
        delay(1.0).await;
        drop(freed);
        delay(3.0).await;
    });
    // Two of each for one unit of time, and one for three.
    check_outputs(&report, &[("lamp.on.time", 5.0), ("desk.capacity.mean", 2.5)]);
}

#[test]
fn a_report_names_its_unit() {
    let units = [TimeUnit::Seconds, TimeUnit::Minutes, TimeUnit::Hours, TimeUnit::Days];
    for (unit, name) in units.into_iter().zip(["seconds", "minutes", "hours", "days"]) {
        let report =
            Simulation::new().time_unit(unit).run(async { delay(2.0).await }).unwrap().to_string();
        assert!(report.contains(name), "{report}");
    }
}

#[test]
fn a_claim_that_is_used_up_leaves_the_next_one_alone() {
    let report = report("", async {
        let desk = Resource::new("desk", 1);
        let first = desk.seize().await;
        first.release(1);
        let _second = desk.seize().await;
        first.release(0);
        delay(2.0).await;
    });
    check_outputs(&report, &[("desk.service.sum", 2.0), ("desk.utilization", 1.0)]);
}
