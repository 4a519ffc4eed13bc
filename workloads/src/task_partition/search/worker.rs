//! The worker on each SPE: it expands the partial solutions of a task and sends back the rest.

use super::Method;
use super::fused::{Arena, Original, SearchState, copy};
use super::girkar::Girkar;
use super::heuristic::Walk;
use super::layout::{Partial, Plan, Task};
use super::lengths::Lengths;
use super::network::{self, Network};
use super::stack::Stack;
use crate::offload;
use crate::task_partition::model::INPUTS;
use cellsim_core::Machine;
use cellsim_core::program::*;

const TAG: u32 = 0;
/// The network's inputs, which come before each partial solution in the log.
pub(super) const INPUT_BYTES: u32 = 4 * INPUTS.len() as u32;
/// The plan, the task and those inputs.
const FIXED_BYTES: u32 = 3 * 128;

pub(super) struct Worker {
    pub method: Method,
    /// Whether it logs what it expands, as examples for the network.
    pub records: bool,
}

/// Whether that much of the local store is left for the graph.
pub(super) fn has_room(machine: &Machine, bytes: usize) -> bool {
    bytes <= offload::free_bytes(machine, Worker::CODE_BYTES).saturating_sub(FIXED_BYTES) as usize
}

async fn transfer<'a, S: Spe>(
    opcode: u32,
    local: Scalar<'a, S>,
    remote: Scalar<'a, S>,
    bytes: impl Operand<'a, S>,
) {
    offload::transfer::<S, TAG>(opcode, local, remote, bytes).await;
}

struct TaskRunner<'a, 'g, S: Spe> {
    worker: &'g Worker,
    plan: Record<'a, S, Plan>,
    task: Record<'a, S, Task>,
    inputs: Scalar<'a, S>,
    state: SearchState<'a, 'g, S>,
    girkar: Girkar<'a, S>,
    parent: Record<'a, S, Partial>,
    open: Stack<'a, S>,
    deferred: Stack<'a, S>,
}

impl SpeProgram for Worker {
    const CODE_BYTES: u32 = 24 * 1024;

    async fn run<S: Spe>(&self, spe: &S) {
        let remote = spe.spu_read_in_mbox().await;
        if spe.unlikely(remote.is_zero()) {
            return;
        }
        let [plan, task, inputs] = [(); 3].each(|()| spe.alloc::<u8>("messages", 128).start());
        let (plan, task) = (Plan::at(plan), Task::at(task));
        let mut arena = Arena(spe.alloc::<u8>("graph", spe.free_bytes() as usize).start());
        transfer(opcode::GET, plan.start(), remote, Plan::BYTES).await;
        let image_bytes = plan.get(Plan::IMAGE_BYTES);
        let (image, weights) = (arena.take(image_bytes), arena.take(network::BYTES));
        transfer(opcode::GET, image, remote + Plan::BYTES, arena.0 - image).await;

        let sizes = [Plan::NODE_BYTES, Plan::LINK_BYTES].each(|field| plan.get(field));
        let original = Original::new(image, sizes, &mut arena);
        let unfused_path = Lengths(plan.get(Plan::UNFUSED_PATH));
        let network = (self.method == Method::Neural).then(|| Network {
            weights,
            unfused_path,
            trust: plan.get(Plan::TRUST),
        });
        let entry_bytes = plan.get(Plan::PARTIAL_BYTES);
        let [open, deferred] =
            [(); 2].map(|()| Stack::new(arena.take(plan.get(Plan::STACK_BYTES)), entry_bytes));
        let mut walk = Walk::new(spe.id(), arena.take(original.node_bytes));
        let mut runner = TaskRunner {
            worker: self,
            plan,
            task,
            inputs,
            state: SearchState::new(&original, &mut arena, self.method == Method::Exact),
            girkar: Girkar { ceiling: unfused_path, network },
            parent: Partial::at(arena.take(entry_bytes)),
            open,
            deferred,
        };
        loop {
            let remote = spe.spu_read_in_mbox().await;
            if spe.unlikely(remote.is_zero()) {
                return;
            }
            runner.accept(remote).await;
            for _ in spe.range(0, task.get(Task::ROUNDS), 1).unhinted() {
                walk.round(&mut runner.state);
            }
            runner.search().await;
            runner.reply(remote).await;
            spe.jump();
        }
    }
}

