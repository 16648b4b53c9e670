//! Lists and lengths of time, as parts of a sentence.

use sim_analysis::Scenario;
use sim_core::TimeUnit;
use sim_stats::figure;

/// The most items that a sentence names.
const MOST_NAMED: usize = 8;
const LONGEST_FIRST: [TimeUnit; 4] =
    [TimeUnit::Days, TimeUnit::Hours, TimeUnit::Minutes, TimeUnit::Seconds];

/// `a, b and c`, with a count in place of the end of a long list.
pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let mut named: Vec<_> = items.by_ref().take(MOST_NAMED).collect();
    named.extend(Some(items.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    match named.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => named.concat(),
    }
}

/// Such as `1.2 to 7.9`, to two digits of its width. It is rounded outwards, and so holds all that
/// the interval holds.
pub(crate) fn from_to([low, high]: [f64; 2]) -> String {
    let place = (high - low).log10().floor() as i32 - 1;
    let (unit, decimals) = (10_f64.powi(place), (-place).max(0) as usize);
    // Adding 0 makes -0 the same as 0.
    let [low, high] = [(low / unit).floor(), (high / unit).ceil()].map(|it| it * unit + 0.0);
    format!("{low:.decimals$} to {high:.decimals$}")
}

/// A stretch of time, with the scenario's unit if it has one.
pub(crate) fn span(time: f64, scenario: &Scenario) -> String {
    let unit = scenario.time_unit.as_ref().map(|unit| format!(" {unit}"));
    figure(time) + &unit.unwrap_or_default()
}

/// The model's unit, unless a time of this size would be a small fraction or thousands of it.
pub(crate) fn handy_unit(size: f64, unit: TimeUnit) -> TimeUnit {
    let fits = |handy: &TimeUnit| unit.to(*handy, size.abs()) >= 2.0;
    match size.abs() {
        // Such a time is all but none, and seconds would make it look like something.
        size if unit.to(TimeUnit::Seconds, size) < 1.0 || (0.5..1e3).contains(&size) => unit,
        _ => LONGEST_FIRST.into_iter().find(fits).unwrap_or(TimeUnit::Seconds),
    }
}

/// A length that someone chose, such as a target, in the unit that they would say it in.
pub(crate) fn length(time: f64, scenario: &Scenario) -> String {
    let (amount, unit) = match scenario.time_base().unit {
        None => (time, "time units"),
        Some(unit) => {
            let is_whole = |it: &TimeUnit| {
                let amount = unit.to(*it, time);
                amount > 0.5 && amount < 1e4 && (amount - amount.round()).abs() < 1e-9
            };
            let whole = LONGEST_FIRST.into_iter().find(is_whole);
            let handy = whole.unwrap_or_else(|| handy_unit(time, unit));
            (unit.to(handy, time), handy.name())
        }
    };
    let is_whole = (amount - amount.round()).abs() < 1e-9 * amount;
    match if is_whole { amount.round() } else { format!("{amount:.2e}").parse().unwrap_or(amount) }
    {
        1.0 => format!("1 {}", unit.trim_end_matches('s')),
        amount => format!("{} {unit}", grouped(&amount.to_string())),
    }
}

/// A number with commas between its thousands.
pub(crate) fn grouped(number: &str) -> String {
    let start = usize::from(number.starts_with('-'));
    let mut end = number.find(['.', 'e']).unwrap_or(number.len());
    let mut number = number.to_owned();
    while end > start + 3 {
        end -= 3;
        number.insert(end, ',');
    }
    number
}
