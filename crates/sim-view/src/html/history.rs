//! What happened, drawn against the spread of single runs.

use sim_analysis::Compared;

use super::bars::{Bars, Row, Tag};
use super::chart::{Axis, Chart, Figure, Line, Positions, Style, short};
use super::decisions::Section;
use super::number::percent;
use crate::Results;
use crate::clip::clip;
use crate::study::terms::Term;

const MOST_CHARTS: usize = 8;
const MOST_DATES: usize = 1_500;
const MOST_ROWS: usize = 60;

/// An output's name without its period, and the period.
fn split_period(name: &str) -> Option<(&str, &str)> {
    name.strip_suffix(']')?.rsplit_once('[')
}

pub(super) fn history(results: &Results) -> Section {
    let figures = results.history().map(|it| it.figures).unwrap_or_default();
    let (mut dated, mut single) = (Vec::<(&str, Vec<_>)>::new(), Vec::new());
    for figure in &figures {
        match split_period(&figure.output) {
            None => single.push(figure),
            Some((output, date)) => match dated.iter_mut().find(|it| it.0 == output) {
                Some((_, dates)) => dates.push((date, figure)),
                None => dated.push((output, vec![(date, figure)])),
            },
        }
    }
    let charts = dated.into_iter().filter_map(|(output, dates)| by_date(results, output, dates));
    Section {
        id: "history",
        title: "Against what happened",
        charts: charts.take(MOST_CHARTS).collect(),
        bars: Vec::from_iter(overall(results, single)),
    }
}

fn by_date(results: &Results, output: &str, mut dates: Vec<(&str, &Compared)>) -> Option<Figure> {
    // Only dates sort as text; weekdays keep the order of the file.
    if dates.iter().all(|it| it.0.starts_with(|letter: char| letter.is_ascii_digit())) {
        dates.sort_by_key(|it| it.0);
    }
    dates.truncate(MOST_DATES);
    let term = Term::named(results, output).or_else(|| Term::named(results, &dates[0].1.output))?;
    let scaled = |it: f64| short(it * term.scale);
    let line = |name, style, value: fn(&Compared) -> Option<f64>| {
        let places = Positions::Points((0..dates.len()).map(|it| it as f64).collect());
        Line::new(
            name,
            style,
            places,
            dates.iter().map(|it| value(it.1).map_or(f64::NAN, scaled)).collect(),
        )
    };
    let mut model = line("the model", Style::Line, |it| it.mean);
    model.band = dates.iter().map(|it| it.1.range.unwrap_or([f64::NAN; 2]).map(scaled)).collect();
    let mut observed = line("what happened", Style::Observed, |it| Some(it.observed));
    let note =
        |is_outside| (if is_outside { "outside the band" } else { "" }.to_owned(), is_outside);
    observed.notes = dates.iter().map(|it| note(it.1.is_outside)).collect();
    let names = dates.iter().map(|it| clip(it.0)).collect();
    let chart = Chart::new(Axis::Names { names }, term.title(), vec![model, observed]);
    let note = format!(
        "The band holds {} of single runs. What happened is outside it, and drawn hollow, for {} of {}.",
        percent(dates.iter().map(|it| it.1.coverage).fold(1.0, f64::min)),
        dates.iter().filter(|it| it.1.is_outside).count(),
        dates.len()
    );
    Some(chart.figure("history", term.words, note))
}

fn overall(results: &Results, mut figures: Vec<&Compared>) -> Option<Bars> {
    figures.sort_by_key(|it| !it.is_outside);
    let row = |it: &&Compared| {
        let (term, [low, high]) = (Term::named(results, &it.output)?, it.range?);
        let mut row = Row::new(term.words.clone(), format!("was {}", term.exactly(it.observed)));
        row.detail = format!(
            "runs give {} to {}",
            term.exactly(low).trim_end_matches(&term.unit).trim_end(),
            term.exactly(high)
        );
        row.tags.extend(it.is_outside.then(|| Tag::new("outside", "bad")));
        // Each has units of its own, so each range is drawn as long as the others.
        let place = match it.observed - low {
            gap if high > low => (gap / (high - low)).clamp(-1.0, 2.0),
            gap if it.is_outside => 0.5 + 1.5 * gap.signum(),
            _ => 0.5,
        };
        let class = if it.is_outside { "dot hollow" } else { "dot" };
        Some(row.mark("bar pale", [0.0, 1.0], String::new()).mark(class, [place; 2], String::new()))
    };
    let rows = figures.iter().filter_map(row).take(MOST_ROWS).collect();
    let bars = Bars::new("Figures for the whole stretch".to_owned(), rows, None, &[-1.0, 2.0]);
    bars.note("The bar is the range of single runs, and the dot is what happened.")
        .folded()
        .if_any()
}
