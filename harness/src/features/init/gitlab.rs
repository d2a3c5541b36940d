//! Where roledrift's jobs fit among a project's own on GitLab.
//!
//! A job that asks for a merge request pipeline makes one, and GitLab then lets that alone decide the
//! merge. So the gate joins the kind of pipeline that the project already has.

use super::ci_files::GITLAB_JOBS;
use crate::project::table::yaml;
use crate::project::{limits, text};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub const CONFIG: &str = ".gitlab-ci.yml";

/// For a repository with no config. Jobs that are added later run in the gate's pipeline.
pub const WORKFLOW: &str = r#"# One pipeline for each change: its merge request's, once it has one.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always
"#;

pub struct Placement {
    pub stage: String,
    pub in_merge_requests: bool,
    /// Whether a part of the config could not be read from here.
    pub is_guess: bool,
}

impl Placement {
    /// `top` is the repository's root.
    pub fn find(top: &Path) -> Placement {
        let mut config = GitlabConfig::default();
        let is_new = !top.join(CONFIG).exists();
        if !is_new {
            config.read(top, top.join(CONFIG));
        }
        // Of a key that several files have, the including one's counts.
        let first = |key: &str| config.files.iter().find_map(|it| it.get(key));
        // A pipeline of nothing but `.pre` and `.post` does not run.
        let mut stages = first("stages").map(texts).unwrap_or_default();
        stages.retain(|it| ![".pre", ".post"].contains(it));
        let stage = stages.first().filter(|_| !stages.contains(&"test")).unwrap_or(&"test");
        let rules = first("workflow").and_then(|it| it.get("rules"));
        let in_merge_requests = match rules.and_then(merge_request_rule) {
            Some(is_admitted) => is_admitted,
            None => {
                is_new
                    || config.has_workflow_template
                    || config.files.iter().any(asks_for_merge_requests)
            }
        };
        Placement { stage: stage.to_string(), in_merge_requests, is_guess: config.is_partial }
    }
}

/// The config and the local files that it includes, those that take precedence first.
#[derive(Default)]
struct GitlabConfig {
    files: Vec<Value>,
    seen: BTreeSet<PathBuf>,
    is_partial: bool,
    has_workflow_template: bool,
}

impl GitlabConfig {
    fn read(&mut self, top: &Path, path: PathBuf) {
        if path.ends_with(GITLAB_JOBS)
            || !self.seen.insert(path.canonicalize().unwrap_or(path.clone()))
        {
            return;
        }
        // `!reference` is GitLab's own tag, on what is otherwise a plain list. A `spec` is a document before the jobs.
        let parsed = text::read(&path, limits::TEXT_BYTES).and_then(|text| {
            let text = text.replace("\r\n", "\n").replace("!reference", "");
            yaml::parse(text.rsplit("\n---\n").next().unwrap_or_default(), &path)
        });
        let Ok(file) = parsed else {
            self.is_partial = true;
            return;
        };
        let includes = match file["include"].clone() {
            Value::Null => Vec::new(),
            Value::Array(all) => all,
            one => vec![one],
        };
        self.files.push(file);
        for include in includes.iter().rev() {
            let local = include.as_str().or(include["local"].as_str());
            match local.filter(|it| !it.contains("://") && !it.contains('$')) {
                Some(pattern) => {
                    let top_pattern = glob::Pattern::escape(&top.join(".").to_string_lossy());
                    let pattern = pattern.trim_start_matches('/').replace("**.", "**/*.");
                    let found = glob::glob(&format!("{top_pattern}/{pattern}"));
                    found.into_iter().flatten().flatten().for_each(|it| self.read(top, it));
                }
                None if include["template"] == "Workflows/MergeRequest-Pipelines.gitlab-ci.yml" => {
                    self.has_workflow_template = true;
                }
                None => self.is_partial = true,
            }
        }
    }
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(all) => all.iter().flat_map(texts).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

/// Whether the first of `rules` that is about merge requests lets them run.
fn merge_request_rule(rules: &Value) -> Option<bool> {
    if let Value::Array(all) = rules {
        return all.iter().find_map(merge_request_rule);
    }
    let condition = rules["if"].as_str()?;
    let terms = condition.split(['&', '|']).filter(|term| {
        ["merge_request_event", "$CI_MERGE_REQUEST_"].iter().any(|it| term.contains(it))
    });
    let is_about_them = terms.into_iter().any(|term| {
        let is_negated = term.contains("!=") || term.contains("!~");
        match term.contains("merge_request_event") {
            true => !is_negated,
            false => is_negated || !term.contains("null"),
        }
    });
    let is_admitted = rules["when"] != "never";
    // A rule that shuts out only some, such as drafts, says nothing of the rest.
    let is_about_all = !condition.contains("&&") && !condition.contains("=~");
    (is_about_them && (is_admitted || is_about_all)).then_some(is_admitted)
}

/// Whether any job of a file, or any template for jobs, runs in merge request pipelines.
fn asks_for_merge_requests(file: &Value) -> bool {
    file.as_object().into_iter().flat_map(|it| it.values()).any(|job| {
        let only = job["only"].get("refs").unwrap_or(&job["only"]);
        let rules = if job.is_array() { job } else { &job["rules"] };
        texts(only).contains(&"merge_requests") || merge_request_rule(rules) == Some(true)
    })
}
