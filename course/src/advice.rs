//! The changes to a program that would save most, from its profile.

use cellsim_core::{Activity, ProfileLine, Stats, Work};

/// Advice is given for at least this share of the run.
const WORTHWHILE: f64 = 0.03;
const MOST_PIECES: usize = 5;
/// Below this size, a transfer's latency outweighs its bytes.
const SMALL_DMA_BYTES: u64 = 1024;

/// The remedies for branches, for waits on operands and for single issue.
const IN_ASSEMBLY: [&str; 3] = [
    "hint it with hbrr, or replace it by a compare and selb",
    "interleave independent work, for instance by unrolling",
    "put each even-pipe one at a multiple of 8, with an odd-pipe one after it",
];
const IN_C: [&str; 3] = [
    "replace the test by spu_cmpgt and spu_sel, mark the usual way with __builtin_expect, or inline the call",
    "work on whole vectors, keep several independent sums, and declare pointers `restrict`",
    "give the loop more independent work; `cellsim timing` shows what bounds it",
];

/// One change to try.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// `branch`, `dependency`, `dual-issue`, `small-dma`, `misaligned-dma`, `dma-overlap`,
    /// `bandwidth`, `load` or `ppe`; for a whole program also `cache` or `system`.
    pub kind: &'static str,
    /// The most that it could save, in cycles of the mean SPE.
    pub cycles_at_stake: u64,
    /// What to do, and where.
    pub message: String,
}

/// The few changes with the most cycles at stake, largest first.
pub fn advise(stats: &Stats, profile: &[ProfileLine]) -> Vec<Advice> {
    let (ppe_lines, profile): (Vec<_>, Vec<_>) = profile.iter().partition(|line| line.is_ppe);
    // A whole program starts as many SPEs as it likes.
    let is_used = |spe: &&Work| ppe_lines.is_empty() || spe.instructions > 0;
    let spes: Vec<Work> = stats.cores.iter().skip(1).filter(is_used).copied().collect();
    let (count, all): (u64, Work) = (spes.len().max(1) as u64, spes.iter().copied().sum());
    let ppe = stats.cores.first().copied().unwrap_or_default();
    let on_ppe = |cycles: &dyn Fn(&Work) -> u64| {
        let dearest = ppe_lines.iter().max_by_key(|line| cycles(&line.breakdown));
        dearest.map(|line| format!(", most at {}", line.place)).unwrap_or_default()
    };
    let of_ppe = |activity: Activity| if ppe_lines.is_empty() { 0 } else { ppe[activity] * count };
    let own_work = |work: &Work| work.computing().0 - work[Activity::System];
    let computes = on_ppe(&own_work);
    let worst = |cycles: &dyn Fn(&ProfileLine) -> u64| {
        profile.iter().max_by_key(|line| cycles(line)).map_or("", |line| &line.place[..])
    };
    let at = |activity: Activity| worst(&|line| line.breakdown[activity]);
    let odd: u64 = profile.iter().map(|line| line.odd_instructions).sum();
    let busiest = spes.iter().map(|spe| spe.computing().0).max().unwrap_or(0);
    let mean_bytes = stats.dma_bytes / stats.dma_commands.max(1);
    let load = stats.busiest_controller().0 as f64 / stats.cycles.0.max(1) as f64;
    let is_lopsided = 2 * stats.busiest_controller().0 > 3 * stats.memory_busy.0;
    let dma = match mean_bytes < SMALL_DMA_BYTES {
        false if load >= Stats::SATURATED => (
            "bandwidth",
            format!(
                "a memory controller is busy {:.0}% of the time, so no overlap can shorten the wait at {}; {}",
                100.0 * load,
                at(Activity::ChannelDma),
                match is_lopsided {
                    true =>
                        "the other chip's has little to do, so spread the data over both, as a smaller memory.interleave_kib does",
                    false =>
                        "move fewer bytes, or do more with each while it is in the local store",
                }
            ),
        ),
        true => (
            "small-dma",
            format!(
                "transfers average {mean_bytes} bytes, so the wait at {} is mostly latency; move larger blocks on 128-byte boundaries, or use a list",
                at(Activity::ChannelDma)
            ),
        ),
        false if 2 * stats.dma_misaligned > stats.dma_commands => (
            "misaligned-dma",
            format!(
                "{} of {} transfers start off a 128-byte boundary, which lengthens the wait at {}; align both the buffer and the effective address",
                stats.dma_misaligned,
                stats.dma_commands,
                at(Activity::ChannelDma)
            ),
        ),
        false => (
            "dma-overlap",
            format!(
                "the SPU idles at {} while DMA runs; start the next transfer before computing on the last",
                at(Activity::ChannelDma)
            ),
        ),
    };
    let is_c = profile.iter().any(|line| line.function.is_some());
    let [on_branches, on_operands, on_pairs] = if is_c { IN_C } else { IN_ASSEMBLY };
    let pieces = [
        (all[Activity::BranchMiss], ("branch", format!("branches refetch, most at {}; {on_branches}", at(Activity::BranchMiss)))),
        (all[Activity::Dependency], ("dependency", format!("instructions wait for operands, most at {}; {on_operands}", at(Activity::Dependency)))),
        (
            // Pairs are limited by the rarer pipe.
            odd.min(all.instructions.saturating_sub(odd)).saturating_sub(all[Activity::DualIssue]).min(all[Activity::SingleIssue] / 2),
            ("dual-issue", format!("instructions issue alone, most at {}; {on_pairs}", at(Activity::SingleIssue))),
        ),
        (all[Activity::ChannelDma], dma),
        (busiest * count - all.computing().0, ("load", "the busiest SPE computes for longer than the mean; divide the work more evenly, or hand it out in smaller tasks".into())),
        match spes.is_empty() && !ppe_lines.is_empty() {
            true => (own_work(&ppe), ("ppe", format!("the PPE does all the work{computes}; divide it among the SPEs"))),
            false => (
                (own_work(&ppe) * count).min(all[Activity::ChannelMailbox] + all[Activity::Idle]),
                ("ppe", format!("the SPEs wait while the PPE computes{computes}; move that work to them, or overlap it with theirs")),
            ),
        },
        (of_ppe(Activity::CacheMiss), ("cache", format!("the PPE waits for memory{}; go through arrays in order, or fetch ahead with __dcbt", on_ppe(&|work| work[Activity::CacheMiss])))),
        (of_ppe(Activity::System), ("system", format!("the PPE is inside Linux{}; start each context and thread once and send it work by mailbox, and read and write in large pieces", on_ppe(&|work| work[Activity::System])))),
    ];
    let advice = pieces.into_iter().map(|(cycles, (kind, message))| Advice {
        kind,
        cycles_at_stake: cycles / count,
        message,
    });
    let mut advice: Vec<_> = advice
        .filter(|advice| advice.cycles_at_stake as f64 > WORTHWHILE * stats.cycles.0 as f64)
        .collect();
    advice.sort_by_key(|advice| std::cmp::Reverse(advice.cycles_at_stake));
    advice.truncate(MOST_PIECES);
    advice
}
