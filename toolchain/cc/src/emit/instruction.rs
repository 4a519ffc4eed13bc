//! One instruction as text.

use crate::code::{Assembly, Function, Inst, Kind, Piece, Place, Reg};
use cellsim_core::isa::{Field, Instruction, Op, Operand};
use std::rc::Rc;

pub fn hinted_label(function: &Function, number: u32) -> Rc<str> {
    function.label(format_args!("hinted{number}"))
}

fn register(reg: &Reg) -> String {
    match *reg {
        Reg::LINK => "$lr".into(),
        Reg::STACK => "$sp".into(),
        Reg(number) => format!("${number}"),
    }
}

fn symbol(place: &Place, offset: i32) -> String {
    match (place, offset) {
        (Place::Symbol(symbol), 0) => symbol.name.to_string(),
        (Place::Symbol(symbol), _) => format!("{}{offset:+}", symbol.name),
        _ => unreachable!("the frame is laid out"),
    }
}

fn machine_operands(op: Op, inst: &Inst) -> Vec<String> {
    let (shape, mut sources) = (Instruction::new(op), inst.sources.iter().map(register));
    let mut source = || sources.next().unwrap_or_default();
    let operand = |operand: &Operand| match operand {
        Operand::Rt if shape.target().is_some() => Some(register(&inst.results[0])),
        Operand::Rt if shape.sources()[2].is_none() => None,
        Operand::Immediate(Field::X16 | Field::StopCode) => {
            Some(format!("{:#x}", inst.immediate & 0xffff))
        }
        Operand::Immediate(_) => Some(inst.immediate.to_string()),
        Operand::Based(_) => Some(format!("{}({})", inst.immediate, source())),
        Operand::Channel => Some(format!("$ch{}", inst.immediate)),
        Operand::Spr => Some(format!("$sp{}", inst.immediate)),
        _ => Some(source()),
    };
    op.operands().iter().filter_map(operand).collect()
}

fn assembly(statement: &Assembly, inst: &Inst) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Result(index) => format!("${}", inst.results[*index].0),
        Piece::Source(index) => format!("${}", inst.sources[*index].0),
    };
    // Pairs that follow must start at a doubleword, however long this was.
    statement.pieces.iter().map(piece).collect::<String>() + "\n\t.balign 8"
}

pub fn text(function: &Function, inst: &Inst) -> String {
    let registers: Vec<_> = inst.results.iter().chain(&inst.sources).map(register).collect();
    let with = |last: String| registers.iter().cloned().chain([last]).collect();
    let (mnemonic, operands): (_, Vec<String>) = match &inst.kind {
        Kind::Machine(Op::Sync) if inst.immediate == 1 => ("syncc", Vec::new()),
        Kind::Machine(op) => (op.mnemonic(), machine_operands(*op, inst)),
        Kind::Copy => ("lr", registers),
        Kind::Address(place) => ("ila", with(symbol(place, inst.immediate))),
        Kind::Load(Some(place), _) => ("lqr", with(symbol(place, inst.immediate))),
        Kind::Store(Some(place), _) => ("stqr", with(symbol(place, inst.immediate))),
        Kind::Load(..) | Kind::Store(..) => match (&registers[..], inst.stores()) {
            ([value, base], stores) => (
                if stores { "stqd" } else { "lqd" },
                vec![value.clone(), format!("{}({base})", inst.immediate)],
            ),
            (_, stores) => (if stores { "stqx" } else { "lqx" }, registers),
        },
        Kind::Call(Some(name)) => ("brsl", vec![register(&Reg::LINK), name.to_string()]),
        Kind::Call(None) => {
            ("bisl", [&Reg::LINK].into_iter().chain(inst.sources.last()).map(register).collect())
        }
        Kind::Branch(op, Some(target)) => {
            (op.mnemonic(), with(function.label(target.0).to_string()))
        }
        Kind::Branch(op, None) => (op.mnemonic(), registers),
        Kind::Hint(number, target) => {
            let branch = hinted_label(function, *number).to_string();
            let operands = [branch]
                .into_iter()
                .chain(target.as_deref().map(String::from))
                .chain(registers)
                .collect();
            (if target.is_some() { "hbrr" } else { "hbr" }, operands)
        }
        Kind::Assembly(statement) => return assembly(statement, inst),
        other => unreachable!("{other:?} is expanded before it is written"),
    };
    format!("{mnemonic:<7} {}", operands.join(", ")).trim_end().into()
}
