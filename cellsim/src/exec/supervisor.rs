//! What the interpreter does between stretches of plain instructions: channels, stops, interrupts,
//! keeping step with the rest of the machine, and noticing a loop that only polls.

use super::code::Decoded;
use super::host_calls::OpenFiles;
use super::interpreter::{Flow, Interpreter};
use crate::event::Action;
use crate::isa::{Class, Op, Quad};
use crate::machine::scheduler::TICK;
use crate::{Activity, Channel, Cycles, Fault, FaultKind, LsAddr};
use rustc_hash::FxHashSet;

/// While data may be arriving, the SPU meets the kernel after a stretch that doubles from the
/// least to the most for as long as nothing happens. So a program sees another's store that late
/// at worst, and a polling loop sees it at once.
const LEAST_STRETCH: u64 = 64;
const MOST_STRETCH: u64 = 4096;
const MOST_STRETCH_DURING_DMA: u64 = 256;
/// A polling loop may have up to this many taken branches and lines.
const POLLING_STEPS: u32 = 16;

/// The state at one point of what may be a polling loop.
struct Lap {
    pc: u32,
    began: u64,
    registers: [Quad; 128],
    effects: u64,
    changes: u64,
    counts: u64,
    port_uses: u64,
    steps: u32,
    /// The first lap may still be waiting for a hint.
    is_second: bool,
}

#[derive(Default)]
pub(super) struct Supervision {
    stretch: u64,
    next_meeting: u64,
    lap: Option<Lap>,
    /// Channel accesses that change something, or that give a different answer each time.
    effects: u64,
    /// Reads of a channel's count.
    counts: u64,
    /// The cycle, DMA accesses, loads and stores, and changes at the last meeting.
    last_meeting: (u64, u64, u64, u64),
    owed_conflict: f64,
    warned: FxHashSet<u32>,
    pub files: OpenFiles,
}

impl Drop for Interpreter<'_> {
    /// Also after a fault, the SPE's state is part of the result.
    fn drop(&mut self) {
        let mut state = self.state.lock();
        state.registers = self.registers[..128].to_vec();
        state.local_store = vec![0; self.spu.store.size() as usize];
        self.spu.store.read(LsAddr(0), &mut state.local_store);
    }
}

