//! A Rust program on the simulated PPE, and the worker that may share it.

use super::direct::{
    DirectSpe, Host, inbox_of_channel, inbox_of_register, main_memory_access, merge_signals,
    needs_an_mfc,
};
use crate::check::access::{Means, Touch};
use crate::dma::{Kind, Piece};
use crate::engines::adapter::{Processor, ReplySlot};
use crate::engines::outbox::Outbox;
use crate::engines::ppe::PpeCore;
use crate::event::{Action, Answer, WideSpeSet};
use crate::isa::{Fpscr, Op};
use crate::program::SpeProgram;
use crate::program::backend::{Core, Hidden, Master, Paid, Surroundings, Timing};
use crate::program::space::Allocator;
use crate::{Channel, Fault, FaultKind, Site, SpeId};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// The mailboxes of the worker on the PPE: plain queues in its memory.
#[derive(Default)]
pub(crate) struct WorkerMailboxes {
    inboxes: [RefCell<VecDeque<u32>>; 3],
    outbox: RefCell<VecDeque<u32>>,
    /// The worker paused only to give way, and may get further on its own.
    is_busy: Cell<bool>,
}

struct OnPpe<'a> {
    core: &'a PpeCore<'a>,
    mailboxes: &'a WorkerMailboxes,
    shared: Surroundings<'a>,
}

impl<'a> Host for OnPpe<'a> {
    type Timing = PpeCore<'a>;

    #[inline(always)]
    fn timing(&self) -> &PpeCore<'a> {
        self.core
    }

    fn charge_copy(&self, to: u32, from: u32, bytes: u32) {
        self.core.copy(to, from, bytes);
    }

    fn copied(&self, kind: Kind, piece: &Piece, site: &Site) {
        let (bytes, means) = (piece.remote_range(), Means::Copy(kind));
        self.core.port.note_touch(Touch {
            bytes,
            writes: !kind.is_get(),
            means,
            site: site.clone(),
        });
    }

    fn atomically<T>(&self, update: impl FnOnce() -> T) -> T {
        update()
    }

    async fn receive(&self, channel: Channel, site: &Site) -> u32 {
        let inbox = inbox_of_channel(channel);
        loop {
            let word = match &mut *self.mailboxes.inboxes[inbox].borrow_mut() {
                words if inbox == 0 => words.pop_front(),
                words => words.drain(..).reduce(|earlier, later| {
                    merge_signals(self.shared.machine, inbox, earlier, later)
                }),
            };
            match word {
                Some(word) => return word,
                None => self.pause(site).await,
            }
        }
    }

    fn waiting(&self, channel: Channel) -> u32 {
        self.mailboxes.inboxes[inbox_of_channel(channel)].borrow().len() as u32
    }

    fn send(&self, word: u32) {
        self.mailboxes.outbox.borrow_mut().push_back(word);
    }

    fn write_register(&self, _: SpeId, _: u32, _: u32) -> bool {
        false
    }

    async fn pause(&self, _: &Site) {
        let mut paused = false;
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    async fn give_way(&self, site: &Site) {
        self.mailboxes.is_busy.set(true);
        self.pause(site).await;
    }

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.core.fail(fault, site)
    }
}

impl Processor for PpeCore<'_> {
    fn outbox(&self) -> &Outbox {
        &self.port.outbox
    }

    fn reply_slot(&self) -> &ReplySlot {
        &self.port.reply
    }

    fn report(&self, fault: Fault) {
        PpeCore::report(self, fault, Site::Unknown);
    }
}

pub(crate) struct SimulatedPpe<'a> {
    core: &'a PpeCore<'a>,
    shared: Surroundings<'a>,
    spes: usize,
    allocator: Allocator,
    fpscr: Fpscr,
    /// The mailboxes of the worker that runs here, if one does.
    mailboxes: Option<&'a WorkerMailboxes>,
    worker: RefCell<Option<Pin<Box<dyn Future<Output = ()> + 'a>>>>,
}

impl<'a> SimulatedPpe<'a> {
    pub fn new(core: &'a PpeCore<'a>, shared: Surroundings<'a>, spes: usize) -> Self {
        let allocator = Allocator::main_memory(shared.memory.bytes());
        SimulatedPpe {
            core,
            shared,
            spes,
            allocator,
            fpscr: Fpscr::default(),
            mailboxes: None,
            worker: RefCell::new(None),
        }
    }

    /// Adds a worker that runs `program` here whenever the master waits.
    pub fn with_worker<S: SpeProgram>(
        self,
        program: &'a S,
        mailboxes: &'a WorkerMailboxes,
    ) -> Self {
        let host = OnPpe { core: self.core, mailboxes, shared: self.shared };
        let spe = DirectSpe::new(host, self.spes, self.spes + 1, self.shared, S::CODE_BYTES);
        self.worker.replace(Some(Box::pin(async move { program.run(&spe).await })));
        SimulatedPpe { mailboxes: Some(mailboxes), ..self }
    }

