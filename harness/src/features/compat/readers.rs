//! A role's recorded versions and its consumers, gathered into a matrix. No call.

use super::matrix::Matrix;
use super::step_readers::StepReader;
use crate::error::Result;
use crate::gate::Finding;
use crate::gate::adapter::Adapters;
use crate::gate::adapter::Offer;
use crate::project::Project;
use crate::project::adapters;
use crate::project::adapters_file;
use crate::role::{Consumer, Need, Part, Role};
use crate::store::goldens;
use semver::{Version, VersionReq};

/// What stands against putting a recorded version into use. An error among them is a broken consumer.
pub fn findings_for(project: &Project, role: &str, version: &Version) -> Result<Vec<Finding>> {
    let consumers = project.consumers_of(role);
    if consumers.is_empty() {
        return Ok(Vec::new());
    }
    let heads = goldens::heads(&project.root, role)?;
    let offers = adapters::recorded(&heads);
    // An adapter that is not ready, as one for a coming major, mends nothing and stops no promotion.
    let mappings = adapters::mappings(&project.root, role, &offers).unwrap_or_default();
    let adapters = Adapters { role, mappings: &mappings, offers: &offers };
    Ok(Matrix::new(adapters, &consumers).findings_for(version))
}

/// All that reads a project's roles: the declared consumers, and the steps of pipelines.
pub struct Readers<'a> {
    project: &'a Project,
    declared: Vec<&'a Consumer>,
    steps: Vec<StepReader>,
}

impl<'a> Readers<'a> {
    pub fn of(project: &'a Project) -> Result<Self> {
        Ok(Readers {
            project,
            declared: project.consumers.iter().collect(),
            steps: project.step_readers()?,
        })
    }

    pub fn names(&self) -> Vec<String> {
        let declared = self.declared.iter().map(|consumer| consumer.name.clone());
        let mut names: Vec<_> = declared.chain(self.steps.iter().map(StepReader::name)).collect();
        names.dedup();
        names
    }

    pub fn keep_only(&mut self, name: &str) {
        self.declared.retain(|consumer| consumer.name == name);
        self.steps.retain(|step| step.name() == name);
    }

    pub fn read(&self, role: &str) -> bool {
        self.declared.iter().any(|it| it.reads == role)
            || self.steps.iter().any(|it| it.role == role)
    }

    /// Whether a role has readers or adapters to be checked against its versions.
    pub fn concern(&self, role: &str) -> bool {
        self.read(role) || self.project.root.join(adapters_file::file(role)).exists()
    }

    pub fn matrix(&self, role: &Role) -> Result<Matrix> {
        let heads = goldens::heads(&self.project.root, &role.name)?;
        let mut offers = adapters::recorded(&heads);
        let own = Offer::new(role.version.clone(), &role.definition, &role.scorer);
        if let Some(version) = adapters::coming_version(&own, heads.last()) {
            let mut offer = Offer::new(version, &role.definition, &role.scorer);
            offer.is_recorded = false;
            offers.push(offer);
        }
        let mappings = adapters::mappings(&self.project.root, &role.name, &offers)?;
        let adapters = Adapters { role: &role.name, mappings: &mappings, offers: &offers };
        let steps = self.steps.iter().filter(|step| step.role == role.name);
        let steps =
            steps.map(|step| self.consumer(step, role, adapters)).collect::<Result<Vec<_>>>()?;
        let declared = self.declared.iter().copied().filter(|it| it.reads == role.name);

        Ok(Matrix::new(adapters, &declared.chain(&steps).collect::<Vec<_>>()))
    }

    /// A step reads its pin or else the newest version, and expects what its pipeline was last recorded with.
    fn consumer(&self, step: &StepReader, role: &Role, adapters: Adapters) -> Result<Consumer> {
        let (root, offers) = (&self.project.root, adapters.offers);
        let range = |sign, version: &Version| {
            VersionReq::parse(&format!("{sign}{version}")).unwrap_or_default()
        };
        let newest = offers.last().map_or(&role.version, |offer| &offer.version);
        let last = goldens::versions(root, &step.pipeline)?.pop();
        let last = last.map(|version| goldens::head(root, &step.pipeline, &version)).transpose()?;
        let mut then = last.iter().flat_map(|it| &it.definition.pipeline).flat_map(|it| &it.steps);
        let then =
            then.find(|it| it.id == step.producer && it.role == step.role && step.pin.is_none());
        let read = offers.iter().find(|it| it.version == *step.pin.as_ref().unwrap_or(newest));
        let as_major = step.as_major.or_else(|| adapters.major_with(read?, &step.passed_on));
        let then = then.map(|it| it.adapter.as_ref().map_or(&it.version, |it| &it.version).clone());
        let then = match as_major {
            Some(major) => then.filter(|it| it.major == major).or(Some(Version::new(major, 0, 0))),
            None => then,
        };
        // A label is passed however the reply states it.
        let has_labels = !role.scorer.labels(&role.definition.contract).is_empty();
        let fields = step.fields.iter().filter(|field| !(has_labels && *field == Part::VERDICT));
        Ok(Consumer {
            name: step.name(),
            reads: step.role.clone(),
            versions: vec![step.pin.as_ref().map_or(range(">=", newest), |pin| range("=", pin))],
            fields: fields.map(|name| Need { name: name.clone(), is_optional: false }).collect(),
            written_for: then.map(|it| range(">=", &it)),
            as_major,
            pipeline: Some(step.pipeline.clone()),
            declared_at: format!("suites/{}.toml", step.pipeline),
            ..Consumer::default()
        })
    }
}
