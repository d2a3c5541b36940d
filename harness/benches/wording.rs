//! How the time and memory of a decision on prose grow, beside the time to read and tokenise it. It fails past its limits.

use fastrand::Rng;
use roledrift::benched::prose_of;
use roledrift::role::{ANSWERED, Observation, SampleParts, Settings, Tally};
use roledrift::stats::{Decision, DecisionRule, Look, Pair, compare};
use std::process::{Command, ExitCode};
use std::time::Instant;

const REPLIES: usize = 20;
const BYTES: usize = 2000;

/// Common words by Zipf's law, and a third from the subject's own.
fn reply(subject: usize, rng: &mut Rng) -> String {
    let mut text = String::new();
    while text.len() < BYTES {
        let word = match rng.usize(..3) {
            0 => 20_000 + (subject * 7919 + 60f64.powf(rng.f64()) as usize * 104_729) % 200_000,
            _ => 20_000f64.powf(rng.f64()) as usize,
        };
        text += &format!("w{word:x} ");
    }
    text
}

/// Prints the seconds to read and to decide, and the peak memory in kilobytes where Linux tells it.
fn measure(tasks: usize, is_shifted: bool) {
    let (mut rng, mut reading) = (Rng::with_seed(1), 0.0);
    let mut side = |subject| {
        let lines = Vec::from_iter(
            (0..REPLIES).map(|_| serde_json::json!(reply(subject, &mut rng)).to_string()),
        );
        let (started, mut tally) = (Instant::now(), Tally::default());
        for line in lines {
            let text: String = serde_json::from_str(&line).expect("it was written as JSON");
            let parts = Some(SampleParts { prose: prose_of(&text), ..SampleParts::default() });
            tally.add(Observation { parts, ..Observation::of(ANSWERED) });
        }
        reading += started.elapsed().as_secs_f64();
        tally
    };
    let later =
        |task: usize| if is_shifted && task.is_multiple_of(5) { task + tasks } else { task };
    let all =
        Vec::from_iter((0..tasks).map(|task| (format!("t{task}"), side(task), side(later(task)))));
    let pairs = all.iter().map(|(task, before, after)| Pair {
        task,
        before,
        after,
        expected: None,
        critical: false,
        tags: &[],
    });
    let settings = Settings::default();
    let started = Instant::now();
    let found = compare(
        &Vec::from_iter(pairs),
        DecisionRule { settings: &settings, comparisons: 1 },
        Look::Only,
    );
    let deciding = started.elapsed().as_secs_f64();
    assert_eq!(found.decision, if is_shifted { Decision::Shifted } else { Decision::Same });
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|it| it.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!("{reading} {deciding} {}", peak.unwrap_or("NaN"));
}

fn main() -> std::io::Result<ExitCode> {
    if let [_, flag, tasks, truth] = &Vec::from_iter(std::env::args())[..]
        && flag == "--one"
    {
        measure(tasks.parse().expect("a number of tasks"), truth == "shifted");
        return Ok(ExitCode::SUCCESS);
    }
    println!("| Truth | Tasks | Reading, s | Deciding, s | Peak, MB |\n|---|---|---|---|---|");
    let mut is_within = true;
    for truth in ["same", "shifted"] {
        let mut rows = Vec::new();
        for tasks in ["1000", "10000"] {
            // A process each, so that each has its own peak.
            let output =
                Command::new(std::env::current_exe()?).args(["--one", tasks, truth]).output()?;
            let printed = String::from_utf8_lossy(&output.stdout);
            let row: Vec<f64> = printed.split_whitespace().flat_map(str::parse).collect();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            println!("| {truth} | {tasks} | {:.2} | {:.2} | {:.0} |", row[0], row[1], row[2] / 1e3);
            rows.push(row);
        }
        let (few, many) = (&rows[0], &rows[1]);
        let grows_too_fast =
            many[0] + many[1] > 12.0 * (few[0] + few[1]) || many[2] > 12.0 * few[2];
        is_within &= few[1] < 10.0 * few[0] && !grows_too_fast;
    }
    Ok(ExitCode::from(u8::from(!is_within)))
}
