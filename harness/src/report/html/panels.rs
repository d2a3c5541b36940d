//! Users' and models' text at length: diffs, and replies side by side.

use super::mix::Palette;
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
                        p { (change.summary) }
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

pub fn replies(all: &[Replies], card: &str, palette: &Palette) -> Markup {
    let one = |name: &str, reply: &Option<TypicalReply>| {
        let outcome = html! { @if let Some(it) = reply { (palette.swatch(&it.outcome)) } };
        side(name, outcome, reply.as_ref())
    };
    html! {
        @if !all.is_empty() {
            section {
                h3 { "Replies to the tasks that moved most" }
                @for (at, it) in all.iter().enumerate() {
                    @let sides = html! { (one("before", &it.before)) (one("after", &it.after)) };
                    details.panel id=(replies_anchor(card, at)) open[at == 0] {
                        (task(&it.task, &it.input, sides))
                    }
                }
            }
        }
    }
}

/// The inside of a panel that folds: a task, above its `sides`.
pub fn task(id: &str, input: &str, sides: Markup) -> Markup {
    html! {
        summary { b { (id) } span.dim.glimpse { (figures::glimpse(input)) } }
        div.side { p { b { "input" } } pre { (input) } }
        div.sides { (sides) }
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
