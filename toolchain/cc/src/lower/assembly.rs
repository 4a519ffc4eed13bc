//! `asm` statements.

use super::arithmetic::Typed;
use super::vectors::register_count;
use super::{Lowered, Lowering, refuse};
use crate::code::forms::lane_value;
use crate::code::{Assembly, Inst, Kind, Piece, Place, Reg, Regs};
use crate::ir::{Argument, Type};

/// Clang calls this register `lr`, which on the SPU is the name of `$0`.
const LR_IN_GCC: Reg = Reg(65);

/// Clang turns a register's number into the name that it has in GCC's list for the PowerPC.
fn register_named(name: &str) -> Option<Reg> {
    const BANKS: [(&str, u32); 5] = [("r", 0), ("f", 32), ("cr", 68), ("v", 77), ("", 0)];
    const SINGLES: [(&str, u32); 10] = [
        ("mq", 64),
        ("lr", LR_IN_GCC.0),
        ("ctr", 66),
        ("ap", 67),
        ("xer", 76),
        ("vrsave", 109),
        ("vscr", 110),
        ("spe_acc", 111),
        ("spefscr", 112),
        ("sfp", 113),
    ];
    let name = name.strip_prefix('{')?.strip_suffix('}')?.trim_start_matches('$');
    let in_bank = |&(prefix, first): &(&str, u32)| {
        first.checked_add(name.strip_prefix(prefix)?.parse().ok()?)
    };
    let single = SINGLES.iter().find(|single| single.0 == name).map(|single| single.1);
    single.or_else(|| BANKS.iter().find_map(in_bank)).map(Reg).filter(|reg| reg.is_physical())
}

/// Puts `operands` in place of `$0` and `${0:modifier}`.
fn substitute(template: &str, operands: &[Vec<Piece>], unique: &str) -> Lowered<Vec<Piece>> {
    let (mut pieces, mut rest) = (Vec::new(), template);
    while let Some((text, after)) = rest.split_once('$') {
        pieces.push(Piece::Text(text.into()));
        let name;
        (name, rest) = match after.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
            Some(split) => split,
            None if after.starts_with('$') => after.split_at(1),
            None => after
                .split_at(after.find(|next: char| !next.is_ascii_digit()).unwrap_or(after.len())),
        };
        let index = name.split(':').next().and_then(|index| index.parse::<usize>().ok());
        match (name, index.and_then(|index| operands.get(index))) {
            (_, Some(operand)) => pieces.extend(operand.iter().cloned()),
            ("$", _) => pieces.push(Piece::Text("$".into())),
            (":uid", _) => pieces.push(Piece::Text(unique.into())),
            _ => return refuse(format!("the operand `%{name}` of an `asm`")),
        }
    }
    pieces.push(Piece::Text(rest.into()));
    Ok(pieces)
}

fn move_between(to: Piece, from: Piece) -> [Piece; 5] {
    [Piece::Text("\nori ".into()), to, Piece::Text(", ".into()), from, Piece::Text(", 0\n".into())]
}

impl Lowering<'_> {
    fn constant_text(&self, reg: Reg) -> Option<String> {
        match self.code.definition(reg)? {
            Inst { kind: Kind::Constant(quad), .. } => {
                Some(lane_value(32, *quad).or(lane_value(64, *quad))?.to_string())
            }
            Inst { kind: Kind::Address(Place::Symbol(symbol)), immediate, .. } => {
                Some(format!("{}+{immediate}", symbol.name))
            }
            _ => None,
        }
    }

    pub(super) fn assembly(
        &mut self,
        template: &str,
        constraints: &str,
        arguments: &[Argument],
        ty: &Type,
    ) -> Lowered<Regs> {
        let mut statement = Assembly { pieces: Vec::new(), ties: Vec::new(), clobbers: Vec::new() };
        let (mut operands, mut after) = (Vec::<Vec<Piece>>::new(), Vec::new());
        let (mut arguments, mut sources, mut results) = (arguments.iter(), Regs::new(), 0);
        for constraint in constraints.split(',').filter(|constraint| !constraint.is_empty()) {
            let letters = constraint.trim_start_matches(['~', '=', '&', '*', '%']);
            let mut named = register_named(letters);
            statement.clobbers.extend(named.filter(|reg| *reg != Reg::STACK));
            if named == Some(LR_IN_GCC) {
                statement.clobbers.push(Reg::LINK);
                named = if template.contains("$$65") { named } else { Some(Reg::LINK) };
            }
            let named = named.map(|reg| Piece::Text(format!("${}", reg.0)));
            if constraint.starts_with('~') {
                continue;
            }
            if constraint.starts_with('=') && !constraint.contains('*') {
                after.extend(
                    named.iter().flat_map(|own| move_between(Piece::Result(results), own.clone())),
                );
                operands.push(vec![named.unwrap_or(Piece::Result(results))]);
                results += 1;
                continue;
            }
            let value: Typed =
                self.operand(&arguments.next().ok_or("an `asm` with too few operands")?.operand)?;
            let &[reg] = &value.regs[..] else {
                return refuse("an operand of an `asm` that takes several registers");
            };
            let source = Piece::Source(sources.len());
            let takes_constant =
                named.is_none() && letters.contains(|letter| "insXIJKLMNOP".contains(letter));
            let tied =
                letters.parse().ok().and_then(|index: usize| operands.get(index)?.first().cloned());
            operands.push(match (tied.or(named), self.constant_text(reg)) {
                (Some(Piece::Result(result)), _) => {
                    statement.ties.push((result, sources.len()));
                    vec![source]
                }
                (Some(own), _) => {
                    statement.pieces.extend(move_between(own.clone(), source));
                    vec![own]
                }
                _ if constraint.contains('*') && !letters.contains(['m', 'o', 'Z', 'Q']) => {
                    return refuse("a structure as a register operand of an `asm`");
                }
                _ if constraint.contains('*') => {
                    vec![Piece::Text("0(".into()), source, Piece::Text(")".into())]
                }
                (_, Some(constant)) if takes_constant => {
                    operands.push(vec![Piece::Text(constant)]);
                    continue;
                }
                _ if letters.contains(['r', 'v', 'f', 'b', 'd', 'X']) => vec![source],
                _ => {
                    return refuse(format!(
                        "an operand of an `asm` that does not meet its constraint \"{letters}\""
                    ));
                }
            });
            sources.push(reg);
        }
        statement.clobbers.sort();
        statement.clobbers.dedup();
        if results != register_count(ty) {
            return refuse("a result of an `asm` that takes several registers");
        }
        statement.pieces.extend(substitute(
            template,
            &operands,
            &self.unit.unique_number().to_string(),
        )?);
        statement.pieces.extend(after);
        Ok(self.code.effect(Kind::Assembly(statement.into()), results, &sources, 0))
    }
}
