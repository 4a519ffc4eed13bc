//! A function for each instruction, which executes and times it and then calls the next one's.
//!
//! The calls compile to jumps. If they did not, a run would still end with its line of 32
//! instructions.

use super::decoded::{Cursor, Decoded, Handler, ending};
use super::interpreter::{Flow, Interpreter, STACK_POINTER};
use crate::Activity;
use crate::check::marks::{CODE, TEXT};
use crate::engines::spu::pipeline::Clock;
use crate::isa::{self, Class, Instruction, Meaning, Op, Quad};
use std::marker::PhantomData;

/// An instruction after which the next one always follows.
trait Straight {
    /// Without `CAREFUL` it may give up before it has changed anything, so that the usual case
    /// makes no call and saves no register. With it, it gives up only if it failed or wrote to code.
    fn execute<const CAREFUL: bool>(
        cpu: &mut Interpreter,
        own: &Decoded,
        clock: &mut Clock,
    ) -> bool;
}

#[inline(never)]
fn straight<S: Straight, const CAREFUL: bool>(
    cpu: &mut Interpreter,
    at: Cursor,
    cycle: u64,
    recent: u64,
    pairable: bool,
) -> Flow {
    let mut clock = Clock { cycle, recent, pairable };
    if !S::execute::<CAREFUL>(cpu, &at.slot().get(), &mut clock) {
        return match CAREFUL {
            false => straight::<S, true>(cpu, at, cycle, recent, pairable),
            true if cpu.spu.outbox.is_waiting() => Flow::Failed,
            true => Flow::WroteCode,
        };
    }
    // SAFETY: a handler is called only with the cursor of its own slot, and this one is not `END`.
    unsafe { at.next() }.run(cpu, clock)
}

/// A program may keep its stack within its own data, or use `$1` for something else.
const SETS_STACK: Handler = ending!(|cpu, own| {
    let flow = Decoded { handler: of_op(own.op), ..own }.run_alone(cpu);
    cpu.locate_stack();
    flow
});

pub(super) fn decoded(instruction: &Instruction, cpu: &Interpreter) -> Decoded {
    let own = Decoded::new(instruction, cpu.pc, SETS_STACK);
    let stamps_caller = || cpu.spu.stamps.are_kept() && cpu.is_in_library(cpu.pc);
    let handler = match instruction.op.class() {
        _ if own.sets_stack() => SETS_STACK,
        Class::Load if stamps_caller() => straight::<Load<true>, false>,
        Class::Store if stamps_caller() => straight::<Store<true>, false>,
        _ => of_op(instruction.op),
    };
    Decoded { handler, ..own }
}

/// The timing of an instruction whose effect compiled code has already had. It is not for a branch.
#[cfg(target_arch = "x86_64")]
pub(super) const TIMING_ONLY: Handler = ending!(|cpu, own| match own.op.class() {
    Class::Hint | Class::EvenControl | Class::OddControl =>
        Decoded { handler: of_op(own.op), ..own }.run_alone(cpu),
    class => {
        cpu.ready[usize::from(own.target)] = own.issue_alone(cpu, class);
        if matches!(class, Class::Load | Class::Store) {
            cpu.fetch.use_port(cpu.spu.pipeline.now());
            cpu.stores += u64::from(class == Class::Store);
        }
        cpu.fall_through()
    }
});

fn of_op(op: Op) -> Handler {
    match op {
        _ if let Some(handler) = isa::dispatch(op, Computing) => handler,
        Op::Lqd | Op::Lqx | Op::Lqa | Op::Lqr => straight::<Load<false>, false>,
        Op::Stqd | Op::Stqx | Op::Stqa | Op::Stqr => straight::<Store<false>, false>,
        Op::Hbr | Op::Hbra | Op::Hbrr => straight::<Hint, true>,
        Op::Lnop => straight::<Lnop, true>,
        Op::Nop => ending!(|cpu, own| nop(cpu, &own)),
        Op::Br | Op::Bra | Op::Bi => ending!(|cpu, own| cpu.branch(&own, true)),
        Op::Brsl | Op::Brasl | Op::Bisl => ending!(|cpu, own| cpu.call(&own, true)),
        Op::Brz | Op::Biz => conditional::<{ u32::MAX }, true>,
        Op::Brnz | Op::Binz => conditional::<{ u32::MAX }, false>,
        Op::Brhz | Op::Bihz => conditional::<0xffff, true>,
        Op::Brhnz | Op::Bihnz => conditional::<0xffff, false>,
        Op::Iret => ending!(|cpu, own| cpu.branch_from(cpu.spu.srr0.get(), &own, true, false)),
        Op::Stop | Op::Stopd | Op::Rdch | Op::Rchcnt | Op::Wrch | Op::Bisled => {
            ending!(|cpu, own| Flow::Special)
        }
        _ => ending!(|cpu, own| rare(cpu, &own)),
    }
}

