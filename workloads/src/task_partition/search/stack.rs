//! Partial solutions in a worker's local store.

use super::fused::copy;
use super::layout::Partial;
use super::lengths::Lengths;
use cellsim_core::program::*;
use cellsim_inline::inlined;

pub(super) struct Stack<'a, C: Cpu> {
    pub bottom: Scalar<'a, C>,
    pub top: Scalar<'a, C>,
    pub entry_bytes: Scalar<'a, C>,
}

/// One side of a branching.
pub(super) struct Child<'a, C: Cpu> {
    pub decision: u32,
    pub bounds: Lengths<'a, C>,
    pub depth: Scalar<'a, C>,
}

#[inlined]
impl<'a, C: Cpu> Stack<'a, C> {
    pub fn new(bottom: Scalar<'a, C>, entry_bytes: Scalar<'a, C>) -> Self {
        Stack { bottom, top: bottom, entry_bytes }
    }

    /// Pushes a copy, and returns its address.
    pub fn push(&mut self, entry: Scalar<'a, C>) -> Scalar<'a, C> {
        let pushed = self.top;
        copy(pushed, entry, self.entry_bytes);
        self.top += self.entry_bytes;
        pushed
    }

    /// Pushes `parent` with one more edge decided.
    #[inline(never)]
    pub fn push_child(
        &mut self,
        parent: Record<'a, C, Partial>,
        edge: Scalar<'a, C>,
        child: &Child<'a, C>,
    ) {
        let _call = edge.cpu().call();
        let pushed = Partial::at(self.push(parent.start()));
        pushed.set(Partial::BOUNDS, child.bounds.0);
        pushed.set(Partial::DEPTH, child.depth);
        decide(pushed, edge, child.decision);
    }
}

#[inlined]
pub(super) fn decide<'a, C: Cpu>(
    entry: Record<'a, C, Partial>,
    edge: Scalar<'a, C>,
    decision: u32,
) {
    (entry.start() + edge).store_byte(Partial::DECISIONS.offset() as i32, decision);
}
