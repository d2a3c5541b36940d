//! A role less its carriers and its version: enough to replay or restore it.
//!
//! A step and a judge each contain a definition, so their types are here too. `pipeline.rs` and `scorer.rs` have their rules.

use super::{CarrierSpec, Example, Program, Tool, lines};
use super::{Edition, Message, SourceFile, Written, is_default};
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::collections::BTreeSet;

/// What consumers may rely on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    pub labels: Vec<String>,
    /// The reply's JSON Schema.
    #[serde(skip_serializing_if = "is_default")]
    pub schema: Option<Value>,
}

/// What a prompt file declares of one of its template's variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variable {
    /// Whether a task writes it as JSON: a list, an object, a number or a boolean.
    #[serde(skip_serializing_if = "is_default")]
    pub json: bool,
    /// Whether its type matters to the template, and the file does not give it.
    #[serde(skip_serializing_if = "is_default")]
    pub untyped: bool,
    /// Its value in a task that leaves it out or empty.
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Definition {
    /// The rules by which its files were read and its requests are made. It is in no fingerprint.
    #[serde(skip_serializing_if = "is_default")]
    pub edition: Edition,
    /// The system message.
    #[serde(with = "lines")]
    pub prompt: String,
    /// Whether `prompt` is a template.
    #[serde(skip_serializing_if = "is_default")]
    pub template: bool,
    /// The template of the user message. Without it, the message is the task's `input`.
    #[serde(skip_serializing_if = "is_default")]
    pub input: Option<String>,
    /// The templates' variables that are more than required text, by their names among a task's.
    #[serde(skip_serializing_if = "is_default")]
    pub variables: BTreeMap<String, Variable>,
    #[serde(skip_serializing_if = "is_default")]
    pub examples: Vec<Example>,
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Vec<Tool>,
    /// Whether `tools` are a catalog's entries, and the role is the choice among them.
    #[serde(skip_serializing_if = "is_default")]
    pub catalog: bool,
    pub contract: Contract,
    /// Whether the contract's schema is sent as structured output.
    #[serde(skip_serializing_if = "is_default")]
    pub structured: bool,
    /// Front matter that affects behavior where the role is deployed, and that no request carries.
    #[serde(skip_serializing_if = "is_default")]
    pub front_matter: BTreeMap<String, Value>,
    /// Watched files: the path from the project's root, to the SHA-256 of the content.
    #[serde(skip_serializing_if = "is_default")]
    pub watch: BTreeMap<String, String>,
    /// Where the suite has steps. Of all else, such a definition has only its contract.
    #[serde(skip_serializing_if = "is_default")]
    pub pipeline: Option<Pipeline>,
    /// The files that `prompt` was read from. They are for diffs and restoring, and in no fingerprint.
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<SourceFile>,
    /// For restoring, and in no fingerprint.
    #[serde(skip_serializing_if = "is_default")]
    pub written: Written,
}

impl Definition {
    /// The turns of its examples.
    pub fn example_messages(&self) -> Vec<Message> {
        super::example::messages(&self.examples)
    }

    /// Every step of a pipeline, with those of the pipelines among them.
    pub fn all_steps(&self) -> Vec<&Step> {
        let own = self.pipeline.iter().flat_map(|pipeline| &pipeline.steps);
        own.flat_map(|step| [step].into_iter().chain(step.definition.all_steps())).collect()
    }
}

/// At most one of `pattern`, `tool`, `command` and `judge` is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scorer {
    /// A JSON field or path, and the marker of a `Verdict: …` line. `None` is `verdict`.
    #[serde(skip_serializing_if = "is_default")]
    pub field: Option<String>,
    /// A regular expression. The verdict is the first group of its last match, or all of that match.
    #[serde(skip_serializing_if = "is_default")]
    pub pattern: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub tool: Option<ToolVerdict>,
    #[serde(skip_serializing_if = "is_default")]
    pub command: Option<Program>,
    #[serde(skip_serializing_if = "is_default")]
    pub judge: Option<Box<Judge>>,
    /// Several judges, by name. Each is a measure beside the outcome.
    #[serde(skip_serializing_if = "is_default")]
    pub judges: Vec<Judge>,
    /// What embeds replies, where `meaning` is gated. It changes no outcome, and is in no hash and no golden.
    #[serde(skip)]
    pub embedder: Option<Box<super::NamedCarrier>>,
    /// The rules by which it reads a reply. It is not in the hash.
    #[serde(skip_serializing_if = "is_default")]
    pub edition: Edition,
    /// The last edition that read the golden's replies otherwise. It is in the hash, which
    /// keeps the counts from before apart from those after.
    #[serde(skip_serializing_if = "is_default")]
    pub recounted: Edition,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolVerdict {
    /// The verdict is which tool was called.
    Name,
    /// The verdict is `field` among the arguments of this tool.
    ArgumentOf(String),
    /// The verdict is the entry of a catalog that was called first.
    Entry,
}

/// Another role, as it stood, that labels the reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Judge {
    pub role: String,
    pub definition: Definition,
    pub carrier_name: String,
    pub carrier: CarrierSpec,
    /// How the judge's own reply is read. It has no judge or command.
    pub scorer: Scorer,
    /// The variables of the judged task that reach the judge.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inputs: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    /// Each after all that it needs, and otherwise as written.
    pub steps: Vec<Step>,
    pub merge: Merge,
    /// In a team, the most rounds that its members take to agree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rounds: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Merge {
    /// This step gives the verdict.
    Of(String),
    /// The labels, from best to worst.
    WorstOf(Vec<String>),
    Majority,
}

/// A member as one step runs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub id: String,
    pub role: String,
    pub version: Version,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pinned: bool,
    /// Sorted, with every step that `pass` names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pass: Vec<Part>,
    /// The step's own template of the user message, which `definition` has in place of the member's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: Option<String>,
    /// From the project's root. Its text is at the end of `definition`'s prompt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skill: Option<String>,
    /// Whether a person approves this step's reply before any step that needs it runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checkpoint: bool,
    /// The most characters of this step's reply that one later step may be passed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub digest_limit: Option<usize>,
    /// Whether it was written as `[merge] role`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub merges: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub adapter: Option<Adapter>,
    pub carrier_name: String,
    pub carrier: CarrierSpec,
    pub scorer: Scorer,
    pub definition: Definition,
}

/// What makes one version's replies those of another major.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adapter {
    /// The highest version of that major, whose contract and scorer these are.
    pub version: Version,
    pub contract: Contract,
    pub scorer: Scorer,
    /// As `gate::adapter` writes and reads them.
    pub conversions: Value,
}

impl Adapter {
    /// Changes whenever what it does to a reply may.
    pub fn hash(&self) -> String {
        super::hash::short(&(&self.conversions, &self.contract))
    }
}

/// What a step is passed of an earlier one's reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub step: String,
    /// A dotted path in the reply's JSON, or [`Part::VERDICT`]. `None` is the whole reply.
    #[serde(default, skip_serializing_if = "is_default")]
    pub field: Option<String>,
    /// Whether the producer's contract lets a reply lack it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
}
