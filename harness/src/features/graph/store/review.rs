//! The review queue: what is ambiguous, and settling it.

use super::facts::{Witness, standings};
use super::identity::{Identity, Node};
use super::spellings::Spellings;
use super::{Graph, time_of};
use crate::error::{Error, Result};
use crate::features::graph::model::policy::{Policy, Standing};
use crate::features::graph::model::{Choice, Entity, Matter, Review};
use crate::role::hash;
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};

/// The id covers the choices, so a number that was read from an older list settles nothing.
fn review(matter: Matter, since: Timestamp, choices: Vec<Choice>) -> Review {
    let values: Vec<&String> = choices.iter().map(|it| &it.value).collect();
    Review { id: hash::short(&(&matter, values))[..10].into(), matter, since, choices }
}

fn node(row: &rusqlite::Row) -> rusqlite::Result<Node> {
    Ok(Node { entity: Entity { kind: row.get(1)?, name: row.get(2)? }, row: row.get(0)? })
}

impl Graph {
    pub fn queue(&self) -> Result<Vec<Review>> {
        let _still = self.snapshot()?;
        self.queue_with(&self.spellings_in_doubt()?)
    }

    pub(super) fn queue_with(&self, doubts: &[Spellings]) -> Result<Vec<Review>> {
        let identity = self.identity()?;
        let mut queue = self.doubtful_aliases(doubts)?;
        queue.extend(self.contested_values(&identity)?);
        queue.extend(self.contested_artifacts(&identity)?);
        Ok(queue)
    }

    fn doubtful_aliases(&self, doubts: &[Spellings]) -> Result<Vec<Review>> {
        let mut queue = Vec::new();
        for spellings in doubts {
            let kind = &spellings.kind;
            for [one, other] in spellings.proposals() {
                let rows = (spellings.rows[one], spellings.rows[other]);
                let seen = self.number("SELECT max(seen) FROM nodes WHERE id IN (?, ?)", rows)?;
                let choice =
                    |value: &str| Choice { value: value.into(), origin: None, rows: Vec::new() };
                let (subject, other) = (Entity::new(kind, one), Entity::new(kind, other));
                let choices = vec![choice("same"), choice("different")];
                queue.push(review(
                    Matter::Alias { subject, other },
                    time_of(seen.unwrap_or(0)),
                    choices,
                ));
            }
        }
        Ok(queue)
    }

    /// A review of rival values, each with the observations for it. It dates from the second's arrival.
    fn rivalry(
        &self,
        matter: Matter,
        rivals: BTreeMap<String, Vec<Witness>>,
    ) -> Result<Option<Review>> {
        let arrival = |all: &Vec<Witness>| all.iter().map(|it| it.seen).min();
        let mut arrivals: Vec<Timestamp> = rivals.values().filter_map(arrival).collect();
        arrivals.sort();
        let Some(&since) = arrivals.get(1) else { return Ok(None) };
        let mut choices = Vec::new();
        for (value, witnesses) in rivals {
            let origin = witnesses.iter().max().map(|it| self.origin(it.row)).transpose()?;
            choices.push(Choice {
                value,
                origin,
                rows: witnesses.iter().map(|it| it.row).collect(),
            });
        }
        Ok(Some(review(matter, since, choices)))
    }

