//! The values that a parameter is taken through.

use std::sync::Arc;

use crate::StudyError;
use crate::parameters::{Assignment, split};

pub(crate) const MOST_SCENARIOS: usize = 100_000;

/// A parameter, and the text that says which values it takes.
#[derive(Clone, Debug)]
pub(crate) struct Sweep {
    pub(crate) key: String,
    /// For a sweep, `1..=5`, `1..5`, `0.5..=2:0.25` or `a,b,c`.
    pub(crate) values: String,
    /// Where it was written.
    pub(crate) origin: Arc<str>,
}

impl Sweep {
    /// `asker` is the flag or the method that gave it.
    pub(crate) fn new(asker: &str, key: &str, values: &str) -> Self {
        let origin = format!("{asker} {key}={values}").into();
        Self { key: key.into(), values: values.into(), origin }
    }

    pub(crate) fn assignments(&self) -> Result<Vec<Assignment>, StudyError> {
        let mut values = Vec::new();
        for part in split(&self.values) {
            match parse_range(part).map(|range| range.and_then(values_of)) {
                Some(range) => values.extend(range.map_err(|fault| self.error(fault))?),
                None if part.is_empty() => return Err(self.error("a value is missing")),
                None => values.push(part.to_owned()),
            }
            if values.len() > MOST_SCENARIOS {
                return Err(StudyError::TooManyScenarios { most: MOST_SCENARIOS });
            }
        }
        if values.is_empty() {
            return Err(self.error("it has no values"));
        }
        Ok(values
            .iter()
            .map(|value| Assignment::text(&self.key, value, self.origin.clone()))
            .collect())
    }

    pub(crate) fn error(&self, fault: &str) -> StudyError {
        StudyError::Sweep { origin: self.origin.to_string(), fault: fault.to_owned() }
    }
}

pub(crate) const HOW_TO_WRITE_A_RANGE: &str =
    "write a range as `1..=5`, or with a step as `0.5..=2:0.25`";

/// A range as it is written.
pub(crate) struct Range {
    pub(crate) start: f64,
    pub(crate) end: f64,
    pub(crate) is_inclusive: bool,
    pub(crate) step: Option<f64>,
}

/// It is `None` unless `text` starts like a range.
pub(crate) fn parse_range(text: &str) -> Option<Result<Range, &'static str>> {
    let (start, rest) = text.split_once("..")?;
    let start: f64 = start.trim().parse().ok()?;
    let (is_inclusive, rest) = rest.strip_prefix('=').map_or((false, rest), |rest| (true, rest));
    let (end, step) = rest.split_once(':').map_or((rest, None), |it| (it.0, Some(it.1)));
    let number = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.is_finite());
    let (Some(end), Some(size)) = (number(end), step.map_or(Some(1.0), number)) else {
        return Some(Err(HOW_TO_WRITE_A_RANGE));
    };
    let range = Range { start, end, is_inclusive, step: step.map(|_| size) };
    Some(if size > 0.0 { Ok(range) } else { Err("the step must be above 0") })
}

/// The values of a range: up to one more than a study can have scenarios.
fn values_of(Range { start, end, is_inclusive, step }: Range) -> Result<Vec<String>, &'static str> {
    let size = step.unwrap_or(1.0);
    if step.is_none() && (start.fract() != 0.0 || end.fract() != 0.0) {
        return Err("a range of fractions needs a step, as in `0.5..=2:0.25`");
    }
    // Rounding to the digits that were written makes 0.1 + 0.2 be 0.3.
    let decimals = |number: f64| number.to_string().split_once('.').map_or(0, |it| it.1.len());
    let decimals = decimals(start).max(decimals(size));
    let value = |k: usize| format!("{:.decimals$}", start + k as f64 * size).parse::<f64>().ok();
    let values = (0..=MOST_SCENARIOS).map_while(value);
    let values = values.take_while(|&value| value < end || is_inclusive && value == end);
    let values: Vec<_> = values.map(|value| (value + 0.0).to_string()).collect();
    if values.is_empty() { Err("the range is empty") } else { Ok(values) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A copy for each would take memory in the square of a list's length.
    #[test]
    fn the_values_of_a_list_share_the_text_that_quotes_it() {
        let sweep = Sweep { key: "n".into(), values: "1,2".into(), origin: "sweep n=1,2".into() };
        let values = sweep.assignments().unwrap();
        assert!(Arc::ptr_eq(&values[0].origin, &values[1].origin));
    }
}
