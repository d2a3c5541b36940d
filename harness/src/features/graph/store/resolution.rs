//! Entity resolution: each new name is compared with those in its blocks, and lookalikes are kept.
//!
//! What is kept depends on the names alone, never on the order in which they came.

use super::{Graph, POLL, time_of};
use crate::error::Result;
use crate::features::graph::model::similarity::{NormalName, distance, may_be_alike};
use crate::features::graph::model::{Entity, Resolution};
use jiff::Timestamp;

/// How many names are resolved in one transaction. Their keys are sorted first, so that each page
/// of the index is met once.
pub(super) const NAMES_AT_ONCE: i64 = 200_000;
/// A larger block says little of its names, and proposes none. That bounds the work for each name.
const LARGEST_BLOCK: usize = 50;

/// Artifacts and values are exact. Models, roles and versions are few, and have rules of their own.
pub(super) fn is_indexed(kind: &str) -> bool {
    ![Entity::ARTIFACT, Entity::VALUE, Entity::MODEL, Entity::ROLE, Entity::VERSION].contains(&kind)
}

/// The rest of a query on the names past the mark `?1`.
macro_rules! unresolved {
    ($select:literal, $rest:literal) => {
        concat!(
            $select,
            " FROM nodes NOT INDEXED WHERE id > ?1
              AND type NOT IN ('artifact', 'value', 'model', 'role', 'version') ",
            $rest
        )
    };
}

/// A node, by what the index has of it.
struct IndexedName {
    normal: i64,
    node: i64,
    pairs: i64,
    blocks: [i64; 4],
    words: String,
}

impl Graph {
    fn resolved_mark(&self) -> Result<i64> {
        Ok(self.meta("resolved")?.unwrap_or(0))
    }

    /// How many nodes of any type came after the last that was resolved.
    pub(super) fn nodes_past_mark(&self) -> Result<i64> {
        let last = self.number("SELECT max(id) FROM nodes", [])?.unwrap_or(0);
        Ok(last - self.resolved_mark()?)
    }

    pub(super) fn resolution(&self, proposals: u64) -> Result<Resolution> {
        let sql = unresolved!("SELECT count(*), min(seen)", "");
        let (count, oldest): (i64, Option<i64>) =
            self.db.query_row(sql, [self.resolved_mark()?], |row| row.try_into())?;
        let age = |seen| Timestamp::now().duration_since(time_of(seen)).as_secs();
        let lag_seconds = oldest.map_or(0, age);
        Ok(Resolution { unresolved: count.unsigned_abs(), lag_seconds, proposals })
    }

    /// Catches up with every name that has come in.
    pub fn resolve_names(&self) -> Result<()> {
        while self.nodes_past_mark()? > 0 && self.resolve_some()? {
            // A writer that is waiting gets its turn.
            std::thread::sleep(2 * POLL);
        }
        Ok(())
    }

    /// Says whether more may be left.
    pub(super) fn resolve_some(&self) -> Result<bool> {
        let transaction = self.write()?;
        let sql = unresolved!("SELECT id, type, name", "ORDER BY id LIMIT ?2");
        let mut names = self.all(sql, (self.resolved_mark()?, NAMES_AT_ONCE), |row| {
            let name = NormalName::of(row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_str()?);
            let (normal, pairs, blocks) = (name.key(), name.pairs(), name.blocks());
            Ok(IndexedName { normal, node: row.get(0)?, pairs, blocks, words: name.joined_words() })
        })?;
        let is_full = names.len() as i64 == NAMES_AT_ONCE;
        let mark = match names.last().filter(|_| is_full) {
            Some(last) => last.node,
            None => self.number("SELECT max(id) FROM nodes", [])?.unwrap_or(0),
        };
        names.sort_unstable_by_key(|it| it.normal);
        let mut entries = Vec::new();
        for name @ &IndexedName { normal, node, blocks, .. } in &names {
            match self.number("SELECT 1 FROM normal_names WHERE normal = ?", [normal])? {
                Some(_) => self.add_lookalikes(normal, normal, normal)?,
                None => entries.extend(blocks.map(|block| (block, name))),
            }
            self.run("INSERT OR IGNORE INTO normal_names VALUES (?, ?)", (normal, node))?;
        }
        entries.sort_by_key(|it| it.0);
        entries.chunk_by(|a, b| a.0 == b.0).try_for_each(|new| self.add_to_block(new))?;
        self.set_meta("resolved", mark)?;
        transaction.commit()?;
        Ok(is_full)
    }

    /// All of `new` are of one block.
    fn add_to_block(&self, new: &[(i64, &IndexedName)]) -> Result<()> {
        let block = new[0].0;
        let sql = "SELECT normal, pairs, words FROM blocks WHERE block = ?";
        let mut members: Vec<(i64, i64, String)> = self.all(sql, [block], |row| row.try_into())?;
        if members.len() > LARGEST_BLOCK {
            return Ok(());
        }
        let is_too_large = members.len() + new.len() > LARGEST_BLOCK;
        if is_too_large {
            self.run("DELETE FROM lookalikes WHERE block = ?", [block])?;
        }
        for (_, name) in new.iter().take(LARGEST_BLOCK + 1 - members.len()) {
            let IndexedName { normal, pairs, words, .. } = name;
            for (other, its_pairs, its_words) in members.iter().filter(|_| !is_too_large) {
                if may_be_alike(*pairs, *its_pairs) && distance(words, its_words).is_some() {
                    self.add_lookalikes(block, *normal, *other)?;
                }
            }
            let row = (block, normal, pairs, words);
            self.run("INSERT OR IGNORE INTO blocks VALUES (?, ?, ?, ?)", row)?;
            members.push((*normal, *pairs, words.clone()));
        }
        Ok(())
    }

    fn add_lookalikes(&self, block: i64, one: i64, other: i64) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO lookalikes VALUES (?, ?, ?)";
        self.run(sql, (block, one.min(other), one.max(other))).map(drop)
    }

    /// The nodes whose normal name has this key. A row that a deleted node left is passed over.
    pub(super) fn with_normal_name(&self, normal: i64) -> Result<Vec<Entity>> {
        let sql =
            "SELECT type, name FROM normal_names CROSS JOIN nodes ON id = node WHERE normal = ?";
        let mut found =
            self.all(sql, [normal], |row| Ok(Entity { kind: row.get(0)?, name: row.get(1)? }))?;
        found.retain(|it| NormalName::of(&it.kind, &it.name).key() == normal);
        found.sort_by(|a, b| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
        Ok(found)
    }

    /// Each type's lookalikes, nearest first. A side is all the names that have one normal name.
    pub(super) fn lookalikes(&self) -> Result<Vec<(String, [Vec<String>; 2])>> {
        let sql = "SELECT DISTINCT one, other FROM lookalikes";
        let mut found = Vec::new();
        for (one, other) in self.all(sql, [], |row| <(i64, i64)>::try_from(row))? {
            let sides = [self.with_normal_name(one)?, self.with_normal_name(other)?];
            let (Some(a), Some(b)) = (sides[0].first(), sides[1].first()) else { continue };
            let distance =
                NormalName::of(&a.kind, &a.name).distance(&NormalName::of(&b.kind, &b.name));
            let (Some(distance), kind) = (distance, a.kind.clone()) else { continue };
            let mut sides = sides.map(|side| Vec::from_iter(side.into_iter().map(|it| it.name)));
            sides.sort();
            found.push((one != other, distance, kind, sides));
        }
        found.sort();
        Ok(found.into_iter().map(|(.., kind, sides)| (kind, sides)).collect())
    }
}
