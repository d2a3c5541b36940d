//! What `explain` found: the guilty parts, how often replies move with and without them, and some replies.

use super::result::{Cause, Explanation};
use crate::gate::{Behavior, Block, GoldenReplay, RoleResult, Run, command, listed, plural};
use crate::report::figures::{glimpse, interval};
use crate::role::WORDING;
use crate::stats::Decision;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

const MOST_REPLIES: usize = 3;
const MOST_LINES: usize = 40;

/// Empty for a run of another command.
pub fn blocks(run: &Run) -> Vec<Block> {
    let results =
        run.results.iter().filter(|it| it.details.has::<Vec<Cause>>() && it.error.is_none());
    let of_result = |result: &RoleResult| {
        let on = if run.results.len() > 1 { format!(" on {}", result.carrier) } else { "".into() };
        match (&result.details.get::<Vec<Cause>>().unwrap_or_default()[..], &result.details.get()) {
            (cause @ [_, ..], Some(how)) => explained(result, cause, how, &on),
            _ => unexplained(result, &on),
        }
    };
    results.flat_map(of_result).collect()
}

pub fn name(part: &Cause) -> String {
    if let Some(entry) = &part.entry {
        let line = part.line.map_or(String::new(), |line| format!(":{line}"));
        let place = part.file.as_ref().map_or(String::new(), |file| format!(" ({file}{line})"));
        return format!("{} `{entry}`{place}", part.part.replace("description", "description of"));
    }
    match (&part.file, part.line, &part.step) {
        (Some(file), Some(line), _) => format!("{file}:{line}"),
        (_, _, Some(step)) => format!("step {step}"),
        _ => part.part.clone(),
    }
}

/// A member's role and version.
fn member(side: &Value) -> [&str; 2] {
    ["role", "version"].map(|key| side[key].as_str().unwrap_or_default())
}

/// A part by name, and what it was and is.
fn shown(part: &Cause) -> Block {
    let text = |value: &Value| match value {
        Value::Null if part.entry.is_some() => String::new(),
        Value::Null => "unset".to_owned(),
        Value::String(text) => text.clone(),
        // An example or a tool to a line.
        Value::Array(items) => items.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"),
        _ if part.step.is_some() => member(value).join(" "),
        Value::Object(wiring) if part.part == "wiring" => {
            let steps = wiring.get("steps").and_then(Value::as_object).into_iter().flatten();
            let steps: String = steps.map(|(id, joins)| format!("step {id}: {joins}\n")).collect();
            format!("{steps}merge: {}", value["merge"])
        }
        other => other.to_string(),
    };
    let (before, mut after) = (text(&part.before), text(&part.after));
    if part.step.is_some() && before == after {
        after += "+edited";
    }
    let texts = ["prompt", "input", "examples", "tools", "wiring", "code"];
    if part.entry.is_none() && !texts.contains(&part.part.as_str()) {
        return Block::Verbatim(format!("  {}: {before} → {after}", name(part)));
    }
    let [before, after] = [&before, &after].map(|it| it.lines().collect::<Vec<_>>());
    let diff = TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_slices(&before, &after);
    let changed = diff.iter_all_changes().filter(|it| it.tag() != ChangeTag::Equal);
    let mut lines: Vec<String> =
        changed.map(|it| format!("  {} {}", it.tag(), it.value())).collect();
    if lines.is_empty() {
        lines.push("  only a blank line or a line's end".into());
    }
    if lines.len() > MOST_LINES {
        let more = format!("  … {} more in --format json", lines.len() - MOST_LINES);
        lines.splice(MOST_LINES.., [more]);
    }
    Block::Verbatim(format!("  {}\n{}", name(part), lines.join("\n")))
}

fn shares(cause: &[Cause], how: &Explanation) -> Block {
    let mut rows = vec![("without the change".to_owned(), how.none)];
    rows.push(("with the cause alone".into(), how.cause.filter(|_| cause.len() < how.parts)));
    rows.extend(cause.iter().map(|it| (format!("with the cause less {}", name(it)), it.without)));
    rows.push(("with the whole change".into(), how.all));
    let rows = rows.into_iter().filter_map(|(label, share)| Some(vec![label, interval(&share?)]));
    let header = vec![
        format!("fresh samples of {}", plural(how.tasks.len(), "task")),
        format!("{} moved", how.measure),
    ];
    Block::Table { header, rows: rows.collect() }
}

