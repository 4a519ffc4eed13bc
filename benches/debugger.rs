//! What a step costs at cycle 100 million, against the run up to there.

use cellsim_core::exec::{Launch, exec};
use cellsim_core::{Cycles, Machine, Options};
use cellsim_course::Debugger;
use cellsim_files::Text;
use cellsim_reports::{Table, duration, significant};
use cellsim_toolchain::{Includes, assemble_text};
use std::time::Instant;

const CYCLES: u64 = 100_000_000;
const SOURCE: &str = "
        il $10, 0; il $11, 0
  top:  lqd $13, 0x1000($11); a $10, $10, $13; stqd $10, 0x1010($11); ai $11, $11, 16
        andi $11, $11, 0x1f0; br top";

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let began = Instant::now();
    std::hint::black_box(work());
    began.elapsed().as_secs_f64()
}

fn main() -> cellsim_files::Result<()> {
    let launch = Launch::new(
        assemble_text(&Text::new("loop.s", SOURCE), Includes::Refused, 1 << 18)?.image.into(),
    );
    let mut table = Table::new([
        "SPEs",
        "exec",
        "continue",
        "step",
        "exec / step",
        "reverse-step",
        "exec / that",
    ]);
    for spes in [1, 8] {
        let mut options = Options::simulated(Machine::default(), spes);
        let mut debugger = Debugger::new(options.clone(), launch.clone(), Vec::new(), Vec::new());
        options.max_cycles = Some(Cycles(CYCLES));
        let whole = seconds(|| exec(&options, &launch, &[], &[]));
        let mut time = |command: &str| {
            seconds(|| debugger.command(command).expect("no quit").expect("a command"))
        };
        time(&format!("break top if $cycle >= {CYCLES}"));
        let there = time("continue");
        // The slowest of enough steps to go back past the nearest snapshots.
        let [forward, back] = ["step", "reverse-step"].map(|command| {
            (0..if command == "step" { 100 } else { 2000 })
                .map(|_| time(command))
                .fold(0.0, f64::max)
        });
        let [step, reverse] = [forward, back].map(|own| [duration(own), significant(whole / own)]);
        table.push(
            [
                [spes.to_string(), duration(whole), duration(there)].to_vec(),
                step.to_vec(),
                reverse.to_vec(),
            ]
            .concat(),
        );
    }
    print!("{table}");
    Ok(())
}
