//! Machine code on one SPU: channels, stops and interrupts, between stretches of plain instructions.

use super::cache::Code;
use super::compiled::Compiled;
use super::decoded::Decoded;
use super::host::{Handles, is_host_call, is_newlib_call};
use super::interpreter::{Flow, Interpreter};
use super::launch::LaunchSlot;
use super::tenancy::{PRINTED, Start, WANTS_INPUT};
use crate::engines::engine::{Bounds, Yield};
use crate::engines::spu::core::Pending;
use crate::event::Action;
use crate::isa::{Class, Op, Quad};
use crate::machine::request::{Polled, Reply};
use crate::{Activity, Channel, Cycle, Site};
use std::sync::Arc;

/// What an SPU does when it is next given a reply.
#[derive(Clone)]
enum Next {
    Begin,
    /// Asks to be started by a Rust PPE program, which leaves the program in its slot.
    AwaitStart(Arc<[LaunchSlot]>),
    Start(Arc<[LaunchSlot]>),
    /// Asks to be given a context of a whole program.
    AwaitContext,
    TakeOver,
    /// Finishes a channel instruction, or `bisled`.
    Complete(Decoded),
    EndMeeting,
    /// It is running, or has ended.
    Nothing,
}

/// All of an SPU that runs machine code.
#[derive(Clone)]
pub(crate) struct CodeState {
    pub cpu: Interpreter,
    next: Next,
    /// Whether a stop hands it back to the PPE of a whole program.
    has_contexts: bool,
    /// Which stops are calls of the host.
    is_call: fn(u32) -> bool,
}

/// That, and what can be made again from it.
pub(super) struct CodeEngine {
    pub state: CodeState,
    code: Code,
    /// It points into `code`, so the two are replaced together.
    compiled: Compiled,
}

/// Where plain instructions have come to an end.
#[derive(Clone, Copy)]
pub(super) enum Stand {
    /// They have not.
    Computing,
    Waiting,
    /// The instruction at `pc` needs the kernel or the host.
    AtSpecial,
    Paused {
        by_watch: bool,
    },
}

impl CodeState {
    pub fn loaded(cpu: Interpreter) -> CodeState {
        CodeState { cpu, next: Next::Begin, has_contexts: false, is_call: is_host_call }
    }

    pub fn awaiting(cpu: Interpreter, slots: Arc<[LaunchSlot]>) -> CodeState {
        CodeState { cpu, next: Next::AwaitStart(slots), has_contexts: false, is_call: is_host_call }
    }

    pub fn vacant(cpu: Interpreter) -> CodeState {
        CodeState { cpu, next: Next::AwaitContext, has_contexts: true, is_call: is_newlib_call }
    }

    /// Whether `pc` is an instruction that has not begun.
    pub fn is_between_instructions(&self) -> bool {
        matches!(self.next, Next::EndMeeting) || !self.cpu.spu.outbox.is_waiting()
    }
}

impl CodeEngine {
    pub fn new(state: CodeState) -> CodeEngine {
        CodeEngine { code: Code::new(&state.cpu.spu.store), compiled: Compiled::default(), state }
    }

    pub fn take_reply(&mut self, reply: Reply, handles: &mut Handles) {
        let cpu = &mut self.state.cpu;
        match std::mem::replace(&mut self.state.next, Next::Nothing) {
            Next::Begin => cpu.start(),
            Next::AwaitStart(slots) => {
                cpu.spu.call(Action::AwaitStart, Pending::Nothing, &Site::Unknown);
                self.state.next = Next::Start(slots);
            }
            Next::Start(slots) => {
                cpu.spu.resume(reply, &Site::Unknown);
                let Some(launch) = slots[cpu.spu.id.index()].lock().clone() else {
                    return cpu.spu.finish();
                };
                cpu.load(launch);
                cpu.start();
            }
            Next::AwaitContext => {
                cpu.spu.call(Action::AwaitStart, Pending::Nothing, &Site::Unknown);
                self.state.next = Next::TakeOver;
            }
            Next::TakeOver => {
                let parcel = reply.parcel.clone();
                cpu.spu.resume(reply, &Site::Unknown);
                let Some(start) = parcel.as_ref().and_then(|own| own.downcast_ref::<Start>())
                else {
                    return cpu.spu.finish();
                };
                if start.program.is_some() {
                    (self.code, *handles) = (Code::new(&cpu.spu.store), Handles::default());
                    self.compiled = Compiled::default();
                }
                self.state.is_call = if start.calls_back { is_newlib_call } else { |_| false };
                cpu.take_over(start);
            }
            Next::Complete(decoded) => {
                let word = cpu.spu.resume(reply, &cpu.site());
                self.complete(decoded, word);
            }
            Next::EndMeeting => cpu.leave_meeting(reply),
            Next::Nothing => {}
        }
    }

