//! An SPU of machine code as an engine, which may be on loan to a [helper](super::helpers).
//!
//! The kernel sees the same requests at the same points as without a loan. If a reply is not the one
//! that the helper assumed, or anything looks at the SPU, it is made again from the helper's copy.

use super::engine::{CodeEngine, CodeState, Stand};
use super::helpers::{Helpers, Offer, Report, Return};
use super::host::Handles;
use crate::check::stamps::Stamps;
use crate::engines::engine::{Bounds, Engine, Yield};
use crate::engines::outbox::Outbox;
use crate::local_store::LocalStore;
use crate::machine::request::{News, Reply, Request};
use crate::{Cycle, SpeId};
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;

/// After how many quiet meetings in a row an SPU is offered. A loan that does not pay doubles that.
const PATIENCE: RangeInclusive<u32> = 16..=1 << 14;
/// The meetings that make up for copying the SPU, and for moving it to another core's cache.
const WORTHWHILE: u32 = 64;

#[derive(Default)]
struct Loan {
    until: Cycle,
    /// The reply that the helper assumes next.
    at: Cycle,
    news: News,
    /// How many of its assumptions have held.
    confirmed: u32,
    requests: std::vec::IntoIter<Request>,
}

pub(crate) struct Lendable {
    id: SpeId,
    /// Empty during a loan, and while it is on offer.
    home: OnceCell<Box<CodeEngine>>,
    loan: RefCell<Loan>,
    helpers: Option<Rc<Helpers>>,
    /// Open files stay on the session's thread.
    handles: Handles,
    /// Carries its requests to the kernel, wherever they were made.
    relay: Outbox,
    quiet_meetings: u32,
    patience: Cell<u32>,
}

impl Lendable {
    pub fn new(state: CodeState, helpers: Option<Rc<Helpers>>) -> Lendable {
        let spu = &state.cpu.spu;
        Lendable {
            id: spu.id,
            relay: Outbox::new(spu.outbox.core, spu.outbox.limit),
            home: Box::new(CodeEngine::new(state)).into(),
            loan: RefCell::default(),
            helpers,
            handles: Handles::default(),
            quiet_meetings: 0,
            patience: Cell::new(*PATIENCE.start()),
        }
    }

    /// The SPU as the kernel knows it. This ends any loan, which may mean running much of it again.
    pub fn recall(&self) -> &CodeState {
        &self.home.get_or_init(|| self.call_home()).state
    }

    pub fn recall_mut(&mut self) -> &mut CodeState {
        self.recall();
        &mut self.home.get_mut().expect("it has just been called home").state
    }

    fn helpers(&self) -> &Helpers {
        self.helpers.as_ref().expect("an SPU leaves home only for a helper")
    }

    fn call_home(&self) -> Box<CodeEngine> {
        if let Some(offer) = self.helpers().withdraw(self.id) {
            return offer.engine;
        }
        let (Return { before, .. }, loan) = (self.helpers().recall(self.id), self.loan.take());
        let mut engine = Box::new(CodeEngine::new(*before));
        for _ in 0..loan.confirmed {
            engine.assume_nothing_happened(loan.until);
            engine.state.cpu.spu.outbox.take_requests().for_each(drop);
        }
        engine.state.cpu.lent_meetings += u64::from(loan.confirmed);
        self.learn(false);
        engine
    }

    fn learn(&self, loan_paid: bool) {
        let next = if loan_paid { self.patience.get() / 2 } else { self.patience.get() * 2 };
        self.patience.set(next.clamp(*PATIENCE.start(), *PATIENCE.end()));
    }

    /// Takes the reply that the helper has assumed. Gives the SPU back, or else relays its next request.
    fn follow_helper(&mut self) -> Option<(Box<CodeEngine>, Stand)> {
        let mut loan = self.loan.borrow_mut();
        loop {
            if let Some(request) = loan.requests.next() {
                (loan.at, loan.confirmed) = (request.at, loan.confirmed + 1);
                self.relay.pass_on([Box::new(request)]);
                return None;
            }
            match self.helpers().report(self.id) {
                Report::Requests(requests) => loan.requests = requests.into_iter(),
                Report::Returned(Return { mut engine, stand, .. }) => {
                    self.learn(
                        loan.confirmed >= WORTHWHILE || matches!(stand, Stand::Paused { .. }),
                    );
                    engine.state.cpu.lent_meetings += u64::from(loan.confirmed) + 1;
                    return Some((engine, stand));
                }
            }
        }
    }

    /// Whether the helper that has taken the SPU has done what it would do here with `reply`.
    fn loan_holds(&mut self, reply: Option<&Reply>, bounds: &Bounds) -> bool {
        let loan = self.loan.get_mut();
        let is_assumed = reply.is_some_and(|reply| reply.says_nothing_new(loan.at, loan.news));
        is_assumed && bounds.watch.is_none() && bounds.until >= loan.until
    }

    /// Keeps the SPU at home, unless it has only computed for a while.
    fn keep_or_offer(&mut self, engine: Box<CodeEngine>, bounds: &Bounds) {
        let cpu = &engine.state.cpu;
        let is_watched = bounds.watch.is_some() || cpu.launch.probe.is_some();
        let may_lend = self.helpers.is_some() && !is_watched && engine.waits_at_quiet_meeting();
        self.relay.pass_on(cpu.spu.outbox.take_requests());
        self.quiet_meetings = if may_lend { self.quiet_meetings.saturating_add(1) } else { 0 };
        if self.quiet_meetings < self.patience.get() {
            self.home = engine.into();
            return;
        }
        let (until, at, news) = (bounds.until, cpu.spu.now(), cpu.spu.news.get());
        *self.loan.get_mut() = Loan { until, at, news, ..Loan::default() };
        self.helpers().offer(self.id, Offer { engine, until });
    }
}

impl Engine for Lendable {
    fn run(&mut self, reply: Option<Reply>, bounds: &mut Bounds) -> Yield {
        let is_followed = self.loan.get_mut().confirmed > 0;
        let here = self.home.take().or_else(|| {
            (!is_followed).then(|| self.helpers().withdraw(self.id))?.map(|offer| offer.engine)
        });
        let (mut engine, stand) = if here.is_none() && self.loan_holds(reply.as_ref(), bounds) {
            let Some(returned) = self.follow_helper() else { return Yield::Waiting };
            returned
        } else {
            let mut engine = here.unwrap_or_else(|| self.call_home());
            if let Some(reply) = reply {
                let spu = &engine.state.cpu.spu;
                if !reply.says_nothing_new(spu.now(), spu.news.get()) {
                    self.quiet_meetings = 0;
                }
                engine.take_reply(reply, &mut self.handles);
            }
            (engine, Stand::Computing)
        };
        let effects = engine.state.cpu.supervision.outside_effects;
        let outcome = engine.run(stand, bounds, &mut self.handles);
        if effects != engine.state.cpu.supervision.outside_effects {
            self.quiet_meetings = 0;
        }
        self.keep_or_offer(engine, bounds);
        outcome
    }

    fn outbox(&self) -> &Outbox {
        &self.relay
    }

    fn store(&self) -> Option<(&LocalStore, &Stamps)> {
        let spu = &self.recall().cpu.spu;
        Some((&spu.store, &spu.stamps))
    }
}
