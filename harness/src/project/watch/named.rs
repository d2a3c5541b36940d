//! What a command line names as its input: as an argument, an option's value, a word of a shell's script, or a Python module.

use crate::project::paths;

/// A path from the project's root, which need not exist.
#[derive(Debug, PartialEq)]
pub enum Named {
    File(String),
    /// A Python module's top package, or its file less the `.py`.
    Module(String),
}

/// The words after which a file is written, and not read. An option's dashes are dropped.
const WRITES: [&str; 9] = [">", "tee", "o", "out", "outfile", "output", "log", "logfile", "trace"];
/// A file with one of these is read even after such a word, which may be a switch.
const CODE: [&str; 8] = ["py", "js", "mjs", "cjs", "ts", "sh", "rb", "jar"];

/// `folder` is where the program is run.
pub fn inputs(arguments: &[String], folder: &str) -> Vec<Named> {
    let mut found = among(arguments, folder);
    for script in arguments.iter().filter(|it| it.contains(char::is_whitespace)) {
        let spaced = script.replace('>', " > ").replace([';', '&', '|', '(', ')', '<'], " ");
        // Half a quote, as in prose, still leaves words.
        let plain = || spaced.split_whitespace().map(String::from).collect();
        found.extend(among(&shlex::split(&spaced).unwrap_or_else(plain), folder));
    }
    found
}

fn among(words: &[String], folder: &str) -> Vec<Named> {
    let (mut found, mut folder, mut last) = (Vec::new(), folder.to_owned(), "");
    for word in words {
        let (before, value) = word.split_once('=').unwrap_or((last, word));
        match last {
            "cd" => folder = paths::from_root(&folder, word),
            "-m" | "import" | "from" => {
                let top = word.split(['.', ',']).next().filter(|it| !it.is_empty());
                let places = top.into_iter().flat_map(|it| [it.into(), format!("src/{it}")]);
                found
                    .extend(places.map(|it: String| Named::Module(paths::from_root(&folder, &it))));
            }
            _ => {}
        }
        if is_input(before, value) {
            // As argparse, curl and Java take a file's content.
            found.extend(
                value.strip_prefix('@').map(|it| Named::File(paths::from_root(&folder, it))),
            );
            found.push(Named::File(paths::from_root(&folder, value)));
            // A file's own name may have an `=`.
            found.extend((value != word).then(|| Named::File(paths::from_root(&folder, word))));
        }
        if (last, word.as_str()) != ("tee", "-a") {
            last = word;
        }
    }
    found
}

fn is_input(before: &str, file: &str) -> bool {
    let option = before.trim_start_matches('-').to_lowercase().replace('_', "-");
    let stem = ["-file", "-path", "-to"].iter().find_map(|it| option.strip_suffix(it));
    let extension = file.rsplit_once('.').map_or("", |(_, it)| it);
    let is_written = WRITES.contains(&stem.unwrap_or(&option)) && !CODE.contains(&extension);
    // A `.env` has keys, and like a virtual environment it differs between machines.
    !is_written && !["log", "env"].contains(&extension) && !file.split('/').any(|it| it == "venv")
}
