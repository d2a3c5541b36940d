//! `check --prompt` and `accept --prompt`.

use crate::project::*;
use std::process::Stdio;

const BODY: &str = "Review the diff.\nReply approve or reject.\n";

fn piped(project: &Project, line: &str, input: impl AsRef<[u8]>) -> Ran {
    project.write("piped", input);
    let stdin = Stdio::from(std::fs::File::open(project.path("piped")).unwrap());
    Ran::of(project.command(line.split_whitespace()).stdin(stdin))
}

#[test]
fn a_prompt_from_outside_gets_the_bump_that_its_evidence_calls_for() {
    let server = steady_model();
    let project = Project::reviewer(&server, 50);
    project.edit(CONFIG, "samples = 20", "samples = 5");
    let saved =
        |body: &str| format!("\u{feff}---\nname: reviewer\n---\n{body}").replace('\n', "\r\n");
    project.write(PROMPT, saved(BODY));
    project.run("record").exits(0);
    server.take();
    piped(&project, "check --prompt -", BODY).exits(0).says("untouched");
    assert_eq!(server.calls(), 0);

    let live = format!("{BODY}flip-8\n");
    project.write("live.md", &live);
    let checked = project.run("check reviewer --prompt live.md").exits(1);
    checked.says("accept reviewer --prompt live.md").says("explain reviewer --prompt live.md");
    let explained = piped(&project, "explain reviewer --prompt - --format json", &live).exits(0);
    assert_eq!(explained.json()["results"][0]["cause"][0]["after"], "flip-8");
    assert!(server.take().iter().any(|call| call.system() == live));
    assert_eq!(project.read(PROMPT), saved(BODY));

    let utf16: Vec<u8> =
        format!("\u{feff}{live}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    piped(&project, "accept --prompt - -m Self-tuned", utf16).exits(0).says("1.0.0 → 1.1.0");
    assert_eq!(project.read(PROMPT), saved(&live));
    let changelog = project.read("CHANGELOG/agents/reviewer.md");
    assert!(
        changelog.contains("Self-tuned") && changelog.contains("prompt.md (+1 −0)"),
        "{changelog}"
    );
    project.run("status --strict").exits(0);
    piped(&project, "accept --prompt -", live + "Thanks.\n").exits(0).says("1.1.0 → 1.1.1");
}

#[test]
fn of_several_files_the_edited_one_is_written() {
    let server = steady_model();
    let project = Project::reviewer(&server, 2);
    project.edit(SUITE, "\"reviewer/prompt.md\"", "[\"a.md\", \"b.md\", \"c.md\"]");
    ["a", "b", "c"]
        .iter()
        .for_each(|it| project.write(&format!("suites/{it}.md"), format!("Part {it}.\n")));
    project.run("record").exits(0);
    piped(&project, "check --prompt -", "All new.\n").exits(2).says("one at a time");
    piped(&project, "accept --bump minor --prompt -", "Part a.\n\nNew.\n\nPart c.\n").exits(0);
    assert_eq!(
        ["a", "b", "c"].map(|it| project.read(&format!("suites/{it}.md"))),
        ["Part a.\n", "New.\n", "Part c.\n"]
    );
}

#[test]
fn a_bad_prompt_or_an_edit_in_its_way_is_refused_before_any_call() {
    let server = steady_model();
    let project = Project::recorded(&server, 2);
    piped(&project, "check --prompt -", " \n").exits(2).says("is empty");
    piped(&project, "check --prompt -", b"caf\xe9")
        .exits(2)
        .says("stdin:1: this line is not valid UTF-8");
    project.run("check --prompt gone.md").exits(2).says("gone.md: no such file");
    piped(&project, "check --prompt - --shard 1/2", "New.").exits(2).says("cannot be used with");
    project.append(PROMPT, "Mine.\n");
    piped(&project, "accept --prompt -", "New.").exits(2).says("no version of reviewer records");
    project.write("suites/other.toml", project.read(SUITE));
    piped(&project, "check --prompt -", "New.").exits(2).says("name one of other, reviewer");
    assert_eq!(server.calls(), 0);
}
