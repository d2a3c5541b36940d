//! A scorer and a contract, made ready to read many replies.

use super::outcome::outcome_under;
use crate::error::{Error, Result};
use crate::measure::formats::in_one_format;
use crate::measure::label::Labels;
use crate::measure::{list, reasoning};
use crate::role::{
    ANSWERED, Contract, Edition, Finish, Observation, REFUSED, Reply, Scorer, TRUNCATED,
    ToolVerdict, UNREADABLE, catalog,
};
use jsonschema::Validator;
use regex::Regex;
use std::collections::BTreeSet;

/// Under `tool = true`, the outcome of a reply that calls none.
const NO_TOOL: &str = "none";
/// Where a role has no labels, the longest text that counts as a verdict.
const LONGEST_VERDICT: usize = 200;

pub struct Reading<'a> {
    scorer: &'a Scorer,
    labels: &'a [String],
    pattern: Option<Regex>,
    schema: Option<Validator>,
}

pub fn compile_pattern(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|cause| {
        let cause = cause.to_string();
        let why = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::input(format!("`pattern` is not a regular expression: {why}"))
            .remedy("write it in single quotes, as in 'Answer: (\\w+)'")
    })
}

pub fn compile_schema(schema: &serde_json::Value) -> Result<Validator> {
    jsonschema::validator_for(schema).map_err(|cause| {
        Error::input(format!("`schema` is not a JSON Schema: {cause}"))
            .remedy("mend it; a $ref may point only within the same schema")
    })
}

impl<'a> Reading<'a> {
    pub fn new(scorer: &'a Scorer, contract: &'a Contract) -> Result<Self> {
        Ok(Reading {
            scorer,
            labels: scorer.labels(contract),
            pattern: scorer.pattern.as_deref().map(compile_pattern).transpose()?,
            schema: contract.schema.as_ref().map(compile_schema).transpose()?,
        })
    }

    /// The outcome and the other measures. Where a command or a judge has yet
    /// to label the reply, the outcome is [`ANSWERED`].
    pub fn observe(&self, reply: &Reply) -> Observation {
        let mut observation = Observation::of(self.outcome(reply));
        // A catalog is the choice alone. What is said beside it is no part of the role.
        if self.scorer.tool != Some(ToolVerdict::Entry) {
            list::measure(reply, self.schema.as_ref(), self.scorer, &mut observation);
        }
        observation
    }

    pub fn outcome(&self, reply: &Reply) -> String {
        let reply = &*in_one_format(reply, self.scorer.edition);
        let is_cut = reply.finish == Finish::Truncated;
        let is_delegated = self.scorer.command.is_some() || self.scorer.judge.is_some();
        let label = match (&self.pattern, &self.scorer.tool) {
            _ if reply.finish == Finish::Refused => Some(REFUSED.into()),
            (Some(pattern), _) => self.matched(pattern, &reply.text, is_cut),
            (_, Some(ToolVerdict::Name)) => match reply.tool_calls.first() {
                Some(_) if self.scorer.edition >= Edition::SECOND => self.tools_called(reply),
                Some(call) => self.label(&call.name),
                None => self.label(NO_TOOL).filter(|_| !is_cut),
            },
            (_, Some(ToolVerdict::Entry)) => self.entry_called(reply, is_cut),
            (_, Some(ToolVerdict::ArgumentOf(tool))) => {
                let tool_calls =
                    reply.tool_calls.iter().filter(|call| call.name == *tool).cloned().collect();
                let calls = Reply { tool_calls, finish: reply.finish, ..Reply::default() };
                Some(self.stated(&calls))
            }
            _ if is_delegated || self.labels.is_empty() => (!is_cut
                && !with_calls(reply, self.scorer.edition).is_empty())
            .then(|| ANSWERED.into()),
            _ => Some(self.stated(reply)),
        };
        label.unwrap_or_else(|| if is_cut { TRUNCATED } else { UNREADABLE }.into())
    }

    /// The outcome that a scoring command printed.
    pub fn printed(&self, stdout: &str) -> String {
        match self.labels {
            [] => self.label(stdout).unwrap_or_else(|| UNREADABLE.into()),
            _ => self.stated(&Reply::text(stdout)),
        }
    }

    /// What a command or a judge is given, whatever the format of the reply's reasoning.
    pub fn substance(&self, reply: &Reply) -> String {
        with_calls(&in_one_format(reply, self.scorer.edition), self.scorer.edition)
    }

    fn stated(&self, reply: &Reply) -> String {
        let labels = Labels { names: self.labels, edition: self.scorer.edition };
        outcome_under(reply, labels, self.scorer.field())
    }

    /// Calls in one reply have no order, so the outcome names each tool, by the alphabet.
    fn tools_called(&self, reply: &Reply) -> Option<String> {
        let names = reply.tool_calls.iter().map(|call| self.label(&call.name));
        Some(Vec::from_iter(names.collect::<Option<BTreeSet<_>>>()?).join(" + "))
    }

