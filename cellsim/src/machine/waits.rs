//! Explanations of runs that do not end by themselves.

use super::kernel::{Core, Kernel, Spin};
use super::request::{Polled, Request};
use crate::address_map::Place;
use crate::event::{Action, WideSpeSet};
use crate::{Channel, CoreId, Cycle, Fault, FaultKind, Site, SpeId, event_bit};

fn names(set: WideSpeSet) -> String {
    set.iter().map(|spe| spe.to_string()).collect::<Vec<_>>().join(", ")
}

fn describe_poll(polled: Polled, site: &Site) -> String {
    let what = match polled {
        Polled::Count(channel) => {
            return format!("polls the count of {channel}, and no one is left to change it");
        }
        Polled::LocalStore(address) => {
            format!("local-store address {address}{}", site.name_data(address.0))
        }
        Polled::Remote(kind, address) => match Place::of(address) {
            Place::Memory(_) => format!("main memory at {address} with {}", kind.name()),
            Place::Store(spe, at) => format!("address {at} of the local store of {spe} with get"),
            Place::Register(spe, offset) => format!("register {offset:#x} of {spe} with get"),
        },
    };
    format!("polls {what}, and no one is left to write it")
}

impl Kernel {
    /// Called when nothing more can happen. A list left stalled by a finished program is no deadlock.
    pub(super) fn deadlock(&self) -> Option<Fault> {
        (!self.spes_are_done() || !self.cores[0].finished).then(|| {
            let message =
                format!("deadlock at cycle {}: no core can go on{}", self.now, self.roll_call());
            Fault::new(FaultKind::Deadlock, message)
        })
    }

    pub(super) fn has_moving_commands(&self, spe: SpeId) -> bool {
        let unit = &self.spes[spe.index()];
        unit.atomic.is_some() || unit.queue.entries.iter().any(|entry| !entry.stalled)
    }

    /// Notes an SPE that polls by DMA and is back in an earlier state, and says whether this is one.
    pub(super) fn note_spin(&mut self, core: CoreId, request: &Request) -> bool {
        let (CoreId::Spe(spe), Action::Dma(_), Some(polled)) =
            (core, &request.action, request.notes.polls)
        else {
            return false;
        };
        // A command from before the round could still change what the next one sees.
        let now = Some(self.now).filter(|_| !self.has_moving_commands(spe));
        let spin = &mut self.cores[core.index()].spin;
        let earlier = spin.take().filter(|_| request.notes.repeats);
        let (since, last) = earlier.map_or((self.now, None), |spin| (spin.since, spin.times[1]));
        *spin = Some(Spin { polled, site: request.site.clone(), since, times: [last, now] });
        true
    }

