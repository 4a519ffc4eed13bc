//! AVX2 instructions on values, with the host's vector registers as a cache of the SPU's.
//!
//! Every result is also stored at once, so host code can leave between any two instructions.

use crate::isa::Quad;
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

macro_rules! x64 {
    ($out:expr; $($code:tt)*) => { dynasmrt::dynasm!($out; .arch x64; $($code)*) };
}

/// Nests the host's instructions as an expression.
macro_rules! avx {
    ($host:ident, $name:ident($($argument:tt $(($($inner:tt)*))?),*)) => {{
        let values = [$(avx!($host, $argument $(($($inner)*))?)),*];
        $host.$name(values[0], values[1])
    }};
    ($host:ident, $value:tt) => { $value };
}

pub(super) use {avx, x64};

/// It lasts until the next SPU instruction.
#[derive(Clone, Copy)]
pub(super) enum Value {
    Host(u8),
    Constant(Quad),
}

pub(super) fn words(word: i32) -> Value {
    Value::Constant(Quad::splat32(word))
}

pub(super) struct Vectors {
    pub out: VecAssembler<X64Relocation>,
    /// The SPU register that each host register holds, and the instruction that last used it.
    cache: [(Option<u8>, u32); 16],
    instruction: u32,
    constants: Vec<(Vec<Quad>, DynamicLabel)>,
}

/// Where an SPU register is, from `rbp`.
pub(super) fn place(register: u8) -> i32 {
    16 * i32::from(register)
}

/// Where its preferred word is.
pub(super) fn word_place(register: u8) -> i32 {
    place(register) + 12
}

macro_rules! binary {
    ($($name:ident)*) => {
        impl Vectors {$(
            pub fn $name(&mut self, a: Value, b: Value) -> Value {
                let (a, result) = (self.in_register(a), self.fresh());
                match b {
                    Value::Host(b) => x64!(self.out; $name Rx(result), Rx(a), Rx(b)),
                    Value::Constant(b) => {
                        let b = self.table(&[b]);
                        x64!(self.out; $name Rx(result), Rx(a), [=>b]);
                    }
                }
                Value::Host(result)
            }
        )*}
    };
}

binary! {
    vpand vpandn vpor vpxor vpshufb vpacksswb vpavgb vpsubusb
    vpaddw vpaddd vpsubw vpsubd vpmullw vpmulld vpmaddwd vpmaddubsw
    vpcmpeqb vpcmpeqw vpcmpeqd vpcmpgtb vpcmpgtw vpcmpgtd
    vpsllw vpslld vpsllq vpsrlw vpsrld vpsrlq vpsraw vpsrad vpsllvd vpsrlvd vpsravd
    vpcmpgtq vaddps vsubps vmulps vaddpd vsubpd vmulpd
}

impl Vectors {
    pub fn new() -> Vectors {
        Vectors {
            out: VecAssembler::new(0),
            cache: Default::default(),
            instruction: 0,
            constants: Vec::new(),
        }
    }

    pub fn next_instruction(&mut self) {
        self.instruction += 1;
    }

    /// As after a call, or where another path joins.
    pub fn forget(&mut self) {
        self.cache = Default::default();
    }

    /// A host register that this instruction has not used. None of them needs more than there are.
    pub fn fresh(&mut self) -> u8 {
        let (mut host, mut least) = (0, u32::MAX);
        for (candidate, &(held, used)) in (0..).zip(&self.cache) {
            let cost = used | u32::from(held.is_some()) << 30;
            if used != self.instruction && cost < least {
                (host, least) = (candidate, cost);
            }
        }
        assert!(least != u32::MAX, "an instruction's host code has run out of registers");
        self.cache[usize::from(host)] = (None, self.instruction);
        host
    }

    pub fn table(&mut self, entries: &[Quad]) -> DynamicLabel {
        let known = self.constants.iter().find(|(own, _)| own == entries).map(|(_, label)| *label);
        known.unwrap_or_else(|| {
            self.constants.push_mut((entries.into(), self.out.new_dynamic_label())).1
        })
    }

    pub fn in_register(&mut self, value: Value) -> u8 {
        match value {
            Value::Host(host) => host,
            Value::Constant(quad) => {
                let (host, label) = (self.fresh(), self.table(&[quad]));
                x64!(self.out; vmovdqa Rx(host), [=>label]);
                host
            }
        }
    }

