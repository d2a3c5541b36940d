//! Nights of `drift`, on a carrier that moves when it is told to.

use crate::graph::{DATABASE, artifact, ingest, with};
use crate::pipelines::{FAN_OUT, ship};
use crate::project::*;
use crate::server::{Answer, Server};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

const HISTORY: &str = "reports/drift/reviewer.jsonl";

#[derive(Default)]
struct Provider {
    /// It reverses so many of the last of 50 tasks, unless the prompt says `mended`.
    flipped: usize,
    is_down: bool,
    served: Option<&'static str>,
    /// Words before the verdict's line.
    padding: usize,
}

struct Nightly {
    server: Server,
    project: Project,
    provider: Arc<Mutex<Provider>>,
    day: usize,
}

impl Nightly {
    fn new() -> Nightly {
        Nightly::of(Provider::default())
    }

    fn of(provider: Provider) -> Nightly {
        let provider = Arc::new(Mutex::new(provider));
        let server = Server::start({
            let provider = provider.clone();
            move |call| {
                let it = provider.lock().unwrap();
                if it.is_down {
                    return Answer::json(404, json!({"error": {"message": "closed today"}}));
                }
                let flips = (50 - it.flipped..50).contains(&task_number(call))
                    && !call.system().contains("mended");
                let approves = (verdict(call) == "approve") != flips;
                let label = if approves { "approve" } else { "reject" };
                let content = format!("{}\nVerdict: {label}", "hm ".repeat(it.padding));
                let choice = json!({"message": {"content": content}, "finish_reason": "stop"});
                let model = it.served.unwrap_or(call.model());
                Answer::json(200, json!({"model": model, "choices": [choice]}))
            }
        });
        Nightly { project: Project::recorded(&server, 50), server, provider, day: 0 }
    }

    fn set(&self, change: impl FnOnce(&mut Provider)) {
        change(&mut self.provider.lock().unwrap());
    }

    /// Runs a night, and then dates it in the history as the next day of January 2020.
    #[track_caller]
    fn night(&mut self, code: i32) -> Value {
        let result = self.project.result("drift", code);
        let today = result["drift"]["nights"].as_array().unwrap().last().unwrap()["date"].as_str();
        self.day += 1;
        let history = self.project.read(HISTORY);
        self.project.write(HISTORY, history.replace(today.unwrap(), &day(self.day)));
        result
    }
}

fn day(number: usize) -> String {
    format!("2020-01-{number:02}")
}

#[test]
fn every_night_draws_new_samples_and_the_history_stays_small() {
    let mut it = Nightly::new();
    let goldens = it.project.files("golden");
    it.project.run("drift --dry-run").exits(0).says("100 calls if behavior is the same");
    assert!(it.server.calls() == 0 && !it.project.path(HISTORY).exists());
    for _ in 0..30 {
        let result = it.night(0);
        assert_eq!((&result["behavior"], &result["calls"]), (&json!("same"), &json!(100)));
        assert_eq!((findings(&result).len(), &result["required_bump"]), (0, &json!("none")));
    }
    assert_eq!((it.server.calls(), it.project.files("golden")), (3000, goldens));
    let history = it.project.read(HISTORY);
    let sizes: Vec<usize> = history.lines().map(str::len).collect();
    assert!(sizes.len() == 30 && sizes[1] < 500 && sizes[29] < 1300, "{sizes:?}");
    assert_eq!(history.matches("\"counts\"").count(), 28);
    assert_eq!(it.project.files(".roledrift/samples").len(), 2);
}

