//! Searches, each judged by the true value of its answer.

use dwell::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Vector, json, mean, noise, study, summary};

const SEEDS: u64 = 20;

/// The answer of each seed, if it has one. `ranges` are those of `x.0`, `x.1` and so on.
fn answers<T>(
    mut study: Study<Vector<T>>,
    ranges: &[&str],
    budget: u64,
    seeds: u64,
) -> Vec<Option<Vec<f64>>>
where
    T: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
{
    for (at, range) in ranges.iter().enumerate() {
        study = study.search(&format!("x.{at}"), range);
    }
    let mut answers = Vec::new();
    for seed in 0..seeds {
        study = study.budget(budget).seed(seed);
        let found = study.run().unwrap().conclusions().found.clone().unwrap();
        assert!(found.runs <= budget);
        answers
            .push(found.parameters.map(|it| it.values().map(|it| it.as_f64().unwrap()).collect()));
    }
    answers
}

/// Prints how far above `optimum` the answers' true costs are, in percent, and gives the costs.
fn row(
    name: &str,
    answers: &[Option<Vec<f64>>],
    optimum: f64,
    cost: impl Fn(&[f64]) -> f64,
) -> Vec<f64> {
    let costs = Vec::from_iter(answers.iter().flatten().map(|it| cost(it)));
    let gaps = Vec::from_iter(costs.iter().map(|cost| 100.0 * (cost - optimum) / optimum.abs()));
    let (mean, [_, median, worst]) = (mean(&gaps), summary(gaps));
    println!(
        "| {name} | {} of {} | {mean:.2} | {median:.2} | {worst:.2} |",
        costs.len(),
        answers.len()
    );
    costs
}

fn poisson(mean: f64) -> Vec<f64> {
    let next = |&(count, chance): &(f64, f64)| Some((count + 1.0, chance * mean / (count + 1.0)));
    std::iter::successors(Some((0.0, (-mean).exp())), next).take(120).map(|it| it.1).collect()
}

#[test]
fn reorder_point_and_quantity() {
    let answers = Vec::from_iter((0..SEEDS).map(|seed| {
        let flags = format!("--warm-up=10000 --until=20000 --budget=2000 --seed={seed}");
        json(env!("CARGO_BIN_EXE_proof-inventory"), &flags)["found"].clone()
    }));
    let right = answers.iter().filter(|it| it["scenario"] == "r=3, q=4").count();
    let runs = Vec::from_iter(answers.iter().map(|it| it["runs"].as_f64().unwrap()));
    println!("(r, Q): the optimum for {right} of {SEEDS} seeds, in {:?} runs", summary(runs));
    assert!(right >= 19);
}

/// The (s, S) policy's cost and its share of periods with a backlog, by renewal at each order.
fn periodic_truth(policy: &[f64]) -> [f64; 2] {
    let (demand, span) = (poisson(25.0), (policy[1] - policy[0]) as usize);
    // The expected number of periods in a cycle that start this far below S.
    let mut visits = Vec::<f64>::new();
    for below in 0..=span {
        let arriving: f64 = (1..=below).map(|step| demand[step] * visits[below - step]).sum();
        visits.push((arriving + f64::from(below == 0)) / (1.0 - demand[0]));
    }
    let (mut cost, mut short) = (32.0, 0.0);
    for (below, visits) in visits.iter().enumerate() {
        for (count, chance) in demand.iter().enumerate() {
            let left = policy[1] - (below + count) as f64;
            cost += visits * chance * left.max(-5.0 * left);
            short += visits * chance * f64::from(left < 0.0);
        }
    }
    let periods: f64 = visits.iter().sum();
    [3.0 * 25.0 + cost / periods, short / periods]
}

fn periodic_review() -> Study<Vector<i64>> {
    let model = |policy: &[i64]| {
        let (demand, short) = (Random::new("demand", Poisson::mean(25.0)), Tally::new("short"));
        let (mut level, mut total) = (policy[1], 0);
        for period in 0..130 {
            let order = if level < policy[0] { policy[1] - level } else { 0 };
            level += order - demand.draw() as i64;
            if period >= 100 {
                total += 32 * order.signum() + 3 * order + level.max(-5 * level);
                short.record(f64::from(level < 0));
            }
        }
        total as f64 / 30.0
    };
    study(vec![50, 70], model).minimize("y.mean").require("x.0 <= x.1")
}

const POLICIES: [&str; 2] = ["20..=80", "40..=100"];

#[test]
fn periodic_review_without_a_requirement() {
    assert!((periodic_truth(&[20.0, 53.0])[0] - 111.1265).abs() < 1e-4);
    let answers = answers(periodic_review(), &POLICIES, 5_000, SEEDS);
    let costs = row("(s, S); 5,000", &answers, 111.1265, |it| periodic_truth(it)[0]);
    assert!(costs.iter().filter(|&&cost| cost <= 1.01 * 111.1265).count() >= 19);
}

