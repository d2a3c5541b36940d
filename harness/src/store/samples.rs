//! Replies as they arrive, under `.roledrift/samples/`, so that none is paid for twice.

use super::{PRIVATE, check_format, private_dir};
use crate::error::{Error, Result};
use crate::role::{NamedCarrier, Reply};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// That of a sample's line.
const SAMPLE_FORMAT: u32 = 1;
/// That of a line about lost attempts or samples set aside, which a reader must not skip.
const FORMAT: u32 = 2;

/// One draw of one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId {
    /// A hash of the carrier, the task's id and the request.
    pub request: u64,
    pub sample: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub task: String,
    pub milliseconds: u64,
    pub reply: Reply,
}

/// An attempt that may have failed because of its reply, with the settings that bear on that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostAttempt {
    carrier: String,
    timeout_ms: Option<u64>,
    concurrency: Option<usize>,
}

impl LostAttempt {
    pub fn on(carrier: &NamedCarrier) -> Self {
        LostAttempt {
            carrier: carrier.name.clone(),
            timeout_ms: carrier.connection.timeout.map(|it| it.as_millis() as u64),
            concurrency: carrier.connection.concurrency,
        }
    }

    /// Whether it was lost on this carrier, under other settings than it has today.
    pub fn is_outdated_by(&self, carrier: &NamedCarrier) -> bool {
        self.carrier == carrier.name && *self != LostAttempt::on(carrier)
    }
}

#[derive(Deserialize)]
struct Heading {
    format: u64,
    request: String,
    sample: u32,
    lost: Option<LostAttempt>,
    /// The lines from this offset up to this line are not to be reused.
    set_aside_from: Option<u64>,
}

#[derive(Serialize)]
struct SampleLine<'a> {
    format: u32,
    request: String,
    sample: u32,
    #[serde(flatten)]
    rest: &'a Sample,
}

/// The samples that were drawn for one purpose, one a line. Samples of different
/// streams are independent, which is why a check never reads a golden's stream.
pub struct Stream {
    root: PathBuf,
    /// Empty for a stream that is not kept.
    role: String,
    name: String,
    /// `None` until there is something to read or write.
    file: Option<File>,
    /// Where each sample's line starts. Replies stay on disk.
    offsets: HashMap<CallId, u64>,
    /// Each with the offset of its line.
    lost: HashMap<CallId, Vec<(u64, LostAttempt)>>,
}

impl Stream {
    /// The caller holds the role's lock.
    pub fn open(root: &Path, role: &str, name: String) -> Result<Stream> {
        let mut stream = Stream {
            root: root.into(),
            role: role.into(),
            name,
            file: None,
            offsets: HashMap::new(),
            lost: HashMap::new(),
        };
        let path = stream.path();
        let Ok(file) = File::open(&path) else { return Ok(stream) };
        let (mut reader, mut line, mut offset) = (BufReader::new(file), Vec::new(), 0);
        while reader.read_until(b'\n', &mut line).map_err(|cause| Error::in_file(&path, cause))? > 0
        {
            // A line that a kill cut short does not parse, and its sample is drawn again.
            if let Ok(Heading { format, request, sample, lost, set_aside_from }) =
                serde_json::from_slice(&line)
            {
                check_format(&path, format, FORMAT)?;
                if let Some(from) = set_aside_from {
                    stream.forget_from(from);
                } else if let Ok(request) = u64::from_str_radix(&request, 16) {
                    let id = CallId { request, sample };
                    match lost {
                        Some(lost) => stream.lost.entry(id).or_default().push((offset, lost)),
                        None => drop(stream.offsets.insert(id, offset)),
                    }
                }
            }
            offset += line.len() as u64;
            line.clear();
        }
        Ok(stream)
    }

