//! Typical replies before and after a shift in wording, side by side, with their differences marked.

use super::visible;
use crate::gate::{RoleResult, excerpt};
use crate::report::wording::{NOT_KEPT, examples};
use maud::{Markup, html};
use similar::{ChangeTag, TextDiff};

pub fn section(result: &RoleResult) -> Markup {
    let examples = examples(result);
    html! {
        @if !examples.is_empty() {
            section {
                h3 { "Typical replies, before and after" }
                @for (at, (part, task)) in examples.into_iter().enumerate() {
                    @let (before, after) = (excerpt(&task.before), excerpt(&task.after));
                    @let diff = TextDiff::from_words(before.as_str(), after.as_str());
                    @let words = Vec::from_iter(diff.iter_all_changes().map(|it| (it.tag(), it.value())));
                    details.panel open[at == 0] {
                        summary { b { (visible(&task.task)) } " " span.dim { (super::words::prose(&part.says)) } }
                        div.sides {
                            div.side {
                                p { b { "before" } }
                                @if before.is_empty() { p.dim { (NOT_KEPT) } } @else { (marked(&words, ChangeTag::Delete)) }
                            }
                            div.side {
                                p { b { "after" } }
                                @if before.is_empty() { pre { (visible(&after)) } } @else { (marked(&words, ChangeTag::Insert)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The side whose own words have the tag `own`.
fn marked(words: &[(ChangeTag, &str)], own: ChangeTag) -> Markup {
    let words = Vec::from_iter(words.iter().filter(|it| it.0 == own || it.0 == ChangeTag::Equal));
    html! {
        pre {
            @for run in words.chunk_by(|a, b| a.0 == b.0) {
                @let text = String::from_iter(run.iter().map(|it| it.1));
                @if run[0].0 == own { mark { (visible(&text)) } } @else { (visible(&text)) }
            }
        }
    }
}
