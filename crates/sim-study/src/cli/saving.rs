//! The commands that use a study's folder: `--out`, `--shard`, `merge` and `submit`.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process;

use clap::{Args, Parser};
use sim_table::hash_of_file;
use sim_view::Results;

use super::args::StudyArgs;
use super::console::Console;
use super::error::CommandError;
use super::print::PrintArgs;
#[cfg(feature = "html")]
use super::report;
use super::saved::{
    self, Folder, Hashes, MOST_SHARDS, Manifest, Merged, Program, SaveError, Settings, Shard,
};
use super::slurm::{self, Order};
use crate::StudyError;
use crate::model::Model;
use crate::plan::Plan;
use crate::repeat;
use crate::request::Request;
use crate::runner::Runner;
use crate::strategy::Concluded;

#[derive(Debug, Args)]
#[command(about = None, long_about = None, next_help_heading = "Output")]
pub(crate) struct SaveArgs {
    /// Save the results in this folder, or resume the same study there
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Run only part I of N, from 1; `merge` joins the parts
    #[arg(long, value_name = "I/N", requires = "out")]
    shard: Option<Shard>,
}

#[derive(Debug, Args)]
pub(crate) struct MergeArgs {
    /// The folder that was given to --out
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    print: PrintArgs,
}

#[derive(Debug, Args)]
pub(crate) struct SubmitArgs {
    /// How many parts to split the study into
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MOST_SHARDS.into()))]
    shards: u32,
    /// The study's folder, which every node must be able to reach
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Options for sbatch, as in -- --partition=short --time=2:00:00
    #[arg(last = true, value_name = "SBATCH_OPTIONS")]
    options: Vec<OsString>,
    /// Given by the job that follows a round
    #[arg(long, hide = true)]
    next_round: bool,
    #[command(flatten)]
    pub(crate) study: StudyArgs,
}

/// A study that has been checked, and what it was made from.
pub(crate) struct Checked<'a> {
    pub(crate) plan: Plan<'a>,
    pub(crate) request: Request,
    /// The flags that define it.
    flags: Vec<OsString>,
    /// The parameter and scenario files.
    pub(crate) inputs: Hashes,
}

impl<'a> Checked<'a> {
    pub(crate) fn new(
        model: &'a dyn Model,
        request: &Request,
        args: &StudyArgs,
    ) -> Result<Self, StudyError> {
        let mut request = request.clone();
        let inputs = args.apply(model, &mut request)?;
        let plan = Plan::new(model, &request)?;
        Ok(Self { plan, request, flags: args.to_args(), inputs })
    }

    /// A saved study, if this program, in this folder, would be given the very same runs.
    fn saved(
        model: &'a dyn Model,
        request: &Request,
        manifest: &Manifest,
    ) -> Result<Self, Box<dyn Error>> {
        if Program::this()?.sha256 != manifest.model.sha256 {
            return Err("the study was run by another program".into());
        }
        for (path, hash) in manifest.inputs.iter().chain(&manifest.data) {
            if !hash_of_file(path).is_ok_and(|now| now == *hash) {
                return Err(format!("{} is gone or has changed", path.display()).into());
            }
        }
        let study = Self::new(model, request, &StudyArgs::try_parse_from(&manifest.command)?)?;
        let [now, then] = [study.plan.design(), manifest.design()].map(|it| {
            (&it.parameters, &it.scenarios, it.batches, it.antithetic, it.independent, &it.outputs)
        });
        if now != then {
            return Err("the study's command now gives other runs".into());
        }
        Ok(study)
    }

    fn claim(&self, path: &Path) -> Result<Folder, SaveError> {
        let flags = self.flags.iter().map(|it| it.to_string_lossy().into_owned());
        let flags = flags.filter(|flag| !flag.starts_with("--threads="));
        let command = [Program::this()?.name.clone()].into_iter().chain(flags).collect();
        let (design, data) = (self.plan.design().clone(), self.plan.files().hashes());
        let settings = Settings { design, decimals: self.request.decimals };
        Folder::claim(path, Manifest::new(settings, command, self.inputs.clone(), data)?)
    }
}

impl SaveArgs {
    pub(crate) fn run(
        &self,
        path: &Path,
        study: &Checked,
        runner: &Runner,
        print: &PrintArgs,
        console: &mut Console<'_>,
    ) -> Result<(), CommandError> {
        let mut folder = study.claim(path)?;
        if console.is_own {
            stop_on_ctrl_c(path);
        }
        let resumed = |runs| {
            if runs > 0 {
                let noun = if runs == 1 { "run is" } else { "runs are" };
                console.note(format!("Resuming: {runs} {noun} already in {}.", path.display()));
            }
        };
        let design = study.plan.design();
        let plan;
        let analysis = if design.questions.has_stages()
            || design.has_rounds() && self.shard.is_some()
        {
            let share = self.shard.unwrap_or(Shard::WHOLE);
            match (saved::run_rounds(&mut folder, share, runner, resumed)?, self.shard) {
                (Some(concluded), None) => {
                    plan = concluded.plan;
                    concluded.analysis
                }
                (concluded, _) => {
                    let next = match concluded {
                        Some(_) => "The study is complete, and `merge` prints it",
                        None => "Once all have, run the shards again",
                    };
                    runner.finish();
                    console.note(format!("Shard {share} has done its part of this round. {next}."));
                    return Ok(());
                }
            }
        } else if let Some(shard) = self.shard {
            let runs = saved::run_shard(&mut folder, shard, runner, resumed)?;
            runner.finish();
            console.note(format!("Shard {shard} is complete: {runs} runs in {}.", path.display()));
            return Ok(());
        } else {
            plan = None;
            saved::run_whole(&mut folder, runner, resumed)?
        };
        let results = Results::new(analysis, study.request.decimals);
        runner.finish();
        let runner = runner.for_stage(plan.as_ref().unwrap_or(&study.plan));
        publish(&mut folder, &results, Ok(&runner), print, console)
    }
}

