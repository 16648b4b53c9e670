//! The command line that every study has.

mod args;
mod console;
mod decisions;
mod error;
mod help;
mod inputs;
mod print;
mod progress;
mod replay;
#[cfg(feature = "html")]
mod report;
mod saved;
mod saving;
mod shell;
mod slurm;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sim_view::Results;

use self::args::{StudyArgs, flags};
use self::console::Console;
use self::error::CommandError;
use self::print::PrintArgs;
use self::replay::ReplayArgs;
use self::saving::{Checked, MergeArgs, SaveArgs, SubmitArgs};
use self::shell::command_line;
use crate::model::Model;
use crate::request::Request;
use crate::runner::Runner;
use crate::strategy::{self, InMemory};
use crate::{Study, StudyError};

/// The exit code of a command line that is refused, as clap has it.
const REFUSED: u8 = 2;

/// Runs a simulation study. Results go to standard output, and all else to standard error.
#[derive(Debug, Parser)]
#[command(args_conflicts_with_subcommands = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    study: StudyArgs,
    #[command(flatten)]
    print: PrintArgs,
    #[command(flatten)]
    save: SaveArgs,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Runs one replication of the study again, and shows what happened in it
    Replay(ReplayArgs),
    /// Joins the shards in a folder, or prints a saved study again
    Merge(MergeArgs),
    /// Submits the study to Slurm, as a job array and a merge
    Submit(SubmitArgs),
}

impl<P: Clone + Send + Sync + Serialize + DeserializeOwned + 'static> Study<P> {
    /// Runs the study as the program's command line says, and prints the results.
    #[must_use = "return it from `main`"]
    pub fn main(&self) -> ExitCode {
        let console = Console { out: &mut io::stdout(), err: &mut io::stderr(), is_own: true };
        main(self, &self.request, std::env::args_os().collect(), console)
    }

    /// As [`main`](Self::main), with these arguments, of which the first is the program's name, and
    /// these in place of standard output and standard error.
    pub fn main_with(
        &self,
        args: impl IntoIterator<Item: Into<OsString>>,
        out: &mut dyn io::Write,
        err: &mut dyn io::Write,
    ) -> ExitCode {
        let args = args.into_iter().map(Into::into).collect();
        main(self, &self.request, args, Console { out, err, is_own: false })
    }
}

fn main(
    model: &dyn Model,
    request: &Request,
    args: Vec<OsString>,
    mut console: Console<'_>,
) -> ExitCode {
    let program = args.first().cloned().unwrap_or_default();
    let command = Cli::command().after_help(help::about(model, request));
    let outcome = match command.try_get_matches_from(args).and_then(|it| Cli::from_arg_matches(&it))
    {
        Ok(cli) => run(model, request, &cli, &mut console).map_err(|mut error| {
            if let CommandError::Study(StudyError::Failed(failure)) = &mut error {
                let replay = [
                    vec![program, "replay".into()],
                    flags("scenario", [&failure.scenario]),
                    flags("replication", [failure.replication]),
                    cli.study_args().to_args(),
                    flags("warm-up", failure.length.map(|it| it.0)),
                    flags("until", failure.length.map(|it| it.1)),
                ];
                failure.repeat = command_line(&replay.concat());
            }
            error
        }),
        Err(refusal) if refusal.use_stderr() => {
            console.note(refusal.to_string().trim_end());
            return ExitCode::from(REFUSED);
        }
        Err(help) => console.print(|out| write!(out, "{help}")),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    console.note(format!("error: {error}"));
    if error.is_refusal() { ExitCode::from(REFUSED) } else { ExitCode::FAILURE }
}

impl Cli {
    fn study_args(&self) -> &StudyArgs {
        match &self.command {
            Some(Command::Replay(replay)) => &replay.study,
            Some(Command::Submit(submit)) => &submit.study,
            Some(Command::Merge(_)) | None => &self.study,
        }
    }
}

fn run(
    model: &dyn Model,
    request: &Request,
    cli: &Cli,
    console: &mut Console<'_>,
) -> Result<(), CommandError> {
    let drops_logs = cli.command.is_none() && cli.save.out.is_none();
    let request = &Request { drops_logs, ..request.clone() };
    // What a saved study has kept stays, so that it can be resumed with another `--show`.
    let saved = cli.save.out.as_deref().and_then(|path| saved::Folder::open(path).ok());
    let kept = saved.as_ref().map_or(&[][..], |folder| &folder.design().extras.statistics);
    let check = || Checked::new(model, request, &cli.study_args().keeping(kept, &cli.print.show));
    match &cli.command {
        None => {
            let study = check()?;
            let mut runner = Runner::new(&study.plan, &study.request)?;
            runner.progress = console.is_own.then(progress::bar);
            match &cli.save.out {
                Some(folder) => cli.save.run(folder, &study, &runner, &cli.print, console),
                None => {
                    let analysis = strategy::conduct(&runner, &mut InMemory)?.analysis;
                    runner.finish();
                    let results = Results::new(analysis, study.request.decimals);
                    cli.print.print(&results, console)?;
                    for name in results.log_names() {
                        console.note(format!("To save the log `{name}`, add --out DIR."));
                    }
                    Ok(())
                }
            }
        }
        Some(Command::Merge(merge)) => merge.run(model, request, console),
        Some(Command::Submit(submit)) => submit.run(model, request, &check()?, console),
        Some(Command::Replay(replay)) => {
            let Checked { plan, inputs, .. } = check()?;
            let plan = plan.with_scenario(replay.scenario.as_deref())?;
            replay
                .check_no_input_is_overwritten(inputs.keys().chain(plan.files().hashes().keys()))?;
            plan.files().enter(|| replay.run(&plan, console))
        }
    }
}
