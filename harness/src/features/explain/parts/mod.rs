//! A change as parts that can be applied one without another.

mod code;
mod entries;
mod lines;
mod steps;

use super::result::Cause;
use crate::role::{CarrierSpec, Definition};
use code::Side;
use entries::EntryPart;
use lines::{diff, lines_of};
use serde_json::{Value, json};
use similar::DiffTag;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

/// Places among a change's parts.
pub type Subset = BTreeSet<usize>;

#[derive(Clone, Debug, PartialEq)]
enum ChangePart {
    /// A run of changed prompt lines, on each side.
    Hunk {
        old: Range<usize>,
        new: Range<usize>,
    },
    Input,
    /// Whether the prompt is a template, and what it declares of its variables.
    Template,
    Examples,
    Tools,
    /// An entry of a catalog, or sentences of its description.
    Entry(EntryPart),
    /// The labels or the schema, where a request carries them.
    Contract,
    /// With its server, and all that means something to that server alone.
    Model,
    /// A key of the carrier's table, as the path to it: `temperature`, or `extra` and a field.
    Parameter(Vec<String>),
    /// What one step of a pipeline runs, by the step's id.
    Member(String),
    /// Which steps a pipeline has, how they are joined, and its merge.
    Wiring,
    /// All of a program's edited files.
    Code(Box<Cause>),
}

pub struct Parts<'a> {
    old: Side<'a>,
    new: Side<'a>,
    parts: Vec<ChangePart>,
    has_old_code: bool,
    /// Edited code that goes with the model, since the command that runs it changed too.
    code_of_model: Option<Cause>,
}

/// The old side with some parts of the change.
pub struct Blend {
    pub definition: Definition,
    pub carrier: CarrierSpec,
    pub has_new_model: bool,
}

impl<'a> Parts<'a> {
    pub fn between(old: Side<'a>, new: Side<'a>) -> Self {
        let ((was, was_on), (is, is_on)) = (old, new);
        if was.pipeline.is_some() != is.pipeline.is_some() {
            return Parts {
                old,
                new,
                parts: vec![ChangePart::Wiring],
                has_old_code: false,
                code_of_model: None,
            };
        }
        let sent_contract = |it: &Definition| {
            let labels = it.contract.labels.iter().filter(|_| was_on.choose || is_on.choose);
            let schema = it.contract.schema.as_ref().filter(|_| it.structured);
            (labels.cloned().collect::<BTreeSet<_>>(), schema.map(Value::to_string))
        };
        let are_catalogs = was.catalog && is.catalog;
        let wholes = [
            (ChangePart::Input, was.input != is.input),
            (ChangePart::Template, (was.template, &was.variables) != (is.template, &is.variables)),
            (ChangePart::Examples, was.examples != is.examples),
            (ChangePart::Tools, !are_catalogs && was.tools != is.tools),
            (ChangePart::Contract, !are_catalogs && sent_contract(was) != sent_contract(is)),
            (ChangePart::Model, model(was_on) != model(is_on)),
            (ChangePart::Wiring, steps::wiring(was) != steps::wiring(is)),
        ];
        let mut parts = hunks(&was.prompt, &is.prompt);
        if are_catalogs {
            parts.extend(entries::between(was, is).into_iter().map(ChangePart::Entry));
        }
        parts.extend(steps::swapped(was, is).into_iter().map(ChangePart::Member));
        parts.extend(wholes.into_iter().filter(|(_, differs)| *differs).map(|(part, _)| part));
        parts.extend(parameters(was_on, is_on).into_iter().map(ChangePart::Parameter));
        Parts { old, new, parts, has_old_code: false, code_of_model: None }
    }

    /// Lets blends run a program's earlier code, which is at `old_root`.
    pub fn add_code(&mut self, old_root: &Path, new_root: &Path) {
        self.has_old_code = true;
        let cause = code::cause((self.old, old_root), (self.new, new_root));
        if code::is_run_alike(self.old.1, self.new.1) {
            self.parts.extend(cause.map(|it| ChangePart::Code(it.into())));
        } else if self.new.1.command.is_some() {
            self.code_of_model = cause;
        }
    }

