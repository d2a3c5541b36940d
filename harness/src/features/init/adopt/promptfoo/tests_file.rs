//! promptfoo's tests, to a task file.

use super::assertions::{self, AssertedAnswer};
use super::{LeftOut, files, inputs, is_data, is_elsewhere, items, read_data, shown};
use crate::error::{Error, Result};
use crate::features::init::adopt;
use crate::project::table::{self, Row, json};
use crate::project::{columns, limits, tasks, text};
use crate::role::{CarrierSpec, Definition, Renderer, Task, variable_name};
use regex::Regex;
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*\w+\s*\}\}").expect("the pattern is valid"));

type Variables = BTreeMap<String, Value>;

#[derive(Default)]
pub struct Test {
    description: Option<String>,
    variables: Variables,
    tags: Vec<String>,
    pub expected: Option<AssertedAnswer>,
}

struct Reader<'a> {
    config: &'a Path,
    defaults: Value,
    left: &'a mut LeftOut,
    tests: Vec<Test>,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    /// How much text the tests hold, once their lists are multiplied out.
    bytes: u64,
}

pub fn read(config: &Value, path: &Path, left: &mut LeftOut) -> Result<Vec<Test>> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut defaults = match config["defaultTest"].as_str() {
        Some(written) => read_data(&files(written, folder)?[0])?,
        None => config["defaultTest"].clone(),
    };
    left.keys(&defaults, &["vars", "assert", "options"], "`defaultTest`");
    left.keys(&defaults["options"], &["disableVarExpansion"], "the options of `defaultTest`");
    let variables = variables(&defaults["vars"], folder)?;
    defaults.as_object_mut().map(|it| it.insert("vars".into(), variables.into()));
    let mut reader = Reader { config: path, defaults, left, tests: vec![], open: vec![], bytes: 0 };
    reader.list(&config["tests"], folder)?;
    Ok(reader.tests)
}

/// `vars` as an object, or from the files that it names.
fn variables(written: &Value, folder: &Path) -> Result<Map<String, Value>> {
    let mut all = written.as_object().cloned().unwrap_or_default();
    for name in items(written).iter().filter_map(Value::as_str) {
        for file in files(name, folder)? {
            all.extend(read_data(&file)?.as_object().cloned().unwrap_or_default());
        }
    }
    Ok(all)
}

