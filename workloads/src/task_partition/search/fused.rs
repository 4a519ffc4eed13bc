//! A partly fused graph in the memory of the processor that works on it.
//!
//! The edges between two groups form one *link*. Links lie in a flat list with every link into a
//! group before every link out of it, so a longest path is one sweep with no inner loop. A group
//! is named by the offset of its leader's entry in the tables, which have a quadword for each node.

use super::lengths::Lengths;
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// What has been decided about an edge, and the flags of a link. Zero is undecided.
pub(super) const INTRA: u32 = 1;
pub(super) const INTER: u32 = 2;

/// A link is a quadword of these lanes, and then its [`Lengths`].
pub(super) mod link {
    pub const FROM: usize = 0;
    pub const TO: usize = 1;
    pub const FLAGS: usize = 2;
    /// The rank of one of its edges.
    pub const EDGE: usize = 3;
    pub const COSTS: i32 = 16;
    pub const BYTES: u32 = 32;
}

/// Hands out pieces of a block whose sizes are known only at run time.
pub(super) struct Arena<'a, C: Cpu>(pub Scalar<'a, C>);

impl<'a, C: Cpu> Arena<'a, C> {
    pub fn take(&mut self, bytes: impl Operand<'a, C>) -> Scalar<'a, C> {
        let start = self.0;
        self.0 += bytes;
        start
    }
}

#[inline(never)]
pub(super) fn copy<'a, C: Cpu>(to: Scalar<'a, C>, from: Scalar<'a, C>, bytes: Scalar<'a, C>) {
    let _call = to.cpu().call();
    for offset in to.cpu().range(0, bytes, 16) {
        to.store_indexed(offset, from.load_indexed::<u32>(offset));
    }
}

#[inline(never)]
pub(super) fn clear<'a, C: Cpu>(start: Scalar<'a, C>, bytes: Scalar<'a, C>) {
    let _call = start.cpu().call();
    let zero = start.cpu().splat(0u32);
    start.cpu().range(0, bytes, 16).for_each(|offset| start.store_indexed(offset, zero));
}

/// The two groups that a link joins.
#[inlined]
pub(super) fn ends<C: Cpu>(at: Scalar<'_, C>) -> (Scalar<'_, C>, Scalar<'_, C>) {
    let head = at.load_vector::<u32>(0);
    (spu_extract(head, link::FROM), spu_extract(head, link::TO))
}

#[inlined]
pub(super) fn lane<C: Cpu>(at: Scalar<'_, C>, lane: usize) -> Scalar<'_, C> {
    spu_extract(at.load_vector::<u32>(0), lane)
}

#[inlined]
pub(super) fn flag<'a, C: Cpu>(at: Scalar<'a, C>, flags: impl Operand<'a, C>) {
    let head = at.load_vector::<u32>(0);
    at.store_vector(0, spu_insert(spu_extract(head, link::FLAGS) | flags, head, link::FLAGS));
}

/// Makes a link inter, and pays for all its edges.
#[inlined]
pub(super) fn cut<C: Cpu>(at: Scalar<'_, C>) {
    flag(at, INTER);
    at.store_vector(link::COSTS, Lengths::load(at, link::COSTS).paid().0);
}

/// The unfused graph, and room to work that all its copies share.
pub(super) struct Original<'a, C: Cpu> {
    pub node_bytes: Scalar<'a, C>,
    pub link_bytes: Scalar<'a, C>,
    pub weights: Scalar<'a, C>,
    pub links: Scalar<'a, C>,
    /// The number of the latest fusion. Marks that hold an earlier one need no clearing.
    stamp: Scalar<'a, C>,
    downstream: Scalar<'a, C>,
    inside: Scalar<'a, C>,
    later_links: Scalar<'a, C>,
}

