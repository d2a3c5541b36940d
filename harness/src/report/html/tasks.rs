//! The tasks × outcomes map, as data. `report.js` draws it a page at a time.

use super::mix::Palette;
use super::panels::replies_anchor;
use super::visible;
use super::words::natural;
use crate::gate::{RoleResult, TaskOutcomes};
use crate::stats::Moved;
use maud::{Markup, html};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub fn section(result: &RoleResult, card: &str, palette: &Palette) -> Markup {
    html! {
        @if !result.tasks.is_empty() {
            section {
                h3 { "Tasks × outcomes" }
                p.dim {
                    "Each task's samples, before and after. A move is proven if chance cannot explain it, "
                    "even among this many tasks. An unsteady task has more than one outcome on a side."
                }
                section.map data-map=(map(result, card, palette)) { p { "The map needs JavaScript." } }
            }
        }
    }
}

/// What `readTask` in `report.js` reads: the moved tasks first, and outcomes by their index.
fn map(result: &RoleResult, card: &str, palette: &Palette) -> Value {
    let names: BTreeSet<&String> = (result.tasks.iter())
        .flat_map(|task| task.before.keys().chain(task.after.keys()).chain(&task.expected))
        .collect();
    let mut names = Vec::from_iter(names);
    names.sort_by_cached_key(|it| natural(it));
    let index: HashMap<&String, usize> = names.iter().copied().zip(0..).collect();
    let moved: HashMap<&String, usize> = result.moved.iter().map(|it| &it.task).zip(0..).collect();
    let replies: HashMap<&String, usize> =
        result.replies.iter().map(|it| &it.task).zip(0..).collect();
    let counts = |side: &BTreeMap<String, u32>| -> Vec<(usize, u32)> {
        side.iter().map(|(name, count)| (index[name], *count)).collect()
    };
    let row = |it: &TaskOutcomes| {
        json!([
            visible(&it.task),
            counts(&it.before),
            counts(&it.after),
            it.expected.as_ref().map(|name| index[name]),
            it.tags.iter().map(|tag| visible(tag)).collect::<Vec<_>>(),
            moved.get(&it.task).map(|at| strength(&result.moved[*at])),
            replies.get(&it.task).map(|at| replies_anchor(card, *at)),
        ])
    };
    let mut tasks: Vec<&TaskOutcomes> = result.tasks.iter().collect();
    tasks.sort_by_cached_key(|it| moved.get(&it.task).copied().unwrap_or(usize::MAX));
    let outcome = |name: &String| json!({"name": visible(name), "paint": palette.paint(name)});
    json!({
        "outcomes": names.into_iter().map(outcome).collect::<Vec<_>>(),
        "rows": tasks.into_iter().map(row).collect::<Vec<_>>(),
    })
}

fn strength(moved: &Moved) -> String {
    match moved.p {
        _ if moved.proven => "proven".into(),
        // Listed for its flip alone: so few samples can show nothing unusual.
        p if p > 0.05 => visible(&format!("{} → {}", usual(&moved.before), usual(&moved.after))),
        ..0.001 => "p < 0.001".into(),
        p => format!("p = {p:.3}"),
    }
}

fn usual(side: &BTreeMap<String, u32>) -> &str {
    side.iter().max_by_key(|(_, count)| **count).map_or("", |(name, _)| name)
}
