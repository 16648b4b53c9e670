//! A failed replication fails the study, and can be repeated.

use std::process::ExitCode;

use sim_core::{delay, stop};
use sim_study::{Simulation, Study, StudyError};

use crate::support::*;

fn fragile() -> Study<Shop> {
    let model = async |shop: Shop| {
        delay(shop.service).await;
        if shop.clerks == 2 && replication() >= 7 { Err("the till broke") } else { Ok(()) }
    };
    Study::new(model, Shop { clerks: 1, service: 1.0 })
        .scenario("as it is", |_| {})
        .scenario("Bob's plan", |shop| shop.clerks = 2)
}

#[test]
fn the_first_failure_is_named_on_any_number_of_threads() {
    for threads in [1, 2, 8] {
        let Err(StudyError::Failed(failure)) = fragile().seed(5).threads(threads).run() else {
            panic!("the study should fail");
        };
        assert_eq!((&*failure.scenario, failure.seed, failure.replication), ("Bob's plan", 5, 7));
        assert_says(&failure, "the till broke");
        assert_says(&failure, "study.replay(\"Bob's plan\", 7)");
    }
    assert!(fragile().replay("Bob's plan", 6).is_ok());
    assert_says(fragile().replay("Bob's plan", 7).unwrap_err(), "the till broke");
    assert_says(fragile().replay("bobs plan", 7).unwrap_err(), "did you mean `Bob's plan`?");
}

#[test]
fn the_command_that_is_given_repeats_the_failure() {
    let ran = command(&fragile(), "--seed 9 --set 'service = 2.5' --format json");
    assert_eq!((ran.code, &*ran.out), (ExitCode::FAILURE, ""));
    let failure = "replication 7 of scenario `Bob's plan` (seed 9) failed at time 2.5";
    assert_says(&ran.err, failure);
    let again = command(&fragile(), ran.err.split_once("To repeat it: model").unwrap().1);
    assert_eq!(again.code, ExitCode::FAILURE);
    assert_says(&again.err, failure);
}

#[test]
fn an_output_that_panics_or_is_infinite_fails_the_study() {
    let panics = dice(0.0).output("bad", |_| std::panic::resume_unwind(Box::new(())));
    assert_says(panics.run().unwrap_err(), "the output `bad` panicked");
    let infinite = dice(0.0).output("bad", |_| Some(f64::INFINITY));
    assert_says(infinite.run().unwrap_err(), "the output `bad` is infinite");
}

#[test]
fn an_output_cannot_take_the_name_of_another() {
    let taken = dice(0.0).output("x.mean", |_| None);
    assert_says(taken.run().unwrap_err(), "two outputs called `x.mean`");
    let twice = dice(0.0).output("y", |_| None).output("y", |_| None);
    assert_says(twice.run().unwrap_err(), "two outputs called `y`");
}

#[test]
fn a_run_that_stops_before_its_last_batch_fails() {
    let model = async |()| {
        delay(35.0).await;
        stop();
    };
    let study = Study::new(model, ()).simulation(|()| Simulation::new().until(100.0).batches(10));
    assert_says(study.run().unwrap_err(), "stopped after 3 of them");
}

#[test]
fn a_study_whose_model_never_ends_fails() {
    let model = async |()| loop {
        assert_eq!(sim_core::Run::current().settings().event_limit, Some(50_000_000));
        // Each live process counts as 20 events, so this reaches the limit soon.
        sim_core::spawn(std::future::pending::<()>());
        delay(1.0).await;
    };
    assert_says(Study::new(model, ()).replications(2).threads(1).run().unwrap_err(), "`until`");
}
