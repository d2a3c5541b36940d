//! A node's edges, with their origins and how each stands.

use super::identity::{Identity, Node};
use super::{Graph, time_of};
use crate::error::Result;
use crate::features::graph::model::policy::{Policy, Sighting, Standing};
use crate::features::graph::model::vocabulary::{ANSWERED_BY, PRODUCED_BY, RAN_ON, admits};
use crate::features::graph::model::{Entity, Fact, Origin, Shown};
use jiff::Timestamp;
use rusqlite::Row;
use std::collections::HashSet;

/// An edge, seen from one of its ends.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub other: Node,
    pub by: Witness,
}

/// An observation. They sort by what they say, never by when they came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Witness {
    pub at: Option<Timestamp>,
    digest: [u8; 16],
    pub row: i64,
    pub seen: Timestamp,
    pub is_dismissed: bool,
    pub stamp: Option<i64>,
    pub payload: Option<i64>,
}

/// The first columns of a query on `observations o`, for [`Witness::read`].
macro_rules! select_witness {
    ($rest:literal) => {
        concat!(
            "SELECT o.id, iif(o.is_dated, o.time, NULL), o.digest, o.seen,
                    o.id IN (SELECT observation FROM dismissed), o.stamp, o.payload",
            $rest
        )
    };
}

impl Witness {
    fn read(row: &Row) -> rusqlite::Result<Witness> {
        Ok(Witness {
            row: row.get(0)?,
            at: row.get::<_, Option<i64>>(1)?.map(time_of),
            digest: row.get(2)?,
            seen: time_of(row.get(3)?),
            is_dismissed: row.get(4)?,
            stamp: row.get(5)?,
            payload: row.get(6)?,
        })
    }

    pub fn time(&self) -> Timestamp {
        self.at.unwrap_or(self.seen)
    }
}

impl Edge {
    fn read(row: &Row) -> rusqlite::Result<Edge> {
        let entity = Entity { kind: row.get(8)?, name: row.get(9)? };
        let other = Node { entity, row: row.get(7)? };
        Ok(Edge { other, by: Witness::read(row)? })
    }
}

/// How each of one subject's edges of one predicate stands.
pub(super) fn standings(policy: Policy, edges: &[Edge]) -> Vec<Standing> {
    let sighting = |it: &Edge| Sighting {
        value: it.other.row,
        at: it.by.at,
        is_dismissed: it.by.is_dismissed,
    };
    policy.standings(&edges.iter().map(sighting).collect::<Vec<_>>())
}

