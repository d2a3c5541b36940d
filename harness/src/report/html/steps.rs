//! The tasks in which a value or a tool call moved, with the steps before and after side by side.

use super::visible;
use crate::gate::RoleResult;
use crate::role::{MEANING, WORDING};
use crate::stats::{Decision, PartShift, TaskShift};
use maud::{Markup, html};

pub fn section(result: &RoleResult) -> Markup {
    let measures = result
        .evidence
        .iter()
        .flat_map(|it| &it.measures)
        .filter(|it| ![WORDING, MEANING].contains(&&*it.name));
    let is_shown = |it: &&PartShift| it.behavior == Some(Decision::Shifted) && !it.tasks.is_empty();
    let parts: Vec<&PartShift> = measures.flat_map(|it| &it.parts).filter(is_shown).collect();
    html! {
        @if !parts.is_empty() {
            section {
                h3 { "Before and after, task by task" }
                @for part in parts {
                    p { (super::words::prose(&part.says)) }
                    @for (at, it) in part.tasks.iter().enumerate() { (task(part, it, at == 0)) }
                }
            }
        }
    }
}

fn task(part: &PartShift, it: &TaskShift, is_open: bool) -> Markup {
    // Of tools and their order, the steps say it all.
    let value =
        |value: &str| (!part.name.starts_with("tool")).then(|| format!("{} = {value}", part.name));
    let side = |name: &str, own: &[String], other: &[String], value: Option<String>| {
        html! {
            div.side {
                p { b { (name) } }
                @if !own.is_empty() {
                    ol {
                        @for (at, step) in own.iter().enumerate() {
                            li { @if is_kept(at, own, other) { (visible(step)) } @else { mark { (visible(step)) } } }
                        }
                    }
                } @else if !other.is_empty() {
                    p.dim { "No tool is called." }
                }
                @if let Some(value) = value { pre { (visible(&value)) } }
            }
        }
    };
    html! {
        details.panel open[is_open] {
            summary { b { (visible(&it.task)) } }
            div.sides {
                (side("before", &it.steps_before, &it.steps_after, value(&it.before)))
                (side("after", &it.steps_after, &it.steps_before, value(&it.after)))
            }
        }
    }
}

/// Whether a step lies in what both sides begin or end with.
fn is_kept(at: usize, own: &[String], other: &[String]) -> bool {
    let start = own.iter().zip(other).take_while(|(a, b)| a == b).count();
    let end = own[start..]
        .iter()
        .rev()
        .zip(other[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    at < start || at >= own.len() - end
}
