//! The project as it was at a commit.

use super::CONFIG;
use crate::error::{Error, Result};
use std::ffi::OsStr;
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

/// A commit's files in a temporary folder. All of them, since a suite may name any.
pub struct Checkout {
    pub commit: String,
    /// Where the project's folder is among them.
    pub root: PathBuf,
    _folder: TempDir,
}

impl Checkout {
    /// The commit at which the work in `root` left `reference`.
    pub fn merge_base(root: &Path, reference: &str) -> Result<Checkout> {
        let here = root.join(".");
        let prefix = git(&here, ["rev-parse", "--show-prefix"], None)
            .map_err(|cause| cause.remedy("--base reads the base from git: run it in a clone"))?;
        let top = PathBuf::from(git(&here, ["rev-parse", "--show-toplevel"], None)?);
        let commit = git(&top, ["merge-base", "--end-of-options", reference, "HEAD"], None)
            .map_err(|_| no_base(&top, reference))?;
        let folder =
            tempfile::tempdir().map_err(|cause| Error::writing(&std::env::temp_dir(), cause))?;
        let (index, tree) = (folder.path().join("index"), folder.path().join("tree"));
        // An index of its own leaves the user's alone.
        git(&top, ["-c", "core.sparseCheckout=false", "read-tree", &commit], Some(&index))?;
        git(
            &top,
            ["checkout-index", "--all", &format!("--prefix={}/", tree.display())],
            Some(&index),
        )?;
        let moved = match tree.join(&prefix).join(CONFIG).exists() {
            true => None,
            false => moved_from(&top, &tree, &commit, &here)?,
        };
        Ok(Checkout { commit, root: moved.unwrap_or(tree.join(prefix)), _folder: folder })
    }
}

/// Of the projects in `tree` that are no longer where they were, the one most like that in `root`.
fn moved_from(top: &Path, tree: &Path, commit: &str, root: &Path) -> Result<Option<PathBuf>> {
    let files = git(top, ["ls-tree", "-r", "-z", "--name-only", commit], None)?;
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

/// Where git looks for the pre-commit hook, from the working folder.
pub fn pre_commit_hook() -> Result<String> {
    git(Path::new("."), ["rev-parse", "--git-path", "hooks/pre-commit"], None)
        .map_err(|cause| cause.remedy("a hook belongs to a clone: run this in one"))
}

fn no_base(top: &Path, reference: &str) -> Error {
    let exists =
        |name: &str| git(top, ["rev-parse", "--verify", "--end-of-options", name], None).is_ok();
    if !exists(reference) && exists(&format!("origin/{reference}")) {
        return Error::input(format!("git knows no `{reference}` here"))
            .remedy(format!("try --base origin/{reference}"));
    }
    if git(top, ["rev-parse", "--is-shallow-repository"], None).is_ok_and(|it| it == "true") {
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

fn git(
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    index: Option<&Path>,
) -> Result<String> {
    let mut command = Command::new("git");
    command.current_dir(folder).args(arguments).envs(index.map(|index| ("GIT_INDEX_FILE", index)));
    let output =
        command.output().map_err(|cause| Error::input(format!("cannot run git: {cause}")))?;
    let text =
        |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end_matches(['\r', '\n']).to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(Error::input(format!(
            "git says: {}",
            text(&output.stderr).lines().next().unwrap_or_default()
        ))),
    }
}
