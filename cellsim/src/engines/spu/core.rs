//! An SPU's state, and its dealings with the event kernel. It is plain data, and a fault is a
//! request like any other.

use super::pipeline::Pipeline;
use super::profile::Lines;
use super::tally::Tally;
use super::unseen::Unseen;
use crate::check::local::LocalRaces;
use crate::check::marks::{Marks, REPORT_LOAD, REPORT_STORE};
use crate::check::stamps::Stamps;
use crate::config::Machine;
use crate::engines::outbox::{EARLY_REPORT, Outbox, TICK};
use crate::event::{Action, Issued, TagWait};
use crate::isa::Op;
use crate::local_store::LocalStore;
use crate::machine::kernel::Setup;
use crate::machine::mfc::commands::Commands;
use crate::machine::request::{News, Reply};
use crate::{Activity, Channel, CoreId, Cycle, Fault, FaultKind, Options, Site, SpeId, Tag, Work};
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

/// A request to wait for all tags. It is held back because the read nearly always follows at
/// once, and the kernel can answer the pair early.
#[derive(Clone)]
pub(super) struct HeldRequest {
    pub total: Work,
    pub mask: u32,
    pub site: Site,
}

/// What is left of an instruction once the kernel has replied.
#[derive(Clone, Copy)]
pub(crate) enum Pending {
    Nothing,
    Channel(Channel),
    /// A held request and its read.
    WaitTags,
    /// This word for `MFC_Cmd` waits for its list's elements.
    ListElements(u32),
    StalledLists(Tag),
}

/// Cycles that held nothing but `nop` and `lnop`, or a real instruction beside one.
#[derive(Clone, Default)]
pub(crate) struct Nops {
    pub(crate) issued: Cell<u64>,
    pub(crate) beside_real: Cell<u64>,
    pub(crate) beside_nop: Cell<u64>,
}

#[derive(Clone)]
pub struct SpuCore {
    pub(crate) pipeline: Pipeline,
    pub(crate) store: LocalStore,
    pub(crate) marks: Marks,
    pub(crate) stamps: Stamps,
    pub(crate) outbox: Outbox,
    pub(crate) id: SpeId,
    pub(crate) machine: Arc<Machine>,
    pub(crate) nops: Nops,
    pub(crate) srr0: Cell<u32>,
    pub(crate) interrupts_enabled: Cell<bool>,
    /// From the last reply.
    pub(crate) news: Cell<News>,
    pub(crate) commands: RefCell<Commands>,
    pub(crate) checks: bool,
    pub(super) strict: bool,
    pub(super) unseen: RefCell<Unseen>,
    pub(super) races: RefCell<LocalRaces>,
    /// What the core is doing while it waits, and what comes after.
    pub(super) pending: Cell<(Activity, Pending)>,
    pub(crate) tag_mask: Cell<u32>,
    pub(super) event_mask: Cell<u32>,
    pub(super) held: RefCell<Option<HeldRequest>>,
    /// Whether a tag status has been asked for and not read.
    pub(super) tags_requested: Cell<bool>,
    /// The last command before the latest tag-status request, and before the one before.
    pub(super) requested_after: Cell<[u64; 2]>,
    /// The decrementer's value at some cycle, unless it is stopped at that value.
    pub(super) decrementer: Cell<(Option<u64>, u32)>,
    /// When it last sent a request or resumed, and when it next tells anyone of its clock.
    last_heard: Cell<u64>,
    next_report: Cell<u64>,
    /// The cycles from the one to the other, at first.
    first_report: u64,
    warned: RefCell<FxHashSet<(FaultKind, u64)>>,
    pub(crate) profile: Option<Tally>,
    pub(crate) detail: Range<Cycle>,
}

