//! Machine code as an engine: channels, stops and interrupts, between stretches of plain instructions.

use super::cache::Code;
use super::compiled::Compiled;
use super::decoded::Decoded;
use super::host::{Handles, is_host_call, is_newlib_call};
use super::interpreter::{Flow, Interpreter};
use super::launch::LaunchSlot;
use super::tenancy::{PRINTED, Start, WANTS_INPUT};
use crate::check::stamps::Stamps;
use crate::engines::engine::{Bounds, Engine, Yield};
use crate::engines::outbox::Outbox;
use crate::engines::spu::core::Pending;
use crate::event::Action;
use crate::isa::{Class, Op, Quad};
use crate::local_store::LocalStore;
use crate::machine::request::{Polled, Reply};
use crate::{Activity, Channel, Site};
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
pub(crate) struct CodeEngine {
    pub state: CodeState,
    code: Code,
    /// It points into `code`, so the two are replaced together.
    compiled: Compiled,
    handles: Handles,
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
        CodeEngine {
            code: Code::new(&state.cpu.spu.store),
            compiled: Compiled::default(),
            handles: Handles::default(),
            state,
        }
    }

    fn take_reply(&mut self, reply: Reply) {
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
                    (self.code, self.handles) = (Code::new(&cpu.spu.store), Handles::default());
                    self.compiled = Compiled::default();
                }
                self.state.is_call = if start.calls_back { is_newlib_call } else { |_| false };
                cpu.take_over(start);
            }
            Next::Complete(decoded) => {
                let word = cpu.spu.resume(reply, &cpu.site());
                self.complete(decoded, word);
            }
            Next::EndMeeting => {
                cpu.spu.resume(reply, &Site::Unknown);
                cpu.end_meeting();
                cpu.take_any_interrupt();
            }
            Next::Nothing => {}
        }
    }

    /// Begins an instruction that needs the kernel or the host.
    fn begin(&mut self) {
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
            _ => return self.stop(&decoded),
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

    fn stop(&mut self, decoded: &Decoded) {
        let cpu = &mut self.state.cpu;
        let code = if decoded.op == Op::Stopd { 0x3fff } else { decoded.immediate as u32 };
        if (self.state.is_call)(code) {
            cpu.supervision.effects += 1;
            cpu.supervision.outside_effects += 1;
            cpu.host_call(code, &mut self.handles);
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

    fn take_any_interrupt(&mut self) {
        if self.spu.interrupts_enabled.get() && self.spu.news.get().interrupts {
            self.spu.srr0.set(self.pc);
            self.spu.interrupts_enabled.set(false);
            self.spu.pipeline.refetch(Activity::BranchMiss, 0);
            self.jump(0);
        }
    }
}

impl Engine for CodeEngine {
    fn run(&mut self, reply: Option<Reply>, bounds: &mut Bounds) -> Yield {
        reply.into_iter().for_each(|reply| self.take_reply(reply));
        while !self.outbox().is_waiting() {
            // What it has asked for may wake a core that is then further behind.
            if bounds.watch.as_ref().is_some_and(|watch| watch.in_order)
                && !self.outbox().is_empty()
            {
                bounds.until = self.state.cpu.spu.now();
            }
            match self.state.cpu.run_freely(&self.code, &mut self.compiled, bounds) {
                Flow::Special => self.begin(),
                flow @ (Flow::Paused | Flow::Watched) => {
                    let spu = &self.state.cpu.spu;
                    return Yield::Paused {
                        clock: spu.now(),
                        past: spu.past(),
                        by_watch: flow == Flow::Watched,
                    };
                }
                Flow::Failed => {}
                flow => self.go_on(flow),
            }
        }
        Yield::Waiting
    }

    fn outbox(&self) -> &Outbox {
        &self.state.cpu.spu.outbox
    }

    fn store(&self) -> Option<(&LocalStore, &Stamps)> {
        Some((&self.state.cpu.spu.store, &self.state.cpu.spu.stamps))
    }
}
