//! What a saved study is, and how to repeat it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use sim_analysis::{Analysis, Conclusions, Design, Questions};
use sim_table::{hash_of, hash_of_file};

use super::error::{Context, SaveError};
use crate::plan::MOST_DECIMALS;

/// The version of the whole folder's format. Every later release must open every earlier one.
pub(crate) const FORMAT: u64 = 2;

/// Files by the path that they were given as, each with its SHA-256.
pub(crate) type Hashes = BTreeMap<PathBuf, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u64,
    /// A hash of the model and the design, which every shard's journal repeats.
    pub(crate) study: String,
    /// The hashes of the studies that it extends, whose journals are its own too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) earlier: Vec<String>,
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
    /// The [`Outcome`] of a study in stages, with its hash, once the tables are written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outcome: Option<(String, Value)>,
}

/// The stage that a study's tables show, and what its other stages came to. With this, a release
/// that would go through other stages can still give the same results.
#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    pub(super) design: Design,
    pub(super) replications: Vec<u64>,
    pub(super) conclusions: Conclusions,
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
        let (format, earlier, replications, outcome) = (FORMAT, Vec::new(), None, None);
        Ok(Self {
            format,
            study,
            earlier,
            command,
            model,
            versions,
            inputs,
            data,
            replications,
            settings,
            outcome,
        })
    }

    /// Marks the study as complete, with these results in its tables.
    pub(super) fn complete(&mut self, results: &Analysis) {
        self.replications = Some(results.replications());
        if self.design().questions.has_stages() && self.outcome.is_none() {
            let outcome = json!(Outcome {
                design: results.design().clone(),
                replications: results.scenarios().map(|it| it.replications()).collect(),
                conclusions: results.conclusions().clone(),
            });
            self.outcome = Some((hash_of(outcome.to_string().as_bytes()), outcome));
        }
    }

    pub(super) fn outcome(&self) -> Option<Outcome> {
        Outcome::deserialize(&self.outcome.as_ref()?.1).ok()
    }

    /// Takes on the design of a command that asks something else of this study, or extends it.
    pub(super) fn adopt(&mut self, asked: Self) {
        if self.settings == asked.settings {
            return;
        }
        self.earlier.push(std::mem::replace(&mut self.study, asked.study));
        self.earlier.retain(|study| *study != self.study);
        (self.settings, self.command, self.inputs) = (asked.settings, asked.command, asked.inputs);
        // The tables and the report are for the old design until they are written again.
        (self.replications, self.outcome) = (None, None);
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
            && manifest.settings.decimals <= Some(MOST_DECIMALS)
            && manifest.outcome.as_ref().is_none_or(|(hash, outcome)| {
                *hash == hash_of(outcome.to_string().as_bytes()) && manifest.outcome().is_some()
            });
        if is_intact { Ok(manifest) } else { Err(SaveError::Edited(path.to_owned())) }
    }

    /// The first thing that makes `new` neither this study nor an extension of it, in words.
    pub(super) fn difference(&self, new: &Self) -> Option<String> {
        if self.model.name != new.model.name && self.model.sha256 != new.model.sha256 {
            return Some(format!("it was made by `{}`", self.model.name));
        }
        let (old, now) = (self.design(), new.design());
        if let Some(lacking) =
            now.extras.statistics.iter().find(|it| !old.extras.statistics.contains(it))
        {
            return Some(format!("its runs did not keep `{}`", lacking.as_str()));
        }
        let by_name = HashMap::<_, _>::from_iter(now.scenarios.iter().map(|it| (&it.name, it)));
        let has_all = old.scenarios.iter().all(|it| by_name.get(&it.name) == Some(&it));
        // Fewer replications would put poorer tables in the place of finished ones.
        let has_enough =
            now.replications >= old.replications || now.has_rounds() || self.replications.is_none();
        let Questions { search, uncertain, auto_warm_up, control_variates, .. } =
            now.questions.clone();
        let questions = old.questions.clone();
        let without_additions = Design {
            scenarios: if has_all { old } else { now }.scenarios.clone(),
            replications: if has_enough { old } else { now }.replications,
            max_replications: old.max_replications,
            confidence: old.confidence,
            precision: old.precision.clone(),
            goal: old.goal.clone(),
            questions: Questions { search, uncertain, auto_warm_up, control_variates, ..questions },
            ..now.clone()
        };
        let is_same_program = self.model.sha256 == new.model.sha256;
        difference("", &identity(old), &identity(&without_additions))
            .or_else(|| (!is_same_program).then(|| "the program has changed".to_owned()))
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
        (Value::Object(_), Value::Null) | (Value::Null, Value::Object(_)) if key == "questions" => {
            let [old, new] = [old, new]
                .map(|it| if it.is_null() { json!(Questions::default()) } else { it.clone() });
            difference(key, &old, &new)
        }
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
