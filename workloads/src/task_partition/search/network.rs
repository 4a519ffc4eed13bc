//! The network on an SPE: its inputs from a partial solution, and inference four units at a time.

use super::fused::{Fused, clear, ends, link};
use super::lengths::{Lengths, pick};
use crate::task_partition::model::{HIDDEN, INPUTS, LEAST_SHARE};
use cellsim_core::program::*;
use cellsim_inline::inlined;

const QUADS: usize = INPUTS.len() / 4;
const ROW_BYTES: u32 = 4 * HIDDEN as u32;
/// A row of weights for each input, the hidden biases, the output weights and the output bias.
pub(super) const BYTES: u32 = (INPUTS.len() as u32 + 2) * ROW_BYTES + 16;

type Floats<'a, C> = Vector<'a, C, f32>;

fn larger<'a, C: Cpu>(a: Floats<'a, C>, b: Floats<'a, C>) -> Floats<'a, C> {
    spu_sel(b, a, spu_cmpgt(a, b))
}

/// Lane 0 of each.
fn gather<'a, C: Cpu>([a, b, c, d]: [Floats<'a, C>; 4]) -> Floats<'a, C> {
    pick(pick(a, b, [0, 4, 0, 4]), pick(c, d, [0, 4, 0, 4]), [0, 1, 4, 5])
}

fn float<C: Cpu>(count: Scalar<'_, C>) -> Floats<'_, C> {
    spu_convtf(spu_splats(count), 0)
}

/// The reciprocal, refined by a step of Newton's method.
fn reciprocal<C: Cpu>(value: Floats<'_, C>) -> Floats<'_, C> {
    let rough = spu_re(value);
    spu_madd(spu_nmsub(value, rough, value.cpu().splat(1.0)), rough, rough)
}

/// Running statistics of costs, in lane 0.
struct Moments<'a, C: Cpu> {
    sum: Floats<'a, C>,
    squares: Floats<'a, C>,
    most: Floats<'a, C>,
}

#[inlined]
impl<'a, C: Cpu> Moments<'a, C> {
    fn new(cpu: &'a C) -> Self {
        let zero = cpu.splat(0.0);
        Moments { sum: zero, squares: zero, most: zero }
    }

    fn add(&mut self, cost: Lengths<'a, C>) {
        let cost = cost.paid().to_floats();
        let cost = pick(cost, cost, [0; 4]);
        self.sum += cost;
        self.squares = spu_madd(cost, cost, self.squares);
        self.most = larger(self.most, cost);
    }

    /// The mean, the maximum, the deviation and `fourth`, each as x / (x + `bound`). That keeps
    /// them between 0 and 1 whatever the file's unit.
    fn relative(
        &self,
        count: Scalar<'a, C>,
        fourth: Floats<'a, C>,
        bound: Floats<'a, C>,
    ) -> Floats<'a, C> {
        let share = reciprocal(float(count.max(1)));
        let mean = self.sum * share;
        let variance = larger(spu_nmsub(mean, mean, self.squares * share), mean.cpu().splat(1e-6));
        let values = gather([mean, self.most, variance * spu_rsqrte(variance), fourth]);
        values * reciprocal(values + bound)
    }
}

pub(super) struct Network<'a, C: Cpu> {
    pub weights: Scalar<'a, C>,
    pub unfused_path: Lengths<'a, C>,
    /// One less the margin.
    pub trust: Floats<'a, C>,
}

/// What deciding the links would add to the bound, as shares of it. Each link must be cut, and then
/// paid for, or fused, and then its ends lengthen each other's paths. The lesser growth is forced.
#[inline(never)]
fn growths<'a, C: Cpu>(graph: &Fused<'a, '_, C>, bound: Floats<'a, C>) -> Floats<'a, C> {
    let (cpu, _call) = (graph.cpu(), graph.cpu().call());
    let (zero, scale, one) = (cpu.splat(0.0), reciprocal(bound), cpu.splat(1.0));
    let growth = |length: Lengths<'a, C>| larger(spu_msub(length.to_floats(), scale, one), zero);
    let [mut most, mut forced, mut all_cut, mut all_fused] = [zero; 4];
    graph.sweep_backward();
    for at in graph.each_link() {
        let (from, to) = ends(at);
        let [[into_from, into_to], [after_from, after_to], [from_cost, to_cost]] =
            [graph.finish, graph.rest, graph.weights]
                .each(|table| [from, to].each(|end| Lengths::at(table, end)));
        // A path that goes over the link has both ends already.
        let over = into_from.plus(after_to);
        let beside = |whole: Lengths<'a, C>, other: Lengths<'a, C>| {
            Lengths(spu_splats(over.below(whole).mask()) & whole.plus(other).0)
        };
        let leaving = beside(into_from.plus(after_from).minus(from_cost), to_cost);
        let entering = beside(into_to.plus(after_to).minus(to_cost), from_cost);
        let (cut, fused) = (growth(graph.over_link(at)), growth(leaving.max(entering)));
        let lesser = spu_sel(cut, fused, spu_cmpgt(cut, fused));
        (most, forced) = (larger(most, lesser), forced + lesser);
        (all_cut, all_fused) = (all_cut + cut, all_fused + fused);
    }
    let values = gather([most, forced, all_cut, all_fused]);
    values * reciprocal(values + one)
}

