//! A simulated SPU's channels, and its dealings with the event kernel.

use super::commands::{AddressSpace, Built, Commands, EVERY_LIST};
use super::races::Races;
use super::{LocalStore, Pipeline};
use crate::channel::Direction;
use crate::config::Machine;
use crate::dma::Order;
use crate::event::{Action, Answer, Issued, TagWait};
use crate::fault::abandon;
use crate::isa::Op;
use crate::machine::Reply;
use crate::machine::scheduler::{Link, TICK};
use crate::profile::{Lines, Profiler};
use crate::{Activity, Channel, Cycle, Fault, FaultKind, Site, Tag, Work};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// What the SPUs of a run have in common.
#[derive(Clone, Copy)]
pub(crate) struct SpuSetup<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) space: AddressSpace,
    pub(crate) strict: bool,
    pub(crate) limit: Cycle,
    pub(crate) profile: Option<&'a Arc<Lines>>,
    pub(crate) detail: Option<&'a Range<Cycle>>,
}

/// A request to wait for all tags. It is held back because the read nearly always follows at
/// once, and the kernel can answer the pair early.
struct HeldRequest {
    total: Work,
    mask: u32,
    site: Site,
}

/// Cycles that held nothing but `nop` and `lnop`, or a real instruction beside one.
#[derive(Default)]
pub(crate) struct Nops {
    pub(crate) issued: Cell<u64>,
    pub(crate) beside_real: Cell<u64>,
    pub(crate) beside_nop: Cell<u64>,
}

pub struct SpuCore {
    pub(crate) pipeline: Pipeline,
    pub(crate) store: LocalStore,
    pub(crate) link: Rc<Link>,
    pub(crate) nops: Nops,
    pub(crate) srr0: Cell<u32>,
    pub(crate) interrupts_enabled: Cell<bool>,
    /// The last reply, without its data.
    pub(crate) news: RefCell<Reply>,
    races: Races,
    commands: RefCell<Commands>,
    next_tick: Cell<u64>,
    tag_mask: Cell<u32>,
    event_mask: Cell<u32>,
    held: Cell<Option<HeldRequest>>,
    /// The last command before the latest tag-status request.
    requested_after: Cell<u64>,
    /// The decrementer's value at some cycle, unless it has been stopped at that value.
    decrementer: Cell<(Option<u64>, u32)>,
    timebase_cycles: f64,
    queue_commands: usize,
    tag_status_cycles: u64,
    strict: bool,
    limit: u64,
    profile: Option<(RefCell<Profiler>, Arc<Lines>)>,
    detail: Range<Cycle>,
}

impl SpuCore {
    pub(crate) fn new(setup: SpuSetup, link: Rc<Link>, store: LocalStore) -> SpuCore {
        let machine = setup.machine;
        SpuCore {
            pipeline: Pipeline::new(&machine.pipeline),
            races: Races::new(store.size()),
            store,
            link,
            nops: Nops::default(),
            srr0: Cell::new(0),
            interrupts_enabled: Cell::new(false),
            news: RefCell::default(),
            commands: RefCell::new(Commands::new(setup.space)),
            next_tick: Cell::new(TICK.0.min(setup.limit.0)),
            tag_mask: Cell::new(0),
            event_mask: Cell::new(0),
            held: Cell::new(None),
            requested_after: Cell::new(0),
            decrementer: Cell::new((Some(0), 0)),
            timebase_cycles: machine.clock.timebase_cycles,
            queue_commands: machine.mfc.queue_commands as usize,
            tag_status_cycles: machine.mfc.tag_status_cycles.into(),
            strict: setup.strict,
            limit: setup.limit.0,
            profile: setup.profile.map(|lines| (RefCell::default(), Arc::clone(lines))),
            detail: setup.detail.cloned().unwrap_or_default(),
        }
    }

    pub(crate) fn now(&self) -> Cycle {
        Cycle(self.pipeline.now())
    }

