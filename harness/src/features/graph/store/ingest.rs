//! Adding observations, in batches that are each all there or not there at all.

use super::lines::{self, Chunk, IngestLine, Spool};
use super::resolution::NAMES_AT_ONCE;
use super::{Graph, POLL};
use crate::error::{Error, Result};
use crate::features::graph::model::{Ingested, Observed, ProducerStamp, Reject};
use crate::role::hash;
use jiff::Timestamp;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

/// Batches double from this many lines. A commit rewrites every index page that its batch has
/// touched, so only large ones keep the cost of a line flat as the graph grows.
const FIRST_BATCH: usize = 256;
/// The longest that other writers wait for a batch.
const LONGEST_BATCH: Duration = Duration::from_secs(4);
/// A stream that is silent for this long has its batch committed.
const PAUSE: Duration = Duration::from_millis(50);
const CACHE_KIB: i32 = 100 << 10;
const REJECTS: &str = "rejects";
const REJECTS_LISTED: usize = 1000;
const MOST_CACHED_STAMPS: usize = 4096;

/// What the lines of one batch share.
struct Batch<'a> {
    source: i64,
    source_name: &'a str,
    now: i64,
    stamps: HashMap<ProducerStamp, i64>,
}

impl Graph {
    /// Adds the lines of `stream`, and adds what became of them to `tally`.
    pub fn ingest(
        &self,
        source: &str,
        stream: impl Read + Send + 'static,
        tally: &mut Ingested,
    ) -> Result<()> {
        self.db.pragma_update(None, "cache_size", -CACHE_KIB)?;
        let (chunks, reader) = lines::read(stream, self.vocabulary.clone());
        let mut size = FIRST_BATCH;
        while let Some(first) = chunks.iter().find(|chunk| !chunk.is_empty()) {
            if !self.add_batch(source, first, &chunks, size, tally)? {
                self.resolve_names()?;
            } else {
                size = size.saturating_mul(2);
                if self.nodes_past_mark()? >= NAMES_AT_ONCE {
                    std::thread::sleep(2 * POLL);
                    self.resolve_some()?;
                }
                // A writer that is waiting gets its turn.
                std::thread::sleep(2 * POLL);
            }
        }
        self.resolve_names()?;
        let (spool, ended) = reader.join().expect("reading lines does not panic");
        tally.rejects_files.extend(self.keep_rejects(spool)?);
        ended.map_err(|cause| {
            Error::in_file(Path::new(source), format!("cannot be read to its end: {cause}"))
                .remedy("the lines before that are in the graph, and ingesting them again is safe")
        })
    }

    /// Says whether the batch was full.
    fn add_batch(
        &self,
        source_name: &str,
        first: Chunk,
        rest: &Receiver<Chunk>,
        size: usize,
        tally: &mut Ingested,
    ) -> Result<bool> {
        let transaction = self.write()?;
        self.require_same_vocabulary()?;
        let (source, now) = (self.source_row(source_name)?, Timestamp::now().as_microsecond());
        let mut batch = Batch { source, source_name, now, stamps: HashMap::new() };
        let (started, artifacts_before, mut count) = (Instant::now(), tally.artifacts, 0);
        let mut is_full = false;
        for chunk in [first].into_iter().chain(std::iter::from_fn(|| rest.recv_timeout(PAUSE).ok()))
        {
            count += chunk.len();
            for (number, line) in chunk {
                self.add_line(number, line, &mut batch, tally)?;
            }
            is_full = count >= size || started.elapsed() >= LONGEST_BATCH;
            if is_full {
                break;
            }
        }
        if tally.artifacts > artifacts_before {
            self.set_meta("last_ingested", Timestamp::now().as_microsecond())?;
        }
        transaction.commit()?;
        Ok(is_full)
    }

    fn add_line(
        &self,
        number: u64,
        line: IngestLine,
        batch: &mut Batch,
        tally: &mut Ingested,
    ) -> Result<()> {
        match line {
            IngestLine::Good(observed) => match self.add(&observed, number, batch)? {
                false => tally.known += 1,
                true if observed.is_claim => tally.claims += 1,
                true => tally.artifacts += 1,
            },
            IngestLine::Bad { digest, reason } => {
                self.run("INSERT OR IGNORE INTO rejects VALUES (?)", [&digest[..16]])?;
                tally.rejected += 1;
                if tally.rejects.len() < REJECTS_LISTED {
                    let source = batch.source_name.into();
                    tally.rejects.push(Reject { source, line: number, reason });
                }
            }
        }
        Ok(())
    }

    /// Says whether the observation is new.
    fn add(&self, observed: &Observed, line: u64, batch: &mut Batch) -> Result<bool> {
        let digest = &observed.digest[..];
        let subject = match self.find_node(&observed.subject.kind, &observed.subject.name)? {
            None => self.add_node(&observed.subject)?,
            Some(subject) => {
                let sql = "SELECT 1 FROM observations WHERE subject = ? AND digest = ?";
                if self.number(sql, (subject, digest))?.is_some() {
                    return Ok(false);
                }
                let sql = "SELECT 1 FROM observations WHERE subject = ? AND +kind = 0";
                if !observed.is_claim && self.number(sql, [subject])?.is_some() {
                    self.run("INSERT OR IGNORE INTO repeated VALUES (?)", [subject])?;
                }
                subject
            }
        };
        let stamp = match batch.stamps.get(&observed.stamp) {
            Some(&row) => row,
            None => {
                if batch.stamps.len() >= MOST_CACHED_STAMPS {
                    batch.stamps.clear();
                }
                let row = self.stamp_row(&observed.stamp)?;
                *batch.stamps.entry(observed.stamp.clone()).or_insert(row)
            }
        };
        let payload = observed.payload.as_ref().map(|it| self.payload_row(it)).transpose()?;
        self.run(
            "INSERT INTO observations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                observed.is_claim,
                subject,
                digest,
                stamp,
                observed.at.map_or(batch.now, |at| at.as_microsecond()),
                observed.at.is_some(),
                batch.now,
                batch.source,
                line.cast_signed(),
                self.vocabulary.extension.version,
                payload,
                &observed.body,
            ),
        )?;
        let observation = self.db.last_insert_rowid();
        for (predicate, object) in &observed.edges {
            self.add_edge(subject, predicate, self.node_row(object)?, observation)?;
        }
        Ok(true)
    }

    /// The folder of rejected lines, while it holds a file.
    pub fn rejects(&self) -> Option<std::path::PathBuf> {
        let dir = self.path.with_file_name(REJECTS);
        std::fs::read_dir(&dir).ok()?.next().map(|_| dir)
    }

    /// The file is named by its content, so no run overwrites another's, and a rerun adds none.
    fn keep_rejects(&self, spool: Spool) -> Result<Option<String>> {
        let dir = self.path.with_file_name(REJECTS);
        let keep = || -> io::Result<Option<String>> {
            let Some((mut lines, digest)) = spool.finish()? else { return Ok(None) };
            let path = dir.join(format!("{}.jsonl", &hash::of_bytes(digest)[..12]));
            std::fs::create_dir_all(&dir)?;
            let mut draft = tempfile::NamedTempFile::new_in(&dir)?;
            io::copy(&mut lines, &mut draft)?;
            draft.persist(&path)?;
            Ok(Some(path.display().to_string()))
        };
        keep().map_err(|cause| Error::writing(&dir, cause))
    }
}
