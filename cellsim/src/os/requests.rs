//! The process's dealings with the event kernel.

use super::records::{Destination, Step, Then, Wait};
use super::state::Linux;
use crate::engines::outbox::TICK;
use crate::engines::ppe::code::Code;
use crate::event::{Action, Answer, Lull, Progress};
use crate::machine::request::{ProcessNotes, Reply, Unread};
use crate::{Activity, Cycle, Cycles, LINE_BYTES, Site, SpeId};
use std::sync::Arc;

/// While an SPE is at work, the PPE meets the kernel after a stretch that doubles from the least to
/// the most for as long as nothing happens. A thread that spins sees a change at once.
const LEAST_STRETCH: u64 = 1024;
const MOST_STRETCH: u64 = 4096;

impl Linux {
    /// Queues a request of the current thread.
    pub(super) fn ask(&mut self, action: Action) -> &mut Step {
        let is_own = !matches!(action, Action::Miss { .. } | Action::Sync | Action::Await(..));
        let site = if is_own { self.site_of(self.current) } else { Site::Unknown };
        let (data, parcel, then) = (Vec::new(), None, Then::Nothing);
        self.steps.push_back_mut(Step { action, thread: self.current, site, data, parcel, then })
    }

    /// What the PPE does next relies on the mail of `spe`, which a replay must then wait for.
    pub(super) fn rely_on_mail(&mut self, spe: SpeId) {
        let messages = self.news[spe.index()].messages;
        if std::mem::replace(&mut self.spes[spe.index()].observed, messages) != messages {
            self.ask(Action::Observe(Lull::Mail, spe, Progress::Messages(messages)));
        }
    }

    /// Sends the next request, and says whether there was one.
    pub(super) fn send_step(&mut self) -> bool {
        let Some(mut step) = self.steps.pop_front() else { return false };
        // No instruction may join the last one's cycle, and a request takes a cycle of its own.
        let wait = u64::from(self.outbox.is_fresh(self.now()));
        self.processor.stall_until(Activity::System, self.now() + Cycles(wait));
        let process = self.notes_for(&step.action);
        let notes = self.outbox.notes.get_mut();
        (notes.parcel, notes.process) = (step.parcel.take(), process);
        if let Some(recorder) = &mut self.processor.recorder {
            notes.footprint = recorder.take();
            notes.footprint.thread = step.thread;
        }
        let (data, site) = (std::mem::take(&mut step.data), step.site.clone());
        if let (Action::Await(Lull::Idle, _) | Action::Exit, Some(profile)) =
            (&step.action, &mut self.profile)
        {
            profile.close(self.processor.total());
        }
        self.outbox.send(self.processor.total(), step.action.clone(), data, site, true);
        self.asked = Some(step);
        true
    }

    fn notes_for(&mut self, action: &Action) -> Option<Box<ProcessNotes>> {
        let regions = std::mem::take(&mut self.regions_are_news).then(|| Arc::clone(&self.regions));
        let sleeps = matches!(action, Action::Await(..));
        let may_end = sleeps || self.now() > self.outbox.limit || *action == Action::Sync;
        let spins =
            self.threads.iter().filter(|_| sleeps).filter_map(|thread| match &thread.wait {
                Some(Wait::Spin(spin)) => Some(&spin.memory),
                _ => None,
            });
        let edges = spins.flatten().flat_map(|(bytes, _)| [bytes.start, bytes.end - 1]);
        let awaited_lines = edges.map(|byte| byte - byte % LINE_BYTES).collect();
        let is_last = sleeps || self.now().0 + MOST_STRETCH > self.outbox.limit.0;
        let roll_call = (may_end && is_last).then(|| self.roll_call());
        (regions.is_some() || roll_call.is_some())
            .then(|| Box::new(ProcessNotes { regions, awaited_lines, roll_call }))
    }

    pub(super) fn take_reply(&mut self, reply: Reply, code: &mut Code) {
        let Some(step) = self.asked.take() else { return };
        self.processor.stall_until(step.action.waiting_activity(), reply.at);
        self.outbox.resumed(self.processor.total());
        let has_news = reply.spes != self.news || !reply.overwritten.is_empty();
        reply.overwritten.into_iter().for_each(|bytes| self.processor.invalidate(bytes));
        (self.news, self.current) = (reply.spes, step.thread);
        let word = if let Answer::Word(word) = reply.answer { word } else { 0 };
        let bytes = || reply.parcel.as_ref()?.downcast_ref::<Vec<u8>>();
        match step.then {
            Then::Nothing => {}
            Then::FillLine => {
                if let Action::Miss { line, .. } = step.action {
                    self.processor.line_arrives(line, self.now() + word.into());
                }
            }
            Then::Deliver(destination, more) => self.deliver(destination, word + more, code),
            Then::LoadBytes(slot) => {
                let bytes = bytes().into_iter().flatten();
                let value = bytes.fold(0, |value, byte| value << 8 | u128::from(*byte));
                self.end_device_access(slot, value, code);
            }
            Then::KeepUnread(id) => {
                let unread = reply.parcel.as_ref().and_then(|own| own.downcast_ref::<Unread>());
                self.keep_unread(id, unread.cloned().unwrap_or_default());
            }
            Then::KeepStore(id) => {
                let store = bytes().cloned().unwrap_or_default();
                self.contexts.entry(id).and_modify(|context| context.local_store = store);
            }
            Then::EndRun(id) => self.end_run(id, word, reply.parcel),
        }
        self.plan_meeting(has_news);
        if has_news || !matches!(step.action, Action::Miss { .. }) {
            self.due = self.now();
        }
    }

    pub(super) fn deliver(&mut self, destination: Destination, word: u32, code: &mut Code) {
        match destination {
            Destination::Load(slot) => self.end_device_access(slot, word.into(), code),
            Destination::Memory(address) => _ = self.store(address, &word.to_be_bytes()),
        }
    }

    fn plan_meeting(&mut self, has_news: bool) {
        let is_at_work = self.news.iter().any(|spe| spe.has_transfers || spe.is_started);
        self.stretch = match (is_at_work, has_news) {
            (false, _) => TICK.0 << 3,
            (true, true) => LEAST_STRETCH,
            (true, false) => (2 * self.stretch).clamp(LEAST_STRETCH, MOST_STRETCH),
        };
        let past_limit = Cycle(self.outbox.limit.0 + 1);
        self.next_meeting = past_limit.min(self.now() + Cycles(self.stretch));
    }
}
