//! The result as JUnit XML: one test case for each role and carrier.

use super::figures;
use super::text::{self, printable};
use super::view::Views;
use crate::error::Exit;
use crate::gate::{Failure, Finding, Level, RoleResult, Run};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io::{self, Write};

struct TestCase {
    class: String,
    name: String,
    seconds: f64,
    /// `None` for a pass.
    mark: Option<Mark>,
    /// What the terminal would show.
    text: String,
}

struct Mark {
    element: &'static str,
    kind: String,
    message: String,
}

pub fn write(run: &Run, views: Views, out: &mut dyn Write) -> io::Result<()> {
    let mut cases: Vec<TestCase> = run.results.iter().map(|it| case(run, views, it)).collect();
    if run.error.is_some() || !run.findings.is_empty() || cases.is_empty() {
        cases.push(TestCase {
            class: "roledrift".into(),
            name: run.command.clone(),
            seconds: 0.0,
            mark: fault(&run.error, &run.findings),
            text: text::plain(&Run { results: Vec::new(), ..run.clone() }, views),
        });
    }
    let marks = || cases.iter().filter_map(|case| case.mark.as_ref());
    let count = |element| marks().filter(|mark| mark.element == element).count().to_string();
    let totals = [
        ("name", legal(&printable(&format!("roledrift {}", run.command)))),
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("time", format!("{:.3}", cases.iter().map(|case| case.seconds).sum::<f64>())),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    let mut xml = Writer::new_with_indent(&mut *out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        xml.create_element("testsuite")
            .with_attributes(totals())
            .with_attribute(("skipped", count("skipped").as_str()))
            .write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(case, xml)))
            .map(drop)
    })?;
    writeln!(out)
}

fn case(run: &Run, views: Views, result: &RoleResult) -> TestCase {
    let state = figures::state(result, views);
    let mark = |element| Mark { element, kind: state.into(), message: state.into() };
    let unexplained = match run.exit_of(result) {
        Exit::Passed if result.needs_replay || result.expected.is_some() => Some(mark("skipped")),
        Exit::Passed => None,
        _ => Some(mark("failure")),
    };
    // A CI service follows a test by its name, so a bump must not rename it.
    let version = if run.policy.lists_versions { &result.version } else { "" };
    let named = RoleResult {
        role: result.role.clone(),
        version: version.into(),
        carrier: result.carrier.clone(),
        ..RoleResult::default()
    };
    TestCase {
        class: result.role.clone(),
        name: figures::subject(&named),
        seconds: result.seconds,
        mark: fault(&result.error, &result.findings).or(unexplained),
        text: text::plain(&Run::new(&run.command, vec![result.clone()]), views),
    }
}

fn fault(error: &Option<Failure>, findings: &[Finding]) -> Option<Mark> {
    let broken = findings.iter().find(|it| it.level == Level::Error).map(|it| Mark {
        element: "failure",
        kind: it.rule.clone(),
        message: it.message.clone(),
    });
    broken.or(error.as_ref().map(|it| Mark {
        element: "error",
        kind: format!("exit {}", it.exit),
        message: it.message.clone(),
    }))
}

fn write_case(case: &TestCase, xml: &mut Writer<impl Write>) -> io::Result<()> {
    let value = |text: &str| legal(&printable(text));
    let opened = xml.create_element("testcase").with_attributes([
        ("classname", value(&case.class).as_str()),
        ("name", &value(&case.name)),
        ("time", &format!("{:.3}", case.seconds)),
    ]);
    let content = |xml: &mut Writer<_>| {
        // GitLab shows a failure's content, and not its message.
        let element = match &case.mark {
            None => xml.create_element("system-out"),
            Some(Mark { element, kind, message }) => xml
                .create_element(*element)
                .with_attributes((*element != "skipped").then_some(("type", kind.as_str())))
                .with_attribute(("message", value(message).as_str())),
        };
        element.write_text_content(BytesText::new(&legal(&case.text))).map(drop)
    };
    opened.write_inner_content(content).map(drop)
}

/// Beyond the control characters, which `printable` spells out, XML forbids these two.
fn legal(printable: &str) -> String {
    printable.replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}")
}
