//! The stack frame of the SPU's ABI.
//!
//! From the stack pointer up: the back chain, the callee's link register, outgoing arguments,
//! slots, saved registers, and last the registers that may hold variable arguments.

use crate::code::memory::{Memory, Origin};
use crate::code::{BlockId, Function, Inst, Kind, LINKAGE_BYTES, Line, Place, Reg, SlotId, Way};
use cellsim_core::isa::{Field, Op};

const LINK_OFFSET: i32 = 16;
const LARGEST_FRAME: u64 = 16 << 20;

pub struct Layout {
    pub size: i32,
    /// From the stack pointer.
    slots: Vec<i32>,
    /// The register that is the stack pointer as the prologue left it.
    base: Reg,
}

impl Layout {
    fn resolve(&self, place: &Place) -> Option<(Reg, i32)> {
        match place {
            Place::Symbol(_) => None,
            Place::Slot(slot) => Some((self.base, self.slots[slot.0 as usize])),
            Place::Incoming => Some((self.base, self.size)),
            Place::Outgoing => Some((Reg::STACK, 0)),
        }
    }

    /// The distance of a place from the stack pointer at the function's entry.
    pub fn below_entry(&self, place: &Place) -> Option<i32> {
        Some(self.resolve(place)?.1 - self.size)
    }
}

/// Instructions on the machine's own registers.
struct Sequence {
    insts: Vec<Inst>,
    line: Line,
}

impl Sequence {
    fn push(&mut self, kind: Kind, results: &[Reg], sources: &[Reg], immediate: i32) {
        self.insts.push(Inst::new(kind, results, sources, immediate, self.line));
    }

    fn set_scratch(&mut self, value: i32) {
        if Field::S16.range().contains(&value) {
            return self.push(Kind::Machine(Op::Il), &[Reg::SCRATCH], &[], value);
        }
        self.push(Kind::Machine(Op::Ilhu), &[Reg::SCRATCH], &[], value >> 16 & 0xffff);
        self.push(Kind::Machine(Op::Iohl), &[Reg::SCRATCH], &[Reg::SCRATCH], value & 0xffff);
    }

    fn add(&mut self, to: Reg, base: Reg, offset: i32) {
        if Field::S10.range().contains(&offset) {
            return self.push(Kind::Machine(Op::Ai), &[to], &[base], offset);
        }
        self.set_scratch(offset);
        self.push(Kind::Machine(Op::A), &[to], &[base, Reg::SCRATCH], 0);
    }

    /// Loads `reg`, or stores it.
    fn access(&mut self, stores: bool, reg: Reg, (base, offset): (Reg, i32), memory: Memory) {
        let is_near = Field::Quads.range().contains(&offset);
        if !is_near {
            self.set_scratch(offset);
        }
        let (sources, offset) =
            if is_near { (&[reg, base][..], offset) } else { (&[reg, base, Reg::SCRATCH][..], 0) };
        match stores {
            true => self.push(Kind::Store(None, memory), &[], sources, offset),
            false => self.push(Kind::Load(None, memory), &[reg], &sources[1..], offset),
        }
    }

    /// For what only the prologue and the epilogue touch.
    fn linkage(&mut self, stores: bool, reg: Reg, offset: i32) {
        self.access(stores, reg, (Reg::STACK, offset), Memory::of(Origin::Slot(SlotId(u32::MAX))));
    }

    fn resolve(&mut self, inst: Inst, layout: &Layout) {
        self.line = inst.line;
        let at = |place| {
            layout.resolve(place).map(|(base, offset)| (base, offset.wrapping_add(inst.immediate)))
        };
        match &inst.kind {
            Kind::Parameters(_) => {}
            Kind::Address(place) if let Some((base, offset)) = at(place) => {
                self.add(inst.results[0], base, offset)
            }
            Kind::Load(Some(place), memory) if let Some(at) = at(place) => {
                self.access(false, inst.results[0], at, *memory)
            }
            Kind::Store(Some(place), memory) if let Some(at) = at(place) => {
                self.access(true, inst.sources[0], at, *memory)
            }
            Kind::ReadStack => self.push(Kind::Copy, &inst.results, &[Reg::STACK], 0),
            Kind::MoveStack => {
                // The old back chain may lie in memory that is handed out or was.
                let anywhere = Memory::of(Origin::Unknown);
                self.access(false, Reg::SCRATCH, (Reg::STACK, 0), anywhere);
                self.push(Kind::Machine(Op::A), &[Reg::STACK], &[Reg::STACK, inst.sources[0]], 0);
                self.access(true, Reg::SCRATCH, (Reg::STACK, 0), anywhere);
            }
            _ => self.insts.push(inst),
        }
    }
}

