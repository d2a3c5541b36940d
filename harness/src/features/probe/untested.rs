//! What `check` says when it passes an edit that is about something which no task mentions.

use super::result::Untested;
use super::words;
use crate::command::{FeatureFindings, Hook, Stage};
use crate::error::Result;
use crate::gate::{Behavior, RoleResult, command};
use crate::project::Project;
use crate::replay::Loaded;

const MOST_WORDS: usize = 50;

pub struct Suggestion;

impl Hook for Suggestion {
    fn review(
        &self,
        stage: Stage,
        _: &Project,
        roles: &[Loaded],
        review: &mut FeatureFindings,
    ) -> Result<()> {
        for Loaded { role, history } in roles.iter().filter(|_| stage == Stage::Check) {
            let recorded = history.latest.as_ref().map(|it| &it.definition);
            let edited =
                recorded.filter(|it| words::text_of(it) != words::text_of(&role.definition));
            let mut added = edited.map(|it| words::added(it, &role.definition)).unwrap_or_default();
            let labels = role.definition.contract.labels.join(" ");
            for text in role.tasks.iter().map(words::text_of_task).chain([labels]) {
                if added.is_empty() {
                    break;
                }
                let near = words::stems(&text);
                added.retain(|word| !near.contains(&words::stem(word)));
            }
            if added.is_empty() {
                continue;
            }
            added.truncate(MOST_WORDS);
            let name = role.name.clone();
            let untested = Untested { words: added, next: command("probe", &name) };
            review.amendments.push(Box::new(move |result: &mut RoleResult| {
                if result.role == name && result.behavior == Behavior::Same {
                    result.details.set(&untested);
                }
            }));
        }
        Ok(())
    }
}
