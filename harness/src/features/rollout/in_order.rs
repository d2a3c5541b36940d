//! Writes artifacts in the order of their tasks, each as soon as that allows.

use super::serve::Sink;
use crate::error::{Error, Result};
use crate::role::Artifact;
use crate::store::Waiting;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

pub struct InOrder(RefCell<Queue>);

struct Queue {
    out: Box<dyn Write>,
    /// The first task that is not closed.
    turn: usize,
    buffered: BTreeMap<usize, Vec<Artifact>>,
    /// A copy of `buffered` on disk.
    waiting: Waiting,
    closed: BTreeSet<usize>,
    has_any: bool,
    /// Once a write has failed, every task fails, so that no more is paid for.
    broken: Option<Error>,
}

impl InOrder {
    /// `left_over` is what it takes from a killed run's `waiting`, and is written first.
    pub fn new(out: Box<dyn Write>, waiting: Waiting, left_over: &[Artifact]) -> Result<Self> {
        let (buffered, closed) = Default::default();
        let has_any = !left_over.is_empty();
        let mut queue = Queue { out, turn: 0, buffered, waiting, closed, has_any, broken: None };
        left_over.iter().try_for_each(|it| queue.write(it))?;
        queue.waiting.clear();
        Ok(InOrder(queue.into()))
    }

    pub fn has_any(&self) -> bool {
        self.0.borrow().has_any
    }

    /// Writes what waited for a task that was interrupted.
    pub fn flush(self) -> Result<()> {
        let mut state = self.0.into_inner();
        std::mem::take(&mut state.buffered)
            .values()
            .flatten()
            .try_for_each(|it| state.write(it))?;
        if state.broken.is_none() {
            state.waiting.clear();
        }
        Ok(())
    }
}

fn line(artifact: &Artifact) -> String {
    serde_json::to_string(artifact).expect("an artifact is valid JSON") + "\n"
}

impl Queue {
    fn write(&mut self, artifact: &Artifact) -> Result<()> {
        let line = line(artifact);
        // One write a line, so that runs which add to the same file do not mix theirs.
        if self.broken.is_none()
            && let Err(cause) = self.out.write_all(line.as_bytes()).and_then(|()| self.out.flush())
        {
            self.broken = Some(Error::unfinished(format!("cannot write an artifact: {cause}")));
        }
        self.broken.clone().map_or(Ok(()), Err)
    }

    fn catch_up(&mut self) -> Result<()> {
        loop {
            let due = self.buffered.remove(&self.turn).unwrap_or_default();
            due.iter().try_for_each(|artifact| self.write(artifact))?;
            if !self.closed.remove(&self.turn) {
                return self.broken.clone().map_or(Ok(()), Err);
            }
            self.turn += 1;
        }
    }
}

impl Sink for InOrder {
    fn put(&self, at: usize, artifact: Artifact) -> Result<()> {
        let mut state = self.0.borrow_mut();
        state.has_any = true;
        if at != state.turn || state.broken.is_some() {
            state.waiting.add(&line(&artifact));
        }
        state.buffered.entry(at).or_default().push(artifact);
        state.catch_up()
    }

    fn close(&self, at: usize) -> Result<()> {
        let mut state = self.0.borrow_mut();
        state.closed.insert(at);
        state.catch_up()
    }
}
