//! Findings, failures, and the blocks of an answer.

use super::words::prose;
use crate::gate::{Block, Failure, Finding, Level, subcommand};
use maud::{Markup, html};

pub fn finding(Finding { rule, level, message, next, .. }: &Finding) -> Markup {
    let tone = match level {
        Level::Error => "bad",
        Level::Warning => "unsure",
        Level::Notice => "plain",
    };
    html! {
        div.finding.(tone) {
            p { strong { (level) "[" (rule) "]" } " " (prose(message)) }
            @if !next.is_empty() {
                dl.facts { @for advice in next {
                    dt { (advice.when) }
                    dd { (action(&advice.action)) span.dim { (prose(&advice.effect)) } }
                } }
            }
        }
    }
}

pub fn failure(failure: &Failure) -> Markup {
    html! {
        div.finding.bad {
            p { strong { "error" } " " (prose(&failure.message)) }
            @if let Some(remedy) = &failure.remedy { p { (action(remedy)) } }
        }
    }
}

fn action(text: &str) -> Markup {
    html! { @if subcommand(text).is_some() { code.command { (text) } } @else { span { (prose(text)) } } }
}

pub fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(text) => { h2 { (prose(text)) } }
            Block::Lines(lines) => { div { @for line in lines { p.line { (prose(line)) } } } }
            Block::Verbatim(text) => { pre.verbatim { (text) } }
            Block::Table { header, rows } => { (table(header, rows)) }
        }
    }
}

/// A table with a header sorts and filters.
pub fn table(header: &[String], rows: &[Vec<String>]) -> Markup {
    let table = html! {
        table.sortable[!header.is_empty()] {
            @if !header.is_empty() {
                thead { tr { @for title in header { th scope="col" { (title) } } } }
            }
            tbody { @for row in rows { tr {
                @for (at, cell) in row.iter().enumerate() {
                    @if at == 0 { th.line scope="row" { (cell) } } @else { td { (prose(cell)) } }
                }
            } } }
        }
    };
    scrolling("Table", table)
}

/// What is too wide for a phone scrolls by itself, and by keyboard too.
pub fn scrolling(label: &str, content: Markup) -> Markup {
    html! { div.scroll tabindex="0" role="group" aria-label=(label) { (content) } }
}
