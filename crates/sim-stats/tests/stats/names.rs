//! Every output has one name, and every name one output.

use sim_stats::*;
use sim_sync::*;

use crate::{expect, expect_absent, failure, run, until};

#[test]
fn a_collision_names_both_things_and_the_line_of_the_second() {
    let line = line!() + 3;
    let message = failure(async {
        let _first = Resource::new("desk", 1);
        let _second = Tally::new("desk.wait");
    });
    assert!(message.contains("Resource `desk` and Tally `desk.wait`"), "{message}");
    assert!(message.contains("`desk.wait.mean`"), "{message}");
    assert!(message.contains(&format!("names.rs:{line}:")), "{message}");
}

#[test]
fn collisions_are_found_in_either_order_and_when_an_output_appears() {
    let cases: [(fn(), &str); 7] = [
        (|| drop((Counter::new("a.wait.p50"), Signal::new("a"))), "a.wait.p50"),
        (|| drop((Tally::new("a"), Gauge::new("a"))), "a.mean"),
        (|| drop((Zone::new("a"), Resource::new("a", 1))), "a.unfinished"),
        (
            || drop((Signal::new("a.receivers"), BlockingQueue::<()>::unbounded("a"))),
            "a.receivers.",
        ),
        (|| drop((Counter::new("a.within_target"), Zone::new("a").target(1.0))), "a.within_target"),
        (|| drop((Counter::new("a.downtime"), Resource::new("a", 1).take_down())), "a.downtime"),
        (|| drop((Gauge::new("a.capacity"), List::<()>::new("a").set_capacity(1))), "a.capacity."),
    ];
    for (model, output) in cases {
        let message = failure(async { model() });
        assert!(message.contains(&format!("would both report `{output}")), "{message}");
        assert!(message.contains("names.rs"), "{message}");
    }
}

#[test]
fn names_that_only_look_alike_are_fine() {
    let report = run(until(1.0), async {
        Counter::new("a").add(3);
        Tally::new("a").record(7.0);
        let _zone = Zone::new("a");
        Gauge::new("a.capacity").set(2.0);
        Counter::new("a.stay").add(4);
        Tally::new("").record(5.0);
        Tally::new("b.").record(6.0);
    });
    expect(&report, &[("a", 3.0), ("a.mean", 7.0), ("a.capacity.mean", 2.0), ("a.stay", 4.0)]);
    expect(&report, &[("a.stay.count", 0.0), (".mean", 5.0), ("b..mean", 6.0)]);
    expect_absent(&report, &["a.", "a..mean", "b.mean", "a.mean.mean", "mean"]);
}

#[test]
fn a_first_balk_at_a_line_of_ones_own_can_collide() {
    use sim_core::{Instrument, Primitive, Wait, WaitList, Waiter, spans::Shape};

    struct Door(std::rc::Rc<WaitList<()>>);

    impl Primitive for &Door {
        type Request = ();
        type Output = ();

        fn list(&self) -> &WaitList<()> {
            &self.0
        }

        fn review(&self) {}

        fn take(&self, _: Waiter<()>) {}
    }

    let message = failure(async {
        let _count = Counter::new("door.balked");
        let door = Door(WaitList::new(Instrument::new("door", "Door", Shape::Line)));
        let mut wait = Wait::new(&door, ());
        std::future::poll_fn(|cx| wait.poll_within(cx, 0)).await;
    });
    assert!(message.contains("`door.balked`"), "{message}");
}
