//! `suites/<role>.toml` and the files that it names, to a role.

use super::config::Project;
use super::editions::Recorded;
use super::embedded_json::{self, JsonOrFile};
use super::gate_table::GateTable;
use super::pipeline::{Assembly, Member};
use super::toml_file::{OneOrMore, TomlFile};
use super::verdict_table::VerdictTable;
use super::wiring::{self, MergeTable, StepTable, Wired};
use super::{carrier_table, limits, paths, placeholders, prompt, role_keys, tasks, watch};
use crate::error::{Error, Reason, Result};
use crate::role::{
    Definition, Edition, Example, Judge, NamedCarrier, Pipeline, Renderer, Retention, Role, Scorer,
    Task, ToolVerdict, VERSION_PATTERN, parse_version,
};
use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;
use std::cell::Cell;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "A role or a pipeline: suites/ROLE.toml")]
pub struct SuiteFile {
    /// Three numbers, with no suffix.
    #[schemars(extend("pattern" = VERSION_PATTERN))]
    version: String,
    /// The system message: a file, or a list of files.
    #[serde(default)]
    prompt: OneOrMore,
    /// In place of `prompt`: a program and its arguments, run from the project's root, that prints it.
    #[serde(default)]
    prompt_command: Vec<String>,
    /// A task file or folder.
    tasks: String,
    /// A carrier's name, or a list.
    #[serde(default)]
    carrier: OneOrMore,
    /// The user message, as a template over the task's columns.
    input: Option<String>,
    /// Makes the prompt a template too.
    #[serde(default)]
    template: bool,
    /// Turns sent before each task.
    #[serde(default)]
    examples: Vec<Example>,
    /// Tool definitions to send, or a JSON or YAML file of them.
    #[schemars(extend("type" = ["array", "object", "string"]))]
    tools: Option<JsonOrFile>,
    /// Files, folders or globs to add to the fingerprint.
    #[serde(default)]
    watch: OneOrMore,
    #[serde(default)]
    verdict: VerdictTable,
    #[serde(default)]
    gate: GateTable,
    /// They make the suite a pipeline.
    #[serde(default)]
    steps: Vec<StepTable>,
    merge: Option<MergeTable>,
    /// How long stored output is read: "forever", "none", or as in "90d".
    retention: Option<String>,
}

/// The prompt files of a role, from the root.
pub fn prompt_files(project: &Project, name: &str) -> Result<Vec<String>> {
    let written = SuiteReader::open(project, name)?.suite.prompt.0;
    Ok(written.iter().map(|it| paths::from_root("suites", it)).collect())
}

/// A role as it would stand on `carrier`, with the parameters that its prompt file sets.
pub fn definition_on(
    project: &Project,
    name: &str,
    carrier: &str,
) -> Result<(Definition, NamedCarrier)> {
    let mut reader = SuiteReader::open(project, name)?;
    reader.suite.carrier.0.clear();
    if reader.suite.steps.is_empty() || carrier != Pipeline::own_carriers().name {
        project.carrier(carrier)?;
        reader.suite.carrier.0.push(carrier.into());
    }
    let Member { definition, mut carriers, .. } =
        reader.under_recorded(name, |reader, _| reader.member(&[name], &Cell::new(0)))?;
    Ok((definition, carriers.remove(0)))
}

pub fn suite_file(name: &str) -> String {
    format!("suites/{name}.toml")
}

pub fn version(project: &Project, name: &str) -> Result<Version> {
    SuiteReader::open(project, name)?.version()
}

/// A role's gate settings, whether or not the files that its suite names can be read.
pub fn settings(project: &Project, name: &str) -> Result<crate::role::Settings> {
    let SuiteReader { suite, file, .. } = SuiteReader::open(project, name)?;
    suite.gate.over(&project.settings, &file)
}

pub fn read(project: &Project, name: &str) -> Result<Role> {
    SuiteReader::open(project, name)?.under_recorded(name, |reader, it| role(reader, name, it))
}

pub fn read_under(project: &Project, name: &str, edition: Edition) -> Result<Role> {
    let reader = SuiteReader { edition, ..SuiteReader::open(project, name)? };
    role(&reader, name, &Recorded::of(project, name, &reader.version()?))
}

fn role(reader: &SuiteReader, name: &str, recorded: &Recorded) -> Result<Role> {
    let SuiteReader { project, suite, file, .. } = reader;
    retention_in(file, suite.retention.as_deref())?;
    let settings = suite.gate.over(&project.settings, file)?;
    let Member { version, definition, carriers, mut scorer } =
        reader.member(&[name], &Cell::new(0))?;
    recorded.fit(&mut scorer);
    Ok(Role {
        name: name.into(),
        version,
        tasks: reader.tasks(&definition, &scorer, &carriers[0])?,
        definition,
        carriers,
        scorer,
        settings,
        edits: suite.gate.edits.unwrap_or(project.edits),
        suite_file: suite_file(name),
    })
}

/// A role less its tasks, which need not be readable.
pub fn member(project: &Project, name: &str) -> Result<Member> {
    SuiteReader::open(project, name)?
        .under_recorded(name, |it, _| it.member(&[name], &Cell::new(0)))
}

struct SuiteReader<'a> {
    project: &'a Project,
    file: TomlFile,
    suite: SuiteFile,
    /// A pipeline's members and a role's judge are read under the same.
    edition: Edition,
}

