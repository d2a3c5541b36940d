//! A user's file as text.

use super::limits;
use crate::error::{Error, Result};
use crate::role::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The file's text, less its byte order mark and with its line endings as they are.
/// `limit` counts bytes of UTF-8, so it is the same however the file was saved.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    let too_large = || {
        Error::in_file(path, format!("larger than the limit of {}", limits::in_words(limit)))
            .remedy("shorten it, or split it into several files")
    };
    let size = path.metadata().map_or(0, |file| file.len());
    // UTF-16 takes at most twice the bytes of UTF-8, after its mark.
    if size.saturating_sub(3) / 2 > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size.min(limit) as usize + 1);
    let mut reader = open(path)?.take(limit.saturating_add(1));
    reader.read_to_end(&mut bytes).map_err(|cause| unreadable(path, &cause))?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    check(&bytes, path, 1).map(str::to_owned)
}

/// What messages call stdin.
pub const STDIN: &str = "stdin";

/// All of stdin, as [`read`] gives a file.
pub fn read_stdin(limit: u64) -> Result<String> {
    let (name, mut bytes) = (Path::new(STDIN), Vec::new());
    let reader =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(io::stdin());
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(name, &cause))?;
    if bytes.len() as u64 > limit {
        return Err(Error::in_file(
            name,
            format!("larger than the limit of {}", limits::in_words(limit)),
        ));
    }
    check(&bytes, name, 1).map(str::to_owned)
}

/// Whether the file begins with UTF-8's byte order mark, which a rewrite should keep.
pub fn has_utf8_mark(path: &Path) -> Result<bool> {
    Ok(mark(path)? == Some(Encoding::Utf8))
}

/// The encoding that the file's byte order mark names.
pub fn mark(path: &Path) -> Result<Option<Encoding>> {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(3).read_to_end(&mut start));
    read.map_err(|cause| unreadable(path, &cause))?;
    let mut known = [Encoding::Utf8, Encoding::Utf16Le, Encoding::Utf16Be].into_iter();
    Ok(known.find(|encoding| start.starts_with(&encoding.encode("\u{feff}"))))
}

/// The file as a stream of what should be UTF-8. Each piece must still pass [`check`].
pub fn open(path: &Path) -> Result<impl Read + Send + use<>> {
    let file = File::open(path).map_err(|cause| unreadable(path, &cause))?;
    let bytes: Box<dyn Read + Send> = if is_gzip(path) {
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        Box::new(Unpacked::new(flate2::read::MultiGzDecoder::new(file), limits::expansion(size)))
    } else {
        Box::new(file)
    };
    Ok(decoded(bytes))
}

/// A stream less its byte order mark, and from UTF-16 if the mark says so.
pub fn decoded(bytes: impl Read + Send) -> impl Read + Send {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// The extension in lower case, looking past a `.gz`.
pub fn extension(path: &Path) -> Option<String> {
    let inner = path.file_stem().filter(|_| is_gzip(path)).and_then(|it| Path::new(it).extension());
    Some(inner.or(path.extension())?.to_str()?.to_lowercase())
}

/// A decompressor that fails once it has given more than its allowance.
pub struct Unpacked<R>(io::Take<R>);

impl<R: Read> Unpacked<R> {
    pub fn new(source: R, allowance: u64) -> Self {
        Unpacked(source.take(allowance + 1))
    }
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        match self.0.limit() {
            0 => Err(io::Error::other("it expands past the limit for its size")),
            _ => Ok(count),
        }
    }
}

/// `bytes`, which begin at `line` of `file`, as text.
pub fn check<'a>(bytes: &'a [u8], file: &Path, line: usize) -> Result<&'a str> {
    let fault = |offset: usize, message: &str| {
        Error::at(file, line + line_breaks(&bytes[..offset]), message)
            .remedy("save the file as UTF-8 (in Excel, as \"CSV UTF-8\")")
    };
    let text = str::from_utf8(bytes)
        .map_err(|cause| fault(cause.valid_up_to(), "this line is not valid UTF-8"))?;
    match text.find('\0') {
        Some(offset) => Err(fault(
            offset,
            "a NUL byte: the file is not text, or is UTF-16 without a byte order mark",
        )),
        None => Ok(text),
    }
}

/// How many lines end in `bytes`, by LF, CRLF or CR.
pub fn line_breaks(bytes: &[u8]) -> usize {
    let ends_line = |&(at, &byte): &(usize, &u8)| {
        byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
    };
    bytes.iter().enumerate().filter(ends_line).count()
}

pub fn unreadable(path: &Path, cause: &io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::NotFound => Error::in_file(path, "no such file").remedy("check the path"),
        _ => Error::in_file(path, format!("cannot be read: {cause}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(bytes: &[u8], limit: u64) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read(file.path(), limit)
    }

    #[test]
    fn marks_go_and_line_endings_stay() {
        for bytes in
            [&b"\xEF\xBB\xBF\xC3\xA9\r\n"[..], b"\xFF\xFE\xE9\0\r\0\n\0", b"\xFE\xFF\0\xE9\0\r\0\n"]
        {
            assert_eq!(text(bytes, 4).unwrap(), "é\r\n");
            assert!(text(bytes, 3).unwrap_err().message.contains("limit of 3 bytes"));
        }
    }

    #[test]
    fn bytes_that_are_not_text_are_refused_by_line() {
        for bytes in [&b"a\r\ncaf\xE9"[..], b"\xEF\xBB\xBFa\ncaf\xE9"] {
            assert!(text(bytes, 99).unwrap_err().message.contains(":2: this line is not valid"));
        }
        assert!(text(b"a\0b\0", 99).unwrap_err().message.contains("UTF-16"));
    }
}
