//! `roledrift graph review`, `merge` and `split`

use super::opened::Opened;
use crate::command::Ended;
use crate::error::Result;
use crate::features::graph::model::Said;

#[derive(clap::Args)]
pub struct Args {
    /// The review to settle [default: list them all]
    #[arg(requires = "action")]
    id: Option<String>,
    /// The number of the choice that stands
    #[arg(long, value_name = "CHOICE", group = "action", requires = "id")]
    pick: Option<String>,
    /// Take back how it was settled
    #[arg(long, group = "action", requires = "id")]
    reopen: bool,
}

#[derive(clap::Args)]
pub struct MergeArgs {
    /// A name, or TYPE:NAME
    name: String,
    /// Another name of the same
    other: String,
}

#[derive(clap::Args)]
pub struct SplitArgs {
    /// A name or TYPE:NAME, spelled as it came in
    name: String,
}

pub fn run(args: &Args, opened: &Opened) -> Result<Ended> {
    opened.graph.resolve_names()?;
    let done = match (&args.id, &args.pick) {
        (Some(id), Some(pick)) => Some(format!("settled {id}: {}", opened.graph.settle(id, pick)?)),
        (Some(id), None) => Some(opened.graph.reopen(id).map(|()| format!("reopened {id}"))?),
        (None, _) => None,
    };
    let review = opened.graph.queue()?;
    let next = review.first().map(|it| format!("next: roledrift graph review {} --pick N", it.id));
    let mut run = opened.answer(Said::Queue { review })?;
    run.notes.extend(done.into_iter().chain(next));
    Ok(run.into())
}

pub fn merge(args: &MergeArgs, opened: &Opened) -> Result<Ended> {
    opened.graph.resolve_names()?;
    opened.answer(Said::Aliased(opened.graph.merge(&args.name, &args.other)?)).map(Ended::from)
}

pub fn split(args: &SplitArgs, opened: &Opened) -> Result<Ended> {
    opened.graph.resolve_names()?;
    opened.answer(Said::Aliased(opened.graph.split(&args.name)?)).map(Ended::from)
}
