//! Where a result goes, and in which formats.

use crate::error::{Error, Exit, Result};
use crate::gate::{Failure, Run};
use crate::project::{Project, git, overwrite};
use crate::report::{self, Format, Views};
use crate::store::{self, ReportFile};
use clap::ValueEnum;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

const STDOUT: &str = "-";
const PAIRING: &str =
    "the first --output takes the first --format, and so on; a --format left over goes to stdout";

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Output {
    /// How to show the result [default: text]. Repeat it, with --output, for several
    #[arg(long = "format", global = true, value_enum, value_name = "FORMAT", ignore_case = true)]
    formats: Vec<Format>,
    /// Write the result here, in the --format of the same position, or else by the file's extension
    #[arg(long = "output", global = true, value_name = "FILE")]
    outputs: Vec<PathBuf>,
    /// Those of `--output` that get tasks, and no report.
    #[arg(skip)]
    pub task_files: Vec<PathBuf>,
}

/// The files that a run will write, each known to be writable.
#[derive(Default)]
pub struct OutputFiles(Vec<(Format, ReportFile)>);

impl Output {
    /// What a command line asks for, even where the line as a whole does not parse.
    pub fn asked_in(words: &[String]) -> Output {
        let values = |flag: &str| {
            let words: Vec<&String> = words.iter().take_while(|word| *word != "--").collect();
            let value = |(at, word): (usize, &&String)| match word.strip_prefix(flag)? {
                "" => words.get(at + 1).map(|it| it.to_string()),
                rest => rest.strip_prefix('=').map(String::from),
            };
            words.iter().enumerate().filter_map(value).collect::<Vec<String>>()
        };
        let format = |name: &String| Format::from_str(name, true).unwrap_or_default();
        Output {
            formats: values("--format").iter().map(format).collect(),
            outputs: values("--output").into_iter().map(PathBuf::from).collect(),
            task_files: Vec::new(),
        }
    }

    /// For a command that writes tasks. A task file takes no `--format`.
    pub fn set_task_files_apart(&mut self) {
        let is_of_tasks = |path: &mut PathBuf| {
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            ["csv", "tsv", "jsonl", "ndjson", "yaml", "yml"].iter().any(|it| extension == *it)
        };
        self.task_files = self.outputs.extract_if(.., is_of_tasks).collect();
    }

    /// The formats that are asked for on stdout.
    fn printed(&self) -> impl Iterator<Item = Format> {
        let places = 0..self.formats.len().max(self.outputs.len());
        let is_printed =
            |at: &usize| self.outputs.get(*at).is_none_or(|it| it == Path::new(STDOUT));
        places.filter(is_printed).map(|at| self.formats.get(at).copied().unwrap_or_default())
    }

    /// Refuses what could not be written, before anything is paid for. `words` is the command line.
    pub fn files(&self, words: &[String]) -> Result<OutputFiles> {
        // Of a global option on both sides of the command, clap keeps one side.
        let asked = Output::asked_in(words);
        if asked.formats.len() > self.formats.len()
            || asked.outputs.len() > self.outputs.len() + self.task_files.len()
        {
            return Err(Error::input("--format or --output stands on both sides of the command")
                .remedy("put them all after it"));
        }
        if self.printed().count() > 1 {
            return Err(Error::input("only one format can go to stdout")
                .remedy(format!("add --output FILE: {PAIRING}")));
        }
        let mut files: Vec<(Format, ReportFile)> = Vec::new();
        for (at, path) in self.outputs.iter().enumerate().filter(|(_, it)| *it != Path::new(STDOUT))
        {
            overwrite::refuse_own_file(path)?;
            let file = ReportFile::reserve(path)?;
            if files.iter().any(|(_, other)| *other == file) {
                return Err(
                    Error::in_file(path, "is named twice").remedy("give each format a file")
                );
            }
            files.push((format_of(path, self.formats.get(at).copied())?, file));
        }
        Ok(OutputFiles(files))
    }

