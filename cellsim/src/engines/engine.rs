//! What the scheduler needs of anything that executes.

use super::code::probe::View;
use super::outbox::Outbox;
use crate::check::stamps::Stamps;
use crate::local_store::LocalStore;
use crate::machine::request::Reply;
use crate::{Cycle, LsAddr};

/// A look at machine code before its instructions.
pub(crate) struct Watch<'a> {
    /// Before which; all, if there is no list.
    pub addresses: Option<&'a [LsAddr]>,
    /// Returns whether to stop there.
    pub stops: &'a mut dyn FnMut(&View) -> bool,
    /// Whether no core may get ahead of another, which is slow.
    pub in_order: bool,
}

/// How far an engine may go.
pub(crate) struct Bounds<'a> {
    pub until: Cycle,
    pub watch: Option<Watch<'a>>,
}

impl Bounds<'_> {
    pub const NONE: Self = Bounds { until: Cycle(u64::MAX), watch: None };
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
