//! Starts a process, as `execve` does.

use super::program::Process;
use super::records::Thread;
use super::space::{LOWEST_MAPPING, whole_pages};
use super::state::Linux;
use crate::check::footprint::Recorder;
use crate::engines::outbox::Outbox;
use crate::engines::ppe::code::{Context, Processor};
use crate::engines::spu::profile::Profiler;
use crate::isa::ppc::Registers;
use crate::machine::kernel::Setup;
use crate::machine::mapping::{PAGE_BYTES, Rights};
use crate::{CoreId, Cycle, EffAddr, Fault, FaultKind, LINE_BYTES, MainMemory, ThreadId};
use std::sync::Arc;

pub(super) const STACK_BYTES: u32 = 10 << 20;
/// Nothing is mapped this far below the first thread's stack.
const GUARD_BYTES: u32 = 1 << 20;
const MAX_ARGUMENT_BYTES: usize = 2 << 20;
pub(super) const PROCESS_NUMBER: u32 = 1000;
/// 32 and 64 bits, AltiVec, floating point, an MMU, a Cell, and two hardware threads.
const CAPABILITIES: u64 = 0xdc01_4000;

fn refuse<T>(process: &Process, why: &str) -> Result<T, Fault> {
    Err(Fault::new(FaultKind::Unsupported, format!("{}: {why}", process.executable.image.name)))
}

impl Linux {
    pub(crate) fn new(setup: &Setup, process: &Process, profiles: bool) -> Result<Linux, Fault> {
        let mut processor = Processor::new(&setup.machine, process.executable.is_64_bit);
        processor.recorder = setup.checks.then(Recorder::new);
        let mut linux = Linux {
            memory: Arc::clone(&setup.memory),
            outbox: Outbox::new(CoreId::Ppe, setup.limit),
            profile: profiles.then(Profiler::of_ppe),
            process: process.clone(),
            machine: Arc::clone(&setup.machine),
            processor,
            threads: Vec::new(),
            seats: Default::default(),
            ready: [ThreadId(0)].into(),
            current: ThreadId(0),
            tickets: PROCESS_NUMBER.into(),
            exit: None,
            regions: Arc::default(),
            regions_are_news: true,
            touched_pages: 0,
            refused_mappings: 0,
            stale_code: Vec::new(),
            contexts: Default::default(),
            last_context: 0,
            contexts_from: None,
            context_changes: 0,
            spes: vec![Default::default(); setup.spes],
            news: vec![Default::default(); setup.spes],
            programs: Vec::new(),
            descriptors: Default::default(),
            folders: Default::default(),
            printed: Default::default(),
            input_position: 0,
            refused: Default::default(),
            steps: Default::default(),
            asked: None,
            due: Cycle(0),
            next_meeting: Cycle(1),
            stretch: 0,
            next_look: (Cycle(0), 0),
            stopped_before: None,
        };
        linux.load_segments()?;
        let (mut registers, entry) = (Registers::default(), process.executable.image.entry.0);
        (registers.pc, registers.gpr[1], registers.gpr[12]) =
            (entry & !3, linux.build_stack()?, entry.into());
        let first = Thread::new(Context::new(registers, ThreadId(0), 0), PROCESS_NUMBER);
        linux.threads.push(Thread { has_spun: true, ..first });
        Ok(linux)
    }

    fn load_segments(&mut self) -> Result<(), Fault> {
        let executable = Arc::clone(&self.process.executable);
        for segment in executable.segments.iter().filter(|segment| segment.size > 0) {
            let size = segment.size.max(segment.bytes.len() as u64);
            if segment.address.0.saturating_add(size) > MainMemory::MAX_BYTES {
                return refuse(&self.process, "it reaches past 3,840 MiB; shrink its arrays");
            }
            let start = segment.address.0 as u32 / PAGE_BYTES * PAGE_BYTES;
            let end = whole_pages(segment.address.0 + size) as u32;
            let rights = 1 | u8::from(segment.is_writable) << 1 | u8::from(segment.is_code) << 2;
            // Two segments may share their first and last pages.
            let shared = [start, end - PAGE_BYTES].map(|page| (page, self.regions.at(page.into())));
            self.set_rights(start..end, Some(Rights(rights)));
            for (page, earlier) in shared {
                let both = rights | earlier.map_or(0, |(_, earlier)| earlier.0);
                self.set_rights(page..page + PAGE_BYTES, Some(Rights(both)));
            }
            self.memory.copy_in(segment.address, &segment.bytes);
        }
        Ok(())
    }

    /// Lays out the arguments, the environment and the auxiliary vector, and gives the stack pointer.
    fn build_stack(&mut self) -> Result<u64, Fault> {
        let process = self.process.clone();
        let texts = || process.arguments.iter().chain(&process.environment);
        if texts().map(|text| text.len() + 9).sum::<usize>() > MAX_ARGUMENT_BYTES {
            return refuse(&process, "its arguments take more than 2 MiB; pass a file instead");
        }
        let within = LOWEST_MAPPING..MainMemory::MAX_BYTES as u32;
        let Some(guard) = self.regions.find_room(within, GUARD_BYTES + STACK_BYTES) else {
            return refuse(&process, "it leaves no room for a stack; shrink its arrays");
        };
        let top = guard + GUARD_BYTES + STACK_BYTES;
        self.set_rights(guard..top, Some(Rights(0)));
        self.set_rights(guard + GUARD_BYTES..top, Some(Rights::DATA));

        let mut next = u64::from(top);
        let mut push = |bytes: &[u8]| {
            next -= bytes.len() as u64 + 1;
            self.memory.copy_in(EffAddr(next), bytes);
            next
        };
        let mut words = vec![process.arguments.len() as u64];
        for list in [&process.arguments, &process.environment] {
            words.extend(list.iter().map(|text| push(text)).chain([0]));
        }
        let (executable, line) = (&process.executable, u64::from(LINE_BYTES));
        let auxiliary = [
            (3, executable.headers.0),
            (4, if executable.is_64_bit { 56 } else { 32 }),
            (5, executable.header_count.into()),
            (6, PAGE_BYTES.into()),
            (9, executable.image.entry.0.into()),
            (16, CAPABILITIES),
            (19, line),
            (20, line),
            (25, push(b"the same each run")),
            (0, 0),
        ];
        words.extend(auxiliary.into_iter().flat_map(<[u64; 2]>::from));
        let bytes = self.encode(&words);
        let stack = (next - bytes.len() as u64) & !15;
        self.memory.copy_in(EffAddr(stack), &bytes);
        Ok(stack)
    }
}

impl Thread {
    pub(super) fn new(context: Context, number: u32) -> Thread {
        let (cleared_at_end, wait, deadline, ticket, has_paid, has_spun) = Default::default();
        let context = Some(context);
        Thread { context, number, cleared_at_end, wait, deadline, ticket, has_paid, has_spun }
    }
}
