//! How a suite's replies are read, with the judge that it may name.

use super::reader::SuiteReader;
use crate::error::{Error, Result};
use crate::project::watch;
use crate::role::{Definition, Judge, NamedCarrier, Scorer, ToolVerdict};

impl SuiteReader<'_> {
    pub fn scorer(&self, definition: &Definition) -> Result<Scorer> {
        let SuiteReader { project, file, suite, .. } = self;
        let mut scorer = self.own_scorer()?;
        let tools = || definition.tools.iter().map(|tool| tool.name.as_str());
        // A `command` carrier's agent may have tools of its own.
        if let Some(ToolVerdict::ArgumentOf(name)) = &scorer.tool
            && tools().count() > 0
            && tools().all(|tool| tool != name)
        {
            return Err(file.place(&["verdict", "tool"], Error::unknown("tool", name, tools())));
        }
        for name in std::collections::BTreeSet::from_iter(&suite.verdict.judge.0) {
            project
                .select(std::slice::from_ref(name))
                .map_err(|error| file.place(&["verdict", "judge"], error))?;
            match suite.verdict.judge.0.len() {
                1 => scorer.judge = Some(self.judge(name, &definition.contract.labels)?.into()),
                _ => scorer.judges.push(self.judge(name, &[])?),
            }
        }
        if let Some(program) = &mut scorer.command {
            watch::fit_files(program, &project.root, "suites", self.edition)?;
        }
        scorer.set_edition(self.edition);
        Ok(scorer)
    }

    fn judge(&self, name: &str, own_labels: &[String]) -> Result<Judge> {
        let mistake = |problem: &str, remedy: &str| {
            Err(self
                .file
                .error(&["verdict", "judge"], format!("the judge `{name}` {problem}"))
                .remedy(remedy))
        };
        let reader = self.open_other(name)?;
        let scorer = reader.own_scorer()?;
        if !reader.suite.steps.is_empty() {
            return mistake("is a pipeline", "a judge is one role");
        }
        if !reader.suite.verdict.judge.0.is_empty() || scorer.command.is_some() {
            return mistake(
                "has a judge or a command of its own",
                "a judge must state its own verdict",
            );
        }
        let (definition, mut carriers) = reader.definition_and_carriers()?;
        let labels = &definition.contract.labels;
        if labels.is_empty()
            || !(own_labels.is_empty() || labels.iter().all(|it| own_labels.contains(it)))
        {
            return mistake(
                "has no labels, or some that this role lacks",
                "give the judge the labels, and this role none",
            );
        }
        let mut inputs: std::collections::BTreeSet<String> =
            reader.renderer(&definition)?.inputs().into_iter().map(String::from).collect();
        let reads_reply = inputs.remove(Judge::REPLY);
        if definition.input.is_none() {
            inputs.remove("input");
        } else if !reads_reply {
            return mistake("would never see the reply", "put {{ reply }} in its `input`");
        }
        let NamedCarrier { name: carrier_name, spec: carrier, .. } = carriers.remove(0);
        let definition = definition.less_files();
        Ok(Judge { role: name.into(), definition, carrier_name, carrier, scorer, inputs })
    }

    /// The scorer, less any judge.
    fn own_scorer(&self) -> Result<Scorer> {
        match self.suite.catalog.0.is_empty() {
            true => self.suite.verdict.scorer(&self.file, &self.project.root),
            false => Ok(Scorer { tool: Some(ToolVerdict::Entry), ..Scorer::default() }),
        }
    }
}
