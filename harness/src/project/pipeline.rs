//! Wired steps and their members, to a pipeline's definition.

use super::config::Project;
use super::toml_file::TomlFile;
use super::wiring::{MergeTable, Wired};
use super::{adapters, paths, prompt};
use crate::error::{Error, Result, suggest};
use crate::gate::adapter::Offer;
use crate::gate::listed;
use crate::role::{
    Contract, Definition, Merge, NamedCarrier, Part, Pipeline, Renderer, Scorer, Step, Variable,
    parse_version, variable_name,
};
use crate::store::goldens;
use semver::Version;
use serde_json::Value;

/// A role, less its suite's tasks and settings.
pub struct Member {
    pub version: Version,
    pub definition: Definition,
    pub carriers: Vec<NamedCarrier>,
    pub scorer: Scorer,
}

pub struct Assembly<'a> {
    pub project: &'a Project,
    pub file: &'a TomlFile,
    /// Reads a member as it stands.
    pub member: &'a dyn Fn(&str, &Wired) -> Result<Member>,
}

impl Assembly<'_> {
    /// `declared` is the suite's `[verdict]`. What it leaves out comes from the steps.
    pub fn definition(
        &self,
        wired: &[Wired],
        merge: &MergeTable,
        declared: Contract,
    ) -> Result<Definition> {
        let mut steps = Vec::new();
        for step in wired {
            steps.push(self.step(step, wired, &steps)?);
        }
        let rounds = merge.rounds;
        let merge = match &merge.worst_of {
            Some(ranks) => Merge::WorstOf(ranks.clone()),
            None if merge.majority || rounds.is_some() && merge.role.is_none() => Merge::Majority,
            None => Merge::Of(steps[steps.len() - 1].id.clone()),
        };
        let pipeline = Pipeline { steps, merge, rounds };
        let contract = self.contract(&pipeline, wired, declared)?;
        Ok(Definition { contract, pipeline: Some(pipeline), ..Definition::default() })
    }

    fn step(&self, wired: &Wired, all: &[Wired], earlier: &[Step]) -> Result<Step> {
        let table = &wired.table;
        let (role, pin) =
            table.role.split_once('@').map_or((&*table.role, None), |it| (it.0, Some(it.1)));
        let Member { version, mut definition, carriers, scorer } = match pin {
            Some(pin) => self.pinned(role.trim(), pin).map_err(|it| wired.place("role", it))?,
            None => (self.member)(role.trim(), wired)?,
        };
        let (own, fields) =
            (Offer::new(version.clone(), &definition, &scorer), wired.passed_on(all));
        let adapter =
            adapters::adapter((&self.project.root, role.trim()), own, table.as_major, &fields);
        let key = if table.as_major.is_some() { "as" } else { "role" };
        let adapter = adapter.map_err(|it| wired.place(key, it))?;
        let is_altered = !wired.pass.is_empty() || table.input.is_some() || table.skill.is_some();
        if definition.pipeline.is_some() && (is_altered || table.checkpoint) {
            let message =
                format!("`{role}` is a pipeline, and takes no pass, input, skill or checkpoint");
            return Err(wired.mistake("role", message, "list its steps here instead"));
        }
        let other;
        let carrier = match &table.carrier {
            None => &carriers[0],
            Some(name) => match carriers.iter().find(|it| it.name == *name) {
                Some(own) => own,
                None => {
                    let named =
                        self.project.carrier(name).map_err(|it| wired.place("carrier", it))?;
                    other =
                        super::carrier_table::under(definition.edition, named, &self.project.root)?;
                    &other
                }
            },
        };
        let pass = wired.pass.iter().map(|part| checked_against_contract(part, wired, earlier));
        let pass = pass.collect::<Result<Vec<_>>>()?;
        for part in &pass {
            let json = Variable { json: true, ..Variable::default() };
            definition.variables.insert(variable_name(&part.step), json);
        }
        definition.input = table.input.clone().or(definition.input);
        let skill = table.skill.as_ref().map(|written| paths::from_root("suites", written));
        if let Some(path) = &skill {
            self.add_skill(path, &mut definition).map_err(|it| wired.place("skill", it))?;
        }
        refuse_unpassed(wired, all, &definition)?;
        Ok(Step {
            id: wired.id.clone(),
            role: role.trim().into(),
            version,
            pinned: pin.is_some(),
            needs: wired.needs.clone(),
            pass,
            input: table.input.clone(),
            skill,
            checkpoint: table.checkpoint,
            digest_limit: table.digest_limit,
            merges: wired.merges(),
            adapter,
            carrier_name: carrier.name.clone(),
            carrier: carrier.spec.clone(),
            scorer,
            definition,
        })
    }

    fn pinned(&self, role: &str, pin: &str) -> Result<Member> {
        let version = parse_version(pin).ok_or_else(|| {
            Error::input(format!("`{pin}` is not a version"))
                .remedy(format!("pin one recorded version, as in \"{role}@1.2.0\""))
        })?;
        // A role whose suite is gone can still be pinned, since its golden has all of it.
        if goldens::versions(&self.project.root, role)?.is_empty() {
            self.project.select(&[role.into()])?;
        }
        let record = goldens::read(&self.project.root, role, &version)?;
        let carriers = record.carriers.iter().map(|it| self.project.carrier_of(it)).collect();
        Ok(Member { version, definition: record.definition, carriers, scorer: record.scorer })
    }

    fn add_skill(&self, path: &str, definition: &mut Definition) -> Result<()> {
        let Project { root, staged, .. } = self.project;
        if !root.join(path).is_file() && !staged.has(path) {
            return Err(Error::input(format!("`skill` names {path}, which is not a file"))
                .remedy("paths are relative to the suite's file"));
        }
        let skill = prompt::read_staged(root, staged, &[path.into()], false, definition.edition)?
            .definition;
        // A skill is text, also at the end of a template.
        let text = match definition.template {
            true => skill.prompt.replace('{', "{{ '{' }}"),
            false => skill.prompt,
        };
        definition.prompt = format!("{}\n\n{text}", definition.prompt.trim_end());
        definition.sources.extend(skill.sources);
        let keys = skill.front_matter.into_iter();
        definition.front_matter.extend(keys.map(|(key, value)| (format!("skill.{key}"), value)));
        Ok(())
    }

    /// The pipeline's contract, once every label that can reach the merge is known to have a place in it.
    fn contract(
        &self,
        pipeline: &Pipeline,
        wired: &[Wired],
        mut contract: Contract,
    ) -> Result<Contract> {
        let is_team = pipeline.rounds.is_some();
        let counted: Vec<(&Step, &Wired)> = pipeline
            .steps
            .iter()
            .zip(wired)
            .filter(|(step, _)| is_team || pipeline.counts(step))
            .collect();
        if let Some((step, wired)) = counted.iter().find(|it| is_team && it.0.labels().is_empty()) {
            let message =
                format!("`{}` has no labels, so its team cannot tell when it agrees", step.id);
            return Err(wired.mistake("role", message, "give that role labels under [verdict]"));
        }
        let Some((first, _)) = counted.iter().find(|it| pipeline.counts(it.0)) else {
            return Err(self
                .file
                .error(&["merge"], "no step has labels to merge")
                .remedy("give the members labels, or merge with role = \"…\""));
        };
        let ranks = match &pipeline.merge {
            Merge::WorstOf(ranks) => Some(ranks),
            Merge::Majority => None,
            // A team replies with its label alone.
            Merge::Of(_) if is_team => None,
            Merge::Of(_) => {
                contract.schema = contract.schema.or(first.read_as().0.schema.clone());
                None
            }
        };
        if contract.labels.is_empty() {
            contract.labels = ranks.map_or(first.labels(), |it| &it[..]).into();
        }
        let mut ranked = ranks.into_iter().flatten().enumerate();
        if let Some((_, label)) = ranked.find(|(at, label)| {
            !contract.labels.contains(label) || ranks.is_some_and(|it| it[..*at].contains(label))
        }) {
            let message =
                format!("`worst_of` ranks `{label}` twice, or the pipeline has no such label");
            let known = suggest(label, contract.labels.iter().map(String::as_str));
            return Err(self.file.error(&["merge", "worst_of"], message).remedy(known));
        }
        for (step, wired) in &counted {
            let lacking =
                |known: &[String]| listed(step.labels().iter().filter(|it| !known.contains(it)));
            if let Some(labels) = ranks.map(|it| lacking(it)).filter(|it| !it.is_empty()) {
                let message =
                    format!("`worst_of` does not rank {labels}, which `{}` can give", step.id);
                let remedy = "list every label, from best to worst";
                return Err(self.file.error(&["merge", "worst_of"], message).remedy(remedy));
            }
            let labels = lacking(&contract.labels);
            if !labels.is_empty() {
                let message =
                    format!("`{}` can give {labels}, which the pipeline's labels lack", step.id);
                return Err(wired.mistake("role", message, "add that to labels under [verdict]"));
            }
        }
        Ok(contract)
    }
}