impl Interpreter<'_> {
    pub async fn run(mut self) {
        let (image, size) = (&self.launch.image, self.spu.store.size());
        if image.end().0 > size {
            let message = format!(
                "the program ends at {}, but the local store has {size} bytes; shrink it, or raise spe.local_store_kib",
                image.end()
            );
            self.fail(FaultKind::LocalStoreOverflow, message + &self.map());
        }
        image
            .sections
            .iter()
            .for_each(|section| self.spu.store.write(section.address, &section.bytes));
        self.spu.start();

        loop {
            let flow = match self.run_freely() {
                Flow::Special => match self.special().await {
                    Some(flow) => flow,
                    None => return self.spu.finish(),
                },
                flow => flow,
            };
            if flow == Flow::Due {
                self.supervise().await;
            }
            if self.spu.interrupts_enabled.get() && self.spu.news.borrow().event_ready {
                self.interrupt();
            }
        }
    }

    /// Runs an instruction that needs the kernel or the host. `None` ends the program.
    async fn special(&mut self) -> Option<Flow> {
        let (decoded, site, spu) = (self.current(), self.site(), self.spu);
        let (channel, pairs) = (Channel(decoded.immediate as u8), spu.pipeline.pairs());
        match decoded.op {
            Op::Stop | Op::Stopd => _ = self.issue(&decoded, Class::OddControl),
            Op::Bisled => {
                self.supervision.counts += 1;
                let pending = spu.channel_count(Channel::EVENT_STATUS, &site).await != 0;
                return Some(self.call(&decoded, pending));
            }
            _ if spu.pipeline.issue_channel(channel, self.pc, self.operands_ready(&decoded)) => {
                self.fetch.refill()
            }
            _ => {}
        }
        self.note_pair_with_nop(pairs);
        let word = match decoded.op {
            Op::Rchcnt => spu.channel_count(channel, &site).await,
            Op::Rdch => spu.read_channel(channel, &site).await,
            Op::Wrch => {
                let word = self.word(decoded.sources[2]);
                if !spu.write_locally(channel, word) {
                    spu.write_channel(channel, word, &site).await;
                }
                0
            }
            _ => return self.stop(&decoded),
        };
        *if decoded.op == Op::Rchcnt {
            &mut self.supervision.counts
        } else {
            &mut self.supervision.effects
        } += 1;
        if matches!(channel, Channel::COMMAND | Channel::LIST_STALL_ACK | Channel::OUTBOUND_MAILBOX)
        {
            self.supervise_soon();
        }
        let ready = spu.pipeline.now() + spu.pipeline.latency(Class::Channel);
        self.set(decoded.target, Quad::from_preferred(word), ready);
        Some(self.fall_through())
    }

    fn stop(&mut self, decoded: &Decoded) -> Option<Flow> {
        let code = if decoded.op == Op::Stopd { 0x3fff } else { decoded.immediate as u32 };
        if let 0x2100 | 0x2101 = code {
            self.supervision.effects += 1;
            self.host_call(code);
            self.spu
                .pipeline
                .stall(Activity::ChannelOther, self.options.machine.spe.host_call_cycles.into());
            return Some(self.jump(self.pc + 8));
        }
        let written_here = |section: &super::Section| {
            section.kind == super::SectionKind::Code
                && section.words().any(|word| word == (LsAddr(self.pc), 0))
        };
        if code == 0 && !self.launch.image.section_at(LsAddr(self.pc)).is_some_and(written_here) {
            let message = "the SPU met a zero word, which is `stop 0`, where the program has none; look for a missing `stop 0x2000`, a branch into data, or DMA over the code";
            self.spu.warn(Fault::new(FaultKind::InvalidInstruction, message), &self.site());
        }
        self.state.lock().stop = Some(code);
        None
    }

    fn interrupt(&mut self) {
        self.spu.srr0.set(self.pc);
        self.spu.interrupts_enabled.set(false);
        self.spu.pipeline.refetch(Activity::BranchMiss, 0);
        self.jump(0);
    }

    #[cold]
    pub fn supervise_soon(&mut self) {
        let soon = self.spu.pipeline.now()
            + if self.spu.interrupts_enabled.get() { 0 } else { LEAST_STRETCH };
        self.supervision.stretch = 0;
        self.supervision.next_meeting = self.supervision.next_meeting.min(soon);
        self.due = self.due.min(soon);
    }

    async fn supervise(&mut self) {
        if let Some(period) = self.polling_period() {
            let seen = self.spu.news.borrow().changes;
            self.meet(Action::Poll { seen, period }).await;
        } else if self.spu.pipeline.now() >= self.supervision.next_meeting {
            self.meet(Action::Sync).await;
        }
        self.due = if self.supervision.lap.is_some() { 0 } else { self.supervision.next_meeting };
    }

    async fn meet(&mut self, action: Action) {
        if self.spu.has_just_resumed() && action == Action::Sync {
            return;
        }
        self.spu.call(action, &self.site()).await;
        let (news, now, watch) =
            (self.spu.news.borrow(), self.spu.pipeline.now(), &mut self.supervision);
        let meeting = (now, news.store_accesses, self.fetch.port_uses, news.changes);
        let (then, accesses, port_uses, changes) =
            std::mem::replace(&mut watch.last_meeting, meeting);

        // Each DMA access to the local store delays a load or store that wants the same cycle.
        let load = (self.fetch.port_uses - port_uses) as f64 / (now - then).max(1) as f64;
        watch.owed_conflict += (news.store_accesses - accesses) as f64
            * load
            * self.spu.pipeline.config.dma_conflict_cycles;
        self.spu.pipeline.stall(Activity::LocalStoreConflict, watch.owed_conflict as u64);
        watch.owed_conflict = watch.owed_conflict.fract();

        let most = match (
            news.dma_outstanding,
            self.options.spes > 1 || self.spu.interrupts_enabled.get(),
        ) {
            (true, _) => MOST_STRETCH_DURING_DMA,
            (false, true) => MOST_STRETCH,
            (false, false) => TICK.0,
        };
        watch.stretch = if news.changes == changes {
            (2 * watch.stretch).clamp(LEAST_STRETCH, most)
        } else {
            LEAST_STRETCH
        };
        let limit = self.options.max_cycles.map_or(u64::MAX, |limit| limit.0.saturating_add(1));
        watch.next_meeting = (now + watch.stretch).min(limit);
        drop(news);
        if self.supervision.lap.is_none() {
            self.begin_lap(false);
        }
    }

    fn begin_lap(&mut self, is_second: bool) {
        self.supervision.lap = self.registers.first_chunk().map(|registers| Lap {
            pc: self.pc,
            began: self.spu.pipeline.now(),
            registers: *registers,
            effects: self.supervision.effects + self.stores,
            changes: self.spu.news.borrow().changes,
            counts: self.supervision.counts,
            port_uses: self.fetch.port_uses,
            steps: 0,
            is_second,
        });
    }

    /// The length of a round, once a loop has twice come back to the same state. It would go on so
    /// until something changed at this SPE, so the host need not run it.
    fn polling_period(&mut self) -> Option<Cycles> {
        let lap = self.supervision.lap.as_mut()?;
        lap.steps += 1;
        if lap.pc != self.pc && lap.steps < POLLING_STEPS {
            return None;
        }
        let lap = self.supervision.lap.take()?;
        let unchanged = lap.pc == self.pc
            && lap.effects == self.supervision.effects + self.stores
            && lap.changes == self.spu.news.borrow().changes
            && lap.registers == self.registers[..128];
        let watches_store = lap.port_uses != self.fetch.port_uses
            && (self.options.spes > 1 || self.spu.news.borrow().dma_outstanding);
        let polls = lap.counts != self.supervision.counts
            || watches_store
            || self.spu.interrupts_enabled.get();
        // A loop that looks at nothing is endless. Under a cycle limit, it runs into that.
        if !unchanged || !polls && self.options.max_cycles.is_some() {
            return None;
        }
        if !lap.is_second {
            self.begin_lap(true);
            return None;
        }
        Some(Cycles(self.spu.pipeline.now() - lap.began))
    }

    fn map(&self) -> String {
        let line = |section: &super::Section| {
            let kind = format!("{:?}", section.kind).to_lowercase();
            format!("\n  {:#07x} {:>7} bytes  {kind}", section.address.0, section.bytes.len())
        };
        format!(
            ". The program holds:{}",
            self.launch.image.sections.iter().map(line).collect::<String>()
        )
    }

    #[cold]
    pub fn stack_overflow(&self, address: u32) -> ! {
        let hit = self
            .launch
            .image
            .name_of(LsAddr(address))
            .map(|name| format!(", in `{name}`"))
            .unwrap_or_default();
        let message = format!(
            "stack overflow: the stack has grown down to {:#x}{hit}, and the program ends at {}; recurse less, or make frames or buffers smaller",
            address as i32,
            self.launch.image.end()
        );
        self.fail(FaultKind::StackOverflow, message + &self.map())
    }

    #[cold]
    pub fn warn_unaligned(&mut self, address: u32) {
        if self.supervision.warned.insert(self.pc) {
            let message = format!(
                "address {address:#x} is not a multiple of 16, so this moves the quadword at {:#x}",
                address & !15
            );
            self.spu.warn(Fault::new(FaultKind::UnalignedAccess, message), &self.site());
        }
    }
}
