//! The master on the PPE: it keeps the queue and the incumbent, and watches the limits.

use super::fused::{Arena, Original, SearchState, arena_bytes, copy};
use super::layout::{self, Partial, Plan, Sizes, Task};
use super::lengths::{Lengths, pair_words};
use super::queue::Queue;
use super::worker::{self, INPUT_BYTES};
use super::{Found, Method, Recorded, Search, Stop, network};
use crate::offload;
use cellsim_core::EffAddr;
use cellsim_core::program::*;

/// The heuristic's rounds are this over the square of the edges, since a round costs about that.
const HEURISTIC_EFFORT: usize = 1 << 20;
/// The same for the expansions in a task of the exact method.
const EXACT_TASK_EFFORT: usize = 1 << 16;
/// Greedy fusing of a large graph stops after visiting about this many nodes and edges.
const GREEDY_EFFORT: usize = 1 << 30;

pub(super) struct Master<'a> {
    pub search: &'a Search<'a>,
    /// When the search ends, on the PPE's clock.
    pub deadline: u64,
}

struct Run<'a, P: Ppe> {
    ppe: &'a P,
    search: &'a Search<'a>,
    deadline: u64,
    sizes: Sizes,
    /// The length that prunes, and that of the partition in `leaders`.
    incumbent: Lengths<'a, P>,
    leaders: Scalar<'a, P>,
    /// Each worker's task, and the expansions that it may be making.
    tasks: Vec<Record<'a, P, Task>>,
    granted: Vec<Option<usize>>,
    found: Found,
}

fn address<P: Ppe>(at: Scalar<'_, P>) -> EffAddr {
    EffAddr(at.cpu().reveal(at).into())
}

/// Sets a field of a plan that is yet to be staged.
fn preset<T: FieldType>(words: &mut [u32], field: Field<Plan, T>, quad: [u32; 4]) {
    words[field.offset() as usize / 4..field.end() as usize / 4].copy_from_slice(&quad);
}

fn first_length<P: Ppe>(lengths: Lengths<'_, P>) -> u64 {
    let [high, low] = [0, 1].map(|lane| lengths.0.cpu().reveal(spu_extract(lengths.0, lane)));
    u64::from(high) << 32 | u64::from(low)
}

impl PpeProgram for Master<'_> {
    type Output = Found;

    async fn run<P: Ppe>(self, ppe: &P) -> Found {
        let Master { search, deadline } = self;
        let (graph, sizes) = (search.graph, Sizes::of(search.graph));
        let unfused = graph.critical_path();
        // One group for everything is a partition too, but not one that Girkar starts from.
        let as_one =
            !search.method.is_girkars() && search.start.is_none() && graph.total_work() < unfused;
        let length = match search.start {
            // The unfused graph does not obey the decisions, so it bounds nothing.
            Some(_) => u64::MAX >> 2,
            None if as_one => graph.total_work(),
            None => unfused,
        };
        let leader = |word: usize| if as_one { 0 } else { 16 * (word / 4) as u32 };
        let mut run = Run {
            ppe,
            search,
            deadline,
            sizes,
            incumbent: Lengths(ppe.vector(pair_words(length, length))),
            leaders: ppe.stage("partition", (0..4 * graph.len()).map(leader)).start(),
            tasks: Vec::new(),
            granted: vec![None; ppe.workers()],
            found: Found { lower_bound: graph.longest_chain(), ..Found::default() },
        };
        if !worker::has_room(ppe.machine(), sizes.worker_bytes()) {
            run.work_alone();
        } else if !graph.edges.is_empty() {
            run.direct_workers(unfused).await;
        }
        offload::dismiss(ppe).await;
        let leaders = ppe.memory().read_words(address(run.leaders), 4 * graph.len());
        Found { leaders: leaders.into_iter().step_by(4).collect(), ..run.found }
    }
}

impl<'a, P: Ppe> Run<'a, P> {
    fn is_late(&self) -> bool {
        self.ppe.clock() >= self.deadline
    }

    /// A graph that no local store holds gets the greedy pass, on the PPE.
    fn work_alone(&mut self) {
        let (ppe, graph, Sizes { nodes, links, .. }) = (self.ppe, self.search.graph, self.sizes);
        // The greedy pass is all that the heuristic method asks for.
        self.found.stop = (self.search.method != Method::Heuristic).then_some(Stop::LocalStore);
        if self.search.method.is_girkars() {
            return;
        }
        ppe.phase("heuristic");
        let image = ppe.stage("graph", layout::image(graph).into_iter()).start();
        let mut arena = Arena(ppe.alloc::<u8>("fused graphs", arena_bytes(nodes, links)).start());
        let original =
            Original::new(image, [nodes, links].map(|bytes| ppe.scalar(bytes as u32)), &mut arena);
        let mut state = SearchState::new(&original, &mut arena, false);
        (state.best.length, state.best.leaders) = (self.incumbent, self.leaders);
        let mut spent = 0;
        state.fuse_greedily(&mut |passes| {
            spent += passes * (graph.len() + graph.edges.len());
            spent < GREEDY_EFFORT && !self.is_late()
        });
        if self.is_late() {
            self.found.stop = Some(Stop::Time);
        }
    }

