//! The figures behind a study's decisions, as one tidy table.

use std::io;

use sim_analysis::{Estimate, Questions};

use super::Results;
use super::export::with_cause;
use super::verdict::verdict_in_words;
use crate::cell::as_text;

fn exact(mean: f64) -> Option<Estimate> {
    Some(Estimate { mean, half_width: None, n: 0 })
}

impl Results {
    /// Whether [`write_decisions_csv`](Self::write_decisions_csv) has anything to write.
    pub fn has_decisions(&self) -> bool {
        let Questions { requirements, varied, history, .. } = &self.design().questions;
        let found = self.conclusions();
        !(requirements.is_empty() && varied.is_empty() && history.is_empty())
            || found.found.is_some()
            || !found.shares.is_empty()
    }

    /// Writes a row for each figure of the requirements, the winner of a search or a selection, the
    /// tornado, the shares of variance and the comparison with history.
    pub fn write_decisions_csv(&self, to: impl io::Write) -> io::Result<()> {
        self.write_decisions(&mut csv::Writer::from_writer(to)).map_err(with_cause)
    }

    fn write_decisions(&self, csv: &mut csv::Writer<impl io::Write>) -> csv::Result<()> {
        csv.serialize([
            "question",
            "scenario",
            "output",
            "subject",
            "quantity",
            "value",
            "half_width",
            "verdict",
        ])?;
        let mut row = |names: [&str; 5], it: Option<Estimate>, verdict: &str| {
            let numbers = (it.map(|it| it.mean), it.and_then(|it| it.half_width));
            csv.serialize((names.map(as_text), numbers, verdict))
        };
        let first = self.at(0).name();
        for it in self.requirements() {
            for (scenario, &verdict) in self.scenarios().zip(&it.verdicts) {
                let names = |quantity| {
                    ["requirement", scenario.name(), &it.figure, &it.requirement, quantity]
                };
                row(names("mean"), scenario.get(&it.figure), verdict_in_words(verdict))?;
                if let Some([low, high]) = it.intervals[scenario.place()] {
                    row(names("low"), exact(low), "")?;
                    row(names("high"), exact(high), "")?;
                }
            }
        }
        if let Some((found, goal)) =
            self.conclusions().found.as_ref().zip(self.design().goal.as_ref())
        {
            let winner = found.scenario.as_deref().unwrap_or_default();
            row(["found", winner, "", "", "runs"], exact(found.runs as f64), "")?;
            for (key, value) in found.parameters.iter().flatten() {
                row(["found", winner, "", key, "parameter"], value.as_f64().and_then(exact), "")?;
            }
            row(["found", winner, &goal.output, "", "mean"], found.goal, "")?;
            row(["found", winner, &goal.output, first, "difference"], found.difference, "")?;
            for (name, estimate) in &found.requirements {
                row(["found", winner, name, "", "mean"], Some(*estimate), "")?;
            }
        }
        for column in self.columns() {
            for swing in self.tornado(column) {
                for (quantity, change) in ["lowered", "raised"].into_iter().zip(swing.changes) {
                    row(["tornado", first, column.name(), swing.parameter, quantity], change, "")?;
                }
            }
        }
        for it in &self.conclusions().shares {
            for (quantity, estimate) in
                [("mean", it.mean), ("variance", it.variance), ("noise", it.noise)]
            {
                row(["shares", first, &it.output, "", quantity], estimate, "")?;
            }
            for input in &it.inputs {
                for (quantity, share) in
                    [("first_order", input.first_order), ("total", input.total)]
                {
                    row(
                        ["shares", first, &it.output, &input.parameter, quantity],
                        Some(share),
                        "",
                    )?;
                }
            }
        }
        for it in self.history().iter().flat_map(|it| &it.figures) {
            let verdict = it.range.map_or("", |_| if it.is_outside { "outside" } else { "inside" });
            row(["history", first, &it.output, "", "observed"], exact(it.observed), verdict)?;
            let (low, high) = it.range.map(<(f64, f64)>::from).unzip();
            for (quantity, value) in [("mean", it.mean), ("low", low), ("high", high)] {
                row(["history", first, &it.output, "", quantity], value.and_then(exact), "")?;
            }
        }
        Ok(csv.flush()?)
    }
}
