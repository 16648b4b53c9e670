//! Makes a distribution from what was written.

use std::mem;
use std::ops::Bound;

use super::forms::FORMS;
use super::value::{Call, Value};
use super::{DistError, text};
use crate::distributions::BOUND_KEYS;
use crate::{Clamped, Dist, Empirical, Mixture, Truncated};

type Result<T> = std::result::Result<T, DistError>;

/// The distributions that take lists, beside those of `FORMS`.
const OF_LISTS: [&str; 4] = ["choice", "empirical", "interpolated", "mixture"];

/// In the order in which they apply when they are keys of a table.
const MODIFIERS: [&str; 6] = ["scaled", "shifted", "truncated", "at_least", "at_most", "remaining"];

/// Books and tools disagree on what these take and in what order, so `normal(16, 3)` is refused.
const NEED_NAMES: [&str; 9] = [
    "exponential",
    "erlang",
    "gamma",
    "weibull",
    "normal",
    "lognormal",
    "loglogistic",
    "pareto",
    "negative_binomial",
];

pub(super) fn to_dist(value: Value) -> Result<Dist> {
    let mut call = match value {
        Value::Number(_) => {
            Call { name: "constant".into(), unnamed: vec![value], ..Call::default() }
        }
        Value::Text(text) => return to_dist(text::parse(&text)?),
        Value::Call(call) if !call.name.is_empty() => *call,
        Value::Call(_) => return Err(kind("a distribution's table", "given a `type`")),
        Value::List(_) => return Err(kind("a list", "inside empirical(…) or choice(…)")),
    };
    let modifiers = call.take_modifiers();
    modifiers.into_iter().try_fold(unmodified(call)?, modified)
}

pub(super) fn to_empirical(value: Value) -> Result<Empirical> {
    match value {
        Value::List(_) => Ok(Empirical::try_new(numbers("the observations", value)?)?),
        Value::Text(text) => to_empirical(text::parse(&text)?),
        Value::Call(call) if call.modifiers.is_empty() => {
            let name = known(&call.name, ["empirical", "interpolated"])?;
            let (_, mut values) = call.arguments(name, &[&["values"]])?;
            let empirical = Empirical::try_new(numbers("`values`", values.remove(0))?)?;
            Ok(if name == "interpolated" { empirical.interpolated() } else { empirical })
        }
        _ => Err(kind("the observations", "a list of numbers")),
    }
}

fn unmodified(call: Call) -> Result<Dist> {
    match known(&call.name, FORMS.iter().map(|form| form.name()).chain(OF_LISTS))? {
        "empirical" | "interpolated" => Ok(to_empirical(Value::Call(Box::new(call)))?.into()),
        name @ "choice" => {
            let (_, mut lists) = call.arguments(name, &[&["values"], &["values", "weights"]])?;
            let values = numbers("`values`", lists.remove(0))?;
            Ok(Dist::choice(weighted(values, lists.pop())?)?)
        }
        name @ "mixture" => {
            let (_, mut lists) = call.arguments(name, &[&["parts", "weights"]])?;
            let Value::List(parts) = lists.remove(0) else {
                return Err(kind("`parts`", "a list of distributions"));
            };
            let parts = parts.into_iter().map(to_dist).collect::<Result<_>>()?;
            Ok(Mixture::try_new(weighted(parts, lists.pop())?)?.into())
        }
        name => {
            let forms: Vec<_> = FORMS.iter().filter(|form| form.name() == name).collect();
            let keys: Vec<_> = forms.iter().map(|form| form.keys()).collect();
            let (which, values) = call.arguments(name, &keys)?;
            let values = keys[which].iter().zip(values).map(|(key, value)| number(key, value));
            Ok(forms[which].to_dist(&values.collect::<Result<Vec<_>>>()?)?)
        }
    }
}

fn modified(dist: Dist, modifier: Call) -> Result<Dist> {
    let name = known(&modifier.name, MODIFIERS)?;
    if name == "truncated" {
        return Ok(Truncated::try_new(dist, bounds(modifier)?)?.into());
    }
    let key = match name {
        "scaled" => "factor",
        "shifted" => "amount",
        "remaining" => "spent",
        _ => "limit",
    };
    let value = number(name, modifier.arguments(name, &[&[key]])?.1.remove(0))?;
    Ok(match name {
        "scaled" => dist.try_scaled(value)?,
        "shifted" => dist.try_shifted(value)?,
        "remaining" => dist.try_remaining(value)?,
        "at_least" => Clamped::try_at_least(dist, value)?.into(),
        _ => Clamped::try_at_most(dist, value)?.into(),
    })
}

