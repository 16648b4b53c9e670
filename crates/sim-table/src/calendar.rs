//! Tells whether a text names a day.

use crate::layout::words;

const DAYS: [&str; 7] =
    ["mondays", "tuesdays", "wednesdays", "thursdays", "fridays", "saturdays", "sundays"];
const KINDS_OF_DAY: [&str; 6] =
    ["weekday", "weekdays", "weekend", "weekends", "holiday", "holidays"];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Whether `text` has a day of the week or a date in it, such as `Mon-Fri`, `4 Jan` or `Day 2`.
pub fn names_a_day(text: &str) -> bool {
    let has_digits = text.contains(|c: char| c.is_ascii_digit());
    let is_day = |word: &str| {
        shortens(word, &DAYS)
            || KINDS_OF_DAY.iter().any(|kind| kind.eq_ignore_ascii_case(word))
            || has_digits && (shortens(word, &MONTHS) || word.eq_ignore_ascii_case("day"))
    };
    words(text).any(is_day) || starts_with_a_date(text)
}

pub(crate) fn is_weekday(word: &str) -> bool {
    shortens(word, &DAYS)
}

/// The month's number, from 1.
pub(crate) fn month_named(word: &str) -> Option<i16> {
    (1..).zip(MONTHS).find(|(_, name)| shortens(word, &[name])).map(|(number, _)| number)
}

/// Whether `word` is three letters or more from the start of one of `names`.
fn shortens(word: &str, names: &[&str]) -> bool {
    let starts =
        |name: &&str| name.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
    word.len() >= 3 && names.iter().any(starts)
}

fn starts_with_a_date(text: &str) -> bool {
    let date = text.split([' ', 'T']).next().unwrap_or_default();
    let digits =
        |part: &str| if part.bytes().all(|it| it.is_ascii_digit()) { part.len() } else { 0 };
    let mut parts = date.split(['-', '/', '.']).map(digits);
    matches!(
        [(); 4].map(|()| parts.next()),
        [Some(4), Some(1 | 2), Some(1 | 2), None] | [Some(1 | 2), Some(1 | 2), Some(2 | 4), None]
    )
}
