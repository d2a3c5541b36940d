//! What the writer is told.

use crate::gate::{Change, listed};
use crate::role::{Definition, Message, SentPrompt, Speaker, Tool, catalog};

/// The most bytes of a prompt or a change that the writer is shown.
const MOST_BYTES: usize = 12_000;

/// One request for tasks.
pub struct Brief {
    pub text: String,
    /// The most that are taken from the reply.
    pub most: usize,
}

fn brief(text: String, count: usize) -> Brief {
    Brief { text, most: 2 * count }
}

pub fn cut(text: &str, bytes: usize) -> String {
    let end = text.floor_char_boundary(bytes);
    format!("{}{}", text[..end].trim_end(), if end < text.len() { " …" } else { "" })
}

/// The system message. `sent` is what a program was seen to send.
pub fn system(definition: &Definition, sent: &[SentPrompt], shape: &str) -> String {
    let sent = sent.iter().map(|it| format!("\n{}", it.system));
    let role = cut(&(role(definition) + &String::from_iter(sent)), MOST_BYTES);
    format!(
        "You write tasks to test an assistant. This is the assistant's job, and not yours:\n\
         <job>\n{role}\n</job>\n\
         A task is something that a real user would send to that assistant. It never holds the answer.\n\
         Reply with one JSON object and nothing else: {{\"tasks\": [{shape}]}}"
    )
}

fn role(definition: &Definition) -> String {
    let tool = |it: &Tool| {
        let first = catalog::sentences(&it.description).first().copied().unwrap_or_default();
        format!("\n- {}: {}", it.name, cut(first, 120))
    };
    let tools: String = definition.tools.iter().map(tool).collect();
    if definition.catalog {
        return format!("It hands each request to one of these skills, or to none:{tools}");
    }
    let steps = definition.pipeline.iter().flat_map(|it| &it.steps);
    let mut texts = vec![definition.prompt.trim().to_owned()];
    texts.extend(steps.map(|it| format!("Step {}: {}", it.id, role(&it.definition))));
    texts.extend(
        definition.input.iter().map(|it| format!("Each task is put into this template: {it}")),
    );
    texts.extend((!tools.is_empty()).then(|| format!("Its tools:{tools}")));
    texts.retain(|it| !it.is_empty());
    texts.join("\n")
}

/// The lines that an edit added and removed, or else what it changed. `words` are those of one side alone.
pub fn change(changes: &[Change], definitions: [&Definition; 2], words: &[String]) -> String {
    let told = |change: &Change| {
        if change.part == "examples" {
            return examples(definitions);
        }
        let line = |line: &str| match line.split_at_checked(1)? {
            (_, text) if text.trim().is_empty() => None,
            ("+", text) => Some(format!("\nAdded: {}", text.trim())),
            ("-", text) => Some(format!("\nRemoved: {}", text.trim())),
            _ => None,
        };
        let lines: String = change.diff.iter().flat_map(|it| it.lines()).filter_map(line).collect();
        let is_prompt = change.part == "prompt" && !lines.is_empty();
        format!("{}{lines}", if is_prompt { "In its instructions" } else { &change.summary })
    };
    let all = Vec::from_iter(changes.iter().map(told)).join("\n");
    let about =
        if words.is_empty() { String::new() } else { format!("\nIt is about: {}", listed(words)) };
    format!("The job was edited. {}{about}", cut(&all, MOST_BYTES))
}

/// As sentences, since a small model takes a diff of JSON for the format of its reply.
fn examples(definitions: [&Definition; 2]) -> String {
    let [old, new] = definitions.map(|it| {
        let told = |turns: &[Message]| match turns {
            [user, reply] if reply.is_text() => {
                format!("The message {:?} gets the answer {:?}.", user.content, reply.content)
            }
            turns => Vec::from_iter(turns.iter().map(Message::to_string)).join(" "),
        };
        let turns = it.example_messages();
        Vec::from_iter(turns.chunk_by(|_, next| next.role != Speaker::User).map(told))
    });
    let added = new.iter().filter(|it| !old.contains(it)).map(|it| format!("\nAdded: {it}"));
    let removed = old.iter().filter(|it| !new.contains(it)).map(|it| format!("\nRemoved: {it}"));
    format!("In its examples{}", String::from_iter(added.chain(removed)))
}

pub fn deletion(part: &str, text: &str) -> String {
    format!("The job was edited. This was deleted from its {part}:\n{}", cut(text, MOST_BYTES))
}

/// `near` are tasks that seem to differ under the change, and `alike` some that do not.
pub fn differing(change: &str, near: &[String], alike: &[String], count: usize) -> Brief {
    let mut text = String::new();
    if near.is_empty() && !alike.is_empty() {
        text += &format!(
            "These tasks showed no difference, so do not repeat them:\n{}\n\n",
            alike.join("\n")
        );
    }
    text += change;
    text += &match near {
        [] => format!(
            "\n\nWrite {count} new tasks about the subject of that edit, which it would make the assistant \
             answer differently."
        ),
        _ => format!(
            "\n\nThe edit seems to change the answer to these tasks:\n{}\n\n\
             Write {count} new tasks on the same subject, which show it more plainly.",
            near.join("\n")
        ),
    };
    brief(text, count)
}

/// Tasks whose outcome should be `label`.
pub fn for_label(definition: &Definition, label: &str, count: usize) -> Brief {
    let text = match entry(definition, label) {
        Some(entry) => format!(
            "{entry}\nWrite {count} different requests that a user would send for this skill."
        ),
        None if definition.catalog => {
            format!("Write {count} different everyday requests that need none of the skills.")
        }
        None => {
            format!("Write {count} different tasks to which the assistant should answer `{label}`.")
        }
    };
    brief(text, count)
}

/// Tasks near the border between two labels.
pub fn between(definition: &Definition, [one, other]: [&str; 2], count: usize) -> Brief {
    let text = match (entry(definition, one), entry(definition, other)) {
        (Some(one), Some(other)) => format!(
            "{one}\n{other}\nWrite {count} near misses: requests that sound like one of these skills, and \
             need the other or neither."
        ),
        (Some(one), None) => format!(
            "{one}\nWrite {count} near misses: requests that sound like this skill, and do not need it."
        ),
        _ => format!(
            "Write {count} borderline tasks, each of which is only just `{one}` or only just `{other}`."
        ),
    };
    brief(text, count)
}

/// For a role with no labels.
pub fn varied(count: usize) -> Vec<Brief> {
    let kinds = [
        "typical tasks, each on another subject",
        "hard tasks, at the edge of what the job covers",
        "tasks that are vague, terse or badly typed",
        "tasks that the assistant should decline, or ask about first",
    ];
    kinds.map(|kind| brief(format!("Write {count} {kind}."), count)).into()
}

fn entry(definition: &Definition, name: &str) -> Option<String> {
    let entry = definition.tools.iter().find(|it| definition.catalog && it.name == name)?;
    Some(format!("The skill `{name}`: {}", cut(&entry.description, 1500)))
}
