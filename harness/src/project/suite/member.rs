//! A suite as a role less its tasks, or as a pipeline of such members.

use super::reader::SuiteReader;
use crate::error::Result;
use crate::project::pipeline::{Assembly, Member};
use crate::project::wiring::{self, MergeTable, Wired};
use crate::project::{limits, prompt};
use crate::role::{Pipeline, Scorer};
use std::cell::Cell;

impl SuiteReader<'_> {
    /// `within` is the pipelines that this suite is a step of, and last itself. `steps` counts those read so far.
    pub fn member(&self, within: &[&str], steps: &Cell<usize>) -> Result<Member> {
        let SuiteReader { project, file, suite, .. } = self;
        let version = self.version()?;
        if suite.steps.is_empty() {
            let (definition, carriers) = self.definition_and_carriers()?;
            return Ok(Member { version, scorer: self.scorer(&definition)?, definition, carriers });
        }
        self.refuse_keys_of_a_role()?;
        steps.update(|count| count + suite.steps.len());
        if steps.get() > limits::STEPS || within.len() > limits::NESTING {
            let message = format!(
                "a pipeline has at most {} steps, nested at most {} deep",
                limits::STEPS,
                limits::NESTING
            );
            return Err(file.error(&["steps"], message).remedy("split it into several"));
        }
        let member = |role: &str, step: &Wired| {
            project.select(&[role.into()]).map_err(|error| step.place("role", error))?;
            let path = [within, &[role]].concat();
            if within.contains(&role) {
                let message = format!("the pipelines form a cycle: {}", path.join(" runs "));
                return Err(step.mistake("role", message, "remove one of those steps"));
            }
            self.open_other(role)?.member(&path, steps)
        };
        let none = MergeTable::default();
        let merge = suite.merge.as_ref().unwrap_or(&none);
        let mut definition = Assembly { project, file, member: &member }.definition(
            &wiring::wire(file, &suite.steps, merge)?,
            merge,
            suite.verdict.contract(file, project)?,
        )?;
        definition.edition = self.edition;
        self.keep_written(&mut definition)?;
        let carriers = match suite.carrier.0.is_empty() {
            true => vec![Pipeline::own_carriers()],
            false => self.carriers(&mut prompt::Prompt::default())?,
        };
        Ok(Member { version, definition, carriers, scorer: Scorer::default() })
    }

    fn refuse_keys_of_a_role(&self) -> Result<()> {
        let SuiteReader { project, file, suite, .. } = self;
        let verdict = &suite.verdict;
        let has_scorer = !verdict.judge.0.is_empty()
            || verdict.structured
            || verdict.scorer(file, &project.root)? != Scorer::default();
        let keys = [
            ("prompt", !suite.prompt.0.is_empty()),
            ("prompt_command", !suite.prompt_command.is_empty()),
            ("catalog", !suite.catalog.0.is_empty()),
            ("input", suite.input.is_some()),
            ("template", suite.template),
            ("examples", !suite.examples.is_empty()),
            ("tools", suite.tools.is_some()),
            ("watch", !suite.watch.0.is_empty()),
            ("verdict", has_scorer),
        ];
        match keys.into_iter().find(|(_, is_set)| *is_set) {
            Some(("verdict", _)) => Err(file
                .error(&["verdict"], "a pipeline's [verdict] has only `labels` and `schema`")
                .remedy("each member's own suite says how its reply is read")),
            Some((key, _)) => Err(file
                .error(&[key], format!("a suite with steps has no `{key}`"))
                .remedy("move it to a step, or to the member's own suite")),
            None => Ok(()),
        }
    }
}
