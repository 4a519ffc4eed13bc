//! Every instruction, intrinsic and channel. The words are in `reference/`; operands, pipes,
//! latencies and numbers come from the simulator's own tables.

use cellsim_core::isa::{Field, Op, Operand};
use cellsim_core::{Channel, Machine};
use serde::Serialize;
use std::fmt;

const INSTRUCTIONS: &str = include_str!("../reference/instructions.txt");
const INTRINSICS: &str = include_str!("../reference/intrinsics.txt");
const CHANNELS: &str = include_str!("../reference/channels.txt");

/// One name, explained.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    /// As a program writes it.
    pub name: String,
    /// `instruction`, `intrinsic` or `channel`.
    pub kind: &'static str,
    /// How it is written.
    pub usage: String,
    /// What it does.
    pub meaning: &'static str,
    /// A sentence for each instruction behind it, with the pipe and the latency.
    pub timing: Vec<String>,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n\n{}", self.usage, self.meaning)?;
        self.timing.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

fn rows(table: &'static str) -> impl Iterator<Item = Vec<&'static str>> {
    let lines = table.lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split('|').map(str::trim).collect())
}

fn meaning(table: &'static str, name: &str) -> &'static str {
    rows(table).find(|row| row[0] == name).map_or("", |row| row[1])
}

fn timing(op: Op, machine: &Machine) -> String {
    let pipe = if op.class().is_odd() { "odd pipe (1)" } else { "even pipe (0)" };
    let has_result = cellsim_core::isa::Instruction::new(op).target().is_some();
    match machine.pipeline.latency(op.class()) {
        cycles if has_result => format!("{}: {pipe}, latency {cycles} cycles.", op.mnemonic()),
        _ => format!("{}: {pipe}, no result to wait for.", op.mnemonic()),
    }
}

fn operand(operand: &Operand) -> String {
    match operand {
        Operand::Rt => "rt".into(),
        Operand::Ra => "ra".into(),
        Operand::Rb => "rb".into(),
        Operand::Rc => "rc".into(),
        Operand::Channel => "channel".into(),
        Operand::HintedBranch => "branch".into(),
        Operand::Based(_) => "offset(ra)".into(),
        Operand::Immediate(Field::Relative) => "label".into(),
        Operand::Immediate(Field::Absolute) => "address".into(),
        Operand::Immediate(Field::StopCode) => "code".into(),
        Operand::Immediate(Field::ToInteger | Field::FromInteger) => "scale".into(),
        Operand::Immediate(field) => format!("{}..{}", field.range().start(), field.range().end()),
        _ => "register".into(),
    }
}

/// The entries, with the latencies of `machine`.
pub fn reference(machine: &Machine) -> Vec<Entry> {
    let instruction = |op: Op| {
        let operands: Vec<_> = op.operands().iter().map(operand).collect();
        let (name, meaning) = (op.mnemonic(), meaning(INSTRUCTIONS, op.mnemonic()));
        let usage = format!("{name} {}", operands.join(", ")).trim_end().into();
        Entry {
            name: name.into(),
            kind: "instruction",
            usage,
            meaning,
            timing: vec![timing(op, machine)],
        }
    };
    let specific = |op: Op| {
        let Entry { name, usage, meaning, timing, .. } = instruction(op);
        let usage = format!("si_{name}(…), which is {usage}");
        Entry { name: format!("si_{name}"), kind: "intrinsic", usage, meaning, timing }
    };
    let generic = |row: Vec<&'static str>| {
        let ops = row[2].split(' ').filter_map(|name| Op::all().find(|op| op.mnemonic() == name));
        let timing: Vec<_> = ops.map(|op| timing(op, machine)).collect();
        row[0].split(' ').map(move |name| Entry {
            name: name.into(),
            kind: "intrinsic",
            usage: format!("{name}({})", row[1]),
            meaning: row[3],
            timing: timing.clone(),
        })
    };
    let channel = |(channel, name): &(Channel, &str)| {
        let (op, usage) = match name.contains("_Rd") {
            true => (Op::Rdch, format!("rdch rt, ${name}")),
            false => (Op::Wrch, format!("wrch ${name}, rt")),
        };
        let usage = format!("{usage}    (channel {})", channel.0);
        let (meaning, timing) = (meaning(CHANNELS, name), vec![timing(op, machine)]);
        Entry { name: (*name).into(), kind: "channel", usage, meaning, timing }
    };
    // C has no intrinsic for a branch or a hint.
    let is_for_c = |op: &Op| ![Op::Br.class(), Op::Hbr.class()].contains(&op.class());
    let intrinsics =
        rows(INTRINSICS).flat_map(generic).chain(Op::all().filter(is_for_c).map(specific));
    Op::all().map(instruction).chain(Channel::NAMED.iter().map(channel)).chain(intrinsics).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_of_the_tables_and_the_headers_is_explained() {
        let entries = reference(&Machine::default());
        assert!(entries.iter().all(|entry| entry.meaning.ends_with('.')));
        let folder =
            std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../toolchain/sdk/spu/include");
        for header in
            ["spu_intrinsics.h", "spu_mfcio.h", "bits/spu_generic.h", "bits/spu_specific.h"]
        {
            let text = std::fs::read_to_string(folder.join(header)).unwrap();
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.#".contains(c));
            let names = words
                .filter(|word| ["spu_", "mfc_", "si_"].iter().any(|own| word.starts_with(own)));
            for name in
                names.filter(|name| !name.contains(['.', '#']) && !name.contains("list_element"))
            {
                assert!(entries.iter().any(|entry| entry.name == name), "{name}");
            }
        }
        let named = rows(INTRINSICS).flat_map(|row| row[2].split_whitespace());
        named.for_each(|name| assert!(Op::all().any(|op| op.mnemonic() == name), "{name}"));
    }
}
