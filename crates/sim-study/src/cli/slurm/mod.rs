//! Submits a study's shards to Slurm as job arrays, with a merge that waits for them.

mod commands;
mod error;
mod options;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use serde::{Deserialize, Serialize};
use sim_analysis::Design;

use self::commands::{
    JobId, all_clusters, cluster_option, limits, log_option, queue, sbatch, test_only,
};
pub(crate) use self::error::SlurmError;
use self::options::Options;
use crate::cli::saved::{self, Context, Folder, Program, SaveError, named, ranges};
use crate::runner::Runner;

const JOBS: &str = "slurm/jobs.json";
const LOGS: &str = "slurm/logs";
/// The longest pause between two looks at the queue, which is that of `sbatch --wait`.
const LONGEST_PAUSE: Duration = Duration::from_secs(32);

/// The scripts never change: paths, names and flags reach them as arguments, and so stay text.
const SHARD_SCRIPT: (&str, &str) = (
    "slurm/shard.sh",
    r#"#!/bin/sh
# Arguments: the shard of task 0, the number of shards, the program, and the study's flags.
shard=$(($1 + SLURM_ARRAY_TASK_ID))/$2 program=$3
shift 3
exec "$program" --shard="$shard" --threads="${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}" "$@"
"#,
);
const MERGE_SCRIPT: (&str, &str) = ("slurm/merge.sh", "#!/bin/sh\nexec \"$1\" merge \"$2\"\n");

/// Takes the place of the merge in a study whose runs come in rounds.
const ROUND_SCRIPT: (&str, &str) = (
    "slurm/round.sh",
    "#!/bin/sh\nprogram=$1\nshift\nexec \"$program\" submit --next-round \"$@\"\n",
);

/// What to submit.
pub(crate) struct Order {
    shards: u32,
    /// The flags that define the study.
    flags: Vec<OsString>,
    /// The user's own options for `sbatch`.
    options: Options,
    array_limit: u32,
    /// How many of the shards have anything to run.
    tasks: u32,
    has_rounds: bool,
    /// Whether this is the job that follows a round, rather than a person's command.
    pub(crate) is_next_round: bool,
}

impl Order {
    /// Fails, before anything is written, if the options cannot be used or there is no Slurm here.
    pub(crate) fn new(
        design: &Design,
        shards: u32,
        flags: Vec<OsString>,
        options: &[OsString],
    ) -> Result<Self, SlurmError> {
        let mut options = Options::parse(options, |name| env::var(name).ok())?;
        if options.clusters.iter().any(|name| name.eq_ignore_ascii_case("all")) {
            options.clusters = all_clusters()?;
        }
        let limits = limits(&options.clusters)?;
        let runs = design.scenarios.len() as u64 * design.replications;
        let has_rounds = design.has_rounds();
        let tasks = if has_rounds { shards } else { runs.min(shards.into()) as u32 };
        if tasks > limits.shards {
            return Err(SlurmError::TooManyShards { most: limits.shards });
        }
        Ok(Self {
            shards,
            flags,
            options,
            array_limit: limits.array,
            tasks,
            has_rounds,
            is_next_round: false,
        })
    }

    /// Whether the user asked only what Slurm would do.
    pub(crate) fn is_test(&self) -> bool {
        self.options.is_test
    }

    /// What Slurm says of the first array, without submitting or writing anything.
    pub(crate) fn test(&self) -> Result<String, SlurmError> {
        let array = format!("--array=0-{}", self.tasks.min(self.array_limit) - 1);
        let fixed = cluster_option(&self.options.clusters).into_iter().chain([array]);
        let options = self.options.passed.iter().cloned().chain(fixed.map(OsString::from));
        Ok(format!("{}\nNothing was submitted.", test_only(&Vec::from_iter(options))?))
    }
}

/// The jobs that were submitted for a folder and may still be in the queue.
#[derive(Default, Serialize, Deserialize)]
struct Jobs {
    shards: u32,
    arrays: Vec<Array>,
    merge: Option<JobId>,
    /// How many runs were saved when the last round was submitted.
    #[serde(default)]
    saved: usize,
}

#[derive(Serialize, Deserialize)]
struct Array {
    job: JobId,
    /// The shard that task 0 runs.
    first: u32,
}

