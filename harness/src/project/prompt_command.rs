//! A prompt that is built in code, and that a command prints.

use super::git::{self, Checkout};
use super::old_code::{OldCode, runs_elsewhere};
use crate::carrier::process::{Finished, Process, Unfinished};
use crate::carrier::{Secrets, relocated};
use crate::error::{Error, Result};
use crate::role::Relocation;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(120);

/// What a project's commands have printed. Each is run once, however often its role is read.
#[derive(Default)]
pub struct PrintedPrompts {
    printed: Mutex<HashMap<Vec<String>, Arc<Printed>>>,
    base: Option<BaseCode>,
}

type Printed = OnceLock<Result<String>>;

/// A commit that the project was read from.
struct BaseCode {
    top: PathBuf,
    commit: String,
    /// From the repository's root to the project, at that commit.
    folder: String,
    /// A checkout of its own, since ignored files must not be taken for the base's.
    code: OnceLock<Result<OldCode>>,
}

impl PrintedPrompts {
    /// For the project in `checkout`, whose commands must run that commit's code.
    pub fn at(checkout: &Checkout) -> PrintedPrompts {
        let folder = checkout.root.strip_prefix(&checkout.tree).unwrap_or(Path::new(""));
        let base = BaseCode {
            top: checkout.top.clone(),
            commit: checkout.commit.clone(),
            folder: folder.to_string_lossy().into(),
            code: OnceLock::new(),
        };
        PrintedPrompts { base: Some(base), ..PrintedPrompts::default() }
    }

    pub fn by(&self, arguments: &[String], root: &Path) -> Result<String> {
        let cell = self
            .printed
            .lock()
            .expect("nothing panics under this lock")
            .entry(arguments.into())
            .or_default()
            .clone();
        let printed = cell.get_or_init(|| {
            let relocation = self.base.as_ref().map(|it| it.relocation(arguments)).transpose()?;
            prompt(arguments, root, relocation.as_ref())
        });
        printed.clone()
    }
}

impl BaseCode {
    fn relocation(&self, arguments: &[String]) -> Result<Relocation> {
        runs_elsewhere(arguments).map_or(Ok(()), |why| Err(Error::input(why)))?;
        let code = self.code.get_or_init(|| {
            let changed = git::git(
                &self.top,
                ["diff", "-z", "--name-only", "--no-renames", &self.commit, "--"],
            )?;
            let changed: Vec<String> = changed.split_terminator('\0').map(String::from).collect();
            OldCode::new(Checkout::at(&self.top, &self.commit, &self.folder)?, &changed)
        });
        let relocation = code.as_ref().map_err(Error::clone)?.relocation.clone();
        // A change may well touch Python files that have nothing to do with this command.
        let is_python = arguments.iter().any(|it| it.contains("python") || it.ends_with(".py"));
        Ok(Relocation { needs_report: relocation.needs_report && is_python, ..relocation })
    }
}

fn prompt(arguments: &[String], root: &Path, relocation: Option<&Relocation>) -> Result<String> {
    let secrets = Secrets::of_environment();
    let origin = relocation.map(|it| format!(" ({})", it.origin)).unwrap_or_default();
    let failed = |why: &str| {
        Error::input(secrets.scrub_message(&format!("`{}` {why}{origin}", arguments.join(" "))))
    };
    let done = run(arguments, root, relocation);
    let has_answered = done.as_ref().is_ok_and(|it| it.status.success());
    if let Some(why) = relocation.and_then(|it| relocated::objection(it, has_answered)) {
        return Err(failed(&format!("cannot be relied on for the earlier prompt: {why}")));
    }
    let how = "`prompt_command` is a program and its arguments, run from the project's folder with no shell, that prints the prompt in UTF-8";
    let stdout = match done {
        Ok(done) if has_answered => done.stdout,
        Ok(done) => return Err(failed(&done.complaint()).remedy(how)),
        Err(why) => return Err(failed(&why.to_string()).remedy(how)),
    };
    let text =
        String::from_utf8(stdout).map_err(|_| failed("printed what is not UTF-8").remedy(how))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.trim().is_empty() {
        return Err(failed("printed nothing").remedy(how));
    }
    if secrets.hidden(text.as_bytes()).is_some() {
        return Err(failed("printed the value of a variable that is named like a key")
            .remedy("a golden keeps the prompt: leave that value out of it"));
    }
    Ok(text)
}

fn run(
    arguments: &[String],
    root: &Path,
    relocation: Option<&Relocation>,
) -> Result<Finished, Unfinished> {
    let moved = |it: &String| relocation.map_or(it.clone(), |to| to.moved(it));
    let arguments: Vec<String> = arguments.iter().map(moved).collect();
    let set =
        relocation.iter().flat_map(|it| &it.environment).map(|(name, value)| (&**name, &**value));
    // On Windows, Python would print to a pipe in the system's code page.
    let environment: Vec<(&str, &str)> = set.chain([("PYTHONIOENCODING", "utf-8")]).collect();
    let folder = relocation.map_or(root, |it| &it.folder);
    let process =
        Process { arguments: &arguments, folder, environment: &environment, timeout: TIMEOUT };
    // A role may be read from within a runtime, and a thread can have only one.
    let on_own_runtime = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(Unfinished::CannotStart)?.block_on(process.run(b""))
    };
    std::thread::scope(|scope| scope.spawn(on_own_runtime).join())
        .expect("running a program does not panic")
}
