//! Estimates of how often each block runs, after Wu and Larus.

use super::flow::Flow;
use super::{BlockId, Function, Way};

/// A loop is guessed to be left once in about this many turns.
const TURNS: f32 = 12.0;
const MOST_TURNS: f32 = 100.0;
/// The weight of a way that ends in `abort` or the like.
const DOOMED: f32 = 0.001;

impl Flow {
    /// The probability of each of a block's successors.
    pub fn odds(&self, function: &Function, block: BlockId) -> Vec<(BlockId, f32)> {
        let exit = &function[block].exit;
        let leaves =
            |target| self.loop_of(block).is_some_and(|around| !self.contains(around, target));
        let decides_loop = exit.targets.len() == 2 && exit.successors().any(leaves);
        let weigh = |&(target, weight): &(BlockId, f32)| match exit.is_weighed {
            true => (target, weight),
            false if function[target].exit.way == Way::Unreachable => (target, weight * DOOMED),
            false if leaves(target) => {
                (target, if decides_loop { 1.0 } else { weight } / (TURNS - 1.0))
            }
            false => (target, if decides_loop { 1.0 } else { weight }),
        };
        let mut odds: Vec<_> = exit.targets.iter().map(weigh).collect();
        let total: f32 = odds.iter().map(|(_, weight)| weight).sum();
        odds.iter_mut().for_each(|(_, weight)| *weight /= total.max(f32::MIN_POSITIVE));
        odds
    }

    /// For each block, how often it runs in one call of the function.
    pub fn frequencies(&self, function: &Function) -> Vec<f32> {
        let (mut frequencies, mut turns) =
            (vec![0.0f32; function.blocks.len()], vec![1.0; function.blocks.len()]);
        let regions = self.loops.iter().map(|found| &found.blocks).chain([&self.order]);
        for blocks in regions {
            let (head, mut returning) = (blocks[0], 0.0);
            blocks.iter().for_each(|block| frequencies[block.index()] = 0.0);
            frequencies[head.index()] = 1.0;
            for &block in blocks {
                frequencies[block.index()] =
                    (frequencies[block.index()] * turns[block.index()]).clamp(1e-12, 1e12);
                for (target, probability) in self.odds(function, block) {
                    let flow = frequencies[block.index()] * probability;
                    if target == head {
                        returning += flow;
                    } else if self.rank(target) > self.rank(block) {
                        frequencies[target.index()] += flow;
                    }
                }
            }
            turns[head.index()] = 1.0 / f32::max(1.0 - returning, 1.0 / MOST_TURNS);
        }
        frequencies
    }
}
