//! What an SPE's actions do, and when it may go on.

use super::job::Job;
use super::kernel::Kernel;
use super::mfc::queue::Part;
use super::request::Request;
use super::spe_unit::TagRequest;
use crate::check::order::{Agent, Carrier};
use crate::event::{Action, Answer, TagWait};
use crate::{Channel, CoreId, Cycle, Cycles, DmaId, SpeId, event_bit};

/// The mailbox or signal register behind a channel.
fn carrier(spe: SpeId, channel: Channel) -> Option<Carrier> {
    Some(match channel {
        Channel::SIGNAL_1 => Carrier::Signal(spe, 0),
        Channel::SIGNAL_2 => Carrier::Signal(spe, 1),
        Channel::INBOUND_MAILBOX => Carrier::Inbound(spe),
        Channel::OUTBOUND_MAILBOX => Carrier::Outbound(spe, 0),
        Channel::INTERRUPT_MAILBOX => Carrier::Outbound(spe, 1),
        _ => return None,
    })
}

fn spu(spe: SpeId) -> Agent {
    Agent::Core(CoreId::Spe(spe))
}

impl Kernel {
    /// The answer and the time at which it is given, or `None` while the SPE must wait.
    pub(super) fn attempt_on_spe(
        &mut self,
        spe: SpeId,
        request: &mut Request,
    ) -> Option<(Answer, Cycle)> {
        let (now, mfc) = (self.now, &self.setup.machine.mfc);
        let (unit, latest) = (&mut self.spes[spe.index()], DmaId(self.commands_created));
        let mut answer = Answer::Done;
        match request.action {
            Action::Poll { seen, period } => {
                let rounds = (now - request.at).0.div_ceil(period.0.max(1));
                return (unit.changes > seen)
                    .then(|| (answer, request.at + Cycles(rounds * period.0.max(1))));
            }
            Action::WaitTags(mask) => {
                let status = unit.tags_ended(mask)? + mfc.tag_status_cycles.into();
                // It stands for a request and a read, which replace any earlier status.
                (unit.tag_request, unit.tag_status, unit.tag_status_due) = (None, None, None);
                unit.raise(event_bit::TAG_STATUS);
                self.order(|order| order.saw_tags(spu(spe), spe, mask.into(), latest));
                return Some((Answer::Word(mask), now.max(status)));
            }
            Action::Dma(ref command) => {
                let full = unit.queue.spu_commands() >= mfc.queue_commands as usize;
                if if command.kind.is_atomic() { unit.atomic.is_some() } else { full } {
                    return None;
                }
                let part = Part::of_spu(command, std::mem::take(&mut request.data));
                self.enqueue(spe, part, spu(spe), &request.site);
            }
            Action::ResumeList(ref command) => {
                self.check_mapped(CoreId::Spe(spe), command, &request.site);
                self.resume_list(spe, Part::of_spu(command, std::mem::take(&mut request.data)));
            }
            Action::AcknowledgeLists(tag) => answer = Answer::Word(unit.queue.acknowledge(tag)),
            Action::RequestTags(mask, wait) => {
                (unit.tag_request, unit.tag_status_due) =
                    (Some(TagRequest { mask, wait, latest }), None);
                // An unread status stays until there is one to replace it.
                if self.check_tag_request(spe) {
                    self.spes[spe.index()].tag_status = None;
                }
            }
            Action::Read(channel) => answer = Answer::Word(self.read_channel(spe, channel)?),
            Action::Write(channel, word) => self.write_channel(spe, channel, word)?,
            Action::Count(channel) => answer = Answer::Word(self.count(spe, channel)),
            Action::AwaitStart | Action::Stop(_) if !unit.started => return None,
            _ => {}
        }
        Some((answer, now))
    }

    fn read_channel(&mut self, spe: SpeId, channel: Channel) -> Option<u32> {
        let (unit, latest) = (&mut self.spes[spe.index()], DmaId(self.commands_created));
        let word = match channel {
            Channel::EVENT_STATUS => {
                std::mem::take(&mut unit.event_ready).then_some(unit.events & unit.event_mask)?
            }
            Channel::SIGNAL_1 => unit.signals[0].take()?,
            Channel::SIGNAL_2 => unit.signals[1].take()?,
            Channel::TAG_STATUS => return self.read_tag_status(spe),
            Channel::LIST_STALL_STATUS => {
                let tags =
                    Some(std::mem::take(&mut unit.stalled_tags)).filter(|tags| *tags != 0)?;
                self.order(|order| order.saw_stalls(spe, tags));
                tags
            }
            Channel::ATOMIC_STATUS => {
                let status = unit.atomic_status.take()?;
                self.order(|order| order.saw_atomic(spe, latest));
                status
            }
            Channel::INBOUND_MAILBOX => unit.inbound.pop_front()?,
            _ => 0,
        };
        if let Some(carrier) = carrier(spe, channel) {
            self.last_change = self.now;
            self.order(|order| order.received(spu(spe), carrier));
        }
        if channel == Channel::INBOUND_MAILBOX {
            self.count_message(spe);
        }
        Some(word)
    }