    pub fn read(&mut self, register: u8) -> Value {
        let cached = self.cache.iter().position(|(held, _)| *held == Some(register));
        let host = cached.map_or_else(
            || {
                let host = self.fresh();
                x64!(self.out; vmovdqu Rx(host), [rbp + place(register)]);
                host
            },
            |host| host as u8,
        );
        self.cache[usize::from(host)] = (Some(register), self.instruction);
        Value::Host(host)
    }

    /// Sixteen bytes of the SPU's state, at a distance from its registers.
    pub fn read_state(&mut self, distance: i32) -> Value {
        let host = self.fresh();
        x64!(self.out; vmovdqu Rx(host), [rbp + distance]);
        Value::Host(host)
    }

    /// `value` is one that this instruction has made.
    pub fn write(&mut self, register: u8, value: Value) {
        let host = self.in_register(value);
        x64!(self.out; vmovdqu [rbp + place(register)], Rx(host));
        self.cache.iter_mut().for_each(|(held, _)| _ = held.take_if(|held| *held == register));
        self.cache[usize::from(host)].0 = Some(register);
    }

    /// The entry of a table whose index is the low bits of `eax`.
    pub fn look_up(&mut self, entries: &[Quad]) -> Value {
        let (host, table) = (self.fresh(), self.table(entries));
        x64!(self.out
            ; and eax, entries.len() as i32 - 1
            ; shl eax, 4
            ; lea rcx, [=>table]
            ; vmovdqa Rx(host), [rcx + rax]
        );
        Value::Host(host)
    }

    /// Bytes of `b` where `mask` has its top bit set, and of `a` elsewhere.
    pub fn blend(&mut self, a: Value, b: Value, mask: Value) -> Value {
        let ([a, b, mask], result) =
            ([a, b, mask].map(|value| self.in_register(value)), self.fresh());
        x64!(self.out; vpblendvb Rx(result), Rx(a), Rx(b), Rx(mask));
        Value::Host(result)
    }

    /// The top bit of each byte, or of each word, in the preferred word.
    pub fn top_bits(&mut self, value: Value, of_words: bool) -> Value {
        let (value, result) = (self.in_register(value), self.fresh());
        match of_words {
            true => x64!(self.out; movmskps eax, Rx(value)),
            false => x64!(self.out; pmovmskb eax, Rx(value)),
        }
        x64!(self.out; vmovd Rx(result), eax; vpslldq Rx(result), Rx(result), 12);
        Value::Host(result)
    }

    /// `a * b + c`, rounded once.
    pub fn fuse(&mut self, a: Value, b: Value, c: Value, are_doubles: bool) -> Value {
        let ([a, b, c], result) = ([a, b, c].map(|value| self.in_register(value)), self.fresh());
        x64!(self.out; vmovaps Rx(result), Rx(c));
        // This is `vfmadd231ps` or `vfmadd231pd`. dynasm 5.1 encodes the second as the first.
        let high_bits = !result >> 3 << 7 | 1 << 6 | (!b >> 3 & 1) << 5;
        let operands = 0xc0 | (result & 7) << 3 | b & 7;
        self.out.extend([
            0xc4,
            high_bits | 2,
            u8::from(are_doubles) << 7 | (!a & 15) << 3 | 1,
            0xb8,
            operands,
        ]);
        Value::Host(result)
    }

    pub fn floats_of(&mut self, integers: Value) -> Value {
        let (integers, result) = (self.in_register(integers), self.fresh());
        x64!(self.out; vcvtdq2ps Rx(result), Rx(integers));
        Value::Host(result)
    }

    /// Jumps if the two have a bit in common.
    pub fn jump_if_any(&mut self, a: Value, b: Value, to: DynamicLabel) {
        let [a, b] = [a, b].map(|value| self.in_register(value));
        x64!(self.out; vptest Rx(a), Rx(b); jnz =>to);
    }

    pub fn finish(mut self) -> Option<Vec<u8>> {
        x64!(self.out; .align 16);
        for (entries, label) in self.constants {
            x64!(self.out; =>label);
            self.out.extend(bytemuck::cast_slice::<_, u8>(&entries));
        }
        self.out.finalize().ok()
    }
}
