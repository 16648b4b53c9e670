//! What changing one parameter at a time does to an output.

use serde::{Deserialize, Serialize};

use crate::{Analysis, Column, Estimate};

/// A parameter that is lowered in one scenario and raised in the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Varied {
    /// Its key.
    pub parameter: String,
    /// The place in the design of the scenario that lowers it.
    pub lowered: usize,
    /// Its lower and its higher value, in words.
    pub values: [String; 2],
}

/// One bar of a tornado: an output's paired differences from the first scenario.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Swing<'a> {
    /// The parameter's key.
    pub parameter: &'a str,
    /// Its lower and its higher value, in words.
    pub values: &'a [String; 2],
    /// The output's change at each.
    pub changes: [Option<Estimate>; 2],
}

impl Swing<'_> {
    /// The least and the greatest change, where no change counts too.
    pub fn ends(&self) -> [f64; 2] {
        let means = || self.changes.iter().flatten().map(|it| it.mean);
        [means().fold(0.0, f64::min), means().fold(0.0, f64::max)]
    }
}

impl Analysis {
    /// What each varied parameter does to an output, the widest swing first.
    pub fn tornado(&self, output: &Column) -> Vec<Swing<'_>> {
        let mut swings = Vec::from_iter(self.design().questions.varied.iter().map(|it| Swing {
            parameter: &it.parameter,
            values: &it.values,
            changes: [0, 1].map(|side| self.at(it.lowered + side).paired(output)),
        }));
        let width = |swing: &Swing<'_>| swing.ends()[1] - swing.ends()[0];
        swings.sort_by(|a, b| width(b).total_cmp(&width(a)));
        swings
    }
}