    pub fn count(&self) -> usize {
        self.parts.len()
    }

    /// What is no part, such as code that no commit has, cannot be put back, and is the new side's in every blend.
    pub fn blend(&self, subset: &Subset) -> Blend {
        let ((was, was_on), (is, is_on)) = (self.old, self.new);
        let (mut definition, mut carrier) = (is.clone(), json!(is_on));
        let (old_lines, mut lines) = (lines_of(&was.prompt), lines_of(&is.prompt));
        let (old_carrier, mut has_new_model) = (json!(was_on), true);
        // From the last, so that a hunk's lines are still where the diff found them.
        for (_, part) in self.parts.iter().enumerate().rev().filter(|(at, _)| !subset.contains(at))
        {
            match part {
                ChangePart::Hunk { old, new } => {
                    lines.splice(new.clone(), old_lines[old.clone()].iter().copied());
                }
                ChangePart::Input => definition.input = was.input.clone(),
                ChangePart::Template => {
                    definition.template = was.template;
                    definition.variables = was.variables.clone();
                }
                ChangePart::Examples => definition.examples = was.examples.clone(),
                ChangePart::Tools => definition.tools = was.tools.clone(),
                ChangePart::Entry(part) => part.undo(&mut definition),
                ChangePart::Contract => {
                    definition.contract = was.contract.clone();
                    definition.structured = was.structured;
                }
                ChangePart::Model => {
                    has_new_model = false;
                    for key in model_keys(was_on, is_on) {
                        put_back(&mut carrier, &old_carrier, &[key.into()]);
                    }
                    if self.has_old_code && !code::is_run_alike(was_on, is_on) {
                        code::take_watch(&mut definition, was);
                    }
                }
                ChangePart::Code(_) => {
                    code::take_watch(&mut definition, was);
                    put_back(&mut carrier, &old_carrier, &["command".into()]);
                }
                ChangePart::Parameter(path) => put_back(&mut carrier, &old_carrier, path),
                ChangePart::Wiring if was.pipeline.is_some() != is.pipeline.is_some() => {
                    let (definition, carrier) = (was.clone(), was_on.clone());
                    return Blend { definition, carrier, has_new_model: false };
                }
                ChangePart::Wiring => definition.pipeline = was.pipeline.clone(),
                // Swapped below, into whichever wiring this comes to.
                ChangePart::Member(_) => {}
            }
        }
        for (at, part) in self.parts.iter().enumerate() {
            if let (ChangePart::Member(id), Some(pipeline)) = (part, &mut definition.pipeline)
                && let Some(from) = steps::step(if subset.contains(&at) { is } else { was }, id)
            {
                steps::swap(pipeline, from);
            }
        }
        definition.prompt = lines.concat();
        let carrier = serde_json::from_value(carrier).expect("each key is from a valid carrier");
        Blend { definition, carrier, has_new_model }
    }

