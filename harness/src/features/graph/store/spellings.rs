//! The stored names that may be one entity, and what people have ruled of them.

use super::Graph;
use super::resolution::is_indexed;
use crate::error::{Error, Result};
use crate::features::graph::model::aliases::{self, AliasDecision, Names};
use crate::features::graph::model::similarity::NormalName;
use crate::features::graph::model::{Aliased, Entity};
use std::collections::{BTreeMap, BTreeSet};

/// Some names of one type, with every name that one of them is merged with.
#[derive(Default)]
pub(super) struct Spellings {
    pub kind: String,
    pub rows: BTreeMap<String, i64>,
    declared: BTreeSet<String>,
    rulings: Vec<AliasDecision>,
    /// As [`Graph::lookalikes`] gives them.
    lookalikes: Vec<[Vec<String>; 2]>,
}

impl Spellings {
    pub fn names(&self) -> Names<'_> {
        Names {
            kind: &self.kind,
            all: self.rows.keys().map(String::as_str).collect(),
            declared: self.declared.iter().map(String::as_str).collect(),
            rulings: &self.rulings,
        }
    }

    pub fn group_of(&self, name: &str) -> Vec<&str> {
        self.names().groups().into_iter().find(|it| it.contains(&name)).unwrap_or_default()
    }

    pub fn proposals(&self) -> Vec<[&str; 2]> {
        match is_indexed(&self.kind) {
            true => self.names().proposals_among(&self.lookalikes),
            false => self.names().proposals(),
        }
    }
}

fn ruling(row: &rusqlite::Row) -> rusqlite::Result<AliasDecision> {
    Ok(AliasDecision { names: [row.get(0)?, row.get(1)?], is_same: row.get(2)? })
}

impl Graph {
    /// Every model, or every role.
    pub(super) fn spellings(&self, kind: &str) -> Result<Spellings> {
        let sql = "SELECT name, id, id IN (SELECT node FROM declared) FROM nodes WHERE type = ? AND seen IS NOT NULL";
        let nodes: Vec<(String, i64, bool)> = self.all(sql, [kind], |row| row.try_into())?;
        let sql = "SELECT one, other, is_same FROM rulings WHERE type = ?";
        Ok(Spellings {
            kind: kind.into(),
            declared: nodes.iter().filter(|it| it.2).map(|it| it.0.clone()).collect(),
            rows: nodes.into_iter().map(|(name, row, _)| (name, row)).collect(),
            rulings: self.all(sql, [kind], ruling)?,
            lookalikes: Vec::new(),
        })
    }

    /// The stored names of an indexed type that are certainly `name`.
    pub(super) fn certainly(&self, kind: &str, name: &str) -> Result<Vec<String>> {
        let (key, alike) = (aliases::key(kind, name), NormalName::of(kind, name).key());
        let names = self.with_normal_name(alike)?.into_iter().map(|it| it.name);
        Ok(names.filter(|it| aliases::key(kind, it) == key).collect())
    }

    /// It reads no more of a large graph than these names lead to.
    pub(super) fn spellings_around(&self, kind: &str, mut names: Vec<String>) -> Result<Spellings> {
        if !is_indexed(kind) {
            return self.spellings(kind);
        }
        let mut found = Spellings { kind: kind.into(), ..Spellings::default() };
        while let Some(name) = names.pop() {
            if found.rows.contains_key(&name) {
                continue;
            }
            let Some(row) = self.find_node(kind, &name)? else { continue };
            let sql =
                "SELECT one, other, is_same FROM rulings WHERE type = ?1 AND one = ?2 UNION ALL
                       SELECT one, other, is_same FROM rulings WHERE type = ?1 AND other = ?2";
            for ruling in self.all(sql, (kind, &name), ruling)? {
                names.extend(ruling.names.iter().filter(|_| ruling.is_same).cloned());
                found.rulings.extend((ruling.names[0] == name).then_some(ruling));
            }
            names.extend(self.certainly(kind, &name)?);
            if self.number("SELECT 1 FROM declared WHERE node = ?", [row])?.is_some() {
                found.declared.insert(name.clone());
            }
            found.rows.insert(name, row);
        }
        found.rulings.sort_by(|a, b| a.names.cmp(&b.names));
        Ok(found)
    }

