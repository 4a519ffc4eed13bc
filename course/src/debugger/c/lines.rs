//! Where lines and functions start, and moves from one to the next.

use crate::debugger::cores::has_ended;
use crate::debugger::powerpc::Branch;
use crate::debugger::state::{Answer, State};
use crate::debugger::traps::{Cause, Site, Target, Trap, Trigger};
use cellsim_core::exec::SourceLine;
use cellsim_core::{LsAddr, Status};
use cellsim_files::excerpt;
use cellsim_toolchain::dwarf::Function;
use std::collections::HashSet;

/// Optimised code for the PPE does without it.
const PPE_FRAME_POINTER: u16 = 31;

/// Which lines end a step.
#[derive(Clone, Copy, PartialEq)]
pub enum Stride {
    /// Any other, in this function or one that it calls.
    Into,
    /// Any other in this function.
    Over,
    /// One whose code comes later in this function.
    Onward,
}

impl State {
    /// A branch as the program has it, unless it is a call.
    fn jump_at(&self, address: LsAddr) -> Option<Branch> {
        let section = self.image.section_at(address)?;
        let word = section.bytes[(address.0 - section.address.0) as usize..].first_chunk()?;
        self.branch(u32::from_be_bytes(*word)).filter(|own| !own.is_call)
    }

    /// Whether a function's code follows its lines, and its variables are in its frame.
    pub(super) fn is_unoptimised(&self, function: &Function) -> bool {
        match self.is_ppe() {
            true => function.frame_base.register() == Some(PPE_FRAME_POINTER),
            false => !function.frame_base.is_empty(),
        }
    }

    fn lines_of(&self, function: &Function) -> &[SourceLine] {
        let index = |address| self.image.lines.partition_point(|line| line.address.0 < address);
        &self.image.lines[index(function.code.start)..index(function.code.end)]
    }

    /// Where a function has its frame and its parameters. Without a mark, that is its second line.
    fn body(&self, function: &Function) -> LsAddr {
        let second_line = || {
            let lines = self.lines_of(function);
            let mut straight = lines.iter().take_while(|line| self.jump_at(line.address).is_none());
            straight.find(|line| line.written != lines[0].written).map(|line| line.address.0)
        };
        let has_frame = self.is_ppe() || self.is_unoptimised(function);
        let end = function.prologue_end.or_else(second_line).filter(|_| has_frame);
        LsAddr(end.unwrap_or(function.code.start))
    }

    fn starts_line(&self, address: LsAddr) -> bool {
        let place = self.source_of(address);
        place.is_some() && place != self.source_of(LsAddr(address.0.wrapping_sub(4)))
    }

    /// Where to stop so as to see each run of the chosen instructions once. Optimised code mixes
    /// lines and copies them, so there it is the first in each stretch without a branch.
    fn starts(&self, is_chosen: impl Fn(&SourceLine) -> bool) -> Vec<LsAddr> {
        let target = |line: &SourceLine| {
            Some(line.address.0.wrapping_add_signed(self.jump_at(line.address)?.distance?))
        };
        let targets: HashSet<u32> = self.image.lines.iter().filter_map(target).collect();
        let (mut starts, mut has_start, mut covered_to) = (Vec::new(), false, 0);
        for line in &self.image.lines {
            has_start &= !targets.contains(&line.address.0);
            if !has_start && line.address.0 >= covered_to && is_chosen(line) {
                let function = self.info.function_at(line.address.0);
                let plain = function.filter(|own| self.is_unoptimised(own));
                // A PowerPC function of 64 bits may be entered past its first instructions.
                let framed = plain.or(function.filter(|_| self.is_ppe()));
                starts.push(framed.map_or(line.address, |own| self.body(own).max(line.address)));
                (has_start, covered_to) = (true, plain.map_or(0, |own| own.code.end));
            }
            has_start &= self.jump_at(line.address).is_none();
        }
        starts.sort();
        starts.dedup();
        starts
    }

    /// The starts of a line or, if it has no code, of the next one that has.
    pub fn line_starts(
        &self,
        is_file: impl Fn(&str) -> bool,
        file: &str,
        line: usize,
    ) -> Result<Vec<LsAddr>, String> {
        let number = |own: &SourceLine| {
            own.written.as_ref().filter(|place| is_file(&place.file.name)).map(|place| place.line)
        };
        let next = self.image.lines.iter().filter_map(number).filter(|own| *own >= line).min();
        let next = next.ok_or_else(|| {
            format!(
                "{} has no code from line {line} on, or is no file of the program",
                excerpt(file)
            )
        })?;
        Ok(self.starts(|own| number(own) == Some(next)))
    }

