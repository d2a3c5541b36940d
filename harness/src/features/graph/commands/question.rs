//! `roledrift graph why`, `impact` and `show`

use super::opened::Opened;
use crate::command::Ended;
use crate::command::output::Output;
use crate::error::{Error, Result};
use crate::features::graph::migrate;
use crate::features::graph::model::time::Window;
use crate::features::graph::model::{Direction, Said};
use crate::features::graph::store::Question;
use jiff::Timestamp;

/// As many nodes as a person reads, or a diagram holds.
const LISTED: usize = 100;

#[derive(clap::Args)]
struct Bounds {
    /// The most edges to follow in a row
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u32).range(1..=1000))]
    depth: u32,
    /// The most nodes to list; all are counted [default: 100, and all in JSON]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(clap::Args)]
pub struct Why {
    /// An artifact's id, or any node as TYPE:NAME
    id: String,
    #[command(flatten)]
    bounds: Bounds,
}

#[derive(clap::Args)]
pub struct Impact {
    /// ROLE@VERSION, a carrier, a role, a model or an artifact's id; TYPE:NAME where names clash
    #[arg(value_name = "WHAT")]
    start: String,
    /// Start from what it made at or after this: a date, a time, or a length such as 7d
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Start from what it made at or before this
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    #[command(flatten)]
    bounds: Bounds,
}

#[derive(clap::Args)]
pub struct Show {
    /// An artifact's id, or any node as TYPE:NAME
    id: String,
    /// Give its payload under the contract of this major, through the role's adapters
    #[arg(long = "as", value_name = "MAJOR", value_parser = migrate::major)]
    major: Option<u64>,
}

impl Bounds {
    fn question<'a>(&self, direction: Direction, start: &'a str, output: &Output) -> Question<'a> {
        let limit = self.limit.unwrap_or(if output.has_json() { usize::MAX } else { LISTED });
        Question { direction, start, depth: self.depth, limit, window: Window::default() }
    }
}

pub fn why(args: &Why, opened: &Opened, output: &Output) -> Result<Ended> {
    let question = args.bounds.question(Direction::Why, &args.id, output);
    opened.answer_question(Said::Trail(opened.graph.trail(&question)?))
}

pub fn impact(args: &Impact, opened: &Opened, output: &Output) -> Result<Ended> {
    let time = |flag: &str,
                text: &Option<String>,
                read: fn(&str, Timestamp) -> Option<Timestamp>| {
        let read = |text| {
            read(text, Timestamp::now()).ok_or_else(|| {
                Error::input(format!("{flag} `{text}` is not a time"))
                    .remedy("write it as in 2026-05-10, 2026-05-10T14:30:00Z, 90min, 7d or 6months")
            })
        };
        text.as_deref().map(read).transpose()
    };
    let since = time("--since", &args.since, Window::start)?;
    let until = time("--until", &args.until, Window::end)?;
    if since.zip(until).is_some_and(|(since, until)| since > until) {
        return Err(Error::input("--since is later than --until"));
    }
    let question = args.bounds.question(Direction::Impact, &args.start, output);
    let question = Question { window: Window { since, until }, ..question };
    opened.answer_question(Said::Trail(opened.graph.trail(&question)?))
}

pub fn show(args: &Show, opened: &Opened) -> Result<Ended> {
    let shown = match args.major {
        Some(major) => migrate::show_as(opened.project, &opened.graph, &args.id, major)?,
        None => opened.graph.show(&args.id)?,
    };
    opened.answer_question(Said::Shown(shown))
}
