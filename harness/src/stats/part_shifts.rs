//! How a part moved, task by task and in the user's terms. Nothing here decides.

use super::comparison::{Decision, Pair, PartShift, TaskShift};
use super::parts::{ABSENT, PartKey, ignorable};
use super::series::{Kind, Series};
use super::table::{OutcomeCounts, TaskTable};
use super::{ids, reasons};
use crate::role::{
    STEPS, Settings, TOOL_ORDER, TOOLS, Tally, VALUES, members, split_part, tool_of,
};
use std::collections::{BTreeMap, BTreeSet};

/// A task is counted as having moved if this share of its samples did. Any lower, and tasks that only waver count.
const CLEARLY: f64 = 0.75;
const MOST_TASKS: usize = 30;

/// One task's move: how far, from what and to what.
struct TaskMove<'a> {
    pair: &'a Pair<'a>,
    distance: f64,
    sides: [String; 2],
}

/// What `series` shows of its part, or of each part where every task has its own.
pub fn of(
    series: &Series,
    pairs: &[Pair],
    settings: &Settings,
    behavior: Option<Decision>,
) -> Vec<PartShift> {
    let pairs: BTreeMap<&str, &Pair> = pairs.iter().map(|pair| (pair.task, pair)).collect();
    let mut moves = Vec::new();
    for table in series.tables.tasks.iter().filter(|it| !it.is_unanimous()) {
        let Some(key) = series.part.key.or(series.part.by_task.get(table.task).copied()) else {
            continue;
        };
        moves.push((key, task_move(series, key, table, pairs[table.task], settings)));
    }
    moves.sort_by_key(|(_, it)| it.pair.task);
    let is_number = !matches!(series.kind, Kind::Facet);
    let furthest = moves.iter().map(|(_, it)| it.distance).fold(0.0, f64::max);
    let is_clear = !is_number && furthest >= CLEARLY && behavior != Some(Decision::Undecided);
    let least = if is_clear { CLEARLY } else { furthest / 3.0 };
    let mut by_key: BTreeMap<PartKey, Vec<TaskMove>> =
        series.part.key.into_iter().map(|key| (key, vec![])).collect();
    for (key, own) in moves.into_iter().filter(|(_, it)| it.distance >= least && it.distance > 0.0)
    {
        by_key.entry(key).or_default().push(own);
    }
    let shift = |(key, mut moves): (PartKey, Vec<TaskMove>)| {
        let decision = behavior.unwrap_or(Decision::Shifted);
        let says = match (&series.kind, moves.first()) {
            _ if is_clear => clear_move(key, &mut moves, pairs.len()),
            (Kind::NumberChurn(_), Some(TaskMove { sides: [from, to], .. }))
                if decision == Decision::Shifted =>
            {
                format!("{} moved task by task, as from {from} to {to}", subject(key))
            }
            _ => reasons::of_named(series, &ignorable(key), settings.margin, decision),
        };
        let task = |it: TaskMove| {
            let [before, after] = it.sides;
            let (steps_before, steps_after) = (steps(it.pair.before), steps(it.pair.after));
            TaskShift { task: it.pair.task.into(), before, after, steps_before, steps_after }
        };
        let tasks = moves.into_iter().take(MOST_TASKS).map(task).collect();
        PartShift {
            name: ignorable(key),
            member: key.member.map(String::from),
            term: None,
            is_number,
            behavior,
            says,
            tasks,
        }
    };
    let mut shifts: Vec<PartShift> = by_key.into_iter().map(shift).collect();
    shifts.sort_by_key(|it| std::cmp::Reverse(it.tasks.len()));
    shifts
}

/// Why a measure is not the same, from the parts that were named for it.
pub fn reason(measure: &str, parts: &[PartShift], tasks: usize) -> Option<String> {
    let first = parts.first()?;
    let shifted = parts.iter().filter(|it| it.behavior == Some(Decision::Shifted));
    let moved = BTreeSet::from_iter(shifted.flat_map(|it| &it.tasks).map(|it| &it.task)).len();
    // Where each task moved in a part of its own, no one part is the reason.
    Some(match (1..moved / 2).contains(&first.tasks.len()) {
        true => format!("`{measure}` moved in {moved} or more of {tasks} tasks"),
        false => first.says.clone(),
    })
}

