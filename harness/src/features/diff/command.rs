//! `roledrift diff`

use super::dependence;
use super::differences::Differences;
use super::paired::{self, Versioned};
use super::recording::{self, Verdicts};
use super::rules::{CACHED_SAMPLES, SCORES_COMPARED};
use super::unpaired;
use crate::command::{Context, Ended};
use crate::error::{Error, Exit, Result};
use crate::gate::{Behavior, ExitPolicy, Finding, Level, RoleResult, Run, plural};
use crate::measure::{Reading, label_key};
use crate::project::Project;
use crate::role::{Contract, Edition, MEANING, Scorer, Settings, parse_version};
use crate::stats::DecisionRule;
use crate::store::goldens;
use std::collections::HashSet;
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    /// A file with `task` and `verdict` columns, artifacts, promptfoo results, an Inspect log, or ROLE@VERSION
    #[arg(value_name = "BEFORE")]
    first: String,
    /// Another such. Leave it out to split one file with --by
    #[arg(value_name = "AFTER", required_unless_present = "by")]
    second: Option<String>,
    /// The column that picks each side's rows. If it holds two versions, they are the sides
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// That column's value on the earlier side, or several with commas between
    #[arg(long, value_name = "X", requires_all = ["by", "after"])]
    before: Option<String>,
    /// That column's value on the later side, or several with commas between
    #[arg(long, value_name = "Y", requires_all = ["by", "before"])]
    after: Option<String>,
    /// The sides saw different tasks, as a canary's arms do: compare rates only
    #[arg(long)]
    unpaired: bool,
    /// Among artifacts of several roles, the one to compare
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    /// Read each reply's verdict, as one of these
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    labels: Vec<String>,
    /// The JSON field or `Name: …` line that holds the verdict [default: verdict]
    #[arg(long, value_name = "NAME", requires = "labels", conflicts_with = "pattern")]
    field: Option<String>,
    /// Read each reply's verdict as the first group of this regular expression's last match
    #[arg(long, value_name = "REGEX")]
    pattern: Option<String>,
    /// The size of shift that must not pass [default: the project's, or 0.10]
    #[arg(long, value_name = "SHARE")]
    margin: Option<f64>,
    /// How often `shifted` may be said when nothing changed [default: the project's, or 0.01]
    #[arg(long, value_name = "SHARE")]
    false_alarms: Option<f64>,
}

pub fn run(args: &Args, cx: &Context) -> Result<Ended> {
    let contract = Contract { labels: args.labels()?, ..Contract::default() };
    let scorer = Scorer {
        field: args.field.clone(),
        pattern: args.pattern.clone(),
        edition: Edition::LATEST,
        ..Scorer::default()
    };
    let reads_replies = !contract.labels.is_empty() || scorer.pattern.is_some();
    let reading = reads_replies.then(|| Reading::new(&scorer, &contract)).transpose()?;
    let verdicts = Verdicts {
        labels: &contract.labels,
        reading: reading.as_ref(),
        role: args.role.as_deref(),
    };
    let values = match (&args.by, &args.second, args.before.clone().zip(args.after.clone())) {
        (Some(by), None, None) => {
            Some(recording::two_versions(Path::new(&args.first), by, verdicts.role)?.into())
        }
        (.., named) => named,
    };
    match (&args.second, &args.by, &values) {
        (second, Some(by), Some((before, after))) => {
            let [first, second] = [&args.first, second.as_ref().unwrap_or(&args.first)];
            let sides = ((Path::new(first), &**before), (Path::new(second), &**after));
            let sides = recording::read_split(by, sides.0, sides.1, verdicts)?;
            let name = match first == second {
                true => format!("{by} {before} → {after}"),
                false => format!("{first} ({before}) → {second} ({after})"),
            };
            compare(args, cx, sides, None, name).map(Ended::from)
        }
        (Some(second), None, _) => {
            two_sides(args, cx, &args.first, second, verdicts).map(Ended::from)
        }
        _ => Err(Error::input("diff takes two sides, or --by with --before and --after")),
    }
}

