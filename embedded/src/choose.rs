//! `choose = true`: each label is scored whole, once for a request, and samples are drawn from that.

use crate::call::{Finish, Request};
use crate::error::Error;
use crate::job::{Job, Question};
use crate::llama::{Caches, Output, Span};
use crate::model::Model;
use rayon::prelude::*;
use std::collections::HashMap;

/// The prompt tokens of a batch, for each core. It bounds memory and the wait for a reply.
const TOKENS_A_CORE: usize = 4096;

pub struct Scores {
    prompt_tokens: usize,
    label_tokens: Vec<usize>,
    /// For each label, the log-probability that the reply is that label and no more.
    pub labels: Vec<f32>,
}

/// A request on its way through the model.
struct Scoring {
    question: Question,
    prompt_tokens: usize,
    answers: Vec<Vec<u32>>,
}

/// Remembers the scores of every request by its hash.
#[derive(Default)]
pub struct Chooser {
    pub scores: HashMap<String, Scores>,
}

impl Chooser {
    pub fn answer(&mut self, model: &mut Model, questions: Vec<Question>) {
        let (mut batch, mut spans, mut tokens) = (Vec::new(), Vec::new(), 0);
        for question in questions.into_iter().filter(Question::is_awaited) {
            if let Some(scores) = self.scores.get(&question.hash) {
                draw(model, scores, question.jobs);
                continue;
            }
            match plan(model, question.request()) {
                Ok(Plan { span, prompt_tokens, answers }) => {
                    tokens += prompt_tokens;
                    spans.push(span);
                    batch.push(Scoring { question, prompt_tokens, answers });
                }
                Err(error) => question.fail(&error),
            }
            if tokens >= TOKENS_A_CORE * rayon::current_num_threads() {
                self.score(model, std::mem::take(&mut batch), &std::mem::take(&mut spans));
                tokens = 0;
            }
        }
        self.score(model, batch, &spans);
    }

    fn score(&mut self, model: &Model, batch: Vec<Scoring>, spans: &[Span]) {
        // A pass for each core keeps all of them busy through the steps that run on one.
        let share = spans.len().div_ceil(rayon::current_num_threads()).max(1);
        let passes = spans.par_chunks(share).map(|spans| model.llama.forward(spans, Caches::Drop));
        let outputs = match passes.collect::<Result<Vec<_>, _>>() {
            Ok(outputs) => outputs.into_iter().flatten(),
            Err(error) => {
                return batch.into_iter().for_each(|scoring| scoring.question.fail(&error));
            }
        };
        for (Scoring { question, prompt_tokens, answers }, output) in batch.into_iter().zip(outputs)
        {
            let label_tokens = answers.iter().map(Vec::len).collect();
            let scores = Scores { prompt_tokens, label_tokens, labels: sum(&answers, &output) };
            draw(model, &scores, question.jobs);
            self.scores.insert(question.hash, scores);
        }
    }
}

struct Plan {
    span: Span,
    prompt_tokens: usize,
    answers: Vec<Vec<u32>>,
}

/// The end of the prompt, with a branch for each label.
fn plan(model: &mut Model, request: &Request) -> Result<Plan, Error> {
    let prompt = model.chat.prompt(request)?;
    model.admit(&prompt, 1)?;
    let answers = request.choices.iter().map(|label| model.chat.answer(request, &prompt, label));
    let answers = answers.collect::<Result<Vec<_>, _>>()?;
    model.admit(&prompt, answers.iter().map(Vec::len).max().unwrap_or(0))?;
    let mut span = model.begin(request, &prompt)?;
    let fork = span.wanted[0];
    for answer in &answers {
        // Nothing follows the end of the turn, so that token is not read.
        let mut parent = fork;
        for &token in &answer[..answer.len() - 1] {
            parent = span.branch(parent, token);
        }
    }
    Ok(Plan { span, prompt_tokens: prompt.len(), answers })
}

/// The first row follows the prompt; the rest follow the branches' tokens, in `plan`'s order.
fn sum(answers: &[Vec<u32>], output: &Output) -> Vec<f32> {
    let mut branches = output.successors[1..].iter();
    let score = |answer: &Vec<u32>| {
        let rows = output.successors[..1].iter().chain(branches.by_ref());
        let of = |(&token, row): (&u32, &Vec<f32>)| {
            row.get(token as usize).copied().unwrap_or(f32::NEG_INFINITY)
        };
        answer.iter().zip(rows).map(of).sum::<f32>()
    };
    answers.iter().map(score).collect()
}

fn draw(model: &Model, scores: &Scores, jobs: Vec<Job>) {
    for mut job in jobs {
        let label = job.sampler.pick(&scores.labels);
        let text = job.request.choices[label].clone();
        let output = scores.label_tokens[label];
        job.finish(Ok(model.reply(text, Finish::Complete, scores.prompt_tokens, output)));
    }
}
