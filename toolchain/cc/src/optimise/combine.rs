//! The last choices of instruction: pairs that one instruction does, and how to make constants.

use super::tidy::remove_dead_code;
use crate::code::builder::Builder;
use crate::code::forms::{lane_value, maker};
use crate::code::memory::{Memory, Origin};
use crate::code::{Function, Inst, Kind, Place, Reg, Symbol};
use cellsim_core::isa::Op;

fn is_plain_access(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Load(None, _) | Kind::Store(None, _)) && inst.immediate == 0
}

/// `uses` leaves out those as the whole address of a load or store.
fn fuse(code: &Builder, uses: &[u32], inst: &Inst) -> Option<Inst> {
    let inner = |reg: Reg, most: u32| code.definition(reg).filter(|_| uses[reg.index()] <= most);
    let with =
        |op, sources: &[Reg]| Inst::new(Kind::Machine(op), &inst.results, sources, 0, inst.line);
    match (inst.op(), &inst.sources[..]) {
        (Some(Op::Xori), &[a]) if inst.immediate == -1 => {
            let inner = inner(a, 1)?;
            let pairs = [(Op::And, Op::Nand), (Op::Or, Op::Nor), (Op::Xor, Op::Eqv)];
            Some(with(pairs.iter().find(|pair| Some(pair.0) == inner.op())?.1, &inner.sources))
        }
        (None, [value @ .., address]) if is_plain_access(inst) => {
            let sum = inner(*address, 0).filter(|sum| sum.op() == Some(Op::A))?;
            Some(Inst {
                sources: value.iter().chain(&sum.sources).copied().collect(),
                ..inst.clone()
            })
        }
        _ => None,
    }
}

fn make_constant(function: &mut Function, quad: u128, like: &Inst) -> Vec<Inst> {
    let with = |kind, results: &[Reg], sources: &[Reg], immediate| {
        Inst::new(kind, results, sources, immediate, like.line)
    };
    if let Some((op, immediate)) = maker(quad) {
        return vec![with(Kind::Machine(op), &like.results, &[], immediate)];
    }
    if let Some(word) = lane_value(32, quad) {
        let upper = [function.fresh()];
        let lower = with(Kind::Machine(Op::Iohl), &like.results, &upper, word & 0xffff);
        return vec![with(Kind::Machine(Op::Ilhu), &upper, &[], word >> 16 & 0xffff), lower];
    }
    let index = function
        .constants
        .iter()
        .position(|known| *known == quad)
        .unwrap_or(function.constants.len());
    function.constants.resize(function.constants.len().max(index + 1), quad);
    let pool = Place::Symbol(Symbol { name: function.label("constants"), align: 16, size: 0 });
    vec![with(
        Kind::Load(Some(pool), Memory::of(Origin::Constant)),
        &like.results,
        &[],
        16 * index as i32,
    )]
}

pub fn combine(function: &mut Function) {
    let mut uses = function.use_counts();
    let accesses =
        function.blocks.iter().flat_map(|block| &block.insts).filter(|inst| is_plain_access(inst));
    accesses.for_each(|inst| uses[inst.address()[0].index()] -= 1);
    let code = Builder::new(function);
    for id in code.function.ids() {
        let fused = |inst: &Inst| fuse(&code, &uses, inst).unwrap_or_else(|| inst.clone());
        code.function[id].insts = code.function[id].insts.iter().map(fused).collect();
    }
    remove_dead_code(function);
}

/// No pass after this knows a constant when it sees one.
pub fn make_constants(function: &mut Function) {
    for id in function.ids() {
        for inst in std::mem::take(&mut function[id].insts) {
            let made = match inst.kind {
                Kind::Constant(quad) => make_constant(function, quad, &inst),
                _ => vec![inst],
            };
            function[id].insts.extend(made);
        }
    }
}
