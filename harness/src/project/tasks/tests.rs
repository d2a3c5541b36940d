use super::*;
use crate::role::Message;
use crate::role::hash;
use std::fmt::Write as _;
use std::io::{Cursor, Write as _};

const CLEAN: &str = "id,input,expected\n0042,\"a, b; \"\"c\"\"\nd\",yes\n4.20,é,no\n";

fn read_all(files: &[(&str, &[u8])], path: &str) -> Result<Vec<TaskRow>> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, bytes).unwrap();
    }
    read(&folder.path().join(path), &["yes".into(), "no".into()])
}

fn tasks(name: &str, bytes: impl AsRef<[u8]>) -> Vec<Task> {
    let rows = read_all(&[(name, bytes.as_ref())], name).unwrap_or_else(|error| panic!("{error}"));
    rows.into_iter().map(|row| row.task).collect()
}

#[track_caller]
fn refused(name: &str, bytes: impl AsRef<[u8]>, words: &str) {
    let error = read_all(&[(name, bytes.as_ref())], name).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

fn ids(tasks: &[Task]) -> Vec<&str> {
    tasks.iter().map(|task| task.id.as_str()).collect()
}

fn inputs(tasks: &[Task]) -> Vec<&str> {
    tasks.iter().map(|task| task.variables["input"].as_str()).collect()
}

fn clean() -> Vec<Task> {
    let task = |id: &str, input: &str, expected: &str| Task {
        id: id.into(),
        variables: [("input".into(), input.into())].into(),
        expected: Some(expected.into()),
        ..Task::default()
    };
    vec![task("0042", "a, b; \"c\"\nd", "yes"), task("4.20", "é", "no")]
}

/// A workbook from each sheet's name and `<row>` elements.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut part = |name: &str, xml: String| {
        let options = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Deflated);
        archive.start_file(name, options).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let link = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{TYPES}/{kind}" Target="{target}"/>"#)
    };
    let (mut list, mut links) = (String::new(), String::new());
    for (at, (name, rows)) in sheets.iter().enumerate() {
        write!(list, r#"<sheet name="{name}" sheetId="{}" r:id="r{at}"/>"#, at + 1).unwrap();
        links += &link(at, "worksheet", &format!("worksheets/{at}.xml"));
        let sheet = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
        part(&format!("xl/worksheets/{at}.xml"), sheet);
    }
    let root = link(0, "officeDocument", "xl/workbook.xml");
    part("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    part("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    let book = format!(r#"<workbook xmlns:r="{TYPES}"><sheets>{list}</sheets></workbook>"#);
    part("xl/workbook.xml", book);
    archive.finish().unwrap().into_inner()
}

/// A workbook's row. A cell that begins with `=` is a number.
fn row(number: usize, cells: &[&str]) -> String {
    let cell = |(text, column): (&&str, char)| match text.strip_prefix('=') {
        Some(value) => format!(r#"<c r="{column}{number}"><v>{value}</v></c>"#),
        None => format!(r#"<c r="{column}{number}" t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    format!(r#"<row r="{number}">{}</row>"#, cells.iter().zip('B'..).map(cell).collect::<String>())
}

#[test]
fn csv_is_read_however_it_was_saved() {
    let with =
        |separator: &str| CLEAN.replace(',', separator).replace(&format!("a{separator}"), "a,");
    for text in [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        with(";"),
        with("\t"),
        format!("sep=;\r\n{}", with(";")),
        format!("Golden tasks, March\n\n{CLEAN}"),
        format!("Golden tasks;;\nID;7\n;;\n{};;\n\n", with(";")),
        CLEAN.replace("id,input,expected", " ID ,\"Input\",EXPECTED,,").replace("yes", " Yes"),
        CLEAN.replace("4.20", "\n,,\nid,input,expected\n4.20"),
        CLEAN.replace("id,", ",id,").replace("0042", "0,0042").replace("4.20", "1,4.20"),
    ] {
        assert_eq!(tasks("t.csv", &text), clean(), "{text}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{}", with("\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(tasks("t.txt", utf16), clean());
}

#[test]
fn every_format_gives_the_same_tasks() {
    let first = r#"{"id": "0042", "input": "a, b; \"c\"\r\nd", "expected": "yes"}"#;
    let second = r#"{"ID": 4.20, "input": "é", "expected": "NO", "tags": null}"#;
    assert_eq!(tasks("t.json", format!("[{first},\n{second}]")), clean());
    assert_eq!(tasks("t.JSON", format!(r#"{{"v": 1, "tasks": [{first},{second}]}}"#)), clean());
    assert_eq!(tasks("t.jsonl", format!("\u{feff}{first}\r\n\r\n{second}")), clean());
    assert_eq!(tasks("t.jsonl", format!("[\n{first},\n{second}\n]")), clean());
    let yaml = "- id: 0042\n  input: |-\n    a, b; \"c\"\n    d\n  expected: yes\n\
                - {id: 4.20, input: é, expected: no, tags: null}\n";
    assert_eq!(tasks("t.yaml", yaml), clean());
    assert_eq!(tasks("t.yml", format!("tasks:\n{yaml}").replace('\n', "\r\n")), clean());
    let rows = row(1, &["Golden tasks"])
        + &row(3, &["ID", "Input", "Expected"])
        + &row(4, &["0042", "a, b; \"c\"\nd", "yes"])
        + &row(9, &["4.20", "é", "no"]);
    let notes = row(1, &["Read me first"]);
    assert_eq!(tasks("t.xlsx", workbook(&[("Notes", &notes), ("Cases", &rows)])), clean());
    refused("t.xlsx", workbook(&[("A", &rows), ("B", &rows)]), "these sheets: A, B");
    assert_eq!(tasks("t.xlsx", workbook(&[("A", &rows), ("Tasks", &rows)])), clean());
}

#[test]
fn ids_and_text_stay_as_written() {
    let written = ["0042", "42", "4.20", "null"];
    let csv = written.map(|id| format!("{id},{id}\n")).concat();
    let yaml = written.map(|id| format!("- id: {id}\n  input: {id}\n")).concat();
    for tasks in [tasks("t.csv", format!("id,input\n{csv}")), tasks("t.yaml", yaml)] {
        assert_eq!(ids(&tasks), written);
        assert_eq!(inputs(&tasks), written);
    }
    let code = " echo ${#arr} <b>{{expected}}</b> {% if a < b && c \"d\" ";
    assert_eq!(inputs(&tasks("t.csv", format!("id,input\na,{code}\n"))), [code]);
    let nested = tasks("t.json", r#"[{"input": {"b": 4.20, "a": [true, null, "x"]}}]"#);
    assert_eq!(inputs(&nested), [r#"{"b":4.20,"a":[true,null,"x"]}"#]);
    let numbers = row(1, &["id", "input"]) + &row(2, &["=42", "=0.30000000000000004"]);
    let numbers = tasks("t.xlsx", workbook(&[("A", &numbers)]));
    assert_eq!((ids(&numbers), inputs(&numbers)), (vec!["42"], vec!["0.3"]));
}

#[test]
fn one_column_keeps_its_commas() {
    let tasks = tasks("t.csv", "input\nWell, no; thanks\n\"Yes, \"\"sir\"\"\"\nOne, two; three\n");
    assert_eq!(inputs(&tasks), ["Well, no; thanks", "Yes, \"sir\"", "One, two; three"]);
}

#[test]
fn a_space_after_each_separator_is_not_text() {
    assert_eq!(inputs(&tasks("t.csv", "id, input\na, x\nb,  y\nc,z\n")), ["x", " y", "z"]);
    refused("t.csv", "id, input\na, \"x, y\"\n", ":2: a space comes before an opening quote");
}

#[test]
fn other_columns_are_variables() {
    let task = &tasks("t.csv", "Cases\nTicket Text;e-mail\nHi, you;a@b\nBye;c@d\n")[0];
    let variables = [("ticket_text".into(), "Hi, you".into()), ("e_mail".into(), "a@b".into())];
    assert_eq!(task.variables, variables.into());
}

#[test]
fn optional_columns() {
    let csv = "id,input,critical,tags,messages\n\
               a,x,X,\"p; q,p\",\"[{\"\"role\"\":\"\"User\"\",\"\"content\"\":\"\"hi\"\"}]\"\nb,y\n";
    let yaml = "- {id: a, input: x, critical: TRUE, tags: [p, q], messages: [{role: user, content: hi}]}\n\
                - {id: b, input: y, critical: no}";
    let read = tasks("t.csv", csv);
    assert_eq!(read, tasks("t.yaml", yaml));
    assert_eq!((read[0].critical, read[1].critical), (true, false));
    assert_eq!(read[0].tags, ["p", "q"]);
    assert_eq!(read[0].messages, [Message::user("hi")]);
    let merged = tasks("t.yaml", "base: &b {input: x, tags: p}\ntasks:\n- {<<: *b, input: y}\n");
    assert_eq!((inputs(&merged), &merged[0].tags), (vec!["y"], &vec!["p".to_owned()]));
}

#[test]
fn ids_from_content_survive_an_insertion() {
    let before = tasks("t.csv", "input,expected\nRefund my order now,yes\nHello,no\n");
    let after = tasks("t.csv", "input\nHello\nNew\nRefund my order now\nHello\n");
    assert_eq!((&after[2].id, &after[0].id), (&before[0].id, &before[1].id));
    assert_eq!(after[3].id, format!("{}-2", after[0].id));
    let hash = hash::of_bytes(r#"[{"input":"Refund my order now"},[]]"#);
    assert_eq!(before[0].id, format!("refund-my-order-{}", &hash[..10]));
}

#[test]
fn a_folder_has_a_task_in_each_file() {
    let files: [(&str, &[u8]); 6] = [
        ("t/a.txt", b"one\r\n"),
        ("t/deep/b.yaml", b"input_file: ..\\b.diff\nexpected: no"),
        ("t/b.diff", b"two"),
        ("t/e.json", br#"{"id": "own", "input": "three"}"#),
        ("t/README.md", b"About"),
        ("t/.DS_Store", b"\0"),
    ];
    let tasks: Vec<Task> = read_all(&files, "t").unwrap().into_iter().map(|row| row.task).collect();
    assert_eq!(ids(&tasks), ["a", "deep/b", "own"]);
    assert_eq!(inputs(&tasks), ["one\n", "two", "three"]);
}

#[test]
fn mistakes_name_their_line() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = "T\nid,input\n\na,\"x\ny\"\n\na,z\n".replace('\n', ending);
        refused("t.csv", text, "t.csv:7: duplicate id `a`, first used at line 4");
    }
    refused(
        "t.jsonl",
        "{\"id\":9}\n\n{\"id\":\"9\"}",
        ":3: duplicate id `9`, first used at line 1",
    );
    refused(
        "t.json",
        "[\n{\"id\":9},\n\n{\"id\":9}]",
        ":4: duplicate id `9`, first used at line 2",
    );
    refused("t.yaml", "# c\n- id: 9\n- id: '9'", ":3: duplicate id `9`, first used at line 2");
    refused("t.csv", "id,input\na,x\nb,\"open\nc,y\n", ":3: a cell opens with a double quote");
    refused("t.csv", "id,input\na,\"open\nb,\"y\"\n", ":2: a cell opens with a double quote");
    refused("t.csv", "id,input\na,x\nb,one, two\n", ":3: this row has 3 cells");
    refused("t.csv", "id,input\na,one, two\n", ":2: this row has 3 cells");
    refused("t.csv", "id,input\na,x\nand more\n", ":3: this row has 1 cell");
    refused("t.csv", b"id,input\na,\"x\ncaf\xE9\"\n", ":3: this line is not valid UTF-8");
    refused("t.csv", "id,input,Input\na,x,y\n", ":1: `input` is there twice");
    refused("t.csv", "id,input\n,x\n", ":2: `id` is empty");
    refused("t.csv", "input,expected\nx,yess\n", "did you mean `yes`?");
    refused("t.csv", "input,expcted\nx,yes\n", "did you mean `expected`?");
    refused("t.csv", "input,critical\nx,very\n", ":2: `critical` is `very`");
    refused("t.csv", "id,input_file\nx,gone.txt\n", "gone.txt: no such file");
    refused("t.json", "[\n{\"id\": 1,}]", ":2: invalid JSON");
    refused("t.json", r#"{"cases": []}"#, "no list called `tasks`");
    refused("t.jsonl", "{\"id\":1}\n{\"id\":\n", ":2: invalid JSON");
    refused("t.yaml", "- messages: [{role: system, content: x}]", "a turn by `system`");
    refused("t.xlsx", CLEAN, "not a readable xlsx");
    for (name, text) in [("t.csv", "id,input\n,\n"), ("t.csv", ""), ("t.json", "[]"), ("t.yml", "")]
    {
        refused(name, text, &format!("{name}: there are no tasks"));
    }
}

#[test]
fn limits_are_kept() {
    let most = "x".repeat(limits::TEXT_BYTES as usize);
    assert_eq!(inputs(&tasks("t.csv", format!("input\n{most}\n")))[0].len(), most.len());
    refused("t.csv", format!("input\n{most}x\n"), ":2: this row is larger than the limit of 4 MiB");
    refused("t.csv", format!("input\n\"{}", most.repeat(3)), ":2: this row is larger");
    refused("t.json", "[".repeat(9999) + &"]".repeat(9999), "more than 64 deep");
    refused("t.yaml", "- ".repeat(9999), "more than 64 deep");
    refused("t.yaml", "- &a [*a]", "inside its own anchor");
    let mut doubling = String::from("a0: &a0 [x, x]\n");
    for level in 1..50 {
        writeln!(doubling, "a{level}: &a{level} [*a{0}, *a{0}]", level - 1).unwrap();
    }
    refused("t.yaml", doubling, "aliases expand this file");
    let far = |n| format!(r#"<row r="{n}"><c r="XFD{n}"><v>1</v></c></row>"#);
    let far: String = (1..200).map(far).collect();
    refused("t.xlsx", workbook(&[("A", &far)]), "the workbook expands past");
}