    /// Where a command that writes data of its own puts it. `None` is stdout.
    pub fn data_file(&self) -> Result<Option<&Path>> {
        if self.outputs.len() > 1 || self.formats.iter().any(|format| *format != Format::Json) {
            return Err(Error::input("this command writes one format, to one place")
                .remedy("leave out --format, and give at most one --output"));
        }
        let file = self.outputs.first().map(PathBuf::as_path).filter(|it| *it != Path::new(STDOUT));
        file.map_or(Ok(()), overwrite::refuse_own_file).map(|()| file)
    }

    /// Prints what belongs on stdout.
    pub fn print(&self, run: &Run, views: Views) -> io::Result<()> {
        let format = self.printed().next().unwrap_or_default();
        let mut stdout = BufWriter::new(anstream::stdout());
        report::write(run, views, format, &project_folder(), &mut stdout)
            .and_then(|()| stdout.flush())
    }

    /// Whether stdout is for a person, so that other lines may go there too.
    pub fn is_for_people(&self) -> bool {
        self.printed().all(|format| format == Format::Text)
    }

    /// Whether the result is asked for as text on stdout, and in no other way.
    pub fn is_plain(&self) -> bool {
        self.outputs.is_empty() && self.is_for_people()
    }

    /// Whether JSON is among the formats, which is never cut short.
    pub fn has_json(&self) -> bool {
        let is_json = |path: &PathBuf| format_of(path, None) == Ok(Format::Json);
        self.formats.contains(&Format::Json) || self.outputs.iter().any(is_json)
    }

    /// Writes and prints the result. A report that was lost is no pass.
    pub fn write(&self, run: &Run, views: Views, OutputFiles(files): &OutputFiles) -> Exit {
        let folder = project_folder();
        let save = |(format, file): &(Format, ReportFile)| {
            file.write(&report::to_file_text(run, views, *format, &folder)).err()
        };
        let mut lost: Vec<Error> = files.iter().filter_map(save).collect();
        let unprinted =
            self.print(run, views).err().filter(|it| it.kind() != ErrorKind::BrokenPipe);
        lost.extend(
            unprinted.map(|it| Error::unfinished(format!("cannot print the result: {it}"))),
        );
        let exit = if lost.is_empty() { Exit::Passed } else { Exit::Unfinished };
        for failure in run.error.iter().cloned().chain(lost.into_iter().map(Failure::from)) {
            // With stderr gone too, the exit code is all that is left to say.
            drop(report::write_error(&failure, &mut anstream::stderr()));
        }
        exit
    }
}

/// Writes data that is no report to `file`, or else to stdout.
pub fn put(text: &str, file: Option<&Path>) -> Result<()> {
    match file {
        Some(file) => store::replace(file, text),
        None => match io::stdout().write_all(text.as_bytes()) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                Err(Error::unfinished(format!("cannot print: {cause}")))
            }
            _ => Ok(()),
        },
    }
}

fn format_of(path: &Path, paired: Option<Format>) -> Result<Format> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = match extension.as_str() {
        "json" if path.to_string_lossy().to_lowercase().ends_with(".sarif.json") => "sarif",
        "txt" | "log" => "text",
        "md" => "markdown",
        "mmd" => "mermaid",
        "xml" => "junit",
        "htm" => "html",
        other => other,
    };
    match (paired, Format::from_str(name, true).ok()) {
        (Some(paired), Some(named)) if paired != named && named != Format::Text => {
            let paired = format!("{paired:?}").to_lowercase();
            Err(Error::in_file(path, format!("is named for {name}, and would get {paired}"))
                .remedy(format!("{PAIRING}, as does `--output -`")))
        }
        (Some(format), _) | (None, Some(format)) => Ok(format),
        (None, None) => Err(Error::in_file(path, "has no --format, and its extension names none")
            .remedy("end it in .txt, .json, .md, .xml, .html or .sarif, or add --format")),
    }
}

/// The project's folder, from the root of its repository.
fn project_folder() -> String {
    git::RepositoryPlace::of(&Project::find().unwrap_or_default()).folder
}
