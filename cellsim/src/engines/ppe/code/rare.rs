//! The instructions that have no handler to themselves.

use super::cpu::{Cpu, Flow, Stopped};
use super::decoded::Decoded;
use super::exit::{Exit, READ, Trap};
use crate::Activity;
use crate::isa::ppc::{Meaning, Special};

impl Cpu<'_> {
    /// An access, a trap, or something special.
    pub fn execute(&mut self, decoded: &Decoded) -> Flow {
        match decoded.meaning {
            Meaning::Load(data) => self.load(decoded, data),
            Meaning::Store(data) => self.store(decoded, data),
            Meaning::Special(special) => self.special(decoded, special),
            Meaning::TrapIf(holds) if holds(&self.context.registers, decoded.word) => {
                self.trap(Trap::TrapInstruction)
            }
            _ => {
                self.issue(decoded);
                self.advance();
                Ok(())
            }
        }
    }

    fn special(&mut self, decoded: &Decoded, special: Special) -> Flow {
        let (w, address) = (decoded.word, self.address(decoded));
        match special {
            Special::Illegal => return self.trap(Trap::Illegal(w.bits)),
            Special::Privileged => return self.trap(Trap::Privileged(w.bits)),
            Special::Prefetch => self.prefetch(decoded)?,
            Special::FlushLine | Special::ForgetCode if !self.allows(address, READ) => {
                self.issue(decoded);
                self.advance();
                return Ok(());
            }
            _ => {}
        }
        let cycle = self.issue(decoded);
        self.advance();
        match special {
            Special::SystemCall => {
                self.context.reservation = None;
                return self.stop(Exit::SystemCall(self.slot));
            }
            Special::TimeBase(shift) => {
                let ticks = (cycle as f64 / self.core.timebase_cycles) as u64;
                self.context.registers.gpr[w.rt()] = ticks >> shift;
            }
            Special::Version => self.context.registers.gpr[w.rt()] = self.core.version.into(),
            Special::FlushLine => self.core.caches.invalidate(address as u32..address as u32 + 1),
            Special::ForgetCode => {
                self.stale = Some(address as u32);
                return Err(Stopped);
            }
            Special::Priority(is_low) => self.context.has_low_priority = is_low,
            Special::Delay(cycles) => self.pause(Activity::Nop, cycle + u64::from(cycles)),
            Special::Illegal | Special::Privileged | Special::Prefetch => {}
        }
        Ok(())
    }
}
