//! The audit: checks that a Rust program could be a real SPU program. Since it sees every
//! instruction, it also serves a trace's window of detail.

use super::spe::{OnSpu, RustSpu};
use crate::isa::Op;
use crate::program::backend::Timing;
use crate::site::source_key;
use crate::{Audit, Channel};
use rustc_hash::{FxHashMap, FxHasher};
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::panic::Location;

/// Live ranges are followed for this many instructions of each SPE.
const FOLLOWED_INSTRUCTIONS: usize = 1 << 25;

#[derive(Default)]
struct Record {
    /// For each instruction, the last that reads its result.
    last_use: Vec<u32>,
    block: FxHasher,
    block_bytes: u32,
    blocks: FxHashMap<u64, u32>,
}

/// When a value is ready, and which instruction made it.
type Stamp = (u64, u32);

pub struct Audited {
    spu: RustSpu,
    /// A profile needs every instruction too, but none of the audit: for it, this is 0.
    followed: usize,
    record: RefCell<Record>,
}

impl Audited {
    pub(crate) fn new(spu: RustSpu, follows_values: bool) -> Audited {
        let followed = if follows_values { FOLLOWED_INSTRUCTIONS } else { 0 };
        Audited { spu, followed, record: RefCell::default() }
    }

    #[inline(never)]
    fn note(
        &self,
        op: Op,
        immediate: i32,
        inputs: &[Stamp],
        site: &'static Location<'static>,
    ) -> u32 {
        if op != Op::Hbrr || !self.spu.core.pipeline.is_hinted(source_key(site)) {
            self.spu
                .core
                .log(op, inputs.iter().map(|(ready, _)| *ready), || crate::Site::Source(site));
        }
        if self.followed == 0 {
            return u32::MAX;
        }
        let record = &mut *self.record.borrow_mut();
        (op, immediate, source_key(site)).hash(&mut record.block);
        // A loaded constant is stored with the code.
        record.block_bytes += if op == Op::Lqr { 20 } else { 4 };
        let index = record.last_use.len();
        if index == self.followed {
            return u32::MAX;
        }
        for (_, maker) in inputs {
            record
                .last_use
                .get_mut(*maker as usize)
                .into_iter()
                .for_each(|last| *last = index as u32);
        }
        record.last_use.push(index as u32);
        index as u32
    }

    fn end_block(&self) {
        if self.followed == 0 {
            return;
        }
        let record = &mut *self.record.borrow_mut();
        let hash = std::mem::take(&mut record.block).finish();
        record.blocks.insert(hash, std::mem::take(&mut record.block_bytes));
    }

    /// Adds this SPE's findings to the run's.
    pub(crate) fn report(&self, audit: &mut Audit) {
        self.end_block();
        let record = self.record.take();
        audit.blocks.extend(record.blocks);
        audit.code_bytes = audit.blocks.values().fold(0, |sum, bytes| sum.saturating_add(*bytes));
        let mut dying = vec![0u8; record.last_use.len()];
        let mut live = 0;
        for (index, &last) in record.last_use.iter().enumerate() {
            live -= u32::from(dying[index]);
            if last as usize > index {
                live += 1;
                dying[last as usize] += 1;
            }
            audit.live_registers = audit.live_registers.max(live);
        }
    }
}

impl OnSpu for Audited {
    #[inline(always)]
    fn spu(&self) -> &RustSpu {
        &self.spu
    }
}

impl Timing for Audited {
    type Stamp = Stamp;

    fn at_entry(&self) -> Stamp {
        (0, u32::MAX)
    }

    #[inline(never)]
    fn vector<const N: usize>(&self, op: Op, immediate: i32, inputs: [Stamp; N]) -> Stamp {
        let maker = self.note(op, immediate, &inputs, Location::caller());
        (self.spu.vector(op, immediate, inputs.map(|(ready, _)| ready)), maker)
    }

    fn channel<const N: usize>(
        &self,
        op: Op,
        channel: Channel,
        value: [Stamp; N],
        site: &'static Location<'static>,
    ) -> Stamp {
        let maker = self.note(op, channel.0.into(), &value, site);
        (self.spu.channel(op, channel, value.map(|(ready, _)| ready), site), maker)
    }

    fn after_wait(&self, (ready, maker): Stamp) -> Stamp {
        (self.spu.after_wait(ready), maker)
    }

    #[inline(never)]
    fn hint(&self, site: &'static Location<'static>) {
        self.note(Op::Hbrr, 0, &[], site);
        self.spu.hint(site);
        self.end_block();
    }

    #[inline(never)]
    fn branch(
        &self,
        taken: bool,
        condition: Stamp,
        closes_loop: bool,
        site: &'static Location<'static>,
    ) {
        self.note(Op::Brnz, 0, &[condition], site);
        self.end_block();
        self.spu.branch(taken, condition.0, closes_loop, site);
    }
}
