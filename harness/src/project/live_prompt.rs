//! A prompt that was changed outside the repository, as an edit of the role's own files.

use super::prompt::{self, PromptFormat};
use super::{Project, staged, suite};
use crate::error::{Error, Result};
use crate::role::SourceFile;

/// The role's prompt file as it would be with `live` in it. `None` where that is the prompt already.
pub fn as_edit(project: &Project, role: &str, live: &str) -> Result<Option<SourceFile>> {
    let live = live.replace("\r\n", "\n");
    let (definition, files) =
        (suite::member(project, role)?.definition, suite::prompt_files(project, role)?);
    if definition.pipeline.is_some() {
        return Err(Error::input(format!("{role} is a pipeline, and has no prompt of its own"))
            .remedy("give --prompt to one of its members"));
    }
    if files.is_empty() && live != definition.prompt {
        return Err(Error::input(format!(
            "{role} has no prompt file for --prompt to stand in for"
        ))
        .remedy("make the change in the code that builds its prompt"));
    }
    if live.trim().is_empty() {
        return Err(Error::input("the text given to --prompt is empty")
            .remedy("name a file that holds the prompt, or pipe it to --prompt -"));
    }
    if live == definition.prompt {
        return Ok(None);
    }
    let joined = |files: &[String]| {
        prompt::read(&project.root, files, definition.template).map(|it| it.definition.prompt)
    };
    for (at, file) in files.iter().enumerate() {
        let (mut head, mut tail) = (joined(&files[..at])?, joined(&files[at + 1..])?);
        if at > 0 {
            head = format!("{}\n\n", head.trim_end_matches('\n'));
        }
        if at + 1 < files.len() {
            tail.insert_str(0, "\n\n");
        }
        if let Some(part) = live.strip_prefix(&head).and_then(|rest| rest.strip_suffix(&tail)) {
            let ending = if tail.is_empty() { "" } else { "\n" };
            return with_text(project, file, &format!("{part}{ending}"));
        }
    }
    Err(Error::input(format!(
        "the text given to --prompt is not an edit of one of {role}'s prompt files"
    ))
    .remedy(format!(
        "a prompt of several files can change in one at a time; this one has {}",
        files.len()
    )))
}

/// A system message has no front matter, and the file's own stays unless the text brings another.
fn with_text(project: &Project, file: &str, text: &str) -> Result<Option<SourceFile>> {
    let (old, path) = (staged::on_disk(&project.root, file)?, project.root.join(file));
    let content = old.content();
    let front = |text| prompt::front_matter_length(text, &path);
    let kept = match PromptFormat::of(file) {
        PromptFormat::Markdown if front(text)? == 0 => &content[..front(&content)?],
        PromptFormat::Markdown => "",
        // These hold turns and parameters too, which a bare system message would drop.
        PromptFormat::Prompty | PromptFormat::Dotprompt
            if front(text)? == 0 && front(&content)? > 0 =>
        {
            return Err(Error::input(format!(
                "--prompt stands in for all of {file}, and has no front matter"
            ))
            .remedy("give it the whole file, in that format"));
        }
        _ => "",
    };
    let new = format!("{kept}{text}");
    Ok((new != content).then(|| old.with_content(&new)))
}
