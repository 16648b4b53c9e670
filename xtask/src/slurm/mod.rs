//! Tests `submit` on a real Slurm cluster.

mod cluster;
mod several;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use self::cluster::{Cluster, MAX_JOB_COUNT, isolated, output};
use crate::cargo::{cargo, check};

const MODEL: &str = "pharmacy";
const SHARDS: usize = 5;
/// Long enough that a shard is still running, seconds after its first run, when it is killed.
const LENGTH: [&str; 2] = ["--replications=25", "--until=2e6"];
const SCENARIOS: &str = r#"scenario,pharmacists
as today,
"=it's ""two"", $HOME",2
"#;
/// Whatever a shell or one of Slurm's file name patterns would act on.
const AWKWARD: &str = r#"it's "a" $(touch x) 100%j"#;

pub(crate) fn run() -> Result<()> {
    check(cargo().args(["build", "--locked", "--package", "dwell-examples", "--bin", MODEL]))?;
    let needs = "the test needs root, and the packages that .ci/run installs";
    output(isolated().args(["sh", "-c", "command -v slurmctld"])).context(needs)?;
    check(isolated().arg(env::current_exe()?).arg("slurm-inside"))
}

/// The test itself, which [`run`] starts in namespaces of its own.
pub(crate) fn inside() -> Result<()> {
    // A socket's path must be short, so this is not under `target`.
    let scratch =
        tempfile::Builder::new().prefix("dwell-slurm-").disable_cleanup(true).tempdir()?;
    let cluster = Cluster::start(&scratch.path().join("cluster"))?;
    let home = scratch.path().join(AWKWARD);
    fs::create_dir(&home)?;
    let program = home.join("my model");
    fs::copy(env::current_exe()?.with_file_name(MODEL), &program)?;
    fs::write(home.join(scenario_file()), SCENARIOS)?;

    let test = Test { cluster, home, program };
    test.survive_a_killed_task()?;
    test.take_a_backslash()?;
    test.submit_nothing_by_mistake()?;
    test.follow_quiet_jobs_and_wait()?;
    test.go_through_rounds()?;
    several::keep_to_one_cluster(&test.program)?;
    drop(test);
    println!("ok");
    Ok(fs::remove_dir_all(scratch.path())?)
}

fn scenario_file() -> String {
    format!("{AWKWARD}.csv")
}

struct Test {
    cluster: Cluster,
    /// Where the commands are typed.
    home: PathBuf,
    program: PathBuf,
}

impl Test {
    fn survive_a_killed_task(&self) -> Result<()> {
        let scenarios = format!("--scenarios={}", scenario_file());
        let study = [&scenarios, LENGTH[0], LENGTH[1], "--set=service=uniform(min=1, max=4)"];
        let (out, folder) = (format!("--out={AWKWARD}"), self.home.join(AWKWARD));
        let shards = format!("--shards={SHARDS}");
        let comment = format!("--comment={AWKWARD}");
        // The cluster has no default partition, so nothing runs unless the options get through.
        let options = ["--", "--partition=short", &comment];
        let submit = [&["submit", &shards, &out], &study[..], &options].concat();

        let first = self.succeed(&[&submit[..], &["--hold"]].concat())?.1;
        says(&first, "for shards 1-3 of 5")?;
        says(&first, "for shards 4-5 of 5")?;
        says(&self.succeed(&submit)?.1, "nothing more to submit")?;
        let numbers = first.lines().filter_map(|line| line.strip_prefix("Submitted job "));
        let jobs = Vec::from_iter(numbers.filter_map(|rest| rest.split(' ').next()));
        let task = format!("{}_1", jobs[0]);
        says(&output(self.cluster.command("scontrol").args(["show", "job", &task]))?, AWKWARD)?;
        output(self.cluster.command("scontrol").args(["release", &jobs.join(",")]))?;

        let journal = folder.join("parts/2-of-5.bin");
        let has_runs = || Ok(fs::metadata(&journal).is_ok_and(|file| file.len() > 1_000));
        self.cluster.wait_for("shard 2 to save a run", has_runs)?;
        output(self.cluster.command("scancel").args(["--signal=KILL", "--full", &task]))?;
        self.cluster.wait_until_idle()?;
        says(&logs(&folder)?, "unfinished: shard 2 of 5")?;
        ensure!(!folder.join("summary.csv").exists(), "an unfinished study was merged");

        let second = self.succeed(&submit)?.1;
        says(&second, "for shard 2 of 5")?;
        ensure!(second.matches("Submitted").count() == 2, "more than one shard and a merge");
        self.cluster.wait_until_idle()?;
        says(&logs(&folder)?, "Resuming")?;
        self.compare(&folder, &study)?;
        says(&self.succeed(&submit)?.1, "nothing more to submit")
    }

