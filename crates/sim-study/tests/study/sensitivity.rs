//! Tornadoes, shares of variance, history, automatic warm-ups and control variates.

use serde::{Deserialize, Serialize};
use sim_core::delay;
use sim_random::{Bernoulli, Dist, Exponential, Normal, Numeric, Random};
use sim_stats::{Gauge, Tally};
use sim_study::{Precision, Simulation, Study, WarningKind};

use crate::folder::Scratch;
use crate::support::{assert_close, assert_says, command, queue, replication};

#[derive(Clone, Serialize, Deserialize)]
struct Inputs {
    a: f64,
    b: u32,
    extra: Dist,
}

/// `y.mean` is 3a + b + extra, where extra has a mean of 2 and a deviation of 1.
fn sum() -> Study<Inputs> {
    let model = async |it: Inputs| {
        Tally::new("y")
            .record(3.0 * it.a + f64::from(it.b) + Random::new("extra", it.extra).draw());
    };
    Study::new(model, Inputs { a: 10.0, b: 2, extra: Normal::mean_sd(2.0, 1.0).into() })
        .terminating()
}

#[test]
fn a_tornado_has_each_paired_change_with_the_widest_first() {
    let results = sum().vary("extra.mean,b,a", "20%").minimize("y.mean").run().unwrap();
    let swings = results.tornado(results.column("y.mean").unwrap());
    // A whole number moves by at least 1.
    for (swing, (key, size)) in swings.iter().zip([("a", 6.0), ("b", 1.0), ("extra.mean", 0.4)]) {
        assert_eq!(swing.parameter, key);
        assert_close(swing.changes[0].unwrap().mean, -size, 1e-9);
        assert_close(swing.changes[1].unwrap().mean, size, 1e-9);
    }
    assert!(swings.len() == 3 && results.ranking().is_none());
    assert_says(&results, "The widest swing in y.mean is from `a`");

    let scaled = command(&sum(), "--vary extra=50% --format json").json();
    let drawn = scaled["scenarios"][0]["outputs"]["y.mean"]["mean"].as_f64().unwrap() - 32.0;
    assert_close(
        scaled["tornado"]["y.mean"][0]["changes"][1]["mean"].as_f64().unwrap(),
        drawn / 2.0,
        1e-9,
    );
}

#[test]
fn a_headline_is_about_an_output_that_is_shown() {
    let study = sum().output("twice", |it| Some(2.0 * it.get("y.mean")?));
    let text = |flags| command(&study, flags).out;
    assert_says(text("--vary a"), "The widest swing in twice is from `a`, which changes it by -6");
    assert_says(text("--vary a --all"), "The widest swing in twice is");
    assert_says(
        text("--vary a --show y.max"),
        "swing in y.max is from `a`, which changes it by -3",
    );
    let uncertain = text("--uncertain 'a=uniform(9, 11)' --budget 500 --show y.mean");
    assert_says(uncertain, "With the uncertain inputs, y.mean has");
}

#[test]
fn shares_of_variance_keep_the_noise_apart() {
    // The variances are 9 × 1/3 from a, 1 from the mean of extra, and 1 of noise.
    let study =
        sum().uncertain("a", "uniform(9, 11)").uncertain("extra.mean", Normal::mean_sd(2.0, 1.0));
    let results = study.budget(2_100).run().unwrap();
    let shares = &results.conclusions().shares[0];
    for (input, exact) in shares.inputs.iter().zip([0.75, 0.25]) {
        assert!(input.first_order.covers(exact) && input.total.covers(exact), "{input:?}");
        assert!(input.total.half_width < Some(0.2), "{input:?}");
    }
    assert!(shares.inputs.len() == 2 && shares.noise.unwrap().covers(0.2) && shares.runs <= 2_100);
}

/// Both outputs are the replication's number.
fn numbered() -> Study<()> {
    let model = async |()| Tally::new("n").record(replication() as f64);
    Study::new(model, ()).output("n.mean[2027-01-04]", |it| it.get("n.mean"))
}

