//! `roledrift demo`

use crate::command::{Context, Ended};
use crate::error::{Error, Exit, Result};
use crate::features;
use crate::features::init::starter;
use crate::gate::rules::UNBUMPED_SHIFT;
use crate::gate::{Behavior, RoleResult, Run};
use crate::report::{self, Format};
use crate::store;
use anstyle::Style;
use std::io::Write;
use std::path::Path;

struct DemoStep {
    story: &'static str,
    /// The prompt to put in place first.
    prompt: Option<&'static str>,
    command: &'static str,
    exit: Exit,
    is_as_told: fn(&RoleResult) -> bool,
}

const STEPS: [DemoStep; 5] = [
    DemoStep {
        story: "This role sorts support tickets. First, record how version 1.0.0 behaves.",
        prompt: None,
        command: "record",
        exit: Exit::Passed,
        is_as_told: |result| result.recorded.as_ref().is_some_and(|golden| golden.written),
    },
    DemoStep {
        story: "Reword the prompt. Behavior is the same, so the gate passes.",
        prompt: Some(include_str!("../../assets/triage/prompt-harmless.md")),
        command: "check",
        exit: Exit::Passed,
        is_as_told: |result| result.behavior == Behavior::Same,
    },
    DemoStep {
        story: "Add a line about late packages. It moves far more than those, and the gate fails.",
        prompt: Some(include_str!("../../assets/triage/prompt-shifting.md")),
        command: "check",
        exit: Exit::RuleBroken,
        is_as_told: |result| result.findings.iter().any(|it| it.is(UNBUMPED_SHIFT)),
    },
    DemoStep {
        story: "Suppose that the shift is wanted. It gets a minor version and a new golden.",
        prompt: None,
        command: "accept",
        exit: Exit::Passed,
        is_as_told: |result| result.accepted.as_ref().is_some_and(|it| it.to == "1.1.0"),
    },
    DemoStep {
        story: "Now the version tells the truth, and the gate passes with no call.",
        prompt: None,
        command: "check",
        exit: Exit::Passed,
        is_as_told: |result| result.behavior == Behavior::Untouched && result.calls == 0,
    },
];

const NEXT: [&str; 4] = [
    "Every step came out as told. To gate a role of your own, in your repository:",
    "  roledrift init      writes this example: put your prompt, tasks and model in it",
    "  roledrift record    records how it behaves",
    "  roledrift check     after each edit, and in CI",
];

/// `command` runs one by its name.
pub fn run(cx: &Context, command: &dyn Fn(&str) -> Ended) -> Result<Ended> {
    if !cfg!(feature = "embedded") {
        return Err(Error::unfinished("the demo needs the embedded model, which this build lacks")
            .remedy("build or install it again without `--no-default-features`"));
    }
    let no_folder = |cause| Error::unfinished(format!("cannot use a temporary folder: {cause}"));
    let folder = tempfile::tempdir().map_err(no_folder)?;
    std::env::set_current_dir(&folder).map_err(no_folder)?;
    let mut out: Box<dyn Write> = match cx.output.is_for_people() {
        true => Box::new(anstream::stdout()),
        false => Box::new(anstream::stderr()),
    };
    let played = play(command, &mut out);
    // Some systems cannot remove the working folder.
    std::env::set_current_dir(std::env::temp_dir()).map_err(no_folder)?;
    played?;
    Ok(Run { notes: NEXT.map(String::from).into(), ..Run::new("demo", Vec::new()) }.into())
}

fn play(command: &dyn Fn(&str) -> Ended, out: &mut dyn Write) -> Result<()> {
    const BOLD: Style = Style::new().bold();
    let lost = |cause| Error::unfinished(format!("cannot print: {cause}"));
    store::create_all(Path::new(""), starter::files())?;
    let mut prompt = include_str!("../../assets/triage/prompt.md");
    for (number, step) in (1..).zip(&STEPS) {
        writeln!(out, "{BOLD}{number}. {}{BOLD:#}\n", step.story).map_err(lost)?;
        if let Some(edited) = step.prompt {
            store::replace(Path::new(starter::PROMPT_FILE), edited)?;
            let diff = similar::TextDiff::from_lines(prompt, edited);
            for change in diff.iter_all_changes() {
                write!(out, "   {} {change}", change.tag()).map_err(lost)?;
            }
            writeln!(out).map_err(lost)?;
            prompt = edited;
        }
        writeln!(out, "$ roledrift {}", step.command).map_err(lost)?;
        let ended = command(step.command);
        let (exit, run) = (ended.exit(), ended.run);
        report::write(&run, &features::ALL.views(), Format::Text, "", out).map_err(lost)?;
        if let Some(failure) = &run.error {
            report::write_error(failure, out).map_err(lost)?;
        }
        writeln!(out, "(exit {})\n", exit as u8).map_err(lost)?;
        if exit != step.exit || !run.results.first().is_some_and(step.is_as_told) {
            return Err(Error::unfinished(format!("step {number} did not come out as told")));
        }
    }
    Ok(())
}
