//! The figures that sum up a measure, and those of them that a study must ask for.

use serde::{Deserialize, Serialize};

use crate::Measure;
use crate::output::intern;

/// A figure that sums up a [`Measure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Statistic {
    /// The mean.
    Mean,
    /// The standard deviation.
    Sd,
    /// The least value.
    Min,
    /// The greatest value.
    Max,
    /// The median.
    P50,
    /// The 90th percentile.
    P90,
    /// The 95th percentile.
    P95,
    /// The 99th percentile.
    P99,
    /// Any other percentile, in hundredths of a percent: `p92` or `p99.9`.
    Percentile(u16),
    /// The number of observations.
    Count,
    /// The sum of the observations.
    Sum,
    /// The share of the time for which a level has this value: `at_9`.
    At(u16),
    /// The share of the time for which it is above this value: `over_9`.
    Over(u16),
    /// Its time at this value, as a share of its time at or below it: `full_at_9`. With Poisson
    /// arrivals and no limit, that is the chance of finding so many places all taken.
    FullAt(u16),
}

impl Statistic {
    /// Those that observations have without being asked.
    pub const ALL: [Self; 10] = {
        use Statistic::*;
        [Mean, Sd, Min, Max, P50, P90, P95, P99, Count, Sum]
    };

    /// How many of those a level has too.
    pub(crate) const OF_LEVELS: usize = 8;

    /// Its part of an output's name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Sd => "sd",
            Self::Min => "min",
            Self::Max => "max",
            Self::P50 => "p50",
            Self::P90 => "p90",
            Self::P95 => "p95",
            Self::P99 => "p99",
            Self::Count => "count",
            Self::Sum => "sum",
            Self::Percentile(hundredths) => intern(&format!("p{}", f64::from(hundredths) / 100.0)),
            Self::At(level) => intern(&format!("at_{level}")),
            Self::Over(level) => intern(&format!("over_{level}")),
            Self::FullAt(level) => intern(&format!("full_at_{level}")),
        }
    }

    /// The statistic that [`as_str`](Self::as_str) calls `word`.
    pub fn parse(word: &str) -> Option<Self> {
        if let Some(usual) = Self::ALL.into_iter().find(|it| it.as_str() == word) {
            return Some(usual);
        }
        let (name, number) = word.split_at(word.find(|letter: char| letter.is_ascii_digit())?);
        let statistic = match name {
            "p" => {
                let percent = number.parse().ok().filter(|it| (0.0..=100.0).contains(it));
                Self::Percentile(percent.map(|it: f64| (it * 100.0).round() as u16)?)
            }
            "at_" => Self::At(number.parse().ok()?),
            "over_" => Self::Over(number.parse().ok()?),
            "full_at_" => Self::FullAt(number.parse().ok()?),
            _ => return None,
        };
        (statistic.as_str() == word).then_some(statistic)
    }

    /// Whether a level, or else a series of observations, can have it.
    pub(crate) fn suits(self, is_level: bool) -> bool {
        match self {
            Self::Count | Self::Sum => !is_level,
            Self::At(_) | Self::Over(_) | Self::FullAt(_) => is_level,
            _ => true,
        }
    }
}

/// The outputs that a study keeps of each run beside the usual ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extras {
    /// Statistics of every measure that can have them, in order.
    pub statistics: Vec<Statistic>,
    /// The levels, such as `ward.length`, that have their shares at each whole value.
    pub distributions: Vec<String>,
}

impl Extras {
    /// The highest value in a distribution. Its `over` has the rest.
    pub const HIGHEST: u16 = 10_000;

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.statistics.is_empty() && self.distributions.is_empty()
    }

    /// Adds a statistic, unless it is here.
    pub fn add(&mut self, statistic: Statistic) {
        if let Err(at) = self.statistics.binary_search(&statistic) {
            self.statistics.insert(at, statistic);
        }
    }

    /// Adds the statistics that the names of outputs in `text` end in, as in `2*ed.wait.p92 <= 4`.
    pub fn add_named_in(&mut self, text: &str) {
        let is_in_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.');
        for (dot, _) in text.match_indices('.') {
            let word = text[dot + 1..].split(|letter| !is_in_word(letter)).next();
            let is_of_ages = text[..dot].ends_with(Measure::UnfinishedAge.as_str());
            let usual =
                if is_of_ages { &[Statistic::Mean, Statistic::Max][..] } else { &Statistic::ALL };
            if let Some(statistic) =
                word.and_then(Statistic::parse).filter(|it| !usual.contains(it))
            {
                self.add(statistic);
            }
        }
    }

    /// Whether it has the distribution of this measure of the thing called `thing`.
    pub(crate) fn has_distribution(&self, thing: &str, measure: Measure) -> bool {
        let mut rests = self.distributions.iter().filter_map(|name| name.strip_prefix(thing));
        rests.any(|rest| measure.strip_from(rest) == Some(""))
    }
}
