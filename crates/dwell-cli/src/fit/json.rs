//! The findings for programs.

use dwell::fit::{Figures, Fit, FitWarning, PeriodRate};
use serde_json::{Value, json};

use super::{Findings, Found, Group};

/// The fields of the only group, or with `--by` a list of `groups` that each have them.
pub(super) fn of(findings: &Findings) -> Value {
    let mut whole = match &findings.groups[..] {
        [only @ Group { name: None, .. }] => group(only),
        groups => json!({ "groups": Vec::from_iter(groups.iter().map(group)) }),
    };
    whole["unit"] = json!(findings.unit.map(|unit| unit.name()));
    whole["notes"] = json!(findings.notes);
    whole
}

fn group(group: &Group) -> Value {
    let texts =
        |warnings: &[FitWarning]| Vec::from_iter(warnings.iter().map(FitWarning::to_string));
    let mut fields = match &group.found {
        Ok(Found::Fits(fits)) => json!({
            "count": fits.count,
            "unfinished": fits.unfinished,
            "tested": fits.tested,
            "step": fits.step,
            "counts": fits.is_counts,
            "observed": figures(&fits.observed),
            "fits": Vec::from_iter(fits.fits.iter().map(fit)),
            "warnings": texts(&fits.warnings),
        }),
        Ok(Found::Rates(rates)) => json!({
            "table": rates.table,
            "periods": Vec::from_iter(rates.periods.iter().map(period)),
            "outside": rates.outside,
            "warnings": texts(&rates.warnings),
        }),
        Err(error) => json!({ "error": error.to_string() }),
    };
    if let Some(name) = &group.name {
        fields["group"] = json!(name);
    }
    fields
}

fn fit(fit: &Fit) -> Value {
    json!({
        "dist": fit.dist,
        "family": fit.family,
        "aic": fit.aic,
        "log_likelihood": fit.log_likelihood,
        "p": fit.p,
        "p_ks": fit.p_ks,
        "distance": fit.distance,
        "figures": figures(&fit.figures),
    })
}

fn figures(it: &Figures) -> Value {
    json!({ "mean": it.mean, "sd": it.sd, "median": it.median, "p90": it.p90, "p99": it.p99 })
}

fn period(it: &PeriodRate) -> Value {
    let (low, high) = it.interval;
    json!({ "period": it.label, "count": it.count, "rate": it.rate, "low": low, "high": high })
}
