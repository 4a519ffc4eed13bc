//! A task graph with whole-number costs, and what fusing its nodes does to it.

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub cost: u64,
}

/// An acyclic graph with at most one edge between two nodes.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub costs: Vec<u64>,
    /// Heaviest first, which is the order in which Girkar's search examines them.
    pub edges: Vec<Edge>,
    /// Each node's place in a topological order.
    pub places: Vec<usize>,
}

/// The nodes of a cycle, in the direction of its edges.
#[derive(Debug)]
pub(super) struct Cycle(pub Vec<usize>);

impl Graph {
    /// Adds up parallel edges and sorts the nodes.
    pub fn new(costs: Vec<u64>, edges: impl IntoIterator<Item = Edge>) -> Result<Graph, Cycle> {
        let (mut merged, mut known) = (Vec::new(), FxHashMap::default());
        for edge in edges {
            let index = *known.entry((edge.from, edge.to)).or_insert(merged.len());
            if index == merged.len() {
                merged.push(Edge { cost: 0, ..edge });
            }
            merged[index].cost += edge.cost;
        }
        merged.sort_by_key(|edge| std::cmp::Reverse(edge.cost));
        let places = topological_places(costs.len(), &merged)?;
        Ok(Graph { costs, edges: merged, places })
    }

    pub fn len(&self) -> usize {
        self.costs.len()
    }

    pub fn total_work(&self) -> u64 {
        self.costs.iter().sum()
    }

    /// The indices of the edges, with every edge into a node before every edge out of it.
    pub fn flow(&self) -> Vec<usize> {
        let mut flow: Vec<usize> = (0..self.edges.len()).collect();
        flow.sort_by_key(|&index| self.places[self.edges[index].to]);
        flow
    }

    /// When each node ends, given as many processors as it takes.
    pub fn finish_times(&self, edge_cost: impl Fn(&Edge) -> u64) -> Vec<u64> {
        let mut finish = self.costs.clone();
        for edge in self.flow().into_iter().map(|index| &self.edges[index]) {
            let through = finish[edge.from] + edge_cost(edge) + self.costs[edge.to];
            finish[edge.to] = finish[edge.to].max(through);
        }
        finish
    }

    /// The longest path from the start of each node.
    pub fn remaining_times(&self) -> Vec<u64> {
        let mut rest = self.costs.clone();
        for edge in self.flow().into_iter().rev().map(|index| &self.edges[index]) {
            let through = self.costs[edge.from] + edge.cost + rest[edge.to];
            rest[edge.from] = rest[edge.from].max(through);
        }
        rest
    }

    pub fn critical_path(&self) -> u64 {
        self.finish_times(|edge| edge.cost).into_iter().max().unwrap_or(0)
    }

    /// The critical path if no edge cost anything. No partition beats it.
    pub fn longest_chain(&self) -> u64 {
        self.finish_times(|_| 0).into_iter().max().unwrap_or(0)
    }

    /// The graph whose nodes are the groups of `partition`.
    pub fn fused(&self, partition: &Partition) -> Result<Graph, Cycle> {
        let group = |node: usize| partition.group_of[node];
        let cost = |members: &Vec<usize>| members.iter().map(|&node| self.costs[node]).sum();
        let edges = self.edges.iter().map(|edge| Edge {
            from: group(edge.from),
            to: group(edge.to),
            ..*edge
        });
        Graph::new(partition.groups.iter().map(cost).collect(), edges.filter(|e| e.from != e.to))
    }
}

fn topological_places(nodes: usize, edges: &[Edge]) -> Result<Vec<usize>, Cycle> {
    let (mut waiting, mut successors) = (vec![0usize; nodes], vec![Vec::new(); nodes]);
    for edge in edges {
        waiting[edge.to] += 1;
        successors[edge.from].push(edge.to);
    }
    let mut order: Vec<usize> = (0..nodes).filter(|&node| waiting[node] == 0).collect();
    let mut places = vec![0; nodes];
    for place in 0..nodes {
        let &node = order.get(place).ok_or_else(|| cycle_among(&waiting, edges))?;
        places[node] = place;
        for &next in &successors[node] {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                order.push(next);
            }
        }
    }
    Ok(places)
}

/// Every node that still waits has a predecessor that waits, so walking back must come round.
fn cycle_among(waiting: &[usize], edges: &[Edge]) -> Cycle {
    let (mut before, mut node) = (vec![0; waiting.len()], 0);
    for edge in edges.iter().filter(|edge| waiting[edge.from] > 0) {
        (before[edge.to], node) = (edge.from, edge.to);
    }
    let start = (0..waiting.len()).fold(node, |node, _| before[node]);
    let step = |&node: &usize| Some(before[node]).filter(|&earlier| earlier != start);
    let mut nodes: Vec<usize> = std::iter::successors(Some(start), step).collect();
    nodes.reverse();
    let first = (0..nodes.len()).min_by_key(|&index| nodes[index]).unwrap_or(0);
    nodes.rotate_left(first);
    Cycle(nodes)
}

/// Groups of nodes, in the order of their first members.
#[derive(Clone, Debug)]
pub(super) struct Partition {
    pub groups: Vec<Vec<usize>>,
    pub group_of: Vec<usize>,
}

impl Partition {
    /// Nodes with equal labels form a group.
    pub fn of(labels: &[u32]) -> Partition {
        let (mut groups, mut known) = (Vec::new(), FxHashMap::default());
        let place = |(node, label)| {
            let group = *known.entry(label).or_insert(groups.len());
            if group == groups.len() {
                groups.push(Vec::new());
            }
            groups[group].push(node);
            group
        };
        let group_of = labels.iter().enumerate().map(place).collect();
        Partition { groups, group_of }
    }
}
