//! A reply with the stamp of what produced it.

use super::{Stamp, is_default};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A reply with the stamp of what produced it. As JSON, it is a line that `roledrift diff` reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Artifact {
    /// Tells it from every other artifact.
    pub id: String,
    /// The id of the task.
    pub task: String,
    /// What produced it.
    pub produced_by: Stamp,
    /// The reply: its JSON where it is JSON, and else its text.
    pub payload: Value,
    /// The ids of the artifacts that it was made from.
    #[serde(default)]
    pub derived_from: Vec<String>,
    /// When it was stamped, in RFC 3339.
    pub at: String,
    /// The outcome, as the version's scorer reads the reply.
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<String>,
    #[serde(flatten)]
    pub(crate) details: Details,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub format: u32,
    /// The reply's text, where the payload is not all of it.
    #[serde(skip_serializing_if = "is_default")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub tool_calls: Vec<super::ToolCall>,
    #[serde(skip_serializing_if = "is_default")]
    pub finish: super::Finish,
    /// The model id that the carrier says it served.
    #[serde(skip_serializing_if = "is_default")]
    pub served: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub expected: Option<String>,
    /// For a step of a pipeline, its id and the pipeline's stamp.
    #[serde(skip_serializing_if = "is_default")]
    pub step: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub pipeline: Option<Stamp>,
    /// Whether it is a hand-off as a person approved it, and no longer the model's own reply.
    #[serde(skip_serializing_if = "is_default")]
    pub approved: bool,
    /// For a hand-off that waits, [`Artifact::seal`] as it was written.
    #[serde(skip_serializing_if = "is_default")]
    pub seal: Option<String>,
    /// The hash of the task's content, so that a resumed run knows it for the same task.
    #[serde(skip_serializing_if = "is_default")]
    pub task_hash: Option<String>,
    /// Where it was adapted, the producer's own `payload` and `verdict`.
    #[serde(skip_serializing_if = "is_default")]
    pub original: Option<Value>,
    /// Why it could not be adapted.
    #[serde(skip_serializing_if = "is_default")]
    pub not_adapted: Option<String>,
}

/// What an adapter made of a live reply.
#[derive(Clone, Debug)]
pub enum Adaptation {
    /// With what the producer gave.
    Done {
        payload: Value,
        verdict: String,
    },
    Failed(String),
}

impl Artifact {
    pub(crate) const FORMAT: u32 = 1;

    /// Tells an edit of the verdict, which nothing reads, from one of the payload.
    pub(crate) fn seal(&self) -> String {
        super::hash::short(&(&self.id, &self.verdict))
    }

    /// The stamp of what `run` was asked to run: for a step, its pipeline's.
    pub(crate) fn began_by(&self) -> &Stamp {
        self.details.pipeline.as_ref().unwrap_or(&self.produced_by)
    }
}
