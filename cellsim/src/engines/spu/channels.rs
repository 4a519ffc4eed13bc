//! An SPU's channels.
//!
//! Each method completes an instruction that has just issued. If that leaves the core waiting, its
//! word is not the result: [`SpuCore::resume`] takes the kernel's reply and gives that.

use super::core::{HeldRequest, Pending, SpuCore};
use crate::channel::Direction;
use crate::dma::Order;
use crate::event::{Action, Answer, TagWait};
use crate::machine::mfc::commands::{Built, EVERY_LIST};
use crate::machine::request::Reply;
use crate::{Activity, Channel, Fault, FaultKind, Site, Tag, event_bit};

impl SpuCore {
    fn check_direction(&self, channel: Channel, wanted: Direction, site: &Site) -> bool {
        let direction = channel.direction();
        if direction.is_some_and(|direction| direction != wanted) {
            let (is, right) =
                if wanted == Direction::Read { ("written", "wrch") } else { ("read", "rdch") };
            let message = format!(
                "channel {} ({channel}) can only be {is}; use `{right}`, or another channel",
                channel.0
            );
            self.fail(Fault::new(FaultKind::InvalidChannel, message), site);
        }
        direction == Some(wanted)
    }

    fn decrementer(&self) -> u32 {
        let (since, value) = self.decrementer.get();
        let cycles = since.map_or(0, |since| self.pipeline.now() - since);
        value.wrapping_sub((cycles as f64 / self.machine.clock.timebase_cycles) as u64 as u32)
    }

    /// `rdch`.
    pub(crate) fn read_channel(&self, channel: Channel, site: &Site) -> u32 {
        if !self.check_direction(channel, Direction::Read, site) {
            return 0;
        }
        let action = match channel {
            Channel::READ_DECREMENTER => return self.decrementer(),
            Channel::READ_EVENT_MASK => return self.event_mask.get(),
            Channel::READ_TAG_MASK => return self.tag_mask.get(),
            Channel::MACHINE_STATUS => return self.interrupts_enabled.get().into(),
            Channel::READ_SRR0 => return self.srr0.get(),
            Channel::TAG_STATUS if let Some(request) = self.held.take() => {
                let answered =
                    request.total.cycles().0 + u64::from(self.machine.mfc.tag_status_cycles);
                self.pipeline.stall_until(Activity::ChannelDma, answered);
                self.call(Action::WaitTags(request.mask), Pending::WaitTags, site);
                return 0;
            }
            _ => Action::Read(channel),
        };
        self.call(action, Pending::Channel(channel), site);
        0
    }

    /// `rchcnt`.
    pub(crate) fn channel_count(&self, channel: Channel, site: &Site) -> u32 {
        if let 0 | 3 | 4 | 21 | 24 | 25 | 27..=30 = channel.0 {
            self.call(Action::Count(channel), Pending::Nothing, site);
        }
        channel.direction().is_some().into()
    }

    /// Completes a `wrch` that cannot block, and says whether it was one.
    #[inline]
    pub(crate) fn write_at_once(&self, channel: Channel, word: u32) -> bool {
        match channel.0 {
            16..=20 => self.commands.borrow_mut().set(channel, word),
            14 => self.srr0.set(self.store.wrap(word) & !3),
            22 => {
                if self.tag_mask.replace(word) != word && self.tags_requested.get() {
                    self.send(Action::Write(channel, word), Vec::new(), &Site::Unknown, false);
                }
            }
            _ => return false,
        }
        true
    }

    /// Any other `wrch`.
    pub(crate) fn write_channel(&self, channel: Channel, word: u32, site: &Site) {
        if !self.check_direction(channel, Direction::Write, site) {
            return;
        }
        match channel {
            Channel::COMMAND => return self.await_list_or_give(word, site),
            Channel::TAG_UPDATE => return self.request_tags(word, site),
            Channel::LIST_STALL_ACK => return self.acknowledge_lists(Tag(word as u8 & 31), site),
            Channel::WRITE_EVENT_MASK => self.event_mask.set(word),
            Channel::WRITE_DECREMENTER => self.decrementer.set((Some(self.pipeline.now()), word)),
            Channel::EVENT_ACK if word & !self.event_mask.get() & event_bit::DECREMENTER != 0 => {
                self.decrementer.set((None, self.decrementer()));
            }
            _ => {}
        }
        self.call(Action::Write(channel, word), Pending::Channel(channel), site);
    }

    /// Goes on with the instruction at `site`, which may then wait again.
    pub(crate) fn resume(&self, reply: Reply, site: &Site) -> u32 {
        let word = if let Answer::Word(word) = reply.answer { word } else { 0 };
        match self.take_in(reply) {
            Pending::Nothing => {}
            Pending::WaitTags => self.read_tag_status(word, false),
            Pending::Channel(Channel::TAG_STATUS) => {
                self.read_tag_status(word, self.news.get().tags_requested)
            }
            Pending::Channel(channel) => {
                let ended = match channel {
                    Channel::LIST_STALL_STATUS => self.unseen.borrow_mut().lists_stalled(word),
                    Channel::ATOMIC_STATUS => self.unseen.borrow_mut().atomic_ended(),
                    _ => Vec::new(),
                };
                self.note_ended(&ended);
                self.pipeline.leave_channel(channel);
            }
            Pending::ListElements(command) => {
                let serial = self.unseen.borrow().serial();
                self.saw_tags(word, serial);
                self.give(command, site);
            }
            Pending::StalledLists(tag) => self.resume_lists(tag, word, site),
        }
        word
    }

