//! One intrinsic for each computing instruction, under the SDK's `si_` names.
//!
//! An immediate that does not fit its field is a fault.

use super::cpu::Cpu;
use super::vector::{Qword, execute};
use crate::isa::{Instruction, Op, Quad, for_each_computing, ops};

/// Defines the `si_` intrinsic of an instruction from its form.
macro_rules! specific_intrinsic {
    (@define $function:ident $name:ident $op:ident $cpu:expr; ($($parameter:tt)*) [$($operand:expr),*] $immediate:expr; [$($input:ident)*]) => {
        #[doc = concat!("The `", stringify!($name), "` instruction.")]
        #[inline(always)]
        #[track_caller]
        pub fn $function<'a, C: Cpu>($($parameter)*) -> Qword<'a, C> {
            execute::<ops::$op, C, u32, _>($cpu, [$($operand),*], $immediate, [$($input.stamp),*])
        }
    };
    ($f:ident $n:ident $o:ident $(R)? $(Source)?) => {
        specific_intrinsic!(@define $f $n $o a.cpu; (a: Qword<'a, C>) [a.bits, a.bits, a.bits] 0; [a]);
    };
    ($f:ident $n:ident $o:ident Rr) => {
        specific_intrinsic!(@define $f $n $o a.cpu; (a: Qword<'a, C>, b: Qword<'a, C>) [a.bits, b.bits, b.bits] 0; [a b]);
    };
    ($f:ident $n:ident $o:ident $(Rrr)? $(RrUpdate)?) => {
        specific_intrinsic!(@define $f $n $o a.cpu; (a: Qword<'a, C>, b: Qword<'a, C>, c: Qword<'a, C>)
            [a.bits, b.bits, c.bits] 0; [a b c]);
    };
    ($f:ident $n:ident $o:ident Result) => {
        specific_intrinsic!(@define $f $n $o cpu; (cpu: &'a C) [Quad::ZERO, Quad::ZERO, Quad::ZERO] 0; []);
    };
    ($f:ident $n:ident $o:ident $(S16)? $(X16)? $(U18)?) => {
        specific_intrinsic!(@define $f $n $o cpu; (cpu: &'a C, immediate: i32)
            [Quad::ZERO, Quad::ZERO, Quad::ZERO] checked(cpu, Op::$o, immediate); []);
    };
    ($f:ident $n:ident $o:ident $with_immediate:ident) => {
        specific_intrinsic!(@define $f $n $o a.cpu; (a: Qword<'a, C>, immediate: i32)
            [a.bits, a.bits, a.bits] checked(a.cpu, Op::$o, immediate); [a]);
    };
}

for_each_computing!(specific_intrinsic);

#[inline(always)]
#[track_caller]
fn checked<C: Cpu>(cpu: &C, op: Op, immediate: i32) -> i32 {
    if !Instruction::immediate_fits(op, immediate) {
        cpu.fail(format!("{immediate} does not fit the immediate of `{}`", op.mnemonic()));
    }
    immediate
}