    /// A stream that holds nothing, and writes nothing.
    pub fn unkept(name: String) -> Stream {
        let (root, role, offsets, lost) = Default::default();
        Stream { root, role, name, file: None, offsets, lost }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn get(&mut self, id: CallId) -> Option<Sample> {
        let offset = *self.offsets.get(&id)?;
        let file = self.file().ok()?;
        file.seek(SeekFrom::Start(offset)).ok()?;
        let mut line = Vec::new();
        BufReader::with_capacity(1024, file).read_until(b'\n', &mut line).ok()?;
        serde_json::from_slice(&line).ok()
    }

    pub fn put(&mut self, id: CallId, sample: &Sample) -> Result<()> {
        let request = format!("{:016x}", id.request);
        let line = SampleLine { format: SAMPLE_FORMAT, request, sample: id.sample, rest: sample };
        let offset = self.append(&line)?;
        self.offsets.extend(offset.map(|offset| (id, offset)));
        Ok(())
    }

    /// Kept at once, so that a run which stops before the sample is drawn hides nothing from the next.
    pub fn put_lost(&mut self, id: CallId, lost: LostAttempt) -> Result<()> {
        let request = format!("{:016x}", id.request);
        let line = json!({"format": FORMAT, "request": request, "sample": id.sample, "lost": lost});
        if let Some(offset) = self.append(&line)? {
            self.lost.entry(id).or_default().push((offset, lost));
        }
        Ok(())
    }

    pub fn has_replies(&self) -> bool {
        !self.offsets.is_empty()
    }

    /// How many rounds from the first on have at least `calls` stored calls each.
    pub fn rounds(&self, calls: usize) -> u32 {
        let mut in_round: HashMap<u32, usize> = HashMap::new();
        self.offsets.keys().for_each(|id| *in_round.entry(id.sample).or_default() += 1);
        (0..).take_while(|round| in_round.get(round).is_some_and(|&it| it >= calls)).count() as u32
    }

    pub fn times_lost(&self, id: CallId) -> u32 {
        self.lost.get(&id).map_or(0, |all| all.len() as u32)
    }

    pub fn lost(&self) -> impl Iterator<Item = &LostAttempt> {
        self.lost.values().flatten().map(|(_, lost)| lost)
    }

    pub fn offset(&self, id: CallId) -> Option<u64> {
        self.offsets.get(&id).copied()
    }

    /// Keeps later runs from reusing what lies at `offset` or after. The lines stay, for a person to read.
    pub fn set_aside_from(&mut self, offset: u64) -> Result<()> {
        // A reader of format 1 looks at the format only of a line that has `request` and `sample`.
        let line = json!({"format": FORMAT, "request": "", "sample": 0, "set_aside_from": offset});
        self.append(&line).map(drop)
    }

    /// The same for this run alone.
    pub fn forget_from(&mut self, offset: u64) {
        self.offsets.retain(|_, at| *at < offset);
        self.lost.values_mut().for_each(|all| all.retain(|(at, _)| *at < offset));
    }

    /// Where the line starts, if the stream is kept.
    fn append(&mut self, line: &impl Serialize) -> Result<Option<u64>> {
        if self.role.is_empty() {
            return Ok(None);
        }
        let mut bytes = serde_json::to_vec(line).expect("a line is valid JSON");
        bytes.push(b'\n');
        let file = self.file()?;
        let end = file.write_all(&bytes).and_then(|()| file.stream_position());
        let end = end.map_err(|cause| Error::writing(&self.path(), cause))?;
        Ok(Some(end - bytes.len() as u64))
    }

    /// Moves the samples to the stream `name`, in place of what that held.
    pub fn rename(mut self, name: String) -> Result<()> {
        let from = self.path();
        (self.file, self.name) = (None, name);
        match fs::rename(&from, self.path()) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::writing(&from, cause))
            }
            _ => Ok(()),
        }
    }

    fn path(&self) -> PathBuf {
        self.root
            .join(PRIVATE)
            .join("samples")
            .join(&self.role)
            .join(format!("{}.jsonl", self.name))
    }

    fn file(&mut self) -> Result<&mut File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                private_dir(&self.root, Path::new("samples").join(&self.role))?;
                let path = self.path();
                open_at_line_start(&path).map_err(|cause| Error::writing(&path, cause))?
            }
        };
        Ok(self.file.insert(file))
    }
}

/// Opens to append, ending a line that a kill left open.
pub fn open_at_line_start(path: &Path) -> io::Result<File> {
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    let mut last = [b'\n'];
    if file.seek(SeekFrom::End(-1)).is_ok() {
        io::Read::read_exact(&mut file, &mut last)?;
    }
    if last != [b'\n'] {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_cut_short_loses_only_its_own_sample() {
        let root = tempfile::tempdir().unwrap();
        let open = || Stream::open(root.path(), "r", "s".into()).unwrap();
        let id = |sample| CallId { request: 7, sample };
        let sample = |text| Sample { task: "t".into(), milliseconds: 1, reply: Reply::text(text) };
        let mut stream = open();
        stream.put(id(0), &sample("first")).unwrap();
        stream.put(id(1), &sample("second")).unwrap();
        let file = File::options().write(true).open(stream.path()).unwrap();
        file.set_len(file.metadata().unwrap().len() - 5).unwrap();

        open().put(id(2), &sample("third")).unwrap();
        let mut stream = open();
        let texts = [0, 1, 2].map(|n| stream.get(id(n)).map(|it| it.reply.text));
        assert_eq!(texts, [Some("first".into()), None, Some("third".into())]);
    }
}