    /// Slurm reads a path with a backslash in another way.
    fn take_a_backslash(&self) -> Result<()> {
        let (name, study) = (r"back\slash %j", ["--replications=4"]);
        let submit = ["submit", "--shards=2", "--out", name, study[0], "--", "--partition=short"];
        self.succeed(&submit)?;
        self.cluster.wait_until_idle()?;
        says(&logs(&self.home.join(name))?, "Shard 2/2 is complete")?;
        self.compare(&self.home.join(name), &study)
    }

    fn submit_nothing_by_mistake(&self) -> Result<()> {
        let test = ["submit", "--shards=5", "--out=no", "--", "-pshort", "--test-only"];
        says(&self.succeed(&test)?.1, "to start at")?;
        let shards = format!("--shards={}", MAX_JOB_COUNT - 1);
        let too_many = ["submit", &shards, "--replications=99", "--out=no", "--", "-pshort"];
        says(&fail(self.model().args(too_many))?, "MaxJobCount")?;
        ensure!(self.queue()?.is_empty(), "jobs were submitted");
        ensure!(!self.home.join("no").exists(), "a folder was made");
        Ok(())
    }

    fn follow_quiet_jobs_and_wait(&self) -> Result<()> {
        let study = ["--replications=4"];
        let submit = ["submit", "--shards=2", "--out=quiet", study[0], "--", "-pshort"];
        for _ in 0..2 {
            output(self.model().args(submit).arg("-HQ").env("SBATCH_ARRAY_INX", "0-2"))?;
        }
        let jobs = self.queue()?;
        ensure!(jobs.len() == 3, "not two tasks and a merge: {jobs:?}");
        output(self.cluster.command("scontrol").args(["release", &jobs.join(",")]))?;
        self.succeed(&[&submit[..], &["--wait"]].concat())?;
        self.compare(&self.home.join("quiet"), &study)
    }

    /// Each round's last job submits the next, until the study is complete or a round saves nothing.
    fn go_through_rounds(&self) -> Result<()> {
        let precision = ["--until=20000", "--precision=pharmacist.wait.mean=4%"];
        let search = [
            "--until=12000",
            "--search=pharmacists=1..=3",
            "--minimize=pharmacists",
            "--require=pharmacist.wait.mean<=1",
            "--budget=150",
        ];
        for (name, study) in [("precision", &precision[..]), ("search", &search)] {
            let submit = ["submit", "--shards=2", "--out", name];
            self.succeed(&[&submit, study, &["--", "-pshort", "--wait"]].concat())?;
            let folder = self.home.join(name);
            says(&logs(&folder)?, "to submit the next round")?;
            self.compare(&folder, study)?;
        }
        let failing = [
            "submit",
            "--shards=2",
            "--out=failing",
            "--precision=none=1",
            "--",
            "-pshort",
            "--wait",
        ];
        says(&fail(self.model().args(failing))?, "ended without the results")?;
        ensure!(self.queue()?.is_empty(), "a study that fails is still being submitted");
        Ok(())
    }

    /// The jobs and tasks that wait or run.
    fn queue(&self) -> Result<Vec<String>> {
        let jobs = output(self.cluster.command("squeue").args(["-rh", "--format=%i"]))?;
        Ok(jobs.lines().map(str::to_owned).collect())
    }

    fn model(&self) -> Command {
        let mut command = self.cluster.command(&self.program);
        command.current_dir(&self.home);
        command
    }

    /// Holds what the cluster's own merge wrote, and what `merge` prints, to the unsplit study.
    fn compare(&self, folder: &Path, study: &[&str]) -> Result<()> {
        let whole = self.home.join("whole");
        let expected = self.succeed(&[study, &["--out=whole", "--format=json"]].concat())?.0;
        for name in ["summary.csv", "replications.csv", "manifest.json"] {
            let merged = fs::read(folder.join(name)).with_context(|| format!("no {name}"))?;
            ensure!(merged == fs::read(whole.join(name))?, "{name} differs from the unsplit one");
        }
        let merged = self.succeed(&["merge", &folder.to_string_lossy(), "--format=json"])?.0;
        ensure!(merged == expected, "`merge` prints other results than the unsplit study");
        Ok(fs::remove_dir_all(whole)?)
    }

    /// The model's standard output and standard error.
    fn succeed(&self, args: &[&str]) -> Result<(Vec<u8>, String)> {
        let output = self.model().args(args).output()?;
        let notes = String::from_utf8(output.stderr)?;
        ensure!(output.status.success(), "{args:?} failed:\n{notes}");
        if args[0] == "submit" {
            print!("{notes}");
        }
        Ok((output.stdout, notes))
    }
}

/// The standard error of a command that must fail.
fn fail(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(!output.status.success(), "{command:?} succeeded");
    Ok(String::from_utf8(output.stderr)?)
}

fn logs(folder: &Path) -> Result<String> {
    fs::read_dir(folder.join("slurm/logs"))?
        .map(|log| Ok(fs::read_to_string(log?.path())?))
        .collect()
}

fn says(text: &str, part: &str) -> Result<()> {
    ensure!(text.contains(part), "expected `{part}` in:\n{text}");
    Ok(())
}
