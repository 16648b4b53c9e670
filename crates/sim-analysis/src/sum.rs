//! Sums of outputs and parameters, such as `3*doctors + nurses`, and limits on them.
//!
//! A name may hold spaces, signs and brackets, so text is read against the names that exist, and
//! the longest reading of each term wins.

use crate::OutputError;

/// The most signs that one term may hold, beside those in brackets.
const MOST_SIGNS_IN_A_TERM: usize = 8;
const LONGEST_TEXT: usize = 10_000;
/// Two exact sums are equal if they differ by less than this share of their size.
pub(crate) const ROUNDING: f64 = 1e-10;

/// What a name in a sum stands for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Name {
    Parameter(String),
    /// With its value in a run that does not have it.
    Output(String, f64),
}

/// What a part of a sum stands for, if it is no plain number.
pub(crate) enum Word {
    Name(Name),
    /// A length such as `4h`, in the model's unit.
    Length(f64),
}

/// Looks up a word. It fails for one that could be either of two things.
pub(crate) type Names<'a> = &'a dyn Fn(&str) -> Result<Option<Word>, OutputError>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sum {
    pub(crate) constant: f64,
    pub(crate) terms: Vec<(f64, Name)>,
}

pub(crate) fn malformed(text: &str, fault: &'static str) -> OutputError {
    OutputError::Malformed { text: format!("{:.80}", text.trim()), fault }
}

/// The places of the `marks` that are in no brackets.
fn places<'a>(text: &'a str, marks: &'a [char]) -> impl Iterator<Item = usize> + 'a {
    let mut depth = 0_usize;
    text.char_indices().filter_map(move |(at, letter)| {
        depth += usize::from(matches!(letter, '[' | '('));
        depth = depth.saturating_sub(usize::from(matches!(letter, ']' | ')')));
        (depth == 0 && marks.contains(&letter)).then_some(at)
    })
}

fn number(text: &str) -> Option<f64> {
    let number = match text.strip_suffix('%') {
        Some(percent) => format!("{}e-2", percent.trim_end()).parse(),
        None => text.parse(),
    };
    number.ok().filter(|number: &f64| number.is_finite())
}

/// A product of numbers and at most one name.
fn term(text: &str, names: Names<'_>) -> Result<(f64, Option<Name>), OutputError> {
    let text = text.trim();
    if let Some(number) = number(text) {
        return Ok((number, None));
    }
    match names(text)? {
        Some(Word::Name(name)) => return Ok((1.0, Some(name))),
        Some(Word::Length(time)) => return Ok((time, None)),
        None => {}
    }
    let signs = Vec::from_iter(places(text, &['*', '/']));
    let is_number = |part: &str| number(part.trim()).is_some();
    // Numbers are taken off the ends, since the name between them may hold these signs too.
    let at = match (signs.first(), signs.last()) {
        _ if signs.len() > MOST_SIGNS_IN_A_TERM => return Err(malformed(text, "it is too long")),
        (_, Some(&last)) if is_number(&text[last + 1..]) => last,
        (Some(&first), _) => first,
        _ if text.is_empty() => return Err(malformed(text, "a name or a number is missing")),
        _ => return Err(OutputError::Unknown { name: text.to_owned(), nearest: None }),
    };
    match (term(&text[..at], names)?, &text[at..=at], term(&text[at + 1..], names)?) {
        ((a, name), "*", (b, None)) | ((a, None), "*", (b, name)) => Ok((a * b, name)),
        ((a, name), "/", (b, None)) if b != 0.0 => Ok((a / b, name)),
        _ => Err(malformed(
            text,
            "a name can only be multiplied or divided by a number; give the model an output for \
             anything else",
        )),
    }
}

impl Sum {
    pub(crate) fn of(name: Name) -> Self {
        Self { constant: 0.0, terms: vec![(1.0, name)] }
    }

