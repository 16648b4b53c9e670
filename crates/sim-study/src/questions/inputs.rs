//! The parameters that a study searches, varies or draws.

use std::collections::HashSet;

use sim_analysis::{Design, Variable, Varied, tidy};
use sim_random::{Dist, Numeric};

use crate::StudyError;
use crate::parameters::{Value, spelling, split};
use crate::plan::{Made, Maker};
use crate::sweep::{HOW_TO_WRITE_A_RANGE, Range, Sweep, parse_range};

const USUAL_CHANGE: &str = "10%";

pub(super) fn check_distinct(list: &[Sweep], maker: &Maker<'_>) -> Result<(), StudyError> {
    let mut keys = HashSet::new();
    let twice = list.iter().find(|it| !keys.insert(spelling(&maker.first, &it.key)));
    twice.map_or(Ok(()), |it| Err(it.error("that parameter is given twice")))
}

fn try_value<'a>(asked: &Sweep, maker: &Maker<'a>, value: String) -> Result<Made<'a>, StudyError> {
    maker.changed(&[(&spelling(&maker.first, &asked.key), value)], Some(&asked.origin))
}

/// Whether the model refuses the fractions beside a value of a parameter.
fn is_whole(key: &str, maker: &Maker<'_>, value: f64) -> bool {
    const NUDGE: f64 = 1.0 / 1_024.0;
    let takes = |value: f64| maker.changed(&[(key, value.to_string())], None).is_ok();
    let fractions = [value, value.round() - NUDGE, value.round() + NUDGE];
    !fractions.into_iter().any(|it| it.fract() != 0.0 && takes(it))
}

/// A parameter to search.
pub(super) fn variable(asked: &Sweep, maker: &Maker<'_>) -> Result<Variable, StudyError> {
    let range = parse_range(&asked.values).unwrap_or(Err(HOW_TO_WRITE_A_RANGE));
    let Range { start: low, end, is_inclusive, step } = range.map_err(|it| asked.error(it))?;
    if !(end - low).is_finite() {
        return Err(asked.error(HOW_TO_WRITE_A_RANGE));
    }
    let key = spelling(&maker.first, &asked.key);
    let step = step.or(is_whole(&key, maker, low.midpoint(end)).then_some(1.0));
    let high = step.map_or(end, |step| {
        let steps = (end - low) / step + if is_inclusive { 1e-9 } else { -1e-9 };
        tidy(low + steps.floor() * step)
    });
    if high < low || !is_inclusive && end == low {
        return Err(asked.error("the range is empty"));
    }
    for value in [low, high, step.map_or(low, |step| tidy(low + step).min(high))] {
        drop(try_value(asked, maker, value.to_string())?);
    }
    if high == low {
        return Err(asked.error("the range has one value; `set` the parameter to it instead"));
    }
    Ok(Variable { key, low, high, step })
}

/// The keys of a text such as `stay.mean,demand=20%`. A size is also that of the keys before it
/// that have none.
pub(crate) fn varied(asker: &str, text: &str) -> Vec<Sweep> {
    let mut size = USUAL_CHANGE;
    let items = Some(split(text)).filter(|items| !items.is_empty()).unwrap_or(vec![""]);
    let mut list = Vec::from_iter(items.into_iter().rev().map(|item| {
        let key;
        (key, size) = item.split_once('=').unwrap_or((item, size));
        Sweep::new(asker, key.trim(), size.trim())
    }));
    list.reverse();
    list
}

/// Adds to `made` a scenario that lowers each parameter, and one that raises it.
pub(super) fn tornado<'a>(
    list: &[Sweep],
    maker: &Maker<'a>,
    base: &Value,
    made: &mut Vec<Made<'a>>,
) -> Result<Vec<Varied>, StudyError> {
    let today = Design { parameters: base.to_json(), ..Design::new(vec![made[0].0.clone()]) };
    let mut varied = Vec::new();
    for asked in list {
        let percent = asked.values.strip_suffix('%');
        let size = percent.unwrap_or(&asked.values).trim().parse::<f64>().ok();
        let Some(size) = size.filter(|size| *size > 0.0 && size.is_finite()) else {
            return Err(asked.error("the change is a size above 0, such as `20%` or `2`"));
        };
        let parameter = spelling(&maker.first, &asked.key);
        let leaf = maker.first.leaves().into_iter().find(|leaf| leaf.0 == parameter);
        let distribution = leaf.and_then(|leaf| leaf.1.to_string().parse::<Dist>().ok());
        let (values, words) = match (today.parameter(0, &parameter), distribution, percent) {
            (Some((_, 0.0)), _, Some(_)) => {
                return Err(asked.error("it is 0 now, so give the change as an amount"));
            }
            (Some((_, now)), ..) => {
                let change = percent.map_or(size, |_| now.abs() * size / 100.0);
                let is_whole = is_whole(&parameter, maker, now);
                let change = if is_whole { change.round().max(1.0) } else { change };
                let values = [now - change, now + change].map(|value| tidy(value).to_string());
                (values.clone(), values)
            }
            (None, Some(distribution), Some(_)) => {
                let factors = [100.0 - size, 100.0 + size].map(|it| tidy(it / 100.0));
                let scaled = factors.map(|factor| format!("{distribution}.scaled({factor})"));
                (scaled, factors.map(|factor| format!("x{factor}")))
            }
            _ => {
                if let Err(error @ StudyError::Parameter(_)) = try_value(asked, maker, "1".into()) {
                    return Err(error);
                }
                return Err(
                    asked.error("only a number can be varied, or a distribution by a percentage")
                );
            }
        };
        varied.push(Varied { parameter, lowered: made.len(), values: words });
        for value in values {
            made.push(try_value(asked, maker, value)?);
        }
    }
    Ok(varied)
}

/// The key of an uncertain parameter, and the text of its distribution.
pub(super) fn uncertain(asked: &Sweep, maker: &Maker<'_>) -> Result<(String, String), StudyError> {
    let distribution = asked.values.parse::<Dist>().map_err(|it| asked.error(&it.to_string()))?;
    let input = (spelling(&maker.first, &asked.key), distribution.to_string());
    // These are the furthest quantiles that are ever drawn.
    let (drawn, edge) = (Uncertain::new(&input, maker), 0.5_f64.powi(24));
    let ends = [edge, 1.0 - edge].map(|probability| drawn.at(probability).1);
    if ends[0] == ends[1] {
        return Err(asked.error("it has one value, and so is not uncertain"));
    }
    ends.into_iter().try_for_each(|value| try_value(asked, maker, value).map(drop))?;
    Ok(input)
}

/// A parameter that is drawn from a distribution.
pub(crate) struct Uncertain<'a> {
    key: &'a str,
    distribution: Dist,
    is_whole: bool,
}

impl<'a> Uncertain<'a> {
    pub(crate) fn new((key, text): &'a (String, String), maker: &Maker<'_>) -> Self {
        let distribution: Dist = text.parse().expect("a distribution reads back from its text");
        Self { key, is_whole: is_whole(key, maker, distribution.quantile(0.5)), distribution }
    }

    /// Its key, and its value at a quantile.
    pub(crate) fn at(&self, probability: f64) -> (&'a str, String) {
        let value = self.distribution.quantile(probability);
        (self.key, tidy(if self.is_whole { value.round() } else { value }).to_string())
    }
}
