//! The files of `ci/`, fitted to a project.
//!
//! `assets/ci` is a copy of that folder, since a package holds nothing from outside the crate.

use crate::error::{Error, Result};
use crate::project::Project;
use std::collections::BTreeSet;

macro_rules! template {
    ($file:literal) => {
        include_str!(concat!("../../../assets/ci/", $file))
    };
}

pub const ACTION: &str = ".github/actions/roledrift/action.yml";
pub const GITLAB_JOBS: &str = ".gitlab/roledrift.yml";

const INSTALL: &str = template!("action/install.sh");
const HISTORY: &str = template!("action/history.sh");

const GITHUB: [(&str, &str); 9] = [
    (ACTION, template!("action/action.yml")),
    (".github/actions/roledrift/comment.sh", template!("action/comment.sh")),
    (".github/actions/roledrift/history.sh", HISTORY),
    (".github/actions/roledrift/install.sh", INSTALL),
    (".github/actions/roledrift/plan.sh", template!("action/plan.sh")),
    (".github/actions/roledrift/run.sh", template!("action/run.sh")),
    (".github/workflows/roledrift.yml", template!("workflows/roledrift.yml")),
    (".github/workflows/roledrift-nightly.yml", template!("workflows/roledrift-nightly.yml")),
    (".github/workflows/roledrift-matrix.yml", template!("workflows/roledrift-matrix.yml")),
];

const GITLAB: [(&str, &str); 4] = [
    (GITLAB_JOBS, template!("gitlab.yml")),
    (".gitlab/roledrift/history.sh", HISTORY),
    (".gitlab/roledrift/install.sh", INSTALL),
    (".gitlab/roledrift/note.sh", template!("gitlab-note.sh")),
];

/// What differs from one project to the next.
pub struct Fitting {
    /// The project's, from the root of its repository.
    folder: String,
    source: String,
    /// The environment variables that the project's carriers name.
    variables: BTreeSet<String>,
}

impl Fitting {
    pub fn new(folder: &str, source: Option<&str>, project: Option<&Project>) -> Result<Fitting> {
        source.map(check_source).transpose()?;
        if folder.contains(|it: char| it == '$' || it.is_control()) {
            return Err(Error::input(format!("a CI service would misread the folder {folder:?}"))
                .remedy(
                    "move the project to a folder with no $ or control character in its path",
                ));
        }
        let carriers = project.iter().flat_map(|it| it.carriers.values());
        let named = carriers.flat_map(|it| {
            let single = it.connection.api_key_env.iter().chain(&it.spec.base_url_env);
            single.chain(it.connection.headers_env.values())
        });
        Ok(Fitting {
            folder: if folder.is_empty() { "." } else { folder }.into(),
            source: source.unwrap_or_default().into(),
            variables: named.filter(|it| can_name_a_secret(it)).cloned().collect(),
        })
    }

    /// Each file's path from the repository's root, and its text.
    pub fn github(&self) -> Vec<(String, String)> {
        GITHUB.iter().map(|(path, text)| (path.to_string(), self.fit(text))).collect()
    }

    /// The template's gate runs in branch pipelines, and has the other rule as a comment.
    pub fn gitlab(&self, stage: &str, in_merge_requests: bool) -> Vec<(String, String)> {
        let place = |text: String| {
            let stage = format!("stage: {} # stage", serde_json::Value::from(stage));
            let text = text.replace(r#"stage: "test" # stage"#, &stage);
            match in_merge_requests {
                true => text
                    .replace("# - if:", "- if:")
                    .replace("- if: $CI_COMMIT_BRANCH", "# - if: $CI_COMMIT_BRANCH"),
                false => text,
            }
        };
        GITLAB.iter().map(|(path, text)| (path.to_string(), place(self.fit(text)))).collect()
    }

    pub fn hook(&self) -> String {
        let folder = shlex::try_quote(&self.folder).expect("a folder with no control character");
        with_lf(template!("pre-commit")).replace(r#""." # folder"#, &format!("{folder} # folder"))
    }

    fn fit(&self, template: &str) -> String {
        let secret = |name: &str| format!("          {name}: ${{{{ secrets.{name} }}}}\n");
        let mut text = with_lf(template);
        let last_usual = secret("GEMINI_API_KEY");
        let more: String =
            self.variables.iter().map(|it| secret(it)).filter(|it| !text.contains(it)).collect();
        text = text.replace(&last_usual, &format!("{last_usual}{more}"));
        for (mark, usual, value) in [
            ("source", "", &self.source),
            ("folder", ".", &self.folder),
            ("goldens", "./golden", &format!("{}/golden", self.folder)),
        ] {
            // A JSON string is a YAML string.
            let line = |value: &str| format!(": {} # {mark}\n", serde_json::Value::from(value));
            text = text.replace(&line(usual), &line(value));
        }
        text
    }
}

/// A build from a Windows checkout has CRLF, which no shell reads.
fn with_lf(template: &str) -> String {
    template.replace("\r\n", "\n")
}

/// Anything else may be a key that was pasted in place of its variable's name.
fn can_name_a_secret(name: &str) -> bool {
    name.starts_with(|it: char| it.is_ascii_uppercase())
        && name.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_')
}

fn check_source(source: &str) -> Result<()> {
    let refused = |why: &str| {
        Err(Error::input(format!("--source {why}"))
            .remedy("write GIT_URL#TAG_OR_COMMIT, or the URL of a release's .tar.gz"))
    };
    let is_plain = !source.contains(|it: char| it == '$' || it.is_whitespace() || it.is_control());
    let Some(url) = reqwest::Url::parse(source).ok().filter(|_| is_plain) else {
        return refused("is not a URL");
    };
    let has_login = url.scheme() != "ssh" && !url.username().is_empty();
    if has_login || url.password().is_some() || url.query().is_some() {
        return refused("has a login or a query, and would be committed");
    }
    match source.ends_with(".tar.gz") || url.fragment().is_some_and(|it| !it.is_empty()) {
        true => Ok(()),
        false => refused("names no tag or commit"),
    }
}
