//! One version of a role on one carrier, as it is run and shipped, and its stamp.

use super::{Api, Definition, NamedCarrier, Scorer, Step};
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    pub role: String,
    pub version: Version,
    pub definition: Definition,
    pub scorer: Scorer,
    pub carrier: NamedCarrier,
}

/// Which version of which role produced a reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Stamp {
    /// The role's name.
    pub role: String,
    /// The major version, which says how to read the reply.
    pub contract_version: String,
    /// The whole version.
    pub impl_version: String,
    /// The carrier's model, or the carrier's name where it has none.
    pub model: String,
    /// SHA-256 of all that can change the role's behavior.
    pub fingerprint: String,
    /// The major whose contract the payload has, where an adapter made it that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adapted_to: Option<String>,
    /// The hash of that adapter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adapter: Option<String>,
}

impl Release {
    /// A step's member as this pipeline runs it. Its carrier names it, and is not for calling.
    pub fn of_step(&self, step: &Step) -> Release {
        let (name, spec) = match self.carrier.spec.api {
            Api::Members => (&step.carrier_name, &step.carrier),
            _ => (&self.carrier.name, &self.carrier.spec),
        };
        let is_draft = !self.version.build.is_empty() && !step.pinned;
        Release {
            role: step.role.clone(),
            version: if is_draft { draft(&step.version) } else { step.version.clone() },
            definition: step.definition.clone(),
            scorer: step.scorer.clone(),
            carrier: NamedCarrier {
                name: name.clone(),
                spec: spec.clone(),
                ..NamedCarrier::default()
            },
        }
    }

    pub fn stamp(&self) -> Stamp {
        let NamedCarrier { name, spec, .. } = &self.carrier;
        Stamp {
            role: self.role.clone(),
            contract_version: self.version.major.to_string(),
            impl_version: self.version.to_string(),
            model: if spec.model.is_empty() { name } else { &spec.model }.clone(),
            fingerprint: self.definition.fingerprint(spec),
            adapted_to: None,
            adapter: None,
        }
    }
}

/// What a role that no golden vouches for is stamped with, as in `1.2.0+draft`.
pub fn draft(declared: &Version) -> Version {
    let build = semver::BuildMetadata::new("draft").expect("it is a valid identifier");
    Version { build, ..declared.clone() }
}
