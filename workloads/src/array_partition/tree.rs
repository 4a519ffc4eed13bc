//! A binary tree of cuts, whose leaves are the chunks. Every method gives one.

use super::cells::{Bounds, Keys};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    /// Keys below this go to the first child.
    pub cut: u64,
    pub axis: u8,
    /// The first child, which the second follows; 0 in a leaf.
    first: u32,
}

impl Node {
    pub fn children(&self) -> Option<[usize; 2]> {
        (self.first != 0).then_some([self.first as usize, self.first as usize + 1])
    }
}

/// Node 0 is the root, and children come after their parent.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    pub fn leaf() -> Tree {
        Tree { nodes: vec![Node::default()] }
    }

    /// Cuts a leaf in two.
    pub fn split(&mut self, node: usize, axis: usize, cut: u64) -> [usize; 2] {
        let first = self.nodes.len();
        self.nodes[node] = Node { cut, axis: axis as u8, first: first as u32 };
        self.nodes.extend([Node::default(); 2]);
        [first, first + 1]
    }

    /// The grid that has the given ascending cuts on each axis.
    pub fn grid(cuts: &[Vec<u64>]) -> Tree {
        let mut tree = Tree::leaf();
        let mut open = vec![(0, cuts.iter().map(Vec::as_slice).collect::<Vec<_>>())];
        while let Some((node, mut below)) = open.pop() {
            let axis = (0..below.len()).rev().max_by_key(|&axis| below[axis].len()).unwrap_or(0);
            let (earlier, [cut, later @ ..]) = below[axis].split_at(below[axis].len() / 2) else {
                continue;
            };
            let ([first, second], mut above) = (tree.split(node, axis, *cut), below.clone());
            (below[axis], above[axis]) = (earlier, later);
            open.extend([(first, below), (second, above)]);
        }
        tree
    }

    /// The cuts of the top `levels`, in ascending order.
    pub fn top_cuts(&self, levels: u32) -> Vec<u64> {
        let (mut cuts, mut open) = (Vec::new(), vec![(0, levels)]);
        while let Some((node, levels)) = open.pop() {
            if let Some(children) = self.nodes[node].children().filter(|_| levels > 0) {
                cuts.push(self.nodes[node].cut);
                open.extend(children.map(|child| (child, levels - 1)));
            }
        }
        cuts.sort_unstable();
        cuts
    }

    /// For each node, the most cuts between it and a leaf.
    pub fn heights(&self) -> Vec<u16> {
        let mut heights = vec![0u16; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if let Some([first, second]) = node.children() {
                heights[index] = heights[first].max(heights[second]).saturating_add(1);
            }
        }
        heights
    }

    /// The leaves from first to last, each with what `divide` has made of `whole` on the way to it.
    fn descend<T>(
        &self,
        whole: T,
        divide: impl Fn(&Node, T) -> [T; 2],
    ) -> impl Iterator<Item = (usize, T)> {
        let mut open = vec![(0, whole)];
        std::iter::from_fn(move || {
            loop {
                let (index, part) = open.pop()?;
                let Some(children) = self.nodes[index].children() else {
                    return Some((index, part));
                };
                open.extend(children.into_iter().zip(divide(&self.nodes[index], part)).rev());
            }
        })
    }

    pub fn leaves(&self) -> impl Iterator<Item = usize> {
        self.descend((), |_, ()| [(); 2]).map(|(leaf, ())| leaf)
    }

    /// The box of each leaf. Together they fill the array's bounds.
    pub fn regions<'a>(&'a self, keys: &'a Keys) -> impl Iterator<Item = Bounds> {
        let divide = |node: &Node, mut below: Bounds| {
            let (axis, mut above) = (usize::from(node.axis), below.clone());
            above[axis].0 = keys.coordinate(axis, node.cut);
            below[axis].1 = keys.before(above[axis].0);
            [below, above]
        };
        self.descend(keys.bounds.clone(), divide).map(|(_, region)| region)
    }
}
