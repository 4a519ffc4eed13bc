//! The loop that runs one thread's instructions.

use super::cpu::{Cpu, Flow, Stopped};
use super::decoded::{Code, Decoded, Path};
use super::exit::{Exit, READ, Trap};
use crate::isa::ppc::{Data, Meaning, Special, Target};
use crate::{Activity, LINE_BYTES};

/// Calls a method from a function of its own, in which its last argument is a constant.
macro_rules! apart {
    ($cpu:ident.$method:ident($decoded:ident, $constant:expr) -> $result:ty) => {{
        #[inline(never)]
        fn apart(cpu: &mut Cpu, decoded: &Decoded) -> Flow<$result> {
            cpu.$method(decoded, $constant)
        }
        apart($cpu, $decoded)
    }};
}

impl Cpu<'_> {
    /// Runs one instruction of a thread that is alone, and more while the clock is short of `until`.
    pub fn run_alone(&mut self, code: &mut Code, until: u64) -> Flow {
        self.end_pause();
        loop {
            self.fetch()?;
            let entry = self.context.registers.pc;
            let place = code.find(entry, self.memory, self.core);
            while self.context.registers.pc ^ entry < LINE_BYTES {
                for decoded in code.rest_of_line(place.beside(self.context.registers.pc)) {
                    let has_jumped = self.execute(decoded)?;
                    if self.core.clock.now() >= until {
                        return Ok(());
                    }
                    if has_jumped {
                        break;
                    }
                }
            }
        }
    }

    /// Says whether it was a branch that was taken.
    #[inline(always)]
    pub fn execute(&mut self, decoded: &Decoded) -> Flow<bool> {
        if let Meaning::Compute(compute) = decoded.meaning {
            match decoded.path {
                Path::Simple => self.issue_simple(decoded),
                _ => _ = self.issue(decoded),
            }
            self.advance();
            compute(&mut self.context.registers, decoded.word);
            return Ok(false);
        }
        match decoded.path {
            Path::Near => return self.branch(decoded, Target::Near),
            Path::Far => return apart!(self.branch(decoded, Target::Far) -> bool),
            Path::Link => return apart!(self.branch(decoded, Target::Link) -> bool),
            Path::Load1 => apart!(self.load_quickly(decoded, Data::Unsigned(1)) -> ()),
            Path::Load2 => apart!(self.load_quickly(decoded, Data::Unsigned(2)) -> ()),
            Path::Load4 => apart!(self.load_quickly(decoded, Data::Unsigned(4)) -> ()),
            Path::Load8 => apart!(self.load_quickly(decoded, Data::Unsigned(8)) -> ()),
            Path::LoadSingle => apart!(self.load_quickly(decoded, Data::Single) -> ()),
            Path::LoadDouble => apart!(self.load_quickly(decoded, Data::Float(8)) -> ()),
            Path::LoadVector => apart!(self.load_quickly(decoded, Data::Vector) -> ()),
            Path::Store1 => apart!(self.store_quickly(decoded, Data::Unsigned(1)) -> ()),
            Path::Store2 => apart!(self.store_quickly(decoded, Data::Unsigned(2)) -> ()),
            Path::Store4 => apart!(self.store_quickly(decoded, Data::Unsigned(4)) -> ()),
            Path::Store8 => apart!(self.store_quickly(decoded, Data::Unsigned(8)) -> ()),
            Path::StoreSingle => apart!(self.store_quickly(decoded, Data::Single) -> ()),
            Path::StoreDouble => apart!(self.store_quickly(decoded, Data::Float(8)) -> ()),
            Path::StoreVector => apart!(self.store_quickly(decoded, Data::Vector) -> ()),
            Path::Simple | Path::Other => return self.execute_rare(decoded),
        }?;
        Ok(false)
    }

    #[inline(never)]
    fn execute_rare(&mut self, decoded: &Decoded) -> Flow<bool> {
        match decoded.meaning {
            Meaning::Branch(target) => return self.branch(decoded, target),
            Meaning::Load(data) => self.load(decoded, data)?,
            Meaning::Store(data) => self.store(decoded, data)?,
            Meaning::Special(special) => self.special(decoded, special)?,
            Meaning::TrapIf(holds) if holds(&self.context.registers, decoded.word) => {
                return self.trap(Trap::TrapInstruction);
            }
            Meaning::TrapIf(_) | Meaning::Compute(_) => {
                self.issue(decoded);
                self.advance();
            }
        }
        Ok(false)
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
