//! SPU loops and straight-line code.

use crate::Modelled;
use crate::bench::Bench;
use cellsim_core::exec::static_timing;
use cellsim_core::isa::Instruction;

const ROUNDS: u32 = 200;

/// `3*(a; b)` as a `.rept` block.
pub(crate) fn with_repeats(body: &str) -> String {
    let (mut source, mut open) = (String::new(), Vec::new());
    for c in body.chars() {
        match c {
            '(' if source.ends_with('*') => {
                let start = source.trim_end_matches(|c: char| c == '*' || c.is_ascii_digit()).len();
                let count = source.split_off(start);
                source += &format!(".rept {}; ", count.trim_end_matches('*'));
                open.push(true);
            }
            ')' if open.pop() == Some(true) => source += "; .endr",
            _ => {
                open.extend((c == '(').then_some(false));
                source.push(c);
            }
        }
    }
    source
}

/// Cycles for each round of a loop whose top lies at `offset` within a line.
pub(crate) fn time(bench: &Bench, body: &str, offset: u32, hinted: bool) -> Modelled {
    let (hint, body) = (if hinted { "hbrr back, top" } else { "lnop" }, with_repeats(body));
    // Eight instructions stand between the padding and the top.
    let padding = (offset / 4 + 32 - 8) % 32;
    bench.each_round(ROUNDS, 1, |rounds| {
        format!(
            "li $3, {rounds}; il $4, 0; il $5, 1; il $9, 1
             .balign 128
             .rept {padding}; lnop; .endr
             {hint}; lnop; br top
             .rept 5; lnop; .endr
             {body}
             done: lnop; lnop; lnop; br finish
             never: stop 0x2001
             finish: stop 0x2000"
        )
    })
}

/// A loop whose place in its line is not recorded: the mean over the places that it may have had.
pub(crate) fn anywhere_in_line(bench: &Bench, body: &str) -> Modelled {
    (0..128).step_by(16).map(|offset| Ok(time(bench, body, offset, false)? / 8.0)).sum()
}

/// Cycles from the first instruction's issue to the last's.
pub(crate) fn straight(bench: &Bench, code: &str) -> Modelled {
    let image = bench.assemble(&with_repeats(code))?;
    let words = image.sections.iter().flat_map(|section| section.words());
    let code: Vec<_> =
        words.filter_map(|(address, word)| Some((address, Instruction::decode(word)?))).collect();
    Ok(static_timing(&bench.machine, &code).last().map_or(0, |issue| issue.cycle.0) as f64)
}
