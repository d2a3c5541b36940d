//! What the graph's commands have to say.

use super::entity::Entity;
use super::exact::Exact;
use super::policy::{Policy, Standing};
use super::time::in_words;
use crate::features::graph::rules::GRAPH_STALE;
use crate::gate::{Finding, plural};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct GraphAnswer {
    #[serde(flatten)]
    pub said: Said,
    pub freshness: Freshness,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Said {
    Ingested(Ingested),
    Trail(Trail),
    Shown(Shown),
    Queue { review: Vec<Review> },
    Aliased(Aliased),
    Health(Health),
    Exported { exported: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It holds no artifact and no claim.
    Empty,
    Stale,
    Fresh,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Freshness {
    pub state: State,
    /// When a new artifact or claim last came in.
    #[schemars(with = "Option<String>")]
    pub last_ingested: Option<Timestamp>,
    pub age_seconds: Option<i64>,
    pub bound_seconds: Option<i64>,
    /// Whether the last to come in was a claim.
    #[serde(skip)]
    pub is_of_claim: bool,
}

impl Freshness {
    pub fn of(last: Option<Timestamp>, bound: Option<SignedDuration>, now: Timestamp) -> Self {
        let age = last.map(|last| now.duration_since(last));
        let state = match age {
            None => State::Empty,
            Some(age) if bound.is_some_and(|bound| age > bound) => State::Stale,
            Some(_) => State::Fresh,
        };
        let (age_seconds, bound_seconds) =
            (age.map(|it| it.as_secs()), bound.map(|it| it.as_secs()));
        Freshness { state, last_ingested: last, age_seconds, bound_seconds, is_of_claim: false }
    }

    /// Why answers from this graph may be missing something.
    pub fn finding(&self) -> Option<Finding> {
        let finding =
            GRAPH_STALE.finding("the graph is past its bound, so answers may leave artifacts out");
        let finding = match self.state {
            State::Fresh => return None,
            State::Stale => finding,
            State::Empty => Finding { message: "no artifact was ever ingested".into(), ..finding },
        };
        Some(finding.next(
            "next:",
            "roledrift graph ingest FILE",
            "adds the artifacts that you store",
        ))
    }
}

impl fmt::Display for Freshness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(age) = self.age_seconds else { return f.write_str("the graph holds no artifact") };
        let state = if self.state == State::Stale { "stale" } else { "fresh" };
        let line = if self.is_of_claim { "claim" } else { "artifact" };
        write!(f, "the graph is {state}: its last {line} came in {} ago", in_words(age))?;
        self.bound_seconds.map_or(Ok(()), |it| write!(f, ", and the bound is {}", in_words(it)))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Ingested {
    /// New artifacts.
    pub artifacts: u64,
    /// New claims.
    pub claims: u64,
    /// Lines that the graph held already.
    pub known: u64,
    pub rejected: u64,
    /// The first of the rejected lines.
    pub rejects: Vec<Reject>,
    /// The files that keep all of them.
    pub rejects_files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Reject {
    pub source: String,
    pub line: u64,
    pub reason: String,
}

/// The observation behind an edge.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Origin {
    /// The file, and the line, in which it first came.
    pub source: String,
    /// The `role@version` of its stamp.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<String>,
    /// The time that it gives, or else the time at which it came in.
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub observation: String,
    pub vocabulary: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Why,
    Impact,
}

/// All that is upstream or downstream of one node.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Trail {
    pub question: Direction,
    pub start: Entity,
    /// How many nodes of each type were reached, listed or not.
    pub counts: BTreeMap<String, u64>,
    /// Nearest first.
    pub nodes: Vec<Reached>,
    /// The edges among the start and `nodes`.
    pub edges: Vec<Link>,
    /// Nodes that are counted and not listed.
    pub left_out: u64,
    pub depth: u32,
    /// Whether more lies beyond `depth`.
    pub cut_at_depth: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Reached {
    #[serde(flatten)]
    pub entity: Entity,
    /// A shortest way from the start to this node, with both ends.
    pub path: Vec<String>,
    /// Whether it is an artifact that others name, and that was never ingested.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub missing: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Link {
    pub subject: Entity,
    pub predicate: String,
    pub object: Entity,
    #[serde(flatten)]
    pub origin: Origin,
    /// The end nearer the start, and the other: 0 is the start, and 1 the first of `nodes`.
    #[serde(skip)]
    pub ends: (usize, usize),
}

/// One node, and what is said of it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Shown {
    #[serde(flatten)]
    pub entity: Entity,
    pub aliases: Vec<String>,
    /// An artifact as it was ingested.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    pub artifact: Option<BTreeMap<String, Exact>>,
    /// Whether other lines gave that artifact another stamp or payload.
    pub in_review: bool,
    /// The major under whose contract its payload is given, where one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_as: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub migrated: Vec<super::migration::Migrated>,
    pub facts: Vec<Fact>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Fact {
    pub predicate: String,
    pub policy: Policy,
    pub object: Entity,
    pub standing: Standing,
    #[serde(flatten)]
    pub origin: Origin,
}

/// Something ambiguous, for a person to settle.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Review {
    pub id: String,
    #[serde(flatten)]
    pub matter: Matter,
    #[schemars(with = "String")]
    pub since: Timestamp,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Matter {
    /// One id, with more than one stamp or payload.
    Artifact { subject: Entity },
    /// A `single` predicate whose values no time tells apart.
    Value { subject: Entity, predicate: String },
    /// Two names that may be one.
    Alias { subject: Entity, other: Entity },
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Choice {
    pub value: String,
    #[serde(flatten)]
    pub origin: Option<Origin>,
    /// The rows of the observations that say so.
    #[serde(skip)]
    pub rows: Vec<i64>,
}

/// Entities after a merge or a split, each with all of its names.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Aliased {
    #[serde(rename = "type")]
    pub kind: String,
    pub names: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Health {
    pub review_size: u64,
    pub review_age_seconds: Option<i64>,
    pub resolution: Resolution,
    pub accepted: u64,
    pub rejected: u64,
    pub questions: u64,
    /// The questions that met a stale or empty graph.
    pub stale_questions: u64,
    pub vocabulary: u32,
    pub types: BTreeMap<String, TypeUse>,
}

/// How far entity resolution is behind.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Resolution {
    /// Names that are not yet compared with the others.
    pub unresolved: u64,
    /// How long the oldest of those has waited.
    pub lag_seconds: i64,
    /// Pairs of names that wait for review.
    pub proposals: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct TypeUse {
    pub nodes: u64,
    /// The edges that start at such nodes, by predicate.
    pub predicates: BTreeMap<String, u64>,
}

impl Trail {
    /// What a trail found, in one line.
    pub fn summary(&self) -> String {
        let counts: Vec<String> =
            self.counts.iter().map(|(kind, count)| plural(count, kind)).collect();
        let found = if counts.is_empty() { "nothing".into() } else { counts.join(", ") };
        let side = if self.question == Direction::Why { "behind" } else { "downstream of" };
        format!("{side} {} {}: {found}", self.start.kind, self.start.name)
    }

    /// How a trail falls short of the whole.
    pub fn shortfalls(&self) -> Vec<String> {
        let cut = format!(
            "more lies beyond a depth of {}, and is not counted: raise --depth",
            self.depth
        );
        let unlisted = more(self.left_out, "raise --limit, or use --format json");
        unlisted.into_iter().chain(self.cut_at_depth.then_some(cut)).collect()
    }
}

/// A line for what a list leaves out.
pub fn more(count: u64, how: &str) -> Option<String> {
    (count > 0).then(|| format!("… and {count} more: {how}"))
}
