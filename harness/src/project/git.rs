//! The project as it was at a commit.

use super::CONFIG;
use crate::error::{Error, Result};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// Where a folder lies in its repository. Outside any, it stands for the root.
pub struct RepositoryPlace {
    /// The repository's root, relative where the folder is.
    pub top: PathBuf,
    /// From there to the folder, with `/`. Empty at the root.
    pub folder: String,
}

impl RepositoryPlace {
    pub fn of(folder: &Path) -> RepositoryPlace {
        let whole = std::fs::canonicalize(folder.join(".")).unwrap_or_default();
        let levels = whole.ancestors().position(|it| it.join(".git").exists()).unwrap_or(0);
        let names: Vec<_> = whole.iter().map(OsStr::to_string_lossy).collect();
        RepositoryPlace {
            top: (0..levels).fold(folder.into(), |path: PathBuf, _| path.join("..")),
            folder: names[names.len() - levels..].join("/"),
        }
    }
}

/// A commit's files in a temporary folder. All that the clone has, since a suite may name any.
pub struct Checkout {
    pub commit: String,
    /// The repository's root, and what stands for it here.
    pub top: PathBuf,
    pub tree: PathBuf,
    /// Where the project's folder is among them.
    pub root: PathBuf,
    /// The files that the work has changed since, and whose content at the commit the clone lacks.
    pub unfetched: Vec<Unfetched>,
    _folder: TempDir,
}

pub struct Unfetched {
    /// Where it belongs in the checkout.
    pub path: PathBuf,
    /// Why it is not there, and how to fetch it.
    pub error: Error,
}

impl Checkout {
    /// The commit at which the work in `root` left `reference`.
    pub fn merge_base(root: &Path, reference: &str) -> Result<Checkout> {
        let here = root.join(".");
        let prefix = git(&here, ["rev-parse", "--show-prefix"])
            .map_err(|cause| cause.remedy("--base reads the base from git: run it in a clone"))?;
        let top = PathBuf::from(git(&here, ["rev-parse", "--show-toplevel"])?);
        let commit = git(&top, ["merge-base", "--end-of-options", reference, "HEAD"])
            .map_err(|_| no_base(&top, reference))?;
        let mut checkout = Checkout::at(&top, &commit, &prefix)?;
        if !checkout.root.join(CONFIG).exists()
            && let Some(moved) = moved_from(&top, &checkout.tree, &commit, &here)?
        {
            checkout.root = moved;
        }
        Ok(checkout)
    }

    /// `project` is the project's folder, from the repository's root `top`.
    pub fn at(top: &Path, commit: &str, project: &str) -> Result<Checkout> {
        let folder =
            tempfile::tempdir().map_err(|cause| Error::writing(&std::env::temp_dir(), cause))?;
        let tree = folder.path().join("tree");
        let unfetched = check_out(top, commit, folder.path(), &tree)?;
        let root = tree.join(project);
        Ok(Checkout {
            commit: commit.into(),
            top: top.into(),
            tree,
            root,
            unfetched,
            _folder: folder,
        })
    }
}

/// Writes the commit's files under `tree`. `scratch` is a folder for git's own.
fn check_out(top: &Path, commit: &str, scratch: &Path, tree: &Path) -> Result<Vec<Unfetched>> {
    let fetch = format!("git diff --shortstat {commit:.12} HEAD");
    let fetch =
        format!("where the remote can be reached, `{fetch}` fetches it; or clone without --filter");
    // An index of its own leaves the user's alone.
    let indexed = |arguments: &[&str]| {
        let mut git = command(top, ["-c", "core.sparseCheckout=false"]);
        git.args(arguments).env("GIT_INDEX_FILE", scratch.join("index"));
        git
    };
    output(indexed(&["read-tree", commit])).map_err(|it| it.remedy(fetch.clone()))?;
    let (mut present, mut missing) = files(top, commit)?;
    if !missing.is_empty() {
        // A partial clone has what its work tree needs, so only changed files matter. A diff fetches those in one request.
        let fetched = git(top, ["diff", "--no-renames", "--shortstat", commit, "HEAD", "--"]);
        let changed = git(top, ["diff-tree", "-r", "-z", "--name-only", commit, "HEAD", "--"])?;
        let changed: HashSet<&str> = changed.split('\0').collect();
        if fetched.is_ok() {
            (present, missing) = files(top, commit)?;
        }
        missing.retain(|file| changed.contains(file.as_str()));
    }
    let list = scratch.join("files");
    let written = std::fs::write(&list, present.join("\0")).and_then(|()| File::open(&list));
    let prefix = format!("--prefix={}/", tree.display());
    let mut checkout = indexed(&["checkout-index", "-z", "--stdin", &prefix]);
    checkout.stdin(written.map_err(|cause| Error::writing(&list, cause))?);
    output(checkout)
        .map_err(|it| it.remedy(format!("if Git LFS has that file, {}", lfs_fetch(commit))))?;

    let lacking = |file: &String| Unfetched {
        path: tree.join(file),
        error: Error::input(format!(
            "this partial clone lacks the base's {file}, and could not fetch it"
        ))
        .remedy(fetch.clone()),
    };
    let mut unfetched: Vec<Unfetched> = missing.iter().map(lacking).collect();
    let objects = top.join(git(top, ["rev-parse", "--git-common-dir"])?).join("lfs/objects");
    for file in &present {
        let path = tree.join(file);
        let Some(id) = lfs_object(&path) else { continue };
        // The work tree has the same pointer, so the file has not changed.
        if lfs_object(&top.join(file)).as_ref() == Some(&id) {
            continue;
        }
        let object = objects.join(&id[..2]).join(&id[2..4]).join(&id);
        if object.is_file() {
            std::fs::copy(&object, &path).map_err(|cause| Error::writing(&path, cause))?;
        } else {
            let error = Error::input(format!("the base's {file} is a Git LFS pointer"));
            unfetched.push(Unfetched { path, error: error.remedy(lfs_fetch(commit)) });
        }
    }
    Ok(unfetched)
}

