//! What `check --base` reads of the base, for each role.

use super::rules::BASE_UNREADABLE;
use crate::error::{Error, Result};
use crate::gate::{Finding, base};
use crate::project::git::Checkout;
use crate::project::{CONFIG, Project};
use crate::replay::Loaded;
use crate::role::{Edits, Role};
use crate::store::goldens;
use std::path::Path;

pub struct Base {
    pub checkout: Checkout,
    /// One for each role that is checked.
    pub roles: Vec<AtBase>,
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
        add_model_folders(project, &checkout)?;
        let old = checkout.root.join(CONFIG).exists().then(|| Project::open(&checkout.root));
        let old_names = match &old {
            Some(Ok(old)) => old.role_names()?,
            _ => Vec::new(),
        };
        let names = project.role_names()?;
        let mut found = Vec::new();
        let removed: Vec<Role> = match &old {
            Some(Ok(old)) => old_names
                .iter()
                .filter(|it| !names.contains(it))
                .filter_map(|it| old.role(it).ok())
                .collect(),
            _ => Vec::new(),
        };
        for head in roles {
            let name = &head.role.name;
            let was = match &old {
                None => None,
                Some(Err(error)) => Some(Err(error.clone())),
                Some(Ok(old)) if old_names.contains(name) => Some(old.role(name)),
                Some(Ok(_)) => {
                    removed.iter().find(|old| base::is_renamed(old, &head.role)).cloned().map(Ok)
                }
            };
            let on_base_suite = was.map(|was| load_at_base(&checkout, &was?, head)).transpose();
            let mut at_base = on_base_suite
                .unwrap_or_else(|error| Some(unreadable(&checkout, &error.message)))
                .unwrap_or_default();
            at_base.findings.extend(rewritten(project, &checkout, head)?);
            found.push(at_base);
        }
        Ok(Base { checkout, roles: found })
    }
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

/// A broken base must not stop the change that mends it.
fn unreadable(checkout: &Checkout, why: &str) -> AtBase {
    let why = why.replace(&checkout.root.join("").display().to_string(), "");
    let message =
        format!("the role is not checked against the base's suite, which cannot be read: {why}");
    AtBase { findings: vec![BASE_UNREADABLE.finding(message)], ..AtBase::default() }
}

fn load_at_base(checkout: &Checkout, was: &Role, head: &mut Loaded) -> Result<AtBase> {
    let renamed_from = (was.name != head.role.name).then(|| was.name.clone());
    if renamed_from.is_none() && base::is_untouched(was, &head.role) {
        return Ok(AtBase { is_untouched: true, ..AtBase::default() });
    }
    if was.edits == Edits::RequirePatch {
        head.role.edits = was.edits;
    }
    let mut history = goldens::history(&checkout.root, &was.name)?;
    if let (Some(old), Some(new)) =
        (history.patched.as_mut().or(history.latest.as_mut()), head.history.golden())
    {
        base::deepen(old, new);
    }
    let role = base::role_on_base_suite(was, &head.role, &history)?;
    let differences = role
        .as_ref()
        .map(|on_base_suite| base::suite_differences(on_base_suite, &head.role))
        .unwrap_or_default();
    Ok(AtBase {
        renamed_from,
        on_base_suite: role.map(|role| Loaded { role, history }),
        differences,
        ..AtBase::default()
    })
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