impl Graph {
    fn edges(&self, sql: &str, identity: &Identity, node: &Node, name: &str) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        for spelling in self.group(identity, node)? {
            for Edge { other, by } in self.all(sql, (spelling.row, name), Edge::read)? {
                edges.push(Edge { other: self.merged(identity, other)?, by });
            }
        }
        edges.sort();
        Ok(edges)
    }

    pub(super) fn edges_from(
        &self,
        identity: &Identity,
        node: &Node,
        predicate: &str,
    ) -> Result<Vec<Edge>> {
        let sql = select_witness!(
            ", n.id, n.type, n.name FROM edges e CROSS JOIN observations o ON o.id = e.observation
             CROSS JOIN nodes n ON n.id = e.object WHERE e.subject = ? AND e.predicate = ?"
        );
        self.edges(sql, identity, node, predicate)
    }

    pub(super) fn edges_to(
        &self,
        identity: &Identity,
        node: &Node,
        predicate: &str,
    ) -> Result<Vec<Edge>> {
        let sql = select_witness!(
            ", n.id, n.type, n.name FROM edges e CROSS JOIN observations o ON o.id = e.observation
             CROSS JOIN nodes n ON n.id = e.subject WHERE e.object = ? AND e.predicate = ?"
        );
        self.edges(sql, identity, node, predicate)
    }

    /// The artifacts that bear a stamp, from one time to another.
    pub(super) fn bearing(&self, stamp: i64, times: (i64, i64)) -> Result<Vec<Edge>> {
        let sql = select_witness!(
            ", n.id, n.type, n.name FROM observations o CROSS JOIN nodes n ON n.id = o.subject
             WHERE o.kind = 0 AND o.stamp = ? AND o.time BETWEEN ? AND ?"
        );
        self.all(sql, (stamp, times.0, times.1), Edge::read)
    }

    /// The lines that gave an artifact, latest last.
    pub(super) fn witnesses(&self, artifact: i64) -> Result<Vec<Witness>> {
        let sql = select_witness!(" FROM observations o WHERE o.subject = ? AND +o.kind = 0");
        let mut witnesses = self.all(sql, [artifact], Witness::read)?;
        witnesses.sort();
        Ok(witnesses)
    }

    /// The edges that an artifact's stamps stand for.
    pub(super) fn stamp_edges(
        &self,
        identity: &Identity,
        artifact: i64,
    ) -> Result<Vec<(&'static str, Edge)>> {
        let mut edges = Vec::new();
        for by in self.witnesses(artifact)? {
            let Some(stamp) = by.stamp else { continue };
            let stamped = self.stamped(identity, stamp)?;
            edges.push((PRODUCED_BY, Edge { other: stamped.version, by }));
            edges.extend(stamped.model.map(|other| (ANSWERED_BY, Edge { other, by })));
            edges.extend(stamped.carriers.into_iter().map(|other| (RAN_ON, Edge { other, by })));
        }
        Ok(edges)
    }

    pub(super) fn origin(&self, observation: i64) -> Result<Origin> {
        let mut select = self.db.prepare_cached(
            "SELECT s.name || coalesce(':' || o.line, ''), v.name, o.time, lower(hex(o.digest)), o.vocabulary
             FROM observations o JOIN sources s ON s.id = o.source
             LEFT JOIN stamps t ON t.id = o.stamp LEFT JOIN nodes v ON v.id = t.version
             WHERE o.id = ?",
        )?;
        Ok(select.query_row([observation], |row| {
            Ok(Origin {
                source: row.get(0)?,
                stamp: row.get(1)?,
                at: time_of(row.get(2)?),
                observation: row.get(3)?,
                vocabulary: row.get(4)?,
            })
        })?)
    }

    pub fn show(&self, name: &str) -> Result<Shown> {
        let _still = self.snapshot()?;
        let identity = self.identity()?;
        let node = self.resolve(&identity, name)?;
        let stamps = self.stamp_edges(&identity, node.row)?;
        let mut facts = Vec::new();
        for (name, predicate) in &self.vocabulary.predicates {
            if !admits(&predicate.subject, &node.entity.kind) {
                continue;
            }
            let mut edges = self.edges_from(&identity, &node, name)?;
            // No time settles which of two stamps is an artifact's own.
            let undated = |it: &Edge| Edge { by: Witness { at: None, ..it.by }, ..it.clone() };
            edges.extend(stamps.iter().filter(|it| it.0 == name).map(|it| undated(&it.1)));
            edges.sort_by_key(|it| it.by);
            let (policy, mut united) = (predicate.policy, HashSet::new());
            for (edge, standing) in edges.iter().zip(standings(policy, &edges)) {
                let is_history = standing == Standing::History;
                if policy == Policy::Series || is_history || united.insert(edge.other.row) {
                    let (object, origin) = (edge.other.entity.clone(), self.origin(edge.by.row)?);
                    facts.push(Fact { predicate: name.clone(), policy, object, standing, origin });
                }
            }
        }
        let names = self.group(&identity, &node)?.into_iter().map(|it| it.entity.name);
        let aliases = names.filter(|it| *it != node.entity.name).collect();
        let latest = self.witnesses(node.row)?.into_iter().rfind(|it| !it.is_dismissed);
        let artifact = latest.map(|it| self.fields(it.row)).transpose()?;
        let migrated = latest.map_or(Ok(Vec::new()), |it| self.migrated(node.row, it.row))?;
        let in_review = self.rivals(&identity, node.row)?.len() > 1;
        Ok(Shown {
            entity: node.entity,
            aliases,
            artifact,
            in_review,
            read_as: None,
            migrated,
            facts,
        })
    }
}
