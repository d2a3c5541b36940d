//! A suite's `[[steps]]` and `[merge]` as they are written: which step follows which.

use super::toml_file::{OneOrMore, TomlFile};
use crate::error::{Error, Result};
use crate::role::{Part, variable_name};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepTable {
    /// The member as it stands, or ROLE@VERSION to pin one.
    pub role: String,
    /// The step's name. Default: the role's.
    id: Option<String>,
    /// Steps that it runs after.
    #[serde(default)]
    needs: OneOrMore,
    /// The only parts of earlier replies that reach this step.
    #[serde(default)]
    pass: OneOrMore,
    /// A template of the user message, in place of the member's.
    pub input: Option<String>,
    /// A file whose text ends the member's prompt.
    pub skill: Option<String>,
    /// Default: the member's first.
    pub carrier: Option<String>,
    /// Whether a person approves this step's reply.
    #[serde(default)]
    pub checkpoint: bool,
    /// The most characters of this step's reply that one later step may be passed.
    pub digest_limit: Option<usize>,
    /// The major as which its replies are read, through the member's adapters.
    #[serde(rename = "as")]
    pub as_major: Option<u64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MergeTable {
    /// The labels, from best to worst.
    pub worst_of: Option<Vec<String>>,
    /// The label of more than half of the steps.
    #[serde(default)]
    pub majority: bool,
    /// Makes the steps a team, which has this many rounds to agree before the merge decides.
    #[schemars(range(min = 2, max = 10))]
    pub rounds: Option<u32>,
    /// One more step, which gives the verdict.
    pub role: Option<String>,
    /// The step's name. Default: the role's.
    id: Option<String>,
    /// The only parts of earlier replies that reach this step.
    pass: Option<OneOrMore>,
    /// A template of the user message, in place of the member's.
    input: Option<String>,
    /// Default: the member's first.
    carrier: Option<String>,
}

/// A step with its place among the others, before its member is read.
pub struct Wired<'a> {
    pub table: StepTable,
    pub id: String,
    pub needs: Vec<String>,
    pub pass: Vec<Part>,
    /// Its place among `[[steps]]`, or `None` for `[merge] role`.
    index: Option<usize>,
    file: &'a TomlFile,
}

impl Wired<'_> {
    pub fn merges(&self) -> bool {
        self.index.is_none()
    }

    /// The fields of its reply that any of `all` is passed.
    pub fn passed_on(&self, all: &[Wired]) -> Vec<String> {
        let parts = all.iter().flat_map(|step| &step.pass).filter(|part| part.step == self.id);
        parts.filter_map(|part| part.field.clone()).collect()
    }

    /// Puts an error at the line of one of this step's keys.
    pub fn place(&self, key: &str, error: Error) -> Error {
        match self.index {
            Some(index) => self.file.place(&["steps", &index.to_string(), key], error),
            None => self.file.place(&["merge", key], error),
        }
    }

    pub fn mistake(&self, key: &str, message: String, remedy: impl Into<String>) -> Error {
        self.place(key, Error::input(message).remedy(remedy))
    }
}

/// The steps, each after all that it needs. A merging role is the last.
pub fn wire<'a>(
    file: &'a TomlFile,
    steps: &[StepTable],
    merge: &MergeTable,
) -> Result<Vec<Wired<'a>>> {
    refuse_two_merges(file, merge)?;
    let wired = |table: StepTable, index| {
        let role = table.role.split('@').next().unwrap_or_default().trim();
        let id = table.id.clone().unwrap_or(role.into());
        Wired { id, table, needs: Vec::new(), pass: Vec::new(), index, file }
    };
    let mut all: Vec<Wired> =
        steps.iter().enumerate().map(|(index, it)| wired(it.clone(), Some(index))).collect();
    if let Some(role) = &merge.role {
        // A team's lead weighs the arguments, so it hears whole replies.
        let verdicts = all.iter().map(|step| match merge.rounds {
            Some(_) => step.id.clone(),
            None => format!("{}.{}", step.id, Part::VERDICT),
        });
        let table = StepTable {
            role: role.clone(),
            id: merge.id.clone(),
            needs: OneOrMore(all.iter().map(|step| step.id.clone()).collect()),
            pass: merge.pass.clone().unwrap_or(OneOrMore(verdicts.collect())),
            input: merge.input.clone(),
            carrier: merge.carrier.clone(),
            ..StepTable::default()
        };
        all.push(wired(table, None));
    }
    refuse_bad_ids(&all)?;
    let ids: Vec<String> = all.iter().map(|step| step.id.clone()).collect();
    all.iter_mut().try_for_each(|step| join(step, &ids))?;
    merge.rounds.map_or(Ok(()), |rounds| refuse_bad_team(file, rounds, &all))?;
    in_order(all)
}

