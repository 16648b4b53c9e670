//! Measures a study's decisions against known answers. These print the tables of
//! `docs/validation.md`, and fail where a stated risk or a bar is missed.

mod estimates;
mod searches;
mod verdicts;

use std::process::Command;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

/// The parameters of most models here, which are `x.0`, `x.1` and so on.
#[derive(Clone, Serialize, Deserialize)]
struct Vector<T> {
    x: Vec<T>,
}

/// A study whose runs record one value of `y`, as `y.mean`.
fn study<T>(x: Vec<T>, y: impl Fn(&[T]) -> f64 + Send + Sync + 'static) -> Study<Vector<T>>
where
    T: Clone + Send + Sync + Serialize + serde::de::DeserializeOwned + 'static,
{
    let model = async move |it: Vector<T>| Tally::new("y").record(y(&it.x));
    Study::new(model, Vector { x }).terminating().threads(1)
}

/// A standard normal draw from the stream of this name.
fn noise(stream: impl AsRef<str>) -> f64 {
    Random::new(stream, Normal::mean_sd(0.0, 1.0)).draw()
}

/// The JSON of a program that ends in `Study::main`.
fn json(program: &str, flags: &str) -> serde_json::Value {
    let output =
        Command::new(program).args(flags.split(' ')).arg("--format=json").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The percentage of `seeds` for which each of some things is true.
fn rates<const N: usize>(seeds: u64, mut read: impl FnMut(u64) -> [bool; N]) -> [f64; N] {
    let mut counts = [0; N];
    for seed in 0..seeds {
        counts.iter_mut().zip(read(seed)).for_each(|(count, it)| *count += u32::from(it));
    }
    counts.map(|count| 100.0 * f64::from(count) / seeds as f64)
}

/// The highest percentage of `seeds` that chance explains, at three standard errors, if the risk is 5%.
fn allowed(seeds: u64) -> f64 {
    5.0 + 300.0 * (0.05 * 0.95 / seeds as f64).sqrt()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The least, the median and the greatest.
fn summary(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[0], values[last / 2].midpoint(values[last.div_ceil(2)]), values[last]]
}