#[test]
fn history_is_held_against_single_runs_and_not_against_their_mean() {
    let scratch = Scratch::new();
    let compare = |table: &str| {
        scratch.write("history.csv", table);
        scratch.run(&numbered(), "--compare ~/history.csv --format json")
    };
    // Of 1 to 199, the fifth from each end bound 95%. The mean's interval is 100 ± 8.
    let long =
        compare("Output,Date,Value\nn.mean,,20\nn.mean,2027-1-4,196\n").json()["history"].take();
    assert_eq!(long["figures"][0]["range"], serde_json::json!([5.0, 195.0]));
    assert_eq!(
        [&long["figures"][0]["is_outside"], &long["figures"][1]["is_outside"]],
        [false, true]
    );
    assert_eq!(long["differs"], false);
    let wide = compare("date;n.mean;notes\n2027-01-04 00:00;250;busy\n").json()["history"].take();
    assert_eq!((&wide["differs"], &wide["p_value"]), (&true.into(), &0.005.into()));

    compare("date,n.mean\n04/01/2027,3\n").assert_refused("a date that starts with its year");
    compare("date,n.mean\n2027-02-30,3\n").assert_refused("since that month has 28 days");
    for date in ["2027/01/04 0:00", "2027.1.4", "2027-01-04T00:00:00.000"] {
        let history = &compare(&format!("date,n.mean\n{date},3\n")).json()["history"];
        assert_eq!(history["figures"][0]["output"], "n.mean[2027-01-04]");
    }
    compare("date,n.mean\n2027-01-05,3\n")
        .assert_refused("there is no output `n.mean[2027-01-05]`");
    compare("output,value\nn.maen,3\n").assert_refused("row 2");
}

#[test]
fn an_automatic_warm_up_outlasts_the_start() {
    // The level's mean is 1 − exp(−t / 20), which a run until 40 would put at 0.57.
    let model = async |()| {
        let level = Gauge::new("level");
        delay(Random::new("start", Exponential::mean(20.0))).await;
        level.set(Random::new("level", Normal::mean_sd(1.0, 0.1)).draw());
    };
    let study = Study::new(model, ()).simulation(|_| Simulation::new().until(40.0)).auto_warm_up();
    let results = study.run().unwrap();
    assert!(results.at(0).design().warm_up >= 100.0 && results.warnings().is_empty(), "{results}");
    assert!(results.get("level.mean").unwrap().covers(1.0) && results.replications() == 30);
}

#[test]
fn an_automatic_warm_up_claims_no_more_than_the_check_of_it() {
    // Under five runs cannot rule out a bias, even in a constant.
    let model = async |()| Gauge::new("level").set(1.0);
    let study = Study::new(model, ()).simulation(|_| Simulation::new().until(40.0));
    let text = |runs| command(&study, &format!("--warm-up auto --replications {runs}")).out;
    assert_says(text(4), "A bias from the start is neither shown nor ruled out");
    assert_says(text(4), "no sign of the start, which does not rule out a bias.");
    // It starts from an eighth of 40, and two pilots pass.
    assert_says(
        text(30),
        "the start biases no level by as much as its half-width. The warm-up of 20 is the last of 3 \
         lengths that were tried. Trial runs showed no sign of the start.",
    );
}

#[test]
fn an_automatic_warm_up_says_when_the_system_does_not_settle() {
    let results = queue(2.0, 0.0, 20.0).auto_warm_up().run().unwrap();
    assert_eq!(results.warnings()[0].kind, WarningKind::Unsettled);
    assert_says(&results, "The system does not settle");
    let no_level = numbered().simulation(|_| Simulation::new().until(9.0));
    command(&no_level, "--warm-up auto").assert_refused("this model has none");
}

#[test]
fn control_variates_take_out_what_the_draws_explain_and_change_no_run() {
    // The sum has a mean of 4 + 0.5 + 0.5 / 2, and is all luck. A coin decides how much is drawn.
    let model = async |()| {
        let (time, coin) =
            (Random::new("time", Exponential::mean(4.0)), Random::new("coin", Bernoulli::new(0.5)));
        let never = Random::new("never", Bernoulli::new(1e-9));
        let more = || Random::new("more", Normal::mean_sd(0.5, 1.0).truncated(-1.0..2.0)).draw();
        let extra = if coin.draw() && !never.draw() { 1.0 + more() } else { 0.0 };
        Tally::new("y").record(time.draw() + extra);
    };
    let study = || Study::new(model, ()).terminating().replications(100);
    let (plain, controlled) = (study().run().unwrap(), study().control_variates().run().unwrap());
    assert!(plain.at(0).values("y.mean").eq(controlled.at(0).values("y.mean")));
    let [before, after] = [&plain, &controlled].map(|it| it.get("y.mean").unwrap());
    assert!(
        after.covers(4.75) && after.half_width < before.half_width.map(|it| it / 10.0),
        "{after}"
    );

    let precise = study().control_variates().precision(Precision::absolute(0.1)).run().unwrap();
    assert!(precise.replications() < 300 && precise.shortfalls().is_empty(), "{precise}");
}
