//! A table's rows as serde structs.

mod value;

use std::fmt::Display;
use std::path::Path;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use self::value::Value;
use crate::dates::order_in;
use crate::layout::same_letters;
use crate::{Cell, Column, FileError, Layout, Problem, Row, Table};

/// Reads each row of a file as a `T`, whose fields take the columns of their names.
pub fn read_rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, FileError> {
    let fields = match T::deserialize(Probe) {
        Err(Fault::Fields(fields)) => Some(fields),
        _ => None,
    };
    let table = match Table::read(path, fields.map_or(Layout::Any, Layout::With)) {
        Err(error) if matches!(error.problem(), Problem::NoRows) => return Ok(Vec::new()),
        table => table?,
    };
    let (columns, absent) = match fields {
        Some(fields) => columns_of(&table, fields)?,
        None => (every_column(&table)?, Vec::new()),
    };
    let read = |row: Row, absent: Option<&'static str>| {
        let cells = columns.iter().map(|&(name, column)| (name, row.cell(column)));
        // With its blank cells left out, a struct gives `None` or a default, or names the field.
        let cells = cells.filter(|(_, cell)| !cell.is_empty());
        T::deserialize(de::value::MapAccessDeserializer::new(Cells { cells, absent, next: None }))
    };
    let no_column = |name| table.no_column(name);
    let locate = |row: Row, fault| match fault {
        Fault::InCell(error) => error,
        Fault::Missing(field) => match columns.iter().find(|it| it.0 == field) {
            Some((_, column)) => row.cell(column).expected("a value"),
            None => no_column(field),
        },
        other => row.place().refuse(other),
    };
    // serde takes an `Option` with no column for `None`, which would hide a mistyped heading.
    for (row, &field) in table.rows().take(1).flat_map(|row| absent.iter().map(move |it| (row, it)))
    {
        if let Err(Fault::OptionWithNoColumn) = read(row, Some(field))
            && !is_alias::<T>(field, &columns)
        {
            return Err(no_column(field));
        }
    }
    table.rows().map(|row| read(row, None).map_err(|fault| locate(row, fault))).collect()
}

type Named<'a> = Vec<(&'a str, &'a Column)>;

/// Each field's column, and the fields that have none.
fn columns_of<'a>(
    table: &'a Table,
    fields: &[&'static str],
) -> Result<(Named<'a>, Vec<&'static str>), FileError> {
    let (mut columns, mut absent) = (Named::new(), Vec::new());
    for &field in fields {
        // Other brackets may hold a unit, which a field has to name, as `stay_hours` does.
        let fits = |column: &&Column| match column.brackets() {
            Some((name, inside)) if order_in(inside).is_some() => same_letters(name, field),
            _ => same_letters(column.heading(), field) && !column.is_commented_out(),
        };
        let mut found = Vec::from_iter(table.columns().iter().filter(fits));
        if found.iter().any(|column| column.heading() == field) {
            found.retain(|column| column.heading() == field);
        }
        match found[..] {
            [] => absent.push(field),
            [column] if columns.iter().any(|it| it.1.index == column.index) => {}
            [column] => columns.push((field, column)),
            _ => return Err(table.several_columns(&found)),
        }
    }
    Ok((columns, absent))
}

/// For a map, which takes the headings as they are.
fn every_column(table: &Table) -> Result<Named<'_>, FileError> {
    let mut columns = Vec::from_iter(table.columns().iter().filter(|it| !it.is_commented_out()));
    let named = columns.iter().map(|&column| (column.heading(), column)).collect();
    columns.sort_by_key(|column| column.heading());
    let repeated = columns.windows(2).find(|pair| pair[0].heading() == pair[1].heading());
    repeated.map_or(Ok(named), |pair| Err(table.several_columns(pair)))
}

/// Whether `field` is another name of one that has a column, which serde lists as fields too.
fn is_alias<T: DeserializeOwned>(field: &str, columns: &Named) -> bool {
    columns.iter().any(|&(name, _)| {
        let both = de::value::MapDeserializer::new([(field, Probe), (name, Probe)].into_iter());
        matches!(T::deserialize(both), Err(Fault::Duplicate))
    })
}

/// What stops a row from being read, before it has a place.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("{0}")]
    Other(String),
    #[error(transparent)]
    InCell(#[from] FileError),
    #[error("`{0}` has no value")]
    Missing(&'static str),
    #[error("two columns stand for the same field")]
    Duplicate,
    #[error("an optional field has no column")]
    OptionWithNoColumn,
    #[error("a cell cannot hold a struct")]
    Fields(&'static [&'static str]),
}

impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::Other(message.to_string())
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Missing(field)
    }

    fn duplicate_field(_: &'static str) -> Self {
        Self::Duplicate
    }
}

/// Holds nothing, and finds out what a type asks for.
struct Probe;

impl<'de> Deserializer<'de> for Probe {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fault> {
        Err(Fault::Missing(""))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_none()
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Fault> {
        Err(Fault::Fields(fields))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Fault> for Probe {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A row's cells by name, after a field that is only asked whether it is optional.
struct Cells<'a, I> {
    cells: I,
    absent: Option<&'static str>,
    next: Option<Cell<'a>>,
}

impl<'de, 'a, I: Iterator<Item = (&'a str, Cell<'a>)>> MapAccess<'de> for Cells<'a, I> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        let absent = self.absent.take().map(|name| (name, None));
        let next = absent.or_else(|| self.cells.next().map(|(name, cell)| (name, Some(cell))));
        let Some((name, cell)) = next else { return Ok(None) };
        self.next = cell;
        seed.deserialize(name.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        let Some(cell) = self.next else {
            return seed.deserialize(Probe).and(Err(Fault::OptionWithNoColumn));
        };
        seed.deserialize(Value(cell)).map_err(|fault| match fault {
            Fault::InCell(_) => fault,
            other => Fault::InCell(cell.place().refuse(other)),
        })
    }
}
