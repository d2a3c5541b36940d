//! The part of the graph that mirrors the project, and is replaced when the project changes.

use super::Graph;
use crate::error::Result;
use crate::features::graph::model::Entity;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

pub struct ProjectFact {
    pub subject: Entity,
    pub predicate: &'static str,
    pub object: Entity,
    /// The file that says so, from the project's root.
    pub source: String,
    pub at: Option<Timestamp>,
}

#[derive(Default)]
pub struct ProjectFacts {
    /// Nodes that may be in no fact.
    pub nodes: Vec<Entity>,
    pub facts: Vec<ProjectFact>,
    /// Each recorded fingerprint, with the name of its carrier.
    pub fingerprints: Vec<(String, String)>,
}

impl Graph {
    /// Mirrors the project, unless `signature` is that of the files that were last mirrored.
    pub fn mirror(
        &self,
        signature: &str,
        read: impl FnOnce() -> Result<ProjectFacts>,
    ) -> Result<()> {
        if self.meta::<String>("project")?.is_some_and(|it| it == signature) {
            return Ok(());
        }
        let project = read()?;
        let transaction = self.write()?;
        self.db.execute_batch(include_str!("resolution.sql"))?;
        let before: Vec<i64> = self.all("SELECT node FROM declared", [], |row| row.get(0))?;
        self.db.execute_batch(
            "DELETE FROM edges WHERE subject IN (SELECT node FROM declared) AND observation IN
                 (SELECT id FROM observations WHERE kind > 0 AND kind = 2);
             DELETE FROM observations WHERE kind > 0 AND kind = 2;
             DELETE FROM declared;
             DELETE FROM fingerprints;",
        )?;
        project.nodes.iter().try_for_each(|entity| self.declare(entity).map(drop))?;
        project.facts.iter().try_for_each(|fact| self.add_fact(fact))?;
        for (fingerprint, carrier) in &project.fingerprints {
            let carrier = self.declare(&Entity::new(Entity::CARRIER, carrier))?;
            self.run("INSERT OR IGNORE INTO fingerprints VALUES (?, ?)", (fingerprint, carrier))?;
        }
        for node in before {
            // Stamps rest on versions, roles and models, so those stay.
            self.run(
                "DELETE FROM nodes WHERE id = ?1 AND type NOT IN ('version', 'role', 'model')
                 AND NOT EXISTS (SELECT 1 FROM declared WHERE node = ?1)
                 AND NOT EXISTS (SELECT 1 FROM observations WHERE subject = ?1)
                 AND NOT EXISTS (SELECT 1 FROM edges WHERE object = ?1)",
                [node],
            )?;
        }
        self.set_meta("project", signature)?;
        transaction.commit()?;
        self.resolve_names()
    }

    fn declare(&self, entity: &Entity) -> Result<i64> {
        let node = self.node_row(entity)?;
        self.run("INSERT OR IGNORE INTO declared VALUES (?)", [node]).map(|_| node)
    }

    fn add_fact(&self, fact: &ProjectFact) -> Result<()> {
        let (subject, object) = (self.declare(&fact.subject)?, self.declare(&fact.object)?);
        let digest =
            Sha256::digest(format!("{}\0{}\0{}", fact.subject, fact.predicate, fact.object));
        let now = Timestamp::now();
        let is_new = self.run(
            "INSERT OR IGNORE INTO observations (kind, subject, digest, time, is_dated, seen, source, vocabulary)
             VALUES (2, ?, ?, ?, ?, ?, ?, ?)",
            (
                subject,
                &digest[..16],
                fact.at.unwrap_or(now).as_microsecond(),
                fact.at.is_some(),
                now.as_microsecond(),
                self.source_row(&fact.source)?,
                self.vocabulary.extension.version,
            ),
        )?;
        if is_new {
            self.add_edge(subject, fact.predicate, object, self.db.last_insert_rowid())?;
        }
        Ok(())
    }
}