impl<'a, C: Cpu> Original<'a, C> {
    /// `image` holds the weights and then the links.
    pub fn new(
        image: Scalar<'a, C>,
        [node_bytes, link_bytes]: [Scalar<'a, C>; 2],
        arena: &mut Arena<'a, C>,
    ) -> Self {
        let (stamp, downstream, inside) =
            (arena.take(16), arena.take(node_bytes), arena.take(node_bytes));
        clear(stamp, arena.0 - stamp);
        let (links, later_links) = (image + node_bytes, arena.take(link_bytes));
        Original {
            node_bytes,
            link_bytes,
            weights: image,
            links,
            stamp,
            downstream,
            inside,
            later_links,
        }
    }
}

pub(super) struct Fused<'a, 'g, C: Cpu> {
    pub original: &'g Original<'a, C>,
    /// Whether an inter edge makes the edges parallel to it inter at once. Girkar's search waits.
    cuts_whole_links: bool,
    pub weights: Scalar<'a, C>,
    pub leaders: Scalar<'a, C>,
    pub links: Scalar<'a, C>,
    pub end: Scalar<'a, C>,
    /// The longest path to the end of each group, and from its start.
    pub finish: Scalar<'a, C>,
    pub rest: Scalar<'a, C>,
}

#[inlined]
impl<'a, 'g, C: Cpu> Fused<'a, 'g, C> {
    pub fn new(
        original: &'g Original<'a, C>,
        arena: &mut Arena<'a, C>,
        cuts_whole_links: bool,
    ) -> Self {
        let [finish, rest, weights, leaders] = [(); 4].each(|()| arena.take(original.node_bytes));
        let links = arena.take(original.link_bytes);
        Fused { original, cuts_whole_links, weights, leaders, links, end: links, finish, rest }
    }

    pub fn cpu(&self) -> &'a C {
        self.links.cpu()
    }

