//! What a change to the contract asks of the version.

mod capabilities;
mod change;
mod inputs;
mod keywords;
pub mod path;
pub mod schema;
pub mod shape;
#[cfg(test)]
mod soundness;
#[cfg(test)]
mod tests;
pub mod types;

use crate::role::Record;
pub use capabilities::declared_tools;
pub use change::ContractChange;
pub use inputs::{Input, inputs};

use crate::role::{Bump, Definition};
use schema::{Effect, Labels};

/// Every change since a recorded version that needs a bump whatever a replay shows: to the contract, and to what the role can do.
pub fn changes_since(old: &Record, new: &Definition) -> Vec<ContractChange> {
    [changes(&old.definition, new), capabilities::changes(&old.definition, &old.scorer, new)]
        .concat()
}

/// Every change that a consumer could notice.
pub fn changes(old: &Definition, new: &Definition) -> Vec<ContractChange> {
    let labels = Labels { old: &old.contract.labels, new: &new.contract.labels };
    let removed = labels.old.iter().filter(|label| !labels.new.contains(label));
    let added = labels.new.iter().filter(|label| !labels.old.contains(label));
    let removed = removed.map(|label| ContractChange::major(format!("label `{label}` removed")));
    let added = added.map(|label| ContractChange::minor(format!("label `{label}` added")));
    removed
        .chain(added)
        .chain(of_schema(old, new, labels))
        .chain(inputs::changes(old, new))
        .collect()
}

fn of_schema(old: &Definition, new: &Definition, labels: Labels) -> Vec<ContractChange> {
    if old.contract.schema == new.contract.schema {
        return Vec::new();
    }
    let classified = |change: schema::SchemaChange| match change.effect {
        Effect::Breaks | Effect::Omits | Effect::Withdraws => {
            ContractChange::major(change.description)
        }
        Effect::Adds => ContractChange::minor(change.description),
    };
    match (old.schema_essence(), new.schema_essence()) {
        (Some(old), Some(new)) => {
            schema::changes(&old, &new, labels).into_iter().map(classified).collect()
        }
        (Some(_), None) => vec![ContractChange::major("schema removed")],
        (None, _) => vec![ContractChange::minor("schema added")],
    }
}

/// The bump that `changes` require together.
pub fn required_bump(changes: &[ContractChange]) -> Bump {
    changes.iter().map(|change| change.bump).max().unwrap_or_default()
}
