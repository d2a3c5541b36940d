//! One entity, one node: the graph as it is once aliases are merged.

use super::Graph;
use crate::error::{Error, Result};
use crate::features::graph::model::aliases::{self, AliasDecision, Names};
use crate::features::graph::model::{Aliased, Entity};
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node {
    pub entity: Entity,
    pub row: i64,
}

/// The stored names of models, or of roles.
pub(super) struct Spellings {
    kind: &'static str,
    pub rows: BTreeMap<String, i64>,
    declared: BTreeSet<String>,
    rulings: Vec<AliasDecision>,
}

impl Spellings {
    pub fn names(&self) -> Names<'_> {
        Names {
            kind: self.kind,
            all: self.rows.keys().map(String::as_str).collect(),
            declared: self.declared.iter().map(String::as_str).collect(),
            rulings: &self.rulings,
        }
    }

    fn group_of(&self, name: &str) -> Vec<&str> {
        self.names().groups().into_iter().find(|it| it.contains(&name)).unwrap_or_default()
    }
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
    pub(super) fn spellings(&self, kind: &'static str) -> Result<Spellings> {
        let sql = "SELECT name, id, id IN (SELECT node FROM declared) FROM nodes
                   WHERE type = ? AND seen IS NOT NULL";
        let nodes: Vec<(String, i64, bool)> = self.all(sql, [kind], |row| row.try_into())?;
        let rulings =
            self.all("SELECT one, other, is_same FROM rulings WHERE type = ?", [kind], |row| {
                Ok(AliasDecision { names: [row.get(0)?, row.get(1)?], is_same: row.get(2)? })
            })?;
        let declared = nodes.iter().filter(|it| it.2).map(|it| it.0.clone()).collect();
        let rows = nodes.into_iter().map(|(name, row, _)| (name, row)).collect();
        Ok(Spellings { kind, rows, declared, rulings })
    }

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
        for (kind, name) in typed.into_iter().chain(bare) {
            let found = match kind {
                Entity::VERSION => identity.version(name),
                Entity::MODEL | Entity::ROLE => identity.named(kind, name),
                _ => self
                    .find_node(kind, name)?
                    .map(|row| Node { entity: Entity::new(kind, name), row }),
            };
            if let Some(node) = found {
                return Ok(node);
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

    /// The stored spelling of a model or a role, from `name` or `type:name`.
    fn spelled<'a>(&self, text: &'a str) -> Result<(Spellings, &'a str)> {
        let mut known = Vec::new();
        for kind in [Entity::MODEL, Entity::ROLE] {
            let spellings = self.spellings(kind)?;
            let typed = text.strip_prefix(kind).and_then(|it| it.strip_prefix(':'));
            if let Some(name) =
                typed.into_iter().chain([text]).find(|it| spellings.rows.contains_key(*it))
            {
                return Ok((spellings, name));
            }
            known.extend(spellings.rows.into_keys());
        }
        Err(Error::unknown("model or role", text, known.iter().map(String::as_str)))
    }

    pub(super) fn rule(&self, kind: &str, one: &str, other: &str, is_same: bool) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO rulings VALUES (?, ?, ?, ?)";
        self.run(sql, (kind, one.min(other), one.max(other), is_same)).map(drop)
    }

    pub fn merge(&self, one: &str, other: &str) -> Result<Aliased> {
        let transaction = self.write()?;
        let ((spellings, one), (others, other)) = (self.spelled(one)?, self.spelled(other)?);
        let kind = spellings.kind;
        if kind != others.kind {
            return Err(Error::input(format!(
                "`{one}` is a {kind}, and `{other}` is a {}",
                others.kind
            )));
        }
        let (first, second) = (spellings.group_of(one), spellings.group_of(other));
        if first != second {
            if let Some(obstacle) = spellings.names().obstacle(&first, &second) {
                return Err(Error::input(obstacle));
            }
            for (a, b) in first.iter().flat_map(|a| second.iter().map(move |b| (a, b))) {
                self.rule(kind, a, b, true)?;
            }
        }
        transaction.commit()?;
        self.aliased(kind, &[one])
    }

    /// Parts a name from every name that it is merged with.
    pub fn split(&self, name: &str) -> Result<Aliased> {
        let transaction = self.write()?;
        let (spellings, name) = self.spelled(name)?;
        let group = spellings.group_of(name);
        let Some(other) = group.iter().find(|it| **it != name) else {
            return Err(Error::input(format!("`{name}` is merged with no other name")));
        };
        for other in group.iter().filter(|it| **it != name) {
            self.rule(spellings.kind, name, other, false)?;
        }
        transaction.commit()?;
        self.aliased(spellings.kind, &[name, other])
    }

    fn aliased(&self, kind: &'static str, names: &[&str]) -> Result<Aliased> {
        let spellings = self.spellings(kind)?;
        let group = |name: &&str| spellings.group_of(name).into_iter().map(String::from).collect();
        Ok(Aliased { kind: kind.into(), names: names.iter().map(group).collect() })
    }
}