    /// Everything so far, with no-ops in their own class.
    pub(crate) fn total(&self) -> Work {
        let mut work = self.pipeline.total();
        let (beside_real, beside_nop) = (self.nops.beside_real.get(), self.nops.beside_nop.get());
        let alone = self.nops.issued.get() - beside_real - 2 * beside_nop;
        work[Activity::DualIssue] -= beside_real + beside_nop;
        work[Activity::SingleIssue] = work[Activity::SingleIssue] + beside_real - alone;
        work[Activity::Nop] = alone + beside_nop;
        work
    }

    pub(crate) fn has_just_resumed(&self) -> bool {
        self.link.is_fresh(self.now())
    }

    /// Notes an instruction that is about to issue, for a profile or a window of detail.
    pub(crate) fn log(
        &self,
        op: Op,
        needs: impl Iterator<Item = u64> + Clone,
        site: impl Fn() -> Site,
    ) {
        if let Some((profiler, _)) = &self.profile {
            profiler.borrow_mut().note(op, site(), self.pipeline.total());
        }
        let (class, pipeline) = (op.class(), &self.pipeline);
        let next = pipeline.now() + u64::from(!(class.is_odd() && pipeline.has_open_slot()));
        let at = Cycle(needs.clone().fold(next, u64::max));
        if self.detail.contains(&at) {
            let (needs, ready) = (
                needs.filter(|ready| *ready > 0).map(Cycle).collect(),
                Cycle(at.0 + pipeline.latency(class)),
            );
            let (mnemonic, place) = (op.mnemonic().into(), site().to_string());
            self.link.issued.borrow_mut().push(Issued {
                at,
                ready,
                needs,
                odd: class.is_odd(),
                mnemonic,
                place,
            });
        }
    }

    /// Pays for fetching the first instructions.
    pub(crate) fn start(&self) {
        self.pipeline
            .stall(Activity::Initialisation, self.pipeline.config.branch_miss_cycles.into());
    }

    #[inline(always)]
    pub(crate) fn tick_is_due(&self) -> bool {
        self.pipeline.now() > self.next_tick.get()
    }

    #[cold]
    pub(crate) fn tick(&self, site: Site) {
        self.prepare_to_act();
        self.link.tick(self.total(), site);
    }

    fn prepare_to_act(&self) {
        if let Some(HeldRequest { total, mask, site }) = self.held.take() {
            self.link.send(total, Action::RequestTags(mask, TagWait::All), Vec::new(), site, false);
        }
        if self.link.is_fresh(self.now()) {
            self.pipeline.stall(Activity::ChannelOther, 1);
        }
        self.next_tick.set((self.pipeline.now() + TICK.0).min(self.limit));
    }

    fn send(&self, action: Action, data: Vec<u8>, site: &Site, waits: bool) {
        self.prepare_to_act();
        // A program past the limit is not resumed, even if it never blocks.
        let over = self.pipeline.now() > self.limit;
        self.link.send(self.total(), action, data, site.clone(), waits || over);
        if over {
            abandon();
        }
    }

    /// Acts, and waits for the kernel.
    pub(crate) async fn call(&self, action: Action, site: &Site) -> u32 {
        self.call_with(action, Vec::new(), site).await
    }

    async fn call_with(&self, action: Action, data: Vec<u8>, site: &Site) -> u32 {
        let cause = action.waiting_activity();
        self.send(action, data, site, true);
        let mut reply = self.link.reply().await;
        self.pipeline.stall_until(cause, reply.at.0);
        self.link.resumed(self.total());
        self.next_tick.set((reply.at.0 + TICK.0).min(self.limit));
        reply
            .deliveries
            .drain(..)
            .for_each(|delivery| self.store.write(delivery.address, &delivery.bytes));
        let word = if let Answer::Word(word) = reply.answer { word } else { 0 };
        self.news.replace(reply);
        word
    }

    pub(crate) fn finish(&self) {
        if let Some((profiler, lines)) = &self.profile {
            profiler.borrow_mut().report(self.pipeline.total(), lines);
        }
        self.send(Action::Finish, Vec::new(), &Site::Unknown, true);
    }

    #[cold]
    pub(crate) fn fail(&self, fault: Fault, site: &Site) -> ! {
        let fault = fault.placed(self.link.core, Some(self.now()), site);
        self.send(Action::Fail(fault), Vec::new(), site, true);
        abandon()
    }

