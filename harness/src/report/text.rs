//! The result for a terminal.

use super::figures::{self, percent};
use super::view::{self, Views};
use crate::gate::{Behavior, Block, Failure, Finding, Level, RoleResult, Run, listed, plural};
use crate::role::{ANSWERED, INPUT_TOKENS};
use crate::stats::{Decision, Evidence, Measured, NOT_RECORDED, Rate};
use anstyle::{AnsiColor, Style};
use std::io::{self, Write};

const WIDTH: usize = 78;
/// The lines that one measure gets.
const MOST_PARTS: usize = 4;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
const ACTION: Style = AnsiColor::Cyan.on_default();

/// Whether a character moves the cursor, or reorders the text around it.
pub fn steers(it: char) -> bool {
    it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text on one line, in which nothing can steer a terminal or pass for a line of ours.
pub fn printable(text: &str) -> String {
    let shown = |it: char| if steers(it) { it.escape_default().to_string() } else { it.into() };
    // A CI runner obeys `##[…]` anywhere in a line.
    text.chars().map(shown).collect::<String>().replace("##[", "##\\[")
}

pub fn write(run: &Run, views: Views, out: &mut dyn Write) -> io::Result<()> {
    let mut needs_gap = false;
    for (at, result) in run.results.iter().enumerate() {
        let rows = rows(result, views);
        let is_brief = rows.is_empty() && result.findings.is_empty() && result.error.is_none();
        if at > 0 && (needs_gap || !is_brief) {
            writeln!(out)?;
        }
        needs_gap = !is_brief;
        headline(result, views, out)?;
        table(&rows, out)?;
        for it in &result.findings {
            writeln!(out)?;
            finding(it, out)?;
        }
        if let Some(failure) = &result.error {
            writeln!(out)?;
            error(failure, out)?;
        }
    }
    let mut is_first = run.results.is_empty();
    let mut gap = |out: &mut dyn Write| match std::mem::take(&mut is_first) {
        true => Ok(()),
        false => writeln!(out),
    };
    for it in view::blocks(run, views) {
        gap(out)?;
        block(&it, out)?;
    }
    for it in &run.findings {
        gap(out)?;
        finding(it, out)?;
    }
    if !run.notes.is_empty() {
        gap(out)?;
    }
    run.notes.iter().try_for_each(|note| writeln!(out, "{}", line(note)))
}

/// All that a terminal would show, with no styles.
pub fn plain(run: &Run, views: Views) -> String {
    unstyled(|out| {
        write(run, views, out).and_then(|()| run.error.iter().try_for_each(|it| error(it, out)))
    })
}

pub fn unstyled(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
    anstream::adapter::strip_str(&captured(write)).to_string()
}

pub fn captured(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("memory takes any write");
    String::from_utf8(bytes).expect("every format is UTF-8")
}

/// Text that may begin a line. One that starts with `::` is a command to a CI runner.
pub fn line(text: &str) -> String {
    let guard = if text.trim_start().starts_with("::") { "\\" } else { "" };
    format!("{guard}{}", printable(text))
}

fn block(block: &Block, out: &mut dyn Write) -> io::Result<()> {
    match block {
        Block::Heading(text) => writeln!(out, "{BOLD}{}{BOLD:#}", line(text)),
        Block::Lines(lines) => lines.iter().try_for_each(|it| writeln!(out, "{}", line(it))),
        Block::Verbatim(text) => {
            text.lines().try_for_each(|it| writeln!(out, "{}", line(&it.replace('\t', "    "))))
        }
        Block::Table { header, rows } => {
            let all = [header].into_iter().chain(rows);
            let cells: Vec<Vec<String>> =
                all.map(|row| row.iter().map(|it| line(it)).collect()).collect();
            let widest =
                |at: usize| cells.iter().filter_map(|row| row.get(at)).map(|it| width(it)).max();
            let widths: Vec<usize> = (0..).map_while(widest).collect();
            for (at, row) in cells.iter().enumerate().filter(|(_, row)| !row.is_empty()) {
                let padded =
                    row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}"));
                let style = if at == 0 { DIM } else { Style::new() };
                writeln!(out, "{style}{}{style:#}", padded.collect::<String>().trim_end())?;
            }
            Ok(())
        }
    }
}

