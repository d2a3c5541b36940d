//! Stored artifacts: writing them back out, and those of one role.

use super::{Graph, time_of};
use crate::command::StoredArtifact;
use crate::error::{Error, Result};
use crate::features::graph::model::{Entity, Exact};
use jiff::Timestamp;
use rusqlite::Row;
use semver::Version;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

/// The line that a row of a body and a payload came from.
fn line(row: &Row) -> rusqlite::Result<String> {
    let mut line: String = row.get(0)?;
    if let Some(payload) = row.get_ref(1)?.as_str_or_null()? {
        line.pop();
        line.extend([",\"payload\":", payload, "}"]);
    }
    Ok(line)
}

/// Lines are exported in the order of their arrival, so an earlier export starts every later one.
fn goes_on_from(new: &Path, old: &Path) -> io::Result<bool> {
    let lines = |path| File::open(path).map(|it| BufReader::new(it).split(b'\n'));
    let mut new = lines(new)?;
    for line in lines(old)? {
        if new.next().transpose()?.as_deref() != Some(line?.trim_ascii_end()) {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Graph {
    /// Writes every ingested artifact and claim as a line, and counts them.
    pub fn export(&self, out: &mut dyn Write) -> Result<io::Result<u64>> {
        let mut select = self.db.prepare(
            "SELECT o.body, p.json FROM observations o LEFT JOIN payloads p ON p.id = o.payload
             WHERE o.body IS NOT NULL ORDER BY o.id",
        )?;
        let mut count = 0;
        for line in select.query_map([], line)? {
            if let Err(cause) = writeln!(out, "{}", line?) {
                return Ok(Err(cause));
            }
            count += 1;
        }
        Ok(out.flush().map(|()| count))
    }

    pub(super) fn fields(&self, observation: i64) -> Result<BTreeMap<String, Exact>> {
        let sql = "SELECT o.body, p.json FROM observations o
                   LEFT JOIN payloads p ON p.id = o.payload WHERE o.id = ?";
        let line = self.db.prepare_cached(sql)?.query_row([observation], line)?;
        Exact::fields_of(&line)
            .map_err(|cause| Error::in_file(&self.path, format!("holds a damaged line: {cause}")))
    }

    /// Replaces `file` only with a whole export, and only if that loses none of its lines.
    pub fn export_to(&self, file: &Path) -> Result<u64> {
        if file.canonicalize().ok() == self.path.canonicalize().ok() {
            return Err(Error::in_file(file, "is the graph itself").remedy("name another file"));
        } else if file.exists() && !file.is_file() {
            return Err(
                Error::in_file(file, "is not a plain file").remedy("name one, or use stdout")
            );
        } else if file.extension().is_some_and(|it| it.eq_ignore_ascii_case("gz")) {
            return Err(Error::in_file(file, "would not be compressed")
                .remedy("pipe roledrift graph export into gzip"));
        }
        let failed = |cause: io::Error| Error::writing(file, cause);
        let path = file.canonicalize().or_else(|_| std::path::absolute(file)).map_err(failed)?;
        let dir = path.parent().unwrap_or(&path);
        let draft =
            tempfile::Builder::new().make_in(dir, |it| File::create_new(it)).map_err(failed)?;
        let count = self.export(&mut BufWriter::new(draft.as_file()))?.map_err(failed)?;
        if path.exists() && !goes_on_from(draft.path(), &path).map_err(failed)? {
            return Err(Error::in_file(file, "holds what this export lacks")
                .remedy("name another file, or remove it first"));
        }
        draft.as_file().sync_all().map_err(failed)?;
        draft.persist(&path).map(|_| count).map_err(|it| failed(it.error))
    }

    /// The rows of the stamps that name `role` or an alias of it, each with its version.
    pub(super) fn stamps_of(&self, role: &str) -> Result<Vec<(i64, Version)>> {
        let identity = self.identity()?;
        let Some(role) = identity.named(Entity::ROLE, role) else { return Ok(Vec::new()) };
        let mut stamps = Vec::new();
        for node in identity.versions_of(&role.entity.name) {
            let Some((_, version)) = Entity::split_version(&node.entity.name) else { continue };
            for spelling in identity.spellings(&node) {
                let sql = "SELECT id FROM stamps WHERE version = ?";
                stamps.extend(
                    self.all(sql, [spelling.row], |row| Ok((row.get(0)?, version.clone())))?,
                );
            }
        }
        Ok(stamps)
    }

    /// Visits each artifact of `role@version` that no review has dismissed, holding none in memory.
    pub fn each_artifact(
        &self,
        role: &str,
        version: &Version,
        mut visit: impl FnMut(StoredArtifact),
    ) -> Result<()> {
        let _still = self.snapshot()?;
        let mut select = self.db.prepare(
            "SELECT n.name, o.time, (SELECT group_concat(major, ' ' ORDER BY major) FROM migrated
                                     WHERE artifact = o.subject AND observation = o.id)
             FROM observations o CROSS JOIN nodes n ON n.id = o.subject
             WHERE o.kind = 0 AND o.stamp = ? AND o.id NOT IN (SELECT observation FROM dismissed)",
        )?;
        for (stamp, _) in self.stamps_of(role)?.iter().filter(|it| it.1 == *version) {
            let mut rows = select.query([stamp])?;
            while let Some(row) = rows.next()? {
                let majors = row.get::<_, Option<String>>(2)?.unwrap_or_default();
                let migrated_to = majors.split(' ').filter_map(|it| it.parse().ok()).collect();
                visit(StoredArtifact { id: row.get(0)?, at: time_of(row.get(1)?), migrated_to });
            }
        }
        Ok(())
    }

    /// How many artifacts any version of `role` has made at or after `since`.
    pub fn count_since(&self, role: &str, since: Timestamp) -> Result<u64> {
        let _still = self.snapshot()?;
        let stamps: Vec<i64> = self.stamps_of(role)?.into_iter().map(|it| it.0).collect();
        let count = self.number(
            "SELECT count(DISTINCT subject) FROM observations
             WHERE kind = 0 AND stamp IN (SELECT value FROM json_each(?)) AND time >= ?
             AND id NOT IN (SELECT observation FROM dismissed)",
            (Value::from(stamps).to_string(), since.as_microsecond()),
        )?;
        Ok(count.unwrap_or(0).unsigned_abs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::graph::model::{Ingested, time};
    use serde_json::json;

    #[test]
    fn a_roles_artifacts_are_found_under_its_aliases_with_their_times_and_migrations() {
        let folder = tempfile::tempdir().unwrap();
        assert!(Graph::existing(folder.path(), None).unwrap().is_none());
        let graph = Graph::open(folder.path(), None).unwrap();
        let made =
            [("a", "r", "1.0.0"), ("b", "R", "1.0.0"), ("c", "r", "2.0.0"), ("d", "s", "1.0.0")];
        let line = |((id, role, version), day)| {
            let stamp = json!({"role": role, "impl_version": version});
            format!(
                "{}\n",
                json!({"id": id, "produced_by": stamp, "at": format!("2026-03-0{day}")})
            )
        };
        let lines: String = made.into_iter().zip(1..).map(line).collect();
        graph.ingest("in", io::Cursor::new(lines), &mut Ingested::default()).unwrap();
        let migrate =
            "INSERT INTO migrated SELECT subject, 2, id, 0, 0 FROM observations WHERE line = 2";
        graph.run(migrate, []).unwrap();

        let day = |day: u32| time::parse(&format!("2026-03-0{day}")).unwrap();
        let mut found = Vec::new();
        let visit = |it: StoredArtifact| found.push((it.id, it.at, it.migrated_to));
        graph.each_artifact("r", &Version::new(1, 0, 0), visit).unwrap();
        found.sort();
        assert_eq!(found, [("a".into(), day(1), vec![]), ("b".into(), day(2), vec![2])]);
        assert_eq!([1, 2, 4].map(|it| graph.count_since("r", day(it)).unwrap()), [3, 2, 0]);
        assert_eq!(graph.count_since("unknown", day(1)), Ok(0));
    }
}
