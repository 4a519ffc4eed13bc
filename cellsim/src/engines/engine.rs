//! What the scheduler needs of anything that executes.

use super::code::probe::View;
use super::outbox::Outbox;
use super::ppe::code::Context;
use crate::check::stamps::Stamps;
use crate::isa::ppc::Registers;
use crate::local_store::LocalStore;
use crate::machine::request::Reply;
use crate::{Cycle, EffAddr, LsAddr, ThreadId};

/// A look at machine code before its instructions.
pub(crate) struct Watch<'a> {
    /// Before which; all, if there is no list.
    pub addresses: Option<&'a [LsAddr]>,
    /// Returns whether to stop there.
    pub stops: &'a mut dyn FnMut(&View) -> bool,
    /// Whether no core may get ahead of another, which is slow.
    pub in_order: bool,
}

/// A thread of a PowerPC program, just before an instruction.
#[non_exhaustive]
pub struct PpeView<'a> {
    /// Which.
    pub thread: ThreadId,
    /// The PPE's clock.
    pub cycle: Cycle,
    /// Its registers.
    pub registers: &'a Registers,
    /// The instructions that it has run.
    pub instructions: u64,
    /// How many of its calls have not returned.
    pub call_depth: u64,
}

impl PpeView<'_> {
    pub(crate) fn of(context: &Context, cycle: Cycle) -> PpeView<'_> {
        let Context { thread, ref registers, instructions, .. } = *context;
        PpeView { thread, cycle, registers, instructions, call_depth: context.calls.len() as u64 }
    }
}

/// The same for PowerPC code.
pub(crate) struct PpeWatch<'a> {
    pub addresses: Option<&'a [EffAddr]>,
    pub stops: &'a mut dyn FnMut(&PpeView) -> bool,
}

/// How far an engine may go.
pub(crate) struct Bounds<'a> {
    pub until: Cycle,
    pub watch: Option<Watch<'a>>,
    pub ppe: Option<PpeWatch<'a>>,
}

impl Bounds<'_> {
    pub const NONE: Self = Bounds { until: Cycle(u64::MAX), watch: None, ppe: None };
}

/// Why an engine gave the thread back.
pub(crate) enum Yield {
    /// It needs the kernel's reply. A stop and a fault are requests too, which get none.
    Waiting,
    /// It stands at `clock`, and its further requests lie after `past`. The kernel learns nothing
    /// else, or where a user stops would change what the program sees.
    Paused { clock: Cycle, past: Cycle, by_watch: bool },
}

pub(crate) trait Engine {
    /// Runs on. There is a reply at the start and after each wait, and none after a pause.
    fn run(&mut self, reply: Option<Reply>, bounds: &mut Bounds) -> Yield;

    fn outbox(&self) -> &Outbox;

    fn store(&self) -> Option<(&LocalStore, &Stamps)> {
        None
    }
}
