//! One cell as the value of a field.

use std::any::type_name;

use jiff::civil::{Date, DateTime};
use serde::de::{IntoDeserializer, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use super::Fault;
use crate::grid::Kind;
use crate::{Cell, is_one_of, same_name};

pub(super) struct Value<'a>(pub(super) Cell<'a>);

impl Value<'_> {
    fn text(&self) -> Result<&str, Fault> {
        Ok(if self.0.kind == Kind::Date { self.0.raw() } else { self.0.text()? })
    }

    /// Spreadsheets and pandas write 10 as `10.0` too.
    fn whole<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let fault = || self.0.expected("a whole number");
        let numeral = self.0.numeral()?.filter(|_| !self.0.is_percentage()).ok_or_else(fault)?;
        match (numeral.parse(), numeral.parse(), numeral.parse::<f64>()) {
            (Ok(unsigned), ..) => visitor.visit_u64(unsigned),
            (_, Ok(signed), _) => visitor.visit_i64(signed),
            (.., Ok(float)) if float.fract() == 0.0 && float.abs() < 9e15 => {
                visitor.visit_i64(float as i64)
            }
            _ => Err(fault().into()),
        }
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Value<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0.numeral()? {
            Some(numeral) if numeral.parse::<i64>().is_ok() => self.whole(visitor),
            Some(_) => self.deserialize_f64(visitor),
            None => self.deserialize_str(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_f64(self.0.number()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_bool(self.0.truth()?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        // A date asks for text as any string does, so only its type tells that it is one.
        if [type_name::<DateTime>(), type_name::<Date>()].contains(&type_name::<V::Value>()) {
            return visitor.visit_str(&self.0.date_time()?.to_string());
        }
        visitor.visit_str(self.text()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.0.is_missing() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let text = self.text()?;
        let alike = variants.iter().find(|it| !variants.contains(&text) && same_name(it, text));
        visitor.visit_enum(alike.copied().unwrap_or(text).into_deserializer())
    }

    forward!(whole: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    forward!(whole: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(deserialize_f64: deserialize_f32);
    forward!(deserialize_str: deserialize_string deserialize_char deserialize_identifier);

    forward_to_deserialize_any! {
        bytes byte_buf unit unit_struct seq tuple tuple_struct map struct ignored_any
    }
}

impl Cell<'_> {
    /// Yes or no, which may also be written as `true`, `y` or `1`, and so on.
    pub fn truth(&self) -> Result<bool, crate::FileError> {
        match self.text {
            text if is_one_of(text, &["yes", "true", "y", "t"]) || matches!(text, "1" | "1.0") => {
                Ok(true)
            }
            text if is_one_of(text, &["no", "false", "n", "f"]) || matches!(text, "0" | "0.0") => {
                Ok(false)
            }
            _ => Err(self.expected("yes or no")),
        }
    }
}
