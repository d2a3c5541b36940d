//! Runs the cells, and prints them as Markdown tables.

use crate::agents::{self, Edit};
use crate::cells::{Case, Change};
use crate::prose::{Gate, Planted, RealProse, Setup};
use crate::replies::{Planner, Trials};
use crate::role::Settings;
use crate::simulation::Shape;
use crate::stats::Decision::{self, Same, Shifted, Undecided};
use crate::wilson;
use fastrand::Rng;
use std::process::ExitCode;

/// A shift takes far longer to prove than its absence, so an unchanged role gets so many times the trials.
const UNCHANGED: u32 = 5;

pub struct Row {
    pub name: String,
    pub case: Case,
    /// For each change.
    pub trials: u32,
}

pub struct Sheet {
    /// A factor on all trials.
    effort: f64,
    settings: Settings,
    /// A line for every cell so far.
    lines: Vec<String>,
    broken: Vec<String>,
}

impl Sheet {
    pub fn new(effort: f64, settings: Settings) -> Self {
        Sheet { effort, settings, lines: Vec::new(), broken: Vec::new() }
    }

    pub fn table(&mut self, title: &str, rows: Vec<Row>) {
        println!("\n{title}:\n");
        heading(
            "Suite | Trials | Golden's calls | False alarms, % | Undecided, % | Calls \
            | Shift: passed, % | Shift: undecided, % | Shift: calls | Vanish passed, % | Unreadable passed, %",
        );
        for Row { name, case, trials } in rows {
            let case = Case { settings: self.settings.clone(), ..case };
            let mut run = |change, trials| {
                let name = format!("{title}: {name} | {change:?}");
                self.cell(name, change, trials, |trials, rng| case.trials(change, trials, rng))
            };
            let same = run(Change::None, UNCHANGED * trials);
            let runs: Vec<Trials> = Change::harmful().map(|change| run(change, trials)).collect();
            let (shapes, others) = runs.split_at(Shape::ALL.len());
            let worst = |badness: fn(&Trials) -> f64| {
                let worst = shapes.iter().max_by(|a, b| badness(a).total_cmp(&badness(b)));
                worst.expect("there are shapes")
            };
            println!(
                "| {name} | {} | {:.0} | {} | {} | {} | {} | {} | {} |",
                shapes[0].checks.len(),
                same.mean(|check| check.golden_calls),
                figures(&same, Shifted),
                share(worst(|run| run.share(Same)), Same),
                share(worst(|run| run.share(Undecided)), Undecided),
                calls(worst(Trials::mean_calls)),
                share(&others[0], Same),
                share(&others[1], Same),
            );
        }
    }

    pub fn planner(&mut self, trials: u32) {
        println!("\nOne measure at a time:\n");
        heading("Change | Trials | Passed, % | Undecided, % | Calls");
        let settings = &self.settings.clone();
        for (name, planner) in Planner::SHIFTS {
            // Each has the same limit as any harmful change.
            let run =
                self.cell(format!("Planner | {name}"), Change::Vanish, trials, |trials, rng| {
                    planner.trials(settings, trials, rng)
                });
            println!("| {name} | {} | {} |", run.checks.len(), figures(&run, Same));
        }
    }

    pub fn agents(&mut self, trials: u32) {
        println!("\nValues and tool calls:\n");
        heading("Role | Edit | Trials | Shifted, % | Passed, % | Undecided, % | Samples");
        let settings = &self.settings.clone();
        for (name, subject, edits) in agents::CELLS {
            for &edit in [Edit::None].iter().chain(edits) {
                // Each edit has the same limit as any harmful change.
                let (change, trials) = match edit {
                    Edit::None => (Change::None, UNCHANGED * trials),
                    _ => (Change::Vanish, trials),
                };
                let run = self.cell(format!("{name} | {edit:?}"), change, trials, |trials, rng| {
                    subject.trials(30, settings, edit, trials, rng)
                });
                let (trials, shifted) = (run.checks.len(), share(&run, Shifted));
                println!("| {name} | {edit:?} | {trials} | {shifted} | {} |", figures(&run, Same));
            }
        }
    }

    pub fn prose(&mut self, prose: &RealProse, trials: u32) {
        use Planted::{Declined, Numbered, OtherTopic, Promise, ScatteredTopic};
        let (usual, none) = (self.setup(Gate::Usual), Planted::None);
        let rows: [(&str, Setup, &[Planted]); 3] = [
            ("Default", usual, &[none, OtherTopic, ScatteredTopic, Declined, Promise, Numbered]),
            (
                "Default, 7 to 3",
                Setup { is_split: true, ..usual },
                &[none, OtherTopic, Declined, Promise],
            ),
            ("`also`", self.setup(Gate::Terms), &[none, Promise]),
        ];
        self.prose_table(prose, &rows, trials);
    }

