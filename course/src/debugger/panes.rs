//! What the full-screen mode shows.

use super::cores::Core;
use super::display::{lanes, numbered_lines};
use super::state::State;
use cellsim_core::exec::View;
use cellsim_core::isa::{Instruction, Quad};
use cellsim_core::{Cycle, Cycles, LsAddr, Spu};

/// The pipes show the instructions of this many cycles.
const RECENT_CYCLES: u64 = 256;

/// The debugger's state as lines of text, for a screen to arrange.
#[doc(hidden)]
#[derive(Default)]
#[non_exhaustive]
pub struct Panes {
    /// The SPE or the thread, the cycle and the count of instructions.
    pub status: String,
    /// The program's text around the current line; nothing if it has no source.
    pub source: Vec<String>,
    /// The instructions around the next one.
    pub code: Vec<String>,
    /// The registers that are not zero, most recently changed first.
    pub registers: Vec<String>,
    /// The parameters and local variables of the chosen frame.
    pub variables: Vec<String>,
    /// The last cycles with an issue: the cycle, the even pipe and the odd one.
    pub pipes: Vec<[String; 3]>,
    /// The transfers under way.
    pub transfers: Vec<String>,
}

#[derive(Clone, Copy)]
struct Issue {
    at: Cycle,
    address: LsAddr,
    is_odd: bool,
}

/// An odd instruction shares the cycle of an aligned even one just before it, if its operands allow.
fn issue_of(view: &View, last: Option<&Issue>) -> Option<Issue> {
    let instruction = Instruction::decode(view.word(view.pc))?;
    let is_odd = instruction.op.class().is_odd();
    let pairs = last.is_some_and(|last| {
        is_odd && !last.is_odd && last.at == view.cycle && last.address.0 % 8 == 0
    });
    let operands =
        instruction.sources().into_iter().flatten().map(|register| view.ready_at(register.into()));
    Some(Issue {
        at: operands.fold(view.cycle + Cycles((!pairs).into()), Cycle::max),
        address: view.pc,
        is_odd,
    })
}

fn used_registers(spu: &Spu) -> Vec<String> {
    let mut numbers: Vec<usize> =
        (0..128).filter(|number| spu.registers[*number] != Quad::ZERO).collect();
    numbers.sort_by_key(|number| std::cmp::Reverse(spu.ready[*number]));
    let register = |number: usize| {
        format!("{:>4} {}", format!("${number}"), lanes(spu.registers[number], 32, 'x'))
    };
    numbers.into_iter().map(register).collect()
}

impl State {
    pub fn panes(&self, rows: u32) -> Panes {
        let Ok(own) = self.standing() else { return Panes::default() };
        let code = (0..rows).map(|row| LsAddr(own.pc.0.saturating_sub(4 * (rows / 3)) + 4 * row));
        let code = code.map(|at| {
            format!(
                "{} {:05x} {}",
                if at == own.pc { "=>" } else { "  " },
                at.0,
                self.instruction(at)
            )
        });
        Panes {
            status: format!(
                "{}, cycle {}, after {} instructions",
                self.focus,
                self.cycle(),
                own.instructions
            ),
            source: self.source_pane(rows as usize),
            variables: self.frame_variables(true).chain(self.frame_variables(false)).collect(),
            code: code.collect(),
            registers: self
                .spu()
                .map_or_else(|_| self.used_ppe_registers(), |spu| used_registers(&spu)),
            pipes: self
                .spu()
                .map(|spu| self.pipes(spu.instructions, spu.cycle))
                .unwrap_or_default(),
            transfers: self.transfers(),
        }
    }

    fn source_pane(&self, rows: usize) -> Vec<String> {
        let Some(place) = self.shown_place() else { return Vec::new() };
        let arrow = if self.source_of(self.chosen_frame().1.pc).is_some() { "=>" } else { "  " };
        let here = format!(
            "{}:{}",
            place.file.name.rsplit(['/', '\\']).next().unwrap_or_default(),
            place.line
        );
        let row = |(number, text): (usize, String)| match number == place.line {
            true => format!("{arrow} {here} {text}"),
            false => format!("   {number:>width$} {text}", width = here.chars().count()),
        };
        numbered_lines(place, place.line.saturating_sub(rows / 3), rows).map(row).collect()
    }

    fn pipes(&self, instructions: u64, clock: Cycle) -> Vec<[String; 3]> {
        let (now, mut issues) = (self.timeline.session.cycle(), Vec::new());
        if let Some(mut past) = self.timeline.earlier(RECENT_CYCLES + now.0.saturating_sub(clock.0))
        {
            let session = &mut past.session;
            session.run_visiting(
                Cycles(clock.0.saturating_sub(session.cycle().0) + 1),
                None,
                |view| {
                    if Core::Spe(view.spe) == self.focus && view.instructions < instructions {
                        issues.extend(issue_of(view, issues.last()));
                    }
                },
            );
        }
        let row = |pair: &[Issue]| {
            let pipe = |is_odd| {
                pair.iter()
                    .find(|own| own.is_odd == is_odd)
                    .map(|own| self.instruction(own.address))
            };
            [
                pair[0].at.to_string(),
                pipe(false).unwrap_or_default(),
                pipe(true).unwrap_or_default(),
            ]
        };
        issues.chunk_by(|a, b| a.at == b.at && !a.is_odd && b.is_odd).map(row).collect()
    }
}
