//! The PPE with the process that it runs. It is plain data, which can be copied.

use super::program::Process;
use super::records::{ContextId, Seat, SpeContext, SpeSlot, Step, Thread};
use crate::config::Machine;
use crate::engines::code::host::descriptors::Descriptors;
use crate::engines::code::host::folders::Folders;
use crate::engines::code::image::Image;
use crate::engines::log::Log;
use crate::engines::outbox::Outbox;
use crate::engines::ppe::code::{Context, Processor};
use crate::engines::spu::profile::Profiler;
use crate::machine::mapping::Regions;
use crate::machine::request::SpeNews;
use crate::{Cycle, LsAddr, MainMemory, Site, ThreadId};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

/// An SPU program that has been read, with its ELF file.
pub(super) type KnownProgram = (Arc<[u8]>, Arc<Image>);

#[derive(Clone)]
pub(crate) struct Linux {
    pub(crate) memory: Arc<MainMemory>,
    pub(crate) outbox: Outbox,
    pub(crate) profile: Option<Profiler>,
    pub(super) process: Process,
    pub(super) machine: Arc<Machine>,
    pub(super) processor: Processor,

    pub(super) threads: Vec<Thread>,
    pub(super) seats: [Seat; 2],
    pub(super) ready: VecDeque<ThreadId>,
    /// The thread on whose behalf Linux acts.
    pub(super) current: ThreadId,
    /// Numbers both threads and waits.
    pub(super) tickets: u64,
    pub(super) exit: Option<i32>,

    pub(super) regions: Arc<Regions>,
    pub(super) regions_are_news: bool,
    pub(super) touched_pages: u64,
    pub(super) refused_mappings: u32,
    /// Instructions here may have been decoded, and are gone.
    pub(super) stale_code: Vec<Range<u32>>,

    pub(super) contexts: BTreeMap<ContextId, SpeContext>,
    pub(super) last_context: u32,
    /// When Linux has made ready for contexts, once one has been asked for.
    pub(super) contexts_from: Option<Cycle>,
    /// Counts what the process itself has done to contexts.
    pub(super) context_changes: u64,
    pub(super) spes: Vec<SpeSlot>,
    pub(super) news: Vec<SpeNews>,
    pub(super) programs: Vec<KnownProgram>,

    pub(super) descriptors: Descriptors,
    pub(super) folders: Folders,
    /// Standard output and standard error.
    pub(super) printed: [Log<u8>; 2],
    pub(super) input_position: u64,
    /// The system calls and the paths that have had their warning.
    pub(super) refused: BTreeSet<String>,

    pub(super) steps: VecDeque<Step>,
    pub(super) asked: Option<Step>,
    /// When the threads next need attention.
    pub(super) due: Cycle,
    pub(super) next_meeting: Cycle,
    pub(super) stretch: u64,
    /// When to look for spinning threads, and how long to wait after that.
    pub(super) next_look: (Cycle, u64),
    /// The thread and its count of instructions at which a watch last stopped.
    pub(crate) stopped_before: Option<(ThreadId, u64)>,
}

impl Linux {
    pub(super) fn now(&self) -> Cycle {
        self.processor.now()
    }

    pub(super) fn thread(&mut self, id: ThreadId) -> &mut Thread {
        &mut self.threads[usize::from(id.0)]
    }

    pub(super) fn thread_ids(&self) -> impl Iterator<Item = ThreadId> + use<> {
        (0..self.threads.len() as u16).map(ThreadId)
    }

    pub(super) fn context_of(&self, id: ThreadId) -> Option<&Context> {
        let mut running = self.processor.slots.iter().flatten();
        let resting = self.threads.get(usize::from(id.0))?.context.as_ref();
        resting.or_else(|| running.find(|context| context.thread == id))
    }

    /// The user's instruction that a thread is at, or the call that it is within.
    pub(super) fn blamed(&self, id: ThreadId) -> u32 {
        self.context_of(id).map_or(0, |context| context.blamed(&self.process.executable.image))
    }

    pub(super) fn site_of(&self, id: ThreadId) -> Site {
        Site::Code(LsAddr(self.blamed(id)), self.process.executable.clone())
    }

    /// The size of a pointer, and of a `long`.
    pub(super) fn word_bytes(&self) -> usize {
        if self.process.executable.is_64_bit { 8 } else { 4 }
    }
}
