//! Dotprompt's Handlebars, to turns in MiniJinja.

mod tokens;

use super::files::PromptFiles;
use super::turns::{Turn, spelling, unquoted};
use super::unsupported;
use crate::error::{Error, Result};
use crate::project::{columns::excerpt, limits};
use crate::role::Variable;
use serde_json::json;
use std::collections::BTreeMap;

/// The turns, and what their use of each variable says of its type.
pub fn translate(
    source: &str,
    files: &mut PromptFiles,
) -> Result<(Vec<Turn>, BTreeMap<String, Variable>)> {
    let mut translator = Translator { turn: Turn::by("user"), ..Translator::default() };
    translator.file(source, files)?;
    translator.begin_turn("user");
    let Translator { turns, variables, history, .. } = translator;
    if history.is_some_and(|at| at + 1 != turns.len()) {
        return Err(unsupported(
            &files.path(),
            "`{{history}}` anywhere but before the last message",
        ));
    }
    Ok((turns, variables))
}

#[derive(Default)]
struct Translator {
    turns: Vec<Turn>,
    turn: Turn,
    /// The helpers of the open blocks.
    blocks: Vec<OpenBlock>,
    /// How many `each` blocks have made an item the context.
    loops: usize,
    /// The named arguments of the open partials, each with the `loops` that it belongs to.
    arguments: Vec<(String, usize, String)>,
    variables: BTreeMap<String, Variable>,
    /// How many turns come before the task's own.
    history: Option<usize>,
}

struct OpenBlock {
    helper: String,
    has_else: bool,
}

impl Translator {
    fn file(&mut self, source: &str, files: &mut PromptFiles) -> Result<()> {
        let unclosed = |files: &PromptFiles, what: &str| {
            Error::in_file(&files.path(), format!("`{}` is never closed", excerpt(what)))
                .remedy("close it, or write \\{{ for literal braces")
        };
        let outer = self.blocks.len();
        for token in tokens::tokens(source).map_err(|tag| unclosed(files, tag))? {
            self.turn.push_text(token.text);
            let known = match token.tag.strip_prefix('>') {
                Some(call) => self.partial(&tokens::words(call), token.indent, files)?,
                None => self.tag(token.tag, outer),
            };
            if known.is_none() {
                return Err(unsupported(
                    &files.path(),
                    format!("`{{{{{}}}}}` here", excerpt(token.tag)),
                ));
            }
            if self.blocks.len() > limits::DEPTH {
                let message = format!("blocks nest more than {} deep", limits::DEPTH);
                return Err(Error::in_file(&files.path(), message).remedy("flatten them"));
            }
        }
        match self.blocks.get(outer) {
            Some(block) => Err(unclosed(files, &format!("{{{{#{}}}}}", block.helper))),
            None => Ok(()),
        }
    }

    /// Dotprompt drops a turn that is all white space.
    fn begin_turn(&mut self, speaker: &str) {
        let ended = std::mem::replace(&mut self.turn, Turn::by(speaker));
        if !ended.text.trim().is_empty() {
            self.turns.push(ended);
        }
    }

    /// `None` for a tag that is not supported. `outer` blocks were opened by other files.
    fn tag(&mut self, tag: &str, outer: usize) -> Option<()> {
        let is_inside = self.blocks.len() > outer;
        let translated = match tokens::words(tag)[..] {
            [] => return Some(()),
            ["role", speaker] if self.blocks.is_empty() => {
                let speaker = unquoted(speaker)?;
                self.begin_turn(if speaker == "model" { "assistant" } else { speaker });
                return Some(());
            }
            ["history"] if self.blocks.is_empty() && self.history.is_none() => {
                self.begin_turn("assistant");
                self.history = Some(self.turns.len());
                return Some(());
            }
            ["role" | "history" | "media" | "section", ..] => return None,
            ["else" | "^"] if is_inside => {
                let block = self.blocks.last_mut().filter(|block| !block.has_else)?;
                block.has_else = true;
                self.loops -= usize::from(block.helper == "each");
                "{% else %}".into()
            }
            ["else", helper, ref arguments @ ..] if is_inside => {
                self.blocks.last().filter(|block| !block.has_else && block.helper != "each")?;
                format!("{{% elif {} %}}", self.condition(helper, arguments)?)
            }
            ["else", ..] => return None,
            [first, ref arguments @ ..] if first.starts_with('#') => {
                self.open(&first[1..], arguments)?
            }
            [end] if end.starts_with('/') => {
                let block =
                    self.blocks.pop().filter(|block| is_inside && block.helper == end[1..])?;
                let is_loop = block.helper == "each";
                self.loops -= usize::from(is_loop && !block.has_else);
                if is_loop { "{% endfor %}" } else { "{% endif %}" }.into()
            }
            ["json", value] => format!("{{{{ {}|js_json(0) }}}}", self.value(value, true)?),
            ["json", value, indent] => {
                let indent: u8 = indent.strip_prefix("indent=")?.parse().ok()?;
                format!("{{{{ {}|js_json({indent}) }}}}", self.value(value, true)?)
            }
            [value] => format!("{{{{ {}|js_text }}}}", self.value(value, false)?),
            _ => return None,
        };
        self.turn.push_tag(&translated);
        Some(())
    }