pub fn error(failure: &Failure, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{BAD}error{BAD:#}: {}", printable(&failure.message))?;
    failure.remedy.iter().try_for_each(|remedy| writeln!(out, "  {}", line(remedy)))
}

fn width(text: &str) -> usize {
    text.chars().count()
}

fn headline(result: &RoleResult, views: Views, out: &mut dyn Write) -> io::Result<()> {
    let style = match result.behavior {
        _ if result.error.is_some() || result.breaks_a_rule() => BAD,
        Behavior::Untouched | Behavior::Same => GOOD,
        Behavior::Shifted | Behavior::Undecided => UNSURE,
    };
    let (subject, state) = (line(&figures::subject(result)), figures::state(result, views));
    write!(out, "{BOLD}{subject}{BOLD:#}: {style}{state}{style:#}")?;
    let bill = figures::bill(result);
    if !bill.is_empty() {
        let gap = WIDTH.saturating_sub(width(&subject) + 2 + width(state) + width(&bill)).max(3);
        write!(out, "{:gap$}{DIM}{bill}{DIM:#}", "")?;
    }
    writeln!(out)
}

/// A line under a result's headline, the same in every format for people.
pub struct LabelledRow {
    pub label: String,
    pub text: String,
    /// Whether it is an outcome's share or the accuracy, which a page draws.
    pub is_rate: bool,
}

fn row(label: &str, text: impl AsRef<str>) -> LabelledRow {
    LabelledRow { label: line(label), text: printable(text.as_ref()), is_rate: false }
}

fn table(rows: &[LabelledRow], out: &mut dyn Write) -> io::Result<()> {
    let column = rows.iter().map(|row| width(&row.label) + 1).max().unwrap_or(0).clamp(9, 24);
    rows.iter()
        .try_for_each(|LabelledRow { label, text, .. }| writeln!(out, "  {label:column$} {text}"))
}

pub fn rows(result: &RoleResult, views: Views) -> Vec<LabelledRow> {
    let mut rows: Vec<LabelledRow> =
        result.changes.iter().map(|it| row("changed", &it.summary)).collect();
    let own = format!("{} on {}", result.version, result.carrier);
    let baseline = result.baseline.as_ref().filter(|it| **it != own && result.evidence.is_some());
    rows.extend(baseline.map(|baseline| row("against", baseline)));
    if let Some(evidence) = &result.evidence {
        rows.extend(evidence_rows(result, evidence));
    }
    let own = views.iter().flat_map(|it| it.rows(result));
    rows.extend(own.map(|(label, text)| row(label, text)));
    if let (Some(left_out), Some(evidence)) = (result.left_out, &result.evidence) {
        let text = format!("{} on both sides, {left_out} left out", plural(evidence.tasks, "task"));
        rows.push(row("compared", text));
    }
    if !result.not_compared.is_empty() {
        let names = listed(result.not_compared.iter().map(|it| &it.measure));
        let is_lacking = result.not_compared.iter().any(|it| it.why == NOT_RECORDED);
        let remedy = if is_lacking { "; roledrift record adds what the golden lacks" } else { "" };
        rows.push(row("skipped", format!("not compared: {names}{remedy}")));
    }
    rows.extend(result.expected.iter().map(|it| row("expect", figures::expected(it))));
    if let Some(golden) = &result.recorded {
        let size = [plural(golden.tasks, "task"), plural(golden.samples, "sample")].join(", ");
        rows.push(row("golden", format!("{} ({size})", golden.file)));
        if result.evidence.is_none() {
            let mix = golden.mix.iter().map(|it| format!("{} {}", it.name, percent(it.share)));
            rows.push(row("verdicts", listed(mix)));
            rows.extend(golden.accuracy.map(|accuracy| row("correct", percent(accuracy))));
        }
        rows.push(row("detects", figures::forecast(golden)));
        rows.extend(
            golden.forecast.deep.map(|it| row("cheaper", figures::deep_golden(&result.role, it))),
        );
        let tosses = &golden.forecast.coin_tosses;
        if !tosses.is_empty() {
            let count = plural(tosses.len(), "task");
            rows.push(row("unsteady", format!("{count} near a coin toss: {}", listed(tosses))));
        }
    }
    if let Some(accepted) = &result.accepted {
        let step = match accepted.from.as_ref().filter(|from| **from != accepted.to) {
            Some(from) => format!("{from} → {} ({})", accepted.to, accepted.bump),
            None => accepted.to.clone(),
        };
        rows.extend([row("accepted", step), row("wrote", accepted.files.join(", "))]);
    }
    rows
}

fn evidence_rows(result: &RoleResult, evidence: &Evidence) -> Vec<LabelledRow> {
    let is_unshifted = result.behavior == Behavior::Same;
    // Of many labels, as a catalog has, those that stayed would bury those that moved.
    let is_brief = is_unshifted || evidence.rates.len() > 8;
    let is_shown =
        |rate: &&Rate| rate.estimate.change.abs() >= 0.005 || !(is_brief || rate.name == ANSWERED);
    let rates: Vec<&Rate> = evidence.rates.iter().filter(is_shown).collect();
    let lines = figures::rate_lines(&rates, evidence.accuracy.as_ref());
    let named = rates.into_iter().chain(&evidence.accuracy).zip(lines);
    let mut rows: Vec<LabelledRow> =
        named.map(|(rate, line)| LabelledRow { is_rate: true, ..row(&rate.name, line) }).collect();
    // What a user can act on comes before the lengths and counts that follow from it.
    let has_shifted_part =
        |it: &&Measured| it.parts.iter().any(|part| part.behavior == Some(Decision::Shifted));
    let (first, rest): (Vec<_>, Vec<_>) = evidence.measures.iter().partition(has_shifted_part);
    for measured in first.into_iter().chain(rest) {
        let text = figures::measure(measured, result.behavior);
        rows.extend(text.map(|text| match &*measured.name {
            // Nearly every edit moves it, and so long a label would push every row aside.
            INPUT_TOKENS => row("sent", format!("{INPUT_TOKENS} {text}")),
            name => row(name, text),
        }));
        let is_open = result.behavior == Behavior::Undecided;
        let parts =
            measured.parts.iter().filter(|it| is_open || it.behavior != Some(Decision::Undecided));
        for part in parts.take(MOST_PARTS) {
            let note = match part.behavior {
                None => ", not gated",
                Some(Decision::Same) => ", which is within the margin",
                Some(_) => "",
            };
            rows.push(row(&measured.name, format!("{}{note}", part.says)));
        }
    }
    for (part, task) in super::wording::examples(result).into_iter().take(2) {
        let line = |text| super::wording::line(text, part.member.as_deref());
        let before = if task.before.is_empty() {
            super::wording::NOT_KEPT.into()
        } else {
            line(&task.before)
        };
        rows.push(row("before", format!("{}: {before}", task.task)));
        rows.push(row("after", format!("{}: {}", task.task, line(&task.after))));
    }
    if result.behavior == Behavior::Shifted {
        rows.extend(figures::tags(&evidence.tags).into_iter().map(|text| row("tag", text)));
    }
    rows.extend(figures::moved(result).map(|moved| row("moved", moved)));
    if is_unshifted {
        let (size, bound) = (percent(evidence.size), percent(evidence.bound));
        rows.push(row("shift", format!("about {size}, and at most {bound}")));
    } else if !evidence.reasons.is_empty() {
        let because = row("because", evidence.reasons[..evidence.reasons.len().min(3)].join("; "));
        if rows.iter().all(|it| it.text != because.text) {
            rows.push(because);
        }
    }
    rows
}

fn finding(finding: &Finding, out: &mut dyn Write) -> io::Result<()> {
    let Finding { rule, level, message, next, .. } = finding;
    let style = match level {
        Level::Error => BAD,
        Level::Warning => UNSURE,
        Level::Notice => BOLD,
    };
    writeln!(out, "{style}{level}[{rule}]{style:#}: {}", printable(message))?;
    let whens = next.iter().map(|advice| width(&advice.when)).max().unwrap_or(0);
    for advice in next {
        let (action, effect) = (line(&advice.action), printable(&advice.effect));
        let gap = if effect.is_empty() { "" } else { "     " };
        writeln!(out, "  {:whens$}  {ACTION}{action}{ACTION:#}{gap}{effect}", line(&advice.when))?;
    }
    Ok(())
}
