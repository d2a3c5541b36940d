//! The cells of `compare` side by side, the tasks on which they part, and which can stand in.

use super::cell::{CellFigures, CellResult, Parted, cell_name, parting_tasks};
use crate::gate::{Behavior, Block, listed, plural};
use crate::report::figures::{self, CORRECT, dollars, interval};
use crate::stats::percent;
use std::collections::BTreeSet;

/// More columns would wrap in a terminal.
const CELLS_ACROSS: usize = 3;
const UNKNOWN: &str = "–";

pub fn blocks(all: &[CellResult]) -> Vec<Block> {
    let mut blocks: Vec<Block> = all.chunks(CELLS_ACROSS).map(|some| grid(some, all)).collect();
    // A JUnit case shows one cell alone.
    if all.len() > 1 {
        blocks.extend(parted(all));
        blocks.push(Block::Lines(conclusion(all)));
    }
    blocks
}

pub fn grid(results: &[CellResult], all: &[CellResult]) -> Block {
    let across = |label: &str, text: &dyn Fn(&CellResult) -> Option<String>| -> Vec<String> {
        let texts = results.iter().map(|it| text(it).unwrap_or_else(|| UNKNOWN.into()));
        [label.to_owned()].into_iter().chain(texts).collect()
    };
    let row = |label: &str, text: &dyn Fn(&CellFigures) -> Option<String>| {
        across(label, &|result| text(result.cell.as_ref()?))
    };
    let cells = all.iter().filter_map(|result| result.cell.as_ref());
    let outcomes: BTreeSet<&String> = cells.flat_map(|it| &it.mix).map(|it| &it.name).collect();
    let mut rows = Vec::new();
    for outcome in outcomes.into_iter().filter(|it| *it != crate::role::UNREADABLE) {
        rows.push(row(outcome, &|cell| {
            let share = cell.mix.iter().find(|it| it.name == *outcome);
            Some(share.map_or(percent(0.0), |it| interval(&it.interval)))
        }));
    }
    rows.extend([
        row("unreadable", &|cell| Some(percent(cell.unreadable))),
        row(CORRECT, &|cell| cell.accuracy.as_ref().map(interval)),
        row("steady", &|cell| cell.steadiness.map(percent)),
        row("tokens", &|cell| {
            Some(format!("{:.0} in, {:.0} out", cell.input_tokens?, cell.output_tokens?))
        }),
        row("latency", &|cell| cell.latency_ms.map(|it| format!("{it:.0} ms"))),
        row("1,000 tasks", &|cell| cell.cost_per_1000.map(dollars)),
        row("samples", &|cell| {
            let day = cell.golden.as_ref().map(|day| format!(", golden of {day}"));
            Some(format!("{}{}", cell.samples, day.unwrap_or_default()))
        }),
        across("shift", &|result| {
            let evidence = result.evidence.as_ref()?;
            Some(format!("{}, at most {}", percent(evidence.size), percent(evidence.bound)))
        }),
    ]);
    rows.retain(|row| row[1..].iter().any(|text| text != UNKNOWN));
    Block::Table { header: across("", &|result| Some(cell_name(result, all))), rows }
}

fn parted(all: &[CellResult]) -> Vec<Block> {
    let Some(shown) = all[0].cell.as_ref().map(|it| &it.parted).filter(|it| !it.is_empty()) else {
        return Vec::new();
    };
    let tasks = parting_tasks(all).len();
    let some = if tasks > shown.len() {
        format!(", most of all on these {}", shown.len())
    } else {
        "".into()
    };
    let mut rows = Vec::new();
    for (at, task) in shown.iter().enumerate() {
        rows.push(vec![task.task.clone(), figures::glimpse(&task.input)]);
        rows.extend(all.iter().filter_map(|result| {
            let side = result.cell.as_ref()?.parted.get(at)?;
            Some(vec![format!("  {}", cell_name(result, all)), side_of(side)])
        }));
    }
    let heading = format!("They part on {}{some}", plural(tasks, "task"));
    vec![Block::Heading(heading), Block::Table { header: Vec::new(), rows }]
}

