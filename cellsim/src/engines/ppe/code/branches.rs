//! Branches: where they go, and whether fetch foresaw it.

use super::cpu::{Cpu, Flow};
use super::decoded::Decoded;
use super::exit::EXECUTE;
use crate::Activity;
use crate::engines::ppe::issue::Unit;
use crate::isa::ppc::{Target, Word, resource};

/// The options of a branch that neither tests nor counts.
const ALWAYS: usize = 0b10100;

impl Cpu<'_> {
    /// Says whether it was taken.
    #[inline(always)]
    pub fn branch(&mut self, decoded: &Decoded, w: Word, target: Target) -> Flow<bool> {
        let registers = &mut self.context.registers;
        let (pc, count) = (registers.pc, registers.ctr);
        let from = if w.bits & 2 == 0 { pc } else { 0 };
        // A distance that wraps round ends where nothing may be run.
        let to = !3
            & match target {
                Target::Far => from.wrapping_add_signed((w.bits << 6) as i32 >> 6 & !3).into(),
                Target::Near => from.wrapping_add(w.signed() as u32 & !3).into(),
                Target::Link => w.cut(registers.lr),
                Target::Count => w.cut(count),
            };
        let is_certain = target == Target::Far || w.rt() & ALWAYS == ALWAYS;
        let taken = is_certain || registers.takes_branch(w);
        if taken && to > u32::MAX.into() {
            registers.ctr = count;
            return self.deny(to, EXECUTE);
        }
        let (to, predictor) = (to as u32, &self.thread.predictor);
        let [.., condition, counter] = decoded.needs.sources;
        let ready = match target {
            Target::Far => 0,
            Target::Count => self.thread.sources_ready(&decoded.needs, 0),
            Target::Near | Target::Link => self.thread.two_ready([condition, counter]),
        };
        let cycle = self.core.clock.issue(Unit::Branch, ready.max(predictor.next_branch_fetched()));
        let predicted = is_certain || predictor.predict(pc / 4, taken);
        predictor.fetch_after(cycle, predicted);
        let mut was_foreseen = predicted == taken;
        if w.last_bit() {
            self.link(decoded, cycle, taken && to != pc + 4);
        } else if taken && target == Target::Link {
            was_foreseen &= self.thread.links.pop_back() == Some(to);
            self.context.leave_calls();
        }
        if !was_foreseen {
            let cost = u64::from(self.core.config.branch_miss_cycles);
            self.pause(Activity::BranchMiss, cycle + cost - 1);
        }
        self.context.registers.pc = if taken { to } else { pc + 4 };
        Ok(taken)
    }

    /// A branch to the next instruction only finds its own address, and is no call.
    #[inline(never)]
    fn link(&mut self, decoded: &Decoded, cycle: u64, is_call: bool) {
        let next = self.context.registers.pc + 4;
        self.context.registers.lr = next.into();
        self.thread.set_ready(resource::LR, cycle + u64::from(self.core.config.integer_cycles));
        if is_call {
            self.context.enter_call(decoded.has_line);
            self.thread.links.push_back(next);
            if self.thread.links.len() > self.core.config.link_stack_entries as usize {
                self.thread.links.pop_front();
            }
        }
    }
}
