//! This repository's own files, for the tests that read them.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The files that match, of which there must be some.
#[track_caller]
pub fn files(pattern: &str) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(&root().to_string_lossy());
    let found: Vec<_> = glob::glob(&format!("{root}/{pattern}")).unwrap().flatten().collect();
    assert!(!found.is_empty(), "no file is {pattern}");
    found
}

pub fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap().replace("\r\n", "\n")
}

/// A page of the manual, or a README.
#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    /// Each fenced block's language and text.
    pub blocks: Vec<(String, String)>,
    /// Code within a line.
    pub spans: Vec<String>,
    pub links: Vec<String>,
    /// Of its headings, as GitHub makes them.
    pub anchors: Vec<String>,
}

pub fn pages() -> Vec<Page> {
    let patterns = ["README.md", "docs/**/*.md", "ci/README.md", "reports/README.md"];
    patterns.into_iter().flat_map(files).map(Page::read).collect()
}

impl Page {
    fn read(path: PathBuf) -> Page {
        let markdown = read(&path);
        let mut page = Page { path, ..Page::default() };
        let (mut language, mut text) = (String::new(), String::new());
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (language, text) = (name.to_string(), String::new());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => language.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Text(more) => text += &more,
                Event::Code(code) => {
                    text += &code;
                    page.spans.push(code.to_string());
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                Event::End(TagEnd::Heading(_)) => {
                    let is_kept = |it: &char| it.is_alphanumeric() || "-_".contains(*it);
                    let dashed = text.to_lowercase().replace(' ', "-");
                    page.anchors.push(dashed.chars().filter(is_kept).collect());
                }
                _ => {}
            }
        }
        page
    }

    pub fn blocks_of(&self, language: &str) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter(move |it| it.0 == language).map(|it| it.1.as_str())
    }
}

/// The path in an environment variable, without which the test fails.
pub fn named_path(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable).filter(|it| !it.is_empty());
    path.unwrap_or_else(|| panic!("this test needs {variable}, which is not set")).into()
}

/// A file in the folder that `variable` names.
pub fn outside_file(variable: &str, name: &str) -> PathBuf {
    // Cargo runs tests in the crate's folder, and people type paths from the repository's.
    let file = root().join(named_path(variable)).join(name);
    assert!(file.is_file(), "{variable} is set, and there is no {}", file.display());
    file
}
