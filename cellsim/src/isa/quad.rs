//! The 128-bit value of a register.

use bytemuck::{Pod, Zeroable, cast};
use wide::{i8x16, i16x8, i32x4, u8x16, u16x8, u32x4};

#[cfg(target_endian = "big")]
compile_error!("cellsim holds registers in little-endian order and needs a little-endian host");

/// A quadword, held as a host `u128`: every lane is a native integer, and element 0 is the
/// host's last lane. Byte order changes only on the way to and from a store.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Quad(u32x4);

const ASCENDING: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const DESCENDING: [u8; 16] = [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0];

impl Quad {
    /// All bits clear.
    pub const ZERO: Quad = Quad(u32x4::from_array([0; 4]));

    /// From a number whose most significant byte is byte 0.
    #[inline(always)]
    pub fn from_u128(value: u128) -> Quad {
        cast(value)
    }

    /// As a number whose most significant byte is byte 0.
    #[inline(always)]
    pub fn to_u128(self) -> u128 {
        cast(self)
    }

    /// From four words, the preferred one first.
    #[inline(always)]
    pub fn from_words([a, b, c, d]: [u32; 4]) -> Quad {
        cast([d, c, b, a])
    }

    /// The four words, the preferred one first.
    #[inline(always)]
    pub fn words(self) -> [u32; 4] {
        let [d, c, b, a] = cast(self);
        [a, b, c, d]
    }

    /// The word in the preferred slot.
    #[inline(always)]
    pub fn preferred(self) -> u32 {
        self.words()[0]
    }

    /// `word` in the preferred slot and zeros elsewhere.
    #[inline(always)]
    pub fn from_preferred(word: u32) -> Quad {
        Quad::from_words([word, 0, 0, 0])
    }

    #[inline(always)]
    pub(crate) fn from_stored(bytes: [u8; 16]) -> Quad {
        cast::<_, Quad>(bytes).pick(cast(DESCENDING))
    }

    #[inline(always)]
    pub(crate) fn to_stored(self) -> [u8; 16] {
        cast(self.pick(cast(DESCENDING)))
    }

    #[inline(always)]
    pub(crate) fn splat32(value: i32) -> Quad {
        cast(i32x4::splat(value))
    }

    #[inline(always)]
    pub(crate) fn splat16(value: i32) -> Quad {
        cast(i16x8::splat(value as i16))
    }

    #[inline(always)]
    pub(crate) fn splat8(value: i32) -> Quad {
        cast(i8x16::splat(value as i8))
    }

    /// Applies a `wide` operation, with the lanes that the closure names.
    #[inline(always)]
    pub(crate) fn simd<V: Pod>(self, other: Quad, operation: impl FnOnce(V, V) -> V) -> Quad {
        cast(operation(cast(self), cast(other)))
    }

    /// Combines matching lanes of three quadwords one by one.
    #[inline(always)]
    pub(crate) fn zip<T: Pod>(self, b: Quad, c: Quad, lane: impl Fn(T, T, T) -> T) -> Quad {
        let mut result = [self];
        let (b, c) = ([b], [c]);
        let others = bytemuck::cast_slice(&b).iter().zip(bytemuck::cast_slice(&c));
        for (a, (b, c)) in bytemuck::cast_slice_mut(&mut result).iter_mut().zip(others) {
            *a = lane(*a, *b, *c);
        }
        result[0]
    }

    /// Each host byte of `indices` picks a host byte by its low four bits, or zero by its top bit.
    #[inline(always)]
    fn pick(self, indices: Quad) -> Quad {
        #[cfg(all(target_arch = "x86_64", not(target_feature = "ssse3")))]
        {
            use std::arch::x86_64::__m128i;
            let mut bytes: __m128i = cast(self);
            // SAFETY: `pshufb` touches only these registers and needs only SSSE3. This function is
            // private to the back ends, and none starts unless `host_is_supported` holds. Unlike
            // an intrinsic, the instruction inlines into code built for baseline x86-64.
            unsafe {
                std::arch::asm!(
                    "pshufb {0}, {1}",
                    inout(xmm_reg) bytes,
                    in(xmm_reg) cast::<_, __m128i>(indices),
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            cast(bytes)
        }
        #[cfg(not(all(target_arch = "x86_64", not(target_feature = "ssse3"))))]
        self.simd(indices & Quad::splat8(0x8f), |bytes: u8x16, at| bytes.shuffle_zeroing(at))
    }

    #[inline(always)]
    pub(crate) fn select(self, other: Quad, mask: Quad) -> Quad {
        (self & !mask) | (other & mask)
    }

    #[inline(always)]
    pub(crate) fn shuffle(self, other: Quad, control: Quad) -> Quad {
        const SPECIAL: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0x80, 0x80];
        let indices = control ^ Quad::splat8(0x0f);
        let high_nibbles = control.simd(control, |x: u16x8, _| x >> 4) & Quad::splat8(0x0f);
        let from_other = (control & Quad::splat8(0x10)).equal8(Quad::splat8(0x10));
        let picked = self.pick(indices).select(other.pick(indices), from_other);
        picked | cast::<_, Quad>(SPECIAL).pick(high_nibbles)
    }

    #[inline(always)]
    fn byte_indices(offset: u32) -> Quad {
        cast(u8x16::from_array(ASCENDING) + u8x16::splat(offset as u8))
    }

    #[inline(always)]
    pub(crate) fn rotate_bytes(self, count: u32) -> Quad {
        self.pick(Quad::byte_indices(count.wrapping_neg() & 15))
    }

    #[inline(always)]
    pub(crate) fn shift_bytes_left(self, count: u32) -> Quad {
        self.pick(Quad::byte_indices((count & 31).wrapping_neg()))
    }

    #[inline(always)]
    pub(crate) fn shift_bytes_right(self, count: u32) -> Quad {
        self.pick(Quad::byte_indices((count & 31) + 0x70))
    }

    /// The `shufb` control that inserts a scalar of `size` bytes at `address`.
    #[inline(always)]
    pub(crate) fn insertion(address: u32, size: u32) -> Quad {
        const KEEP: u128 = 0x1011_1213_1415_1617_1819_1a1b_1c1d_1e1f;
        let field = u128::MAX >> (128 - 8 * size);
        let scalar = if size == 8 { 0x0001_0203_0405_0607 } else { 0x0001_0203 & field };
        let shift = 8 * (16 - size - (address & (16 - size)));
        Quad::from_u128(KEEP & !(field << shift) | scalar << shift)
    }

    /// Lane `k` from the right is all ones where bit `k` of `bits` is set.
    #[inline(always)]
    pub(crate) fn expand_to_bytes(bits: u32) -> Quad {
        const SOURCE: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1];
        let weights: Quad = cast([0x8040_2010_0804_0201_u64; 2]);
        (cast::<_, Quad>([bits, 0, 0, 0]).pick(cast(SOURCE)) & weights).equal8(weights)
    }