    /// The bodies of the functions of that name, and of their inlined copies.
    pub fn function_starts(&self, name: &str) -> Option<Vec<LsAddr>> {
        let name = name.rsplit("::").next()?;
        let named: Vec<_> = self.info.functions.iter().filter(|own| own.name == name).collect();
        let inlined_line = |line: &SourceLine| {
            let is_copy = line.function.as_deref() == Some(name)
                && self.info.function_at(line.address.0).is_some_and(|own| own.name != name);
            line.written.as_ref().filter(|_| is_copy).map(|place| place.line)
        };
        let first = self.image.lines.iter().filter_map(inlined_line).min();
        let mut starts = self.starts(|line| first.is_some() && inlined_line(line) == first);
        let whole = named.iter().filter(|own| !self.lines_of(own).is_empty());
        starts.extend(whole.map(|own| self.body(own)));
        starts.sort();
        Some(starts).filter(|starts| !starts.is_empty())
    }

    /// Where a call of any function with lines is first shown, be it in C or in assembly.
    fn bodies(&self) -> impl Iterator<Item = LsAddr> {
        let functions = self.info.functions.iter().filter(|own| !self.lines_of(own).is_empty());
        let labels = self.image.symbols.iter().map(|symbol| symbol.address).filter(|address| {
            self.image.line_at(*address).is_some() && self.info.function_at(address.0).is_none()
        });
        functions.map(|own| self.body(own)).chain(labels)
    }

    fn line_target(&self, stride: Stride) -> Target {
        let frames = self.frames();
        let (here, own) = (frames[0], self.own_frame(&frames));
        let mut places = Vec::new();
        if let Some(present) = self.source_of(here.pc) {
            let function = self.info.function_at(here.pc.0);
            let ends_step = |line: &&SourceLine| {
                line.written.as_ref() != Some(present)
                    && (stride != Stride::Onward || line.address > here.pc)
            };
            let lines = function.map_or(&self.image.lines[..], |own| self.lines_of(own));
            places.extend(lines.iter().filter(ends_step).map(|line| (line.address, here.depth)));
        }
        let caller = own.and_then(|own| frames.get(own.max(1)));
        places.extend(caller.map(|call| (LsAddr(call.pc.0 + 4), call.depth)));
        if stride == Stride::Into || own.is_none() {
            places.extend(self.bodies().map(|body| (body, u64::MAX)));
        }
        Target::Places(self.focus, places)
    }

    /// Goes on by `count` lines. A return into the middle of a line, or into a library, is no end.
    pub fn step_lines(&mut self, stride: Stride, count: u64) -> Answer {
        let (mut stop, mut done) = (Some((self.focus, Cause::Target)), 0);
        while done < count && matches!(stop, Some((_, Cause::Target))) {
            let before = self.frames()[0];
            stop = self.timeline.forward(self.line_target(stride), &self.traps, self.focus);
            let now = self.frames()[0];
            let session = &self.timeline.session;
            if session.status() != Status::Paused || has_ended(session, self.focus) {
                break;
            }
            done += u64::from(now.depth >= before.depth || self.starts_line(now.pc));
        }
        self.arrive(stop)
    }

    /// Goes back to the start of this line, or from there to the start of the one that ran before.
    pub fn reverse_lines(&mut self, count: u64) -> Answer {
        let is_past_prologue = |address: &LsAddr| {
            self.info.function_at(address.0).is_none_or(|own| self.body(own) <= *address)
        };
        let addresses = self.image.lines.iter().map(|line| line.address);
        let starts =
            addresses.filter(|address| self.starts_line(*address)).filter(is_past_prologue);
        let mut starts: Vec<_> = starts.chain(self.bodies()).collect();
        starts.sort();
        let (sites, core) = (vec![Site::new(&self.image, starts)], Some(self.focus));
        let trap = [Trap { trigger: Trigger::Break, sites, core, condition: None }];
        let mut stop = Some((self.focus, Cause::Target));
        for _ in 0..count {
            stop = self.timeline.back_to_trap(&trap, self.focus);
            let Some((_, cause @ Cause::Trap(..))) = &mut stop else { break };
            *cause = Cause::Target;
        }
        self.arrive_earlier(stop)
    }

    /// Runs until the chosen frame returns, and shows its result.
    pub fn finish_function(&mut self) -> Answer {
        let (frames, number) = (self.frames(), self.frame.unwrap_or(0));
        let caller =
            *frames.get(number + 1).ok_or("no call is open; `continue` runs to the end")?;
        let place = LsAddr(caller.pc.0 + 4);
        let function = self.info.function_at(frames[number].pc.0).cloned();
        let (core, answer) =
            (self.focus, self.go(Target::Places(self.focus, vec![(place, caller.depth)]))?);
        let now = self.frames()[0];
        let returned =
            function.filter(|_| (self.focus, now.pc, now.depth) == (core, place, caller.depth));
        Ok(answer + &returned.and_then(|own| self.result_of(&own)).unwrap_or_default())
    }
}
