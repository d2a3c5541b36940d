//! One role on one carrier: what to do about it, then what moved, then the evidence.

use super::{blocks, mix, panels, tasks};
use crate::gate::{Behavior, RoleResult};
use crate::report::figures;
use crate::report::text::{self, LabelledRow, printable};
use crate::report::view::Views;
use maud::{Markup, html};

/// `id` is unique in the page.
pub fn card(result: &RoleResult, views: Views, id: &str, is_open: bool) -> Markup {
    let palette = crate::report::view::palette([result], views);
    let facts = facts(result, views);
    let content = html! {
        @if result.error.is_some() || !result.findings.is_empty() {
            section {
                @for failure in result.error.iter() { (blocks::failure(failure)) }
                @for finding in &result.findings { (blocks::finding(finding)) }
            }
        }
        @for section in views.iter().rev().filter_map(|it| it.section(result, &palette)) { (section) }
        (mix::section(result, &palette))
        @if !facts.is_empty() {
            dl.facts { @for row in &facts { dt { (row.label) } dd { (row.text) } } }
        }
        (panels::changes(&result.changes))
        (tasks::section(result, id, &palette))
        (panels::replies(&result.replies, id, &palette))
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
    rows
}
