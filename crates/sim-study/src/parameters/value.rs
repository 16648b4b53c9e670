//! Parameters as a tree.

use std::fmt;
use std::ops::{Deref, DerefMut};

use indexmap::IndexMap;
use serde::Deserialize;

/// The fields of a struct, or the entries of a map.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Table {
    entries: IndexMap<String, Value>,
    /// Whether it is of a struct that is larger than the fields that serde wrote.
    #[serde(skip)]
    pub(super) is_partial: bool,
}

impl Table {
    pub(crate) fn of(key: String, value: Value) -> Self {
        Self { entries: IndexMap::from([(key, value)]), is_partial: false }
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl Deref for Table {
    type Target = IndexMap<String, Value>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl DerefMut for Table {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.entries
    }
}

impl IntoIterator for Table {
    type Item = (String, Value);
    type IntoIter = indexmap::map::IntoIter<String, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

/// Like JSON, but a number can be infinite, and typed text is parsed only once the field's type is
/// known.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(untagged)]
pub(crate) enum Value {
    #[default]
    None,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    Table(Table),
    /// Text that is read as whatever its field is: `2` may be a count, a name or a distribution.
    #[serde(skip)]
    Typed(String),
    /// A field that its struct leaves out, as with `skip_serializing_if`.
    #[serde(skip)]
    Omitted,
}

impl Value {
    /// Parses a typed `[list]` or `{ table = 1 }`.
    pub(super) fn expand(self) -> Result<Self, String> {
        let Self::Typed(text) = &self else { return Ok(self) };
        let toml = |text: &str| {
            let value = toml::de::ValueDeserializer::parse(text).and_then(Self::deserialize);
            value.map_err(|error| format!("cannot read `{text}`: {}", error.message()))
        };
        if let Some(items) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let item = |it: &str| {
                if it.starts_with(['"', '\'']) { toml(it) } else { Ok(Self::Typed(it.to_owned())) }
            };
            let items = items.trim_end();
            let items = split(items.strip_suffix(',').unwrap_or(items));
            items.into_iter().map(item).collect::<Result<_, _>>().map(Self::List)
        } else if text.starts_with('{') {
            toml(text)
        } else {
            Ok(self)
        }
    }

    /// How deep the brackets of a typed list go. TOML has a limit of its own.
    pub(super) fn brackets(&self) -> usize {
        let Self::Typed(text) = self else { return 0 };
        let depths = text.chars().scan(0_usize, |depth, letter| {
            *depth =
                (*depth + usize::from(letter == '[')).saturating_sub(usize::from(letter == ']'));
            Some(*depth)
        });
        depths.max().unwrap_or(0)
    }

    /// Every value that is not a table, with its dotted key.
    pub(crate) fn leaves(&self) -> Vec<(String, &Self)> {
        let Self::Table(table) = self else { return Vec::new() };
        let mut leaves = Vec::new();
        for (key, value) in table.iter() {
            match value.leaves() {
                inner if inner.is_empty() => leaves.push((key.clone(), value)),
                inner => {
                    leaves.extend(inner.into_iter().map(|it| (format!("{key}.{}", it.0), it.1)))
                }
            }
        }
        leaves
    }

    /// Whether it shows signs of a field that serde skips.
    pub(crate) fn is_partial(&self) -> bool {
        match self {
            Self::Table(table) => table.is_partial || table.values().any(Self::is_partial),
            Self::List(items) => items.iter().any(Self::is_partial),
            _ => false,
        }
    }

    /// JSON has no infinity, so that is the text `inf`.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::None | Self::Omitted => serde_json::Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Integer(value) => (*value).into(),
            Self::Float(value) if value.is_finite() => (*value).into(),
            Self::Float(value) => value.to_string().into(),
            Self::Text(text) | Self::Typed(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Table(table) => table.iter().map(|(key, it)| (key, it.to_json())).collect(),
        }
    }
}

/// As it would be typed.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inner = |value: &Self| match value {
            Self::Text(text) => format!("{text:?}"),
            value => value.to_string(),
        };
        match self {
            Self::None | Self::Omitted => f.write_str("none"),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(text) | Self::Typed(text) => f.write_str(text),
            Self::List(items) => {
                write!(f, "[{}]", Vec::from_iter(items.iter().map(inner)).join(", "))
            }
            Self::Table(table) => {
                let entries = table.iter().map(|(key, value)| format!("{key} = {}", inner(value)));
                write!(f, "{{{}}}", Vec::from_iter(entries).join(", "))
            }
        }
    }
}

/// Splits `text` at the commas that are in no brackets or quotes, and trims the parts.
pub(crate) fn split(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let parts = text.split(|letter| {
        match letter {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' if !is_quoted => depth += 1,
            ')' | ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && !is_quoted
    });
    if text.trim().is_empty() { Vec::new() } else { parts.map(str::trim).collect() }
}