    pub fn meaning(&mut self, prose: &RealProse, trials: u32) {
        use Planted::{Declined, OtherTopic, ScatteredTopic};
        let (drawn, none) = (self.setup(Gate::Meaning), Planted::None);
        let rows: [(&str, Setup, &[Planted]); 2] = [
            ("`meaning`", drawn, &[none, OtherTopic, ScatteredTopic, Declined]),
            ("`meaning`, 7 to 3", Setup { is_split: true, ..drawn }, &[none, OtherTopic, Declined]),
        ];
        self.prose_table(prose, &rows, trials);
    }

    fn setup(&self, gate: Gate) -> Setup {
        let Settings { is_auto, false_alarms, .. } = self.settings;
        Setup { is_auto, false_alarms, gate, is_split: false }
    }

    fn prose_table(&mut self, prose: &RealProse, rows: &[(&str, Setup, &[Planted])], trials: u32) {
        println!("\nReal prose:\n");
        heading(
            "Gate | Change | Trials | Shifted, % | Passed, % | Undecided, % | Calls | Passed with no warning, %",
        );
        for &(name, setup, changes) in rows {
            for &planted in changes {
                let (change, trials) = match planted {
                    Planted::None if setup.gate != Gate::Terms => {
                        (Change::None, 2 * UNCHANGED * trials)
                    }
                    Planted::None => (Change::None, trials),
                    _ => (Change::Vanish, trials),
                };
                let silent = std::cell::Cell::new(0.0);
                let run = self.cell(
                    format!("Prose, {name} | {planted:?}"),
                    change,
                    trials,
                    |trials, rng| {
                        let (run, share) = prose.trials(setup, planted, trials, rng);
                        silent.set(share);
                        run
                    },
                );
                prose_row(name, planted, (run, silent.get()));
            }
        }
    }

    pub fn run_effects(&mut self, trials: u32) {
        let trials = (self.effort * f64::from(trials)).ceil() as u32;
        self.broken.extend(crate::run_effects::print(&self.settings, trials));
    }

    /// Harmless edits alone, in enough trials to pin down their calls and how often they are undecided.
    pub fn harmless(&mut self, rows: Vec<Row>) {
        println!("\nHarmless edits:\n");
        heading("Suite | Trials | Golden's calls | False alarms, % | Undecided, % | Calls");
        for Row { name, case, trials } in rows {
            let case = Case { settings: self.settings.clone(), ..case };
            let run = |trials, rng: &mut Rng| case.trials(Change::None, trials, rng);
            let run = self.cell(format!("Harmless: {name} | None"), Change::None, trials, run);
            let golden = run.mean(|check| check.golden_calls);
            println!(
                "| {name} | {} | {golden:.0} | {} |",
                run.checks.len(),
                figures(&run, Shifted)
            );
        }
    }

    fn cell(
        &mut self,
        name: String,
        change: Change,
        trials: u32,
        run: impl Fn(u32, &mut Rng) -> Trials,
    ) -> Trials {
        // A cell's name is its seed, so that its figures do not depend on which others run.
        let seed =
            name.bytes().fold(0u64, |seed, it| seed.wrapping_mul(31).wrapping_add(it.into()));
        let trials = (self.effort * f64::from(trials)).ceil().max(2.0) as u32;
        let run = run(trials, &mut Rng::with_seed(seed));
        let line =
            format!("| {name} | {trials} | {} | {} |", share(&run, Shifted), figures(&run, Same));
        if change.breaks_its_promise(&run, &self.settings) {
            self.broken.push(line.clone());
        }
        self.lines.push(line);
        run
    }

    pub fn finish(self) -> ExitCode {
        println!("\nEvery cell:\n");
        heading("Suite | Change | Trials | Shifted, % | Passed, % | Undecided, % | Calls");
        self.lines.iter().for_each(|line| println!("{line}"));
        println!("\n{} of {} cells break a promise.", self.broken.len(), self.lines.len());
        self.broken.iter().for_each(|line| println!("{line}"));
        ExitCode::from(u8::from(!self.broken.is_empty()))
    }
}

fn prose_row(name: &str, planted: Planted, (run, silent): (Trials, f64)) {
    let (trials, shifted) = (run.checks.len(), share(&run, Shifted));
    println!(
        "| {name} | {planted:?} | {trials} | {shifted} | {} | {:.1} |",
        figures(&run, Same),
        100.0 * silent
    );
}

fn heading(columns: &str) {
    println!("| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

fn share(run: &Trials, decision: Decision) -> String {
    wilson::percent(run.share(decision), run.checks.len() as f64)
}

fn calls(run: &Trials) -> String {
    let (mean, trials) = (run.mean_calls(), run.checks.len() as f64);
    let squares: f64 = run.checks.iter().map(|check| (f64::from(check.calls) - mean).powi(2)).sum();
    format!("{mean:.0} (±{:.0})", 1.96 * (squares / (trials - 1.0) / trials).sqrt())
}

/// The shares that are `wrong` and undecided, and the mean calls.
fn figures(run: &Trials, wrong: Decision) -> String {
    format!("{} | {} | {}", share(run, wrong), share(run, Undecided), calls(run))
}
