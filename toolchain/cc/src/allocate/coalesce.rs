//! Gives both sides of a copy one register, unless they hold different values at once.

use super::liveness::{Liveness, Span};
use crate::code::flow::Flow;
use crate::code::{Function, Kind, Reg};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The register that first held a value.
type Content = Reg;

/// The spans of a group of registers, by their starts. None overlaps another.
#[derive(Clone, Default)]
struct Group(BTreeMap<u32, (u32, Content)>);

impl Group {
    fn overlapping(&self, span: Span) -> impl Iterator<Item = (u32, u32, Content)> {
        let before =
            self.0.range(..span.end).rev().map(|(start, (end, content))| (*start, *end, *content));
        before.take_while(move |(_, end, _)| *end > span.start)
    }

    fn agrees_with(&self, other: &Group) -> bool {
        other.0.iter().all(|(&start, &(end, content))| {
            self.overlapping(Span { start, end }).all(|own| own.2 == content)
        })
    }

    fn add(&mut self, mut span: Span, content: Content) {
        for (start, end, _) in self.overlapping(span).collect::<Vec<_>>() {
            self.0.remove(&start);
            span = Span { start: span.start.min(start), end: span.end.max(end) };
        }
        self.0.insert(span.start, (span.end, content));
    }
}

struct Groups {
    leaders: Vec<Reg>,
    groups: Vec<Group>,
}

impl Groups {
    fn leader(&self, mut reg: Reg) -> Reg {
        while self.leaders[reg.index()] != reg {
            reg = self.leaders[reg.index()];
        }
        reg
    }

    fn merge(&mut self, a: Reg, b: Reg) {
        let mut pair = [a, b].map(|reg| self.leader(reg));
        pair.sort_by_key(|leader| self.groups[leader.index()].0.len());
        let [small, large] = pair;
        if small != large && self.groups[large.index()].agrees_with(&self.groups[small.index()]) {
            for (start, (end, content)) in std::mem::take(&mut self.groups[small.index()].0) {
                self.groups[large.index()].add(Span { start, end }, content);
            }
            self.leaders[small.index()] = large;
        }
    }
}

/// Returns the register that stands for each. The hottest copies are tried first.
pub fn coalesce(
    function: &Function,
    flow: &Flow,
    frequencies: &[f32],
    tied: &[(Reg, Reg)],
) -> Vec<Reg> {
    let (mut copies, mut writes) = (Vec::new(), function.table(0));
    function
        .blocks
        .iter()
        .flat_map(|block| block.results())
        .for_each(|reg| writes[reg.index()] += 1);
    let mut contents: Vec<Content> = (0..function.registers).map(Reg).collect();
    // A phi's register holds something else after each copy into it.
    let mut copied_at = FxHashMap::default();
    for (id, start) in Liveness::block_starts(function, flow) {
        for (index, inst) in
            function[id].insts.iter().enumerate().filter(|(_, inst)| inst.kind == Kind::Copy)
        {
            let (to, from) = (inst.results[0], inst.sources[0]);
            if !to.is_physical() && !from.is_physical() {
                copies.push((frequencies[id.index()], to, from));
                copied_at.insert((to, start + 2 * index as u32 + 1), contents[from.index()]);
                if writes[to.index()] == 1 {
                    contents[to.index()] = contents[from.index()];
                }
            }
        }
    }
    let mut groups = Groups {
        leaders: (0..function.registers).map(Reg).collect(),
        groups: function.table(Group::default()),
    };
    for (reg, spans) in (0..).map(Reg).zip(Liveness::of(function, flow).spans) {
        let content = |span: &Span| {
            copied_at.get(&(reg, span.start)).copied().unwrap_or(contents[reg.index()])
        };
        groups.groups[reg.index()].0 =
            spans.iter().map(|span| (span.start, (span.end, content(span)))).collect();
    }
    // After a `longjmp`, a slot of the frame must not have been reused for a later value.
    if function.calls_setjmp {
        copies.clear();
    }
    copies.sort_by(|a, b| b.0.total_cmp(&a.0));
    tied.iter()
        .copied()
        .chain(copies.into_iter().map(|(_, to, from)| (to, from)))
        .for_each(|(a, b)| groups.merge(a, b));
    (0..function.registers).map(|reg| groups.leader(Reg(reg))).collect()
}
