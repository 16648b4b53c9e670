//! A scratch folder, for commands that read and write files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sim_study::Study;
use tempfile::TempDir;

use crate::support::{Ran, command};

pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Any `~/` in the text stands for this folder.
    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text.replace("~/", self.path("").to_str().unwrap())).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Any `~/` in the arguments stands for this folder, and is left out of the messages.
    pub(crate) fn run<P>(&self, study: &Study<P>, args: &str) -> Ran
    where
        P: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
    {
        let root = self.path("").to_str().unwrap().to_owned();
        let ran = command(study, &args.replace("~/", &shlex::try_quote(&root).unwrap()));
        Ran { err: ran.err.replace(&root, ""), ..ran }
    }

    /// Every file within a folder, by its path from there.
    pub(crate) fn contents(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        files_in(&self.path(name))
    }

    /// What people read in a saved study.
    pub(crate) fn tables(&self, name: &str) -> [String; 3] {
        ["summary.csv", "replications.csv", "manifest.json"]
            .map(|file| self.read(&format!("{name}/{file}")))
    }
}

pub(crate) fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(files_in(&entry.path()).into_iter().map(|it| (name.join(it.0), it.1)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}
