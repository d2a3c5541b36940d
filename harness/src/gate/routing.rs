//! A catalog as a result shows it: who took requests from whom, and which entries no task reaches.

use super::details::Detail;
use super::result::{Behavior, RoleResult};
use crate::role::{CarrierRecord, Definition, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A task reaches an outcome that has this share of its samples.
const REACHED: f64 = 0.25;

type Counts = BTreeMap<String, u32>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Routing {
    /// The largest first.
    pub taken: Vec<Taken>,
    /// The entries that no task reaches.
    pub unreached: Vec<String>,
}

/// Requests that went from one outcome to another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Taken {
    pub by: String,
    pub from: String,
    /// How many tasks' worth of samples. One that moved half of the time counts a half.
    pub requests: f64,
    pub tasks: Vec<String>,
}

impl Detail for Routing {
    const KEY: &'static str = "routing";
}

/// Adds the routing to the result of a catalog. `golden` serves where nothing was replayed.
pub fn describe(role: &Role, golden: &CarrierRecord, result: &mut RoleResult) {
    if !role.definition.catalog {
        return;
    }
    let is_shifted = result.behavior == Behavior::Shifted && !result.tasks.is_empty();
    let recorded =
        role.tasks.iter().filter_map(|task| Some(&golden.task(&task.id)?.tally.outcomes));
    let counts = result.tasks.iter().map(|it| &it.after).chain(recorded.filter(|_| !is_shifted));
    let unreached = unreached(&role.definition, counts);
    // Tasks that only waver would crowd the list, unless the shift is in no one of them.
    let taken = match result.moved.is_empty() && is_shifted {
        true => taken(result.tasks.iter().map(|it| (&it.task, &it.before, &it.after))),
        false => taken(result.moved.iter().map(|it| (&it.task, &it.before, &it.after))),
    };
    result.details.set(&Routing { taken, unreached });
}

/// The outcomes that a task with these counts reaches.
pub fn reached(counts: &Counts) -> impl Iterator<Item = &String> {
    let most = counts.values().max();
    let is_usual =
        move |outcome: &&String| share(counts, outcome) >= REACHED || counts.get(*outcome) == most;
    counts.keys().filter(is_usual)
}

fn unreached<'a>(catalog: &Definition, tasks: impl Iterator<Item = &'a Counts>) -> Vec<String> {
    let reached: BTreeSet<&String> = tasks.flat_map(reached).collect();
    catalog.tools.iter().map(|it| it.name.clone()).filter(|it| !reached.contains(it)).collect()
}

fn share(counts: &Counts, outcome: &str) -> f64 {
    let all: f64 = counts.values().copied().map(f64::from).sum();
    counts.get(outcome).map_or(0.0, |count| f64::from(*count) / all.max(1.0))
}

/// What a task's outcomes lost is split among those that gained, by their gains.
fn taken<'a>(tasks: impl Iterator<Item = (&'a String, &'a Counts, &'a Counts)>) -> Vec<Taken> {
    let mut flows: BTreeMap<(&String, &String), Taken> = BTreeMap::new();
    for (task, before, after) in tasks {
        let gain = |outcome: &str| share(after, outcome) - share(before, outcome);
        let gained: f64 = after.keys().map(|it| gain(it).max(0.0)).sum();
        for by in after.keys().filter(|it| gain(it) > 0.0) {
            for from in before.keys().filter(|it| gain(it) < 0.0) {
                let new = || Taken { by: by.clone(), from: from.clone(), ..Taken::default() };
                let flow = flows.entry((by, from)).or_insert_with(new);
                flow.requests -= gain(from) * gain(by) / gained;
                flow.tasks.push(task.clone());
            }
        }
    }
    let mut taken: Vec<Taken> = flows.into_values().filter(|it| it.requests >= REACHED).collect();
    taken.sort_by(|a, b| b.requests.total_cmp(&a.requests));
    taken
}
