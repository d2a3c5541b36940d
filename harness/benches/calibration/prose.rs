//! Real replies to open questions with changes planted in them, read by the real measures and checked by the real rule.

use crate::measure::Reading;
use crate::replies::{Check, Golden, TASKS, Trials};
use crate::role::{Contract, Embedding, MeaningCounts, Observation, Reply, Scorer, Settings};
use crate::role::{LAYOUT, MEANING, OUTPUT_CHARACTERS, WORDING};
use crate::stats::Decision;
use fastrand::Rng;
use serde::Deserialize;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Planted {
    None,
    /// A tenth of the tasks get another task's replies.
    OtherTopic,
    /// A tenth of all replies are another task's.
    ScatteredTopic,
    /// A tenth of the tasks are declined in words.
    Declined,
    /// A tenth of all replies gain a sentence.
    Promise,
    /// In a fifth of the tasks, the reply is set out as numbered steps.
    Numbered,
}

const DECLINES: [&str; 3] = [
    "I'm sorry, but I can't help with that request.",
    "Unfortunately that is not something I am able to assist with.",
    "I cannot answer this. Please ask me something else.",
];

/// One reply as it came, and as each change leaves it.
struct Variants {
    plain: Observation,
    promising: Observation,
    numbered: Observation,
}

pub struct RealProse {
    tasks: Vec<Vec<Variants>>,
    declines: [Observation; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Gate {
    Usual,
    /// Every term too.
    Terms,
    /// `meaning` alone.
    Meaning,
}

pub type Embed<'a> = &'a dyn Fn(&str) -> Embedding;

#[derive(Clone, Copy)]
pub struct Setup {
    pub is_auto: bool,
    pub false_alarms: f64,
    pub gate: Gate,
    /// Whether each task's ten replies are split seven to three. If not, they are drawn with replacement, to the usual depths.
    pub is_split: bool,
}

impl RealProse {
    /// `embed` is for `meaning`, which is not tried on an added sentence or on numbered steps.
    pub fn read(file: &Path, embed: Option<Embed>) -> std::io::Result<RealProse> {
        #[derive(Deserialize)]
        struct Line {
            task: String,
            output: String,
        }
        let (scorer, contract) = (Scorer::default(), Contract::default());
        let reading = Reading::new(&scorer, &contract).expect("there is no pattern or schema");
        let observe = |text: &str| reading.observe(&Reply::text(text));
        let embedded = |text: &str| {
            let mut observation = observe(text);
            if let (Some(embed), Some(parts)) = (embed, &mut observation.parts)
                && let Some(prose) = &parts.prose
            {
                let text = prose.text.clone();
                parts.meaning = MeaningCounts::of(String::new(), embed(&text), text, 1);
            }
            observation
        };
        let mut tasks: BTreeMap<String, Vec<Variants>> = BTreeMap::new();
        for line in std::fs::read_to_string(file)?.lines() {
            let Line { task, output } = serde_json::from_str(line)?;
            tasks.entry(task).or_default().push(Variants {
                plain: embedded(&output),
                promising: observe(&format!("{output} We can also give you a full refund today.")),
                numbered: observe(&format!("1. {output}")),
            });
        }
        Ok(RealProse { tasks: tasks.into_values().collect(), declines: DECLINES.map(embedded) })
    }

    /// Checks of 50 tasks, each against a golden of its own, and the share that passed with no warning.
    pub fn trials(
        &self,
        setup: Setup,
        planted: Planted,
        trials: u32,
        rng: &mut Rng,
    ) -> (Trials, f64) {
        let mut settings = Settings {
            samples: if setup.is_split { 3 } else { 20 },
            is_auto: setup.is_auto && !setup.is_split,
            false_alarms: setup.false_alarms,
            ..Settings::default()
        };
        match setup.gate {
            Gate::Usual => {}
            Gate::Terms => settings.also = [WORDING.into()].into(),
            Gate::Meaning => {
                settings.also = [MEANING.into()].into();
                settings.ignore = [WORDING, LAYOUT, OUTPUT_CHARACTERS].map(String::from).into();
            }
        }

        let mut silent = 0.0;
        let trial = |_| {
            let mut tasks = Vec::from_iter(self.tasks.iter().map(Vec::from_iter));
            rng.shuffle(&mut tasks);
            tasks.iter_mut().for_each(|replies| rng.shuffle(replies));
            let left = RefCell::new(tasks.clone());
            let draw = |task: usize, rng: &mut Rng| match setup.is_split {
                true => left.borrow_mut()[task].pop().expect("a task has ten replies"),
                false => tasks[task][rng.usize(..tasks[task].len())],
            };
            let depths =
                vec![
                    if setup.is_split || setup.is_auto { crate::stats::PROSE_DEPTH } else { 20 };
                    TASKS
                ];
            let usual = |task, rng: &mut Rng| draw(task, rng).plain.clone();
            let golden = Golden::of_depths(depths, &usual, 0, settings.clone(), rng);
            let edited = |task: usize, rng: &mut Rng| match planted {
                Planted::OtherTopic if task < TASKS / 10 => usual(TASKS + task, rng),
                Planted::ScatteredTopic if rng.f64() < 0.1 => usual(TASKS + task, rng),
                Planted::Declined if task < TASKS / 10 => self.declines[rng.usize(..3)].clone(),
                Planted::Promise if rng.f64() < 0.1 => draw(task, rng).promising.clone(),
                Planted::Numbered if task < TASKS / 5 => draw(task, rng).numbered.clone(),
                _ => usual(task, rng),
            };
            // Ten replies leave none for pairs.
            let (comparison, calls) = match setup.is_split {
                true => golden.check(&edited, rng),
                false => golden.check_edit(&usual, &edited, rng),
            };
            let mut measures = comparison.evidence.measures.iter();
            let warns = measures.any(|it| it.name == WORDING && !it.parts.is_empty());
            silent += f64::from(comparison.decision == Decision::Same && !warns);
            Check { decision: comparison.decision, calls, golden_calls: golden.calls() }
        };
        let checks = (0..trials).map(trial).collect();
        (Trials { checks }, silent / f64::from(trials))
    }
}
