//! `roledrift compat`

use super::readers::Readers;
use crate::command::{Context, Ended};
use crate::error::{Error, Result};
use crate::gate::Run;
use crate::project::CONFIG;
use crate::replay::cores;

#[derive(clap::Args)]
pub struct Args {
    /// Roles to look at [default: all that have a consumer or an adapter]
    #[arg(value_name = "ROLE")]
    roles: Vec<String>,
    /// Look at this consumer alone
    #[arg(long, value_name = "NAME")]
    consumer: Option<String>,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let mut readers = Readers::of(&project)?;
    if let Some(name) = &args.consumer {
        let known = readers.names();
        if !known.contains(name) {
            return Err(Error::unknown("consumer", name, known.iter().map(String::as_str)));
        }
        readers.keep_only(name);
    }
    let mut names = project.select(&args.roles)?;
    names.retain(|name| readers.read(name) || (args.consumer.is_none() && readers.concern(name)));
    let matrices = cores::map(&names, |name| readers.matrix(&project.role(name)?))?;
    if matrices.is_empty() {
        let roles = if args.roles.is_empty() { "a role".into() } else { args.roles.join(" or ") };
        return Err(Error::input(format!(
            "no consumer reads {roles}, so there is nothing to check"
        ))
        .remedy(format!(
            "declare one under [consumers.NAME] in {CONFIG}; docs/reference/contracts.md shows how"
        )));
    }
    let mut findings: Vec<_> = matrices.iter().flat_map(|matrix| matrix.findings()).collect();
    findings
        .iter_mut()
        .for_each(|it| it.next.retain(|advice| advice.subcommand() != Some("compat")));
    Ok(Run { findings, ..Run::answering("compat", matrices) }.into())
}
