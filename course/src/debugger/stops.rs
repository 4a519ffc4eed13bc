//! Says where the machine has stopped, and why.

use super::c::Watched;
use super::cores::{Core, Standing, standing};
use super::display::{lanes, lines, name_in};
use super::state::{Answer, State};
use super::traps::{Cause, Site, Trigger};
use cellsim_core::dma::Piece;
use cellsim_core::isa::Quad;
use cellsim_core::{Cycle, QueuedCommand, SpeId, Status};
use std::sync::Arc;

impl State {
    pub fn describe_trap(&self, index: usize) -> String {
        let (trap, number, pc) = (&self.traps[index], index + 1, self.pc());
        let mut text = match trap.trigger {
            Trigger::Break => {
                let is_here = |site: &&Site| Arc::ptr_eq(&site.image, &self.image);
                let here = trap.sites.iter().find(is_here);
                let Site { image, addresses, .. } = here.unwrap_or(&trap.sites[0]);
                let address = *addresses.iter().find(|own| **own == pc).unwrap_or(&addresses[0]);
                let copies = match trap.sites.iter().map(|site| site.addresses.len()).sum() {
                    1usize => String::new(),
                    count => format!("; one of {count} places"),
                };
                let (name, place) = (name_in(image, address), image.place_of(address));
                format!("Breakpoint {number} at {name}, {place}{copies}")
            }
            Trigger::Value(ref text, _) | Trigger::Variable(Watched { ref text, .. }) => {
                format!("Watchpoint {number}: {text}")
            }
            Trigger::Register(register) => format!("Watchpoint {number}: ${register}"),
            Trigger::Quadword(address) => {
                format!("Watchpoint {number}: the quadword at {}", self.name_in_either(address))
            }
        };
        let has_choice = self.timeline.session.spes() > 1 || self.timeline.setting.ppe.is_some();
        text.extend(trap.core.filter(|_| has_choice).map(|core| format!(", on {core}")));
        text.extend(trap.condition.iter().map(|condition| format!(", if {condition}")));
        text
    }

    /// The chosen SPE's clock, or the machine's while that SPE waits or a thread is chosen.
    pub fn cycle(&self) -> Cycle {
        self.cycle_of(self.focus)
    }

    fn cycle_of(&self, core: Core) -> Cycle {
        let session = &self.timeline.session;
        let Core::Spe(spe) = core else { return session.cycle() };
        let spu = session
            .spu(spe)
            .filter(|spu| spu.is_between_instructions || spu.cycle > session.cycle());
        spu.map_or(session.cycle(), |spu| spu.cycle.max(session.cycle()))
    }

    /// Where a core is, and what keeps it there.
    pub fn position_of(&self, core: Core) -> String {
        let session = &self.timeline.session;
        let (Some(Standing { pc, calls, .. }), Some(image)) =
            (standing(session, core), self.image_of(core))
        else {
            return String::new();
        };
        let call = calls.iter().rposition(|(call, _)| image.line_at(*call).is_some());
        let call = call.filter(|_| image.is_compiled() && image.line_at(pc).is_none());
        let own = call.map_or(pc, |index| calls[index].0);
        let mut text = format!("{core}, cycle {}, {}", self.cycle_of(core), image.place_of(own));
        // The PPE's libraries are deep, so only the function that the user called is named.
        let callee = |index: usize| {
            let name = image.name_of(calls.get(index + 1).map_or(pc, |(inner, _)| *inner))?;
            name.split('+').next().filter(|_| core.is_thread()).map(String::from)
        };
        let inside = call.map(|index| callee(index).unwrap_or_else(|| name_in(&image, pc)));
        text.extend(inside.map(|inside| format!(", inside {inside}")));
        if core == self.focus {
            let source = if image.is_compiled() { self.source_text(own) } else { String::new() };
            if source.is_empty() || self.counts_instructions {
                text += &format!(": {}", self.instruction(pc));
            }
            text += &source;
        }
        let spe = match core {
            Core::Spe(spe) => spe,
            Core::Thread(thread) => return text + &self.wait_of(thread),
        };
        let wait = session.queues(spe).and_then(|queues| queues.waits_for);
        let stop = session.spu(spe).and_then(|spu| spu.stop);
        let why = stop.map(|code| format!("has stopped with {code:#x}")).or(wait);
        text.extend(
            why.filter(|_| session.status() == Status::Paused)
                .map(|why| format!("\n  {spe} {why}")),
        );
        text
    }

