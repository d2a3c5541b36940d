//! Task files and recordings as people save them, and the limits on their size.

#[cfg(unix)]
mod stress;

use crate::project::{GOLDEN, PROMPT, Project, SUITE, TASKS, moved, steady_model};
use serde_json::{Value, json};
use std::io::{Cursor, Write};

/// A header, then rows.
type Table = Vec<Vec<String>>;
/// The path to name, and the files to write.
type Saved = (String, Vec<(String, Vec<u8>)>);

const CODE: &str = "ls ${#all} <i>{{expected}}</i> {% if x < y && z, \"é\"; \n\tdiff";

fn delimited(table: &Table, separator: &str) -> String {
    let cell = |text: &String| match text.contains([',', ';', '"', '\n', '\t']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text.clone(),
    };
    let line = |row: &Vec<String>| row.iter().map(cell).collect::<Vec<_>>().join(separator) + "\n";
    table.iter().map(line).collect()
}

fn workbook(rows: &str) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |kind, target| {
        format!(
            r#"<Relationships><Relationship Id="r" Type="{TYPES}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let sheets = r#"<sheets><sheet name="A" sheetId="1" r:id="r"/></sheets>"#;
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/a.xml")),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{TYPES}">{sheets}</workbook>"#)),
        ("xl/worksheets/a.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn sheet(table: &Table) -> String {
    let row = |(cells, number): (&Vec<String>, usize)| {
        let cell = |(text, column): (&String, char)| {
            let text = text.replace('&', "&amp;").replace('<', "&lt;");
            format!(r#"<c r="{column}{number}" t="inlineStr"><is><t>{text}</t></is></c>"#)
        };
        let cells: String = cells.iter().zip('A'..).map(cell).collect();
        format!(r#"<row r="{number}">{cells}</row>"#)
    };
    table.iter().zip(1..).map(row).collect()
}

/// `table` in each way of saving it. The first is the clean one.
fn savings(table: &Table) -> Vec<Saved> {
    let csv = delimited(table, ",");
    let (header, body) = csv.split_once('\n').unwrap();
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let object = |row: &Vec<String>| table[0].iter().cloned().zip(row.clone()).collect::<Value>();
    let objects: Vec<Value> = table[1..].iter().map(object).collect();
    let lines: String = objects.iter().map(|it| format!("{it}\n")).collect();
    let yaml = |row: &Vec<String>| {
        let entry = |(key, text): (&String, &String)| match text.contains(' ') {
            true => format!("  {key}: {}\n", json!(text)),
            false => format!("  {key}: {text}\n"),
        };
        format!("-\n{}", table[0].iter().zip(row).map(entry).collect::<String>())
    };
    let files: [(&str, Vec<u8>); 14] = [
        ("clean.csv", csv.clone().into()),
        ("semicolons.csv", delimited(table, ";").into()),
        ("tabs.tsv", delimited(table, "\t").into()),
        ("windows.csv", format!("\u{feff}{}", csv.replace('\n', "\r\n")).into()),
        ("little.txt", utf16(&delimited(table, "\t"), u16::to_le_bytes)),
        ("big.csv", utf16(&csv, u16::to_be_bytes)),
        ("title.csv", format!("Cases, spring\n\n{csv}").into()),
        ("gaps.csv", format!("{header}\n\n,,\n{body},,\n\n").into()),
        ("capitals.CSV", format!("{}\n{body}", header.to_uppercase()).into()),
        ("list.json", format!("{:#}", json!(objects)).into()),
        ("lines.jsonl", lines.clone().into()),
        ("powershell.jsonl", utf16(&lines.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("bare.yaml", table[1..].iter().map(yaml).collect::<String>().into()),
        ("book.xlsx", workbook(&sheet(table))),
    ];
    let one = |(name, bytes): (&str, _)| (name.into(), vec![(name.into(), bytes)]);
    let each = |(at, it): (usize, &Value)| (format!("folder/{at}.json"), it.to_string().into());
    let folder = ("folder".into(), objects.iter().enumerate().map(each).collect());
    files.into_iter().map(one).chain([folder]).collect()
}

fn row(cells: [&str; 3]) -> Vec<String> {
    cells.map(String::from).into()
}

const IDS: [&str; 4] = ["0042", "4.20", "42", "null"];

#[test]
fn tasks_give_the_same_requests_and_golden_however_they_were_saved() {
    let server = steady_model();
    let mut table = vec![row(["id", "input", "expected"])];
    let inputs: Vec<String> = (0..4).map(|number| format!("{CODE} {number}")).collect();
    table.extend((0..4).map(|at| row([IDS[at], &inputs[at], ["approve", "reject"][at % 2]])));
    let mut clean = None;
    for (path, files) in savings(&table) {
        let project = Project::reviewer(&server, 0);
        files.iter().for_each(|(name, bytes)| project.write(&format!("suites/{name}"), bytes));
        project.edit(SUITE, "reviewer/tasks.csv", &path);
        project.run("record --samples 2").exits(0);
        let mut calls = server.take();
        calls.sort_by_key(|call| call.user().to_owned());
        assert!(calls.iter().step_by(2).map(|call| call.user()).eq(&inputs), "{path}");
        let mut golden: Value = serde_json::from_str(&project.read(GOLDEN)).unwrap();
        let tasks = golden["carriers"][0]["tasks"].take();
        assert!(tasks.as_array().unwrap().iter().map(|it| &it["id"]).eq(&IDS), "{path}");
        let found = (calls.into_iter().map(|call| call.body).collect::<Vec<_>>(), tasks);
        assert_eq!(clean.get_or_insert(found.clone()), &found, "{path}");
    }
}

#[test]
fn recordings_give_the_same_result_however_they_were_saved() {
    let table = |flipped: &str| {
        let verdict = |id| if id == flipped { "no" } else { "yes" };
        let rows = IDS.iter().cycle().take(48).map(|id| row([id, verdict(*id), "yes"]));
        std::iter::once(row(["task", "verdict", "expected"])).chain(rows).collect::<Table>()
    };
    let project = Project::empty();
    project.write("before.csv", delimited(&table(""), ","));
    let mut clean = None;
    for (path, files) in savings(&table("0042")) {
        files.iter().for_each(|(name, bytes)| project.write(name, bytes));
        let mut result = project.result(&format!("diff before.csv {path}"), 1);
        assert_eq!(moved(&result), ["0042"], "{path}");
        assert_eq!(result["moved"][0]["after"], json!({"no": 12}), "{path}");
        result["role"].take();
        assert_eq!(clean.get_or_insert(result.clone()), &result, "{path}");
    }
}

#[test]
fn a_full_stop_or_a_unicode_form_makes_no_new_outcome() {
    let project = Project::empty();
    let file = |verdict| {
        (0..60)
            .cycle()
            .take(600)
            .fold("task,verdict\n".into(), |text: String, id| format!("{text}{id},{verdict}\n"))
    };
    project.write("before.csv", file("validé"));
    for verdict in ["Validé.", "valide\u{301}", "ｖalidé"] {
        project.write("after.csv", file(verdict));
        assert_eq!(project.result("diff before.csv after.csv", 0)["behavior"], "same", "{verdict}");
    }
}

/// Requires that `record` refuses the task file `name` before any call.
#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, words: &str) {
    let server = steady_model();
    let project = Project::reviewer(&server, 0);
    project.write(&format!("suites/{name}"), bytes);
    project.edit(SUITE, "reviewer/tasks.csv", name.split('/').next().unwrap());
    project.run("record").exits(2).says(words);
    assert_eq!(server.calls(), 0);
}

#[test]
fn one_id_twice_no_task_and_no_role_exit_2_by_name() {
    let twice = "{\"id\": 7, \"input\": \"a\"}\n{\"id\": \"7\", \"input\": \"b\"}\n";
    assert_refused("t.jsonl", twice, "t.jsonl:2: duplicate id `7`, first used at line 1");
    assert_refused("t.csv", "id,input\n", "t.csv: there are no tasks");
    Project::reviewer(&steady_model(), 2).run("check planner").exits(2).says("`planner`");
}

#[test]
fn a_prompt_or_a_task_may_have_4_mib_and_no_more() {
    let most = "x".repeat(4 << 20);
    let project = Project::reviewer(&steady_model(), 0);
    project.write(PROMPT, &most);
    project.write(TASKS, format!("input\n{most}\n"));
    project.run("status").exits(0);
    project.append(PROMPT, "x");
    project.run("record").exits(2).says("prompt.md").says("4 MiB");
    assert_refused("t.csv", format!("input\n{most}x\n"), "4 MiB");
    assert_refused("t.jsonl", format!("{{\"input\": \"{most}x\"}}"), "4 MiB");
    assert_refused("t.yaml", format!("- input: {most}x"), "4 MiB");
    assert_refused("t/a.txt", most + "x", "4 MiB");
}

#[test]
fn a_task_past_the_millionth_is_refused_before_any_is_read() {
    // Reading would stop at the first task, whose `critical` is neither yes nor no.
    let words = "more than the limit of 1000000 tasks";
    assert_refused("t.csv", format!("input,critical\n{}", "a,b\n".repeat(1_000_001)), words);
    assert_refused("t.csv", format!("input,critical\n{}", "a,b\n".repeat(1_000_000)), "`critical`");
    let lines = format!("{{\"critical\": 5}}\n{}", "{\"a\":1}\n".repeat(1_000_000));
    assert_refused("t.jsonl", lines, words);
}

#[test]
fn depth_and_expansion_are_bounded() {
    let nested = format!("[{{\"input\": {}{}}}]", "[".repeat(65), "]".repeat(65));
    assert_refused("t.json", &nested, "64 deep");
    assert_refused("t.yaml", &nested, "64 deep");
    assert_refused(&format!("t/{}a.txt", "d/".repeat(65)), "a", "64 deep");
    let doubled = |at: usize| format!("k{at}: &k{at} [*k{0}, *k{0}]\n", at - 1);
    let doubling = format!("k0: &k0 [x]\n{}", (1..50).map(doubled).collect::<String>());
    assert_refused("t.yaml", doubling, "aliases expand");
    let far = |number| format!(r#"<row r="{number}"><c r="XFD{number}"><v>1</v></c></row>"#);
    assert_refused("t.xlsx", workbook(&(1..200).map(far).collect::<String>()), "workbook expands");
}