    /// It came back to the same state while nothing changed, so it will for as long as nothing does.
    fn endless_spin<'a>(&self, core: &'a Core) -> Option<&'a Spin> {
        core.spin
            .as_ref()
            .filter(|spin| matches!(spin.times, [Some(began), Some(_)] if began > self.last_change))
    }

    /// Since when an SPE has done nothing new, unless it still may.
    fn stuck_since(&self, spe: SpeId) -> Option<Cycle> {
        let (core, unit) = (&self.cores[CoreId::Spe(spe).index()], &self.spes[spe.index()]);
        let has_alarm =
            unit.decrementer_due.is_some() && unit.event_mask & event_bit::DECREMENTER != 0;
        let is_idle = !self.has_moving_commands(spe) && unit.tag_status_due.is_none();
        let wait = core.current.as_ref().filter(|_| (core.blocked || core.finished) && is_idle);
        self.endless_spin(core)
            .map(|spin| spin.since)
            .or(wait.map(|request| request.at))
            .filter(|_| !has_alarm)
    }

    /// The deadlock of a machine that is busy, but only with polling. The kernel does not see an SPU
    /// store to its own local store, so each poll must have been proved endless after all such stores.
    pub(super) fn polling_deadlock(&self) -> Option<Fault> {
        let proved_from =
            self.cores.iter().filter_map(|core| self.endless_spin(core)?.times[0]).min()?;
        let is_stuck = |spe| self.stuck_since(spe).is_some_and(|since| since <= proved_from);
        let ppe = &self.cores[0];
        let will_go_on = self.process.alarm.is_some()
            || (ppe.current.as_ref()).is_some_and(|own| {
                matches!(own.action, Action::Miss { .. } | Action::Access { .. })
            });
        let all_stuck = (ppe.finished || ppe.blocked && !will_go_on)
            && SpeId::first(self.spes.len()).all(is_stuck);
        all_stuck.then(|| self.deadlock()).flatten()
    }

    pub(super) fn out_of_cycles(&self) -> Fault {
        let message = format!(
            "the run reached its limit of {} cycles; raise --max-cycles, or look for an endless loop{}",
            self.setup.limit,
            self.roll_call()
        );
        Fault::new(FaultKind::CycleLimit, message)
    }

    /// A line for each core, saying what it is doing.
    fn roll_call(&self) -> String {
        let line = |(index, state): (usize, &Core)| {
            let core = CoreId::from_index(index);
            match (state.current.as_deref(), state.requests.front().map(|next| &**next)) {
                _ if state.finished => format!("\n  {core} has finished"),
                _ if let (CoreId::Ppe, Some(threads)) = (core, &self.process.roll_call) => {
                    threads()
                }
                (Some(Request { action: Action::AwaitStart, .. }), _)
                    if self.setup.process.is_some() =>
                {
                    String::new()
                }
                _ if let Some(Spin { polled, site, .. }) = self.endless_spin(state) => {
                    format!("\n  {core} at {site} {}", describe_poll(*polled, site))
                }
                (Some(request), _) if state.blocked => {
                    let wait = self.describe_wait(core, request);
                    let place =
                        request.site.known().map(|site| format!(" at {site}")).unwrap_or_default();
                    format!("\n  {core}{place}, since cycle {}, {wait}", request.at)
                }
                (Some(request), _) | (_, Some(request)) if request.site.known().is_some() => {
                    format!("\n  {core} is running near {}", request.site)
                }
                _ => format!("\n  {core} is running"),
            }
        };
        self.cores.iter().enumerate().map(line).collect()
    }

    pub(super) fn describe_wait(&self, core: CoreId, request: &Request) -> String {
        match (&request.action, core) {
            (Action::Send(spe, word), _) => {
                format!("waits to send {word:#x} to {spe}, whose inbound mailbox is full")
            }
            (action, _) if let Some((mail, _)) = action.watched() => {
                format!("waits for outbound mail from {}", names(mail))
            }
            (Action::Join, _) => "waits for the SPEs to finish".into(),
            (Action::AwaitStart, _) => "has not been started".into(),
            (Action::Stop(code), _) => format!("has stopped with the code {code:#x}"),
            (Action::Miss { .. }, _) => "waits for main memory".into(),
            (Action::Poll { .. }, _) if let Some(polled) = request.notes.polls => describe_poll(polled, &request.site),
            (Action::Poll { .. }, _) => {
                "is in a loop that changes nothing: it is endless, or it polls for mail, a signal or data that nothing will bring".into()
            }
            (Action::Write(channel, word), _) => {
                format!(
                    "waits to write {word:#x} to {channel}, which is full until the PPE reads it"
                )
            }
            (Action::Read(channel), CoreId::Spe(spe)) => {
                format!("waits to read {channel}: {}", self.why_empty(spe, *channel))
            }
            (Action::WaitTags(mask), CoreId::Spe(spe)) => {
                format!("waits for the tags in mask {mask:#x}: {}", self.why_busy(spe))
            }
            (_, CoreId::Spe(spe)) => {
                format!("waits for room in its DMA queue: {}", self.why_busy(spe))
            }
            (_, CoreId::Ppe) => "waits".into(),
        }
    }

    fn why_empty(&self, spe: SpeId, channel: Channel) -> String {
        let unit = &self.spes[spe.index()];
        match channel {
            Channel::INBOUND_MAILBOX => "its inbound mailbox is empty".into(),
            Channel::TAG_STATUS if unit.tag_request.is_some_and(|request| request.mask == 0) => {
                "it asked for any tag of an empty mask; write MFC_WrTagMask first".into()
            }
            Channel::TAG_STATUS if unit.tag_request.is_some() => self.why_busy(spe),
            Channel::TAG_STATUS if unit.tag_status_due.is_some() => {
                "the status is on its way".into()
            }
            Channel::ATOMIC_STATUS if let Some(atomic) = &unit.atomic => {
                format!("its {} is under way", atomic.part.command.kind.name())
            }
            Channel::TAG_STATUS => "no status was requested; write MFC_WrTagUpdate first".into(),
            Channel::ATOMIC_STATUS => "no atomic command is outstanding".into(),
            Channel::LIST_STALL_STATUS => "no list has stalled since the last read".into(),
            Channel::EVENT_STATUS => {
                format!("no new event of mask {:#x} is pending", unit.event_mask)
            }
            _ => "no signal has been sent".into(),
        }
    }

    fn why_busy(&self, spe: SpeId) -> String {
        match self.spes[spe.index()].queue.entries.iter().find(|entry| entry.stalled) {
            Some(entry) => format!(
                "the list with tag {} has stalled; acknowledge it through MFC_WrListStallAck",
                entry.part.command.tag
            ),
            None => "its commands are still under way".into(),
        }
    }
}
