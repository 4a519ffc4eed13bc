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
use std::cell::RefCell;
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// The mailboxes of the worker on the PPE: plain queues in its memory.
#[derive(Default)]
pub(crate) struct Desk {
    inboxes: [RefCell<VecDeque<u32>>; 3],
    outbox: RefCell<VecDeque<u32>>,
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

    /// The local worker must be able to end, like any other.
    pub fn join_worker(&self, site: Site) {
        self.run_worker();
        if self.worker.borrow().is_some() {
            let message = "deadlock: the worker on the PPE still waits for a mailbox or a signal, and so does its master";
            self.core.fail(Fault::new(FaultKind::Deadlock, message), site);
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
                let watched = mail.iter().any(|spe| spe == own);
                if let Some(word) = desk.outbox.borrow_mut().pop_front_if(|_| watched) {
                    return Some(Answer::Mail(own, word));
                }
                if mail.0 & SpeSet::first(self.spes).0 != 0 {
                    return None;
                }
                self.join_worker(site.clone());
            }
            Action::Sync => {
                self.run_worker();
                return None;
            }
            Action::Join => {
                self.join_worker(site.clone());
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
        if let Action::Receive { mail, room } = &mut action {
            [mail, room].into_iter().for_each(|set| set.0 &= SpeSet::first(self.spes).0);
        }
        self.core.call(action, site).await
    }
}