    /// A part with its old and new text or value.
    pub fn describe(&self, at: usize) -> Cause {
        let ((was, was_on), (is, is_on)) = (self.old, self.new);
        let both =
            |name: &str, value: fn(&Definition) -> Value| Cause::new(name, value(was), value(is));
        match &self.parts[at] {
            ChangePart::Hunk { old, new } => {
                let text = |it: &Definition, lines: &Range<usize>| {
                    let text = lines_of(&it.prompt)[lines.clone()].concat();
                    json!(text.strip_suffix('\n').unwrap_or(&text))
                };
                let (file, line) = place(is, new.start).unzip();
                Cause { file, line, ..Cause::new("prompt", text(was, old), text(is, new)) }
            }
            ChangePart::Input => {
                both("input", |it| json!(it.input.as_deref().unwrap_or("{{ input }}")))
            }
            ChangePart::Template => {
                both("template", |it| json!({"template": it.template, "variables": it.variables}))
            }
            ChangePart::Examples => both("examples", |it| json!(it.examples)),
            ChangePart::Tools => both("tools", |it| json!(it.tools)),
            ChangePart::Entry(part) => part.describe(was, is),
            ChangePart::Contract => both("contract", |it| json!(it.contract)),
            ChangePart::Member(id) => {
                let member = |it| steps::step(it, id).map_or(Value::Null, steps::member);
                Cause { step: Some(id.clone()), ..Cause::new("member", member(was), member(is)) }
            }
            ChangePart::Wiring => both("wiring", steps::wiring),
            ChangePart::Code(cause) => Cause::clone(cause),
            ChangePart::Model if let Some(code) = &self.code_of_model => {
                let side = |carrier, lines: &Value| {
                    json!(format!("{}\n{}", model(carrier), lines.as_str().unwrap_or_default()))
                };
                Cause::new("code", side(was_on, &code.before), side(is_on, &code.after))
            }
            ChangePart::Model
                if was_on.model != is_on.model
                    && !was_on.model.is_empty()
                    && !is_on.model.is_empty() =>
            {
                Cause::new("model", json!(was_on.model), json!(is_on.model))
            }
            ChangePart::Model => Cause::new("model", model(was_on), model(is_on)),
            ChangePart::Parameter(path) => {
                let value = |it: &CarrierSpec| at_path(&json!(it), path).clone();
                Cause::new(&path.join("."), value(was_on), value(is_on))
            }
        }
    }
}

fn hunks(old: &str, new: &str) -> Vec<ChangePart> {
    let ops = diff(old, new);
    let runs = ops.split(|(tag, ..)| *tag == DiffTag::Equal);
    let hunk = |run: &[(DiffTag, Range<usize>, Range<usize>)]| {
        let (first, last) = (run.first()?, run.last()?);
        Some(ChangePart::Hunk { old: first.1.start..last.1.end, new: first.2.start..last.2.end })
    };
    runs.filter_map(hunk).collect()
}

/// The file and line that a line of the prompt was read from, past front matter and other files.
fn place(definition: &Definition, line: usize) -> Option<(String, usize)> {
    let last = lines_of(&definition.prompt).len().checked_sub(1)?;
    let found = definition.sources.iter().filter_map(|source| {
        let same = diff(&definition.prompt, &source.text).into_iter();
        let (_, in_prompt, in_file) = same
            .filter(|(tag, ..)| *tag == DiffTag::Equal)
            .find(|(_, in_prompt, _)| in_prompt.contains(&line.min(last)))?;
        Some((in_prompt.len(), source.path.clone(), in_file.start + line - in_prompt.start + 1))
    });
    found.max_by_key(|(matching, ..)| *matching).map(|(_, file, line)| (file, line))
}

const MODEL_KEYS: [&str; 11] = [
    "api",
    "model",
    "revision",
    "command",
    "stdin",
    "through",
    "base_url",
    "base_url_env",
    "region",
    "project",
    "keep_alive",
];

/// What names the model, less the hashes of a command's code.
fn model(carrier: &CarrierSpec) -> Value {
    let mut table = json!(carrier);
    table["command"] = json!(carrier.command.as_ref().map(|it| &it.arguments));
    let entry = |key: &str| (!table[key].is_null()).then(|| (key.to_owned(), table[key].clone()));
    Value::Object(MODEL_KEYS.into_iter().filter_map(entry).collect())
}

/// The keys that go with the model. One server's headers are never sent to another.
fn model_keys(old: &CarrierSpec, new: &CarrierSpec) -> Vec<&'static str> {
    let mut keys = MODEL_KEYS.to_vec();
    keys.retain(|key| *key != "command" || !code::is_run_alike(old, new));
    keys.extend((!old.is_same_server(new)).then_some("headers"));
    if old.api != new.api {
        keys.extend(["extra", "choose", "seed"]);
    }
    keys
}