    fn open(&mut self, helper: &str, arguments: &[&str]) -> Option<String> {
        let translated = match (helper, arguments) {
            ("each", [list]) => {
                let list = self.value(list, true)?;
                self.loops += 1;
                format!("{{% for _key, _item{} in {list}|js_entries %}}", self.loops)
            }
            _ => format!("{{% if {} %}}", self.condition(helper, arguments)?),
        };
        self.blocks.push(OpenBlock { helper: helper.into(), has_else: false });
        Some(translated)
    }

    fn condition(&mut self, helper: &str, arguments: &[&str]) -> Option<String> {
        // A column that is compared with a number or a boolean holds one.
        let typed = arguments.iter().any(|word| is_bare_literal(word));
        let values: Option<Vec<_>> = arguments.iter().map(|word| self.value(word, typed)).collect();
        let values = values?;
        if let [tested] = &values[..]
            && let Some(variable) = self.variable(tested)
        {
            variable.untyped = true;
        }
        match (helper, &values[..]) {
            ("if", [value]) => Some(format!("{value}|js_truth")),
            ("unless", [value]) => Some(format!("not {value}|js_truth")),
            ("ifEquals", [left, right]) => Some(format!("{left} == {right}")),
            ("unlessEquals", [left, right]) => Some(format!("{left} != {right}")),
            _ => None,
        }
    }

    /// The task's column that `expression` is, if it is one.
    fn variable(&mut self, expression: &str) -> Option<&mut Variable> {
        let name = spelling(expression).filter(|name| !name.starts_with('_'))?;
        Some(self.variables.entry(name.to_lowercase()).or_default())
    }

    /// The expression for a literal or a path. `typed` says that it is more than text.
    fn value(&mut self, word: &str, typed: bool) -> Option<String> {
        if let Some(text) = unquoted(word) {
            return Some(json!(text).to_string());
        }
        let (mut depth, mut path) = (self.loops, word);
        match word {
            _ if is_bare_literal(word) => return Some(format!("({word})")),
            "@key" if depth > 0 => return Some("_key".into()),
            "@index" if depth > 0 => return Some("loop.index0".into()),
            "@first" | "@last" if depth > 0 => return Some(format!("loop.{}", &word[1..])),
            _ => {}
        }
        if let Some(rest) = path.strip_prefix("@root.") {
            (depth, path) = (0, rest);
        }
        while let Some(rest) = path.strip_prefix("../") {
            (depth, path) = (depth.checked_sub(1)?, rest);
        }
        let path = path.strip_prefix("this.").or(path.strip_prefix("./")).unwrap_or(path);
        let mut steps: Vec<&str> = path.split('.').collect();
        if path == "this" || path == "." {
            steps.clear();
        }
        let is_name = |step: &&str| {
            !step.is_empty() && step.chars().all(|it| it.is_alphanumeric() || "_-[]".contains(it))
        };
        steps.iter().all(is_name).then_some(())?;
        let is_meant = |(name, at, _): &&(String, usize, String)| {
            *at == depth && steps.first() == Some(&name.as_str())
        };
        let (start, steps) = match self.arguments.iter().rfind(is_meant) {
            Some((_, _, value)) => (value.clone(), &steps[1..]),
            None if depth > 0 => (format!("_item{depth}"), &steps[..]),
            None => (spelling(steps.first()?)?, &steps[1..]),
        };
        if (typed || !steps.is_empty())
            && let Some(variable) = self.variable(&start)
        {
            variable.json = true;
        }
        let steps: Vec<&str> = steps.iter().map(|step| step.trim_matches(['[', ']'])).collect();
        Some(if steps.is_empty() { start } else { format!("({start}|js_path({}))", json!(steps)) })
    }

    /// `{{> name key=value}}` is the file `_name.prompt`.
    fn partial(
        &mut self,
        words: &[&str],
        indent: &str,
        files: &mut PromptFiles,
    ) -> Result<Option<()>> {
        let Some((name, named)) =
            words.split_first().filter(|(name, _)| !name.starts_with(['(', '@']))
        else {
            return Ok(None);
        };
        let argument = |word: &&str| {
            let (key, value) = word.split_once('=')?;
            Some((key.to_owned(), self.loops, self.value(value, false)?))
        };
        let Some(arguments) = named.iter().map(argument).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let name = unquoted(name).unwrap_or(name);
        let file = match name.rsplit_once('/') {
            Some((folder, name)) => format!("{folder}/_{name}.prompt"),
            None => format!("_{name}.prompt"),
        };
        // A prompt in a subfolder shares the partials of the folder above.
        let (near, above) =
            (files.beside_prompt(&file), || files.beside_prompt(&format!("../{file}")));
        let file = if files.exists(&near) || !files.exists(&above()) { near } else { above() };
        let text = files.enter(&file)?;
        let outer = self.arguments.len();
        self.arguments.extend(arguments);
        if indent.is_empty() {
            self.file(&text, files)?;
        } else {
            self.turn.push_tag(&format!("{{% filter js_indent({}) %}}", json!(indent)));
            self.blocks.push(OpenBlock { helper: String::new(), has_else: false });
            self.file(&text, files)?;
            self.blocks.pop();
            self.turn.push_tag("{% endfilter %}");
        }
        self.arguments.truncate(outer);
        files.leave();
        Ok(Some(()))
    }
}

fn is_bare_literal(word: &str) -> bool {
    word == "true" || word == "false" || word.parse::<serde_json::Number>().is_ok()
}
