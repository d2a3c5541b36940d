//! The gate, for a test.

use crate::error::{Exit, Result};
use crate::features;
use crate::features::check::sequence::{self, Replays, SequenceOptions};
use crate::gate::Run;
use crate::project::Project;
use crate::replay::{Engine, Limits, Loaded, Progress};
use crate::report::{self, Format};
use std::cell::RefCell;
use std::fmt;

/// The options of `roledrift check`.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    roles: Vec<String>,
    base: Option<String>,
    replay: bool,
    max_calls: Option<u64>,
}

impl CheckOptions {
    /// Checks this role, and any other that is named. By default all are checked.
    #[must_use]
    pub fn role(mut self, name: impl Into<String>) -> Self {
        self.roles.push(name.into());
        self
    }

    /// Also checks the change against the goldens, suites and settings of this git branch or commit.
    #[must_use]
    pub fn base(self, reference: impl Into<String>) -> Self {
        CheckOptions { base: Some(reference.into()), ..self }
    }

    /// Replays even a role whose accepted evidence stands.
    #[must_use]
    pub fn replay(self, replay: bool) -> Self {
        CheckOptions { replay, ..self }
    }

    /// Stops after this many calls. With 0, a role that needs a replay fails.
    #[must_use]
    pub fn max_calls(self, calls: u64) -> Self {
        CheckOptions { max_calls: Some(calls), ..self }
    }
}

/// What the gate found. It displays as `roledrift check` prints it, without colour.
#[derive(Clone, Debug)]
#[must_use = "a report that nothing looks at gates nothing"]
pub struct Report(Run);

impl Report {
    /// False for a broken rule, and also for a replay that was undecided or could not finish.
    pub fn passed(&self) -> bool {
        self.0.exit() == Exit::Passed
    }

    /// What `roledrift check` would exit with.
    pub fn exit_code(&self) -> u8 {
        self.0.exit() as u8
    }

    /// How many calls it paid for.
    pub fn calls(&self) -> u64 {
        self.0.results.iter().map(|result| result.calls).sum()
    }

    /// What `roledrift check --format json` prints.
    pub fn to_json(&self) -> String {
        report::to_file_text(&self.0, &features::ALL.views(), Format::Json, "")
    }

    /// For a `#[test]`.
    ///
    /// # Panics
    ///
    /// With the whole report, unless it [`passed`](Report::passed).
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "the gate did not pass (exit {}):\n\n{self}", self.exit_code());
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&report::to_file_text(&self.0, &features::ALL.views(), Format::Text, ""))
    }
}

/// A library prints nothing, so warnings go into the report.
#[derive(Default)]
struct Warnings(RefCell<Vec<String>>);

impl Progress for Warnings {
    fn begin(&self, _: &str, _: u64) {}
    fn advance(&self) {}
    fn end(&self) {}
    fn warn(&self, message: &str) {
        self.0.borrow_mut().push(format!("warning: {message}"));
    }
}

/// On a thread of its own, since a runtime cannot start inside the caller's.
pub fn check(project: &Project, options: &CheckOptions) -> Result<Report> {
    let ran = std::thread::scope(|scope| scope.spawn(|| run(project, options)).join());
    ran.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(Report)
}

fn run(project: &Project, options: &CheckOptions) -> Result<Run> {
    let names = project.select(&options.roles)?;
    let limits = Limits { max_calls: options.max_calls, ..Limits::default() };
    let (warnings, hooks) = (Warnings::default(), features::ALL.hooks());
    let options =
        SequenceOptions { base: options.base.clone(), replay: options.replay, samples: None };
    let run = Engine::block_on(project, &warnings, limits, async |engine| {
        engine.lock_to_read(&names).await?;
        let roles = Loaded::read_all(project, &names)?;
        sequence::check(engine, &hooks, roles, &options, Replays::Draw).await
    })?;
    Ok(Run { notes: warnings.0.take(), ..run })
}
