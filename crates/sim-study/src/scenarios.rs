//! Crosses a study's named scenarios with its sweeps.

use std::collections::HashMap;

use crate::StudyError;
use crate::model::Model;
use crate::parameters::{Assignment, ParameterError, Value, holds};
use crate::request::{Request, Variant};
use crate::sweep::MOST_SCENARIOS;

/// Calls `visit` for each named scenario crossed with each sweep: with its name, where it was
/// written, the parameters that it starts from, and its changes to those.
pub(crate) fn each_scenario(
    model: &dyn Model,
    request: &Request,
    base: &Value,
    mut visit: impl FnMut(String, &str, &Value, &[&Assignment]) -> Result<(), StudyError>,
) -> Result<(), StudyError> {
    let coded = model.scenarios().into_iter().map(|name| Variant {
        name: name.to_owned(),
        assignments: Vec::new(),
        origin: format!("scenario `{name}`"),
    });
    let (coded, unnamed) = (Vec::from_iter(coded), [Variant::default()]);
    let named = request.scenarios.as_deref().unwrap_or(&coded);
    let variants = if named.is_empty() { &unnamed } else { named };
    let variants = if request.makes_scenarios() { &variants[..1] } else { variants };

    if request.scenarios.is_none() {
        check_nothing_is_skipped(model)?;
    }

    let (mut sweeps, mut points) = (Vec::new(), 1);
    for (at, sweep) in request.sweeps.iter().enumerate() {
        if request.sweeps[..at].iter().any(|other| holds(&sweep.key, &other.key)) {
            return Err(sweep.error("that parameter is swept twice"));
        }
        points *= sweeps.push_mut(sweep.assignments()?).len();
        if points > MOST_SCENARIOS {
            break;
        }
    }
    if points * variants.len() > MOST_SCENARIOS {
        return Err(StudyError::TooManyScenarios { most: MOST_SCENARIOS });
    }

    for (at, variant) in variants.iter().enumerate() {
        let is_coded = request.scenarios.is_none() && !named.is_empty();
        let changed = is_coded.then(|| model.change(base.clone(), at)).transpose();
        let changed = changed
            .map_err(|it| ParameterError { origin: variant.origin.clone(), fault: it.into() })?;
        for sweep in &request.sweeps {
            let is_swept = |key: &str| holds(&sweep.key, key);
            let swept = |tree: &Value| {
                let leaves = tree.leaves().into_iter().filter(|leaf| is_swept(&leaf.0));
                Vec::from_iter(leaves.map(|leaf| leaf.1.clone()))
            };
            if variant.assignments.iter().any(|it| is_swept(&it.key))
                || changed.as_ref().is_some_and(|changed| swept(changed) != swept(base))
            {
                let name = &variant.name;
                return Err(sweep.error(&format!("the scenario `{name}` sets that parameter too")));
            }
        }
        for point in 0..points {
            // The last sweep turns fastest.
            let mut stride = points;
            let swept = sweeps.iter().map(|values| {
                stride /= values.len();
                &values[point / stride % values.len()]
            });
            let swept: Vec<_> = swept.collect();
            let words = swept.iter().map(|it| format!("{}={}", it.key, it.value));
            let own = (!named.is_empty()).then(|| variant.name.clone());
            let name = match Vec::from_iter(own.into_iter().chain(words)) {
                words if words.is_empty() => "base".to_owned(),
                words => words.join(", "),
            };
            let origin = swept.last().map_or(&*variant.origin, |it| &it.origin);
            let assignments = Vec::from_iter(variant.assignments.iter().chain(swept));
            visit(name, origin, changed.as_ref().unwrap_or(base), &assignments)?;
        }
    }
    Ok(())
}

/// Refuses two scenarios in the code that can differ only in a field that serde skips. No run gets
/// such a field, so they would be reported as the same.
fn check_nothing_is_skipped(model: &dyn Model) -> Result<(), StudyError> {
    // Faulty parameters are reported when the scenarios are made.
    let Ok(defaults) = model.defaults() else { return Ok(()) };
    if !defaults.is_partial() {
        return Ok(());
    }
    let mut names = HashMap::new();
    for (at, name) in model.scenarios().into_iter().enumerate() {
        if let Ok(changed) = model.change(defaults.clone(), at)
            && let Some(twin) = names.insert(changed.to_string(), name)
        {
            return Err(StudyError::Setting(format!(
                "the scenarios `{twin}` and `{name}` have the same parameters, since a run does not \
                 get a field with `#[serde(skip)]`; take that attribute off, or add a parameter \
                 from which the model works the field out"
            )));
        }
    }
    Ok(())
}
