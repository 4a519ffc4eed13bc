//! What only the PPE can do: direct the workers, and hand results to the host.

use super::backend::{Master, Timing};
use super::{Array, Cpu, Element, Operand, Scalar};
use crate::config::Machine;
use crate::engines::code::launch::Launch;
use crate::event::{Action, Answer};
use crate::{EffAddr, Fault, FaultKind, MainMemory, Monitor, Site, SpeId, Tag, register};

#[track_caller]
fn checked<P: Ppe>(ppe: &P, worker: usize) -> SpeId {
    if worker >= ppe.workers() {
        let message =
            format!("there is no worker {worker}; this run has {}, counted from 0", ppe.workers());
        ppe.raise(Fault::new(FaultKind::Address, message), Site::caller());
    }
    SpeId(worker as u8)
}

async fn receive_from<P: Ppe>(ppe: &P, from: Option<SpeId>, site: Site) -> (usize, Scalar<'_, P>) {
    let Answer::Mail(spe, word) = ppe.await_mail(from, site.clone()).await else {
        let message = "deadlock: the PPE waits for outbound mail, but every SPE that could send it has finished";
        ppe.raise(Fault::new(FaultKind::Deadlock, message), site)
    };
    (spe.index(), Scalar { word, stamp: ppe.timing().at_entry(), cpu: ppe })
}

/// The PPE. Its scalars address main memory, through its caches.
///
/// A *worker* runs the [`SpeProgram`](super::SpeProgram): on an SPE, on a host thread, or on the
/// PPE itself while the master waits.
pub trait Ppe: Cpu + Master {
    /// How many workers there are; at least 1.
    fn workers(&self) -> usize {
        self.worker_count()
    }

    /// The machine, for sizes such as the local store's.
    fn machine(&self) -> &Machine {
        self.shared().machine
    }

    /// Main memory, uncharged. It stands for file input and output, which are not simulated.
    fn memory(&self) -> &MainMemory {
        self.shared().memory
    }

    /// Where to report progress.
    fn monitor(&self) -> &Monitor {
        self.shared().monitor
    }

    /// The time so far: simulated cycles, or host nanoseconds in a native run.
    fn clock(&self) -> u64 {
        self.time()
    }

    /// Begins a phase, which has its own breakdown in the results. A name may recur.
    fn phase(&self, name: &str) {
        self.monitor().set_phase(name);
        self.begin_phase(name);
    }

    /// A register's value, for the host's bookkeeping: sizes to allocate, and results to print.
    /// Computing on it is uncharged, so keep that to a few operations for each task.
    fn reveal(&self, value: Scalar<'_, Self>) -> u32 {
        value.word
    }

    /// Where an array is, for [`Ppe::memory`].
    fn locate<T: Element>(&self, array: Array<'_, Self, T>) -> EffAddr {
        EffAddr(array.start().word.into())
    }

