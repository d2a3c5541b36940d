//! Files of artifacts, one a line.

use crate::error::{Error, Result};
use crate::project::{limits, text};
use crate::role::Artifact;
use crate::store::{check_format, open_at_line_start};
use serde::de::IgnoredAny;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// How each line that `run` writes begins.
const START: &[u8] = br#"{"id":""#;

/// The artifacts in `file`, less any whose line was cut short. A person may have laid one out over several lines.
pub fn read(file: &Path) -> Result<Vec<Artifact>> {
    let mut lines = BufReader::new(text::open(file)?.take(limits::FILE_BYTES + 1));
    let (mut bytes, mut line, mut size) = (Vec::new(), Vec::new(), 0);
    while lines.read_until(b'\n', &mut line).map_err(|cause| text::unreadable(file, &cause))? > 0 {
        size += line.len() as u64;
        // Its line break stays, so that later lines keep their numbers.
        let goes_on = lines.fill_buf().is_ok_and(|next| next.first().is_some_and(|it| *it != b'{'));
        bytes.extend(if !goes_on && is_cut_short(&line) { &b"\n"[..] } else { &line[..] });
        line.clear();
    }
    if size > limits::FILE_BYTES {
        let limit = limits::in_words(limits::FILE_BYTES);
        return Err(Error::in_file(file, format!("larger than the limit of {limit}"))
            .remedy("shorten it, or split it into several files"));
    }
    let read = |artifact: serde_json::Result<Artifact>| {
        let artifact = artifact.map_err(|cause| {
            Error::at(file, cause.line(), format!("this is no artifact: {cause}"))
                .remedy("mend that line, or delete it to have its work done again")
        })?;
        check_format(file, artifact.details.format.into(), Artifact::FORMAT).map(|()| artifact)
    };
    serde_json::Deserializer::from_str(text::check(&bytes, file, 1)?)
        .into_iter()
        .map(read)
        .collect()
}

/// Whether `line` is the start of one that `run` wrote, as a full disk leaves it.
fn is_cut_short(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    let is_ours = line.starts_with(START) || !line.is_empty() && START.starts_with(line);
    is_ours && serde_json::from_slice::<IgnoredAny>(line).is_err_and(|cause| cause.is_eof())
}

/// Takes a last line that was cut short off a file, so that what is added next starts a line, and
/// every reader can read it. A file that cannot be changed stays as it is.
pub fn mend(path: &Path) {
    let mend = || -> io::Result<()> {
        let mut file = File::options().read(true).write(true).open(path)?;
        file.lock()?;
        let size = file.metadata()?.len();
        let (mut start, mut line) = (size, Vec::new());
        // Back from the end in steps that double, since a line may be long.
        while start > 0 && !line.contains(&b'\n') {
            start = start.saturating_sub((size - start).max(1024));
            line.clear();
            file.seek(SeekFrom::Start(start))?;
            file.read_to_end(&mut line)?;
        }
        let last = line.rsplit(|it| *it == b'\n').next().unwrap_or_default();
        if is_cut_short(last) { file.set_len(size - last.len() as u64) } else { Ok(()) }
    };
    if path.is_file() {
        mend().ok();
    }
}

/// Opens a file to add to, since what it holds was paid for.
pub fn append_to(path: &Path) -> Result<impl Write + use<>> {
    mend(path);
    open_at_line_start(path).map(Appender).map_err(|cause| Error::writing(path, cause))
}

/// Writes under the file's lock, so that another run does not take a line under way for one that was cut.
struct Appender(File);

impl Write for Appender {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // A pipe has no lock, and needs none.
        self.0.lock().ok();
        let written = self.0.write_all(line);
        self.0.unlock().ok();
        written.map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