    /// A host has tools of its own, but a model that is offered only entries has no other to call.
    fn entry_called(&self, reply: &Reply, is_cut: bool) -> Option<String> {
        let mut calls = reply.steps().chain([reply]).flat_map(|step| &step.tool_calls);
        let is_none = !is_cut && reply.tool_calls.is_empty();
        let entry = calls.find_map(|call| catalog::chosen(call, self.labels)).cloned();
        entry.or(is_none.then(|| catalog::NONE.into()))
    }

    fn matched(&self, pattern: &Regex, text: &str, is_cut: bool) -> Option<String> {
        let text = reasoning::all_but_reasoning(text);
        let groups = pattern.captures_iter(&text).last()?;
        let verdict = groups.iter().skip(1).flatten().next().or(groups.get(0))?;
        // At the very end of a reply that was cut off, it may be the start of something else.
        self.label(verdict.as_str()).filter(|_| !is_cut || verdict.end() < text.len())
    }

    fn label(&self, text: &str) -> Option<String> {
        let text = text.trim();
        match self.labels {
            [] => (1..=LONGEST_VERDICT).contains(&text.len()).then(|| text.into()),
            names => Labels { names, edition: self.scorer.edition }.find(text).map(str::to_owned),
        }
    }
}

/// What a later step is passed: the reply less its reasoning, or else its tool calls as JSON.
pub fn substance(reply: &Reply) -> String {
    match reasoning::all_but_reasoning(&reply.text).trim() {
        "" if !reply.tool_calls.is_empty() => serde_json::json!(reply.tool_calls).to_string(),
        text => text.into(),
    }
}

/// The reply less its reasoning, and last a line of JSON with every tool call.
/// The first edition has the calls only where there is no text.
fn with_calls(reply: &Reply, edition: Edition) -> String {
    let of_run = reply.model_calls.iter().flat_map(|it| &it.reply.tool_calls);
    let calls: Vec<_> = of_run.chain(&reply.tool_calls).collect();
    if edition < Edition::SECOND || calls.is_empty() {
        return substance(reply);
    }
    let text = reasoning::all_but_reasoning(&reply.text);
    format!("{}\n\n{}", text.trim(), serde_json::json!(calls)).trim_start().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::role::ToolCall;
    use serde_json::json;

    fn outcome(scorer: &Scorer, labels: &[&str], reply: Reply) -> String {
        let labels = labels.iter().map(|label| label.to_string()).collect();
        Reading::new(scorer, &Contract { labels, schema: None }).unwrap().outcome(&reply)
    }

    fn cut(text: &str) -> Reply {
        Reply { finish: Finish::Truncated, ..Reply::text(text) }
    }

    fn calling(name: &str) -> Reply {
        let call = ToolCall { name: name.into(), arguments: json!({"verdict": "no"}) };
        Reply { tool_calls: vec![call], ..Reply::text("Verdict: yes") }
    }

    #[test]
    fn a_pattern_reads_its_last_match_outside_reasoning() {
        let scorer = Scorer { pattern: Some(r"\[(\w+)\]|is (\w+)".into()), ..Scorer::default() };
        let read = |reply| outcome(&scorer, &["yes", "no"], reply);
        assert_eq!(read(Reply::text("[no], or rather it is YES <think>[no]</think>")), "yes");
        assert_eq!(read(Reply::text("[yes] [maybe]")), UNREADABLE);
        assert_eq!(read(cut("it is no")), TRUNCATED);
        assert_eq!(read(cut("[no] because")), "no");
        assert_eq!(outcome(&scorer, &[], Reply::text("The sum is 42.")), "42");
    }

    #[test]
    fn a_tool_gives_the_verdict_by_its_name_or_its_argument() {
        let by_name = Scorer { tool: Some(ToolVerdict::Name), ..Scorer::default() };
        assert_eq!(outcome(&by_name, &["search", "none"], calling("search")), "search");
        assert_eq!(outcome(&by_name, &["search", "none"], calling("delete")), UNREADABLE);
        assert_eq!(outcome(&by_name, &["search", "none"], Reply::text("Hello")), "none");
        assert_eq!(outcome(&by_name, &["search", "none"], cut("Hel")), TRUNCATED);
        let by_argument = Scorer { tool: Some(ToolVerdict::ArgumentOf("vote".into())), ..by_name };
        assert_eq!(outcome(&by_argument, &["yes", "no"], calling("vote")), "no");
        assert_eq!(outcome(&by_argument, &["yes", "no"], calling("search")), UNREADABLE);
    }

    #[test]
    fn with_no_labels_only_a_whole_reply_is_an_answer() {
        let read = |reply| outcome(&Scorer::default(), &[], reply);
        let replies = [Reply::text("A poem."), Reply::text(" <think>hm</think>\n"), cut("A po")];
        assert_eq!(replies.map(read), [ANSWERED, UNREADABLE, TRUNCATED]);
    }
}
