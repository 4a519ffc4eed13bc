//! Families of instructions: those with an immediate twin, and those that make constants.

use cellsim_core::isa::{Class, Instruction, Op, Quad};

/// Whether `op` only computes a result from its operands.
pub fn computes(op: Op) -> bool {
    use Class::{Byte, Double, Fixed, Float, Multiply, Shift, Shuffle};
    matches!(op.class(), Fixed | Shift | Byte | Float | Multiply | Double | Shuffle)
        && !matches!(op, Op::Fscrrd | Op::Fscrwr)
}

/// Whether `op` reads the register that it writes.
pub fn updates(op: Op) -> bool {
    let mut instruction = Instruction::new(op);
    instruction.rt = 1;
    instruction.target().is_some() && instruction.sources()[2] == Some(1)
}

pub fn commutes(op: Op) -> bool {
    use Op::*;
    matches!(op, A | Ah | And | Or | Xor | Nand | Nor | Eqv | Ceq | Ceqh | Ceqb | Mpy | Mpyu | Cg)
}

pub fn evaluate(op: Op, sources: &[u128], immediate: i32) -> Option<u128> {
    let mut quads = [Quad::ZERO; 3];
    let first = if op == Op::Iohl { 2 } else { 0 };
    quads[first..].iter_mut().zip(sources).for_each(|(quad, bits)| *quad = Quad::from_u128(*bits));
    op.evaluate(quads, immediate).map(Quad::to_u128)
}

pub fn low_bits(bits: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - bits)
}

/// The low `bits` of `value`, in every lane of that width.
pub fn splat(bits: u32, value: i128) -> u128 {
    (value as u128 & low_bits(bits)) * (u128::MAX / low_bits(bits))
}

/// The signed value that every lane has, if they agree.
pub fn lane_value(bits: u32, quad: u128) -> Option<i32> {
    let value = quad as i128 >> (128 - bits);
    (splat(bits, value) == quad).then_some(value as i32)
}

pub fn preferred(quad: u128) -> i32 {
    (quad >> 96) as i32
}

/// A shuffle's control that takes each byte from where `source` says.
pub fn pattern(source: impl Fn(u32) -> u32) -> u128 {
    u128::from_be_bytes(std::array::from_fn(|byte| source(byte as u32) as u8))
}

/// In a shuffle's control, gives a zero.
pub const ZERO_BYTE: u32 = 0x80;

/// How the immediate of a twin stands for the second register.
#[derive(Clone, Copy)]
enum Stands {
    /// Ten signed bits, in every lane of this width.
    Value(u32),
    /// A count in every lane of this width, of which only the low bits matter.
    Count(u32),
    /// A count in word 0.
    QuadCount,
}

const TWINS: &[(Op, Op, Stands)] = {
    use Op::*;
    use Stands::*;
    &[
        (A, Ai, Value(32)),
        (Ah, Ahi, Value(16)),
        (Sf, Sfi, Value(32)),
        (Sfh, Sfhi, Value(16)),
        (Mpy, Mpyi, Value(32)),
        (Mpyu, Mpyui, Value(32)),
        (And, Andi, Value(32)),
        (And, Andhi, Value(16)),
        (And, Andbi, Value(8)),
        (Or, Ori, Value(32)),
        (Or, Orhi, Value(16)),
        (Or, Orbi, Value(8)),
        (Xor, Xori, Value(32)),
        (Xor, Xorhi, Value(16)),
        (Xor, Xorbi, Value(8)),
        (Ceq, Ceqi, Value(32)),
        (Ceqh, Ceqhi, Value(16)),
        (Ceqb, Ceqbi, Value(8)),
        (Cgt, Cgti, Value(32)),
        (Cgth, Cgthi, Value(16)),
        (Cgtb, Cgtbi, Value(8)),
        (Clgt, Clgti, Value(32)),
        (Clgth, Clgthi, Value(16)),
        (Clgtb, Clgtbi, Value(8)),
        (Shl, Shli, Count(32)),
        (Shlh, Shlhi, Count(16)),
        (Rot, Roti, Count(32)),
        (Roth, Rothi, Count(16)),
        (Rotm, Rotmi, Count(32)),
        (Rothm, Rothmi, Count(16)),
        (Rotma, Rotmai, Count(32)),
        (Rotmah, Rotmahi, Count(16)),
        (Shlqbi, Shlqbii, QuadCount),
        (Shlqby, Shlqbyi, QuadCount),
        (Rotqbi, Rotqbii, QuadCount),
        (Rotqby, Rotqbyi, QuadCount),
        (Rotqmbi, Rotqmbii, QuadCount),
        (Rotqmby, Rotqmbyi, QuadCount),
    ]
};

/// The least count that does the same as `count` in the shift or rotation `op`.
pub fn reduced_count(op: Op, count: i32) -> Option<i32> {
    use Op::*;
    Some(match op {
        Shl => count & 63,
        Shlh | Rot | Shlqby => count & 31,
        Roth | Rotqby => count & 15,
        Shlqbi | Rotqbi => count & 7,
        Rotm | Rotma => -(count.wrapping_neg() & 63),
        Rothm | Rotmah | Rotqmby => -(count.wrapping_neg() & 31),
        Rotqmbi => -(count.wrapping_neg() & 7),
        _ => return None,
    })
}

/// The twin of `op`, and the immediate that stands for `second`.
pub fn immediate_form(op: Op, second: u128) -> Option<(Op, i32)> {
    TWINS.iter().filter(|row| row.0 == op).find_map(|&(_, twin, stands)| {
        let immediate = match stands {
            Stands::Value(bits) => {
                lane_value(bits, second).filter(|value| (-512..512).contains(value))
            }
            Stands::Count(bits) => reduced_count(op, lane_value(bits, second)?),
            Stands::QuadCount => reduced_count(op, preferred(second)),
        };
        Some((twin, immediate?))
    })
}

/// The instruction whose twin is `twin`, and the register that `immediate` stands for.
pub fn register_form(twin: Op, immediate: i32) -> Option<(Op, u128)> {
    let &(op, _, stands) = TWINS.iter().find(|row| row.1 == twin)?;
    let bits = match stands {
        Stands::Value(bits) | Stands::Count(bits) => bits,
        Stands::QuadCount => 32,
    };
    Some((op, splat(bits, immediate.into())))
}

/// The one instruction that makes `quad`.
pub fn maker(quad: u128) -> Option<(Op, i32)> {
    let word = preferred(quad);
    let bytes = quad.to_be_bytes().iter().fold(0, |bits, byte| bits << 1 | i32::from(byte & 1));
    let candidates = [
        (Op::Il, i32::from(word as i16)),
        (Op::Ila, word & 0x3ffff),
        (Op::Ilh, word & 0xffff),
        (Op::Ilhu, word >> 16 & 0xffff),
        (Op::Fsmbi, bytes),
    ];
    candidates.into_iter().find(|&(op, immediate)| evaluate(op, &[], immediate) == Some(quad))
}
