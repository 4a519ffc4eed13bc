//! A 64-bit PowerPC program that times a loop with the time base.

use crate::bench::Bench;
use cellsim_core::exec::Image;
use cellsim_core::isa::ppc::encode;
use cellsim_core::process::{Executable, Process, Segment};
use cellsim_core::{EffAddr, LsAddr, Session};

const CODE: u32 = 0x1000_0000;
/// For each lap, its rounds and then the times of its start and its end.
const LAPS: u32 = 0x1100_0000;
const LAP_BYTES: u32 = 12;
/// The second thread sets this word when it runs.
const STARTED: u32 = LAPS + 2048;
pub(super) const DATA: u32 = 0x2000_0000;

const CLONE: u32 = 120;
const EXIT_GROUP: u32 = 234;
/// Shares all that a thread does.
const AS_THREAD: u32 = 0x5_0f00;

// The first operands of `bc`.
const IF_EQUAL: [i64; 2] = [12, 2];
const UNLESS_EQUAL: [i64; 2] = [4, 2];
const COUNT_DOWN: [i64; 2] = [16, 0];

/// An instruction that does not exist is a word of zeros, and so a fault.
#[derive(Default)]
pub(super) struct Program(Vec<u32>);

impl Program {
    pub fn word(&mut self, word: Option<u32>) -> &mut Program {
        self.0.push(word.unwrap_or(0));
        self
    }

    pub fn op(&mut self, mnemonic: &str, operands: &[i64]) -> &mut Program {
        self.word(encode(mnemonic, operands))
    }

    pub fn set(&mut self, register: i64, value: u32) -> &mut Program {
        self.op("lis", &[register, (value >> 16).into()]);
        self.op("ori", &[register, register, (value & 0xffff).into()])
    }

    fn here(&self) -> i64 {
        4 * self.0.len() as i64
    }

    fn back(&mut self, [options, bit]: [i64; 2], target: i64) -> &mut Program {
        self.op("bc", &[options, bit, target - self.here()])
    }

    /// A loop that starts a cache line and is closed by `bdnz`.
    fn repeat(&mut self, round: impl Fn(&mut Program)) {
        while self.here() % 128 != 0 {
            self.op("nop", &[]);
        }
        let top = self.here();
        round(self);
        self.back(COUNT_DOWN, top);
    }

    /// Starts a thread that never ends its loop, and waits until it runs.
    pub fn start_thread(&mut self, prepare: impl Fn(&mut Program), round: impl Fn(&mut Program)) {
        self.set(0, CLONE).set(3, AS_THREAD).set(4, STARTED + 1024).op("sc", &[]);
        self.set(2, STARTED).op("cmpwi", &[0, 3, 0]);
        let (branch, from) = (self.0.len(), self.here());
        self.word(None).op("stw", &[2, 0, 2]).op("li", &[0, -1]).op("mtctr", &[0]);
        prepare(self);
        self.repeat(round);
        let (wait, [options, bit]) = (self.here(), UNLESS_EQUAL);
        self.0[branch] = encode("bc", &[options, bit, wait - from]).unwrap_or(0);
        self.op("lwz", &[0, 0, 2]).op("cmpwi", &[0, 0, 0]).back(IF_EQUAL, wait);
    }

    /// Runs the loop once for each number of rounds, and exits. It may not change r2.
    pub fn time_laps(
        &mut self,
        laps: &[u32],
        prepare: impl Fn(&mut Program),
        round: impl Fn(&mut Program),
    ) {
        self.set(2, LAPS);
        for (lap, rounds) in (0..).zip(laps) {
            self.set(0, *rounds).op("stw", &[0, (lap * LAP_BYTES).into(), 2]);
        }
        let top = self.here();
        prepare(self);
        self.op("lwz", &[0, 0, 2]).op("mtctr", &[0]).op("mftb", &[0]).op("stw", &[0, 4, 2]);
        self.repeat(round);
        self.op("mftb", &[0]).op("stw", &[0, 8, 2]).op("lwzu", &[0, LAP_BYTES.into(), 2]);
        self.op("cmpwi", &[0, 0, 0]).back(UNLESS_EQUAL, top);
        self.set(0, EXIT_GROUP).set(3, 0).op("sc", &[]);
    }

    /// The cycles of each lap.
    pub fn run(&self, bench: &Bench, data: Vec<u8>, laps: usize) -> Result<Vec<f64>, String> {
        let mut image = Image::default();
        (image.name, image.entry) = ("the measuring program".into(), LsAddr(CODE));
        let mut executable = Executable::new(image.into(), true);
        let code = self.0.iter().flat_map(|word| word.to_be_bytes()).collect();
        let segments = [(CODE, code), (LAPS, vec![0; 4096]), (DATA, data)];
        executable.segments =
            segments.map(|(address, bytes)| Segment::new(EffAddr(address.into()), bytes)).into();
        let session = Session::of_process(&bench.options(1), &Process::new(executable.into()));
        let run = session.map_err(|fault| fault.message)?.finish();
        run.outcome.result.map_err(|fault| fault.message)?;
        let words = run.memory.read_words(EffAddr(LAPS.into()), 3 * laps);
        Ok(words.chunks(3).map(|lap| lap[2].wrapping_sub(lap[1]).into()).collect())
    }
}
