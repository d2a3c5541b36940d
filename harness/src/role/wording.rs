//! Which words and phrases each of a task's replies used.
//!
//! A term is kept as a 16-bit hash. That is enough to compare replies, and too short to give back a name or a number.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A word, or two in a row. Goldens hold these numbers, so how they are made never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u32);

/// What a hash still tells of its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    Other,
    Number,
    Negation,
    /// A courtesy, or a word that a sentence can gain or lose and say the same.
    Filler,
}

impl WordKind {
    fn range(self) -> std::ops::Range<u32> {
        match self {
            WordKind::Other => 0..0xe000,
            WordKind::Number => 0xe000..0xf800,
            WordKind::Negation => 0xf800..0xfc00,
            WordKind::Filler => 0xfc00..0x1_0000,
        }
    }
}

impl TermId {
    /// Words come before phrases.
    pub const WORDS: usize = 1 << 16;
    pub const ALL: usize = 2 * TermId::WORDS;

    /// FNV-1a, folded into the range of its kind.
    pub fn word(word: &str, kind: WordKind) -> TermId {
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = word.bytes().fold(0x811c_9dc5, step);
        let range = kind.range();
        TermId(range.start + ((hash >> 16) ^ (hash & 0xffff)) % (range.end - range.start))
    }

    /// `None` for a phrase.
    pub fn kind(self) -> Option<WordKind> {
        use WordKind::{Filler, Negation, Number, Other};
        [Other, Number, Negation, Filler].into_iter().find(|it| it.range().contains(&self.0))
    }

    /// It has a byte of each word, so that `ignore` finds a word's phrases without their text.
    pub fn phrase(first: TermId, second: TermId) -> TermId {
        TermId((1 << 16) | ((first.0 & 0xff) << 8) | (second.0 & 0xff))
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_word(self) -> bool {
        self.index() < TermId::WORDS
    }

    /// Whether this is `word`, or a phrase that may have it.
    pub fn involves(self, word: TermId) -> bool {
        let bytes = [(self.0 >> 8) & 0xff, self.0 & 0xff];
        self == word || !self.is_word() && bytes.contains(&(word.0 & 0xff))
    }
}

/// The terms of one reply, in rising order. It is stored as the gaps between them, in LEB128 and then Base64.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TermSet(Arc<[TermId]>);

impl TermSet {
    pub fn of(mut terms: Vec<TermId>) -> TermSet {
        terms.sort_unstable();
        terms.dedup();
        TermSet(terms.into())
    }

    pub fn all(&self) -> &[TermId] {
        &self.0
    }

    pub fn words(&self) -> &[TermId] {
        &self.0[..self.0.partition_point(|term| term.is_word())]
    }

    pub fn has(&self, term: TermId) -> bool {
        self.0.binary_search(&term).is_ok()
    }

    fn decoded(text: &str) -> Option<TermSet> {
        let (bytes, mut terms, mut last) = (STANDARD_NO_PAD.decode(text).ok()?, Vec::new(), 0);
        for gap in bytes.split_inclusive(|byte| *byte < 0x80) {
            last += gap.iter().take(3).rfold(0, |sum, byte| (sum << 7) | u32::from(byte & 0x7f));
            if gap.len() > 3 || last as usize >= TermId::ALL {
                return None;
            }
            terms.push(TermId(last));
        }
        Some(TermSet::of(terms))
    }
}

impl Serialize for TermSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut bytes, mut last) = (Vec::new(), 0);
        for term in self.all() {
            let mut gap = term.0 - std::mem::replace(&mut last, term.0);
            while gap >= 0x80 {
                bytes.push(gap as u8 | 0x80);
                gap >>= 7;
            }
            bytes.push(gap as u8);
        }
        serializer.serialize_str(&STANDARD_NO_PAD.encode(bytes))
    }
}

impl<'de> Deserialize<'de> for TermSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let terms = TermSet::decoded(&String::deserialize(deserializer)?);
        terms.ok_or_else(|| D::Error::custom("a bad set of terms"))
    }
}

/// The prose of one reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Prose {
    pub terms: TermSet,
    pub text: Arc<str>,
}

/// The prose of a task's samples.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ProseCounts {
    /// How many samples had each set of terms.
    pub counts: BTreeMap<TermSet, u32>,
    /// The text behind some of those, for reports. No decision reads it, and it is not stored with the counts.
    #[serde(skip)]
    pub texts: BTreeMap<TermSet, Arc<str>>,
}

impl PartialEq for ProseCounts {
    fn eq(&self, other: &Self) -> bool {
        self.counts == other.counts
    }
}

impl ProseCounts {
    pub fn add(&mut self, Prose { terms, text }: Prose) {
        *self.counts.entry(terms.clone()).or_default() += 1;
        // The least, so that the order of the samples does not matter.
        let kept = self.texts.entry(terms).or_insert(text.clone());
        *kept = text.min(kept.clone());
    }

    pub fn absorb(&mut self, other: &ProseCounts) {
        for (terms, count) in &other.counts {
            *self.counts.entry(terms.clone()).or_default() += count;
        }
        self.texts.extend(other.texts.clone());
    }

    pub fn samples(&self) -> u32 {
        self.counts.values().fold(0, |sum, count| sum.saturating_add(*count))
    }

    /// How many samples have a term.
    pub fn having(&self, term: TermId) -> u32 {
        self.counts.iter().filter(|(terms, _)| terms.has(term)).map(|(_, count)| count).sum()
    }

    /// Of the texts whose terms are `wanted`, the one that shares most words with the other samples.
    pub fn typical(&self, wanted: impl Fn(&TermSet) -> bool) -> Option<&str> {
        let mut uses: BTreeMap<TermId, f64> = BTreeMap::new();
        for (terms, &count) in &self.counts {
            terms.words().iter().for_each(|it| *uses.entry(*it).or_default() += f64::from(count));
        }
        let shared = |terms: &TermSet| {
            let sum: f64 = terms.words().iter().filter_map(|it| uses.get(it)).sum();
            sum / (terms.words().len().max(1) as f64).sqrt()
        };
        let scored = self.texts.iter().filter(|it| wanted(it.0)).map(|it| (shared(it.0), it.1));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, text)| &**text)
    }
}
