//! Instructions as text.

use super::operand::{File, Operand, Word};
use super::row::{Meaning, Row, Target};
use super::table::{all, decode};

/// One instruction in GNU's notation, or `.long` and the word. `address` is where it lies.
///
/// ```
/// use cellsim_core::isa::ppc::disassemble;
/// assert_eq!(disassemble(0x9421_fff0, 0), "stwu r1,-16(r1)");
/// assert_eq!(disassemble(0x409e_fff8, 0x1008), "bne cr7,0x1000");
/// ```
pub fn disassemble(word: u32, address: u32) -> String {
    let Some(row) = decode(word) else { return format!(".long {word:#010x}") };
    let w = Word { bits: word, is_64_bit: true };
    let (mut mnemonic, mut operands) = (row.mnemonic.to_string(), Vec::<String>::new());
    let mut follows_offset = false;
    for &operand in row.operands.iter().filter(|operand| operand.is_written()) {
        let text = show(operand, word, address);
        match operands.last_mut().filter(|_| follows_offset) {
            Some(offset) => *offset += &format!("({text})"),
            None => operands.push(text),
        }
        follows_offset = matches!(operand, Operand::Offset(_));
    }
    if let Meaning::Branch(target) = row.meaning
        && let Some((name, field)) = name_branch(target, w)
    {
        mnemonic = name;
        operands.splice(..2, field);
    } else if row.mnemonic == "or" && w.rt() == w.rb() {
        mnemonic = "mr".into();
        operands.pop();
    }
    for operand in row.operands {
        if let Operand::Suffix(letter, bit, _) = operand {
            mnemonic.extend((word & bit != 0).then_some(letter));
        }
    }
    format!("{mnemonic} {}", operands.join(",")).trim_end().into()
}

fn show(operand: Operand, word: u32, address: u32) -> String {
    let value = operand.value(word);
    let prefix = match operand {
        Operand::Reads(file, _) | Operand::Writes(file, _) | Operand::Changes(file, _) => {
            match file {
                File::Integer => "r",
                File::Float => "f",
                File::Vector => "v",
                File::ConditionField => "cr",
                File::ConditionBit => "",
            }
        }
        Operand::Base if value == 0 => "",
        Operand::Base | Operand::Updated => "r",
        Operand::Distance(_) => {
            let from = if word & 2 == 0 { address } else { 0 };
            return format!("{:#x}", from.wrapping_add(value as u32));
        }
        _ => "",
    };
    format!("{prefix}{value}")
}

/// The usual name of a conditional branch, such as `bnelr`, and its field unless that is 0.
fn name_branch(target: Target, w: Word) -> Option<(String, Option<String>)> {
    let to = match target {
        Target::Far => return None,
        Target::Near => "",
        Target::Link => "lr",
        Target::Count => "ctr",
    };
    let field = Some(w.ra() / 4).filter(|field| *field != 0).map(|field| format!("cr{field}"));
    let (condition, field) = match w.rt() & 0b10100 {
        0b10100 if target != Target::Near => ("", None),
        0b10000 => (["dnz", "dz"][w.rt() >> 1 & 1], None),
        0b00100 if w.rt() & 8 != 0 => (["lt", "gt", "eq", "so"][w.ra() % 4], field),
        0b00100 => (["ge", "le", "ne", "ns"][w.ra() % 4], field),
        _ => return None,
    };
    Some((format!("b{condition}{to}"), field))
}

/// The word for a mnemonic and its operands, in the order of assembly. `None` if there is no such
/// instruction or an operand does not fit.
///
/// A branch is `b`, `bc`, `bclr` or `bcctr`, and its target is a distance in bytes.
///
/// ```
/// assert_eq!(cellsim_core::isa::ppc::encode("stwu", &[1, -16, 1]), Some(0x9421_fff0));
/// ```
pub fn encode(mnemonic: &str, operands: &[i64]) -> Option<u32> {
    all().find_map(|row| encode_as(row, mnemonic, operands))
}

fn encode_as(row: &Row, mnemonic: &str, values: &[i64]) -> Option<u32> {
    let (mut suffixes, mut values) = (mnemonic.strip_prefix(row.mnemonic)?, values.iter());
    let mut word = row.opcode.bits;
    for &operand in row.operands {
        if operand.is_written() {
            word |= operand.place(*values.next()?)?;
        } else if let Operand::Suffix(letter, bit, _) = operand
            && let Some(rest) = suffixes.strip_prefix(letter)
        {
            (word, suffixes) = (word | bit, rest);
        }
    }
    (suffixes.is_empty() && values.next().is_none()).then_some(word)
}

/// Every instruction's mnemonic, its fixed bits, and the bits that its operands take.
#[doc(hidden)]
pub fn patterns() -> impl Iterator<Item = (&'static str, u32, u32)> {
    all().map(|row| {
        let free = row.operands.iter().fold(0, |free, operand| free | operand.mask());
        (row.mnemonic, row.opcode.bits, free)
    })
}
