//! The string library: byte strings at any alignment in the local store.

use super::Bytes;
use super::host_text::Text;
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// Bytes in the local store. It borrows nothing, so mind how long its source says that it is valid.
pub struct Str<'a, S: Spe> {
    pub(super) at: Scalar<'a, S>,
    pub(super) len: Scalar<'a, S>,
    pub(super) simd: bool,
}

impl<S: Spe> Clone for Str<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Spe> Copy for Str<'_, S> {}

/// 0 to 15, the shuffle that changes nothing.
#[inlined]
pub(super) fn ascending<S: Spe>(spe: &S) -> Vector<'_, S, u8> {
    spe.vector::<u8, 16>([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// The shuffle that takes the sixteen bytes at `address` from the two quadwords that hold them.
#[inlined]
pub(super) fn alignment<S: Spe>(address: Scalar<'_, S>) -> Vector<'_, S, u8> {
    let (skew, ascending) = (address & 15, ascending(address.cpu()));
    (spu_splats::<S, u8>(skew).cast::<u32>() + ascending.cast::<u32>()).cast()
}

#[inlined]
pub(super) fn load_unaligned<'a, S: Spe>(
    address: Scalar<'a, S>,
    alignment: Vector<'a, S, u8>,
) -> Vector<'a, S, u8> {
    spu_shuffle(address.load_vector(0), address.load_vector(16), alignment)
}

/// All ones in the first `count` bytes, for a count up to 16.
#[inlined]
pub(super) fn first_bytes<S: Spe>(count: Scalar<'_, S>) -> Vector<'_, S, u8> {
    let ascending = ascending(count.cpu());
    spu_cmpgt(spu_splats::<S, u8>(count), ascending)
}

/// An ASCII letter in lower case, and any other byte as it is.
#[inlined]
pub(super) fn lowercase<S: Spe>(byte: Scalar<'_, S>) -> Scalar<'_, S> {
    (byte - u32::from(b'A')).le(25).select(byte | 32, byte)
}

#[inlined]
impl<'a, S: Spe> Str<'a, S> {
    pub(in crate::mars) fn new(at: Scalar<'a, S>, len: Scalar<'a, S>) -> Self {
        Str { at, len, simd: true }
    }

    pub(super) fn on_host(self, store: Uncharged) -> Text {
        Text { at: store.word(self.at), length: store.word(self.len) as usize }
    }

    /// The local-store address of the first byte.
    pub fn address(self) -> Scalar<'a, S> {
        self.at
    }

    /// The length in bytes.
    pub fn len(self) -> Scalar<'a, S> {
        self.len
    }

    /// Whether there are no bytes.
    pub fn is_empty(self) -> Condition<'a, S> {
        self.len.is_zero()
    }

    /// One byte. The index is not checked.
    pub fn byte(self, index: impl Operand<'a, S>) -> Scalar<'a, S> {
        Array::<S, u8>::new(self.at).get(index)
    }

    /// The first `count` bytes, or all if there are fewer.
    pub fn take(self, count: impl Operand<'a, S>) -> Self {
        Str { len: self.len.min(count), ..self }
    }

    /// What follows the first `count` bytes, which may be nothing.
    pub fn skip(self, count: impl Operand<'a, S>) -> Self {
        let count = self.len.min(count);
        Str { at: self.at + count, len: self.len - count, ..self }
    }

    /// The index of the first byte in `set`, or the length.
    pub fn position(self, set: Bytes) -> Scalar<'a, S> {
        set.scan(self.at, self.at + self.len, self.simd) - self.at
    }

    /// The first four bytes, or all if there are fewer, as a big-endian number.
    pub fn number(self) -> Scalar<'a, S> {
        let (quad, missing) = (load_unaligned(self.at, alignment(self.at)), self.len.min(4));
        spu_extract(quad.cast::<u32>(), 0) >> (missing * 8).subtract_from(32)
    }

    /// Whether it starts with a lower-case ASCII `prefix`, in either case. This branches.
    #[inline(never)]
    pub fn starts_with_folded(self, prefix: &'static [u8]) -> bool {
        let _call = self.at.cpu().call();
        let spe = self.at.cpu();
        let differs = |(index, wanted): (u32, &u8)| {
            spe.unlikely(lowercase(self.byte(index)).ne(u32::from(*wanted)))
        };
        spe.likely(self.len.ge(prefix.len() as u32)) && !(0..).zip(prefix).any(differs)
    }

    /// Negative, zero or positive as it comes before, with or after `other`, byte by byte.
    #[inline(never)]
    pub fn compare(self, other: Self) -> Scalar<'a, S> {
        let _call = self.at.cpu().call();
        let (spe, common) = (self.at.cpu(), self.len.min(other.len));
        let first_difference = if self.simd {
            let (own, others) = (alignment(self.at), alignment(other.at));
            let (mut done, each_quad) = (spe.scalar(0), spe.unhinted_loop());
            loop {
                let a = load_unaligned(self.at + done, own);
                let b = load_unaligned(other.at + done, others);
                let equal = spu_extract(spu_gather(spu_cmpeq(a, b)), 0);
                let agreeing = (!(equal << 16)).leading_zeros();
                done += agreeing;
                if !each_quad.repeat_if(agreeing.eq(16) & done.lt(common)) {
                    break done;
                }
            }
        } else {
            let differs = |at: &Scalar<'a, S>| spe.unlikely(self.byte(*at).ne(other.byte(*at)));
            spe.range(0, common, 1).find(differs).unwrap_or(common)
        };
        let by_byte = self.byte(first_difference) - other.byte(first_difference);
        first_difference.lt(common).select(by_byte, self.len - other.len)
    }

    /// A hash whose high bits are the best mixed.
    #[inline(never)]
    pub fn hash(self) -> Scalar<'a, S> {
        let _call = self.at.cpu().call();
        let (spe, aligned) = (self.at.cpu(), alignment(self.at));
        let factors =
            spe.vector::<u16, 8>([40503, 31153, 34283, 51827, 49843, 44605, 10197, 60205]);
        let (mut at, mut left, mut state) = (self.at, self.len, factors.cast::<u32>());
        let each_quad = spe.unhinted_loop();
        loop {
            let (bytes, count) = (load_unaligned(at, aligned), left.min(16));
            let mixed = (state ^ (bytes & first_bytes(count)).cast::<u32>()).cast::<u16>();
            let (even, odd) = (spu_mule(mixed, factors), spu_mulo(mixed, factors));
            (at, left) = (at + 16, left - count);
            state = spu_rl(even, 13) + odd;
            if !each_quad.repeat_if(left.is_nonzero()) {
                break;
            }
        }
        state += spu_rlqwbyte(state, 8);
        let folded = spu_extract(state + spu_rlqwbyte(state, 4), 0) + self.len;
        (folded ^ (folded >> 15)) * 0x9e37_79b1
    }

    /// The index of the first occurrence of a `needle` that is not empty, or the length.
    #[inline(never)]
    pub fn find(self, needle: Self) -> Scalar<'a, S> {
        let _call = self.at.cpu().call();
        let spe = self.at.cpu();
        if let Some(store) = spe.uncharged() {
            let found = store.find(self.on_host(store).range(), needle.on_host(store).range());
            return found.map_or(self.len, |index| spe.scalar(index as u32));
        }
        if spe.unlikely(self.len.lt(needle.len)) {
            return self.len;
        }
        let stop = self.at + (self.len - needle.len) + 1;
        let occurs_at =
            |at: Scalar<'a, S>| spe.unlikely(Str { at, ..needle }.compare(needle).is_zero());
        let first = needle.byte(0);
        let found = match self.simd {
            true => candidates(self.at, stop, needle, occurs_at),
            false => spe
                .range(self.at, stop, 1)
                .find(|at| spe.unlikely(at.load_byte(0).eq(first)) && occurs_at(*at)),
        };
        found.map_or(self.len, |at| at - self.at)
    }
}

