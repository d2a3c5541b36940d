//! A definition and a task to a request.

mod typed;

use super::{
    Api, CarrierSpec, Definition, Edition, Message, Request, Scorer, Stdin, Step, Task, hash,
    schema_subset, values, variable_name,
};
use crate::error::{Error, Reason, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

const PROMPT: &str = "prompt";
const INPUT: &str = "input";

pub struct Renderer<'a> {
    definition: &'a Definition,
    templates: Environment<'a>,
    /// Each variable as the templates spell it, to its name among a task's variables.
    spellings: BTreeMap<String, String>,
    /// The variables that are taken with the type that a task gives them.
    typed: BTreeSet<String>,
    paths: OnceLock<BTreeSet<String>>,
    /// One for each step of a pipeline.
    steps: Vec<(&'a Step, Renderer<'a>)>,
}

impl<'a> Renderer<'a> {
    pub fn new(definition: &'a Definition) -> Result<Self> {
        if let Some(pipeline) = &definition.pipeline {
            return Renderer::of_steps(definition, &pipeline.steps);
        }
        let prompt = definition.template.then_some(definition.prompt.as_str());
        let sources = [(PROMPT, prompt), (INPUT, definition.input.as_deref())];
        let templated = sources.iter().any(|(_, source)| source.is_some());
        let mut templates = if templated { environment() } else { Environment::empty() };
        let (mut spelled, mut typed) = (BTreeSet::new(), BTreeSet::new());
        for (name, source) in sources {
            let Some(source) = source else { continue };
            templates.add_template(name, source).map_err(template_error)?;
            let template = templates.get_template(name).map_err(template_error)?;
            spelled.extend(template.undeclared_variables(false));
            if definition.edition >= Edition::SECOND {
                let computed = typed::computed_with(source).into_iter();
                typed.extend(computed.filter(|it| spelled.contains(*it)).map(variable_name));
                templates.set_formatter(typed::print);
            }
        }
        spelled.retain(|name| templates.globals().all(|(global, _)| global != name));
        if definition.input.is_none() {
            spelled.insert(INPUT.into());
        }
        let spellings = spelled.into_iter().map(|name| (name.clone(), variable_name(&name)));
        Ok(Renderer {
            definition,
            templates,
            spellings: spellings.collect(),
            typed,
            paths: OnceLock::new(),
            steps: Vec::new(),
        })
    }

    /// A pipeline's inputs are those of its steps, less what they are passed.
    fn of_steps(definition: &'a Definition, steps: &'a [Step]) -> Result<Self> {
        let steps = steps.iter().map(|step| Ok((step, Renderer::new(&step.definition)?)));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        let mut spellings = BTreeMap::new();
        for (step, renderer) in &steps {
            let is_passed = |name: &str| step.pass.iter().any(|it| variable_name(&it.step) == name);
            let own = renderer.inputs().into_iter().filter(|name| !is_passed(name));
            spellings.extend(own.map(|name| (name.to_owned(), name.to_owned())));
        }
        Ok(Renderer {
            definition,
            templates: Environment::empty(),
            spellings,
            typed: BTreeSet::new(),
            paths: OnceLock::new(),
            steps,
        })
    }

    /// The dotted paths that the templates read, as in `reviewer.notes`.
    pub fn paths(&self) -> &BTreeSet<String> {
        let templates = self.templates.templates();
        self.paths
            .get_or_init(|| templates.flat_map(|(_, it)| it.undeclared_variables(true)).collect())
    }

    /// A step's request before any reply is known, which shows whether the task has all that it needs.
    pub fn trial_request(
        &self,
        step: &Step,
        task: &Task,
        carrier: &CarrierSpec,
    ) -> Result<Request> {
        let passed: Vec<_> = step.pass.iter().map(|part| (part, "".into())).collect();
        let task = step.task(task, &passed);
        self.step_request(&task, &passed, carrier).or_else(|error| {
            let is_whole =
                self.spellings.values().all(|it| matches!(self.value(it, &task), Ok(Some(_))));
            // A template may look into a part, which is still empty.
            let prompt = Request { system: self.definition.prompt.clone(), ..Request::default() };
            if is_whole && !passed.is_empty() { Ok(prompt) } else { Err(error) }
        })
    }

    fn reads(&self, name: &str) -> bool {
        let in_step = |(step, renderer): &(&Step, Renderer)| {
            step.handoff_variable().as_deref() == Some(name)
                || step.scorer.reads(name)
                || !renderer.steps.is_empty() && renderer.reads(name)
        };
        self.spellings.values().any(|used| used == name) || self.steps.iter().any(in_step)
    }

    /// The names of the task variables that can reach the model.
    pub fn inputs(&self) -> BTreeSet<&str> {
        self.spellings.values().map(String::as_str).collect()
    }

