//! Host threads that run machine code ahead of the kernel.
//!
//! An SPU that only computes meets the kernel every few microseconds of host time, which is too often
//! for threads to take turns. But it hears each time that nothing has happened. So a helper borrows the
//! SPU, assumes those replies, and passes its requests on. `lending.rs` checks each assumption.

use super::engine::{CodeEngine, CodeState, Stand};
use crate::machine::request::Request;
use crate::{Cycle, SpeId};
use crossbeam_channel::{Receiver, Sender, unbounded};
use parking_lot::{Condvar, Mutex};
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

/// The most meetings of one loan. It bounds the memory of the requests, and the work that is undone.
const MOST_MEETINGS: u32 = 4096;
/// Requests are passed on in batches that double up to this size.
const LARGEST_BATCH: usize = 128;

/// An SPU that waits at a meeting, and may run up to `until`.
pub(super) struct Offer {
    pub engine: Box<CodeEngine>,
    pub until: Cycle,
}

/// An SPU on its way back. It has taken one reply more than it has passed requests on.
pub(super) struct Return {
    pub engine: Box<CodeEngine>,
    pub stand: Stand,
    /// As it was when the helper took it.
    pub before: Box<CodeState>,
}

pub(super) enum Report {
    Requests(Vec<Request>),
    Returned(Return),
}

/// What the threads share about one SPE.
struct Link {
    sender: Sender<thread::Result<Report>>,
    receiver: Receiver<thread::Result<Report>>,
    is_recalled: AtomicBool,
}

#[derive(Default)]
struct Offers {
    by_spe: Vec<Option<Offer>>,
    idle_helpers: usize,
    is_closed: bool,
}

struct Desk {
    offers: Mutex<Offers>,
    offered: Condvar,
    links: Vec<Link>,
}

/// The helpers of one session. A thread starts only once there is work for it.
pub(crate) struct Helpers {
    desk: Arc<Desk>,
    unstarted: Cell<usize>,
    threads: RefCell<Vec<JoinHandle<()>>>,
}

impl Helpers {
    /// `None` if the session's own thread is all that is allowed, or of use.
    pub fn new(threads: usize, spes: usize) -> Option<Helpers> {
        let most = threads.min(spes).checked_sub(1).filter(|most| *most > 0)?;
        let link = |_| {
            let (sender, receiver) = unbounded();
            Link { sender, receiver, is_recalled: AtomicBool::new(false) }
        };
        let offers = Offers { by_spe: (0..spes).map(|_| None).collect(), ..Offers::default() };
        let links = (0..spes).map(link).collect();
        let desk = Arc::new(Desk { offers: Mutex::new(offers), offered: Condvar::new(), links });
        Some(Helpers { desk, unstarted: Cell::new(most), threads: RefCell::default() })
    }

    pub(super) fn offer(&self, spe: SpeId, offer: Offer) {
        let (mut offers, threads) = (self.desk.offers.lock(), &mut *self.threads.borrow_mut());
        offers.by_spe[spe.index()] = Some(offer);
        if offers.idle_helpers > 0 {
            self.desk.offered.notify_one();
        } else if self.unstarted.get() > 0 {
            self.unstarted.update(|count| count - 1);
            let desk = Arc::clone(&self.desk);
            // A host that refuses the thread only makes the run slower.
            threads.extend(thread::Builder::new().spawn(move || desk.serve()));
        }
    }

    /// Takes an offer back, unless a helper has taken it up.
    pub(super) fn withdraw(&self, spe: SpeId) -> Option<Offer> {
        self.desk.offers.lock().by_spe[spe.index()].take()
    }

    /// Waits for the next report of the helper that has `spe`. A panic there is passed on.
    pub(super) fn report(&self, spe: SpeId) -> Report {
        let report = self.desk.links[spe.index()].receiver.recv().expect("the desk keeps a sender");
        report.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
    }

    /// Ends a loan early, and drops the requests that are on their way.
    pub(super) fn recall(&self, spe: SpeId) -> Return {
        let is_recalled = &self.desk.links[spe.index()].is_recalled;
        is_recalled.store(true, Relaxed);
        loop {
            if let Report::Returned(returned) = self.report(spe) {
                is_recalled.store(false, Relaxed);
                return returned;
            }
        }
    }
}

impl Drop for Helpers {
    fn drop(&mut self) {
        self.desk.offers.lock().is_closed = true;
        self.desk.offered.notify_all();
        self.desk.links.iter().for_each(|link| link.is_recalled.store(true, Relaxed));
        self.threads.take().into_iter().for_each(|thread| _ = thread.join());
    }
}

impl Desk {
    fn serve(&self) {
        while let Some((link, offer)) = self.next_offer() {
            let loan = std::panic::AssertUnwindSafe(|| link.run_ahead(offer));
            let _ = link.sender.send(std::panic::catch_unwind(loan).map(Report::Returned));
        }
    }

    /// Takes the SPU that the kernel will want last, which leaves the most time to copy it.
    fn next_offer(&self) -> Option<(&Link, Offer)> {
        let mut offers = self.offers.lock();
        while !offers.is_closed {
            let clock =
                |offer: &Option<Offer>| offer.as_ref().map(|own| own.engine.state.cpu.spu.now());
            let latest =
                self.links.iter().zip(&mut offers.by_spe).max_by_key(|(_, offer)| clock(offer));
            if let Some((link, Some(offer))) = latest.map(|(link, offer)| (link, offer.take())) {
                return Some((link, offer));
            }
            offers.idle_helpers += 1;
            self.offered.wait(&mut offers);
            offers.idle_helpers -= 1;
        }
        None
    }
}

impl Link {
    fn run_ahead(&self, Offer { mut engine, until }: Offer) -> Return {
        let before = Box::new(engine.state.clone());
        let (mut batch, mut meetings) = (Vec::new(), 1);
        let stand = loop {
            let stand = engine.assume_nothing_happened(until);
            if !engine.waits_at_quiet_meeting()
                || meetings == MOST_MEETINGS
                || self.is_recalled.load(Relaxed)
            {
                break stand;
            }
            batch.extend(engine.state.cpu.spu.outbox.take_requests().map(|request| *request));
            if meetings.is_power_of_two() || batch.len() == LARGEST_BATCH {
                let _ = self.sender.send(Ok(Report::Requests(std::mem::take(&mut batch))));
            }
            meetings += 1;
        };
        let _ = self.sender.send(Ok(Report::Requests(batch)));
        Return { engine, stand, before }
    }
}
