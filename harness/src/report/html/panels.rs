//! Users' and models' text at length: diffs, and replies side by side.

use super::mix::Palette;
use super::words::prose;
use crate::gate::{Change, Replies, TypicalReply};
use crate::report::figures;
use maud::{Markup, html};

pub fn changes(changes: &[Change]) -> Markup {
    let diffs: Vec<_> = changes.iter().filter_map(|it| Some((it, it.diff.as_ref()?))).collect();
    html! {
        @if !diffs.is_empty() {
            section {
                h3 { "What changed" }
                @for (change, diff) in diffs {
                    div.panel {
                        p { (prose(&change.summary)) }
                        pre.diff tabindex="0" { @for line in diff.lines() { (diff_line(line)) } }
                    }
                }
            }
        }
    }
}

fn diff_line(line: &str) -> Markup {
    html! {
        @match line.split_at_checked(1) {
            Some(("+", text)) => { ins { (text) } }
            Some(("-", text)) => { del { (text) } }
            Some((" ", text)) => { span { (text) } }
            _ => { span.hunk { (line) } }
        }
    }
}

/// The id of a card's `at`th pair of replies.
pub fn replies_anchor(card: &str, at: usize) -> String {
    format!("{card}-replies-{at}")
}

/// `moved` is how many tasks moved.
pub fn replies(all: &[Replies], moved: usize, card: &str, palette: &Palette) -> Markup {
    let one = |name: &str, reply: &Option<TypicalReply>| {
        let outcome = html! { @if let Some(it) = reply { (palette.swatch(&it.outcome)) } };
        side(name, outcome, reply.as_ref())
    };
    html! {
        @if !all.is_empty() {
            section {
                h3 { "Replies to the tasks that moved most" }
                @if moved > all.len() { p.dim { (all.len()) " of the " (moved) " that moved. The table above has them all." } }
                @for (at, it) in all.iter().enumerate() {
                    @let sides = html! { (one("before", &it.before)) (one("after", &it.after)) };
                    (task(&replies_anchor(card, at), at == 0, &it.task, &it.input, sides))
                }
            }
        }
    }
}

/// A panel that folds, with a link to itself: a task, above its `sides`.
pub fn task(anchor: &str, is_open: bool, id: &str, input: &str, sides: Markup) -> Markup {
    html! {
        details.panel id=(anchor) open[is_open] {
            summary { b { (id) } span.dim.glimpse { (figures::glimpse(input)) } }
            div.side {
                p { b { "input" } a.own href={ "#" (anchor) } { "Link to these replies" } }
                pre { (input) }
            }
            div.sides { (sides) }
        }
    }
}

pub fn side(name: &str, outcomes: Markup, reply: Option<&TypicalReply>) -> Markup {
    html! {
        div.side {
            p { b { (name) } (outcomes) }
            @match reply {
                Some(reply) => { pre { (reply.text) } }
                None => { p.dim { "No reply is stored here: a golden holds only counts." } }
            }
        }
    }
}
