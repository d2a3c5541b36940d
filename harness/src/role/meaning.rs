//! What each of a task's replies meant, as sentence embeddings.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Longer vectors are folded to this length, which keeps their cosines to within about 0.05.
const MOST_DIMENSIONS: usize = 384;
/// In a reply of more pieces, neighbours are averaged.
const MOST_PIECES: usize = 16;

/// A reply as a vector for each of its pieces, at a byte a dimension. It is stored as Base64.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Embedding {
    /// Its cosine with an unrelated sentence, in hundredths. That is near 0 for some models, and 0.7 for others.
    unrelated: u8,
    /// Not empty.
    pieces: Arc<[Vec<i8>]>,
}

fn cosine(a: &[i8], b: &[i8]) -> f64 {
    let dot = |a: &[i8], b: &[i8]| -> i32 {
        a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
    };
    f64::from(dot(a, b)) / (f64::from(dot(a, a)) * f64::from(dot(b, b))).sqrt().max(1.0)
}

/// The mean direction of `vectors`.
fn quantized(vectors: &[Vec<f32>]) -> Vec<i8> {
    let mut sums = vec![0.0; vectors[0].len().min(MOST_DIMENSIONS)];
    for vector in vectors {
        let length = vector.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>().sqrt();
        for (at, &value) in vector.iter().enumerate() {
            // Signs that follow no pattern keep what is folded together from adding up.
            let flips = at >= MOST_DIMENSIONS && (at as u32).wrapping_mul(0x9e37_79b9) >> 31 == 1;
            sums[at % MOST_DIMENSIONS] += f64::from(if flips { -value } else { value }) / length;
        }
    }
    let largest = sums.iter().fold(0.0, |largest: f64, it| largest.max(it.abs()));
    sums.iter().map(|it| (127.0 * it / largest).round() as i8).collect()
}

impl Embedding {
    /// From the vectors of a reply's pieces, and last that of an unrelated sentence.
    /// `None` unless they are all finite and of one length, and no piece's is zero.
    pub fn of(vectors: &[Vec<f32>]) -> Option<Embedding> {
        let (other, own) = vectors.split_last().filter(|it| !it.1.is_empty())?;
        let is_sound =
            |it: &Vec<f32>| it.len() == other.len() && it.iter().all(|it| it.is_finite());
        if !vectors.iter().all(is_sound) || own.iter().any(|it| it.iter().all(|it| *it == 0.0)) {
            return None;
        }
        let pieces: Arc<[Vec<i8>]> =
            own.chunks(own.len().div_ceil(MOST_PIECES)).map(quantized).collect();
        let other = quantized(std::slice::from_ref(other));
        let mean = pieces.iter().map(|it| cosine(it, &other)).sum::<f64>() / pieces.len() as f64;
        Some(Embedding { unrelated: (100.0 * mean).round().clamp(0.0, 90.0) as u8, pieces })
    }

    /// 1 for the same meaning, and about 0 for an unrelated one. It goes by the piece of either
    /// that is least like any of the other's, so a long reply cannot hide its end behind its start.
    pub fn likeness(&self, other: &Embedding) -> f64 {
        let (mut least, mut nearest) = (1.0, [-1.0; MOST_PIECES]);
        for own in self.pieces.iter() {
            let mut best = -1.0;
            for (nearest, piece) in nearest.iter_mut().zip(other.pieces.iter()) {
                let cosine = cosine(own, piece);
                (best, *nearest) = (cosine.max(best), cosine.max(*nearest));
            }
            least = f64::min(least, best);
        }
        let least = nearest[..other.pieces.len()].iter().copied().fold(least, f64::min);
        let unrelated = f64::from(self.unrelated.min(other.unrelated)) / 100.0;
        ((least - unrelated) / (1.0 - unrelated)).max(0.0)
    }

    fn decoded(text: &str) -> Option<Embedding> {
        let bytes = STANDARD_NO_PAD.decode(text).ok()?;
        let [unrelated @ 0..=90, pieces @ 1..=255, ref values @ ..] = bytes[..] else {
            return None;
        };
        let (pieces, size) = (usize::from(pieces), values.len() / usize::from(pieces));
        let is_sound = pieces <= MOST_PIECES
            && (1..=MOST_DIMENSIONS).contains(&size)
            && size * pieces == values.len();
        let piece = |bytes: &[u8]| bytes.iter().map(|it| it.cast_signed()).collect();
        is_sound.then(|| Embedding { unrelated, pieces: values.chunks(size).map(piece).collect() })
    }
}

