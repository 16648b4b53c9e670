//! What can be wrong with a network, or with a question about it.

/// A fault in a [`Network`](super::Network), or a place or a route that it does not have.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum NetworkError {
    #[error("there is no place `{name}`{}", did_you_mean(.similar.as_deref()))]
    UnknownPlace { name: String, similar: Option<String> },
    #[error("no route leads from `{from}` to `{to}`")]
    Unreachable { from: String, to: String },
    #[error("no link leads from `{from}` to `{to}`")]
    NoLink { from: String, to: String },
    #[error("a link cannot lead from `{0}` to itself")]
    Circular(String),
    #[error(
        "the way from `{from}` to `{to}` is given twice; a link goes both ways unless it is one-way"
    )]
    RepeatedLink { from: String, to: String },
    #[error("the link from `{from}` to `{to}` needs a positive, finite length, not {length}")]
    Length { from: String, to: String, length: f64 },
    #[error("the distance from `{from}` to `{to}` cannot be {distance}")]
    Distance { from: String, to: String, distance: f64 },
    #[error("the distance from `{from}` to `{to}` is given twice")]
    RepeatedDistance { from: String, to: String },
    #[error("the table has no distance from `{from}` to `{to}`")]
    MissingDistance { from: String, to: String },
    #[error("a table of distances has no links, and so no capacities either")]
    IsTable,
    #[error("a capacity must be at least 1")]
    NoCapacity,
    #[error("the position of `{0}` must be finite")]
    Position(String),
}

pub(crate) fn did_you_mean(similar: Option<&str>) -> String {
    similar.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// The one of `known` that `name` may be a slip for.
pub(crate) fn similar<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let edits = known.map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known));
    edits.min_by_key(|it| it.0).filter(|it| it.0 <= name.len() / 3).map(|it| it.1)
}
