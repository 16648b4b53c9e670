//! Calls to Slurm's own programs. No text of the user's passes through a shell.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde::{Deserialize, Serialize};

use super::error::SlurmError;
use super::options::VARIABLES;

/// A job or an array of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct JobId {
    pub(super) number: u64,
    /// Set when the user's options chose one.
    pub(super) cluster: Option<String>,
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "job {}", self.number)?;
        self.cluster.iter().try_for_each(|name| write!(f, " on {name}"))
    }
}

fn run(command: &mut Command) -> Result<Output, SlurmError> {
    let program = command.get_program().display().to_string();
    for name in VARIABLES {
        command.env_remove(name);
    }
    match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(output),
        Ok(output) => Err(SlurmError::Failed { program, message: text(&output.stderr) }),
        Err(cause) => Err(SlurmError::Start { program, cause }),
    }
}

fn output(command: &mut Command) -> Result<String, SlurmError> {
    Ok(text(&run(command)?.stdout))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().to_owned()
}

/// The option that names these clusters, if there are any.
pub(super) fn cluster_option(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("--clusters={}", names.join(",")))
}

/// What `--clusters=all` stands for.
pub(super) fn all_clusters() -> Result<Vec<String>, SlurmError> {
    let arguments = ["--noheader", "--parsable2", "show", "clusters", "format=Cluster"];
    Ok(output(Command::new("sacctmgr").args(arguments))?.lines().map(str::to_owned).collect())
}

/// How much a cluster takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Limits {
    /// The most tasks in one array, whose indices then run from 0.
    pub(super) array: u32,
    /// The most shards that fit beside their merge.
    pub(super) shards: u32,
}

/// The limits that hold on whichever of these clusters is chosen, or else on this machine's.
pub(super) fn limits(clusters: &[String]) -> Result<Limits, SlurmError> {
    let of = |cluster: &[String]| {
        let mut command = Command::new("scontrol");
        limits_in(&output(command.args(cluster_option(cluster)).args(["show", "config"]))?)
    };
    // Like `sbatch`, this passes over a cluster that is down.
    let least = |a: Result<Limits, _>, b: Result<Limits, _>| match (a, b) {
        (Ok(a), Ok(b)) => {
            Ok(Limits { array: a.array.min(b.array), shards: a.shards.min(b.shards) })
        }
        (a, b) => a.or(b),
    };
    clusters.chunks(1).map(of).reduce(least).unwrap_or_else(|| of(&[]))
}

fn limits_in(settings: &str) -> Result<Limits, SlurmError> {
    let setting = |name: &str| {
        let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    let size = setting("MaxArraySize").unwrap_or_default();
    let size: u32 = size.parse().map_err(|_| SlurmError::Answer {
        program: "scontrol show config",
        expected: "a MaxArraySize",
        output: size.to_owned(),
    })?;
    let scheduler = setting("SchedulerParameters").unwrap_or_default().split(',');
    let tasks = scheduler.filter_map(|it| it.strip_prefix("max_array_tasks=")?.parse().ok());
    let jobs = setting("MaxJobCount").and_then(|count| count.parse().ok()).unwrap_or(u32::MAX);
    match tasks.fold(size, u32::min) {
        0 => Err(SlurmError::NoArrays),
        // Slurm keeps the number of jobs below its count, and the merge is one of them.
        array => Ok(Limits { array, shards: jobs.saturating_sub(2) }),
    }
}

/// The user's jobs that wait or run, each with its index if it is a task of an array.
pub(super) fn queue(cluster: &Option<String>) -> Result<HashSet<(u64, Option<u32>)>, SlurmError> {
    let mut command = Command::new("squeue");
    command.args(["--me", "--all", "--array", "--noheader", "--format=%F %K"]);
    command.args(cluster_option(cluster.as_slice()));
    // These would hide jobs.
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"SQUEUE_") {
            command.env_remove(name);
        }
    }
    let job = |line: &str| {
        let (number, index) = line.trim().split_once(' ')?;
        Some((number.parse().ok()?, index.parse().ok()))
    };
    Ok(output(&mut command)?.lines().filter_map(job).collect())
}

pub(super) fn sbatch(arguments: &[OsString]) -> Result<JobId, SlurmError> {
    let output = output(Command::new("sbatch").arg("--parsable").args(arguments))?;
    let job = |line: &str| {
        let (number, cluster) = line.split_once(';').map_or((line, None), |(a, b)| (a, Some(b)));
        Some(JobId { number: number.parse().ok()?, cluster: cluster.map(str::to_owned) })
    };
    // A site's own notices may stand around it.
    let job = output.lines().rev().find_map(|line| job(line.trim()));
    let expected = "the number of a job, which may be in the queue all the same,";
    job.ok_or(SlurmError::Answer { program: "sbatch", expected, output })
}

/// What `sbatch` says of a job that it does not submit.
pub(super) fn test_only(arguments: &[OsString]) -> Result<String, SlurmError> {
    let mut command = Command::new("sbatch");
    Ok(text(&run(command.args(["--test-only", "--wrap=true"]).args(arguments))?.stderr))
}

/// The option that sends a job's output to `pattern` within `folder`, whose own name is no pattern.
pub(super) fn log_option(folder: &Path, pattern: &str) -> String {
    let folder = folder.to_string_lossy();
    // One backslash anywhere turns every pattern off, so all jobs then share a file.
    if folder.contains('\\') {
        format!("--output={}/all.log", folder.replace('\\', r"\\"))
    } else {
        format!("--output={}/{pattern}.log", folder.replace('%', "%%"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_array_limit_is_the_smaller_of_its_two_settings() {
        let size = "MaxArraySize            = 1001\n";
        let array = |settings: &str| limits_in(settings).map(|limits| limits.array);
        assert_eq!(array(&format!("{size}SchedulerParameters     = (null)")).unwrap(), 1001);
        let both = format!("{size}SchedulerParameters     = bf_continue,max_array_tasks=200");
        assert_eq!(array(&both).unwrap(), 200);
        assert!(matches!(array("MaxArraySize = 0"), Err(SlurmError::NoArrays)));
    }
}
