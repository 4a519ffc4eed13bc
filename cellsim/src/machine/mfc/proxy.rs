//! The proxy queue, through which the PPE or another SPE gives an MFC commands.

use super::queue::Part;
use crate::event::Event;
use crate::machine::kernel::{Ending, Kernel};
use crate::machine::registers::Caller;
use crate::{DmaId, Fault, FaultKind, Site, SpeId, register};

const QUEUED: u32 = 0;
const QUEUE_FULL: u32 = 2;
const QUEUE_EMPTY: u32 = 1 << 31;

impl Kernel {
    pub(in crate::machine) fn read_proxy_register(
        &mut self,
        caller: Caller,
        spe: SpeId,
        offset: u32,
        site: &Site,
    ) -> Option<u32> {
        let unit = &self.spes[spe.index()];
        let used = unit.queue.proxy_commands() as u32;
        let room = self.setup.machine.mfc.proxy_queue_commands - used;
        Some(match offset {
            register::MFC_COMMAND if room == 0 => QUEUE_FULL,
            register::MFC_COMMAND => {
                // A replay knows no register that a transfer wrote, so it has nothing to refuse.
                if let (Err(fault), false) =
                    (self.give_by_proxy(caller, spe, site), self.setup.timing_only)
                {
                    let fault = fault.placed(caller.0, Some(self.now), site);
                    self.end(Ending::Fault(self.with_likely_cause(fault)));
                }
                QUEUED
            }
            register::MFC_QUEUE_STATUS => room | if used == 0 { QUEUE_EMPTY } else { 0 },
            register::PROXY_QUERY_MASK => unit.proxy.query_mask,
            register::PROXY_TAG_STATUS => {
                let idle = unit.proxy.query_mask & !(unit.queue.busy_groups() >> 32) as u32;
                let latest = DmaId(self.commands_created);
                self.order(|order| order.saw_tags(caller.1, spe, u64::from(idle) << 32, latest));
                idle
            }
            _ => return None,
        })
    }

    fn give_by_proxy(
        &mut self,
        (giver, agent): Caller,
        spe: SpeId,
        site: &Site,
    ) -> Result<(), Fault> {
        if !self.setup.lockstep {
            let message = format!(
                "a proxy command reaches into the local store of {spe}, which needs `SpeProgram::SHARES_LOCAL_STORES`"
            );
            return Err(Fault::new(FaultKind::Unsupported, message));
        }
        let command = self.spes[spe.index()].proxy.build(&self.setup.space())?;
        self.last_change = self.now;
        self.emit(Event::Proxied { spe, command: &command });
        self.enqueue(spe, Part { command, data: Vec::new(), proxy: Some(giver) }, agent, site);
        Ok(())
    }
}
