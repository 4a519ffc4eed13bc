//! What a paused process shows, and what its threads are doing.

use super::program::Executable;
use super::records::Wait;
use super::state::Linux;
use crate::isa::ppc::Registers;
use crate::machine::request::RollCall;
use crate::site::Symbols;
use crate::{Cycle, EffAddr, LsAddr, ThreadId};
use std::sync::Arc;

/// A thread of a PowerPC program, at one moment.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct ThreadView {
    /// Which.
    pub id: ThreadId,
    /// Its registers.
    pub registers: Registers,
    /// The instructions that it has run.
    pub instructions: u64,
    /// Each call that has not returned, outermost first, with the stack pointer at it.
    pub calls: Vec<(EffAddr, EffAddr)>,
    /// How many there are in all.
    pub call_depth: u64,
    /// Such as "runs" or "waits for spe2 to stop".
    pub doing: String,
}

/// A process that has ended, or that a fault has cut short.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessEnd {
    /// Its exit status, if it got there.
    pub exit: Option<i32>,
    /// What it and its SPU programs printed.
    pub stdout: Vec<u8>,
    /// What they printed to standard error.
    pub stderr: Vec<u8>,
}

/// A look at the process of a [`Session`](crate::Session).
#[derive(Clone, Copy)]
pub struct ProcessView<'a>(pub(crate) &'a Linux);

impl ProcessView<'_> {
    /// Its exit status, once it has one.
    pub fn exit(&self) -> Option<i32> {
        self.0.exit
    }

    /// What it has printed to standard output, from byte `from` on.
    pub fn stdout_since(&self, from: usize) -> Vec<u8> {
        self.0.printed[0].since(from)
    }

    /// The same for standard error.
    pub fn stderr_since(&self, from: usize) -> Vec<u8> {
        self.0.printed[1].since(from)
    }

    /// The cycles that the PPE has used, leaving out a wait that is not over.
    pub fn cycle(&self) -> Cycle {
        self.0.now()
    }

    /// The thread that last made a system call or a mistake.
    pub fn last_thread(&self) -> ThreadId {
        self.0.current
    }

    /// Whether it has mapped an address.
    pub fn is_mapped(&self, address: EffAddr) -> bool {
        self.0.regions.at(address.0).is_some_and(|(_, rights)| rights.0 != 0)
    }

    /// The threads that have not ended.
    pub fn threads(&self) -> Vec<ThreadView> {
        let view = |(id, doing): (ThreadId, Doing)| {
            let (context, address) = (self.0.context_of(id)?, |at: u32| EffAddr(at.into()));
            Some(ThreadView {
                id,
                registers: context.registers.clone(),
                instructions: context.instructions,
                calls: context
                    .calls
                    .iter()
                    .map(|call| (address(call.pc), address(call.stack)))
                    .collect(),
                call_depth: context.calls.len() as u64,
                doing: doing.describe(&self.0.process.executable),
            })
        };
        self.0.doings().filter_map(view).collect()
    }

    pub(crate) fn end(&self) -> ProcessEnd {
        ProcessEnd { exit: self.exit(), stdout: self.stdout_since(0), stderr: self.stderr_since(0) }
    }
}

/// A thread's wait, with the SPEs that it concerns.
struct Doing {
    wait: Option<Wait>,
    spes: Vec<String>,
    spe_count: usize,
}

impl Doing {
    fn describe(&self, program: &Executable) -> String {
        let (spes, name) =
            (self.spes.join(", "), |address: u32| program.name_data(LsAddr(address)));
        match &self.wait {
            None | Some(Wait::Ended) => "runs".into(),
            Some(Wait::Sleep) => "sleeps".into(),
            Some(Wait::Futex(address)) => match name(*address as u32) {
                Some(name) => format!(
                    "waits for another thread, at `{}`",
                    name.split('+').next().unwrap_or(&name)
                ),
                None => "waits for another thread".into(),
            },
            Some(Wait::Stop(..)) => format!("waits for {spes} to stop"),
            Some(Wait::FreeSpe) => format!(
                "waits for an SPE, as all {} are running or mapped; if its context must run beside theirs, \
                 use a machine with more, such as --machine qs20 or --set spe.per_chip=N",
                self.spe_count
            ),
            Some(Wait::Events(_, wanted)) => {
                let bits = wanted.iter().fold(0, |all, (_, bits)| all | bits);
                let kinds = [
                    (1, "outbound mail"),
                    (2, "interrupt mail"),
                    (4, "room for inbound mail"),
                    (56, "proxy DMA"),
                    (64, "a stop"),
                ];
                let kinds: Vec<_> =
                    kinds.iter().filter(|kind| bits & kind.0 != 0).map(|kind| kind.1).collect();
                format!("waits for {} at {spes}", kinds.join(" or "))
            }
            Some(Wait::Spin(spin)) if spin.contexts.is_some() => {
                format!("polls the status of {spes}")
            }
            Some(Wait::Spin(spin)) => {
                let names: Vec<_> =
                    spin.memory.iter().filter_map(|(bytes, _)| name(bytes.start)).collect();
                match (&names[..], spin.memory.is_empty()) {
                    (_, true) => "is in a loop that looks at nothing; if it waits for a flag, declare that volatile".into(),
                    ([], _) => "polls memory that has not changed".into(),
                    _ => format!("polls memory that has not changed ({})", names.join(", ")),
                }
            }
        }
    }
}

impl Linux {
    fn doings(&self) -> impl Iterator<Item = (ThreadId, Doing)> {
        let place = |id| match self.contexts.get(id).and_then(|context| context.spe) {
            Some(spe) => spe.to_string(),
            None => "a context that has no SPE".into(),
        };
        self.thread_ids().zip(&self.threads).filter_map(move |(id, thread)| {
            let mut spes: Vec<String> = match &thread.wait {
                Some(Wait::Ended) => return None,
                Some(Wait::Stop(context, _)) => vec![place(context)],
                Some(Wait::Events(_, wanted)) => wanted.iter().map(|(id, _)| place(id)).collect(),
                Some(Wait::Spin(spin)) if spin.spes.is_empty() => {
                    vec!["a context that has no SPE".into()]
                }
                Some(Wait::Spin(spin)) => {
                    spin.spes.iter().map(|(spe, _)| spe.to_string()).collect()
                }
                _ => Vec::new(),
            };
            spes.dedup();
            Some((id, Doing { wait: thread.wait.clone(), spes, spe_count: self.spes.len() }))
        })
    }

    /// It is put into words only if the run ends in a deadlock, or at its limit.
    pub(super) fn roll_call(&self) -> RollCall {
        let threads: Vec<_> =
            self.doings().map(|(id, doing)| (id, self.site_of(id), doing)).collect();
        let program = Arc::clone(&self.process.executable);
        Arc::new(move || {
            let line = |(id, site, doing): &(_, _, Doing)| {
                format!("\n  ppe, {id} at {site}, {}", doing.describe(&program))
            };
            threads.iter().map(line).collect()
        })
    }
}
