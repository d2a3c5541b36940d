//! The measures beside the verdict, each as tables that are permuted like the outcomes.

use super::bounds::{Noises, depth_for};
use super::lengths::{self, LONG};
use super::numbers::Scale;
use super::parts::{ABSENT, PartKey};
use super::sizes::Sizes;
use super::table::{Counts, Tables, TaskTable, redrawn};
use super::unseen::Unseen;
use super::{Look, Pair, permutation};
use crate::measure::{MEASURES, Measure, set_members};
use crate::role::{ANSWERED, Settings, Tally};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Those that vary in the most tasks are kept. Beyond so many, keys are really data.
const MOST_FIELDS: usize = 64;

#[derive(Clone)]
pub enum Kind<'a> {
    Facet,
    /// Whether a reply has this field. Whole lists of fields would be too many for any to move.
    Field(&'a str),
    /// Its mean.
    Number(Scale),
    /// The same numbers, task by task.
    NumberChurn(Scale),
}

impl Kind<'_> {
    pub fn rank(&self) -> u8 {
        match self {
            Kind::Facet | Kind::Field(_) => 0,
            Kind::Number(_) => 1,
            Kind::NumberChurn(_) => 2,
        }
    }
}

/// What a series of a named part has beside its tables.
#[derive(Clone, Default)]
pub struct PartInfo<'a> {
    pub key: Option<PartKey<'a>>,
    /// In place of `key`, where each task has a part of its own.
    pub by_task: BTreeMap<&'a str, PartKey<'a>>,
    /// By what share its margin is wider, for wavering in the golden.
    pub widening: f64,
}

impl PartInfo<'_> {
    pub fn is_named(&self) -> bool {
        self.key.is_some() || !self.by_task.is_empty()
    }
}

/// One thing that each sample has a value of. It varies within some task: what does not is no
/// series, and so costs neither budget nor calls.
#[derive(Clone)]
pub struct Series<'a> {
    /// Its name in `ignore`.
    pub measure: &'a str,
    pub kind: Kind<'a>,
    pub tables: Tables<'a>,
    pub is_gated: bool,
    /// Whether some permutation of these samples would be gated. The budget may depend on nothing else.
    pub takes_budget: bool,
    pub part: PartInfo<'a>,
}

/// Where a series stands against its margin.
pub struct MarginPosition {
    pub is_large: bool,
    pub is_same: bool,
    /// On the scale of the outcomes' margin.
    pub bound: f64,
}

