//! Free generation: many replies grow together, a token a pass.

use crate::call::{Finish, Request};
use crate::error::Error;
use crate::job::{Job, Question};
use crate::llama::{Cache, Caches, Output, Span};
use crate::model::Model;

/// Each reply under way holds keys and values for all of its tokens, so both are bounded.
const MOST_REPLIES: usize = 32;
const MOST_TOKENS: usize = 8192;

/// A reply under way.
struct Draft {
    job: Job,
    prompt_tokens: usize,
    /// The last of these is not in `cache` yet.
    tokens: Vec<u32>,
    cache: Cache,
}

pub fn answer(model: &mut Model, questions: Vec<Question>) {
    let mut drafts: Vec<Draft> = Vec::new();
    for question in questions.into_iter().filter(Question::is_awaited) {
        let read = match read_prompt(model, question.request()) {
            Ok(read) => read,
            Err(error) => {
                question.fail(&error);
                continue;
            }
        };
        for job in question.jobs {
            while drafts.len() >= MOST_REPLIES
                || drafts.iter().map(|draft| draft.cache.tokens).sum::<usize>() >= MOST_TOKENS
            {
                drafts = step(model, drafts);
            }
            let prompt_tokens = read.cache.tokens;
            let draft = Draft { job, prompt_tokens, tokens: Vec::new(), cache: Cache::default() };
            drafts.extend(grow(model, draft, &read));
        }
    }
    while !drafts.is_empty() {
        drafts = step(model, drafts);
    }
}

fn read_prompt(model: &mut Model, request: &Request) -> Result<Output, Error> {
    let prompt = model.chat.prompt(request)?;
    model.admit(&prompt, 1)?;
    let span = model.begin(request, &prompt)?;
    Ok(model.llama.forward(&[span], Caches::Extend)?.remove(0))
}

/// Adds a token to every draft, and returns those that go on.
fn step(model: &Model, drafts: Vec<Draft>) -> Vec<Draft> {
    let last =
        |draft: &Draft| Span::line(draft.cache.clone(), &draft.tokens[draft.tokens.len() - 1..]);
    let spans: Vec<Span> = drafts.iter().map(last).collect();
    match model.llama.forward(&spans, Caches::Extend) {
        Ok(outputs) => drafts
            .into_iter()
            .zip(outputs)
            .filter_map(|(draft, read)| grow(model, draft, &read))
            .collect(),
        Err(error) => {
            drafts.into_iter().for_each(|draft| draft.job.finish(Err(error.clone())));
            Vec::new()
        }
    }
}

/// Draws the next token, and sends the reply if that ends it.
fn grow(model: &Model, mut draft: Draft, read: &Output) -> Option<Draft> {
    let token = draft.job.sampler.pick(&read.successors[0]) as u32;
    draft.tokens.push(token);
    let length = draft.tokens.len();
    let finish = if model.chat.ends_turn(token) {
        draft.tokens.pop();
        Finish::Complete
    } else if length >= draft.job.max_tokens.min(model.context() - draft.prompt_tokens) {
        Finish::Truncated
    } else {
        draft.cache = read.cache.clone();
        return draft.job.is_awaited().then_some(draft);
    };
    let text = model.chat.text(&draft.tokens);
    draft.job.finish(text.map(|text| model.reply(text, finish, draft.prompt_tokens, length)));
    None
}
