//! The questions that a [`Study`] can be asked.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Study;
use crate::questions::varied;
use crate::sweep::Sweep;

impl<P: Clone + Send + Sync + Serialize + DeserializeOwned + 'static> Study<P> {
    /// Adds what a scenario must meet, such as `ward.share_waited<=5%` or `day + night = 12`.
    ///
    /// Each side is a sum of outputs and parameters. The best is chosen among the scenarios whose
    /// means are shown to meet every requirement.
    pub fn require(self, requirement: impl Into<String>) -> Self {
        self.with(|it| it.requirements.push(requirement.into()))
    }

    /// Runs the scenarios until the best is known, and stops running those that have lost. A lead
    /// in the goal of less than `size` is not worth detecting.
    pub fn indifference(self, size: f64) -> Self {
        self.with(|it| it.indifference = Some(size))
    }

    /// Searches for the best value of a parameter in a range such as `2..=12`, `0.5..=4.0` or
    /// `0..=100:5`, together with any others. The parameter's type says whether it is whole.
    ///
    /// ```
    /// # use sim_stats::Tally;
    /// # use sim_study::*;
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Params {
    ///     size: i32,
    /// }
    ///
    /// let model = async |it: Params| Tally::new("miss").record(f64::from(it.size - 7).abs());
    /// let study = Study::new(model, Params { size: 1 }).minimize("miss.mean");
    /// let results = study.search("size", "1..=50").budget(300).run()?;
    /// assert_eq!(results.conclusions().found.as_ref().unwrap().scenario.as_deref(), Some("size=7"));
    /// # Ok::<(), StudyError>(())
    /// ```
    pub fn search(self, key: &str, range: &str) -> Self {
        self.with(|it| it.search.push(Sweep::new("search", key, range)))
    }

    /// Sets the most runs of a search, in place of 5,000, or of uncertain inputs, in place of 10,000.
    pub fn budget(self, runs: u64) -> Self {
        self.with(|it| it.budget = Some(runs))
    }

    /// Lowers and raises each of `keys`, such as `stay.mean,demand`, in turn. `size` is a percentage
    /// such as `20%`, or an amount.
    pub fn vary(self, keys: &str, size: impl fmt::Display) -> Self {
        self.with(|it| it.varied.extend(varied("vary", &format!("{keys}={size}"))))
    }

    /// Says that a parameter is known only as a distribution, such as `triangular(8, 10, 14)`, and
    /// asks for its share of each leading output's variance.
    pub fn uncertain(self, key: &str, distribution: impl fmt::Display) -> Self {
        self.with(|it| it.uncertain.push(Sweep::new("uncertain", key, &distribution.to_string())))
    }

    /// Lengthens the warm-up and the run until the start no longer shows, as `--warm-up auto` does.
    pub fn auto_warm_up(self) -> Self {
        self.with(|it| it.auto_warm_up = true)
    }

    /// Narrows the intervals, by allowing for the luck of each run's draws.
    pub fn control_variates(self) -> Self {
        self.with(|it| it.control_variates = true)
    }

    /// Holds the observed figures in a CSV or XLSX table against single runs of the first scenario.
    pub fn compare(self, history: impl Into<PathBuf>) -> Self {
        self.with(|it| it.history = Some(history.into()))
    }
}
