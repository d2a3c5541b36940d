//! `[lint]` in the config: which rules are allowed, and which denied.

use super::rules::RULES;
use crate::error::{Error, Result};
use crate::project::Project;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Setting {
    Allow,
    Warn,
    Deny,
}

/// By the names of rules. One that is not here warns.
pub type Levels = BTreeMap<String, Setting>;

pub fn schema(generator: &mut SchemaGenerator) -> Schema {
    let setting = generator.subschema_for::<Setting>();
    let rules: BTreeMap<_, _> = RULES.iter().map(|rule| (rule.id, &setting)).collect();
    json_schema!({"type": "object", "additionalProperties": false, "properties": rules})
}

pub fn require_rule(name: &str) -> Result<()> {
    let known = || RULES.iter().map(|rule| rule.id);
    match known().any(|it| it == name) {
        true => Ok(()),
        false => Err(Error::unknown("lint", name, known())),
    }
}

pub fn levels(project: &Project) -> Result<Levels> {
    #[derive(Deserialize)]
    struct LintTables {
        #[serde(default)]
        lint: Levels,
    }
    let LintTables { lint } = project.tables()?;
    for rule in lint.keys() {
        require_rule(rule).map_err(|error| project.config.place(&["lint", rule], error))?;
    }
    Ok(lint)
}