    fn read_tag_status(&mut self, spe: SpeId) -> Option<u32> {
        let unit = &mut self.spes[spe.index()];
        let Some((tags, latest)) = unit.tag_status.take() else {
            // A stored trace may expect an answer to "any of no tags", which would never come.
            let request =
                unit.tag_request.as_mut().filter(|own| own.mask == 0 && self.setup.timing_only);
            request?.wait = TagWait::Now;
            self.check_tag_request(spe);
            return None;
        };
        self.order(|order| order.saw_tags(spu(spe), spe, tags.into(), latest));
        Some(tags)
    }

    fn write_channel(&mut self, spe: SpeId, channel: Channel, word: u32) -> Option<()> {
        let machine = &self.setup.machine;
        let unit = &mut self.spes[spe.index()];
        match channel {
            _ if let Some(carrier @ Carrier::Outbound(_, mailbox)) = carrier(spe, channel) => {
                let room =
                    Some(unit.outbound_room(mailbox, &machine.spe)).filter(|room| *room > 0)?;
                unit.outbound[mailbox].push_back((self.now, word));
                self.last_change = self.now;
                self.order(|order| {
                    if room == 1 {
                        order.found_room(spu(spe), carrier);
                    }
                    order.sent(spu(spe), carrier, false);
                });
                self.count_message(spe);
                return Some(());
            }
            Channel::WRITE_TAG_MASK => {
                unit.tag_request.iter_mut().for_each(|request| request.mask = word);
                self.check_tag_request(spe);
                return Some(());
            }
            Channel::WRITE_EVENT_MASK => unit.set_event_mask(word),
            Channel::EVENT_ACK => {
                unit.decrementer_due
                    .take_if(|_| word & !unit.event_mask & event_bit::DECREMENTER != 0);
                unit.acknowledge(word);
            }
            Channel::WRITE_DECREMENTER => {
                let cycles = ((f64::from(word) + 1.0) * machine.clock.timebase_cycles).ceil();
                unit.decrementer_due = Some(self.now + Cycles(cycles as u64));
            }
            // Transfers land whole and in order here, so there is nothing to wait for.
            Channel::MULTISOURCE_SYNC => unit.raise(event_bit::MULTISOURCE_SYNC),
            _ => {}
        }
        let armed = matches!(channel, Channel::WRITE_EVENT_MASK | Channel::WRITE_DECREMENTER)
            && unit.event_mask & event_bit::DECREMENTER != 0;
        if let Some(due) = unit.decrementer_due.filter(|_| armed) {
            self.schedule(due, Job::Decrementer(spe));
        }
        Some(())
    }

    fn count(&mut self, spe: SpeId, channel: Channel) -> u32 {
        self.order(|order| match carrier(spe, channel) {
            Some(carrier @ Carrier::Outbound(..)) => order.found_room(spu(spe), carrier),
            Some(carrier) => order.counted(spu(spe), carrier),
            None => {}
        });
        let (unit, machine) = (&self.spes[spe.index()], &self.setup.machine);
        match channel {
            Channel::EVENT_STATUS => unit.event_ready.into(),
            Channel::SIGNAL_1 => unit.signals[0].is_some().into(),
            Channel::SIGNAL_2 => unit.signals[1].is_some().into(),
            Channel::COMMAND => machine.mfc.queue_commands - unit.queue.spu_commands() as u32,
            Channel::TAG_STATUS => unit.tag_status.is_some().into(),
            Channel::LIST_STALL_STATUS => (unit.stalled_tags != 0).into(),
            Channel::ATOMIC_STATUS => unit.atomic_status.is_some().into(),
            Channel::OUTBOUND_MAILBOX => unit.outbound_room(0, &machine.spe),
            Channel::INTERRUPT_MAILBOX => unit.outbound_room(1, &machine.spe),
            Channel::INBOUND_MAILBOX => unit.inbound.len() as u32,
            _ => channel.direction().is_some().into(),
        }
    }
}
