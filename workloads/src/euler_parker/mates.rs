//! Stage 2 on an SPE: sets of n disjoint transversals, one from each group, without recursion.
//!
//! Each group has a window in the local store. A group that fits is fetched once; a larger one is
//! streamed through its window each time the search goes over it.

use super::square::MAX_ORDER;
use super::worker::{Emitter, TAG, Unit};
use cellsim_core::program::*;

/// A level of the stack has a quadword for each of these, and then its window.
const GROUP_START: i32 = 0;
const GROUP_END: i32 = 16;
/// The main memory that the window holds.
const HELD_START: i32 = 32;
const HELD_END: i32 = 48;
const CURSOR: i32 = 64;
const WINDOW_END: i32 = 80;
/// The cells that the levels before this one cover.
const COVERED: i32 = 96;
const WINDOW: u32 = 128;

pub(super) struct Windows<'a, S: Spe> {
    levels: Scalar<'a, S>,
    level_bytes: u32,
}

/// Why a stretch of the search ended.
enum Stop {
    Done,
    Mate,
    /// The level needs the part of its group that starts at `HELD_END`.
    Fetch,
}

impl<'a, S: Spe> Windows<'a, S> {
    pub fn new(spe: &'a S) -> Self {
        let level_bytes =
            ((spe.free_bytes() / MAX_ORDER as u32) & !127).clamp(2 * WINDOW, WINDOW + 16 * 1024);
        Windows {
            levels: spe.alloc::<u8>("transversals", MAX_ORDER * level_bytes as usize).start(),
            level_bytes,
        }
    }

    async fn fetch(&self, level: Scalar<'a, S>) {
        let (spe, start) = (level.cpu(), level.load_slot(HELD_END));
        let bytes = (level.load_slot(GROUP_END) - start).min(self.level_bytes - WINDOW);
        spe.mfc_get(level + WINDOW, start, bytes, TAG).await;
        for (slot, value) in [
            (HELD_START, start),
            (HELD_END, start + bytes),
            (CURSOR, level + WINDOW),
            (WINDOW_END, level + WINDOW + bytes),
        ] {
            level.store_slot(slot, value);
        }
    }

    pub async fn search(&self, unit: Record<'a, S, Unit>, found: &mut Emitter<'a, S>) {
        let (spe, list) = (self.levels.cpu(), unit.get(Unit::INPUT));
        let (order, mut level, mut start) =
            (unit.get(Unit::ORDER), self.levels, unit.get(Unit::FROM));
        for group in spe.range(0, order, 1).unhinted() {
            let group_end = unit.get_indexed(Unit::ENDS, group);
            level.store_slot(GROUP_START, list + start * 16);
            level.store_slot(HELD_END, list + start * 16);
            level.store_slot(
                GROUP_END,
                list + group.is_zero().select(unit.get(Unit::TO), group_end) * 16,
            );
            self.fetch(level).await;
            (level, start) = (level + self.level_bytes, group_end);
        }
        let (end, mut level) = (level, self.levels);
        level.store_vector(COVERED, spe.splat(0u32));
        loop {
            spe.mfc_wait(1 << TAG).await;
            match self.resume(&mut level, end) {
                Stop::Done => return,
                Stop::Fetch => self.fetch(level).await,
                Stop::Mate => {
                    for chosen in spe.range(self.levels, end, self.level_bytes).unhinted() {
                        found.push(chosen.load_slot(CURSOR).load_vector(-16)).await;
                    }
                    if spe.unlikely(found.count.gt(order * super::result_log::MAX_MATES as u32)) {
                        return;
                    }
                }
            }
            spe.jump();
        }
    }

    #[inline(never)]
    fn resume(&self, top: &mut Scalar<'a, S>, end: Scalar<'a, S>) -> Stop {
        let _call = self.levels.cpu().call();
        let spe = self.levels.cpu();
        let (mut level, step) = (top.load(spe), spe.scalar(self.level_bytes));
        let last = end.load(spe) - step;
        let stop = loop {
            let covered = level.load_vector::<u32>(COVERED);
            let mut candidates =
                spe.range(level.load_slot(CURSOR), level.load_slot(WINDOW_END), 16);
            let disjoint = candidates.find(|at| {
                spe.unlikely(spu_extract(spu_orx(at.load_vector(0) & covered), 0).is_zero())
            });
            if let Some(at) = disjoint {
                level.store_slot(CURSOR, at + 16);
                if spe.unlikely(level.eq(last)) {
                    break Stop::Mate;
                }
                level += step;
                level.store_vector(COVERED, covered | at.load_vector(0));
                level.store_slot(CURSOR, level + WINDOW);
                if spe.unlikely(level.load_slot(HELD_START).ne(level.load_slot(GROUP_START))) {
                    level.store_slot(HELD_END, level.load_slot(GROUP_START));
                    break Stop::Fetch;
                }
            } else if spe.unlikely(level.load_slot(HELD_END).ne(level.load_slot(GROUP_END))) {
                break Stop::Fetch;
            } else if spe.unlikely(level.eq(self.levels)) {
                break Stop::Done;
            } else {
                level -= step;
            }
            spe.jump();
        };
        *top = level;
        stop
    }
}
