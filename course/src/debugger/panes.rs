//! What the full-screen mode shows.

use super::Debugger;
use cellsim_core::LsAddr;
use cellsim_core::isa::{Instruction, Quad};

/// The debugger's state as lines of text, for a screen to arrange.
#[doc(hidden)]
#[non_exhaustive]
pub struct Panes {
    /// The SPE, the cycle and the next instruction.
    pub status: String,
    /// The code around that instruction, each with its source line.
    pub source: Vec<String>,
    /// The registers that are not zero, most recently changed first.
    pub registers: Vec<String>,
    /// The last cycles with an issue: the cycle, the even pipe and the odd one.
    pub pipes: Vec<[String; 3]>,
    /// The transfers under way.
    pub transfers: Vec<String>,
}

impl Debugger {
    /// The state, with `rows` lines of code.
    pub fn panes(&self, rows: u32) -> Panes {
        let now = &self.now;
        let code = (0..rows).map(|row| LsAddr(now.pc.0.saturating_sub(4 * (rows / 3)) + 4 * row));
        let source = code.map(|at| {
            let place = self.launch.image.place_of(at);
            let line = place.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(')');
            format!(
                "{} {line:<15} {}",
                if at == now.pc { "=>" } else { "  " },
                self.instruction(at)
            )
        });
        let mut numbers: Vec<u8> =
            (0..128).filter(|number| now.register(*number) != Quad::ZERO).collect();
        numbers.sort_by_key(|number| std::cmp::Reverse(now.ready.get(usize::from(*number))));
        let register = |number: u8| {
            format!(
                "{:>4} {}",
                format!("${number}"),
                super::display::lanes(now.register(number), 32, 'x')
            )
        };

        let mut pipes: Vec<[String; 3]> = Vec::new();
        for (cycle, address) in &now.issued {
            if pipes.last().is_none_or(|row| row[0] != cycle.to_string()) {
                pipes.push([cycle.to_string(), String::new(), String::new()]);
            }
            let is_odd = Instruction::decode(self.word(address.0))
                .is_some_and(|own| own.op.class().is_odd());
            if let Some(row) = pipes.last_mut() {
                row[1 + usize::from(is_odd)] = self.instruction(*address);
            }
        }
        Panes {
            status: format!(
                "spe{}, cycle {}, after {} instructions",
                now.spe, now.cycle, now.instructions
            ),
            source: source.collect(),
            registers: numbers.into_iter().map(register).collect(),
            pipes,
            transfers: now.traffic.transfers.values().cloned().collect(),
        }
    }
}