/// A branch on whether the `BITS` of a word are zero. One that is neither hinted nor taken is as
/// plain as any other instruction, and the run goes on.
fn conditional<const BITS: u32, const IF_ZERO: bool>(
    cpu: &mut Interpreter,
    at: Cursor,
    cycle: u64,
    recent: u64,
    pairable: bool,
) -> Flow {
    const TAKEN: Handler = ending!(|cpu, own| cpu.branch(&own, true));
    const HINTED: Handler = ending!(|cpu, own| cpu.branch(&own, false));
    let own = at.slot().get();
    match (cpu.word(own.sources[2]) & BITS == 0) == IF_ZERO {
        true => TAKEN(cpu, at, cycle, recent, pairable),
        false if cpu.spu.pipeline.may_predict(own.address) => {
            HINTED(cpu, at, cycle, recent, pairable)
        }
        false => straight::<NotTaken, true>(cpu, at, cycle, recent, pairable),
    }
}

struct NotTaken;

impl Straight for NotTaken {
    #[inline(always)]
    fn execute<const C: bool>(cpu: &mut Interpreter, own: &Decoded, clock: &mut Clock) -> bool {
        issue(cpu, own, Class::Branch, 3, clock);
        true
    }
}

#[inline(always)]
fn issue(cpu: &Interpreter, own: &Decoded, class: Class, sources: usize, clock: &mut Clock) -> u64 {
    let ready = own.sources[..sources].iter().map(|source| cpu.ready[usize::from(*source)]);
    cpu.spu.pipeline.issue_on(clock, class, own.is_aligned, ready.fold(0, u64::max))
}

struct Computing;
struct Compute<M>(PhantomData<M>);

impl isa::Visitor for Computing {
    type Output = Handler;

    fn visit<M: Meaning>(self) -> Handler {
        straight::<Compute<M>, true>
    }
}

impl<M: Meaning> Straight for Compute<M> {
    #[inline(always)]
    fn execute<const C: bool>(cpu: &mut Interpreter, own: &Decoded, clock: &mut Clock) -> bool {
        let operand = |slot: usize| cpu.registers[usize::from(own.sources[slot])];
        let result = M::apply(operand(0), operand(1), operand(2), own.immediate, &cpu.fpscr);
        let ready = issue(cpu, own, const { M::OP.class() }, const { M::OP.source_slots() }, clock);
        cpu.set(own.target, result, ready);
        true
    }
}

/// Issues a load or a store. Gives its address and when a loaded value is ready.
#[inline(always)]
fn access<const CAREFUL: bool, const IN_LIBRARY: bool>(
    cpu: &mut Interpreter,
    own: &Decoded,
    class: Class,
    clock: &mut Clock,
) -> Option<(u32, u64)> {
    let (address, is_store) = (own.data_address(cpu), class == Class::Store);
    let unaligned = cpu.launch.warn_unaligned && address & 15 != 0;
    let overflows =
        is_store && own.sources[0] == STACK_POINTER && (address as i32) < cpu.stack_floor;
    let wrapped = cpu.spu.store.wrap(address);
    let is_marked = cpu.spu.marks.at(wrapped, is_store) != 0;
    if !CAREFUL && (unaligned || overflows || is_marked) {
        return None;
    }
    let ready = issue(cpu, own, class, if is_store { 3 } else { 2 }, clock);
    cpu.fetch.use_port(clock.cycle);
    let site = if IN_LIBRARY { cpu.blamed(own.address) } else { own.address };
    cpu.spu.stamps.set(wrapped, is_store, &cpu.spu.outbox.count, site);
    if CAREFUL {
        cpu.arrive(own.address, *clock);
        if is_marked && !is_store {
            cpu.note_any_spin(wrapped & !15, [own.sources[0], own.sources[1]]);
        }
        if is_marked {
            cpu.spu.check_access(address, is_store, &cpu.site());
        }
        if unaligned {
            cpu.warn_unaligned(address);
        }
        if overflows {
            cpu.stack_overflow(address);
        }
    }
    (!CAREFUL || !cpu.spu.outbox.is_waiting()).then_some((wrapped, ready))
}

struct Load<const IN_LIBRARY: bool>;