    fn saw_tags(&self, mask: u32, serial: u64) {
        let ended = self.unseen.borrow_mut().tags_ended(mask, serial);
        self.note_ended(&ended);
    }

    /// While a request is `still_open`, the status that was read answers an earlier one.
    fn read_tag_status(&self, tags: u32, still_open: bool) {
        self.saw_tags(tags, self.requested_after.get()[usize::from(still_open)]);
        self.tags_requested.set(still_open);
        self.pipeline.leave_channel(Channel::TAG_STATUS);
    }

    fn request_tags(&self, word: u32, site: &Site) {
        let (mask, status_may_wait) = (self.tag_mask.get(), self.tags_requested.replace(true));
        self.requested_after.update(|[latest, _]| [self.unseen.borrow().serial(), latest]);
        let wait = match word {
            0 => TagWait::Now,
            1 => TagWait::Any,
            2 if self.event_mask.get() == 0 && !status_may_wait => {
                let request = HeldRequest { total: self.total(), mask, site: site.clone() };
                self.held.replace(Some(request));
                return;
            }
            2 => TagWait::All,
            _ => {
                let message = format!(
                    "MFC_WrTagUpdate takes 0 (now), 1 (any) or 2 (all), not {word}; the mask goes to MFC_WrTagMask"
                );
                return self.fail(Fault::new(FaultKind::InvalidChannel, message), site);
            }
        };
        self.send(Action::RequestTags(mask, wait), Vec::new(), site, false);
    }

    /// The elements are read here and now, so a list that is ordered behind its own get waits for that.
    fn await_list_or_give(&self, word: u32, site: &Site) {
        let list = self.commands.borrow().list_of(word, &self.store);
        let bringing = list.map_or(0, |(elements, tag, order)| {
            self.unseen.borrow().tags_bringing(elements, tag, order)
                & !self.commands.borrow().open_tags()
        });
        match bringing {
            0 => self.give(word, site),
            _ => self.call(Action::WaitTags(bringing), Pending::ListElements(word), site),
        }
    }

    fn give(&self, word: u32, site: &Site) {
        let built = match self.commands.borrow_mut().build(word, &self.store) {
            Ok(built) => built,
            Err(fault) => return self.fail(fault, site),
        };
        let may_block = self.unseen.borrow().count() >= self.machine.mfc.queue_commands as usize
            || built.command.kind.is_atomic();
        let data = self.begin(&built, false, site);
        self.pending.set((Activity::ChannelDma, Pending::Channel(Channel::COMMAND)));
        self.send(Action::Dma(built.command), data, site, may_block);
    }

    fn acknowledge_lists(&self, tag: Tag, site: &Site) {
        let open = self.commands.borrow().open_lists(tag);
        match open {
            0 | 1 => self.resume_lists(tag, EVERY_LIST, site),
            2..=32 => self.call(Action::AcknowledgeLists(tag), Pending::StalledLists(tag), site),
            _ => {
                let message = format!(
                    "tag {tag} has {open} stalling lists, and the limit is 32; spread them over more tags"
                );
                self.fail(Fault::new(FaultKind::Unsupported, message), site)
            }
        }
    }

    fn resume_lists(&self, tag: Tag, stalled: u32, site: &Site) {
        let parts = self.commands.borrow_mut().resume(tag, stalled, &self.store);
        for mut built in parts.map_err(|fault| self.fail(fault, site)).unwrap_or_default() {
            built.command.order = Order::Fence;
            let data = self.begin(&built, true, site);
            self.send(Action::ResumeList(built.command), data, site, false);
        }
    }

    /// Checks a command, and copies what it will put, since the SPU runs on.
    fn begin(
        &self,
        Built { command, elements, warning }: &Built,
        resumes: bool,
        site: &Site,
    ) -> Vec<u8> {
        if !elements.is_empty() {
            self.check_buffer(elements.start, elements.len(), "list", false, site);
        }
        self.note_given(command, resumes, site);
        warning.iter().for_each(|warning| self.warn_once(warning.clone(), site));
        if let Some(piece) =
            command.pieces.iter().find(|piece| piece.local_range().end > self.store.size().into())
        {
            let message = format!(
                "{} bytes from local-store address {} run past the end, and wrap round to address 0",
                piece.bytes, piece.local
            );
            self.warn_once(Fault::new(FaultKind::Address, message), site);
        }
        let mut data = vec![0; if command.kind.is_put() { command.bytes() as usize } else { 0 }];
        let mut rest = &mut data[..];
        for piece in &command.pieces {
            self.store
                .read(piece.local, rest.split_off_mut(..piece.bytes as usize).unwrap_or_default());
        }
        data
    }
}
