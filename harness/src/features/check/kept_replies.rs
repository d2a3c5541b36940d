//! Whether a golden's typical replies are written beside it.

use super::rules::REPLIES_KEPT;
use crate::gate::RoleResult;
use crate::role::{Record, Role};
use crate::store::{goldens, replies};
use std::path::Path;

/// The file to write with `golden` and its text, if any. The first time, `result` says so.
/// Call it before the golden is written: a role that has one already must opt in.
pub fn to_write(
    root: &Path,
    role: &Role,
    golden: &Record,
    result: &mut RoleResult,
) -> Option<(String, String)> {
    let file = replies::file(&role.name);
    let old = std::fs::read_to_string(root.join(&file)).ok();
    let is_new_role = || goldens::versions(root, &role.name).is_ok_and(|it| it.is_empty());
    let is_wanted = role.settings.keep_replies.unwrap_or_else(|| old.is_some() || is_new_role());
    let text = (is_wanted && golden.patch.is_none()).then(|| replies::to_text(golden))??;
    if old.is_none() {
        let message = format!(
            "{file} keeps the text of a typical reply to each task, which may hold personal data"
        );
        let action = "set keep_replies = false under [gate], and delete that file";
        result.findings.push(REPLIES_KEPT.finding(message).next(
            "not to commit it:",
            action,
            "the role is still gated",
        ));
    }
    old.is_none_or(|old| old.replace("\r\n", "\n") != text).then_some((file, text))
}
