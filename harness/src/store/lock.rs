//! One run at a time for each role, so that two never pay for the same sample or write the same file.

use super::private_dir;
use crate::error::{Error, Result};
use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::Path;

/// Each lock is an open file, and a process may have as few as 256. A run with more roles than
/// this locks the whole project instead.
const MOST_ROLES: usize = 32;
const PROJECT: &str = ".project";

/// Held until it is dropped, or the process ends in any way.
pub struct RoleLock {
    _file: File,
}

impl RoleLock {
    /// `None` while another run holds it.
    pub fn try_take(root: &Path, role: &str) -> Result<Option<RoleLock>> {
        RoleLock::try_with(root, role, File::try_lock)
    }

    fn try_with(
        root: &Path,
        name: &str,
        lock: fn(&File) -> std::result::Result<(), TryLockError>,
    ) -> Result<Option<RoleLock>> {
        let path = private_dir(root, "locks")?.join(format!("{name}.lock"));
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(|cause| Error::writing(&path, cause))?;
        match lock(&file) {
            Ok(()) => Ok(Some(RoleLock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::writing(&path, cause)),
        }
    }
}

/// The locks of one run. The project's is shared by runs that lock their roles one by one.
#[derive(Default)]
pub struct RunLocks {
    project: Option<RoleLock>,
    has_all: bool,
    roles: BTreeMap<String, RoleLock>,
}

impl RunLocks {
    /// Takes what it lacks of `names`, in their order. Where it must wait, it says for what.
    pub fn try_take<'n>(&mut self, root: &Path, names: &'n [String]) -> Result<Option<&'n str>> {
        if self.project.is_none() && !names.is_empty() {
            let wants_all = names.len() > MOST_ROLES;
            let lock = if wants_all { File::try_lock } else { File::try_lock_shared };
            self.project = RoleLock::try_with(root, PROJECT, lock)?;
            if self.project.is_none() {
                return Ok(Some("this project"));
            }
            self.has_all = wants_all;
        }
        for name in names {
            if !self.has_all && !self.roles.contains_key(name) {
                let Some(lock) = RoleLock::try_take(root, name)? else { return Ok(Some(name)) };
                self.roles.insert(name.clone(), lock);
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_of_many_roles_and_a_run_of_one_wait_for_each_other() {
        let root = tempfile::tempdir().unwrap();
        let names: Vec<String> = (0..=MOST_ROLES).map(|at| format!("r{at}")).collect();
        let waits = |locks: &mut RunLocks, names: &[String]| {
            locks.try_take(root.path(), names).unwrap().map(String::from)
        };
        let [mut one, mut other, mut many] = std::array::from_fn(|_| RunLocks::default());
        assert_eq!([waits(&mut one, &names[..1]), waits(&mut one, &names[..1])], [None, None]);
        assert_eq!(waits(&mut other, &names[1..2]), None);
        assert_eq!(waits(&mut other, &names[..1]).as_deref(), Some("r0"));
        assert!(waits(&mut many, &names).is_some());
        drop((one, other));
        assert_eq!(waits(&mut many, &names), None);
        assert!(waits(&mut RunLocks::default(), &names[..1]).is_some());
    }
}
