//! The findings for people, written so that they are a parameter file too.

use std::fmt::Write;

use anyhow::Result;
use dwell::fit::{Figures, FitWarning, Fits, RateFit};
use toml_writer::{ToTomlKey, ToTomlValue};

use super::{Findings, Found, figure, printable};

pub(super) fn write(findings: &Findings) -> Result<String> {
    let mut out = String::new();
    for note in &findings.notes {
        writeln!(out, "# {note}")?;
    }
    for group in &findings.groups {
        let names = [&findings.name].into_iter().chain(&group.name);
        let key = Vec::from_iter(names.map(|name| printable(name).to_toml_key())).join(".");
        if !out.is_empty() {
            writeln!(out)?;
        }
        match &group.found {
            Ok(Found::Fits(fits)) => write_fits(&mut out, &key, fits, findings)?,
            Ok(Found::Rates(rates)) => write_rates(&mut out, &key, rates)?,
            Err(error) => writeln!(out, "# {key} has no fit: {error}.")?,
        }
    }
    Ok(out)
}

fn write_fits(out: &mut String, key: &str, fits: &Fits, findings: &Findings) -> Result<()> {
    write!(out, "# {key}: {} values", fits.count)?;
    findings.unit.iter().try_for_each(|unit| write!(out, " in {unit}"))?;
    if fits.unfinished > 0 {
        write!(out, ", {} of them unfinished", fits.unfinished)?;
    }
    if fits.is_counts {
        write!(out, ", taken as counts (for rounded times, give --rounded 1)")?;
    } else if fits.step > 0.0 {
        write!(out, ", rounded to {}", figure(fits.step))?;
    }
    if fits.tested < fits.count {
        write!(out, "; p is from {} of them", fits.tested)?;
    }
    let cells = |it: &Figures| {
        [it.mean, it.sd, it.median, it.p90, it.p99].map(|it| it.map_or("-".into(), figure))
    };
    let mut rows = vec![
        (
            ["+AIC".to_owned(), "p".into()],
            ["mean", "sd", "median", "p90", "p99"].map(String::from),
            String::new(),
        ),
        (Default::default(), cells(&fits.observed), "the data".into()),
    ];
    for fit in &fits.fits {
        let scores = [format!("{:.1}", fit.aic - fits.fits[0].aic), format!("{:.3}", fit.p)];
        rows.push((scores, cells(&fit.figures), fit.dist.to_string()));
    }
    writeln!(out, "\n#")?;
    for ([aic, p], figures, name) in rows {
        let figures = figures.map(|figure| format!(" {figure:>8}")).concat();
        writeln!(out, "{}", format!("# {aic:>9} {p:>6}{figures}  {name}").trim_end())?;
    }
    write_warnings(out, &fits.warnings)?;
    Ok(writeln!(out, "{key} = {}", fits.best().to_string().to_toml_value())?)
}

fn write_rates(out: &mut String, key: &str, rates: &RateFit) -> Result<()> {
    let count: u64 = rates.periods.iter().map(|period| period.count).sum();
    writeln!(out, "# {key}: {count} arrivals, and {} outside the window", rates.outside)?;
    write_warnings(out, &rates.warnings)?;
    for (field, value) in toml::Table::try_from(&rates.table)? {
        let toml::Value::Array(rows) = value else {
            writeln!(out, "{key}.{field} = {value}")?;
            continue;
        };
        writeln!(out, "{key}.{field} = [")?;
        for (row, period) in rows.iter().zip(&rates.periods) {
            let (low, high) = (figure(period.interval.0), figure(period.interval.1));
            let fields = ["days", "hours", "from", "to", "rate"].into_iter();
            let fields = fields.filter_map(|field| Some(format!("{field} = {}", row.get(field)?)));
            let row = Vec::from_iter(fields).join(", ");
            writeln!(
                out,
                "  {{ {row} }}, # {} arrived; 95% interval {low} to {high}",
                period.count
            )?;
        }
        writeln!(out, "]")?;
    }
    Ok(())
}

fn write_warnings(out: &mut String, warnings: &[FitWarning]) -> std::fmt::Result {
    warnings.iter().try_for_each(|warning| writeln!(out, "#\n# Warning: {warning}."))
}
