//! The Llama forward pass, over many sequences at once.
//!
//! The new tokens of all sequences are packed into one matrix, a column for each, so the
//! weights are read once for all of them. Only attention is done a sequence at a time.

use crate::config::Config;
use crate::error::{Error, fatal};
use crate::matrix::{Matrix, highest, softmax};
use crate::weights::{Stored, Weights};
use rayon::prelude::*;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// Columns are padded to whole vectors of the processor, which `gemm` needs to read them in place.
const LANES: usize = 16;

/// The keys and values of the tokens read so far. A clone shares its memory.
#[derive(Clone, Default)]
pub struct Cache {
    layers: Vec<Arc<Attended>>,
    pub tokens: usize,
}

/// Both are (key-value heads × head size, tokens).
struct Attended {
    keys: Matrix,
    values: Matrix,
}

/// New tokens after a cache. They form a tree, so that several endings of one text can
/// be read together: a token sees the cache, its ancestors and itself.
pub struct Span {
    pub cache: Cache,
    tokens: Vec<u32>,
    parents: Vec<Option<usize>>,
    /// The tokens whose successors are asked for.
    pub wanted: Vec<usize>,
}

impl Span {
    /// One token after another, asking what follows the last. `tokens` is not empty.
    pub fn line(cache: Cache, tokens: &[u32]) -> Span {
        let parents = (0..tokens.len()).map(|index| index.checked_sub(1)).collect();
        Span { cache, tokens: tokens.to_vec(), parents, wanted: vec![tokens.len() - 1] }
    }

    /// Adds a token after `parent`, asks what follows it, and returns its index.
    pub fn branch(&mut self, parent: usize, token: u32) -> usize {
        let index = self.tokens.len();
        self.tokens.push(token);
        self.parents.push(Some(parent));
        self.wanted.push(index);
        index
    }

    fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.parents[index])
    }

    fn positions(&self) -> impl Iterator<Item = usize> {
        (0..self.tokens.len()).map(|index| self.cache.tokens + self.lineage(index).count() - 1)
    }

    /// What to add to attention scores: (new tokens, all tokens).
    fn mask(&self) -> Matrix {
        let (old, new) = (self.cache.tokens, self.tokens.len());
        let mut mask = Matrix::zeros(new, old + new);
        for (index, row) in mask.rows_mut().enumerate() {
            row[old..].fill(f32::NEG_INFINITY);
            self.lineage(index).for_each(|seen| row[old + seen] = 0.0);
        }
        mask
    }
}

/// Whether a pass returns longer caches. Only a line's cache can be continued.
#[derive(Clone, Copy, PartialEq)]
pub enum Caches {
    Extend,
    Drop,
}

/// What a pass gives for one span.
pub struct Output {
    pub cache: Cache,
    /// For each wanted token, the log-probability of every successor.
    pub successors: Vec<Vec<f32>>,
}

struct Layer {
    attention_norm: Vec<f32>,
    query: Stored,
    key: Stored,
    value: Stored,
    output: Stored,
    feed_norm: Vec<f32>,
    gate: Stored,
    up: Stored,
    down: Stored,
}

pub struct Llama {
    pub config: Config,
    embedding: Stored,
    layers: Vec<Layer>,
    norm: Vec<f32>,
    head: Stored,
}

