//! A suite's `[verdict]` table: the contract and the scorer.

use super::embedded_json::JsonOrFile;
use super::toml_file::{Label, OneOrMore, TomlFile};
use super::{Project, watch};
use crate::error::Result;
use crate::measure::{compile_pattern, compile_schema, label_key};
use crate::role::{Contract, Scorer, ToolVerdict};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::HashMap;
use std::path::Path;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VerdictTable {
    /// The verdicts that a consumer may get.
    #[serde(default)]
    labels: Vec<Label>,
    /// The reply's JSON Schema, or a JSON or YAML file of it.
    #[schemars(extend("type" = ["object", "string", "boolean"]))]
    pub schema: Option<JsonOrFile>,
    /// Whether to send the schema, as structured output.
    #[serde(default)]
    pub structured: bool,
    /// The JSON field or dotted path that holds the verdict.
    field: Option<String>,
    /// A regular expression that finds the verdict.
    pattern: Option<String>,
    /// true: the verdict is which tool was called. A name: it is among the arguments of that tool.
    tool: Option<ToolKey>,
    /// A program that reads the verdict, and its arguments.
    command: Option<Vec<String>>,
    /// A role that reads the verdict. Or a list of several, each of which is a measure beside the verdict.
    #[serde(default)]
    pub judge: OneOrMore,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`tool` is true, or a tool's name in quotes")]
enum ToolKey {
    Whichever(bool),
    Named(String),
}

impl VerdictTable {
    pub fn contract(&self, file: &TomlFile, project: &Project) -> Result<Contract> {
        let at_schema = |error| file.place(&["verdict", "schema"], error);
        let schema =
            self.schema.as_ref().map(|it| it.read(project)).transpose().map_err(at_schema)?;
        schema.as_ref().map(compile_schema).transpose().map_err(at_schema)?;
        Ok(Contract { labels: self.labels(file)?, schema })
    }

    fn labels(&self, file: &TomlFile) -> Result<Vec<String>> {
        let labels: Vec<String> = self.labels.iter().map(Label::text).collect();
        let mistake = |message: String| file.error(&["verdict", "labels"], message);
        let mut keys = HashMap::new();
        for label in &labels {
            if label.trim().is_empty() || label.starts_with('(') {
                return Err(mistake(format!("`{label}` cannot be a label")).remedy(
                    "a label is not empty, and brackets mark outcomes such as (unreadable)",
                ));
            }
            if let Some(twin) = keys.insert(label_key(label), label) {
                return Err(mistake(format!("a reply cannot tell `{twin}` from `{label}`"))
                    .remedy("labels must differ in more than letter case, spaces, hyphens and underscores"));
            }
        }
        Ok(labels)
    }

    /// The scorer, less the judge, which is another suite.
    pub fn scorer(&self, file: &TomlFile, root: &Path) -> Result<Scorer> {
        let tool = match &self.tool {
            None | Some(ToolKey::Whichever(false)) => None,
            Some(ToolKey::Whichever(true)) => Some(ToolVerdict::Name),
            Some(ToolKey::Named(name)) => Some(ToolVerdict::ArgumentOf(name.clone())),
        };
        self.refuse_conflicts(file, tool.as_ref())?;
        let compiled = self.pattern.as_deref().map(compile_pattern).transpose();
        compiled.map_err(|error| file.place(&["verdict", "pattern"], error))?;
        Ok(Scorer {
            field: self.field.clone().filter(|field| field != Scorer::DEFAULT_FIELD),
            pattern: self.pattern.clone(),
            tool,
            command: self
                .command
                .as_deref()
                .map(|it| watch::program(it, root, "suites"))
                .transpose()?,
            ..Scorer::default()
        })
    }

    fn refuse_conflicts(&self, file: &TomlFile, tool: Option<&ToolVerdict>) -> Result<()> {
        let mistake = |key, message: String, remedy: &str| {
            Err(file.error(&["verdict", key], message).remedy(remedy))
        };
        let reads_argument = matches!(tool, Some(ToolVerdict::ArgumentOf(_)));
        let ways = [
            ("field", self.field.is_some() && !reads_argument && self.command.is_none()),
            ("pattern", self.pattern.is_some()),
            ("tool", tool.is_some()),
            ("command", self.command.is_some()),
            ("judge", self.judge.0.len() == 1),
        ];
        let chosen: Vec<&str> = ways.into_iter().filter(|way| way.1).map(|way| way.0).collect();
        if let [first, second, ..] = chosen[..] {
            return mistake(
                second,
                format!("`{first}` and `{second}` are two ways to read a verdict"),
                "keep one",
            );
        }
        if self.command.as_ref().is_some_and(Vec::is_empty) {
            return mistake(
                "command",
                "`command` is empty".into(),
                "list the program and its arguments",
            );
        }
        if self.labels.is_empty() && (self.field.is_some() || reads_argument) {
            let remedy = "add labels = [\"approve\", \"reject\"] under [verdict]";
            return mistake("field", "a verdict in a field needs `labels`".into(), remedy);
        }
        Ok(())
    }
}