fn task_move<'a>(
    series: &Series,
    key: PartKey,
    table: &TaskTable,
    pair: &'a Pair<'a>,
    settings: &Settings,
) -> TaskMove<'a> {
    if let Kind::Number(scale) | Kind::NumberChurn(scale) = &series.kind {
        let median = |tally: &Tally| {
            let sorted =
                tally.numbers.get(key.name).map_or(ids::numbers_of(tally, key.name), Vec::as_slice);
            sorted.get(sorted.len() / 2).map_or(String::new(), |median| shortened(*median))
        };
        let reach = super::numbers::Scale::reach(settings.numeric_margin);
        let distance = scale.task_churn(table, reach).unwrap_or(0.0);
        return TaskMove { pair, distance, sides: [median(pair.before), median(pair.after)] };
    }
    let furthest = |sign: f64| {
        let change = |cell: &OutcomeCounts| sign * table.change(cell);
        let cell = table.cells.iter().max_by(|a, b| change(a).total_cmp(&change(b)));
        cell.map_or(ABSENT, |cell| series.tables.outcomes[cell.outcome]).to_owned()
    };
    let distance = table.cells.iter().map(|cell| table.change(cell).abs()).sum::<f64>() / 2.0;
    TaskMove { pair, distance, sides: [furthest(-1.0), furthest(1.0)] }
}

/// A whole number as it is, and any other to six figures.
fn shortened(number: f64) -> String {
    let rounded = format!("{number:.5e}").parse().ok().filter(|_| number.fract() != 0.0);
    rounded.unwrap_or(number).to_string()
}

/// The commonest way through a task.
fn steps(tally: &Tally) -> Vec<String> {
    let none = tally.parts.samples.saturating_sub(tally.parts.having(STEPS));
    let all = tally.parts.values.get(STEPS).into_iter().flatten();
    let commonest = all.max_by_key(|(_, count)| **count).filter(|(_, count)| **count >= none);
    commonest.into_iter().flat_map(|(steps, _)| members(steps)).map(String::from).collect()
}

fn subject(key: PartKey) -> String {
    match split_part(key.name) {
        (VALUES, "") => "the reply".into(),
        (_, path) if ids::has_json_values(key.name) => format!("`{path}`"),
        _ => format!("`{}`", key.name),
    }
}

/// Where a sentence names one direction, only the tasks that moved that way are kept.
fn clear_move(key: PartKey, moves: &mut Vec<TaskMove>, tasks: usize) -> String {
    let mut counts: BTreeMap<[String; 2], usize> = BTreeMap::new();
    moves.iter().for_each(|it| *counts.entry(it.sides.clone()).or_default() += 1);
    let is_alike = counts.len() == 1;
    let Some((sides, _)) = counts.into_iter().max_by_key(|(_, count)| *count) else {
        return String::new();
    };
    let (measure, path) = split_part(key.name);
    if key.member.is_some() || measure == TOOL_ORDER {
        moves.retain(|it| it.sides == sides);
    }
    let ([from, to], subject) = (&sides, subject(key));
    let share = format!("in {} of {tasks} task{}", moves.len(), if tasks == 1 { "" } else { "s" });
    let now = if to == ABSENT { "no longer" } else { "now" };
    match (measure, key.member.map(tool_of)) {
        (TOOLS, Some((tool, None))) => format!("`{tool}` is {now} called {share}"),
        (TOOLS, Some((tool, Some(times)))) => {
            format!("`{tool}` is {now} called {times} times or more {share}")
        }
        (TOOL_ORDER, _) => format!("`{to}` now comes before `{from}` {share}"),
        _ if let Some(member) = key.member => format!("{subject} {now} has {member} {share}"),
        _ if is_alike || path.is_empty() => format!("{subject} goes from {from} to {to} {share}"),
        _ => format!("{subject} changed {share}, as from {from} to {to}"),
    }
}