    pub(crate) fn parse(text: &str, names: Names<'_>) -> Result<Self, OutputError> {
        if text.len() > LONGEST_TEXT {
            return Err(malformed(text, "it is too long"));
        }
        let (mut sum, mut rest) = (Self::default(), text.trim());
        loop {
            let mut sign = 1.0;
            while rest.starts_with(['+', '-']) && names(rest)?.is_none() {
                sign *= if rest.starts_with('-') { -1.0 } else { 1.0 };
                rest = rest[1..].trim_start();
            }
            let ends = places(rest, &['+', '-']).chain([rest.len()]).take(MOST_SIGNS_IN_A_TERM + 1);
            let mut readings = Vec::from_iter(ends.map(|end| (end, term(&rest[..end], names))));
            // With no reading, the fault is that of the term up to a sign that stands apart.
            let is_apart = |end: usize| end == rest.len() || rest[..end].ends_with(' ');
            let chosen = (readings.iter().rposition(|it| it.1.is_ok()))
                .or_else(|| readings.iter().position(|it| is_apart(it.0)));
            let (end, reading) = readings.swap_remove(chosen.unwrap_or(0));
            match reading {
                Ok((factor, Some(name))) => sum.terms.push((sign * factor, name)),
                Ok((number, None)) => sum.constant += sign * number,
                Err(OutputError::Malformed { fault, .. }) => return Err(malformed(text, fault)),
                Err(error) => return Err(error),
            }
            rest = &rest[end..];
            if rest.is_empty() {
                return Ok(sum);
            }
        }
    }

    /// Whether it has no output, and so is known without a run.
    pub(crate) fn is_exact(&self) -> bool {
        self.terms.iter().all(|term| matches!(term.1, Name::Parameter(_)))
    }

