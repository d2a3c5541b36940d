//! Running a program of the user's: no shell, a time limit, and no child left behind.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

pub(super) const MOST_OUTPUT: u64 = 16 << 20;
pub(super) const STDERR_KEPT: usize = 4096;

pub struct Process<'a> {
    /// The program, then its arguments.
    pub arguments: &'a [String],
    pub folder: &'a Path,
    pub environment: &'a [(&'a str, &'a str)],
    pub timeout: Duration,
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// The last few kilobytes.
    pub stderr: String,
}

impl Finished {
    /// How a program failed, with its last words.
    pub fn complaint(&self) -> String {
        match self.stderr.trim().lines().last() {
            Some(last) => format!("ended with {}: {last}", self.status),
            None => format!("ended with {}", self.status),
        }
    }
}

#[derive(Debug)]
pub enum Unfinished {
    CannotStart(io::Error),
    TimedOut(Duration),
    TooMuchOutput,
    Lost(io::Error),
}

impl std::fmt::Display for Unfinished {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Unfinished::CannotStart(cause) => write!(f, "cannot be started: {cause}"),
            Unfinished::TimedOut(limit) => {
                write!(f, "was still running after {} s", limit.as_secs_f64())
            }
            Unfinished::TooMuchOutput => write!(f, "printed more than the limit of 16 MiB"),
            Unfinished::Lost(cause) => write!(f, "could not be read: {cause}"),
        }
    }
}

impl Process<'_> {
    pub async fn run(&self, stdin: &[u8]) -> Result<Finished, Unfinished> {
        let mut child =
            self.command().and_then(|mut it| it.spawn()).map_err(Unfinished::CannotStart)?;
        let group = ProcessGroup(child.id());
        let piped = "all three streams are piped";
        let mut input = child.stdin.take().expect(piped);
        let (output, errors) =
            (child.stdout.take().expect(piped), child.stderr.take().expect(piped));
        // A program need not read its input.
        let fed = async move { input.write_all(stdin).await.or(Ok(())) };
        let ended = async move {
            let status = child.wait().await.map_err(Unfinished::Lost);
            // A child that it left running would keep the pipes open.
            drop(group);
            status
        };
        let all = async { tokio::try_join!(fed, whole(output), tail(errors), ended) };
        let timed = tokio::time::timeout(self.timeout, all).await;
        let ((), stdout, stderr, status) =
            timed.map_err(|_| Unfinished::TimedOut(self.timeout))??;
        Ok(Finished { status, stdout, stderr })
    }

    pub(super) fn command(&self) -> io::Result<Command> {
        let (program, arguments) =
            self.arguments.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let folder = std::path::absolute(self.folder.join("."))?;
        // Systems differ on which folder a relative program is taken from.
        let is_path = Path::new(program).components().count() > 1;
        let mut command = Command::new(if is_path { folder.join(program) } else { program.into() });
        command.args(arguments).current_dir(folder).envs(self.environment.iter().copied());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        Ok(command)
    }
}

async fn whole(stream: impl AsyncRead + Unpin) -> Result<Vec<u8>, Unfinished> {
    let mut bytes = Vec::new();
    stream.take(MOST_OUTPUT + 1).read_to_end(&mut bytes).await.map_err(Unfinished::Lost)?;
    if bytes.len() as u64 > MOST_OUTPUT { Err(Unfinished::TooMuchOutput) } else { Ok(bytes) }
}

async fn tail(mut stream: impl AsyncRead + Unpin) -> Result<String, Unfinished> {
    let mut bytes = Vec::with_capacity(2 * STDERR_KEPT);
    while stream.read_buf(&mut bytes).await.map_err(Unfinished::Lost)? > 0 {
        bytes.drain(..bytes.len().saturating_sub(STDERR_KEPT));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The process group that a program leads. Dropping this ends all that is left of it.
pub(super) struct ProcessGroup(#[cfg_attr(not(unix), expect(dead_code))] pub Option<u32>);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
            // It fails only where the group is gone already.
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}
