//! What `diff` adds for two recorded versions.

use crate::gate::{Answer, Block, Change, changes_between, contract};
use crate::role::{Bump, Record};
use schemars::JsonSchema;
use serde::Serialize;

/// What differs between two versions, beside their behavior.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Differences {
    pub before: String,
    pub after: String,
    pub definition: Vec<Change>,
    pub contract: Vec<ContractDifference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ContractDifference {
    pub bump: Bump,
    pub description: String,
}

impl Differences {
    pub fn new((old_role, old): (&str, &Record), (new_role, new): (&str, &Record)) -> Differences {
        let contract: Vec<ContractDifference> = contract::changes_since(old, &new.definition)
            .into_iter()
            .map(|it| ContractDifference { bump: it.bump, description: it.description })
            .collect();
        let mut definition = changes_between(old, new);
        definition.retain(|it| it.part != "contract" || contract.is_empty());
        Differences {
            before: format!("{old_role}@{}", old.version),
            after: format!("{new_role}@{}", new.version),
            definition,
            contract,
        }
    }
}

impl Answer for Differences {
    fn key(&self) -> &'static str {
        "differences"
    }

    fn blocks(&self) -> Vec<Block> {
        let heading = |part: &str, is_same: bool| {
            Block::Heading(format!("{part}{}", if is_same { ": unchanged" } else { "" }))
        };
        let Differences { definition, contract, .. } = self;
        let mut blocks = vec![heading("Contract", contract.is_empty())];
        if !contract.is_empty() {
            let rows = contract.iter().map(|it| vec![it.bump.to_string(), it.description.clone()]);
            blocks.push(Block::Table { header: Vec::new(), rows: rows.collect() });
        }
        blocks.push(heading("Definition", definition.is_empty()));
        let (texts, values): (Vec<_>, Vec<_>) = definition.iter().partition(|it| it.diff.is_some());
        if !values.is_empty() {
            blocks.push(Block::Lines(values.iter().map(|it| it.summary.clone()).collect()));
        }
        let text =
            |it: &&Change| Some(Block::Verbatim(format!("{}\n{}", it.summary, it.diff.as_ref()?)));
        blocks.extend(texts.iter().filter_map(text));
        blocks
    }
}
