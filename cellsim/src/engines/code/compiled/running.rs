//! Enters host code, and teaches it the edges that it lacks.

use super::block::Block;
use super::emitter::{self, HostCode};
use super::graph::{Edge, Node};
use super::runtime::{self, exit};
use super::timing::{self, MOST_CYCLES, Situation};
use crate::engines::code::cache::Code;
use crate::engines::code::decoded::Decoded;
use crate::engines::code::handlers::TIMING_ONLY;
use crate::engines::code::interpreter::{Flow, Interpreter};
use rustc_hash::FxHashMap;

/// Past either, all is forgotten. They come to about 32 MB.
const MOST_BLOCKS: usize = 4096;
const MOST_NODES: usize = 50_000;
/// Getting in and out costs as much as interpreting about this many instructions.
const WORTHWHILE: u64 = 24;
/// After a run that was not worthwhile, so many chances to start one at that place are let go.
const PAUSE: i16 = 32;
/// What it counts for that host code wanted to go on to a place.
const WANTED: i16 = 50;

/// The host code of one SPU.
#[derive(Default)]
pub(in crate::engines::code) struct Compiled {
    /// By address. `None` is for a place where the interpreter must go on.
    blocks: FxHashMap<u32, Option<(Block, HostCode)>>,
    #[expect(clippy::vec_box, reason = "host code holds their addresses")]
    nodes: Vec<Box<Node>>,
    indices: FxHashMap<Situation, usize>,
    seen: Situation,
}

fn can_run(cpu: &Interpreter) -> bool {
    let quads = cpu.spu.store.size() as usize / 16;
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && cpu.longest_line < MOST_CYCLES
        && cpu.spu.marks.cells().len() == quads
        && [0, quads].contains(&cpu.spu.stamps.cells(&cpu.spu.outbox.count).0.len())
}

/// Times instructions that host code has run.
fn time(cpu: &mut Interpreter, instructions: &[Decoded]) -> Flow {
    let timed = instructions
        .iter()
        .map(|own| Decoded { handler: TIMING_ONLY, ..*own }.run_counting_nops(cpu));
    timed.fold(Flow::Next, |_, flow| flow)
}

impl Compiled {
    pub const IS_POSSIBLE: bool = true;

    /// Runs from `pc` as the interpreter would, up to cycle `until` at most. `None` if it ran nothing.
    #[inline(never)]
    pub fn run(&mut self, cpu: &mut Interpreter, code: &Code, until: u64) -> Option<Flow> {
        let (start, before) = (cpu.pc, cpu.spu.pipeline.instructions());
        let until = until.min(cpu.due).min(cpu.spu.pipeline.now() + MOST_CYCLES);
        if until < cpu.spu.pipeline.now() + WORTHWHILE {
            return None;
        }
        let line = code.line_at(&cpu.spu.store, start);
        // Code that has just been written is interpreted first.
        code.known(&cpu.spu.store, start)?;
        if code.is_spoilt.take() || self.blocks.len() > MOST_BLOCKS || self.nodes.len() > MOST_NODES
        {
            *self = Compiled::default();
        }
        if !can_run(cpu) || self.entry(cpu, code).is_none() {
            line.warm(start, i16::MIN);
            return None;
        }
        let flow = self.follow(cpu, code, until);
        if cpu.spu.pipeline.instructions() < before + WORTHWHILE && flow != Flow::Due {
            line.warm(start, -PAUSE);
        }
        Some(flow)
    }

    /// The host code for `pc`, which is compiled if need be.
    fn entry(&mut self, cpu: &Interpreter, code: &Code) -> Option<usize> {
        let compile = || {
            let block = Block::at(cpu, code, cpu.pc)?;
            emitter::compile(&block, cpu, code).map(|host| (block, host))
        };
        self.blocks.entry(cpu.pc).or_insert_with(compile).as_ref().map(|(_, host)| host.entry())
    }

    /// The index of the node for the situation that `cpu` is in.
    fn node(&mut self, cpu: &Interpreter) -> usize {
        self.seen.observe(cpu);
        self.indices.get(&self.seen).copied().unwrap_or_else(|| {
            self.indices.insert(self.seen.clone(), self.nodes.len());
            self.nodes.push(Node::new(self.nodes.len(), self.seen.clone()));
            self.nodes.len() - 1
        })
    }

    fn follow(&mut self, cpu: &mut Interpreter, code: &Code, until: u64) -> Flow {
        let mut first = self.node(cpu);
        while let Some(entry) = self.entry(cpu, code) {
            let allowed = until - cpu.spu.pipeline.now();
            // SAFETY: all host code and nodes of `self` were made for this `cpu` and `code`, and are only
            // ever dropped together. `can_run` has checked the marks and the stamps.
            let (result, context) =
                unsafe { runtime::enter(cpu, code, self.nodes[first].address(), entry, allowed) };
            let (last, cycles) =
                (context.node_index as usize, allowed.wrapping_sub(context.cycles_left as u64));
            self.nodes[last].situation.arrive(
                cpu,
                &self.nodes[first].situation,
                cycles,
                context.counts,
            );

            let (reason, Some(Some((block, _)))) = (result & 0xff, self.blocks.get(&cpu.pc)) else {
                return arrival(cpu, result);
            };
            let (began, before) = (cpu.spu.pipeline.now(), timing::counters(cpu));
            let flow = match reason {
                exit::NEW_EDGE | exit::NEW_TAKEN_EDGE => time(cpu, &block.body),
                exit::WARY => {
                    time(cpu, &block.body[..result as usize >> 8]);
                    return Flow::Unread;
                }
                _ => return arrival(cpu, result),
            };
            let flow = block.last.map_or(flow, |own| own.run_counting_nops(cpu));
            let is_hot = code.line_at(&cpu.spu.store, cpu.pc).warm(cpu.pc, WANTED)
                && code.known(&cpu.spu.store, cpu.pc).is_some();
            if code.is_spoilt.get()
                || self.nodes.len() > MOST_NODES
                || !is_hot && !self.blocks.contains_key(&cpu.pc)
            {
                return flow;
            }
            first = self.node(cpu);
            let edge = Edge {
                key: context.key,
                cycles: (cpu.spu.pipeline.now() - began) as u32,
                node: self.nodes[first].address(),
                code: self.entry(cpu, code).unwrap_or(runtime::leave as *const () as usize),
                other: 0,
                counts: timing::counts_since(cpu, before),
            };
            self.nodes[last].link(reason == exit::NEW_TAKEN_EDGE, edge);
            if flow != Flow::Next || cpu.spu.pipeline.now() >= until {
                return flow;
            }
        }
        Flow::Next
    }
}

/// The supervisor's turn comes where it would in the interpreter.
fn arrival(cpu: &Interpreter, result: u32) -> Flow {
    if result == exit::JUMPED && cpu.spu.pipeline.now() >= cpu.due { Flow::Due } else { Flow::Next }
}
