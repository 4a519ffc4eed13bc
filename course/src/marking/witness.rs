//! Watches how a program works: what its transfers do, and whether it waits for them.

use cellsim_core::dma::Command;
use cellsim_core::event::{Action, Event, Observer};
use cellsim_core::{CoreId, Cycle, DmaId, MainMemory, SpeId, Tag};
use std::collections::BTreeMap;

/// One SPE's time.
#[derive(Clone, Default)]
struct Clocks {
    since: Cycle,
    is_waiting: bool,
    transfers: u32,
    transferring: u64,
    /// In the stretch of work that is under way.
    recent_overlap: u64,
    overlap: u64,
    computing: u64,
}

impl Clocks {
    fn pass(&mut self, to: Cycle) -> &mut Clocks {
        let moving =
            (to - std::mem::replace(&mut self.since, to)).0 * u64::from(self.transfers > 0);
        self.transferring += moving;
        self.recent_overlap += moving * u64::from(!self.is_waiting);
        self
    }
}

#[derive(Clone, Default)]
pub(crate) struct Witness {
    under_way: BTreeMap<DmaId, (SpeId, Tag)>,
    clocks: BTreeMap<SpeId, Clocks>,
    /// Of a transfer that was not waited for.
    pub complaint: Option<String>,
    pub lists: u64,
    pub atomics: u64,
    pub memory_bytes: u64,
    pub bytes_between_spes: u64,
}

impl Witness {
    /// The share of the shorter of computing and transferring that went on during the other.
    pub fn overlap(&self) -> f64 {
        let sum = |part: fn(&Clocks) -> u64| self.clocks.values().map(part).sum::<u64>() as f64;
        sum(|own| own.overlap) / sum(|own| own.computing.min(own.transferring)).max(1.0)
    }

    fn count(&mut self, command: &Command) {
        self.lists += u64::from(command.list);
        self.atomics += u64::from(command.kind.is_atomic());
        for piece in command.pieces.iter() {
            let is_memory = piece.remote.0 < MainMemory::MAX_BYTES;
            *if is_memory { &mut self.memory_bytes } else { &mut self.bytes_between_spes } +=
                u64::from(piece.bytes);
        }
    }

    fn clocks(&mut self, spe: SpeId, at: Cycle) -> &mut Clocks {
        self.clocks.entry(spe).or_default().pass(at)
    }
}

impl Observer for Witness {
    fn record(&mut self, at: Cycle, event: &Event<'_>) {
        match *event {
            Event::DmaQueued { id, spe, command } => {
                self.count(command);
                let is_new = self.under_way.insert(id, (spe, command.tag)).is_none();
                self.clocks(spe, at).transfers += u32::from(is_new);
            }
            Event::DmaDone { id, spe } => {
                let was_known = self.under_way.remove(&id).is_some();
                self.clocks(spe, at).transfers -= u32::from(was_known);
            }
            Event::Resumed { core: CoreId::Spe(spe), .. } => {
                self.clocks(spe, at).is_waiting = false
            }
            Event::Acted { core: CoreId::Spe(spe), action, work } => {
                // A stretch of work may hold short waits, which are no overlap.
                let (clocks, computing) = (self.clocks(spe, at), work.computing().0);
                let waits = work.cycles().0 - computing;
                clocks.overlap += std::mem::take(&mut clocks.recent_overlap).saturating_sub(waits);
                (clocks.computing, clocks.is_waiting) = (clocks.computing + computing, true);
                let mut own = self.under_way.values().filter(|(owner, _)| *owner == spe);
                if *action == Action::Finish
                    && let Some((_, tag)) = own.next()
                {
                    self.complaint.get_or_insert(format!("{spe} stopped at cycle {at} with a transfer of tag {tag} under way, so the PPE could read stale data; wait for it before `stop`"));
                }
            }
            _ => {}
        }
    }
}