    /// The put that has just changed the main memory that a watchpoint stopped for, and its SPE.
    pub fn writer(&self) -> Option<(SpeId, QueuedCommand)> {
        let Some(Cause::Trap(index, _)) = self.cause else { return None };
        let (quad, present) = (self.traps[index].in_main_memory()?.0, &self.timeline.session);
        let has_ended = |spe, own: &QueuedCommand| {
            present.queues(spe).is_some_and(|now| !now.dma.contains(own))
        };
        let writes = |own: &QueuedCommand| {
            let covers = |piece: &Piece| {
                piece.remote.0 < quad + 16 && quad < piece.remote.0 + u64::from(piece.bytes)
            };
            !own.command.kind.is_get() && own.command.pieces.iter().any(covers)
        };
        // It is noticed at the next instruction, which may be long after if every SPE waits.
        (2..11).find_map(|power| {
            let before = self.timeline.earlier(1 << power)?;
            (0..present.spes() as u8).map(SpeId).find_map(|spe| {
                Some((
                    spe,
                    before
                        .session
                        .queues(spe)?
                        .dma
                        .into_iter()
                        .find(|own| writes(own) && has_ended(spe, own))?,
                ))
            })
        })
    }

    /// Whether a watchpoint is on a local variable that no longer exists.
    pub fn has_expired(&self, index: usize) -> bool {
        matches!(&self.traps[index].trigger, Trigger::Variable(own) if self.frames()[0].depth < own.depth)
    }

    fn describe_change(&self, index: usize, values: [u128; 2]) -> String {
        let [old, new] = match self.traps[index].trigger {
            Trigger::Break => return String::new(),
            Trigger::Variable(_) if self.has_expired(index) => {
                return "\n  is deleted, as its function is no longer running".into();
            }
            Trigger::Variable(ref own) => values.map(|bits| self.show_watched(own, bits)),
            Trigger::Value(..) => values.map(|value| (value as i64).to_string()),
            _ => values.map(|value| lanes(Quad::from_u128(value), 32, 'x')),
        };
        let writer = self.writer().map(|(spe, own)| {
            format!(", by the {} that {spe} gave at cycle {}", own.command.kind.name(), own.queued)
        });
        format!("\n  from {old}\n  to   {new}{}", writer.unwrap_or_default())
    }

    /// A warning if the chosen SPE stopped before its transfers had ended.
    fn unfinished(&self, stopped: Cycle) -> Option<String> {
        let then =
            self.timeline.earlier(self.timeline.session.cycle().0.saturating_sub(stopped.0))?;
        let Core::Spe(spe) = self.focus else { return None };
        let tag = then.session.queues(spe)?.dma.first()?.command.tag;
        Some(format!(
            "warning: {} stopped with a transfer of tag {tag} under way; wait for it before `stop`",
            self.focus
        ))
    }

    pub fn whereabouts(&self) -> Answer {
        let cause = self.cause.and_then(|cause| match cause {
            Cause::Trap(index, values) => {
                Some(self.describe_trap(index) + &self.describe_change(index, values))
            }
            Cause::Interrupted => Some("Interrupted.".into()),
            Cause::Target => None,
        });
        let end = match self.timeline.session.status() {
            Status::Faulted(fault) => Some(format!("fault: {fault}")),
            Status::Finished if let Some(process) = self.timeline.session.process() => {
                let (status, cycle) = (process.exit().unwrap_or(0), self.timeline.session.cycle());
                return Ok(format!(
                    "The program ended with exit status {status}, at cycle {cycle}."
                ));
            }
            Status::Finished => {
                let spu = self.spu()?;
                let ending = format!("The program ended with stop {:#x}.", spu.stop.unwrap_or(0));
                Some(lines(self.unfinished(spu.cycle).into_iter().chain([ending]), ""))
            }
            _ => None,
        };
        Ok(lines(cause.into_iter().chain(end).chain([self.position_of(self.focus)]), ""))
    }
}
