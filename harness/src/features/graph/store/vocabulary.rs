//! Bringing the edges into line with the project's vocabulary.

use super::Graph;
use crate::error::{Error, Result};
use crate::features::graph::model::Entity;
use crate::features::graph::model::vocabulary::{FILE, Vocabulary, admits};
use crate::role::hash;

/// A claim's edge, as it is stored.
struct Claimed {
    observation: i64,
    rows: (i64, i64),
    subject: Entity,
    predicate: String,
    object: Entity,
}

impl Graph {
    /// Takes up `vocabulary`, migrating every edge to it or else none.
    pub fn adopt(&mut self, vocabulary: Vocabulary) -> Result<()> {
        self.vocabulary = vocabulary;
        if self.has_same_vocabulary()? {
            return Ok(());
        }
        let transaction = self.write()?;
        let (stored, version) = (self.stored_version()?, self.vocabulary.extension.version);
        if self.has_same_vocabulary()? {
            return Ok(());
        } else if version < stored {
            return Err(Error::input(format!(
                "the graph is at version {stored} of {FILE}, which this project does not have"
            ))
            .remedy(format!("restore that file, or give yours version = {}", stored + 1)));
        } else if version == stored {
            return Err(Error::input(format!(
                "{FILE} has changed, and is still at version {stored}"
            ))
            .remedy(format!("write version = {}, and the graph's edges follow", stored + 1)));
        }
        self.migrate_claims()?;
        self.set_meta("vocabulary_version", version)?;
        self.set_meta("vocabulary_hash", hash::of(&self.vocabulary.extension))?;
        Ok(transaction.commit()?)
    }

    pub(super) fn require_same_vocabulary(&self) -> Result<()> {
        let changed =
            || Error::unfinished(format!("{FILE} changed meanwhile")).remedy("run this again");
        self.has_same_vocabulary()?.then_some(()).ok_or_else(changed)
    }

    fn stored_version(&self) -> Result<u32> {
        Ok(self.meta("vocabulary_version")?.unwrap_or(0))
    }

    fn has_same_vocabulary(&self) -> Result<bool> {
        Ok(match self.meta::<String>("vocabulary_hash")? {
            Some(stored) => stored == hash::of(&self.vocabulary.extension),
            None => self.vocabulary.extension.version == 0,
        })
    }

    /// Only claims can use what a project's vocabulary adds.
    fn migrate_claims(&self) -> Result<()> {
        // A copy is read, since the edges change on the way.
        self.db.execute_batch(
            "CREATE TEMP TABLE claimed AS SELECT e.* FROM edges e
             CROSS JOIN observations o ON o.id = e.observation WHERE o.kind = 1",
        )?;
        let mut select = self.db.prepare(
            "SELECT c.observation, s.id, s.type, s.name, c.predicate, t.id, t.type, t.name
             FROM claimed c CROSS JOIN nodes s ON s.id = c.subject
             CROSS JOIN nodes t ON t.id = c.object",
        )?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            self.migrate_claim(&Claimed {
                observation: row.get(0)?,
                rows: (row.get(1)?, row.get(5)?),
                subject: Entity { kind: row.get(2)?, name: row.get(3)? },
                predicate: row.get(4)?,
                object: Entity { kind: row.get(6)?, name: row.get(7)? },
            })?;
        }
        for (old, new) in &self.vocabulary.extension.renamed {
            self.run("UPDATE OR IGNORE rulings SET type = ? WHERE type = ?", [new, old])?;
            self.run(
                "DELETE FROM nodes WHERE type = ?1 AND seen IS NOT NULL AND NOT EXISTS
                      (SELECT 1 FROM observations WHERE subject = nodes.id)",
                [old],
            )?;
        }
        Ok(())
    }

    fn migrate_claim(&self, claim: &Claimed) -> Result<()> {
        let (vocabulary, observation) = (&self.vocabulary, claim.observation);
        self.run(
            "DELETE FROM edges WHERE (subject, predicate, object, observation) = (?, ?, ?, ?)",
            (claim.rows.0, &claim.predicate, claim.rows.1, observation),
        )?;
        if vocabulary.extension.dropped.contains(&claim.predicate) {
            return Ok(());
        }
        let name = vocabulary.current(&claim.predicate);
        let stranded = |why: String| {
            let Claimed { subject, predicate, object, .. } = claim;
            Error::input(format!(
                "{FILE} {why}, and the graph holds {subject} {predicate} {object}"
            ))
            .remedy("keep it, map its old name under [renamed], or list the predicate in `dropped`")
        };
        let predicate = vocabulary.predicates.get(name);
        let predicate = predicate.ok_or_else(|| stranded(format!("no longer has `{name}`")))?;
        let row = |entity: &Entity, allowed: &[String]| {
            let kind = vocabulary.current(&entity.kind);
            if !vocabulary.has_type(kind) || !admits(allowed, kind) {
                return Err(stranded(format!("no longer lets `{name}` take the type `{kind}`")));
            }
            self.node_row(&Entity::new(kind, &entity.name))
        };
        let subject = row(&claim.subject, &predicate.subject)?;
        self.add_edge(subject, name, row(&claim.object, &predicate.object)?, observation)?;
        let sql = "UPDATE observations SET subject = ?, vocabulary = ? WHERE id = ?";
        self.run(sql, (subject, vocabulary.extension.version, observation)).map(drop)
    }
}
