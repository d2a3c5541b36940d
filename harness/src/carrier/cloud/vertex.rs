//! Vertex AI, which serves Gemini and Claude each in its maker's own shapes.

use super::{CLOUD, at, has_key, identity, setting};
use crate::carrier::anthropic::Messages;
use crate::carrier::gemini::GenerateContent;
use crate::carrier::http::{Endpoint, Hosted, ReadVariable};
use crate::error::Result;
use crate::role::NamedCarrier;

pub fn open(carrier: &NamedCarrier, environment: ReadVariable) -> Result<Hosted> {
    let spec = &carrier.spec;
    let project = ("project", &spec.project);
    let project = setting(carrier, project, &["GOOGLE_CLOUD_PROJECT"], environment)?;
    let region = ("region", &spec.region);
    let region = setting(carrier, region, &["GOOGLE_CLOUD_LOCATION"], environment)?;
    let (publisher, method) = match spec.serves_claude() {
        true => ("anthropic", "rawPredict"),
        false => ("google", "generateContent"),
    };
    // Google lists its models as `publishers/google/models/NAME`.
    let model = spec.model.rsplit('/').next().unwrap_or_default();
    let path = format!(
        "/projects/{project}/locations/{region}/publishers/{publisher}/models/{model}:{method}"
    );
    let carrier = at(carrier, format!("https://{}/v1", host(&region)));
    let mut endpoint = Endpoint::open(&carrier, &CLOUD, &path, environment)?;
    if !has_key(&carrier) {
        endpoint.sign_with(identity::google()?);
    }
    Ok(match spec.serves_claude() {
        true => {
            let version = ("anthropic_version", "vertex-2023-10-16");
            Hosted::new(endpoint, Messages::new(spec, version))
        }
        false => Hosted::new(endpoint, GenerateContent::new(spec)),
    })
}

fn host(region: &str) -> String {
    match region {
        "global" => "aiplatform.googleapis.com".into(),
        "us" | "eu" => format!("aiplatform.{region}.rep.googleapis.com"),
        _ => format!("{region}-aiplatform.googleapis.com"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_region_and_a_group_of_regions_have_hosts_of_their_own() {
        assert_eq!(
            ["global", "eu", "us-east5"].map(super::host),
            [
                "aiplatform.googleapis.com",
                "aiplatform.eu.rep.googleapis.com",
                "us-east5-aiplatform.googleapis.com"
            ]
        );
    }
}
