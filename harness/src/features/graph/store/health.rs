//! How fresh the graph is, and what it holds.

use super::spellings::Spellings;
use super::{Graph, time_of};
use crate::error::Result;
use crate::features::graph::model::vocabulary::{ANSWERED_BY, PRODUCED_BY};
use crate::features::graph::model::{Entity, Freshness, Health, Matter, State, TypeUse};
use jiff::{SignedDuration, Timestamp};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

const FRESH: u8 = b'f';
const STALE: u8 = b's';

impl Graph {
    /// By the last artifact or claim.
    pub fn freshness(&self, bound: Option<SignedDuration>) -> Result<Freshness> {
        let of_artifacts = self.freshness_of_artifacts(bound)?;
        let sql =
            "SELECT seen FROM observations WHERE kind > 0 AND kind = 1 ORDER BY id DESC LIMIT 1";
        let claimed = self.number(sql, [])?.map(time_of);
        Ok(match claimed > of_artifacts.last_ingested {
            true => {
                Freshness { is_of_claim: true, ..Freshness::of(claimed, bound, Timestamp::now()) }
            }
            false => of_artifacts,
        })
    }

    /// For a count of artifacts, of which no claim can say that it is whole.
    pub fn freshness_of_artifacts(&self, bound: Option<SignedDuration>) -> Result<Freshness> {
        Ok(Freshness::of(self.meta("last_ingested")?.map(time_of), bound, Timestamp::now()))
    }

    /// One byte a question. A row would make each answer wait for the disk, and for other writers.
    pub(super) fn questions_file(&self) -> PathBuf {
        self.path.with_added_extension("questions")
    }

    /// A graph in a read-only place still answers, uncounted.
    pub fn count_question(&self, freshness: &Freshness) {
        let mark = if freshness.state == State::Fresh { FRESH } else { STALE };
        let file = File::options().append(true).create(true).open(self.questions_file());
        file.and_then(|mut file| file.write_all(&[mark])).ok();
    }

    pub fn health(&self) -> Result<Health> {
        let _still = self.snapshot()?;
        let count = |sql| self.number(sql, []).map(|it| it.unwrap_or(0).unsigned_abs());
        let marks = std::fs::read(self.questions_file()).unwrap_or_default();
        let doubts = self.spellings_in_doubt()?;
        let queue = self.queue_with(&doubts)?;
        let proposals = queue.iter().filter(|it| matches!(it.matter, Matter::Alias { .. })).count();
        let oldest = queue.iter().map(|it| it.since).min();
        Ok(Health {
            review_size: queue.len() as u64,
            review_age_seconds: oldest.map(|it| Timestamp::now().duration_since(it).as_secs()),
            resolution: self.resolution(proposals as u64)?,
            accepted: count(
                "SELECT (SELECT count(*) FROM observations)
                      - (SELECT count(*) FROM observations WHERE kind > 0 AND kind = 2)",
            )?,
            rejected: count("SELECT count(*) FROM rejects")?,
            questions: marks.len() as u64,
            stale_questions: marks.iter().filter(|it| **it == STALE).count() as u64,
            vocabulary: self.vocabulary.extension.version,
            types: self.types(&doubts)?,
        })
    }

    fn types(&self, doubts: &[Spellings]) -> Result<BTreeMap<String, TypeUse>> {
        let mut types: BTreeMap<String, TypeUse> = BTreeMap::new();
        let sql = "SELECT type, count(*) FROM nodes WHERE seen IS NOT NULL GROUP BY type
                   UNION ALL SELECT ?, count(*) FROM nodes WHERE seen IS NULL HAVING count(*) > 0";
        for (kind, count) in
            self.all(sql, [Entity::ARTIFACT], |row| <(String, i64)>::try_from(row))?
        {
            types.entry(kind).or_default().nodes = count.unsigned_abs();
        }
        let versions = self.identity()?.count(Entity::VERSION);
        types.entry(Entity::VERSION.into()).and_modify(|it| it.nodes = versions);
        for spellings in doubts {
            let merged = (spellings.rows.len() - spellings.names().groups().len()) as u64;
            types.entry(spellings.kind.clone()).and_modify(|it| it.nodes -= merged);
        }
        let edges = self.all(
            "SELECT type, predicate, count(*) FROM edges CROSS JOIN nodes ON id = subject GROUP BY 1, 2
             UNION ALL SELECT ?1, ?2, count(*) FROM observations WHERE kind = 0
             UNION ALL SELECT ?1, ?3, count(*) FROM observations
                 WHERE kind = 0 AND stamp IN (SELECT id FROM stamps WHERE model IS NOT NULL)",
            (Entity::ARTIFACT, PRODUCED_BY, ANSWERED_BY),
            |row| <(String, String, i64)>::try_from(row),
        )?;
        for (kind, predicate, count) in edges.into_iter().filter(|it| it.2 > 0) {
            types.entry(kind).or_default().predicates.insert(predicate, count.unsigned_abs());
        }
        Ok(types)
    }
}
