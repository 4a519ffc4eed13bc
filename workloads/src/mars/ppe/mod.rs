//! The framework's side on the PPE: it cuts the input, sums the counts and directs the stages.

mod dispatcher;
mod io;
mod sort;
mod split;

use super::settings::Plan;
use super::task::{Task, kind};
use super::{Cut, Input, MapReduce, Settings, Sort, Summary};
use cellsim_core::Options;
use cellsim_core::program::*;
use dispatcher::Dispatcher;
use split::{Source, Splitter};

/// Effective addresses, or item numbers.
type Span = std::ops::Range<u32>;

/// What the master needs to know of a job.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub cut: Cut,
    pub sorts: bool,
    pub reduces: bool,
}

impl Pass {
    pub fn of<J: MapReduce>(job: &J, settings: &Settings) -> Pass {
        let sorts = J::SORT != Sort::None && !settings.no_sort;
        Pass { cut: job.cut(), sorts, reduces: sorts && J::REDUCES && !settings.no_reduce }
    }
}

pub(super) struct Master<'m> {
    pub options: &'m Options,
    pub settings: &'m Settings,
    pub plan: Plan,
    pub passes: Vec<Pass>,
    pub input: &'m Input,
    pub collect: &'m mut dyn FnMut(&[u8], &[u8]),
}

impl PpeProgram for Master<'_> {
    type Output = Summary;

    fn works_too(&self) -> bool {
        self.settings.coprocess && !self.options.native && self.options.spes > 0
    }

    async fn run<P: Ppe>(self, ppe: &P) -> Summary {
        let (settings, coprocess) = (self.settings, self.works_too());
        let charges_io = !settings.no_io && !self.options.native;
        let mut dispatcher = Dispatcher::new(ppe, ppe.workers() - usize::from(coprocess), settings);
        let mut splitter = Splitter::new(ppe, dispatcher.capacity + self.input.files.len());
        dispatcher.phase("io");
        let table = io::stage(ppe, "table", std::slice::from_ref(&self.input.table), charges_io);
        dispatcher.table = table.into_iter().next().unwrap_or_default();
        let mut spans = io::stage(ppe, "input", &self.input.files, charges_io);
        let mut summary = Summary::default();
        for (number, pass) in (0..).zip(&self.passes) {
            dispatcher.pass = number;
            let source = match self.input.items {
                _ if number > 0 => Source::Pairs(&spans),
                Some(count) => Source::Items(count),
                None => Source::Files(&spans, pass.cut),
            };
            let share = match coprocess && number == 0 {
                true => Some(measure_share(&mut dispatcher, &mut splitter, &source).await),
                false => None,
            };
            summary.ppe_share = summary.ppe_share.or(share);
            spans = run_pass(&mut dispatcher, &mut splitter, source, *pass, share, self.plan).await;
        }
        dispatcher.phase("io");
        summary.pairs = io::collect(ppe, &spans, charges_io, self.collect);
        summary.phases = dispatcher.dismiss().await;
        summary
    }
}

/// Times the map of a sample on an SPE and on the PPE, and gives the share at which they would end together.
async fn measure_share<P: Ppe>(
    dispatcher: &mut Dispatcher<'_, P>,
    splitter: &mut Splitter<'_, P>,
    source: &Source<'_>,
) -> f64 {
    dispatcher.phase("calibrate");
    let (sample, _frame, mut speeds) = (splitter.sample(source), dispatcher.ppe.frame(), [0.0; 2]);
    for (speed, worker) in speeds.iter_mut().zip([0, dispatcher.ppe_worker()]) {
        dispatcher.describe(0, kind::MAP_COUNT, sample.clone());
        let began = dispatcher.ppe.clock();
        dispatcher.run_on(worker, 0).await;
        dispatcher.place_output("output of the sample", 1, dispatcher.prefix_sum(1), kind::MAP);
        dispatcher.run_on(worker, 0).await;
        *speed = 1.0 / (dispatcher.ppe.clock() - began).max(1) as f64;
    }
    speeds[1] / (speeds[1] + speeds[0] * dispatcher.map_groups as f64)
}