/// The part, if its producer's contract has it.
fn checked_against_contract(part: &Part, wired: &Wired, earlier: &[Step]) -> Result<Part> {
    let producer = earlier.iter().find(|step| step.id == part.step);
    let (Some(field), Some(producer)) = (&part.field, producer) else { return Ok(part.clone()) };
    if field == Part::VERDICT && !producer.labels().is_empty() {
        return Ok(part.clone());
    }
    let whole = producer.read_as().0.schema.as_ref().unwrap_or(&Value::Null);
    let (mut schema, mut optional) = (whole, false);
    for key in field.split('.') {
        let target = schema["$ref"].as_str().and_then(|it| whole.pointer(it.strip_prefix('#')?));
        let parent = target.unwrap_or(schema);
        let Some(inner) = parent["properties"].get(key) else {
            let fields = parent["properties"].as_object().into_iter().flat_map(|it| it.keys());
            let remedy = match whole {
                Value::Null => "give that role a schema under [verdict]".into(),
                _ => suggest(key, fields.map(String::as_str)),
            };
            let version = producer.adapter.as_ref().map_or(&producer.version, |it| &it.version);
            let message = format!("the contract of {} {version} has no `{field}`", producer.role);
            let mut remedy = format!("{remedy}; pass = [\"{}\"] passes the whole reply", part.step);
            if producer.adapter.is_none() && producer.version.major > 1 {
                remedy += "; if an earlier major had it, write an adapter, as docs/reference/adapters.md shows";
            }
            return Err(wired.mistake("pass", message, remedy));
        };
        optional |= !parent["required"].as_array().is_some_and(|it| it.contains(&key.into()));
        schema = inner;
    }
    Ok(Part { optional, ..part.clone() })
}

