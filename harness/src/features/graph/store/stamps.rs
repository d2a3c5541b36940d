//! The version, model and carriers that a stamp stands for.

use super::Graph;
use super::facts::Edge;
use super::identity::{Identity, Node};
use crate::error::Result;
use crate::features::graph::model::Entity;
use crate::features::graph::model::vocabulary::{RUNS_ON, SERVES};

/// What a stamp names.
pub(super) struct Stamped {
    pub version: Node,
    pub model: Option<Node>,
    pub carriers: Vec<Node>,
}

impl Graph {
    /// A stamp names no carrier. Its fingerprint tells which it was, or else its model does.
    pub(super) fn stamped(&self, identity: &Identity, stamp: i64) -> Result<Stamped> {
        let sql = "SELECT version, model, fingerprint FROM stamps WHERE id = ?";
        let (version, model, fingerprint): (i64, Option<i64>, Option<String>) =
            self.db.prepare_cached(sql)?.query_row([stamp], |row| row.try_into())?;
        let version = identity.by_row.get(&version).cloned();
        let version = version.ok_or(rusqlite::Error::QueryReturnedNoRows)?;
        let model = model.and_then(|row| identity.by_row.get(&row).cloned());
        let mut carriers = self.all(
            "SELECT name, id FROM fingerprints JOIN nodes ON id = carrier WHERE fingerprint = ?",
            [fingerprint],
            |row| {
                Ok(Node {
                    entity: Entity::new(Entity::CARRIER, row.get::<_, String>(0)?),
                    row: row.get(1)?,
                })
            },
        )?;
        if carriers.is_empty() {
            let others = |edges: Vec<Edge>| edges.into_iter().map(|it| it.other);
            let own: Vec<Node> = others(self.edges_from(identity, &version, RUNS_ON)?).collect();
            carriers = match &model {
                Some(model) => others(self.edges_to(identity, model, SERVES)?).collect(),
                None => own.clone(),
            };
            if carriers.iter().any(|it| own.contains(it)) {
                carriers.retain(|it| own.contains(it));
            }
        }
        carriers.sort();
        carriers.dedup();
        Ok(Stamped { version, model, carriers })
    }
}