    pub(crate) fn warn(&self, warning: Fault, site: &Site) {
        self.link.warn(warning.placed(self.link.core, Some(self.now()), site));
    }

    fn report_race(&self, race: Option<String>, site: &Site) {
        match race.map(|message| Fault::new(FaultKind::DmaRace, message)) {
            Some(race) if self.strict => self.fail(race, site),
            Some(race) => self.warn(race, site),
            None => {}
        }
    }

    /// The quick part of [`SpuCore::watch`].
    #[inline(always)]
    pub(crate) fn may_race(&self, address: u32, store: bool) -> bool {
        self.races.is_suspect(self.store.wrap(address), store)
    }

    /// Checks a load or a store against the transfers in flight.
    #[inline(always)]
    pub(crate) fn watch(&self, address: u32, store: bool, site: impl FnOnce() -> Site) {
        if self.may_race(address, store) {
            self.check_access(self.store.wrap(address) & !15, store, site());
        }
    }

    #[cold]
    fn check_access(&self, address: u32, store: bool, site: Site) {
        let access = if store { "store" } else { "load" };
        self.report_race(
            self.races.check_access(address..address + 16, access, store, &site),
            &site,
        );
    }

    /// Like [`SpuCore::watch`], for a buffer that the host reads or writes.
    pub(crate) fn watch_host(&self, address: u32, length: usize, store: bool, site: &Site) {
        let start = self.store.wrap(address);
        let bytes = start..start.saturating_add(length as u32);
        self.report_race(self.races.check_access(bytes, "host call", store, site), site);
    }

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
        direction.is_some()
    }

    fn decrementer(&self) -> u32 {
        let (since, value) = self.decrementer.get();
        let cycles = since.map_or(0, |since| self.pipeline.now() - since);
        value.wrapping_sub((cycles as f64 / self.timebase_cycles) as u64 as u32)
    }

    /// Completes a `rdch` that has just issued.
    pub(crate) async fn read_channel(&self, channel: Channel, site: &Site) -> u32 {
        if !self.check_direction(channel, Direction::Read, site) {
            return 0;
        }
        let word = match channel {
            Channel::READ_DECREMENTER => return self.decrementer(),
            Channel::READ_EVENT_MASK => return self.event_mask.get(),
            Channel::READ_TAG_MASK => return self.tag_mask.get(),
            Channel::MACHINE_STATUS => return self.interrupts_enabled.get().into(),
            Channel::READ_SRR0 => return self.srr0.get(),
            Channel::TAG_STATUS if let Some(request) = self.held.take() => {
                self.pipeline.stall_until(
                    Activity::ChannelDma,
                    request.total.cycles().0 + self.tag_status_cycles,
                );
                self.call(Action::WaitTags(request.mask), site).await
            }
            _ => self.call(Action::Read(channel), site).await,
        };
        match channel {
            Channel::TAG_STATUS => self.races.tags_ended(word, self.requested_after.get()),
            Channel::LIST_STALL_STATUS => self.races.lists_stalled(word),
            Channel::ATOMIC_STATUS => self.races.atomic_ended(),
            _ => {}
        }
        self.pipeline.leave_channel(channel);
        word
    }

    /// Completes a `rchcnt` that has just issued.
    pub(crate) async fn channel_count(&self, channel: Channel, site: &Site) -> u32 {
        match channel.0 {
            0 | 3 | 4 | 21 | 24 | 25 | 27..=30 => self.call(Action::Count(channel), site).await,
            _ => channel.direction().is_some().into(),
        }
    }

    /// Completes a `wrch` that needs nothing but this SPU, and says whether it was one.
    #[inline]
    pub(crate) fn write_locally(&self, channel: Channel, word: u32) -> bool {
        match channel.0 {
            16..=20 => self.commands.borrow_mut().set(channel, word),
            14 => self.srr0.set(self.store.wrap(word) & !3),
            22 => self.tag_mask.set(word),
            _ => return false,
        }
        true
    }

    /// Completes any other `wrch` that has just issued.
    pub(crate) async fn write_channel(&self, channel: Channel, word: u32, site: &Site) {
        if !self.check_direction(channel, Direction::Write, site) {
            return;
        }
        match channel {
            Channel::COMMAND => return self.command(word, site).await,
            Channel::TAG_UPDATE => return self.request_tags(word, site),
            Channel::LIST_STALL_ACK => return self.resume_lists(Tag(word as u8 & 31), site).await,
            Channel::WRITE_EVENT_MASK => self.event_mask.set(word),
            Channel::WRITE_DECREMENTER => self.decrementer.set((Some(self.pipeline.now()), word)),
            Channel::EVENT_ACK
                if word & !self.event_mask.get() & crate::event_bit::DECREMENTER != 0 =>
            {
                self.decrementer.set((None, self.decrementer()));
            }
            _ => {}
        }
        self.call(Action::Write(channel, word), site).await;
        self.pipeline.leave_channel(channel);
    }

    fn request_tags(&self, word: u32, site: &Site) {
        let mask = self.tag_mask.get();
        self.requested_after.set(self.races.serial());
        let wait = match word {
            0 => TagWait::Now,
            1 => TagWait::Any,
            2 if self.event_mask.get() == 0 => {
                return self.held.set(Some(HeldRequest {
                    total: self.total(),
                    mask,
                    site: site.clone(),
                }));
            }
            2 => TagWait::All,
            _ => {
                let message = format!(
                    "MFC_WrTagUpdate takes 0 (now), 1 (any) or 2 (all), not {word}; the mask goes to MFC_WrTagMask"
                );
                self.fail(Fault::new(FaultKind::InvalidChannel, message), site)
            }
        };
        self.send(Action::RequestTags(mask, wait), Vec::new(), site, false);
    }

    async fn command(&self, word: u32, site: &Site) {
        // The elements are read here and now, so a list that is ordered behind its own get waits for that.
        let list = self.commands.borrow().list_of(word, &self.store);
        let bringing = list.map_or(0, |(elements, tag, order)| {
            self.races.tags_bringing(elements, tag, order) & !self.commands.borrow().open_tags()
        });
        if bringing != 0 {
            self.call(Action::WaitTags(bringing), site).await;
            self.races.tags_ended(bringing, self.races.serial());
        }
        let built = self.commands.borrow_mut().build(word, &self.store);
        let built = built.unwrap_or_else(|fault| self.fail(fault, site));
        let may_block =
            self.races.unseen() >= self.queue_commands || built.command.kind.is_atomic();
        let data = self.begin(&built, false, site);
        if may_block {
            self.call_with(Action::Dma(built.command), data, site).await;
            self.pipeline.leave_channel(Channel::COMMAND);
        } else {
            self.send(Action::Dma(built.command), data, site, false);
        }
    }

    async fn resume_lists(&self, tag: Tag, site: &Site) {
        let open = self.commands.borrow().open_lists(tag);
        let stalled = match open {
            0 | 1 => EVERY_LIST,
            2..=32 => self.call(Action::AcknowledgeLists(tag), site).await,
            _ => {
                let message = format!(
                    "tag {tag} has {open} stalling lists, and the limit is 32; spread them over more tags"
                );
                self.fail(Fault::new(FaultKind::Unsupported, message), site)
            }
        };
        let parts = self.commands.borrow_mut().resume(tag, stalled, &self.store);
        for mut built in parts.unwrap_or_else(|fault| self.fail(fault, site)) {
            built.command.order = Order::Fence;
            let data = self.begin(&built, true, site);
            self.send(Action::ResumeList(built.command), data, site, false);
        }
    }

    /// Checks a command for races, and copies what it will put, since the SPU runs on.
    fn begin(&self, Built { command, elements }: &Built, resumes: bool, site: &Site) -> Vec<u8> {
        self.report_race(self.races.check_access(elements.clone(), "list", false, site), site);
        self.report_race(self.races.begin(command, resumes, self.now(), site), site);
        if let Some(piece) =
            command.pieces.iter().find(|piece| piece.local_range().end > self.store.size().into())
        {
            let message = format!(
                "{} bytes from local-store address {} run past the end, and wrap round to address 0",
                piece.bytes, piece.local
            );
            self.warn(Fault::new(FaultKind::Address, message), site);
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
