//! `{% include "file" %}` in a prompt that is a template.

use super::files::PromptFiles;
use crate::error::{Error, Result};
use regex::Regex;
use std::sync::LazyLock;

/// Raw blocks and comments are matched only so that an include within them is not.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let raw = r"\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}";
    Regex::new(&format!(r"(?s){raw}|\{{#.*?#\}}|\{{%[-+]?\s*include[\s'\x22].*?%\}}"))
        .expect("the pattern is valid")
});

/// Adds `template` to `out`, with each included file's text in the place of its tag.
pub fn expand(template: &str, files: &mut PromptFiles, out: &mut String) -> Result<()> {
    let mut rest = template;
    while let Some(found) = TAG.find(rest) {
        let (before, tag, after) = (&rest[..found.start()], found.as_str(), &rest[found.end()..]);
        let inside = tag[2..tag.len() - 2].trim_matches(['-', '+']).trim();
        let Some(name) = inside.strip_prefix("include").filter(|_| tag.starts_with("{%")) else {
            out.push_str(&rest[..found.end()]);
            rest = after;
            continue;
        };
        let name = super::turns::unquoted(name.trim()).ok_or_else(|| {
            Error::in_file(&files.path(), format!("`{tag}` is not supported"))
                .remedy("name one file in quotes, as in {% include \"rules.md\" %}")
        })?;
        out.push_str(if tag.starts_with("{%-") { before.trim_end() } else { before });
        let text = files.enter(&files.beside_current(name))?;
        expand(&text, files, out)?;
        files.leave();
        rest = if tag.ends_with("-%}") { after.trim_start() } else { after };
    }
    out.push_str(rest);
    Ok(())
}
