//! Stand-ins for GitHub: a runner for the steps of `action.yml`, and the API for comments.

use super::{KEY, Repository, command, yaml};
use crate::project::{Project, Ran};
use crate::server::{Answer, Call, Server};
use regex::{Captures, Regex};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub const WRITING_TOKEN: &str = "token-that-writes";
pub const READING_TOKEN: &str = "token-that-reads";
pub const PERSONAL_TOKEN: &str = "token-of-a-person";
const ACTION: &str = ".github/actions/roledrift";

type Files = Vec<(PathBuf, Vec<u8>)>;

pub struct GitHub {
    pub api: Server,
    pub comments: Arc<Mutex<Vec<Value>>>,
    pub event: Value,
    pub token: &'static str,
    pub has_key: bool,
    pub artifacts: BTreeMap<String, Files>,
    /// Oldest first.
    caches: Vec<(String, Files)>,
    pub workspace: Project,
    attempt: usize,
}

pub struct Job {
    /// Exits as the first step that failed.
    pub ran: Ran,
    pub summary: String,
}

impl GitHub {
    /// In pull request 7, from the repository itself.
    pub fn new() -> GitHub {
        let comments = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&comments);
        let repo = json!({"full_name": "team/app"});
        let (head, base) =
            (json!({"sha": "abc", "repo": repo}), json!({"ref": "main", "repo": repo}));
        GitHub {
            api: Server::start(move |call| answer(call, &mut shared.lock().unwrap())),
            comments,
            event: json!({"pull_request": {"number": 7, "head": head, "base": base}}),
            token: WRITING_TOKEN,
            has_key: true,
            artifacts: BTreeMap::new(),
            caches: Vec::new(),
            workspace: Project::empty(),
            attempt: 0,
        }
    }

    pub fn bodies(&self) -> Vec<String> {
        self.comments.lock().unwrap().iter().map(|it| text(&it["body"])).collect()
    }

    /// Runs the action on a fresh clone of `branch`.
    pub fn run(&mut self, repository: &Repository, branch: &str, with: &[(&str, &str)]) -> Job {
        repository.checkout(branch, &self.workspace);
        self.attempt += 1;
        let (action, temp) =
            (yaml(&self.workspace, &format!("{ACTION}/action.yml")), Project::empty());
        temp.write("event", self.event.to_string());
        temp.write("summary", "");
        let mut context = Context::default();
        context.values.insert("github.token".into(), self.token.into());
        for (name, input) in action["inputs"].as_object().unwrap() {
            context.values.insert(format!("inputs.{name}"), context.fill(&input["default"]));
        }
        for (name, value) in with {
            context.values.insert(format!("inputs.{name}"), value.to_string()).unwrap();
        }
        let mut all = Ran { code: 0, stdout: String::new(), stderr: String::new() };
        for step in action["runs"]["steps"].as_array().unwrap() {
            if !context.is_true(&text(&step["if"]), all.code != 0) {
                continue;
            }
            temp.write("output", "");
            if step["uses"].is_string() {
                temp.write("output", self.imitate(step, &context));
            } else {
                let ran = self.shell(step, &context, &temp);
                all.code = if all.code == 0 { ran.code } else { all.code };
                all.stdout += &ran.stdout;
                all.stderr += &ran.stderr;
            }
            for (name, value) in temp.read("output").lines().filter_map(|it| it.split_once('=')) {
                let name = format!("steps.{}.outputs.{name}", text(&step["id"]));
                context.values.insert(name, value.into());
            }
        }
        Job { ran: all, summary: temp.read("summary") }
    }

    fn shell(&self, step: &Value, context: &Context, temp: &Project) -> Ran {
        let folder = self.workspace.path(context.fill(&step["working-directory"]));
        let own = step["env"].as_object().into_iter().flatten();
        Ran::of(
            command("bash", &folder)
                .args(["-eo", "pipefail", "-c", &text(&step["run"])])
                .envs(own.map(|(name, value)| (name, context.fill(value))))
                .envs([
                    ("GITHUB_ACTION_PATH", self.workspace.path(ACTION)),
                    ("GITHUB_EVENT_PATH", temp.path("event")),
                    ("GITHUB_OUTPUT", temp.path("output")),
                    ("GITHUB_PATH", temp.path("path")),
                    ("GITHUB_STEP_SUMMARY", temp.path("summary")),
                    ("RUNNER_TEMP", temp.path("")),
                ])
                .envs([
                    ("GITHUB_API_URL", self.api.url().as_str()),
                    ("GITHUB_REF", "refs/pull/7/merge"),
                    ("GITHUB_REPOSITORY", "team/app"),
                    ("GITHUB_RUN_ATTEMPT", &self.attempt.to_string()),
                    ("GITHUB_RUN_ID", "1"),
                    ("GITHUB_SERVER_URL", "https://github.example"),
                    ("RUNNER_ARCH", "X64"),
                    ("RUNNER_OS", "Linux"),
                    // A secret that is withheld arrives empty.
                    ("TEAM_KEY", if self.has_key { KEY } else { "" }),
                ]),
        )
    }

    /// Does what one of GitHub's own actions would, and gives its outputs.
    fn imitate(&mut self, step: &Value, context: &Context) -> String {
        let with = |name: &str| context.fill(&step["with"][name]);
        let folder = PathBuf::from(with("path"));
        match text(&step["uses"]).split('@').next().unwrap() {
            "actions/cache/restore" => {
                let prefix = with("restore-keys");
                let fits = |key: &String| {
                    *key == with("key") || (!prefix.is_empty() && key.starts_with(&prefix))
                };
                if let Some((key, files)) = self.caches.iter().rfind(|(key, _)| fits(key)) {
                    unpack(files, &folder);
                    return format!("cache-hit={}", *key == with("key"));
                }
            }
            "actions/cache/save" => {
                assert!(self.caches.iter().all(|(key, _)| *key != with("key")), "saved twice");
                self.caches.push((with("key"), self.pack(&folder)));
            }
            "actions/upload-artifact" => {
                assert!(!with("name").contains('/'));
                self.artifacts.insert(with("name"), self.pack(&folder));
            }
            "actions/download-artifact" => {
                let pattern = glob::Pattern::new(&with("pattern")).unwrap();
                for (name, files) in self.artifacts.iter().filter(|(it, _)| pattern.matches(it)) {
                    unpack(files, &folder.join(name));
                }
            }
            other => panic!("no stand-in for {other}"),
        }
        String::new()
    }

    fn pack(&self, folder: &Path) -> Files {
        let files = self.workspace.files(folder.to_str().unwrap()).into_iter();
        files.map(|(path, bytes)| (path.strip_prefix(folder).unwrap().into(), bytes)).collect()
    }
}

