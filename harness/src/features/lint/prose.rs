//! What a prompt says outright.

use super::actor::Text;
use super::scope::{affirmed, cancels_orders, clauses, compiled, sentences};
use crate::gate::Place;
use regex::Regex;
use std::sync::LazyLock;

/// An order to start something, at the head of a clause.
static ORDER: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"^(?:(?:then|next|first|second|third|finally|lastly|now|always|immediately|instead|also|just|simply|please",
        r"|otherwise|you|must|should|will|need to|have to|(?:be sure|make sure|remember) to",
        r"|(?:do not|don['’]t|never) (?:forget|fail|hesitate) to),?\s+)*",
        r"(?:use the \w+ tool (?:to|with)\s+)?",
        r"(?<verb>invoke|spawn|launch|dispatch|call|start|run|execute|use|delegate(?:\s[^,]{1,60}?)?\sto",
        r"|hand(?:\s[^,]{1,40}?)?[ -](?:off|over)\sto|handoff\sto)\s+",
    ))
});
/// What is started: a role, or with a slash a command.
static STARTED: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r#"^(?:the\s+|an?\s+)?(?<kind>(?:sub-?)?agent\s+|role\s+)?(?<mark>[`"'@]*)(?<slash>/)?(?:[\w-]+:)?"#,
        r#"(?<name>[\w-]+)(?<path>[/.]\w)?(?:\s+\$\w+)?[`"']*(?<noun>\s+(?:(?:sub-?)?agent|role)s?\b)?(?:\s+command\b)?"#,
    ))
});
/// Between the names of one order, as in "run /spec, then /plan and /build".
static THEN: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        "^(?:\\s+first)?(?:\\s+(?:to|for|with|on)\\s[^,]*?)??(?:,?\\s+(?:(?:and|then|finally|followed by)\\s+)+|,\\s*|\\s*(?:→|->)\\s*)",
    )
});
static NUMBERED: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"^\s*(?:#+\s*)?(?:step\s+\d+|\d+[.)])"));
static IN_TURN: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"\b(?:in (?:turn|sequence|(?:this )?order)|sequentially|one after)")
});
static SUBAGENT_TYPE: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"subagent_type[`"']?\s*[:=]\s*[`"']?(?:[\w-]+:)?(?<name>[\w-]+)"#));
static MARKER: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"^\s*(?:[-*+]\s(?:\[.\])?|\d+[.)])?\s*"));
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
/// One sentence that says it of every step.
pub static RETELLS_EACH: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"\b(?:pass|feed|giv|hand)\w*\s[^.\n]{0,30}\beach\b[^.\n]{0,50}\b(?:next|previous)\b")
});
pub static PAUSES: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"checkpoint|approv|confirmation|confirm with|(?:user|human|me|I) (?:to |has )?(?:confirm|review)|AskUserQuestion",
        r"|\bpaus|(?:ask|check with|wait for)\w* (?:the |a )?(?:user|human|person|me\b|my\b)|sign-?off|parallel",
    ))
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

/// How often the bodies say `pattern`, and do not deny it.
pub fn count(prompts: &[Text], pattern: &Regex) -> usize {
    let lines = prompts.iter().flat_map(|it| unwrapped(&it.text));
    lines.map(|it| affirmed(&it.1.replace("**", ""), pattern)).sum()
}

/// An order to start a role, or to run a command whatever happens.
pub struct Order {
    pub place: Place,
    /// In lower case.
    pub name: String,
    pub is_command: bool,
}

/// A fence may hold a report's template, so there only the argument of Claude Code's own tool counts.
pub fn orders(prompt: &Text) -> Vec<Order> {
    let mut found = Vec::new();
    // What the last heading, and the last line before a list, say of what is under them.
    let (mut is_section_cancelled, mut is_cancelled, mut is_in_turn) = (false, false, false);
    for (line, text, is_fenced) in unwrapped(&prompt.text) {
        let plain = text.replace("**", "");
        let item = MARKER.replace(&plain, "");
        if !is_fenced && !item.is_empty() && item.len() == plain.trim_start().len() {
            let is_heading = item.starts_with('#');
            is_cancelled = (is_heading || item.trim_end().ends_with(':')) && cancels_orders(&item);
            is_section_cancelled = if is_heading { is_cancelled } else { is_section_cancelled };
            is_in_turn = IN_TURN.is_match(&item);
        }
        let mut names = Vec::new();
        if let Some(argument) = SUBAGENT_TYPE.captures(&text) {
            names.extend(
                (affirmed(&plain, &SUBAGENT_TYPE) > 0)
                    .then(|| (argument["name"].to_owned(), false)),
            );
        } else if !is_fenced && !is_cancelled {
            let is_step = is_in_turn || NUMBERED.is_match(&plain);
            for clause in sentences(&item).into_iter().flat_map(clauses) {
                let is_sure = !clause.is_conditional && !is_section_cancelled;
                names.extend(
                    ordered(clause.text, is_step).into_iter().filter(|it| is_sure || !it.1),
                );
            }
        }
        let place = || Place { file: prompt.file.clone(), line };
        let order = |(name, is_command): (String, bool)| Order {
            place: place(),
            name: name.to_lowercase(),
            is_command,
        };
        for order in names.into_iter().map(order) {
            let this_line = found.iter().rev().take_while(|it: &&Order| it.place.line == line);
            if !this_line.into_iter().any(|it| it.name == order.name) {
                found.push(order);
            }
        }
    }
    found
}

/// The names that a clause starts, each with whether it is a command's. A step may be a bare command.
/// "Launch the debugger" and "use terraform-specialist for that" may mean anything but starting a role.
fn ordered(clause: &str, is_step: bool) -> Vec<(String, bool)> {
    let order = ORDER.captures(clause);
    let verb = order.as_ref().map_or(String::new(), |it| it["verb"].to_lowercase());
    let is_loose = ["use", "run", "start", "execute"].contains(&&*verb);
    let mut rest = &clause[order.map_or(0, |it| it[0].len())..];
    let mut names = Vec::new();
    while let Some(it) = STARTED.captures(rest).filter(|it| it.name("path").is_none()) {
        let is_command = it.name("slash").is_some();
        let is_a_role = it.name("noun").or(it.name("kind")).is_some() || it["mark"].contains('@');
        let is_a_name = !it["mark"].is_empty() || it["name"].contains('-');
        rest = &rest[it[0].len()..];
        let is_chained =
            !names.is_empty() || ["→", "->"].iter().any(|it| rest.trim_start().starts_with(it));
        let counts = match is_command {
            true => is_step || !["", "use"].contains(&&*verb) || is_chained,
            false => {
                !verb.is_empty() && (is_a_role || !is_loose && (is_a_name || !names.is_empty()))
            }
        };
        if !counts {
            break;
        }
        names.push((it["name"].to_owned(), is_command));
        let Some(then) = THEN.find(rest) else { break };
        rest = &rest[then.end()..];
    }
    names
}
