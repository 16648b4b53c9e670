//! A model's parameters, changed by key without recompiling.

mod percent;
mod read;
mod value;
mod write;

use std::sync::Arc;

use sim_analysis::nearest;
pub(crate) use sim_table::same_name as is_same_key;

pub(crate) use read::{ValueError, from_value};
pub(crate) use value::{Table, Value, split};
pub(crate) use write::to_value;

/// Reading a parameter recurses, and must not overflow the stack.
const DEEPEST: usize = 64;

/// A new value for one parameter.
#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    /// A dotted key, such as `triage.units`, `rates.0` or `service.mean`.
    pub(crate) key: String,
    /// A table changes only the keys that it has.
    pub(crate) value: Value,
    /// Where it was written, which starts the message of an error. A sweep's quotes all its
    /// values, so they share it.
    pub(crate) origin: Arc<str>,
}

/// A parameter that cannot be set as asked.
///
/// ```
/// # use sim_study::*;
/// let study = Study::new(async |()| {}, ()).set("clerks", 2);
/// let Err(StudyError::Parameter(error)) = study.run() else { panic!("it is refused") };
/// assert_eq!(error.origin, "set clerks=2");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{origin}: {fault}")]
#[non_exhaustive]
pub struct ParameterError {
    /// Where it was asked for: a flag, or a place in a file.
    pub origin: String,
    /// What is wrong.
    pub fault: ParameterFault,
}

/// What is wrong with a parameter.
///
/// ```
/// # use sim_study::*;
/// let study = Study::new(async |()| {}, ()).set("clerks", 2);
/// let Err(StudyError::Parameter(error)) = study.run() else { panic!("it is refused") };
/// assert!(matches!(error.fault, ParameterFault::UnknownKey { .. }));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParameterFault {
    /// The model has no such parameter.
    #[error("there is no parameter `{key}`; {}", match nearest {
        Some(key) => format!("did you mean `{key}`?"),
        None => "this model has none".to_owned(),
    })]
    UnknownKey {
        /// The key as it was written.
        key: String,
        /// The real key that is most like it.
        nearest: Option<String>,
    },
    /// The parameter does not take this value.
    #[error("{}{message}", if key.is_empty() { String::new() } else { format!("`{key}`: ") })]
    BadValue {
        /// The parameter's key, or nothing if the fault is in the parameters as a whole.
        key: String,
        /// What was expected, and what was found.
        message: String,
    },
}

impl From<ValueError> for ParameterFault {
    fn from(ValueError { path, message }: ValueError) -> Self {
        Self::BadValue { key: path.join("."), message }
    }
}

/// Whether the dotted key `inner` is `outer`, or a part of it.
pub(crate) fn holds(outer: &str, inner: &str) -> bool {
    let mut inner = inner.split('.');
    outer.split('.').all(|word| inner.next().is_some_and(|it| is_same_key(word, it)))
}

/// Where `key` is in `table`, as it is written or else by [`is_same_key`].
pub(crate) fn place(table: &Table, key: &str) -> Option<usize> {
    table.get_index_of(key).or_else(|| table.keys().position(|real| is_same_key(real, key)))
}

/// `key` as the parameters spell it.
pub(crate) fn spelling(root: &Value, key: &str) -> String {
    let mut node = Some(root);
    let words = key.split('.').map(str::trim).map(|word| {
        let found = node.and_then(|node| match node {
            Value::Table(table) => table.get_index(place(table, word)?).map(|it| (&**it.0, it.1)),
            Value::List(items) => Some((word, items.get(word.parse::<usize>().ok()?)?)),
            _ => {
                let mut names = call(node)?.1.into_iter().filter_map(|it| it.split('=').next());
                Some((names.find(|name| is_same_key(name, word))?, node))
            }
        });
        node = found.map(|it| it.1);
        found.map_or(word, |it| it.0)
    });
    Vec::from_iter(words).join(".")
}

fn unknown(key: &str, root: &Value) -> ParameterFault {
    let mut keys = Vec::new();
    for (leaf, value) in root.leaves() {
        let arguments = call(value).into_iter().flat_map(|(_, arguments, _)| arguments);
        let names = arguments.filter_map(|it| Some(format!("{leaf}.{}", it.split_once('=')?.0)));
        let names: Vec<_> = names.collect();
        keys.extend([leaf].into_iter().chain(names));
    }
    let nearest = nearest(key, keys.iter().map(String::as_str)).map(str::to_owned);
    ParameterFault::UnknownKey { key: key.to_owned(), nearest }
}

/// The name, arguments and rest of a text such as `normal(mean=16, sd=2).at_least(0)`.
fn call(value: &Value) -> Option<(&str, Vec<&str>, &str)> {
    let (Value::Text(text) | Value::Typed(text)) = value else { return None };
    let (name, rest) = text.split_once('(')?;
    let mut depth = 1;
    let (arguments, rest) = rest.split_once(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    })?;
    Some((name, split(arguments), rest))
}

impl Assignment {
    /// A value as a person typed it, which is read as the type of its parameter.
    pub(crate) fn text(key: &str, text: &str, origin: impl Into<Arc<str>>) -> Self {
        let value = Value::Typed(text.trim().to_owned());
        Self { key: key.trim().to_owned(), value, origin: origin.into() }
    }

    /// Changes `root`. Only the key is checked here.
    fn apply(&self, root: &mut Value) -> Result<(), ParameterFault> {
        let path: Vec<_> = self.key.split('.').map(str::trim).collect();
        let bad = |message| ParameterFault::BadValue { key: format!("{:.80}", self.key), message };
        if path.len() + self.value.brackets() > DEEPEST {
            return Err(bad(format!("keys and brackets can nest {DEEPEST} deep at most")));
        }
        let is_found =
            !matches!(root, Value::None) && set(root, &path, &self.value, false).map_err(bad)?;
        if is_found { Ok(()) } else { Err(unknown(&self.key, root)) }
    }

