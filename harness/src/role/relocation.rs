//! How a program is run from a checkout, in place of the working tree.

use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Relocation {
    /// The project's folder in the checkout.
    pub folder: PathBuf,
    /// The repository's root, as an absolute path.
    pub work_tree: String,
    /// What stands for it.
    pub checkout: String,
    pub environment: Vec<(String, String)>,
    /// A file that Python makes once its imports lead to the checkout. It has text where newer code was reached all the same.
    pub report: PathBuf,
    /// Whether a run that made no such file may have run newer code.
    pub needs_report: bool,
    /// Where the code is from, for the message of a run that failed.
    pub origin: String,
}

impl Relocation {
    /// `text`, with each absolute path into the working tree leading into the checkout.
    pub fn moved(&self, text: &str) -> String {
        let (mut moved, mut done) = (String::new(), 0);
        for (at, found) in text.match_indices(&self.work_tree) {
            let rest = &text[at + found.len()..];
            if !text[..at].ends_with(is_in_name) && !rest.starts_with(is_in_name) {
                moved += &text[done..at];
                moved += &self.checkout;
                done = at + found.len();
            }
        }
        moved + &text[done..]
    }
}

/// Whether a file's name is likely to go on through this character.
pub fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "._-".contains(letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_are_moved() {
        let (work_tree, checkout) = ("/app".into(), "/old".into());
        let relocation = Relocation { work_tree, checkout, ..Relocation::default() };
        assert_eq!(relocation.moved("/app:/app/src --in=/app/a"), "/old:/old/src --in=/old/a");
        let others = "/usr/app:/app-2:/apple https://host/app";
        assert_eq!(relocation.moved(others), others);
    }
}
