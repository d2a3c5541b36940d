//! One subcommand: its arguments, its work, and how it ends.

use super::context::Context;
use super::sharding::Joined;
use crate::error::{Error, Exit, Result};
use crate::gate::{ExitPolicy, Run};
use crate::project::Project;
use clap::ArgMatches;
use std::path::Path;

pub struct Command {
    pub name: &'static str,
    about: &'static str,
    arguments: fn(clap::Command) -> clap::Command,
    pub work: Work,
    pub policy: ExitPolicy,
    /// Whether `roledrift report` can show its last run.
    pub is_kept: bool,
    /// Whether an `--output` that is named as a task file is one.
    pub writes_tasks: bool,
    /// Joins its shards, if it takes `--shard`.
    pub merge: Option<JoinShards>,
}

type JoinShards = fn(&Context, &Project, Joined) -> Result<Ended>;
type Parsed<T> = Box<dyn Fn(&ArgMatches, &Context) -> Result<T>>;

pub enum Work {
    /// It gives a result, which any format can show.
    Report(Parsed<Ended>),
    /// It writes data for other programs.
    Data(Parsed<()>),
}

/// What a command found.
pub struct Ended {
    pub run: Run,
    /// Where it is not the run's own.
    pub exit: Option<Exit>,
}

impl From<Run> for Ended {
    fn from(run: Run) -> Self {
        Ended { run, exit: None }
    }
}

impl Ended {
    pub fn exit(&self) -> Exit {
        self.exit.unwrap_or_else(|| self.run.exit())
    }
}

fn parse<A: clap::Args>(typed: &ArgMatches) -> Result<A> {
    A::from_arg_matches(typed).map_err(|cause| Error::input(cause.to_string()))
}

impl Command {
    fn with<A: clap::Args>(name: &'static str, about: &'static str, work: Work) -> Self {
        Command {
            name,
            about,
            arguments: A::augment_args,
            work,
            policy: ExitPolicy::USUAL,
            is_kept: false,
            writes_tasks: false,
            merge: None,
        }
    }

    pub fn new<A: clap::Args + 'static>(
        name: &'static str,
        about: &'static str,
        run: fn(&A, &Context) -> Result<Ended>,
    ) -> Self {
        Command::with::<A>(
            name,
            about,
            Work::Report(Box::new(move |typed, cx| run(&parse(typed)?, cx))),
        )
    }

    /// `run` writes to the file that it is given, or else to stdout.
    pub fn data<A: clap::Args + 'static>(
        name: &'static str,
        about: &'static str,
        run: fn(&A, &Context, Option<&Path>) -> Result<()>,
    ) -> Self {
        let work =
            move |typed: &ArgMatches, cx: &Context| run(&parse(typed)?, cx, cx.output.data_file()?);
        Command::with::<A>(name, about, Work::Data(Box::new(work)))
    }

    pub fn exits(self, policy: ExitPolicy) -> Self {
        Command { policy, ..self }
    }

    pub fn kept(self) -> Self {
        Command { is_kept: true, ..self }
    }

    pub fn writing_tasks(self) -> Self {
        Command { writes_tasks: true, ..self }
    }

    pub fn sharded(self, merge: JoinShards) -> Self {
        Command { merge: Some(merge), ..self }
    }

    pub fn parser(&self) -> clap::Command {
        (self.arguments)(clap::Command::new(self.name)).about(self.about)
    }
}