    fn contested_values(&self, identity: &Identity) -> Result<Vec<Review>> {
        let singles = self.vocabulary.predicates.iter().filter(|it| it.1.policy == Policy::Single);
        let names: serde_json::Value = singles.clone().map(|it| it.0.as_str()).collect();
        let stored = self.all(
            "SELECT id, type, name FROM nodes WHERE id IN (SELECT subject FROM observations o WHERE kind > 0 AND kind = 1
             AND EXISTS (SELECT 1 FROM edges WHERE subject = o.subject AND +predicate IN (SELECT value FROM json_each(?))))",
            [names.to_string()],
            node,
        )?;
        let claimed = stored.into_iter().map(|it| self.merged(identity, it));
        let mut queue = Vec::new();
        for subject in claimed.collect::<Result<BTreeSet<_>>>()? {
            for (name, predicate) in singles.clone() {
                let edges = self.edges_from(identity, &subject, name)?;
                let mut rivals: BTreeMap<String, Vec<Witness>> = BTreeMap::new();
                for (edge, standing) in edges.iter().zip(standings(Policy::Single, &edges)) {
                    if standing == Standing::Contested {
                        let object = &edge.other.entity;
                        let is_plain = predicate.object == [object.kind.as_str()];
                        let value = if is_plain { object.name.clone() } else { object.to_string() };
                        rivals.entry(value).or_default().push(edge.by);
                    }
                }
                let matter =
                    Matter::Value { subject: subject.entity.clone(), predicate: name.clone() };
                queue.extend(self.rivalry(matter, rivals)?);
            }
        }
        Ok(queue)
    }

    /// What an artifact is said to be, each with the lines that say so.
    pub(super) fn rivals(
        &self,
        identity: &Identity,
        artifact: i64,
    ) -> Result<BTreeMap<String, Vec<Witness>>> {
        let mut rivals: BTreeMap<String, Vec<Witness>> = BTreeMap::new();
        for witness in self.witnesses(artifact)? {
            let Some(stamp) = witness.stamp.filter(|_| !witness.is_dismissed) else { continue };
            let stamped = self.stamped(identity, stamp)?;
            let model = stamped.model.map(|it| format!(" by {}", it.entity.name));
            let sql = "SELECT lower(hex(substr(hash, 1, 6))), substr(json, 1, 100) FROM payloads WHERE id = ?";
            let payload = self.all(sql, [witness.payload], |row| {
                let (hash, json): (String, String) = row.try_into()?;
                Ok(format!(", payload {hash} {json}"))
            })?;
            let version = stamped.version.entity.name;
            let value = format!("{version}{}{}", model.unwrap_or_default(), payload.concat());
            rivals.entry(value).or_default().push(witness);
        }
        Ok(rivals)
    }

    fn contested_artifacts(&self, identity: &Identity) -> Result<Vec<Review>> {
        let sql =
            "SELECT id, type, name FROM repeated CROSS JOIN nodes ON id = artifact ORDER BY name";
        let mut queue = Vec::new();
        for artifact in self.all(sql, [], node)? {
            let rivals = self.rivals(identity, artifact.row)?;
            queue.extend(self.rivalry(Matter::Artifact { subject: artifact.entity }, rivals)?);
        }
        Ok(queue)
    }

    /// Settles a review for the choice with the value or the number `pick`, and gives that value.
    pub fn settle(&self, id: &str, pick: &str) -> Result<String> {
        let transaction = self.write()?;
        let queue = self.queue()?;
        let unknown = || Error::unknown("review", id, queue.iter().map(|it| it.id.as_str()));
        let review = queue.iter().find(|it| it.id == id).ok_or_else(unknown)?;
        let choices = &review.choices;
        let numbered = pick.parse::<usize>().ok().and_then(|it| choices.get(it.checked_sub(1)?));
        let picked =
            numbered.or_else(|| choices.iter().find(|it| it.value == pick)).ok_or_else(|| {
                Error::input(format!("review {id} has no choice `{pick}`"))
                    .remedy(format!("pick a number from 1 to {}", choices.len()))
            })?;
        let losers: Vec<i64> = match &review.matter {
            Matter::Alias { subject, other } => {
                self.rule(&subject.kind, &subject.name, &other.name, *picked == choices[0])?;
                Vec::new()
            }
            Matter::Artifact { .. } => {
                choices.iter().filter(|it| *it != picked).flat_map(|it| it.rows.clone()).collect()
            }
            // Older values go too, or they would contest an undated one in their turn.
            Matter::Value { subject, predicate } => {
                let identity = self.identity()?;
                let subject = self.resolve(&identity, &subject.to_string())?;
                let edges = self.edges_from(&identity, &subject, predicate)?;
                let kept = edges.iter().find(|it| picked.rows.contains(&it.by.row));
                let others =
                    edges.iter().filter(|it| kept.is_some_and(|kept| kept.other != it.other));
                others.map(|it| it.by.row).collect()
            }
        };
        for row in losers {
            self.run("INSERT OR IGNORE INTO dismissed VALUES (?, ?)", (row, id))?;
        }
        transaction.commit()?;
        Ok(picked.value.clone())
    }

    /// Takes back what settling a review of values or artifacts dismissed.
    pub fn reopen(&self, id: &str) -> Result<()> {
        if self.run("DELETE FROM dismissed WHERE review = ?", [id])? {
            return Ok(());
        }
        Err(Error::input(format!("no settled review of a value or an artifact has the id `{id}`"))
            .remedy("roledrift graph split and roledrift graph merge undo a ruling on two names"))
    }
}
