//! The loop that runs one thread's instructions.

use super::cpu::{Cpu, Flow, Stopped};
use super::decoded::{Code, Decoded};
use super::exit::{EXECUTE, Exit, READ, Trap};
use crate::isa::ppc::{Data, Meaning, Special};
use crate::{Activity, LINE_BYTES};

impl Cpu<'_> {
    /// Runs one instruction, and more while the clock is short of `until`.
    pub fn run(&mut self, code: &mut Code, until: u64) -> Flow {
        self.end_pause();
        loop {
            self.fetch()?;
            let entry = self.context.registers.pc;
            let line = code.line(entry, self.memory, self.core.is_64_bit);
            let mut pc = entry;
            while pc ^ entry < LINE_BYTES {
                self.execute(line.at(pc))?;
                if self.core.clock.now() >= until {
                    return Ok(());
                }
                pc = self.context.registers.pc;
            }
        }
    }

    #[inline(always)]
    fn execute(&mut self, decoded: &Decoded) -> Flow {
        // The commonest sizes get code of their own.
        match decoded.meaning {
            Meaning::Compute(compute) => {
                self.issue(decoded);
                compute(&mut self.context.registers, decoded.word);
                self.advance();
                Ok(())
            }
            Meaning::Branch(target) => self.branch(decoded, target),
            Meaning::Load(Data::Unsigned(1)) => self.load_integer::<1>(decoded),
            Meaning::Load(Data::Unsigned(4)) => self.load_integer::<4>(decoded),
            Meaning::Load(Data::Unsigned(8)) => self.load_integer::<8>(decoded),
            Meaning::Load(data) => self.load_any(decoded, data),
            Meaning::Store(Data::Unsigned(1)) => self.store_integer::<1>(decoded),
            Meaning::Store(Data::Unsigned(4)) => self.store_integer::<4>(decoded),
            Meaning::Store(Data::Unsigned(8)) => self.store_integer::<8>(decoded),
            Meaning::Store(data) => self.store_any(decoded, data),
            Meaning::TrapIf(holds) if holds(&self.context.registers, decoded.word) => {
                self.trap(Trap::TrapInstruction)
            }
            Meaning::TrapIf(_) => {
                self.issue(decoded);
                self.advance();
                Ok(())
            }
            Meaning::Special(special) => self.special(decoded, special),
        }
    }

    #[inline(never)]
    fn load_integer<const BYTES: u8>(&mut self, decoded: &Decoded) -> Flow {
        self.load(decoded, Data::Unsigned(BYTES))
    }

    #[inline(never)]
    fn load_any(&mut self, decoded: &Decoded, data: Data) -> Flow {
        self.load(decoded, data)
    }

    #[inline(never)]
    fn store_integer<const BYTES: u8>(&mut self, decoded: &Decoded) -> Flow {
        self.store(decoded, Data::Unsigned(BYTES))
    }

    #[inline(never)]
    fn store_any(&mut self, decoded: &Decoded, data: Data) -> Flow {
        self.store(decoded, data)
    }

    #[inline(never)]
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

    /// Works out when the thread could next issue, after the instruction at `last`, and says
    /// whether it keeps its turn. The threads take turns by aligned pairs of instructions, and share
    /// the issue stage, so a short wait inside a pair holds up both.
    #[inline]
    pub fn look_ahead(&mut self, code: &mut Code, last: u32) -> bool {
        let pc = self.context.registers.pc;
        let mut wants = 0;
        if self.allows(pc.into(), EXECUTE) && self.try_fetch() {
            let next = code.line(pc, self.memory, self.core.is_64_bit).at(pc);
            wants = match next.meaning {
                Meaning::Load(_) | Meaning::Store(_) => self.access_ready(next),
                Meaning::Branch(_) => {
                    let fetched = self.thread.predictor.next_branch_fetched();
                    self.thread.sources_ready(&next.needs, 0).max(fetched)
                }
                _ => self.thread.sources_ready(&next.needs, 0),
            };
        }
        let (now, config) = (self.core.clock.now(), &self.core.config);
        wants = wants.max(self.thread.paused.0 + 1);
        let keeps_turn = last.is_multiple_of(8)
            && pc == last + 4
            && wants <= now + 1 + u64::from(config.shared_stall_cycles);
        let yields = self.context.has_low_priority
            && self.sibling.as_ref().is_some_and(|sibling| !sibling.has_low_priority);
        if yields && !keeps_turn {
            self.thread.pause(Activity::Nop, now + u64::from(config.low_priority_cycles));
        }
        self.thread.wants = wants.max(self.thread.paused.0 + 1);
        keeps_turn
    }
}