impl<'a> Series<'a> {
    /// Those of the measures that have no named parts.
    pub fn of_whole_replies(pairs: &[Pair<'a>], settings: &Settings) -> Vec<Self> {
        let other_unit = |name: &str| {
            LONG.iter().any(|(unit, _)| *unit == name) && lengths::unit(pairs) != Some(name)
        };
        let pairs = measured_pairs(pairs);
        let facet = |measure, kind, tables| {
            let is_gated = !settings.ignores(measure);
            Series {
                measure,
                kind,
                tables,
                is_gated,
                takes_budget: is_gated,
                part: PartInfo::default(),
            }
        };
        let mut all = Vec::new();
        for measure in MEASURES {
            match *measure {
                Measure::Category { name, otherwise, .. } => {
                    let has = |it: &&Pair| sides(it).iter().all(|it| it.facets.contains_key(name));
                    let compared =
                        pairs.iter().copied().filter(|it| otherwise.is_some() || has(it));
                    let tables =
                        values(&Vec::from_iter(compared), name, otherwise.unwrap_or(ABSENT));
                    all.push(facet(name, Kind::Facet, tables));
                }
                Measure::Set { name, .. } => {
                    let members = fields(&pairs, name).into_iter();
                    all.extend(members.map(|(it, tables)| facet(name, Kind::Field(it), tables)));
                }
                // Their names are in the tallies.
                Measure::Numbers { .. } | Measure::Parts { .. } => {}
            }
        }
        all.extend(numbers(&pairs, settings, other_unit));
        all.retain(|series| series.tables.varies());
        let lost = pairs.iter().map(|pair| (pair.task, redrawn(pair)));
        let lost: BTreeMap<_, _> = lost.filter(|(_, counts)| *counts != [0, 0]).collect();
        for table in all.iter_mut().flat_map(|series| &mut series.tables.tasks) {
            table.redrawn = lost.get(table.task).copied().unwrap_or_default();
        }
        all
    }

    pub fn margin_position(
        &self,
        settings: &Settings,
        look: Look,
        last_look: bool,
    ) -> MarginPosition {
        let wider = 1.0 + self.part.widening;
        if let Kind::NumberChurn(scale) = &self.kind {
            let churn = scale.churn(&self.tables, Scale::reach(settings.numeric_margin), 0);
            let hidden = Unseen::of(&self.tables).share;
            let bound =
                (churn.change + hidden + churn.noise.at_churn(churn.change).radius()) / wider;
            let half = settings.margin / 2.0;
            let is_same = bound < settings.margin && (last_look || churn.change < half * wider);
            return MarginPosition {
                is_large: churn.change - hidden >= half,
                is_same,
                bound: bound.min(1.0),
            };
        }
        let Kind::Number(scale) = &self.kind else {
            let (sizes, margin) = (Sizes::at(&self.tables, settings.margin, look), settings.margin);
            let (is_large, is_same) =
                (sizes.is_surely_large(margin), sizes.is_same(margin * wider, last_look));
            return MarginPosition { is_large, is_same, bound: sizes.bound() / wider };
        };
        let margin = settings.numeric_margin.ln_1p();
        let change = scale.change(&self.tables).abs();
        // A number has no worst case, so a lost reply takes as much of its margin as of the outcomes'.
        let hidden = Unseen::of(&self.tables).share / settings.margin * margin;
        let bound = change + hidden + scale.radius(&self.tables, 0);
        let is_large = change - hidden >= margin / 2.0;
        let margin = margin * wider;
        let is_same = bound < margin && (last_look || change < margin / 2.0);
        MarginPosition { is_large, is_same, bound: (bound / margin * settings.margin).min(1.0) }
    }

    pub fn rejects(&self, level: f64, look: Look) -> bool {
        match &self.kind {
            Kind::Number(scale) => {
                permutation::rejects_mean(&self.tables, &scale.scores, level, look)
            }
            Kind::NumberChurn(scale) => {
                permutation::rejects(&scale.halves(&self.tables), level, look)
            }
            _ => permutation::rejects(&self.tables, level, look),
        }
    }

    /// About how many samples a side would narrow its bound to half its margin.
    pub fn samples_to_settle(&self, settings: &Settings) -> Option<u32> {
        let wider = 1.0 + self.part.widening;
        let (tables, margin) = (&self.tables, settings.margin * wider);
        depth_for(tables, |depth| match &self.kind {
            Kind::Number(scale) => {
                scale.radius(tables, depth) <= settings.numeric_margin.ln_1p() * wider / 2.0
            }
            Kind::NumberChurn(scale) => {
                let reach = Scale::reach(settings.numeric_margin);
                scale.churn(tables, reach, depth).noise.radius() <= margin / 2.0
            }
            _ => Noises::of(tables, margin, depth).widest() <= margin / 2.0,
        })
    }
}

/// Those whose replies were read on both sides.
pub fn measured_pairs<'p, 'a>(pairs: &'p [Pair<'a>]) -> Vec<&'p Pair<'a>> {
    pairs.iter().filter(|it| is_measured(it.before) && is_measured(it.after)).collect()
}

fn sides<'a>(pair: &Pair<'a>) -> [&'a Tally; 2] {
    [pair.before, pair.after]
}

/// Every reply that was measured has a length. A file of verdicts has none.
fn is_measured(tally: &Tally) -> bool {
    tally.samples() > 0 && !(tally.numbers.is_empty() && tally.facets.is_empty())
}

fn is_unlabelled(pair: &Pair) -> bool {
    sides(pair).iter().any(|tally| tally.outcomes.contains_key(ANSWERED))
}

