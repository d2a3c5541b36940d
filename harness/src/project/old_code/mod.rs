//! A program's code as it was recorded: a commit's files, with what git ignores from the working tree.

mod commit;
mod ignored;
mod leaks;

use super::git::{Checkout, RepositoryPlace};
use super::{paths, watch};
use crate::error::{Error, Result};
use crate::role::{CarrierSpec, Definition, Relocation};
use commit::Hashes;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;

/// The code that a definition ran on a `command` carrier, where the working tree has other code.
#[derive(PartialEq)]
pub struct RecordedCode {
    /// From the project's root.
    files: Hashes,
    /// Those of `files` that differ in the working tree. There is one at least.
    changed: Vec<String>,
}

/// It is deleted when this is dropped.
pub struct OldCode {
    pub relocation: Relocation,
    _checkout: Checkout,
}

impl RecordedCode {
    /// `None` where there is no program, or the working tree has it as it was.
    pub fn if_changed(root: &Path, definition: &Definition, carrier: &CarrierSpec) -> Option<Self> {
        let recorded = carrier.command.as_ref()?.files.iter().chain(&definition.watch);
        let mut files: Hashes =
            recorded.map(|(path, hash)| (path.clone(), Some(hash.clone()))).collect();
        // A program may load whatever it finds in a folder.
        for added in watched_now(root, definition) {
            files.entry(added).or_insert(None);
        }
        let differs = |(path, hash): &(&String, &Option<String>)| {
            watch::hash_of(&root.join(path)).ok() != **hash
        };
        let changed: Vec<String> =
            files.iter().filter(differs).map(|(path, _)| path.clone()).collect();
        (!changed.is_empty()).then_some(RecordedCode { files, changed })
    }

    /// The first file that has been edited or deleted since. `None` where files were only added.
    pub fn first_edited(&self) -> Option<&str> {
        self.changed.iter().find(|path| self.files[*path].is_some()).map(String::as_str)
    }

    pub fn changed(&self) -> &[String] {
        &self.changed
    }

    /// The error says why it cannot be had. Of the commits that have it, one that recorded `fingerprint` is taken.
    pub fn check_out(&self, root: &Path, fingerprint: &str) -> Result<OldCode> {
        let RepositoryPlace { top, folder } = RepositoryPlace::of(root);
        let top = real(&top.join("."))?;
        if !top.join(".git").exists() {
            return Err(Error::input("the project is in no git repository"));
        }
        let from_top = |path: &String| match Path::new(path).strip_prefix(&top) {
            Ok(inside) => paths::from_root("", &inside.to_string_lossy()),
            Err(_) => paths::from_root(&folder, path),
        };
        let is_inside = |path: &String| Path::new(path).is_relative() && !path.starts_with("../");
        let changed: Vec<String> = self.changed.iter().map(from_top).collect();
        if let Some(outside) = changed.iter().find(|it| !is_inside(it)) {
            return Err(Error::input(format!("{outside} is outside the repository")));
        }
        let files = self.files.iter().map(|(path, hash)| (from_top(path), hash.clone()));
        let files: Hashes = files.filter(|(path, _)| is_inside(path)).collect();
        let goldens = paths::from_root(&folder, "golden");
        let commit = commit::find(&top, &files, &changed, (&goldens, fingerprint))?;
        let checkout = Checkout::at(&top, &commit, &folder)?;
        let tree = real(&checkout.tree)?;
        let is_wrong = |path: &str| watch::hash_of(&tree.join(path)).ok() != files[path];
        // What has not changed since need never have been committed.
        for path in files.keys().filter(|it| !changed.contains(it) && is_wrong(it)) {
            ignored::copy(&top.join(path), &tree, path)?;
        }
        let old = OldCode::new(checkout, &changed)?;
        if let Some(path) = files.keys().find(|it| is_wrong(it)) {
            return Err(Error::input(format!("a checkout of {commit:.12} has another {path}")));
        }
        leaks::refuse(&top, &tree, files.keys(), &changed)?;
        Ok(old)
    }
}

