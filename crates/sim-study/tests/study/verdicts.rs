//! Verdicts that are given only when the runs support them.

use serde_json::{Value, json};
use sim_analysis::{
    Change, Design, Job, OutputError, Reader, Samples, ShortfallCause, WarmUpVerdict,
};
use sim_core::{delay, now};
use sim_random::{Arrivals, Exponential, LogNormal, Normal, Random, Stream, Uniform};
use sim_stats::{Gauge, Tally};
use sim_study::{Precision, Results, Simulation, Study};
use sim_sync::Resource;
use sim_view::WarningKind;

use crate::folder::Scratch;
use crate::models::*;
use crate::support::*;

fn verdict(results: &Results) -> WarmUpVerdict {
    results.at(0).warm_up_check().unwrap().verdict
}

/// From empty the mean number is 50 (1 − exp(−t / 50)), so from 100 to 300 it is 3.3% short. The
/// half-width is 3.2% with 30 replications, and 0.7% with 600.
#[test]
fn a_bias_is_weighed_against_the_half_width_of_every_replication() {
    let study = |count| ward(Exponential::mean(50.0), 100.0, 300.0).replications(count);
    let many = study(600).run().unwrap();
    assert!(!many.get("ward.length.mean").unwrap().covers(50.0));
    assert_eq!(verdict(&many), WarmUpVerdict::TooShort, "{many}");
    assert_ne!(verdict(&study(30).run().unwrap()), WarmUpVerdict::LongEnough);
}

#[test]
fn an_all_clear_needs_enough_runs_to_show_it() {
    let cleared =
        |seed: &u64| verdict(&port().seed(*seed).run().unwrap()) == WarmUpVerdict::LongEnough;
    let results = port().seed((0..10).find(cleared).unwrap()).run().unwrap();
    assert_says(&results, "With 95% confidence, the start biases no level by as much as");
    assert_eq!(results.at(0).suggested_warm_up(), Some(720.0));
    assert_says(
        port().replications(2).run().unwrap(),
        "neither shown nor ruled out for `berths.queue`",
    );
}

#[test]
fn a_scenarios_verdict_is_the_same_alone_and_last_of_many() {
    let study = || ward(Exponential::mean(50.0), 20.0, 200.0).replications(12);
    let others = (0..40).fold(study(), |study, at| {
        study.scenario(format!("brief {at}"), |stay| *stay = 0.5.into())
    });
    let [alone, last] = [study(), others].map(|it| it.scenario("slow", |_| {}).run().unwrap());
    let warnings = |results: &Results| {
        let own = results.warnings().iter().filter(|it| it.scenario.as_deref() == Some("slow"));
        Vec::from_iter(own.cloned())
    };
    assert!(!alone.warnings().is_empty());
    assert_eq!(warnings(&alone), warnings(&last));
    assert_eq!(alone.at(0).warm_up_check(), last.at(40).warm_up_check());
}

/// Its long-run wait is 136 hours, and this warm-up gives 78.
#[test]
fn a_critical_care_unit_that_is_still_filling() {
    let results = critical_care(23, 720.0).replications(100).run().unwrap();
    let kind = results.warnings()[0].kind;
    assert!(matches!(kind, WarningKind::Growing | WarningKind::WarmUp), "{results}");
}

#[test]
fn beds_that_fill_with_no_queue_need_a_warm_up_too() {
    let model = async |()| {
        let beds = Resource::new("beds", 1_000);
        Arrivals::gaps("patients", Exponential::mean(1.0))
            .spawn(async move || beds.serve(40.0).await);
    };
    let study = Study::new(model, ()).simulation(|()| Simulation::new().until(400.0));
    let results = study.replications(5).run().unwrap();
    assert_eq!(results.warnings()[0].subjects, ["beds.busy"]);
}

