//! `meaning` in recordings, whose replies have yet to be embedded.

use super::recording::Sides;
use crate::command::spending::Spending;
use crate::error::Result;
use crate::gate::RoleResult;
use crate::project::Project;
use crate::replay::meaning::Embedder;
use crate::replay::source::ReplySource;
use crate::replay::throttle::Halt;
use crate::role::{MEANING, NamedCarrier, PartCounts};
use futures_util::{StreamExt, TryStreamExt, stream};

const TASKS_AT_ONCE: usize = 16;

/// Embeds each task whose texts are all at hand, and gives what that took.
pub fn add(project: &Project, carrier: &NamedCarrier, sides: &mut Sides) -> Result<RoleResult> {
    Spending::UNLIMITED.run(project, async |engine| {
        let (source, halt) = (ReplySource::unkept(engine, MEANING.into()), Halt::default());
        let embedder = Embedder::new(carrier);
        let embed = async |task: &str, parts: &mut PartCounts| -> Result<()> {
            let PartCounts { prose, meaning, .. } = parts;
            if meaning.counts.is_empty() && prose.texts.keys().eq(prose.counts.keys()) {
                for (text, &samples) in prose.texts.values().zip(prose.counts.values()) {
                    meaning.absorb(&embedder.counts(&source, task, (text, samples), &halt).await?);
                }
            }
            Ok(())
        };
        let tasks = sides.before.tasks.iter_mut().chain(&mut sides.after.tasks);
        let each = stream::iter(tasks).map(|(id, task)| embed(id, &mut task.tally.parts));
        each.buffer_unordered(TASKS_AT_ONCE).try_collect::<()>().await?;
        Ok(source.result())
    })
}
