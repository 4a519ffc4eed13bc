//! What the timing of code depends on, and what it adds up.

use crate::Activity;
use crate::engines::code::fetch::Outlook;
use crate::engines::code::interpreter::Interpreter;
use crate::engines::spu::pipeline::Posture;

/// The stalls that a block can have, apart from those for operands.
const STALLS: [Activity; 5] = [
    Activity::FpConflict,
    Activity::DoublePrecision,
    Activity::BranchMiss,
    Activity::HintWait,
    Activity::PrefetchMiss,
];
const COUNT_BITS: usize = 21;
/// A block and a run of blocks each take no longer, so that no count overflows its bits.
pub(super) const MOST_CYCLES: u64 = 1 << (COUNT_BITS - 3);

/// The counters of an SPU that instructions change, three to a word, so that adding them is quick.
pub(super) type Counts = [u64; 4];

pub(super) fn counters(cpu: &Interpreter) -> [u64; 12] {
    let (pipeline, nops) = (&cpu.spu.pipeline, &cpu.spu.nops);
    let [a, b, c, d, e] = STALLS.map(|cause| pipeline.stalls(cause).get());
    let [f, g, h] = [&nops.issued, &nops.beside_real, &nops.beside_nop].map(|count| count.get());
    [
        pipeline.instructions(),
        pipeline.pairs(),
        cpu.fetch.port_uses,
        cpu.stores,
        a,
        b,
        c,
        d,
        e,
        f,
        g,
        h,
    ]
}

/// What has been counted since `before`.
pub(super) fn counts_since(cpu: &Interpreter, before: [u64; 12]) -> Counts {
    let mut counts = Counts::default();
    for (index, (now, then)) in counters(cpu).into_iter().zip(before).enumerate() {
        counts[index / 3] |= (now - then) << (index % 3 * COUNT_BITS);
    }
    counts
}

/// From two equal situations, the same instructions take the same time.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    pub pc: u32,
    posture: Posture,
    outlook: Outlook,
    has_just_idled: bool,
    /// The registers whose values have yet to arrive, each with its wait.
    pending: Vec<(u8, u32)>,
}

impl Situation {
    pub fn observe(&mut self, cpu: &Interpreter) {
        let (pipeline, now) = (&cpu.spu.pipeline, cpu.spu.pipeline.now());
        (self.pc, self.posture, self.outlook) =
            (cpu.pc, pipeline.posture(), cpu.fetch.outlook(now));
        self.has_just_idled = cpu.last_nop == pipeline.instructions();
        self.pending.clear();
        for (first, group) in (0..).step_by(8).zip(cpu.ready[..128].as_chunks::<8>().0) {
            // Few are late, and this test of eight has no branch.
            if group.iter().fold(0, |any, ready| any | now.wrapping_sub(*ready)) >> 63 == 1 {
                let late = (first..).zip(group).filter(|(_, ready)| **ready > now);
                self.pending.extend(late.map(|(register, ready)| (register, (ready - now) as u32)));
            }
        }
    }

    /// Takes `cpu` from the situation `from` into this one, over `cycles` in which `counts` were counted.
    pub fn arrive(&self, cpu: &mut Interpreter, from: &Situation, cycles: u64, counts: Counts) {
        let count =
            |index: usize| counts[index / 3] >> (index % 3 * COUNT_BITS) & ((1 << COUNT_BITS) - 1);
        let [instructions, pairs, port_uses, stores, stalls @ .., issued, beside_real, beside_nop]: [u64; 12] =
            std::array::from_fn(count);
        let (pipeline, nops) = (&cpu.spu.pipeline, &cpu.spu.nops);
        pipeline.leap(cycles, instructions, pairs, &self.posture);
        let now = pipeline.now();
        let stalled = STALLS.map(|cause| pipeline.stalls(cause)).into_iter().zip(stalls);
        let idled = [
            (&nops.issued, issued),
            (&nops.beside_real, beside_real),
            (&nops.beside_nop, beside_nop),
        ];
        stalled.chain(idled).for_each(|(counter, more)| counter.update(|count| count + more));
        cpu.last_nop = if self.has_just_idled { pipeline.instructions() } else { 0 };
        cpu.fetch.set_outlook(now, self.outlook);
        cpu.fetch.port_uses += port_uses;
        cpu.stores += stores;
        cpu.compiled_instructions += instructions;
        from.pending.iter().for_each(|(register, _)| cpu.ready[usize::from(*register)] = now);
        for (register, wait) in &self.pending {
            cpu.ready[usize::from(*register)] = now + u64::from(*wait);
        }
        cpu.pc = self.pc;
    }
}
