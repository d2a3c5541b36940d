//! One entity, one node: the graph as it is once aliases are merged.

use super::Graph;
use super::resolution::is_indexed;
use crate::error::{Error, Result};
use crate::features::graph::model::Entity;
use crate::features::graph::model::aliases;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node {
    pub entity: Entity,
    pub row: i64,
}

/// The models, roles and versions, each under the name that it goes by.
#[derive(Default)]
pub(super) struct Identity {
    pub by_row: HashMap<i64, Node>,
    by_entity: BTreeMap<Entity, Vec<Node>>,
}

impl Identity {
    fn join(&mut self, entity: Entity, spelling: Node) {
        let spellings = self.by_entity.entry(entity.clone()).or_default();
        let row = spellings.first().map_or(spelling.row, |first| first.row);
        self.by_row.insert(spelling.row, Node { entity, row });
        spellings.push(spelling);
    }

    /// The node that a stored one is merged into.
    pub fn merged(&self, node: Node) -> Node {
        self.by_row.get(&node.row).cloned().unwrap_or(node)
    }

    /// The stored nodes that are merged into `node`.
    pub fn spellings<'a>(&'a self, node: &'a Node) -> &'a [Node] {
        self.by_entity.get(&node.entity).map_or(std::slice::from_ref(node), Vec::as_slice)
    }

    pub fn count(&self, kind: &str) -> u64 {
        self.by_entity.keys().filter(|it| it.is(kind)).count() as u64
    }

    pub fn versions_of(&self, role: &str) -> Vec<Node> {
        let is_of_role = |entity: &Entity| {
            entity.is(Entity::VERSION)
                && entity.name.rsplit_once('@').is_some_and(|it| it.0 == role)
        };
        let versions = self.by_entity.iter().filter(|(entity, _)| is_of_role(entity));
        versions.map(|(_, spellings)| self.merged(spellings[0].clone())).collect()
    }

    /// A model or a role by any of its names, or by one that is certainly the same.
    pub fn named(&self, kind: &str, name: &str) -> Option<Node> {
        let all = || self.by_entity.values().flatten().filter(|it| it.entity.is(kind));
        let key = aliases::key(kind, name);
        let certain = || all().find(|it| aliases::key(kind, &it.entity.name) == key);
        all().find(|it| it.entity.name == name).or_else(certain).map(|it| self.merged(it.clone()))
    }

    fn version(&self, name: &str) -> Option<Node> {
        let (role, version) = Entity::split_version(name)?;
        let entity = Entity::version(&self.named(Entity::ROLE, role)?.entity.name, &version);
        Some(self.merged(self.by_entity.get(&entity)?[0].clone()))
    }
}

impl Graph {
    pub(super) fn identity(&self) -> Result<Identity> {
        let mut identity = Identity::default();
        let mut roles = HashMap::new();
        for kind in [Entity::MODEL, Entity::ROLE] {
            let spellings = self.spellings(kind)?;
            for group in spellings.names().groups() {
                for &name in &group {
                    let spelling =
                        Node { entity: Entity::new(kind, name), row: spellings.rows[name] };
                    identity.join(Entity::new(kind, group[0]), spelling);
                    if kind == Entity::ROLE {
                        roles.insert(name.to_owned(), group[0].to_owned());
                    }
                }
            }
        }
        for spelling in self.nodes_of(Entity::VERSION)? {
            let Some((role, version)) = spelling.entity.name.rsplit_once('@') else { continue };
            let name = format!("{}@{version}", roles.get(role).map_or(role, String::as_str));
            identity.join(Entity::new(Entity::VERSION, name), spelling);
        }
        Ok(identity)
    }

    /// The stored nodes that are one entity with `node`. The first is the one that it goes by.
    pub(super) fn group(&self, identity: &Identity, node: &Node) -> Result<Vec<Node>> {
        let Entity { kind, name } = &node.entity;
        if !is_indexed(kind) {
            return Ok(identity.spellings(node).into());
        }
        let around = self.spellings_around(kind, vec![name.clone()])?;
        let node = |name: &str| Node { entity: Entity::new(kind, name), row: around.rows[name] };
        Ok(around.group_of(name).into_iter().map(node).collect())
    }

    /// The node that a stored one of any type is merged into.
    pub(super) fn merged(&self, identity: &Identity, node: Node) -> Result<Node> {
        Ok(match is_indexed(&node.entity.kind) {
            true => self.group(identity, &node)?.into_iter().next().unwrap_or(node),
            false => identity.merged(node),
        })
    }

    fn nodes_of(&self, kind: &str) -> Result<Vec<Node>> {
        let sql = "SELECT name, id FROM nodes WHERE type = ? AND seen IS NOT NULL ORDER BY name";
        self.all(sql, [kind], |row| {
            Ok(Node { entity: Entity::new(kind, row.get::<_, String>(0)?), row: row.get(1)? })
        })
    }

    /// The node that a person means by `name` or `type:name`.
    pub(super) fn resolve(&self, identity: &Identity, text: &str) -> Result<Node> {
        let bare = self.vocabulary.types.iter().map(|kind| (kind.as_str(), text));
        let typed = text.split_once(':').map(|(kind, name)| (self.vocabulary.current(kind), name));
        let meanings = typed.into_iter().chain(bare);
        for (kind, name) in meanings.clone() {
            let found = match kind {
                Entity::VERSION => identity.version(name),
                Entity::MODEL | Entity::ROLE => identity.named(kind, name),
                _ => self
                    .find_node(kind, name)?
                    .map(|row| Node { entity: Entity::new(kind, name), row }),
            };
            if let Some(node) = found {
                return self.merged(identity, node);
            }
        }
        for (kind, name) in meanings.filter(|it| is_indexed(it.0)) {
            if let Some(name) = self.certainly(kind, name)?.first()
                && let Some(row) = self.find_node(kind, name)?
            {
                return self.merged(identity, Node { entity: Entity::new(kind, name), row });
            }
        }
        let role = text.rsplit_once('@').and_then(|(role, _)| identity.named(Entity::ROLE, role));
        let (what, known) = match role {
            Some(role) => ("version", identity.versions_of(&role.entity.name)),
            None => {
                let kinds = [Entity::VERSION, Entity::CARRIER, Entity::MODEL, Entity::CONSUMER];
                let known = kinds.into_iter().map(|kind| self.nodes_of(kind));
                ("artifact, version or carrier", known.collect::<Result<Vec<_>>>()?.concat())
            }
        };
        Err(Error::unknown(what, text, known.iter().map(|it| it.entity.name.as_str())))
    }
}
