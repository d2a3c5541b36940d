//! The steps of a check, for the command, its shards and the library.

use super::base::Base;
use super::cases::{Check, Replayed};
use super::trial::Scope;
use crate::command::sharding::hand_over;
use crate::command::{Hooks, Stage};
use crate::error::{Error, Result};
use crate::gate::{ExitPolicy, Run, Slice};
use crate::project::Project;
use crate::replay::{Engine, Loaded};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SequenceOptions {
    /// A git branch or commit to check against too.
    pub base: Option<String>,
    /// Replay even a role whose accepted evidence stands.
    pub replay: bool,
    /// The samples a task that an undecided check goes on to.
    #[serde(default)]
    pub samples: Option<u32>,
}

/// Where the replays come from.
pub enum Replays {
    Draw,
    /// Draws one part, and hands it over to `merge`.
    DrawShard(Slice),
    Merged(Vec<Replayed>),
}

pub async fn check(
    engine: &Engine<'_>,
    hooks: &Hooks,
    mut roles: Vec<Loaded>,
    options: &SequenceOptions,
    replays: Replays,
) -> Result<Run> {
    let project: &Project = engine.project;
    let mut review = hooks.review(Stage::Check, project, &roles)?;
    let base = options.base.as_ref().map(|it| Base::read(project, it, &mut roles)).transpose()?;
    for finding in base.iter().flat_map(|base| &base.findings) {
        // It may be one that was found without the base, at a higher level.
        review.findings.retain(|it| it.message != finding.message);
        review.findings.push(finding.clone());
    }
    base.iter().for_each(|base| engine.set_base(&base.checkout.root));
    let scope = if options.replay { Scope::All } else { Scope::Unknown };
    let check = Check::new(&roles, base.as_ref(), scope)?;
    let run = |results| Run { policy: ExitPolicy::GATE, ..Run::new("check", results) };
    let results = match replays {
        Replays::Draw => check.judge(check.replay(engine, Slice::WHOLE, options.samples).await?),
        Replays::DrawShard(slice) => {
            let replayed = check.replay(engine, slice, options.samples).await?;
            let parts = replayed.iter().map(|it| json!(it)).collect();
            let mut results = check.judge(replayed);
            results.retain(|result| !result.needs_replay);
            // The branch may move on before the shards are merged.
            let base = base.as_ref().map(|base| base.checkout.commit.clone());
            return hand_over(
                project,
                &roles,
                slice,
                (SequenceOptions { base, ..*options }, parts),
                run(results),
            );
        }
        Replays::Merged(replayed) => {
            let results = check.judge(replayed);
            if let Some(it) = results.iter().find(|result| result.needs_replay) {
                return Err(Error::input(format!(
                    "no shard replayed {} on {}",
                    it.role, it.carrier
                )));
            }
            results
        }
    };
    Ok(review.add_to(run(results)))
}
