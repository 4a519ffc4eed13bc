//! What a caller may choose, and what each level of optimisation means.

use cellsim_core::{Machine, config};
use std::collections::HashMap;

/// How hard to optimise, as GCC's `-O` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// Not at all: statements run in order, and every variable lives in memory.
    O0,
    /// With scheduling and branch hints, but without making loops larger.
    O1,
    /// Small loops are also unrolled and pipelined.
    O2,
    /// So are large ones.
    O3,
    /// For size.
    Os,
}

impl Level {
    /// The arguments that make Clang's optimiser suit the SPU, and this back end.
    pub fn clang_arguments(self) -> Vec<&'static str> {
        let level = match self {
            Level::O0 => return vec!["-O0"],
            Level::O1 => "-O1",
            Level::O2 => "-O2",
            Level::O3 => "-O3",
            Level::Os => "-Os",
        };
        let tuning = [
            // It would turn a vector's load into a scalar's, which does not ignore the low address bits.
            "-disable-vector-combine",
            // The back end knows the pipes, so it does all unrolling but the complete kind.
            "-unroll-runtime=false",
            "-unroll-allow-partial=false",
            "-unroll-full-max-count=32",
            // Most calls that it sees are single instructions.
            "-inline-call-penalty=0",
        ];
        // A local store is small, so less is inlined than on a desktop, unless it says `inline`.
        let inlining = match self {
            Level::O3 => ["-inlinedefault-threshold=150", "-inlinehint-threshold=3000"],
            Level::Os => ["-inlinedefault-threshold=25", "-inlinehint-threshold=50"],
            _ => ["-inlinedefault-threshold=75", "-inlinehint-threshold=2000"],
        };
        // It overrates intrinsics, and a short loop that is gone lets the one around it be pipelined.
        let unrolling = (self == Level::O3).then_some("-unroll-threshold=500");
        let tuning = tuning
            .into_iter()
            .chain(inlining)
            .chain(unrolling)
            .flat_map(|option| ["-mllvm", option]);
        [level, "-fno-vectorize", "-fno-slp-vectorize"].into_iter().chain(tuning).collect()
    }
}

/// How to compile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How hard to optimise.
    pub level: Level,
    /// The machine whose latencies the code is scheduled for. It runs rightly on any.
    pub machine: Machine,
    /// No line table names a file in this folder. Empty for none.
    pub system_folder: String,
    /// The text of source files, by path, whose lines are to stand beside the assembly.
    pub sources: HashMap<String, String>,
    /// Registers from 80 up that the code must leave alone.
    pub fixed_registers: Vec<u32>,
}

impl Options {
    /// For the default machine.
    pub fn new(level: Level) -> Options {
        Options {
            level,
            machine: Machine::default(),
            system_folder: String::new(),
            sources: HashMap::new(),
            fixed_registers: Vec::new(),
        }
    }
}

pub(crate) struct Tuning {
    pub optimises: bool,
    pub hints_branches: bool,
    /// The most instructions that unrolling or pipelining may make of one loop.
    pub loop_instructions: usize,
    /// The most that they may add to one function.
    pub function_growth: usize,
    /// The longest unaligned copy that is made without a call.
    pub inline_block_bytes: u32,
    pub pipeline: config::Pipeline,
}

impl Tuning {
    pub fn of(options: &Options) -> Tuning {
        let (loop_instructions, function_growth, inline_block_bytes) = match options.level {
            Level::O0 | Level::Os => (0, 0, 16),
            Level::O1 => (0, 0, 48),
            Level::O2 => (160, 400, 48),
            Level::O3 => (400, 600, 64),
        };
        Tuning {
            optimises: options.level != Level::O0,
            hints_branches: !matches!(options.level, Level::O0 | Level::Os),
            loop_instructions,
            function_growth,
            inline_block_bytes,
            pipeline: options.machine.pipeline.clone(),
        }
    }
}