    #[inline(always)]
    pub(crate) fn expand_to_halves(bits: u32) -> Quad {
        let weights: Quad = cast([1u16, 2, 4, 8, 16, 32, 64, 128]);
        (Quad::splat16(bits as i32) & weights).equal16(weights)
    }

    #[inline(always)]
    pub(crate) fn expand_to_words(bits: u32) -> Quad {
        let weights: Quad = cast([1u32, 2, 4, 8]);
        (Quad::splat32(bits as i32) & weights).equal32(weights)
    }

    #[inline(always)]
    pub(crate) fn gather_bytes(self) -> u32 {
        cast::<_, i8x16>(cast::<_, u16x8>(self) << 7).to_bitmask()
    }

    #[inline(always)]
    pub(crate) fn gather_halves(self) -> u32 {
        (cast::<_, i16x8>(self) << 15_u32).to_bitmask()
    }

    #[inline(always)]
    pub(crate) fn gather_words(self) -> u32 {
        (cast::<_, i32x4>(self) << 31_u32).to_bitmask()
    }

    #[inline(always)]
    pub(crate) fn or_across(self) -> Quad {
        let [a, b, c, d] = self.words();
        let halves = self | Quad::from_words([c, d, a, b]);
        let [a, b, c, d] = halves.words();
        (halves | Quad::from_words([b, a, d, c])) & Quad::from_preferred(u32::MAX)
    }

    #[inline(always)]
    pub(crate) fn count_bits(self) -> Quad {
        let table: Quad = cast([0u8, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]);
        let high = self.simd(self, |x: u16x8, _| x >> 4) & Quad::splat8(15);
        table.pick(self & Quad::splat8(15)).add32(table.pick(high))
    }

    /// The sum of each word's four bytes.
    #[inline(always)]
    pub(crate) fn byte_sums(self) -> Quad {
        let even = Quad::splat16(0xff);
        let pairs = (self & even).add32(self.shift_right32(8) & even);
        pairs.add32(pairs.shift_right32(16)) & Quad::splat32(0xffff)
    }

    #[inline(always)]
    pub(crate) fn shift_left32(self, count: u32) -> Quad {
        if count < 32 { Quad(self.0 << count) } else { Quad::ZERO }
    }

    #[inline(always)]
    pub(crate) fn shift_right32(self, count: u32) -> Quad {
        if count < 32 { Quad(self.0 >> count) } else { Quad::ZERO }
    }
}

macro_rules! lanewise {
    ($($name:ident: $vector:ty = |$a:ident, $b:ident| $result:expr;)*) => {
        impl Quad {$(
            #[inline(always)]
            pub(crate) fn $name(self, other: Quad) -> Quad {
                self.simd(other, |$a: $vector, $b: $vector| $result)
            }
        )*}
    };
}

lanewise! {
    add32: u32x4 = |a, b| a + b;
    add16: u16x8 = |a, b| a + b;
    sub32: u32x4 = |a, b| a - b;
    sub16: u16x8 = |a, b| a - b;
    equal32: i32x4 = |a, b| a.simd_eq(b);
    equal16: i16x8 = |a, b| a.simd_eq(b);
    equal8: i8x16 = |a, b| a.simd_eq(b);
    greater32: i32x4 = |a, b| a.simd_gt(b);
    greater16: i16x8 = |a, b| a.simd_gt(b);
    greater8: i8x16 = |a, b| a.simd_gt(b);
    above32: u32x4 = |a, b| a.simd_gt(b);
    above16: u16x8 = |a, b| a.simd_gt(b);
    above8: u8x16 = |a, b| a.simd_gt(b);
}

macro_rules! bitwise {
    ($($trait:ident $method:ident),*) => {$(
        impl std::ops::$trait for Quad {
            type Output = Quad;
            #[inline(always)]
            fn $method(self, other: Quad) -> Quad {
                Quad(self.0.$method(other.0))
            }
        }
    )*};
}

bitwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl std::ops::Not for Quad {
    type Output = Quad;
    #[inline(always)]
    fn not(self) -> Quad {
        Quad(!self.0)
    }
}

impl std::fmt::Debug for Quad {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [a, b, c, d] = self.words();
        write!(f, "{a:08x} {b:08x} {c:08x} {d:08x}")
    }
}

/// Whether this processor has the byte shuffle that the back ends rely on.
pub(crate) fn host_is_supported() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("ssse3");
    #[cfg(not(target_arch = "x86_64"))]
    true
}
