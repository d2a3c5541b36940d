//! A recorded version, for a program that calls the model itself.

use super::{Error, Project, Result};
use crate::features::rollout::{bundle, releases, retirement, stamping, verify};
use crate::measure::Reading;
use crate::project::versions;
use crate::role::{self, Artifact, Renderer, Reply, Speaker, Stamp, Task, variable_name};
use semver::Version;
use serde::Serialize;
use std::sync::{Arc, PoisonError};

/// A recorded version of a role, on its first carrier. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Release(Arc<(role::Release, Stamp)>, Option<Arc<role::Adapter>>);

/// One turn of a request. As JSON, it is what chat APIs take.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// `system`, `user` or `assistant`; or `tool`, for a result in an example.
    pub role: &'static str,
    /// Its text.
    pub content: String,
    /// The tools that it calls, as Chat Completions writes them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<serde_json::Value>,
    /// In a tool's result, the id of the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
}

impl Release {
    fn inner(&self) -> &role::Release {
        &self.0.0
    }

    /// The version, as in `1.2.0`.
    pub fn version(&self) -> &str {
        &self.stamp().impl_version
    }

    /// What its replies are stamped with.
    pub fn stamp(&self) -> &Stamp {
        &self.0.1
    }

    /// The system message, or its template.
    pub fn prompt(&self) -> &str {
        &self.inner().definition.prompt
    }

    /// The verdicts that its contract allows.
    pub fn labels(&self) -> &[String] {
        &self.1.as_ref().map_or(&self.inner().definition.contract, |it| &it.contract).labels
    }

    /// The messages that the gate would send for a task with these variables, as in `[("input", "…")]`.
    pub fn messages<'a>(
        &self,
        variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Vec<Message>> {
        let role::Release { role, definition, carrier, .. } = self.inner();
        if definition.pipeline.is_some() {
            let refusal = crate::error::Error::input(format!(
                "{role} is a pipeline, and sends no one request"
            ));
            return Err(Error(refusal.remedy("take each step's messages from its bundle")));
        }
        let variable =
            |(name, text): (&str, &str)| (variable_name(name), text.replace("\r\n", "\n"));
        let variables = variables.into_iter().map(variable).collect();
        let task = Task { id: role.clone(), variables, ..Task::default() };
        let request = Renderer::new(definition).and_then(|it| it.request(&task, &carrier.spec));
        let request = request.map_err(Error)?;
        let system = Some(request.system).filter(|text| !text.is_empty());
        let turn = |it: role::Message| Message {
            role: match it.role {
                Speaker::User => "user",
                Speaker::Assistant => "assistant",
                Speaker::Tool => "tool",
            },
            tool_calls: it.as_chat()["tool_calls"].as_array().cloned().unwrap_or_default(),
            tool_call_id: Some(it.tool_call_id).filter(|id| !id.is_empty()),
            content: it.content,
        };
        let system =
            system.map(|text| Message { role: "system", ..turn(role::Message::user(text)) });
        Ok(system.into_iter().chain(request.messages.into_iter().map(turn)).collect())
    }

    /// Stamps a reply that you got for `task`. It has a verdict unless reading one takes a judge or a command.
    pub fn artifact(&self, task: &str, reply: &str) -> Result<Artifact> {
        let role::Release { definition, scorer, .. } = self.inner();
        let reply = Reply::text(reply);
        let reading = (scorer.judge.is_none() && scorer.command.is_none())
            .then(|| Reading::new(scorer, &definition.contract));
        let outcome = reading.transpose().map_err(Error)?.map(|it| it.outcome(&reply));
        let artifact =
            stamping::scored((self.inner(), self.1.as_deref()), task, reply, outcome.as_deref())
                .map_err(Error)?;
        if let Some(why) = artifact.details.not_adapted {
            return Err(Error(crate::error::Error::unfinished(why)));
        }
        Ok(artifact)
    }

    /// The JSON that `roledrift export` writes.
    pub fn bundle(&self) -> Result<String> {
        bundle::text(self.inner(), None).map_err(Error)
    }
}

impl Artifact {
    /// One line of JSON, with no line break at its end.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an artifact is valid JSON")
    }
}

impl Project {
    /// A role's highest recorded version.
    pub fn latest(&self, role: &str) -> Result<Release> {
        self.release(role, versions::highest(&self.inner, role))
    }

    /// One recorded version, such as the one that began a task.
    pub fn version(&self, role: &str, version: &str) -> Result<Release> {
        self.release(role, versions::version(&self.inner, role, version))
    }

    /// The version that an environment gives a task. `environments.toml` is read anew each time.
    pub fn resolve(&self, role: &str, environment: &str, task: &str) -> Result<Release> {
        let deployment = releases::deployed(&self.inner, role, environment);
        self.release(role, deployment.map(|it| it.route(role, task.trim()).clone()))
    }

    /// The same release, whose [artifacts](Release::artifact) have the contract of `major`, through the
    /// role's adapters. A reply that does not fit is then an error.
    pub fn as_major(&self, release: &Release, major: u64) -> Result<Release> {
        let adapter = releases::adapter(&self.inner, release.inner(), major).map_err(Error)?;
        Ok(Release(release.0.clone(), adapter.map(Arc::new)))
    }

    /// The highest recorded version that has this prompt, if any has. It makes no call.
    pub fn verify(&self, role: &str, prompt: &str) -> Result<Option<Release>> {
        let verified = versions::versions(&self.inner, role)
            .and_then(|versions| verify::verify(&self.inner, role, &versions, prompt));
        verified.map_err(Error)?.version.map(|it| self.release(role, Ok(it))).transpose()
    }

    fn release(&self, role: &str, version: crate::error::Result<Version>) -> Result<Release> {
        let key = (role.to_owned(), version.map_err(Error)?);
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(release) = read.get(&key) {
            // A golden never changes, but its version may have been retired since.
            retirement::on_use(&self.inner, role, &key.1, &release.0.definition).map_err(Error)?;
            return Ok(Release(release.clone(), None));
        }
        let release = releases::recorded(&self.inner, role, &key.1, None).map_err(Error)?;
        let stamp = release.stamp();
        Ok(Release(read.entry(key).or_insert(Arc::new((release, stamp))).clone(), None))
    }
}
