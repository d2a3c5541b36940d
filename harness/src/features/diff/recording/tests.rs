use super::*;
use crate::role::{REFUSED, Tally, UNREADABLE};
use tempfile::NamedTempFile;

fn read(path: &Path, labels: &[String]) -> Result<Recording> {
    super::read(path, Verdicts { labels, ..Verdicts::default() })
}

fn read_pair(before: &Path, after: &Path) -> Result<Sides> {
    super::read_pair(before, after, Verdicts::default())
}

fn file(suffix: &str, text: &str) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(suffix).unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn one(text: &str) -> Result<Recording> {
    read(file(".csv", text).path(), &[])
}

#[test]
fn both_sides_spell_an_outcome_alike() {
    let csv = file(".csv", "Task;Verdict;Expected\na;Approve;APPROVE\nb;reject;\na;approve;\n");
    let jsonl = file(".jsonl", r#"{"task": "a", "verdict": "approve", "tags": ["x"]}"#);
    let sides = read_pair(csv.path(), jsonl.path()).unwrap();
    let task = |samples| RecordedTask {
        tally: Tally::of([("approve", samples)]),
        expected: Some("approve".into()),
        tags: vec!["x".into()],
        critical: false,
    };
    assert_eq!((&sides.before.tasks["a"], &sides.after.tasks["a"]), (&task(2), &task(1)));
    assert_eq!(sides.after.tasks.len(), 1);
    assert_eq!(read_pair(jsonl.path(), csv.path()).unwrap().after, sides.before);
}

#[test]
fn a_file_is_split_by_values_or_lists() {
    let csv = file(".csv", "task,Run,verdict\na,0,x\na,1,y\na,2,y\na,\"0,1\",z\n");
    let split = |by, before, after| {
        read_split(by, (csv.path(), before), (csv.path(), after), Verdicts::default())
    };
    let sides = split("RUN", "0, 2", "0,1").unwrap();
    assert_eq!(sides.before.tasks["a"].tally, Tally::of([("x", 1), ("y", 1)]));
    assert_eq!(sides.after.tasks["a"].tally, Tally::of([("z", 1)]));
    assert_eq!(sides.before.runs.keys().collect::<Vec<_>>(), ["0", "2"]);
    assert_eq!(sides.before.runs["2"], [RunSample { task: "a".into(), outcome: "y".into() }]);
    let error = split("run", "0", "1,7").unwrap_err().to_string();
    assert!(error.contains("no row has `7`") && error.contains("known: 0, 0,1, 1, 2"), "{error}");
    assert!(split("runs", "0", "1").unwrap_err().to_string().contains("did you mean `run`?"));
}

#[test]
fn a_failed_call_is_never_an_outcome() {
    let text = "task,verdict,error\na,x,\na,x,HTTP 503\na,,false\nb,(error),\nb,,timeout\n";
    let recording = one(text).unwrap();
    assert_eq!(recording.tasks["a"].tally, Tally::of([("x", 1), (UNREADABLE, 1)]));
    assert_eq!((recording.tasks.len(), recording.failed_calls), (1, 3));
    assert_eq!(recording.unanswered, ["b".to_owned()].into());
}

#[test]
fn labels_give_the_spelling() {
    let labels = ["Auto_Fix".to_owned(), "refused".to_owned()];
    let csv = file(".csv", "task,verdict\na,auto_fix\na,(Refused)\na,REFUSED\n");
    let tally = Tally::of([("Auto_Fix", 1), (REFUSED, 1), ("refused", 1)]);
    assert_eq!(read(csv.path(), &labels).unwrap().tasks["a"].tally, tally);
    assert!(read(csv.path(), &labels[..1]).unwrap_err().message.contains(":4: `verdict` is"));
}

#[test]
fn only_verdicts_that_differ_stay_apart() {
    let recording =
        one("task,verdict\na,+\na,-\na,1\na,1.0\na,-1\na,A+\na,A-\na,1.5\na,15\n").unwrap();
    assert_eq!(recording.tasks["a"].tally.outcomes.len(), 8);
}

#[test]
fn mistakes_name_their_line() {
    for (text, words) in [
        ("task,verdict\na,x\na,\n", ":3: `verdict` is empty"),
        ("task,verdict,expected\na,x,x\na,x,y\n", ":3: task `a` expects `y` here, and `x` at"),
        ("task,label\na,x\n", "no column `verdict`"),
        ("task,verdict\n,x\n", ":2: `task` is empty"),
        ("task,verdict\n", "there are no samples"),
    ] {
        let error = one(text).unwrap_err().message;
        assert!(error.contains(words), "{error}");
    }
}
