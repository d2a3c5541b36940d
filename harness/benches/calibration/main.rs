//! Prints what the rule does on simulated suites, and fails if a cell breaks a promise.
//!
//! Words pick tables: `verdicts`, `measures`, `recorded`, `goldens`, `planner`, `agents`, `prose`.
//! So do `meaning`, `harmless` and `effects`. `auto` sets `samples`, `shared` splits `false_alarms` among 20 roles, and a number multiplies the trials.

#[path = "../../src/stats/tests/agents.rs"]
mod agents;
#[path = "../../src/stats/tests/cells.rs"]
mod cells;
mod embedder;
mod prose;
mod recorded;
#[path = "../../src/stats/tests/replies.rs"]
mod replies;
mod run_effects;
mod sheet;
// The rest of it is the `nights` benchmark's.
#[allow(dead_code)]
#[path = "../../src/stats/tests/simulation.rs"]
mod simulation;
#[path = "../shared/wilson.rs"]
mod wilson;

use cells::{Case, Origin, made_up};
use prose::RealProse;
use roledrift::{benched as measure, role, stats};
use sheet::{Row, Sheet};
use simulation::Suite;
use std::path::Path;
use std::process::ExitCode;

const TABLES: [&str; 10] = [
    "harmless", "effects", "verdicts", "measures", "recorded", "goldens", "planner", "agents",
    "prose", "meaning",
];

fn main() -> csv::Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().collect();
    let is_named = |table: &str| arguments.iter().any(|argument| argument == table);
    let is_picked = |table| is_named(table) || !TABLES.into_iter().any(is_named);
    let mut settings = role::Settings { is_auto: is_named("auto"), ..role::Settings::default() };
    settings.false_alarms /= if is_named("shared") { 20.0 } else { 1.0 };
    let mut sheet =
        Sheet::new(arguments.iter().find_map(|it| it.parse().ok()).unwrap_or(1.0), settings);
    if is_picked("harmless") {
        sheet.harmless(harmless());
    }
    if is_picked("effects") {
        sheet.run_effects(200);
    }
    if is_picked("verdicts") {
        sheet.table("Verdicts alone", verdicts());
    }
    if is_picked("measures") {
        sheet.table("Every measure on", measures());
    }
    if is_picked("recorded") {
        match recorded::folder() {
            Some(folder) => sheet.table("Rates of real models", recordings(&folder)?),
            None => eprintln!("skipped the rates of real models: ROLEDRIFT_DATA is not set"),
        }
    }
    if is_picked("goldens") {
        sheet.table("Three goldens of 50 tasks, of which 20% waver", goldens());
    }
    if is_picked("planner") {
        sheet.planner(200);
    }
    if is_picked("agents") {
        sheet.agents(40);
    }
    let replies = recorded::folder().map(|it| it.join("novelty_gemini.jsonl"));
    if is_picked("prose") {
        match &replies {
            Some(file) => sheet.prose(&RealProse::read(file, None)?, 100),
            None => eprintln!("skipped real prose: ROLEDRIFT_DATA is not set"),
        }
    }
    if is_picked("meaning") {
        match replies.zip(embedder::default()) {
            Some((file, embed)) => sheet.meaning(&RealProse::read(&file, Some(&embed))?, 100),
            None => {
                eprintln!("skipped `meaning`: it needs ROLEDRIFT_DATA and the default features")
            }
        }
    }
    Ok(sheet.finish())
}

fn plain(tasks: usize, wavering: f64, labels: usize, trials: u32) -> Row {
    let name = format!("{tasks} tasks, {:.0}% waver, {labels} labels", 100.0 * wavering);
    Row { name, case: Case::plain(tasks, wavering, labels), trials }
}

/// Tasks that do not waver still give the other label, with a chance of `slips`.
fn slipping(tasks: usize, wavering: f64, slips: f64) -> Case {
    Case::of(move |rng| made_up(Suite { tasks, wavering, expected: false }, 2, slips, rng))
}

fn expecting(tasks: usize, wavering: f64) -> Case {
    Case::of(move |rng| made_up(Suite { tasks, wavering, expected: true }, 2, 0.0, rng))
}

/// The cells that take longest to decide get the fewest trials.
fn verdicts() -> Vec<Row> {
    vec![
        plain(10, 0.0, 2, 400),
        plain(10, 0.2, 2, 200),
        plain(10, 1.0, 4, 100),
        plain(20, 0.0, 2, 400),
        plain(20, 0.2, 2, 200),
        plain(20, 0.5, 3, 100),
        plain(20, 1.0, 2, 100),
        // Two rounds of so many tasks are just enough to pass, so the bounds have the least to spare.
        Row {
            name: "43 tasks, all slip 0.5%".into(),
            case: slipping(43, 0.0, 0.005),
            trials: 1000,
        },
        plain(50, 0.0, 2, 400),
        plain(50, 0.0, 8, 400),
        plain(50, 0.2, 8, 400),
        Row {
            name: "50 tasks, 20% waver, `expected`".into(),
            case: expecting(50, 0.2),
            trials: 400,
        },
        plain(50, 0.5, 4, 200),
        plain(50, 1.0, 2, 100),
        plain(50, 1.0, 8, 100),
        plain(200, 0.2, 2, 200),
        plain(200, 1.0, 4, 100),
        plain(1000, 0.2, 8, 100),
        plain(1000, 1.0, 2, 100),
    ]
}

fn harmless() -> Vec<Row> {
    let deep = Case { origin: Origin::Recorded(20), ..Case::plain(50, 0.2, 2) };
    vec![
        plain(50, 0.2, 2, 5000),
        Row { name: "The same, after `record --samples 20`".into(), case: deep, trials: 5000 },
        plain(20, 1.0, 2, 500),
        plain(10, 1.0, 2, 500),
        plain(10, 1.0, 4, 500),
    ]
}

fn measures() -> Vec<Row> {
    let rows = [
        plain(10, 0.2, 2, 100),
        plain(50, 0.2, 2, 100),
        plain(50, 0.5, 8, 100),
        plain(200, 0.2, 4, 100),
        plain(1000, 0.2, 4, 20),
    ];
    rows.map(|row| Row { case: Case { is_measured: true, ..row.case }, ..row }).into()
}

fn recordings(folder: &Path) -> csv::Result<Vec<Row>> {
    let rows = [
        ("Triage agents", "dfah_triage.csv", 20, 200),
        ("Triage agents", "dfah_triage.csv", 50, 200),
        ("GPT-4o", "stability_gpt4o.csv", 50, 200),
        ("GPT-4o", "stability_gpt4o.csv", 1000, 100),
    ];
    let row = |(name, file, tasks, trials)| {
        let case = recorded::case(&folder.join(file), tasks)?;
        Ok(Row { name: format!("{name}, {tasks} tasks"), case, trials })
    };
    rows.into_iter().map(row).collect()
}

fn goldens() -> Vec<Row> {
    let origins = [
        ("`record`", Origin::Usual),
        ("`record --samples 10`", Origin::Recorded(10)),
        ("`accept`", Origin::Accepted),
    ];
    let mut rows = Vec::new();
    for (note, slips, trials) in [("", 0.0, 1000), (", the rest slip 2%", 0.02, 200)] {
        for (name, origin) in origins {
            let case = Case { origin, ..slipping(50, 0.2, slips) };
            rows.push(Row { name: format!("{name}{note}"), case, trials });
        }
    }
    rows
}
