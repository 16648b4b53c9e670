//! What a saved study is, and how to repeat it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use sim_analysis::Design;
use sim_table::{hash_of, hash_of_file};

use super::error::{Context, SaveError};
use crate::plan::MOST_DECIMALS;

/// The version of the whole folder's format. Every later release must open every earlier one.
pub(crate) const FORMAT: u64 = 1;

/// Files by the path that they were given as, each with its SHA-256.
pub(crate) type Hashes = BTreeMap<PathBuf, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u64,
    /// A hash of the model and the design, which every shard's journal repeats.
    pub(crate) study: String,
    /// The command line that repeats the study, without `--out`.
    pub(crate) command: Vec<String>,
    pub(crate) model: Program,
    pub(crate) versions: BTreeMap<String, String>,
    /// The parameter and scenario files. What they say is in the design.
    pub(crate) inputs: Hashes,
    /// The files that the model reads.
    pub(crate) data: Hashes,
    /// How many replications of each scenario the tables hold, once they are written.
    pub(crate) replications: Option<u64>,
    #[serde(rename = "design")]
    pub(crate) settings: Settings,
}

/// What a study runs, and how its table is rounded. The file has both in one object.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(crate) struct Settings {
    #[serde(flatten)]
    pub(crate) design: Design,
    pub(crate) decimals: Option<usize>,
}

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut fields = json!(self.design);
        let object = fields.as_object_mut().expect("a design is a struct");
        let lead = object.keys().position(|key| key == "lead").expect("a design has the field");
        object.shift_insert(lead + 1, "decimals".to_owned(), json!(self.decimals));
        fields.serialize(to)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Program {
    pub(crate) name: String,
    pub(crate) sha256: String,
}

impl Program {
    /// The program that is running, which holds the model.
    pub(crate) fn this() -> Result<&'static Self, SaveError> {
        static THIS: OnceLock<Program> = OnceLock::new();
        if let Some(this) = THIS.get() {
            return Ok(this);
        }
        let path = Self::path()?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let sha256 = hash_of_file(&path).reading(&path)?;
        Ok(THIS.get_or_init(|| Self { name, sha256 }))
    }

    pub(crate) fn path() -> Result<PathBuf, SaveError> {
        env::current_exe().reading("this program".as_ref())
    }
}

impl Manifest {
    pub(crate) fn new(
        settings: Settings,
        command: Vec<String>,
        inputs: Hashes,
        data: Hashes,
    ) -> Result<Self, SaveError> {
        let model = Program::this()?.clone();
        let study = hash_of_study(&model, &settings.design);
        let platform = format!("{}-{}", env::consts::ARCH, env::consts::OS);
        let versions = [("dwell", env!("CARGO_PKG_VERSION").to_owned()), ("platform", platform)];
        let versions = versions.map(|(name, version)| (name.to_owned(), version)).into();
        let (format, replications) = (FORMAT, None);
        Ok(Self { format, study, command, model, versions, inputs, data, replications, settings })
    }

    pub(crate) fn design(&self) -> &Design {
        &self.settings.design
    }

    pub(super) fn read(path: &Path) -> Result<Self, SaveError> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }

        let text = fs::read(path).reading(path)?;
        let bad = |cause| SaveError::BadManifest { path: path.to_owned(), cause };
        let Version { format } = serde_json::from_slice(&text).map_err(bad)?;
        if format > FORMAT {
            return Err(SaveError::Newer { path: path.to_owned(), format, newest: FORMAT });
        }
        let manifest: Self = serde_json::from_slice(&text).map_err(bad)?;
        // The design says how to read the runs, so a changed one would give wrong figures.
        let is_intact = manifest.study == hash_of_study(&manifest.model, manifest.design())
            && manifest.settings.decimals <= Some(MOST_DECIMALS);
        if is_intact { Ok(manifest) } else { Err(SaveError::Edited(path.to_owned())) }
    }

    /// The first thing that makes `new` another study than this one, in words.
    pub(super) fn difference(&self, new: &Self) -> Option<String> {
        if self.model.name != new.model.name && self.model.sha256 != new.model.sha256 {
            return Some(format!("it was made by `{}`", self.model.name));
        }
        let (old, now) = (identity(self.design()), identity(new.design()));
        difference("", &old, &now)
            .or_else(|| (self.study != new.study).then(|| "the program has changed".to_owned()))
    }
}

fn hash_of_study(model: &Program, design: &Design) -> String {
    hash_of(json!([model.sha256, identity(design)]).to_string().as_bytes())
}

/// The design without what only changes how the same numbers are shown.
fn identity(design: &Design) -> Value {
    // The goal leads the table, and a precision may be about whatever leads it.
    let goal = design.goal.clone().filter(|_| !design.precision.is_empty());
    let mut value = json!(Settings { design: Design { goal, ..design.clone() }, decimals: None });
    value.sort_all_objects();
    value
}

fn difference(key: &str, old: &Value, new: &Value) -> Option<String> {
    let inside =
        |part: &str| if key.is_empty() { part.to_owned() } else { format!("{key}.{part}") };
    match (old, new) {
        _ if old == new => None,
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys())
            .find_map(|part| difference(&inside(part), &old[part], &new[part])),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => (1..)
            .zip(a.iter().zip(b))
            .find_map(|(place, (a, b))| difference(&inside(&place.to_string()), a, b)),
        _ => Some(format!("`{key}` was {} and is now {}", brief(old), brief(new))),
    }
}

fn brief(value: &Value) -> String {
    match value {
        Value::Null => "not set".to_owned(),
        Value::Array(items) => format!("a list of {}", items.len()),
        _ => value.to_string().chars().take(80).collect(),
    }
}

/// A file that has one hash in `old` and another in `new`.
pub(super) fn changed<'a>(old: &Hashes, new: &'a Hashes) -> Option<&'a Path> {
    let differs =
        |&(path, hash): &(&PathBuf, &String)| old.get(path).is_some_and(|old| old != hash);
    new.iter().find(differs).map(|(path, _)| path.as_path())
}
