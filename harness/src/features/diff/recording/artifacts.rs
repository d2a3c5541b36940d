//! Stamped artifacts as rows of a recording: each key of the stamp is a column, and the payload is the reply.

use crate::error::{Result, suggest};
use crate::project::table::{Cell, Row};
use crate::role::hash;
use std::collections::{BTreeSet, HashSet};

/// What one file's artifacts have shown so far.
#[derive(Default)]
pub struct Artifacts<'a> {
    /// The role to compare. Without it, a file must hold one, a pipeline's steps aside.
    asked: Option<&'a str>,
    roles: BTreeSet<String>,
    seen: HashSet<u64>,
}

impl<'a> Artifacts<'a> {
    pub fn of(asked: Option<&'a str>) -> Self {
        Artifacts { asked, ..Artifacts::default() }
    }

    /// Any other row comes back as it is. `None` for an artifact that is not to be counted.
    pub fn flatten(&mut self, mut row: Row) -> Result<Option<Row>> {
        let Some(Cell::Map { entries: stamp, .. }) = row.cell("produced_by").cloned() else {
            return Ok(Some(row));
        };
        // What a person approved, and may have edited, is no sample of the role.
        let is_approved = row.cell("approved").is_some_and(|it| it.text() == "true");
        if row.filled("step").is_some() && (self.asked.is_none() || is_approved) {
            return Ok(None);
        }
        let role = stamp.iter().find(|(key, _)| key == "role").map(|(_, name)| name.text());
        let role = role.unwrap_or_default().into_owned();
        let is_other = self.asked.is_some_and(|asked| asked != role);
        self.roles.insert(role);
        if self.asked.is_none() && self.roles.len() > 1 {
            return Err(row
                .error("these are artifacts of several roles, which are never pooled")
                .remedy(format!("choose one with --role NAME ({})", self.known(""))));
        }
        // A log that was shipped twice holds no more evidence.
        let identity = ["id", "task", "at", "produced_by"].map(|it| row.cell(it).map(Cell::text));
        let is_copy =
            identity[0].is_some() && !self.seen.insert(hash::number(format!("{identity:?}")));
        if is_other || is_copy {
            return Ok(None);
        }
        let stated = match row.cell("payload") {
            Some(Cell::Map { entries, .. }) => entries.iter().find(|(key, _)| key == "verdict"),
            _ => None,
        };
        let stated = stated.map(|(_, verdict)| ("verdict".to_owned(), verdict.clone()));
        let reply = row.cell("text").or(row.cell("payload")).map(|it| ("reply".into(), it.clone()));
        // An artifact is an answer, even an empty one.
        let no_error = ("error".to_owned(), Cell::Empty);
        for (name, cell) in stamp.into_iter().chain(stated).chain(reply).chain([no_error]) {
            if row.cell(&name).is_none() {
                row.cells.push((name.into(), cell));
            }
        }
        Ok(Some(row))
    }

    /// The role that was asked for and never met, with advice.
    pub fn missing(&self) -> Option<(&str, String)> {
        let asked = self.asked.filter(|asked| !self.roles.contains(*asked))?;
        Some((asked, self.known(asked)))
    }

    fn known(&self, near: &str) -> String {
        suggest(near, self.roles.iter().map(String::as_str))
    }
}