fn unpack(files: &Files, folder: &Path) {
    for (file, bytes) in files {
        std::fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
        std::fs::write(folder.join(file), bytes).unwrap();
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// As much of GitHub's expressions as the action uses.
#[derive(Default)]
struct Context {
    values: BTreeMap<String, String>,
}

impl Context {
    fn get(&self, name: &str) -> String {
        let is_output = name.starts_with("steps.") && !name.contains(' ');
        self.values.get(name).cloned().or(is_output.then(String::new)).expect(name)
    }

    fn fill(&self, value: &Value) -> String {
        let expression = Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
        expression.replace_all(&text(value), |it: &Captures| self.get(&it[1])).into()
    }

    fn is_true(&self, condition: &str, has_failed: bool) -> bool {
        let term = |term: &str| match term.split(' ').collect::<Vec<_>>()[..] {
            ["" | "always()" | "!cancelled()"] => true,
            [name, "==", value] => self.get(name) == value.trim_matches('\''),
            [name, "!=", value] => self.get(name) != value.trim_matches('\''),
            _ => !self.get(term).is_empty(),
        };
        (!has_failed || condition.contains("()")) && condition.split(" && ").all(term)
    }
}

fn answer(call: &Call, comments: &mut Vec<Value>) -> Answer {
    let refuse = |status| Answer::json(status, json!({"message": "refused"}));
    let token = call.header("authorization").and_then(|it| it.strip_prefix("Bearer "));
    let user = match token {
        Some(PERSONAL_TOKEN) => json!({"login": "owner", "type": "User"}),
        Some(READING_TOKEN) if call.method != "GET" => return refuse(403),
        Some(WRITING_TOKEN | READING_TOKEN) => {
            json!({"login": "github-actions[bot]", "type": "Bot"})
        }
        _ => return refuse(401),
    };
    let path = call.path.trim_start_matches("/v1/").trim_start_matches("repos/team/app/issues/");
    let number_after = |start: &str| path.strip_prefix(start)?.parse::<usize>().ok();
    let (page, id) = (number_after("7/comments?per_page=100&page="), number_after("comments/"));
    match (call.method.as_str(), path, page.or(id)) {
        ("GET", "user", _) if user["type"] == "Bot" => refuse(403),
        ("GET", "user", _) => Answer::json(200, user),
        ("GET", _, Some(page)) => {
            Answer::json(200, json!(comments.chunks(100).nth(page - 1).unwrap_or_default()))
        }
        ("POST", "7/comments", _) => {
            comments.push(json!({"id": comments.len(), "user": user, "body": call.body["body"]}));
            Answer::json(201, json!(comments.last()))
        }
        ("PATCH", _, Some(id)) => {
            comments[id]["body"] = call.body["body"].clone();
            Answer::json(200, comments[id].clone())
        }
        _ => refuse(404),
    }
}