/// With no noise, every difference between two stretches is significant.
#[test]
fn a_cycle_that_does_not_fit_the_run_is_no_start_up() {
    let model = async |()| {
        let level = Gauge::new("level");
        loop {
            level.set(10.0);
            delay(8.0).await;
            level.set(1.0);
            delay(16.0).await;
        }
    };
    let is_warned = |&until: &u32| {
        let simulation = move |_: &()| Simulation::new().warm_up(30.0).until(f64::from(until));
        let results = Study::new(model, ()).simulation(simulation).replications(5).threads(1).run();
        !results.unwrap().warnings().is_empty()
    };
    // A cycle can be in step with every window by chance. The check's stated risk is 1%.
    let warned = Vec::from_iter((110..2_210).step_by(7).filter(is_warned));
    assert!(warned.len() <= 3, "{warned:?} of 300 lengths");
}

#[test]
fn the_unfinished_are_warned_of_only_if_they_are_longer() {
    // Four in thirty are still inside, and will stay exactly as long as the rest.
    assert_eq!(ward(40.0, 0.0, 300.0).terminating().run().unwrap().warnings(), []);
    // A sixth are still inside, and as many came in during the warm-up.
    assert_eq!(ward(Exponential::mean(50.0), 400.0, 650.0).run().unwrap().warnings(), []);
    // Only 6% are left, but a quarter of this mean comes from stays of over 130.
    let cut = ward(LogNormal::mean_sd(20.0, 60.0), 0.0, 300.0).terminating().run().unwrap();
    assert!(cut.get("ward.stay.mean").unwrap().mean < 17.0);
    assert_eq!(cut.warnings()[0].kind, WarningKind::Unfinished);
    assert!(!cut.to_string().contains("empty"));
}

/// The wait at a load of a half is 0.5, and runs of 20 customers give less.
#[test]
fn runs_that_are_too_short_for_their_precision() {
    let results = queue(0.5, 30.0, 50.0).replications(4_000).run().unwrap();
    let mean = |name| results.get(name).unwrap().mean;
    assert!(!results.get("clerks.wait.mean").unwrap().covers(0.5));
    assert_close(mean("clerks.wait.sum") / mean("clerks.wait.count"), 0.5, 0.06);
    assert_eq!(results.warnings()[0].kind, WarningKind::ShortRuns, "{results}");
}

/// 0.99 to the power of 299 is the first under 0.05, and 1 − 0.095 to the power of 30 is 0.05.
#[test]
fn an_output_that_has_not_varied_takes_hundreds_of_replications() {
    let study = |chance| flood(chance).precision(Precision::percent(5.0));
    let results = study(0.0).run().unwrap();
    assert_eq!((results.replications(), results.shortfalls()), (299, &[][..]));
    assert_says(&results, "any event that would change it has a chance under 1.00%");
    assert_says(flood(0.0).run().unwrap(), "has a chance under 9.5%");

    let capped = study(0.0).max_replications(200).run().unwrap();
    let shortfall = &capped.shortfalls()[0];
    assert_eq!(shortfall.cause, ShortfallCause::Unvaried);
    assert_eq!(shortfall.replications_needed, Some(299));
    for seed in 0..20 {
        let results = study(0.02).max_replications(200).seed(seed).threads(1).run().unwrap();
        assert_eq!(results.shortfalls().len(), 1, "{results}");
    }
}

/// A fixed count covers 91%, which is 273 ± 5 of 300. Stopping at the first narrow one covers 231.
#[test]
fn a_skewed_output_does_not_stop_on_a_lucky_start() {
    let covers = |&seed: &u64| {
        let study = draw(skewed()).replications(10).precision(Precision::absolute(0.25));
        study.seed(seed).threads(1).run().unwrap().get("x.mean").unwrap().covers(1.0)
    };
    let covered = (0..300).filter(covers).count();
    assert!(covered >= 258, "{covered}");
}

#[test]
fn a_precision_counts_only_the_runs_that_have_the_output() {
    let study = draw(Normal::mean_sd(100.0, 1.0)).output("seldom", |report| {
        report.get("x.mean").filter(|_| report.replication().is_multiple_of(10))
    });
    let results = study.precision(Precision::percent(50.0).of("seldom")).run().unwrap();
    assert_eq!(results.replications(), 100);
    assert_says(&results, "Some runs have no value for an output");
}

