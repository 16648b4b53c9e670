//! A distribution as it is written, in text or as a table, before it is checked.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::DistError;

pub(super) enum Value {
    Number(f64),
    Text(String),
    List(Vec<Value>),
    Call(Box<Call>),
}

/// `name(1, key=2).modifier(3)`, or a table, whose name is its `type` or else empty.
#[derive(Default)]
pub(super) struct Call {
    pub(super) name: String,
    pub(super) unnamed: Vec<Value>,
    pub(super) named: Vec<(String, Value)>,
    pub(super) modifiers: Vec<Call>,
}

/// Reads a [`Value`] and builds from it inside the visitor, where a format can still tell the
/// place of an error.
pub(super) fn deserialize_with<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    build: fn(Value) -> Result<T, DistError>,
) -> Result<T, D::Error> {
    deserializer.deserialize_any(Reader(build))
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_with(deserializer, Ok)
    }
}

struct Reader<T>(fn(Value) -> Result<T, DistError>);

impl<T> Reader<T> {
    fn build<E: de::Error>(self, value: Value) -> Result<T, E> {
        self.0(value).map_err(E::custom)
    }
}

impl<'de, T> Visitor<'de> for Reader<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or a distribution such as \"exponential(mean=3)\"")
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        self.build(Value::Number(number))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_f64(number as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        self.build(Value::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<T, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        self.build(Value::List(items.collect::<Result<_, _>>()?))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<T, A::Error> {
        let mut call = Call::default();
        while let Some(key) = entries.next_key::<String>()? {
            if key.eq_ignore_ascii_case("type") && call.name.is_empty() {
                call.name = entries.next_value()?;
            } else {
                call.named.push((key, entries.next_value()?));
            }
        }
        self.build(Value::Call(Box::new(call)))
    }
}
