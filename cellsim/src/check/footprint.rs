//! The PPE's loads and stores, gathered by cache line.

use super::access::{Means, Touch};
use crate::site::Symbols;
use crate::{LINE_BYTES, LsAddr, Site, ThreadId};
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
    pub user: User,
}

/// What made an access.
#[derive(Clone, Copy, Default)]
pub(crate) struct User {
    /// The line of a Rust program.
    pub source: Option<&'static Location<'static>>,
    /// Or else the site in a PowerPC program.
    pub code: u32,
    pub thread: ThreadId,
    pub is_atomic: bool,
}

impl User {
    pub(super) fn site(&self, symbols: &Option<Arc<dyn Symbols>>) -> Site {
        match (self.source, symbols) {
            (Some(line), _) => Site::Source(line),
            (_, Some(symbols)) => Site::Code(LsAddr(self.code), Arc::clone(symbols)),
            _ => Site::Unknown,
        }
    }
}

impl LineUse {
    pub(super) fn first_byte(&self) -> u64 {
        u64::from(self.line) * LINE + u64::from(self.mask.trailing_zeros())
    }

    /// Each unbroken run of its bytes.
    pub(super) fn runs(&self) -> impl Iterator<Item = Range<u64>> + use<> {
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
    /// The thread of the PPE that makes the request.
    pub thread: ThreadId,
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
                let user = User { source: Some(site), ..User::default() };
                footprint.lines.push(LineUse { line, writes, mask, user });
            }
        }
    }
}

/// How PowerPC code uses memory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Load,
    Store,
    Reserve,
    /// A conditional store that succeeds.
    Conditional,
}

/// Gathers the accesses of a PowerPC program's threads.
#[derive(Clone)]
pub(crate) struct Recorder {
    pub footprint: Footprint,
    recent: Box<[u32; RECENT]>,
    /// A thread may have learnt something since the entries before this, so nothing joins them.
    floor: u32,
}

impl Recorder {
    pub fn new() -> Recorder {
        Recorder { footprint: Footprint::default(), recent: Box::new([0; RECENT]), floor: 0 }
    }

    pub fn take(&mut self) -> Footprint {
        self.floor = 0;
        std::mem::take(&mut self.footprint)
    }

    /// Notes up to a line's worth of bytes, at any address.
    #[inline(always)]
    pub fn note(&mut self, thread: ThreadId, address: u32, bytes: u32, kind: Use, code: u32) {
        let (line, offset, writes) =
            (address / LINE_BYTES, address % LINE_BYTES, kind == Use::Store);
        let place = self.recent[(2 * line as usize + usize::from(writes)) % RECENT];
        if matches!(kind, Use::Load | Use::Store)
            && offset + bytes <= LINE_BYTES
            && place >= self.floor
            && let Some(known) = self.footprint.lines.get_mut(place as usize)
            && (known.line, known.writes, known.user.thread) == (line, writes, thread)
        {
            known.mask |= mask_of(offset, bytes);
        } else {
            self.add(thread, address, bytes, kind, code);
        }
    }

    #[inline(never)]
    fn add(&mut self, thread: ThreadId, address: u32, bytes: u32, kind: Use, code: u32) {
        let (line, offset) = (address / LINE_BYTES, address % LINE_BYTES);
        let (own, writes) =
            (bytes.min(LINE_BYTES - offset), matches!(kind, Use::Store | Use::Conditional));
        let (lines, is_atomic) =
            (&mut self.footprint.lines, matches!(kind, Use::Reserve | Use::Conditional));
        let place = (2 * line as usize + usize::from(writes)) % RECENT;
        let is_shared = [place, place ^ 1].iter().any(|place| {
            let other = lines.get(self.recent[*place] as usize);
            other.is_some_and(|other| other.line == line && other.user.thread != thread)
        });
        self.recent[place] = lines.len() as u32;
        let user = User { source: None, code, thread, is_atomic };
        lines.push(LineUse { line, writes, mask: mask_of(offset, own), user });
        if is_atomic || is_shared {
            self.floor = lines.len() as u32 - u32::from(!is_atomic);
        }
        if own < bytes {
            self.add(thread, address.wrapping_add(own), bytes - own, kind, code);
        }
    }
}

#[inline(always)]
fn mask_of(offset: u32, bytes: u32) -> u128 {
    (u128::MAX >> (LINE_BYTES - bytes.max(1))) << offset
}

#[derive(Clone, Copy, Default)]
struct Latest {
    mask: u128,
    count: u64,
    user: User,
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
        let adds_up = latest.count > shared && latest.user.thread == used.user.thread;
        let kept = if adds_up { latest.mask } else { 0 };
        *latest = Latest { mask: kept | used.mask, count, user: used.user };
    }

    /// Visits the count and the bytes of each line's use within `bytes`, until `visit` says no.
    pub fn within(&self, bytes: &Range<u64>, mut visit: impl FnMut(u64, LineUse) -> bool) {
        let (mut line, end) = ((bytes.start / LINE) as u32, bytes.end.div_ceil(LINE) as u32);
        while line < end {
            let next_page = end.min((line + 1).next_multiple_of(PAGE_LINES as u32));
            for page in self.0.get(&(line / PAGE_LINES as u32)).iter() {
                for line in line..next_page {
                    let Latest { mask, count, user } = page[line as usize % PAGE_LINES];
                    let base = u64::from(line) * LINE;
                    let from = |byte: u64| {
                        u128::MAX.unbounded_shl(byte.saturating_sub(base).min(LINE) as u32)
                    };
                    let mask = mask & from(bytes.start) & !from(bytes.end);
                    if mask != 0 && !visit(count, LineUse { line, writes: false, mask, user }) {
                        return;
                    }
                }
            }
            line = next_page;
        }
    }
}