/// The first address from `start` to `stop` that has the needle's first and last bytes in the right
/// places and that `accept` agrees to. A round tests 64 addresses.
fn candidates<'a, S: Spe>(
    start: Scalar<'a, S>,
    stop: Scalar<'a, S>,
    needle: Str<'a, S>,
    accept: impl Fn(Scalar<'a, S>) -> bool,
) -> Option<Scalar<'a, S>> {
    let (spe, reach) = (start.cpu(), needle.len - 1);
    let (first, last) = (spu_splats::<S, u8>(needle.byte(0)), spu_splats(needle.byte(reach)));
    let aligned = alignment(reach);
    for group in spe.range(start & !15, stop, 64) {
        let far = group + reach;
        let heads = [0, 16, 32, 48].each(|offset| group.load_vector::<u8>(offset));
        let tails = [0, 16, 32, 48, 64].each(|offset| far.load_vector::<u8>(offset));
        let shifted = [0, 1, 2, 3].each(|quad| {
            (spu_cmpeq(heads[quad], first), spu_shuffle(tails[quad], tails[quad + 1], aligned))
        });
        let tested = shifted.each(|(starts, tail)| (starts, spu_cmpeq(tail, last)));
        let hits = tested.each(|(starts, ends)| starts & ends);
        let any = spu_gather((hits[0] | hits[1]) | (hits[2] | hits[3]));
        if !spe.unlikely(spu_extract(any, 0).is_nonzero()) {
            continue;
        }
        let masks = hits.each(|hit| spu_extract(spu_gather(hit), 0));
        for (offset, mut bits) in [(0, masks[0] << 16 | masks[1]), (32, masks[2] << 16 | masks[3])]
        {
            while spe.unlikely(bits.is_nonzero()) {
                let index = bits.leading_zeros();
                let at = group + offset + index;
                if spe.likely(at.ge(start) & at.lt(stop)) && accept(at) {
                    return Some(at);
                }
                bits ^= spe.scalar(1 << 31) >> index;
            }
        }
        spe.jump();
    }
    None
}