impl SpuCore {
    /// `is_visited` says whether any other core may reach the local store.
    pub(crate) fn new(id: SpeId, setup: &Setup, options: &Options, is_visited: bool) -> SpuCore {
        let store = LocalStore::new(setup.machine.local_store_bytes());
        SpuCore {
            pipeline: Pipeline::new(&setup.machine.pipeline),
            marks: Marks::new(store.size()),
            stamps: Stamps::new(if is_visited && options.checks { store.size() } else { 0 }),
            store,
            outbox: Outbox::new(CoreId::Spe(id), setup.limit),
            id,
            machine: Arc::clone(&setup.machine),
            nops: Nops::default(),
            srr0: Cell::new(0),
            interrupts_enabled: Cell::new(false),
            news: Cell::default(),
            commands: RefCell::new(Commands::new(setup.space())),
            checks: options.checks,
            strict: options.strict,
            unseen: RefCell::default(),
            races: RefCell::default(),
            pending: Cell::new((Activity::Idle, Pending::Nothing)),
            tag_mask: Cell::new(0),
            event_mask: Cell::new(0),
            held: RefCell::new(None),
            tags_requested: Cell::new(false),
            requested_after: Cell::default(),
            decrementer: Cell::new((None, 0)),
            last_heard: Cell::new(0),
            next_report: Cell::new(TICK.0.min(setup.limit.0)),
            first_report: if setup.threads > 1 && !setup.lockstep {
                EARLY_REPORT.0
            } else {
                TICK.0
            },
            warned: RefCell::default(),
            profile: options.profile.then(Tally::new),
            detail: options.detail.clone().unwrap_or_default(),
        }
    }

    /// The time after which all its further requests lie.
    pub(crate) fn past(&self) -> Cycle {
        match &*self.held.borrow() {
            Some(request) => Cycle(request.total.cycles().0 - 1),
            None => Cycle(self.pipeline.now() - u64::from(self.pipeline.has_open_slot())),
        }
    }

    pub(crate) fn now(&self) -> Cycle {
        Cycle(self.pipeline.now())
    }

    /// Everything so far, with no-ops in their own class.
    pub(crate) fn total(&self) -> Work {
        let mut work = self.pipeline.total();
        let (beside_real, beside_nop) = (self.nops.beside_real.get(), self.nops.beside_nop.get());
        let alone = self.nops.issued.get() - beside_real - 2 * beside_nop;
        work[Activity::DualIssue] -= beside_real + beside_nop;
        work[Activity::SingleIssue] = work[Activity::SingleIssue] + beside_real - alone;
        work[Activity::Nop] = alone + beside_nop;
        work
    }

    pub(crate) fn has_just_resumed(&self) -> bool {
        self.outbox.is_fresh(self.now())
    }

    /// Notes an instruction that is about to issue, for a profile or a window of detail. `key` tells
    /// its site from all others.
    pub(crate) fn log(
        &self,
        op: Op,
        key: u64,
        needs: impl Iterator<Item = u64> + Clone,
        site: impl Fn() -> Site,
    ) {
        if let Some(tally) = &self.profile {
            tally.note(&self.pipeline, op.class().is_odd(), key, &site);
        }
        if self.detail.is_empty() {
            return;
        }
        let (class, pipeline) = (op.class(), &self.pipeline);
        let next = pipeline.now() + u64::from(!(class.is_odd() && pipeline.has_open_slot()));
        let at = Cycle(needs.clone().fold(next, u64::max));
        if self.detail.contains(&at) {
            let (needs, ready) = (
                needs.filter(|ready| *ready > 0).map(Cycle).collect(),
                Cycle(at.0 + pipeline.latency(class)),
            );
            let (mnemonic, place) = (op.mnemonic().into(), site().to_string());
            self.outbox.notes.borrow_mut().issued.push(Issued {
                at,
                ready,
                needs,
                odd: class.is_odd(),
                mnemonic,
                place,
            });
        }
    }

    /// Pays for fetching the first instructions.
    pub(crate) fn start(&self) {
        self.pipeline
            .stall(Activity::Initialisation, self.pipeline.config.branch_miss_cycles.into());
    }

