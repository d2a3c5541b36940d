//! What `probe` found, for a person.

use super::result::{Difference, Guard, Mode, Probe, PromptPart, Skipped, Untested};
use crate::gate::{Block, RoleResult, Run, command, listed, plural};
use crate::report::View;
use crate::report::figures::glimpse;

/// Of one input. JSON has it whole.
const MOST_LINES: usize = 40;

pub struct Probes;

impl View for Probes {
    fn state(&self, result: &RoleResult) -> Option<&'static str> {
        let probe: Probe = result.details.get()?;
        let has = |guard| probe.parts.iter().any(|it| it.guard == guard);
        Some(match probe.mode {
            Mode::Edit if probe.written == 0 => "no input tried",
            Mode::Edit if probe.confirmed.is_empty() => "no difference found",
            Mode::Edit => "behavior differs",
            Mode::FirstSuite if probe.kept.is_empty() => "no tasks written",
            Mode::FirstSuite => "first suite written",
            Mode::Unedited if has(Guard::Unguarded) => "some parts are unguarded",
            Mode::Unedited if has(Guard::Unsettled) => "some parts are unsettled",
            Mode::Unedited if has(Guard::Guarded) => "each part is guarded",
            Mode::Unedited => "no part to delete",
        })
    }

    fn rows(&self, result: &RoleResult) -> Vec<(&'static str, String)> {
        let mut rows = Vec::new();
        if let Some(Untested { words, next }) = result.details.get() {
            let words = listed(words.iter().take(5).map(|it| format!("`{it}`")));
            rows.push(("untested", format!("no task comes near {words}; {next} looks further")));
        }
        let Some(probe) = result.details.get::<Probe>() else { return rows };
        let Skipped { malformed, repeated, oversized } = probe.skipped;
        let counts = [(malformed, "malformed"), (repeated, "repeated"), (oversized, "oversized")];
        let skipped = listed(
            counts.iter().filter(|it| it.0 > 0).map(|(count, kind)| format!("{count} {kind}")),
        );
        if probe.written > 0 || !skipped.is_empty() {
            let skipped = if skipped.is_empty() { skipped } else { format!("; skipped {skipped}") };
            rows.push((
                "writer",
                format!("{} wrote {}{skipped}", probe.writer, plural(probe.written, "task")),
            ));
        }
        if !probe.unreached.is_empty() {
            rows.push(("unreached", format!("no task reaches {}", listed(&probe.unreached))));
        }
        rows
    }

    fn blocks(&self, run: &Run) -> Vec<Block> {
        let probes = run.results.iter().filter_map(|it| Some((it, it.details.get::<Probe>()?)));
        probes.flat_map(|(result, probe)| blocks(result, &probe)).collect()
    }
}

fn blocks(result: &RoleResult, probe: &Probe) -> Vec<Block> {
    let say = |text: String| Block::Lines(vec![text]);
    if result.expected.is_some() {
        return vec![say("That is the most: a search stops once it has its answer.".into())];
    }
    let mut blocks: Vec<Block> =
        probe.confirmed.iter().flat_map(|it| difference(it, ["before", "after"])).collect();
    if result.error.is_some() {
        return blocks;
    }
    let further =
        format!("{} --budget {}", command("probe", &result.role), (3 * probe.budget).min(100_000));
    match probe.mode {
        Mode::Edit if blocks.is_empty() && probe.written > 0 => {
            let unconfirmed = match probe.unconfirmed {
                0 => String::new(),
                count => format!(" {count} seemed to differ at first."),
            };
            blocks.push(Block::Lines(vec![
                format!("Found nothing in {}.{unconfirmed}", plural(probe.written, "input")),
                format!("That does not show that the edit is harmless. {further} looks further."),
            ]));
        }
        Mode::Unedited if probe.parts.is_empty() => blocks.push(say(
            "It has no prompt of its own. Probe a pipeline's members, or a program after an edit."
                .into(),
        )),
        Mode::Unedited => {
            blocks.extend(parts(&probe.parts));
            if probe.parts.iter().any(|it| it.guard == Guard::Unsettled) {
                blocks.push(say(format!(
                    "The budget ran out before every task was tried. {further} goes on."
                )));
            }
        }
        Mode::Edit | Mode::FirstSuite => {}
    }
    blocks
}

fn name(part: &PromptPart) -> String {
    match (&part.file, part.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.clone(),
        (None, _) => part.part.clone(),
    }
}

fn parts(parts: &[PromptPart]) -> Vec<Block> {
    let row = |part: &PromptPart| {
        let noticed = match part.guard {
            Guard::Guarded => part.guarded_by.clone().unwrap_or_default(),
            Guard::Unguarded => "no task".into(),
            Guard::Unsettled => "none so far".into(),
            Guard::Inseparable => "cannot be deleted alone".into(),
        };
        vec![name(part), noticed, glimpse(&part.text)]
    };
    let header = ["part", "guarded by", ""].map(String::from).into();
    let mut blocks = vec![Block::Table { header, rows: parts.iter().map(row).collect() }];
    for part in parts.iter().filter(|it| !it.would_notice.is_empty()) {
        blocks.push(Block::Heading(format!("Inputs that would guard {}", name(part))));
        blocks
            .extend(part.would_notice.iter().flat_map(|it| difference(it, ["with it", "without"])));
    }
    blocks
}

fn difference(it: &Difference, sides: [&str; 2]) -> [Block; 2] {
    let mut lines: Vec<&str> = it.input.lines().collect();
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES.., ["…"]);
    }
    let reply = |at: usize| {
        let reply = [&it.before, &it.after][at];
        vec![sides[at].to_owned(), format!("{}: “{}”", reply.outcome, glimpse(&reply.text))]
    };
    let Difference { mark, samples, marked: [before, after], p, .. } = it;
    let counts = format!("{mark} in {before} → {after} of {samples} fresh samples (p = {p:.1e})");
    [
        Block::Verbatim(lines.iter().map(|line| format!("> {line}\n")).collect()),
        Block::Table {
            header: Vec::new(),
            rows: vec![reply(0), reply(1), vec!["because".into(), counts]],
        },
    ]
}