impl<const IN_LIBRARY: bool> Straight for Load<IN_LIBRARY> {
    #[inline(always)]
    fn execute<const C: bool>(cpu: &mut Interpreter, own: &Decoded, clock: &mut Clock) -> bool {
        let Some((address, ready)) = access::<C, IN_LIBRARY>(cpu, own, Class::Load, clock) else {
            return false;
        };
        cpu.set(own.target, Quad::from_stored(cpu.spu.store.load(address)), ready);
        true
    }
}

struct Store<const IN_LIBRARY: bool>;

impl<const IN_LIBRARY: bool> Straight for Store<IN_LIBRARY> {
    #[inline(always)]
    fn execute<const C: bool>(cpu: &mut Interpreter, own: &Decoded, clock: &mut Clock) -> bool {
        let Some((address, _)) = access::<C, IN_LIBRARY>(cpu, own, Class::Store, clock) else {
            return false;
        };
        let bytes = cpu.registers[usize::from(own.sources[2])].to_stored();
        let writes_code = C && cpu.spu.marks.at(address, true) & (CODE | TEXT) != 0;
        if writes_code {
            cpu.written_code = address & !15;
            cpu.note_overwrite(address & !15, bytes);
        }
        cpu.spu.store.store(address, bytes);
        cpu.stores += 1;
        !writes_code
    }
}

struct Hint;

impl Straight for Hint {
    #[inline(always)]
    fn execute<const C: bool>(cpu: &mut Interpreter, own: &Decoded, clock: &mut Clock) -> bool {
        issue(cpu, own, Class::Hint, 3, clock);
        if own.op != Op::Hbr || !own.has(Instruction::VARIANT) {
            let wrap = |address: u32| cpu.spu.store.wrap(address) & !3;
            let branch = wrap(own.address.wrapping_add_signed(own.hinted.into()));
            let target = wrap(cpu.word(own.sources[0]).wrapping_add_signed(own.immediate));
            cpu.arrive(own.address, *clock);
            cpu.spu.pipeline.hint(branch, target, (own.address / 4).into());
            cpu.fetch.use_port(clock.cycle);
        }
        true
    }
}

struct Lnop;

impl Straight for Lnop {
    #[inline(always)]
    fn execute<const C: bool>(cpu: &mut Interpreter, own: &Decoded, clock: &mut Clock) -> bool {
        cpu.arrive(own.address, *clock);
        let (nops, before) = (&cpu.spu.nops, clock.cycle);
        let follows_nop = cpu.last_nop == cpu.spu.pipeline.instructions();
        issue(cpu, own, Class::OddControl, 3, clock);
        let partner = if follows_nop { &nops.beside_nop } else { &nops.beside_real };
        partner.update(|count| count + u64::from(clock.cycle == before));
        nops.issued.update(|count| count + 1);
        true
    }
}

fn nop(cpu: &mut Interpreter, own: &Decoded) -> Flow {
    own.issue_alone(cpu, Class::EvenControl);
    cpu.spu.nops.issued.update(|count| count + 1);
    cpu.last_nop = cpu.spu.pipeline.instructions();
    match cpu.fall_through() {
        Flow::Next if own.is_aligned => {
            cpu.follows_nop = true;
            Flow::AfterNop
        }
        flow => flow,
    }
}

/// The halts, the syncs and the special registers.
fn rare(cpu: &mut Interpreter, own: &Decoded) -> Flow {
    let ready = own.issue_alone(cpu, own.op.class());
    let a = cpu.word(own.sources[0]);
    let operand = cpu.word(own.sources[1]).wrapping_add_signed(own.immediate);
    let halts = match own.op {
        Op::Heq | Op::Heqi => a == operand,
        Op::Hgt | Op::Hgti => a as i32 > operand as i32,
        Op::Hlgt | Op::Hlgti => a > operand,
        Op::Sync => {
            cpu.syncs += 1;
            cpu.spu.pipeline.refetch(Activity::PrefetchMiss, own.address + 4);
            cpu.spu.pipeline.drop_hint();
            return cpu.jump(own.address + 4);
        }
        _ => false,
    };
    if halts {
        let name = own.op.mnemonic();
        let plain = || format!("`{name}` halted the SPU, comparing {a:#x} with {operand:#x}");
        let message = cpu.meaning_of_halt().map_or_else(plain, String::from);
        return cpu.fail(crate::FaultKind::Halt, message);
    }
    // Only `mfspr` has a result, and every special register reads as zero.
    cpu.set(own.target, Quad::ZERO, ready);
    cpu.fall_through()
}
