//! What a workbook's cell holds, as text.

use calamine::{DataRef, Style, XlsxCellFormula};

use crate::grid::Kind;

/// Functions that make a cell a summary when they range over its own column.
const SUMMARIES: &[&str] =
    &["SUM", "SUBTOTAL", "AVERAGE", "MEDIAN", "MIN", "MAX", "COUNT", "COUNTA", "STDEV", "STDEV.S"];

/// A `%` that is quoted or escaped is only a label, and does not scale the number.
pub(super) fn shows_a_percentage(style: &Style) -> bool {
    style.number_format.as_ref().is_some_and(|format| {
        format.format_code.replace("\\%", "").split('"').step_by(2).any(|part| part.contains('%'))
    })
}

pub(super) fn written(
    cell: XlsxCellFormula,
    is_percentage: bool,
    awaits_calculation: bool,
) -> (Kind, String) {
    let unusable = |what: &str| (Kind::Unusable, what.to_owned());
    if let Some(formula) = &cell.formula {
        if lacks_a_result(&cell.value, awaits_calculation) {
            return unusable(
                "a formula with no saved result; open the workbook, recalculate it and save it",
            );
        }
        if sums_up(formula, cell.pos.1) {
            return unusable("a formula that sums up its own column; remove the row");
        }
    }
    let number = |number: f64| {
        // Moving the point in the digits, unlike multiplying, makes 0.07 exactly 7%.
        let percent = is_percentage.then(|| format!("{number}e2").parse().ok()).flatten();
        (Kind::Number, percent.map_or_else(|| number.to_string(), |it: f64| format!("{it}%")))
    };
    match cell.value {
        DataRef::Int(whole) => number(whole as f64),
        DataRef::Float(float) => number(shown(float)),
        DataRef::Bool(truth) => (Kind::Text, truth.to_string()),
        DataRef::SharedString(text) => (Kind::Text, text.to_owned()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            (Kind::Text, text)
        }
        DataRef::DateTime(time) if time.as_f64() < 0.0 => unusable("a negative time"),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 2.0 => {
            let milliseconds = (time.as_f64() * 86_400_000.0).round() as u64;
            let (minutes, seconds) = (milliseconds / 60_000, (milliseconds % 60_000) as f64 / 1e3);
            let zero = if seconds < 10.0 { "0" } else { "" };
            (Kind::Text, format!("{}:{:02}:{zero}{seconds}", minutes / 60, minutes % 60))
        }
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
            let time = format!(" {hour:02}:{minute:02}:{second:02}.{milli:03}");
            let time = time.trim_end_matches(".000").trim_end_matches(" 00:00:00");
            (Kind::Date, format!("{year}-{month:02}-{day:02}{time}"))
        }
        DataRef::Error(error) => unusable(&format!("the spreadsheet error {error}")),
        DataRef::Empty => (Kind::Text, String::new()),
    }
}

/// A script that cannot calculate saves nothing for a formula, or else 0 and a request to calculate.
fn lacks_a_result(value: &DataRef, awaits_calculation: bool) -> bool {
    match value {
        DataRef::Empty => true,
        DataRef::Float(number) => awaits_calculation && *number == 0.0,
        DataRef::DateTime(time) => awaits_calculation && time.as_f64() == 0.0,
        DataRef::String(text) => awaits_calculation && matches!(&**text, "" | "0"),
        _ => false,
    }
}

/// Whether `formula` is such as `SUM(B2:B9)`, and stands in that same column, counted from 0.
fn sums_up(formula: &str, column: u32) -> bool {
    let is_in_column = |cell: &str| {
        let letters = cell.trim_end_matches(|c: char| c.is_ascii_digit()).trim_matches('$');
        let number = letters.chars().try_fold(0_u32, |number, letter| {
            number.checked_mul(26)?.checked_add(letter.to_digit(36)?.checked_sub(9)?)
        });
        number == column.checked_add(1)
    };
    let Some((name, arguments)) = formula.strip_suffix(')').and_then(|it| it.split_once('('))
    else {
        return false;
    };
    let range = arguments.rsplit(',').next().and_then(|last| last.split_once(':'));
    SUMMARIES.contains(&name.trim_start_matches("_xlfn."))
        && range.is_some_and(|(first, last)| is_in_column(first) && is_in_column(last))
}

/// A formula such as `=0.1*3*10` shows 3 and saves 3.0000000000000004, which is no count.
fn shown(number: f64) -> f64 {
    let whole = number.round();
    if (number - whole).abs() <= 4.0 * f64::EPSILON * whole.abs() { whole } else { number }
}
