//! What a paused machine shows of an SPE's queues.

use super::kernel::Kernel;
use super::mfc::queue::Part;
use crate::dma::Command;
use crate::event::Action;
use crate::{CoreId, Cycle, DmaId, SpeId};

/// What is under way between an SPE and the rest of the machine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Queues {
    /// The commands of its MFC, oldest first.
    pub dma: Vec<QueuedCommand>,
    /// The words in its inbound mailbox, oldest first.
    pub inbound: Vec<u32>,
    /// The words in its outbound mailbox.
    pub outbound: Vec<u32>,
    /// The words in its interrupting outbound mailbox.
    pub interrupting: Vec<u32>,
    /// Each signal register's word, unless it has been read.
    pub signals: [Option<u32>; 2],
    /// The events that are pending, masked or not.
    pub events: u32,
    /// The line that it has reserved.
    pub reservation: Option<crate::EffAddr>,
    /// What it is blocked on, in words.
    pub waits_for: Option<String>,
}

/// A command that has not ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueuedCommand {
    /// Which.
    pub id: DmaId,
    /// The command. A stalled list has no pieces.
    pub command: Command,
    /// When the MFC took it.
    pub queued: Cycle,
    /// Who gave it through the proxy queue, if anyone did.
    pub proxy: Option<CoreId>,
    /// Whether it is a list that waits for an acknowledgement.
    pub stalled: bool,
}

impl Kernel {
    /// The host has changed main memory, or the state of `spe`, which a polling loop must notice.
    pub fn disturb(&mut self, spe: Option<SpeId>) {
        self.last_change = self.now;
        self.notice_ppe_stores();
        if self.cores[0].current.as_ref().is_some_and(|own| matches!(own.action, Action::Await(..)))
        {
            self.process.alarm = Some(self.now);
            self.retry(CoreId::Ppe);
        }
        if let Some(spe) = spe {
            self.spes[spe.index()].changes += 1;
            self.wake(spe);
        }
    }

    pub fn queues(&self, spe: SpeId) -> Option<Queues> {
        let (unit, core) = (self.spes.get(spe.index())?, CoreId::Spe(spe));
        let shown = |id, part: &Part, queued, stalled| QueuedCommand {
            id,
            command: part.command.clone(),
            queued,
            proxy: part.proxy,
            stalled,
        };
        let queued =
            unit.queue.entries.iter().map(|own| shown(own.id, &own.part, own.queued, own.stalled));
        let atomic = unit.atomic.iter().map(|own| shown(own.id, &own.part, own.queued, false));
        let mut dma: Vec<_> = queued.chain(atomic).collect();
        dma.sort_by_key(|command| command.id);
        let [outbound, interrupting] =
            unit.outbound.each_ref().map(|letters| letters.iter().map(|(_, word)| *word).collect());
        let state = &self.cores[core.index()];
        let blocked = state.current.as_ref().filter(|_| state.blocked);
        Some(Queues {
            dma,
            inbound: unit.inbound.iter().copied().collect(),
            outbound,
            interrupting,
            signals: unit.signals,
            events: unit.events,
            reservation: unit.reservation.as_ref().map(|held| crate::EffAddr(held.line.into())),
            waits_for: blocked.map(|request| self.describe_wait(core, request)),
        })
    }
}