#[test]
fn a_shift_is_new_once_and_accept_records_it_as_a_minor() {
    let mut it = Nightly::new();
    it.night(0);
    it.set(|it| (it.flipped, it.served) = (8, Some("steady-2")));
    let result = it.night(1);
    assert_eq!(findings(&result), ["error[carrier-drifted]", "warning[served-model-changed]"]);
    assert_eq!((&result["drift"]["shift"]["is_new"], moved(&result).len()), (&json!(true), 8));
    it.project
        .run("drift")
        .exits(1)
        .says("drifted since 2020-01-02 (already reported on 2020-01-02)")
        .says("steady → steady-2 on 2020-01-02");

    assert_eq!(it.project.result("accept", 0)["accepted"]["to"], "1.1.0");
    let changelog = it.project.read("CHANGELOG/agents/reviewer.md");
    assert!(changelog.contains("began on 2020-01-02"), "{changelog}");
    assert_eq!(it.project.result("accept", 0)["behavior"], "untouched");
    let result = it.night(0);
    assert_eq!((findings(&result).len(), &result["drift"]["shift"]), (0, &Value::Null));
    assert_eq!(result["drift"]["nights"][3]["baseline"], "1.1.0");
    assert_eq!(it.project.read(HISTORY).matches("\"counts\"").count(), 1);
}

#[test]
fn pooled_nights_prove_a_small_move_and_name_its_first_night() {
    let mut it = Nightly::new();
    it.night(0);
    it.night(0);
    it.set(|it| it.flipped = 1);
    assert!(findings(&it.night(0)).is_empty(), "one task on one night proves nothing");
    let result = (0..5).map(|_| it.night(0)).find(|it| !findings(it).is_empty()).unwrap();
    assert_eq!(findings(&result), ["notice[carrier-drifted]"]);
    let shift = &result["drift"]["shift"];
    assert_eq!((&shift["began"], &shift["is_new"]), (&json!(day(3)), &json!(true)));
    assert_eq!(moved(&result), ["t049"]);
    assert_eq!(it.night(0)["drift"]["shift"]["is_new"], false);
    assert_eq!(it.project.result("accept", 0)["behavior"], "untouched");
}

#[test]
fn a_second_shift_is_news_and_one_that_is_over_is_not_pooled() {
    let mut it = Nightly::new();
    it.set(|it| it.flipped = 6);
    it.night(1);
    it.night(1);
    it.set(|it| it.flipped = 20);
    assert_eq!(it.night(1)["drift"]["shift"]["is_new"], true);
    assert_eq!(it.night(1)["drift"]["shift"]["began"], day(3));
    it.set(|it| it.flipped = 0);
    assert!((0..3).all(|_| findings(&it.night(0)).is_empty()));
}

#[test]
fn a_carrier_that_is_down_leaves_a_gap_and_no_drift() {
    let mut it = Nightly::new();
    it.set(|it| it.is_down = true);
    let result = it.night(4);
    let night = &result["drift"]["nights"][0];
    assert!(night["gap"].as_str().unwrap().contains("closed today") && night["size"].is_null());
    assert!(findings(&result).is_empty());
    it.set(|it| it.is_down = false);
    it.project.run("drift").exits(0).says("·▁  2 nights (1 gap)");
    it.project.run("drift --max-calls 10").exits(4).says("draws new samples");
    it.project.run("drift --max-cost 1").exits(2);
    assert_eq!(it.project.read(HISTORY).lines().count(), 3);
}

#[test]
fn a_patch_or_an_edit_of_the_prompt_is_not_drift() {
    let mut it = Nightly::new();
    it.project.append(PROMPT, "flip-2\n");
    assert_eq!(it.project.result("accept", 0)["accepted"]["to"], "1.0.1");
    assert!((0..4).all(|_| findings(&it.night(0)).is_empty()));
    it.project.append(PROMPT, "flip-20\n");
    assert_eq!(findings(&it.night(0)), ["notice[evidence-unrecorded]"]);
}