/// Runs are saved as they finish, so there is no need to wait for those under way.
fn stop_on_ctrl_c(folder: &Path) {
    let folder = folder.display().to_string();
    // If the program already handles the signal or ignores it, that stays.
    _ = ctrlc::try_set_handler(move || {
        // The same key may have ended the pipe's reader, so this must not panic.
        _ = writeln!(
            io::stderr(),
            "\nStopped. The finished runs are in {folder}, and the same command resumes."
        );
        process::exit(130);
    });
}

/// Saves the tables and the report, and prints the results even if they cannot be saved.
///
/// `runner` can run the study again for the report, or else says why this program cannot.
fn publish(
    folder: &mut Folder,
    results: &Results,
    runner: Result<&Runner, &dyn Error>,
    print: &PrintArgs,
    console: &mut Console<'_>,
) -> Result<(), CommandError> {
    #[cfg(feature = "html")]
    let page = report::page(folder, results, runner, console);
    #[cfg(not(feature = "html"))]
    let (page, _) = (None::<String>, runner);
    let published = saved::publish(folder, results, page.as_deref());
    print.print(results, console)?;
    published?;
    console.note(format!("The results are saved in {}.", folder.path().display()));
    if cfg!(feature = "html") {
        console.note(format!("The report is {}.", folder.path().join(saved::REPORT).display()));
    }
    Ok(())
}

impl MergeArgs {
    pub(crate) fn run(
        &self,
        model: &dyn Model,
        request: &Request,
        console: &mut Console<'_>,
    ) -> Result<(), CommandError> {
        let folder = Folder::open(&self.folder)?;
        if folder.design().questions.has_stages() {
            return self.run_stages(folder, model, request, console);
        }
        let Merged { mut folder, results, mut sample } = saved::merge(folder)?;
        // Results that were once given stay readable, whatever has become of the model's files.
        let is_first_time = folder.manifest().replications.is_none();
        if !is_first_time {
            sample.truncate(1);
        }
        let mut unchecked = |why: Box<dyn Error>| {
            if is_first_time && !request.is_unchecked {
                console.note(format!("Warning: no run was checked by running it again: {why}"));
            }
            Err(why)
        };
        let study;
        let runner = match Checked::saved(model, request, folder.manifest()) {
            Err(why) => unchecked(why),
            Ok(saved) => {
                study = saved;
                let runner = Runner::new(&study.plan, &study.request)?;
                match runner.check_saved(&sample) {
                    Ok(()) => Ok(runner),
                    Err(error @ StudyError::Unrepeatable(_)) if is_first_time => {
                        return Err(error.into());
                    }
                    Err(StudyError::Unrepeatable(mismatch)) => {
                        let why = mismatch.summary();
                        console.note(format!(
                        "Warning: these are the saved results, and the model no longer gives them: {why}"
                    ));
                        Err(why.into())
                    }
                    Err(error) => unchecked(error.into()),
                }
            }
        };
        publish(&mut folder, &results, runner.as_ref().map_err(|why| &**why), &self.print, console)
    }

    /// Which runs such a study needs is known only by going through its stages, until that is done
    /// once and its outcome is saved.
    fn run_stages(
        &self,
        mut folder: Folder,
        model: &dyn Model,
        request: &Request,
        console: &mut Console<'_>,
    ) -> Result<(), CommandError> {
        if folder.manifest().replications.is_some() {
            let Merged { mut folder, results, .. } = saved::merge(folder)?;
            let why: Box<dyn Error> = "give the study's command again to draw it".into();
            return publish(&mut folder, &results, Err(&*why), &self.print, console);
        }
        let unmergeable =
            |fault| SaveError::Unmergeable { folder: self.folder.clone(), faults: vec![fault] };
        let study = Checked::saved(model, request, folder.manifest())
            .map_err(|why| unmergeable(format!("it is unfinished, and {why}")))?;
        let runner = Runner::new(&study.plan, &study.request)?;
        let concluded = saved::conclude(&mut folder, &runner)?;
        let unfinished = "it is unfinished; run its command, or its shards, again";
        let Concluded { analysis, plan } =
            concluded.ok_or_else(|| unmergeable(unfinished.into()))?;
        let results = Results::new(analysis, study.request.decimals);
        let runner = runner.for_stage(plan.as_ref().unwrap_or(&study.plan));
        publish(&mut folder, &results, Ok(&runner), &self.print, console)
    }
}

impl SubmitArgs {
    pub(crate) fn run(
        &self,
        model: &dyn Model,
        request: &Request,
        study: &Checked,
        console: &mut Console<'_>,
    ) -> Result<(), CommandError> {
        let mut order =
            Order::new(study.plan.design(), self.shards, study.flags.clone(), &self.options)?;
        order.is_next_round = self.next_round;
        if order.is_test() {
            console.note(order.test()?);
            return Ok(());
        }
        // With their hashes in the manifest, a task notices a change made while it waited.
        if !study.request.is_unchecked && !self.next_round {
            repeat::find_files(&study.plan);
        }
        // A login node is no place for runs, so the tasks and the merge check the saved ones.
        let runner = Runner::new(&study.plan, &study.request)?.with_most_reruns(0);
        let has_work =
            slurm::submit(&mut study.claim(&self.out)?, &order, &runner, |it| console.note(it))?;
        if self.next_round && !has_work {
            let merge = MergeArgs { folder: self.out.clone(), print: PrintArgs::default() };
            return merge.run(model, request, console);
        }
        Ok(())
    }
}