    #[track_caller]
    pub fn each_link(&self) -> Range<'a, C, u32> {
        self.cpu().range(self.links, self.end, link::BYTES)
    }

    #[track_caller]
    pub fn each_node(&self) -> Range<'a, C, u32> {
        self.cpu().range(0, self.original.node_bytes, 16)
    }

    pub fn leader(&self, node: Scalar<'a, C>) -> Scalar<'a, C> {
        (self.leaders + node).load_slot(0)
    }

    /// Goes back to the unfused graph.
    #[inline(never)]
    pub fn reset(&mut self) {
        let _call = self.cpu().call();
        let original = self.original;
        copy(self.weights, original.weights, original.node_bytes);
        copy(self.links, original.links, original.link_bytes);
        self.end = self.links + original.link_bytes;
        self.each_node().for_each(|node| (self.leaders + node).store_slot(0, node));
    }

    /// The graph that a byte of flags for each edge describes, if it has no contradiction.
    #[inline(never)]
    pub fn replay(&mut self, decisions: Scalar<'a, C>) -> bool {
        let _call = self.cpu().call();
        self.reset();
        for at in self.each_link() {
            let decision = (decisions + lane(at, link::EDGE)).load_byte(0);
            let costs = Lengths::load(at, link::COSTS);
            let is_inter = spu_splats(decision.eq(INTER).mask());
            at.store_vector(link::COSTS, spu_sel(costs.0, costs.paid().0, is_inter));
            flag(at, decision);
        }
        self.fuse_flagged()
    }

    pub fn copy_from(&mut self, other: &Self) {
        let bytes = other.end - other.weights;
        copy(self.weights, other.weights, bytes);
        self.end = self.weights + bytes;
    }

    /// Fuses every link that is flagged intra, and says whether that absorbed no inter edge.
    #[inline(never)]
    pub fn fuse_flagged(&mut self) -> bool {
        let _call = self.cpu().call();
        let cpu = self.cpu();
        loop {
            let is_flagged =
                |at: &Scalar<'a, C>| cpu.unlikely((lane(*at, link::FLAGS) & INTRA).is_nonzero());
            let Some(at) = self.each_link().find(is_flagged) else { return true };
            if !self.fuse(ends(at)) {
                return false;
            }
        }
    }

    /// Marks the descendants of `first`, and those of them that lead to `last`.
    fn mark_between(&self, first: Scalar<'a, C>, last: Scalar<'a, C>) -> Scalar<'a, C> {
        let &Original { stamp, downstream, inside, .. } = self.original;
        let mut now = stamp.load_slot(0) + 2;
        if self.cpu().unlikely(now.is_zero()) {
            clear(downstream, self.original.node_bytes * 2);
            now += 2;
        }
        [stamp, downstream + first, inside + last].iter().for_each(|at| at.store_slot(0, now));
        for at in self.each_link() {
            let (from, to) = ends(at);
            let (source, target) = (downstream + from, downstream + to);
            target.store_slot(0, target.load_slot(0).max(source.load_slot(0)));
        }
        let last_link = self.end + self.links - link::BYTES;
        for mirror in self.each_link() {
            let (from, to) = ends(last_link - mirror);
            let (source, target) = (inside + from, inside + to);
            let is_between = target.load_slot(0).eq(now) & (downstream + from).load_slot(0).eq(now);
            source.store_slot(0, is_between.select(now, source.load_slot(0)));
        }
        now
    }

    /// Fuses two linked groups and all that lie between them, since leaving one out would make a
    /// cycle. Returns false, and leaves rubbish, if that would absorb an inter edge.
    #[inline(never)]
    pub fn fuse(&mut self, (first, last): (Scalar<'a, C>, Scalar<'a, C>)) -> bool {
        let _call = self.cpu().call();
        let (cpu, &Original { downstream, inside, later_links, .. }) = (self.cpu(), self.original);
        let now = self.mark_between(first, last);
        // Links downstream of the new group move behind all the others, which keeps the order valid.
        let (mut earlier, mut later) = (self.links, later_links);
        for at in self.each_link() {
            let (mut head, costs) = (at.load_vector::<u32>(0), Lengths::load(at, link::COSTS));
            let (from, to) = (spu_extract(head, link::FROM), spu_extract(head, link::TO));
            let [leaves, enters] = [from, to].each(|end| (inside + end).load_slot(0).eq(now));
            let is_later = (downstream + to).load_slot(0).eq(now) & !enters;
            let place = is_later.select(later, earlier);
            if cpu.unlikely(leaves | enters) {
                let flags = spu_extract(head, link::FLAGS);
                if cpu.unlikely(leaves & enters) {
                    if cpu.unlikely((flags & INTER).is_nonzero()) {
                        return false;
                    }
                    let sum = Lengths::at(self.weights, first).plus(Lengths::at(self.weights, to));
                    self.weights.store_indexed(first, sum.0);
                    self.weights.store_indexed(to, cpu.splat(0u32));
                    continue;
                }
                // A neighbour's odd mark says that it has a link already, and `finish` says where.
                let neighbour = enters.select(from, to);
                let (mark, twin) = (inside + neighbour, self.finish + neighbour);
                if cpu.unlikely(mark.load_slot(0).eq(now - 1)) {
                    self.merge(twin.load_slot(0), flags, costs);
                    continue;
                }
                mark.store_slot(0, now - 1);
                twin.store_slot(0, place);
                head = spu_insert(leaves.select(first, from), head, link::FROM);
                head = spu_insert(enters.select(first, to), head, link::TO);
            }
            place.store_vector(0, head);
            place.store_vector(link::COSTS, costs.0);
            let next = place + link::BYTES;
            (earlier, later) = (is_later.select(earlier, next), is_later.select(next, later));
        }
        copy(earlier, later_links, later - later_links);
        self.end = earlier + (later - later_links);
        for node in self.each_node() {
            let leader = self.leader(node);
            let is_absorbed = (inside + leader).load_slot(0).eq(now);
            (self.leaders + node).store_slot(0, is_absorbed.select(first, leader));
        }
        true
    }

    fn merge(&self, twin: Scalar<'a, C>, flags: Scalar<'a, C>, costs: Lengths<'a, C>) {
        flag(twin, flags);
        twin.store_vector(link::COSTS, Lengths::load(twin, link::COSTS).plus(costs).0);
        if self.cuts_whole_links
            && self.cpu().unlikely((lane(twin, link::FLAGS) & INTER).is_nonzero())
        {
            cut(twin);
        }
    }

    /// Fills `finish`, and returns the critical path.
    #[inline(never)]
    pub fn sweep_forward(&self) -> Lengths<'a, C> {
        let _call = self.cpu().call();
        let (finish, weights, mut longest) = (self.finish, self.weights, Lengths::zero(self.cpu()));
        for node in self.each_node() {
            let weight = Lengths::at(weights, node);
            finish.store_indexed(node, weight.0);
            longest = longest.max(weight);
        }
        for at in self.each_link() {
            let (from, to) = ends(at);
            let step = Lengths::load(at, link::COSTS).plus(Lengths::at(weights, to));
            let through = Lengths::at(finish, from).plus(step);
            finish.store_indexed(to, Lengths::at(finish, to).max(through).0);
            longest = longest.max(through);
        }
        longest
    }

    /// Fills `rest`.
    #[inline(never)]
    pub fn sweep_backward(&self) {
        let _call = self.cpu().call();
        let (rest, last_link) = (self.rest, self.end + self.links - link::BYTES);
        copy(rest, self.weights, self.original.node_bytes);
        for mirror in self.each_link() {
            let at = last_link - mirror;
            let (from, to) = ends(at);
            let step = Lengths::load(at, link::COSTS).plus(Lengths::at(self.weights, from));
            rest.store_indexed(
                from,
                Lengths::at(rest, from).max(Lengths::at(rest, to).plus(step)).0,
            );
        }
    }

    /// After both sweeps, the longest path over a link that is paid for.
    pub fn over_link(&self, at: Scalar<'a, C>) -> Lengths<'a, C> {
        let (from, to) = ends(at);
        let around = Lengths::at(self.finish, from).plus(Lengths::at(self.rest, to));
        around.plus(Lengths::load(at, link::COSTS).paid())
    }

    /// After both sweeps, the longest path through the group of a node.
    pub fn through(&self, node: Scalar<'a, C>) -> Lengths<'a, C> {
        let [finish, rest, weight] = [self.finish, self.rest, self.weights]
            .each(|table| Lengths::at(table, self.leader(node)));
        finish.plus(rest).minus(weight)
    }
}

/// The best partition that one processor knows.
pub(super) struct Incumbent<'a, C: Cpu> {
    pub length: Lengths<'a, C>,
    pub leaders: Scalar<'a, C>,
}

