//! Handing tasks to the workers.

use super::{Span, allocate};
use crate::mars::Settings;
use crate::mars::task::Task;
use crate::offload;
use cellsim_core::program::*;

pub(super) struct Dispatcher<'a, P: Ppe> {
    pub ppe: &'a P,
    pub map_groups: usize,
    pub map_tasks: usize,
    pub reduce_groups: usize,
    pub reduce_tasks: usize,
    /// The most tasks in any stage.
    pub capacity: usize,
    pub pass: u32,
    pub table: Span,
    tasks: u32,
    /// Each stretch's phase, and when it began.
    stretches: Vec<(&'static str, u64)>,
}

impl<'a, P: Ppe> Dispatcher<'a, P> {
    /// `workers` leaves out a PPE that works beside SPEs.
    pub fn new(ppe: &'a P, workers: usize, settings: &Settings) -> Self {
        let (map_groups, map_tasks) = settings.map.among(workers);
        let (reduce_groups, reduce_tasks) = settings.reduce.among(workers);
        let capacity = (map_tasks + 1).max(reduce_tasks);
        Dispatcher {
            ppe,
            map_groups,
            map_tasks,
            reduce_groups,
            reduce_tasks,
            capacity,
            pass: 0,
            table: 0..0,
            tasks: allocate(ppe, "tasks", capacity * Task::BYTES as usize),
            stretches: Vec::new(),
        }
    }

    pub fn phase(&mut self, name: &'static str) {
        self.ppe.phase(name);
        self.stretches.push((name, self.ppe.clock()));
    }

    pub fn ppe_worker(&self) -> usize {
        self.ppe.workers() - 1
    }

    fn address(&self, task: usize) -> u32 {
        self.tasks + task as u32 * Task::BYTES
    }

    pub fn task(&self, task: usize) -> Record<'a, P, Task> {
        Task::at(self.ppe.scalar(self.address(task)))
    }

    pub fn set(&self, task: usize, field: Field<Task>, value: u32) {
        self.task(task).set(field, self.ppe.scalar(value));
    }

    /// Fills in a task. Its count starts at zero, which is right for one that is never run.
    pub fn describe(&self, task: usize, kind: u32, input: Span) {
        self.task(task).fill([
            (Task::KIND, kind),
            (Task::PASS, self.pass),
            (Task::NUMBER, task as u32),
            (Task::INPUT, input.start),
            (Task::INPUT_END, input.end),
            (Task::TABLE, self.table.start),
            (Task::TABLE_BYTES, self.table.len() as u32),
            (Task::QUADS, 0),
            (Task::PARTITIONS, self.reduce_tasks as u32),
        ]);
    }

    async fn send(&self, worker: usize, tasks: std::ops::Range<usize>) {
        for task in [tasks.start, tasks.end] {
            self.ppe.send(worker, self.address(task)).await;
        }
    }

    pub async fn run_on(&self, worker: usize, task: usize) {
        self.send(worker, task..task + 1).await;
        offload::wait_for(self.ppe, 1).await;
    }

    /// Divides tasks of equal size among the map's groups beforehand, which leaves the PPE free to
    /// take the last one itself.
    pub async fn run_divided(&self, tasks: usize, last_on_ppe: bool) {
        let dealt = tasks - usize::from(last_on_ppe);
        let groups = self.map_groups.min(dealt);
        for group in 0..groups {
            self.send(group, dealt * group / groups..dealt * (group + 1) / groups).await;
        }
        if last_on_ppe {
            self.send(self.ppe_worker(), dealt..tasks).await;
        }
        offload::wait_for(self.ppe, groups + usize::from(last_on_ppe)).await;
    }

    /// Gives tasks of unequal size to whichever group is free. Size 0 is not run.
    pub async fn run_largest_first(&self, sizes: &[usize], groups: usize) {
        let mut tasks: Vec<_> = (0..sizes.len()).filter(|task| sizes[*task] > 0).collect();
        tasks.sort_by_key(|task| std::cmp::Reverse(sizes[*task]));
        offload::hand_out(self.ppe, groups, tasks, async |group, task| {
            self.send(group, task..task + 1).await
        })
        .await;
    }

    /// Ends the workers, and gives the time in each phase.
    pub async fn dismiss(self) -> Vec<(&'static str, u64)> {
        offload::dismiss(self.ppe).await;
        let ends = self.stretches.iter().skip(1).map(|(_, began)| *began).chain([self.ppe.clock()]);
        let mut phases: Vec<(&str, u64)> = Vec::new();
        for (&(name, began), end) in self.stretches.iter().zip(ends) {
            match phases.iter_mut().find(|(known, _)| *known == name) {
                Some((_, total)) => *total += end - began,
                None => phases.push((name, end - began)),
            }
        }
        phases
    }
}
