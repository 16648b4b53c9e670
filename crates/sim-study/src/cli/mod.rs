//! The command line that every study has.

mod args;
mod console;
mod help;
mod print;
mod replay;
mod report;
mod saving;
mod shell;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use self::args::{Cli, Command, StudyArgs, flags};
pub(crate) use self::console::Console;
use self::saving::Checked;
use self::shell::command_line;
use crate::StudyError;
use crate::command_error::CommandError;
use crate::model::Model;
use crate::request::Request;
use crate::runner::Runner;

/// The exit code of a command line that is refused, as clap has it.
const REFUSED: u8 = 2;

pub(crate) fn main(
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
    let check = || Checked::new(model, request, cli.study_args());
    match &cli.command {
        None => {
            let study = check()?;
            let runner = Runner::new(&study.plan, &study.request)?;
            let runner = if console.is_own { runner.with_progress() } else { runner };
            match &cli.save.out {
                Some(folder) => cli.save.run(folder, &study, runner, &cli.print, console),
                None => cli.print.print(&runner.results()?, console),
            }
        }
        Some(Command::Merge(merge)) => merge.run(model, request, console),
        Some(Command::Submit(submit)) => submit.run(&check()?, console),
        Some(Command::Replay(replay)) => {
            let Checked { plan, inputs, .. } = check()?;
            replay.spare(inputs.keys().chain(plan.files().hashes().keys()))?;
            plan.files().enter(|| replay.run(&plan, console))
        }
    }
}
