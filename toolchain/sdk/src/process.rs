//! Runs other programs, within limits.

use rayon::prelude::*;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// More messages than this are dropped.
const MAX_MESSAGE_BYTES: u64 = 64 << 10;

/// How a program ended.
pub enum Ending {
    /// By itself, or by a signal from elsewhere.
    Status(ExitStatus),
    /// It was stopped for writing too much.
    TooLarge,
    /// It was stopped for taking too long.
    TooSlow,
}

/// What a program left.
pub struct Ran {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub output: Vec<u8>,
    /// The start of its standard error.
    pub messages: String,
}

impl Ran {
    /// Its exit code, if it came to one.
    pub fn code(&self) -> Option<i32> {
        if let Ending::Status(status) = self.ending { status.code() } else { None }
    }
}

fn read_messages(mut pipe: impl Read) -> String {
    let mut kept = Vec::new();
    let _ = pipe.by_ref().take(MAX_MESSAGE_BYTES).read_to_end(&mut kept);
    if io::copy(&mut pipe, &mut io::sink()).is_ok_and(|dropped| dropped > 0) {
        kept.truncate(kept.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        kept.extend(b"Further messages are left out.\n");
    }
    String::from_utf8_lossy(&kept).into()
}

/// Gives `command` its input, and waits until it ends or passes a limit.
pub fn run(command: &mut Command, input: &[u8], max_bytes: u64, time: Duration) -> io::Result<Ran> {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (Some(mut stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    std::thread::scope(|scope| {
        let (sender, receiver) = channel();
        scope.spawn(move || stdin.write_all(input));
        let messages = scope.spawn(|| read_messages(stderr));
        scope.spawn(move || {
            let mut output = Vec::new();
            let _ = stdout.take(max_bytes + 1).read_to_end(&mut output);
            sender.send(output)
        });
        let (stopped, output) = match receiver.recv_timeout(time) {
            Ok(output) if output.len() as u64 > max_bytes => (Some(Ending::TooLarge), Vec::new()),
            Err(RecvTimeoutError::Timeout) => (Some(Ending::TooSlow), Vec::new()),
            output => (None, output.unwrap_or_default()),
        };
        if stopped.is_some() {
            let _ = child.kill();
        }
        let ending = stopped.unwrap_or(Ending::Status(child.wait()?));
        Ok(Ran { ending, output, messages: messages.join().unwrap_or_default() })
    })
}

/// Limits the processor time and the memory of this process, and of each that it starts.
#[cfg(unix)]
pub fn limit_this_process(seconds: u32, bytes: u32) {
    let limits = [(libc::RLIMIT_CPU, seconds), (libc::RLIMIT_AS, bytes), (libc::RLIMIT_CORE, 0)];
    for (resource, most) in limits {
        let limit = libc::rlimit { rlim_cur: most.into(), rlim_max: most.into() };
        // SAFETY: the call only reads `limit`. It fails where the present limit is lower already.
        unsafe { libc::setrlimit(resource, &limit) };
    }
}

/// Here the caller's deadline is the only limit.
#[cfg(not(unix))]
pub fn limit_this_process(_seconds: u32, _bytes: u32) {}

/// Does `work` on each item, on all of the host's cores, and keeps their order.
pub(crate) fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    const STACK_BYTES: usize = 64 << 20;
    if let [only] = items {
        return vec![work(only)];
    }
    let each = || items.par_iter().with_max_len(1).map(&work).collect();
    match rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(each),
        // A student's build may have too little memory for threads.
        Err(_) => items.iter().map(&work).collect(),
    }
}
