//! The folder that holds one study, which many programs may use at once.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use sim_table::hash_of_file;
use tempfile::NamedTempFile;

use super::error::{Context, SaveError};
use super::manifest::{Hashes, Manifest, changed};
use super::shard::Shard;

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
}

/// Holds off the folder's other users until it is dropped.
pub(crate) struct Turn(#[expect(dead_code, reason = "closing the file frees its lock")] File);

impl Folder {
    /// A folder that holds any saved study.
    pub(crate) fn open(path: &Path) -> Result<Self, SaveError> {
        match Manifest::read(&path.join(MANIFEST)) {
            Ok(manifest) => Ok(Self { path: path.to_owned(), manifest, is_new: false }),
            Err(SaveError::Read { cause, .. }) if cause.kind() == ErrorKind::NotFound => {
                Err(SaveError::NoStudy(path.to_owned()))
            }
            Err(error) => Err(error),
        }
    }

    /// A folder for this study: a new or empty one, or one that holds the same study.
    pub(crate) fn claim(path: &Path, manifest: Manifest) -> Result<Self, SaveError> {
        if path.is_file() {
            return Err(SaveError::NoFolder(path.to_owned()));
        }
        fs::create_dir_all(path).writing(path)?;
        // Listed first: whatever another shard adds comes after its manifest.
        let mut names = names_in(path)?;
        names.retain(|name| !name.starts_with(UNFINISHED) && !LITTER.contains(&name.as_str()));
        let mut folder = Self { path: path.to_owned(), manifest, is_new: false };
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
            folder.join_in()?;
        }
        let parts = path.join(PARTS);
        fs::create_dir_all(&parts).writing(&parts)?;
        Ok(folder)
    }

    /// Checks that the study in the folder is this one, before anything is written there.
    fn join_in(&mut self) -> Result<(), SaveError> {
        let saved = Self::open(&self.path)?.manifest;
        if let Some(difference) = saved.difference(&self.manifest) {
            return Err(self.other_study(difference));
        }
        for (path, hash) in &saved.data {
            if hash_of_file(path).reading(path)? != *hash {
                return Err(self.other_data(path));
            }
        }
        // The same replications may be asked another question.
        let new = std::mem::replace(&mut self.manifest, saved);
        if new.design != self.manifest.design {
            self.amend(&self.turn()?, |saved| {
                (saved.design, saved.command) = (new.design, new.command)
            })?;
        }
        Ok(())
    }

    pub(super) fn other_study(&self, difference: String) -> SaveError {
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
            self.amend(&self.turn()?, |saved| {
                if changed(&saved.data, data).is_none() {
                    saved.data.extend(data.clone());
                }
            })?;
        }
        changed(&self.manifest.data, data).map_or(Ok(()), |file| Err(self.other_data(file)))
    }

    /// Changes the manifest as it now stands on the disk.
    pub(super) fn amend(
        &mut self,
        turn: &Turn,
        change: impl FnOnce(&mut Manifest),
    ) -> Result<(), SaveError> {
        let before = Self::open(&self.path)?.manifest;
        if before.study != self.manifest.study {
            return Err(self.other_study("it was replaced while this one ran".to_owned()));
        }
        self.manifest = before.clone();
        change(&mut self.manifest);
        if self.manifest == before {
            return Ok(());
        }
        self.write(turn, MANIFEST, |to| write_manifest(&self.manifest, to))
    }

    /// Waits until nobody else is replacing files here, and clears what a crash left half written.
    pub(crate) fn turn(&self) -> Result<Turn, SaveError> {
        let path = self.path.join(LOCK);
        // Windows locks no file that is open only to append.
        let file =
            File::options().read(true).append(true).create(true).open(&path).writing(&path)?;
        // Some cluster file systems have no locks. Each file is still replaced whole there.
        if file.lock().is_ok() {
            for name in names_in(&self.path)?.iter().filter(|name| name.starts_with(UNFINISHED)) {
                let _ = fs::remove_file(self.path.join(name));
            }
        }
        Ok(Turn(file))
    }

    /// Writes a file whole or not at all.
    pub(crate) fn write(
        &self,
        _: &Turn,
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

    pub(super) fn journal_of(&self, shard: Shard) -> PathBuf {
        self.path.join(PARTS).join(shard.file_name())
    }

    /// The shards that have a journal, in order.
    pub(super) fn shards(&self) -> Result<Vec<Shard>, SaveError> {
        let parts = self.path.join(PARTS);
        let names = if parts.exists() { names_in(&parts)? } else { Vec::new() };
        let mut shards: Vec<_> = names.iter().filter_map(|it| Shard::from_file_name(it)).collect();
        shards.sort_unstable();
        Ok(shards)
    }

    /// Takes back an unsplit study that was begun by mistake, so that the right one can go here.
    pub(super) fn withdraw(&self) {
        let _ = fs::remove_file(self.journal_of(Shard::WHOLE))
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