    /// Whether it sets the value at `path`, a part of it, or something that holds it.
    fn touches(&self, path: &[String]) -> bool {
        !path.is_empty() && self.key.split('.').zip(path).all(|(a, b)| is_same_key(a, b))
    }
}

/// Returns whether `path` was found. `is_new` says that `node` has just been made.
fn set(node: &mut Value, path: &[&str], new: &Value, is_new: bool) -> Result<bool, String> {
    let [key, rest @ ..] = path else { return merge(node, new.clone()).map(|()| true) };
    if let Value::Typed(_) = node {
        *node = node.clone().expand()?;
    }
    let fraction = percent::as_fraction(key, new).filter(|_| rest.is_empty());
    let (as_written, new) = (new, fraction.as_ref().unwrap_or(new));
    match node {
        Value::Table(table) => match place(table, key) {
            Some(at) if matches!(table[at], Value::Text(_)) => {
                set(&mut table[at], rest, as_written, false)
            }
            Some(at) => set(&mut table[at], rest, new, false),
            None => Ok(is_new && set(table.entry((*key).into()).or_default(), rest, new, true)?),
        },
        Value::List(items) => match key.parse().ok().and_then(|at: usize| items.get_mut(at)) {
            Some(item) => set(item, rest, new, false),
            None => Ok(false),
        },
        Value::None | Value::Omitted => {
            *node = Value::Table(Table::default());
            set(node, path, new, true)
        }
        _ => {
            let Some((name, mut arguments, end)) = call(node) else { return Ok(false) };
            let named = |it: &&str| it.split_once('=').is_some_and(|it| is_same_key(it.0, key));
            let Some(at) = arguments.iter().position(named).filter(|_| rest.is_empty()) else {
                return Ok(false);
            };
            let argument = format!("{}={new}", arguments[at].split('=').next().unwrap_or(key));
            arguments[at] = &argument;
            *node = Value::Text(format!("{name}({}){end}", arguments.join(", ")));
            Ok(true)
        }
    }
}

fn merge(node: &mut Value, new: Value) -> Result<(), String> {
    let new = if matches!(node, Value::Table(_)) { new.expand()? } else { new };
    match (node, new) {
        // A lone key in place of another is another variant of an enum.
        (Value::Table(old), Value::Table(new))
            if old.len() != 1
                || new.len() != 1
                || new.keys().all(|it| place(old, it).is_some()) =>
        {
            for (key, value) in new {
                match place(old, &key) {
                    Some(at) => merge(&mut old[at], value)?,
                    None => _ = old.insert(key, value),
                }
            }
        }
        (node, new) => *node = new,
    }
    Ok(())
}

/// The path to a key in `given` that the parameters passed over, as serde does with one that it
/// does not know.
fn ignored(given: &Value, taken: &Value) -> Option<Vec<String>> {
    let within = |key: String, rest: Option<Vec<String>>| Some([vec![key], rest?].concat());
    match (given, taken) {
        (Value::Typed(_), Value::Table(_) | Value::List(_)) => {
            ignored(&given.clone().expand().ok().filter(|opened| opened != given)?, taken)
        }
        (Value::Table(given), Value::Table(taken)) => {
            given.iter().find_map(|(key, value)| match taken.get(key) {
                Some(inner) => within(key.clone(), ignored(value, inner)),
                None => Some(vec![key.clone()]),
            })
        }
        (Value::List(given), Value::List(taken)) => {
            let mut pairs = given.iter().zip(taken).enumerate();
            pairs.find_map(|(at, (given, taken))| within(at.to_string(), ignored(given, taken)))
        }
        _ => None,
    }
}

/// Applies `assignments` to `base`, and then has `build` make the parameters, which it returns with
/// their own tree. Only the end result has to be valid.
pub(crate) fn assign<T>(
    base: &Value,
    assignments: &[&Assignment],
    origin: &str,
    build: impl Fn(Value) -> Result<(T, Value), ValueError>,
) -> Result<(T, Value), ParameterError> {
    let blame = |culprit: Option<&&Assignment>, fault| ParameterError {
        origin: culprit.map_or(origin, |it| &it.origin).to_owned(),
        fault,
    };
    let apply = |assignments: &[&Assignment]| {
        let mut tree = base.clone();
        for assignment in assignments {
            assignment.apply(&mut tree).map_err(|fault| blame(Some(assignment), fault))?;
        }
        Ok(tree)
    };
    let touching = |path: &[String]| assignments.iter().rfind(|it| it.touches(path));

    let given = apply(assignments)?;
    let (parameters, taken) = build(given.clone()).map_err(|error| {
        let spoils =
            |count: &usize| apply(&assignments[..=*count]).is_ok_and(|it| build(it).is_err());
        let first_to_fail = || (0..assignments.len()).find(spoils).map(|at| &assignments[at]);
        blame(touching(&error.path).or_else(first_to_fail), error.into())
    })?;
    let mut fresh = given;
    forget(&mut fresh, base);
    match ignored(&fresh, &taken) {
        Some(path) => Err(blame(touching(&path), unknown(&path.join("."), &taken))),
        None => Ok((parameters, taken)),
    }
}

/// Removes what is as it was in `base`, such as the fields of a variant that is no longer chosen.
fn forget(tree: &mut Value, base: &Value) {
    if let (Value::Table(tree), Value::Table(base)) = (tree, base) {
        tree.retain(|key, value| {
            let old = base.get(key);
            let is_changed = old != Some(value);
            old.into_iter().for_each(|old| forget(value, old));
            is_changed
        });
    }
}