#[test]
fn a_patch_of_the_carrier_gets_a_baseline_of_its_own() {
    let mut it = Nightly::new();
    it.project.edit(CONFIG, "steady", "flip-2");
    assert_eq!(it.project.result("accept", 0)["accepted"]["to"], "1.0.1");
    it.server.take();
    it.set(|it| it.flipped = 10);
    assert_eq!(moved(&it.night(1)).len(), 10, "drift before the first night is no baseline");
    it.set(|it| it.flipped = 0);
    assert_eq!(findings(&it.night(0)), ["notice[own-baseline]"]);
    assert!(it.server.take().iter().all(|call| call.model() == "flip-2"));

    it.project.append(PROMPT, "Thank you.\n");
    assert_eq!(it.project.result("accept", 0)["accepted"]["to"], "1.0.2");
    it.project.forget_samples();
    for _ in 0..4 {
        let result = it.night(0);
        assert_eq!((findings(&result).len(), &result["calls"]), (0, &json!(100)));
    }
    it.project.write(TASKS, tasks_csv(0..51));
    assert_eq!(findings(&it.project.result("drift", 1)), ["error[golden-missing]"]);
    it.project.run("record").exits(0);
    assert_eq!(it.night(0)["calls"], 20 + 2 * 51);
    it.set(|it| it.flipped = 8);
    assert_eq!(moved(&it.night(1)).len(), 8);
}

#[test]
fn a_patch_that_mends_a_drift_ends_it() {
    let mut it = Nightly::new();
    it.set(|it| it.flipped = 8);
    it.night(1);
    it.project.append(PROMPT, "mended\n");
    assert_eq!(it.project.result("accept", 0)["accepted"]["to"], "1.0.1");
    assert_eq!(findings(&it.night(0)), ["notice[own-baseline]"]);
    assert_eq!(it.night(0)["calls"], 100);
}

#[test]
fn drift_in_a_measure_alone_is_seen_and_is_not_blamed_on_an_edit() {
    let mut it = Nightly::of(Provider { padding: 100, ..Provider::default() });
    it.night(0);
    it.set(|it| it.padding = 105);
    assert_eq!(findings(&it.night(0)), ["notice[carrier-drifted]"]);
    it.set(|it| it.padding = 200);
    it.project.run("drift").exits(1).says("`output_characters` rose").says("(new)");
    it.project.append(PROMPT, "Thank you.\n");
    assert_eq!(findings(&it.project.result("check", 1)), ["error[carrier-drifted]"]);
}

#[test]
fn merged_shards_add_the_night_that_one_run_would_and_only_once() {
    let it = Nightly::new();
    it.project.append(CONFIG, &carrier("other", "other", &it.server));
    it.project.edit(SUITE, "\"local\"", "[\"local\", \"other\"]");
    it.project.run("accept --bump minor").exits(0);
    it.set(|it| it.flipped = 8);
    let told = |ran: Ran| {
        let mut results = ran.exits(1).json()["results"].take();
        for result in results.as_array_mut().unwrap() {
            result["seconds"].take();
            result["spent"]["milliseconds"].take();
        }
        results
    };
    let whole = told(it.project.run("drift --format json"));
    std::fs::remove_file(it.project.path(HISTORY)).unwrap();
    for (shard, code) in [(1, 1), (2, 1), (3, 0)] {
        it.project.run(&format!("drift --shard {shard}/3")).exits(code);
    }
    assert!(!it.project.path(HISTORY).exists());
    assert_eq!(told(it.project.run("merge --format json")), whole);
    it.project.run("merge").exits(2).says("merged already");
    assert_eq!(it.project.read(HISTORY).lines().count(), 2);
}

#[test]
fn a_history_is_read_as_saved_or_refused_untouched_before_any_call() {
    let mut it = Nightly::new();
    it.night(0);
    let line = it.project.read(HISTORY);
    it.server.take();
    for (text, cause) in [
        (line.replace("\"format\":2", "\"format\":3"), "upgrade roledrift"),
        (format!("{line}<<<<<<< HEAD\n{line}"), "jsonl:2: holds merge-conflict markers"),
        (line[..100].into(), "jsonl:1: is damaged"),
        (line.replace("\"approve\":2", "\"approve\":4000000000"), "impossible number"),
    ] {
        it.project.write(HISTORY, &text);
        it.project.run("drift").exits(2).says(cause);
        assert_eq!((it.project.read(HISTORY), it.server.calls()), (text, 0));
    }
    it.project.write(HISTORY, format!("\u{feff}{}\r\n\r\n", line.trim_end()));
    it.night(0);
    assert!(it.project.read(HISTORY).starts_with(&line));
}