impl Jobs {
    fn read(folder: &Path) -> Result<Self, SaveError> {
        let path = folder.join(JOBS);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            text => text.and_then(|text| Ok(serde_json::from_slice(&text)?)).reading(&path),
        }
    }

    fn write(&self, folder: &Folder) -> Result<(), SaveError> {
        folder.write(JOBS, |to| Ok(serde_json::to_writer_pretty(to, self)?))
    }

    /// Forgets the jobs that have left the queue, and gives the shards that are still in it.
    fn keep_queued(&mut self) -> Result<HashSet<u32>, SlurmError> {
        let jobs = self.arrays.iter().map(|array| &array.job).chain(&self.merge);
        let mut tasks = HashMap::<_, Vec<_>>::new();
        for cluster in HashSet::<_>::from_iter(jobs.map(|job| job.cluster.clone())) {
            for (number, index) in queue(&cluster)? {
                tasks.entry(JobId { number, cluster: cluster.clone() }).or_default().extend(index);
            }
        }
        self.arrays.retain(|array| tasks.contains_key(&array.job));
        self.merge.take_if(|job| !tasks.contains_key(job));
        let shards = self.arrays.iter().flat_map(|it| tasks[&it.job].iter().map(|i| it.first + i));
        Ok(shards.collect())
    }
}

/// Submits the shards that are neither finished nor in the queue. `tell` gets a line for each job.
///
/// It says whether any shard was unfinished.
pub(crate) fn submit(
    folder: &mut Folder,
    order: &Order,
    runner: &Runner<'_>,
    mut tell: impl FnMut(String),
) -> Result<bool, SlurmError> {
    let mut jobs = Jobs::read(folder.path())?;
    // The queue first: a shard that leaves it meanwhile is then seen as finished.
    let queued = jobs.keep_queued()?;
    if jobs.shards != order.shards && !jobs.arrays.is_empty() {
        let folder = folder.path().to_owned();
        return Err(SlurmError::OtherCount { folder, count: jobs.shards });
    }
    if folder.is_extended() && !jobs.arrays.is_empty() {
        return Err(SlurmError::Extended(folder.path().to_owned()));
    }
    let (unfinished, saved) = saved::unfinished(folder, order.shards, runner)?;
    let has_work = !unfinished.is_empty();
    let (mut waiting, mut missing): (Vec<_>, Vec<_>) =
        unfinished.into_iter().partition(|it| queued.contains(it));
    if order.is_next_round && !has_work {
        return Ok(false);
    } else if order.is_next_round && saved == jobs.saved {
        return Err(SlurmError::Stalled(folder.path().join(LOGS)));
    } else if order.is_next_round {
        // The last round's tasks have ended, even if the queue still lists some.
        missing.append(&mut waiting);
        missing.sort_unstable();
    } else if order.has_rounds && jobs.merge.is_some() {
        // The job that follows this round submits the next, and there must be only one such job.
        waiting.append(&mut missing);
        waiting.sort_unstable();
    }
    (jobs.shards, jobs.saved) = (order.shards, saved);
    if !waiting.is_empty() {
        tell(format!("Already in the queue: {}.", named(&waiting, order.shards)));
    }
    folder.adopt()?;
    if !missing.is_empty() || jobs.merge.is_none() && folder.manifest().replications.is_none() {
        add_jobs(folder, order, missing, &mut jobs, &mut tell)?;
    } else if jobs.merge.is_some() {
        tell("There is nothing more to submit.".to_owned());
    } else {
        tell("There is nothing more to submit. `merge` checks and prints the results.".to_owned());
    }
    if let Some(merge) = jobs.merge.filter(|_| order.options.waits && !order.is_next_round) {
        wait_for(merge, folder.path())?;
    }
    Ok(has_work)
}

/// Submits these shards, and a merge that waits for them and for those in the queue.
fn add_jobs(
    folder: &Folder,
    order: &Order,
    shards: Vec<u32>,
    jobs: &mut Jobs,
    mut tell: impl FnMut(String),
) -> Result<(), SlurmError> {
    let allowed = &order.options.clusters;
    for cluster in jobs.arrays.iter().map(|array| &array.job.cluster) {
        let is_allowed = cluster.as_ref().map_or(allowed.is_empty(), |it| allowed.contains(it));
        if !is_allowed || *cluster != jobs.arrays[0].job.cluster {
            let (folder, cluster) = (folder.path().to_owned(), cluster.clone());
            return Err(SlurmError::OtherCluster { folder, cluster });
        }
    }
    let submitter = Submitter::prepare(folder, order)?;
    let mut arrays = BTreeMap::<u32, Vec<u32>>::new();
    for shard in shards {
        arrays.entry(shard - (shard - 1) % order.array_limit).or_default().push(shard);
    }
    for (first, shards) in arrays {
        let job = submitter.array(first, &shards, &jobs.arrays)?;
        tell(format!("Submitted {job} for {}.", named(&shards, order.shards)));
        jobs.arrays.push(Array { job, first });
        // An earlier merge does not wait for this array.
        jobs.merge = None;
        jobs.write(folder)?;
    }
    let merge = submitter.merge(&jobs.arrays)?;
    let task = if order.has_rounds { "submit the next round of, or merge," } else { "merge" };
    tell(format!("Submitted {merge} to {task} {}.", folder.path().display()));
    jobs.merge = Some(merge);
    Ok(jobs.write(folder)?)
}

