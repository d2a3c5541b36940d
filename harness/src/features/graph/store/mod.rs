//! The provenance graph, in SQLite.
//!
//! Observations are only ever added. What stands, which names are one and what waits for review
//! are worked out from them on reading, by the rules in [`super::model`].

mod artifacts;
mod facts;
mod health;
mod identity;
mod ingest;
mod lines;
mod migrate;
mod project;
mod resolution;
mod review;
mod rows;
mod spellings;
mod stamps;
mod vocabulary;
mod walk;

pub use project::{ProjectFact, ProjectFacts};
pub use walk::Question;

use super::model::vocabulary::{Extension, Vocabulary};
use crate::error::{Error, Result};
use crate::store::{PRIVATE, check_format, private_dir};
use jiff::Timestamp;
use rusqlite::types::{FromSql, ToSql};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Transaction, TransactionBehavior};
use std::path::{Path, PathBuf};
use std::time::Duration;

const FORMAT: u32 = 1;
/// "rdgr", which tells our database from any other.
const APPLICATION_ID: i32 = 0x7264_6772;
const POLL: Duration = Duration::from_millis(2);
/// How long a writer waits for its turn.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Graph {
    db: Connection,
    path: PathBuf,
    vocabulary: Vocabulary,
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Error {
        match cause.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Error::input(format!("the graph is damaged: {cause}"))
                    .remedy("restore its file, or move it aside and ingest the artifacts again")
            }
            _ => Error::unfinished(format!("cannot use the graph: {cause}")),
        }
    }
}

/// SQLite's own handler polls too seldom to get a turn between another writer's batches.
fn wait_for_turn(tries: i32) -> bool {
    std::thread::sleep(POLL);
    POLL * tries.unsigned_abs() < PATIENCE
}

fn time_of(microseconds: i64) -> Timestamp {
    Timestamp::from_microsecond(microseconds).unwrap_or_default()
}

impl Graph {
    fn file(root: &Path, configured: Option<&Path>) -> PathBuf {
        root.join(configured.map_or_else(|| Path::new(PRIVATE).join("graph.db"), Path::to_owned))
    }

    /// The graph as it is, or `None` where there is none. It knows only the built-in vocabulary.
    pub fn existing(root: &Path, configured: Option<&Path>) -> Result<Option<Graph>> {
        Graph::file(root, configured).exists().then(|| Graph::open(root, configured)).transpose()
    }

    /// The graph, made if need be.
    pub fn open(root: &Path, configured: Option<&Path>) -> Result<Graph> {
        let path = Graph::file(root, configured);
        if path.is_dir() {
            return Err(Error::in_file(&path, "is a folder")
                .remedy("`path` under [graph] names the database's file"));
        }
        if path.starts_with(root.join(PRIVATE)) {
            private_dir(root, "")?;
        }
        if let Some(dir) = path.parent() {
            std::fs::create_dir_all(dir).map_err(|cause| Error::writing(dir, cause))?;
        }
        // A relative path could pass for a URI, or for `:memory:`.
        let whole = std::path::absolute(&path).map_err(|cause| Error::in_file(&path, cause))?;
        let mut db = Connection::open(whole)?;
        db.busy_handler(Some(wait_for_turn))?;
        db.set_prepared_statement_cache_capacity(64);
        let graph = Graph { db, path, vocabulary: Vocabulary::with(Extension::default()) };
        if !graph.is_made()? {
            graph.make()?;
        }
        graph.db.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(graph)
    }

    /// Refuses what is not a graph of a known format, before anything is written.
    fn is_made(&self) -> Result<bool> {
        let foreign = || {
            Error::in_file(&self.path, "is not a graph of roledrift")
                .remedy("move it aside, or name another file with `path` under [graph]")
        };
        let header = self.db.query_row(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| Ok((row.get::<_, i32>(0)?, row.get::<_, i64>(1)?, row.get::<_, i64>(2)?)),
        );
        match header {
            Ok((0, 0, 0)) => Ok(false),
            Ok((APPLICATION_ID, format, _)) => {
                check_format(&self.path, format.unsigned_abs(), FORMAT).map(|()| true)
            }
            Err(cause) if cause.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
                Err(cause.into())
            }
            _ => Err(foreign()),
        }
    }

    fn make(&self) -> Result<()> {
        // This one statement fails at once, rather than wait, while another process is at it too.
        let mut tries = 0;
        while let Err(cause) = self.db.pragma_update(None, "journal_mode", "WAL") {
            tries += 1;
            if cause.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || !wait_for_turn(tries) {
                return Err(cause.into());
            }
        }
        let transaction = self.write()?;
        if !self.is_made()? {
            std::fs::remove_file(self.questions_file()).ok();
            self.db.execute_batch(include_str!("schema.sql"))?;
            self.db.pragma_update(None, "application_id", APPLICATION_ID)?;
            self.db.pragma_update(None, "user_version", FORMAT)?;
        }
        Ok(transaction.commit()?)
    }

    /// Takes the one writer's turn.
    fn write(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?)
    }

    /// Reads one snapshot of the graph, for an answer that takes several queries.
    fn snapshot(&self) -> Result<Option<Transaction<'_>>> {
        Ok(self.db.is_autocommit().then(|| self.db.unchecked_transaction()).transpose()?)
    }

    fn meta<T: FromSql>(&self, key: &str) -> Result<Option<T>> {
        let mut select = self.db.prepare_cached("SELECT value FROM meta WHERE key = ?")?;
        Ok(select.query_row([key], |row| row.get(0)).optional()?)
    }

    fn set_meta(&self, key: &str, value: impl ToSql) -> Result<()> {
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value)).map(drop)
    }

    /// Runs a statement, and says whether it changed a row.
    fn run(&self, sql: &str, params: impl rusqlite::Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.execute(params)? > 0)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    /// The number in a query's first row, if it has one.
    fn number(&self, sql: &str, params: impl rusqlite::Params) -> Result<Option<i64>> {
        let mut select = self.db.prepare_cached(sql)?;
        Ok(select.query_row(params, |row| row.get(0)).optional()?.flatten())
    }
}
