//! A suite's tasks.

use super::reader::SuiteReader;
use crate::error::{Error, Result};
use crate::project::{placeholders, tasks};
use crate::role::{Definition, Edition, NamedCarrier, Renderer, Scorer, Task};

impl SuiteReader<'_> {
    /// The tasks, each of which is known to make a request, also of the judge.
    pub fn tasks(
        &self,
        definition: &Definition,
        scorer: &Scorer,
        carrier: &NamedCarrier,
    ) -> Result<Vec<Task>> {
        let renderer = self.renderer(definition)?;
        let judges =
            scorer.all_judges().map(|judge| Renderer::new(&judge.definition).map(|it| (judge, it)));
        let judges = judges.collect::<Result<Vec<_>>>()?;
        let path = self.project.root.join(self.path("tasks", self.tasks_key()?)?);
        let mut tasks = Vec::new();
        for row in tasks::read_under(&path, scorer.labels(&definition.contract), self.edition)? {
            let judged = judges
                .iter()
                .map(|(judge, it)| it.request(&judge.task(&row.task, "…"), &judge.carrier));
            if let Some(error) =
                judged.chain([renderer.request(&row.task, &carrier.spec)]).find_map(Result::err)
            {
                return Err(Error {
                    message: Error::at(&row.file, row.line, &error.message).message,
                    ..error
                });
            }
            tasks.push(row.task);
        }
        if self.edition >= Edition::SECOND
            && let Some(unfilled) =
                placeholders::unfilled(definition, &tasks).into_iter().find(|it| it.is_all)
        {
            return Err(self.file.place(&["input"], unfilled.error));
        }
        tasks.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(tasks)
    }

    pub(super) fn tasks_key(&self) -> Result<&str> {
        self.suite.tasks.as_deref().ok_or_else(|| {
            self.file.error(&[], "`tasks` is missing").remedy(
                "add tasks = \"tasks.csv\". Only a judge needs none, and it is then not run by itself",
            )
        })
    }
}