/// With a `mean` of 1, a plan finishes at 80 in one run of five, and otherwise not at all.
fn gamble() -> Study<Dice> {
    let model = async |plan: Dice| {
        let finish = Tally::new("finish");
        let risky = if replication().is_multiple_of(5) { 80.0 } else { 500.0 };
        delay(if plan.mean == 0.0 { 100.0 } else { risky } + Stream::named("luck").uniform()).await;
        finish.record(now());
    };
    let study = Study::new(model, Dice { mean: 0.0, stream: 0 }).sweep("mean", "0,1");
    study.simulation(|_| Simulation::new().until(200.0)).terminating().minimize("finish.mean")
}

#[test]
fn a_goal_that_some_runs_lack_gets_no_verdict_anywhere() {
    let results = gamble().run().unwrap();
    assert_says(&results, "No verdict, for want of a value: `mean=1` has finish.mean in 6 of 30");
    assert_eq!(results.at(1).change("finish.mean"), Some(Change::Partial));
    assert!(!results.to_string().lines().any(|it| it.ends_with("best") || it.ends_with("lower")));

    let scratch = Scratch::new();
    for flags in ["--out ~/plain", "--antithetic --out ~/pairs"] {
        let best = &scratch.run(&gamble(), &format!("{flags} --format json")).json()["best"];
        assert_eq!((&best["scenario"], &best["could_be_best"]), (&Value::Null, &json!([])));
        assert_eq!(best["incomplete"], json!(["mean=1"]));
    }
    let page = scratch.read("plain/report.html");
    assert_says(&page, "No verdict, for want of a value");
    assert!(!page.contains("class=\"best\"") && !page.contains("is_clear&quot;:true"));
}

/// Draws under 0.6 have a mean of 0.3. Counting every pair the same gives 0.26.
#[test]
fn an_antithetic_pair_that_lacks_a_value_counts_half() {
    let model = async |()| Tally::new("u").record(Random::new("u", Uniform::new(0.0, 1.0)).draw());
    let study = Study::new(model, ()).simulation(|()| Simulation::new().antithetic(true));
    let study = study.output("low", |report| report.get("u.mean").filter(|&u| u < 0.6));
    let low = study.replications(4_000).confidence(99.9).run().unwrap().get("low").unwrap();
    // A pair's sum less 0.3 for each value has a variance of 0.8 × 0.07 / 3 + 0.2 × 0.16.
    let error = ((0.8 * 0.07 / 3.0 + 0.2 * 0.16) / 2_000.0_f64).sqrt() / 1.2;
    assert!(low.covers(0.3), "{low}");
    assert_close(low.half_width.unwrap(), 3.295 * error, 0.1);
}

/// The first release saved no `rules`, and neither a run's `end` nor its `courses`.
#[test]
fn a_study_that_the_first_release_saved_keeps_its_count_and_its_warning() {
    let study = ward(40.0, 0.0, 300.0).precision(Precision::percent(5.0).of("ward.stay.mean"));
    let without = |mut saved: Value, keys: &[&str]| {
        saved.as_object_mut().unwrap().retain(|key, _| !keys.contains(&&**key));
        saved
    };
    let saved = without(json!(study.run().unwrap().design()), &["rules"]);
    let design: Design = serde_json::from_value(saved.clone()).unwrap();
    assert_eq!(json!(design), saved);

    let mut samples = Samples::new(design.clone());
    for replication in 1..=30 {
        let (job, report) = (Job { scenario: 0, replication }, study.replay("base", replication));
        let own = |_: &_, _: &mut _| Ok::<_, OutputError>(());
        let mut run = Reader::default().read(&design, job, &report.unwrap(), own).unwrap();
        run.detail =
            serde_json::from_value(without(json!(run.detail), &["end", "courses"])).unwrap();
        samples.add(job, run).unwrap();
    }
    let results = Results::new(samples.finish().unwrap(), None);
    assert_eq!((results.replications(), results.shortfalls()), (30, &[][..]));
    assert_eq!(verdict(&results), WarmUpVerdict::TooShort);
}