    /// Begins an instruction that needs the kernel or the host.
    fn begin(&mut self, handles: &mut Handles) {
        let cpu = &mut self.state.cpu;
        let Some(decoded) = cpu.current(&self.code, false) else { return };
        let (channel, pairs, site) =
            (Channel(decoded.immediate as u8), cpu.spu.pipeline.pairs(), cpu.site());
        match decoded.op {
            Op::Stop | Op::Stopd => _ = decoded.issue_alone(cpu, Class::OddControl),
            Op::Bisled => {}
            _ if cpu.spu.pipeline.issue_channel(channel, cpu.pc, decoded.operands_ready(cpu)) => {
                cpu.fetch.refill()
            }
            _ => {}
        }
        cpu.note_pair_with_nop(pairs);
        let word = match decoded.op {
            Op::Bisled => cpu.spu.channel_count(Channel::EVENT_STATUS, &site),
            Op::Rchcnt => cpu.spu.channel_count(channel, &site),
            Op::Rdch => cpu.spu.read_channel(channel, &site),
            Op::Wrch => {
                cpu.write_channel(channel, cpu.word(decoded.sources[2]), &site);
                0
            }
            _ => return self.stop(&decoded, handles),
        };
        self.complete(decoded, word);
    }

    /// Ends that instruction with `word` as its result, unless it has to wait first.
    fn complete(&mut self, decoded: Decoded, word: u32) {
        let (cpu, channel) = (&mut self.state.cpu, Channel(decoded.immediate as u8));
        if cpu.spu.outbox.is_waiting() {
            self.state.next = Next::Complete(decoded);
            return;
        }
        let counts = matches!(decoded.op, Op::Rchcnt | Op::Bisled);
        *if counts { &mut cpu.supervision.counts } else { &mut cpu.supervision.effects } += 1;
        if decoded.op == Op::Bisled {
            let flow = cpu.call(&decoded, word != 0);
            return self.go_on(flow);
        }
        cpu.supervision.outside_effects += u64::from(channel == Channel::READ_DECREMENTER);
        if matches!(channel, Channel::COMMAND | Channel::LIST_STALL_ACK | Channel::OUTBOUND_MAILBOX)
        {
            cpu.supervise_soon();
        }
        let ready = cpu.spu.pipeline.now() + cpu.spu.pipeline.latency(Class::Channel);
        cpu.set(decoded.target, Quad::from_preferred(word), ready);
        let flow = cpu.fall_through();
        self.go_on(flow);
    }

    fn stop(&mut self, decoded: &Decoded, handles: &mut Handles) {
        let cpu = &mut self.state.cpu;
        let code = if decoded.op == Op::Stopd { 0x3fff } else { decoded.immediate as u32 };
        if (self.state.is_call)(code) {
            cpu.supervision.effects += 1;
            cpu.supervision.outside_effects += 1;
            cpu.host_call(code, handles);
            if cpu.process.descriptors.wants_input {
                cpu.hand_back(WANTS_INPUT, cpu.pc);
                self.state.next = Next::TakeOver;
            } else if self.state.has_contexts && cpu.has_printed() && !cpu.spu.outbox.is_waiting() {
                cpu.hand_back(PRINTED, cpu.pc + 8);
                self.state.next = Next::TakeOver;
            } else if !cpu.spu.outbox.is_waiting() {
                cpu.spu
                    .pipeline
                    .stall(Activity::ChannelOther, cpu.spu.machine.spe.host_call_cycles.into());
                let flow = cpu.jump(cpu.pc + 8);
                self.go_on(flow);
            }
            return;
        }
        if code == 0 {
            cpu.check_zero_word();
        }
        if self.state.has_contexts {
            self.state.next = Next::TakeOver;
            return cpu.hand_back(code, cpu.pc + 4);
        }
        cpu.stop = Some(code);
        cpu.spu.finish();
    }

