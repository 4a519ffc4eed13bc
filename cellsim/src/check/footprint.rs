//! The PPE's loads and stores, gathered by cache line.

use super::access::{Access, Means, Origin, Touch};
use crate::{CoreId, LINE_BYTES, Site};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;

const LINE: u64 = LINE_BYTES as u64;
const PAGE_LINES: usize = 128;
const RECENT: usize = 4096;

/// Some bytes of one line, with a bit for each.
#[derive(Clone, Copy)]
pub(crate) struct LineUse {
    pub line: u32,
    pub writes: bool,
    pub mask: u128,
    pub site: &'static Location<'static>,
}

impl LineUse {
    pub(super) fn first_byte(&self) -> u64 {
        u64::from(self.line) * LINE + u64::from(self.mask.trailing_zeros())
    }

    /// Each unbroken run of its bytes.
    pub(super) fn runs(&self) -> impl Iterator<Item = Range<u64>> {
        let (mut mask, base) = (self.mask, u64::from(self.line) * LINE);
        std::iter::from_fn(move || {
            let start = Some(mask.trailing_zeros()).filter(|_| mask != 0)?;
            let end = start + (mask >> start).trailing_ones();
            mask &= u128::MAX.unbounded_shl(end);
            Some(base + u64::from(start)..base + u64::from(end))
        })
    }
}

/// What a core has read and written since its last request, in order.
#[derive(Clone, Default)]
pub(crate) struct Footprint {
    pub lines: Vec<LineUse>,
    /// Each with the number of `lines` that came before it.
    pub touches: Vec<(usize, Touch)>,
    /// Bytes that were read by a loop which would have read them again, had they held something else.
    pub polled: Vec<Range<u64>>,
}

impl Footprint {
    pub fn add(&mut self, touch: Touch) {
        match self.touches.last_mut() {
            Some((_, last))
                if (last.bytes.end, last.writes) == (touch.bytes.start, touch.writes)
                    && (last.means, touch.means) == (Means::Instruction, Means::Instruction)
                    && last.site.key() == touch.site.key() =>
            {
                last.bytes.end = touch.bytes.end
            }
            _ => self.touches.push((self.lines.len(), touch)),
        }
    }
}

/// Finds a line's entry in a [`Footprint`], so that a loop adds few.
pub(crate) struct RecentLines(Box<[u32; RECENT]>);

impl RecentLines {
    pub fn new() -> RecentLines {
        RecentLines(Box::new([0; RECENT]))
    }

    /// Notes N bytes at a multiple of N.
    #[inline(always)]
    pub fn note<const N: usize>(
        &mut self,
        footprint: &mut Footprint,
        address: u32,
        writes: bool,
        site: &'static Location<'static>,
    ) {
        let (line, mask) = (address / LINE_BYTES, ((1u128 << N) - 1) << (address % LINE_BYTES));
        let place = &mut self.0[(2 * line as usize + usize::from(writes)) % RECENT];
        match footprint.lines.get_mut(*place as usize) {
            Some(known) if (known.line, known.writes) == (line, writes) => known.mask |= mask,
            _ => {
                *place = footprint.lines.len() as u32;
                footprint.lines.push(LineUse { line, writes, mask, site });
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Latest {
    mask: u128,
    count: u64,
    site: Option<&'static Location<'static>>,
}

/// The PPE's latest loads, or its latest stores, of every line.
#[derive(Clone, Default)]
pub(super) struct LineTable(FxHashMap<u32, Arc<[Latest; PAGE_LINES]>>);

impl LineTable {
    /// Uses since `shared`, the last count that anyone else may know, cannot be told apart. They
    /// add up, and earlier ones are forgotten.
    #[inline]
    pub fn add(&mut self, used: &LineUse, count: u64, shared: u64) {
        let empty = || Arc::new([Latest::default(); PAGE_LINES]);
        let page = self.0.entry(used.line / PAGE_LINES as u32).or_insert_with(empty);
        let latest = &mut Arc::make_mut(page)[used.line as usize % PAGE_LINES];
        let kept = if latest.count > shared { latest.mask } else { 0 };
        *latest = Latest { mask: kept | used.mask, count, site: Some(used.site) };
    }

    /// Visits the count and the bytes of each line's use within `bytes`, until `visit` says no.
    pub fn within(&self, bytes: &Range<u64>, mut visit: impl FnMut(u64, LineUse) -> bool) {
        let (mut line, end) = ((bytes.start / LINE) as u32, bytes.end.div_ceil(LINE) as u32);
        while line < end {
            let next_page = end.min((line + 1).next_multiple_of(PAGE_LINES as u32));
            for page in self.0.get(&(line / PAGE_LINES as u32)).iter() {
                for line in line..next_page {
                    let Latest { mask, count, site } = page[line as usize % PAGE_LINES];
                    let base = u64::from(line) * LINE;
                    let from = |byte: u64| {
                        u128::MAX.unbounded_shl(byte.saturating_sub(base).min(LINE) as u32)
                    };
                    let mask = mask & from(bytes.start) & !from(bytes.end);
                    if let Some(site) = site.filter(|_| mask != 0)
                        && !visit(count, LineUse { line, writes: false, mask, site })
                    {
                        return;
                    }
                }
            }
            line = next_page;
        }
    }
}

pub(super) fn accesses(used: &LineUse, count: u64) -> impl Iterator<Item = Access> {
    let origin = Origin::of_core(CoreId::Ppe, Means::Instruction, Site::Source(used.site), count);
    let origin = Arc::new(origin);
    used.runs().map(move |bytes| Access::new(bytes, used.writes, Arc::clone(&origin)))
}