impl Reader<'_> {
    fn list(&mut self, listed: &Value, folder: &Path) -> Result<()> {
        for entry in items(listed) {
            match entry.as_str().or(entry["path"].as_str()).or(entry["$ref"].as_str()) {
                Some(written) if is_elsewhere(written) || written.contains('#') => {
                    self.left.add(format!("the tests in `{}`", shown(written)))
                }
                Some(written) => files(written, folder)?.iter().try_for_each(|it| self.file(it))?,
                None => self.test(entry, folder)?,
            }
        }
        Ok(())
    }

    fn file(&mut self, file: &Path) -> Result<()> {
        let real = file.canonicalize().map_err(|cause| text::unreadable(file, &cause))?;
        if self.open.contains(&real) || self.open.len() == limits::DEPTH {
            let message =
                format!("test files form a cycle, or nest more than {} deep", limits::DEPTH);
            return Err(Error::in_file(file, message).remedy("list them in the config instead"));
        }
        self.open.push(real);
        let folder = file.parent().unwrap_or(Path::new(""));
        match text::extension(file).as_deref() {
            Some("yaml" | "yml") => self.list(&read_data(file)?, folder)?,
            Some("json" | "jsonl") => {
                let text = text::read(file, limits::FILE_BYTES)?;
                for value in serde_json::Deserializer::from_str(&text).into_iter() {
                    self.list(&value.map_err(|cause| json::invalid(file, 1, &cause))?, folder)?;
                }
            }
            _ => table::read(file, &["__description", "__expected"], &mut |row| {
                self.test(&of_row(&row), folder)
            })?,
        }
        self.open.pop();
        Ok(())
    }

    fn test(&mut self, test: &Value, folder: &Path) -> Result<()> {
        self.left.keys(test, &["description", "vars", "assert", "metadata", "options"], "a test");
        self.left.keys(&test["options"], &["disableVarExpansion"], "a test's options");
        let mut written = self.defaults["vars"].as_object().cloned().unwrap_or_default();
        written.extend(variables(&test["vars"], folder)?);
        let expands =
            [test, &self.defaults].iter().all(|it| it["options"]["disableVarExpansion"] != true);
        let mut choices = Vec::new();
        for (name, value) in &written {
            let Some(values) = self.values(value, expands)? else {
                self.left.add(format!(
                    "a test whose `{}` is a program or no text",
                    columns::excerpt(name)
                ));
                return Ok(());
            };
            choices.push((variable_name(name), values));
        }
        // A list of texts makes a test for each, in every combination.
        let count = choices.iter().fold(1, |count: usize, it| count.saturating_mul(it.1.len()));
        let mean_size = |values: &[Value]| json!(values).to_string().len() / values.len();
        let size: usize = choices.iter().map(|it| mean_size(&it.1)).sum();
        self.bytes = self.bytes.saturating_add(count.saturating_mul(size) as u64);
        if count > limits::TASKS - self.tests.len() || self.bytes > limits::FILE_BYTES {
            let (tasks, bytes) = (limits::TASKS, limits::in_words(limits::FILE_BYTES));
            let message =
                format!("its tests come to more than the limit of {tasks} tasks or {bytes}");
            return Err(Error::in_file(self.config, message).remedy("keep a sample of them"));
        }
        let metadata = test["metadata"].as_object().into_iter().flatten();
        let tags: Vec<String> =
            metadata.map(|(key, value)| format!("{key}={}", plain(value))).collect();
        for mut number in 0..count {
            let mut variables = Variables::new();
            for (name, values) in choices.iter().rev() {
                variables.insert(name.clone(), values[number % values.len()].clone());
                number /= values.len();
            }
            let all = items(&test["assert"]).iter().chain(items(&self.defaults["assert"]));
            let variable = |name: &str| variables.get(&variable_name(name)).map(plain);
            let expected = assertions::expected(all, variable, self.left);
            let description = test["description"].as_str().map(|it| it.trim().to_owned());
            let description = description.filter(|it| !it.is_empty());
            self.tests.push(Test { description, variables, tags: tags.clone(), expected });
        }
        Ok(())
    }

    /// The values that a variable takes in turn, with files read, unless one is not text.
    fn values(&mut self, value: &Value, expands: bool) -> Result<Option<Vec<Value>>> {
        let is_several = expands && value[0].is_string();
        let mut values = Vec::new();
        for value in if is_several { items(value) } else { std::slice::from_ref(value) } {
            match value.as_str() {
                None => values.push(value.clone()),
                Some(written)
                    if written.starts_with("file://") || written.starts_with("package:") =>
                {
                    if is_elsewhere(written) {
                        return Ok(None);
                    }
                    for file in files(written, self.config.parent().unwrap_or(Path::new("")))? {
                        let Some(text) = variable_file(&file)? else { return Ok(None) };
                        values.push(text.into());
                    }
                }
                Some(text) => {
                    if PLACEHOLDER.is_match(text) {
                        self.left.add(
                            "the filling of a `{{ … }}` inside a variable, which stays as written",
                        );
                    }
                    values.push(text.strip_suffix('\n').unwrap_or(text).into());
                }
            }
        }
        Ok(Some(values))
    }
}

