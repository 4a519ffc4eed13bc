//! The open calls, and the one that commands speak of.

use crate::debugger::display::{lines, numbered_lines};
use crate::debugger::state::{Answer, State};
use cellsim_core::LsAddr;
use cellsim_core::exec::SourcePlace;
use cellsim_files::whole_number;

const MOST_FRAMES_SHOWN: usize = 100;

/// A function that has not returned.
#[derive(Clone, Copy, Default)]
pub struct Call {
    /// Its next instruction, or the call that it is making.
    pub pc: LsAddr,
    pub stack: LsAddr,
    /// How many calls lie outside it.
    pub depth: u64,
}

impl State {
    /// Innermost first.
    pub fn frames(&self) -> Vec<Call> {
        let Ok(own) = self.standing() else { return vec![Call::default()] };
        let all = std::iter::once((own.pc, own.stack)).chain(own.calls.into_iter().rev());
        all.zip((0..=own.call_depth).rev())
            .map(|((pc, stack), depth)| Call { pc, stack, depth })
            .collect()
    }

    /// The number of the innermost frame that is not a library's.
    pub fn own_frame(&self, frames: &[Call]) -> Option<usize> {
        frames.iter().position(|call| self.image.line_at(call.pc).is_some())
    }

    /// The frame that the user chose, or else that one; with its number.
    pub fn chosen_frame(&self) -> (usize, Call) {
        let frames = self.frames();
        let own = || self.own_frame(&frames).filter(|_| self.image.is_compiled());
        let number = self.frame.or_else(own).unwrap_or(0).min(frames.len() - 1);
        (number, frames[number])
    }

    /// The line to show. Before `main` starts, that is its first.
    pub fn shown_place(&self) -> Option<&SourcePlace> {
        let main =
            || self.source_of(self.image.symbol("main").filter(|_| self.image.is_compiled())?);
        self.source_of(self.chosen_frame().1.pc).or_else(main)
    }

    /// The line of an instruction with its number, after a line feed, if the text is known.
    pub fn source_text(&self, pc: LsAddr) -> String {
        let line = self.source_of(pc).and_then(|place| numbered_lines(place, place.line, 1).next());
        line.map(|(number, text)| format!("\n{number:<5} {text}")).unwrap_or_default()
    }

    fn describe_frame(&self, number: usize, call: Call) -> String {
        let line = self.image.line_at(call.pc);
        let (Some(function), Some(place)) =
            (self.info.function_at(call.pc.0), self.source_of(call.pc))
        else {
            return match line.is_none() && self.image.is_compiled() {
                true => format!("#{number} {}", self.name(call.pc)),
                false => {
                    format!("#{number} {} at {}", self.name(call.pc), self.image.place_of(call.pc))
                }
            };
        };
        match line.and_then(|line| line.function.as_deref()).filter(|own| **own != function.name) {
            Some(inlined) => {
                format!("#{number} {inlined}, inlined in {}, at {place}", function.name)
            }
            None => {
                format!("#{number} {} ({}) at {place}", function.name, self.arguments(number, call))
            }
        }
    }

    pub fn backtrace(&self) -> Answer {
        let mut frames = self.frames();
        // What called `main`, or started a thread, is of no interest.
        let is_main =
            |call: &Call| self.info.function_at(call.pc.0).is_some_and(|own| own.name == "main");
        let is_own = |call: &Call| self.is_ppe() && self.image.line_at(call.pc).is_some();
        let outermost = frames.iter().rposition(is_main).or(frames.iter().rposition(is_own));
        frames.truncate(outermost.map_or(usize::MAX, |last| last + 1));
        let shown = frames.iter().take(MOST_FRAMES_SHOWN).enumerate();
        Ok(lines(shown.map(|(number, call)| self.describe_frame(number, *call)), ""))
    }

    /// `frame`, `up` or `down`.
    pub fn choose_frame(&mut self, command: &str, argument: &str) -> Answer {
        let (present, frames) = (self.chosen_frame().0, self.frames());
        let count = (!argument.is_empty()).then(|| whole_number(argument)).transpose()?;
        let count = count.map(|count| count as usize);
        let wanted = match command {
            "up" => present.checked_add(count.unwrap_or(1)),
            "down" => present.checked_sub(count.unwrap_or(1)),
            _ => count.or(Some(present)),
        };
        let number = wanted.filter(|number| *number < frames.len());
        let number = number.ok_or("there is no such frame; `backtrace` lists them")?;
        (self.frame, self.listed) = (Some(number), None);
        Ok(self.describe_frame(number, frames[number]) + &self.source_text(frames[number].pc))
    }
}