fn explained(result: &RoleResult, cause: &[Cause], how: &Explanation, on: &str) -> Vec<Block> {
    let heading = match (cause.len(), how.parts) {
        (_, 1) => format!("The cause{on} is the change itself, which has one part"),
        (1, parts) => format!("The cause{on} is 1 of the change's {parts} parts"),
        (guilty, parts) => {
            format!("The cause{on} is {guilty} of the change's {parts} parts together")
        }
    };
    let mut blocks = vec![Block::Heading(heading)];
    blocks.extend(cause.iter().map(shown));
    blocks.push(shares(cause, how));
    let mut rows = Vec::new();
    for it in result.replies.iter().take(MOST_REPLIES) {
        rows.push(vec![it.task.clone(), glimpse(&it.input)]);
        let mut sides = [&it.before, &it.after].map(|reply| {
            reply.as_ref().map(|it| format!("{}: “{}”", it.outcome, glimpse(&it.text)))
        });
        if sides[0] == sides[1]
            && let Some(moved) = moved_part(result, &it.task)
        {
            sides = moved.map(Some);
        }
        for (side, text) in ["  before", "  after"].into_iter().zip(sides) {
            rows.extend(text.map(|text| vec![side.into(), text]));
        }
    }
    blocks.push(Block::Table { header: Vec::new(), rows });
    let mut lines = Vec::new();
    if how.cause.zip(how.all).is_some_and(|(cause, all)| cause.high < all.low) {
        lines.push("Other parts add to the shift.".to_owned());
    }
    lines.push(format!(
        "To keep the old behavior, undo that and run {}.",
        command("check", &result.role)
    ));
    for part in cause.iter().filter(|it| it.step.is_some()) {
        let ([was, version], [role, _]) = (member(&part.before), member(&part.after));
        let inside =
            format!("To look inside {role}: {} --since {version}", command("explain", role));
        lines.extend((was == role).then_some(inside));
    }
    blocks.push(Block::Lines(lines));
    blocks
}

/// A task's steps or value before and after, for when its replies read alike.
fn moved_part(result: &RoleResult, task: &str) -> Option<[String; 2]> {
    let measures = result.evidence.iter().flat_map(|it| &it.measures);
    let parts = measures.filter(|it| it.name != WORDING).flat_map(|it| &it.parts);
    parts.filter(|it| it.behavior == Some(Decision::Shifted)).find_map(|part| {
        let moved = part.tasks.iter().find(|it| it.task == task)?;
        let steps = |it: &Vec<String>| if it.is_empty() { "no tool".into() } else { it.join(", ") };
        Some(match moved.steps_before != moved.steps_after {
            true => [&moved.steps_before, &moved.steps_after].map(steps),
            false => [&moved.before, &moved.after].map(|it| format!("{} = {it}", part.name)),
        })
    })
}

fn unexplained(result: &RoleResult, on: &str) -> Vec<Block> {
    let say = |text: String| vec![Block::Lines(vec![text])];
    let explanation = result.details.get::<Explanation>();
    let how = match (&explanation, result.behavior) {
        (_, Behavior::Shifted) if result.expected.is_some() => {
            return say("That is the most: the search stops once it has proven a cause.".into());
        }
        _ if result.expected.is_some() => return Vec::new(),
        (Some(how), Behavior::Shifted) => how,
        (Some(_), _) => {
            return say(format!("No request{on} shows this change, so no replay can test it."));
        }
        (None, Behavior::Undecided) => {
            return say(format!("No shift{on} is proven, so none can be explained."));
        }
        (None, Behavior::Untouched) => {
            return say(format!(
                "Nothing{on} has changed since the golden. For an accepted change, give --since VERSION."
            ));
        }
        (None, _) => return say(format!("There is no shift{on} to explain.")),
    };
    let again = format!(
        "{} --samples {}",
        command("explain", &result.role),
        how.samples.saturating_mul(3).min(10_000)
    );
    let why = if result.golden_replay == Some(GoldenReplay::Moved) {
        "The tasks moved without the change too: the carrier has drifted, and the edit may be innocent.".into()
    } else if !how.suspects.is_empty() {
        let names = listed(how.suspects.iter().map(name));
        format!("The samples ran out with suspicion on {names}. {again} goes on from here.")
    } else if !how.code.is_empty() {
        format!("Suspect the edited code, which no replay can put back: {}.", how.code.join(", "))
    } else {
        format!(
            "The shift did not show again on fresh samples, so it is small or was chance. {again} looks harder."
        )
    };
    let mut blocks = vec![Block::Heading(format!("No cause{on} is proven"))];
    blocks.extend(how.all.map(|_| shares(&[], how)));
    blocks.extend(say(why));
    blocks
}
