//! Requests to tokens, through the model's own chat template, and tokens to text.

use crate::call::{Message, Request};
use crate::error::{Error, fatal, fatal_in};
use crate::files::{Files, read_json};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind};
use regex::{Captures, Regex};
use serde_json::{Value, json};
use tokenizers::Tokenizer;

/// A Unicode noncharacter. It breaks up special tokens that a message spells, until
/// those of the template have been found.
const BREAK: char = '\u{fdd0}';

pub struct Chat {
    template: Environment<'static>,
    tokenizer: Tokenizer,
    /// Reads special tokens as ordinary text.
    literal: Tokenizer,
    special: Regex,
    /// The tokens that end a turn. Not empty.
    ends: Vec<u32>,
}

impl Chat {
    pub fn load(files: &Files, end_tokens: Vec<u32>) -> Result<Chat, Error> {
        let file = files.require("tokenizer_config.json")?;
        let settings: Value = read_json(&file)?;
        let text_of = |key: &str| settings[key].as_str().or(settings[key]["content"].as_str());
        let source = match text_of("chat_template") {
            Some(source) => source.to_owned(),
            None => {
                let file = files.find("chat_template.jinja")?.ok_or_else(|| {
                    fatal_in(&file, "the model has no chat template")
                        .remedy("use its instruction-tuned variant, often named `-Instruct`")
                })?;
                std::fs::read_to_string(&file).map_err(|cause| fatal_in(&file, cause))?
            }
        };
        let mut template = compile(source).map_err(unrenderable)?;
        for key in ["bos_token", "eos_token", "unk_token", "pad_token"] {
            template.add_global(key, text_of(key).unwrap_or_default().to_owned());
        }

        let file = files.require("tokenizer.json")?;
        let mut tokenizer = Tokenizer::from_file(&file).map_err(|cause| fatal_in(&file, cause))?;
        tokenizer.with_padding(None).with_truncation(None).map_err(untokenizable)?;
        let mut literal = tokenizer.clone();
        literal.set_encode_special_tokens(true);
        let added = tokenizer.get_added_tokens_decoder().into_values();
        let mut special: Vec<String> = added
            .filter(|token| token.special)
            .map(|token| regex::escape(&token.content))
            .collect();
        special.sort_by_key(|token| std::cmp::Reverse(token.len()));
        let named_end = text_of("eos_token").and_then(|token| tokenizer.token_to_id(token));
        let ends: Vec<u32> = named_end.into_iter().chain(end_tokens).collect();
        if special.is_empty() || ends.is_empty() {
            return Err(fatal_in(&file, "no special token ends a turn"));
        }
        let special = Regex::new(&special.join("|")).map_err(|cause| fatal_in(&file, cause))?;
        Ok(Chat { template, tokenizer, literal, special, ends })
    }

    /// All that the model reads before it answers.
    pub fn prompt(&self, request: &Request) -> Result<Vec<u32>, Error> {
        self.encode(&request.system, &request.messages, true)
    }

    /// How many tokens of `prompt` the role's other tasks begin with too. Never all of them.
    pub fn shared(&self, request: &Request, prompt: &[u32]) -> Result<usize, Error> {
        let shared = request.messages.iter().take(request.shared_messages).cloned();
        let messages: Vec<Message> = shared.chain([Message::user("")]).collect();
        let other = self.encode(&request.system, &messages, true)?;
        let common = prompt.iter().zip(&other).take_while(|(ours, theirs)| ours == theirs).count();
        Ok(common.min(prompt.len().saturating_sub(1)))
    }

    /// The tokens after `prompt` that say `label` and end the turn.
    pub fn answer(
        &self,
        request: &Request,
        prompt: &[u32],
        label: &str,
    ) -> Result<Vec<u32>, Error> {
        let mut messages = request.messages.clone();
        messages.push(Message::assistant(label));
        let whole = self.encode(&request.system, &messages, false)?;
        let turn = whole.strip_prefix(prompt).unwrap_or_default();
        if let Some(end) = turn.iter().position(|&token| self.ends_turn(token)) {
            return Ok(turn[..=end].to_vec());
        }
        // This template writes a finished turn otherwise than it opens one.
        let mut tokens = tokens_of(&self.literal, label)?;
        tokens.push(self.ends[0]);
        Ok(tokens)
    }

    pub fn ends_turn(&self, token: u32) -> bool {
        self.ends.contains(&token)
    }

    pub fn text(&self, tokens: &[u32]) -> Result<String, Error> {
        self.tokenizer.decode(tokens, true).map_err(untokenizable)
    }

    fn encode(&self, system: &str, turns: &[Message], open: bool) -> Result<Vec<u32>, Error> {
        let broken = |text: &str| {
            let interleave = |found: &Captures| -> String {
                found[0].chars().flat_map(|letter| [letter, BREAK]).collect()
            };
            self.special.replace_all(text, interleave).into_owned()
        };
        let system =
            (!system.is_empty()).then(|| json!({"role": "system", "content": broken(system)}));
        let turns =
            turns.iter().map(|turn| json!({"role": turn.role, "content": broken(&turn.content)}));
        let messages: Vec<Value> = system.into_iter().chain(turns).collect();
        let context = Serde(json!({"messages": messages, "add_generation_prompt": open}));
        let template = self.template.get_template("chat").map_err(unrenderable)?;
        let text = template.render(context).map_err(unrenderable)?;
        if !text.contains(BREAK) {
            return tokens_of(&self.tokenizer, &text);
        }
        let literal = |piece: &str| tokens_of(&self.literal, &piece.replace(BREAK, ""));
        let (mut tokens, mut done) = (Vec::new(), 0);
        for special in self.special.find_iter(&text) {
            tokens.extend(literal(&text[done..special.start()])?);
            tokens.extend(self.tokenizer.token_to_id(special.as_str()));
            done = special.end();
        }
        tokens.extend(literal(&text[done..])?);
        Ok(tokens)
    }
}

/// Sets Jinja up as `transformers` does, but with no clock: a date in the prompt would
/// change behavior from day to day.
fn compile(source: String) -> Result<Environment<'static>, minijinja::Error> {
    let mut jinja = Environment::new();
    jinja.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    jinja.add_function("raise_exception", |message: String| -> Result<String, minijinja::Error> {
        Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
    });
    jinja.add_template_owned("chat", source)?;
    Ok(jinja)
}

fn tokens_of(tokenizer: &Tokenizer, text: &str) -> Result<Vec<u32>, Error> {
    Ok(tokenizer.encode_fast(text, false).map_err(untokenizable)?.get_ids().to_vec())
}

fn unrenderable(cause: minijinja::Error) -> Error {
    fatal(format!("the model's chat template failed: {cause}"))
}

fn untokenizable(cause: tokenizers::Error) -> Error {
    fatal(format!("the model's tokenizer failed: {cause}"))
}