    /// Whether a task may leave an input out: it has a default, or the templates ask whether it is there.
    pub fn can_do_without(&self, input: &str) -> bool {
        if self.definition.variables.get(input).is_some_and(|it| it.default.is_some()) {
            return true;
        }
        let templates = || self.templates.templates().map(|(_, template)| template);
        let is_guarded = |spelling: &str| {
            templates().any(|template| {
                let words = template.source().split(|c: char| !c.is_alphanumeric() && c != '_');
                let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
                words.windows(2).any(|pair| {
                    (pair[1] == spelling && matches!(pair[0], "if" | "elif" | "not"))
                        || (pair[0] == spelling && matches!(pair[1], "is" | "default" | "d" | "or"))
                })
            })
        };
        // A guard may cover one use and not another, so the templates are tried.
        let renders_with = |filler: &str| {
            let others = self.spellings.iter().filter(|(_, name)| *name != input);
            let values: BTreeMap<String, Value> =
                others.map(|(spelling, _)| (spelling.clone(), Value::from(filler))).collect();
            templates().all(|template| template.render(values.clone()).is_ok())
        };
        (input != INPUT || self.definition.input.is_some())
            && self.spellings.iter().any(|(spelling, name)| name == input && is_guarded(spelling))
            && ["", "1"].into_iter().all(renders_with)
    }

    /// The hash of all of `task` that can reach the model or its judge.
    pub fn task_hash(&self, task: &Task, scorer: &Scorer) -> String {
        let of_text = task.hash(|name| self.reads(name) || scorer.reads(name));
        match self.typed_values(task) {
            typed if typed.is_empty() => of_text,
            typed => hash::short(&(of_text, typed)),
        }
    }

    /// The task's typed values, unless the same values as text would make the same request.
    fn typed_values<'t>(&'t self, task: &'t Task) -> BTreeMap<&'t str, &'t serde_json::Value> {
        let typed = |name: &'t String| Some((name.as_str(), self.typed_value(name, task)?));
        let mut values: BTreeMap<_, _> = self.typed.iter().filter_map(typed).collect();
        if !values.is_empty() {
            let as_text = Task { typed: BTreeMap::new(), ..task.clone() };
            let is_alike = |(name, _)| {
                self.fill(name, task).is_ok_and(|it| self.fill(name, &as_text) == Ok(it))
            };
            if self.templates.templates().all(is_alike) {
                values.clear();
            }
        }
        values.extend(self.steps.iter().flat_map(|(_, step)| step.typed_values(task)));
        values
    }

    fn typed_value<'t>(&self, name: &str, task: &'t Task) -> Option<&'t serde_json::Value> {
        let declared = self.definition.variables.get(name);
        let is_open = |value: &&serde_json::Value| {
            declared.is_none_or(|it| !it.json && (it.default.is_none() || !value.is_null()))
        };
        task.typed.get(name).filter(|_| self.typed.contains(name)).filter(is_open)
    }

    /// For a pipeline it is the first step's, once the task is known to serve every step.
    pub fn request(&self, task: &Task, carrier: &CarrierSpec) -> Result<Request> {
        let trials = self.steps.iter().map(|(step, it)| {
            it.trial_request(step, task, &step.carrier).map_err(|error| Error {
                message: format!("{}, which step `{}` needs", error.message, step.id),
                ..error
            })
        });
        if let Some(first) = trials.collect::<Result<Vec<_>>>()?.into_iter().next() {
            return Ok(first);
        }
        let definition = self.definition;
        let system = match definition.template {
            true => self.fill(PROMPT, task)?,
            false => definition.prompt.clone(),
        };
        let mut messages = definition.example_messages();
        let shared_messages = messages.len();
        messages.extend(task.messages.iter().cloned());
        match (&definition.input, task.variables.get(INPUT)) {
            (Some(_), _) => messages.push(Message::user(self.fill(INPUT, task)?)),
            (None, _)
                if definition.edition >= Edition::SECOND
                    && task.typed.get(INPUT).is_some_and(typed::is_conversation) =>
            {
                return Err(Error::input(format!("`input` of task `{}` is a conversation", task.id))
                    .remedy("put its list of turns under `messages`; to send it as JSON text, set input = \"{{ input }}\" in the suite"));
            }
            (None, Some(input)) if !input.trim().is_empty() => messages.push(Message::user(input)),
            (None, _) if !task.attachments.is_empty() => messages.push(Message::user("")),
            // The conversation's last turn is then the task.
            (None, _) if !task.messages.is_empty() => {}
            (None, _) => return Err(lacks(task, INPUT)),
        }
        if let Some(last) = messages.last_mut() {
            last.attachments.extend(task.attachments.iter().cloned());
        }
        if (carrier.api == Api::Embedded || carrier.stdin == Stdin::Text)
            && messages.iter().any(|it| !it.attachments.is_empty())
        {
            let message = format!(
                "task `{}` has an image or a PDF, and its carrier reads only text",
                task.id
            );
            return Err(Error::input(message)
                .remedy("use a carrier with an HTTP API, or a program that reads JSON"));
        }
        if carrier.stdin == Stdin::Text && messages.len() > 1 {
            let message =
                format!("task `{}` has several messages, and stdin = \"text\" sends one", task.id);
            return Err(Error::input(message)
                .remedy("remove the examples and earlier turns, or have the program read JSON"));
        }
        let mut choices = if carrier.choose { definition.contract.labels.clone() } else { vec![] };
        let mut tools = definition.tools.clone();
        if definition.catalog {
            tools.iter_mut().for_each(|it| it.name = super::catalog::tool_name(&it.name));
        }
        choices.sort();
        Ok(Request {
            system,
            messages,
            shared_messages,
            tools,
            schema: definition.contract.schema.as_ref().filter(|_| definition.structured).map(
                |schema| match carrier.serves_claude() && definition.edition >= Edition::SECOND {
                    true => schema_subset::for_anthropic(schema),
                    false => schema.clone(),
                },
            ),
            choices,
        })
    }

    fn value(&self, name: &str, task: &Task) -> Result<Option<Value>> {
        if let Some(typed) = self.typed_value(name, task) {
            return Ok(Some(values::from_json(typed)));
        }
        let declared = self.definition.variables.get(name);
        let default = declared.and_then(|it| it.default.as_ref());
        let Some(text) = task.variables.get(name).filter(|it| !it.is_empty() || default.is_none())
        else {
            return Ok(default.map(values::from_json));
        };
        if declared.is_some_and(|it| it.untyped && !it.json) {
            return values::guessed(text).map(Some).ok_or_else(|| {
                Error::input(format!("`{name}` of task `{}` could be JSON or text", task.id))
                    .remedy("give its type in the prompt file's front matter")
            });
        }
        if text.is_empty() || !declared.is_some_and(|it| it.json) {
            return Ok(Some(Value::from(text.as_str())));
        }
        // Spreadsheets write TRUE.
        let is_flag = ["true", "false"].iter().any(|flag| text.eq_ignore_ascii_case(flag));
        let json = if is_flag {
            serde_json::from_str(&text.to_lowercase())
        } else {
            serde_json::from_str(text)
        };
        let json = json.map_err(|cause| {
            Error::input(format!("`{name}` of task `{}` is not JSON: {cause}", task.id))
                .remedy("the prompt takes it as a list, an object, a number or a boolean")
        })?;
        Ok(Some(values::from_json(&json)))
    }

    fn fill(&self, name: &str, task: &Task) -> Result<String> {
        let mut values = BTreeMap::new();
        for (spelling, name) in &self.spellings {
            values.extend(self.value(name, task)?.map(|value| (spelling.clone(), value)));
        }
        let as_written = |name: &String| {
            let shown = typed::shown(&values::from_json(self.typed_value(name, task)?))?;
            Some((shown, task.variables.get(name)?.clone()))
        };
        let written: BTreeMap<String, String> = self.typed.iter().filter_map(as_written).collect();
        if !written.is_empty() {
            values.insert(typed::WRITTEN.into(), Value::from(written));
        }
        let rendered = self.templates.get_template(name).and_then(|it| it.render(values));
        rendered.map_err(|error| {
            let absent =
                self.spellings.values().find(|name| matches!(self.value(name, task), Ok(None)));
            match absent.filter(|_| error.kind() == minijinja::ErrorKind::UndefinedError) {
                Some(name) => lacks(task, name),
                None => template_error(error),
            }
        })
    }
}

