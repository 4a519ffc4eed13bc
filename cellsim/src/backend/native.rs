//! The native back end: the same programs on host threads, with nothing charged.

use super::direct::{
    DirectSpe, Host, inbox_of_channel, inbox_of_register, main_memory_access, merge_signals,
    needs_an_mfc,
};
use crate::engines::unwinding::{abandon, foreign_future, unless_abandoned};
use crate::event::{Action, Answer, SpeSet};
use crate::isa::{Fpscr, Op};
use crate::program::backend::{Core, Hidden, Master, Paid, Surroundings, Timing};
use crate::program::space::Allocator;
use crate::program::{PpeProgram, SpeProgram};
use crate::{Channel, CoreId, Fault, FaultKind, Site, SpeId};
use crossbeam_channel::{Receiver, Sender, unbounded};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::Location;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

/// How often a waiting thread looks for a fault or a deadlock.
const PATIENCE: Duration = Duration::from_millis(100);

pub struct Untimed;

impl Timing for Untimed {
    type Stamp = ();
    const HOST_FLOAT: bool = true;

    #[inline(always)]
    fn at_entry(&self) {}

    #[inline(always)]
    fn vector<const N: usize>(&self, _: Op, _: i32, _: [(); N]) {}

    #[inline(always)]
    fn channel<const N: usize>(&self, _: Op, _: Channel, _: [(); N], _: &Location) {}

    #[inline(always)]
    fn hint(&self, _: &Location) {}

    #[inline(always)]
    fn branch(&self, _: bool, (): (), _: bool, _: &Location) {}
}

type Mailbox<T> = (Sender<T>, Receiver<T>);

/// What the threads share.
struct Exchange {
    inboxes: Vec<[Mailbox<u32>; 3]>,
    /// Words for the master, and `None` when a worker has ended.
    outbox: Mailbox<(SpeId, Option<u32>)>,
    atomic_lock: Mutex<()>,
    fault: Mutex<Option<Fault>>,
    /// Threads that are neither waiting nor finished.
    busy: AtomicUsize,
    /// Counts the waits that have ended.
    traffic: AtomicUsize,
}

impl Exchange {
    fn raise(&self, core: CoreId, fault: Fault, site: &Site) -> ! {
        self.fault.lock().get_or_insert(fault.placed(core, None, site));
        abandon()
    }

    fn wait<T>(&self, core: CoreId, mailbox: &Receiver<T>, site: &Site) -> T {
        self.busy.fetch_sub(1, SeqCst);
        let (mut quiet_rounds, mut traffic) = (0, self.traffic.load(SeqCst));
        let word = loop {
            if let Ok(word) = mailbox.recv_timeout(PATIENCE) {
                break Some(word);
            }
            let moved = std::mem::replace(&mut traffic, self.traffic.load(SeqCst)) != traffic;
            quiet_rounds = if moved || self.busy.load(SeqCst) > 0 { 0 } else { quiet_rounds + 1 };
            if quiet_rounds == 20 || self.fault.lock().is_some() {
                break None;
            }
        };
        self.busy.fetch_add(1, SeqCst);
        self.traffic.fetch_add(1, SeqCst);
        word.unwrap_or_else(|| {
            let message = "deadlock: every thread waits for a mailbox; a simulated run says who waits for what";
            self.raise(core, Fault::new(FaultKind::Deadlock, message), site)
        })
    }

    fn write_register(&self, spe: SpeId, offset: u32, word: u32) -> bool {
        let inbox = inbox_of_register(offset).zip(self.inboxes.get(spe.index()));
        inbox.is_some_and(|(inbox, inboxes)| inboxes[inbox].0.send(word).is_ok())
    }

    /// Runs one thread's program. Nothing here ever suspends it, since waiting blocks the thread.
    fn run<T>(&self, program: impl Future<Output = T>) -> Option<T> {
        struct Leaving<'a>(&'a Exchange);
        impl Drop for Leaving<'_> {
            fn drop(&mut self) {
                self.0.busy.fetch_sub(1, SeqCst);
                if std::thread::panicking() {
                    // This only stops the other threads. The panic is what the caller sees.
                    self.0
                        .fault
                        .lock()
                        .get_or_insert(Fault::new(FaultKind::Unsupported, "a panic"));
                }
            }
        }
        let _leaving = Leaving(self);
        match unless_abandoned(|| {
            std::pin::pin!(program).poll(&mut Context::from_waker(Waker::noop()))
        })? {
            Poll::Ready(value) => Some(value),
            Poll::Pending => None,
        }
    }
}

struct OnThread<'a> {
    id: SpeId,
    exchange: &'a Exchange,
    shared: Surroundings<'a>,
}

impl Host for OnThread<'_> {
    type Timing = Untimed;

    #[inline(always)]
    fn timing(&self) -> &Untimed {
        &Untimed
    }

    fn charge_copy(&self, _: u32, _: u32, _: u32) {}

    fn atomically<T>(&self, update: impl FnOnce() -> T) -> T {
        let _held = self.exchange.atomic_lock.lock();
        update()
    }

    async fn receive(&self, channel: Channel, site: &Site) -> u32 {
        let inbox = inbox_of_channel(channel);
        let words = &self.exchange.inboxes[self.id.index()][inbox].1;
        let first = self.exchange.wait(CoreId::Spe(self.id), words, site);
        let later = words.try_iter().take(if inbox == 0 { 0 } else { usize::MAX });
        later
            .fold(first, |earlier, later| merge_signals(self.shared.machine, inbox, earlier, later))
    }

    fn waiting(&self, channel: Channel) -> u32 {
        self.exchange.inboxes[self.id.index()][inbox_of_channel(channel)].1.len() as u32
    }

    fn send(&self, word: u32) {
        let _ = self.exchange.outbox.0.send((self.id, Some(word)));
    }

    fn write_register(&self, spe: SpeId, offset: u32, word: u32) -> bool {
        self.exchange.write_register(spe, offset, word)
    }

    async fn pause(&self, _: &Site) {
        if self.exchange.fault.lock().is_some() {
            abandon();
        }
        std::thread::yield_now();
    }

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.exchange.raise(CoreId::Spe(self.id), fault, &site)
    }
}

