//! Decoded instructions, in rows along which each one's handler calls the next.

use super::interpreter::{Flow, Interpreter, STACK_POINTER};
use crate::engines::spu::pipeline::Clock;
use crate::isa::{self, Class, Instruction, Op};
use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Stand-ins for an operand that an instruction lacks: one is never written, one never read.
pub(super) const NO_SOURCE: u8 = 128;
const NO_TARGET: u8 = 129;

/// Runs an instruction, and then as many of those after it as follow without a branch. The fields
/// of the [`Clock`] come one by one, so that they stay in host registers.
pub(super) type Handler = fn(&mut Interpreter, Cursor, u64, u64, bool) -> Flow;

/// A handler that ends the run. Its body finds `pc` and the pipeline up to date.
macro_rules! ending {
    (|$cpu:ident, $own:ident | $body:expr) => {
        |$cpu, at, cycle, recent, pairable| {
            let $own = at.slot().get();
            $cpu.arrive($own.address, Clock { cycle, recent, pairable });
            $body
        }
    };
}

pub(super) use ending;

/// Follows the last instruction of a row, and has its address.
const END: Handler = ending!(|cpu, last| cpu.fall_through());

const UNREAD: Handler = ending!(|cpu, own| Flow::Unread);

/// An instruction in the form that is quickest to execute.
#[derive(Clone, Copy)]
pub(super) struct Decoded {
    pub handler: Handler,
    pub address: u32,
    /// Whether it is the first of a pair.
    pub is_aligned: bool,
    pub op: Op,
    pub sources: [u8; 3],
    pub target: u8,
    /// For a channel instruction, the channel. For a relative one, the address itself.
    pub immediate: i32,
    /// The feature bits, shifted down.
    pub features: u8,
    pub hinted: i16,
}

impl Decoded {
    pub fn new(instruction: &Instruction, address: u32, handler: Handler) -> Decoded {
        let immediate = match instruction.op.operands() {
            [.., isa::Operand::Immediate(isa::Field::Relative)] => {
                instruction.immediate.wrapping_add_unsigned(address)
            }
            operands if operands.contains(&isa::Operand::Channel) => instruction.ra.into(),
            _ => instruction.immediate,
        };
        Decoded {
            handler,
            address,
            is_aligned: address & 4 == 0,
            op: instruction.op,
            sources: instruction.sources().map(|source| source.unwrap_or(NO_SOURCE)),
            target: instruction.target().unwrap_or(NO_TARGET),
            immediate,
            features: (instruction.features >> 16) as u8,
            hinted: instruction.hinted as i16,
        }
    }

    /// A word that is decoded if it is ever run.
    pub fn unread(address: u32) -> Decoded {
        Decoded {
            handler: UNREAD,
            address,
            is_aligned: address & 4 == 0,
            op: Op::Stop,
            sources: [NO_SOURCE; 3],
            target: NO_TARGET,
            immediate: 0,
            features: 0,
            hinted: 0,
        }
    }

    pub fn end_after(address: u32) -> Decoded {
        Decoded { handler: END, ..Decoded::unread(address) }
    }

    /// Runs this instruction and no other.
    pub fn run_alone(self, cpu: &mut Interpreter) -> Flow {
        let row = [self, Decoded::end_after(self.address)].map(Cell::new);
        // SAFETY: the row ends with `END`, and no handler writes a slot.
        unsafe { Cursor::first_of(&row) }.run(cpu, cpu.spu.pipeline.clock())
    }

    /// The same, and counts it if it joins a `nop`.
    pub fn run_counting_nops(self, cpu: &mut Interpreter) -> Flow {
        let follows_nop = std::mem::take(&mut cpu.follows_nop);
        let (pairs, beside_nop) = (cpu.spu.pipeline.pairs(), cpu.spu.nops.beside_nop.get());
        let flow = self.run_alone(cpu);
        if follows_nop && cpu.spu.nops.beside_nop.get() == beside_nop {
            cpu.note_pair_with_nop(pairs);
        }
        flow
    }

    /// Whether it gives the stack pointer a value that does not come from its last.
    pub fn sets_stack(&self) -> bool {
        self.target == STACK_POINTER && !self.sources.contains(&STACK_POINTER)
    }

    #[inline(always)]
    pub fn operands_ready(&self, cpu: &Interpreter) -> u64 {
        let ready = |slot: usize| cpu.ready[usize::from(self.sources[slot])];
        ready(0).max(ready(1)).max(ready(2))
    }

    /// Issues it outside a row, and returns when its result is ready.
    #[inline(always)]
    pub fn issue_alone(&self, cpu: &Interpreter, class: Class) -> u64 {
        cpu.spu.pipeline.issue(class, self.is_aligned, self.operands_ready(cpu))
    }

    /// Of a load or a store, before it wraps.
    #[inline(always)]
    pub fn data_address(&self, cpu: &Interpreter) -> u32 {
        cpu.word(self.sources[0])
            .wrapping_add(cpu.word(self.sources[1]))
            .wrapping_add_signed(self.immediate)
    }

    /// A real `stop` looks the same, and is rare.
    pub fn may_be_unread(&self) -> bool {
        self.op == Op::Stop
    }

    pub fn has(&self, feature: u32) -> bool {
        u32::from(self.features) << 16 & feature != 0
    }
}

/// A place in a row of instructions that ends with [`END`].
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    place: NonNull<Cell<Decoded>>,
    row: PhantomData<&'a [Cell<Decoded>]>,
}

impl<'a> Cursor<'a> {
    /// # Safety
    ///
    /// `row` is not empty, and its last handler is and stays `END`.
    #[inline(always)]
    pub unsafe fn first_of(row: &'a [Cell<Decoded>]) -> Cursor<'a> {
        Cursor { place: NonNull::from(row).cast(), row: PhantomData }
    }

    #[inline(always)]
    pub fn slot(self) -> &'a Cell<Decoded> {
        // SAFETY: a cursor starts within a row that is borrowed for `'a`, and `next` keeps it there.
        unsafe { self.place.as_ref() }
    }

    /// # Safety
    ///
    /// The handler here is not `END`.
    #[inline(always)]
    pub unsafe fn next(self) -> Cursor<'a> {
        // SAFETY: a row ends with `END`, so this is not its last place.
        Cursor { place: unsafe { self.place.add(1) }, ..self }
    }

    /// Runs from here to the next branch or the end of the row.
    #[inline(always)]
    pub fn run(self, cpu: &mut Interpreter, clock: Clock) -> Flow {
        (self.slot().get().handler)(cpu, self, clock.cycle, clock.recent, clock.pairable)
    }
}
