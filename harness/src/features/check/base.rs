//! What `check --base` reads of the base, for each role.

use super::rules::{BASE_UNREADABLE, ROLE_REMOVED};
use crate::error::{Error, Result};
use crate::gate::{Finding, Level, Plan, base, command, listed, plural};
use crate::project::git::Checkout;
use crate::project::suite::{self, suite_file};
use crate::project::{CONFIG, Project, stray_suites};
use crate::replay::Loaded;
use crate::role::{Edits, History, Role};
use crate::store::goldens;
use std::path::Path;

pub struct Base {
    pub checkout: Checkout,
    /// One for each role that is checked.
    pub roles: Vec<AtBase>,
    /// About the roles that the change has taken out of the gate.
    pub findings: Vec<Finding>,
}

#[derive(Default)]
pub struct AtBase {
    pub findings: Vec<Finding>,
    /// Whether it has the base's fingerprints and version.
    pub is_untouched: bool,
    pub renamed_from: Option<String>,
    /// The role as it stands, with the base's suite and recorded versions.
    pub on_base_suite: Option<Loaded>,
    /// How its own suite differs from that.
    pub differences: Vec<String>,
}

impl Base {
    /// Where the base requires a patch for each edit, `roles` are made to as well.
    pub fn read(project: &Project, reference: &str, roles: &mut [Loaded]) -> Result<Base> {
        let checkout = Checkout::merge_base(&project.root, reference)?;
        require_own_files(&checkout)?;
        add_model_folders(project, &checkout)?;
        let reader = BaseReader { old: Project::in_checkout(&checkout), checkout: &checkout };
        let names = project.role_names()?;
        let mut gone = goldens::roles(&checkout.root);
        gone.retain(|name| reader.has_suite(name) && !names.contains(name));
        let removed: Vec<(&String, Result<Role>)> =
            gone.iter().map(|it| (it, reader.role(it))).collect();
        let mut found = Vec::new();
        for head in roles.iter_mut() {
            let name = head.role.name.clone();
            let was = match reader.has_suite(&name) {
                true => Some((&name, reader.role(&name))),
                false => removed.iter().find(|it| reader.is_renamed(it, &head.role)).cloned(),
            };
            let at_base = was.map(|(name, was)| reader.load(name, was, head)).transpose()?;
            let mut at_base = at_base.unwrap_or_default();
            at_base.findings.extend(rewritten(project, &checkout, head)?);
            found.push(at_base);
        }
        gone.retain(|name| found.iter().all(|it| it.renamed_from.as_ref() != Some(name)));
        let findings = if roles.len() == names.len() { ungated(project, gone) } else { Vec::new() };
        Ok(Base { checkout, roles: found, findings })
    }
}

/// With its config, a suite or a golden unfetched, a base would look as if it had no such role.
fn require_own_files(checkout: &Checkout) -> Result<()> {
    let is_own = |path: &Path| {
        let is_suite =
            path.starts_with("suites") && path.extension().is_some_and(|it| it == "toml");
        is_suite || path == Path::new(CONFIG) || path.starts_with("golden")
    };
    let mut unfetched = checkout.unfetched.iter();
    let own = unfetched.find(|it| it.path.strip_prefix(&checkout.root).is_ok_and(is_own));
    own.map_or(Ok(()), |it| Err(it.error.clone()))
}

/// Names the roles that are `gone`. One whose golden is still there is named with or without a base.
fn ungated(project: &Project, mut gone: Vec<String>) -> Vec<Finding> {
    let mut moved = stray_suites::find(&project.root);
    moved.retain(|it| gone.contains(&it.name));
    let mut findings: Vec<Finding> =
        moved.iter().map(|it| Finding { level: Level::Error, ..it.finding() }).collect();
    let recorded = goldens::roles(&project.root);
    gone.retain(|name| !recorded.contains(name) && moved.iter().all(|it| it.name != *name));
    let message = format!("this change removes {}", listed(&gone));
    findings.extend((!gone.is_empty()).then(|| ROLE_REMOVED.finding(message)));
    findings
}

/// A model's folder is seldom in git, and the base's config must find it.
fn add_model_folders(project: &Project, checkout: &Checkout) -> Result<()> {
    let is_inside = |folder: &&String| Path::new(folder).is_relative() && !folder.contains("..");
    let folders = project.carriers.values().map(|it| &it.spec.model).filter(is_inside);
    for folder in folders.filter(|it| project.root.join(it).is_dir()) {
        let there = checkout.root.join(folder);
        std::fs::create_dir_all(&there).map_err(|cause| Error::writing(&there, cause))?;
    }
    Ok(())
}

struct BaseReader<'a> {
    checkout: &'a Checkout,
    old: Result<Project>,
}

