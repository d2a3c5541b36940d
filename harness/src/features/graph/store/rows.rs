//! The row of a node, a stamp, a payload or a source, added if it is new.

use super::Graph;
use crate::error::Result;
use crate::features::graph::model::{Entity, Payload, ProducerStamp};
use jiff::Timestamp;
use rusqlite::Params;
use sha2::{Digest, Sha256};

fn prefix(&[a, b, c, d, ..]: &[u8; 32]) -> i32 {
    i32::from_be_bytes([a, b, c, d])
}

impl Graph {
    fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.run(sql, params).map(|_| self.db.last_insert_rowid())
    }

    pub(super) fn find_node(&self, kind: &str, name: &str) -> Result<Option<i64>> {
        let sql = "SELECT id FROM nodes WHERE prefix = ? AND type = ? AND name = ?";
        self.number(sql, (prefix(&Sha256::digest(name).into()), kind, name))
    }

    pub(super) fn node_row(&self, entity: &Entity) -> Result<i64> {
        match self.find_node(&entity.kind, &entity.name)? {
            Some(row) => Ok(row),
            None => self.add_node(entity),
        }
    }

    pub(super) fn add_node(&self, entity: &Entity) -> Result<i64> {
        if entity.is(Entity::VERSION)
            && let Some((role, _)) = Entity::split_version(&entity.name)
        {
            self.node_row(&Entity::new(Entity::ROLE, role))?;
        }
        let seen = (!entity.is(Entity::ARTIFACT)).then(|| Timestamp::now().as_microsecond());
        let prefix = prefix(&Sha256::digest(&entity.name).into());
        self.insert(
            "INSERT INTO nodes VALUES (NULL, ?, ?, ?, ?)",
            (&entity.kind, &entity.name, seen, prefix),
        )
    }

    pub(super) fn stamp_row(&self, stamp: &ProducerStamp) -> Result<i64> {
        let version = self.node_row(&Entity::version(&stamp.role, &stamp.version))?;
        let model = stamp.model.as_ref().map(|it| self.node_row(&Entity::new(Entity::MODEL, it)));
        let key = (version, model.transpose()?, &stamp.fingerprint);
        let sql = "SELECT id FROM stamps WHERE version = ? AND model IS ? AND fingerprint IS ?";
        match self.number(sql, key)? {
            Some(row) => Ok(row),
            None => self.insert("INSERT INTO stamps VALUES (NULL, ?, ?, ?)", key),
        }
    }

    pub(super) fn payload_row(&self, payload: &Payload) -> Result<i64> {
        let (prefix, hash) = (prefix(&payload.hash), &payload.hash[..]);
        match self
            .number("SELECT id FROM payloads WHERE prefix = ? AND hash = ?", (prefix, hash))?
        {
            Some(row) => Ok(row),
            None => self.insert(
                "INSERT INTO payloads VALUES (NULL, ?, ?, ?)",
                (prefix, hash, &payload.json),
            ),
        }
    }

    pub(super) fn source_row(&self, name: &str) -> Result<i64> {
        match self.number("SELECT id FROM sources WHERE name = ?", [name])? {
            Some(row) => Ok(row),
            None => self.insert("INSERT INTO sources VALUES (NULL, ?)", [name]),
        }
    }

    pub(super) fn add_edge(
        &self,
        subject: i64,
        predicate: &str,
        object: i64,
        by: i64,
    ) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO edges VALUES (?, ?, ?, ?)";
        self.run(sql, (subject, predicate, object, by)).map(drop)
    }
}
