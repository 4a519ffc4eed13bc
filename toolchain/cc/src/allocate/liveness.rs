//! Where each register holds a value that is still needed.
//!
//! Instructions are numbered through the function. One reads at twice its number, and writes one
//! position later.

use crate::code::flow::Flow;
use crate::code::{BlockId, Function, Kind, Reg};
use std::collections::BTreeMap;

/// Positions from `start` up to `end`.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// Spans that do not overlap, by their starts.
#[derive(Clone, Default)]
pub struct Occupied(BTreeMap<u32, u32>);

impl Occupied {
    pub fn has_room_for(&self, spans: &[Span]) -> bool {
        spans.iter().all(|span| {
            self.0.range(..span.end).next_back().is_none_or(|(_, end)| *end <= span.start)
        })
    }

    pub fn take(&mut self, spans: &[Span]) {
        self.0.extend(spans.iter().map(|span| (span.start, span.end)));
    }
}

pub struct Liveness {
    /// For each register, in order. None reaches beyond its block, or past another write.
    pub spans: Vec<Vec<Span>>,
    /// The position at which each call reads its arguments.
    calls: Vec<u32>,
}

/// For each block, the registers that are needed after it.
fn live_out(function: &Function, flow: &Flow) -> Vec<Vec<Reg>> {
    let (mut read_first, mut written) =
        (function.table(Vec::<BlockId>::new()), function.table(Vec::<BlockId>::new()));
    for &id in &flow.order {
        let steps = function[id].insts.iter().map(|inst| (&inst.sources[..], &inst.results[..]));
        for (sources, results) in steps.chain([(&function[id].exit.sources[..], &[][..])]) {
            let unwritten = sources.iter().filter(|reg| written[reg.index()].last() != Some(&id));
            unwritten.for_each(|reg| read_first[reg.index()].push(id));
            results.iter().for_each(|reg| written[reg.index()].push(id));
        }
    }
    let count = function.blocks.len();
    let (mut live_out, mut writes, mut entered) =
        (vec![Vec::new(); count], vec![None; count], vec![None; count]);
    for reg in (Reg::PHYSICAL..function.registers).map(Reg) {
        written[reg.index()].iter().for_each(|id| writes[id.index()] = Some(reg));
        let mut pending = std::mem::take(&mut read_first[reg.index()]);
        while let Some(id) = pending.pop() {
            if entered[id.index()].replace(reg) == Some(reg) {
                continue;
            }
            for from in flow.predecessors(id) {
                if live_out[from.index()].last() != Some(&reg) {
                    live_out[from.index()].push(reg);
                    pending.extend((writes[from.index()] != Some(reg)).then_some(*from));
                }
            }
        }
    }
    live_out
}

impl Liveness {
    /// The position at which each block starts.
    pub fn block_starts(function: &Function, flow: &Flow) -> Vec<(BlockId, u32)> {
        let start = |next: &mut u32, &id: &BlockId| {
            Some((id, std::mem::replace(next, *next + 2 * function[id].insts.len() as u32 + 2)))
        };
        flow.order.iter().scan(0, start).collect()
    }

    pub fn of(function: &Function, flow: &Flow) -> Liveness {
        let (live_out, mut ends) = (live_out(function, flow), function.table(None));
        let mut liveness = Liveness { spans: function.table(Vec::new()), calls: Vec::new() };
        for (id, start) in Liveness::block_starts(function, flow).into_iter().rev() {
            let (block, mut open) = (&function[id], Vec::new());
            let exit = start + 2 * block.insts.len() as u32;
            let mut read = |ends: &mut [Option<u32>], regs: &[Reg], end: u32| {
                open.extend(
                    regs.iter().filter(|reg| *ends[reg.index()].get_or_insert(end) == end).copied(),
                );
            };
            read(&mut ends, &live_out[id.index()], exit + 2);
            read(&mut ends, &block.exit.sources, exit + 1);
            for (index, inst) in block.insts.iter().enumerate().rev() {
                let position = start + 2 * index as u32;
                for (number, reg) in inst.results.iter().enumerate() {
                    // An `asm` may write before it has read everything.
                    let is_early = matches!(inst.kind, Kind::Assembly(_))
                        && !inst.ties().iter().any(|tie| tie.0 == number);
                    let end = ends[reg.index()].take().unwrap_or(position + 2);
                    liveness.spans[reg.index()]
                        .push(Span { start: position + u32::from(!is_early), end });
                }
                if let Kind::Assembly(statement) = &inst.kind {
                    // No result may take the register of another operand that has the same value.
                    let is_tied = |number| statement.ties.iter().any(|tie| tie.1 == number);
                    let untied = (0..inst.sources.len()).filter(|number| !is_tied(*number));
                    untied
                        .for_each(|number| read(&mut ends, &[inst.sources[number]], position + 2));
                }
                read(&mut ends, &inst.sources, position + 1);
                liveness.calls.extend(matches!(inst.kind, Kind::Call(_)).then_some(position));
            }
            for reg in open {
                liveness.spans[Reg::index(reg)]
                    .extend(ends[reg.index()].take().map(|end| Span { start, end }));
            }
        }
        liveness.spans.iter_mut().for_each(|spans| spans.reverse());
        liveness.calls.reverse();
        liveness
    }

    pub fn crosses_call(&self, reg: Reg) -> bool {
        self.spans[reg.index()].iter().any(|span| {
            self.calls
                .get(self.calls.partition_point(|call| *call < span.start))
                .is_some_and(|call| call + 1 < span.end)
        })
    }
}
