//! Runs instructions up to the next one that needs the rest of the machine: at full speed while
//! nothing watches, and otherwise one at a time.

use super::cache::Code;
use super::compiled::Compiled;
use super::decoded::Decoded;
use super::interpreter::{Flow, Interpreter};
use super::polling::{Trace, Traced};
use crate::engines::engine::Bounds;
use crate::isa::Class;
use crate::{FaultKind, LINE_BYTES, LsAddr};

impl Interpreter {
    /// The cycle from which each instruction must be run on its own.
    fn step_from(&self, bounds: &Bounds) -> u64 {
        let sees_all =
            bounds.watch.as_ref().is_some_and(|watch| watch.addresses.is_none() || watch.in_order);
        match sees_all || self.logs || self.launch.probe.is_some() || self.supervision.is_tracing()
        {
            true => 0,
            false => bounds.until.0.saturating_sub(self.longest_line),
        }
    }

    #[inline(never)]
    pub(super) fn run_freely(
        &mut self,
        code: &Code,
        compiled: &mut Compiled,
        bounds: &mut Bounds,
    ) -> Flow {
        let step_from = self.step_from(bounds);
        let compiles = Compiled::IS_POSSIBLE && self.may_compile && bounds.watch.is_none();
        code.doubt_all();
        // An instruction that is not kept decoded is always stepped.
        let watched = bounds.watch.as_ref().and_then(|watch| watch.addresses).unwrap_or_default();
        watched.iter().for_each(|address| code.forget(address.0));
        let (mut line, mut within_line) = (code.line_at(&self.spu.store, self.pc), self.pc);
        let mut flow = if self.follows_nop { Flow::AfterNop } else { Flow::Next };
        loop {
            flow = match flow {
                Flow::Next if self.spu.pipeline.now() < step_from => {
                    if (self.pc ^ within_line) >= LINE_BYTES {
                        (line, within_line) = (code.line_at(&self.spu.store, self.pc), self.pc);
                    }
                    let is_hot = compiles && line.warm(self.pc, 1);
                    match is_hot.then(|| compiled.run(self, code, step_from)).flatten() {
                        Some(flow) => flow,
                        None => line.at(self.pc).run(self, self.spu.pipeline.clock()),
                    }
                }
                Flow::Next | Flow::Unread | Flow::AfterNop => self.step(code, bounds),
                Flow::WroteCode => self.after_writing_code(code),
                _ => return flow,
            };
        }
    }

    fn after_writing_code(&mut self, code: &Code) -> Flow {
        code.note_store(&self.spu.store, self.written_code);
        self.fall_through()
    }

    /// The instruction at `pc`, unless it is none and the SPU has failed.
    pub(super) fn current(&mut self, code: &Code, keeps: bool) -> Option<Decoded> {
        code.known(&self.spu.store, self.pc).or_else(|| {
            let decoded = super::handlers::decoded(&self.decode()?, self);
            keeps.then(|| code.keep(&self.spu.store, decoded));
            Some(decoded)
        })
    }

    /// Runs one instruction, and shows it to whatever watches.
    #[inline(never)]
    fn step(&mut self, code: &Code, bounds: &mut Bounds) -> Flow {
        if self.spu.now() >= bounds.until {
            return Flow::Paused;
        }
        let (mut is_listed, instructions) = (false, self.spu.pipeline.instructions());
        if let Some(watch) = &mut bounds.watch {
            is_listed =
                watch.addresses.is_some_and(|addresses| addresses.contains(&LsAddr(self.pc)));
            // Going on from where a watch stopped must not stop there again.
            let is_new = self.stopped_before != Some(instructions);
            if is_new && (is_listed || watch.addresses.is_none()) && (watch.stops)(&self.view()) {
                self.stopped_before = Some(instructions);
                return Flow::Watched;
            }
        }
        if self.launch.probe.as_ref().is_some_and(|probe| !probe.before(&self.view())) {
            return self.fail(FaultKind::Paused, "paused".into());
        }
        let Some(decoded) = self.current(code, !is_listed) else { return Flow::Failed };
        if self.logs {
            let needs = decoded.sources.iter().map(|source| self.ready[usize::from(*source)]);
            self.spu.log(decoded.op, self.blamed(self.pc).into(), needs, || self.site());
        }
        if self.supervision.is_tracing() {
            self.trace(&decoded);
        }
        decoded.run_counting_nops(self)
    }

    fn trace(&mut self, own: &Decoded) {
        let operand = match own.op.class() {
            Class::Load | Class::Store => self.spu.store.wrap(own.data_address(self)) & !15,
            _ => own.immediate as u32,
        };
        let traced = Traced { op: own.op, sources: own.sources, target: own.target, operand };
        Trace::add(&mut self.supervision.repetition.trace, traced);
        self.supervision.lap.iter_mut().for_each(|lap| Trace::add(&mut lap.trace, traced));
    }
}
