//! The audit: checks that a Rust program could be a real SPU program. Since it sees every
//! instruction, it also serves a profile and a trace's window of detail.

use super::spe::{OnSpu, RustSpu};
use crate::isa::{Class, Op};
use crate::program::backend::{Timing, latest};
use crate::site::source_key;
use crate::{Audit, Channel, Site};
use rustc_hash::{FxHashMap, FxHasher};
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::panic::Location;

/// Live ranges are followed for as many instructions of each SPE as these bits can number.
const MAKER_BITS: u32 = 25;

#[derive(Default)]
struct Record {
    /// For each instruction, the last that reads its result.
    last_use: Vec<u32>,
    block: FxHasher,
    block_bytes: u32,
    blocks: FxHashMap<u64, u32>,
}

/// When a value is ready and, while values are followed, which instruction made it. It fits one host
/// register, and is just the time if the top bit is clear.
#[derive(Clone, Copy)]
pub struct Stamp(u64);

impl Stamp {
    const HAS_MAKER: u64 = 1 << 63;

    fn new(ready: u64, maker: Option<u32>) -> Stamp {
        match maker.filter(|_| ready < Stamp::HAS_MAKER >> MAKER_BITS) {
            Some(maker) => Stamp(Stamp::HAS_MAKER | ready << MAKER_BITS | u64::from(maker)),
            None => Stamp(ready),
        }
    }

    fn maker(self) -> Option<u32> {
        (self.0 >= Stamp::HAS_MAKER).then_some(self.0 as u32 % (1 << MAKER_BITS))
    }

    fn ready(self) -> u64 {
        if self.0 >= Stamp::HAS_MAKER { (self.0 - Stamp::HAS_MAKER) >> MAKER_BITS } else { self.0 }
    }
}

/// An instruction, in one host register.
#[derive(Clone, Copy)]
struct Code {
    class: Class,
    op: Op,
    immediate: i32,
}

pub struct Audited {
    spu: RustSpu,
    /// Not for a profile or a window of detail alone.
    follows_values: bool,
    only_profiles: bool,
    record: RefCell<Record>,
}

/// A Rust site is told apart by its address, since lines recur in other files.
#[inline(always)]
fn profile_key(site: &Location) -> u64 {
    std::ptr::from_ref(site).addr() as u64
}

impl Audited {
    pub(crate) fn new(spu: RustSpu, follows_values: bool) -> Audited {
        let only_profiles = !follows_values && spu.core.detail.is_empty();
        Audited { spu, follows_values, only_profiles, record: RefCell::default() }
    }

    /// Notes an instruction that is about to issue. Gives its number, if it is followed.
    #[inline(always)]
    fn note(
        &self,
        op: Op,
        immediate: i32,
        inputs: &[Stamp],
        site: &'static Location<'static>,
    ) -> Option<u32> {
        let core = &self.spu.core;
        match &core.profile {
            Some(tally) if self.only_profiles => {
                tally.note(&core.pipeline, op.class().is_odd(), profile_key(site), || {
                    Site::Source(site)
                });
                None
            }
            _ => {
                let needs = inputs.iter().map(|input| input.ready());
                core.log(op, profile_key(site), needs, || Site::Source(site));
                self.follow(op, immediate, inputs, site)
            }
        }
    }

    fn follow(&self, op: Op, immediate: i32, inputs: &[Stamp], site: &Location) -> Option<u32> {
        let record = &mut *self.follows_values.then(|| self.record.borrow_mut())?;
        (op, immediate, source_key(site)).hash(&mut record.block);
        // A loaded constant is stored with the code.
        record.block_bytes += if op == Op::Lqr { 20 } else { 4 };
        let index = Some(record.last_use.len() as u32).filter(|index| index >> MAKER_BITS == 0)?;
        for maker in inputs.iter().filter_map(|input| input.maker()) {
            record.last_use[maker as usize] = index;
        }
        record.last_use.push(index);
        Some(index)
    }

    /// What a profile alone needs for most instructions. It calls nothing and returns, or else jumps on.
    #[inline(never)]
    fn issue<const ODD: bool>(
        &self,
        code: Code,
        a: Stamp,
        b: Stamp,
        c: Stamp,
        site: &'static Location<'static>,
    ) -> Stamp {
        let core = &self.spu.core;
        match &core.profile {
            Some(tally)
                if self.only_profiles
                    && tally.note_quickly(&core.pipeline, ODD, profile_key(site)) =>
            {
                Stamp(core.pipeline.issue_to::<ODD>(code.class, latest([a.0, b.0, c.0])))
            }
            _ => self.issue_slowly(code, a, b, c, site),
        }
    }

    #[inline(never)]
    fn issue_slowly(
        &self,
        code: Code,
        a: Stamp,
        b: Stamp,
        c: Stamp,
        site: &'static Location<'static>,
    ) -> Stamp {
        let maker = self.note(code.op, code.immediate, &[a, b, c], site);
        Stamp::new(self.spu.vector(code.op, 0, [a, b, c].map(Stamp::ready)), maker)
    }

    fn end_block(&self) {
        if !self.follows_values {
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
        Stamp(0)
    }

    #[inline(always)]
    fn vector<const N: usize>(&self, op: Op, immediate: i32, inputs: [Stamp; N]) -> Stamp {
        const { assert!(N <= 3) };
        let input = |index: usize| if index < N { inputs[index] } else { Stamp(0) };
        let code = Code { class: op.class(), op, immediate };
        let issue = if code.class.is_odd() { Self::issue::<true> } else { Self::issue::<false> };
        issue(self, code, input(0), input(1), input(2), Location::caller())
    }

    #[inline(never)]
    fn channel<const N: usize>(
        &self,
        op: Op,
        channel: Channel,
        value: [Stamp; N],
        site: &'static Location<'static>,
    ) -> Stamp {
        let maker = self.note(op, channel.0.into(), &value, site);
        Stamp::new(self.spu.channel(op, channel, value.map(Stamp::ready), site), maker)
    }

    fn after_wait(&self, issued: Stamp) -> Stamp {
        Stamp::new(self.spu.after_wait(issued.ready()), issued.maker())
    }

    #[inline(never)]
    fn hint(&self, site: &'static Location<'static>) {
        match self.spu.core.pipeline.is_hinted(source_key(site)) {
            true => self.follow(Op::Hbrr, 0, &[], site),
            false => self.note(Op::Hbrr, 0, &[], site),
        };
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
        self.spu.branch(taken, condition.ready(), closes_loop, site);
    }
}
