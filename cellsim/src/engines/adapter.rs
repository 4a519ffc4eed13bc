//! A Rust program as an engine. It is a future, so it can be neither copied nor stopped between
//! two of its waits.

use super::engine::{Bounds, Engine, Yield};
use super::outbox::Outbox;
use super::unwinding::{foreign_future, unless_abandoned};
use crate::Fault;
use crate::check::stamps::Stamps;
use crate::local_store::LocalStore;
use crate::machine::request::Reply;
use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// Where a program finds the kernel's reply.
#[derive(Default)]
pub(crate) struct ReplySlot(Cell<Option<Reply>>);

impl ReplySlot {
    /// Gives the thread back until the kernel has answered.
    pub async fn next(&self) -> Reply {
        self.0.take();
        std::future::poll_fn(|_| self.0.take().map_or(Poll::Pending, Poll::Ready)).await
    }
}

/// The core that a Rust program runs on.
pub(crate) trait Processor {
    fn outbox(&self) -> &Outbox;

    fn reply_slot(&self) -> &ReplySlot;

    fn report(&self, fault: Fault);

    fn spu(&self) -> Option<&super::spu::core::SpuCore> {
        None
    }
}

pub(crate) struct Adapter<'p> {
    pub processor: Rc<dyn Processor + 'p>,
    /// It ends by sending `Finish` or `Fail`.
    pub program: Pin<Box<dyn Future<Output = ()> + 'p>>,
}

impl Engine for Adapter<'_> {
    fn run(&mut self, reply: Option<Reply>, _: &mut Bounds) -> Yield {
        self.processor.reply_slot().0.set(reply);
        let polled = unless_abandoned(|| {
            self.program.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        });
        if polled.is_some() && !self.outbox().is_waiting() {
            self.processor.report(foreign_future());
        }
        Yield::Waiting
    }

    fn outbox(&self) -> &Outbox {
        self.processor.outbox()
    }

    fn store(&self) -> Option<(&LocalStore, &Stamps)> {
        self.processor.spu().map(|spu| (&spu.store, &spu.stamps))
    }
}