#[test]
fn report_shows_the_history_with_no_call_also_in_a_fresh_clone() {
    let mut it = Nightly::new();
    it.project.run("report --history").exits(2).says("no history");
    it.night(0);
    it.set(|it| it.flipped = 8);
    it.night(1);
    it.project.run("check").exits(0);
    it.server.take();
    let result = it.project.result("report --history reviewer", 0);
    assert_eq!(findings(&result), ["error[carrier-drifted]"]);
    assert_eq!(result["drift"]["nights"][1]["size"]["change"], 0.16);
    it.project.forget_samples();
    it.project.run("report").exits(0).says("behavior shifted").says("▁█  2 nights");
    assert_eq!(it.server.calls(), 0);
    it.project.run("accept").exits(0);
    assert!(findings(&it.project.result("report --history", 0)).is_empty());
}

#[test]
fn a_report_counts_the_artifacts_that_were_made_since_the_shift_began() {
    let mut it = Nightly::new();
    it.night(0);
    it.set(|it| it.flipped = 8);
    assert!(it.night(1)["drift"]["artifacts"].is_null() && !it.project.path(DATABASE).exists());
    let made = |id, by, on| with(artifact(id, by, &[]), "at", day(on));
    let own = [("a", 1), ("b", 2), ("c", 3)].map(|(id, on)| made(id, "reviewer@1.0.0", on));
    ingest(&it.project, &[&own[..], &[made("d", "auditor@1.0.0", 3)]].concat()).exits(0);
    let impact = "graph impact reviewer --since 2020-01-02";
    it.project.run("drift").exits(1).says("2 artifacts stored since then").says(impact);
    it.project.run(impact).exits(0);
    it.project.write(DATABASE, "not a database");
    assert_eq!(findings(&it.night(1)), ["error[carrier-drifted]", "warning[graph-stale]"]);
}

#[test]
fn a_pipeline_follows_a_members_new_carrier_and_names_the_step_that_drifted() {
    let flipped = Arc::new(Mutex::new(0));
    let server = Server::start({
        let flipped = flipped.clone();
        move |call| match call.system().starts_with("Audit") {
            true if task_number(call) < *flipped.lock().unwrap() => Answer::text("reject"),
            true => Answer::text("approve"),
            false => Answer::text(json!({"verdict": verdict(call), "notes": ""}).to_string()),
        }
    });
    let project = ship(&server, 50, FAN_OUT);
    project.run("record").exits(0);
    project.edit(CONFIG, "steady", "newer");
    project.run("accept").exits(0);
    server.take();
    assert_eq!(findings(&project.result("drift ship", 0)), ["notice[own-baseline]"]);
    assert!(server.take().iter().all(|call| call.model() == "newer"));
    *flipped.lock().unwrap() = 30;
    assert_eq!(project.result("drift ship", 1)["pipeline"]["first_moved"], "auditor");
}

#[test]
fn a_patch_that_was_rolled_back_to_is_not_drift() {
    let mut it = Nightly::new();
    it.project.append(PROMPT, "flip-2\n");
    it.project.run("accept").exits(0).says("1.0.1");
    it.project.edit(PROMPT, "flip-2", "flip-20");
    it.project.run("accept").exits(0).says("1.1.0");
    it.project.run("rollback reviewer@1.0.1").exits(0).says("1.2.0");
    assert!((0..4).all(|_| findings(&it.night(0)).is_empty()));

    it.set(|it| it.flipped = 8);
    assert_eq!(moved(&it.night(1)).len(), 8);
    it.project.append(PROMPT, "Thank you.\n");
    it.project.run("accept").exits(0);
    assert!(
        it.project.read("CHANGELOG/agents/reviewer.md").contains("had drifted since 2020-01-05")
    );
}