fn environment<'a>() -> Environment<'a> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    values::add_filters(&mut environment);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    let syntax = SyntaxConfig::builder().keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the default delimiters are valid"));
    environment
}

fn lacks(task: &Task, variable: &str) -> Error {
    let is_answer = |name: &str| name.contains("expected");
    let columns: Vec<&str> =
        task.variables.keys().map(String::as_str).filter(|name| !is_answer(name)).collect();
    let is_promptfoo = ["vars", "assert"].iter().any(|key| task.typed.contains_key(*key));
    let remedy = match variable {
        _ if is_promptfoo => {
            "these are promptfoo's tests: roledrift init --from promptfooconfig.yaml turns them into tasks".into()
        }
        "expected" | "id" | "critical" | "tags" => {
            format!("`{variable}` is for the gate, and never reaches the model")
        }
        _ if columns.is_empty() || columns.contains(&variable) => format!("give it `{variable}`"),
        _ => format!(
            "give it `{variable}`, or build the suite's `input` from what it has, as in input = \"{{{{ {} }}}}\" (it has: {})",
            columns[0],
            columns.join(", ")
        ),
    };
    Error::input(format!("task `{}` has no `{variable}`", task.id)).remedy(remedy)
}

fn template_error(error: minijinja::Error) -> Error {
    let reason = if error.name() == Some(INPUT) { Reason::InputTemplate } else { Reason::Other };
    Error::input(format!("bad template: {error}"))
        .because(reason)
        .remedy("write variables as {{ name }}, and wrap literal braces in {% raw %}…{% endraw %}")
}
