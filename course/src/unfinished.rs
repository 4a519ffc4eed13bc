//! Notices a program that stops while its DMA is still under way.

use cellsim_core::event::{Action, Event, Observer};
use cellsim_core::{CoreId, Cycle, DmaId, SpeId, Tag};
use std::collections::BTreeMap;

#[derive(Default)]
pub(crate) struct Unfinished {
    under_way: BTreeMap<DmaId, (SpeId, Tag)>,
    pub complaint: Option<String>,
}

impl Observer for Unfinished {
    fn record(&mut self, at: Cycle, event: &Event<'_>) {
        match *event {
            Event::DmaQueued { id, spe, command } => {
                _ = self.under_way.insert(id, (spe, command.tag))
            }
            Event::DmaDone { id, .. } => _ = self.under_way.remove(&id),
            Event::Acted { core: CoreId::Spe(spe), action: Action::Finish, .. } => {
                if let Some((_, tag)) = self.under_way.values().find(|(owner, _)| *owner == spe) {
                    self.complaint.get_or_insert(format!("{spe} stopped at cycle {at} with a transfer of tag {tag} under way, so the PPE could read stale data; wait for it before `stop`"));
                }
            }
            _ => {}
        }
    }
}
