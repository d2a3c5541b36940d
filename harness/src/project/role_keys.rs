//! The keys of a suite that are the role's own, which a version records and a rollback restores.

use toml_edit::{DocumentMut, Item, TableLike, Value};

const VERDICT: &str = "verdict";
const KEYS: [&str; 13] = [
    "prompt",
    "prompt_command",
    "catalog",
    "template",
    "input",
    "examples",
    "tools",
    "watch",
    "steps",
    "merge",
    "verdict.labels",
    "verdict.schema",
    "verdict.structured",
];

/// The suite's text, less every other key.
pub fn extract(suite: &str) -> String {
    let mut document: DocumentMut = suite.parse().unwrap_or_default();
    document.retain(|key, _| key == VERDICT || KEYS.contains(&key));
    if let Some(verdict) = document.get_mut(VERDICT).and_then(Item::as_table_like_mut) {
        let names: Vec<String> = verdict.iter().map(|(name, _)| name.into()).collect();
        for name in names.iter().filter(|name| !KEYS.contains(&&*format!("{VERDICT}.{name}"))) {
            verdict.remove(name);
        }
    }
    document.set_trailing("");
    document.to_string().trim().into()
}

/// A key's value in one spelling. The order within a table stays, since a schema's can matter.
pub fn meaning(suite: &str, key: &str) -> Option<String> {
    let all = toml::Value::Table(suite.parse().ok()?);
    key.split('.').try_fold(&all, |table, name| table.get(name)).map(ToString::to_string)
}

/// The role's keys whose values differ between two suites.
pub fn differing(one: &str, other: &str) -> Vec<&'static str> {
    KEYS.into_iter().filter(|key| meaning(one, key) != meaning(other, key)).collect()
}

/// Makes `key` in `to` what it is in `from`, which may be absent.
pub fn copy(from: &DocumentMut, to: &mut DocumentMut, key: &str) {
    let item = key.split('.').try_fold(from.as_item(), |table, name| table.get(name)).cloned();
    match key.split_once('.') {
        None => set(to.as_table_mut(), key, item),
        Some((table, name)) => {
            if let Some(table) = to.entry(table).or_insert(toml_edit::table()).as_table_like_mut() {
                set(table, name, item);
            }
        }
    }
}

/// Sets or removes a key. The comments around a value stay.
pub fn set(table: &mut dyn TableLike, key: &str, item: Option<Item>) {
    match (table.get_mut(key), item) {
        (Some(Item::Value(old)), Some(Item::Value(mut new))) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        (_, item) => {
            table.remove(key);
            item.map(|item| table.insert(key, item));
        }
    }
}

/// One name as text, and several as a list. With none, the key is left out.
pub fn one_or_more(names: &[String]) -> Option<Item> {
    match names {
        [] => None,
        [name] => Some(toml_edit::value(name)),
        names => Some(Item::Value(Value::from_iter(names))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "version = \"1.0.0\"\nprompt = \"a.md\"\ntasks = \"t.csv\"\n\n\
        [verdict]\nfield = \"f\"\nlabels = ['x', 'y']\n\n[verdict.schema]\ntype = \"object\"\n\n\
        [[examples]]\nuser = \"u\"\nassistant = \"x\"\n\n[gate]\nsamples = 5\n";

    #[test]
    fn only_the_roles_own_keys_are_recorded() {
        let expected = "prompt = \"a.md\"\n\n[verdict]\nlabels = ['x', 'y']\n\n\
            [verdict.schema]\ntype = \"object\"\n\n[[examples]]\nuser = \"u\"\nassistant = \"x\"";
        assert_eq!(extract(OLD), expected);
    }

    #[test]
    fn keys_go_back_into_a_suite_of_any_layout() {
        let recorded = extract(OLD);
        for verdict in [
            "",
            "verdict = { labels = [\"z\"], field = \"g\" }",
            "verdict.labels = [\"z\"]\nverdict.structured = true",
            "[verdict]\n# why\nschema = \"s.json\" # a file",
        ] {
            let suite = format!(
                "# mine\nprompt = \"b.md\" # here\ninput = \"i\"\nexamples = []\n{verdict}\n[gate]\nmargin = 0.2\n"
            );
            let mut document = suite.parse().unwrap();
            for key in differing(&suite, &recorded) {
                copy(&recorded.parse().unwrap(), &mut document, key);
            }
            let text = document.to_string();
            assert_eq!(differing(&text, OLD), [""; 0], "{text}");
            assert!(text.starts_with("# mine\nprompt = \"a.md\" # here\n"), "{text}");
            assert_eq!(meaning(&text, "gate.margin").unwrap(), "0.2");
        }
    }
}