    /// Allocates an array and fills it with input, uncharged.
    #[track_caller]
    fn stage(
        &self,
        name: &'static str,
        words: impl ExactSizeIterator<Item = u32>,
    ) -> Array<'_, Self, u32> {
        let array = self.alloc(name, words.len());
        self.memory().write_words(self.locate(array), words);
        array
    }

    /// Loads machine code onto an SPE and starts it, once, in a run by
    /// [`run_with_images`](crate::exec::run_with_images). Loading is not charged.
    #[track_caller]
    fn start(&self, worker: usize, launch: Launch) -> impl Future<Output = ()> {
        let (spe, slot) = (checked(self, worker), self.shared().launches.get(worker));
        if slot.is_none_or(|slot| slot.lock().replace(launch).is_some()) {
            let message = format!(
                "{spe} already has a program; start each SPE once, in a run by `exec::run_with_images`"
            );
            self.raise(Fault::new(FaultKind::Unsupported, message), Site::caller());
        }
        let started = self.perform(Action::Start(spe), self.timing().at_entry(), Site::caller());
        async move { _ = started.await }
    }

    /// Sends a word to a worker's inbound mailbox, waiting while that is full.
    #[track_caller]
    fn send<'a>(&'a self, worker: usize, word: impl Operand<'a, Self>) -> impl Future<Output = ()> {
        let word = word.load(self);
        let sent = self.perform(
            Action::Send(checked(self, worker), word.word),
            word.stamp,
            Site::caller(),
        );
        async move { _ = sent.await }
    }

    /// Waits for a word from a worker's outbound mailbox.
    #[track_caller]
    fn receive(&self, worker: usize) -> impl Future<Output = Scalar<'_, Self>> {
        let mail = receive_from(self, Some(checked(self, worker)), Site::caller());
        async move { mail.await.1 }
    }

    /// Waits for a word from any worker, and says which sent it.
    #[track_caller]
    fn receive_any(&self) -> impl Future<Output = (usize, Scalar<'_, Self>)> {
        receive_from(self, None, Site::caller())
    }

    /// Writes one of a worker's [`register`]s without waiting: a signal, or the inbound mailbox.
    #[track_caller]
    fn write_register<'a>(
        &'a self,
        worker: usize,
        offset: u32,
        word: impl Operand<'a, Self>,
    ) -> impl Future<Output = ()> {
        let word = word.load(self);
        let action = Action::WriteRegister(checked(self, worker), offset, word.word);
        let written = self.perform(action, word.stamp, Site::caller());
        async move { _ = written.await }
    }

    /// Reads one of a simulated SPE's [`register`]s.
    #[track_caller]
    fn read_register(&self, worker: usize, offset: u32) -> impl Future<Output = Scalar<'_, Self>> {
        let action = Action::ReadRegister(checked(self, worker), offset);
        let answer = self.perform(action, self.timing().at_entry(), Site::caller());
        async move {
            let word = if let Answer::Word(word) = answer.await { word } else { 0 };
            Scalar { word, stamp: self.timing().at_entry(), cpu: self }
        }
    }

    /// Gives a simulated SPE's MFC a get or a put through its proxy queue, waiting while that is
    /// full. A get fills the SPE's local store. A Rust worker needs
    /// [`SHARES_LOCAL_STORES`](super::SpeProgram::SHARES_LOCAL_STORES).
    #[track_caller]
    fn proxy_command<'a>(
        &'a self,
        worker: usize,
        [local, remote, bytes]: [Scalar<'a, Self>; 3],
        tag: Tag,
        opcode: u32,
    ) -> impl Future<Output = ()> {
        let (spe, site) = (checked(self, worker), Site::caller());
        // A size beyond the register's 16 bits must stay too large.
        let size_and_tag = bytes.min(0xfff0) << 16 | u32::from(tag.0);
        let parameters = [
            (register::MFC_LSA, local),
            (register::MFC_EAL, remote),
            (register::MFC_SIZE_TAG, size_and_tag),
            (register::MFC_COMMAND, self.scalar(opcode)),
        ];
        async move {
            let retry = self.unhinted_loop();
            loop {
                for (offset, value) in parameters {
                    self.perform(
                        Action::WriteRegister(spe, offset, value.word),
                        value.stamp,
                        site.clone(),
                    )
                    .await;
                }
                let status = Action::ReadRegister(spe, register::MFC_COMMAND);
                let refused = self.perform(status, self.timing().at_entry(), site.clone()).await
                    != Answer::Word(0);
                if !retry.repeat_if(self.scalar(refused.into()).is_nonzero()) {
                    return;
                }
            }
        }
    }

    /// Waits until the proxy tags in `mask` of a simulated SPE are idle.
    #[track_caller]
    fn proxy_wait(&self, worker: usize, mask: u32) -> impl Future<Output = ()> {
        let chosen = self.write_register(worker, register::PROXY_QUERY_MASK, mask);
        async move {
            chosen.await;
            let retry = self.unhinted_loop();
            while retry
                .repeat_if(!self.read_register(worker, register::PROXY_TAG_STATUS).await.eq(mask))
            {
            }
        }
    }

    /// How many words wait in a worker's outbound mailbox.
    #[track_caller]
    fn mail_waiting(&self, worker: usize) -> impl Future<Output = Scalar<'_, Self>> {
        let status = self.read_register(worker, register::MAILBOX_STATUS);
        async move { status.await & 0xff }
    }

    /// One round of a loop that watches main memory. The PPE runs ahead of the rest of the machine,
    /// and sees what DMA has written only when it waits, misses its L2 or calls this.
    #[track_caller]
    fn poll(&self) -> impl Future<Output = ()> {
        self.jump();
        let caught_up = self.perform(Action::Sync, self.timing().at_entry(), Site::caller());
        async move { _ = caught_up.await }
    }

    /// Waits until every worker's program has ended.
    #[track_caller]
    fn join(&self) -> impl Future<Output = ()> {
        let joined = self.perform(Action::Join, self.timing().at_entry(), Site::caller());
        async move { _ = joined.await }
    }
}

impl<P: Master> Ppe for P {}