impl Llama {
    pub fn load(config: Config, files: &[PathBuf]) -> Result<Llama, String> {
        let weights = Weights::open(files)?;
        let (hidden, inner) = (config.hidden_size, config.intermediate_size);
        let queries = config.num_attention_heads.saturating_mul(config.head_size());
        let keys = config.key_value_heads().saturating_mul(config.head_size());
        let layer = |index: usize| {
            let name = |part: &str| format!("model.layers.{index}.{part}");
            let linear = |from, to, part| weights.matrix(&name(part), to, from);
            Ok(Layer {
                attention_norm: weights.vector(&name("input_layernorm"), hidden)?,
                query: linear(hidden, queries, "self_attn.q_proj")?,
                key: linear(hidden, keys, "self_attn.k_proj")?,
                value: linear(hidden, keys, "self_attn.v_proj")?,
                output: linear(queries, hidden, "self_attn.o_proj")?,
                feed_norm: weights.vector(&name("post_attention_layernorm"), hidden)?,
                gate: linear(hidden, inner, "mlp.gate_proj")?,
                up: linear(hidden, inner, "mlp.up_proj")?,
                down: linear(inner, hidden, "mlp.down_proj")?,
            })
        };
        let layers = (0..config.num_hidden_layers).map(layer).collect::<Result<_, String>>()?;
        let embedding = weights.matrix("model.embed_tokens", config.vocab_size, hidden)?;
        let head = match config.tie_word_embeddings {
            true => embedding.clone(),
            false => weights.matrix("lm_head", config.vocab_size, hidden)?,
        };
        Ok(Llama { norm: weights.vector("model.norm", hidden)?, config, embedding, layers, head })
    }

