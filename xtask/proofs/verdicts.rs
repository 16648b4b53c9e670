//! How often a requirement, a selection, a search's confirmation and a history are misjudged.

use dwell::prelude::*;
use dwell::study::Verdict;

use crate::{allowed, mean, noise, rates, study};

const SEEDS: u64 = 2_000;

/// Distributions of mean 1.
fn shapes() -> [(&'static str, Dist); 4] {
    [
        ("Normal", Normal::mean_sd(1.0, 1.0).into()),
        ("Exponential", Exponential::mean(1.0).into()),
        ("Lognormal, deviation 2", LogNormal::mean_variance(1.0, 4.0).into()),
        ("0, or 5 with chance 0.2", Dist::from(Bernoulli::new(0.2)).scaled(5.0)),
    ]
}

#[test]
fn requirements_that_are_only_just_met_or_missed() {
    let mut worst = 0.0;
    for (name, shape) in shapes() {
        let wrong = |requirement, verdict, cap: Option<u64>, seeds| {
            let shape = shape.clone();
            let study =
                study(vec![0.0], move |_| Stream::named("y").draw(&shape)).require(requirement);
            let study = match cap {
                Some(cap) => study.minimize("x.0").indifference(1.0).max_replications(cap),
                None => study,
            };
            let mut study = Some(study);
            let [rate] = rates(seeds, |seed| {
                study = study.take().map(|it| it.seed(seed));
                [study.as_ref().unwrap().run().unwrap().at(0).verdict() == verdict]
            });
            rate
        };
        let rates = [(None, SEEDS), (Some(500), SEEDS)].map(|(cap, seeds)| {
            [
                wrong("y.mean <= 0.9999", Verdict::Met, cap, seeds),
                wrong("y.mean <= 1.0001", Verdict::NotMet, cap, seeds),
            ]
        });
        println!("| {name} | {:?} |", rates.as_flattened());
        worst = rates.as_flattened().iter().copied().fold(worst, f64::max);
    }
    assert!(worst <= allowed(SEEDS));
}

#[test]
fn selections_among_twenty() {
    const SEEDS: u64 = 300;
    // With a known deviation of 1, equal allocation needs (h / δ)² runs of each. Bechhofer's h is the
    // root of ∫ Φ(z + h)¹⁹ φ(z) dz = 0.95, and is 3.7207. With a deviation that is estimated from a
    // first 20 runs, it is Rinott's 4.30 on average.
    let equal = |size: f64| [4.30, 3.7207].map(|h| 20.0 * (h / size).powi(2).ceil());
    let cases = [
        ("All others δ behind", 0.0, 0.0, false),
        ("The same, skewed", 0.0, 0.0, true),
        ("The same, half of the variance common", 0.0, 0.5, false),
        ("Each δ/4 behind the last", 0.25, 0.0, false),
        ("Each δ behind the last", 1.0, 0.0, false),
    ];
    for (name, spacing, common, is_skewed) in cases {
        let size = 0.25;
        let model = move |x: &[f64]| {
            let own = match is_skewed {
                true => Stream::named(x[0].to_string()).draw(&Exponential::mean(1.0)) - 1.0,
                false => noise(x[0].to_string()),
            };
            let behind = if x[0] == 0.0 { 0.0 } else { 1.0 + spacing * (x[0] - 1.0) };
            size * behind + f64::sqrt(common) * noise("all") + f64::sqrt(1.0 - common) * own
        };
        let mut runs = Vec::new();
        let [wrong, missed] = rates(SEEDS, |seed| {
            let study = study(vec![0.0], model).sweep("x.0", "0..20").minimize("y.mean");
            let found = study
                .indifference(size)
                .seed(seed)
                .run()
                .unwrap()
                .conclusions()
                .found
                .clone()
                .unwrap();
            runs.push(found.runs as f64);
            let is_right = found.scenario.as_deref() == Some("x.0=0");
            [!is_right, is_right && !found.goal.unwrap().covers(0.0)]
        });
        println!(
            "| {name} | {wrong:.1} | {missed:.1} | {:.0} | {:.2?} |",
            mean(&runs),
            equal(size).map(|it| mean(&runs) / it)
        );
        assert!(wrong <= allowed(SEEDS) && missed <= allowed(SEEDS));
        assert!(mean(&runs) <= equal(size)[0] / 2.0);
    }
}

#[test]
fn confirmations_of_a_search() {
    const SEEDS: u64 = 500;
    let [unanswered, wrong, missed] = rates(SEEDS, |seed| {
        let model =
            study(vec![9.0], |x: &[f64]| Stream::named("y").draw(&Exponential::mean(4.0 / x[0])));
        let study =
            model.minimize("x.0").require("y.mean <= 1").search("x.0", "1..=10").budget(1_000);
        let found = study.seed(seed).run().unwrap().conclusions().found.clone().unwrap();
        let Some(x) = found.parameters.map(|it| it["x.0"].as_f64().unwrap()) else {
            return [true, false, false];
        };
        [false, x < 4.0, !found.requirements[0].1.covers(4.0 / x)]
    });
    println!(
        "Of searches, {unanswered}% have no answer, {wrong}% a wrong one, and {missed}% an interval that misses"
    );
    assert!(wrong <= allowed(SEEDS));
}

#[test]
fn histories_of_the_model_and_of_another() {
    const SEEDS: u64 = 500;
    // Ten days of a skewed level, each like the one before.
    let days = |scale: f64| {
        let mut level = 0.0;
        Vec::from_iter((1..=10).map(|day| {
            level = 0.7 * level + noise("level");
            (format!("2027-01-{day:02}"), scale * (0.3 * level).exp())
        }))
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.csv");
    for scale in [1.0, 2.0] {
        let mut outside = Vec::new();
        let [differs] = rates(SEEDS, |seed| {
            let mut table = "date,level.mean\n".to_owned();
            let observe =
                async { table.extend(days(scale).iter().map(|(day, it)| format!("{day},{it}\n"))) };
            Simulation::new().seed(SEEDS + seed).run(observe).unwrap();
            std::fs::write(&path, table).unwrap();
            let model = async move |()| {
                days(1.0).into_iter().for_each(|(day, it)| Tally::new(day).record(it))
            };
            let study = (1..=10).map(|day| format!("2027-01-{day:02}")).fold(
                Study::new(model, ()),
                |study, day| {
                    study.output(format!("level.mean[{day}]"), move |it| {
                        it.get(&format!("{day}.mean"))
                    })
                },
            );
            let history =
                study.compare(&path).seed(seed).threads(1).run().unwrap().history().unwrap();
            outside.extend(history.figures.iter().map(|it| 100.0 * f64::from(it.is_outside)));
            [history.differs.unwrap()]
        });
        println!(
            "History at {scale} times the model: {differs}% differ, and {:.1}% of figures are outside",
            mean(&outside)
        );
        assert!(scale > 1.0 || differs <= allowed(SEEDS));
    }
}
