//! Reads the runs in a journal, and finds the scenario that each is of.

use std::collections::HashMap;
use std::path::Path;

use serde_json::json;
use sim_analysis::{Design, Job, Replication, Scenario};

use super::error::SaveError;
use super::folder::Folder;
use super::journal::{Entry, Reader};
use super::manifest::{Hashes, changed};
use super::shard::{Part, named};
use crate::StudyError;

/// All that sets one scenario's runs apart from another's within a study, in any of its stages.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key(String);

impl Key {
    pub(super) fn of(design: &Design, place: usize, scenario: &Scenario) -> Self {
        // Independent random numbers go by the scenario's place.
        Self(json!([scenario, design.independent.then_some(place)]).to_string())
    }
}

/// Where each scenario is in a design.
pub(super) struct Places {
    by_key: HashMap<Key, usize>,
    most_replications: u64,
}

impl Places {
    pub(super) fn of(design: &Design) -> Self {
        let keys =
            design.scenarios.iter().enumerate().map(|(at, it)| (Key::of(design, at, it), at));
        Self { by_key: keys.collect(), most_replications: design.max_replications }
    }

    /// The design's job that a saved run is, if it is one.
    pub(super) fn find(&self, key: Option<&Key>, saved: Job) -> Option<Job> {
        let scenario = key.map_or(Some(&saved.scenario), |key| self.by_key.get(key))?;
        let is_planned = *scenario < self.by_key.len()
            && (1..=self.most_replications).contains(&saved.replication);
        is_planned.then_some(Job { scenario: *scenario, ..saved })
    }
}

/// Takes a saved run, with its scenario's key unless it is of format 1.
pub(super) type Sink<'a> = dyn FnMut(Option<&Key>, Job, Replication) -> Result<(), StudyError> + 'a;

/// Hands a journal's replications to `sink`, and adds its files to `data`. If it turns out that its
/// runs cannot be used, this says why.
pub(super) fn read(
    folder: &Folder,
    part: Part,
    data: &mut Hashes,
    sink: &mut Sink,
) -> Result<Option<String>, SaveError> {
    let fault = |fault: &str| {
        let name = named(&[part.shard.index], part.shard.count);
        Ok(Some(format!("{name}, in parts/{}, {fault}", part.file_name())))
    };
    let (mut reader, mut keys) = (Reader::open(&folder.path_of(part))?, HashMap::new());
    while let Some(entry) = reader.next()? {
        match entry {
            Entry::Header(study) if !folder.has_had(&study) => {
                return fault(
                    "is from another study: its model or settings are not the manifest's",
                );
            }
            Entry::Header(_) => {}
            Entry::Data(read) => match changed(data, &read).map(Path::display) {
                Some(file) => {
                    return fault(&format!("is from another study: it read a different {file}"));
                }
                None => data.extend(read),
            },
            Entry::Mismatch(text) => {
                return fault(&format!("did not repeat: {text}; remove the file to run it afresh"));
            }
            Entry::Scenario(number, it) => {
                _ = keys.insert(number, Key::of(folder.design(), number, &it))
            }
            Entry::Replication(job, replication) => {
                sink(keys.get(&job.scenario), job, replication)?
            }
        }
    }
    Ok(None)
}

/// [`read`], for a program that is about to add to the folder.
pub(super) fn resume(folder: &mut Folder, part: Part, sink: &mut Sink) -> Result<(), SaveError> {
    let mut data = folder.manifest().data.clone();
    if let Some(fault) = read(folder, part, &mut data, sink)? {
        return Err(SaveError::Unusable { folder: folder.path().to_owned(), fault });
    }
    // A journal that was copied here may name files that the manifest does not.
    if data.len() > folder.manifest().data.len() {
        folder.note_data(&data)?;
        folder.check_data()?;
    }
    Ok(())
}
