//! The file to which one program appends its finished replications.
//!
//! It is a series of frames, each with its length and checksum. Reading stops at the first that
//! is not whole, so whatever a crash or a full disk cuts off is simply run again.
//! `docs/saved-results.md` gives the layout.

use std::fs::{File, TryLockError};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sim_analysis::{Job, Layout, Replication, Row, Scenario};

use super::error::{Context, SaveError};
use super::manifest::Hashes;

const HEADER: u8 = b'H';
const DATA: u8 = b'D';
const REPLICATION: u8 = b'R';
const SCENARIO: u8 = b'S';
const MISMATCH: u8 = b'X';

/// How many layouts a row can refer back to, rather than repeat.
const SLOTS: usize = 64;

/// How often the journal is synced to disk. A run that is written but not yet synced survives a
/// crash of the program, but not one of the machine.
const SYNC_EVERY: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct Header {
    study: String,
}

pub(super) enum Entry {
    /// The first entry: the identity of the study.
    Header(String),
    /// The files that the model has read.
    Data(Hashes),
    /// What the scenario with this number is, from here on. Format 1 goes by the manifest's order.
    Scenario(usize, Scenario),
    Replication(Job, Replication),
    /// A run of this journal did not repeat, as the text says, so none can be trusted.
    Mismatch(String),
}

pub(super) struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    frame: Vec<u8>,
    layouts: Vec<Option<Arc<Layout>>>,
    has_header: bool,
}

impl Reader {
    pub(super) fn open(path: &Path) -> Result<Self, SaveError> {
        let file = BufReader::with_capacity(1 << 16, File::open(path).reading(path)?);
        let (path, layouts) = (path.to_owned(), vec![None; SLOTS]);
        Ok(Self { path, file, frame: Vec::new(), layouts, has_header: false })
    }

    /// Fails if the journal's writer is known to be running. This only saves doing its work twice,
    /// since a cluster's locks may hold on one node alone, or not at all.
    pub(super) fn check_idle(&self) -> Result<(), SaveError> {
        match self.file.get_ref().try_lock_shared() {
            Err(TryLockError::WouldBlock) => Err(SaveError::Busy(self.path.clone())),
            Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<Entry>, SaveError> {
        if !self.next_frame().reading(&self.path)? {
            return Ok(None);
        }
        let entry = decode(&self.frame, &mut self.layouts)
            .filter(|entry| matches!(entry, Entry::Header(_)) != self.has_header)
            .ok_or_else(|| SaveError::Damaged(self.path.clone()))?;
        self.has_header = true;
        Ok(Some(entry))
    }

    fn next_frame(&mut self) -> io::Result<bool> {
        let mut read = |length: u32, into: &mut Vec<u8>| {
            into.clear();
            self.file.by_ref().take(length.into()).read_to_end(into)
        };
        read(8, &mut self.frame)?;
        let mut start = Bytes(&self.frame);
        let (Some(length @ 1..), Some(checksum)) = (start.u32(), start.u32()) else {
            return Ok(false);
        };
        let is_whole = read(length, &mut self.frame)? == length as usize;
        Ok(is_whole && crc32fast::hash(&self.frame) == checksum)
    }
}

fn decode(frame: &[u8], layouts: &mut [Option<Arc<Layout>>]) -> Option<Entry> {
    let mut bytes = Bytes(frame);
    match bytes.array()? {
        [HEADER] => return Some(Entry::Header(bytes.json::<Header>()??.study)),
        [DATA] => return Some(Entry::Data(bytes.json()??)),
        [MISMATCH] => return Some(Entry::Mismatch(bytes.json()??)),
        [SCENARIO] => return Some(Entry::Scenario(bytes.u32()? as usize, bytes.json()??)),
        [REPLICATION] => {}
        _ => return None,
    }
    let job =
        Job { scenario: bytes.u32()? as usize, replication: u64::from_le_bytes(bytes.array()?) };
    let (detail, mut rows) = (bytes.json()?.unwrap_or_default(), Vec::new());
    while let Some([slot]) = bytes.array() {
        let slot = layouts.get_mut(usize::from(slot))?;
        if let Some(layout) = bytes.json()? {
            *slot = Some(Arc::new(layout));
        }
        let values = bytes.block()?.as_chunks().0.iter().map(|&x| f64::from_le_bytes(x)).collect();
        rows.push(Row { layout: slot.clone()?, values });
    }
    Some(Entry::Replication(job, Replication { rows, detail }))
}

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn block(&mut self) -> Option<&'a [u8]> {
        let length = self.u32()?;
        self.0.split_off(..length as usize)
    }

    /// The inner `None` is an empty block.
    fn json<T: DeserializeOwned>(&mut self) -> Option<Option<T>> {
        match self.block()? {
            [] => Some(None),
            text => serde_json::from_slice(text).ok().map(Some),
        }
    }
}

