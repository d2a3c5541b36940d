//! The samples of both sides, gathered so that they spell each outcome alike.

use super::entry::{EntrySource, LoggedCall, READ_REPLIES, RecordingEntry};
use super::rows::{self, reserved};
use super::{BatchedRow, RecordedTask, Recording, RunSample, Verdicts};
use crate::error::{Error, Result};
use crate::measure::{Reading, label_key, match_label};
use crate::project::table::Cell;
use crate::project::{columns, limits};
use crate::role::{Contract, Edition, Observation, Scorer, Tally};
use icu_normalizer::ComposingNormalizerBorrowed;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

/// Numbers names in the order in which they are met, so that a sample is a few integers.
#[derive(Default)]
struct Interner {
    numbers: HashMap<Arc<str>, usize>,
    names: Vec<Arc<str>>,
}

impl Interner {
    fn number(&mut self, name: &str) -> usize {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        let name: Arc<str> = name.into();
        self.numbers.insert(name.clone(), self.names.len());
        self.names.push(name);
        self.names.len() - 1
    }
}

struct PoolRow {
    /// Which file, or which value of the splitting column.
    group: usize,
    task: usize,
    drawn: PooledSample,
    run: Option<usize>,
    /// The value of the `group` column: tasks that one call answered.
    batch: Option<usize>,
}

enum PooledSample {
    /// An outcome, with the other measures where the reply was read.
    Outcome(usize, Option<Box<Observation>>),
    Failed,
    Cached,
}

struct ExpectedAnswer {
    outcome: usize,
    spelling: String,
    file: Arc<Path>,
    line: usize,
}

#[derive(Default)]
struct TaskFacts {
    expected: Option<ExpectedAnswer>,
    tags: BTreeSet<String>,
    critical: bool,
}

/// The rows of both sides, before each outcome's spelling is settled.
#[derive(Default)]
pub struct Pool<'a> {
    has_free_text: bool,
    verdicts: Verdicts<'a>,
    /// For each group from another tool's log, what answered.
    sources: BTreeMap<usize, BTreeSet<EntrySource>>,
    samples: Vec<PoolRow>,
    tasks: Interner,
    facts: Vec<TaskFacts>,
    runs: Interner,
    batches: Interner,
    outcomes: Interner,
    /// For each outcome, how often each spelling was met.
    spellings: Vec<HashMap<String, usize>>,
}

impl<'a> Pool<'a> {
    pub fn new(verdicts: Verdicts<'a>) -> Self {
        Pool { verdicts, ..Pool::default() }
    }

