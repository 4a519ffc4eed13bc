//! Explanations of runs that do not end by themselves.

use super::Kernel;
use crate::event::{Action, SpeSet};
use crate::{Channel, CoreId, Fault, FaultKind, SpeId};

fn names(set: SpeSet) -> String {
    set.iter().map(|spe| spe.to_string()).collect::<Vec<_>>().join(", ")
}

impl Kernel {
    /// Called when nothing more can happen. A list left stalled by a finished program is no deadlock.
    pub(super) fn deadlock(&self) -> Option<Fault> {
        let active = SpeSet::first(self.spes.len()).iter().any(|spe| !self.is_inactive(spe));
        (active || !self.cores[0].finished).then(|| {
            let message =
                format!("deadlock at cycle {}: no core can go on{}", self.now, self.roll_call());
            Fault::new(FaultKind::Deadlock, message)
        })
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
        let line = |(index, state): (usize, &super::Core)| {
            let core = CoreId::from_index(index);
            match (&state.current, state.requests.front()) {
                _ if state.finished => format!("\n  {core} has finished"),
                (Some(request), _) if state.blocked => {
                    let wait = self.describe_wait(core, &request.action);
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

    fn describe_wait(&self, core: CoreId, action: &Action) -> String {
        match (action, core) {
            (Action::Send(spe, word), _) => {
                format!("waits to send {word:#x} to {spe}, whose inbound mailbox is full")
            }
            (Action::Receive { mail, .. }, _) => {
                format!("waits for outbound mail from {}", names(*mail))
            }
            (Action::Join, _) => "waits for the SPEs to finish".into(),
            (Action::AwaitStart, _) => "has not been started".into(),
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
            Channel::TAG_STATUS if unit.tag_request.is_some() => self.why_busy(spe),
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