#[inlined]
impl<'a, C: Cpu> Incumbent<'a, C> {
    /// Keeps the partition that makes all the undecided edges of `graph` inter, if it is better.
    pub fn consider(&mut self, graph: &Fused<'a, '_, C>, path: Lengths<'a, C>) {
        let length = path.paid();
        if graph.cpu().unlikely(length.below(self.length)) {
            self.length = length;
            copy(self.leaders, graph.leaders, graph.original.node_bytes);
        }
    }
}

/// What every method works with.
pub(super) struct SearchState<'a, 'g, C: Cpu> {
    pub current: Fused<'a, 'g, C>,
    pub trial: Fused<'a, 'g, C>,
    pub best: Incumbent<'a, C>,
}

/// The room that an [`Original`] and a [`SearchState`] take from their arena.
pub(super) fn arena_bytes(node_bytes: usize, link_bytes: usize) -> usize {
    16 + 11 * node_bytes + 3 * link_bytes
}

impl<'a, 'g, C: Cpu> SearchState<'a, 'g, C> {
    pub fn new(
        original: &'g Original<'a, C>,
        arena: &mut Arena<'a, C>,
        cuts_whole_links: bool,
    ) -> Self {
        let [current, trial] = [(); 2].map(|()| Fused::new(original, arena, cuts_whole_links));
        let leaders = arena.take(original.node_bytes);
        SearchState {
            current,
            trial,
            best: Incumbent { length: Lengths::zero(leaders.cpu()), leaders },
        }
    }
}
