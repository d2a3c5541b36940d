//! A project's graph, brought up to date with the project before it is used.

use super::model::vocabulary::FILE;
use super::model::vocabulary::{HAS_STEP, READS, REPLAYED, RUNS_ON, SERVES, VERSION_OF};
use super::model::{Entity, time};
use super::settings;
use super::store::{Graph, ProjectFact, ProjectFacts};
use crate::error::Result;
use crate::project::{CONFIG, Project};
use crate::role::{Api, CarrierSpec, Definition, Record, hash};
use crate::store::goldens;
use jiff::Timestamp;

/// Makes the graph if there is none.
pub fn open(project: &Project) -> Result<Graph> {
    let vocabulary = settings::vocabulary(&project.root)?;
    let mut graph = Graph::open(&project.root, settings::of(project)?.path.as_deref())?;
    graph.adopt(vocabulary)?;
    graph.mirror(&signature(project)?, || facts(project))?;
    Ok(graph)
}

/// Changes when a file behind [`facts`] does, and reads none of them.
fn signature(project: &Project) -> Result<String> {
    let mut files = vec![CONFIG.to_owned()];
    for role in project.role_names()? {
        files.push(format!("suites/{role}.toml"));
        let versions = goldens::versions(&project.root, &role)?;
        files.extend(versions.iter().map(|version| goldens::file(&role, version)));
    }
    let state = |file: &String| {
        let metadata = project.root.join(file).metadata().ok();
        format!("{file} {:?}\n", metadata.map(|it| (it.len(), it.modified().ok())))
    };
    let states: String = files.iter().map(state).collect();
    // A renamed type has its names resolved anew.
    let vocabulary = state(&FILE.into());
    Ok(hash::of_bytes(states + &vocabulary + env!("CARGO_PKG_VERSION")))
}

/// Adds the facts of one file.
struct FactWriter<'a> {
    found: &'a mut ProjectFacts,
    file: &'a str,
    at: Option<Timestamp>,
}

impl FactWriter<'_> {
    fn says(&mut self, subject: &Entity, predicate: &'static str, object: &Entity) {
        let (subject, object, source) = (subject.clone(), object.clone(), self.file.into());
        self.found.facts.push(ProjectFact { subject, predicate, object, source, at: self.at });
    }

    fn carrier(&mut self, name: &str, spec: &CarrierSpec) -> Entity {
        let carrier = Entity::new(Entity::CARRIER, name);
        // As a stamp names it.
        let model = if spec.model.is_empty() { name } else { &spec.model };
        self.says(&carrier, SERVES, &Entity::new(Entity::MODEL, model));
        carrier
    }

    fn record(&mut self, role: &str, record: &Record) {
        let version = Entity::version(role, &record.version);
        let steps = record.definition.pipeline.iter().flat_map(|pipeline| &pipeline.steps);
        let kind =
            if record.definition.pipeline.is_some() { Entity::PIPELINE } else { Entity::ROLE };
        self.says(&version, VERSION_OF, &Entity::new(kind, role));
        for step in steps {
            self.says(&version, HAS_STEP, &Entity::version(&step.role, &step.version));
        }
        for carrier_record in &record.carriers {
            let run = Entity::new(
                Entity::RUN,
                format!("record/{}/{}", version.name, carrier_record.name),
            );
            self.says(&run, REPLAYED, &version);
            for (name, spec) in
                real_carriers(&record.definition, &carrier_record.name, &carrier_record.carrier)
            {
                let carrier = self.carrier(name, spec);
                self.says(&version, RUNS_ON, &carrier);
                self.says(&run, REPLAYED, &carrier);
                self.found.fingerprints.push((carrier_record.fingerprint.clone(), name.into()));
                for model in carrier_record.served.iter().filter(|_| name == carrier_record.name) {
                    self.says(&carrier, SERVES, &Entity::new(Entity::MODEL, model));
                }
            }
        }
    }
}

/// The carrier itself, or those of a pipeline's members where it stands for them.
fn real_carriers<'a>(
    definition: &'a Definition,
    name: &'a str,
    spec: &'a CarrierSpec,
) -> Vec<(&'a str, &'a CarrierSpec)> {
    let Some(pipeline) = definition.pipeline.as_ref().filter(|_| spec.api == Api::Members) else {
        return vec![(name, spec)];
    };
    let steps = pipeline.steps.iter();
    steps.flat_map(|it| real_carriers(&it.definition, &it.carrier_name, &it.carrier)).collect()
}

fn facts(project: &Project) -> Result<ProjectFacts> {
    let mut found = ProjectFacts::default();
    for (name, carrier) in &project.carriers {
        FactWriter { found: &mut found, file: CONFIG, at: None }.carrier(name, &carrier.spec);
    }
    for role in project.role_names()? {
        found.nodes.push(Entity::new(Entity::ROLE, &role));
        for version in goldens::versions(&project.root, &role)? {
            let record = goldens::read(&project.root, &role, &version)?;
            let (file, at) = (goldens::file(&role, &version), time::parse(&record.recorded_at));
            FactWriter { found: &mut found, file: &file, at }.record(&role, &record);
            for consumer in project.consumers_of(&role).iter().filter(|it| it.covers(&version)) {
                let reader = Entity::new(Entity::CONSUMER, &consumer.name);
                let mut config = FactWriter { found: &mut found, file: CONFIG, at: None };
                config.says(&reader, READS, &Entity::version(&role, &version));
            }
        }
    }
    found.nodes.extend(project.consumers.iter().map(|it| Entity::new(Entity::CONSUMER, &it.name)));
    Ok(found)
}