    #[inline(always)]
    pub(crate) fn report_is_due(&self) -> bool {
        self.pipeline.now() > self.next_report.get()
    }

    /// Whether that report is a tick. If it is an earlier one, the next will come after twice as long.
    pub(crate) fn takes_tick(&self) -> bool {
        let (now, since) = (self.pipeline.now(), self.last_heard.get());
        let tick = (since + TICK.0).min(self.outbox.limit.0);
        self.next_report.set(tick.min(2 * now - since));
        now > tick
    }

    fn heard_at(&self, cycle: u64) {
        self.last_heard.set(cycle);
        self.next_report.set((cycle + self.first_report).min(self.outbox.limit.0));
    }

    pub(crate) fn send(&self, action: Action, data: Vec<u8>, site: &Site, waits: bool) {
        if let Some(HeldRequest { total, mask, site }) = self.held.take() {
            self.outbox.send(
                total,
                Action::RequestTags(mask, TagWait::All),
                Vec::new(),
                site,
                false,
            );
        }
        if self.has_just_resumed() && !self.outbox.is_waiting() {
            self.pipeline.stall(Activity::ChannelOther, 1);
        }
        self.heard_at(self.pipeline.now());
        self.outbox.send(self.total(), action, data, site.clone(), waits);
    }

    /// Acts, and waits for the kernel.
    pub(crate) fn call(&self, action: Action, then: Pending, site: &Site) {
        self.pending.set((action.waiting_activity(), then));
        self.send(action, Vec::new(), site, true);
    }

    /// Ends a wait, and says what is left to do.
    pub(super) fn take_in(&self, reply: Reply) -> Pending {
        let (cause, pending) = self.pending.get();
        self.pipeline.stall_until(cause, reply.at.0);
        self.outbox.resumed(self.total());
        self.heard_at(reply.at.0);
        reply
            .deliveries
            .iter()
            .for_each(|delivery| self.store.write(delivery.address, &delivery.bytes));
        for visit in reply.visits {
            self.marks.set(
                visit.bytes,
                if visit.writes { REPORT_LOAD | REPORT_STORE } else { REPORT_STORE },
            );
        }
        self.news.set(reply.news);
        pending
    }

    pub(crate) fn close_profile(&self) {
        self.profile.iter().for_each(|tally| tally.close(&self.pipeline));
    }

    /// Another program is about to run.
    pub(crate) fn forget_program(&mut self) {
        self.marks = Marks::new(self.store.size());
        (self.unseen, self.races, self.requested_after, self.tags_requested) = Default::default();
        (self.tag_mask, self.event_mask, self.decrementer, self.srr0) = Default::default();
        self.commands.get_mut().forget_lists();
        self.profile.iter_mut().for_each(Tally::forget_sites);
    }

    pub(crate) fn finish(&self) {
        self.close_profile();
        self.send(Action::Finish, Vec::new(), &Site::Unknown, true);
    }

    pub(crate) fn add_profile_to(&self, lines: &mut Lines) {
        self.profile.iter().for_each(|tally| tally.add_to(lines));
    }

    /// Ends the run. The core waits from now on, and the caller must not go on.
    #[cold]
    pub(crate) fn fail(&self, fault: Fault, site: &Site) {
        let fault = fault.placed(self.outbox.core, Some(self.now()), site);
        self.send(Action::Fail(fault), Vec::new(), site, true);
    }

    pub(crate) fn warn(&self, warning: Fault, site: &Site) {
        let warning = warning.placed(self.outbox.core, Some(self.now()), site);
        self.outbox.notes.borrow_mut().warnings.push(warning);
    }

    /// Warns, unless this place has had a warning of that kind.
    pub(crate) fn warn_once(&self, warning: Fault, site: &Site) {
        if self.warned.borrow_mut().insert((warning.kind, site.key())) {
            self.warn(warning, site);
        }
    }
}
