//! Payloads under other contracts, kept in `migrated` beside the observations, which never change.

use super::{Graph, POLL, time_of};
use crate::error::{Error, Result};
use crate::features::graph::model::migration::{Migrated, Migration};
use crate::features::graph::model::{Entity, Exact, Payload};
use crate::gate::adapter::Route;
use jiff::Timestamp;
use semver::Version;
use serde_json::value::RawValue;

const BATCH: usize = 1000;

/// An artifact's payload as it came in, and who made it.
pub struct Original {
    pub role: String,
    pub version: Version,
    pub payload: Option<String>,
}

/// An observation of an artifact, in the order of the index on its stamp.
struct ObservationRow {
    time: i64,
    id: i64,
    artifact: i64,

    is_migrated: bool,
}

impl Graph {
    /// The versions of `role` that stored artifacts may be stamped with.
    pub fn stamped_versions(&self, role: &str) -> Result<std::collections::BTreeSet<Version>> {
        Ok(self.stamps_of(role)?.into_iter().map(|(_, version)| version).collect())
    }

    /// Migrates the artifacts of one version, in batches that are each all there or not there at all.
    /// With no route, each artifact that is still to do fails for that reason.
    pub fn migrate(
        &self,
        version: &Version,
        route: Result<&Route, &str>,
        tally: &mut Migration,
    ) -> Result<()> {
        for (stamp, _) in self.stamps_of(&tally.role)?.into_iter().filter(|it| it.1 == *version) {
            let mut after = (i64::MIN, 0);
            loop {
                let transaction = self.write()?;
                if let Ok(route) = route {
                    self.forget_other_routes(stamp, tally.to, route)?;
                }
                let rows = self.rows_after(stamp, tally.to, after)?;
                for row in &rows {
                    if row.is_migrated {
                        tally.already += 1;
                    } else if let Err(why) = self.migrate_row(row, route, tally.to)? {
                        let sql = "SELECT name FROM nodes WHERE id = ?";
                        let id =
                            self.all(sql, [row.artifact], |row| row.get::<_, String>(0))?.concat();
                        tally.fail(version, id, why);
                    } else {
                        tally.migrated += 1;
                    }
                }
                transaction.commit()?;
                let Some(last) = rows.last() else { break };
                after = (last.time, last.id);
                // A writer that is waiting gets its turn.
                std::thread::sleep(2 * POLL);
            }
        }
        Ok(())
    }

    /// What an adapter made before it was edited is made again.
    fn forget_other_routes(&self, stamp: i64, major: u64, route: &Route) -> Result<()> {
        let key = format!("route of stamp {stamp} to {major}");
        if self.meta::<String>(&key)?.as_ref() == Some(&route.hash) {
            return Ok(());
        }
        self.run(
            "DELETE FROM migrated WHERE (artifact, major, observation) IN
             (SELECT subject, ?, id FROM observations WHERE kind = 0 AND stamp = ?)",
            (major.cast_signed(), stamp),
        )?;
        self.set_meta(&key, &route.hash)
    }

    fn rows_after(
        &self,
        stamp: i64,
        major: u64,
        (time, id): (i64, i64),
    ) -> Result<Vec<ObservationRow>> {
        // Two ranges, since a whole ingested batch may share one time, and SQLite would seek by time alone.
        let ranges = [
            "o.time = ?3 AND o.id > ?4 ORDER BY o.id",
            "o.time > ?3 AND ?4 >= 0 ORDER BY o.time, o.id",
        ];
        let mut rows = Vec::new();
        for range in ranges {
            let sql = format!(
                "SELECT o.time, o.id, o.subject, EXISTS (SELECT 1 FROM migrated
                     WHERE artifact = o.subject AND major = ?2 AND observation = o.id)
                 FROM observations o INDEXED BY artifacts_by_stamp WHERE o.kind = 0 AND o.stamp = ?1
                 AND o.id NOT IN (SELECT observation FROM dismissed) AND {range} LIMIT ?5"
            );
            let room = (BATCH - rows.len()) as i64;
            rows.extend(self.all(&sql, (stamp, major.cast_signed(), time, id, room), |row| {
                let (time, id, artifact) = (row.get(0)?, row.get(1)?, row.get(2)?);
                Ok(ObservationRow { time, id, artifact, is_migrated: row.get(3)? })
            })?);
        }
        Ok(rows)
    }

    /// As its producer gave it, also where `run` has adapted it.
    fn payload_text(&self, observation: i64) -> Result<Option<String>> {
        let sql = "SELECT iif(body ->> '$.produced_by.adapted_to' IS NULL, p.json, body -> '$.original.payload')
                   FROM observations o LEFT JOIN payloads p ON p.id = o.payload WHERE o.id = ?";
        Ok(self.all(sql, [observation], |row| row.get(0))?.pop().flatten())
    }

    fn migrate_row(
        &self,
        row: &ObservationRow,
        route: Result<&Route, &str>,
        major: u64,
    ) -> Result<Result<(), String>> {
        let original = self.payload_text(row.id)?;
        let converted = || {
            let text =
                route?.apply(original.as_deref().ok_or("it was ingested with no payload")?)?;
            RawValue::from_string(text).and_then(|it| Payload::of(&it)).map_err(|it| it.to_string())
        };
        let payload = match converted() {
            Ok(payload) => self.payload_row(&payload)?,
            Err(why) => return Ok(Err(why)),
        };
        let values =
            (row.artifact, major.cast_signed(), row.id, payload, Timestamp::now().as_microsecond());
        self.run("INSERT INTO migrated VALUES (?, ?, ?, ?, ?)", values).map(|_| Ok(()))
    }

    pub(super) fn migrated(&self, artifact: i64, observation: i64) -> Result<Vec<Migrated>> {
        let sql =
            "SELECT m.major, m.time, p.json FROM migrated m JOIN payloads p ON p.id = m.payload
                   WHERE m.artifact = ? AND m.observation = ? ORDER BY m.major";
        self.all(sql, (artifact, observation), |row| {
            Ok(Migrated {
                major: row.get::<_, i64>(0)?.cast_unsigned(),
                at: time_of(row.get(1)?),
                payload: Exact(row.get(2)?),
            })
        })
    }

    /// Of the observation that [`Graph::show`] prints.
    pub fn original(&self, name: &str) -> Result<Original> {
        let _still = self.snapshot()?;
        let identity = self.identity()?;
        let node = self.resolve(&identity, name)?;
        let none =
            || Error::input(format!("`{name}` is not an ingested artifact, so it has no contract"));
        let latest =
            self.witnesses(node.row)?.into_iter().rfind(|it| !it.is_dismissed).ok_or_else(none)?;
        let stamped = self.stamped(&identity, latest.stamp.ok_or_else(none)?)?.version.entity;
        let (role, version) = Entity::split_version(&stamped.name).ok_or_else(none)?;
        Ok(Original { role: role.into(), version, payload: self.payload_text(latest.row)? })
    }
}