    fn stage_plan(&self, unfused: u64, log: u32) -> Scalar<'a, P> {
        let (Sizes { nodes, links, partial, image, .. }, search) = (self.sizes, self.search);
        let mut words = vec![0; Plan::BYTES as usize / 4];
        preset(&mut words, Plan::NODE_BYTES, [nodes as u32; 4]);
        preset(&mut words, Plan::LINK_BYTES, [links as u32; 4]);
        preset(&mut words, Plan::PARTIAL_BYTES, [partial as u32; 4]);
        preset(&mut words, Plan::STACK_BYTES, [self.sizes.stack() as u32; 4]);
        preset(&mut words, Plan::IMAGE_BYTES, [image as u32; 4]);
        preset(&mut words, Plan::LOG, [log; 4]);
        preset(&mut words, Plan::UNFUSED_PATH, pair_words(unfused, unfused));
        preset(&mut words, Plan::TRUST, [(1.0 - search.margin as f32).to_bits(); 4]);
        words.extend(layout::image(search.graph));
        let end = words.len() + network::BYTES as usize / 4;
        words.extend(search.network.iter().flat_map(|network| network.words()));
        words.resize(end, 0);
        self.ppe.stage("graph and network", words.into_iter()).start()
    }

    async fn direct_workers(&mut self, unfused: u64) {
        let (ppe, search, sizes) = (self.ppe, self.search, self.sizes);
        let entry_bytes = INPUT_BYTES as usize + sizes.partial;
        let logged = if search.records { search.limits.expanded as usize } else { 0 };
        let log = ppe.alloc::<u8>("log", logged * entry_bytes).start();
        let plan = self.stage_plan(unfused, ppe.reveal(log));
        for worker in 0..ppe.workers() {
            let task =
                Task::at(ppe.alloc::<u8>("task", Task::BYTES as usize + sizes.stack()).start());
            task.set(Task::LEADERS, ppe.alloc::<u8>("partition", sizes.nodes).start());
            self.tasks.push(task);
            ppe.send(worker, plan).await;
        }
        if !search.method.is_girkars() && search.start.is_none() {
            self.walk().await;
        }
        if search.method != Method::Heuristic {
            self.branch_and_bound().await;
        }
        let bytes = logged.min(self.found.expanded as usize) * entry_bytes;
        let log = ppe.memory().read_bytes(address(log), bytes);
        self.found.recorded = log.chunks(entry_bytes).map(Recorded::parse).collect();
    }

    /// Sends a task, whose partial solutions are in place, with the incumbent.
    async fn assign(&mut self, worker: usize, partials: usize, budget: usize, rounds: usize) {
        let task = self.tasks[worker];
        task.set(Task::INCUMBENT, self.incumbent.0);
        task.fill([
            (Task::PARTIALS_BYTES, (partials * self.sizes.partial) as u32),
            (Task::BUDGET, budget as u32),
            (Task::ROUNDS, rounds as u32),
        ]);
        self.granted[worker] = Some(budget);
        self.ppe.send(worker, task.start()).await;
    }

    fn idle_worker(&self) -> Option<usize> {
        self.granted.iter().position(Option::is_none)
    }

    /// Waits for a reply, unless all are idle, and takes over its partition if that is better.
    async fn collect(&mut self) -> Option<Record<'a, P, Task>> {
        self.granted.iter().flatten().next()?;
        let (ppe, (worker, _)) = (self.ppe, self.ppe.receive_any().await);
        let (task, granted) = (self.tasks[worker], self.granted[worker].take()?);
        self.found.expanded += granted as u64 - u64::from(ppe.reveal(task.get(Task::BUDGET)));
        let theirs = Lengths(task.get(Task::INCUMBENT));
        if ppe.unlikely(theirs.paid().below(self.incumbent.paid())) {
            copy(self.leaders, task.get(Task::LEADERS), ppe.scalar(self.sizes.nodes as u32));
        }
        self.incumbent = self.incumbent.min(theirs);
        Some(task)
    }

    /// Has every worker walk on its own, a few rounds at a time.
    async fn walk(&mut self) {
        self.ppe.phase("heuristic");
        let (edges, workers) = (self.search.graph.edges.len(), self.ppe.workers());
        let rounds = (HEURISTIC_EFFORT / edges.pow(2)).clamp(8, 8 * edges).div_ceil(workers).max(2);
        let per_task = rounds.div_ceil(8);
        for _ in (0..rounds).step_by(per_task) {
            if first_length(self.incumbent) == self.found.lower_bound {
                return;
            }
            if self.is_late() {
                self.found.stop = Some(Stop::Time);
                return;
            }
            for worker in 0..workers {
                self.assign(worker, 0, 0, per_task).await;
            }
            while self.collect().await.is_some() {}
        }
    }

    /// The partial solution with nothing decided, whose bound the paper takes from the largest node.
    fn stage_root(&self) -> Scalar<'a, P> {
        let largest = self.search.graph.costs.iter().copied().max().unwrap_or(0);
        let root = self.ppe.alloc::<u8>("root", self.sizes.partial).start();
        self.ppe.memory().write_words(address(root), pair_words(largest, largest));
        let decisions = self.search.start.unwrap_or_default();
        self.ppe.memory().write(address(Partial::at(root).address(Partial::DECISIONS)), decisions);
        root
    }

    /// The expansions that one more task may make, or the limit that allows none.
    fn allowance(&self, queue: &Queue<'a, P>, partials: usize) -> Result<usize, Stop> {
        let (entries, edges) = (self.sizes.stack_entries, self.search.graph.edges.len());
        let promised: usize = self.granted.iter().flatten().sum();
        let left = self.search.limits.expanded - self.found.expanded - promised as u64;
        // An expansion adds at most one solution, and a reply holds at most a stack of them.
        let replies = self.granted.iter().flatten().count() * entries;
        let room = queue.capacity.saturating_sub(queue.len + replies);
        let usual = match self.search.method {
            // Short tasks at first give every worker something to do.
            Method::Exact => (EXACT_TASK_EFFORT / edges.pow(2)).min(queue.len).max(1),
            _ => entries,
        };
        match () {
            () if self.is_late() => Err(Stop::Time),
            () if left == 0 => Err(Stop::Expanded),
            () if room == 0 => Err(Stop::Memory),
            () => {
                Ok(usual.min(entries - partials).min(room).min(left.min(entries as u64) as usize))
            }
        }
    }

    /// Hands the best partial solutions to an idle worker. Says whether there were any.
    async fn dispatch(&mut self, queue: &mut Queue<'a, P>, worker: usize) -> Result<bool, Stop> {
        let (ppe, task, ceiling) = (self.ppe, self.tasks[worker], self.incumbent);
        let promising =
            |queue: &Queue<'a, P>| queue.peek().filter(|key| ppe.likely(key.below(ceiling)));
        if promising(queue).is_none() {
            return Ok(false);
        }
        // A small share of the queue stays close to the order of a sequential search.
        let most = match self.search.method {
            Method::Exact => 1,
            _ => (queue.len / (8 * ppe.workers())).clamp(1, self.sizes.stack_entries / 4),
        };
        let budget = self.allowance(queue, most)?;
        let mut taken = 0;
        while taken < most
            && let Some(key) = promising(queue)
        {
            queue.pop(task.start() + (Task::BYTES + (taken * self.sizes.partial) as u32));
            let horizon = if self.search.method == Method::Exact { ceiling } else { key };
            task.set(Task::HORIZON, horizon.0);
            taken += 1;
        }
        self.reverse(task.start() + Task::BYTES, taken);
        self.assign(worker, taken, budget, 0).await;
        Ok(true)
    }

    /// Puts the best of a task's solutions last, on top of the worker's stack.
    fn reverse(&self, partials: Scalar<'a, P>, count: usize) {
        let bytes = self.sizes.partial as u32;
        for index in 0..count as u32 / 2 {
            let (low, high) =
                (partials + index * bytes, partials + (count as u32 - 1 - index) * bytes);
            for offset in self.ppe.range(0, bytes, 16) {
                let held = low.load_indexed::<u32>(offset);
                low.store_indexed(offset, high.load_indexed::<u32>(offset));
                high.store_indexed(offset, held);
            }
        }
    }

    async fn branch_and_bound(&mut self) {
        let (ppe, root) = (self.ppe, self.stage_root());
        ppe.phase("search");
        let bytes =
            self.search.limits.memory_bytes.min(u64::from(ppe.free_bytes().saturating_sub(1024)));
        let mut queue = Queue::new(ppe, bytes as usize, self.sizes.partial);
        queue.push(root);
        loop {
            self.found.stop = None;
            while let Some(worker) = self.idle_worker() {
                let dispatched = self.dispatch(&mut queue, worker).await;
                if dispatched != Ok(true) {
                    self.found.stop = dispatched.err();
                    break;
                }
            }
            let Some(reply) = self.collect().await else { break };
            let first = reply.start() + Task::BYTES;
            let end = first + reply.get(Task::PARTIALS_BYTES);
            ppe.range(first, end, self.sizes.partial as u32)
                .for_each(|solution| queue.push(solution));
        }
        let best = self.incumbent.paid();
        let least = match self.search.method {
            Method::Neural => queue.least_bound(best),
            _ => queue.peek().map_or(best, |bounds| bounds.min(best)),
        };
        self.found.lower_bound = self.found.lower_bound.max(first_length(least));
    }
}