    /// Reads every span. `spans` is not empty.
    pub fn forward(&self, spans: &[Span], caches: Caches) -> Result<Vec<Output>, Error> {
        let (mut tokens, mut places, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
        let mut outputs = Vec::new();
        for span in spans {
            places.push(tokens.len()..tokens.len() + span.tokens.len());
            wanted.extend(span.wanted.iter().map(|index| tokens.len() + index));
            tokens.extend_from_slice(&span.tokens);
            outputs.push(Output { cache: Cache::default(), successors: Vec::new() });
        }
        let masks: Vec<Matrix> = spans.iter().map(Span::mask).collect();
        let mut state = self.embed(&tokens)?;
        let turns = self.turns(spans);

        for (depth, layer) in self.layers.iter().enumerate() {
            let normed = self.normed(&state, &layer.attention_norm);
            let mut queries = self.rotated(layer.query.times(&normed), &turns);
            let keys = self.rotated(layer.key.times(&normed), &turns);
            let values = layer.value.times(&normed);
            let mixed = outputs.par_iter_mut().enumerate().map(|(index, output)| {
                let (span, own) = (&spans[index], &places[index]);
                let old = span.cache.layers.get(depth);
                let seen = Attended {
                    keys: keys.columns_after(old.map(|it| &it.keys), own.clone()),
                    values: values.columns_after(old.map(|it| &it.values), own.clone()),
                };
                let mixed = self.attend(&queries, own, &seen, &masks[index]);
                if caches == Caches::Extend {
                    output.cache.layers.push(Arc::new(seen));
                    output.cache.tokens = span.cache.tokens + span.tokens.len();
                }
                mixed
            });
            // What a token attends to takes the place of its query.
            for (mixed, own) in mixed.collect::<Vec<_>>().iter().zip(&places) {
                let rows = queries.rows_mut().zip(mixed.rows());
                rows.for_each(|(row, mixed)| row[own.clone()].copy_from_slice(mixed));
            }
            state.add(&layer.output.times(&queries));

            let normed = self.normed(&state, &layer.feed_norm);
            let (gate, mut up) = (layer.gate.times(&normed), layer.up.times(&normed));
            let pairs = up.values.par_iter_mut().zip(&gate.values).with_min_len(1 << 14);
            pairs.for_each(|(up, gate)| *up *= gate / (1.0 + (-gate).exp()));
            state.add(&layer.down.times(&up));
        }

        let logits = self.head.times(&self.normed(&state.pick_columns(&wanted), &self.norm));
        let rows = (0..wanted.len()).into_par_iter().map(|at| log_softmax(logits.column(at)));
        let mut rows = rows.collect::<Vec<_>>().into_iter();
        for (span, output) in spans.iter().zip(&mut outputs) {
            output.successors.extend(rows.by_ref().take(span.wanted.len()));
        }
        if outputs.iter().flat_map(|output| &output.successors).flatten().any(|p| p.is_nan()) {
            return Err(failed("its output is not a number, so its weights are damaged"));
        }
        Ok(outputs)
    }

    fn embed(&self, tokens: &[u32]) -> Result<Matrix, Error> {
        let width = if tokens.len() < LANES { 1 } else { LANES };
        let mut state =
            Matrix::zeros(self.config.hidden_size, tokens.len().next_multiple_of(width));
        for (at, &token) in tokens.iter().enumerate() {
            if token as usize >= self.config.vocab_size {
                return Err(failed("its tokenizer has a token that its weights lack"));
            }
            let values = self.embedding.row(token as usize);
            state.rows_mut().zip(values).for_each(|(row, value)| row[at] = value);
        }
        Ok(state)
    }

    /// Each token scaled to a root mean square of one, and then by `weights`.
    fn normed(&self, state: &Matrix, weights: &[f32]) -> Matrix {
        let mut squares = vec![0f32; state.columns];
        for row in state.rows() {
            squares.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value);
        }
        let scale =
            |sum: f32| (sum / weights.len() as f32 + self.config.rms_norm_eps).sqrt().recip();
        let scales: Vec<f32> = squares.into_iter().map(scale).collect();
        let mut normed = state.clone();
        for (row, weight) in normed.rows_mut().zip(weights) {
            row.iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale * weight);
        }
        normed
    }

    /// For each pair of a head's dimensions, the sine and cosine of each packed token's angle.
    fn turns(&self, spans: &[Span]) -> Vec<Vec<(f32, f32)>> {
        let positions: Vec<usize> = spans.iter().flat_map(Span::positions).collect();
        let of_pair = |frequency: f64| {
            positions.iter().map(|&at| ((frequency * at as f64) as f32).sin_cos()).collect()
        };
        self.config.rotary_frequencies().into_iter().map(of_pair).collect()
    }

    /// A dimension in the first half of a head turns with its like in the second.
    fn rotated(&self, mut heads: Matrix, turns: &[Vec<(f32, f32)>]) -> Matrix {
        let width = heads.columns;
        for head in heads.values.chunks_mut(self.config.head_size() * width) {
            let (first, second) = head.split_at_mut(turns.len() * width);
            let pairs = first.chunks_mut(width).zip(second.chunks_mut(width));
            for ((xs, ys), turns) in pairs.zip(turns) {
                for ((x, y), (sin, cos)) in xs.iter_mut().zip(ys).zip(turns) {
                    (*x, *y) = (*x * cos - *y * sin, *x * sin + *y * cos);
                }
            }
        }
        heads
    }

    /// What the tokens in the columns `own` attend to: (heads × head size, tokens).
    fn attend(
        &self,
        queries: &Matrix,
        own: &Range<usize>,
        seen: &Attended,
        mask: &Matrix,
    ) -> Matrix {
        let (heads, size) = (self.config.num_attention_heads, self.config.head_size());
        let (sharing, scale) =
            (heads / self.config.key_value_heads(), (size as f32).sqrt().recip());
        let rows_of = |head: usize| head * size..(head + 1) * size;
        let mut mixed = Matrix::zeros(heads * size, own.len());
        mixed.values.par_chunks_mut(size * own.len()).enumerate().for_each(|(head, out)| {
            let queries = queries.view().rows(rows_of(head)).transposed().rows(own.clone());
            let mut scores = Matrix::zeros(own.len(), mask.columns);
            queries.times(seen.keys.view().rows(rows_of(head / sharing)), &mut scores.values);
            for (row, mask) in scores.rows_mut().zip(mask.rows()) {
                row.iter_mut().zip(mask).for_each(|(score, mask)| *score = *score * scale + mask);
                softmax(row);
            }
            seen.values.view().rows(rows_of(head / sharing)).times(scores.view().transposed(), out);
        });
        mixed
    }
}

fn failed(why: &str) -> Error {
    fatal(format!("the embedded model failed: {why}"))
}

fn log_softmax(mut scores: Vec<f32>) -> Vec<f32> {
    let top = highest(&scores);
    let sum: f64 = scores.iter().map(|score| f64::from((score - top).exp())).sum();
    let whole = top + sum.ln() as f32;
    scores.iter_mut().for_each(|score| *score -= whole);
    scores
}
