//! The ways in which models mark their reasoning, each brought to `<think>…</think>`.

use super::json;
use crate::role::{Edition, Reply};
use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

/// Tags whose names say reasoning. They may have a namespace and attributes.
const NAMES: &str = "think|thinking|thoughts?|reasoning|scratch_?pad|thought_process\
                     |chain_of_thought|(?:inner|internal)_(?:monologue|thoughts?|reasoning)";
const OPENS: &str = r"<\|(?:begin_of_thought|start_thinking|inner_prefix|think(?:ing)?)\|>|◁think▷|<\|channel>thought|<unused94>thought";
const CLOSES: &str = r"<\|(?:end_of_thought|end_thinking|inner_suffix|/think(?:ing)?)\|>|◁/think▷|<channel\|>|<unused95>|\[BEGIN FINAL RESPONSE\]|(?m:^)\.\.\.done thinking\.";
/// What marks the answer, or the end of a turn.
const WRAPS: &str = r"<\|(?:(?:begin|end)_of_(?:solution|box)|(?:start|end)_(?:response|text)|im_end|eot_id|endoftext|end|return)\|>|<end_of_turn>|\[END FINAL RESPONSE\]";

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let name = format!(r"(?:[a-z]{{1,12}}:)?(?:{NAMES})");
    compiled(&format!(
        r#"(?i)`[^`\s]{{1,40}}`|(<{name}(?: +[a-z_-]+="[^"<>\n]*")*>|{OPENS})|(</{name}>|{CLOSES})|({WRAPS})"#
    ))
});

/// Reasoning that is known by how the reply begins. The answer is what follows the match.
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"(?s)\A\s*(?:analysis.*assistantfinal|analysis\p{Lu}.*|.*?\Sassistantfinal|assistantfinal",
        r"|Here is my thought process:(?:.*?Here is my response:|.*)",
        r#"|<details type="reasoning"(?:.*?</details>|.*)"#,
        r"|```think(?:ing)?\s(?:.*?\n```|.*))",
    ))
});

/// The header of a message in the harmony format of gpt-oss.
static CHANNEL: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(`?)<\|channel\|>(analysis|commentary|final)[^<]*(?:<\|constrain\|>[^<]*)?<\|message\|>",
    )
});

/// The reply, with no reasoning in its text but what `<think>` marks.
pub fn in_one_format(reply: &Reply, edition: Edition) -> Cow<'_, Reply> {
    // In a reply that is all JSON, a mark can only be part of a string.
    if edition < Edition::SECOND || json::is_document(&reply.text) {
        return Cow::Borrowed(reply);
    }
    let text = final_channel(&reply.text).unwrap_or(&reply.text);
    let text = &text[PREAMBLE.find(text).map_or(0, |it| it.end())..];
    let plain = |mark: &Captures| match (1..=3).find(|&group| mark.get(group).is_some()) {
        Some(1) => "<think>".to_owned(),
        Some(2) => "</think>".to_owned(),
        Some(_) => String::new(),
        None => mark[0].to_owned(),
    };
    // Most replies have no mark, and then the pattern need not be compiled.
    let may_have_marks = text.contains(['<', '◁', '[']) || text.contains("...");
    let text = match may_have_marks && !json::is_document(text) {
        true => MARKS.replace_all(text, plain),
        false => text.into(),
    };
    match text == reply.text {
        true => Cow::Borrowed(reply),
        false => Cow::Owned(Reply { text: text.into_owned(), ..reply.clone() }),
    }
}

/// `None` unless the text has channels. A server may have dropped the last header.
fn final_channel(text: &str) -> Option<&str> {
    let headers = || CHANNEL.captures_iter(text).filter(|it| it[1].is_empty());
    let header = headers().filter(|it| &it[2] == "final").last().or_else(|| headers().last())?;
    let rest = &text[header.get(0)?.end()..];
    let (message, after) = rest.split_once("<|end|>").unwrap_or((rest, ""));
    Some(match &header[2] {
        "final" => message.split("<|return|>").next()?,
        _ => after
            .trim_start()
            .trim_start_matches("<|start|>assistant")
            .trim_start_matches("<|message|>"),
    })
}

/// The text less an `<analysis>` or `<reflection>` that leads up to the rest. A judge is still shown it.
pub(super) fn less_analysis(text: &str) -> &str {
    let after = |(open, close)| Some(text.trim_start().strip_prefix(open)?.split_once(close)?.1);
    let tags = [("<analysis>", "</analysis>"), ("<reflection>", "</reflection>")];
    tags.into_iter().find_map(after).filter(|rest: &&str| !rest.trim().is_empty()).unwrap_or(text)
}