/// The commit's files whose content is in the clone, and those whose content is not.
fn files(top: &Path, commit: &str) -> Result<(Vec<String>, Vec<String>)> {
    let objects =
        git(top, ["rev-list", "--objects", "--no-walk", "--missing=print", commit, "--"])?;
    let absent: HashSet<&str> = objects.lines().filter_map(|it| it.strip_prefix('?')).collect();
    let (mut present, mut missing) = (Vec::new(), Vec::new());
    let entries = git(top, ["ls-tree", "-r", "-z", commit])?;
    // A name that is not UTF-8 is one that no suite can give.
    let entries = entries.split('\0').filter(|it| !it.contains(char::REPLACEMENT_CHARACTER));
    for (object, file) in entries.filter_map(|it| it.split_once('\t')) {
        let is_absent = object.rsplit(' ').next().is_some_and(|id| absent.contains(id));
        if is_absent { &mut missing } else { &mut present }.push(file.to_owned());
    }
    Ok((present, missing))
}

fn lfs_fetch(commit: &str) -> String {
    format!("fetch the base's LFS objects: git lfs fetch origin {commit}")
}

/// The id of the object that the file stands for, if it is a Git LFS pointer.
fn lfs_object(path: &Path) -> Option<String> {
    const MOST_BYTES: u64 = 1024;
    path.symlink_metadata().ok().filter(|it| it.is_file() && it.len() < MOST_BYTES)?;
    let text = std::fs::read_to_string(path).ok()?;
    let mut lines = text.strip_prefix("version https://git-lfs.github.com/spec/")?.lines();
    let id = lines.find_map(|line| line.strip_prefix("oid sha256:"))?;
    (id.len() == 64 && id.bytes().all(|it| it.is_ascii_hexdigit())).then(|| id.into())
}

/// Of the projects in `tree` that are no longer where they were, the one most like that in `root`.
fn moved_from(top: &Path, tree: &Path, commit: &str, root: &Path) -> Result<Option<PathBuf>> {
    let files = git(top, ["ls-tree", "-r", "-z", "--name-only", commit])?;
    let gone = files
        .split('\0')
        .map(Path::new)
        .filter(|it| it.ends_with(CONFIG) && !top.join(it).exists());
    let shared_suites = |old: &PathBuf| {
        let suites = std::fs::read_dir(old.join("suites")).into_iter().flatten().flatten();
        suites.filter(|it| root.join("suites").join(it.file_name()).exists()).count()
    };
    Ok(gone.filter_map(|it| Some(tree.join(it.parent()?))).max_by_key(shared_suites))
}

/// The untracked files under `folder` that git ignores. Both are from `root`. Outside a clone there are none.
pub fn ignored(root: &Path, folder: &str) -> HashSet<String> {
    let list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
    let mut git = command(&root.join(folder).join("."), list);
    // A hook is given these, which would make git take the folder for the whole work tree.
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    let files = output(git).unwrap_or_default();
    let slash = if folder.is_empty() { "" } else { "/" };
    files.split_terminator('\0').map(|file| format!("{folder}{slash}{file}")).collect()
}

/// Where git looks for the pre-commit hook, from the working folder.
pub fn pre_commit_hook() -> Result<String> {
    git(Path::new("."), ["rev-parse", "--git-path", "hooks/pre-commit"])
        .map_err(|cause| cause.remedy("a hook belongs to a clone: run this in one"))
}

fn no_base(top: &Path, reference: &str) -> Error {
    let exists = |name: &str| git(top, ["rev-parse", "--verify", "--end-of-options", name]).is_ok();
    if !exists(reference) && exists(&format!("origin/{reference}")) {
        return Error::input(format!("git knows no `{reference}` here"))
            .remedy(format!("try --base origin/{reference}"));
    }
    if git(top, ["rev-parse", "--is-shallow-repository"]).is_ok_and(|it| it == "true") {
        return Error::input(format!(
            "this clone is shallow, and lacks the commit where it left `{reference}`"
        ))
        .remedy(
            "fetch the history: `fetch-depth: 0` for actions/checkout, `GIT_DEPTH: 0` on GitLab, \
             or git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'",
        );
    }
    Error::input(format!("git knows no `{reference}` that shares history with HEAD"))
        .remedy("name the branch that this change is to be merged into, as in --base origin/main, and fetch it")
}

pub(super) fn git(
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<String> {
    output(command(folder, arguments))
}

pub(super) fn command(
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).args(arguments);
    command
}

fn output(mut git: Command) -> Result<String> {
    let output = git.output().map_err(|cause| Error::input(format!("cannot run git: {cause}")))?;
    let text =
        |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end_matches(['\r', '\n']).to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(Error::input(format!("git says: {}", complaint(&text(&output.stderr))))),
    }
}

/// The first and last errors among what git and its filters printed, which may begin with progress.
fn complaint(stderr: &str) -> String {
    let is_error =
        |line: &&str| ["error", "fatal"].iter().any(|it| line.to_lowercase().starts_with(it));
    let mut errors = stderr.lines().filter(is_error);
    match (errors.next(), errors.next_back()) {
        (Some(first), Some(last)) => format!("{first}; {last}"),
        (first, _) => first.or(stderr.lines().last()).unwrap_or_default().into(),
    }
}
