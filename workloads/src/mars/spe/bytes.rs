//! Sets of bytes, and the search for a member.

use super::host_text;
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// A set of byte values, compiled into the code that tests for it. `!` gives its complement.
#[derive(Clone, Copy, Debug)]
pub struct Bytes {
    ranges: &'static [(u8, u8)],
    inverted: bool,
}

#[inlined]
impl Bytes {
    /// ASCII letters.
    pub const LETTERS: Bytes = Bytes::within(&[(b'A', b'Z'), (b'a', b'z')]);
    /// ASCII white space, with line ends.
    pub const SPACES: Bytes = Bytes::within(&[(b'\t', b'\r'), (b' ', b' ')]);
    /// Line feed and carriage return.
    pub const LINE_ENDS: Bytes = Bytes::within(&[(b'\n', b'\n'), (b'\r', b'\r')]);

    /// The bytes within any of these inclusive ranges.
    pub const fn within(ranges: &'static [(u8, u8)]) -> Bytes {
        Bytes { ranges, inverted: false }
    }

    /// Whether the byte in a register is a member.
    pub fn contains<C: Cpu>(self, byte: Scalar<'_, C>) -> Condition<'_, C> {
        let tests = self.ranges.iter().map(|&(low, high)| match low == high {
            true => byte.eq(u32::from(low)),
            false => (byte - u32::from(low)).le(u32::from(high.saturating_sub(low))),
        });
        let any = tests.reduce(|any, test| any | test).unwrap_or_else(|| byte.gt(255));
        if self.inverted { !any } else { any }
    }

    /// A bit for each member among sixteen bytes, in the low half with the first byte highest.
    fn members<C: Cpu>(self, bytes: Vector<'_, C, u8>) -> Scalar<'_, C> {
        let tests =
            self.ranges.iter().map(|&(low, high)| match (u32::from(low), u32::from(high)) {
                (low, high) if low == high => spu_cmpeq(bytes, low),
                (0, high) => !spu_cmpgt(bytes, high),
                (low, 255) => spu_cmpgt(bytes, low - 1),
                (low, high) => spu_andc(spu_cmpgt(bytes, low - 1), spu_cmpgt(bytes, high)),
            });
        let any = tests.reduce(|any, test| any | test).unwrap_or_else(|| bytes.cpu().splat(0));
        spu_extract(spu_gather(if self.inverted { !any } else { any }), 0)
    }

    pub(in crate::mars) fn holds(self, byte: u8) -> bool {
        self.ranges.iter().any(|(low, high)| (low..=high).contains(&&byte)) != self.inverted
    }

    /// The address of the first member from `at` on, or `end`.
    pub(in crate::mars) fn scan<'a, C: Cpu>(
        self,
        at: Scalar<'a, C>,
        end: Scalar<'a, C>,
        simd: bool,
    ) -> Scalar<'a, C> {
        match at.cpu().uncharged() {
            Some(store) => {
                at.cpu().scalar(self.scan_on_host(store, store.word(at), store.word(end)))
            }
            None => self.scan_on_spu(at, end, simd),
        }
    }

    /// A bit for each member among the sixteen bytes at `at`, with the first byte lowest.
    pub(super) fn members_on_host(self, store: Uncharged, at: u32) -> u32 {
        host_text::members(store, at, self.ranges) ^ if self.inverted { 0xffff } else { 0 }
    }

    fn scan_on_host(self, store: Uncharged, mut at: u32, end: u32) -> u32 {
        loop {
            let found = self.members_on_host(store, at);
            if found != 0 || at.saturating_add(16) >= end {
                return at.saturating_add(found.trailing_zeros()).min(end);
            }
            at += 16;
        }
    }

    #[inline(never)]
    fn scan_on_spu<'a, C: Cpu>(
        self,
        mut at: Scalar<'a, C>,
        end: Scalar<'a, C>,
        simd: bool,
    ) -> Scalar<'a, C> {
        let _call = at.cpu().call();
        let cpu = at.cpu();
        if !simd {
            let member = |at: &Scalar<'a, C>| cpu.unlikely(self.contains(at.load_byte(0)));
            return cpu.range(at, end, 1).find(member).unwrap_or(end);
        }
        let (bytes, passed) = (at.load_vector(0), (at & 15) + 16);
        let mut found = self.members(bytes) << passed;
        if cpu.unlikely(found.is_zero()) {
            at &= !15;
            let each_quad = cpu.hinted_loop();
            loop {
                at += 16;
                let (bytes, inside) = (at.load_vector(0), at.lt(end));
                found = self.members(bytes) << 16;
                if !each_quad.repeat_if(found.is_zero() & inside) {
                    break;
                }
            }
        }
        (at + found.leading_zeros()).min(end)
    }
}

impl std::ops::Not for Bytes {
    type Output = Bytes;

    fn not(self) -> Bytes {
        Bytes { inverted: !self.inverted, ..self }
    }
}
