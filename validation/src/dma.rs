//! The latency of transfers, alone and beside other SPEs' traffic, and of atomics.

use crate::Modelled;
use crate::bench::Bench;

const RUNS: u32 = 32;

/// Repeats `body` and gives the mean of its laps.
fn mean_of_runs(bench: &Bench, spes: usize, before: &str, body: &str, after: &str) -> Modelled {
    let source = format!(
        "{before}\n il $10, {RUNS}\n again: {body}\n ai $10, $10, -1; brnz $10, again\n {after}\n stop 0x2000"
    );
    Ok(bench.run(&source, spes)?.timed / f64::from(RUNS))
}

/// The measuring program's own cost.
pub(crate) fn empty_wait(bench: &Bench) -> Modelled {
    mean_of_runs(bench, 1, "il $11, 1", "start; wait $11; lap", "")
}

/// `count` commands or list elements of `bytes` each, on consecutive slices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Transfer {
    pub put: bool,
    pub list: bool,
    pub count: u32,
    pub bytes: u32,
    /// From a 128-byte boundary.
    pub offset: u32,
    /// SPEs that stream gets meanwhile.
    pub others: u32,
}

impl Transfer {
    pub fn time(self, bench: &Bench) -> Modelled {
        let Transfer { count, bytes, offset, others, .. } = self;
        let command = format!(
            "{} + {}",
            if self.put { "PUT" } else { "GET" },
            if self.list { "LIST" } else { "0" }
        );
        // Slices wrap within 128 KB of the local store, as sixteen large ones would not fit.
        let setup = format!(
            "rotqbyi $3, $3, 4; li $16, 0x80000; ila $17, 0x8000; il $18, 128; il $11, 1
             brnz $3, other
             il $12, {command}; il $13, {bytes}; ila $19, 0x1ffff
             ila $14, list; il $15, 8 * {count}
             il $20, 2000; warm: ai $20, $20, -1; brnz $20, warm"
        );
        let commands = match self.list {
            true => "dma $12, $22, $14, $15, $0".into(),
            false => format!(
                ".rept {count}
                 dma $12, $22, $21, $13, $0
                 a $21, $21, $13; and $22, $21, $19; a $22, $22, $17
                 .endr"
            ),
        };
        let body = format!(
            "li $21, 0x100000 + {offset}; ai $22, $17, {offset}; start; {commands}; wait $11; lap"
        );
        // Each other SPE gets 16 KB and a shared line, until the line says stop.
        let rest = format!(
            "stqd $11, 0($17); il $12, PUT; dma $12, $17, $16, $18, $0; wait $11; stop 0x2000
             other: shli $21, $3, 21; ila $22, 0x10000; il $13, 16384; il $12, GET
             1: dma $12, $22, $21, $13, $0; dma $12, $17, $16, $18, $0; wait $11
             lqd $20, 0($17); brz $20, 1b
             stop 0x2000
             .balign 16
             list: .set at, 0x100000
             .rept {count}; .long {bytes}, at; .set at, at + {bytes}; .endr"
        );
        mean_of_runs(bench, 1 + others as usize, &setup, &body, &rest)
    }
}

const ATOMIC_SETUP: &str = "
        ila $17, 0x8000; li $16, 0x80000; il $18, 128
        il $12, GETLLAR; il $13, PUTLLC; il $14, PUTLLUC
        .macro atomic command
        dma \\command, $17, $16, $18, $0
        rdch $20, $MFC_RdAtomicStat
        .endm
";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Atomic {
    Getllar,
    Putllc,
    Putlluc,
}

/// The cycles of `commands`, each with the read of its status.
pub(crate) fn atomics(bench: &Bench, commands: &[Atomic]) -> Modelled {
    let statement = |command: &Atomic| match command {
        Atomic::Getllar => "atomic $12; ",
        Atomic::Putllc => "atomic $13; ",
        Atomic::Putlluc => "atomic $14; ",
    };
    let commands: String = commands.iter().map(statement).collect();
    // The untimed `getllar` leaves the line in the atomic unit, as every run but the first does.
    mean_of_runs(bench, 1, ATOMIC_SETUP, &format!("atomic $12; start; {commands} lap"), "")
}

/// Nanoseconds for each increment of a shared counter, by two SPEs in turn or by any as they come.
pub(crate) fn increments(bench: &Bench, spes: u32, in_turn: bool) -> Modelled {
    let check_turn = if in_turn { "xor $22, $21, $3; andi $22, $22, 1; brnz $22, 1b" } else { "" };
    let cycles = bench.each_round(200, spes as usize, |rounds| {
        format!(
            "{ATOMIC_SETUP} rotqbyi $3, $3, 4; il $10, {rounds}
             1: atomic $12; lqd $21, 0($17); {check_turn}
             ai $21, $21, 1; stqd $21, 0($17); atomic $13; brnz $20, 1b
             ai $10, $10, -1; brnz $10, 1b
             stop 0x2000"
        )
    })?;
    Ok(cycles / f64::from(spes) / bench.machine.clock.core_ghz)
}
