//! The result as one HTML file that needs no network.
//!
//! `maud` escapes all that is spliced in. The page's policy runs its own script and style alone,
//! so there is no `style` attribute anywhere: whatever has a length is SVG.

pub mod blocks;
pub mod card;
pub mod chart;
pub mod mix;
pub mod panels;
mod steps;
mod tasks;
mod wording;
pub mod words;

pub use mix::Palette;
use words::visible;

use super::view::{self, Views};
use super::{figures, says};
use crate::error::Exit;
use crate::gate::{RoleResult, Run, plural};
use crate::stats;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};
use std::io::{self, Write};

/// With more results than this, a table of them leads, and no more than this start unfolded.
const MOST_OPEN: usize = 3;

pub fn write(run: &Run, views: Views, out: &mut dyn Write) -> io::Result<()> {
    // A browser hashes what it has parsed, and its parser drops carriage returns.
    let [style, script] =
        [include_str!("report.css"), include_str!("report.js")].map(|it| it.replace('\r', ""));
    let [style_hash, script_hash] =
        [&style, &script].map(|it| BASE64_STANDARD.encode(Sha256::digest(it)));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; \
         img-src data:; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'"
    );
    let title = format!("roledrift {}{}", run.command, says::ending(run));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                // Or the browser would ask the server for one.
                link rel="icon" href="data:,";
                title { (inert(html! { (title) })) }
                style { (PreEscaped(style)) }
            }
            body {
                (inert(body(run, views, &title)))
                script { (PreEscaped(script)) }
            }
        }
    };
    writeln!(out, "{}", page.0)
}

/// Reads the same in a browser. In a CI log, none of it can begin a line or pass for a command.
fn inert(markup: Markup) -> Markup {
    PreEscaped(visible(&markup.0).replace('\n', "&#10;").replace("##[", "##&#91;"))
}

fn body(run: &Run, views: Views, title: &str) -> Markup {
    let tone = match run.exit() {
        Exit::Passed if says::ending(run).is_empty() => "plain",
        Exit::Passed => "good",
        Exit::Undecided => "unsure",
        Exit::RuleBroken | Exit::BadInput | Exit::Unfinished => "bad",
    };
    let lead = views.iter().find_map(|it| it.lead(run, views));
    let mut results: Vec<&RoleResult> = run.results.iter().collect();
    if lead.is_none() {
        results.sort_by_cached_key(|it| (says::rank(run, it), words::natural(&it.role)));
    }
    let answer = view::blocks(run, views);
    let main = html! {
        main {
            @for failure in run.error.iter() { (blocks::failure(failure)) }
            @for finding in &run.findings { (blocks::finding(finding)) }
            @if let Some(lead) = &lead {
                (lead)
            } @else {
                @if !answer.is_empty() {
                    section.card { @for block in &answer { (blocks::block(block)) } }
                }
                @if results.len() > MOST_OPEN { (overview(&results, views)) }
            }
            @for (at, result) in results.iter().enumerate() {
                @let leads = at < MOST_OPEN && lead.is_none();
                (card::card(result, run.exit_of(result), views, &anchor(at), leads || result.error.is_some()))
            }
            @if !run.notes.is_empty() {
                section.card { @for note in &run.notes { p.line { (words::prose(note)) } } }
            }
        }
    };
    let glossary = words::glossary(&main);
    html! {
        header {
            div {
                h1 .(tone) { (title) }
                @if results.len() > 1 { p.dim { (totals(&results)) } }
            }
        }
        @if glossary.is_some() { nav.dim { a href={ "#" (words::GLOSSARY) } { "What the words mean" } } }
        (main)
        @if let Some(glossary) = &glossary { (glossary) }
        footer { "roledrift " (env!("CARGO_PKG_VERSION")) }
        (chart::definitions())
    }
}

pub fn anchor(at: usize) -> String {
    format!("result-{at}")
}

/// As in `3 results, 120 calls, $0.0131`.
fn totals(results: &[&RoleResult]) -> String {
    let calls: u64 = results.iter().map(|it| it.calls).sum();
    let cost = results.iter().filter_map(|it| it.cost).reduce(|a, b| a + b);
    let parts = [plural(results.len(), "result"), plural(calls, "call")];
    parts.into_iter().chain(cost.map(figures::dollars)).collect::<Vec<_>>().join(", ")
}

fn overview(results: &[&RoleResult], views: Views) -> Markup {
    html! {
        section.card {
            (blocks::scrolling("Results", html! {
                table.sortable {
                    thead { tr {
                        th scope="col" { "Role" }
                        th scope="col" { "Result" }
                        th.number scope="col" { "Shift" }
                        th.number.minor scope="col" { "Moved tasks" }
                        th.number.minor scope="col" { "Calls" }
                    } }
                    tbody { @for (at, result) in results.iter().enumerate() { tr {
                        @let evidence = result.evidence.as_ref();
                        th.name scope="row" {
                            a href={ "#" (anchor(at)) } { (figures::subject(result)) }
                        }
                        td { (card::badge(result, views)) }
                        td.number { @if let Some(it) = evidence { (stats::percent(it.size)) } }
                        td.number.minor { @if evidence.is_some() { (result.moved.len()) } }
                        td.number.minor { (result.calls) }
                    } } }
                }
            }))
        }
    }
}
