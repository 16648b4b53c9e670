//! Turns a tree into a model's parameters, reading what was typed as the type of its field.

use serde::de::value::{Error, MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde_path_to_error::Segment;
use sim_table::same_name;

use super::percent;
use super::value::{Table, Value};

/// A value that its field does not take.
pub(crate) struct ValueError {
    /// Where it is. This is empty if serde cannot tell.
    pub(crate) path: Vec<String>,
    pub(crate) message: String,
}

pub(crate) fn from_value<P: DeserializeOwned>(value: Value) -> Result<P, ValueError> {
    serde_path_to_error::deserialize(Reader(value)).map_err(|error| {
        let path = error.path().iter().map_while(|segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
            Segment::Unknown => None,
        });
        ValueError { path: path.collect(), message: error.inner().to_string() }
    })
}

struct Reader(Value);

impl IntoDeserializer<'_, Error> for Reader {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn entries<'de>(
    table: Table,
) -> MapDeserializer<'de, impl Iterator<Item = (Reader, Reader)>, Error> {
    let present = table.into_iter().filter(|entry| entry.1 != Value::Omitted);
    MapDeserializer::new(present.map(|(key, value)| (Reader(Value::Text(key)), Reader(value))))
}

impl Reader {
    fn text(&self) -> Option<&str> {
        match &self.0 {
            Value::Text(text) | Value::Typed(text) => Some(text),
            _ => None,
        }
    }

    fn expanded(self) -> Result<Self, Error> {
        self.0.expand().map(Self).map_err(Error::custom)
    }

    fn expected(&self, what: impl std::fmt::Display) -> Error {
        match self.text() {
            Some("") => Error::custom(format_args!("expected {what}, but found nothing")),
            Some(text) if text.ends_with('%') => Error::custom(format_args!(
                "expected {what}, but found `{text}`; {}",
                percent::ADVICE
            )),
            _ => Error::custom(format_args!("expected {what}, but found `{}`", self.0)),
        }
    }

    fn float(&self) -> Option<f64> {
        match self.0 {
            Value::Float(number) => Some(number),
            Value::Integer(number) => Some(number as f64),
            _ => self.text()?.parse().ok().filter(|number: &f64| !number.is_nan()),
        }
    }

    /// A spreadsheet may write 2 as 2.0, but 2.5 is not a count.
    fn integer<T: TryFrom<i128> + std::str::FromStr>(&self) -> Option<T> {
        let whole = || self.float().filter(|it| it.fract() == 0.0 && it.abs() <= 2f64.powi(53));
        match self.0 {
            Value::Integer(number) => i128::from(number).try_into().ok(),
            _ => (self.text().and_then(|text| text.parse().ok()))
                .or_else(|| (whole()? as i128).try_into().ok()),
        }
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit(self.integer().ok_or_else(|| match (<$type>::MIN, <$type>::MAX) {
                _ if self.float().is_none_or(|it| it.fract() != 0.0) => self.expected("a whole number"),
                (0, _) if self.float() < Some(0.0) => self.expected("a whole number, 0 or more"),
                (min, max) => self.expected(format_args!("a whole number from {min} to {max}")),
            })?)
        }
    )*};
}

macro_rules! same_as {
    ($($method:ident($($type:ty),*) => $other:ident;)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $type,)* visitor: V) -> Result<V::Value, Error> {
            self.$other(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.expanded()?.0 {
            Value::None | Value::Omitted => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Integer(value) => visitor.visit_i64(value),
            Value::Float(value) => visitor.visit_f64(value),
            Value::Text(text) => visitor.visit_string(text),
            Value::List(items) => {
                SeqDeserializer::new(items.into_iter().map(Self)).deserialize_any(visitor)
            }
            Value::Table(table) => entries(table).deserialize_any(visitor),
            typed @ Value::Typed(_) => {
                let typed = Self(typed);
                let text = typed.text().unwrap_or_default();
                match (typed.integer(), typed.float(), text.to_lowercase().parse()) {
                    (Some(whole), ..) => visitor.visit_i64(whole),
                    (_, Some(number), _) => visitor.visit_f64(number),
                    (.., Ok(truth)) => visitor.visit_bool(truth),
                    _ => visitor.visit_str(text),
                }
            }
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &*self.0.to_string().to_lowercase() {
            "true" | "yes" | "1" => visitor.visit_bool(true),
            "false" | "no" | "0" => visitor.visit_bool(false),
            _ => Err(self.expected("true or false")),
        }
    }

    integers!(
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128,
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_u128 visit_u128 u128
    );

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let has_comma = self.text().is_some_and(|text| text.contains(','));
        let what = if has_comma { "a number, with a point for decimals" } else { "a number" };
        visitor.visit_f64(self.float().ok_or_else(|| self.expected(what))?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.float().is_some_and(|it| it.is_finite() && (it as f32).is_infinite()) {
            return Err(self.expected("a number of single precision"));
        }
        self.deserialize_f64(visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::None | Value::List(_) | Value::Table(_) => Err(self.expected("text")),
            value => visitor.visit_string(value.to_string()),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.0 {
            Value::None => visitor.visit_none(),
            Value::Typed(text) if matches!(&*text.to_lowercase(), "" | "none") => {
                visitor.visit_none()
            }
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.expanded()? {
            list @ Self(Value::List(_)) => list.deserialize_any(visitor),
            other => Err(other.expected("a list such as `[1, 2]`")),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.expanded()? {
            table @ Self(Value::Table(_)) => table.deserialize_any(visitor),
            other => Err(other.expected("a table such as `{ key = 1 }`")),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.expanded()? {
            Self(Value::Table(table)) if table.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(table)))
            }
            other => {
                let (text, known) = (other.0.to_string(), || variants.iter());
                let variant = known().find(|&&it| it == text);
                let variant = variant.or_else(|| known().find(|it| same_name(it, &text)));
                let unknown = || other.expected(format_args!("one of {}", variants.join(", ")));
                visitor.visit_enum(variant.ok_or_else(unknown)?.into_deserializer())
            }
        }
    }

    same_as! {
        deserialize_char() => deserialize_string;
        deserialize_str() => deserialize_string;
        deserialize_identifier() => deserialize_string;
        deserialize_tuple(usize) => deserialize_seq;
        deserialize_tuple_struct(&str, usize) => deserialize_seq;
        deserialize_struct(&str, &[&str]) => deserialize_map;
    }

    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct ignored_any);
}