#[test]
fn periodic_review_with_a_requirement() {
    for budget in [5_000, 20_000, 100_000] {
        let answers =
            answers(periodic_review().require("short.mean <= 1%"), &POLICIES, budget, SEEDS);
        let name = format!("(s, S) with a requirement; {budget}");
        let costs = row(&name, &answers, 117.3428, |it| periodic_truth(it)[0]);
        let wrong = answers.iter().flatten().filter(|it| periodic_truth(it)[1] > 0.01).count();
        let among_three =
            costs.iter().filter(|&&cost| cost < 117.59).count() - wrong.min(costs.len());
        println!(
            "  {wrong} fail the requirement, and {among_three} are among the best three that meet it"
        );
        assert!(wrong <= 1);
    }
}

#[test]
fn newsvendor() {
    let sold = |x: f64| {
        (0..1_000)
            .map(|at| (1.0 + (x * (f64::from(at) + 0.5) / 1e3).powi(2)).powi(-20))
            .sum::<f64>()
            * x
            / 1e3
    };
    for (range, seeds) in [("0..=1", SEEDS), ("0..=1", 200), ("0..=10", 200)] {
        let profit = |x: &[f64]| {
            let demand = (Stream::named("demand").uniform().powf(-1.0 / 20.0) - 1.0).sqrt();
            8.0 * demand.min(x[0]) - 4.0 * x[0]
        };
        let answers = answers(study(vec![0.0], profit).maximize("y.mean"), &[range], 1_000, seeds);
        let name = format!("Newsvendor in {range}; 1,000");
        let costs = row(&name, &answers, -0.463943, |x| 4.0 * x[0] - 8.0 * sold(x[0]));
        // The best of SimOpt's solvers reaches 0.4509.
        assert!(0.463943 + mean(&costs) <= (0.463943 - 0.4509) / 2.0);
    }
}

/// The longest path through a network of 13 activities, plus the cost of making each short.
fn project(means: &[f64], mut standard: impl FnMut() -> f64) -> f64 {
    const ARCS: [(usize, usize); 13] = [
        (1, 2),
        (1, 3),
        (2, 3),
        (2, 4),
        (2, 6),
        (3, 6),
        (4, 5),
        (4, 7),
        (5, 6),
        (5, 8),
        (6, 9),
        (7, 8),
        (8, 9),
    ];
    let mut done = [0.0_f64; 10];
    for ((from, to), mean) in ARCS.into_iter().zip(means) {
        done[to] = done[to].max(done[from] + mean * standard());
    }
    done[9] + means.iter().map(|mean| 1.0 / mean).sum::<f64>()
}

#[test]
fn activity_network() {
    let mut times = Vec::new();
    let draw = async {
        times.extend((0..13 * 100_000).map(|_| Stream::named("t").draw(&Exponential::mean(1.0))))
    };
    Simulation::new().run(draw).unwrap();
    let cost = |means: &[f64]| {
        let mut times = times.iter().copied();
        (0..100_000).map(|_| project(means, || times.next().unwrap())).sum::<f64>() / 1e5
    };
    // The cost is convex, so the optimum of this large sample is found one activity at a time.
    let (mut best, mut least) = (vec![1.5; 13], f64::INFINITY);
    for step in [0.4, 0.2, 0.1, 0.05, 0.025].into_iter().flat_map(|it| [it, -it, it, -it, it, -it])
    {
        for at in 0..13 {
            let mut next = best.clone();
            next[at] *= 1.0 + step;
            if let Some(cost) = Some(cost(&next)).filter(|&cost| cost < least) {
                (best, least) = (next, cost);
            }
        }
    }
    for budget in [2_000, 10_000] {
        let model = |means: &[f64]| {
            let time = Random::new("time", Exponential::mean(1.0));
            project(means, || time.draw())
        };
        let answers = answers(
            study(vec![8.0; 13], model).minimize("y.mean"),
            &["0.01..=20"; 13],
            budget,
            SEEDS,
        );
        row(&format!("Activity network, 13 real; {budget}"), &answers, least, cost);
    }
}

/// The mean queue at a station, by Erlang's formula, and a steep line where it has no limit.
fn queue(load: f64, servers: f64) -> f64 {
    if servers <= load + 0.2 {
        return 5.0 * load + 50.0 * (load + 0.2 - servers);
    }
    let lost = (1..=servers as u32).fold(1.0, |lost, n| load * lost / (f64::from(n) + load * lost));
    lost / (1.0 - load / servers * (1.0 - lost)) * load / (servers - load)
}

const LOADS: [f64; 8] = [1.3, 7.6, 3.2, 5.1, 0.7, 9.4, 2.5, 4.4];

fn queues(servers: &[f64]) -> f64 {
    LOADS.iter().zip(servers).map(|(&load, &servers)| queue(load, servers)).sum()
}

