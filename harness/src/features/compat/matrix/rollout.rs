//! An order in which a role's highest version can come into use with nothing broken on the way.

use super::RolloutStep;
use super::{BreakDirection, Column, Compatibility, Matrix};
use crate::gate::{command, listed};
use crate::role::ConsumerKind;

pub fn steps(matrix: &Matrix) -> Vec<RolloutStep> {
    let Some(target) = matrix.versions.last() else { return Vec::new() };
    let mut columns: Vec<&Column> = matrix.consumers.iter().collect();
    columns.sort_by_key(|column| column.kind);
    let (mut first, mut last) = (Vec::new(), Vec::new());
    for column in columns {
        let step = |action| RolloutStep { who: column.name.clone(), action };
        let Some((cell, earlier)) = column.cells.split_last() else { continue };
        if let Some(major) = cell.mended_as.and(column.as_major) {
            let accept = column
                .pipeline
                .iter()
                .map(|it| format!("; {} records that", command("accept", it)));
            let is_reached = cell.in_range || column.pipeline.is_none();
            let action =
                format!("no edit: it reads {target} as major {major}, through the adapter");
            last.extend(is_reached.then(|| step(action + &accept.collect::<String>())));
            continue;
        }
        if let Some(pipeline) = &column.pipeline {
            let action = format!(
                "pin an earlier version, or fit it to {target} and accept {pipeline} ({})",
                cell.why()
            );
            first.extend((cell.in_range && !cell.holds).then(|| step(action)));
            continue;
        }
        let widen = format!("add {target} to its versions");
        match (cell.holds, cell.in_range) {
            (true, true) => {}
            (true, false) => first.push(step(widen)),
            (false, in_range) => {
                let keep = if earlier.iter().any(|it| it.holds) {
                    " beside what it reads now"
                } else {
                    ""
                };
                let widen = if in_range { String::new() } else { format!("; then {widen}") };
                let live = cell.mended_as.filter(|_| column.kind != ConsumerKind::Memory);
                let or = live.map_or(String::new(), |major| format!("; or have it ask for major {major} (run --as {major}), and declare as = {major}"));
                first.push(step(format!(
                    "update it for {target}{keep} ({}){widen}{or}",
                    cell.why()
                )));
            }
        }
        let is_too_old = |cell: &&Compatibility| {
            cell.faults.iter().any(|it| it.direction == BreakDirection::StoredReplyLaterReader)
        };
        let stored: Vec<&Compatibility> = earlier.iter().filter(is_too_old).collect();
        for cells in stored.chunk_by(|a, b| a.mended_as == b.mended_as) {
            let versions = listed(cells.iter().map(|cell| cell.version.to_string()));
            first.push(step(match cells[0].mended_as {
                Some(major) => format!(
                    "migrate the stored replies of {versions}: {} --to {major}",
                    command("migrate", &matrix.role)
                ),
                None => format!("write an adapter for the stored replies of {versions}"),
            }));
        }
        // The one case where a consumer cannot go first.
        if let Some(before) = earlier.last().filter(|it| cell.holds && !it.holds)
            && column.kind != ConsumerKind::Memory
        {
            let version = &before.version;
            last.push(step(format!(
                "release it as declared only once {version} has stopped running"
            )));
        }
    }
    let accept = if matrix.unrecorded.is_some() { "record and " } else { "" };
    first.push(RolloutStep {
        who: matrix.role.clone(),
        action: format!("{accept}release {target}"),
    });
    first.extend(last);
    first
}
