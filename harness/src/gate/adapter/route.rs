//! The conversions from one version to another major, and the check of what they give.

use super::conversion::Conversion;
use super::tree;
use crate::error::Result;
use crate::gate::contract::path::Path;
use crate::measure::compile_schema;
use crate::role::hash;
use jsonschema::Validator;
use semver::Version;
use serde_json::Value;

/// The way from one version's replies to those of another major.
pub struct Route {
    pub(super) conversions: Vec<Conversion>,
    schema: Option<Validator>,
    target: Version,
    /// Changes whenever what it does to a reply may.
    pub hash: String,
}
impl Route {
    pub(super) fn new(
        conversions: Vec<Conversion>,
        target: &Version,
        schema: Option<&Value>,
    ) -> Result<Route> {
        Ok(Route {
            hash: hash::short(&(&conversions, schema)),
            schema: schema.map(compile_schema).transpose()?,
            target: target.clone(),
            conversions,
        })
    }

    /// A payload, as JSON text, under the target's contract; or why it cannot be.
    pub fn apply(&self, payload: &str) -> Result<String, String> {
        let mut tree = tree::Tree::Text(payload.into());
        self.conversions.iter().try_for_each(|conversion| conversion.apply(&mut tree))?;
        let text = tree.to_string();
        if let Some(schema) = &self.schema {
            let value =
                serde_json::from_str(&text).map_err(|_| "its payload cannot be validated")?;
            if let Err(misfit) = schema.validate(&value) {
                return Err(format!(
                    "it does not fit the schema of {}: {}",
                    self.target,
                    misfit.masked_with(place(&misfit))
                ));
            }
        }
        Ok(text)
    }

    pub fn label<'a>(&'a self, label: &'a str) -> &'a str {
        self.conversions.iter().fold(label, |label, conversion| conversion.label(label))
    }
}
/// Names where a reply misfits, and not what it holds, so that like faults read alike.
fn place(misfit: &jsonschema::ValidationError) -> String {
    let pointer = misfit.instance_path().to_string();
    let step =
        |step: &str| if step.parse::<usize>().is_ok() { "[]".into() } else { format!(".{step}") };
    Path::parse(&pointer.split('/').skip(1).map(step).collect::<String>()).subject()
}
