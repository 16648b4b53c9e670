//! A study in a folder: saved as it runs, resumed, split into shards and merged.
//!
//! The journals are the record. The tables are made from them, so they come out the same however
//! the study was split or interrupted.

mod error;
mod folder;
mod journal;
mod manifest;
mod reading;
mod rounds;
mod sample;
mod shard;
mod stores;

use std::collections::BTreeSet;
use std::collections::HashSet;
use std::io::Write;

use sim_analysis::{Analysis, Job, Replication, Samples};
use sim_stats::LoggedRows;
use sim_view::Results;

pub(crate) use self::error::{Context, SaveError};
pub(crate) use self::folder::Folder;
use self::journal::{Reader, Writer};
use self::manifest::Outcome;
pub(crate) use self::manifest::{Hashes, Manifest, Program, Settings};
use self::reading::{Key, Places, read, resume};
pub(crate) use self::rounds::{conclude, run_rounds};
use self::sample::Sample;
pub(crate) use self::shard::{MOST_SHARDS, Shard, named, ranges};
use self::stores::{Done, Recorder};
use crate::StudyError;
use crate::evaluate::{Store, complete, evaluate};
use crate::runner::{Runner, SavedRun};

pub(crate) const REPORT: &str = "report.html";
const DECISIONS: &str = "decisions.csv";

/// Writes the files that people read, once a study is complete. With no `page`, the report stays.
pub(crate) fn publish(
    folder: &mut Folder,
    results: &Results,
    page: Option<&str>,
) -> Result<(), SaveError> {
    folder.write("summary.csv", |to| results.write_csv(to))?;
    folder.write("replications.csv", |to| results.write_replications_csv(to))?;
    #[cfg(feature = "xlsx")]
    folder.write("summary.xlsx", |to| results.write_xlsx(to))?;
    #[cfg(feature = "parquet")]
    folder.write("replications.parquet", |to| results.write_replications_parquet(to))?;
    let mut logs = HashSet::new();
    // A journal is a file, and could name anything.
    for name in results.log_names().filter(|name| LoggedRows::is_name(name)) {
        // Some file systems take names that differ only in case for one.
        let mut stems = (1..)
            .map(|at| if at == 1 { format!("log-{name}") } else { format!("log-{name} ({at})") });
        let stem =
            stems.find(|stem| logs.insert(stem.to_lowercase())).expect("the names have no end");
        folder.write(format!("{stem}.csv"), |to| results.write_log_csv(name, to))?;
        #[cfg(feature = "parquet")]
        folder.write(format!("{stem}.parquet"), |to| results.write_log_parquet(name, to))?;
    }
    // One that an earlier question left must not stand beside these results.
    if results.has_decisions() || folder.path().join(DECISIONS).exists() {
        folder.write(DECISIONS, |to| results.write_decisions_csv(to))?;
    }
    if let Some(page) = page {
        folder.write(REPORT, |to| to.write_all(page.as_bytes()))?;
    }
    // Last, since it marks the folder as complete.
    folder.amend(|manifest| manifest.complete(results))
}

/// Runs what the folder still lacks of a whole study. `resumed` is told how many runs it had.
pub(crate) fn run_whole(
    folder: &mut Folder,
    runner: &Runner,
    resumed: impl FnOnce(usize),
) -> Result<Analysis, SaveError> {
    let plan = runner.plan();
    let (mut samples, mut saved) = (Samples::new(plan.design().clone()), 0);
    load(folder, Shard::WHOLE, runner, |job, replication| {
        saved += usize::from(!samples.has(job));
        Store::add(&mut samples, job, replication)
    })?;
    resumed(saved);
    let mut recorder = Recorder::new(folder, Shard::WHOLE, plan, samples);
    let outcome = complete(runner, &mut recorder);
    let Recorder { store: samples, writer, recorded, .. } = recorder;
    if let (Err(error), 0) = (&outcome, saved + recorded) {
        withdraw(folder, writer, error);
    }
    outcome?;
    folder.adopt()?;
    Ok(samples.finish().expect("the design wants no more runs"))
}

/// Frees a folder with no runs in which the model has failed, since the corrected model would be
/// refused there as another study.
fn withdraw(folder: &Folder, writer: Option<Writer>, error: &SaveError) {
    if let (Some(writer), SaveError::Study(StudyError::Failed(_))) = (writer, error)
        && folder.is_new()
    {
        folder.withdraw(&writer.into_path());
    }
}

/// Runs what the folder still lacks of one shard, and gives the number of its runs.
pub(crate) fn run_shard(
    folder: &mut Folder,
    shard: Shard,
    runner: &Runner,
    resumed: impl FnOnce(usize),
) -> Result<usize, SaveError> {
    let (plan, design) = (runner.plan(), runner.plan().design());
    let mut done = Done::new(design, shard);
    load(folder, shard, runner, |job, replication| done.add(job, replication))?;
    resumed(shard.jobs(design).filter(|&job| done.has(job)).count());
    let replications = vec![design.replications; design.scenarios.len()];
    evaluate(runner, &replications, &mut Recorder::new(folder, shard, plan, done))?;
    folder.adopt()?;
    Ok(shard.jobs(design).count())
}