impl OldCode {
    /// Readies a checkout to be run. `changed` is the files, from the repository's root, whose newer text must not be read.
    pub fn new(checkout: Checkout, changed: &[String]) -> Result<OldCode> {
        let (top, tree) = (real(&checkout.top)?, real(&checkout.tree)?);
        let left_out = ignored::link_all(&top, &tree, &checkout.commit)?;
        let mut origin = format!("run from a checkout of {:.12}", checkout.commit);
        if !left_out.is_empty() {
            origin +=
                &format!(", which lacks what was built from newer code: {}", left_out.join(", "));
        }
        let python = tree.with_file_name("python");
        let mut relocation = Relocation {
            folder: checkout.root.clone(),
            work_tree: top.to_string_lossy().into(),
            checkout: tree.to_string_lossy().into(),
            environment: Vec::new(),
            report: python.join("report"),
            needs_report: changed.iter().any(|it| it.ends_with(".py")),
            origin,
        };
        relocation.environment = environment(&relocation, &python);
        let trees = json!({"work_tree": relocation.work_tree, "checkout": relocation.checkout, "changed": changed, "report": relocation.report.to_string_lossy()});
        std::fs::create_dir(&python)
            .and_then(|()| std::fs::write(python.join("trees.json"), trees.to_string()))
            .and_then(|()| {
                std::fs::write(python.join("sitecustomize.py"), include_str!("sitecustomize.py"))
            })
            .map_err(|cause| Error::writing(&python, cause))?;
        Ok(OldCode { relocation, _checkout: checkout })
    }
}

/// Why a command line cannot be relied on to run a checkout's code, if it cannot.
pub fn runs_elsewhere(arguments: &[String]) -> Option<String> {
    const ELSEWHERE: [&str; 6] =
        ["docker", "docker-compose", "podman", "nerdctl", "kubectl", "ssh"];
    let words = arguments.iter().flat_map(|it| it.split_whitespace());
    let tool = words.filter_map(|it| it.rsplit('/').next()).find(|it| ELSEWHERE.contains(it))?;
    Some(format!("what `{tool}` runs is not in a checkout"))
}

/// What to set over the inherited variables. `python` is the folder of our `sitecustomize`.
fn environment(relocation: &Relocation, python: &Path) -> Vec<(String, String)> {
    let stays =
        |name: &str| name.starts_with("GIT_") || ["HOME", "TMPDIR", "TEMP", "TMP"].contains(&name);
    let mut set = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
        let moved = relocation.moved(value);
        if name == "PYTHONPATH" || (moved != value && !stays(name)) {
            set.insert(name.to_owned(), moved);
        }
    }
    let own = set.remove("PYTHONPATH").filter(|it| !it.is_empty());
    let search: Vec<String> =
        [python.to_string_lossy().into_owned()].into_iter().chain(own).collect();
    set.insert("PYTHONPATH".into(), search.join(if cfg!(windows) { ";" } else { ":" }));
    // `uv run` would point the working tree's environment at the checkout.
    set.insert("UV_NO_SYNC".into(), "1".into());
    set.into_iter().collect()
}

/// The files that the definition's own `watch` finds today.
fn watched_now(root: &Path, definition: &Definition) -> Vec<String> {
    let keys: toml::Table = definition.written.keys.parse().unwrap_or_default();
    let patterns =
        keys.get("watch").map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    let patterns = patterns.into_iter().flatten().filter_map(toml::Value::as_str);
    let found = patterns.filter_map(|it| {
        watch::hashes(root, &paths::from_root("suites", it), definition.edition).ok()
    });
    found.flat_map(BTreeMap::into_keys).collect()
}

fn real(path: &Path) -> Result<std::path::PathBuf> {
    path.canonicalize().map_err(|cause| Error::in_file(path, cause))
}
