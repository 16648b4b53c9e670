//! The findings as an SVG picture, with a chart for each group.

use std::fmt::{self, Write};

use dwell::fit::{Fits, RateFit};
use dwell::prelude::Numeric;

use super::{Findings, Found, figure, printable};

const WIDTH: f64 = 900.0;
/// Those of one chart, and the edges of its plot.
const HEIGHT: f64 = 380.0;
const LEFT: f64 = 70.0;
const RIGHT: f64 = 870.0;
const TOP: f64 = 100.0;
const BOTTOM: f64 = 335.0;
/// Colours that the colour-blind can tell apart, each with its own dashes.
const STYLES: [(&str, &str); 3] = [("#0072b2", "none"), ("#d55e00", "7 4"), ("#009e73", "2 3")];

/// Bars of equal width, with lines through a value for each.
struct Chart {
    /// What the heights are.
    measure: String,
    bars: Vec<f64>,
    /// Each with its name, and its place among the `STYLES`.
    lines: Vec<(String, usize, Vec<f64>)>,
    /// Each at so many bars from the left.
    ticks: Vec<(f64, String)>,
}

pub(super) fn draw(findings: &Findings) -> Result<String, fmt::Error> {
    let mut charts = Vec::new();
    for group in &findings.groups {
        let name =
            group.name.iter().fold(findings.name.clone(), |name, it| format!("{name}, {it}"));
        match (&group.found, findings.unit) {
            (Ok(Found::Fits(fits)), Some(unit)) => {
                charts.push((format!("{name} ({unit})"), histogram(fits)))
            }
            (Ok(Found::Fits(fits)), None) => charts.push((name, histogram(fits))),
            (Ok(Found::Rates(rates)), unit) => {
                let per = unit.map_or("unit of time", |unit| unit.name().trim_end_matches('s'));
                charts.push((name, profile(rates, per)));
            }
            (Err(_), _) => {}
        }
    }
    let height = HEIGHT * charts.len() as f64;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" \
         height=\"{height}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
    );
    for (index, (title, chart)) in charts.iter().enumerate() {
        writeln!(svg, r#"<g transform="translate(0 {})">"#, HEIGHT * index as f64)?;
        chart.write(&mut svg, title)?;
        writeln!(svg, "</g>")?;
    }
    Ok(svg + "</svg>\n")
}

/// The share of the data in each bar, and that of the best fits.
fn histogram(fits: &Fits) -> Chart {
    let (least, greatest) = fits.range();
    // A few far values would squeeze the rest into one bar.
    let last =
        fits.observed.p99.filter(|&p99| p99 > least && greatest - least > 1.5 * (p99 - least));
    let last = last.unwrap_or(greatest);
    let mut width = round_step((last - least) / (fits.count as f64).sqrt().clamp(8.0, 50.0));
    // Each bar takes equally many of the rounded values.
    if fits.step > 0.0 {
        width = (width / fits.step).ceil() * fits.step;
    }
    let start = (least / width).floor() * width - (fits.step / 2.0).max(width * 1e-9);
    let count = ((last - start) / width) as usize + 1;
    let shares = |cdf: &dyn Fn(f64) -> f64| {
        let edge = |bar: usize| cdf(start + bar as f64 * width);
        Vec::from_iter((0..count).map(|bar| 100.0 * (edge(bar + 1) - edge(bar))))
    };
    let lines = fits.fits.iter().take(STYLES.len()).enumerate().map(|(style, fit)| {
        (format!("{}, p = {:.3}", fit.dist, fit.p), style, shares(&|x| fit.dist.cdf(x)))
    });
    let ticks =
        ticks(start, start + count as f64 * width).map(|x| ((x - start) / width, figure(x)));
    Chart {
        measure: format!("% of values in each {}", figure(width)),
        bars: shares(&|x| fits.observed_cdf(x)),
        lines: lines.collect(),
        ticks: ticks.collect(),
    }
}

fn profile(rates: &RateFit, per: &str) -> Chart {
    let periods = || rates.periods.iter();
    let (lows, highs) = periods().map(|period| period.interval).unzip();
    let labelled = periods().enumerate().step_by(rates.periods.len().div_ceil(7));
    Chart {
        measure: format!("arrivals per {per}"),
        bars: periods().map(|period| period.rate).collect(),
        lines: vec![("95% interval".into(), 2, highs), (String::new(), 2, lows)],
        ticks: labelled.map(|(index, period)| (index as f64 + 0.5, period.label.clone())).collect(),
    }
}

impl Chart {
    fn write(&self, svg: &mut String, title: &str) -> fmt::Result {
        let heights = self.bars.iter().chain(self.lines.iter().flat_map(|line| &line.2));
        let highest = heights.copied().fold(f64::MIN_POSITIVE, f64::max);
        let width = (RIGHT - LEFT) / self.bars.len() as f64;
        let (x, y) =
            (|bars: f64| LEFT + bars * width, |it: f64| BOTTOM - it / highest * (BOTTOM - TOP));
        text(svg, (LEFT, 24.0), r#"font-size="16" font-weight="bold""#, title)?;
        text(svg, (LEFT, TOP - 10.0), "", &self.measure)?;
        for height in ticks(0.0, highest) {
            writeln!(svg, r##"<path d="M{LEFT} {:.1}H{RIGHT}" stroke="#e4e4e4"/>"##, y(height))?;
            text(svg, (LEFT - 8.0, y(height) + 4.0), r#"text-anchor="end""#, &figure(height))?;
        }
        for (index, &bar) in self.bars.iter().enumerate() {
            let (left, right, top) = (x(index as f64 + 0.04), x(index as f64 + 0.96), y(bar));
            writeln!(
                svg,
                r##"<path d="M{left:.2} {BOTTOM}V{top:.1}H{right:.2}V{BOTTOM}" fill="#c3c9d0"/>"##
            )?;
        }
        for (bars, label) in &self.ticks {
            writeln!(svg, r#"<path d="M{:.1} {BOTTOM}v5" stroke="black"/>"#, x(*bars))?;
            text(svg, (x(*bars), BOTTOM + 19.0), r#"text-anchor="middle""#, label)?;
        }
        for (row, (name, style, values)) in self.lines.iter().enumerate() {
            let (colour, dashes) = STYLES[*style];
            let pen = format!(
                r#"fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}""#
            );
            let points = values
                .iter()
                .enumerate()
                .map(|(bar, &it)| format!("{:.1},{:.1} ", x(bar as f64 + 0.5), y(it)));
            writeln!(svg, r#"<polyline points="{}" {pen}/>"#, String::from_iter(points))?;
            if !name.is_empty() {
                let line = 40.0 + 15.0 * row as f64;
                writeln!(svg, r#"<path d="M{LEFT} {line}h28" {pen}/>"#)?;
                text(svg, (LEFT + 36.0, line + 4.0), "", name)?;
            }
        }
        Ok(())
    }
}

fn text(svg: &mut String, (x, y): (f64, f64), attributes: &str, text: &str) -> fmt::Result {
    let text = printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    writeln!(svg, r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{text}</text>"#)
}

/// The least of 1, 2 or 5 times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|it| it * power).find(|&it| it >= least).unwrap_or(10.0 * power)
}

/// A few round numbers between two others.
fn ticks(from: f64, to: f64) -> impl Iterator<Item = f64> {
    let step = round_step((to - from) / 8.0);
    let first = (from / step).ceil();
    (0..9).map(move |index| (first + f64::from(index)) * step + 0.0).filter(move |&it| it <= to)
}