    /// Fails if it is only a number.
    pub(crate) fn named(self, text: &str) -> Result<Self, OutputError> {
        let fault = "it names no output and no parameter";
        if self.terms.is_empty() { Err(malformed(text, fault)) } else { Ok(self) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Relation {
    AtMost,
    Below,
    AtLeast,
    Above,
    Equal,
}

/// A sum, and the bound that its mean must keep to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Requirement {
    /// The name of the sum.
    pub(crate) figure: String,
    pub(crate) sum: Sum,
    pub(crate) relation: Relation,
    pub(crate) bound: f64,
}

/// The two sides of a requirement, and what is between them.
pub(crate) fn sides(text: &str) -> Result<(&str, Relation, &str), OutputError> {
    use Relation::*;
    const SIGNS: [(&str, Relation); 8] = [
        ("<=", AtMost),
        (">=", AtLeast),
        ("≤", AtMost),
        ("≥", AtLeast),
        ("<", Below),
        (">", Above),
        ("==", Equal),
        ("=", Equal),
    ];
    let starts = Vec::from_iter(places(text, &['<', '>', '=', '≤', '≥']));
    let found = SIGNS.into_iter().find_map(|(sign, relation)| {
        let mut found = starts.iter().filter(|&&at| text[at..].starts_with(sign));
        let (&at, is_alone) = (found.next()?, found.next().is_none());
        Some((text[..at].trim(), relation, text[at + sign.len()..].trim(), is_alone))
    });
    match found {
        Some((.., false)) => Err(malformed(text, "it has two bounds; give each as a requirement")),
        Some((left, relation, right, _)) if !left.is_empty() && !right.is_empty() => {
            Ok((left, relation, right))
        }
        _ => Err(malformed(text, "a requirement is written as `wait.mean<=5` or `share>=95%`")),
    }
}

impl Requirement {
    pub(crate) fn parse(text: &str, names: Names<'_>) -> Result<Self, OutputError> {
        use Relation::*;
        let (left, relation, right) = sides(text)?;
        let (mut sum, other) = (Sum::parse(left, names)?, Sum::parse(right, names)?);
        let (figure, sum, relation, bound) = if other.terms.is_empty() {
            (left.to_owned(), sum, relation, other.constant)
        } else if sum.terms.is_empty() {
            let turned = match relation {
                AtMost => AtLeast,
                Below => Above,
                AtLeast => AtMost,
                Above => Below,
                Equal => Equal,
            };
            (right.to_owned(), other, turned, sum.constant)
        } else {
            sum.constant -= other.constant;
            sum.terms.extend(other.terms.into_iter().map(|(factor, name)| (-factor, name)));
            (format!("{left} - ({right})"), sum, relation, 0.0)
        };
        if relation == Equal && !sum.is_exact() {
            let fault = "runs cannot show that an output equals a number; use `<=` or `>=`";
            return Err(malformed(text, fault));
        }
        Ok(Self { figure, sum: sum.named(text)?, relation, bound })
    }

    /// 1 if the sum must be low, and -1 if it must be high.
    pub(crate) fn sign(&self) -> f64 {
        if matches!(self.relation, Relation::AtLeast | Relation::Above) { -1.0 } else { 1.0 }
    }

    /// How far `value` is on the wrong side of the bound.
    pub(crate) fn excess(&self, value: f64) -> f64 {
        self.sign() * (value - self.bound)
    }

    /// Whether a value that is known exactly meets it.
    pub(crate) fn holds(&self, value: f64) -> bool {
        let (excess, rounding) = (self.excess(value), ROUNDING * self.bound.abs().max(1.0));
        match self.relation {
            Relation::AtMost | Relation::AtLeast => excess <= rounding,
            Relation::Below | Relation::Above => excess < -rounding,
            Relation::Equal => excess.abs() <= rounding,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(name: &str) -> Result<Option<Word>, OutputError> {
        let known = ["a", "b", "follow-up", "km/h", "x.mean[2027-01-04]", "day ward[Mon 22:00]"];
        Ok(known.contains(&name).then(|| Word::Name(Name::Parameter(name.to_owned()))))
    }

    fn read(text: &str) -> String {
        Sum::parse(text, &names).map_or_else(
            |error| error.to_string(),
            |sum| {
                let terms = sum.terms.iter().map(|(factor, name)| match name {
                    Name::Parameter(name) | Name::Output(name, _) => format!(" {factor}×{name}"),
                });
                sum.constant.to_string() + &String::from_iter(terms)
            },
        )
    }

    #[test]
    fn a_name_may_hold_what_would_otherwise_be_a_sign() {
        assert_eq!(read("3*a+b - 2"), "-2 3×a 1×b");
        assert_eq!(read("-a-b/4"), "0 -1×a -0.25×b");
        assert_eq!(read("1e-3*follow-up-a + 50%"), "0.5 0.001×follow-up -1×a");
        assert_eq!(read("2*km/h/8"), "0 0.25×km/h");
        assert_eq!(read("a + -2*b"), "0 1×a -2×b");
        assert_eq!(
            read("x.mean[2027-01-04]-day ward[Mon 22:00] * 2"),
            "0 1×x.mean[2027-01-04] -2×day ward[Mon 22:00]"
        );
    }

    #[test]
    fn what_is_no_sum_is_refused_by_its_cause() {
        assert!(read("a*b").contains("multiplied or divided by a number"));
        assert!(read("a/0").contains("multiplied or divided by a number"));
        assert!(read("a +").contains("`a +`: a name or a number is missing"));
        assert_eq!(read("a + folow-up + b"), "there is no output `folow-up`");
    }

    #[test]
    fn a_requirement_is_read_from_either_side() {
        let holds = |text, value| Requirement::parse(text, &names).unwrap().holds(value);
        assert!(holds("a>=95%", 0.95) && !holds("a>95%", 0.95) && !holds("95% <= a", 0.94));
        assert!(holds("a + b = 0.3", 0.1 + 0.2) && !holds("a + b == 0.3", 0.31));
        // The value is that of the left less the right.
        assert!(holds("a < b", -1.0) && !holds("a < b", 0.0));
        assert!(
            ["a", "<=3", "1<=2", "1<=a<=2"]
                .iter()
                .all(|it| Requirement::parse(it, &names).is_err())
        );
    }
}
