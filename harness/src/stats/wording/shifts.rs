//! How wording moved, in the user's terms and with typical replies. Nothing here decides.

use super::distance::Distance;
use super::sides::{ProseSides, ProseTask};
use super::terms::TermMove;
use crate::measure::spellings;
use crate::role::{TermId, TermSet, WORDING};
use crate::stats::comparison::{Decision, PartShift, TaskShift};
use std::collections::BTreeMap;

const MOST_TERMS: usize = 4;
const MOST_TASKS: usize = 30;
const TASKS_WITH_REPLIES: usize = 5;
/// A hash is named by its commonest spelling in so many replies, since a rare word may share it.
const REPLIES_TO_SPELL: usize = 9;

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share.clamp(0.0, 1.0))
}

fn shift(says: String, behavior: Option<Decision>, tasks: Vec<TaskShift>) -> PartShift {
    PartShift {
        name: WORDING.into(),
        member: None,
        term: None,
        is_number: false,
        behavior,
        says,
        tasks,
    }
}

/// A task's id, with a reply of each side to show.
pub type TaskReplies<'a> = (&'a str, [Option<&'a str>; 2]);

/// The tasks that moved furthest, given how far each did. `replies` takes a task's place.
fn tasks<'a>(
    moves: impl Iterator<Item = f64>,
    replies: impl Fn(usize) -> TaskReplies<'a>,
) -> Vec<TaskShift> {
    let mut moved = Vec::from_iter(moves.enumerate().filter(|it| it.1 > 0.0));
    moved.sort_by(|a, b| b.1.total_cmp(&a.1));
    let furthest = moved.first().map_or(0.0, |it| it.1);
    moved.retain(|it| it.1 >= furthest / 3.0);
    let task = |(rank, (at, _)): (usize, (usize, f64))| {
        let (id, shown) = replies(at);
        let [before, after] =
            shown.map(|it| it.filter(|_| rank < TASKS_WITH_REPLIES).unwrap_or_default().to_owned());
        TaskShift {
            task: id.into(),
            before,
            after,
            steps_before: Vec::new(),
            steps_after: Vec::new(),
        }
    };
    moved.into_iter().take(MOST_TASKS).enumerate().map(task).collect()
}

pub fn of_distance<'a>(
    measure: &str,
    distance: &Distance,
    decision: Decision,
    replies: impl Fn(usize) -> TaskReplies<'a>,
) -> PartShift {
    let (says, moved) = if decision == Decision::Shifted {
        let size = percent(distance.size);
        let moved = tasks(distance.by_task.iter().copied(), replies);
        (format!("it is as if {size} of the replies were about something else"), moved)
    } else {
        let most = percent(distance.size + distance.radius);
        (format!("up to {most} of the replies may be about something else"), Vec::new())
    };
    PartShift { name: measure.into(), ..shift(says, Some(decision), moved) }
}

/// A typical reply before, and the one after that kept fewest of the golden's words.
pub fn furthest_by_words<'a>(task: &ProseTask<'a>) -> TaskReplies<'a> {
    let [before, after] = task.sides;
    let kept = |terms: &TermSet| {
        let uses: u32 = terms.words().iter().map(|word| before.having(*word)).sum();
        f64::from(uses) / terms.words().len().max(1) as f64
    };
    let scored = after.texts.iter().map(|(terms, text)| (kept(terms), &**text));
    (task.id, [before.typical(|_| true), scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)])
}

fn spelling(sides: &ProseSides, term: TermId) -> Option<String> {
    let texts = sides
        .tasks
        .iter()
        .flat_map(|it| it.sides)
        .filter_map(|it| it.texts.iter().find(|it| it.0.has(term)));
    let mut counts: BTreeMap<String, u32> = BTreeMap::new();
    for (_, text) in texts.take(REPLIES_TO_SPELL) {
        spellings(text, |it| it == term)
            .into_iter()
            .for_each(|(_, it)| *counts.entry(it).or_default() += 1);
    }
    counts.into_iter().max_by_key(|it| it.1).map(|it| it.0)
}

/// `says` is given what to call the term.
fn of_term(term: TermId, spelled: Option<String>, says: impl Fn(String) -> String) -> PartShift {
    let subject =
        spelled.as_ref().map_or("a term whose text is not kept".into(), |it| format!("`{it}`"));
    let name = spelled.as_ref().map_or(WORDING.into(), |it| format!("{WORDING}.{it}"));
    PartShift { name, member: spelled, term: Some(term), ..shift(says(subject), None, Vec::new()) }
}

pub fn of_open_term(sides: &ProseSides, moved: &TermMove) -> PartShift {
    let [before, after] = moved.shares.map(percent);
    let says =
        |it| format!("{it} may have moved: it is in {after} of replies, and was in {before}");
    PartShift {
        behavior: Some(Decision::Undecided),
        ..of_term(moved.term, spelling(sides, moved.term), says)
    }
}

pub fn of_terms(
    sides: &ProseSides,
    proven: &[TermMove],
    behavior: Option<Decision>,
) -> Vec<PartShift> {
    // A phrase that moved with one of its words says nothing more.
    let is_new = |it: &&TermMove| {
        it.term.is_word()
            || !proven.iter().any(|word| word.term.is_word() && it.term.involves(word.term))
    };
    let mut named =
        Vec::from_iter(proven.iter().filter(is_new).map(|it| (it, spelling(sides, it.term))));
    // The words of one new sentence tie, and the longest tells most.
    named.sort_by_key(|(it, spelled)| {
        let length = spelled.as_ref().map_or(0, String::len);
        (length == 0, !it.term.is_word(), -it.clarity.round() as i64, std::cmp::Reverse(length))
    });
    named.dedup_by_key(|it| it.1.clone());
    let part = |(moved, spelled): (&TermMove, Option<String>)| {
        let (term, rose, [before, after]) = (moved.term, moved.rose(), moved.shares.map(percent));
        let change = |task: &ProseTask| {
            let [before, after] =
                [0, 1].map(|side| f64::from(task.sides[side].having(term)) / task.sizes[side]);
            if rose { after - before } else { before - after }
        };
        let tasks = tasks(sides.tasks.iter().map(change), |at| {
            let ProseTask { id, sides: [before, after], .. } = sides.tasks[at];
            let usual =
                before.typical(|it| it.has(term) != rose).or_else(|| before.typical(|_| true));
            (id, [usual, after.typical(|it| it.has(term) == rose)])
        });
        let says = |it| format!("{it} is now in {after} of replies, and was in {before}");
        PartShift { behavior, tasks, ..of_term(term, spelled, says) }
    };
    named.into_iter().take(MOST_TERMS).map(part).collect()
}
