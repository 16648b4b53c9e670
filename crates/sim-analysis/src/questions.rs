//! What a study is asked beyond its estimates, and what its earlier and later stages conclude.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::requirements::Judgement;
use crate::{Design, Estimate, Observed, Shares, Variable, Varied};

/// The questions of a study. Each is absent by default.
// A saved study's hash covers these, so a new field must be skipped while it has its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Questions {
    /// What a scenario must meet, such as `ward.share_waited<=5%`.
    pub requirements: Vec<String>,
    /// The least difference in the goal that is worth detecting, which makes the study a selection.
    pub indifference: Option<f64>,
    /// The parameters to search over.
    pub search: Vec<Variable>,
    /// The most runs of a search, or of a study of uncertain inputs.
    pub budget: Option<u64>,
    /// The parameters that are changed one at a time.
    pub varied: Vec<Varied>,
    /// Each uncertain parameter, with the text of its distribution.
    pub uncertain: Vec<(String, String)>,
    /// Observed figures, to hold against the first scenario.
    pub history: Vec<Observed>,
    /// Whether the warm-up and the run are lengthened until the start no longer shows.
    pub auto_warm_up: bool,
    /// Whether estimates are adjusted for the luck of each run's draws.
    pub control_variates: bool,
}

impl Questions {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether the study runs other designs than its own, each chosen from the results so far.
    pub fn has_stages(&self) -> bool {
        self.indifference.is_some()
            || self.auto_warm_up
            || !self.search.is_empty()
            || !self.uncertain.is_empty()
    }
}

/// What a study in stages found that the runs in its table do not show by themselves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conclusions {
    /// How a selection, or the confirmation of a search, ended.
    pub selected: Option<Selected>,
    /// What a selection or a search chose.
    pub found: Option<Found>,
    /// The shares of each leading output's variance.
    pub shares: Vec<Shares>,
    /// How an automatic warm-up ended.
    pub settled: Option<Settled>,
}

/// The state of each scenario when a selection ended. Each is given by its place in the design.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selected {
    /// For each requirement, its verdict in each scenario.
    pub(crate) judged: Vec<Vec<Judgement>>,
    pub(crate) incomplete: Vec<usize>,
    pub(crate) order: Vec<usize>,
    pub(crate) contenders: Vec<usize>,
    pub(crate) undecided: Vec<usize>,
}

impl Selected {
    /// The place of the scenario that was chosen, unless none was shown to meet the requirements.
    pub fn winner(&self) -> Option<usize> {
        self.order.first().copied()
    }
}

/// The answer of a search or a selection, with estimates from runs that did not choose it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// The winner's name, unless no scenario was shown to meet the requirements.
    pub scenario: Option<String>,
    /// The winner's value of each parameter that was searched or, in a selection, that it changes.
    pub parameters: Option<Map<String, Value>>,
    /// Every run that was spent.
    pub runs: u64,
    /// The winner's goal.
    pub goal: Option<Estimate>,
    /// The winner's goal less the first scenario's, unless the first has won.
    pub difference: Option<Estimate>,
    /// The winner's figure for each requirement that is about outputs, by the figure's name.
    pub requirements: Vec<(String, Estimate)>,
    /// How a search went: the runs so far, and a rough estimate of the goal where it then stood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub progress: Vec<(u64, f64)>,
}

/// How an automatic warm-up ended. The scenarios have the warm-up and the end that it reached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    /// How many lengths were tried.
    pub lengths: u32,
    /// Each scenario that did not settle, with the levels or outputs that show it.
    pub unsettled: Vec<(String, Vec<String>)>,
}

impl Design {
    /// The number that a parameter has in a scenario, with its key in the model's letter case.
    ///
    /// The key may go into a list, as in `rates.0`, or a distribution, as in `stay.mean`.
    pub fn parameter(&self, scenario: usize, key: &str) -> Option<(String, f64)> {
        let (changes, mut node) = (&self.scenarios[scenario].changes, &self.parameters);
        let (mut words, mut path) = (key.split('.'), Vec::new());
        while let Some(word) = words.next() {
            let is_word = |name: &str| name.eq_ignore_ascii_case(word);
            let (name, inner) = match node {
                Value::Object(fields) => {
                    let loosely = || fields.iter().find(|field| is_word(field.0));
                    fields.get_key_value(word).or_else(loosely).map(|it| (&**it.0, it.1))?
                }
                Value::Array(items) => (word, items.get(word.parse::<usize>().ok()?)?),
                Value::String(call) if words.next().is_none() => {
                    let arguments = call.split_once('(')?.1.split(')').next()?.split(',');
                    let mut pairs = arguments.filter_map(|it| it.trim().split_once('='));
                    let (name, number) = pairs.find(|pair| is_word(pair.0))?;
                    path.push(name);
                    return Some((path.join("."), number.parse().ok()?));
                }
                _ => return None,
            };
            path.push(name);
            node = changes.get(&path.join(".")).unwrap_or(inner);
        }
        Some((path.join("."), node.as_f64().or(node.as_bool().map(f64::from))?))
    }

    /// A scenario's value of each parameter that is searched, or that any scenario changes.
    pub fn choices(&self, scenario: usize) -> Map<String, Value> {
        let searched = self.questions.search.iter().map(|it| {
            let value = self.parameter(scenario, &it.key).map(|it| it.1);
            let is_whole = |value: &f64| it.step.is_some() && value.fract() == 0.0;
            let whole = value.filter(is_whole).map(|value| Value::from(value as i64));
            (it.key.clone(), whole.unwrap_or(value.into()))
        });
        if !self.questions.search.is_empty() {
            return searched.collect();
        }
        let value = |key: &String| {
            let unchanged = || key.split('.').fold(&self.parameters, |node, word| &node[word]);
            (
                key.clone(),
                self.scenarios[scenario].changes.get(key).unwrap_or_else(unchanged).clone(),
            )
        };
        self.scenarios.iter().flat_map(|it| it.changes.keys()).map(value).collect()
    }

    /// The chance that a verdict may be wrong.
    pub(crate) fn risk(&self) -> f64 {
        1.0 - self.confidence
    }
}