    /// For each type, all the names that are merged with another or may be.
    pub(super) fn spellings_in_doubt(&self) -> Result<Vec<Spellings>> {
        let mut names: BTreeMap<String, (Vec<String>, Vec<_>)> = BTreeMap::new();
        for (kind, sides) in self.lookalikes()? {
            let (all, lookalikes) = names.entry(kind).or_default();
            all.extend(sides.concat());
            lookalikes.push(sides);
        }
        let sql = "SELECT type, one FROM rulings WHERE is_same";
        for (kind, name) in self.all(sql, [], |row| <(String, String)>::try_from(row))? {
            names.entry(kind).or_default().0.push(name);
        }
        let mut found = vec![self.spellings(Entity::MODEL)?, self.spellings(Entity::ROLE)?];
        for (kind, (all, lookalikes)) in names.into_iter().filter(|it| is_indexed(&it.0)) {
            found.push(Spellings { lookalikes, ..self.spellings_around(&kind, all)? });
        }
        Ok(found)
    }

    /// The stored names that `name` or `type:name` may mean, the likeliest first.
    fn spelled(&self, text: &str) -> Result<Vec<Entity>> {
        let own = [Entity::MODEL, Entity::ROLE];
        let kinds = self.vocabulary.types.iter().map(String::as_str).filter(|it| is_indexed(it));
        let typed = text.split_once(':').map(|(kind, name)| (self.vocabulary.current(kind), name));
        let typed = typed.filter(|it| own.contains(&it.0) || is_indexed(it.0));
        let mut found = Vec::new();
        for (kind, name) in
            typed.into_iter().chain(own.into_iter().chain(kinds).map(|it| (it, text)))
        {
            found.extend(self.find_node(kind, name)?.map(|_| Entity::new(kind, name)));
        }
        if !found.is_empty() {
            return Ok(found);
        }
        let sql = "SELECT name FROM nodes WHERE seen IS NOT NULL AND type NOT IN ('value', 'version', 'run') LIMIT 10000";
        let known: Vec<String> = self.all(sql, [], |row| row.get(0))?;
        Err(Error::unknown("name", text, known.iter().map(String::as_str)))
    }

    pub(super) fn rule(&self, kind: &str, one: &str, other: &str, is_same: bool) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO rulings VALUES (?, ?, ?, ?)";
        self.run(sql, (kind, one.min(other), one.max(other), is_same)).map(drop)
    }

    pub fn merge(&self, one: &str, other: &str) -> Result<Aliased> {
        let transaction = self.write()?;
        let (ones, others) = (self.spelled(one)?, self.spelled(other)?);
        let of_one_type =
            ones.iter().find_map(|a| Some((a, others.iter().find(|b| b.kind == a.kind)?)));
        let Some((Entity { kind, name: one }, Entity { name: other, .. })) = of_one_type else {
            let (a, b) = (&ones[0], &others[0]);
            let message = format!("`{}` is a {}, and `{}` is a {}", a.name, a.kind, b.name, b.kind);
            return Err(Error::input(message));
        };
        let spellings = self.spellings_around(kind, vec![one.clone(), other.clone()])?;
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
    pub fn split(&self, text: &str) -> Result<Aliased> {
        let transaction = self.write()?;
        for Entity { kind, name } in self.spelled(text)? {
            let spellings = self.spellings_around(&kind, vec![name.clone()])?;
            let mut others = spellings.group_of(&name);
            others.retain(|it| *it != name);
            let Some(other) = others.first() else { continue };
            others.iter().try_for_each(|other| self.rule(&kind, &name, other, false))?;
            transaction.commit()?;
            return self.aliased(&kind, &[&name, other]);
        }
        Err(Error::input(format!("`{text}` is merged with no other name")))
    }

    fn aliased(&self, kind: &str, names: &[&str]) -> Result<Aliased> {
        let spellings =
            self.spellings_around(kind, names.iter().map(|it| it.to_string()).collect())?;
        let group = |name: &&str| spellings.group_of(name).into_iter().map(String::from).collect();
        Ok(Aliased { kind: kind.into(), names: names.iter().map(group).collect() })
    }
}
