//! The string library's quickest ways on the tuned path. A host can load and store at any address.

use cellsim_core::program::Uncharged;
use cellsim_inline::inlined;
use wide::u8x16;

/// Each byte sixteen times. Baseline x86-64 has no quick instruction for that.
static REPEATED: [u8x16; 256] = {
    let (mut table, mut byte) = ([u8x16::from_array([0; 16]); 256], 0);
    while byte < 256 {
        table[byte] = u8x16::from_array([byte as u8; 16]);
        byte += 1;
    }
    table
};

/// All ones for each of `bytes` that lies in an inclusive range.
#[inlined]
fn within(bytes: u8x16, (low, high): (u8, u8)) -> u8x16 {
    bytes.max(REPEATED[usize::from(low)]).simd_eq(bytes.min(REPEATED[usize::from(high)]))
}

/// A bit for each of the sixteen bytes at `at` that lies in one of `ranges`, with the first byte lowest.
#[inlined]
pub(in crate::mars) fn members(store: Uncharged, at: u32, ranges: &[(u8, u8)]) -> u32 {
    let bytes = u8x16::from_array(store.sixteen(at));
    ranges.iter().fold(u8x16::splat(0), |any, range| any | within(bytes, *range)).to_bitmask()
}

/// Bytes of the local store.
#[derive(Clone, Copy)]
pub(in crate::mars) struct Text {
    pub at: u32,
    pub length: usize,
}

#[inlined]
impl Text {
    pub fn range(self) -> std::ops::Range<u32> {
        self.at..self.at.saturating_add(self.length as u32)
    }

    /// It may overwrite sixteen bytes more.
    pub fn copy(self, store: Uncharged, to: u32, lowers_case: bool) {
        let mut done = 0;
        loop {
            let bytes = u8x16::from_array(store.sixteen(self.at.wrapping_add(done)));
            let lower =
                within(bytes, (b'A', b'Z')) & u8x16::splat(if lowers_case { 0x20 } else { 0 });
            store.set_sixteen(to.wrapping_add(done), (bytes | lower).to_array());
            done += 16;
            if done as usize >= self.length {
                return;
            }
        }
    }
}
