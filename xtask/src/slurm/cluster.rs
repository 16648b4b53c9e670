//! A one-node Slurm cluster that nothing outside this process's namespaces can reach.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// Small, so that a few shards need more than one array.
const MAX_ARRAY_SIZE: u32 = 3;
pub(super) const MAX_JOB_COUNT: u32 = 50;

pub(super) struct Cluster {
    folder: PathBuf,
    daemons: Vec<Child>,
}

/// The start of a command that runs a program in namespaces of its own.
///
/// The program is the first process there, so whatever it starts ends with it.
pub(super) fn isolated() -> Command {
    let mut command = Command::new("unshare");
    command.args(["--net", "--uts", "--pid", "--mount-proc", "--kill-child"]);
    command
}

impl Cluster {
    /// Starts the daemons, with their state and logs in `folder`. Call it within [`isolated`].
    pub(super) fn start(folder: &Path) -> Result<Self> {
        ensure!(process::id() == 1, "not in namespaces of its own; run `cargo xtask slurm`");
        let mut cluster = Self { folder: folder.to_owned(), daemons: Vec::new() };
        fs::create_dir(folder)?;
        fs::write(cluster.settings_file(), settings(folder))?;

        output(Command::new("hostname").arg("localhost"))?;
        output(Command::new("ip").args(["link", "set", "lo", "up"]))?;
        // Slurm looks names up with AI_ADDRCONFIG, for which 127.0.0.1 does not count as IPv4.
        output(Command::new("ip").args(["address", "add", "127.0.0.2/8", "dev", "lo"]))?;

        let option = |name: &str| format!("--{name}={}", folder.join(name).display());
        output(Command::new("mungekey").arg("--keyfile").arg(folder.join("key-file")))?;
        let files = ["key-file", "socket", "pid-file", "seed-file"].map(option);
        cluster.daemon("munged", &["--foreground", "--force"], &files)?;
        cluster.wait_for("munged's socket", || Ok(folder.join("socket").exists()))?;
        cluster.daemon("slurmctld", &["-D"], &[])?;
        cluster.daemon("slurmd", &["-D"], &[])?;
        let state = || output(cluster.command("sinfo").args(["--noheader", "--format=%T"]));
        cluster.wait_for("an idle node", || Ok(state().is_ok_and(|text| text.trim() == "idle")))?;
        Ok(cluster)
    }

    fn settings_file(&self) -> PathBuf {
        self.folder.join("slurm.conf")
    }

    /// A command that talks to this cluster.
    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("SLURM_CONF", self.settings_file());
        command
    }

    fn daemon(&mut self, name: &str, flags: &[&str], options: &[String]) -> Result<()> {
        let log = File::create(self.folder.join(name).with_extension("log"))?;
        let mut command = self.command(name);
        command.args(flags).args(options).stdout(log.try_clone()?).stderr(log);
        self.daemons.push(command.spawn().with_context(|| format!("cannot start {name}"))?);
        Ok(())
    }

    pub(super) fn wait_for(&self, what: &str, is_so: impl Fn() -> Result<bool>) -> Result<()> {
        let start = Instant::now();
        while !is_so()? {
            if start.elapsed() > Duration::from_secs(180) {
                bail!("gave up waiting for {what}; the logs are in {}", self.folder.display());
            }
            thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    pub(super) fn wait_until_idle(&self) -> Result<()> {
        self.wait_for("the queue to empty", || {
            Ok(output(self.command("squeue").arg("--noheader"))?.is_empty())
        })
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for daemon in &mut self.daemons {
            let _ = daemon.kill().and_then(|()| daemon.wait());
        }
    }
}

fn settings(folder: &Path) -> String {
    let folder = folder.display();
    format!(
        "ClusterName=dwell
SlurmctldHost=localhost
NodeName=localhost CPUs=2
PartitionName=short Nodes=ALL
MaxArraySize={MAX_ARRAY_SIZE}
MaxJobCount={MAX_JOB_COUNT}

# Take the node as described, and start jobs promptly.
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU

# No control groups, which a container may not have. `linuxproc` loses a program whose name
# has a space.
ProctrackType=proctrack/pgid
TaskPlugin=task/none

AuthInfo=socket={folder}/socket
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdSpoolDir={folder}/spool
SlurmdPidFile={folder}/slurmd.pid
"
    )
}

/// The standard output of a command that must succeed.
pub(super) fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{errors}");
    Ok(String::from_utf8(output.stdout)?)
}