/// The queues, each with a noise of 30% of which a third is not common to other settings.
fn stations() -> Study<Vector<u32>> {
    study(vec![6; 8], |servers| {
        let stations = LOADS.iter().zip(servers).enumerate();
        let noisy = stations.map(|(at, (&load, &servers))| {
            let noise = 0.28 * noise(at.to_string()) + 0.1 * noise(format!("{at} {servers}"));
            queue(load, servers.into()) * (1.0 + noise)
        });
        noisy.sum()
    })
}

/// Each server in turn goes where it helps most, which is best since each queue is convex.
fn allocations() -> impl Iterator<Item = [f64; 8]> {
    std::iter::successors(Some(LOADS.map(|load| (load + 0.2).floor() + 1.0)), |servers| {
        let gain = |at: usize| queue(LOADS[at], servers[at]) - queue(LOADS[at], servers[at] + 1.0);
        let (mut next, best) = (*servers, (0..8).max_by(|&a, &b| gain(a).total_cmp(&gain(b)))?);
        next[best] += 1.0;
        Some(next)
    })
}

const SERVERS: &str = "x.0 + x.1 + x.2 + x.3 + x.4 + x.5 + x.6 + x.7";

#[test]
fn servers_with_a_fixed_total() {
    let best = allocations().find(|it| it.iter().sum::<f64>() == 48.0).unwrap();
    let study = stations().minimize("y.mean").require(format!("{SERVERS} = 48"));
    let answers = answers(study, &["1..=20"; 8], 5_000, SEEDS);
    assert!(answers.iter().flatten().all(|it| it.iter().sum::<f64>() == 48.0));
    row("48 servers among 8 stations; 5,000", &answers, queues(&best), queues);
}

#[test]
fn fewest_servers_that_are_enough() {
    let best = allocations().find(|it| queues(it) <= 3.0).unwrap();
    let answers =
        answers(stations().minimize(SERVERS).require("y.mean <= 3"), &["1..=20"; 8], 5_000, SEEDS);
    assert!(answers.iter().flatten().all(|it| queues(it) <= 3.0));
    row("Fewest servers at 8 stations; 5,000", &answers, best.iter().sum(), |it| it.iter().sum());
}

#[test]
fn rates_with_a_requirement() {
    // The sum of weight / rate is at most 10. By Lagrange, the least total is (Σ √weight)² / 10.
    const WEIGHTS: [f64; 5] = [1.0, 4.0, 9.0, 2.0, 16.0];
    let stay =
        |rates: &[f64]| WEIGHTS.iter().zip(rates).map(|(weight, rate)| weight / rate).sum::<f64>();
    let least = WEIGHTS.iter().map(|it| it.sqrt()).sum::<f64>().powi(2) / 10.0;
    for size in [0.0, 0.2] {
        let model = study(vec![9.0; 5], move |rates| stay(rates) * (1.0 + size * noise("stay")));
        let study = model.minimize("x.0 + x.1 + x.2 + x.3 + x.4").require("y.mean <= 10");
        let answers = answers(study, &["0.1..=10"; 5], 5_000, SEEDS);
        assert!(answers.iter().flatten().filter(|it| stay(it) > 10.0).count() <= 1);
        row(
            &format!("5 real rates with a requirement, noise {size}; 5,000"),
            &answers,
            least,
            |it| it.iter().sum(),
        );
    }
}

#[test]
fn shares_with_no_common_noise() {
    // Each share is best at its target, and the targets add up to 1.
    const TARGETS: [f64; 6] = [0.05, 0.1, 0.15, 0.3, 0.38, 0.02];
    let cost = |shares: &[f64]| {
        1.0 + TARGETS
            .iter()
            .zip(shares)
            .map(|(target, it)| 10.0 * (it - target).powi(2))
            .sum::<f64>()
    };
    let model = study(vec![0.5, 0.1, 0.1, 0.1, 0.1, 0.1], move |it| {
        cost(it) + 0.2 * noise(format!("{it:?}"))
    });
    let study = model.minimize("y.mean").require("x.0 + x.1 + x.2 + x.3 + x.4 + x.5 = 1");
    let answers = answers(study, &["0..=1"; 6], 5_000, SEEDS);
    assert!(answers.iter().flatten().all(|it| (it.iter().sum::<f64>() - 1.0).abs() < 1e-9));
    row("6 shares of 1, with no common noise; 5,000", &answers, 1.0, cost);
}

#[test]
fn curved_valley() {
    let cost = |x: &[f64]| {
        1.0 + x
            .array_windows()
            .map(|[a, b]| 10.0 * (b - a * a).powi(2) + (1.0 - a).powi(2))
            .sum::<f64>()
    };
    let model = study(vec![-1.0; 4], move |x| {
        cost(x) * (1.0 + 0.2 * noise("y")) + 0.1 * noise(format!("{x:?}"))
    });
    row(
        "A curved valley, 4 real; 5,000",
        &answers(model.minimize("y.mean"), &["-2..=2"; 4], 5_000, SEEDS),
        1.0,
        cost,
    );
}
