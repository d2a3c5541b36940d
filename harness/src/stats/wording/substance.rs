//! Whether a term's move is one of substance, or only another way to say the same.
//!
//! No count can tell "purchase" for "buy" from "approved" for "rejected". But counts do tell a word that took another's
//! place from one that came on top of all that was said before, as a promise does.

use super::sides::{ProseSides, ProseTask};
use super::terms::TermMove;
use crate::role::{ProseCounts, TermId, TermSet, WordKind};
use statrs::distribution::{Binomial, DiscreteCDF};
use std::collections::HashMap;

/// A word has come or gone if one side has it so many times as often as the other.
const TIMES: f64 = 5.0;
/// How seldom luck may make a word seem to have given way.
const LUCK: f64 = 0.002;
/// A passage is added if it brings so many words for each that gives way.
const WORDS_FOR_ONE: usize = 3;
/// Replies are rewritten if they lose this share of what a task's replies have in common, and more than `FEW_WORDS`.
const REWRITTEN: f64 = 1.0 / 3.0;
const FEW_WORDS: f64 = 2.0;

/// Whether it could be, going by its own counts: a number, a negation, or a word that came or went, and did not only grow commoner.
pub fn may_be_of_substance(moved: &TermMove) -> bool {
    let [before, after] = moved.shares;
    match moved.term.kind() {
        Some(WordKind::Number | WordKind::Negation) => true,
        Some(WordKind::Other) => {
            moved.where_steady >= (1.0 - 1.0 / TIMES) * (after - before).abs()
                || before >= TIMES * after
                || after >= TIMES * before
        }
        Some(WordKind::Filler) | None => false,
    }
}

/// Whether it took another word's place, or moved in replies that changed as a whole, which are a matter for the distance.
pub fn is_rewording(sides: &ProseSides, moved: &TermMove) -> bool {
    let has_moved = |task: &&ProseTask| {
        let [before, after] =
            [0, 1].map(|side| f64::from(task.sides[side].having(moved.term)) / task.sizes[side]);
        if moved.rose() { after > before } else { after < before }
    };
    let tasks = Vec::from_iter(sides.tasks.iter().filter(has_moved));
    let (came, left) = exchanged(&tasks, moved);
    let is_exchange = match moved.term.kind() {
        Some(WordKind::Number) => false,
        // As "don't" for "do not".
        Some(WordKind::Negation) => left.iter().any(|it| it.kind() == Some(WordKind::Negation)),
        _ => came < WORDS_FOR_ONE * left.len(),
    };
    // What is dropped with the term is no sign of a rewrite.
    is_exchange || are_rewritten(&tasks, moved, if moved.rose() { 0 } else { came })
}

fn uses<'a>(replies: impl Iterator<Item = (&'a TermSet, &'a u32)>) -> HashMap<TermId, f64> {
    let mut uses = HashMap::new();
    for (terms, &count) in replies {
        terms.words().iter().for_each(|it| *uses.entry(*it).or_default() += f64::from(count));
    }
    uses
}

fn replies(side: &ProseCounts, term: TermId, has: bool) -> impl Iterator<Item = (&TermSet, &u32)> {
    side.counts.iter().filter(move |it| it.0.has(term) == has)
}

/// Sets the replies that have the term beside their tasks' other side. It gives how many words
/// come with the term, and those that give way to it.
fn exchanged(tasks: &[&ProseTask], moved: &TermMove) -> (usize, Vec<TermId>) {
    let (own, other) = if moved.rose() { (1, 0) } else { (0, 1) };
    let (mut samples, mut words) = (0, HashMap::<TermId, (f64, f64)>::new());
    for task in tasks {
        let having = task.sides[own].having(moved.term);
        samples += u64::from(having);
        for (word, count) in uses(replies(task.sides[own], moved.term, true)) {
            words.entry(word).or_default().0 += count;
        }
        for (word, count) in uses(task.sides[other].counts.iter()) {
            words.entry(word).or_default().1 += count / task.sizes[other] * f64::from(having);
        }
    }
    let all = samples as f64;
    let came = words.values().filter(|(seen, usual)| *seen >= all / 2.0 && *seen >= TIMES * usual);
    let gave_way = |&(seen, usual): &(f64, f64)| {
        usual >= (TIMES * seen).max(all / TIMES)
            && Binomial::new((usual / all).min(0.99), samples)
                .is_ok_and(|it| it.cdf(seen as u64) <= LUCK)
    };
    (came.count(), words.iter().filter(|it| gave_way(it.1)).map(|it| *it.0).collect())
}

fn are_rewritten(tasks: &[&ProseTask], moved: &TermMove, dropped: usize) -> bool {
    // Words in common with a golden reply, summed over the later replies that moved: theirs, and another golden reply's.
    let (mut samples, mut kept, mut usual) = (0.0, 0.0, 0.0);
    for task in tasks {
        let (golden, n) = (uses(task.sides[0].counts.iter()), task.sizes[0]);
        let pairs: f64 = golden.values().map(|count| count * (count - 1.0)).sum();
        let shared = if n < 2.0 { golden.len() as f64 } else { pairs / (n * (n - 1.0)) };
        for (terms, &count) in replies(task.sides[1], moved.term, moved.rose()) {
            let (count, own) =
                (f64::from(count), terms.words().iter().filter_map(|it| golden.get(it)));
            kept += count * own.sum::<f64>() / n;
            (samples, usual) = (samples + count, usual + count * shared);
        }
    }
    let usual = usual - dropped as f64 * samples;
    usual - kept > (REWRITTEN * usual).max(FEW_WORDS * samples)
}
