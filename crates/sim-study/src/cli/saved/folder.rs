//! The folder that holds one study, which many programs may use at once.
//!
//! A cluster's file locks may hold on one node alone, so no saved run depends on one. A program
//! writes only to files that it created, and removes no others.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use sim_analysis::Design;
use sim_table::hash_of_file;
use tempfile::NamedTempFile;

use super::error::{Context, SaveError};
use super::journal::Writer;
use super::manifest::{Hashes, Manifest, changed};
use super::shard::{Part, Shard};

const MANIFEST: &str = "manifest.json";
const PARTS: &str = "parts";
const LOCK: &str = ".lock";
/// How the name of a file starts until it is whole.
const UNFINISHED: &str = ".dwell-unfinished-";
/// What a system may put in a folder that its user left empty.
const LITTER: [&str; 4] = [".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"];

pub(crate) struct Folder {
    path: PathBuf,
    manifest: Manifest,
    /// Whether this program made the manifest.
    is_new: bool,
    /// This program's manifest, if it asks something else of the saved study, or extends it.
    asked: Option<Manifest>,
}

impl Folder {
    /// A folder that holds any saved study.
    pub(crate) fn open(path: &Path) -> Result<Self, SaveError> {
        match Manifest::read(&path.join(MANIFEST)) {
            Ok(manifest) => {
                Ok(Self { path: path.to_owned(), manifest, is_new: false, asked: None })
            }
            Err(SaveError::Read { cause, .. }) if cause.kind() == ErrorKind::NotFound => {
                Err(SaveError::NoStudy(path.to_owned()))
            }
            Err(error) => Err(error),
        }
    }

    /// A folder for this study: a new or empty one, or one whose study it is or extends.
    pub(crate) fn claim(path: &Path, manifest: Manifest) -> Result<Self, SaveError> {
        if path.is_file() {
            return Err(SaveError::NoFolder(path.to_owned()));
        }
        fs::create_dir_all(path).writing(path)?;
        // Listed first: whatever another shard adds comes after its manifest.
        let mut names = names_in(path)?;
        names.retain(|name| !name.starts_with(UNFINISHED) && !LITTER.contains(&name.as_str()));
        let mut folder = Self { path: path.to_owned(), manifest, is_new: false, asked: None };
        let target = path.join(MANIFEST);
        if !target.exists() {
            if let Some(name) = names.into_iter().min() {
                return Err(SaveError::Occupied { folder: folder.path, name });
            }
            let created = folder
                .unfinished(|to| write_manifest(&folder.manifest, to))
                .and_then(|file| Ok(file.persist_noclobber(&target)?));
            match created {
                Ok(_) => folder.is_new = true,
                Err(_) if target.exists() => {}
                Err(error) => return Err(error).writing(&target),
            }
        }
        if !folder.is_new {
            folder.check_same_study()?;
        }
        let parts = path.join(PARTS);
        fs::create_dir_all(&parts).writing(&parts)?;
        Ok(folder)
    }

    /// Checks that the study in the folder is this one or a part of it, before anything is written there.
    fn check_same_study(&mut self) -> Result<(), SaveError> {
        let saved = Self::open(&self.path)?.manifest;
        if let Some(difference) = saved.difference(&self.manifest) {
            return Err(self.other_study(difference));
        }
        let new = std::mem::replace(&mut self.manifest, saved);
        self.asked = (new.settings != self.manifest.settings).then_some(new);
        self.check_data()
    }

    /// Fails if a file that the model has read is no longer as the manifest has it.
    pub(super) fn check_data(&self) -> Result<(), SaveError> {
        for (path, hash) in &self.manifest.data {
            if hash_of_file(path).reading(path)? != *hash {
                return Err(self.other_data(path));
            }
        }
        Ok(())
    }

    /// Makes this program's design the saved study's, since the same runs may answer another
    /// question. It comes as late as it can, so that a command that fails leaves the old one.
    pub(crate) fn adopt(&mut self) -> Result<(), SaveError> {
        if let Some(asked) = self.asked.clone() {
            self.amend(|saved| saved.adopt(asked))?;
            self.asked = None;
        }
        Ok(())
    }

    /// Whether this program's study is another than the saved one, and has yet to take its place.
    pub(crate) fn is_extended(&self) -> bool {
        self.asked.as_ref().is_some_and(|asked| asked.study != self.manifest.study)
    }

    /// The design that this program is to complete.
    pub(crate) fn design(&self) -> &Design {
        self.asked.as_ref().unwrap_or(&self.manifest).design()
    }

