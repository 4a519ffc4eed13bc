//! Floating-point arithmetic on the host, wherever that gives an SPU's result and raises no new flag.
//!
//! Anywhere else the code jumps to a detour, before it has changed anything.

use super::vectors::{Value, Vectors, avx, words};
use crate::engines::code::decoded::{Decoded, NO_SOURCE};
use crate::engines::code::interpreter::Interpreter;
use crate::isa::{Class, Op, Quad};
use dynasmrt::DynamicLabel;
use std::mem::offset_of;

fn doubles(bits: u64) -> Value {
    Value::Constant(bytemuck::cast([bits; 2]))
}

/// Whether it is compiled here.
pub(super) fn is_arithmetic(op: Op) -> bool {
    matches!(op.class(), Class::Float | Class::Double)
        && !matches!(op, Op::Fesd | Op::Frds | Op::Fscrrd)
}

/// What a block has checked so far.
pub(super) struct Checked {
    /// For each register, the precision in which it is known to be ordinary.
    registers: [Option<Class>; 256],
    fpscr: bool,
}

impl Checked {
    pub fn nothing() -> Checked {
        Checked { registers: [None; 256], fpscr: false }
    }

    /// Forgets what another instruction changes.
    pub fn pass(&mut self, own: &Decoded) {
        self.registers[usize::from(own.target)] = None;
        self.fpscr &= own.op != Op::Fscrwr;
    }
}

impl Vectors {
    /// The host must round towards zero for single precision, and to nearest for double.
    pub fn arithmetic(&mut self, own: &Decoded, checked: &mut Checked, detour: DynamicLabel) {
        let class = own.op.class();
        for source in own.sources.into_iter().filter(|source| *source != NO_SOURCE) {
            if checked.registers[usize::from(source)].replace(class) != Some(class) {
                self.next_instruction();
                let operand = self.read(source);
                match class {
                    Class::Float => self.jump_if_extreme(operand, detour),
                    _ => self.jump_if_denormal(operand, detour),
                }
            }
        }
        self.next_instruction();
        if class == Class::Double && !std::mem::replace(&mut checked.fpscr, true) {
            self.jump_unless_settled(detour);
        }
        let result =
            if class == Class::Float { self.singles(own) } else { self.doubles(own, detour) };
        self.write(own.target, result);
        checked.registers[usize::from(own.target)] =
            Some(class).filter(|class| *class == Class::Double);
    }

    /// Jumps unless each lane is zero or between 2^-32 and 2^32, where no result leaves the range.
    fn jump_if_extreme(&mut self, operand: Value, to: DynamicLabel) {
        let bits = self.vpand(operand, words(i32::MAX));
        let from_least = self.vpaddd(bits, words(i32::MIN.wrapping_sub(95 << 23)));
        let outside = self.vpcmpgtd(from_least, words(i32::MIN + (64 << 23) - 1));
        self.jump_if_any(outside, bits, to);
    }

    fn jump_if_denormal(&mut self, operand: Value, to: DynamicLabel) {
        let bits = self.vpand(operand, doubles(u64::MAX >> 1));
        let small = self.vpcmpgtq(doubles(f64::MIN_POSITIVE.to_bits()), bits);
        self.jump_if_any(small, bits, to);
    }

    /// Jumps unless both lanes round to nearest, and have been inexact before.
    fn jump_unless_settled(&mut self, to: DynamicLabel) {
        let [inexact, relevant] =
            [[0, 0x800, 0x800, 0], [0xf00, 0x800, 0x800, 0u32]].map(bytemuck::cast::<_, Quad>);
        let fpscr = self.read_state(
            offset_of!(Interpreter, fpscr) as i32 - offset_of!(Interpreter, registers) as i32,
        );
        let wrong = self.vpxor(fpscr, Value::Constant(inexact));
        self.jump_if_any(wrong, Value::Constant(relevant), to);
    }

    fn singles(&mut self, own: &Decoded) -> Value {
        let (a, b, sign) = (self.read(own.sources[0]), self.read(own.sources[1]), words(i32::MIN));
        let result = match own.op {
            Op::Fa => self.vaddps(a, b),
            Op::Fs => self.vsubps(a, b),
            Op::Fm => self.vmulps(a, b),
            op => {
                let c = self.read(own.sources[2]);
                let a = if op == Op::Fnms { self.vpxor(a, sign) } else { a };
                let c = if op == Op::Fms { self.vpxor(c, sign) } else { c };
                self.fuse(a, b, c, false)
            }
        };
        // This turns a negative zero into the SPU's positive one.
        self.vaddps(result, words(0))
    }

    fn doubles(&mut self, own: &Decoded, detour: DynamicLabel) -> Value {
        let (a, b, sign) = (self.read(own.sources[0]), self.read(own.sources[1]), doubles(1 << 63));
        let result = match own.op {
            Op::Dfa => self.vaddpd(a, b),
            Op::Dfs => self.vsubpd(a, b),
            Op::Dfm => self.vmulpd(a, b),
            op => {
                let c = self.read(own.sources[2]);
                let c = if matches!(op, Op::Dfms | Op::Dfnms) { self.vpxor(c, sign) } else { c };
                self.fuse(a, b, c, true)
            }
        };
        let [least, most] =
            [2.0 * f64::MIN_POSITIVE, f64::MAX].map(|bound| doubles(bound.to_bits()));
        let size = self.vpand(result, doubles(u64::MAX >> 1));
        let outside = avx!(self, vpor(vpcmpgtq(least, size), vpcmpgtq(size, most)));
        self.jump_if_any(outside, outside, detour);
        if matches!(own.op, Op::Dfnma | Op::Dfnms) { self.vpxor(result, sign) } else { result }
    }
}
