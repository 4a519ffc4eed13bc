//! Assembles and runs a measuring program.

use cellsim_core::exec::{self, Image, Launch};
use cellsim_core::{Cycles, Machine, Options};
use cellsim_files::Text;
use cellsim_toolchain::{Includes, assemble_text};
use std::sync::Arc;

/// No measuring program needs more.
const MAX_CYCLES: Cycles = Cycles(500_000_000);

/// What every measuring program starts with. `$3` is the SPE's number, and `$20` to `$29` are scratch.
const MACROS: &str = "
        .set PUT, 0x20; .set GET, 0x40; .set LIST, 4
        .set GETLLAR, 0xd0; .set PUTLLC, 0xb4; .set PUTLLUC, 0xb0
        .macro li reg, value
        ilhu \\reg, (\\value)@h
        iohl \\reg, (\\value)@l
        .endm
        # All operands are registers.
        .macro dma command, local, remote, size, tag
        wrch $MFC_LSA, \\local
        wrch $MFC_EAH, $0
        wrch $MFC_EAL, \\remote
        wrch $MFC_Size, \\size
        wrch $MFC_TagID, \\tag
        wrch $MFC_Cmd, \\command
        .endm
        .macro wait mask
        il $29, 2
        wrch $MFC_WrTagMask, \\mask
        wrch $MFC_WrTagUpdate, $29
        rdch $29, $MFC_RdTagStat
        .endm
        # The time between `start` and `lap` adds up in $127.
        .macro start
        rdch $126, $SPU_RdDec
        .endm
        .macro lap
        rdch $125, $SPU_RdDec
        sf $125, $125, $126
        a $127, $127, $125
        .endm
";

pub(crate) struct Bench {
    pub machine: Machine,
}

/// What a program measured.
pub(crate) struct Reading {
    /// The length of the run.
    pub cycles: f64,
    /// The sum of SPE 0's laps.
    pub timed: f64,
}

impl Bench {
    pub fn new(machine: &Machine) -> Bench {
        let mut machine = machine.clone();
        // The hardware's 40-cycle tick is averaged away in its figures. This changes no timing.
        machine.clock.timebase_cycles = 1.0;
        Bench { machine }
    }

    pub fn options(&self, spes: usize) -> Options {
        let mut options = Options::simulated(self.machine.clone(), spes);
        options.max_cycles = Some(MAX_CYCLES);
        options
    }

    pub fn assemble(&self, source: &str) -> Result<Image, String> {
        let text = Text::new("the measuring program", format!("{MACROS}{source}\n"));
        let assembled = assemble_text(&text, Includes::Refused, self.machine.local_store_bytes());
        assembled
            .map(|assembled| assembled.image)
            .map_err(|error| error.message.lines().next().unwrap_or_default().into())
    }

    pub fn run(&self, source: &str, spes: usize) -> Result<Reading, String> {
        // The decrementer runs once it is written. Doing that last in the text moves no measured code.
        let source = format!("{source}\n .text; .balign 8; _start: wrch $SPU_WrDec, $0; bra 0");
        let launch = Launch::new(Arc::new(self.assemble(&source)?));
        let run = exec::exec(&self.options(spes), &launch, &[], &[]);
        run.outcome.result.map_err(|fault| fault.message)?;
        let cycles = run.outcome.stats.map_or(0, |stats| stats.cycles.0) as f64;
        Ok(Reading {
            cycles,
            timed: run.spes.first().map_or(0, |spe| spe.registers[127].preferred()).into(),
        })
    }

    /// The cycles of one round, from runs of `rounds` and of twice as many.
    pub fn each_round(
        &self,
        rounds: u32,
        spes: usize,
        source: impl Fn(u32) -> String,
    ) -> Result<f64, String> {
        Ok((self.run(&source(2 * rounds), spes)?.cycles - self.run(&source(rounds), spes)?.cycles)
            / f64::from(rounds))
    }
}