/// Waits until the last merge has left the queue, and fails unless it completed the study.
fn wait_for(first: JobId, folder: &Path) -> Result<(), SlurmError> {
    let (mut next, mut pause) = (Some(first), Duration::from_secs(1));
    while let Some(merge) = next {
        while queue(&merge.cluster)?.iter().any(|&(number, _)| number == merge.number) {
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        next = Jobs::read(folder)?.merge.filter(|it| *it != merge);
    }
    match Folder::open(folder)?.manifest().replications {
        Some(_) => Ok(()),
        None => Err(SlurmError::Unmerged(folder.join(LOGS))),
    }
}

struct Submitter<'a> {
    order: &'a Order,
    /// Absolute.
    folder: PathBuf,
    name: String,
    program: PathBuf,
}

impl<'a> Submitter<'a> {
    /// Puts the scripts in the folder, and the program too, which may be rebuilt while jobs wait.
    fn prepare(folder: &Folder, order: &'a Order) -> Result<Self, SaveError> {
        let path = path::absolute(folder.path()).reading(folder.path())?;
        for inner in ["slurm/bin", LOGS].map(|inner| path.join(inner)) {
            fs::create_dir_all(&inner).writing(&inner)?;
        }
        for (name, text) in [SHARD_SCRIPT, MERGE_SCRIPT, ROUND_SCRIPT] {
            folder.write(name, |to| to.write_all(text.as_bytes()))?;
        }
        let (source, name) = (Program::path()?, Program::this()?.name.clone());
        let program = Path::new("slurm/bin").join(&name);
        if !path.join(&program).exists() {
            let mut source = File::open(&source).reading(&source)?;
            folder.write(&program, |to| {
                io::copy(&mut source, to)?;
                to.get_ref().set_permissions(source.metadata()?.permissions())
            })?;
        }
        Ok(Self { order, program: path.join(program), folder: path, name })
    }

    fn array(&self, first: u32, shards: &[u32], queued: &[Array]) -> Result<JobId, SlurmError> {
        let tasks = Vec::from_iter(shards.iter().map(|shard| shard - first));
        let numbers = [first, self.order.shards].map(|number| number.to_string().into());
        let rest =
            [&numbers[..], &[self.program.clone().into(), self.out()], &self.order.flags].concat();
        let array = format!("--array={}", ranges(&tasks));
        self.sbatch(("shards", "%A_%a"), queued, Some(array), SHARD_SCRIPT.0, rest)
    }

    fn out(&self) -> OsString {
        OsString::from_iter(["--out=".as_ref(), self.folder.as_os_str()])
    }

    /// It runs however the arrays end, so that its log names what is missing.
    fn merge(&self, arrays: &[Array]) -> Result<JobId, SlurmError> {
        let after = String::from_iter(arrays.iter().map(|array| format!(":{}", array.job.number)));
        let dependency = (!arrays.is_empty()).then(|| format!("--dependency=afterany{after}"));
        let Order { shards, flags, options, has_rounds, .. } = self.order;
        let (script, rest) = if *has_rounds {
            let own = [self.out(), format!("--shards={shards}").into()];
            let clusters = Vec::from_iter(cluster_option(&options.clusters).map(OsString::from));
            (ROUND_SCRIPT, [&own[..], flags, &["--".into()], &options.passed, &clusters].concat())
        } else {
            (MERGE_SCRIPT, vec![self.folder.clone().into()])
        };
        let rest = [vec![self.program.clone().into()], rest].concat();
        self.sbatch(("merge", "%j"), arrays, dependency, script.0, rest)
    }

    /// A later option wins, so the user's come after the defaults and before the fixed ones.
    fn sbatch(
        &self,
        (role, number): (&str, &str),
        queued: &[Array],
        fixed: Option<String>,
        script: &str,
        rest: Vec<OsString>,
    ) -> Result<JobId, SlurmError> {
        let log = log_option(&self.folder.join(LOGS), &format!("{role}-{number}"));
        let defaults =
            [format!("--job-name={}-{role}", self.name), log, "--open-mode=append".into()];
        let options =
            defaults.into_iter().map(OsString::from).chain(self.order.options.passed.clone());
        // Slurm chooses a cluster for the first job. A job cannot wait for one on another cluster.
        let chosen = queued.first().map(|array| array.job.cluster.as_slice());
        let clusters = cluster_option(chosen.unwrap_or(&self.order.options.clusters));
        let options = options.chain(clusters.into_iter().chain(fixed).map(OsString::from));
        sbatch(&Vec::from_iter(options.chain([self.folder.join(script).into()]).chain(rest)))
    }
}
