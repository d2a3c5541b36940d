//! Every series of a comparison: those of whole replies, their numbers task by task, and named parts.

use super::Pair;
use super::bounds::widening;
use super::ids;
use super::numbers::Scale;
use super::parts::{self, PartKey};
use super::series::{Kind, PartInfo, Series, measured_pairs};
use super::sizes::self_agreement;
use super::table::{Tables, TaskTable, redrawn};
use crate::role::measure_of;
use crate::role::{
    FIELDS, FORM, INPUT_TOKENS, OUTPUT_CHARACTERS, OUTPUT_TOKENS, Settings, TOOL_CALL, Tally,
    VALUES, split_part,
};
use std::collections::{BTreeMap, BTreeSet};

impl<'a> Series<'a> {
    /// Those of one measure are adjacent.
    pub fn all(pairs: &[Pair<'a>], settings: &Settings) -> Vec<Self> {
        let mut whole = Series::of_whole_replies(pairs, settings);
        whole.iter_mut().filter(|it| it.is_ignored_by_path(settings)).for_each(Series::ignore);
        let pairs = measured_pairs(pairs);
        // Counts from an earlier release are decided as they were then.
        if !parts::are_read(&pairs) {
            return whole;
        }
        let mut all = Vec::new();
        let without_json = without_json(&pairs);
        for mut series in whole {
            // There they are those of the first tool call, and `arguments` has every call's.
            if series.measure == FIELDS || series.is_numeric_field() {
                series.tables.tasks.retain(|table| !without_json.contains(table.task));
            }
            if series.is_numeric_field() && is_random(&pairs, &value_name(series.measure)) {
                series.is_gated = false;
            }
            if series.tables.varies() {
                let by_task = series.task_by_task(settings);
                all.extend([series].into_iter().chain(by_task));
            }
        }
        let mut named = categories(&pairs, settings);
        named.extend(numbers(&pairs, settings));
        named.sort_by_key(|it| (it.measure == INPUT_TOKENS, it.measure));
        mark_redrawn(&mut named, &pairs);
        all.extend(named);
        all
    }

    pub fn is_numeric_field(&self) -> bool {
        let is_own = [OUTPUT_TOKENS, OUTPUT_CHARACTERS].contains(&self.measure);
        matches!(self.kind, Kind::Number(_)) && !is_own
    }

    fn is_ignored_by_path(&self, settings: &Settings) -> bool {
        match self.kind {
            Kind::Field(field) => settings.ignores_field(field),
            _ => self.is_numeric_field() && settings.ignores_part(&value_name(self.measure)),
        }
    }

    fn ignore(&mut self) {
        (self.is_gated, self.takes_budget) = (false, false);
    }

    /// The churn of a number whose mean this is.
    fn task_by_task(&self, settings: &Settings) -> Option<Self> {
        let Kind::Number(scale) = &self.kind else { return None };
        let spread = scale.golden_spread(&self.tables, Scale::reach(settings.numeric_margin));
        let name = self.part.key.map_or(self.measure, |key| key.name);
        let key = Some(PartKey { name, member: None });
        let part = PartInfo { key, widening: widening(spread), ..PartInfo::default() };
        self.takes_budget.then(|| Series {
            kind: Kind::NumberChurn(scale.clone()),
            part,
            ..self.clone()
        })
    }
}

/// A part's table may have only some of a task's samples, and has that share of those that were redrawn.
fn mark_redrawn(all: &mut [Series], pairs: &[&Pair]) {
    let lost = pairs.iter().filter(|pair| redrawn(pair) != [0, 0]);
    let lost: BTreeMap<&str, &Pair> = lost.map(|pair| (pair.task, *pair)).collect();
    for table in all.iter_mut().flat_map(|series| &mut series.tables.tasks) {
        let Some(pair) = lost.get(table.task) else { continue };
        let share = |count: u32, own: u32, tally: &Tally| {
            count.saturating_mul(own).div_ceil(tally.samples())
        };
        let [before, after] = redrawn(pair);
        table.redrawn =
            [share(before, table.before, pair.before), share(after, table.after, pair.after)];
    }
}

/// The part that holds the field at `path`.
pub fn value_name(path: &str) -> String {
    format!("{VALUES}{}{path}", if path.starts_with('[') { "" } else { "." })
}

pub fn has_json(tally: &Tally) -> bool {
    tally.facets.get(FORM).is_some_and(|forms| forms.keys().any(|form| form != TOOL_CALL))
}

fn without_json<'a>(pairs: &[&Pair<'a>]) -> BTreeSet<&'a str> {
    pairs
        .iter()
        .filter(|it| !has_json(it.before) && !has_json(it.after))
        .map(|it| it.task)
        .collect()
}

