//! Percentages, which only a share can take: `90%` for a stay would mean 90% of something else.

use sim_table::{is_one_of, same_name, words};

use super::value::Value;

/// A parameter is a share if its name has one of these words.
const SHARES: &[&str] = &["share", "fraction", "proportion", "probability", "prob", "chance"];

pub(super) const ADVICE: &str = "a percentage sets only a parameter with `share`, `fraction`, \
    `proportion`, `probability` or `chance` in its name, so write the value itself";

/// The fraction that `value` stands for, if it is a percentage and `name` is that of a share.
pub(super) fn as_fraction(name: &str, value: &Value) -> Option<Value> {
    let (Value::Text(text) | Value::Typed(text)) = value else { return None };
    let fraction: f64 = format!("{}e-2", text.strip_suffix('%')?.trim_end()).parse().ok()?;
    let is_share = |word| is_one_of(word, SHARES);
    // `p` is the chance in `bernoulli(p=0.2)`.
    (same_name(name, "p") || words(name).any(is_share)).then_some(Value::Float(fraction))
}