/// A step's own template may read of earlier replies only what `pass` names.
fn refuse_unpassed(wired: &Wired, all: &[Wired], definition: &Definition) -> Result<()> {
    let renderer = Renderer::new(definition).map_err(|it| wired.place("input", it))?;
    let is_passed = |id: &str| wired.pass.iter().any(|part| part.step == id);
    for path in renderer.paths() {
        let Some((producer, field)) = path.split_once('.') else { continue };
        let of_it = |part: &&Part| variable_name(&part.step) == variable_name(producer);
        let overlaps = |passed: &str| passed.split('.').zip(field.split('.')).all(|(a, b)| a == b);
        let mut parts = wired.pass.iter().filter(of_it).peekable();
        if parts.peek().is_some() && !parts.any(|part| part.field.as_deref().is_some_and(overlaps))
        {
            let message = format!("a template reads `{path}`, and `pass` does not name it");
            return Err(wired.mistake("pass", message, "name it in `pass`"));
        }
    }
    let is_read = |id: &str| renderer.inputs().contains(variable_name(id).as_str());
    let mut others = all.iter().map(|it| it.id.as_str()).filter(|id| *id != wired.id);
    match others.find(|id| wired.table.input.is_some() && is_read(id) && !is_passed(id)) {
        Some(id) => Err(wired.mistake(
            "input",
            format!("`input` reads the step `{id}`, and `pass` names no part of it"),
            format!("add pass = [\"{id}\"], or some fields of it; if a task's column is meant, give that step another id"),
        )),
        None => Ok(()),
    }
}