fn variable_file(file: &Path) -> Result<Option<String>> {
    const MEDIA: &str = "pdf png jpg jpeg gif webp bmp svg mp3 wav ogg m4a flac mp4 webm mov";
    Ok(match text::extension(file).as_deref().unwrap_or_default() {
        kind if MEDIA.split(' ').any(|media| media == kind) => None,
        kind if kind != "json" && is_data(file) => Some(read_data(file)?.to_string()),
        _ => Some(text::read(file, limits::TEXT_BYTES)?.trim().into()),
    })
}

/// A spreadsheet's row, as the test would be written in YAML.
fn of_row(row: &Row) -> Value {
    let (mut test, mut assertions) = (json!({}), Vec::new());
    for (column, cell) in &row.cells {
        let text = cell.text();
        match column.strip_prefix("__") {
            None => test["vars"][&**column] = text.into(),
            Some(_) if cell.is_blank() => {}
            Some("description") => test["description"] = text.into(),
            Some(name) if name.starts_with("expected") => {
                assertions.push(assertions::in_cell(&text))
            }
            Some(name) => match name.strip_prefix("metadata:") {
                Some(key) => test["metadata"][key] = text.into(),
                None => test[&**column] = text.into(),
            },
        }
    }
    test["assert"] = assertions.into();
    test
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The task file of one prompt, or why that prompt would not be sent as promptfoo sends it.
pub fn write(tests: &[Test], definition: &Definition, has_labels: bool) -> Result<String> {
    let used = inputs(definition)?;
    let is_reserved = |name: &str| name != "input" && tasks::COLUMNS.contains(&name);
    if let Some(name) = used.iter().find(|name| is_reserved(name) || *name == "_conversation") {
        return Err(Error::input(format!("the name of its variable `{name}` is reserved")));
    }
    // A task's variables are text, which only a placeholder treats as it would a list or a number.
    let bare = |template: &str| PLACEHOLDER.replace_all(template, "").into_owned();
    let (prompt, input) = (bare(&definition.prompt), definition.input.as_deref().map(bare));
    let computed: BTreeSet<String> =
        inputs(&Definition { prompt, input, ..definition.clone() })?.into_iter().collect();

    let (renderer, carrier) = (Renderer::new(definition)?, CarrierSpec::default());
    let (mut text, mut ids) = (String::new(), HashSet::new());
    let blank = |name: &String| (name.clone(), json!(format!("Write the {name} here.")));
    let stand_in = [Test { variables: used.iter().map(blank).collect(), ..Test::default() }];
    if tests.is_empty() {
        text += adopt::TASK_HINT;
    }
    for (number, test) in (1..).zip(if tests.is_empty() { &stand_in } else { tests }) {
        let mut task = Task::default();
        for name in &used {
            let value = test.variables.get(name).unwrap_or(&Value::Null);
            if computed.contains(name) && !value.is_string() && !value.is_null() {
                return Err(Error::input(format!("it computes with `{name}`, which is not text")));
            }
            task.variables.insert(name.clone(), plain(value));
        }
        renderer.request(&task, &carrier)?;
        let is_blank = task.variables.values().all(|value| value.trim().is_empty());
        let id = test.description.clone().or(is_blank.then(|| format!("task-{number}")));
        let id = id.map(|id| if ids.insert(id.clone()) { id } else { format!("{id} ({number})") });
        // It is there even if empty, so that no variable is taken for a misspelling of it.
        let expected = test.expected.as_ref().filter(|_| has_labels).map_or("", |it| &it.label);
        let has_expected = has_labels || used.iter().any(|name| name.starts_with("ex"));
        let entries = (id.map(|id| ("id", json!(id))).into_iter())
            .chain(task.variables.iter().map(|(name, value)| (&**name, json!(value))))
            .chain(has_expected.then(|| ("expected", json!(expected))))
            .chain((!test.tags.is_empty()).then(|| ("tags", json!(test.tags))));
        for (at, (key, value)) in entries.enumerate() {
            let value = adopt::as_yaml(&value);
            text += &format!("{} {key}: {value}\n", if at == 0 { '-' } else { ' ' });
        }
    }
    Ok(text)
}
