//! How a reply becomes an outcome. It belongs to the suite, and is in no fingerprint.

use super::{CarrierSpec, Contract, Definition, Edition, Task, hash, is_default};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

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
}

/// A program of the user's, as a scorer or as a carrier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub arguments: Vec<String>,
    /// The SHA-256 of each argument that names a file of the project, so that an edit of it is seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: BTreeMap<String, String>,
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

impl Scorer {
    pub const DEFAULT_FIELD: &str = "verdict";

    pub fn field(&self) -> &str {
        self.field.as_deref().unwrap_or(Self::DEFAULT_FIELD)
    }

    /// The labels that outcomes can have: a judge's own, or else the contract's.
    pub fn labels<'a>(&'a self, contract: &'a Contract) -> &'a [String] {
        &self.judge.as_ref().map_or(contract, |judge| &judge.definition.contract).labels
    }

    pub fn reads(&self, variable: &str) -> bool {
        self.judge.as_ref().is_some_and(|judge| judge.inputs.contains(variable))
    }

    pub fn set_edition(&mut self, edition: Edition) {
        self.edition = edition;
        self.judge.iter_mut().for_each(|judge| judge.scorer.edition = edition);
    }

    /// Whether it differs from `other` in its edition alone.
    pub fn is_later_edition_of(&self, other: &Scorer) -> bool {
        self.edition > other.edition
            && Scorer { recounted: other.recounted, ..self.clone() }.hash() == other.hash()
    }

    pub fn hash(&self) -> String {
        match &self.judge {
            // A judge's names and the place of its files change no label.
            Some(judge) => {
                let scorer = Scorer { recounted: self.recounted, ..judge.scorer.clone() };
                hash::short(&(judge.fingerprint(), scorer.hash()))
            }
            None => hash::short(&Scorer { edition: Edition::FIRST, ..self.clone() }),
        }
    }
}

impl Judge {
    pub const REPLY: &str = "reply";

    pub fn fingerprint(&self) -> String {
        self.definition.fingerprint(&self.carrier)
    }

    /// The judge's task: the judged one with its `reply`, which is also the input where no template builds one.
    pub fn task(&self, judged: &Task, reply: &str) -> Task {
        let read = judged.variables.iter().filter(|(name, _)| self.inputs.contains(*name));
        let mut variables: BTreeMap<_, _> =
            read.map(|(name, text)| (name.clone(), text.clone())).collect();
        variables.insert(Self::REPLY.into(), reply.into());
        if self.definition.input.is_none() {
            variables.insert("input".into(), reply.into());
        }
        let mut typed = judged.typed.clone();
        typed.retain(|name, _| self.inputs.contains(name));
        Task { id: judged.id.clone(), variables, typed, ..Task::default() }
    }
}
