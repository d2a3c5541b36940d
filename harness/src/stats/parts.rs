//! The values of named parts, as tables: one for each part, or for each member where a part is a set.
//!
//! Which tables there are depends on the pooled counts alone, so that their tests stay exact. Only
//! what counts as an id is read from the golden.

use super::Pair;
use super::ids::{Hidden, ValueCounts, has_json_values};
use super::table::{Counts, Tables};
use crate::role::{ARGUMENTS, STEPS, TOOLS, Tally, WORDING, members, split_part};
use std::collections::BTreeMap;

/// What a sample counts as where it lacks a field, or any other facet.
pub const ABSENT: &str = "(absent)";
/// A task is compared on a part that this share of its samples have. Fewer would be mostly noise.
const OFTEN_ENOUGH: f64 = 0.25;

/// A part, or whether a part has one member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartKey<'a> {
    pub name: &'a str,
    pub member: Option<&'a str>,
}

/// The counts of the tasks that have something, by their places among the pairs.
pub type TaskValues<'a> = BTreeMap<usize, Counts<&'a str>>;

/// Each part that holds categories, with the places of the tasks that have it.
pub fn places<'a>(pairs: &[&Pair<'a>]) -> BTreeMap<&'a str, Vec<usize>> {
    let mut places: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (at, pair) in pairs.iter().enumerate() {
        for name in pair.before.parts.values.keys().chain(pair.after.parts.values.keys()) {
            let own = places.entry(name).or_default();
            own.extend((own.last() != Some(&at)).then_some(at));
        }
    }
    places.retain(|name, _| ![STEPS, WORDING].contains(name));
    places
}

fn values<'a>(pair: &Pair<'a>, name: &str) -> [Option<&'a ValueCounts>; 2] {
    [pair.before, pair.after].map(|tally| tally.parts.values.get(name))
}

pub fn hidden(pairs: &[&Pair], name: &str, places: &[usize]) -> Hidden {
    match has_json_values(name) {
        true => Hidden::of(&Vec::from_iter(places.iter().map(|&at| values(pairs[at], name)))),
        false => Hidden::default(),
    }
}

/// How many samples a part is compared over. A tool that is not called has no arguments to differ
/// in, and a missing field is a matter for `fields`, so each cause shows in one measure.
fn base(tally: &Tally, name: &str) -> u32 {
    let parts = &tally.parts;
    if name == TOOLS {
        return parts.samples;
    }
    let is_argument = split_part(name).0 == ARGUMENTS && !name.ends_with("[]");
    let mut parents = name.rmatch_indices('.').map(|(at, _)| parts.having(&name[..at]));
    let parent = is_argument.then(|| parents.next()).flatten();
    parent.unwrap_or(0).max(parts.having(name))
}

/// Every table that varies within some task.
pub fn varying<'a>(pairs: &[&Pair<'a>]) -> BTreeMap<PartKey<'a>, TaskValues<'a>> {
    let mut all: BTreeMap<PartKey, TaskValues> = BTreeMap::new();
    for (name, places) in places(pairs) {
        let hidden = hidden(pairs, name, &places);
        let every = || places.iter().flat_map(|&at| values(pairs[at], name)).flatten().flatten();
        // A key that occurs once is data.
        if every().map(|(_, count)| u64::from(*count)).sum::<u64>() < 2 {
            continue;
        }
        let kinds = |value: &'a String| {
            let mut kinds = Vec::from_iter(members(value).map(|member| hidden.read(member)));
            kinds.sort_unstable();
            kinds.dedup();
            kinds
        };
        let is_set = name == TOOLS || every().any(|(value, _)| kinds(value).len() > 1);
        for &at in &places {
            let Pair { before, after, .. } = *pairs[at];
            let bases = [base(before, name), base(after, name)];
            let samples = f64::from(before.parts.samples + after.parts.samples);
            if bases.contains(&0) || f64::from(bases[0] + bases[1]) < OFTEN_ENOUGH * samples {
                continue;
            }
            let mut counts = Counts::new();
            for (side, own) in values(pairs[at], name).into_iter().enumerate() {
                for (value, count) in own.into_iter().flatten() {
                    kinds(value)
                        .into_iter()
                        .for_each(|it| counts.entry(it).or_default()[side] += count);
                }
            }
            let mut add = |member, counts| {
                all.entry(PartKey { name, member }).or_default().insert(at, filled(counts, bases));
            };
            match is_set {
                true => counts.into_iter().for_each(|(it, own)| add(Some(it), [(it, own)].into())),
                false => add(None, counts),
            }
        }
    }
    all.retain(|_, tasks| tasks.values().any(|counts| counts.len() > 1));
    all
}

fn filled(mut counts: Counts<&str>, bases: [u32; 2]) -> Counts<&str> {
    let left = [0, 1]
        .map(|side| counts.values().fold(bases[side], |left, it| left.saturating_sub(it[side])));
    counts.extend((left != [0, 0]).then_some((ABSENT, left)));
    counts
}

/// A task without the part did not move in it, so a size is a share of the whole suite.
pub fn tables<'a>(pairs: &[&Pair<'a>], mut tasks: TaskValues<'a>) -> Tables<'a> {
    let task = |(at, pair): (usize, &&Pair<'a>)| {
        let none = || [(ABSENT, [pair.before.parts.samples, pair.after.parts.samples])].into();
        (pair.task, tasks.remove(&at).unwrap_or_else(none))
    };
    Tables::of_values(pairs.iter().enumerate().map(task).collect())
}

/// For each task, the one of `all` in which its pooled samples vary most. Together they show a
/// change that is another in each task, as when six tasks each skip another tool.
pub fn most_varied<'a, 's>(
    all: impl Iterator<Item = (&'s PartKey<'a>, &'s TaskValues<'a>)>,
) -> BTreeMap<usize, (PartKey<'a>, &'s Counts<&'a str>)> {
    let variety = |counts: &Counts<&str>| {
        let pooled = || counts.values().map(|[before, after]| f64::from(before + after));
        pooled().sum::<f64>() - pooled().map(|it| it * it).sum::<f64>() / pooled().sum::<f64>()
    };
    let mut best: BTreeMap<usize, (PartKey, &Counts<&str>)> = BTreeMap::new();
    for (key, tasks) in all {
        for (at, counts) in tasks.iter().filter(|(_, counts)| counts.len() > 1) {
            if best.get(at).is_none_or(|(_, other)| variety(counts) > variety(other) + 1e-9) {
                best.insert(*at, (*key, counts));
            }
        }
    }
    best
}

/// The name by which `ignore` takes a key.
pub fn ignorable(key: PartKey) -> String {
    match key.member.filter(|_| key.name == TOOLS) {
        Some(member) => format!("{TOOLS}.{}", crate::role::tool_of(member).0),
        None => key.name.into(),
    }
}

/// Whether every one of `pairs` was read for parts on both sides.
pub fn are_read(pairs: &[&Pair]) -> bool {
    !pairs.is_empty()
        && pairs.iter().all(|it| it.before.parts.samples > 0 && it.after.parts.samples > 0)
}
