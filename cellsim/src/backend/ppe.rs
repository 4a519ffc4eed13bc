//! A Rust program on the simulated PPE, and the worker that may share it.

use super::direct::{
    DirectSpe, Host, inbox_of_channel, inbox_of_register, main_memory_access, merge_signals,
};
use crate::event::{Action, Answer, SpeSet};
use crate::isa::{Fpscr, Op};
use crate::ppe::PpeCore;
use crate::program::SpeProgram;
use crate::program::backend::{Core, Hidden, Master, Paid, Timing};
use crate::program::space::Allocator;
use crate::run::Shared;
use crate::{Channel, Fault, FaultKind, Site, SpeId};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// The mailboxes of the worker on the PPE: plain queues in its memory.
#[derive(Default)]
pub(crate) struct Desk {
    inboxes: [RefCell<VecDeque<u32>>; 3],
    outbox: RefCell<VecDeque<u32>>,
    /// The worker paused only to give way, and may get further on its own.
    is_busy: Cell<bool>,
}

struct OnPpe<'a> {
    core: &'a PpeCore,
    desk: &'a Desk,
    shared: Shared<'a>,
}

impl Host for OnPpe<'_> {
    type Timing = PpeCore;

    #[inline(always)]
    fn timing(&self) -> &PpeCore {
        self.core
    }

    fn charge_copy(&self, to: u32, from: u32, bytes: u32) {
        self.core.copy(to, from, bytes);
    }

    fn atomically<T>(&self, update: impl FnOnce() -> T) -> T {
        update()
    }

    async fn receive(&self, channel: Channel, site: &Site) -> u32 {
        let inbox = inbox_of_channel(channel);
        loop {
            let word = match &mut *self.desk.inboxes[inbox].borrow_mut() {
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
        self.desk.inboxes[inbox_of_channel(channel)].borrow().len() as u32
    }

    fn send(&self, word: u32) {
        self.desk.outbox.borrow_mut().push_back(word);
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
        self.desk.is_busy.set(true);
        self.pause(site).await;
    }

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.core.fail(fault, site)
    }
}

pub(crate) struct SimulatedPpe<'a> {
    core: &'a PpeCore,
    shared: Shared<'a>,
    spes: usize,
    allocator: Allocator,
    fpscr: Fpscr,
    /// The mailboxes of the worker that runs here, if one does.
    desk: Option<&'a Desk>,
    worker: RefCell<Option<Pin<Box<dyn Future<Output = ()> + 'a>>>>,
}

impl<'a> SimulatedPpe<'a> {
    pub fn new(core: &'a PpeCore, shared: Shared<'a>, spes: usize) -> Self {
        let allocator = Allocator::main_memory(shared.memory.bytes());
        SimulatedPpe {
            core,
            shared,
            spes,
            allocator,
            fpscr: Fpscr::default(),
            desk: None,
            worker: RefCell::new(None),
        }
    }

    /// Adds a worker that runs `program` here whenever the master waits.
    pub fn with_worker<S: SpeProgram>(self, program: &'a S, desk: &'a Desk) -> Self {
        let host = OnPpe { core: self.core, desk, shared: self.shared };
        let spe = DirectSpe::new(host, self.spes, self.spes + 1, self.shared, S::CODE_BYTES);
        self.worker.replace(Some(Box::pin(async move { program.run(&spe).await })));
        SimulatedPpe { desk: Some(desk), ..self }
    }

    /// Runs the local worker until it waits.
    fn run_worker(&self) {
        let mut context = Context::from_waker(Waker::noop());
        self.worker.borrow_mut().take_if(|worker| worker.as_mut().poll(&mut context).is_ready());
    }

    /// The local worker's next word, if it is in `mail`.
    fn local_mail(&self, mail: SpeSet) -> Option<Answer> {
        let own = SpeId(self.spes as u8);
        let watched = mail.0 & SpeSet::of(own).0 != 0;
        self.desk?.outbox.borrow_mut().pop_front_if(|_| watched).map(|word| Answer::Mail(own, word))
    }

    /// With no SPE left to help it, the local worker must send a word that is awaited, or end.
    fn wait_for_worker(&self, mail: SpeSet, site: Site) -> Answer {
        let mut idle_rounds = 0;
        loop {
            if let Some(answer) = self.local_mail(mail) {
                return answer;
            }
            let Some(desk) = self.desk.filter(|_| self.worker.borrow().is_some()) else {
                return Answer::Done;
            };
            if idle_rounds == 2 {
                let message = "deadlock: the worker on the PPE still waits for a mailbox or a signal, and so does its master";
                self.core.fail(Fault::new(FaultKind::Deadlock, message), site);
            }
            desk.is_busy.set(false);
            self.run_worker();
            idle_rounds = if desk.is_busy.get() { 0 } else { idle_rounds + 1 };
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
        let (desk, own) = (self.desk?, SpeId(self.spes as u8));
        match *action {
            Action::Send(spe, word) if spe == own => desk.inboxes[0].borrow_mut().push_back(word),
            Action::WriteRegister(spe, offset, word) if spe == own => {
                inbox_of_register(offset)
                    .into_iter()
                    .for_each(|inbox| desk.inboxes[inbox].borrow_mut().push_back(word));
            }
            Action::ReadRegister(spe, _) if spe == own => {
                self.run_worker();
                return Some(Answer::Word(desk.outbox.borrow().len().min(255) as u32));
            }
            Action::Receive { mail, .. } => {
                self.run_worker();
                return match mail.0 & SpeSet::first(self.spes).0 {
                    0 => Some(self.wait_for_worker(mail, site.clone())),
                    _ => self.local_mail(mail),
                };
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

impl Core for SimulatedPpe<'_> {
    type Timing = PpeCore;

    #[inline(always)]
    fn timing(&self) -> &PpeCore {
        self.core
    }

    main_memory_access!();

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.core.fail(fault, site)
    }
}

impl Master for SimulatedPpe<'_> {
    fn worker_count(&self) -> usize {
        self.spes + usize::from(self.desk.is_some())
    }

    fn shared(&self) -> Shared<'_> {
        self.shared
    }

    fn time(&self) -> u64 {
        self.core.now().0
    }

    fn begin_phase(&self, name: &str) {
        self.core.send(Action::Phase(name.into()), Site::Unknown, false);
    }

    async fn perform(&self, mut action: Action, operand: u64, site: Site) -> Answer {
        self.core.scalar(Op::Or, 0, [operand]);
        if let Some(answer) = self.perform_locally(&action, &site) {
            return answer;
        }
        // What is still awaited of the local worker once the SPEs have finished.
        let awaited = match &mut action {
            Action::Receive { mail, room } => {
                let own = SpeSet(mail.0 & SpeSet::of(SpeId(self.spes as u8)).0);
                [mail, room].into_iter().for_each(|set| set.0 &= SpeSet::first(self.spes).0);
                (own.0 != 0).then_some(own)
            }
            Action::Join => Some(SpeSet::default()),
            _ => None,
        };
        match (self.core.call(action, site.clone()).await, awaited) {
            (Answer::Done, Some(mail)) => self.wait_for_worker(mail, site),
            (answer, _) => answer,
        }
    }
}
