//! What every suite needs to take timings and sum them up.

use std::ops::RangeInclusive;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fmt};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Below this range a run is too short for its answer to be checked.
const SCALES: RangeInclusive<f64> = 0.01..=1000.0;

/// The options that suites share.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many times to take each timing
    #[arg(short, long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) rounds: u32,
    #[command(flatten)]
    pub(crate) run: RunOptions,
}

/// The options of a single timing.
#[derive(clap::Args)]
pub(crate) struct RunOptions {
    /// Multiplies the length of every run
    #[arg(short, long, default_value_t = 1.0, value_parser = scale)]
    pub(crate) scale: f64,
    /// Print JSON instead of a table
    #[arg(long)]
    pub(crate) json: bool,
}

fn scale(text: &str) -> Result<f64, String> {
    let scale = text.parse().ok().filter(|scale| SCALES.contains(scale));
    scale.ok_or_else(|| format!("expected a number from {} to {}", SCALES.start(), SCALES.end()))
}

/// Runs this program again with `args`, and reads the JSON that it prints.
pub(crate) fn apart<T: DeserializeOwned>(args: &[&str]) -> anyhow::Result<T> {
    let mut command = Command::new(env::current_exe()?);
    let child = command.args(args).arg("--json").stderr(Stdio::inherit()).output()?;
    anyhow::ensure!(child.status.success(), "`{}` failed ({})", args.join(" "), child.status);
    Ok(serde_json::from_slice(&child.stdout)?)
}

/// The order of `count` contenders in a round. It rotates, so that none is always first.
pub(crate) fn turns(count: usize, round: u32) -> impl Iterator<Item = usize> {
    (0..count).map(move |turn| (turn + round as usize) % count)
}

/// Nanoseconds for each of `count` operations.
pub(crate) fn ns_each(elapsed: Duration, count: u64) -> f64 {
    elapsed.as_secs_f64() * 1e9 / count as f64
}

/// The median and range of some timings or ratios. It prints as `2.10 (1.95–2.31)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Spread {
    pub(crate) median: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
}

impl Spread {
    /// Sums up one or more values.
    pub(crate) fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        let median = values[last / 2].midpoint(values[last.div_ceil(2)]);
        Self { median, min: values[0], max: values[last] }
    }

    /// Sums up the ratios of timings taken in the same round, which share the machine's drift.
    pub(crate) fn of_ratios(above: &[f64], below: &[f64]) -> Self {
        Self::of(above.iter().zip(below).map(|(above, below)| above / below))
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} ({:.2}–{:.2})", self.median, self.min, self.max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spread_is_the_median_and_the_range() {
        assert_eq!(Spread::of([9.0, 1.0, 2.0]), Spread { median: 2.0, min: 1.0, max: 9.0 });
        assert_eq!(Spread::of([9.0, 1.0, 2.0, 4.0]).median, 3.0);
    }

    #[test]
    fn each_contender_goes_first_in_turn() {
        let rounds = [0, 1, 2].map(|round| turns(3, round).collect::<Vec<_>>());
        assert_eq!(rounds, [[0, 1, 2], [1, 2, 0], [2, 0, 1]]);
    }

    #[test]
    fn a_scale_must_be_a_number_in_range() {
        assert_eq!(scale("0.5"), Ok(0.5));
        assert!(["0", "-1", "NaN", "inf", "big"].iter().all(|text| scale(text).is_err()));
    }
}
