//! What host code shares with Rust: its context, the way in, and the functions that it calls.

use super::timing::Counts;
use crate::engines::code::cache::Code;
use crate::engines::code::interpreter::Interpreter;
use crate::isa::{self, Meaning, Op};
use crate::site::WITHIN_CALL;
use std::mem::offset_of;

/// Why host code returned, in the low byte of its result.
pub(super) mod exit {
    /// It stands before a node's block.
    pub const ARRIVED: u32 = 0;
    /// The same, after a taken branch or at a new line.
    pub const JUMPED: u32 = 1;
    /// The body has run, but the edge is unknown.
    pub const NEW_EDGE: u32 = 2;
    pub const NEW_TAKEN_EDGE: u32 = 3;
    /// The load or store whose index is in the next byte needs a closer look, and has not run.
    pub const WARY: u32 = 4;
}

/// The host's floating-point control word, with rounding towards zero as on an SPU.
const TRUNCATING: u32 = 0x7f80;

/// While host code runs, `r15` points here. `rbx` holds the node, `rbp` the registers, `r12` the
/// local store, `r13` the cycles that are left and `r14` the marks.
#[repr(C)]
pub(super) struct Context {
    pub counts: Counts,
    pub cycles_left: i64,
    pub node_index: u32,
    /// That of an edge that was unknown.
    pub key: u32,
    /// An edge, while a function is called.
    pub edge: usize,
    pub era: u64,
    pub stamps: usize,
    pub stamp: u64,
    /// See [`blamed_call`].
    pub blamed: u32,
    pub stack_floor: i32,
    pub usual_rounding: u32,
    pub truncating: u32,
    /// Which of those is in force. A change is slow, so it is made only when a float needs it.
    pub is_truncating: bool,
    pub cpu: *mut Interpreter,
    pub code: *const Code,
}

/// Runs host code from `entry` with `node`, until it has taken `cycles` or cannot go on.
///
/// # Safety
///
/// The emitter made `entry`, and all code that the nodes' edges lead to, for this `cpu` and `code`.
/// That code and those nodes are alive. The marks, and any stamps, cover the whole local store.
pub(super) unsafe fn enter(
    cpu: &mut Interpreter,
    code: &Code,
    node: usize,
    entry: usize,
    cycles: u64,
) -> (u32, Context) {
    let (stamps, stamp) = cpu.spu.stamps.cells(&cpu.spu.outbox.count);
    let (store, marks) = (cpu.spu.store.cells().as_ptr(), cpu.spu.marks.cells().as_ptr());
    let mut context = Context {
        counts: Counts::default(),
        cycles_left: cycles as i64,
        node_index: 0,
        key: 0,
        edge: 0,
        era: code.era.get(),
        stamps: stamps.as_ptr().expose_provenance(),
        stamp,
        blamed: 0,
        stack_floor: cpu.stack_floor,
        usual_rounding: 0,
        truncating: TRUNCATING,
        is_truncating: false,
        cpu,
        code,
    };
    let result;
    // SAFETY: host code touches the registers, the context, live nodes, and the store, marks and stamps
    // at wrapped addresses. `rbx`, `rbp` and the control word are put back, and the rest is declared.
    // The functions that it calls see the usual rounding if they compute with floats.
    unsafe {
        std::arch::asm!(
            "push rbx",
            "push rbp",
            "push rax",
            "mov rbx, rdi",
            "mov rbp, rsi",
            "stmxcsr [r15 + {usual}]",
            "call rdx",
            "cmp byte ptr [r15 + {is_truncating}], 0",
            "je 2f",
            "ldmxcsr [r15 + {usual}]",
            "2:",
            "mov ecx, [rbx + {index}]",
            "mov [r15 + {node_index}], ecx",
            "pop rcx",
            "pop rbp",
            "pop rbx",
            usual = const offset_of!(Context, usual_rounding),
            is_truncating = const offset_of!(Context, is_truncating),
            index = const offset_of!(super::graph::Node, index),
            node_index = const offset_of!(Context, node_index),
            in("rdi") node,
            in("rsi") &raw mut (*context.cpu).registers,
            in("rdx") entry,
            in("r12") store,
            inout("r13") context.cycles_left,
            in("r14") marks,
            in("r15") &raw mut context,
            lateout("eax") result,
            clobber_abi("sysv64"),
        );
    }
    (result, context)
}

/// The host code of a node where the interpreter must go on.
#[unsafe(naked)]
pub(super) extern "sysv64" fn leave() {
    std::arch::naked_asm!("mov eax, {}", "ret", const exit::ARRIVED);
}

/// A function that host code calls with the SPU, and with two words in `esi` and `edx`.
pub(super) type Helper = extern "sysv64" fn(&mut Interpreter, u32, u32) -> u32;

pub(super) extern "sysv64" fn note_call(cpu: &mut Interpreter, target: u32, pc: u32) -> u32 {
    cpu.pc = pc;
    cpu.note_call(target);
    0
}

pub(super) extern "sysv64" fn note_any_return(cpu: &mut Interpreter, target: u32, _: u32) -> u32 {
    cpu.note_any_return(target);
    0
}

/// The site for the library's code at `pc`, if that is the user's call, and otherwise 0.
pub(super) extern "sysv64" fn blamed_call(cpu: &mut Interpreter, _: u32, pc: u32) -> u32 {
    Some(cpu.blamed(pc)).filter(|site| site & WITHIN_CALL != 0).unwrap_or(0)
}

/// Compares a line with the local store, and tells whether compiled code is out of date.
pub(super) extern "sysv64" fn is_spoilt(cpu: &Interpreter, code: &Code, pc: u32) -> bool {
    code.line_at(&cpu.spu.store, pc);
    code.is_spoilt.get()
}

/// The interpreter's meaning of a computing instruction. It takes the bytes of the sources and the
/// target, and the immediate.
pub(super) fn meaning(op: Op) -> Option<Helper> {
    extern "sysv64" fn apply<M: Meaning>(
        cpu: &mut Interpreter,
        operands: u32,
        immediate: u32,
    ) -> u32 {
        let [a, b, c, target] = operands.to_le_bytes().map(usize::from);
        let registers = &mut cpu.registers;
        registers[target] =
            M::apply(registers[a], registers[b], registers[c], immediate as i32, &cpu.fpscr);
        0
    }

    struct Choice;

    impl isa::Visitor for Choice {
        type Output = Helper;

        fn visit<M: Meaning>(self) -> Helper {
            apply::<M>
        }
    }
    isa::dispatch(op, Choice)
}
