//! Versions × consumers, why each failing cell fails, and the rollout order.

use super::matrix::{Column, Compatibility, Matrix, span};
use crate::gate::{Answer, Block, listed};

fn of_role(matrix: &Matrix) -> Vec<Block> {
    let title = |column: &Column| format!("{} {}", column.name, column.range);
    let header = ["version".into()].into_iter().chain(matrix.consumers.iter().map(title)).collect();
    let row = |(at, version)| {
        let note = if matrix.unrecorded.as_ref() == Some(version) { " (not recorded)" } else { "" };
        let cells = matrix.consumers.iter().map(move |column: &Column| state(&column.cells[at]));
        [format!("{version}{note}")].into_iter().chain(cells).collect()
    };
    let rows = matrix.versions.iter().enumerate().map(row).collect();
    let mut reasons: Vec<String> = matrix.consumers.iter().flat_map(reasons).collect();
    let adapted = listed(matrix.adapted.iter().map(u64::to_string));
    reasons
        .extend(matrix.canonical.map(|to| format!("  adapters lead from major {adapted} to {to}")));
    let steps = matrix.rollout.iter().zip(1..);
    let steps = steps.map(|(step, number)| format!("  {number}. {}: {}", step.who, step.action));
    let mut blocks = vec![Block::Heading(matrix.role.clone()), Block::Table { header, rows }];
    blocks.extend((!reasons.is_empty()).then_some(Block::Lines(reasons)));
    blocks.push(Block::Lines(["rollout order:".into()].into_iter().chain(steps).collect()));
    blocks
}

fn state(cell: &Compatibility) -> String {
    let state = match cell.faults.first() {
        Some(_) if let Some(major) = cell.mended_as => format!("mended by an adapter, as {major}"),
        Some(fault) if cell.in_range => format!("BREAKS: {}", fault.direction),
        Some(fault) => format!("breaks: {}", fault.direction),
        None if cell.unchecked.is_empty() => "holds".into(),
        None => "holds in part".into(),
    };
    if cell.in_range { state } else { format!("({state})") }
}

fn reasons(column: &Column) -> Vec<String> {
    let runs = column.cells.chunk_by(|a, b| a.faults == b.faults);
    let failing = runs.filter(|run| !run[0].faults.is_empty());
    failing.map(|run| format!("  {} with {}: {}", column.name, span(run), run[0].why())).collect()
}

impl Answer for Vec<Matrix> {
    fn key(&self) -> &'static str {
        "compat"
    }

    fn blocks(&self) -> Vec<Block> {
        self.iter().flat_map(of_role).collect()
    }
}