/// Map, sort and reduce. It gives the pairs of the result, in order.
async fn run_pass<P: Ppe>(
    dispatcher: &mut Dispatcher<'_, P>,
    splitter: &mut Splitter<'_, P>,
    source: Source<'_>,
    pass: Pass,
    ppe_share: Option<f64>,
    plan: Plan,
) -> Vec<Span> {
    dispatcher.phase("map");
    let lists = splitter.split(&source, dispatcher.map_tasks, ppe_share);
    let tasks = lists.len();
    lists
        .into_iter()
        .enumerate()
        .for_each(|(task, list)| dispatcher.describe(task, kind::MAP_COUNT, list));
    dispatcher.run_divided(tasks, ppe_share.is_some()).await;
    let bytes = dispatcher.prefix_sum(tasks);
    let spare = pass.sorts.then(|| merge_space(dispatcher.ppe, source.memory(), bytes));
    let mapped = dispatcher.place_output("map output", tasks, bytes, kind::MAP);
    dispatcher.run_divided(tasks, ppe_share.is_some()).await;
    let Some(spare) = spare else { return mapped };

    dispatcher.phase("sort");
    let partitions = sort::sort(dispatcher, &mapped, spare, plan).await;
    if !pass.reduces {
        return partitions;
    }

    dispatcher.phase("reduce");
    let sizes: Vec<_> = partitions.iter().map(Span::len).collect();
    for (task, partition) in partitions.into_iter().enumerate() {
        dispatcher.describe(task, kind::REDUCE_COUNT, partition);
    }
    dispatcher.run_largest_first(&sizes, dispatcher.reduce_groups).await;
    let bytes = dispatcher.prefix_sum(sizes.len());
    let reduced = dispatcher.place_output("reduce output", sizes.len(), bytes, kind::REDUCE);
    dispatcher.run_largest_first(&sizes, dispatcher.reduce_groups).await;
    reduced
}

/// Room for a second copy of the map's output. The input is dead by then, so where it is the last
/// thing in memory, the room starts with it.
fn merge_space<P: Ppe>(ppe: &P, input: Span, bytes: usize) -> u32 {
    let top = allocate(ppe, "merge space", 0);
    let start = if input.end.next_multiple_of(128) == top { input.start & !127 } else { top };
    allocate(ppe, "merge space", bytes.saturating_sub((top - start) as usize));
    start
}

fn allocate<P: Ppe>(ppe: &P, name: &'static str, bytes: usize) -> u32 {
    ppe.reveal(ppe.alloc::<u8>(name, bytes).start())
}

impl<P: Ppe> Dispatcher<'_, P> {
    /// Turns the counted sizes into offsets, so that tasks can write without locks. Gives the total.
    fn prefix_sum(&self, tasks: usize) -> usize {
        let (mut quads, mut total) = (self.ppe.scalar(0), 0);
        for task in (0..tasks).map(|task| self.task(task)) {
            let counted = task.get(Task::QUADS);
            task.set(Task::OUTPUT, quads * 16);
            quads += counted;
            // Wider than a register, so that too much output is refused and does not wrap.
            total += 16 * self.ppe.reveal(counted) as usize;
        }
        total
    }

    /// Allocates the output, and readies the tasks to write it. Gives each one's part.
    fn place_output(&self, name: &'static str, tasks: usize, bytes: usize, kind: u32) -> Vec<Span> {
        let base = self.ppe.alloc::<u8>(name, bytes).start();
        let place = |task: Record<'_, P, Task>| {
            let start = task.get(Task::OUTPUT) + self.ppe.reveal(base);
            task.set(Task::OUTPUT, start);
            task.set(Task::KIND, start.cpu().scalar(kind));
            self.ppe.reveal(start)..self.ppe.reveal(start + task.get(Task::QUADS) * 16)
        };
        (0..tasks).map(|task| place(self.task(task))).collect()
    }
}
