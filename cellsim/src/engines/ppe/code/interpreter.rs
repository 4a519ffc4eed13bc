//! The loop that runs a thread which has the core to itself.

use super::cpu::{Cpu, Flow};
use super::lines::Code;
use crate::LINE_BYTES;

impl Cpu<'_> {
    /// Runs one instruction, and more while the clock is short of `until`.
    pub fn run_alone(&mut self, code: &mut Code) -> Flow {
        self.end_pause();
        loop {
            self.fetch()?;
            let entry = self.context.registers.pc;
            let line = code.line(entry, self.memory, self.core);
            let mut pc = entry;
            while pc ^ entry < LINE_BYTES {
                let index = pc as usize / 4 % line.len();
                line[index].run(self, &line[index + 1..])?;
                if self.core.clock.now() >= self.until {
                    return Ok(());
                }
                pc = self.context.registers.pc;
            }
        }
    }
}
