//! Checks during which the carrier has bad spells, so that samples are not independent.

use crate::cells::{Case, Change, Role};
use crate::replies::{Golden, Moment};
use crate::role::{Observation, Settings};
use crate::simulation::Shape;
use crate::stats::{Blame, Decision};
use crate::wilson::percent;
use fastrand::Rng;
use std::cell::RefCell;
use std::collections::HashMap;

const TASKS: usize = 50;

#[derive(Clone, Copy)]
enum Effect {
    /// 15% of rounds have 30% bad replies.
    Rounds,
    /// The golden or the check has 15% throughout.
    Side,
    /// The check has 20% throughout.
    Hour,
}

const EFFECTS: [(&str, Effect); 3] = [
    ("15% of rounds have 30% bad replies", Effect::Rounds),
    ("The golden or the check has 15% throughout", Effect::Side),
    ("The check has 20% throughout", Effect::Hour),
];

struct Ended {
    decision: Decision,
    is_blamed: bool,
    calls: u32,
}

/// Prints the table, and gives the rows in which more than `false_alarms` of harmless edits were blamed.
pub fn print(settings: &Settings, trials: u32) -> Vec<String> {
    println!("\nRun effects, on 50 tasks of which a fifth waver:\n");
    println!(
        "| Effect | Trials | Blamed, % | Carrier blamed, % | Undecided, % | Calls | Trials a shape | Shift: passed, % |"
    );
    println!("|{}", "---|".repeat(8));
    let mut broken = Vec::new();
    for (name, effect) in EFFECTS {
        let run = |change, trials| {
            let rng = &mut Rng::with_seed(0);
            Vec::from_iter((0..trials).map(|_| trial(effect, change, settings, rng)))
        };
        let share = |run: &[Ended], is: fn(&Ended) -> bool| {
            run.iter().filter(|it| is(it)).count() as f64 / run.len() as f64
        };
        let (same, all) = (run(Change::None, 10 * trials), f64::from(10 * trials));
        let passed =
            |shape| share(&run(Change::Shift(shape), trials), |it| it.decision == Decision::Same);
        let blamed = share(&same, |it| it.is_blamed);
        let row = format!(
            "| {name} | {all} | {} | {} | {} | {:.0} | {trials} | {} |",
            percent(blamed, all),
            percent(share(&same, |it| it.decision == Decision::Shifted) - blamed, all),
            percent(share(&same, |it| it.decision == Decision::Undecided), all),
            same.iter().map(|it| f64::from(it.calls)).sum::<f64>() / all,
            percent(Shape::ALL.map(passed).into_iter().fold(0.0, f64::max), trials.into()),
        );
        println!("{row}");
        broken.extend((blamed > settings.false_alarms).then_some(row));
    }
    broken
}

fn trial(effect: Effect, change: Change, settings: &Settings, rng: &mut Rng) -> Ended {
    let (old, new) = loop {
        if let Some(roles) = Case::plain(TASKS, 0.2, 2).roles(change, rng) {
            break roles;
        }
    };
    let (is_golden_bad, bad_label) = (rng.bool(), ["a", "b"][rng.usize(..2)]);
    let bad_rounds = RefCell::new(HashMap::new());
    // The golden's samples are part 0 of the whole, and each part of the check has rounds of its own.
    let reply = |role: &Role, task, (part, round): (usize, u32), rng: &mut Rng| {
        let chance = match effect {
            Effect::Rounds => {
                0.3 * f64::from(
                    *bad_rounds
                        .borrow_mut()
                        .entry((part, round))
                        .or_insert_with(|| rng.f64() < 0.15),
                )
            }
            Effect::Side => 0.15 * f64::from((part == 0) == is_golden_bad),
            Effect::Hour => 0.2 * f64::from(part > 0),
        };
        if rng.f64() < chance { Observation::of(bad_label) } else { role.reply(task, rng) }
    };
    let rounds = RefCell::new([0; TASKS]);
    let recorded = |task: usize, rng: &mut Rng| {
        rounds.borrow_mut()[task] += 1;
        reply(&old, task, (0, rounds.borrow()[task]), rng)
    };
    let golden = Golden::record(&recorded, 0, settings.clone(), rng);
    let checked = |task, at: Moment, rng: &mut Rng| {
        let part = at.set.map_or(1, |set| 2 + set as usize);
        reply(if at.is_old { &old } else { &new }, task, (part, at.round), rng)
    };
    let (tested, calls) = golden.test_edit(&checked, rng);
    let is_blamed = matches!(tested.blame, Some(Blame::Edit | Blame::Both));
    Ended { decision: tested.comparison.decision, is_blamed, calls }
}