fn side_of(Parted { outcomes, reply, .. }: &Parted) -> String {
    let counts = listed(outcomes.iter().map(|(name, count)| format!("{name} ×{count}")));
    match reply {
        Some(reply) => format!("{counts}: “{}”", figures::glimpse(&reply.text)),
        None => counts,
    }
}

/// Which cells can stand in for the first, and the cheapest of them.
pub fn conclusion(all: &[CellResult]) -> Vec<String> {
    let names = |chosen: &dyn Fn(&CellResult) -> bool| -> Vec<String> {
        all[1..].iter().filter(|it| chosen(it)).map(|it| cell_name(it, all)).collect()
    };
    let first = cell_name(&all[0], all);
    let stand_ins = names(&|it| it.cell.as_ref().is_some_and(|cell| cell.stands_in));
    let open = names(&|it| it.behavior == Behavior::Undecided);
    let mut lines = Vec::new();
    if !open.is_empty() {
        let settle = all.iter().filter_map(|it| it.evidence.as_ref()?.samples_to_settle).max();
        let settle = settle.map(|it| format!(": about --samples {it} would settle it"));
        let open = open.join(", ");
        lines.push(format!("Too little evidence on {open}{}.", settle.unwrap_or_default()));
    }
    lines.push(match (stand_ins.is_empty(), open.is_empty()) {
        (true, true) => format!("None can stand in for {first}."),
        (true, false) => format!("None is shown to stand in for {first}."),
        (false, _) => {
            format!(
                "{} can stand in for {first} with no shift{}.",
                stand_ins.join(", "),
                price(all)
            )
        }
    });
    lines.extend(all[1..].iter().filter_map(|it| objection(it, all)));
    lines
}

/// Why a cell that was decided cannot stand in for the first.
fn objection(result: &CellResult, all: &[CellResult]) -> Option<String> {
    let (name, first) = (cell_name(result, all), cell_name(&all[0], all));
    let evidence = result.evidence.as_ref()?;
    match (result.behavior, result.moved.len()) {
        (Behavior::Shifted, 0) => {
            let reason = evidence.reasons.first().map(|it| format!(": {it}")).unwrap_or_default();
            Some(format!("{name} differs from {first}{reason}."))
        }
        (Behavior::Shifted, moved) => {
            let tasks = plural(evidence.tasks, "task");
            Some(format!("{name} differs from {first} on {moved} of {tasks}."))
        }
        (Behavior::Same, _) if !result.cell.as_ref()?.stands_in => {
            Some(format!("{name} behaves like {first}, but breaks its contract."))
        }
        _ => None,
    }
}

fn price(all: &[CellResult]) -> String {
    let cost = |result: &CellResult| result.cell.as_ref()?.cost_per_1000;
    let such = |has: fn(&CellFigures) -> bool| {
        all.iter().filter(move |it| it.cell.as_ref().is_some_and(has))
    };
    let Some((cheapest, least)) = such(|it| it.cheapest).find_map(|it| Some((it, cost(it)?)))
    else {
        return "; with `prices` on the carriers, this would name the cheapest".into();
    };
    let unpriced = such(|it| it.stands_in && it.cost_per_1000.is_none()).count();
    let who = match (such(|it| it.stands_in).count(), unpriced) {
        (1, _) => ",".into(),
        (_, 0) => format!("; the cheapest is {},", cell_name(cheapest, all)),
        _ => format!("; the cheapest with prices is {},", cell_name(cheapest, all)),
    };
    let against = cost(&all[0]).map(|it| format!(" against {}", dollars(it))).unwrap_or_default();
    format!("{who} at {} for 1,000 tasks{against}", dollars(least))
}
