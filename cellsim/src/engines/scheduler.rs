//! Gives the engines their turns on host threads.
//!
//! An engine stays on the thread that created it. A Rust program therefore need not be `Send`,
//! which is what lets a register refer to its core and have operators.

use super::engine::{Bounds, Engine, Yield};
use super::outbox::Outbox;
use super::shared::SharedKernel;
use crate::check::stamps::Stamps;
use crate::local_store::LocalStore;
use crate::machine::kernel::Kernel;
use crate::machine::request::{Reply, Stores};
use crate::{CoreId, Cycle, SpeId};
use parking_lot::MutexGuard;
use std::cell::RefCell;
use std::sync::Arc;

/// Why [`Scheduler::run`] returned.
pub(crate) enum Halt {
    Ended,
    AtBound,
    Watched(CoreId, Cycle),
    /// The PPE, which called, may go on.
    Replied(Reply),
}

/// Where the PPE's engine is.
pub(crate) enum PpeIs<'a> {
    Here(&'a mut dyn Engine),
    OnAnotherThread,
    /// It waits further up this thread's stack, having sent this.
    Calling(&'a Outbox),
}

/// The SPEs of one host thread.
pub(crate) struct Scheduler<E> {
    pub shared: Arc<SharedKernel>,
    pub spes: RefCell<Vec<E>>,
}

impl<E: Engine> Stores for Vec<E> {
    fn of(&self, spe: SpeId) -> Option<(&LocalStore, &Stamps)> {
        self.get(spe.index()).filter(|own| own.outbox().core == CoreId::Spe(spe))?.store()
    }
}

impl<E: Engine> Scheduler<E> {
    /// Always gives the turn to the core whose clock is furthest behind.
    pub fn run(&self, mut ppe: PpeIs, mut bounds: Bounds) -> Halt {
        let (shared, mut until) = (&self.shared, bounds.until);
        let mut kernel = shared.lock();
        if let PpeIs::Calling(outbox) = ppe {
            outbox.flush(&mut kernel);
        }
        loop {
            shared.advance(&mut kernel, until, &*self.spes.borrow());
            if kernel.has_ended() {
                (until, bounds) = (Bounds::NONE.until, Bounds::NONE);
            }
            let (place, next) = loop {
                if kernel.has_concluded() {
                    return Halt::Ended;
                }
                let ppe_ready = kernel.ready_at(CoreId::Ppe);
                if let (PpeIs::Calling(_), Some(_)) = (&ppe, ppe_ready) {
                    return Halt::Replied(kernel.take_turn(CoreId::Ppe).unwrap_or_default());
                }
                let ppe_ready = ppe_ready.filter(|_| matches!(ppe, PpeIs::Here(_)));
                match self.earliest(&kernel, ppe_ready) {
                    [Some((at, place)), next] if at < until => break (place, next),
                    _ if shared.is_private() => return Halt::AtBound,
                    _ => {
                        kernel = shared.await_change(kernel);
                        shared.advance(&mut kernel, until, &*self.spes.borrow());
                    }
                }
            };
            if bounds.watch.as_ref().is_some_and(|watch| watch.in_order) {
                let others = next.map(|(at, _)| Cycle(at.0 + 1)).into_iter();
                bounds.until = others.chain(kernel.next_job_at()).fold(until, Cycle::min);
            }
            let watched;
            (kernel, watched) = match (place, &mut ppe) {
                (Some(index), _) => take_turn(
                    shared,
                    kernel,
                    &mut self.spes.borrow_mut()[index],
                    &mut bounds,
                    until,
                ),
                (None, PpeIs::Here(engine)) => {
                    take_turn(shared, kernel, *engine, &mut bounds, until)
                }
                (None, _) => (kernel, None),
            };
            if let Some((core, at)) = watched {
                kernel.advance(at, &*self.spes.borrow());
                return Halt::Watched(core, at);
            }
        }
    }

    /// The two engines that are furthest behind, each with its clock and its index among the SPEs.
    fn earliest(&self, kernel: &Kernel, ppe: Option<Cycle>) -> [Option<(Cycle, Option<usize>)>; 2] {
        let mut first_two = [ppe.map(|at| (at, None)), None];
        for (index, engine) in self.spes.borrow().iter().enumerate() {
            let Some(at) = kernel.ready_at(engine.outbox().core) else { continue };
            let is_before = |place: usize| first_two[place].is_none_or(|(other, _)| at < other);
            match [is_before(0), is_before(1)] {
                [true, _] => first_two = [Some((at, Some(index))), first_two[0]],
                [_, true] => first_two[1] = Some((at, Some(index))),
                _ => {}
            }
        }
        first_two
    }
}

/// Lets go of the kernel meanwhile. Also returns where a watch stopped the engine, if one did.
fn take_turn<'k>(
    shared: &'k SharedKernel,
    mut kernel: MutexGuard<'k, Kernel>,
    engine: &mut dyn Engine,
    bounds: &mut Bounds,
    until: Cycle,
) -> (MutexGuard<'k, Kernel>, Option<(CoreId, Cycle)>) {
    let core = engine.outbox().core;
    // A job that is held back for this very engine must not keep it from moving.
    let at_least = kernel.ready_at(core).map_or(until, |at| Cycle(at.0 + 1));
    bounds.until = bounds.until.max(at_least);
    let reply = kernel.take_turn(core);
    drop(kernel);
    let outcome = engine.run(reply, bounds);
    let mut kernel = shared.lock();
    engine.outbox().flush(&mut kernel);
    let Yield::Paused { clock, past, by_watch } = outcome else { return (kernel, None) };
    kernel.pause(core, clock, past);
    (kernel, by_watch.then_some((core, clock)))
}
