//! Shares of variance, tornadoes, automatic warm-ups and control variates, against exact values.

use std::f64::consts::PI;

use dwell::prelude::*;

use crate::{Vector, allowed, json, mean, noise, rates, study, summary};

fn ishigami(size: f64) -> Study<Vector<f64>> {
    study(vec![0.0; 3], move |x| {
        x[0].sin()
            + 7.0 * x[1].sin().powi(2)
            + 0.1 * x[2].powi(4) * x[0].sin()
            + size * noise(format!("{x:?}"))
    })
}

#[test]
fn shares_of_the_ishigami_function() {
    const SEEDS: u64 = 200;
    const EXACT: [[f64; 2]; 3] = [[0.313905, 0.557589], [0.442411, 0.442411], [0.0, 0.243684]];
    for (size, budget) in [(0.0, 5_120), (2.0, 5_120), (2.0, 21_000)] {
        let (mut errors, mut noises, mut covered, mut totals) = (vec![], vec![], vec![], [0.0; 3]);
        for seed in 0..SEEDS {
            let uncertain = |study: Study<_>, key| study.uncertain(key, Uniform::new(-PI, PI));
            let study = ["x.0", "x.1", "x.2"].into_iter().fold(ishigami(size), uncertain);
            let results = study.budget(budget).seed(seed).run().unwrap();
            let shares = &results.conclusions().shares[0];
            let pairs = shares
                .inputs
                .iter()
                .zip(EXACT)
                .flat_map(|(it, exact)| [it.first_order, it.total].into_iter().zip(exact));
            errors
                .push(pairs.clone().map(|(it, exact)| (it.mean - exact).abs()).fold(0.0, f64::max));
            let noise = (shares.noise.unwrap(), size * size / (13.844588 + size * size));
            covered.extend(
                pairs.chain([noise]).map(|(it, exact)| 100.0 * f64::from(it.covers(exact))),
            );
            noises.push(noise.0.mean);
            totals
                .iter_mut()
                .zip(&shares.inputs)
                .for_each(|(sum, it)| *sum += it.total.mean / SEEDS as f64);
        }
        let ([_, median, worst], covered) = (summary(errors), mean(&covered));
        println!(
            "| {size} | {budget} | {median:.3} | {worst:.3} | {totals:.3?} | {:.3} | {covered:.1} |",
            mean(&noises)
        );
        assert!(100.0 - covered <= allowed(SEEDS));
    }
}

#[test]
fn intervals_of_a_tornado() {
    const SEEDS: u64 = 1_000;
    let [missed] = rates(SEEDS, |seed| {
        let study = study(vec![5.0], |x: &[f64]| x[0] * (1.0 + noise("y"))).vary("x.0", "20%");
        let results = study.seed(seed).run().unwrap();
        [!results.tornado(results.column("y.mean").unwrap())[0].changes[1].unwrap().covers(1.0)]
    });
    println!("A tornado's interval misses for {missed}% of seeds");
    assert!(missed <= allowed(SEEDS));
}

/// An M/M/1 queue, whose mean wait is load² / (1 − load).
fn queue(load: f64, warm_up: f64, until: f64) -> Study<()> {
    let model = async move |()| {
        let (clerk, service) =
            (Resource::new("clerk", 1), Random::new("service", Exponential::mean(load)));
        Arrivals::gaps("customers", Exponential::mean(1.0))
            .spawn(async move || clerk.serve(&service).await);
    };
    Study::new(model, ()).simulation(move |_| Simulation::new().warm_up(warm_up).until(until))
}

#[test]
fn automatic_warm_ups() {
    let cases = [
        (0.9, 1_000.0, true, 100),
        (0.9, 100.0, false, 200),
        (0.5, 1_000.0, false, 200),
        (1.0, 100.0, false, 20),
        (1.1, 100.0, false, 100),
    ];
    for (load, until, is_precise, seeds) in cases {
        let mut warm_ups = Vec::new();
        let [unsettled, covered] = rates(seeds, |seed| {
            let study = queue(load, 0.0, until).auto_warm_up().seed(seed);
            let precision = Precision::percent(2.0).of("clerk.wait.mean");
            let results =
                if is_precise { study.precision(precision) } else { study }.run().unwrap();
            warm_ups.push(results.at(0).design().warm_up);
            let is_settled = results.conclusions().settled.as_ref().unwrap().unsettled.is_empty();
            [
                !is_settled,
                results.get("clerk.wait.mean").unwrap().covers(load * load / (1.0 - load)),
            ]
        });
        println!(
            "| {load} from {until}; 2%: {is_precise} | {seeds} | {unsettled} | {covered} | {:?} |",
            summary(warm_ups)
        );
        assert!(if load < 1.0 { covered >= 90.0 && unsettled == 0.0 } else { unsettled >= 95.0 });
    }
}

#[test]
fn control_variates_in_a_queue() {
    const SEEDS: u64 = 1_000;
    for count in [Some(10), Some(30), Some(200), None] {
        let mut runs = [Vec::new(), Vec::new()];
        let covered = rates(SEEDS, |seed| {
            [false, true].map(|is_on| {
                let study = match count {
                    Some(count) => queue(0.5, 30.0, 430.0).replications(count),
                    None => queue(0.5, 30.0, 430.0)
                        .precision(Precision::percent(5.0).of("clerk.queue.mean")),
                };
                let results = if is_on { study.control_variates() } else { study }
                    .seed(seed)
                    .threads(1)
                    .run()
                    .unwrap();
                runs[usize::from(is_on)].push(results.replications() as f64);
                results.get("clerk.queue.mean").unwrap().covers(0.5)
            })
        });
        println!("| {count:?} | {covered:?} | {:.0?} |", runs.map(|it| mean(&it)));
        assert!(covered[0] - covered[1] <= allowed(SEEDS) - 5.0);
    }
}

#[test]
fn control_variates_in_the_treatment_centre() {
    let run = |flags: String| json(env!("CARGO_BIN_EXE_proof-treatment-centre"), &flags);
    let figure = |results: &serde_json::Value, output: &str, part: &str| {
        results["scenarios"][0]["outputs"][output][part].as_f64().unwrap()
    };
    // Its error is a tenth of that of the largest study here.
    let truth = run("--replications=200000 --seed=1000".to_owned());
    let lead =
        Vec::from_iter(truth["lead"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    for (count, seeds) in [(30, 400), (200, 200), (2_000, 40)] {
        // For each output, without and with: the squared errors, and the squared half-widths.
        let (mut sums, mut covered) = (vec![[[0.0; 2]; 2]; lead.len()], [Vec::new(), Vec::new()]);
        for seed in 0..seeds {
            for (way, flag) in ["", " --control-variates"].into_iter().enumerate() {
                let results = run(format!("--replications={count} --seed={seed}{flag}"));
                for (output, sums) in lead.iter().zip(&mut sums) {
                    let error = figure(&results, output, "mean") - figure(&truth, output, "mean");
                    let half_width = figure(&results, output, "half_width");
                    sums[way] =
                        [sums[way][0] + error * error, sums[way][1] + half_width * half_width];
                    covered[way].push(100.0 * f64::from(error.abs() <= half_width));
                }
            }
        }
        let [actual, stated] =
            [0, 1].map(|at| summary(sums.iter().map(|it| it[0][at] / it[1][at]).collect()));
        println!(
            "| {count} | {seeds} | {stated:.2?} | {:.2} | {:.1?} |",
            actual[1],
            covered.map(|it| mean(&it))
        );
        assert!(count < 2_000 || stated[1] >= 2.0);
    }
}