pub(super) struct Writer {
    path: PathBuf,
    file: File,
    frame: Vec<u8>,
    layouts: Layouts,
    synced: Instant,
    /// Set after a failure, since a later frame might refer to a layout that was never written.
    failure: Option<ErrorKind>,
}

impl Writer {
    /// Starts a journal, unless the name is taken. Nobody else ever writes to it.
    pub(super) fn create(path: PathBuf, study: &str) -> Result<Option<Self>, SaveError> {
        let file = match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            file => file.writing(&path)?,
        };
        // Only for `Reader::check_idle`.
        _ = file.try_lock();
        let (layouts, synced) = (Layouts::default(), Instant::now());
        let mut writer = Self { path, file, frame: Vec::new(), layouts, synced, failure: None };
        writer.write(HEADER, |to, _| json(to, Some(&Header { study: study.to_owned() })))?;
        Ok(Some(writer))
    }

    pub(super) fn into_path(self) -> PathBuf {
        self.path
    }

    pub(super) fn add_mismatch(&mut self, text: &str) -> Result<(), SaveError> {
        self.write(MISMATCH, |to, _| json(to, Some(&text)))
    }

    pub(super) fn add_data(&mut self, data: &Hashes) -> Result<(), SaveError> {
        self.write(DATA, |to, _| json(to, Some(data)))
    }

    pub(super) fn add_scenario(&mut self, number: usize, it: &Scenario) -> Result<(), SaveError> {
        self.write(SCENARIO, |to, _| {
            to.extend((number as u32).to_le_bytes());
            json(to, Some(it))
        })
    }

    pub(super) fn add(&mut self, job: Job, replication: &Replication) -> Result<(), SaveError> {
        self.write(REPLICATION, |to, layouts| {
            to.extend((job.scenario as u32).to_le_bytes());
            to.extend(job.replication.to_le_bytes());
            json(to, Some(&replication.detail).filter(|detail| !detail.is_empty()))?;
            replication.rows.iter().try_for_each(|row| {
                let (slot, is_new) = layouts.slot(&row.layout);
                to.push(slot as u8);
                json(to, is_new.then_some(&*row.layout))?;
                block(to, |to| {
                    to.extend(row.values.iter().flat_map(|value| value.to_le_bytes()));
                    Ok(())
                })
            })
        })?;
        if self.synced.elapsed() > SYNC_EVERY { self.sync() } else { Ok(()) }
    }

    fn write(
        &mut self,
        kind: u8,
        fill: impl FnOnce(&mut Vec<u8>, &mut Layouts) -> io::Result<()>,
    ) -> Result<(), SaveError> {
        let write = || {
            self.failure.map_or(Ok(()), Err)?;
            self.frame.clear();
            self.frame.extend([0; 8]);
            self.frame.push(kind);
            fill(&mut self.frame, &mut self.layouts)?;
            let (head, body) = self.frame.split_at_mut(8);
            head[..4].copy_from_slice(&length(body)?);
            head[4..].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
            self.file.write_all(&self.frame)
        };
        write().inspect_err(|error| self.failure = Some(error.kind())).writing(&self.path)
    }

    /// Waits for the disk. Over a network, this is where a full one shows.
    pub(super) fn sync(&mut self) -> Result<(), SaveError> {
        self.file.sync_data().writing(&self.path)?;
        self.synced = Instant::now();
        Ok(())
    }
}

/// The layouts written last. The oldest gives way, since a model may have another in every run.
#[derive(Default)]
struct Layouts {
    slots: Vec<Arc<Layout>>,
    written: usize,
}

impl Layouts {
    /// A layout's slot, and whether it is new there.
    fn slot(&mut self, layout: &Arc<Layout>) -> (usize, bool) {
        if let Some(slot) = self.slots.iter().position(|known| known == layout) {
            return (slot, false);
        }
        let slot = self.written % SLOTS;
        self.written += 1;
        match self.slots.get_mut(slot) {
            Some(oldest) => *oldest = layout.clone(),
            None => self.slots.push(layout.clone()),
        }
        (slot, true)
    }
}

fn block(to: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<()> {
    let start = to.len();
    to.extend([0; 4]);
    fill(to)?;
    let (head, body) = to[start..].split_at_mut(4);
    head.copy_from_slice(&length(body)?);
    Ok(())
}

fn json(to: &mut Vec<u8>, value: Option<&impl Serialize>) -> io::Result<()> {
    block(to, |to| Ok(value.map_or(Ok(()), |value| serde_json::to_writer(to, value))?))
}

fn length(body: &[u8]) -> io::Result<[u8; 4]> {
    let too_long = |_| io::Error::other("one replication's results take more than 4 GiB");
    u32::try_from(body.len()).map(u32::to_le_bytes).map_err(too_long)
}