fn bounds(mut call: Call) -> Result<[Bound<f64>; 2]> {
    let found = call.outline("truncated");
    let mut bounds = [Bound::Unbounded; 2];
    for (bound, [included, excluded]) in bounds.iter_mut().zip(BOUND_KEYS) {
        if let Some(value) = call.take(included) {
            *bound = Bound::Included(number(included, value)?);
        } else if let Some(value) = call.take(excluded) {
            *bound = Bound::Excluded(number(excluded, value)?);
        }
    }
    if call.named.is_empty() && call.unnamed.is_empty() {
        return Ok(bounds);
    }
    let expected = "truncated with `min` or `above`, `max` or `below`, or one of each".into();
    Err(DistError::Parameters { expected, found })
}

/// Pairs items with their weights, which are equal if there are none.
fn weighted<T>(items: Vec<T>, weights: Option<Value>) -> Result<Vec<(T, f64)>> {
    let weights =
        weights.map_or_else(|| Ok(vec![1.0; items.len()]), |w| numbers("`weights`", w))?;
    if weights.len() != items.len() {
        let expected = format!("{} weights", items.len());
        return Err(DistError::Parameters { expected, found: weights.len().to_string() });
    }
    Ok(items.into_iter().zip(weights).collect())
}

impl Call {
    /// Which of `forms` the arguments fit, and their values in the order of its keys.
    fn arguments(mut self, name: &str, forms: &[&[&str]]) -> Result<(usize, Vec<Value>)> {
        let unnamed = self.unnamed.len();
        let has = |key: &&str| self.named.iter().any(|(given, _)| same_name(given, key));
        let fits = |keys: &&[&str]| {
            keys.len() == unnamed + self.named.len() && keys[unnamed..].iter().all(has)
        };
        let is_clear = unnamed == 0 || !NEED_NAMES.contains(&name);
        let Some(which) = forms.iter().position(fits).filter(|_| is_clear) else {
            let write = |keys: &&[&str]| format!("{name}({}=…)", keys.join("=…, "));
            let expected = forms.iter().map(write).collect::<Vec<_>>().join(" or ");
            return Err(DistError::Parameters { expected, found: self.outline(name) });
        };
        let mut values = mem::take(&mut self.unnamed);
        values.extend(forms[which][unnamed..].iter().filter_map(|key| self.take(key)));
        Ok((which, values))
    }

    /// Those written as keys, as a table has them, and then those that follow the call.
    fn take_modifiers(&mut self) -> Vec<Self> {
        let as_call = |name: &str| {
            Some(match self.take(name)? {
                Value::Call(table) if table.name.is_empty() => Self { name: name.into(), ..*table },
                value => Self { name: name.into(), unnamed: vec![value], ..Self::default() },
            })
        };
        let mut modifiers: Vec<_> = MODIFIERS.into_iter().filter_map(as_call).collect();
        modifiers.append(&mut self.modifiers);
        modifiers
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        let place = self.named.iter().position(|(given, _)| same_name(given, key))?;
        Some(self.named.remove(place).1)
    }

    /// The call without its values, and cut short if it is long.
    fn outline(&self, name: &str) -> String {
        let unnamed = self.unnamed.iter().map(|_| "…".to_owned());
        let all = unnamed.chain(self.named.iter().map(|(key, _)| format!("{key}=…")));
        format!("{name}({})", all.take(8).collect::<Vec<_>>().join(", "))
    }
}

/// `LogNormal`, `log_normal` and `log-normal` are all `lognormal`.
fn same_name(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.bytes().filter(|byte| !b"_- ".contains(byte)));
    a.map(|byte| byte.to_ascii_lowercase()).eq(b)
}

fn known(name: &str, names: impl IntoIterator<Item = &'static str>) -> Result<&'static str> {
    let mut names: Vec<_> = names.into_iter().collect();
    names.iter().copied().find(|known| same_name(name, known)).ok_or_else(|| {
        names.dedup();
        DistError::UnknownName { name: name.to_owned(), known: names.join(", ") }
    })
}

fn number(key: &str, value: Value) -> Result<f64> {
    as_number(value).ok_or_else(|| kind(&format!("`{key}`"), "a number"))
}

fn numbers(what: &str, value: Value) -> Result<Vec<f64>> {
    let Value::List(items) = value else { return Err(kind(what, "a list in square brackets")) };
    let number = |(index, item): (usize, Value)| {
        as_number(item).ok_or_else(|| kind(&format!("item {} of {what}", index + 1), "a number"))
    };
    items.into_iter().enumerate().map(number).collect()
}

fn as_number(value: Value) -> Option<f64> {
    if let Value::Number(number) = value { Some(number) } else { None }
}

fn kind(what: &str, expected: &'static str) -> DistError {
    DistError::Kind { what: what.to_owned(), expected }
}
