//! Numbers and clock times as people write them.

/// A time or a duration, as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    /// A number that is not a clock time.
    Number(f64),
    /// The seconds in a clock time such as `8:30:00` or `2:15 PM`.
    Clock(f64),
    /// Two numbers such as `03:45`, which is 225: minutes if it is `h:mm`, and seconds if `mm:ss`.
    Pair(f64),
}

/// The mark before a fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

/// What a text means under each decimal mark, spelt as Rust reads it.
pub(crate) enum Reading {
    NoNumber,
    /// The same under both.
    Unambiguous(String),
    /// A number under one mark alone.
    Only(Mark, String),
    /// Such as `1,234`, which is a fraction under `mark` and a whole number under the other.
    Either {
        mark: Mark,
        fraction: String,
        whole: String,
    },
}

pub(crate) fn read(text: &str) -> Reading {
    match (spell(text, Mark::Point), spell(text, Mark::Comma)) {
        (None, None) => Reading::NoNumber,
        (Some(number), None) => Reading::Only(Mark::Point, number),
        (None, Some(number)) => Reading::Only(Mark::Comma, number),
        (Some(point), Some(comma)) if point == comma => Reading::Unambiguous(point),
        (Some(fraction), Some(whole)) if text.contains('.') => {
            Reading::Either { mark: Mark::Point, fraction, whole }
        }
        (Some(whole), Some(fraction)) => Reading::Either { mark: Mark::Comma, fraction, whole },
    }
}

fn spell(text: &str, mark: Mark) -> Option<String> {
    let (decimal, thousands) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (sign, text) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (text, exponent) = match (text.strip_suffix('%'), text.split_once(['e', 'E'])) {
        (Some(percent), _) => (percent.trim_end(), Some(-2)),
        (None, Some((text, exponent))) => (text, Some(exponent.parse::<i32>().ok()?)),
        (None, None) => (text, None),
    };
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let is_gap = |c| c == thousands || matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’');
    if let Some((first, rest)) = whole.split_once(is_gap) {
        let starts_well = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if exponent.is_some() || !starts_well || rest.split(is_gap).any(|group| group.len() != 3) {
            return None;
        }
    }
    let mut number = format!("{sign}{}", whole.replace(is_gap, ""));
    let digits = &number[sign.len()..];
    if !(is_digits(digits) && is_digits(fraction)) || digits.len() + fraction.len() == 0 {
        return None;
    }
    if digits.is_empty() {
        number.push('0');
    }
    if !fraction.is_empty() {
        number.extend([".", fraction]);
    }
    number.extend(exponent.map(|exponent| format!("e{exponent}")));
    Some(number)
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `H:MM:SS`, a time with AM or PM, or two numbers such as `03:45`. Any number of hours will do.
pub(crate) fn clock(text: &str) -> Option<Time> {
    let half = |suffix, hours| {
        let (rest, end) = text.split_at_checked(text.len().checked_sub(2)?)?;
        end.eq_ignore_ascii_case(suffix).then(|| (rest.trim_end(), Some(hours)))
    };
    let (text, half) = half("am", 0).or_else(|| half("pm", 12)).unwrap_or((text, None));
    let mut parts = text.splitn(3, ':');
    let first: u32 = parts.next().filter(|first| is_digits(first))?.parse().ok()?;
    let first = match half {
        Some(half) => (1..=12).contains(&first).then_some(first % 12 + half)?,
        None => first,
    };
    let below_60 = |text: &str| {
        let number = text.parse().or_else(|_| text.replace(',', ".").parse());
        number.ok().filter(|x: &f64| (0.0..60.0).contains(x))
    };
    let second = parts.next().or(half.map(|_| "00"))?;
    let sixtieths = f64::from(first) * 60.0 + below_60(second)?;
    match (second.split(['.', ',']).next()?.len(), parts.next(), half) {
        (2, None, None) => Some(Time::Pair(sixtieths)),
        (2, seconds, _) if second.len() == 2 => {
            Some(Time::Clock(sixtieths * 60.0 + seconds.map_or(Some(0.0), below_60)?))
        }
        _ => None,
    }
}

/// Two times with a dash between them. An AM or PM after the second goes for both.
pub(crate) fn period(text: &str) -> Option<(Time, Time)> {
    const HALF_DAY: f64 = 43_200.0;
    let (from, to) = text.split_once(['-', '–', '—']).or_else(|| text.split_once(" to "))?;
    let time = |text: &str| {
        let text = text.trim();
        // `0800` is a time of day without its colon.
        let is_plain = is_digits(text) && !(text.len() == 4 && text.starts_with('0'));
        let number = || Some(Time::Number(text.parse::<u32>().ok().filter(|_| is_plain)?.into()));
        let noon = text.eq_ignore_ascii_case("noon").then_some(Time::Clock(HALF_DAY));
        let midnight = text.eq_ignore_ascii_case("midnight").then_some(Time::Clock(0.0));
        clock(text).or(noon).or(midnight).or_else(number)
    };
    let (start, end) = (time(from)?, time(to)?);
    let (seconds, end) = match (start, end) {
        _ if !to.ends_with(['m', 'M']) => return Some((start, end)),
        (Time::Number(hours @ 1.0..=12.0), Time::Clock(end)) => (hours * 3600.0, end),
        (Time::Pair(minutes @ 60.0..780.0), Time::Clock(end)) => (minutes * 60.0, end),
        _ => return Some((start, end)),
    };
    let length = HALF_DAY - (seconds - end).rem_euclid(HALF_DAY);
    Some((Time::Clock((end - length).rem_euclid(2.0 * HALF_DAY)), Time::Clock(end)))
}
