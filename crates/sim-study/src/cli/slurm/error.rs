//! Why a submission failed.

use std::io;
use std::path::PathBuf;

use crate::cli::saved::SaveError;

/// Why a study could not be submitted to Slurm.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SlurmError {
    #[error(transparent)]
    Save(#[from] SaveError),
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
    OtherCount { folder: PathBuf, count: u32 },
    #[error(
        "{} still has jobs in the queue of {}, and a merge cannot wait for two clusters; \
         submit to the same one, or let those jobs end",
        folder.display(),
        cluster.as_ref().map_or("this machine's cluster".to_owned(), |name| format!("`{name}`"))
    )]
    OtherCluster { folder: PathBuf, cluster: Option<String> },
    #[error(
        "each shard counts as a job, and the cluster's MaxJobCount leaves room for {most} at most, \
         with nobody else's; give fewer `--shards`, which changes no result"
    )]
    TooManyShards { most: u32 },
    #[error("the merge ended without the results; its log is in {}", .0.display())]
    Unmerged(PathBuf),
    #[error(
        "the last round saved no run, so no other was submitted; its logs are in {}, and the \
         same `submit` goes on from here",
        .0.display()
    )]
    Stalled(PathBuf),
    #[error("{} still has jobs in the queue; let them end before you extend it", .0.display())]
    Extended(PathBuf),
}
