//! A `handoff_` column that is for no checkpoint, and so would be ignored without a word.

use crate::gate::{Finding, unknown_name};
use crate::role::Role;

/// Pipelines share task files, so a column is a stray only where a checkpoint lacks its own.
pub fn stray_column(role: &Role) -> Option<Finding> {
    let all = role.definition.all_steps();
    let known: Vec<String> = all.iter().filter_map(|it| it.handoff_variable()).collect();
    let columns = || role.tasks.iter().flat_map(|task| task.variables.keys());
    known.iter().find(|name| columns().all(|it| it != *name))?;
    let column = columns().find(|it| it.starts_with("handoff_") && !known.contains(it))?;
    let message = format!("the column `{column}` is for no checkpoint of {}", role.name);
    Some(unknown_name(message, column, &known))
}
