//! `roledrift verify`

use crate::command::{Context, Ended};
use crate::error::{Error, Result};
use crate::features::rollout::rules::PROMPT_UNVERIFIED;
use crate::features::rollout::verify::verify;
use crate::features::rollout::{releases, retirement};
use crate::gate::{Run, command, quoted};
use crate::project::{limits, text, versions};
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    /// The role. With a version, only that one passes
    #[arg(value_name = "ROLE[@VERSION]")]
    named: String,
    /// The live prompt: a file, or - for stdin
    #[arg(long, value_name = "FILE")]
    prompt: String,
    /// Pass only a version that this environment runs
    #[arg(long = "env", value_name = "NAME")]
    environment: Option<String>,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let project = cx.open_project()?;
    let (role, named) = versions::split(&project, &args.named);
    versions::highest(&project, role)?;
    let recorded = versions::versions(&project, role)?;
    let (mut wanted, what) = match (named, &args.environment) {
        (Some(_), Some(_)) => {
            return Err(Error::input("ROLE@VERSION leaves nothing for --env to choose")
                .remedy("name the role alone"));
        }
        (Some(text), _) => {
            (vec![versions::version(&project, role, text)?], format!("not {role} {text}"))
        }
        (_, Some(name)) => {
            let deployment = releases::deployed(&project, role, name)?;
            let what = format!("not what {name} runs of {role} ({deployment})");
            (deployment.versions().cloned().collect(), what)
        }
        _ => (recorded.clone(), format!("no recorded version of {role}")),
    };
    wanted.sort();
    let live = match args.prompt.as_str() {
        "-" => text::read_stdin(limits::TEXT_BYTES)?,
        file => text::read(Path::new(file), limits::TEXT_BYTES)?,
    };
    let verified = verify(&project, role, &wanted, &live)?;
    let mut findings = retirement::of_prompt(&project, role, &verified.versions)?;
    if let Some(nearest) = &verified.nearest {
        let elsewhere = (wanted != recorded).then(|| verify(&project, role, &recorded, &live));
        let finding = |tail| PROMPT_UNVERIFIED.finding(format!("the prompt is {what}{tail}"));
        let with_prompt =
            |verb| format!("{} --prompt {}", command(verb, role), quoted(&args.prompt));
        findings.push(match elsewhere.transpose()?.and_then(|it| it.version) {
            Some(version) => finding(format!(": it is {version}")),
            None => finding(format!("; the nearest is {nearest}"))
                .next("what it moves:", with_prompt("check"), "")
                .next("intended?", with_prompt("accept"), "gives it a version"),
        });
    }
    Ok(Run { findings, ..Run::answering("verify", verified) }.into())
}
