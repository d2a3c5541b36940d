//! The program: its list of commands, and one run from arguments to exit code.

mod completions;
mod demo;
mod help;
mod man;
mod merge;
mod report;
mod rules;
mod schema;

pub use rules::table as rules_table;

use crate::command::output::{self, Output, OutputFiles};
use crate::command::{Command, Context, Ended, Work};
use crate::error::{Error, Exit, Result};
use crate::features;
use crate::gate::Run;
use crate::report::write_error;
use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};
use std::path::PathBuf;
use std::process::ExitCode;

/// Fails when a prompt or model change shifts a role's behavior without a version bump.
#[derive(Parser)]
#[command(name = "roledrift", version, after_help = help::EXIT_CODES)]
struct Cli {
    /// Say what a rule means, and what to do about it
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Global options")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct NoArgs {}

/// Those of the features, and those that are about the program itself.
fn commands() -> Vec<Command> {
    let own = [
        Command::new(
            "report",
            "Show the last run or a saved result again, in any format, with no call",
            report::run,
        ),
        Command::new("merge", "Join the shards of a run into one result", |args, cx| {
            merge::run(args, cx, &commands())
        })
        .kept(),
        Command::new(
            "demo",
            "Show the gate at work on a small local model, in a temporary project",
            |_: &NoArgs, cx| {
                demo::run(cx, &|name| {
                    let typed = parser(&commands()).get_matches_from(["roledrift", name]);
                    report_of(&commands(), &typed, cx)
                })
            },
        ),
        Command::data("completions", "Print a shell's completion script", |args, _, file| {
            output::put(&completions::script(args, parser(&commands())), file)
        }),
        Command::data("man", "Print the man page", |_: &NoArgs, _, file| {
            output::put(&man::page(parser(&commands())), file)
        }),
        Command::data(
            "schema",
            "Print the JSON Schema of a config file, or of the JSON output",
            |args, _, file| output::put(&schema::text(args), file),
        ),
    ];
    features::ALL.commands().chain(own).collect()
}

fn parser(commands: &[Command]) -> clap::Command {
    let cli = Cli::command().subcommands(commands.iter().map(Command::parser));
    cli.subcommand_required(true).arg_required_else_help(true)
}

fn parse(commands: &[Command]) -> Result<(Cli, ArgMatches), clap::Error> {
    let parser = || help::grouped(parser(commands));
    let typed = parser().try_get_matches().or_else(|mistake| {
        // `--explain` stands in the place of a command.
        let alone = || parser().subcommand_required(false).try_get_matches().ok();
        let alone = (mistake.kind() == ErrorKind::MissingSubcommand).then(alone).flatten();
        alone.filter(|it| it.contains_id("explain")).ok_or(mistake)
    })?;
    Ok((Cli::from_arg_matches(&typed)?, typed))
}

pub fn main() -> ExitCode {
    let words: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    let commands = commands();
    let (mut cli, typed) = parse(&commands).unwrap_or_else(|mistake| {
        if mistake.use_stderr() {
            report_usage(&commands, &mistake, &words);
        }
        mistake.exit()
    });
    if chosen(&commands, &typed).is_some_and(|(command, _)| command.writes_tasks) {
        cli.output.set_task_files_apart();
    }
    ExitCode::from(cli.run(&commands, &typed, &words) as u8)
}

/// A program that asked for a format gets it, even where the rest of the line is wrong.
fn report_usage(commands: &[Command], mistake: &clap::Error, words: &[String]) {
    let command = words.iter().find(|word| commands.iter().any(|it| it.name == *word));
    let text = mistake.to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let error = Error::input(cause.split_whitespace().collect::<Vec<_>>().join(" "))
        .remedy("roledrift --help lists the commands and their options");
    Output::asked_in(words)
        .print(&Run::failed(command.map_or("", String::as_str), error), &[])
        .ok();
}

/// The command that was typed, with its own arguments.
fn chosen<'a>(
    commands: &'a [Command],
    typed: &'a ArgMatches,
) -> Option<(&'a Command, &'a ArgMatches)> {
    let (name, arguments) = typed.subcommand()?;
    Some((commands.iter().find(|it| it.name == name)?, arguments))
}

/// Runs a command that gives a result.
fn report_of(commands: &[Command], typed: &ArgMatches, cx: &Context) -> Ended {
    let Some((Command { name, work: Work::Report(run), .. }, arguments)) = chosen(commands, typed)
    else {
        unreachable!("the others have no result to report")
    };
    let mut ended = run(arguments, cx).unwrap_or_else(|error| Run::failed(name, error).into());
    // `merge` and `report` give the result of another command.
    let made_by = commands.iter().find(|it| it.name == ended.run.command);
    ended.run.policy = made_by.map(|it| it.policy).unwrap_or_default();
    ended
}

/// Ends a command whose output is no report.
fn delivered(done: Result<()>) -> Exit {
    let Err(error) = done else { return Exit::Passed };
    drop(write_error(&error.clone().into(), &mut anstream::stderr()));
    error.exit
}

impl Cli {
    fn enter(&self) -> Result<()> {
        self.folder.as_ref().map_or(Ok(()), |folder| {
            std::env::set_current_dir(folder).map_err(|cause| Error::in_file(folder, cause))
        })
    }

    fn run(&self, commands: &[Command], typed: &ArgMatches, words: &[String]) -> Exit {
        let cx = Context { hooks: features::ALL.hooks(), output: &self.output };
        let (command, arguments) = match (&self.explain, chosen(commands, typed)) {
            (None, Some(chosen)) => chosen,
            (Some(rule), None) => {
                return delivered(rules::entry(rule).and_then(|it| output::put(&it, None)));
            }
            _ => return delivered(Err(Error::input("--explain takes a rule, and no command"))),
        };
        if let Work::Data(run) = &command.work {
            return delivered(self.enter().and_then(|()| run(arguments, &cx)));
        }
        let (ended, files) = match self.enter().and_then(|()| self.output.files(words)) {
            Ok(files) => {
                let ended = report_of(commands, typed, &cx);
                if command.is_kept {
                    report::keep(arguments, &ended.run);
                }
                (ended, files)
            }
            Err(error) => (Run::failed(command.name, error).into(), OutputFiles::default()),
        };
        self.output.write(&ended.run, &features::ALL.views(), &files).worst(ended.exit())
    }
}