impl Serialize for Embedding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = vec![self.unrelated, self.pieces.len() as u8];
        bytes.extend(self.pieces.iter().flatten().map(|it| it.cast_unsigned()));
        serializer.serialize_str(&STANDARD_NO_PAD.encode(bytes))
    }
}

impl<'de> Deserialize<'de> for Embedding {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let embedding = Embedding::decoded(&String::deserialize(deserializer)?);
        embedding.ok_or_else(|| D::Error::custom("a bad embedding"))
    }
}

/// The meaning of some samples' prose.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MeaningCounts {
    /// The hash of the model that made them. Those of two models are never compared.
    pub embedder: String,
    pub counts: BTreeMap<Embedding, u32>,
    /// The text behind some of those, for reports. No decision reads it.
    #[serde(skip)]
    pub texts: BTreeMap<Embedding, Arc<str>>,
}

impl PartialEq for MeaningCounts {
    fn eq(&self, other: &Self) -> bool {
        (&self.embedder, &self.counts) == (&other.embedder, &other.counts)
    }
}

impl MeaningCounts {
    /// Of so many `samples` of one text.
    pub fn of(embedder: String, embedding: Embedding, text: Arc<str>, samples: u32) -> Self {
        let counts = [(embedding.clone(), samples)].into();
        MeaningCounts { embedder, counts, texts: [(embedding, text)].into() }
    }

    /// Those of a later model replace those of an earlier one.
    pub fn absorb(&mut self, other: &MeaningCounts) {
        if !other.counts.is_empty() && self.embedder != other.embedder {
            *self = MeaningCounts { embedder: other.embedder.clone(), ..MeaningCounts::default() };
        }
        for (embedding, count) in &other.counts {
            *self.counts.entry(embedding.clone()).or_default() += count;
        }
        self.texts.extend(other.texts.clone());
    }

    pub fn samples(&self) -> u32 {
        self.counts.values().fold(0, |sum, count| sum.saturating_add(*count))
    }

    /// The mean over its samples.
    pub fn likeness(&self, reply: &Embedding) -> f64 {
        let each = self.counts.iter().map(|(own, &count)| f64::from(count) * own.likeness(reply));
        each.sum::<f64>() / f64::from(self.samples().max(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn direction(seed: u64, shared: f32) -> Vec<f32> {
        let mut rng = fastrand::Rng::with_seed(seed);
        (0..1536).map(|_| shared + rng.f32() - 0.5).collect()
    }

    fn of(seeds: &[u64], shared: f32) -> Embedding {
        let vectors = seeds.iter().chain(&[999]).map(|seed| direction(*seed, shared));
        Embedding::of(&Vec::from_iter(vectors)).unwrap()
    }

    #[test]
    fn likeness_is_on_one_scale_for_any_model_and_goes_by_the_least_like_piece() {
        // With a shared part of 0.5, unrelated vectors have a cosine of 0.75.
        for shared in [0.0, 0.5] {
            let likeness = |a: &[u64], b: &[u64]| of(a, shared).likeness(&of(b, shared));
            assert_eq!(likeness(&[1, 2], &[2, 1]), 1.0);
            assert!(likeness(&[1], &[2]) < 0.2 && likeness(&[1, 2, 3], &[1, 2, 3, 4]) < 0.2);
        }
    }

    #[test]
    fn what_is_stored_reads_back_and_what_is_unsound_is_refused() {
        let long = of(&Vec::from_iter(0..40), 0.0);
        assert_eq!(serde_json::from_value::<Embedding>(serde_json::json!(long)).unwrap(), long);
        for damaged in ["", "AAE", "AAAB", "/wEB", "AAIBAgM"] {
            assert!(Embedding::decoded(damaged).is_none(), "{damaged}");
        }
        for own in [vec![], vec![0.0], vec![f32::NAN], vec![1.0, 1.0]] {
            assert!(Embedding::of(&[own, vec![1.0]]).is_none());
        }
    }
}
