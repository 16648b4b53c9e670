//! A run's numbers are its own, however it is driven.

use sim_core::*;
use sim_stats::*;

use crate::workshop::workshop;
use crate::{between, expect, json, run, until};

fn settings() -> Settings {
    between(50.0, 2_000.0)
}

#[test]
fn steps_and_turns_with_another_run_change_nothing() {
    let mut runs =
        [1, 2].map(|seed| Simulation::from(settings()).start(workshop(seed, false)).unwrap());
    while runs[0].step().unwrap() {
        let time = runs[0].now();
        runs[1].run_until(time).unwrap();
    }
    assert_eq!(runs[0].now(), 2_000.0);
    for (seed, stepped) in (1..).zip(runs) {
        let whole = run(settings(), workshop(seed, false));
        assert_eq!(json(&stepped.finish().unwrap()), json(&whole));
    }
}

#[test]
fn reading_the_statistics_changes_no_later_number() {
    let [plain, read] = [false, true].map(|peeks| json(&run(settings(), workshop(1, peeks))));
    assert_eq!(plain, read);
}

#[test]
fn nested_runs_keep_their_own_books_even_when_a_guard_crosses_over() {
    let outer = run(Settings::default(), async {
        let _visit = Zone::new("zone").enter();
        let middle = run(Settings::default(), async {
            let visit = Zone::new("zone").enter();
            delay(2.0).await;
            let inner = run(Settings::default(), async {
                let _own = Zone::new("zone").enter();
                delay(1.0).await;
                drop(visit);
            });
            expect(&inner, &[("zone.stay.count", 1.0), ("zone.stay.sum", 1.0)]);
            delay(2.0).await;
        });
        expect(&middle, &[("zone.stay.count", 1.0), ("zone.stay.sum", 2.0)]);
        delay(3.0).await;
    });
    expect(&outer, &[("zone.stay.count", 1.0), ("zone.stay.sum", 3.0)]);
}

#[test]
fn a_guard_that_outlives_its_run_touches_no_other() {
    let mut stale = None;
    let first = run(until(1.0), async { stale = Some(Zone::new("zone").enter()) });
    let second = run(until(1.0), async {
        let _visit = Zone::new("zone").enter();
        drop(stale);
        delay(5.0).await;
    });
    for report in [first, second] {
        expect(&report, &[("zone.unfinished", 1.0), ("zone.stay.count", 0.0)]);
    }
}

#[test]
fn between_steps_a_snapshot_is_of_the_time_reached() {
    let mut run = Simulation::from(between(4.0, 100.0)).start(async { delay(50.0).await }).unwrap();
    let gauge = run.enter(|| Gauge::new("gauge")).unwrap();
    run.enter(|| gauge.set(2.0)).unwrap();
    run.run_until(10.0).unwrap();
    let stats = gauge.stats();
    assert_eq!((stats.time, stats.value.weight(), stats.value.sum()), (10.0, 6.0, 12.0));
}

#[test]
fn with_statistics_off_a_report_has_its_end_and_notices() {
    let report = run(Settings { statistics: false, ..settings() }, workshop(1, false));
    assert_eq!((report.end_time(), report.outputs().count()), (2_000.0, 0));
    assert!(report.notices()[0].message.contains("bell"));
}

/// Jobs arrive three times as fast as they are served, so the queue passes every small level. The
/// capacity is cut below the number busy now and then.
async fn overloaded(peeks: bool) {
    let desk = sim_sync::Resource::new("desk", 3).target(20.0);
    for job in 0..1_500_u32 {
        delay(0.1 + f64::from(job).sin().abs()).await;
        if peeks && job % 7 == 0 {
            assert_eq!(
                desk.stats().number(sim_stats::Number::Unfinished),
                Some(desk.waiting() as f64)
            );
        }
        desk.set_capacity(if job % 50 < 5 { 1 } else { 3 });
        let (desk, work) = (desk.clone(), 6.0 + f64::from(job).cos());
        sim_core::spawn(async move {
            match job % 3 {
                0 => desk.serve(work).class("third").await,
                _ => desk.serve(work).await,
            }
        });
    }
}

#[test]
fn no_figure_depends_on_when_spans_are_measured() {
    let outputs = |simulation: Simulation, peeks| {
        let report = simulation.warm_up(30.0).until(1_200.0).run(overloaded(peeks)).unwrap();
        assert!(report.get("desk.queue.max") > Some(600.0));
        Vec::from_iter(report.outputs())
    };
    // A run with batches measures each span as it comes.
    let at_once = outputs(Simulation::new().batches(2), false);
    assert_eq!(outputs(Simulation::new(), false), at_once);
    assert_eq!(outputs(Simulation::new(), true), at_once);
}
