//! A simulated program's mistakes.

use crate::{CoreId, Cycle, Site};
use serde::{Deserialize, Serialize};

/// The rule that a program broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FaultKind {
    /// A DMA size that the MFC does not accept.
    DmaSize,
    /// A misaligned DMA address.
    DmaAlignment,
    /// A tag above 31.
    DmaTag,
    /// An unknown or misused MFC command.
    DmaCommand,
    /// An access to bytes that a transfer may still be moving.
    DmaRace,
    /// An address where there is no memory.
    Address,
    /// The program's data does not fit the local store.
    LocalStoreOverflow,
    /// The stack grew into code or data.
    StackOverflow,
    /// The program's data does not fit main memory.
    OutOfMemory,
    /// A write to a full inbound mailbox lost a word.
    MailboxOverwrite,
    /// A quadword load or store dropped the low bits of its address.
    UnalignedAccess,
    /// A word that is no instruction of this machine.
    InvalidInstruction,
    /// A channel used in the wrong direction.
    InvalidChannel,
    /// A halt instruction whose condition held.
    Halt,
    /// A call to the host that could not be served.
    HostCall,
    /// The program reported a failure of its own.
    Program,
    /// Something that this back end or host cannot do.
    Unsupported,
    /// Every core that is left waits for another.
    Deadlock,
    /// The run reached its cycle limit.
    CycleLimit,
    /// A [`Probe`](crate::exec::Probe) stopped the run.
    Paused,
    /// A register was read before anything had written it.
    UnwrittenRegister,
    /// An instruction ran after a store had changed it, with no `sync` in between.
    OverwrittenCode,
    /// Two threads of the PPE wrote the same bytes, and nothing ordered them.
    DataRace,
    /// A system call that is not served.
    SystemCall,
}

/// A mistake that ended a run or, as a warning, did not.
#[derive(Clone, Debug, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Fault {
    /// The broken rule.
    pub kind: FaultKind,
    /// The core, cycle, source line, values and remedy, in words.
    pub message: String,
    /// The guilty core, if there is just one.
    pub core: Option<CoreId>,
    #[serde(skip)]
    cause: Option<Box<str>>,
    #[serde(skip)]
    operands: Box<[u32]>,
    /// The effective address of a command that was refused.
    #[serde(skip)]
    pub(crate) remote: Option<u64>,
}

/// Compares what a trace stores.
impl PartialEq for Fault {
    fn eq(&self, other: &Fault) -> bool {
        (self.kind, &self.message, self.core) == (other.kind, &other.message, other.core)
    }
}

impl Fault {
    /// A fault of the run as a whole.
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        let (core, cause, operands, remote) = Default::default();
        Fault { kind, message: message.into(), core, cause, operands, remote }
    }

    /// The message without the core, the cycle and the source line. A fault that was read from a
    /// trace gives its whole message.
    pub fn cause(&self) -> &str {
        self.cause.as_deref().unwrap_or(&self.message)
    }

    /// The values that a program gave to [`Cpu::fail_with`](crate::program::Cpu::fail_with). A
    /// trace does not store them.
    pub fn operands(&self) -> &[u32] {
        &self.operands
    }

    pub(crate) fn with_operands(self, operands: impl Iterator<Item = u32>) -> Fault {
        Fault { operands: operands.collect(), ..self }
    }

    /// Names the guilty core of a message that says who and when by itself.
    pub(crate) fn of_core(self, core: CoreId) -> Fault {
        Fault { core: Some(core), ..self }
    }

    /// Says who made the mistake, when and where.
    pub(crate) fn placed(self, core: CoreId, at: Option<Cycle>, site: &Site) -> Fault {
        let when = at.map(|cycle| format!(", cycle {cycle}")).unwrap_or_default();
        let message = format!("{core}{when}, {site}: {}", self.message);
        Fault { message, core: Some(core), cause: Some(self.message.into()), ..self }
    }
}