fn parameters(old: &CarrierSpec, new: &CarrierSpec) -> Vec<Vec<String>> {
    let sides = [json!(old), json!(new)];
    let keys = |path: &[String]| -> BTreeSet<String> {
        let tables = sides.iter().filter_map(|side| at_path(side, path).as_object());
        tables.flat_map(|table| table.keys().cloned()).collect()
    };
    let mut paths = Vec::new();
    for key in keys(&[]).into_iter().filter(|key| !model_keys(old, new).contains(&key.as_str())) {
        let fields = keys(std::slice::from_ref(&key));
        paths.extend(fields.is_empty().then(|| vec![key.clone()]));
        paths.extend(fields.into_iter().map(|field| vec![key.clone(), field]));
    }
    paths.retain(|path| path[0] != "command");
    paths.retain(|path| at_path(&sides[0], path) != at_path(&sides[1], path));
    paths
}

fn at_path<'v>(table: &'v Value, path: &[String]) -> &'v Value {
    path.iter().fold(table, |table, key| &table[key])
}

fn put_back(table: &mut Value, old: &Value, path: &[String]) {
    match (path, old.get(&path[0])) {
        ([key], Some(value)) => table[key] = value.clone(),
        ([key], None) => {
            table.as_object_mut().and_then(|table| table.remove(key));
        }
        (_, old) => put_back(&mut table[&path[0]], old.unwrap_or(&Value::Null), &path[1..]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::role::{Api, SourceFile};

    fn prompted(prompt: String) -> Definition {
        Definition { prompt, ..Definition::default() }
    }

    #[test]
    fn no_hunk_gives_the_old_prompt_and_all_give_the_new() {
        let mut rng = fastrand::Rng::with_seed(1);
        let carrier = CarrierSpec::default();
        for _ in 0..2000 {
            let [old, new] = [(); 2].map(|()| {
                let pieces =
                    (0..rng.usize(..12)).map(|_| ["a\n", "b\n", "\n", "c", "\r"][rng.usize(..5)]);
                prompted(pieces.collect())
            });
            let parts = Parts::between((&old, &carrier), (&new, &carrier));
            assert_eq!(parts.blend(&Subset::new()).definition, old);
            assert_eq!(parts.blend(&(0..parts.count()).collect()).definition, new);
        }
    }

    #[test]
    fn a_hunk_is_placed_in_its_own_file_below_the_front_matter() {
        let source = |path: &str, text: &str| SourceFile {
            path: path.into(),
            text: text.into(),
            ..SourceFile::default()
        };
        let sources =
            vec![source("a.md", "one\ntwo\n"), source("b.md", "---\nname: b\n---\nthree\nFOUR\n")];
        let old = prompted("one\ntwo\nthree\nfour\n".into());
        let new = Definition { sources, ..prompted("one\ntwo\nthree\nFOUR\n".into()) };
        let carrier = CarrierSpec::default();
        let cause = Parts::between((&old, &carrier), (&new, &carrier)).describe(0);
        assert_eq!((cause.file.as_deref(), cause.line), (Some("b.md"), Some(5)));
        assert_eq!((cause.before, cause.after), (json!("four"), json!("FOUR")));
    }

    #[test]
    fn what_only_one_server_understands_goes_with_the_model() {
        let spec = |table: Value| serde_json::from_value::<CarrierSpec>(table).unwrap();
        let old =
            spec(json!({"model": "a", "top_p": 0.5, "extra": {"x": 1}, "headers": {"h": "1"}}));
        let near = spec(json!({"model": "b", "temperature": 1.0, "extra": {"y": 2}}));
        let far = CarrierSpec { api: Api::Anthropic, ..near.clone() };
        let definition = Definition::default();
        for (new, names) in [
            (near, vec!["model", "extra.x", "extra.y", "headers.h", "temperature", "top_p"]),
            (far, vec!["model", "temperature", "top_p"]),
        ] {
            let parts = Parts::between((&definition, &old), (&definition, &new));
            assert_eq!(
                (0..parts.count()).map(|at| parts.describe(at).part).collect::<Vec<_>>(),
                names
            );
            assert_eq!(parts.blend(&Subset::new()).carrier, old);
            assert_eq!(parts.blend(&(1..parts.count()).collect()).carrier.model, "a");
        }
    }
}
