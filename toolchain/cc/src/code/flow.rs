//! The shape of a function: order, dominators and loops.

use super::{BlockId, Exit, Function, Phi};

pub struct Loop {
    pub header: BlockId,
    /// In the order of [`Flow::order`], those of inner loops too.
    pub blocks: Vec<BlockId>,
    pub parent: Option<usize>,
    pub is_innermost: bool,
}

pub struct Flow {
    /// The blocks that can be reached, each before its successors except along a loop's way back.
    pub order: Vec<BlockId>,
    rank: Vec<usize>,
    predecessors: Vec<Vec<BlockId>>,
    /// Each block's range in a walk of the tree of dominators.
    spans: Vec<std::ops::Range<usize>>,
    /// Inner before outer.
    pub loops: Vec<Loop>,
    innermost: Vec<Option<usize>>,
}

const UNREACHED: usize = usize::MAX;

fn reverse_postorder(function: &Function) -> Vec<BlockId> {
    let (mut seen, mut order) = (vec![false; function.blocks.len()], Vec::new());
    let mut path = vec![(BlockId::ENTRY, function[BlockId::ENTRY].exit.successors())];
    seen[0] = true;
    while let Some((block, successors)) = path.last_mut() {
        match successors.next_back() {
            Some(next) if std::mem::replace(&mut seen[next.index()], true) => {}
            Some(next) => path.push((next, function[next].exit.successors())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Flow {
    pub fn of(function: &Function) -> Flow {
        let (order, count) = (reverse_postorder(function), function.blocks.len());
        let (mut rank, mut predecessors) = (vec![UNREACHED; count], vec![Vec::new(); count]);
        for (position, &block) in order.iter().enumerate() {
            rank[block.index()] = position;
            function[block]
                .exit
                .successors()
                .for_each(|next| predecessors[next.index()].push(block));
        }
        let mut flow = Flow {
            order,
            rank,
            predecessors,
            spans: Vec::new(),
            loops: Vec::new(),
            innermost: vec![None; count],
        };
        flow.spans = flow.dominator_spans();
        flow.find_loops();
        flow
    }

    /// By rank, after Cooper, Harvey and Kennedy.
    fn immediate_dominators(&self) -> Vec<usize> {
        let mut parents = vec![UNREACHED; self.order.len()];
        parents[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (rank, &block) in self.order.iter().enumerate().skip(1) {
                let known = self.predecessors(block).iter().map(|from| self.rank(*from));
                let common =
                    known.filter(|from| parents[*from] != UNREACHED).reduce(|mut a, mut b| {
                        while a != b {
                            (a, b) = (a.min(b), parents[a.max(b)]);
                        }
                        a
                    });
                let common = common.unwrap_or(UNREACHED);
                changed |= std::mem::replace(&mut parents[rank], common) != common;
            }
        }
        parents
    }

    fn dominator_spans(&self) -> Vec<std::ops::Range<usize>> {
        let parents = self.immediate_dominators();
        let mut sizes = vec![1; parents.len()];
        (1..parents.len()).rev().for_each(|rank| sizes[parents[rank]] += sizes[rank]);
        let (mut spans, mut free) = (vec![0..0; self.rank.len()], vec![0; parents.len()]);
        for (rank, block) in self.order.iter().enumerate() {
            let start = free[parents[rank]];
            free[parents[rank]] += sizes[rank];
            (spans[block.index()], free[rank]) = (start..start + sizes[rank], start + 1);
        }
        spans
    }

    fn find_loops(&mut self) {
        for header in self.order.clone().into_iter().rev() {
            let latches =
                self.predecessors(header).iter().filter(|from| self.dominates(header, **from));
            let mut pending: Vec<_> = latches.copied().collect();
            if pending.is_empty() {
                continue;
            }
            let index = self.loops.len();
            let mut found = Loop { header, blocks: vec![header], parent: None, is_innermost: true };
            self.innermost[header.index()] = Some(index);
            while let Some(block) = pending.pop() {
                let outer = |inner: &usize| self.loops.get(*inner)?.parent;
                match std::iter::successors(self.innermost[block.index()], outer).last() {
                    Some(known) if known == index => {}
                    Some(inner) => {
                        (self.loops[inner].parent, found.is_innermost) = (Some(index), false);
                        found.blocks.extend(&self.loops[inner].blocks);
                        pending.extend(self.predecessors(self.loops[inner].header));
                    }
                    None => {
                        self.innermost[block.index()] = Some(index);
                        found.blocks.push(block);
                        pending.extend(self.predecessors(block));
                    }
                }
            }
            found.blocks.sort_by_key(|block| self.rank(*block));
            self.loops.push(found);
        }
    }

    pub fn rank(&self, block: BlockId) -> usize {
        self.rank[block.index()]
    }

    pub fn reaches(&self, block: BlockId) -> bool {
        self.rank(block) != UNREACHED
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    pub fn dominates(&self, first: BlockId, second: BlockId) -> bool {
        self.spans[first.index()].contains(&self.spans[second.index()].start)
    }

    /// The innermost loop around a block.
    pub fn loop_of(&self, block: BlockId) -> Option<&Loop> {
        Some(&self.loops[(*self.innermost.get(block.index())?)?])
    }

    pub fn contains(&self, outer: &Loop, block: BlockId) -> bool {
        std::iter::successors(self.loop_of(block), |inner| Some(&self.loops[inner.parent?]))
            .any(|around| around.header == outer.header)
    }

    /// The blocks from which a loop is entered.
    pub fn entries(&self, of: &Loop) -> Vec<BlockId> {
        self.predecessors(of.header)
            .iter()
            .copied()
            .filter(|from| !self.contains(of, *from))
            .collect()
    }

    /// The block that leads only to the loop, and is the only way into it.
    pub fn preheader(&self, function: &Function, of: &Loop) -> Option<BlockId> {
        match self.entries(of)[..] {
            [only] if function[only].exit.way == super::Way::Jump => Some(only),
            _ => None,
        }
    }
}

impl Function {
    /// Leads the edges from some predecessors of `target` through a new block.
    pub fn split_predecessors(&mut self, target: BlockId, moved: &[BlockId]) -> BlockId {
        let between = self.add_block();
        self[between].exit = Exit::jump(target, self[moved[0]].exit.line);
        moved.iter().for_each(|from| self[*from].exit.retarget(target, between));
        for index in 0..self[target].phis.len() {
            let result = self.fresh();
            let phi = &mut self[target].phis[index];
            let inputs: Vec<_> =
                phi.inputs.extract_if(.., |input| moved.contains(&input.0)).collect();
            phi.inputs.push((between, if moved.len() == 1 { inputs[0].1 } else { result }));
            if moved.len() > 1 {
                let is_word = phi.is_word;
                self[between].phis.push(Phi { result, inputs, is_word });
            }
        }
        between
    }

    /// Gives each loop a preheader, unless a jump table leads into it, and returns the new flow.
    pub fn add_preheaders(&mut self) -> Flow {
        let flow = Flow::of(self);
        for found in &flow.loops {
            let entries = flow.entries(found);
            let is_direct = entries.iter().all(|from| self[*from].exit.way != super::Way::Indirect);
            if is_direct && flow.preheader(self, found).is_none() {
                self.split_predecessors(found.header, &entries);
            }
        }
        Flow::of(self)
    }
}
