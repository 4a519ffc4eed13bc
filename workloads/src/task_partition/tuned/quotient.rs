//! A graph of groups whose longest paths are worked out only when they are asked for.
//!
//! A fusion forgets the lengths that it may change, and stops at those that are forgotten already. So a
//! series of fusions that moves steadily through the graph costs little more than one sweep.

use crate::task_partition::graph::Graph;

/// A group, named by one of its tasks.
pub(super) type Group = usize;

/// The group at a link's other end, and the cost of all the edges between the two.
type Link = (Group, u64);

const UNKNOWN: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Before,
    After,
}

use Side::{After, Before};

impl Side {
    fn other(self) -> Side {
        if let Before = self { After } else { Before }
    }
}

#[derive(Clone)]
struct Node {
    weight: u64,
    /// By side. A length includes the group's own weight.
    links: [Vec<Link>; 2],
    lengths: [u64; 2],
    /// The group that has absorbed it, or itself.
    parent: Group,
    mark: u64,
    /// Its place in a list of links that is being merged.
    place: usize,
}

/// What fusing two linked groups would give.
pub(super) struct Fusion {
    /// The longest path through the new group.
    pub through: u64,
    /// The two, and all that lie between them.
    members: Vec<Group>,
    links: [Vec<Link>; 2],
}

pub(super) struct Quotient {
    nodes: Vec<Node>,
    /// The mark of the latest fusion's members.
    mark: u64,
    stack: Vec<Group>,
    /// The links that have been looked at.
    pub effort: usize,
}

