//! Made-up agents and rich replies, read by the real measures and checked by the real rule.
//! The `calibration` benchmark shares this file.

use super::replies::usual_depth;
use super::replies::{Check, Golden, Trials, normal};
use crate::measure::Reading;
use crate::role::{
    Contract, ModelCall, Observation, Reply, Scorer, Settings, ToolCall, Usage, Work,
};
use crate::stats::forget_ids;
use fastrand::Rng;
use serde_json::{Value, json};

/// What is done to a fifth of the tasks, or to a tenth, which is the margin. No final answer changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    None,
    SkipsTool,
    SwapsOrder,
    ChangesArgument,
    ChangesValue,
    ChangesNumber,
    SkipsToolInATenth,
    ChangesValueInATenth,
    /// A member of a team disagrees for one round, or to the end.
    Dissents,
    HoldsOut,
    DissentsInATenth,
}

impl Edit {
    fn in_task(self, task: usize) -> Edit {
        let (edit, every) = match self {
            Edit::SkipsToolInATenth => (Edit::SkipsTool, 10),
            Edit::ChangesValueInATenth => (Edit::ChangesValue, 10),
            Edit::DissentsInATenth => (Edit::Dissents, 10),
            edit => (edit, 5),
        };
        if task.is_multiple_of(every) { edit } else { Edit::None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// Whole runs of about so many steps. Each step but the policy check and the refund may be
    /// left out, repeated, or swapped with the next.
    Runs { steps: usize },
    /// One reply a task, from a fixed history. In a fifth of the tasks the tool is a coin toss.
    Decisions,
    /// A verdict and so many fields, each a coin toss in its own `wavering` share of the tasks,
    /// beside a score, a list, an id and a random number.
    Fields { fields: usize, wavering: f64 },
    /// Three members with three rounds, and a lead. In a fifth of the tasks each answer is a coin toss.
    Team,
}

const OF_RUNS: &[Edit] =
    &[Edit::SkipsTool, Edit::SwapsOrder, Edit::ChangesArgument, Edit::SkipsToolInATenth];
const OF_FIELDS: &[Edit] = &[Edit::ChangesValue, Edit::ChangesNumber, Edit::ChangesValueInATenth];

/// Each role of the benchmark, with the edits that it meets.
pub const CELLS: [(&str, Subject, &[Edit]); 8] = [
    ("Runs of 3 steps", Subject::Runs { steps: 3 }, OF_RUNS),
    ("Runs of 8 steps", Subject::Runs { steps: 8 }, OF_RUNS),
    ("Runs of 15 steps", Subject::Runs { steps: 15 }, OF_RUNS),
    (
        "Single decisions",
        Subject::Decisions,
        &[Edit::SkipsTool, Edit::ChangesArgument, Edit::SkipsToolInATenth],
    ),
    ("1 wavering field", Subject::Fields { fields: 1, wavering: 0.2 }, OF_FIELDS),
    ("30 wavering fields", Subject::Fields { fields: 30, wavering: 0.2 }, OF_FIELDS),
    ("30 coin tosses", Subject::Fields { fields: 30, wavering: 1.0 }, OF_FIELDS),
    ("A team of three", Subject::Team, &[Edit::Dissents, Edit::HoldsOut, Edit::DissentsInATenth]),
];

fn call(name: &str, mut arguments: Value, rng: &mut Rng) -> ToolCall {
    arguments["request_id"] = format!("req-{:x}", rng.u64(..)).into();
    ToolCall { name: name.into(), arguments }
}

fn refund(task: usize, edit: Edit, rng: &mut Rng) -> ToolCall {
    let amount = (20 + task) * if edit == Edit::ChangesArgument { 2 } else { 1 };
    call("refund", json!({"order": format!("A{task}"), "amount": amount}), rng)
}

fn run(steps: usize, task: usize, edit: Edit, rng: &mut Rng) -> Reply {
    let mut calls = Vec::new();
    for step in 0..steps - 2 {
        let times = match rng.f64() {
            ..0.15 => 0,
            ..0.85 => 1,
            _ => 2,
        };
        for _ in 0..times {
            let page = 1 + usize::from(rng.f64() < 0.2);
            let arguments = json!({"order": format!("A{task}"), "page": page});
            calls.push(call(&format!("look_up_{}", (task + step) % 8), arguments, rng));
        }
    }
    for at in 1..calls.len() {
        if rng.f64() < 0.15 {
            calls.swap(at - 1, at);
        }
    }
    let (check, refund) = (call("check_policy", json!({}), rng), refund(task, edit, rng));
    calls.extend(match edit {
        Edit::SkipsTool => vec![refund],
        Edit::SwapsOrder => vec![refund, check],
        _ => vec![check, refund],
    });
    let step = |call| ModelCall {
        sent: None,
        reply: Reply { tool_calls: vec![call], ..Reply::default() },
    };
    let model_calls = calls.into_iter().map(step).chain([ModelCall::default()]).collect();
    Reply { model_calls, ..Reply::text("done") }
}

fn decision(task: usize, edit: Edit, rng: &mut Rng) -> Reply {
    let look_up = |tool, rng: &mut Rng| call(tool, json!({"order": format!("A{task}")}), rng);
    let call = match (task % 5, edit) {
        (1, _) => look_up(["look_up_0", "look_up_1"][rng.usize(..2)], rng),
        (2, _) => look_up("look_up_2", rng),
        // The edit skips the step that this history calls for.
        (_, Edit::SkipsTool) => look_up("close_ticket", rng),
        _ => refund(task, edit, rng),
    };
    Reply { tool_calls: vec![call], ..Reply::text("done") }
}

fn fields(fields: usize, wavering: f64, task: usize, edit: Edit, rng: &mut Rng) -> Reply {
    let score = (1 + task % 9) as f64 * (0.1 * normal(rng)).exp();
    let mut reply = json!({
        "verdict": "done",
        "severity": if edit == Edit::ChangesValue { "critical" } else { "low" },
        "score": (10.0 * score * if edit == Edit::ChangesNumber { 3.0 } else { 1.0 }).round(),
        "tags": if task % 5 == 1 && rng.bool() { json!(["a", "b"]) } else { json!(["a"]) },
        "id": format!("{:x}", rng.u64(..)),
        "nonce": rng.u32(..),
    });
    for field in 0..fields {
        let wavers = (((task * 7 + field * 11) % 30) as f64) < wavering * 30.0;
        reply[format!("field_{field}")] =
            if wavers { rng.bool() } else { task.is_multiple_of(2) }.into();
    }
    Reply::text(reply.to_string())
}

fn team(task: usize, edit: Edit, rng: &mut Rng) -> Observation {
    let agreed_in = (1..=3).find(|&round| match edit {
        Edit::Dissents => round > 1,
        Edit::HoldsOut => false,
        _ => task % 5 != 1 || rng.f64() < 0.25,
    });
    let mut work = Work::default();
    for _ in 0..agreed_in.map_or(10, |round| 3 * round) {
        let usage = Usage { input: 500, output: rng.u64(40..60), ..Usage::default() };
        work += Work::of(&Reply { usage: Some(usage), ..Reply::text("done") });
    }
    work.observed("done", agreed_in)
}

impl Subject {
    fn observe(self, reading: &Reading, task: usize, edit: Edit, rng: &mut Rng) -> Observation {
        let reply = match self {
            Subject::Runs { steps } => run(steps, task, edit, rng),
            Subject::Team => return team(task, edit, rng),
            Subject::Decisions => decision(task, edit, rng),
            Subject::Fields { fields: count, wavering } => fields(count, wavering, task, edit, rng),
        };
        let input = 500 * reply.model_calls.len().max(1) as u64;
        reading.observe(&Reply {
            usage: Some(Usage { input, output: 10, ..Usage::default() }),
            ..reply
        })
    }

    /// Checks under `edit`, each against a golden of its own. A check's `calls` are its samples.
    pub fn trials(
        self,
        tasks: usize,
        settings: &Settings,
        edit: Edit,
        trials: u32,
        rng: &mut Rng,
    ) -> Trials {
        let (scorer, contract) =
            (Scorer::default(), Contract { labels: vec!["done".into()], schema: None });
        let reading = &Reading::new(&scorer, &contract).expect("there is no pattern or schema");
        let role = |edit: Edit| {
            move |task: usize, rng: &mut Rng| self.observe(reading, task, edit.in_task(task), rng)
        };
        let trial = |_| {
            let depths = vec![usual_depth(false, tasks, settings); tasks];
            let mut golden = Golden::of_depths(depths, &role(Edit::None), 0, settings.clone(), rng);
            forget_ids(&mut Vec::from_iter(&mut golden.tallies));
            let (comparison, calls) = golden.check_edit(&role(Edit::None), &role(edit), rng);
            Check { decision: comparison.decision, calls, golden_calls: golden.calls() }
        };
        Trials { checks: (0..trials).map(trial).collect() }
    }
}
