//! Periods, dates in flags, and the outputs that a study keeps only if it is asked.

use serde_json::json;
use sim_core::{Period, TimeUnit, delay, now};
use sim_stats::{Counter, Gauge, Tally};
use sim_study::{Simulation, Study};

use crate::folder::Scratch;
use crate::support::{assert_says, command, replication};

/// In hours. On each day the level is that day's number from 1, and so many are counted.
fn calendar() -> Study<()> {
    let model = async |()| {
        let (level, count) = (Gauge::new("level"), Counter::new("count"));
        loop {
            level.add(1.0);
            delay(12.0).await;
            count.add(level.get() as usize);
            delay(12.0).await;
        }
    };
    let simulation = Simulation::new().time_unit(TimeUnit::Hours).until("2w");
    Study::new(model, ()).simulation(move |_| simulation.clone()).replications(2)
}

fn mean(args: &str, output: &str) -> serde_json::Value {
    let mut results = command(&calendar(), &format!("{args} --format json")).json();
    results["scenarios"][0]["outputs"][output]["mean"].take()
}

#[test]
fn flags_take_periods_lengths_and_dates() {
    assert_eq!(mean("--by weekday", "level.mean[Tue]"), 5.5);
    assert_eq!(mean("--by weekday --starts 2027-01-05", "count[Tue]"), 9.0);
    assert_eq!(mean("--by hour-of-day,week --until 3w --warm-up 1w", "level.max[week 3]"), 21.0);
    assert_eq!(mean("--by hour-of-week", "count.rate[Wed 12:00]"), 6.5);
    let dated = "--starts 2027-01-30 --warm-up 2027-01-31 --until 2027-02-03 --by month";
    assert_eq!(
        (mean(dated, "count[2027-01-01]"), mean(dated, "count[2027-02-01]")),
        (json!(2.0), json!(7.0))
    );

    let trace = command(&calendar(), "replay --starts 2027-01-04 --from 2027-01-06 --to 3d").out;
    assert!(
        trace.contains("Wed 2027-01-06 12:00:00")
            && !trace.contains("Tue")
            && !trace.contains("Thu 2027-01-07 12")
    );

    let refused = |args, why| command(&calendar(), args).assert_refused(why);
    refused("--until 2027-02-03", "needs the date of time 0");
    refused("--starts 4w", "expected a date");
    refused("--warm-up soon", "a length such as 52w");
    refused("--by fortnight", "hour-of-week");
    refused("--maximize count[Mon]", "add `--by weekday`");
}

#[test]
fn files_have_the_period_in_a_column() {
    let scratch = Scratch::new();
    let first = scratch.run(&calendar(), "--by weekday --out ~/out --format csv");
    assert!(first.out.starts_with("scenario,output,period,mean,"), "{}", first.out);
    assert!(
        first.out.contains("\nbase,count,,105.0,") && first.out.contains("\nbase,count,Sun,21.0,")
    );
    let rows = scratch.read("out/replications.csv");
    assert!(rows.starts_with("scenario,replication,output,period,value\n"));
    assert!(rows.contains("\nbase,2,level.mean,Mon,4.5\n"));
    assert_eq!(scratch.run(&calendar(), "merge ~/out --format csv").out, first.out);
    scratch.run(&calendar(), "--by day --out ~/out").assert_refused("by");
}

#[test]
fn history_by_date_turns_days_on() {
    let scratch = Scratch::new();
    scratch.write("history.csv", "date,count\n2027-01-05,2\n2027-01-06,4\n");
    let compare =
        |args| scratch.run(&calendar(), &format!("--compare ~/history.csv --format json {args}"));
    let figures = compare("--starts 2027-01-04").json()["history"]["figures"].take();
    assert_eq!([&figures[0]["is_outside"], &figures[1]["is_outside"]], [false, true]);
    compare("").assert_refused("for dates `--starts`");
}

#[test]
fn a_level_that_a_run_lacks_is_zero_only_in_the_periods_that_it_measured() {
    // Only one run makes the gauge, and the third ends after a day.
    for maker in [1, 2] {
        let model = async move |()| {
            Counter::new("runs").increment();
            let gauge = (replication() == maker).then(|| Gauge::new("level"));
            gauge.inspect(|gauge| gauge.set(6.0));
            delay(if replication() == 3 { 1.0 } else { 2.0 }).await;
        };
        let simulation = |_: &()| Simulation::new().time_unit(TimeUnit::Days).by(Period::Day);
        let results =
            Study::new(model, ()).simulation(simulation).replications(3).threads(1).run().unwrap();
        let days = results.by_period("level.mean").map(|(period, column)| {
            let estimate = results.at(0).estimate(column).unwrap();
            (&*period.label, estimate.mean, estimate.n)
        });
        assert_eq!(Vec::from_iter(days), [("day 1", 2.0, 3), ("day 2", 3.0, 2)]);
    }
}

#[test]
fn any_percentile_can_be_named() {
    let model = async |()| (1..=1_000).for_each(|value| Tally::new("size").record(value.into()));
    let study = || Study::new(model, ()).replications(10);
    assert_says(command(&study(), "--show size.p92").out, "size.p92 920");
    let judged = command(&study(), "--require size.p99.9<=998 --format json").json();
    assert_eq!(judged["scenarios"][0]["outputs"]["size.p99.9"]["mean"], 999.0);
    assert_eq!(study().lead(["size.p2.5"]).run().unwrap().get("size.p2.5").unwrap().mean, 25.0);
    assert!(study().run().unwrap().get("size.p92").is_none());
    let clash = Study::new(async |()| drop((Tally::new("x"), Counter::new("x.p92"))), ());
    command(&clash, "--statistics p92").assert_refused("would both report `x.p92`");

    let scratch = Scratch::new();
    scratch.run(&study(), "--show size.p92 --out ~/out");
    assert_says(scratch.run(&study(), "--all --out ~/out").out, "size.p92 920");
    scratch.run(&study(), "--show size.p93 --out ~/out").assert_refused("did not keep `p93`");
    command(&study(), "--statistics p101").assert_refused("a percentile such as p92");
}

#[test]
fn a_distribution_has_every_value_that_any_run_reached() {
    // Run r spends a unit of time at each of 0 to r, and the rest of four units at 0.
    let model = async |()| {
        let level = Gauge::new("level");
        while now() < replication() as f64 {
            delay(1.0).await;
            level.add(1.0);
        }
        delay(1.0).await;
        level.set(0.0);
    };
    let study =
        || Study::new(model, ()).simulation(|_| Simulation::new().until(4.0)).replications(2);
    let results = study().distribution("level").lead(["level.at_2", "level.over_7"]).run().unwrap();
    let mean = |name: &str| results.get(&format!("level.{name}")).map(|it| it.mean);
    assert_eq!(
        ["at_0", "at_1", "at_2", "at_3"].map(mean),
        [Some(0.625), Some(0.25), Some(0.125), None]
    );
    assert_eq!(["over_0", "over_7", "full_at_2"].map(mean), [Some(0.375), Some(0.0), Some(0.125)]);
    command(&study(), "--distribution levle").assert_refused("did you mean `level`");
}
