//! A program that stays alive, and answers each line that it reads with a line that has the same id.

use super::process::{Finished, MOST_OUTPUT, Process, ProcessGroup, STDERR_KEPT, Unfinished};
use serde_json::{Map, Value};
use std::pin::pin;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};

/// How long it has to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Resident {
    child: Child,
    /// It is here only between samples. Dropping it tells the program that there are no more.
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    errors: ChildStderr,
    group: Option<ProcessGroup>,
}

/// How a program failed to answer. That process is not asked again.
pub enum Unanswered {
    Ended(Finished),
    Unfinished(Unfinished),
}

/// The processes that wait for a sample, each with the variables that it was started with.
#[derive(Default)]
pub struct Residents(Mutex<Vec<(String, Resident)>>);

impl Residents {
    /// Has a waiting process of the same environment answer `request`, or else a new one.
    pub async fn ask(
        &self,
        process: &Process<'_>,
        request: Map<String, Value>,
    ) -> Result<Map<String, Value>, Unanswered> {
        let waiting =
            self.take(process.environment).and_then(|mut it| (!it.has_ended()).then_some(it));
        let mut resident =
            waiting.map_or_else(|| Resident::start(process), Ok).map_err(Unanswered::Unfinished)?;
        let answer = resident.ask(request, process.timeout).await?;
        self.waiting().push((format!("{:?}", process.environment), resident));
        Ok(answer)
    }

    pub fn take(&self, environment: &[(&str, &str)]) -> Option<Resident> {
        let (mut waiting, environment) = (self.waiting(), format!("{environment:?}"));
        let at = waiting.iter().position(|it| it.0 == environment)?;
        Some(waiting.remove(at).1)
    }

    fn waiting(&self) -> MutexGuard<'_, Vec<(String, Resident)>> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl Resident {
    fn start(process: &Process) -> Result<Resident, Unfinished> {
        let mut child =
            process.command().and_then(|mut it| it.spawn()).map_err(Unfinished::CannotStart)?;
        let piped = "all three streams are piped";
        Ok(Resident {
            group: Some(ProcessGroup(child.id())),
            input: child.stdin.take(),
            output: BufReader::new(child.stdout.take().expect(piped)),
            errors: child.stderr.take().expect(piped),
            child,
        })
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Sends `request` under a new id, and gives the other fields of the answer.
    async fn ask(
        &mut self,
        mut request: Map<String, Value>,
        timeout: Duration,
    ) -> Result<Map<String, Value>, Unanswered> {
        let id = format!("{:016x}", fastrand::u64(..));
        request.insert("id".into(), id.clone().into());
        let line = format!("{}\n", Value::Object(request));
        let timed = tokio::time::timeout(timeout, self.exchange(&line, &id)).await;
        timed.unwrap_or(Err(Unanswered::Unfinished(Unfinished::TimedOut(timeout))))
    }

    async fn exchange(&mut self, line: &str, id: &str) -> Result<Map<String, Value>, Unanswered> {
        let Resident { child, output, errors, group, .. } = self;
        let mut input = self.input.take().expect("one that failed is not asked again");
        let (mut complaints, mut status) = (Vec::new(), None);
        let answer = {
            let mut exchanged = pin!(async {
                // If it does not read its input, how it ends says more.
                let fed = async { input.write_all(line.as_bytes()).await.or(Ok(())) };
                tokio::try_join!(fed, answer_to(id, output)).map(|((), answer)| answer)
            });
            let mut drained = pin!(keep_tail(errors, &mut complaints));
            let (mut answer, mut is_drained) = (None, false);
            loop {
                tokio::select! {
                    read = &mut exchanged, if answer.is_none() => answer = Some(read.map_err(Unanswered::Unfinished)?),
                    () = &mut drained, if !is_drained => is_drained = true,
                    ended = child.wait(), if status.is_none() => {
                        status = Some(ended.map_err(|cause| Unanswered::Unfinished(Unfinished::Lost(cause)))?);
                        // A child that it left running would keep the pipes open.
                        *group = None;
                    }
                }
                match (&mut answer, status) {
                    (Some(Some(fields)), _) => break Ok(std::mem::take(fields)),
                    (Some(None), Some(status)) if is_drained => break Err(status),
                    _ => {}
                }
            }
        };
        self.input = answer.is_ok().then_some(input);
        let stderr = String::from_utf8_lossy(&complaints).into();
        answer.map_err(|status| Unanswered::Ended(Finished { status, stdout: Vec::new(), stderr }))
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        let (was_idle, since) = (self.input.take().is_some(), Instant::now());
        while was_idle && !self.has_ended() && since.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

/// Reads up to the answer, past all else that is printed. `None` where the output ends first.
async fn answer_to(
    id: &str,
    output: &mut BufReader<ChildStdout>,
) -> Result<Option<Map<String, Value>>, Unfinished> {
    loop {
        let mut line = Vec::new();
        (&mut *output)
            .take(MOST_OUTPUT + 1)
            .read_until(b'\n', &mut line)
            .await
            .map_err(Unfinished::Lost)?;
        if line.len() as u64 > MOST_OUTPUT {
            return Err(Unfinished::TooMuchOutput);
        }
        let answer = answer_in(&String::from_utf8_lossy(&line), id);
        if answer.is_some() || line.is_empty() {
            return Ok(answer);
        }
    }
}

/// Stray output with no line break may stand before or after the answer. A log of the request has the id too.
fn answer_in(line: &str, id: &str) -> Option<Map<String, Value>> {
    const MOST_STARTS: usize = 64;
    let before_id = &line[..line.rfind(id)?];
    before_id.match_indices('{').take(MOST_STARTS).find_map(|(at, _)| {
        let mut objects = serde_json::Deserializer::from_str(&line[at..]).into_iter();
        let mut fields: Map<String, Value> = objects.next()?.ok()?;
        // An `extra` of the carrier may put a `text` in the request, which alone has `messages`.
        let is_reply = ["text", "tool_calls"].iter().any(|it| fields.contains_key(*it))
            && !fields.contains_key("messages");
        (fields.remove("id")? == id && is_reply).then_some(fields)
    })
}

/// A full pipe would stop the program.
async fn keep_tail(errors: &mut ChildStderr, tail: &mut Vec<u8>) {
    let mut piece = [0; STDERR_KEPT];
    while let Ok(length @ 1..) = errors.read(&mut piece).await {
        tail.extend(&piece[..length]);
        tail.drain(..tail.len().saturating_sub(STDERR_KEPT));
    }
}

#[cfg(test)]
mod tests {
    use super::answer_in;

    #[test]
    fn only_a_reply_with_the_id_is_the_answer() {
        for line in [
            r#"{"id": "a1", "text": "yes"}"#,
            "\u{feff}{\"text\": \"yes\", \"id\": \"a1\"}\r\n",
            r#"50% {done} {"id": "a1"}{"id": "a1", "text": "yes"} more"#,
        ] {
            assert_eq!(answer_in(line, "a1").unwrap()["text"], "yes", "{line}");
        }
        for line in [
            "yes",
            r#"{"text": "a1"}"#,
            r#"{"id": "a0", "text": "a1"}"#,
            r#"got {"format": 1, "input": "x", "id": "a1"}"#,
            r#"{"id": "a1", "text": "cut"#,
        ] {
            assert_eq!(answer_in(line, "a1"), None, "{line}");
        }
    }
}
