//! One role on one carrier: what to do about it, then what moved, then the evidence.

use super::words::{natural, prose};
use super::{blocks, mix, panels, steps, tasks, wording};
use crate::error::Exit;
use crate::gate::{Behavior, RoleResult};
use crate::report::figures::{self, CORRECT};
use crate::report::text::{self, LabelledRow, printable};
use crate::report::view::Views;
use maud::{Markup, html};
use std::collections::HashMap;

/// The one name that a page has for the share of samples that are as expected.
pub const ACCURACY: &str = "accuracy";

/// `exit` is what this result calls for. `id` is unique in the page.
pub fn card(result: &RoleResult, exit: Exit, views: Views, id: &str, is_open: bool) -> Markup {
    let result = &for_reading(result);
    let palette = crate::report::view::palette([result], views);
    let facts = facts(result, views);
    let content = html! {
        (cause(result, exit))
        @if result.error.is_some() || !result.findings.is_empty() {
            section {
                @for failure in result.error.iter() { (blocks::failure(failure)) }
                @for finding in &result.findings { (blocks::finding(finding)) }
            }
        }
        @for section in views.iter().rev().filter_map(|it| it.section(result, &palette)) { (section) }
        (mix::section(result, &palette))
        @if !facts.is_empty() {
            dl.facts { @for row in &facts { dt { (row.label) } dd { (prose(&row.text)) } } }
        }
        (panels::changes(&result.changes))
        (wording::section(result))
        (steps::section(result))
        (tasks::section(result, id, &palette))
        (panels::replies(&result.replies, result.moved.len(), id, &palette))
    };
    let headline = html! {
        h2 { (figures::subject(result)) }
        (badge(result, views))
        span.dim.bill { (figures::bill(result)) }
    };
    html! {
        @if content.0.is_empty() {
            div.card.brief id=(id) { (headline) }
        } @else {
            details.card id=(id) open[is_open] { summary { (headline) } div.stack { (content) } }
        }
    }
}

/// The result with names in the order that a person expects, wherever the evidence gives none.
fn for_reading(result: &RoleResult) -> RoleResult {
    let mut result = result.clone();
    result.tasks.sort_by_cached_key(|it| natural(&it.task));
    result.moved.sort_by_cached_key(|it| natural(&it.task));
    result.moved.sort_by(|a, b| b.proven.cmp(&a.proven).then(a.p.total_cmp(&b.p)));
    let ranks: HashMap<&String, usize> = result.moved.iter().map(|it| &it.task).zip(0..).collect();
    result.replies.sort_by_key(|it| ranks.get(&it.task).copied());
    if let Some(evidence) = &mut result.evidence {
        evidence.rates.sort_by_cached_key(|it| natural(&it.name));
        evidence.tags.sort_by_cached_key(|it| natural(&it.tag));
        let of_tags = evidence.tags.iter_mut().filter_map(|it| it.accuracy.as_mut());
        of_tags.chain(&mut evidence.accuracy).for_each(|it| it.name = ACCURACY.into());
    }
    if let Some(golden) = &mut result.recorded {
        golden.forecast.coin_tosses.sort_by_cached_key(|it| natural(it));
    }
    result
}

/// Why a result does not pass, where no finding of its own says so.
fn cause(result: &RoleResult, exit: Exit) -> Markup {
    let is_told = result.error.is_some() || result.breaks_a_rule();
    let (tone, title, cause) = match (exit, result.behavior) {
        (Exit::RuleBroken, Behavior::Shifted) if !is_told => ("bad", "failed", "behavior shifted"),
        (Exit::Undecided, _) if result.findings.is_empty() => {
            ("unsure", "undecided", "the evidence does not show that behavior is the same")
        }
        _ => return html! {},
    };
    let reason = result.evidence.as_ref().and_then(|it| it.reasons.first());
    html! {
        div.finding.(tone) {
            p { strong { (title) } " " (cause) @if let Some(it) = reason { ": " (prose(it)) } }
        }
    }
}

pub fn badge(result: &RoleResult, views: Views) -> Markup {
    let tone = match result.behavior {
        _ if result.error.is_some() || result.breaks_a_rule() => "bad",
        Behavior::Untouched | Behavior::Same => "good",
        Behavior::Shifted | Behavior::Undecided => "unsure",
    };
    html! { span.badge.(tone) { (figures::state(result, views)) } }
}

/// The terminal's rows, less those that the card draws.
fn facts(result: &RoleResult, views: Views) -> Vec<LabelledRow> {
    let diffs = result.changes.iter().filter(|it| it.diff.is_some());
    let drawn: Vec<String> = diffs.map(|it| printable(&it.summary)).collect();
    let mut rows = text::rows(result, views);
    rows.retain(|row| !row.is_rate && !drawn.contains(&row.text));
    rows.iter_mut().filter(|row| row.label == CORRECT).for_each(|row| row.label = ACCURACY.into());
    rows
}