impl BaseReader<'_> {
    fn has_suite(&self, name: &str) -> bool {
        self.checkout.root.join(suite_file(name)).exists()
    }

    fn role(&self, name: &str) -> Result<Role> {
        self.old.as_ref().map_err(Error::clone)?.role(name)
    }

    fn is_renamed(&self, (name, old): &(&String, Result<Role>), new: &Role) -> bool {
        match old {
            Ok(old) => base::is_renamed(old, new),
            Err(_) => goldens::history(&self.checkout.root, name)
                .is_ok_and(|it| it.golden().is_some_and(|it| base::has_most_tasks_of(it, new))),
        }
    }

    /// `was` is the role that the base calls `name`.
    fn load(&self, name: &str, was: Result<Role>, head: &mut Loaded) -> Result<AtBase> {
        let renamed_from = (name != head.role.name).then(|| name.to_owned());
        if renamed_from.is_none() && was.as_ref().is_ok_and(|it| base::is_untouched(it, &head.role))
        {
            return Ok(AtBase { is_untouched: true, ..AtBase::default() });
        }
        let mut history = match goldens::history(&self.checkout.root, name) {
            Ok(history) => history,
            Err(error) => {
                let finding = self.unreadable("golden", &error, "nothing is compared with it");
                return Ok(AtBase { findings: vec![finding], ..AtBase::default() });
            }
        };
        if let (Some(old), Some(new)) =
            (history.patched.as_mut().or(history.latest.as_mut()), head.history.golden())
        {
            base::deepen(old, new);
        }
        let unfetched = self.checkout.unfetched.first().map(|it| it.error.clone());
        let broken = was.as_ref().err().cloned();
        // A broken base must not stop the change that mends it, and its golden still says which tasks it had.
        let was = was.unwrap_or_else(|_| {
            let settings = self.old.as_ref().ok().and_then(|old| suite::settings(old, name).ok());
            Role { settings: settings.unwrap_or(head.role.settings.clone()), ..head.role.clone() }
        });
        if was.edits == Edits::RequirePatch {
            head.role.edits = was.edits;
        }
        let role = base::role_on_base_suite(&was, &head.role, &history)?;
        let unrecorded = role.is_none().then(|| Error::input("its golden has none of its tasks"));
        if let Some(cause) = unfetched.clone().or(broken.clone()).or(unrecorded) {
            self.require_tasks(&head.role, role.as_ref(), &history, cause)?;
        }
        let stand_in = "the tasks of its golden stand in for it";
        let finding = broken.map(|it| self.unreadable("suite", &unfetched.unwrap_or(it), stand_in));
        let differences = role.as_ref().map(|it| base::suite_differences(it, &head.role));
        Ok(AtBase {
            findings: finding.into_iter().collect(),
            is_untouched: false,
            renamed_from,
            on_base_suite: role.map(|role| Loaded { role, history }),
            differences: differences.unwrap_or_default(),
        })
    }

    /// Refuses to pass an edit where some tasks of the base's golden are not among those `found`, for `cause`.
    fn require_tasks(
        &self,
        head: &Role,
        found: Option<&Role>,
        history: &History,
        cause: Error,
    ) -> Result<()> {
        let Some(golden) = history.golden() else { return Ok(()) };
        let lost = golden.carriers[0].tasks.len() - found.map_or(0, |it| it.tasks.len());
        let line = |it: &semver::Version| (it.major, it.minor);
        if lost == 0
            || line(&head.version) > line(&golden.version)
            || !Plan::new(head, history)?.edited
        {
            return Ok(());
        }
        let message = format!(
            "{} is edited, and cannot be compared on {} of the base: {}",
            head.name,
            plural(lost, "task"),
            self.shown(&cause)
        );
        let apart = format!(
            "change the role and its tasks apart, or run {} --bump minor",
            command("accept", &head.name)
        );
        let fetch = cause.remedy.filter(|_| !self.checkout.unfetched.is_empty());
        Err(Error::input(message).remedy(fetch.unwrap_or(apart)))
    }

    fn unreadable(&self, part: &str, error: &Error, so: &str) -> Finding {
        BASE_UNREADABLE
            .finding(format!("the base's {part} cannot be read, so {so}: {}", self.shown(error)))
    }

    /// The error's message, with paths from the project's root.
    fn shown(&self, error: &Error) -> String {
        error.message.replace(&self.checkout.root.join("").display().to_string(), "")
    }
}

fn rewritten(project: &Project, checkout: &Checkout, head: &Loaded) -> Result<Option<Finding>> {
    let name = &head.role.name;
    let (then, now) = (
        goldens::versions(&checkout.root, name).unwrap_or_default(),
        goldens::versions(&project.root, name)?,
    );
    let mut faults = Vec::new();
    for version in &then {
        let bytes = |root: &Path| std::fs::read(root.join(goldens::file(name, version))).ok();
        if bytes(&checkout.root) == bytes(&project.root) {
            continue;
        }
        // One that the base holds damaged may be mended in any way.
        let Ok(old) = goldens::read(&checkout.root, name, version) else { continue };
        if !now.contains(version) {
            faults.push(format!("{version} was deleted"));
        } else if !base::is_upkeep(&old, &goldens::read(&project.root, name, version)?) {
            faults.push(format!("{version} was recorded anew"));
        }
    }
    // `record --force` under a patch version replaces no file, yet takes the golden's place.
    if let Some(golden) =
        head.history.golden().map(|it| &it.version).filter(|it| !then.contains(it))
    {
        let same_line =
            then.iter().find(|old| (old.major, old.minor) == (golden.major, golden.minor));
        faults.extend(
            same_line.map(|old| format!("{old} was displaced by golden/{name}/{golden}.json")),
        );
    }
    Ok(base::golden_rewritten(name, &faults, &checkout.commit))
}
