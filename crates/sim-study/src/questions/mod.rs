//! Reads what a study is asked to decide, and refuses what cannot be answered, before any run.

mod history;
mod inputs;

use sim_analysis::{Budget, Design, Observed, Questions, Shares, Space};

pub(crate) use self::inputs::{Uncertain, varied};
use crate::StudyError;
use crate::parameters::Value;
use crate::plan::{MOST_RUNS, Made, Maker, require};
use crate::request::Request;
use crate::strategy::least_for_shares;

const SEARCH_BUDGET: u64 = 5_000;
const SHARES_BUDGET: u64 = 10_000;

/// The observed figures that `request` is to be compared with.
pub(crate) fn history(request: &Request) -> Result<Vec<Observed>, StudyError> {
    Ok(request.history.as_deref().map(history::read).transpose()?.unwrap_or_default())
}

/// Whether the name of an output ends in a date.
pub(crate) fn is_dated(output: &str) -> bool {
    let period = output.strip_suffix(']').and_then(|name| name.rsplit_once('['));
    period.is_some_and(|(_, label)| label.parse::<sim_core::Date>().is_ok())
}

/// The questions of `request`. The scenarios of a tornado are added to those that are `made`.
pub(crate) fn of<'a>(
    request: &Request,
    history: Vec<Observed>,
    maker: &Maker<'a>,
    base: &Value,
    made: &mut Vec<Made<'a>>,
) -> Result<Questions, StudyError> {
    let lists = [&request.search, &request.varied, &request.uncertain];
    require(lists.iter().filter(|it| !it.is_empty()).count() <= 1, || {
        "`search`, `vary` and `uncertain` are three studies; ask for one at a time".to_owned()
    })?;
    require(
        !request.makes_scenarios() || request.sweeps.is_empty() && request.scenarios.is_none(),
        || {
            "`search`, `vary` and `uncertain` make their own scenarios, so they go with neither a sweep \
         nor a table of scenarios; use `set` to say where they start"
            .to_owned()
        },
    )?;
    for (list, most) in lists.into_iter().zip([Budget::MOST_VARIABLES, 10_000, Shares::MOST_INPUTS])
    {
        if let Some(beyond) = list.get(most) {
            return Err(beyond.error(&format!("a study can have {most} such parameters at most")));
        }
        inputs::check_distinct(list, maker)?;
    }
    let budget = match (&request.search[..], &request.uncertain[..]) {
        ([], []) => None,
        ([], _) => Some(SHARES_BUDGET),
        _ => Some(SEARCH_BUDGET),
    };
    require(budget.is_some() || request.budget.is_none(), || {
        "a `budget` is for `search` or `uncertain`, and there is neither".to_owned()
    })?;
    let uncertain = request.uncertain.iter().map(|it| inputs::uncertain(it, maker));
    Ok(Questions {
        requirements: request.requirements.iter().map(|it| it.trim().to_owned()).collect(),
        indifference: request.indifference,
        search: request
            .search
            .iter()
            .map(|it| inputs::variable(it, maker))
            .collect::<Result<_, _>>()?,
        budget: request.budget.or(budget),
        varied: inputs::tornado(&request.varied, maker, base, made)?,
        uncertain: uncertain.collect::<Result<_, _>>()?,
        history,
        auto_warm_up: request.auto_warm_up,
        control_variates: request.control_variates,
    })
}

/// Fails if the design's questions cannot be answered, or not together.
pub(crate) fn check(design: &Design, request: &Request) -> Result<(), StudyError> {
    let asked = &design.questions;
    design.check_requirements()?;
    let search = ("`search`", !asked.search.is_empty());
    let uncertain = ("`uncertain`", !asked.uncertain.is_empty());
    let selection = ("`indifference`", asked.indifference.is_some());
    let auto = ("an automatic warm-up", asked.auto_warm_up);
    let controls = ("`control-variates`", asked.control_variates);
    let history = ("`compare`", !asked.history.is_empty());
    let vary = ("`vary`", !asked.varied.is_empty());
    let batches = ("`batches`", design.batches.is_some());
    let antithetic = ("antithetic pairs", design.antithetic);
    let precision = ("a precision", !design.precision.is_empty());
    let independent = ("`independent`", design.independent);
    let terminating = ("a terminating study", design.terminating);
    let clashes = [
        (search, &[batches, antithetic, precision, auto, controls, history, independent][..]),
        (
            uncertain,
            &[batches, antithetic, precision, auto, controls, history, independent, selection],
        ),
        (selection, &[batches, antithetic, precision, auto, controls, history, vary]),
        (auto, &[batches, history, terminating]),
        (controls, &[batches, antithetic]),
        (history, &[batches, antithetic]),
    ];
    for ((name, _), others) in clashes.into_iter().filter(|it| it.0.1) {
        let other = others.iter().find(|it| it.1).map(|it| it.0);
        require(other.is_none(), || {
            format!("{name} does not go with {}", other.unwrap_or_default())
        })?;
    }
    for (name, is_asked) in [search, selection] {
        require(!is_asked || request.goal.is_some(), || {
            format!("{name} needs a goal; give `minimize` or `maximize`")
        })?;
    }
    require(asked.indifference.is_none_or(|size| size > 0.0 && size.is_finite()), || {
        "`indifference` is the least difference in the goal that matters, and must be above 0"
            .into()
    })?;
    require(!auto.1 || design.scenarios.iter().all(|it| it.until > Some(it.warm_up)), || {
        "an automatic warm-up needs an `until` to start from".to_owned()
    })?;

    let Some(budget) = asked.budget else { return Ok(()) };
    let (count, least) = match asked.search.len() {
        0 => (asked.uncertain.len(), least_for_shares(asked.uncertain.len())),
        count => (count, Budget::least(count)),
    };
    require(budget >= least, || {
        format!(
            "a budget of {budget} runs is too small to say anything of {count} parameter{}; give at \
             least {least}",
            if count == 1 { "" } else { "s" }
        )
    })?;
    require(budget <= MOST_RUNS, || format!("a study can have {MOST_RUNS} runs at most"))?;
    require(!search.1 || !Space::new(design).spread(1).is_empty(), || {
        "no setting within the ranges was found to meet the requirements on the parameters"
            .to_owned()
    })
}
