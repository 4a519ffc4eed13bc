//! Two 64-bit costs in one register. Real graphs count flops, which overflow 32 bits.

use cellsim_core::program::*;
use cellsim_inline::inlined;

const WORD: f32 = (1u64 << 32) as f32;

/// A pair of costs below 2⁶³. For a path, the first has undecided edges free and the second has
/// them paid, so one sweep gives both a lower bound and the length of a real partition.
pub(super) struct Lengths<'a, C: Cpu>(pub Vector<'a, C>);

impl<C: Cpu> Clone for Lengths<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Cpu> Copy for Lengths<'_, C> {}

/// A pair as it lies in memory.
pub(super) fn pair_words(first: u64, second: u64) -> [u32; 4] {
    [(first >> 32) as u32, first as u32, (second >> 32) as u32, second as u32]
}

/// Rearranges the words of `a`, numbered 0 to 3, and of `b`, numbered 4 to 7.
#[inlined]
pub(super) fn pick<'a, C: Cpu, T: Lane>(
    a: Vector<'a, C, T>,
    b: Vector<'a, C, T>,
    words: [u32; 4],
) -> Vector<'a, C, T> {
    spu_shuffle(a, b, a.cpu().vector(words.each(|word| 0x0001_0203 + 0x0404_0404 * word)).cast())
}

#[inlined]
impl<'a, C: Cpu> Lengths<'a, C> {
    pub fn zero(cpu: &'a C) -> Self {
        Lengths(cpu.splat(0))
    }

    pub fn load(address: Scalar<'a, C>, offset: i32) -> Self {
        Lengths(address.load_vector(offset))
    }

    pub fn at(table: Scalar<'a, C>, offset: Scalar<'a, C>) -> Self {
        Lengths(table.load_indexed(offset))
    }

    pub fn plus(self, other: Self) -> Self {
        Lengths(spu_addx(self.0, other.0, spu_slqwbyte(spu_genc(self.0, other.0), 4)))
    }

    /// The difference from costs that are no greater.
    pub fn minus(self, other: Self) -> Self {
        // Neither high word borrows, so rotating brings "no borrow" to both low words.
        Lengths(spu_subx(self.0, other.0, spu_rlqwbyte(spu_genb(self.0, other.0), 4)))
    }

    /// All ones in the high word of each cost that is the greater.
    fn greater(self, other: Self) -> Vector<'a, C> {
        let greater = spu_cmpgt(self.0, other.0);
        spu_sel(greater, spu_slqwbyte(greater, 4), spu_cmpeq(self.0, other.0))
    }

    pub fn max(self, other: Self) -> Self {
        let greater = self.greater(other);
        Lengths(spu_sel(other.0, self.0, pick(greater, greater, [0, 0, 2, 2])))
    }

    pub fn min(self, other: Self) -> Self {
        let greater = self.greater(other);
        Lengths(spu_sel(self.0, other.0, pick(greater, greater, [0, 0, 2, 2])))
    }

    /// Compares the first costs.
    pub fn below(self, other: Self) -> Condition<'a, C> {
        spu_extract(other.greater(self), 0).is_nonzero()
    }

    /// The first cost, twice.
    pub fn free(self) -> Self {
        self.beside(self)
    }

    /// The second cost, twice.
    pub fn paid(self) -> Self {
        Lengths(pick(self.0, self.0, [2, 3, 2, 3]))
    }

    /// The first cost of each.
    pub fn beside(self, second: Self) -> Self {
        Lengths(pick(self.0, second.0, [0, 1, 4, 5]))
    }

    /// The costs as floats, in lanes 0 and 2.
    pub fn to_floats(self) -> Vector<'a, C, f32> {
        let cpu = self.0.cpu();
        // The conversion is signed, so each word goes in two parts.
        let [top, bottom] = [self.0 >> 8, self.0 & 255].each(|part| spu_convtf(part.cast(), 0));
        let words = spu_madd(top, cpu.splat(256.0), bottom);
        spu_madd(words, cpu.splat(WORD), spu_slqwbyte(words, 4))
    }

    /// The float in lane 0, rounded down, twice.
    pub fn from_float(value: Vector<'a, C, f32>) -> Self {
        let cpu = value.cpu();
        let high = spu_convtu(value * cpu.splat(1.0 / WORD), 0);
        let low = spu_convtu(spu_nmsub(spu_convtf(high.cast(), 0), cpu.splat(WORD), value), 0);
        Lengths(pick(high, low, [0, 4, 0, 4]))
    }
}
