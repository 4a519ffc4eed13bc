//! What each action does, and when the core that asked may go on.

use super::queue::Part;
use super::spe_unit::SpeUnit;
use super::{Job, Kernel, Reply, Request};
use crate::event::{Action, Answer, Event, SpeSet};
use crate::{Channel, CoreId, Cycle, Cycles, EffAddr, Fault, FaultKind, LINE_BYTES, SpeId};
use crate::{event_bit, register};

/// An action's answer and the time at which it is given, or `None` while it must wait.
type Outcome = Option<(Answer, Cycle)>;

impl Kernel {
    /// Takes up a core's oldest request.
    pub(super) fn act(&mut self, core: CoreId) {
        let Some(mut request) = self.cores[core.index()].requests.pop_front() else { return };
        request.warnings.drain(..).for_each(|warning| self.warn(warning));
        request
            .issued
            .drain(..)
            .for_each(|issued| self.emit(Event::Issued { core, instruction: &issued }));
        self.emit(Event::Acted { core, work: &request.work, action: &request.action });
        let state = &mut self.cores[core.index()];
        (state.current, state.blocked) = (Some(request), true);
        match core {
            CoreId::Ppe => {
                self.notice_ppe_stores();
                self.retry(core);
            }
            CoreId::Spe(spe) => self.wake(spe),
        }
    }

    /// Something changed at `spe`, so it or the PPE may be able to go on.
    pub(super) fn wake(&mut self, spe: SpeId) {
        self.spes[spe.index()].check_decrementer(self.now);
        self.retry(CoreId::Spe(spe));
        self.run_ahead(CoreId::Spe(spe));
        self.retry(CoreId::Ppe);
    }

    fn retry(&mut self, core: CoreId) {
        let state = &mut self.cores[core.index()];
        let Some(mut request) = state.current.take_if(|_| state.blocked) else { return };
        let outcome = self.attempt(core, &mut request);
        let last = match &request.action {
            Action::Fail(fault) => Some(Some(fault.clone())),
            Action::Finish => Some(None),
            _ => None,
        };
        let state = &mut self.cores[core.index()];
        state.current = Some(request);
        state.blocked = outcome.is_none() && last.is_none();
        state.finished = last.is_some();
        if let Some((answer, at)) = outcome {
            self.schedule(at, Job::Resume(core, answer));
        }
        match last.flatten() {
            Some(fault) => self.end(Some(fault)),
            None => self.end_if_done(),
        }
    }

    pub(super) fn end_if_done(&mut self) {
        let drained = |unit: &SpeUnit| unit.queue.entries.is_empty() && unit.atomic.is_none();
        if self.cores[0].finished && self.spes_are_done() && self.spes.iter().all(drained) {
            self.end(None);
        }
    }

    /// Whether `spe` has finished, or was never started.
    pub(super) fn is_inactive(&self, spe: SpeId) -> bool {
        let core = &self.cores[CoreId::Spe(spe).index()];
        let unstarted =
            core.current.as_ref().is_some_and(|request| request.action == Action::AwaitStart);
        core.finished || unstarted && core.blocked && !self.spes[spe.index()].started
    }

    fn spes_are_done(&self) -> bool {
        SpeSet::first(self.spes.len()).iter().all(|spe| self.is_inactive(spe))
    }

    fn attempt(&mut self, core: CoreId, request: &mut Request) -> Outcome {
        match (&request.action, core) {
            (Action::Fail(_) | Action::Finish, _) => None,
            (_, CoreId::Spe(spe)) => self.attempt_on_spe(spe, request),
            (action, CoreId::Ppe) => self.attempt_on_ppe(action),
        }
    }