fn two_sides(
    args: &Args,
    cx: &Context,
    first: &str,
    second: &str,
    verdicts: Verdicts,
) -> Result<Run> {
    let reading = verdicts.reading;
    let (sides, version) = match (versioned(cx, first)?, versioned(cx, second)?) {
        (Some(_), Some(_)) if reading.is_some() => {
            return Err(Error::input("a golden holds outcomes, and no replies to read")
                .remedy("leave out --labels, --field and --pattern"));
        }
        (Some(_), Some(_)) if args.unpaired => {
            return Err(Error::input("two recorded versions saw the same tasks")
                .remedy("leave out --unpaired"));
        }
        (Some(before), Some(after)) => {
            let results = paired::versions(&before, &after, &args.over(after.settings.clone())?)?;
            let differences =
                Differences::new((&before.role, &before.record), (&after.role, &after.record));
            return Ok(Run { results, ..Run::answering("diff", differences) });
        }
        (Some(before), None) => (before.beside(Path::new(second), reading, true)?, Some(before)),
        (None, Some(after)) => (after.beside(Path::new(first), reading, false)?, Some(after)),
        (None, None) => {
            (recording::read_pair(Path::new(first), Path::new(second), verdicts)?, None)
        }
    };
    compare(args, cx, sides, version.map(|it| it.settings), format!("{first} → {second}"))
}

fn compare(
    args: &Args,
    cx: &Context,
    mut sides: recording::Sides,
    settings: Option<Settings>,
    name: String,
) -> Result<Run> {
    let settings = match settings {
        Some(settings) => settings,
        None if Project::find().is_ok() => cx.open_project()?.settings,
        None => Settings::default(),
    };
    let mut paid = RoleResult::default();
    if settings.gates(MEANING) && !args.unpaired {
        let project = cx.open_project()?;
        if let Some(embedder) = project.embedder(&settings)? {
            paid = super::meaning::add(&project, &embedder, &mut sides)?;
        }
    }
    let (sides, rule) = (&sides, DecisionRule { settings: &args.over(settings)?, comparisons: 1 });
    let compared = match args.unpaired {
        true => unpaired::arms(sides, rule.settings)?,
        false => paired::recordings(sides, rule)?,
    };
    let mut result = RoleResult { role: name, ..compared };
    result.add_cost_of(&paid);
    let note = (!args.unpaired).then(|| dependence::confirm(sides, rule.settings, &mut result));
    result.findings.extend(caveats(sides));
    Ok(Run { notes: Vec::from_iter(note.flatten()), ..Run::new("diff", vec![result]) })
}

/// What a reader must know of another tool's log.
fn caveats(recording::Sides { before, after }: &recording::Sides) -> Vec<Finding> {
    let mut findings = Vec::new();
    let cached = before.cached + after.cached;
    if cached > 0 {
        let rows = plural(cached, "row");
        let message = format!("left out {rows}, since a cached reply is no new sample");
        let finding = CACHED_SAMPLES.finding(message);
        findings.push(finding.next("to use them:", "run again with the cache off", ""));
    }
    if let Some(scores) = before.scores {
        let message = format!("compared {scores}, which miss a move between two wrong answers");
        let finding = SCORES_COMPARED.finding_at(Level::Notice, message);
        findings.push(finding.next("for verdicts:", "add --labels A,B or --pattern REGEX", ""));
    }
    findings
}

/// The version that `side` names, unless it names a file.
fn versioned(cx: &Context, side: &str) -> Result<Option<Versioned>> {
    if Path::new(side).exists() {
        return Ok(None);
    }
    let (role, version) = side.rsplit_once('@').unwrap_or((side, ""));
    if let Some(version) = parse_version(version) {
        return Versioned::read(&cx.open_project()?, role, &version).map(Some);
    }
    let recorded = Project::find().and_then(|root| goldens::versions(&root, role));
    match recorded.unwrap_or_default().last() {
        Some(latest) => Err(Error::input(format!("`{side}` is no file, and no ROLE@VERSION"))
            .remedy(format!("write the version in full, as in {role}@{latest}"))),
        None => Ok(None),
    }
}

impl Args {
    fn labels(&self) -> Result<Vec<String>> {
        let labels: Vec<String> = self.labels.iter().map(|label| label.trim().into()).collect();
        let mut keys = HashSet::new();
        let unfit =
            |it: &&String| it.is_empty() || it.starts_with('(') || !keys.insert(label_key(it));
        match labels.iter().find(unfit) {
            Some(label) => Err(Error::input(format!("`{label}` cannot be one of --labels"))
                .remedy("name each label once, with commas between and no brackets")),
            None => Ok(labels),
        }
    }

    fn over(&self, mut settings: Settings) -> Result<Settings> {
        settings.margin = self.margin.unwrap_or(settings.margin);
        settings.false_alarms = self.false_alarms.unwrap_or(settings.false_alarms);
        match settings.flaw() {
            Some(flaw) => Err(Error::input(flaw.message()).remedy(flaw.remedy)),
            None => Ok(settings),
        }
    }
}

/// With no version to bump, a shift is what fails it.
pub const POLICY: ExitPolicy = ExitPolicy {
    of_result: |it| {
        if it.behavior == Behavior::Shifted { Exit::RuleBroken } else { it.usual_exit() }
    },
    ..ExitPolicy::GATE
};
