//! How prose is laid out, and its language.

use crate::role::{LAYOUT, SampleParts};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// More text would cost time and tell nothing new.
const ENOUGH_BYTES: usize = 600;
/// Under this, the language is a guess.
const FEWEST_BYTES: usize = 40;

pub fn read(text: &str, parts: &mut SampleParts) {
    let [mut numbers, mut bullets, mut headings, mut tables, mut code] = [false; 5];
    // Markdown takes an address for a link only inside brackets.
    let mut links = text.contains("https://") || text.contains("http://");
    let (mut sentences, mut is_in_code) = (String::new(), false);
    for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::List(Some(_))) => numbers = true,
            Event::Start(Tag::List(None)) => bullets = true,
            Event::Start(Tag::Heading { .. }) => headings = true,
            Event::Start(Tag::Table(_)) => tables = true,
            Event::Start(Tag::Link { .. }) => links = true,
            Event::Start(Tag::CodeBlock(_)) => (code, is_in_code) = (true, true),
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Text(words) if !is_in_code => {
                bullets |= words.starts_with('•');
                let room = ENOUGH_BYTES.saturating_sub(sentences.len());
                sentences.extend([&words[..words.floor_char_boundary(room)], " "]);
            }
            _ => {}
        }
    }
    let lists = match (numbers, bullets) {
        (true, true) => "both kinds",
        (true, false) => "numbered",
        (false, true) => "bullets",
        (false, false) => "none",
    };
    let mut add =
        |name: &str, value: &str| parts.values.insert(format!("{LAYOUT}.{name}"), value.into());
    add("lists", lists);
    for (name, has) in
        [("headings", headings), ("tables", tables), ("code", code), ("links", links)]
    {
        add(name, if has { "some" } else { "none" });
    }
    // A reply whose language is unclear has none, so other words in one language are no change.
    let found = (sentences.len() >= FEWEST_BYTES).then(|| whatlang::detect(&sentences)).flatten();
    if let Some(found) = found.filter(whatlang::Info::is_reliable) {
        add("language", found.lang().eng_name());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> String {
        let mut parts = SampleParts::default();
        read(text, &mut parts);
        let some = parts.values.iter().filter(|(_, value)| *value != "none");
        Vec::from_iter(some.map(|(name, value)| format!("{name} {value}"))).join(", ")
    }

    #[test]
    fn reads_markdown_and_not_what_lies_in_code() {
        assert_eq!(found("Do:\r\n1. this\r\n2) that"), "layout.lists numbered");
        assert_eq!(found("# A\n• b"), "layout.headings some, layout.lists bullets");
        assert_eq!(found("```\n# a\n- b\n```"), "layout.code some");
        assert_eq!(found("a|b\n-|-\n1|[2](c)"), "layout.links some, layout.tables some");
        assert_eq!(found("Ja."), "");
        let german =
            "Wir haben Ihre Bestellung erhalten und werden sie in den nächsten Tagen verschicken.";
        assert_eq!(found(german), "layout.language German");
    }
}
