//! What a prompt says outright.

use super::actor::Text;
use crate::gate::Place;
use regex::Regex;
use std::sync::LazyLock;

fn compiled(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("the pattern is valid")
}

/// An order to start something, at the head of a sentence or after its condition.
static ORDER: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"^(?:(?:if|when|once|after|before|for)\s[^,]*,\s*)?",
        r"(?:(?:then|next|first|finally|now|always|immediately|you must|you should|must),?\s+)*",
        r"(?:use the \w+ tool (?:to|with)\s+)?",
        r"(?<verb>invoke|spawn|launch|dispatch|call|start|run|use|delegate(?:\s[^,]{1,60}?)?\sto|hand[ -]off\sto)\s+",
        r#"(?:the\s+|an?\s+)?(?<kind>(?:sub-?)?agent\s+|role\s+)?(?<mark>[`"'@]*)(?:[\w-]+:)?(?<name>[\w-]+)[`"']*"#,
        r"(?<noun>\s+(?:(?:sub-?)?agent|role)\b)?",
    ))
});
static SUBAGENT_TYPE: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"subagent_type[`"']?\s*[:=]\s*[`"']?(?:[\w-]+:)?(?<name>[\w-]+)"#));
static MARKER: LazyLock<Regex> = LazyLock::new(|| compiled(r"^\s*(?:[-*+]|\d+[.)])?\s*"));
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| compiled(r"[.:;!]\s+"));
/// Words by which an order is someone else's, or none.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"\b(?:recommend|suggest|advis|tell the user|user should|never|not\b|don't|cannot|instead|example)",
    )
});
pub static ROUTES: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"\b(?:rout(?:e|es|ing|er)|(?:choose|pick|select|decide)s?\s[^.\n]{0,40}(?:agent|role|specialist))",
    )
});
pub static RELAYS: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"\b(?:relay\s[^.\n]{0,40}(?:answer|reply|response|output|result)|(?:return|forward|pass)\s[^.\n]{0,40}",
        r"(?:answer|reply|response|output|result)[^.\n]{0,30}(?:verbatim|unchanged|as[ -]is|unmodified))",
    ))
});
pub static RETELLS: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"\b(?:(?:pass|feed|give|hand)\s(?:it\s)?(?:its|that|the|this)\s[^.\n]{0,30}(?:output|result|summary|findings)",
        r"|(?:output|result|summary|findings)s?\s(?:of|from)\s(?:the\sprevious|step\s\d))",
        r"|\{[\w.-]+\.output\}",
    ))
});
pub static PAUSES: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"checkpoint|approv|confirm|AskUserQuestion|ask the user|wait for|sign-?off|parallel")
});

/// The lines below the front matter, each with its number and whether it is in a code fence.
fn body(text: &str) -> impl Iterator<Item = (usize, &str, bool)> {
    let rules = text.lines().enumerate().filter(|(_, line)| line.trim_end() == "---");
    let front_matter = match rules.map(|(at, _)| at).take(2).collect::<Vec<_>>()[..] {
        [0, end] => end + 1,
        _ => 0,
    };
    (1..).zip(text.lines()).skip(front_matter).scan(false, |is_fenced, (number, line)| {
        *is_fenced ^= line.trim_start().starts_with("```");
        Some((number, line, *is_fenced))
    })
}

/// As [`body`], with each line that was wrapped in mid-sentence joined to the one before.
fn unwrapped(text: &str) -> Vec<(usize, String, bool)> {
    let mut lines: Vec<(usize, String, bool)> = Vec::new();
    for (number, line, is_fenced) in body(text) {
        let goes_on = line.trim_start().starts_with(|c: char| c.is_lowercase() || c == '`')
            && !line.trim_start().starts_with("```");
        let is_open = |last: &str| {
            last.ends_with(|c: char| c.is_alphanumeric() || c == ',') && !last.starts_with('#')
        };
        match lines.last_mut() {
            Some((_, last, false))
                if goes_on && !is_fenced && is_open(last) && !SUBAGENT_TYPE.is_match(line) =>
            {
                last.extend([" ", line.trim()]);
            }
            _ => lines.push((number, line.trim_end().into(), is_fenced)),
        }
    }
    lines
}

/// How many lines of the bodies have `pattern`.
pub fn count(prompts: &[Text], pattern: &Regex) -> usize {
    prompts.iter().flat_map(|it| body(&it.text)).filter(|it| pattern.is_match(it.1)).count()
}

/// Each name that a prompt gives an order to start, in lower case. A fence may hold a report's template, so
/// there only the argument of Claude Code's own tool counts.
pub fn orders(prompt: &Text) -> Vec<(Place, String)> {
    let mut found = Vec::new();
    // A list under "Recommend:" or "Do not:" gives no order.
    let mut is_hedged = false;
    for (line, text, is_fenced) in unwrapped(&prompt.text) {
        let plain = text.replace("**", "");
        let item = MARKER.replace(&plain, "");
        if !item.is_empty() && item.len() == plain.trim_start().len() {
            is_hedged =
                HEDGE.is_match(&item) && (item.trim_end().ends_with(':') || item.starts_with('#'));
        }
        let name = match SUBAGENT_TYPE.captures(&text) {
            Some(argument) => Some(argument["name"].to_owned()),
            None if is_fenced || is_hedged || HEDGE.is_match(&item) => None,
            None => SENTENCE_END.split(&item).find_map(ordered),
        };
        found.extend(name.map(|it| (Place { file: prompt.file.clone(), line }, it.to_lowercase())));
    }
    found
}

/// "Launch the debugger" and "use terraform-specialist for that" may mean anything but starting a role.
fn ordered(sentence: &str) -> Option<String> {
    let order = ORDER.captures(sentence)?;
    let is_a_role =
        order.name("noun").or(order.name("kind")).is_some() || order["mark"].contains('@');
    let is_a_name = !order["mark"].is_empty() || order["name"].contains('-');
    let is_loose = ["use", "run", "start"].iter().any(|it| order["verb"].eq_ignore_ascii_case(it));
    (is_a_role || is_a_name && !is_loose).then(|| order["name"].to_owned())
}
