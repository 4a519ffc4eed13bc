//! The processor as the operating system sees it.

use super::context::Context;
use super::cpu::Cpu;
use super::exit::{DataAccess, Exit, PAGES};
use super::hardware::{Core, HardwareThread};
use super::lines::Code;
use crate::check::footprint::Recorder;
use crate::isa::ppc::Meaning;
use crate::{Activity, Cycle, EffAddr, LINE_BYTES, Machine, MainMemory, Work};
use std::ops::Range;

#[derive(Clone)]
pub(crate) struct Processor {
    /// What each hardware thread runs.
    pub slots: [Option<Context>; 2],
    /// The protection of each page of the 4 GiB. Other bits are the operating system's.
    pub pages: Box<[u8]>,
    pub recorder: Option<Recorder>,
    /// After a step, what that instruction touched.
    pub last_access: Option<DataAccess>,
    core: Box<Core>,
    threads: Box<[HardwareThread; 2]>,
    /// The slot whose fetch has missed.
    fetching: Option<usize>,
}

impl Processor {
    pub fn new(machine: &Machine, is_64_bit: bool) -> Processor {
        Processor {
            slots: [None, None],
            pages: vec![0; PAGES].into(),
            recorder: None,
            last_access: None,
            core: Box::new(Core::new(machine, is_64_bit)),
            threads: Box::new([(); 2].map(|()| HardwareThread::new(&machine.ppe))),
            fetching: None,
        }
    }

    pub fn now(&self) -> Cycle {
        Cycle(self.core.clock.now())
    }

    pub fn total(&self) -> Work {
        self.core.clock.total()
    }

    /// The slot of the next instruction.
    #[inline]
    pub fn next_slot(&self) -> Option<usize> {
        match &self.slots {
            [Some(_), Some(_)] => {
                let (latest, other) = (self.core.turn.latest, 1 - self.core.turn.latest);
                let stays = self.core.stays_with(&self.threads[latest], &self.threads[other]);
                Some(if stays { latest } else { other })
            }
            [first, second] => first.as_ref().map(|_| 0).or(second.as_ref().map(|_| 1)),
        }
    }

    /// Does what steps would, while the clock is short of `until`. Without a thread it does nothing.
    pub fn run(&mut self, code: &mut Code, memory: &MainMemory, until: Cycle) -> Exit {
        while self.now() < until {
            let Some(slot) = self.next_slot() else { break };
            match self.run_slot(code, memory, slot, until.0) {
                Exit::Due => {}
                exit => return exit,
            }
        }
        Exit::Due
    }

    /// Runs the next instruction.
    pub fn step(&mut self, code: &mut Code, memory: &MainMemory) -> Exit {
        self.next_slot().map_or(Exit::Due, |slot| self.run_slot(code, memory, slot, 0))
    }

    #[inline(always)]
    fn cpu<'a>(&'a mut self, memory: &'a MainMemory, slot: usize) -> Option<Cpu<'a>> {
        let [first, second] = &mut self.slots;
        let (own, other) = if slot == 0 { (first, second) } else { (second, first) };
        let [thread, other_thread] = self.threads.get_disjoint_mut([slot, slot ^ 1]).ok()?;
        Some(Cpu {
            slot,
            context: own.as_mut()?,
            sibling: other.as_mut(),
            thread,
            other_thread,
            core: &mut self.core,
            pages: self.pages.first_chunk()?,
            memory,
            recorder: self.recorder.as_mut(),
            until: 0,
            last_access: None,
            exit: Exit::Due,
            is_fetching: false,
            stale: None,
        })
    }

    /// Starts with the thread in `slot`.
    fn run_slot(&mut self, code: &mut Code, memory: &MainMemory, slot: usize, until: u64) -> Exit {
        code.limit_size();
        self.core.turn_to(slot);
        let Some(mut cpu) = self.cpu(memory, slot) else { return Exit::Due };
        cpu.until = until;
        if cpu.sibling.is_some() {
            let _ = cpu.run_both(code);
        } else {
            let issued = cpu.core.clock.instructions();
            let _ = cpu.run_alone(code);
            cpu.context.instructions += cpu.core.clock.instructions() - issued;
            cpu.core.turn.is_kept = false;
        }
        if let Some(address) = cpu.stale {
            code.forget(address..address + 1);
        }
        let Cpu { slot, exit, last_access, is_fetching, .. } = cpu;
        (self.last_access, self.fetching) = (last_access, is_fetching.then_some(slot));
        exit
    }

    /// Stops the whole core, and ends the present cycle's issue.
    pub fn stall_until(&mut self, cause: Activity, cycle: Cycle) {
        self.core.clock.stall_until(cause, cycle.0);
        self.core.clock.close();
    }

    /// Answers [`Exit::Miss`].
    pub fn line_arrives(&mut self, line: EffAddr, at: Cycle) {
        // The miss left a cycle before its instruction could issue.
        let (address, caches) = (line.0 as u32, &mut self.core.caches);
        caches.fill_l2(address, at.0 + 1, false);
        if let Some(slot) = self.fetching.take() {
            caches.fill_instructions(address);
            self.threads[slot].fetched_line = address / LINE_BYTES;
            self.threads[slot].pause(Activity::CacheMiss, at.0);
        }
    }

    /// DMA has written these bytes, so their lines and reservations are lost.
    pub fn invalidate(&mut self, bytes: Range<u32>) {
        let lines = bytes.start & !(LINE_BYTES - 1)..bytes.end;
        for context in self.slots.iter_mut().flatten() {
            context.reservation.take_if(|line| lines.contains(line));
        }
        self.core.caches.invalidate(bytes);
    }

    /// Answers [`Exit::Device`]: runs its instruction, which reads `loaded` or stores nothing.
    pub fn complete_device_access(
        &mut self,
        code: &mut Code,
        memory: &MainMemory,
        slot: usize,
        loaded: u128,
    ) {
        let Some(mut cpu) = self.cpu(memory, slot) else { return };
        let pc = cpu.context.registers.pc;
        let place = code.find(pc, memory, cpu.core);
        let decoded = &code.at(place).decoded;
        match decoded.meaning {
            Meaning::Load(data) => cpu.finish_device_access(decoded, data, Some(loaded)),
            Meaning::Store(data) => cpu.finish_device_access(decoded, data, None),
            _ => return,
        }
        cpu.context.instructions += 1;
        cpu.core.turn.is_kept = false;
        self.last_access = cpu.last_access;
    }
}
