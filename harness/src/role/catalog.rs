//! A role that is the choice among a catalog's entries.

use super::exchange::ToolCall;
use super::hash;
use super::tool::Tool;
use unicode_segmentation::UnicodeSegmentation;

/// The label of a request that no entry takes.
pub const NONE: &str = "none";

/// A catalog's system message. It is in fingerprints, so it cannot change.
pub const PROMPT: &str = "Each tool is a skill or an agent that can take over the user's request. \
    If one fits the request, call it. If none does, call no tool, and reply with the word none.\n";

/// The arguments in which a host's own tool names a skill or an agent.
const NAMING_ARGUMENTS: [&str; 2] = ["skill", "subagent_type"];

pub fn labels(entries: &[Tool]) -> Vec<String> {
    entries.iter().map(|it| it.name.clone()).chain([NONE.into()]).collect()
}

/// An entry's name as every API takes it: at most 64 letters, digits, hyphens and underscores.
pub fn tool_name(entry: &str) -> String {
    let allowed = |it: char| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' };
    let name: String = entry.chars().map(allowed).collect();
    match entry.is_ascii() && name.len() <= 64 {
        true => name,
        false => format!("{}_{}", &name[..name.len().min(55)], &hash::short(&entry)[..8]),
    }
}

/// The label that a call chooses. A host may put a plugin's or a server's name before the entry's.
pub fn chosen<'a>(call: &ToolCall, labels: &'a [String]) -> Option<&'a String> {
    let find = |name: &str| labels.iter().find(|it| *it == name || tool_name(it) == name);
    let arguments = NAMING_ARGUMENTS.iter().filter_map(|key| call.arguments.get(key)?.as_str());
    [call.name.as_str()].into_iter().chain(arguments).find_map(|name| {
        let of_server = name.strip_prefix("mcp__").and_then(|it| it.split_once("__"));
        find(name).or_else(|| find(of_server.or(name.rsplit_once(':'))?.1))
    })
}

/// A description's sentences and lines, each with the space that follows it.
pub fn sentences(description: &str) -> Vec<&str> {
    description.split_sentence_bounds().collect()
}
