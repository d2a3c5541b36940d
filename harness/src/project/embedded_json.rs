//! A suite's key whose value is JSON, written in place or in a file beside the suite.

use super::{Project, paths, table};
use crate::error::{Error, Result};
use crate::role::{SourceFile, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
pub struct JsonOrFile(Value);

impl JsonOrFile {
    pub fn read(&self, project: &Project) -> Result<Value> {
        match (self.file(project)?, &self.0) {
            // JSON is YAML too.
            (Some(file), _) => table::yaml::parse(&file.content(), &project.root.join(&file.path)),
            (None, Value::String(written)) => serde_json::from_str(written)
                .map_err(|cause| Error::input(format!("bad JSON: {cause}"))),
            (None, value) => Ok(value.clone()),
        }
    }

    /// The file that it names, unless it is written in place.
    pub fn file(&self, project: &Project) -> Result<Option<SourceFile>> {
        let named = self.0.as_str().filter(|it| !it.trim_start().starts_with(['{', '[']));
        named
            .map(|it| project.staged.read(&project.root, &paths::from_root("suites", it)))
            .transpose()
    }
}

/// Tool definitions in our shape, or as OpenAI, Anthropic or MCP write them.
pub fn tools(list: &Value) -> Result<Vec<Tool>> {
    let remedy = "write a list of { name, description, parameters }";
    let tool = |written: &Value| {
        let written = written.get("function").unwrap_or(written);
        let parameters =
            ["parameters", "input_schema", "inputSchema"].iter().find_map(|key| written.get(key));
        let name = written["name"]
            .as_str()
            .ok_or_else(|| Error::input("a tool has no `name`").remedy(remedy))?;
        let description = written["description"].as_str().unwrap_or_default().replace("\r\n", "\n");
        Ok(Tool { name: name.into(), description, parameters: parameters.cloned() })
    };
    let list = list.get("tools").unwrap_or(list).as_array();
    list.ok_or_else(|| Error::input("`tools` is not a list").remedy(remedy))?
        .iter()
        .map(tool)
        .collect()
}
