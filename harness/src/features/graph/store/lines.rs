//! A stream of lines, read and checked on a thread of its own while the last ones are written.

use crate::features::graph::model::Observed;
use crate::features::graph::model::vocabulary::Vocabulary;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

const LINE_BYTES: usize = 16 << 20;
/// How much is read at a time, and so about how much one chunk holds.
const CHUNK_BYTES: usize = 256 << 10;

pub enum IngestLine {
    Good(Box<Observed>),
    Bad { digest: [u8; 32], reason: String },
}

/// Lines, each with its number.
pub type Chunk = Vec<(u64, IngestLine)>;

/// The bad lines of a stream, byte for byte.
#[derive(Default)]
pub struct Spool {
    file: Option<BufWriter<File>>,
    hasher: Sha256,
}

impl Spool {
    fn keep(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hasher.update(bytes);
        match &mut self.file {
            Some(file) => file.write_all(bytes),
            None => self.file.insert(BufWriter::new(tempfile::tempfile()?)).write_all(bytes),
        }
    }

    /// The lines and their hash, if there are any.
    pub fn finish(self) -> io::Result<Option<(File, [u8; 32])>> {
        let Some(file) = self.file else { return Ok(None) };
        let mut file = file.into_inner()?;
        file.rewind().map(|()| Some((file, self.hasher.finalize().into())))
    }
}

/// The thread ends with the stream, or with the first failure to read it.
pub fn read(
    stream: impl Read + Send + 'static,
    vocabulary: Vocabulary,
) -> (Receiver<Chunk>, JoinHandle<(Spool, io::Result<()>)>) {
    let (sender, receiver) = sync_channel(1);
    let thread = std::thread::spawn(move || {
        let (mut spool, mut chunk) = (Spool::default(), Chunk::new());
        let stream = BufReader::with_capacity(CHUNK_BYTES, stream);
        let ended = send_all(stream, &vocabulary, &sender, &mut chunk, &mut spool);
        sender.send(chunk).ok();
        (spool, ended)
    });
    (receiver, thread)
}

fn send_all(
    mut stream: BufReader<impl Read>,
    vocabulary: &Vocabulary,
    sender: &SyncSender<Chunk>,
    chunk: &mut Chunk,
    spool: &mut Spool,
) -> io::Result<()> {
    let mut bytes = Vec::new();
    for number in 1.. {
        // The next line may be long in coming, and those before it should not wait for it.
        let may_wait = !stream.buffer().contains(&b'\n');
        if may_wait && !chunk.is_empty() && sender.send(std::mem::take(chunk)).is_err() {
            break;
        }
        let mut is_cut = next(&mut stream, &mut bytes)?;
        if bytes.is_empty() {
            break;
        }
        // Files that were joined keep their byte order marks.
        let read = match str::from_utf8(&bytes).map(|it| it.trim_start_matches('\u{feff}').trim()) {
            _ if is_cut => Err(format!("is longer than the limit of {} MiB", LINE_BYTES >> 20)),
            Err(_) => Err("is not valid UTF-8".into()),
            Ok("") => continue,
            Ok(text) => Observed::read(text, vocabulary),
        };
        match read {
            Ok(observed) => chunk.push((number, IngestLine::Good(Box::new(observed)))),
            Err(reason) => {
                let digest = Sha256::digest(bytes.trim_ascii()).into();
                chunk.push((number, IngestLine::Bad { digest, reason }));
                spool.keep(&bytes)?;
                while is_cut {
                    is_cut = next(&mut stream, &mut bytes)?;
                    spool.keep(&bytes)?;
                }
                if !bytes.ends_with(b"\n") {
                    spool.keep(b"\n")?;
                }
            }
        }
    }
    Ok(())
}

/// Reads a line, or as much of it as the limit allows, and says whether more of it is left.
fn next(stream: &mut impl BufRead, bytes: &mut Vec<u8>) -> io::Result<bool> {
    bytes.clear();
    stream.take(LINE_BYTES as u64 + 1).read_until(b'\n', bytes)?;
    Ok(bytes.len() > LINE_BYTES && !bytes.ends_with(b"\n"))
}
