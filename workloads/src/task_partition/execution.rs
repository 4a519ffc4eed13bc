//! Runs a partitioned graph on the simulated Cell: a group is computation, and an edge is DMA.

use super::graph::Graph;
use cellsim_core::dma::MAX_TRANSFER_BYTES;
use cellsim_core::program::*;
use cellsim_core::{Fault, Options, Outcome};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Costs are scaled so that the mean group, with its inputs, lasts as long as this many rounds of
/// the busy loop. Handing out a group then matters little. Many groups share a fixed total.
const ROUNDS_PER_GROUP: usize = 4096;
const MOST_ROUNDS: usize = 1 << 24;
/// The sizes that are timed to find the speed of computing and of DMA.
const PROBE_ROUNDS: u32 = 4096;
const PROBE_BYTES: u32 = 8 * MAX_TRANSFER_BYTES;

/// Times in the graph's own steps of cost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Makespan {
    pub spes: usize,
    /// For these SPEs, where a group fetches its inputs one after another and then computes.
    pub predicted: f64,
    pub measured: f64,
    pub cycles: u64,
}

struct GroupRunner;

impl SpeProgram for GroupRunner {
    const CODE_BYTES: u32 = 1024;

    async fn run<S: Spe>(&self, spe: &S) {
        let buffer = spe.alloc::<u8>("inputs", MAX_TRANSFER_BYTES as usize).start();
        let source = spe.spu_read_in_mbox().await;
        loop {
            let bytes = spe.spu_read_in_mbox().await;
            if spe.unlikely(bytes.eq(u32::MAX)) {
                return;
            }
            for done in spe.range(0, bytes, MAX_TRANSFER_BYTES).unhinted() {
                spe.mfc_get(buffer, source, (bytes - done).min(MAX_TRANSFER_BYTES), 0).await;
                spe.mfc_wait(1).await;
            }
            let mut state = bytes;
            for round in spe.range(0, spe.spu_read_in_mbox().await, 1) {
                state = state.mul16(round);
            }
            spe.spu_write_out_mbox(state).await;
            spe.jump();
        }
    }
}

/// The groups that can start, the one with the longest path ahead first.
struct ReadyQueue {
    ready: BinaryHeap<(u64, usize)>,
    waiting: Vec<usize>,
    successors: Vec<Vec<usize>>,
    remaining: Vec<u64>,
}

impl ReadyQueue {
    fn new(graph: &Graph) -> ReadyQueue {
        let (mut waiting, mut successors) = (vec![0; graph.len()], vec![Vec::new(); graph.len()]);
        for edge in &graph.edges {
            waiting[edge.to] += 1;
            successors[edge.from].push(edge.to);
        }
        let remaining = graph.remaining_times();
        let sources = (0..graph.len()).filter(|&group| waiting[group] == 0);
        let ready = sources.map(|group| (remaining[group], group)).collect();
        ReadyQueue { ready, waiting, successors, remaining }
    }

    fn next(&mut self) -> Option<usize> {
        self.ready.pop().map(|(_, group)| group)
    }

    fn complete(&mut self, group: usize) {
        for &next in &self.successors[group] {
            self.waiting[next] -= 1;
            if self.waiting[next] == 0 {
                self.ready.push((self.remaining[next], next));
            }
        }
    }
}

struct Scheduler<'a> {
    graph: &'a Graph,
    /// The cost of all the edges into each group.
    inputs: Vec<u64>,
}

impl Scheduler<'_> {
    /// The same schedule on paper, with no contention and no cost for handing out work.
    fn predict(&self, workers: usize) -> u64 {
        let (mut queue, mut running, mut now) = (ReadyQueue::new(self.graph), BinaryHeap::new(), 0);
        loop {
            while running.len() < workers
                && let Some(group) = queue.next()
            {
                running.push(Reverse((now + self.inputs[group] + self.graph.costs[group], group)));
            }
            let Some(Reverse((end, group))) = running.pop() else { return now };
            now = end;
            queue.complete(group);
        }
    }
}

async fn start<P: Ppe>(ppe: &P, worker: usize, bytes: u32, rounds: u32) {
    ppe.send(worker, bytes).await;
    ppe.send(worker, rounds).await;
}

async fn time_alone<P: Ppe>(ppe: &P, bytes: u32, rounds: u32) -> f64 {
    let began = ppe.clock();
    start(ppe, 0, bytes, rounds).await;
    ppe.receive(0).await;
    (ppe.clock() - began) as f64
}

impl PpeProgram for Scheduler<'_> {
    type Output = Makespan;

    async fn run<P: Ppe>(self, ppe: &P) -> Makespan {
        let (graph, workers) = (self.graph, ppe.workers());
        for worker in 0..workers {
            ppe.send(worker, ppe.alloc::<u8>("edge data", MAX_TRANSFER_BYTES as usize).start())
                .await;
        }
        // The first task also waits for the SPE to start.
        time_alone(ppe, 0, 0).await;
        let idle = time_alone(ppe, 0, 0).await;
        let per_round =
            (time_alone(ppe, 0, PROBE_ROUNDS).await - idle).max(1.0) / f64::from(PROBE_ROUNDS);
        let per_byte =
            (time_alone(ppe, PROBE_BYTES, 0).await - idle).max(1.0) / f64::from(PROBE_BYTES);
        let total = graph.total_work() + self.inputs.iter().sum::<u64>();
        let rounds = (graph.len().max(8) * ROUNDS_PER_GROUP).min(MOST_ROUNDS);
        let per_step = per_round * rounds as f64 / total.max(1) as f64;

        let (mut queue, mut doing, began) =
            (ReadyQueue::new(graph), vec![None; workers], ppe.clock());
        loop {
            while let Some(worker) = doing.iter().position(Option::is_none)
                && let Some(group) = queue.next()
            {
                let amount = |cost: u64, each: f64| (cost as f64 * per_step / each).round() as u32;
                let bytes = amount(self.inputs[group], per_byte) & !15;
                start(ppe, worker, bytes, amount(graph.costs[group], per_round)).await;
                doing[worker] = Some(group);
            }
            if doing.iter().all(Option::is_none) {
                break;
            }
            let (worker, _) = ppe.receive_any().await;
            doing[worker].take().into_iter().for_each(|group| queue.complete(group));
        }
        let cycles = ppe.clock() - began;
        for worker in 0..workers {
            ppe.send(worker, u32::MAX).await;
        }
        let predicted = self.predict(workers) as f64;
        Makespan { spes: workers, predicted, measured: cycles as f64 / per_step, cycles }
    }
}

pub(super) fn simulate(graph: &Graph, options: &Options) -> Outcome<Makespan> {
    let mut inputs = vec![0; graph.len()];
    graph.edges.iter().for_each(|edge| inputs[edge.to] += edge.cost);
    cellsim_core::run(options, Scheduler { graph, inputs }, &GroupRunner)
}

/// Runs the fused graph on the machine and SPEs of `options`, clear of that run's trace and limits.
pub(super) fn execute(graph: &Graph, options: &Options) -> Result<Makespan, Fault> {
    let mut own = Options::simulated(options.machine.clone(), options.spes);
    own.strict = options.strict;
    simulate(graph, &own).result
}