    fn go_on(&mut self, flow: Flow) {
        if flow == Flow::Due && self.state.cpu.begin_meeting() {
            self.state.next = Next::EndMeeting;
        } else {
            self.state.cpu.take_any_interrupt();
        }
    }
}

impl Interpreter {
    fn write_channel(&mut self, channel: Channel, word: u32, site: &Site) {
        if self.spu.write_at_once(channel, word) {
            return;
        }
        let get = (channel == Channel::COMMAND)
            .then(|| self.spu.commands.borrow().get_of(word))
            .flatten();
        if let Some((kind, piece)) = get {
            if !kind.is_atomic() {
                self.note_get(piece);
            }
            let state = (self.pc, &self.registers[..128], self.supervision.outside_effects);
            let get = (piece.local_range(), Polled::Remote(kind, piece.remote));
            if let Some((polled, repeats)) =
                self.supervision.repetition.observe(state, &self.spu.store, get)
            {
                let notes = &mut self.spu.outbox.notes.borrow_mut();
                (notes.polls, notes.repeats) = (Some(polled), repeats);
            }
        }
        self.spu.write_channel(channel, word, site);
    }

    fn leave_meeting(&mut self, reply: Reply) {
        self.spu.resume(reply, &Site::Unknown);
        self.end_meeting();
        self.take_any_interrupt();
    }

    fn take_any_interrupt(&mut self) {
        if self.spu.interrupts_enabled.get() && self.spu.news.get().interrupts {
            self.spu.srr0.set(self.pc);
            self.spu.interrupts_enabled.set(false);
            self.spu.pipeline.refetch(Activity::BranchMiss, 0);
            self.jump(0);
        }
    }
}

impl CodeEngine {
    /// Runs on from `stand` until it waits or is paused.
    pub fn run(&mut self, mut stand: Stand, bounds: &mut Bounds, handles: &mut Handles) -> Yield {
        loop {
            if let Stand::AtSpecial = stand {
                self.begin(handles);
            }
            stand = self.compute(bounds);
            let spu = &self.state.cpu.spu;
            match stand {
                Stand::Waiting => return Yield::Waiting,
                Stand::Paused { by_watch } => {
                    return Yield::Paused { clock: spu.now(), past: spu.past(), by_watch };
                }
                Stand::Computing | Stand::AtSpecial => {}
            }
        }
    }

    /// Runs plain instructions. They change nothing outside this SPU, so they can be run again.
    fn compute(&mut self, bounds: &mut Bounds) -> Stand {
        while !self.state.cpu.spu.outbox.is_waiting() {
            // What it has asked for may wake a core that is then further behind.
            if bounds.watch.as_ref().is_some_and(|watch| watch.in_order)
                && !self.state.cpu.spu.outbox.is_empty()
            {
                bounds.until = self.state.cpu.spu.now();
            }
            match self.state.cpu.run_freely(&self.code, &mut self.compiled, bounds) {
                Flow::Special => return Stand::AtSpecial,
                Flow::Paused => return Stand::Paused { by_watch: false },
                Flow::Watched => return Stand::Paused { by_watch: true },
                Flow::Failed => {}
                flow => self.go_on(flow),
            }
        }
        Stand::Waiting
    }

    /// Whether it has asked for nothing but a meeting, at which it expects no news.
    pub fn waits_at_quiet_meeting(&self) -> bool {
        let spu = &self.state.cpu.spu;
        matches!(self.state.next, Next::EndMeeting)
            && spu.outbox.holds_only(&Action::Sync)
            && !spu.news.get().dma_outstanding
    }

    /// Leaves such a meeting without the kernel's reply, and computes on.
    pub fn assume_nothing_happened(&mut self, until: Cycle) -> Stand {
        let cpu = &mut self.state.cpu;
        cpu.leave_meeting(Reply {
            at: cpu.spu.now(),
            news: cpu.spu.news.get(),
            ..Reply::default()
        });
        self.state.next = Next::Nothing;
        self.compute(&mut Bounds { until, ..Bounds::NONE })
    }
}
