//! A process as an engine: stretches of instructions, between which Linux acts.

use super::records::Then;
use super::state::Linux;
use crate::engines::code::host::descriptors::Handles;
use crate::engines::engine::{Bounds, Engine, PpeView, Yield};
use crate::engines::outbox::Outbox;
use crate::engines::ppe::code::{Code, Exit};
use crate::event::Action;
use crate::machine::mapping::Rights;
use crate::machine::request::Reply;
use crate::{Activity, Cycle, EffAddr, LsAddr, Site};
use std::sync::Arc;

/// The process, and what can be made again from it.
pub(crate) struct ProcessEngine {
    pub linux: Linux,
    code: Code,
    handles: Handles,
}

impl ProcessEngine {
    pub fn new(linux: Linux) -> ProcessEngine {
        let code = Code::new(Arc::clone(&linux.process.executable.image));
        ProcessEngine { linux, code, handles: Handles::default() }
    }

    /// Memory has been changed from outside.
    pub fn disturb(&mut self, bytes: std::ops::Range<u32>) {
        self.code.forget(bytes);
        self.linux.due = self.linux.now();
    }

    /// Whether a watch stops before the next instruction of a hardware thread.
    fn is_watched(&mut self, slot: usize, bounds: &mut Bounds) -> bool {
        let (linux, watch) = (&mut self.linux, bounds.ppe.as_mut());
        let Some((context, watch)) = linux.processor.slots[slot].as_ref().zip(watch) else {
            return false;
        };
        let (place, pc) = (Some((context.thread, context.instructions)), context.registers.pc);
        let is_listed = watch.addresses.is_none_or(|listed| listed.contains(&EffAddr(pc.into())));
        // An instruction that misses, or at which a watch has stopped, is shown only once.
        is_listed
            && std::mem::replace(&mut linux.stopped_before, place) != place
            && (watch.stops)(&PpeView::of(context, linux.processor.now()))
    }

    fn step(&mut self, slot: usize) -> Exit {
        let linux = &mut self.linux;
        if let (Some(profile), Some(context)) = (&mut linux.profile, &linux.processor.slots[slot]) {
            let executable = &linux.process.executable;
            let blamed = context.blamed(&executable.image);
            let site = || Site::Code(LsAddr(blamed), executable.clone());
            profile.note(blamed.into(), site, linux.processor.total());
        }
        linux.before_step(slot);
        let exit = linux.processor.step(&mut self.code, &linux.memory);
        if matches!(exit, Exit::Due) {
            linux.after_step(slot);
        }
        exit
    }

    fn handle(&mut self, exit: Exit) {
        let linux = &mut self.linux;
        let slot = match exit {
            Exit::Due => return,
            Exit::Miss { line, evicted } => {
                return linux.ask(Action::Miss { line, evicted }).then = Then::FillLine;
            }
            Exit::SystemCall(slot)
            | Exit::Denied { slot, .. }
            | Exit::Device { slot, .. }
            | Exit::Trap { slot, .. } => slot,
        };
        linux.current = linux.seats[slot].thread.unwrap_or_default();
        match exit {
            Exit::Denied { address, need, .. } if !linux.touch(address, Rights(need)) => {
                linux.segmentation_fault(address, Rights(need))
            }
            Exit::Device { address, bytes, stored, .. } => {
                linux.access_device(slot, address, bytes, stored, &mut self.code)
            }
            Exit::Trap { cause, .. } => linux.trap(cause),
            Exit::SystemCall(_) => {
                linux.system_call(slot, &mut self.handles, &mut self.code);
                linux.stale_code.drain(..).for_each(|bytes| self.code.forget(bytes));
            }
            _ => {}
        }
    }
}

impl Engine for ProcessEngine {
    fn run(&mut self, reply: Option<Reply>, bounds: &mut Bounds) -> Yield {
        reply.into_iter().for_each(|reply| self.linux.take_reply(reply, &mut self.code));
        let paused = |clock: Cycle, by_watch| Yield::Paused {
            clock,
            past: Cycle(clock.0.saturating_sub(1)),
            by_watch,
        };
        while !self.linux.send_step() {
            let linux = &mut self.linux;
            let (now, until) = (linux.now(), linux.due.min(bounds.until));
            if now >= linux.due {
                linux.attend();
                continue;
            }
            if now >= until {
                return paused(now, false);
            }
            let is_watched = bounds.ppe.as_ref().is_some_and(|own| own.addresses != Some(&[]));
            let steps = is_watched || linux.profile.is_some() || linux.is_looking();
            let exit = match linux.processor.next_slot() {
                None => {
                    linux.processor.stall_until(Activity::System, until);
                    continue;
                }
                Some(_) if !steps => linux.processor.run(&mut self.code, &linux.memory, until),
                Some(slot) if self.is_watched(slot, bounds) => return paused(now, true),
                Some(slot) => self.step(slot),
            };
            self.handle(exit);
        }
        Yield::Waiting
    }

    fn outbox(&self) -> &Outbox {
        &self.linux.outbox
    }
}
