//! Copies of a whole machine.

use super::cores::{PlainPpe, SpeEngine};
use super::running::Session;
use crate::engines::code::engine::CodeState;
use crate::engines::mail::MailServer;
use crate::event::Observer;
use crate::machine::kernel::Kernel;
use crate::memory::SavedPages;
use crate::os::engine::ProcessEngine;
use crate::os::state::Linux;
use crate::{Cycle, MainMemory};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
enum SavedPpe {
    Mail(Box<MailServer>),
    Process(Box<Linux>),
}

/// A machine at one moment. It is plain data, which another thread may resume.
///
/// It costs the local stores, and the pages of main memory that have changed since the snapshot
/// before. Host files are outside the machine: an open one is found again at its position, but what
/// was written to it stays.
#[derive(Clone)]
pub struct Snapshot {
    kernel: Kernel,
    memory: SavedPages,
    ppe: SavedPpe,
    spes: Vec<CodeState>,
    cycle: Cycle,
}

impl Snapshot {
    /// When it was taken.
    pub fn cycle(&self) -> Cycle {
        self.cycle
    }

    /// A separate session that goes on from here, with no observer.
    pub fn resume(&self) -> Session<'static> {
        self.resume_in(Arc::new(MainMemory::new(0)))
    }

    /// The same, in the [memory](Session::memory) of a session that has been given up. Only the
    /// pages that differ are then copied.
    pub fn resume_in(&self, memory: Arc<MainMemory>) -> Session<'static> {
        let bytes = self.kernel.setup.memory_bytes();
        let memory =
            if memory.bytes() == bytes { memory } else { Arc::new(MainMemory::new(bytes)) };
        memory.restore(&self.memory);
        let mut kernel = self.kernel.clone();
        kernel.setup.memory = Arc::clone(&memory);
        let ppe = match self.ppe.clone() {
            SavedPpe::Mail(server) => PlainPpe::Mail(server),
            SavedPpe::Process(mut linux) => {
                linux.memory = memory;
                PlainPpe::Process(Box::new(ProcessEngine::new(*linux)))
            }
        };
        Session::of_plain(kernel, ppe, self.spes.iter().cloned(), self.cycle)
    }
}

impl<T> Session<'_, T> {
    /// A copy of the machine; `None` while a Rust program is loaded.
    pub fn snapshot(&self) -> Option<Snapshot> {
        let ppe = match self.ppe.plain()? {
            PlainPpe::Mail(server) => SavedPpe::Mail(server.clone()),
            PlainPpe::Process(engine) => {
                let mut linux = Box::new(engine.linux.clone());
                linux.memory = Arc::new(MainMemory::new(0));
                SavedPpe::Process(linux)
            }
        };
        let engines = self.scheduler.spes.borrow();
        let spes = engines
            .iter()
            .map(|own| Some(SpeEngine::plain(own)?.recall().clone()))
            .collect::<Option<_>>()?;
        let mut kernel = self.scheduler.shared.kernel.lock().clone();
        let memory =
            std::mem::replace(&mut kernel.setup.memory, Arc::new(MainMemory::new(0))).save();
        kernel.setup.observer = None;
        Some(Snapshot { kernel, memory, ppe, spes, cycle: self.cycle })
    }

    /// Chooses who hears the events from now on.
    pub fn set_observer(&mut self, observer: Option<Arc<Mutex<dyn Observer>>>) {
        self.scheduler.shared.kernel.lock().setup.observer = observer;
    }
}

impl Session<'static> {
    /// Goes back, or forward, to a snapshot. The observer stays, and hears the events from there on.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        let setup = self.scheduler.shared.kernel.lock().setup.clone();
        *self = snapshot.resume_in(setup.memory);
        self.set_observer(setup.observer);
    }
}
