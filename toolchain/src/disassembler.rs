//! Turns a program back into source that assembles to the same words at the same addresses.

use crate::assembler::is_plain_name;
use crate::elf::section_name;
use cellsim_core::exec::{Image, Section, SectionKind, SourceLine};
use cellsim_core::isa::{Field, Instruction, Op, Operand};
use cellsim_core::{Channel, LsAddr};
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

/// One instruction in GNU syntax. `label` may name the place at a distance in bytes from it.
pub fn instruction_text(
    instruction: &Instruction,
    label: impl Fn(i32) -> Option<String>,
) -> String {
    let Instruction { op, rt, ra, rb, rc, immediate, hinted, features, .. } = *instruction;
    let relative = |distance: i32| label(distance).unwrap_or_else(|| format!(".{distance:+}"));
    let operand = |operand: &Operand| match *operand {
        Operand::Rt => format!("${rt}"),
        Operand::Rb => format!("${rb}"),
        Operand::Rc => format!("${rc}"),
        Operand::Channel => format!("${}", Channel(ra)),
        Operand::Spr => format!("$sp{ra}"),
        Operand::HintedBranch => relative(hinted),
        Operand::Based(_) => format!("{immediate}(${ra})"),
        Operand::Immediate(Field::Relative) => relative(immediate),
        Operand::Immediate(Field::Absolute) => format!("{:#x}", immediate & 0x3ffff),
        Operand::Immediate(Field::X16 | Field::U18 | Field::StopCode) => format!("{immediate:#x}"),
        Operand::Immediate(_) => immediate.to_string(),
        _ => format!("${ra}"),
    };
    let suffixes = op
        .feature_suffixes()
        .iter()
        .filter(|(_, bit)| features & bit != 0)
        .map(|(suffix, _)| suffix);
    let mnemonic: String = op.mnemonic().chars().chain(suffixes.copied()).collect();
    let unused = match op {
        Op::Hbr if features != 0 => 2,
        Op::Stop => 0,
        _ => usize::from(op.first_operand_is_optional() && rt == 0 && (op != Op::Iret || ra == 0)),
    };
    let operands: Vec<_> = op.operands().iter().skip(unused).map(operand).collect();
    format!("{mnemonic:<8} {}", operands.join(", ")).trim_end().into()
}

/// The instruction in a word, if assembly can spell every bit of it.
fn spell(word: u32, address: LsAddr, labels: &Labels) -> Option<String> {
    let instruction = Instruction::decode(word)?;
    if instruction.op == Op::Mtspr && instruction.encode() != word {
        return Some(format!(
            "syscall  ${}, ${}, {}",
            instruction.rt,
            instruction.ra,
            (word << 11) as i32 >> 25
        ));
    }
    let scale_is_defined = !matches!(instruction.op, Op::Cflts | Op::Cfltu | Op::Csflt | Op::Cuflt)
        || (0..128).contains(&instruction.immediate);
    let plain_prefetch = instruction.op != Op::Hbr
        || instruction.features == 0
        || instruction.ra == 0 && instruction.hinted == 0;
    let exact = instruction.encode() == word
        && instruction.features.count_ones() < 2
        && scale_is_defined
        && plain_prefetch;
    exact.then(|| labels.text(address, &instruction))
}

/// The labels that can be written: each name once, and `_start` at the entry.
pub(crate) struct Labels<'a>(BTreeMap<u32, Vec<&'a str>>);

impl<'a> Labels<'a> {
    pub fn of(image: &'a Image) -> Labels<'a> {
        let (mut labels, mut seen) = (BTreeMap::<u32, Vec<&str>>::new(), HashSet::new());
        let symbols = image.symbols.iter().map(|symbol| (symbol.name.as_str(), symbol.address));
        for (name, address) in [("_start", image.entry)].into_iter().chain(symbols) {
            if is_plain_name(name) && image.section_at(address).is_some() && seen.insert(name) {
                labels.entry(address.0).or_default().push(name);
            }
        }
        Labels(labels)
    }

    pub fn at(&self, address: u32) -> &[&'a str] {
        self.0.get(&address).map_or(&[], Vec::as_slice)
    }

    pub fn text(&self, address: LsAddr, instruction: &Instruction) -> String {
        instruction_text(instruction, |distance| {
            self.at(address.0.checked_add_signed(distance)?).first().map(|name| (*name).into())
        })
    }
}

/// Whether the assembler's own layout, with padding inside sections, gives these addresses.
fn has_usual_layout(sections: &[Section]) -> bool {
    let ordered = sections.windows(2).all(|pair| pair[0].kind <= pair[1].kind);
    let read_only = sections.iter().take_while(|section| section.kind < SectionKind::Data);
    let data_start =
        read_only.map(|section| section.range().end).last().unwrap_or(0).next_multiple_of(128);
    ordered
        && sections
            .iter()
            .all(|section| section.kind < SectionKind::Data || section.address.0 >= data_start)
}

fn source_comment(line: &SourceLine) -> String {
    let source = line
        .written
        .as_ref()
        .and_then(|place| place.file.text.lines().nth(place.line.checked_sub(1)?));
    format!("# {}: {}", line.place, source.unwrap_or_default().trim())
        .trim_end_matches([':', ' '])
        .into()
}

/// The whole program as source, with each word's address and bits in a comment.
pub fn disassemble(image: &Image) -> String {
    let (labels, usual) = (Labels::of(image), has_usual_layout(&image.sections));
    let (mut text, mut at, mut in_data) = (String::from("        .global  _start\n"), 0u32, false);
    let mut shown = None;
    for section in &image.sections {
        if usual {
            let _ = writeln!(text, "\n        .section {}", section_name(section.kind));
            if section.kind >= SectionKind::Data && !std::mem::replace(&mut in_data, true) {
                at = at.next_multiple_of(128);
            }
        }
        if section.address.0 > at {
            let _ = writeln!(text, "        .space   {}", section.address.0 - at);
        }
        at = section.address.0;
        while let Some(rest @ [first, ..]) = section.bytes.get((at - section.address.0) as usize..)
        {
            labels.at(at).iter().for_each(|name| _ = writeln!(text, "{name}:"));
            let line = image.line_at(LsAddr(at)).filter(|_| image.is_compiled());
            if let Some(line) = line.filter(|own| shown.replace(&own.place) != Some(&own.place)) {
                let _ = writeln!(text, "{}", source_comment(line));
            }
            let next_label =
                labels.0.range(at + 1..).next().map_or(u32::MAX, |(address, _)| *address);
            let run = &rest[..rest.len().min((next_label - at) as usize)];
            let zeros = run.iter().take_while(|byte| **byte == 0).count();
            let (length, statement, bits) = match run
                .first_chunk()
                .filter(|_| at % 4 == 0)
                .map(|word| u32::from_be_bytes(*word))
            {
                _ if zeros >= 16 || section.kind == SectionKind::Zeros => {
                    (zeros, format!(".space   {zeros}"), String::new())
                }
                Some(word) => match spell(word, LsAddr(at), &labels)
                    .filter(|_| section.kind == SectionKind::Code)
                {
                    Some(statement) => (4, statement, format!("  {word:08x}")),
                    None => (4, format!(".long    {word:#010x}"), String::new()),
                },
                None => (1, format!(".byte    {first:#04x}"), String::new()),
            };
            let _ = writeln!(text, "        {statement:<39} # {at:05x}{bits}");
            at += length.max(1) as u32;
        }
    }
    text
}
