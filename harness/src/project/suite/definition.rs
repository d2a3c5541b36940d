//! What a suite sends, and the carriers that it is sent to.

use super::reader::SuiteReader;
use crate::error::{Error, Result};
use crate::project::{carrier_table, catalog, embedded_json, paths, prompt, role_keys, watch};
use crate::role::{Definition, NamedCarrier, Scorer, Stdin};

impl SuiteReader<'_> {
    pub fn definition_and_carriers(&self) -> Result<(Definition, Vec<NamedCarrier>)> {
        let SuiteReader { project, file, suite, .. } = self;
        if suite.merge.is_some() {
            return Err(file
                .error(&["merge"], "[merge] has no steps to merge")
                .remedy("add [[steps]]"));
        }
        if !suite.catalog.0.is_empty() {
            return self.catalog_and_carriers();
        }
        if !suite.prompt_command.is_empty() {
            let mut prompt =
                self.printed_prompt().map_err(|error| file.place(&["prompt_command"], error))?;
            let carriers = self.carriers(&mut prompt)?;
            return Ok((self.definition(prompt.definition)?, carriers));
        }
        // A program has its prompt in its code. A mistake in a carrier's name is reported below.
        let needs_prompt =
            |name: &String| project.carrier(name).is_ok_and(|it| it.spec.command.is_none());
        if suite.prompt.0.is_empty()
            && (suite.carrier.0.is_empty() || suite.carrier.0.iter().any(needs_prompt))
        {
            return Err(file.error(&[], "`prompt` is missing").remedy(
                "add prompt = …, or [[steps]] for a pipeline; docs/reference/configuration.md shows an example",
            ));
        }
        let files = suite.prompt.0.iter().map(|written| self.path("prompt", written));
        let files = files.collect::<Result<Vec<_>>>()?;
        let mut prompt = prompt::read_staged(
            &project.root,
            &project.staged,
            &files,
            suite.template,
            self.edition,
        )?;
        let carriers = self.carriers(&mut prompt)?;
        Ok((self.definition(prompt.definition)?, carriers))
    }

    fn printed_prompt(&self) -> Result<prompt::Prompt> {
        let SuiteReader { project, suite, .. } = self;
        if !suite.prompt.0.is_empty() {
            return Err(Error::input("the suite has both `prompt` and `prompt_command`")
                .remedy("remove one"));
        }
        let text = project.printed.by(&suite.prompt_command, &project.root)?;
        let definition =
            Definition { prompt: text, template: suite.template, ..Definition::default() };
        Ok(prompt::Prompt { definition, ..prompt::Prompt::default() })
    }

    /// What the prompt's files define, with what the suite adds.
    fn definition(&self, mut definition: Definition) -> Result<Definition> {
        let SuiteReader { project, file, suite, .. } = self;
        let tools = suite.tools.as_ref().map(|it| embedded_json::tools(&it.read(project)?));
        let tools = tools.transpose().map_err(|error| file.place(&["tools"], error))?;
        let mut contract = suite.verdict.contract(file, project)?;
        // If the suite won, an edit of the prompt's file would go unseen.
        for (keys, in_both) in [
            (&["input"][..], suite.input.is_some() && definition.input.is_some()),
            (&["tools"], tools.is_some() && !definition.tools.is_empty()),
            (&["verdict", "schema"], contract.schema.is_some() && definition.structured),
        ] {
            if in_both {
                let message = format!("the prompt's file sets `{}` too", keys.join("."));
                return Err(file.error(keys, message).remedy("remove it from the suite"));
            }
        }
        contract.schema = contract.schema.or(definition.contract.schema);
        contract.labels.append(&mut definition.contract.labels);
        definition.contract = contract;
        definition.edition = self.edition;
        definition.input = definition.input.or(suite.input.clone());
        definition.examples.extend(suite.examples.iter().cloned());
        definition.tools.extend(tools.into_iter().flatten());
        definition.structured |= suite.verdict.structured;
        if definition.structured && definition.contract.schema.is_none() {
            return Err(file
                .error(&["verdict", "structured"], "`structured` has no schema to send")
                .remedy("add schema = \"reply.schema.json\" under [verdict]"));
        }
        for pattern in &suite.watch.0 {
            let hashes =
                watch::hashes(&project.root, &paths::from_root("suites", pattern), self.edition);
            definition.watch.extend(hashes.map_err(|error| file.place(&["watch"], error))?);
        }
        self.keep_written(&mut definition)?;
        Ok(definition)
    }

    /// Adds what restoring the role needs, beside its prompt's files.
    pub fn keep_written(
        &self,
        Definition { written, pipeline, .. }: &mut Definition,
    ) -> Result<()> {
        let SuiteReader { project, file, suite, .. } = self;
        written.keys = role_keys::extract(&file.text);
        for json in [&suite.verdict.schema, &suite.tools].into_iter().flatten() {
            written.files.extend(json.file(project)?);
        }
        for skill in pipeline.iter().flat_map(|it| &it.steps).flat_map(|step| &step.skill) {
            written.files.push(project.staged.read(&project.root, skill)?);
        }
        Ok(())
    }

    pub fn carriers(&self, prompt: &mut prompt::Prompt) -> Result<Vec<NamedCarrier>> {
        let mistake = |error| self.file.place(&["carrier"], error);
        let mut carriers: Vec<NamedCarrier> = Vec::new();
        let mut names: Vec<&str> = self.suite.carrier.0.iter().map(String::as_str).collect();
        if let Some(model) = prompt.model().filter(|_| names.is_empty()) {
            names
                .push(self.project.aliased(&model).map_err(|it| self.file.place(&["prompt"], it))?);
        }
        for name in names {
            let named = self.project.carrier(name).map_err(mistake)?;
            let mut carrier = carrier_table::under(self.edition, named, &self.project.root)?;
            if !prompt.parameters.set_on(&mut carrier.spec) {
                prompt.definition.front_matter.extend(prompt.parameters.chat_fields.clone());
            }
            if let Some(twin) = carriers.iter().find(|it| it.spec == carrier.spec) {
                let message = format!("carriers `{}` and `{name}` are the same", twin.name);
                return Err(mistake(Error::input(message).remedy("list one of them")));
            }
            carriers.push(carrier);
        }
        if carriers.is_empty() {
            let known = crate::error::suggest("", self.project.carriers.keys().map(String::as_str));
            let remedy = format!("add carrier = \"…\", naming one of roledrift.toml ({known})");
            return Err(mistake(Error::input("the role has no carrier").remedy(remedy)));
        }
        Ok(carriers)
    }

    fn catalog_and_carriers(&self) -> Result<(Definition, Vec<NamedCarrier>)> {
        let SuiteReader { project, file, suite, .. } = self;
        let has_verdict = !suite.verdict.judge.0.is_empty()
            || suite.verdict.contract(file, project)? != Default::default()
            || suite.verdict.scorer(file, &project.root)? != Scorer::default();
        let keys = [
            ("prompt", !suite.prompt.0.is_empty()),
            ("prompt_command", !suite.prompt_command.is_empty()),
            ("template", suite.template),
            ("tools", suite.tools.is_some()),
            ("verdict", has_verdict),
        ];
        if let Some((key, _)) = keys.into_iter().find(|(_, is_set)| *is_set) {
            return Err(file
                .error(&[key], format!("a suite with `catalog` has no `{key}`"))
                .remedy(
                    "remove it: the entries are the role's tools, and their names its labels",
                ));
        }
        let places = suite.catalog.0.iter().map(|written| self.path("catalog", written));
        let entries = catalog::read(&project.root, &places.collect::<Result<Vec<_>>>()?);
        let entries = entries.map_err(|error| file.place(&["catalog"], error))?;
        let carriers = self.carriers(&mut prompt::Prompt::default())?;
        // Otherwise a replay of the golden would run on the edited files, and blame the carrier.
        let reads_files = |it: &&NamedCarrier| it.spec.stdin == Stdin::Text;
        if let Some(host) = carriers.iter().find(reads_files).filter(|_| suite.watch.0.is_empty()) {
            let message =
                format!("carrier `{}` is sent no entries, so it reads their files", host.name);
            return Err(file
                .error(&["catalog"], message)
                .remedy("list the same folders under `watch` too"));
        }
        Ok((self.definition(catalog::definition(entries))?, carriers))
    }
}