    /// Runs the local worker until it waits.
    fn run_worker(&self) {
        let mut context = Context::from_waker(Waker::noop());
        self.worker.borrow_mut().take_if(|worker| worker.as_mut().poll(&mut context).is_ready());
    }

    #[inline(always)]
    #[track_caller]
    fn note<const N: usize>(&self, address: u32, writes: bool) {
        self.core.port.note::<N>(address, writes, std::panic::Location::caller());
    }

    /// The local worker's next word, if that is `wanted`.
    fn local_mail(&self, wanted: bool) -> Option<Answer> {
        let word = self.mailboxes?.outbox.borrow_mut().pop_front_if(|_| wanted)?;
        Some(Answer::Mail(SpeId(self.spes as u8), word))
    }

    /// With no SPE left to help it, the local worker must send a word that is `wanted`, or end.
    fn wait_for_worker(&self, wanted: bool, site: Site) -> Answer {
        let mut idle_rounds = 0;
        loop {
            if let Some(answer) = self.local_mail(wanted) {
                return answer;
            }
            let Some(mailboxes) = self.mailboxes.filter(|_| self.worker.borrow().is_some()) else {
                return Answer::Done;
            };
            if idle_rounds == 2 {
                let message = "deadlock: the worker on the PPE still waits for a mailbox or a signal, and so does its master";
                self.core.fail(Fault::new(FaultKind::Deadlock, message), site);
            }
            mailboxes.is_busy.set(false);
            self.run_worker();
            idle_rounds = if mailboxes.is_busy.get() { 0 } else { idle_rounds + 1 };
        }
    }

    /// The local worker must be able to end, like any other. It may need the SPEs to end first.
    pub async fn join_worker(&self) {
        self.run_worker();
        if self.worker.borrow().is_some() {
            self.perform(Action::Join, 0, Site::Unknown).await;
        }
    }

    /// Performs an action that concerns the local worker, if it is one.
    fn perform_locally(&self, action: &Action, site: &Site) -> Option<Answer> {
        let (mailboxes, own) = (self.mailboxes?, SpeId(self.spes as u8));
        match *action {
            Action::ReadRegister(spe, _) | Action::WriteRegister(spe, ..)
                if spe == own
                    && let Some(fault) = needs_an_mfc(action) =>
            {
                self.core.fail(fault, site.clone())
            }
            Action::Send(spe, word) if spe == own => {
                mailboxes.inboxes[0].borrow_mut().push_back(word)
            }
            Action::WriteRegister(spe, offset, word) if spe == own => {
                inbox_of_register(offset)
                    .into_iter()
                    .for_each(|inbox| mailboxes.inboxes[inbox].borrow_mut().push_back(word));
            }
            Action::ReadRegister(spe, _) if spe == own => {
                self.run_worker();
                return Some(Answer::Word(mailboxes.outbox.borrow().len().min(255) as u32));
            }
            Action::Sync | Action::Join => {
                self.run_worker();
                return None;
            }
            _ => return None,
        }
        Some(Answer::Done)
    }
}

impl<'a> Core for SimulatedPpe<'a> {
    type Timing = PpeCore<'a>;

    #[inline(always)]
    fn timing(&self) -> &PpeCore<'a> {
        self.core
    }

    main_memory_access!();

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.core.fail(fault, site)
    }
}

impl Master for SimulatedPpe<'_> {
    fn worker_count(&self) -> usize {
        self.spes + usize::from(self.mailboxes.is_some())
    }

    fn shared(&self) -> Surroundings<'_> {
        self.shared
    }

    fn time(&self) -> u64 {
        self.core.now().0
    }

    fn begin_phase(&self, name: &str) {
        self.core.send(Action::Phase(name.into()), Site::Unknown, false);
    }

    async fn perform(&self, action: Action, operand: u64, site: Site) -> Answer {
        self.core.scalar(Op::Or, 0, [operand]);
        if let Some(answer) = self.perform_locally(&action, &site) {
            return answer;
        }
        let joins = action == Action::Join;
        let answer = self.core.call(action, site.clone()).await;
        if joins { self.wait_for_worker(false, site) } else { answer }
    }

    async fn await_mail(&self, from: Option<SpeId>, site: Site) -> Answer {
        self.core.scalar(Op::Or, 0, [self.core.at_entry()]);
        let from_worker = from.is_none_or(|spe| spe.index() == self.spes);
        let simulated = WideSpeSet::first(self.spes);
        let mail = WideSpeSet(from.map_or(simulated, WideSpeSet::of).0 & simulated.0);
        self.run_worker();
        match self.local_mail(from_worker) {
            Some(answer) => answer,
            None if mail.0 == 0 => self.wait_for_worker(from_worker, site),
            None => {
                match self.core.call(Action::receive(mail, WideSpeSet(0)), site.clone()).await {
                    Answer::Done if from_worker => self.wait_for_worker(true, site),
                    answer => answer,
                }
            }
        }
    }
}