/// The inputs, in the order of [`INPUTS`], for a graph whose edges up to rank `depth` are examined.
#[inline(never)]
pub(super) fn inputs<'a, C: Cpu>(
    graph: &Fused<'a, '_, C>,
    path: Lengths<'a, C>,
    unfused_path: Lengths<'a, C>,
    depth: Scalar<'a, C>,
) -> [Floats<'a, C>; QUADS] {
    let _call = graph.cpu().call();
    let (cpu, original) = (graph.cpu(), graph.original);
    let (mut node_costs, mut link_costs) = (Moments::new(cpu), Moments::new(cpu));
    let [mut groups, mut intra, mut inter] = [cpu.scalar(0); 3];
    for node in graph.each_node() {
        node_costs.add(Lengths::at(graph.weights, node));
        groups -= graph.leader(node).eq(node).mask();
    }
    let lengths = path.to_floats();
    let bound = larger(pick(lengths, lengths, [0; 4]), cpu.splat(1.0));
    let growths = growths(graph, bound);
    // That was the last use for `rest`, so it now counts each group's links in and out.
    let (mut most, sides) =
        (cpu.splat(0u32), [[1u32, 0, 0, 0], [0, 1, 0, 0]].each(|one| cpu.vector(one)));
    clear(graph.rest, original.node_bytes);
    for at in graph.each_link() {
        link_costs.add(Lengths::load(at, link::COSTS));
        let (from, to) = ends(at);
        for (group, side) in [to, from].into_iter().zip(sides) {
            let degrees = graph.rest.load_indexed::<u32>(group) + side;
            graph.rest.store_indexed(group, degrees);
            most = spu_sel(most, degrees, spu_cmpgt(degrees, most));
        }
    }
    for at in cpu.range(original.links, original.links + original.link_bytes, link::BYTES) {
        let (from, to) = ends(at);
        let is_intra = graph.leader(from).eq(graph.leader(to));
        intra -= is_intra.mask();
        inter -= (super::fused::lane(at, link::EDGE).lt(depth) & !is_intra).mask();
    }
    let [edges, links] =
        [original.link_bytes, graph.end - graph.links].each(|bytes| bytes >> link::BYTES.ilog2());
    let degrees = spu_convtf(most.cast(), 0);
    let counts = gather([edges - intra - inter, intra, inter, links].each(float));
    [
        pick(gather([groups, links, groups, links].each(float)), degrees, [0, 1, 4, 5]),
        node_costs.relative(groups, unfused_path.to_floats(), bound),
        link_costs.relative(links, pick(lengths, lengths, [2; 4]), bound),
        counts * reciprocal(pick(float(edges), float(groups), [0, 0, 0, 4])),
        growths,
    ]
}

#[inlined]
impl<'a, C: Cpu> Network<'a, C> {
    /// The network's output, in every lane.
    fn infer(&self, inputs: [Floats<'a, C>; QUADS]) -> Floats<'a, C> {
        let load = |row: usize, quad: usize| {
            self.weights.load_vector::<f32>(row as i32 * ROW_BYTES as i32 + 16 * quad as i32)
        };
        let mut hidden: [_; HIDDEN / 4] = unrolled(|quad| load(INPUTS.len(), quad));
        for row in 0..INPUTS.len() {
            let input = pick(inputs[row / 4], inputs[row / 4], [row as u32 % 4; 4]);
            let weights: [_; HIDDEN / 4] = unrolled(|quad| load(row, quad));
            for (sum, weight) in hidden.iter_mut().zip(weights) {
                *sum = spu_madd(input, weight, *sum);
            }
        }
        let (zero, mut output) = (self.weights.cpu().splat(0.0), load(INPUTS.len() + 2, 0));
        for (quad, sum) in hidden.into_iter().enumerate() {
            output = spu_madd(larger(sum, zero), load(INPUTS.len() + 1, quad), output);
        }
        output += spu_rlqwbyte(output, 8);
        output + spu_rlqwbyte(output, 4)
    }

    /// The predicted lower bound: never below Girkar's, nor above a partition that is in hand.
    #[inline(never)]
    pub fn estimate(
        &self,
        graph: &Fused<'a, '_, C>,
        path: Lengths<'a, C>,
        depth: Scalar<'a, C>,
    ) -> Lengths<'a, C> {
        let _call = graph.cpu().call();
        let share = self.infer(inputs(graph, path, self.unfused_path, depth));
        let growth = self.trust * reciprocal(larger(share, graph.cpu().splat(LEAST_SHARE)));
        let predicted = Lengths::from_float(path.to_floats() * growth);
        predicted.max(path.free()).min(path.paid())
    }
}
