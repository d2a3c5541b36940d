//! `roledrift capture`

use super::transcript::Transcriber;
use crate::carrier::Secrets;
use crate::carrier::through::{AnsweredCall, LoopbackServer, Meter, Relay, why_no_call};
use crate::command::spending::Spending;
use crate::command::{Context, note};
use crate::error::{Error, Result};
use crate::gate::plural;
use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    /// The HTTP carrier that the program's model calls go to
    #[arg(long, value_name = "CARRIER")]
    through: String,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", last = true, required = true)]
    program: Vec<OsString>,
}

pub fn run(args: &Args, cx: &Context, output: Option<&Path>) -> Result<()> {
    let path = output.ok_or_else(|| {
        Error::input("`capture` needs a file, since the program has the terminal")
            .remedy("add --output calls.jsonl")
    })?;
    let project = cx.open_project()?;
    let relay = Relay::open(project.carrier(&args.through)?, None)?;
    let log = CallLog::open(path, relay.secrets()).map_err(|cause| Error::writing(path, cause))?;
    let name = args.program[0].display();
    let (status, traffic) = Spending::NOTHING.run(&project, async |_| {
        let mut server = LoopbackServer::open().await.map_err(|cause| {
            Error::unfinished(format!("cannot listen on the loopback interface: {cause}"))
        })?;
        let mut command = tokio::process::Command::new(&args.program[0]);
        command.args(&args.program[1..]).envs(relay.environment(&server)).kill_on_drop(true);
        let (status, traffic) = relay.serve(&mut server, &log, command.status()).await;
        let status =
            status.map_err(|cause| Error::input(format!("`{name}` cannot be started: {cause}")))?;
        Ok((status, traffic))
    })?;

    let lines = log.state.into_inner().written.map_err(|cause| Error::writing(path, cause))?;
    if lines > 0 {
        let (calls, path) = (plural(lines, "call"), path.display());
        note(&format!(
            "wrote {calls} to {path}. They may hold personal data: read them before you commit them"
        ));
    }
    if let Some(fault) = traffic.fault() {
        let error = Error::unfinished(format!(
            "a call through carrier `{}` failed: {}",
            args.through, fault.message
        ));
        return Err(Error { remedy: fault.remedy.clone(), ..error });
    }
    let ended = if status.success() { String::new() } else { format!(" ended with {status}") };
    if traffic.begun == 0 {
        let and = if status.success() { "" } else { ", and" };
        return Err(Error::unfinished(format!(
            "`{name}`{ended}{and} made no model call through roledrift"
        ))
        .remedy(why_no_call(relay.api(), traffic.wrong_keys)));
    }
    status.success().then_some(()).ok_or_else(|| Error::unfinished(format!("`{name}`{ended}")))
}

/// Writes each call as it is answered, so that an interrupted run keeps what was paid for.
struct CallLog<'a> {
    of_carrier: &'a Secrets,
    of_environment: Secrets,
    state: RefCell<CallLogState>,
}

struct CallLogState {
    file: File,
    transcriber: Transcriber,
    /// How many lines, until a write fails.
    written: io::Result<usize>,
}

impl<'a> CallLog<'a> {
    /// An earlier capture stays until there is a call to replace it with.
    fn open(path: &Path, of_carrier: &'a Secrets) -> io::Result<Self> {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let file = File::options().create(true).write(true).truncate(false).open(path)?;
        let state = CallLogState { file, transcriber: Transcriber::default(), written: Ok(0) };
        Ok(CallLog { of_carrier, of_environment: Secrets::of_environment(), state: state.into() })
    }
}

impl Meter for CallLog<'_> {
    fn answered(&self, call: &AnsweredCall) {
        let state = &mut *self.state.borrow_mut();
        let (&Ok(lines), Some(mut line)) = (&state.written, state.transcriber.line(call)) else {
            return;
        };
        self.of_carrier.scrub_value(&mut line);
        self.of_environment.scrub_value(&mut line);
        if lines == 0 {
            // It fails for a pipe, which has nothing to replace.
            let _ = state.file.set_len(0);
        }
        state.written = state.file.write_all(format!("{line}\n").as_bytes()).map(|()| lines + 1);
    }

    fn outlasts_faults(&self) -> bool {
        true
    }
}
