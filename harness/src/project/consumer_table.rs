//! A `[consumers.NAME]` table of `roledrift.toml`.

use super::CONFIG;
use super::toml_file::Label;
use super::toml_file::{OneOrMore, TomlFile};
use crate::error::{Error, Result};
use crate::role::{Consumer, ConsumerKind, Need, variable_name};
use schemars::JsonSchema;
use semver::VersionReq;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConsumerTable {
    /// The role.
    reads: String,
    /// `memory` reads stored replies.
    #[serde(default)]
    kind: ConsumerKind,
    /// A range as Cargo writes it, or several.
    versions: Option<OneOrMore>,
    /// Those it can handle.
    labels: Option<Vec<Label>>,
    /// Those it reads. A closing ? says that it can do without one.
    #[serde(default)]
    fields: OneOrMore,
    /// Whether a field that it does not know breaks it.
    #[serde(default)]
    strict: bool,
    /// The inputs it supplies. A closing ? says that a version may ignore one.
    sends: Option<OneOrMore>,
    /// The major as which it asks for live replies, with `run --as` or the library.
    #[serde(rename = "as")]
    as_major: Option<u64>,
}

impl ConsumerTable {
    pub fn resolve(self, name: &str, file: &TomlFile, roles: &[String]) -> Result<Consumer> {
        let at = |key: &str, error| file.place(&["consumers", name, key], error);
        if !roles.contains(&self.reads) {
            let known = roles.iter().map(String::as_str);
            return Err(at("reads", Error::unknown("role", &self.reads, known)));
        }
        let needs = |key: &str, written: &OneOrMore| {
            let needs: Vec<Need> = written.0.iter().map(|it| Need::parse(it)).collect();
            match needs.iter().any(|need| need.name.trim_matches(['.', '$']).is_empty()) {
                true => Err(at(key, Error::input(format!("`{key}` holds an empty name")))),
                false => Ok(needs),
            }
        };
        let mut sends = self.sends.as_ref().map(|it| needs("sends", it)).transpose()?;
        sends.iter_mut().flatten().for_each(|need| need.name = variable_name(&need.name));
        let written = self.versions.map_or("*".into(), |it| it.0.join("||"));
        let versions = written.split("||").map(range).collect::<Result<_>>();
        Ok(Consumer {
            name: name.into(),
            kind: self.kind,
            versions: versions.map_err(|error| at("versions", error))?,
            labels: self.labels.map(|labels| labels.iter().map(Label::text).collect()),
            fields: needs("fields", &self.fields)?,
            strict: self.strict,
            sends,
            written_for: self
                .as_major
                .and_then(|major| VersionReq::parse(&format!("={major}")).ok()),
            as_major: self.as_major,
            pipeline: None,
            reads: self.reads,
            declared_at: format!("[consumers.{}] in {CONFIG}", toml_edit::Key::new(name)),
        })
    }
}

/// Cargo's syntax, and npm's space between two bounds.
fn range(written: &str) -> Result<VersionReq> {
    let with_commas = || written.trim().replace(" <", ", <").replace(" >", ", >");
    VersionReq::parse(written).or_else(|_| VersionReq::parse(&with_commas())).map_err(|_| {
        Error::input(format!("`{}` is not a range of versions", written.trim()))
            .remedy("write it as in \"^1\", \">=1.2, <2\" or \"^1 || ^2\"")
    })
}
