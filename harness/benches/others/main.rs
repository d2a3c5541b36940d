//! Prints what roledrift and other gates decide on the same simulated samples.
//!
//! Words pick tables: `label`, `answer`, `noisy`. A number sets the trials of a shift, and `ours` leaves out the other gates.

mod python;
// The rest of these is the `calibration` benchmark's.
#[allow(dead_code)]
#[path = "../../src/stats/tests/replies.rs"]
mod replies;
#[allow(dead_code)]
#[path = "../../src/stats/tests/simulation.rs"]
mod simulation;

use fastrand::Rng;
use python::{Answer, Gates, Side};
use replies::Golden;
use role::{Observation, Settings};
use roledrift::{role, stats};
use simulation::{Shape, Suite};
use stats::Decision::{Shifted, Undecided};
use std::cell::RefCell;
use std::io;

/// False alarms are rare, so an unchanged role gets so many times the trials.
const UNCHANGED: usize = 3;
const SHIFTS: [(Shape, f64); 6] = [
    (Shape::Swap, 0.10),
    (Shape::Leak, 0.10),
    (Shape::Stricter, 0.10),
    (Shape::Scatter, 0.10),
    (Shape::Noisier, 0.10),
    (Shape::Leak, 0.04),
];

struct Table {
    word: &'static str,
    title: &'static str,
    suite: Suite,
    /// The other gates need a score: the label that passes, given a task's old chance of `true`.
    passing: fn(f64) -> bool,
}

const USUAL: Suite = Suite { tasks: 50, wavering: 0.2, expected: false };
const TABLES: [Table; 3] = [
    Table { word: "label", title: "One label passes", suite: USUAL, passing: |_| true },
    Table {
        word: "answer",
        title: "Each task's usual answer passes",
        suite: USUAL,
        passing: |chance| chance > 0.5,
    },
    Table {
        word: "noisy",
        title: "The same, on 20 tasks that all waver",
        suite: Suite { tasks: 20, wavering: 1.0, expected: false },
        passing: |chance| chance > 0.5,
    },
];

fn main() -> io::Result<()> {
    let trials = std::env::args().find_map(|it| it.parse().ok()).unwrap_or(200usize).max(1);
    let is_named = |table: &Table| std::env::args().any(|argument| argument == table.word);
    let is_ours = std::env::args().any(|argument| argument == "ours");
    let mut gates = (!is_ours).then(Gates::start).transpose()?;
    println!("Failed / undecided, in % of {trials} trials, or {} unchanged.", UNCHANGED * trials);
    for table in TABLES.iter().filter(|it| is_named(it) || !TABLES.iter().any(is_named)) {
        table.print(trials, &mut gates)?;
    }
    gates.map_or(Ok(()), Gates::finish)
}

impl Table {
    fn print(&self, trials: usize, gates: &mut Option<Gates>) -> io::Result<()> {
        let mut columns = vec![self.column(None, UNCHANGED * trials, gates)?];
        print!("\n{}:\n\n| Gate | Golden's calls | Calls, unchanged | Unchanged |", self.title);
        for (shape, size) in SHIFTS {
            columns.push(self.column(Some((shape, size)), trials, gates)?);
            print!(" {shape:?} {:.0}% |", 100.0 * size);
        }
        println!("\n|{}", "---|".repeat(columns.len() + 3));
        for (row, Answer { gate, .. }) in columns[0][0].iter().enumerate() {
            let mean = |column: &[Vec<Answer>], of: &dyn Fn(&Answer) -> f64| {
                column.iter().map(|trial| of(&trial[row])).sum::<f64>() / column.len() as f64
            };
            let golden = self.suite.tasks as u32 * golden_depth(gate);
            print!("| {gate} | {golden} | {:.0} |", mean(&columns[0], &|it| it.calls.into()));
            for column in &columns {
                let [failed, undecided] = [Shifted, Undecided]
                    .map(|decision| 100.0 * mean(column, &|it| f64::from(it.decision == decision)));
                if undecided > 0.0 {
                    print!(" {failed:.1} / {undecided:.1} |");
                } else {
                    print!(" {failed:.1} |");
                }
            }
            println!();
        }
        Ok(())
    }

    /// For each trial, the answer of each gate.
    fn column(
        &self,
        shift: Option<(Shape, f64)>,
        trials: usize,
        gates: &mut Option<Gates>,
    ) -> io::Result<Vec<Vec<Answer>>> {
        let (rng, mut column) = (&mut Rng::with_seed(1), Vec::new());
        while column.len() < trials {
            let old = self.suite.role(rng);
            let new = shift.map_or(Some(old.clone()), |(shape, size)| shape.shift(&old, size));
            let Some(new) = new else { continue };
            let labels = [&old, &new].map(|role| draw(role, rng));
            let scores = labels.each_ref().map(|side| {
                let task = |(labels, &chance): (&Vec<bool>, &f64)| {
                    labels.iter().map(|&label| label == (self.passing)(chance)).collect()
                };
                side.iter().zip(&old).map(task).collect()
            });
            let seed = column.len() as u64;
            let mut answers = Vec::from(OURS.map(|gate| check(gate, [&old, &new], &labels, seed)));
            if let Some(gates) = gates {
                answers.extend(gates.decide(&scores)?);
            }
            column.push(answers);
        }
        Ok(column)
    }
}

/// As many labels of each task as any gate may ask for.
fn draw(role: &[f64], rng: &mut Rng) -> Side {
    let samples = Settings::default().samples;
    role.iter().map(|&chance| (0..samples).map(|_| rng.f64() < chance).collect()).collect()
}

const OURS: [&str; 2] = ["roledrift", "roledrift, auto"];

/// How many of a task's earlier samples a gate reads.
fn golden_depth(gate: &str) -> u32 {
    match gate {
        "rift-eval" => 1,
        _ if gate == OURS[1] => stats::AUTO_DEPTH,
        _ => Settings::default().samples,
    }
}

/// roledrift sees the labels alone. It takes each task's shared ones first, and draws any more that it needs from `roles`.
fn check(gate: &str, roles: [&[f64]; 2], labels: &[Side; 2], seed: u64) -> Answer {
    let in_turn = |side: usize| {
        let left = RefCell::new(Vec::from_iter(labels[side].iter().map(|task| task.iter())));
        move |task: usize, rng: &mut Rng| {
            let label = left.borrow_mut()[task].next().copied();
            Observation::of(label.unwrap_or_else(|| rng.f64() < roles[side][task]).to_string())
        }
    };
    let (old, new, rng) = (in_turn(0), in_turn(1), &mut Rng::with_seed(seed));
    let settings = Settings { is_auto: gate == OURS[1], ..Settings::default() };
    let golden =
        Golden::of_depths(vec![golden_depth(gate); roles[0].len()], &old, 0, settings, rng);
    let (comparison, calls) = golden.check_edit(&old, &new, rng);
    Answer { gate: gate.into(), calls, decision: comparison.decision }
}