/// Adds the prologue and the epilogues, and turns places in the frame into offsets.
pub fn build_frame(function: &mut Function) -> Result<Layout, &'static str> {
    let (frame, insts) =
        (&function.frame, || function.blocks.iter().flat_map(|block| &block.insts));
    let written = insts()
        .flat_map(|inst| inst.results.iter().copied())
        .chain(frame.grows.then_some(Reg::FRAME));
    let mut saved: Vec<_> = written.filter(|reg| reg.0 >= Reg::FIRST_SAVED).collect();
    saved.sort();
    saved.dedup();
    let saves_link =
        insts().any(|inst| matches!(inst.kind, Kind::Call(_)) || inst.results.contains(&Reg::LINK));
    let unnamed = frame.named_registers.unwrap_or(Reg::ARGUMENTS)..Reg::ARGUMENTS;

    // Small slots come first, where offsets reach them.
    let mut by_size: Vec<_> = (0..frame.slots.len()).collect();
    by_size.sort_by_key(|slot| frame.slots[*slot]);
    let (mut slots, mut end) =
        (vec![0; frame.slots.len()], u64::from(LINKAGE_BYTES + frame.outgoing_bytes));
    for slot in by_size {
        slots[slot] = end as i32;
        end += u64::from(frame.slots[slot]);
    }
    let size = end + 16 * (saved.len() + unnamed.len()) as u64;
    if size > LARGEST_FRAME {
        return Err("a stack frame that fits no local store");
    }
    let size = if size > LINKAGE_BYTES.into() || saves_link { size as i32 } else { 0 };
    let layout = Layout { size, slots, base: if frame.grows { Reg::FRAME } else { Reg::STACK } };
    // The ABI lets a function use 2,000 bytes below the stack pointer, which these fit in.
    let below = (1..).map(|count| -16 * (count + unnamed.len() as i32));
    let homes: Vec<_> = saves_link
        .then_some((Reg::LINK, LINK_OFFSET))
        .into_iter()
        .chain(saved.into_iter().zip(below))
        .collect();

    for id in function.ids() {
        let mut sequence = Sequence { insts: Vec::new(), line: Line::default() };
        if id == BlockId::ENTRY && size > 0 {
            homes.iter().for_each(|&(reg, offset)| sequence.linkage(true, reg, offset));
            for index in unnamed.clone() {
                sequence.linkage(
                    true,
                    Reg::argument(index as usize),
                    -16 * (Reg::ARGUMENTS - index) as i32,
                );
            }
            sequence.linkage(true, Reg::STACK, -size);
            sequence.add(Reg::STACK, Reg::STACK, -size);
            if function.frame.grows {
                sequence.push(Kind::Copy, &[Reg::FRAME], &[Reg::STACK], 0);
            }
        }
        std::mem::take(&mut function[id].insts)
            .into_iter()
            .for_each(|inst| sequence.resolve(inst, &layout));
        if function[id].exit.way == Way::Return && size > 0 {
            sequence.line = function[id].exit.line;
            let restores_early =
                !function.frame.grows && Field::Quads.range().contains(&(size + LINK_OFFSET));
            homes
                .iter()
                .filter(|_| restores_early)
                .for_each(|&(reg, offset)| sequence.linkage(false, reg, size + offset));
            sequence.add(Reg::STACK, layout.base, size);
            homes
                .iter()
                .filter(|_| !restores_early)
                .for_each(|&(reg, offset)| sequence.linkage(false, reg, offset));
        }
        if function[id].exit.way == Way::Return {
            function[id].exit.sources = [Reg::LINK][..].into();
        }
        function[id].insts = sequence.insts;
    }
    Ok(layout)
}