fn refuse_two_merges(file: &TomlFile, merge: &MergeTable) -> Result<()> {
    let ways = [merge.worst_of.is_some(), merge.majority, merge.role.is_some()];
    if ways.into_iter().filter(|&is_set| is_set).count() > 1 {
        return Err(file
            .error(&["merge"], "[merge] has more than one way to merge")
            .remedy("keep one of worst_of, majority and role"));
    }
    let is_for_role = [&merge.id, &merge.input, &merge.carrier].iter().any(|it| it.is_some());
    if merge.role.is_none() && (is_for_role || merge.pass.is_some()) {
        return Err(file
            .error(&["merge"], "`id`, `pass`, `input` and `carrier` of [merge] go with `role`")
            .remedy("add role = \"…\", or remove them"));
    }
    Ok(())
}

fn refuse_bad_team(file: &TomlFile, rounds: u32, all: &[Wired]) -> Result<()> {
    let members = || all.iter().filter(|step| !step.merges());
    if !(2..=10).contains(&rounds) || members().count() < 2 {
        return Err(file
            .error(&["merge", "rounds"], "a team has two steps or more, and from 2 to 10 rounds")
            .remedy("without `rounds`, each step answers once and alone"));
    }
    match members().find(|step| !step.needs.is_empty() || step.table.checkpoint) {
        Some(step) => Err(step.mistake(
            "role",
            format!("`{}` is in a team, and takes no needs, pass or checkpoint", step.id),
            "each member hears all the others; make the team a step of another pipeline",
        )),
        None => Ok(()),
    }
}

fn refuse_bad_ids(all: &[Wired]) -> Result<()> {
    for (at, step) in all.iter().enumerate() {
        let name = variable_name(&step.id);
        if name.is_empty() || name == "input" || name.contains(['.', '/']) {
            let message = format!("`{}` cannot be a step's id", step.id);
            return Err(step.mistake(
                "id",
                message,
                "give it an id with no dot or slash, other than `input`",
            ));
        }
        if all[..at].iter().any(|other| variable_name(&other.id) == name) {
            let message = format!("two steps have the id `{}`", step.id);
            return Err(step.mistake("id", message, "give each its own, as in id = \"second\""));
        }
    }
    Ok(())
}

/// Fills in what a step needs and is passed.
fn join(step: &mut Wired, ids: &[String]) -> Result<()> {
    let known = |key, id: &str| match ids.iter().any(|it| it == id) {
        true => Ok(id.to_owned()),
        false => Err(step.place(key, Error::unknown("step", id, ids.iter().map(String::as_str)))),
    };
    let needs = step.table.needs.0.iter().map(|id| known("needs", id));
    let mut needs = needs.collect::<Result<Vec<_>>>()?;
    let mut pass: Vec<Part> = Vec::new();
    for written in &step.table.pass.0 {
        let (id, field) =
            written.split_once('.').map_or((&**written, None), |it| (it.0, Some(it.1)));
        let part =
            Part { step: known("pass", id)?, field: field.map(String::from), optional: false };
        let within = |a: &Part, b: &Part| format!("{a}.").starts_with(&format!("{b}."));
        if let Some(other) = pass.iter().find(|it| within(it, &part) || within(&part, it)) {
            let message = format!("`{other}` and `{part}` pass the same text twice");
            return Err(step.mistake("pass", message, "keep one"));
        }
        needs.push(part.step.clone());
        pass.push(part);
    }
    needs.sort();
    needs.dedup();
    (step.needs, step.pass) = (needs, pass);
    Ok(())
}

fn in_order(mut waiting: Vec<Wired>) -> Result<Vec<Wired>> {
    let mut ordered: Vec<Wired> = Vec::new();
    while !waiting.is_empty() {
        let is_placed = |id: &String| ordered.iter().any(|step| step.id == *id);
        match waiting.iter().position(|step| step.needs.iter().all(is_placed)) {
            Some(ready) => ordered.push(waiting.remove(ready)),
            None => return Err(cycle(&waiting)),
        }
    }
    Ok(ordered)
}

/// Each of `stuck` needs another of them, so following needs comes back round.
fn cycle(stuck: &[Wired]) -> Error {
    let mut path = vec![&stuck[0]];
    loop {
        let last = path[path.len() - 1];
        let next = stuck.iter().find(|it| last.needs.contains(&it.id)).unwrap_or(last);
        if let Some(start) = path.iter().position(|step| step.id == next.id) {
            let ids: Vec<&str> = path[start..].iter().chain([&next]).map(|it| &*it.id).collect();
            let message = format!("the steps form a cycle: {}", ids.join(" needs "));
            let key = if next.table.needs.0.is_empty() { "pass" } else { "needs" };
            return next.mistake(key, message, "remove one of those from `needs` and `pass`");
        }
        path.push(next);
    }
}