    fn attempt_on_spe(&mut self, spe: SpeId, request: &mut Request) -> Outcome {
        let (now, mfc) = (self.now, &self.setup.machine.mfc);
        let unit = &mut self.spes[spe.index()];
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
                return Some((Answer::Word(mask), now.max(status)));
            }
            Action::Dma(ref command) => {
                let full = unit.queue.entries.len() >= mfc.queue_commands as usize;
                if if command.kind.is_atomic() { unit.atomic.is_some() } else { full } {
                    return None;
                }
                self.enqueue(
                    spe,
                    Part { command: command.clone(), data: std::mem::take(&mut request.data) },
                );
            }
            Action::ResumeList(ref command) => {
                self.resume_list(
                    spe,
                    Part { command: command.clone(), data: std::mem::take(&mut request.data) },
                );
            }
            Action::AcknowledgeLists(tag) => answer = Answer::Word(unit.queue.acknowledge(tag)),
            Action::RequestTags(mask, wait) => {
                unit.tag_request = Some((mask, wait));
                (unit.tag_status, unit.tag_status_due) = (None, None);
                self.check_tag_request(spe);
            }
            Action::Read(channel) => answer = Answer::Word(read_channel(unit, channel)?),
            Action::Write(channel, word) => self.write_channel(spe, channel, word)?,
            Action::Count(channel) => answer = Answer::Word(self.count(spe, channel)),
            Action::AwaitStart if !unit.started => return None,
            _ => {}
        }
        Some((answer, now))
    }

    fn write_channel(&mut self, spe: SpeId, channel: Channel, word: u32) -> Option<()> {
        let machine = &self.setup.machine;
        let unit = &mut self.spes[spe.index()];
        match channel {
            Channel::OUTBOUND_MAILBOX | Channel::INTERRUPT_MAILBOX => {
                let mailbox = usize::from(channel == Channel::INTERRUPT_MAILBOX);
                if unit.outbound_room(mailbox, &machine.spe) == 0 {
                    return None;
                }
                unit.outbound[mailbox].push_back((self.now, word));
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

    fn count(&self, spe: SpeId, channel: Channel) -> u32 {
        let (unit, machine) = (&self.spes[spe.index()], &self.setup.machine);
        match channel {
            Channel::EVENT_STATUS => unit.event_ready.into(),
            Channel::SIGNAL_1 => unit.signals[0].is_some().into(),
            Channel::SIGNAL_2 => unit.signals[1].is_some().into(),
            Channel::COMMAND => machine.mfc.queue_commands - unit.queue.entries.len() as u32,
            Channel::TAG_STATUS => unit.tag_status.is_some().into(),
            Channel::LIST_STALL_STATUS => (unit.stalled_tags != 0).into(),
            Channel::ATOMIC_STATUS => unit.atomic_status.is_some().into(),
            Channel::OUTBOUND_MAILBOX => unit.outbound_room(0, &machine.spe),
            Channel::INTERRUPT_MAILBOX => unit.outbound_room(1, &machine.spe),
            Channel::INBOUND_MAILBOX => unit.inbound.len() as u32,
            _ => channel.direction().is_some().into(),
        }
    }

    fn attempt_on_ppe(&mut self, action: &Action) -> Outcome {
        let machine = &self.setup.machine;
        let (now, read) = (self.now, Cycles::from(machine.ppe.spe_read_cycles));
        let write = Cycles::from(machine.ppe.spe_write_cycles);
        let has_room = |spe: SpeId| self.spes[spe.index()].inbound_room(&machine.spe) > 0;
        match *action {
            // Sending and receiving read the mailbox status first.
            Action::Send(spe, word) => {
                has_room(spe).then_some(())?;
                self.schedule(
                    now + read + write,
                    Job::WriteRegister(spe, register::INBOUND_MAILBOX, word),
                );
                Some((Answer::Done, now + read + write))
            }
            Action::Receive { mail, room } => {
                let letters = mail
                    .iter()
                    .filter_map(|spe| Some((self.spes[spe.index()].oldest_letter()?, spe)));
                if let Some(((_, mailbox), spe)) = letters.min() {
                    let word = self.spes[spe.index()].collect(mailbox)?;
                    self.retry(CoreId::Spe(spe));
                    return Some((Answer::Mail(spe, word), now + read + read));
                }
                if let Some(spe) = room.iter().find(|&spe| has_room(spe) && !self.is_inactive(spe))
                {
                    return Some((Answer::Room(spe), now));
                }
                let mut watched = SpeSet(mail.0 | room.0).iter();
                watched.all(|spe| self.is_inactive(spe)).then_some((Answer::Done, now))
            }
            Action::WriteRegister(spe, offset, word) => {
                self.schedule(now + write, Job::WriteRegister(spe, offset, word));
                Some((Answer::Done, now + write))
            }
            Action::ReadRegister(spe, offset) => {
                Some((Answer::Word(self.read_register(spe, offset)), now + read))
            }
            Action::Start(spe) => {
                self.spes[spe.index()].started = true;
                self.retry(CoreId::Spe(spe));
                Some((Answer::Done, now + write))
            }
            Action::Join => self.spes_are_done().then_some((Answer::Done, now)),
            _ => Some((Answer::Done, now)),
        }
    }

    pub(super) fn read_register(&mut self, spe: SpeId, offset: u32) -> u32 {
        let unit = &mut self.spes[spe.index()];
        let word = match offset {
            register::OUTBOUND_MAILBOX => unit.collect(0),
            register::MAILBOX_STATUS => {
                let [ordinary, interrupting] =
                    unit.outbound.each_ref().map(|words| words.len() as u32);
                Some(
                    interrupting << 16 | unit.inbound_room(&self.setup.machine.spe) << 8 | ordinary,
                )
            }
            register::SIGNAL_1 => unit.signals[0],
            register::SIGNAL_2 => unit.signals[1],
            _ => None,
        };
        self.retry(CoreId::Spe(spe));
        word.unwrap_or(0)
    }

    pub(super) fn write_register(&mut self, writer: CoreId, spe: SpeId, offset: u32, word: u32) {
        let (unit, config) = (&mut self.spes[spe.index()], &self.setup.machine.spe);
        match offset {
            register::SIGNAL_1 => unit.signal(0, word, config),
            register::SIGNAL_2 => unit.signal(1, word, config),
            register::INBOUND_MAILBOX => {
                if let Some(lost) = unit.post(word, config) {
                    let message = format!(
                        "{writer}, cycle {}: {word:#x} was written to the full inbound mailbox of \
                         {spe}, and {lost:#x} is lost; the mailbox holds {} words, so check its \
                         status for room first",
                        self.now, config.inbound_mailbox_words
                    );
                    self.warn(Fault::new(FaultKind::MailboxOverwrite, message).of_core(writer));
                }
            }
            _ => {}
        }
        self.wake(spe);
    }

    /// The PPE stores without telling the kernel, so reserved lines are compared when it acts, and
    /// before a conditional put.
    pub(super) fn notice_ppe_stores(&mut self) {
        for spe in SpeSet::first(self.spes.len()).iter() {
            let Some(held) = &self.spes[spe.index()].reservation else { continue };
            let (line, mut bytes) = (held.line, [0; LINE_BYTES as usize]);
            self.setup.memory.read(EffAddr(line.into()), &mut bytes);
            if bytes != held.bytes {
                self.spes[spe.index()].lose_lines(line..line + 1);
                self.retry(CoreId::Spe(spe));
            }
        }
    }

    pub(super) fn resume(&mut self, core: CoreId, answer: Answer) {
        self.emit(Event::Resumed { core, answer });
        let state = &mut self.cores[core.index()];
        state.resumed = self.now;
        let Some(request) = state.current.take().filter(|request| request.waits) else { return };
        let mut reply = Reply { at: self.now, answer, ..Reply::default() };
        match (core, request.action) {
            (CoreId::Ppe, _) => reply.overwritten = std::mem::take(&mut self.overwritten),
            (CoreId::Spe(spe), Action::WaitTags(mask)) if !self.setup.lockstep => {
                let unit = &mut self.spes[spe.index()];
                reply.deliveries =
                    deliveries_until(unit, unit.tags_ended(mask).unwrap_or(self.now));
            }
            (CoreId::Spe(spe), _) => {
                let unit = &mut self.spes[spe.index()];
                reply.deliveries = deliveries_until(unit, self.now);
                reply.event_ready = unit.event_ready;
                reply.dma_outstanding = !unit.queue.entries.is_empty() || unit.atomic.is_some();
                (reply.store_accesses, reply.changes) = (unit.store_accesses, unit.changes);
            }
        }
        self.release(core, reply);
    }

    fn release(&mut self, core: CoreId, reply: Reply) {
        let state = &mut self.cores[core.index()];
        (state.running_past, state.reply) = (Some(reply.at), Some(reply));
    }

    /// Answers a tag wait that lies in the kernel's future, once its tags are idle. The answer
    /// cannot change, and it lets a double-buffered SPE run a whole block ahead of the others.
    pub(super) fn run_ahead(&mut self, core: CoreId) {
        let (CoreId::Spe(spe), false) = (core, self.setup.lockstep) else { return };
        let requests = &mut self.cores[core.index()].requests;
        let Some(&Request { at, action: Action::WaitTags(mask), waits: true, .. }) =
            requests.back()
        else {
            return;
        };
        // A program has been left once it passes the limit, and cannot go on.
        if at > self.setup.limit {
            return;
        }
        let adds_to_tags = |request: &Request| match &request.action {
            Action::Dma(command) | Action::ResumeList(command) => command.tag.mask() & mask != 0,
            _ => false,
        };
        let unit = &mut self.spes[spe.index()];
        let Some(ended) = unit.tags_ended(mask).filter(|_| !requests.iter().any(adds_to_tags))
        else {
            return;
        };
        requests.back_mut().into_iter().for_each(|request| request.waits = false);
        let at = at.max(ended + self.setup.machine.mfc.tag_status_cycles.into());
        let deliveries = deliveries_until(unit, ended);
        self.release(
            core,
            Reply { at, answer: Answer::Word(mask), deliveries, ..Reply::default() },
        );
    }
}

fn deliveries_until(unit: &mut SpeUnit, time: Cycle) -> Vec<super::Delivery> {
    let count = unit.deliveries.partition_point(|delivery| delivery.at <= time);
    unit.deliveries.drain(..count).collect()
}

fn read_channel(unit: &mut SpeUnit, channel: Channel) -> Option<u32> {
    match channel {
        Channel::EVENT_STATUS => {
            std::mem::take(&mut unit.event_ready).then_some(unit.events & unit.event_mask)
        }
        Channel::SIGNAL_1 => unit.signals[0].take(),
        Channel::SIGNAL_2 => unit.signals[1].take(),
        Channel::TAG_STATUS => unit.tag_status.take(),
        Channel::LIST_STALL_STATUS => {
            Some(std::mem::take(&mut unit.stalled_tags)).filter(|tags| *tags != 0)
        }
        Channel::ATOMIC_STATUS => unit.atomic_status.take(),
        Channel::INBOUND_MAILBOX => unit.inbound.pop_front(),
        _ => Some(0),
    }
}
