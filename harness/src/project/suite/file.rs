//! The keys of `suites/<role>.toml`.

use crate::error::Result;
use crate::project::embedded_json::JsonOrFile;
use crate::project::gate_table::GateTable;
use crate::project::toml_file::{OneOrMore, TomlFile};
use crate::project::verdict_table::VerdictTable;
use crate::project::wiring::{MergeTable, StepTable};
use crate::role::{Example, Retention, VERSION_PATTERN};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "A role or a pipeline: suites/ROLE.toml")]
pub struct SuiteFile {
    /// Three numbers, with no suffix.
    #[schemars(extend("pattern" = VERSION_PATTERN))]
    pub(super) version: String,
    /// The system message: a file, or a list of files.
    #[serde(default)]
    pub(super) prompt: OneOrMore,
    /// In place of `prompt`: a program and its arguments, run from the project's root, that prints it.
    #[serde(default)]
    pub(super) prompt_command: Vec<String>,
    /// In place of `prompt`: folders of skills and agents, or files of tool definitions, to choose among.
    #[serde(default)]
    pub(super) catalog: OneOrMore,
    /// A task file or folder. A suite that is only a judge needs none.
    pub(super) tasks: Option<String>,
    /// A carrier's name, or a list.
    #[serde(default)]
    pub(super) carrier: OneOrMore,
    /// The user message, as a template over the task's columns.
    pub(super) input: Option<String>,
    /// Makes the prompt a template too.
    #[serde(default)]
    pub(super) template: bool,
    /// Turns sent before each task.
    #[serde(default)]
    pub(super) examples: Vec<Example>,
    /// Tool definitions to send, or a JSON or YAML file of them.
    #[schemars(extend("type" = ["array", "object", "string"]))]
    pub(super) tools: Option<JsonOrFile>,
    /// Files, folders or globs to add to the fingerprint.
    #[serde(default)]
    pub(super) watch: OneOrMore,
    #[serde(default)]
    pub(super) verdict: VerdictTable,
    #[serde(default)]
    pub(super) gate: GateTable,
    /// They make the suite a pipeline.
    #[serde(default)]
    pub(super) steps: Vec<StepTable>,
    pub(super) merge: Option<MergeTable>,
    /// How long stored output is read: "forever", "none", or as in "90d".
    pub(super) retention: Option<String>,
}

pub fn suite_file(name: &str) -> String {
    format!("suites/{name}.toml")
}

pub fn retention_in(file: &TomlFile, written: Option<&str>) -> Result<Retention> {
    written.map_or(Some(Retention::Forever), Retention::parse).ok_or_else(|| {
        file.error(&["retention"], "`retention` is not a length of time")
            .remedy("write it as in \"90d\" or \"6 months\"; or \"forever\"; or \"none\" if the role's output is not stored")
    })
}