    /// Whether a journal of the study with this hash belongs here.
    pub(super) fn has_had(&self, study: &str) -> bool {
        let manifests = self.asked.iter().chain([&self.manifest]);
        manifests.flat_map(|it| it.earlier.iter().chain([&it.study])).any(|it| it == study)
    }

    fn other_study(&self, difference: String) -> SaveError {
        SaveError::OtherStudy { folder: self.path.clone(), difference }
    }

    fn other_data(&self, file: &Path) -> SaveError {
        self.other_study(format!("{} has changed", file.display()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub(super) fn is_new(&self) -> bool {
        self.is_new
    }

    /// Adds the model's files to the manifest, or fails if one is there with other contents.
    pub(super) fn note_data(&mut self, data: &Hashes) -> Result<(), SaveError> {
        if data.keys().any(|path| !self.manifest.data.contains_key(path)) {
            self.amend(|saved| {
                if changed(&saved.data, data).is_none() {
                    saved.data.extend(data.clone());
                }
            })?;
        }
        changed(&self.manifest.data, data).map_or(Ok(()), |file| Err(self.other_data(file)))
    }

    /// Changes the manifest as it now stands on the disk.
    ///
    /// Without a lock, one of two changes at the same moment may be lost. Each can be made again
    /// from the journals.
    pub(super) fn amend(&mut self, change: impl FnOnce(&mut Manifest)) -> Result<(), SaveError> {
        let path = self.path.join(LOCK);
        // Windows locks no file that is open only to append.
        let lock =
            File::options().read(true).append(true).create(true).open(&path).writing(&path)?;
        _ = lock.lock();
        let before = Self::open(&self.path)?.manifest;
        // Another shard may have made the same extension first.
        if self.asked.iter().chain([&self.manifest]).all(|it| it.study != before.study) {
            return Err(self.other_study("it was replaced while this one ran".to_owned()));
        }
        self.manifest = before.clone();
        change(&mut self.manifest);
        if self.manifest == before {
            return Ok(());
        }
        self.write(MANIFEST, |to| write_manifest(&self.manifest, to))
    }

    /// Writes a file whole or not at all.
    pub(crate) fn write(
        &self,
        name: impl AsRef<Path>,
        fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<(), SaveError> {
        let target = self.path.join(name);
        // Unlike `persist`, this replaces a file that another shard is reading, on Windows too.
        self.unfinished(fill).and_then(|file| fs::rename(file.path(), &target)).writing(&target)
    }

    fn unfinished(
        &self,
        fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> io::Result<NamedTempFile> {
        // Made by hand for the usual permissions, since a temporary file's are private.
        let create = |path: &Path| File::create_new(path);
        let file = tempfile::Builder::new().prefix(UNFINISHED).make_in(&self.path, create)?;
        let mut writer = BufWriter::with_capacity(1 << 16, file.as_file());
        fill(&mut writer)?;
        writer.into_inner()?.sync_data()?;
        Ok(file)
    }

    pub(super) fn path_of(&self, part: Part) -> PathBuf {
        self.path.join(PARTS).join(part.file_name())
    }

    /// Starts a journal for a shard, under the first name that is free.
    pub(super) fn start_journal(&mut self, shard: Shard) -> Result<Writer, SaveError> {
        if self.is_extended() {
            self.adopt()?;
        }
        let mut part = Part { shard, attempt: 1 };
        loop {
            match Writer::create(self.path_of(part), &self.manifest.study)? {
                Some(writer) => return Ok(writer),
                None => part.attempt += 1,
            }
        }
    }

    /// The journals, in order.
    pub(super) fn parts(&self) -> Result<Vec<Part>, SaveError> {
        let folder = self.path.join(PARTS);
        let names = if folder.exists() { names_in(&folder)? } else { Vec::new() };
        let mut parts: Vec<_> = names.iter().filter_map(|it| Part::from_file_name(it)).collect();
        parts.sort_unstable();
        Ok(parts)
    }

    /// Removes a study that this program began by mistake, so that the right one can go here.
    /// The manifest stays if another program has a journal too.
    pub(super) fn withdraw(&self, own_journal: &Path) {
        let _ = fs::remove_file(own_journal)
            .and_then(|()| fs::remove_dir(self.path.join(PARTS)))
            .and_then(|()| fs::remove_file(self.path.join(MANIFEST)))
            .and_then(|()| fs::remove_file(self.path.join(LOCK)));
    }
}

fn write_manifest(manifest: &Manifest, to: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *to, manifest)?;
    writeln!(to)
}

fn names_in(folder: &Path) -> Result<Vec<String>, SaveError> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
    fs::read_dir(folder).and_then(|entries| entries.map(name).collect()).reading(folder)
}
