//! The PPE's rows, as PowerPC programs.

#[cfg(test)]
mod in_rust;
mod program;

use crate::Modelled;
use crate::bench::Bench;
use program::Program;

/// The registers that chains may take, from r3 on.
pub(crate) const MOST_CHAINS: u32 = 22;
/// Holds 1, as the other operand of each instruction.
const ONE: i64 = 30;
/// Holds the address of the data.
const POINTER: i64 = 31;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    /// An instruction that reads what it writes, in a register that starts with so many bits.
    Instruction(String, u32),
    CompareAndBranch,
    StoreThenLoad,
    /// `stmw` and then `lmw`, of so many words.
    MoveWords(u32),
    /// A load that gives the next address, in a ring of so many KB.
    Chase(u32),
    /// A load of the next quadword in a buffer of so many KB. Those of a round are added in pairs.
    Sum(u32),
}

impl Step {
    /// `None` unless the mnemonic can form a chain.
    pub fn of(mnemonic: &str, bits: u32) -> Option<Step> {
        let touches_memory = mnemonic.starts_with('l') || mnemonic.starts_with("st");
        let is_control = mnemonic.starts_with(['b', 't']);
        chained(mnemonic, 3).filter(|_| !touches_memory && !is_control)?;
        Some(Step::Instruction(mnemonic.into(), bits))
    }
}

/// The instruction with as many operands as it takes.
fn chained(mnemonic: &str, register: i64) -> Option<u32> {
    let operands = [register, register, ONE, ONE, ONE];
    (0..=5).find_map(|count| cellsim_core::isa::ppc::encode(mnemonic, &operands[..count]))
}

/// What the other hardware thread does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sibling {
    Idle,
    /// A loop of eight independent `addi`.
    Adding,
    Alike,
}

/// A loop of `steps` operations that form `chains` independent chains.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Kernel {
    pub step: Step,
    pub steps: u32,
    pub chains: u32,
    pub sibling: Sibling,
}

/// What a row reports of a kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Figure {
    /// Cycles.
    EachRound,
    EachStep,
    /// Billions of operations or bytes a second, where a round counts as so many.
    Rate {
        operations: u32,
    },
}

impl Kernel {
    pub fn alone(step: Step, steps: u32, chains: u32) -> Kernel {
        Kernel { step, steps, chains, sibling: Sibling::Idle }
    }

    /// Its data, and the rounds that go through them once.
    fn data(&self) -> (Vec<u8>, u32) {
        match self.step {
            Step::Chase(kib) => {
                let lines = 8 * kib.max(1);
                let mut ring = vec![0; 128 * lines as usize];
                for (next, line) in (1..).zip(ring.chunks_mut(128)) {
                    line[..4]
                        .copy_from_slice(&(program::DATA + 128 * (next % lines)).to_be_bytes());
                }
                (ring, lines.max(200))
            }
            Step::Sum(kib) => {
                let rounds = (64 * kib / self.steps.max(1)).max(16);
                (vec![0; (16 * self.steps * rounds) as usize], rounds)
            }
            _ => (vec![0; 128], 200),
        }
    }

    fn prepare(&self, program: &mut Program) {
        program.op("li", &[ONE, 1]).set(POINTER, program::DATA);
        for chain in 3..3 + i64::from(self.chains.max(self.steps).min(MOST_CHAINS)) {
            match self.step {
                Step::Instruction(_, bits) => {
                    let shift = i64::from(bits.clamp(1, 64)) - 1;
                    program.op("rldicr", &[chain, ONE, shift, 63])
                }
                Step::Sum(_) => program.op("li", &[chain, 16 * (chain - 3)]),
                _ => program.op("or", &[chain, POINTER, POINTER]),
            };
        }
    }

    fn round(&self, program: &mut Program) {
        if let Step::Sum(_) = self.step {
            return self.sum(program);
        }
        for chain in (3..3 + i64::from(self.chains)).cycle().take(self.steps as usize) {
            match self.step {
                Step::Instruction(ref mnemonic, _) => program.word(chained(mnemonic, chain)),
                Step::CompareAndBranch => program.op("cmpwi", &[0, chain, 0]).op("bc", &[12, 2, 4]),
                Step::StoreThenLoad => {
                    program.op("std", &[chain, 0, POINTER]).op("ld", &[chain, 0, POINTER])
                }
                Step::MoveWords(words) => {
                    let operands = [32 - i64::from(words.clamp(1, 28)), 0, 3];
                    program.op("stmw", &operands).op("lmw", &operands)
                }
                Step::Chase(_) | Step::Sum(_) => program.op("lwz", &[chain, 0, chain]),
            };
        }
    }

    fn sum(&self, program: &mut Program) {
        let count = i64::from(self.steps.min(MOST_CHAINS));
        (0..count).for_each(|n| _ = program.op("lvx", &[1 + n, POINTER, 3 + n]));
        program.op("addi", &[POINTER, POINTER, 16 * count]);
        for apart in [1, 2, 4, 8, 16] {
            for n in (1..=count - apart).step_by(2 * apart as usize) {
                program.op("vaddfp", &[n, n, n + apart]);
            }
        }
        program.op("vaddfp", &[0, 0, 1]);
    }

    /// The cycles of one round, from a lap of all the rounds and one of half as many.
    fn time(&self, bench: &Bench) -> Modelled {
        let (data, rounds) = self.data();
        let adding = Kernel::alone(Step::Instruction("addi".into(), 1), 8, 8);
        let mut program = Program::default();
        match self.sibling {
            Sibling::Idle => {}
            Sibling::Adding => {
                program.start_thread(|own| adding.prepare(own), |own| adding.round(own))
            }
            Sibling::Alike => program.start_thread(|own| self.prepare(own), |own| self.round(own)),
        }
        // The first laps warm the predictor and the caches.
        let laps = [16, 16, rounds, rounds, rounds / 2];
        program.time_laps(&laps, |own| self.prepare(own), |own| self.round(own));
        let cycles = program.run(bench, data, laps.len())?;
        Ok((cycles[3] - cycles[4]) / f64::from(rounds - rounds / 2))
    }

    pub fn measure(&self, bench: &Bench, figure: Figure) -> Modelled {
        let round = self.time(bench)?;
        let threads = if self.sibling == Sibling::Alike { 2 } else { 1 };
        Ok(match figure {
            Figure::EachRound => round,
            Figure::EachStep => round / f64::from(self.steps),
            Figure::Rate { operations } => {
                f64::from(threads * operations) * bench.machine.clock.core_ghz / round
            }
        })
    }
}
