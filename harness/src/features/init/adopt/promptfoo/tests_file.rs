//! promptfoo's tests, from the config and the files that it names.

use super::assertions::{self, Assertion};
use super::left_out::LeftOut;
use super::values::{files, is_data, is_elsewhere, items, plain, read_data, shown};
use super::variables::{self, Variables};
use crate::error::{Error, Result};
use crate::project::table::{self, Row, json};
use crate::project::{columns, limits, text};
use crate::role::variable_name;
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Test {
    pub description: Option<String>,
    pub variables: Variables,
    /// The variables that its assertions and its other variables read.
    pub mentioned: BTreeSet<String>,
    pub tags: Vec<String>,
    pub expected: Option<Assertion>,
}

struct Reader<'a> {
    path: &'a Path,
    config: &'a Value,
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
    let mut reader = Reader { path, config, defaults, left, tests: vec![], open: vec![], bytes: 0 };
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
        self.require_room(count)?;
        let metadata = test["metadata"].as_object().into_iter().flatten();
        let tags: Vec<String> =
            metadata.map(|(key, value)| format!("{key}={}", plain(value))).collect();
        let asserted =
            [test, &self.defaults].map(|it| assertions::listed(&it["assert"], self.config));
        let asserted: Vec<Value> = asserted.into_iter().flatten().cloned().collect();
        let transforms = [test, &self.defaults].map(|it| it["options"]["transform"].clone());
        let transform = transforms.into_iter().find(|it| !it.is_null()).unwrap_or_default();
        let texts = json!([asserted, choices]).to_string();
        let mut mentioned: BTreeSet<String> = variables::mentioned(&texts).collect();
        mentioned.retain(|name| choices.iter().any(|it| it.0 == *name));
        for mut number in 0..count {
            let mut variables = Variables::new();
            for (name, values) in choices.iter().rev() {
                variables.insert(name.clone(), values[number % values.len()].clone());
                number /= values.len();
            }
            variables::fill(&mut variables, self.left);
            let filled = variables.values().filter_map(Value::as_str).map(str::len).sum::<usize>();
            self.bytes += filled.saturating_sub(size) as u64;
            self.require_room(1)?;
            let expected = assertions::expected(&asserted, &transform, &variables, self.left);
            let description = test["description"].as_str().map(|it| it.trim().to_owned());
            let description = description.filter(|it| !it.is_empty());
            self.tests.push(Test {
                description,
                variables,
                mentioned: mentioned.clone(),
                tags: tags.clone(),
                expected,
            });
        }
        Ok(())
    }

    fn require_room(&self, more: usize) -> Result<()> {
        if more > limits::TASKS - self.tests.len() || self.bytes > limits::FILE_BYTES {
            let (tasks, bytes) = (limits::TASKS, limits::in_words(limits::FILE_BYTES));
            let message =
                format!("its tests come to more than the limit of {tasks} tasks or {bytes}");
            return Err(Error::in_file(self.path, message).remedy("keep a sample of them"));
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
                    for file in files(written, self.path.parent().unwrap_or(Path::new("")))? {
                        let Some(text) = variable_file(&file)? else { return Ok(None) };
                        values.push(text.into());
                    }
                }
                Some(text) => values.push(text.strip_suffix('\n').unwrap_or(text).into()),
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