    pub fn role(&self) -> Option<&'a str> {
        self.verdicts.role
    }

    pub fn add(&mut self, entry: RecordingEntry, group: usize) -> Result<()> {
        let (row, Verdicts { labels, reading, .. }) = (&entry.row, self.verdicts);
        let id = columns::id(row, "task", row.cell("task").unwrap_or(&Cell::Empty))?;
        let task = self.tasks.number(&id);
        if task == limits::TASKS {
            return Err(row
                .error(format!("more than the limit of {} tasks", limits::TASKS))
                .remedy("compare a part of the tasks at a time"));
        }
        let drawn = self.drawn(&entry, &id)?;
        let run = row.filled("run").map(|run| self.runs.number(run.text().trim()));
        let batch = row.filled("group").map(|it| self.batches.number(it.text().trim()));
        self.samples.push(PoolRow { group, task, drawn, run, batch });

        let expected = match &entry.logged {
            None => columns::expected(row, labels)?,
            Some(logged) => {
                self.sources.entry(group).or_default().insert(logged.source.clone());
                // A target is often a whole answer, which says nothing of a label or a score.
                let target = logged.target.as_deref().filter(|_| reading.is_some());
                target.and_then(|target| match_label(target, labels)).map(str::to_owned)
            }
        };
        let expected = expected.map(|spelling| ExpectedAnswer {
            outcome: self.spelled(spelling.clone()),
            spelling,
            file: row.file.clone(),
            line: row.line,
        });
        self.facts.resize_with(self.tasks.names.len(), TaskFacts::default);
        let facts = &mut self.facts[task];
        facts.critical |= columns::critical(row)?;
        facts.tags.extend(columns::tags(row));
        match (&facts.expected, expected) {
            (None, expected) => facts.expected = expected,
            (Some(first), Some(here)) if first.outcome != here.outcome => {
                let [id, here, there] =
                    [&id, &here.spelling, &first.spelling].map(|text| columns::excerpt(text));
                let place = format!("{}:{}", first.file.display(), first.line);
                return Err(row
                    .error(format!("task `{id}` expects `{here}` here, and `{there}` at {place}"))
                    .remedy("give each task one `expected`, so that both sides are judged alike"));
            }
            _ => {}
        }
        Ok(())
    }

    fn drawn(
        &mut self,
        RecordingEntry { row, logged }: &RecordingEntry,
        id: &str,
    ) -> Result<PooledSample> {
        let Verdicts { labels, reading, .. } = self.verdicts;
        // With no verdict to read, a reply or a conversation has all the other measures.
        let (scorer, contract) =
            (Scorer { edition: Edition::LATEST, ..Scorer::default() }, Contract::default());
        let is_free =
            reading.is_none() && labels.is_empty() && logged.is_none() && rows::is_unlabelled(row);
        self.has_free_text |= is_free;
        let free = is_free.then(|| Reading::new(&scorer, &contract)).transpose()?;
        let reading = reading.or(free.as_ref());
        let observation = match (logged.as_ref().map(|logged| &logged.call), reading) {
            (Some(LoggedCall::Cached), _) => return Ok(PooledSample::Cached),
            (Some(LoggedCall::Failed), _) => return Ok(PooledSample::Failed),
            (None, _) if rows::is_failed_call(row) => return Ok(PooledSample::Failed),
            (Some(LoggedCall::Answered { reply, .. }), Some(reading)) => reading.observe(reply),
            (None, Some(reading)) => reading.observe(&rows::reply(row)?),
            (Some(LoggedCall::Answered { score: Some(score), .. }), None) => Observation::of(score),
            (Some(LoggedCall::Answered { score: None, .. }), None) => {
                let message = format!("task `{}` has no score", columns::excerpt(id));
                return Err(Error::in_file(&row.file, message).remedy(READ_REPLIES));
            }
            (None, None) => Observation::of(rows::outcome(row, labels)?),
        };
        let outcome = self.spelled(observation.outcome.clone());
        Ok(PooledSample::Outcome(outcome, reading.map(|_| Box::new(observation))))
    }

    /// The one prompt and provider behind `groups`. Pooled, one's shift could hide in the others.
    fn source(&self, groups: &[usize], file: &Path) -> Result<Option<&EntrySource>> {
        let sources = || groups.iter().filter_map(|group| self.sources.get(group)).flatten();
        let names = |name: fn(&EntrySource) -> String| sources().map(name).collect::<BTreeSet<_>>();
        let (prompts, providers) = (names(|it| it.prompt.clone()), names(|it| it.provider.clone()));
        let (column, what, values) = match (prompts.len() > 1, providers.len() > 1) {
            (false, false) => return Ok(sources().next()),
            (true, false) => ("prompt", "prompts", prompts),
            (false, true) => ("provider", "providers", providers),
            (true, true) => (EntrySource::BOTH, "prompts and providers", names(EntrySource::both)),
        };
        let values: Vec<String> = values.into_iter().take(30).collect();
        Err(Error::in_file(file, format!("one side mixes several {what}, which are never pooled"))
            .remedy(format!(
                "choose one a side: --by {column} --before X --after Y, among {}",
                values.join(", ")
            )))
    }

    fn spelled(&mut self, spelling: String) -> usize {
        // A declared label or a reserved outcome is already in its one spelling.
        let settled = !self.verdicts.labels.is_empty() || reserved(&spelling).is_some();
        let key = if settled { format!("\0{spelling}") } else { loose_key(&spelling) };
        // A data frame writes 1 as 1.0 once its column has a gap.
        let whole = key.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok());
        let outcome = self.outcomes.number(whole.unwrap_or(&key));
        self.spellings.resize_with(self.outcomes.names.len(), HashMap::new);
        *self.spellings[outcome].entry(spelling).or_default() += 1;
        outcome
    }

    pub fn recording(&self, groups: &[usize], file: &Path) -> Result<Recording> {
        let source = self.source(groups, file)?.filter(|_| self.verdicts.reading.is_none());
        // The commonest spelling, so that the order of rows and sides changes nothing.
        let commonest = |spellings: &HashMap<String, usize>| {
            let best = spellings.iter().min_by_key(|&(spelling, count)| (Reverse(count), spelling));
            Arc::from(best.map_or("", |(spelling, _)| spelling))
        };
        let outcomes: Vec<Arc<str>> = self.spellings.iter().map(commonest).collect();
        let bare = Vec::from_iter(outcomes.iter().map(|it| Arc::new(Observation::of(&**it))));
        let mut tallies: Vec<Option<Tally>> = vec![None; self.facts.len()];
        let mut runs = vec![Vec::new(); self.runs.names.len()];
        let mut recording = Recording {
            has_free_text: self.has_free_text,
            scores: source.map(|it| it.scores),
            ..Recording::default()
        };
        for sample in self.samples.iter().filter(|sample| groups.contains(&sample.group)) {
            let tally = tallies[sample.task].get_or_insert_default();
            let PooledSample::Outcome(outcome, measures) = &sample.drawn else {
                recording.failed_calls += usize::from(matches!(sample.drawn, PooledSample::Failed));
                recording.cached += usize::from(matches!(sample.drawn, PooledSample::Cached));
                continue;
            };
            let (bare, outcome) = (&bare[*outcome], outcomes[*outcome].clone());
            let observation = measures.as_deref().map_or_else(
                || bare.clone(),
                |it| Arc::new(Observation { outcome: outcome.to_string(), ..it.clone() }),
            );
            if sample.run.or(sample.batch).is_some() {
                recording.rows.push(BatchedRow {
                    task: self.tasks.names[sample.task].clone(),
                    run: sample.run.map(|it| self.runs.names[it].clone()),
                    group: sample.batch.map(|it| self.batches.names[it].clone()),
                    observation: observation.clone(),
                });
            }
            tally.add(Arc::unwrap_or_clone(observation));
            if let Some(run) = sample.run {
                runs[run].push(RunSample { task: self.tasks.names[sample.task].clone(), outcome });
            }
        }
        for ((id, facts), tally) in self.tasks.names.iter().zip(&self.facts).zip(tallies) {
            let Some(tally) = tally else { continue };
            if tally.samples() == 0 {
                recording.unanswered.insert(id.to_string());
                continue;
            }
            let expected = facts.expected.as_ref().map(|it| outcomes[it.outcome].to_string());
            let tags = facts.tags.iter().cloned().collect();
            let task = RecordedTask { tally, expected, tags, critical: facts.critical };
            recording.tasks.insert(id.to_string(), task);
        }
        recording.rows.sort_by(|a, b| {
            let key = |it: &BatchedRow| (it.task.clone(), it.run.clone(), it.group.clone());
            key(a).cmp(&key(b)).then_with(|| a.observation.outcome.cmp(&b.observation.outcome))
        });
        for (run, mut samples) in self.runs.names.iter().zip(runs) {
            if !samples.is_empty() {
                samples.sort();
                recording.runs.insert(run.to_string(), samples);
            }
        }
        Ok(recording)
    }
}

/// With no labels to match it with, a full stop or another Unicode form would pass for a shift.
fn loose_key(spelling: &str) -> String {
    let composed = ComposingNormalizerBorrowed::new_nfkc().normalize(spelling);
    label_key(composed.strip_suffix('.').unwrap_or(&composed))
}
