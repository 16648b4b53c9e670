//! Calls to Slurm's own programs. No text of the user's passes through a shell.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

/// Why a study could not be submitted to Slurm.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SlurmError {
    #[error("cannot start `{program}`: {cause}; is this a machine that submits to Slurm?")]
    Start { program: String, cause: io::Error },
    #[error("`{program}` failed: {message}")]
    Failed { program: String, message: String },
    #[error("expected {expected} from `{program}`, and got `{output}`")]
    Answer { program: &'static str, expected: &'static str, output: String },
    #[error("this cluster allows no job arrays; run each `--shard` as a job of its own")]
    NoArrays,
    #[error("`{0}` cannot be passed to sbatch, since `submit` lays out the jobs itself")]
    Reserved(String),
    #[error("{} still has jobs for {count} shards in the queue; give `--shards {count}`", folder.display())]
    OtherCount { folder: std::path::PathBuf, count: u32 },
}

/// A job or an array of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct JobId {
    pub(super) number: u64,
    /// Set when the user's options chose one.
    pub(super) cluster: Option<String>,
}

fn output(command: &mut Command) -> Result<String, SlurmError> {
    let program = command.get_program().display().to_string();
    match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        Ok(output) => {
            let message = String::from_utf8_lossy(&output.stderr).trim().to_owned();
            Err(SlurmError::Failed { program, message })
        }
        Err(cause) => Err(SlurmError::Start { program, cause }),
    }
}

/// The most tasks in one array, whose indices then run from 0.
pub(super) fn array_limit() -> Result<u32, SlurmError> {
    limit_in(&output(Command::new("scontrol").args(["show", "config"]))?)
}

fn limit_in(settings: &str) -> Result<u32, SlurmError> {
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
    Some(tasks.fold(size, u32::min)).filter(|&limit| limit > 0).ok_or(SlurmError::NoArrays)
}

/// The user's jobs that wait or run, each with its index if it is a task of an array.
pub(super) fn queue(cluster: Option<&str>) -> Result<HashSet<(u64, Option<u32>)>, SlurmError> {
    let mut command = Command::new("squeue");
    command.args(["--me", "--all", "--array", "--noheader", "--format=%F %K"]);
    command.args(cluster.map(|name| format!("--clusters={name}")));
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
    // A site's own notices may come first.
    let line = output.trim().lines().next_back().unwrap_or_default();
    let (number, cluster) = line.split_once(';').map_or((line, None), |(a, b)| (a, Some(b)));
    match number.parse() {
        Ok(number) => Ok(JobId { number, cluster: cluster.map(str::to_owned) }),
        Err(_) => Err(SlurmError::Answer { program: "sbatch", expected: "a job number", output }),
    }
}

/// Refuses the options that would change which tasks there are, or what they run.
pub(super) fn check_options(options: &[OsString]) -> Result<(), SlurmError> {
    let is_reserved = |option: &str| {
        let name = option.split('=').next().unwrap_or_default();
        ["-a", "-D"].iter().any(|short| option.starts_with(short))
            || ["--array", "--wrap", "--chdir", ":"].contains(&name)
    };
    match options.iter().map(|it| it.to_string_lossy()).find(|option| is_reserved(option)) {
        Some(option) => Err(SlurmError::Reserved(option.into_owned())),
        None => Ok(()),
    }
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
        assert_eq!(limit_in(&format!("{size}SchedulerParameters     = (null)")).unwrap(), 1001);
        let both = format!("{size}SchedulerParameters     = bf_continue,max_array_tasks=200");
        assert_eq!(limit_in(&both).unwrap(), 200);
        assert!(matches!(limit_in("MaxArraySize = 0"), Err(SlurmError::NoArrays)));
    }
}
