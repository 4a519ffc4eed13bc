//! `--algorithm tuned --native`: the same k-d tree, by selection in place on the host.

use super::Chunking;
use super::program::Layout;
use super::tree::Tree;

/// A smaller part is not worth sharing with another thread.
const SHARED_FROM: usize = 1 << 14;

/// A node of the tree, in preorder.
enum Step {
    Cut { axis: usize, key: u64 },
    Chunk { cells: u32 },
}

/// A cell is `WORDS` words: its keys of one or two words each, and last its number.
struct Builder<'a, const WORDS: usize>(&'a Chunking);

/// Moves the cells that are `early` to the front.
fn partition<T>(cells: &mut [T], early: impl Fn(&T) -> bool) {
    let mut front = 0;
    for at in 0..cells.len() {
        cells.swap(front, at);
        front += usize::from(early(&cells[front]));
    }
}

impl<const WORDS: usize> Builder<'_, WORDS> {
    /// Divides a part between two distinct keys, as near its middle as possible, unless all are equal.
    fn halve(
        &self,
        part: &mut [[u32; WORDS]],
        key: impl Fn(&[u32; WORDS]) -> u64,
    ) -> Option<(u64, usize)> {
        let (length, middle) = (part.len(), part.len() / 2);
        let median = key(part.select_nth_unstable_by_key(middle, &key).1);
        let (lower, upper) = part.split_at_mut(middle);
        let [before, after] =
            [&*lower, upper].map(|half| half.iter().filter(|cell| key(cell) != median).count());
        if before < after {
            partition(upper, |cell| key(cell) == median);
            return Some((median + self.0.keys.step(), length - after));
        }
        if before < middle {
            partition(lower, |cell| key(cell) != median);
        }
        (before > 0).then_some((median, before))
    }

    fn build(&self, part: &mut [[u32; WORDS]], depth: usize, steps: &mut Vec<Step>) {
        let (dimensions, is_large) =
            (self.0.cells.dimensions(), part.len() > self.0.chunk_size as usize);
        for axis in (depth..depth + dimensions).map(|axis| axis % dimensions).filter(|_| is_large) {
            let halves = match self.0.keys.narrow {
                true => self.halve(part, |cell| u64::from(cell[axis]) << 32),
                false => self.halve(part, |cell| {
                    u64::from(cell[2 * axis]) << 32 | u64::from(cell[2 * axis + 1])
                }),
            };
            let Some((key, below)) = halves else { continue };
            steps.push(Step::Cut { axis, key });
            let (lower, upper) = part.split_at_mut(below);
            if below < SHARED_FROM {
                self.build(lower, depth + 1, steps);
                return self.build(upper, depth + 1, steps);
            }
            let mut later = Vec::new();
            rayon::join(
                || self.build(lower, depth + 1, steps),
                || self.build(upper, depth + 1, &mut later),
            );
            return steps.append(&mut later);
        }
        steps.push(Step::Chunk { cells: part.len() as u32 });
    }

    fn layout(&self) -> Layout {
        let Chunking { cells, keys, .. } = self.0;
        let record = |cell: usize| {
            let mut words = [cell as u32; WORDS];
            for (axis, coordinate) in cells.point(cell).iter().enumerate() {
                let (key, place) = (keys.key(axis, *coordinate), axis * keys.bytes() as usize / 4);
                words[place + usize::from(!keys.narrow)] = key as u32;
                words[place] = (key >> 32) as u32;
            }
            words
        };
        let (mut records, mut steps) = (Vec::from_iter((0..cells.len()).map(record)), Vec::new());
        self.build(&mut records, 0, &mut steps);

        let members = records.iter().map(|words| words[WORDS - 1]).collect();
        let (mut layout, mut open) =
            (Layout { tree: Tree::leaf(), sizes: Vec::new(), members }, vec![0]);
        let mut rest = &mut layout.members[..];
        for step in steps {
            match (step, open.pop().unwrap_or_default()) {
                (Step::Cut { axis, key }, node) => {
                    open.extend(layout.tree.split(node, axis, key).into_iter().rev())
                }
                (Step::Chunk { cells }, _) => {
                    rest.split_off_mut(..cells as usize).unwrap_or_default().sort_unstable();
                    layout.sizes.push(cells);
                }
            }
        }
        layout
    }
}

pub(super) fn layout(chunking: &Chunking) -> Layout {
    match chunking.cells.dimensions() * chunking.keys.bytes() as usize / 4 {
        ..=2 => Builder::<3>(chunking).layout(),
        3..=4 => Builder::<5>(chunking).layout(),
        5..=8 => Builder::<9>(chunking).layout(),
        _ => Builder::<17>(chunking).layout(),
    }
}