pub fn is_random(pairs: &[&Pair], name: &str) -> bool {
    ids::has_json_values(name)
        && (pairs.iter().any(|it| {
            ids::is_marked_random(it.after, name) && ids::numbers_of(it.after, name).is_empty()
        }) || ids::is_random(
            name,
            pairs.iter().map(|it| (it.before, ids::numbers_of(it.before, name))),
        ))
}

fn categories<'a>(pairs: &[&Pair<'a>], settings: &Settings) -> Vec<Series<'a>> {
    let series = |measure, key: Option<PartKey<'a>>, tables: Tables<'a>, is_gated| {
        let agreement = |table: &TaskTable| self_agreement(table.cells.iter().map(|it| it.before));
        let disagreement: f64 = tables.tasks.iter().filter_map(agreement).map(|it| 1.0 - it).sum();
        let widening = widening(disagreement / tables.tasks.len() as f64);
        let part = PartInfo { key, widening, ..PartInfo::default() };
        Series { measure, kind: Kind::Facet, tables, is_gated, takes_budget: is_gated, part }
    };
    let varying = parts::varying(pairs);
    let tallies = || pairs.iter().flat_map(|it| [it.before, it.after]);
    let is_gated = |key: &PartKey| settings.gates_in(&parts::ignorable(*key), tallies());
    let mut all = Vec::new();
    for measure in BTreeSet::from_iter(varying.keys().map(|key| measure_of(key.name))) {
        let own = || varying.iter().filter(|(key, _)| measure_of(key.name) == measure);
        // A member that one task alone has could never reach the margin by itself.
        for (key, tasks) in own().filter(|(key, tasks)| key.member.is_none() || tasks.len() > 1) {
            all.push(series(
                measure,
                Some(*key),
                parts::tables(pairs, tasks.clone()),
                is_gated(key),
            ));
        }
        let varied = parts::most_varied(own().filter(|(key, _)| is_gated(key)));
        let keys = BTreeSet::from_iter(varied.values().map(|(key, _)| *key));
        if keys.len() > 1 || keys.iter().any(|key| key.member.is_some() && varying[key].len() == 1)
        {
            let tasks = varied.iter().map(|(at, (_, counts))| (*at, (*counts).clone())).collect();
            let mut any = series(measure, None, parts::tables(pairs, tasks), true);
            any.part.by_task =
                varied.iter().map(|(at, (key, _))| (pairs[*at].task, *key)).collect();
            all.push(any);
        }
    }
    all
}

fn numbers<'a>(pairs: &[&Pair<'a>], settings: &Settings) -> Vec<Series<'a>> {
    let mut by_name: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for pair in pairs {
        for (name, before) in &pair.before.parts.numbers {
            let after = pair.after.parts.numbers.get(name).map_or(&[][..], Vec::as_slice);
            if !before.is_empty() && !after.is_empty() {
                by_name.entry(name).or_default().push((pair.task, [before.as_slice(), after]));
            }
        }
    }
    let mut all = Vec::new();
    for (name, tasks) in by_name {
        let (measure, path) = (split_part(name).0, &name[split_part(name).0.len()..]);
        let (scale, tables) = Scale::of(&tasks, path.is_empty(), pairs.len() as f64);
        if !tables.varies() {
            continue;
        }
        let spread = scale.golden_spread(&tables, Scale::reach(settings.numeric_margin));
        let share = tasks.len() as f64 / pairs.len() as f64;
        let key = (!path.is_empty()).then_some(PartKey { name, member: None });
        let part = PartInfo { key, widening: widening(spread * share), ..PartInfo::default() };
        let takes_budget = settings.gates(name);
        let is_gated = takes_budget && !is_random(pairs, name);
        let mean =
            Series { measure, kind: Kind::Number(scale), tables, is_gated, takes_budget, part };
        let by_task = mean.task_by_task(settings);
        all.extend([mean].into_iter().chain(by_task));
    }
    all
}
