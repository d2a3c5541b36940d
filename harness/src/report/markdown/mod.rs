//! The result as GitHub-flavored Markdown, short enough for a comment.

mod markup;

use super::view::{self, Views};
use super::{figures, says, text};
use crate::gate::{Block, Failure, Finding, RoleResult, Run};
use markup::{code, fenced, inline, lines, table};
use std::io::{self, Write};

/// GitHub refuses a comment of over 65,536 characters. This leaves room for what an action adds.
const MOST_BYTES: usize = 60_000;
/// For one table or diff of a result, so that it cannot crowd out the others.
const PART_BYTES: usize = 6_000;
/// For one block of an answer.
const BLOCK_BYTES: usize = 40_000;

pub fn write(run: &Run, views: Views, out: &mut dyn Write) -> io::Result<()> {
    let mut parts = vec![Passage::main(title(run))];
    parts.extend(run.error.iter().map(failure).map(Passage::main));
    parts.extend(run.findings.iter().map(finding).map(Passage::main));
    let mut brief = Vec::new();
    for result in says::worst_first(run) {
        let rows: Vec<_> =
            text::rows(result, views).into_iter().map(|it| vec![it.label, it.text]).collect();
        if rows.is_empty() && result.findings.is_empty() && result.error.is_none() {
            brief.push(headline(result, views));
            continue;
        }
        parts.push(Passage::main(section(result, views, &rows)));
        parts.extend(details(result).map(|text| Passage { text, is_detail: true }));
    }
    if !brief.is_empty() {
        parts.push(Passage::main(lines(&brief, PART_BYTES)));
    }
    parts.extend(view::blocks(run, views).into_iter().map(|it| Passage::main(block(&it))));
    if !run.notes.is_empty() {
        parts.push(Passage::main(lines(&run.notes, PART_BYTES)));
    }
    out.write_all(fit(&parts).as_bytes())
}

/// Markdown that stands whole or not at all.
struct Passage {
    text: String,
    /// Details get the room that the rest leaves.
    is_detail: bool,
}

impl Passage {
    fn main(text: String) -> Passage {
        Passage { text, is_detail: false }
    }
}

fn fit(parts: &[Passage]) -> String {
    let mut is_kept = vec![false; parts.len()];
    let mut room = MOST_BYTES;
    for is_detail in [false, true] {
        for (at, part) in parts.iter().enumerate().filter(|(_, it)| it.is_detail == is_detail) {
            // A detail follows the part that it is about.
            if part.text.len() < room && (!is_detail || is_kept[at - 1]) {
                room -= part.text.len() + 1;
                is_kept[at] = true;
            }
        }
    }
    let kept = parts.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
    let mut kept: Vec<&str> = kept.map(|(part, _)| part.text.as_str()).collect();
    if kept.len() < parts.len() {
        kept.push("Cut short to fit a comment. The other formats have all of it.\n");
    }
    kept.join("\n")
}

fn title(run: &Run) -> String {
    format!("## roledrift {}{}\n", inline(&run.command), says::ending(run))
}

fn headline(result: &RoleResult, views: Views) -> String {
    format!("{}: {}", figures::subject(result), figures::state(result, views))
}

fn section(result: &RoleResult, views: Views, rows: &[Vec<String>]) -> String {
    let mut parts = vec![format!("### {}\n", inline(&headline(result, views)))];
    let bill = figures::bill(result);
    let mut rows = rows.to_vec();
    rows.extend((!bill.is_empty()).then(|| vec!["took".into(), bill]));
    parts.extend((!rows.is_empty()).then(|| table(&[], &rows, PART_BYTES)));
    parts.extend(result.findings.iter().map(finding));
    parts.extend(result.error.iter().map(failure));
    parts.join("\n")
}

fn finding(finding: &Finding) -> String {
    let Finding { rule, level, message, next, .. } = finding;
    let mut text = format!("**{level}** `{rule}`: {}\n", inline(message));
    for (at, advice) in next.iter().enumerate() {
        let is_a_command = advice.subcommand().is_some();
        let action = if is_a_command { code(&advice.action) } else { inline(&advice.action) };
        let words = [markup::paragraph(&advice.when), action, inline(&advice.effect)];
        text += &format!("{}- {}\n", if at == 0 { "\n" } else { "" }, words.join(" ").trim());
    }
    text
}

fn failure(failure: &Failure) -> String {
    format!("**error**: {}", lines(&says::failure(failure), PART_BYTES))
}

/// The edits and some replies, folded away.
fn details(result: &RoleResult) -> Option<String> {
    const MOST_TASKS: usize = 3;
    let mut parts = Vec::new();
    for change in &result.changes {
        let Some(diff) = &change.diff else { continue };
        parts.extend([markup::paragraph(&change.summary) + "\n", fenced("diff", diff, PART_BYTES)]);
    }
    for replies in result.replies.iter().take(MOST_TASKS) {
        parts.push(format!("Task {}\n", code(&replies.task)));
        parts.push(fenced("text", &replies.input, PART_BYTES));
        for (side, reply) in [("Before", &replies.before), ("After", &replies.after)] {
            let Some(reply) = reply else { continue };
            parts.push(format!("{side}: {}\n", inline(&reply.outcome)));
            parts.push(fenced("text", &reply.text, PART_BYTES));
        }
    }
    let summary =
        if result.replies.is_empty() { "What changed" } else { "What changed, with replies" };
    (!parts.is_empty()).then(|| {
        format!("<details><summary>{summary}</summary>\n\n{}\n</details>\n", parts.join("\n"))
    })
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("### {}\n", inline(text)),
        Block::Lines(all) => lines(all, BLOCK_BYTES),
        Block::Table { header, rows } => table(header, rows, BLOCK_BYTES),
        Block::Verbatim(text) => fenced("text", text, BLOCK_BYTES),
    }
}
