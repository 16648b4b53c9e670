//! Holds observed figures against the spread of single runs.
//!
//! If the model is right, what happened is one more run of it, and as likely to have any rank among
//! the runs. That needs no assumption about the shape of their distribution.

use serde::{Deserialize, Serialize};

use crate::Analysis;
use crate::estimate::Spread;

/// A figure from the real system.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observed {
    /// The output that it corresponds to, with any date in brackets after it.
    pub output: String,
    /// What was observed.
    pub value: f64,
    /// Where it was written, which starts the message of an error.
    #[serde(skip)]
    pub place: String,
}

/// Where it was written is no part of a study.
impl PartialEq for Observed {
    fn eq(&self, other: &Self) -> bool {
        (&self.output, self.value) == (&other.output, other.value)
    }
}

/// How the first scenario's runs compare with what was observed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct History {
    /// The share of all runs, with history as one of them, that are at least as far from the rest
    /// as history is, in all the figures together.
    pub p_value: f64,
    /// Whether that is within the study's risk. It is `None` if so few runs could never show it.
    pub differs: Option<bool>,
    /// Each observed figure.
    pub figures: Vec<Compared>,
}

/// One observed figure among the runs' values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Compared {
    /// The output's name.
    pub output: String,
    /// What was observed.
    pub observed: f64,
    /// The mean of the runs, if any has a value.
    pub mean: Option<f64>,
    /// The range that holds a single run, which allows for the rounding of a percentile.
    pub range: Option<[f64; 2]>,
    /// The chance that it does: the study's confidence, or less if there are too few runs.
    pub coverage: f64,
    /// Whether the observed figure is outside it.
    pub is_outside: bool,
}

impl Analysis {
    /// The comparison with observed figures, if the study was given any.
    pub fn history(&self) -> Option<History> {
        let (design, scenario) = (self.design(), self.at(0));
        let runs = scenario.replications() as usize;
        // Of each run, and last of history: the sum of its squared scores, and their number.
        let mut distances = vec![(0.0, 0.0); runs + 1];
        let figures = Vec::from_iter(design.questions.history.iter().map(|it| {
            let mut values = Vec::from_iter(scenario.values(&it.output));
            let roundings = self.known(&it.output).map(|it| scenario.roundings(it));
            let roundings = roundings.unwrap_or_default();
            let [lows, highs] = [-1.0, 1.0].map(|side| {
                let runs = values.iter().zip(&roundings);
                let mut ends = Vec::from_iter(runs.filter_map(|(&it, off)| Some(it? + side * off)));
                ends.sort_by(f64::total_cmp);
                ends
            });
            let places = (lows.len() + 1) as f64;
            let rank = ((places * design.tail() + 1e-9) as usize).max(1);
            let range = lows.get(rank - 1).map(|&low| [low, highs[highs.len() - rank]]);
            let mean = range.map(|_| Spread::of(values.iter().flatten().copied()).mean());
            let rounding = 1e-9 * it.value.abs();

            // History is not rounded as the runs are, so it counts as near to them as it might be.
            let off = roundings.into_iter().fold(0.0, f64::max);
            values.push(Some(mean.unwrap_or(it.value).clamp(it.value - off, it.value + off)));
            let all = Spread::of(values.iter().flatten().copied());
            for (distance, value) in distances.iter_mut().zip(values).filter(|_| all.has_varied()) {
                if let Some(gap) = value.map(|value| value - all.mean()) {
                    *distance = (distance.0 + gap * gap * places / all.squares(), distance.1 + 1.0);
                }
            }
            Compared {
                output: it.output.clone(),
                observed: it.value,
                mean,
                range,
                coverage: (1.0 - 2.0 * rank as f64 / places).max(0.0),
                is_outside: range.is_some_and(|[low, high]| {
                    it.value < low - rounding || it.value > high + rounding
                }),
            }
        }));
        let distances = Vec::from_iter(distances.iter().map(|it| it.0 / f64::max(it.1, 1.0)));
        let as_far = distances.iter().filter(|&&it| it >= distances[runs] * (1.0 - 1e-9)).count();
        let is_rare = |count: usize| count as f64 / (runs + 1) as f64 <= design.risk() + 1e-12;
        let differs = is_rare(1).then(|| is_rare(as_far));
        let p_value = as_far as f64 / (runs + 1) as f64;
        (!figures.is_empty()).then_some(History { p_value, differs, figures })
    }
}