struct NativePpe<'a> {
    exchange: &'a Exchange,
    shared: Surroundings<'a>,
    allocator: Allocator,
    fpscr: Fpscr,
    began: Instant,
    /// Mail that came while the master waited for another worker's.
    backlog: RefCell<VecDeque<(SpeId, u32)>>,
    running: RefCell<SpeSet>,
}

impl NativePpe<'_> {
    #[inline(always)]
    fn note<const N: usize>(&self, _: u32, _: bool) {}

    fn file(&self, (spe, word): (SpeId, Option<u32>)) {
        match word {
            Some(word) => self.backlog.borrow_mut().push_back((spe, word)),
            None if self.exchange.fault.lock().is_some() => abandon(),
            None => self.running.borrow_mut().0 &= !SpeSet::of(spe).0,
        }
    }

    /// Waits for a word from one of `mail`, for as long as one of `watched` runs.
    fn receive(&self, mail: SpeSet, watched: SpeSet, site: &Site) -> Answer {
        loop {
            let found =
                self.backlog.borrow().iter().position(|(spe, _)| SpeSet::of(*spe).0 & mail.0 != 0);
            if let Some((spe, word)) =
                found.and_then(|index| self.backlog.borrow_mut().remove(index))
            {
                return Answer::Mail(spe, word);
            }
            if self.running.borrow().0 & watched.0 == 0 {
                return Answer::Done;
            }
            self.file(self.exchange.wait(CoreId::Ppe, &self.exchange.outbox.1, site));
        }
    }
}

impl Core for NativePpe<'_> {
    type Timing = Untimed;

    #[inline(always)]
    fn timing(&self) -> &Untimed {
        &Untimed
    }

    main_memory_access!();

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.exchange.raise(CoreId::Ppe, fault, &site)
    }
}

impl Master for NativePpe<'_> {
    fn worker_count(&self) -> usize {
        self.exchange.inboxes.len()
    }

    fn shared(&self) -> Surroundings<'_> {
        self.shared
    }

    fn time(&self) -> u64 {
        self.began.elapsed().as_nanos() as u64
    }

    fn begin_phase(&self, _: &str) {}

    async fn perform(&self, action: Action, (): (), site: Site) -> Answer {
        match action {
            _ if let Some(fault) = needs_an_mfc(&action) => self.raise(fault, site),
            Action::Send(spe, word) => {
                _ = self.exchange.write_register(spe, crate::register::INBOUND_MAILBOX, word)
            }
            Action::WriteRegister(spe, offset, word) => {
                _ = self.exchange.write_register(spe, offset, word)
            }
            Action::ReadRegister(spe, _) => {
                self.exchange.outbox.1.try_iter().for_each(|letter| self.file(letter));
                let waiting =
                    self.backlog.borrow().iter().filter(|(sender, _)| *sender == spe).count();
                return Answer::Word(waiting.min(255) as u32);
            }
            Action::Sync if self.exchange.fault.lock().is_some() => abandon(),
            Action::Sync => {
                std::thread::yield_now();
                // What follows a loop that saw a flag must see what was put before it.
                std::sync::atomic::fence(SeqCst);
            }
            _ => return self.receive(SpeSet::default(), SpeSet::EVERY, &site),
        }
        Answer::Done
    }

    async fn await_mail(&self, from: Option<SpeId>, site: Site) -> Answer {
        let mail = from.map_or(SpeSet::EVERY, SpeSet::of);
        self.receive(mail, mail, &site)
    }
}

pub(crate) fn run<P: PpeProgram, S: SpeProgram>(
    shared: Surroundings,
    workers: usize,
    master: P,
    worker: &S,
) -> Result<P::Output, Fault> {
    let exchange = &Exchange {
        inboxes: (0..workers).map(|_| std::array::from_fn(|_| unbounded())).collect(),
        outbox: unbounded(),
        atomic_lock: Mutex::new(()),
        fault: Mutex::new(None),
        busy: AtomicUsize::new(workers + 1),
        traffic: AtomicUsize::new(0),
    };
    let output = std::thread::scope(|scope| {
        for id in SpeSet::first(workers).iter() {
            scope.spawn(move || {
                let spe = DirectSpe::new(
                    OnThread { id, exchange, shared },
                    id.index(),
                    workers,
                    shared,
                    S::CODE_BYTES,
                );
                exchange.run(worker.run(&spe));
                let _ = exchange.outbox.0.send((id, None));
            });
        }
        let ppe = NativePpe {
            exchange,
            shared,
            allocator: Allocator::main_memory(shared.memory.bytes()),
            fpscr: Fpscr::default(),
            began: Instant::now(),
            backlog: RefCell::default(),
            running: RefCell::new(SpeSet::first(workers)),
        };
        exchange.run(master.run(&ppe))
    });
    let fault = exchange.fault.lock().take();
    fault.map_or_else(|| output.ok_or_else(foreign_future), Err)
}