impl Quotient {
    /// Each task's leader is a task of its group that leads itself.
    pub fn new(graph: &Graph, leaders: &[Group]) -> Quotient {
        let node = |parent: &Group| Node {
            weight: 0,
            links: Default::default(),
            lengths: [UNKNOWN; 2],
            parent: *parent,
            mark: 0,
            place: 0,
        };
        let mut nodes: Vec<Node> = leaders.iter().map(node).collect();
        leaders.iter().zip(&graph.costs).for_each(|(leader, cost)| nodes[*leader].weight += cost);
        let edges =
            graph.edges.iter().map(|edge| (leaders[edge.from], leaders[edge.to], edge.cost));
        let mut edges: Vec<_> = edges.filter(|(from, to, _)| from != to).collect();
        edges.sort_unstable();
        for parallel in edges.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let ((from, to, _), cost) = (parallel[0], parallel.iter().map(|edge| edge.2).sum());
            nodes[from].links[After as usize].push((to, cost));
            nodes[to].links[Before as usize].push((from, cost));
        }
        Quotient { nodes, mark: 0, stack: Vec::new(), effort: 0 }
    }

    pub fn tasks(&self) -> std::ops::Range<Group> {
        0..self.nodes.len()
    }

    pub fn links(&self, side: Side, group: Group) -> &[Link] {
        &self.nodes[group].links[side as usize]
    }

    pub fn degree(&self, group: Group) -> usize {
        self.links(Before, group).len() + self.links(After, group).len()
    }

    pub fn leader(&mut self, mut task: Group) -> Group {
        while self.nodes[task].parent != task {
            self.nodes[task].parent = self.nodes[self.nodes[task].parent].parent;
            task = self.nodes[task].parent;
        }
        task
    }

    /// The longest path up to the group's end, or from its start.
    #[inline]
    pub fn length(&mut self, side: Side, group: Group) -> u64 {
        if self.nodes[group].lengths[side as usize] == UNKNOWN {
            self.work_out(side as usize, group);
        }
        self.nodes[group].lengths[side as usize]
    }

    fn work_out(&mut self, side: usize, group: Group) {
        self.stack.push(group);
        while let Some(&top) = self.stack.last() {
            let (node, height, mut longest) = (&self.nodes[top], self.stack.len(), 0);
            if node.lengths[side] != UNKNOWN {
                self.stack.pop();
                continue;
            }
            self.effort += node.links[side].len();
            for &(other, cost) in &node.links[side] {
                match self.nodes[other].lengths[side] {
                    UNKNOWN => self.stack.push(other),
                    length => longest = longest.max(length + cost),
                }
            }
            if self.stack.len() == height {
                self.nodes[top].lengths[side] = longest + node.weight;
            }
        }
    }

    fn forget(&mut self, side: Side, group: Group) {
        self.stack.push(group);
        while let Some(top) = self.stack.pop() {
            if std::mem::replace(&mut self.nodes[top].lengths[side as usize], UNKNOWN) != UNKNOWN {
                let dependent = &self.nodes[top].links[side.other() as usize];
                self.effort += dependent.len();
                self.stack.extend(dependent.iter().map(|(other, _)| other));
            }
        }
    }

    pub fn through(&mut self, group: Group) -> u64 {
        self.length(Before, group) + self.length(After, group) - self.nodes[group].weight
    }

    pub fn critical_path(&mut self) -> u64 {
        self.effort += self.nodes.len();
        self.tasks().map(|task| self.length(Before, task)).max().unwrap_or(0)
    }

    /// The longest path over the link between two groups, if they have one.
    pub fn over_link(&mut self, from: Group, to: Group) -> Option<u64> {
        let lists = [(self.links(After, from), to), (self.links(Before, to), from)];
        let (links, wanted) = lists.into_iter().min_by_key(|(links, _)| links.len())?;
        let (looked_at, cost) = (links.len(), links.iter().find(|(other, _)| *other == wanted)?.1);
        self.effort += looked_at;
        Some(self.length(Before, from) + cost + self.length(After, to))
    }

    /// Marks and lists every group on a path from `first` to `last`. Leaving one out would make a cycle.
    fn between(&mut self, first: Group, last: Group) -> Vec<Group> {
        self.length(Before, last);
        self.mark += 2;
        let (earliest, leads_to_last) = (self.length(Before, first), self.mark - 1);
        self.stack.push(last);
        while let Some(top) = self.stack.pop() {
            let node = &mut self.nodes[top];
            // What follows `first` cannot start before that ends.
            if node.mark != leads_to_last && node.lengths[Before as usize] - node.weight >= earliest
            {
                node.mark = leads_to_last;
                self.effort += node.links[Before as usize].len();
                self.stack.extend(node.links[Before as usize].iter().map(|(other, _)| other));
            }
        }
        let mut members = Vec::new();
        self.stack.push(first);
        while let Some(top) = self.stack.pop() {
            let node = &mut self.nodes[top];
            if node.mark == leads_to_last || top == first {
                node.mark = self.mark;
                members.push(top);
                self.stack.extend(node.links[After as usize].iter().map(|(other, _)| other));
            }
        }
        members
    }

    /// The links on one side of the marked members, with parallel ones merged.
    fn outer_links(&mut self, side: Side, members: &[Group]) -> Vec<Link> {
        let mut merged: Vec<Link> = Vec::new();
        for &member in members {
            self.effort += self.links(side, member).len();
            for index in 0..self.links(side, member).len() {
                let (other, cost) = self.links(side, member)[index];
                let node = &mut self.nodes[other];
                match merged.get_mut(node.place) {
                    _ if node.mark == self.mark => {}
                    Some((known, sum)) if *known == other => *sum += cost,
                    _ => {
                        node.place = merged.len();
                        merged.push((other, cost));
                    }
                }
            }
        }
        merged
    }

    pub fn foresee(&mut self, from: Group, to: Group) -> Fusion {
        let members = self.between(from, to);
        let links = [Before, After].map(|side| self.outer_links(side, &members));
        let mut through = members.iter().map(|member| self.nodes[*member].weight).sum();
        for (side, links) in [Before, After].into_iter().zip(&links) {
            let lengths = links.iter().map(|&(other, cost)| self.length(side, other) + cost);
            through += lengths.max().unwrap_or(0);
        }
        Fusion { through, members, links }
    }

    /// Carries out the fusion that was foreseen last.
    pub fn fuse(&mut self, Fusion { members, links, .. }: Fusion) {
        for side in [Before, After] {
            members.iter().for_each(|member| self.forget(side, *member));
        }
        let leader = members[0];
        for &member in &members[1..] {
            let node = &mut self.nodes[member];
            (node.parent, node.links) = (leader, Default::default());
            self.nodes[leader].weight += std::mem::take(&mut node.weight);
        }
        for (side, links) in [Before, After].into_iter().zip(&links) {
            for &(other, cost) in links {
                let mut theirs =
                    std::mem::take(&mut self.nodes[other].links[side.other() as usize]);
                self.effort += theirs.len();
                theirs.retain(|(end, _)| self.nodes[*end].mark != self.mark);
                theirs.push((leader, cost));
                self.nodes[other].links[side.other() as usize] = theirs;
            }
        }
        self.nodes[leader].links = links;
    }
}
