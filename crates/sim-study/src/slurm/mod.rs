//! Submits a study's shards to Slurm as job arrays, with a merge that waits for them.

mod commands;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::commands::SlurmError;
use self::commands::{JobId, array_limit, check_options, log_option, queue, sbatch};
use crate::command_error::CommandError;
use crate::saved::{self, Context, Folder, Program, SaveError, named, ranges};

const JOBS: &str = "slurm/jobs.json";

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

/// What to submit.
pub(crate) struct Order<'a> {
    shards: u32,
    /// The flags that define the study.
    flags: Vec<OsString>,
    /// The user's own options for `sbatch`.
    options: &'a [OsString],
    array_limit: u32,
}

impl<'a> Order<'a> {
    /// Fails, before anything is written, if the options are unfit or there is no Slurm here.
    pub(crate) fn new(
        shards: u32,
        flags: Vec<OsString>,
        options: &'a [OsString],
    ) -> Result<Self, SlurmError> {
        check_options(options)?;
        Ok(Self { shards, flags, options, array_limit: array_limit()? })
    }
}

/// The jobs that were submitted for a folder and may still be in the queue.
#[derive(Default, Serialize, Deserialize)]
struct Jobs {
    shards: u32,
    arrays: Vec<Array>,
    merge: Option<JobId>,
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
        folder.write(&folder.turn()?, JOBS, |to| Ok(serde_json::to_writer_pretty(to, self)?))
    }

    /// Forgets the jobs that have left the queue, and gives the shards that are still in it.
    fn keep_queued(&mut self) -> Result<HashSet<u32>, SlurmError> {
        let jobs = self.arrays.iter().map(|array| &array.job).chain(&self.merge);
        let mut tasks = HashMap::<_, Vec<_>>::new();
        for cluster in HashSet::<_>::from_iter(jobs.map(|job| job.cluster.clone())) {
            for (number, index) in queue(cluster.as_deref())? {
                tasks.entry(JobId { number, cluster: cluster.clone() }).or_default().extend(index);
            }
        }
        self.arrays.retain(|array| tasks.contains_key(&array.job));
        self.merge.take_if(|job| !tasks.contains_key(job));
        let shards = self.arrays.iter().flat_map(|it| tasks[&it.job].iter().map(|i| it.first + i));
        Ok(shards.collect())
    }
}

/// Submits the shards that are neither finished nor in the queue. `tell` hears of each job.
pub(crate) fn submit(
    folder: &mut Folder,
    order: &Order,
    mut tell: impl FnMut(String),
) -> Result<(), CommandError> {
    let mut jobs = Jobs::read(folder.path())?;
    // The queue first: a shard that leaves it meanwhile is then seen as finished.
    let queued = jobs.keep_queued()?;
    if jobs.shards != order.shards && !jobs.arrays.is_empty() {
        let folder = folder.path().to_owned();
        return Err(SlurmError::OtherCount { folder, count: jobs.shards }.into());
    }
    jobs.shards = order.shards;
    let (waiting, missing): (Vec<_>, Vec<_>) =
        saved::unfinished(folder, order.shards)?.into_iter().partition(|it| queued.contains(it));
    if !waiting.is_empty() {
        tell(format!("Already in the queue: {}.", named(&waiting, order.shards)));
    }
    if missing.is_empty() && (jobs.merge.is_some() || folder.manifest().replications.is_some()) {
        tell("There is nothing more to submit.".to_owned());
        return Ok(());
    }

    let submitter = Submitter::prepare(folder, order)?;
    let mut arrays = BTreeMap::<u32, Vec<u32>>::new();
    for shard in missing {
        arrays.entry(shard - (shard - 1) % order.array_limit).or_default().push(shard);
    }
    for (first, shards) in arrays {
        let job = submitter.array(first, &shards)?;
        tell(format!("Submitted job {} for {}.", job.number, named(&shards, order.shards)));
        jobs.arrays.push(Array { job, first });
        // An earlier merge does not wait for this array.
        jobs.merge = None;
        jobs.write(folder)?;
    }
    let merge = submitter.merge(&jobs.arrays)?;
    tell(format!("Submitted job {} to merge {}.", merge.number, folder.path().display()));
    jobs.merge = Some(merge);
    Ok(jobs.write(folder)?)
}

struct Submitter<'a> {
    order: &'a Order<'a>,
    /// Absolute.
    folder: PathBuf,
    name: String,
    program: PathBuf,
}

impl<'a> Submitter<'a> {
    /// Puts the scripts in the folder, and the program too, which may be rebuilt while jobs wait.
    fn prepare(folder: &Folder, order: &'a Order) -> Result<Self, SaveError> {
        let path = path::absolute(folder.path()).reading(folder.path())?;
        for inner in ["slurm/bin", "slurm/logs"].map(|inner| path.join(inner)) {
            fs::create_dir_all(&inner).writing(&inner)?;
        }
        let turn = folder.turn()?;
        for (name, text) in [SHARD_SCRIPT, MERGE_SCRIPT] {
            folder.write(&turn, name, |to| to.write_all(text.as_bytes()))?;
        }
        let (source, name) = (Program::path()?, Program::this()?.name.clone());
        let program = Path::new("slurm/bin").join(&name);
        if !path.join(&program).exists() {
            let mut source = File::open(&source).reading(&source)?;
            folder.write(&turn, &program, |to| {
                io::copy(&mut source, to)?;
                to.get_ref().set_permissions(source.metadata()?.permissions())
            })?;
        }
        Ok(Self { order, program: path.join(program), folder: path, name })
    }

    fn array(&self, first: u32, shards: &[u32]) -> Result<JobId, SlurmError> {
        let tasks = Vec::from_iter(shards.iter().map(|shard| shard - first));
        let mut out = OsString::from("--out=");
        out.push(&self.folder);
        let numbers = [first, self.order.shards].map(|number| number.to_string().into());
        let rest = [&numbers[..], &[self.program.clone().into(), out], &self.order.flags].concat();
        let array = format!("--array={}", ranges(&tasks));
        self.sbatch(("shards", "%A_%a"), Some(array), SHARD_SCRIPT.0, rest)
    }

    /// It runs however the arrays end, so that its log names what is missing.
    fn merge(&self, arrays: &[Array]) -> Result<JobId, SlurmError> {
        let after = String::from_iter(arrays.iter().map(|array| format!(":{}", array.job.number)));
        let dependency = (!arrays.is_empty()).then(|| format!("--dependency=afterany{after}"));
        let rest = vec![self.program.clone().into(), self.folder.clone().into()];
        self.sbatch(("merge", "%j"), dependency, MERGE_SCRIPT.0, rest)
    }

    /// A later option wins, so the user's come after the defaults and before the one that is fixed.
    fn sbatch(
        &self,
        (role, number): (&str, &str),
        fixed: Option<String>,
        script: &str,
        rest: Vec<OsString>,
    ) -> Result<JobId, SlurmError> {
        let log = log_option(&self.folder.join("slurm/logs"), &format!("{role}-{number}"));
        let defaults =
            [format!("--job-name={}-{role}", self.name), log, "--open-mode=append".into()];
        let options = defaults.into_iter().map(OsString::from).chain(self.order.options.to_vec());
        let options = options.chain(fixed.map(OsString::from));
        sbatch(&Vec::from_iter(options.chain([self.folder.join(script).into()]).chain(rest)))
    }
}