/// The shards of `count` that have runs to do now, and how many runs a study in rounds has saved.
pub(crate) fn unfinished(
    folder: &mut Folder,
    count: u32,
    runner: &Runner,
) -> Result<(Vec<u32>, usize), SaveError> {
    let design = runner.plan().design();
    if design.has_rounds() {
        return rounds::unfinished(folder, count, runner);
    }
    let (mut done, places) = (Done::new(design, Shard::WHOLE), Places::of(design));
    for part in folder.parts()? {
        resume(folder, part, &mut |key, job, replication| {
            places.find(key, job).map_or(Ok(()), |job| done.add(job, replication))
        })?;
    }
    let lacks = |&index: &u32| Shard { count, index }.jobs(design).any(|job| !done.has(job));
    Ok(((1..=count).filter(lacks).collect(), 0))
}

/// A saved study that is complete.
pub(crate) struct Merged {
    pub(crate) folder: Folder,
    pub(crate) results: Results,
    /// The runs that its own program should check.
    pub(crate) sample: Vec<SavedRun>,
}

/// The results of the study in a folder. It needs neither the model nor its input files.
pub(crate) fn merge(mut folder: Folder) -> Result<Merged, SaveError> {
    let Manifest { settings, mut data, .. } = folder.manifest().clone();
    let (design, outcome) = match folder.manifest().outcome() {
        Some(Outcome { design, replications, conclusions }) => {
            (design, Some((replications, conclusions)))
        }
        None => (settings.design, None),
    };
    let (places, mut sample) = (Places::of(&design), Sample::default());
    let (mut samples, mut faults, mut own) = (Samples::new(design), Vec::new(), Vec::new());
    for part in folder.parts()? {
        let path = folder.path_of(part);
        let mut add = |key: Option<&Key>, job, replication| {
            let Some(job) = places.find(key, job) else { return Ok(()) };
            sample.add(part, &path, job, &replication);
            Ok(samples.add(job, replication)?)
        };
        match read(&folder, part, &mut data, &mut add)? {
            Some(fault) => faults.push(fault),
            None => own.push(part.shard),
        }
    }
    let wanted = outcome.as_ref().map(|it| it.0.clone()).or_else(|| samples.wanted());
    faults.extend(gaps(&samples, &wanted.unwrap_or_default(), &own));
    let analysis = match outcome {
        _ if !faults.is_empty() => None,
        Some((replications, conclusions)) => Some(samples.conclude(replications, conclusions)),
        None => samples.finish(),
    };
    let Some(analysis) = analysis else {
        return Err(SaveError::Unmergeable { folder: folder.path().to_owned(), faults });
    };
    folder.note_data(&data)?;
    let results = Results::new(analysis, settings.decimals);
    let sample = sample.runs(results.design(), own.last().map_or(1, |shard| shard.count));
    Ok(Merged { folder, results, sample })
}

/// Says which shards keep a study from being complete.
fn gaps(samples: &Samples, wanted: &[u64], present: &[Shard]) -> Vec<String> {
    let jobs = samples.missing(wanted);
    let count = match present.last() {
        _ if jobs.is_empty() => return Vec::new(),
        None => return vec!["no shard of it has started".to_owned()],
        Some(&Shard::WHOLE) => return vec!["it is unfinished; run its command again".to_owned()],
        Some(shard) => shard.count,
    };
    let lacking =
        BTreeSet::from_iter(jobs.iter().map(|&job| Shard::of(job, samples.design(), count)));
    let (begun, absent): (Vec<_>, _) =
        lacking.into_iter().partition(|shard| present.binary_search(shard).is_ok());
    let fault = |(state, shards): (&str, Vec<Shard>)| {
        let indices = Vec::from_iter(shards.iter().map(|shard| shard.index));
        (!indices.is_empty()).then(|| format!("{state}: {}", named(&indices, count)))
    };
    [("missing", absent), ("unfinished", begun)].into_iter().filter_map(fault).collect()
}

/// Hands `sink` whatever is saved that could be this shard's, and checks that it repeats.
fn load(
    folder: &mut Folder,
    shard: Shard,
    runner: &Runner,
    mut sink: impl FnMut(Job, Replication) -> Result<(), StudyError>,
) -> Result<(), SaveError> {
    let (places, mut sample) = (Places::of(folder.design()), Sample::default());
    // An extension deals the runs out afresh.
    let is_first_deal = !folder.is_extended() && folder.manifest().earlier.is_empty();
    for part in folder.parts()? {
        let path = folder.path_of(part);
        if part.shard == shard {
            Reader::open(&path)?.check_idle()?;
        } else if part.shard.count == shard.count && is_first_deal {
            // The others of one split hold none of its runs, and there may be thousands.
            continue;
        }
        resume(folder, part, &mut |key, job, replication| {
            let Some(job) = places.find(key, job) else { return Ok(()) };
            sample.add(part, &path, job, &replication);
            sink(job, replication)
        })?;
    }
    Ok(runner.check_saved(&sample.runs(folder.design(), shard.count))?)
}
