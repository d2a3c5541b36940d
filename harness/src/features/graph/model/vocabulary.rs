//! The types and predicates that the graph takes.

use super::entity::Entity;
use super::policy::Policy;
use crate::error::suggest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const FILE: &str = "vocabulary.toml";
/// In place of a list of types.
pub const ANY: &str = "any";

pub const ANSWERED_BY: &str = "answered_by";
pub const DERIVED_FROM: &str = "derived_from";
pub const HAS_STEP: &str = "has_step";
pub const PRODUCED_BY: &str = "produced_by";
pub const RAN_ON: &str = "ran_on";
pub const READS: &str = "reads";
pub const REPLAYED: &str = "replayed";
pub const RUNS_ON: &str = "runs_on";
pub const SERVES: &str = "serves";
pub const VERSION_OF: &str = "version_of";

/// The predicates that only an artifact's own stamp states.
const STAMPED: [&str; 3] = [PRODUCED_BY, ANSWERED_BY, RAN_ON];

/// Where a predicate's object lies from its subject. Questions follow only predicates that say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EdgeFlow {
    Upstream,
    Downstream,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Predicate {
    pub subject: Vec<String>,
    pub object: Vec<String>,
    pub policy: Policy,
    pub flow: Option<EdgeFlow>,
}

/// What a project adds to the built-in vocabulary. With no file, it is empty and at version 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Extension {
    pub version: u32,
    pub types: BTreeSet<String>,
    pub predicates: BTreeMap<String, Predicate>,
    /// The old name of a type or a predicate, to its name now.
    pub renamed: BTreeMap<String, String>,
    /// Predicates whose edges are to leave the graph.
    pub dropped: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct Vocabulary {
    pub extension: Extension,
    pub types: Vec<String>,
    pub predicates: BTreeMap<String, Predicate>,
}

/// Whether a predicate's list of types takes `kind`.
pub fn admits(allowed: &[String], kind: &str) -> bool {
    allowed.iter().any(|it| it == kind || it == ANY)
}

/// Whether `name` has the form of a type or a predicate.
pub fn is_word(name: &str) -> bool {
    name.starts_with(|it: char| it.is_ascii_lowercase())
        && name.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '_' | '-'))
}

impl Vocabulary {
    pub fn with(extension: Extension) -> Vocabulary {
        use {Entity as E, Policy::*};
        let (up, down) = (Some(EdgeFlow::Upstream), Some(EdgeFlow::Downstream));
        let built_in: [(_, _, &[&str], _, _); 15] = [
            (PRODUCED_BY, E::ARTIFACT, &[E::VERSION], Single, None),
            (ANSWERED_BY, E::ARTIFACT, &[E::MODEL], Single, None),
            (RAN_ON, E::ARTIFACT, &[E::CARRIER], Multi, None),
            (DERIVED_FROM, E::ARTIFACT, &[E::ARTIFACT], Multi, up),
            ("read_by", E::ARTIFACT, &[E::CONSUMER], Multi, down),
            (VERSION_OF, E::VERSION, &[E::ROLE, E::PIPELINE], Multi, None),
            (RUNS_ON, E::VERSION, &[E::CARRIER], Multi, None),
            (HAS_STEP, E::VERSION, &[E::VERSION], Multi, up),
            (SERVES, E::CARRIER, &[E::MODEL], Multi, None),
            (READS, E::CONSUMER, &[E::VERSION], Multi, up),
            (REPLAYED, E::RUN, &[E::VERSION, E::CARRIER], Multi, up),
            ("owned_by", ANY, &[E::VALUE], Single, None),
            ("status", ANY, &[E::VALUE], Single, None),
            ("tagged", ANY, &[E::VALUE], Multi, None),
            ("scored", ANY, &[E::VALUE], Series, None),
        ];
        let mut predicates = extension.predicates.clone();
        for (name, subject, object, policy, flow) in built_in {
            let object = object.iter().map(|it| it.to_string()).collect();
            let predicate = Predicate { subject: vec![subject.into()], object, policy, flow };
            predicates.insert(name.into(), predicate);
        }
        // In the order in which a bare name is looked up.
        let types = [
            E::ARTIFACT,
            E::VERSION,
            E::CARRIER,
            E::PIPELINE,
            E::ROLE,
            E::MODEL,
            E::CONSUMER,
            E::RUN,
            E::VALUE,
        ];
        let types = types.into_iter().map(String::from).chain(extension.types.iter().cloned());
        Vocabulary { types: types.collect(), predicates, extension }
    }

    /// The name that a type or a predicate has now.
    pub fn current<'a>(&'a self, name: &'a str) -> &'a str {
        self.extension.renamed.get(name).map_or(name, String::as_str)
    }

    pub fn has_type(&self, kind: &str) -> bool {
        self.types.iter().any(|it| it == kind)
    }

    pub fn policy(&self, predicate: &str) -> Policy {
        self.predicates.get(predicate).map_or(Policy::Multi, |it| it.policy)
    }

    /// The predicate that a claim names.
    pub fn claimable(&self, written: &str) -> Result<(&str, &Predicate), String> {
        let word = written.trim().to_lowercase();
        match self.predicates.get_key_value(self.current(&word)) {
            Some((name, _)) if STAMPED.contains(&name.as_str()) => {
                Err(format!("`{name}` comes from an artifact's own stamp, and cannot be claimed"))
            }
            Some((name, predicate)) => Ok((name, predicate)),
            None => {
                let known = self.predicates.keys().map(String::as_str);
                let known = suggest(written, known.filter(|it| !STAMPED.contains(it)));
                Err(format!("unknown predicate `{written}`; {known}"))
            }
        }
    }

    /// One end of a claim. With no `kind`, it is `type:name`, or a name of the first `allowed` type.
    pub fn entity(
        &self,
        kind: Option<&str>,
        name: &str,
        allowed: &[String],
    ) -> Result<Entity, String> {
        let usual = allowed.first().map_or(ANY, String::as_str);
        let prefixed = name.split_once(':').filter(|(kind, name)| {
            let kind = kind.to_lowercase();
            let is_type = admits(allowed, self.current(&kind));
            is_word(&kind) && !name.is_empty() && (is_type || usual != Entity::VALUE)
        });
        let is_version = admits(allowed, Entity::VERSION) && Entity::split_version(name).is_some();
        let (kind, name) = match kind.map(|kind| (kind, name)).or(prefixed) {
            Some((kind, name)) => (kind.to_lowercase(), name),
            None if is_version => (Entity::VERSION.into(), name),
            None if usual == ANY => (Entity::ARTIFACT.into(), name),
            None => (usual.into(), name),
        };
        let kind = self.current(&kind);
        if !self.has_type(kind) {
            let known = suggest(kind, self.types.iter().map(String::as_str));
            Err(format!(
                "unknown type `{kind}` (a name with a colon needs its type first); {known}"
            ))
        } else if !admits(allowed, kind) {
            Err(format!("its type must be {}, not {kind}", allowed.join(" or ")))
        } else if kind == Entity::VERSION {
            let parts = Entity::split_version(name);
            let (role, version) = parts.ok_or_else(|| format!("`{name}` is not ROLE@VERSION"))?;
            Ok(Entity::version(role, &version))
        } else {
            Ok(Entity::new(kind, name))
        }
    }
}
