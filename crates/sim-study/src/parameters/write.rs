//! Turns a model's parameters into a tree. `serde_json` would lose an infinite default.

use std::alloc::Layout;
use std::any::type_name;

use serde::de::value::Error;
use serde::ser::{self, Serialize, Serializer};

use super::value::{Table, Value};

pub(crate) fn to_value(value: &(impl Serialize + ?Sized)) -> Result<Value, Error> {
    value.serialize(Writer(Layout::for_value(value)))
}

/// Holds the size and alignment of what it writes.
struct Writer(Layout);

/// A list or a table that is being written, and the variant that it belongs to, if any.
#[derive(Default)]
struct Parts {
    variant: Option<&'static str>,
    items: Vec<Value>,
    table: Table,
    key: String,
    /// How many bytes of a struct, padding aside, are in none of the fields written so far.
    unwritten: usize,
}

impl Parts {
    fn of(variant: &'static str) -> Self {
        Self { variant: Some(variant), ..Self::default() }
    }
}

fn tagged(variant: Option<&str>, value: Value) -> Result<Value, Error> {
    Ok(match variant {
        Some(variant) => Value::Table(Table::of(variant.to_owned(), value)),
        None => value,
    })
}

fn integer(value: impl TryInto<i64> + ToString + Copy) -> Value {
    value.try_into().map_or_else(|_| Value::Text(value.to_string()), Value::Integer)
}

/// Defines methods of a serializer, each from the arguments that it uses.
macro_rules! methods {
    ($output:ty: $($name:ident($($argument:tt: $type:ty),*) => $value:expr;)*) => {$(
        fn $name(self, $($argument: $type),*) -> Result<$output, Error> {
            Ok($value)
        }
    )*};
}

impl Serializer for Writer {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    methods! { Value:
        serialize_bool(value: bool) => Value::Bool(value);
        serialize_i8(value: i8) => integer(value);
        serialize_i16(value: i16) => integer(value);
        serialize_i32(value: i32) => integer(value);
        serialize_i64(value: i64) => integer(value);
        serialize_i128(value: i128) => integer(value);
        serialize_u8(value: u8) => integer(value);
        serialize_u16(value: u16) => integer(value);
        serialize_u32(value: u32) => integer(value);
        serialize_u64(value: u64) => integer(value);
        serialize_u128(value: u128) => integer(value);
        // By way of its digits, so that 0.1 does not become 0.10000000149.
        serialize_f32(it: f32) => Value::Float(it.to_string().parse().unwrap_or(it.into()));
        serialize_f64(value: f64) => Value::Float(value);
        serialize_char(value: char) => Value::Text(value.into());
        serialize_str(value: &str) => Value::Text(value.into());
        serialize_bytes(value: &[u8]) => Value::List(value.iter().copied().map(integer).collect());
        serialize_none() => Value::None;
        serialize_unit() => Value::None;
        serialize_unit_struct(_: &str) => Value::None;
        serialize_unit_variant(_: &str, _: u32, variant: &str) => Value::Text(variant.into());
    }

    methods! { Parts:
        serialize_seq(_: Option<usize>) => Parts::default();
        serialize_map(_: Option<usize>) => Parts::default();
        serialize_tuple(_: usize) => Parts::default();
        serialize_tuple_struct(_: &str, _: usize) => Parts::default();
        serialize_tuple_variant(_: &str, _: u32, name: &'static str, _: usize) => Parts::of(name);
        serialize_struct_variant(_: &str, _: u32, name: &'static str, _: usize) => Parts::of(name);
    }

    /// Serde says nothing of a field that it skips, but that field takes up room.
    fn serialize_struct(self, _: &str, _: usize) -> Result<Parts, Error> {
        let most_padding = self.0.align() - 1;
        Ok(Parts { unwritten: self.0.size().saturating_sub(most_padding), ..Parts::default() })
    }

    /// A hash set's order must not reach a study's description. Only its type tells it from a list.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Value, Error> {
        let mut items: Vec<_> =
            items.into_iter().map(|it| to_value(&it)).collect::<Result<_, _>>()?;
        let collection = type_name::<I>().split('<').next().unwrap_or_default();
        if collection.contains("::hash::") || collection.ends_with("HashSet") {
            let number = |item: &Value| if let Value::Integer(it) = *item { it } else { 0 };
            items.sort_by_cached_key(|item| (number(item), item.to_string()));
        }
        Ok(Value::List(items))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value, Error> {
        to_value(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<Value, Error> {
        to_value(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<Value, Error> {
        tagged(Some(variant), to_value(value)?)
    }
}

macro_rules! lists {
    ($($kind:ident::$method:ident),*) => {$(
        impl ser::$kind for Parts {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
                to_value(item).map(|item| self.items.push(item))
            }

            fn end(self) -> Result<Value, Error> {
                tagged(self.variant, Value::List(self.items))
            }
        }
    )*};
}

lists!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

macro_rules! structs {
    ($($kind:ident),*) => {$(
        impl ser::$kind for Parts {
            type Ok = Value;
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Result<(), Error> {
                self.unwritten = self.unwritten.saturating_sub(size_of_val(value));
                to_value(value).map(|value| _ = self.table.insert(key.to_owned(), value))
            }

            fn skip_field(&mut self, key: &str) -> Result<(), Error> {
                self.table.insert(key.to_owned(), Value::Omitted);
                Ok(())
            }

            fn end(mut self) -> Result<Value, Error> {
                self.table.is_partial = self.unwritten > 0;
                tagged(self.variant, Value::Table(self.table))
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Parts {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        to_value(key).map(|key| self.key = key.to_string())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        to_value(value).map(|value| _ = self.table.insert(std::mem::take(&mut self.key), value))
    }

    /// A hash map's order must not reach a study's description.
    fn end(mut self) -> Result<Value, Error> {
        self.table.sort_keys();
        Ok(Value::Table(self.table))
    }
}