/// How many samples of each side have each of the parts that `split` finds in a facet's values.
fn counted<'a, Parts: IntoIterator<Item = &'a str>>(
    pair: &Pair<'a>,
    facet: &str,
    split: impl Fn(&'a str) -> Parts,
) -> Counts<&'a str> {
    let mut counts = Counts::new();
    for (side, tally) in sides(pair).into_iter().enumerate() {
        for (value, &count) in tally.facets.get(facet).into_iter().flatten() {
            for part in split(value) {
                let total = &mut counts.entry(part).or_default()[side];
                *total = total.saturating_add(count).min(tally.samples());
            }
        }
    }
    counts
}

/// Counts the samples that have no value under `rest`.
fn completed<'a>(pair: &Pair, mut counts: Counts<&'a str>, rest: &'a str) -> Counts<&'a str> {
    let left = |side: usize| {
        counts.values().fold(sides(pair)[side].samples(), |left, it| left.saturating_sub(it[side]))
    };
    let left = [left(0), left(1)];
    counts.entry(rest).or_insert(left);
    counts
}

fn values<'a>(pairs: &[&Pair<'a>], facet: &str, rest: &'a str) -> Tables<'a> {
    let task = |pair: &&Pair<'a>| (pair.task, completed(pair, counted(pair, facet, Some), rest));
    Tables::of_values(pairs.iter().map(task).collect())
}

fn fields<'a>(pairs: &[&Pair<'a>], set: &str) -> Vec<(&'a str, Tables<'a>)> {
    let counts: Vec<_> = pairs.iter().map(|pair| counted(pair, set, set_members)).collect();
    let mut varies_in: BTreeMap<&str, usize> = BTreeMap::new();
    for (pair, counts) in pairs.iter().zip(&counts) {
        let always = sides(pair).map(Tally::samples);
        for (field, _) in counts.iter().filter(|(_, count)| **count != always) {
            *varies_in.entry(field).or_default() += 1;
        }
    }
    let mut fields = Vec::from_iter(varies_in.keys().copied());
    fields.sort_by_key(|field| Reverse(varies_in[field]));
    fields.truncate(MOST_FIELDS);
    let tables = |field: &'a str| {
        let task = |(pair, counts): (&&Pair<'a>, &Counts<&str>)| {
            let own = Counts::from([(field, counts.get(field).copied().unwrap_or_default())]);
            (pair.task, completed(pair, own, ABSENT))
        };
        (field, Tables::of_values(pairs.iter().zip(&counts).map(task).collect()))
    };
    fields.into_iter().map(tables).collect()
}

/// Each is compared over the samples that have it. One that goes missing shows in `fields`.
fn numbers<'a>(
    pairs: &[&Pair<'a>],
    settings: &Settings,
    is_left_out: impl Fn(&str) -> bool,
) -> Vec<Series<'a>> {
    let mut by_name: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for pair in pairs {
        for (name, before) in &pair.before.numbers {
            let after = pair.after.numbers.get(name).map_or(&[][..], Vec::as_slice);
            if !before.is_empty() && !after.is_empty() {
                by_name.entry(name).or_default().push((pair.task, [before.as_slice(), after]));
            }
        }
    }
    by_name.retain(|name, _| !is_left_out(name));
    let is_any_length = settings.gates_any_length() || pairs.iter().any(|pair| is_unlabelled(pair));
    let fewest_tasks = (2.0 / settings.margin).round().min(pairs.len() as f64);
    let series = |(measure, tasks): (&'a str, Vec<_>)| {
        let long = LONG.iter().find(|(name, _)| *name == measure).map(|(_, long)| *long);
        let (scale, tables) = Scale::of(&tasks, long.is_some(), fewest_tasks);
        let matters = |typical| is_any_length || long.is_none_or(|long| typical >= long - 1e-6);
        let longest =
            |it: &TaskTable| it.cells.last().map_or(0.0, |cell| scale.scores[cell.outcome]);
        let takes_budget = !settings.ignores(measure) && matters(scale.typical(&tables, longest));
        let rate = scale.rate(measure, &tables);
        let is_gated = takes_budget && matters(rate.before.max(rate.after));
        Series {
            measure,
            kind: Kind::Number(scale),
            tables,
            is_gated,
            takes_budget,
            part: PartInfo::default(),
        }
    };
    by_name.into_iter().map(series).collect()
}