impl<'a> SuiteReader<'a> {
    fn open(project: &'a Project, name: &str) -> Result<Self> {
        let file = TomlFile::staged(&project.root, &suite_file(name), &project.staged)?;
        Ok(SuiteReader { project, suite: file.parse()?, file, edition: Edition::LATEST })
    }

    fn open_other(&self, name: &str) -> Result<Self> {
        Ok(SuiteReader { edition: self.edition, ..SuiteReader::open(self.project, name)? })
    }

    /// Reads under the role's recorded edition. An edit that only the latest can read takes that.
    fn under_recorded<T>(
        mut self,
        name: &str,
        read: impl Fn(&Self, &Recorded) -> Result<T>,
    ) -> Result<T> {
        let recorded = Recorded::of(self.project, name, &self.version()?);
        self.edition = recorded.edition;
        match read(&self, &recorded) {
            Err(error) if self.edition < Edition::LATEST => {
                self.edition = Edition::LATEST;
                read(&self, &recorded).map_err(|_| error)
            }
            read => read,
        }
    }

    fn version(&self) -> Result<Version> {
        parse_version(&self.suite.version).ok_or_else(|| {
            self.file
                .error(&["version"], format!("`{}` is not a version", self.suite.version))
                .remedy("write three numbers and no suffix, as in \"1.0.0\"")
        })
    }

    /// `within` is the pipelines that this suite is a step of, and last itself. `steps` counts those read so far.
    fn member(&self, within: &[&str], steps: &Cell<usize>) -> Result<Member> {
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
        let has_scorer = verdict.judge.is_some()
            || verdict.structured
            || verdict.scorer(file, &project.root)? != Scorer::default();
        let keys = [
            ("prompt", !suite.prompt.0.is_empty()),
            ("prompt_command", !suite.prompt_command.is_empty()),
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

    /// The path from the root of a file that `key` names, which must exist.
    fn path(&self, key: &str, written: &str) -> Result<String> {
        let path = paths::from_root("suites", written);
        if self.project.root.join(&path).exists() || self.project.staged.has(&path) {
            return Ok(path);
        }
        Err(self
            .file
            .error(&[key], format!("`{key}` names {path}, which does not exist"))
            .remedy("paths are relative to the suite's file"))
    }

    fn definition_and_carriers(&self) -> Result<(Definition, Vec<NamedCarrier>)> {
        let SuiteReader { project, file, suite, .. } = self;
        if suite.merge.is_some() {
            return Err(file
                .error(&["merge"], "[merge] has no steps to merge")
                .remedy("add [[steps]]"));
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
                "add prompt = …, or [[steps]] for a pipeline; docs/configuration.md shows an example",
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
    fn keep_written(&self, Definition { written, pipeline, .. }: &mut Definition) -> Result<()> {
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

    fn carriers(&self, prompt: &mut prompt::Prompt) -> Result<Vec<NamedCarrier>> {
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

    fn scorer(&self, definition: &Definition) -> Result<Scorer> {
        let SuiteReader { project, file, suite, .. } = self;
        let mut scorer = suite.verdict.scorer(file, &project.root)?;
        let tools = || definition.tools.iter().map(|tool| tool.name.as_str());
        // A `command` carrier's agent may have tools of its own.
        if let Some(ToolVerdict::ArgumentOf(name)) = &scorer.tool
            && tools().count() > 0
            && tools().all(|tool| tool != name)
        {
            return Err(file.place(&["verdict", "tool"], Error::unknown("tool", name, tools())));
        }
        if let Some(name) = &suite.verdict.judge {
            project
                .select(std::slice::from_ref(name))
                .map_err(|error| file.place(&["verdict", "judge"], error))?;
            scorer.judge = Some(self.judge(name, &definition.contract.labels)?.into());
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
        let scorer = reader.suite.verdict.scorer(&reader.file, &self.project.root)?;
        if !reader.suite.steps.is_empty() {
            return mistake("is a pipeline", "a judge is one role");
        }
        if reader.suite.verdict.judge.is_some() || scorer.command.is_some() {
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

    fn renderer<'d>(&self, definition: &'d Definition) -> Result<Renderer<'d>> {
        Renderer::new(definition).map_err(|error| {
            let key = if error.reason == Reason::InputTemplate { "input" } else { "template" };
            self.file.place(&[key], error)
        })
    }

    /// The tasks, each of which is known to make a request, also of the judge.
    fn tasks(
        &self,
        definition: &Definition,
        scorer: &Scorer,
        carrier: &NamedCarrier,
    ) -> Result<Vec<Task>> {
        let renderer = self.renderer(definition)?;
        let judge = scorer
            .judge
            .as_deref()
            .map(|judge| Renderer::new(&judge.definition).map(|it| (judge, it)));
        let judge = judge.transpose()?;
        let path = self.project.root.join(self.path("tasks", &self.suite.tasks)?);
        let mut tasks = Vec::new();
        for row in tasks::read_under(&path, scorer.labels(&definition.contract), self.edition)? {
            let judged = judge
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
}

pub fn retention_in(file: &TomlFile, written: Option<&str>) -> Result<Retention> {
    written.map_or(Some(Retention::Forever), Retention::parse).ok_or_else(|| {
        file.error(&["retention"], "`retention` is not a length of time")
            .remedy("write it as in \"90d\" or \"6 months\"; or \"forever\"; or \"none\" if the role's output is not stored")
    })
}
