//! `roledrift graph health`

use super::opened::Opened;
use crate::command::Ended;
use crate::error::Result;
use crate::features::graph::model::Said;

pub fn run(opened: &Opened) -> Result<Ended> {
    let finding = opened.freshness()?.finding();
    let mut run = opened.answer(Said::Health(opened.graph.health()?))?;
    run.findings.extend(finding);
    Ok(run.into())
}
