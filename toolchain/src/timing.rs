//! A static pipeline listing in the manner of IBM's `spu_timing`.

use crate::disassembler::Labels;
use cellsim_core::exec::{Image, Issue, SectionKind, static_timing};
use cellsim_core::isa::Instruction;
use cellsim_core::{Activity, LsAddr, Machine};
use std::fmt::Write;

/// The diagram wraps after this many cycles.
const COLUMNS: u64 = 30;

const KEY: &str = "\
Pipe 0 is even and pipe 1 is odd. D marks dual issue, and d a pair that an operand keeps apart.
A digit is a cycle of execution and - a cycle of stall. Branches and fetch are ignored.

address  cycle pipe
";

fn diagram(issue: &Issue) -> String {
    let mut cells = vec![b' '; COLUMNS as usize];
    for cycle in issue.cycle.0 - issue.stall.0..issue.cycle.0 + issue.latency.0 {
        cells[(cycle % COLUMNS) as usize] =
            if cycle < issue.cycle.0 { b'-' } else { b'0' + (cycle % 10) as u8 };
    }
    String::from_utf8_lossy(&cells).into()
}

fn remark(code: &[(LsAddr, Instruction)], issue: &Issue) -> String {
    let awaited = issue.awaited.map(|(register, writer)| {
        format!("${register} from {} at {}", code[writer].1.op.mnemonic(), code[writer].0)
    });
    match (issue.cause, awaited) {
        (None, None) => String::new(),
        (None, Some(awaited)) => format!("# no dual issue: needs {awaited}"),
        (Some(Activity::Dependency), Some(awaited)) => {
            format!("# stall {}: dependency, waits for {awaited}", issue.stall)
        }
        (Some(Activity::FpConflict), _) => {
            format!("# stall {}: float conflict, straight after a multiply", issue.stall)
        }
        (Some(_), _) => format!("# stall {}: double precision blocks both pipes", issue.stall),
    }
}

/// Every instruction of the program with its pipe, its issue cycle, and any stall and its cause.
pub fn timing_listing(image: &Image, machine: &Machine) -> String {
    let words = image
        .sections
        .iter()
        .filter(|section| section.kind == SectionKind::Code)
        .flat_map(|section| section.words());
    // Source lines tell instructions from data. Without them, a run of zeros is padding.
    let is_code =
        |&(address, word): &(LsAddr, u32)| match image.lines.is_empty() || image.is_compiled() {
            true => word != 0,
            false => {
                image.lines.binary_search_by_key(&address, |line| line.address).is_ok()
                    || word & !0x4000_0000 == 0x20_0000
            }
        };
    let code: Vec<_> = words
        .filter(is_code)
        .filter_map(|(address, word)| Some((address, Instruction::decode(word)?)))
        .collect();
    let (issues, labels) = (static_timing(machine, &code), Labels::of(image));
    let paired = |first: usize| {
        issues.get(first + 1).is_some_and(|second| second.cycle == issues[first].cycle)
    };
    let placed = |first: usize| matches!(code.get(first..first + 2), Some([(at, even), (_, odd)]) if at.0 % 8 == 0 && !even.op.class().is_odd() && odd.op.class().is_odd());
    let mut text = String::from(KEY);
    for (index, ((address, instruction), issue)) in code.iter().zip(&issues).enumerate() {
        labels.at(address.0).iter().for_each(|name| _ = writeln!(text, "{:52}{name}:", ""));
        let either = |test: &dyn Fn(usize) -> bool| test(index) || index > 0 && test(index - 1);
        let mark = if either(&paired) {
            'D'
        } else if either(&placed) {
            'd'
        } else {
            ' '
        };
        let (pipe, statement) =
            (u8::from(instruction.op.class().is_odd()), labels.text(*address, instruction));
        let line = format!(
            "{:#07x} {:>6}  {pipe}{mark}  {}    {statement:<28} {}",
            address.0,
            issue.cycle.0,
            diagram(issue),
            remark(&code, issue)
        );
        let _ = writeln!(text, "{}", line.trim_end());
    }
    let (cycles, stalls) = (
        issues.last().map_or(0, |issue| issue.cycle.0 + 1),
        issues.iter().map(|issue| issue.stall.0).sum::<u64>(),
    );
    let pairs = (0..issues.len()).filter(|index| paired(*index)).count();
    text + &format!(
        "\n{} instructions issue in {cycles} cycles: {pairs} dual-issue cycles, {stalls} stall cycles\n",
        code.len()
    )
}