impl<'a, S: Spe> TaskRunner<'a, '_, S> {
    async fn accept(&mut self, remote: Scalar<'a, S>) {
        transfer(opcode::GET, self.task.start(), remote, Task::BYTES).await;
        let bytes = self.task.get(Task::PARTIALS_BYTES);
        transfer(opcode::GET, self.open.bottom, remote + Task::BYTES, bytes).await;
        (self.open.top, self.deferred.top) = (self.open.bottom + bytes, self.deferred.bottom);
        let incumbent = Lengths(self.task.get(Task::INCUMBENT));
        (self.girkar.ceiling, self.state.best.length) = (incumbent.free(), incumbent.paid());
    }

    fn ceiling(&self) -> Lengths<'a, S> {
        if self.worker.method.is_girkars() { self.girkar.ceiling } else { self.state.best.length }
    }

    /// Goes depth first within the task's horizon and budget.
    async fn search(&mut self) {
        let (spe, horizon) = (self.task.start().cpu(), Lengths(self.task.get(Task::HORIZON)));
        let (mut budget, entries) = (self.task.get(Task::BUDGET), spe.unhinted_loop());
        // Whether the current graph is that of the top of the stack, which saves replaying it.
        let mut is_current = spe.scalar(0);
        while entries.repeat_if(self.open.top.gt(self.open.bottom)) {
            self.open.top -= self.open.entry_bytes;
            let needs_replay = std::mem::replace(&mut is_current, spe.scalar(0)).is_zero();
            let (bounds, ceiling) =
                (Lengths(Partial::at(self.open.top).get(Partial::BOUNDS)), self.ceiling());
            if spe.unlikely(!bounds.paid().below(ceiling)) {
                continue;
            }
            if spe.unlikely(budget.is_zero() | horizon.below(bounds) | !bounds.below(ceiling)) {
                self.deferred.push(self.open.top);
                continue;
            }
            budget -= 1;
            copy(self.parent.start(), self.open.top, self.open.entry_bytes);
            if spe.unlikely(needs_replay)
                && !self.state.current.replay(self.parent.address(Partial::DECISIONS))
            {
                continue;
            }
            if self.worker.records {
                self.record().await;
            }
            if !self.worker.method.is_girkars() {
                self.state.expand_exactly(self.parent, &mut self.open);
            } else if self.girkar.expand(&mut self.state, self.parent, &mut self.open) {
                is_current = spe.scalar(1);
            }
        }
        self.task.set(Task::BUDGET, budget);
    }

    /// Logs the network's inputs and the partial solution that is about to be expanded.
    async fn record(&self) {
        let (graph, log) = (&self.state.current, self.plan.get(Plan::LOG));
        let (path, unfused) = (graph.sweep_forward(), Lengths(self.plan.get(Plan::UNFUSED_PATH)));
        let inputs = network::inputs(graph, path, unfused, self.parent.get(Partial::DEPTH));
        (0..).zip(inputs).for_each(|(quad, values)| self.inputs.store_vector(16 * quad, values));
        self.parent.set(Partial::BOUNDS, path.free().0);
        transfer(opcode::PUT, self.inputs, log, INPUT_BYTES).await;
        transfer(opcode::PUT, self.parent.start(), log + INPUT_BYTES, self.open.entry_bytes).await;
        self.plan.set(Plan::LOG, log + INPUT_BYTES + self.open.entry_bytes);
    }

    async fn reply(&self, remote: Scalar<'a, S>) {
        let (spe, best) = (self.task.start().cpu(), &self.state.best);
        if spe.unlikely(best.length.below(Lengths(self.task.get(Task::INCUMBENT)).paid())) {
            let bytes = self.state.current.original.node_bytes;
            transfer(opcode::PUT, best.leaders, self.task.get(Task::LEADERS), bytes).await;
        }
        let bytes = self.deferred.top - self.deferred.bottom;
        self.task.set(Task::INCUMBENT, self.ceiling().beside(best.length).0);
        self.task.set(Task::PARTIALS_BYTES, bytes);
        spe.mfc_put(self.task.start(), remote, Task::BYTES, TAG).await;
        transfer(opcode::PUT, self.deferred.bottom, remote + Task::BYTES, bytes).await;
        spe.spu_write_out_mbox(1).await;
    }
}
