//! A project's graph, ready to answer.

use crate::command::Ended;
use crate::error::Result;
use crate::features::graph::model::{Freshness, GraphAnswer, Said};
use crate::features::graph::settings;
use crate::features::graph::store::Graph;
use crate::gate::Run;
use crate::project::Project;

pub struct Opened<'a> {
    pub project: &'a Project,
    pub graph: Graph,
}

impl Opened<'_> {
    pub fn freshness(&self) -> Result<Freshness> {
        self.graph.freshness(settings::of(self.project)?.stale_after)
    }

    /// Every answer states its freshness.
    pub fn answer(&self, said: Said) -> Result<Run> {
        let answer = GraphAnswer { said, freshness: self.freshness()? };
        Ok(Run::answering("graph", answer))
    }

    /// As [`Opened::answer`], and counted for `graph health`.
    pub fn answer_question(&self, said: Said) -> Result<Ended> {
        self.graph.count_question(&self.freshness()?);
        self.answer(said).map(Ended::from)
    }
}
