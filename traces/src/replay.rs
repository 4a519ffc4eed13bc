//! Re-times a trace through the real MFC, bus and memory models.

use crate::format::{Ending, Record};
use crate::reader::{Cursor, Deaf, Trace};
use cellsim_core::event::{Action, Answer, TagWait, WideSpeSet};
use cellsim_core::{Channel, CoreId, FaultKind, Machine, Options, Outcome, Work};
use cellsim_files::{Error, Result};
use std::collections::VecDeque;

pub(crate) type Step = (Work, Action);

/// Each core's steps, read as they are wanted.
pub(crate) struct Steps<'a> {
    /// The PPE reads on its own, because it must look far ahead for who answered it.
    cursors: [Cursor<'a>; 2],
    queues: Vec<VecDeque<Step>>,
    only: Option<CoreId>,
    /// Whether a poll that found transfers done is to wait for them, as it must on a slower machine.
    polls_wait: bool,
    polling: Vec<Poll>,
}

/// How far an SPE is in asking which of its transfers are done, without waiting for any.
#[derive(Clone, Copy)]
enum Poll {
    None,
    Requested,
    Read,
}

impl Poll {
    fn after(self, action: &Action) -> Poll {
        match (self, action) {
            (_, Action::RequestTags(_, TagWait::Now)) => Poll::Requested,
            (Poll::Requested, Action::Read(Channel::TAG_STATUS)) => Poll::Read,
            (Poll::Requested, Action::Tick | Action::Sync | Action::Count(_)) => Poll::Requested,
            _ => Poll::None,
        }
    }
}

impl<'a> Steps<'a> {
    pub fn new(trace: &'a Trace) -> Steps<'a> {
        Steps {
            cursors: [trace.cursor(), trace.cursor()],
            queues: vec![VecDeque::new(); trace.header.spes + 1],
            only: None,
            polls_wait: false,
            polling: vec![Poll::None; trace.header.spes + 1],
        }
    }

    /// The steps of one core, without keeping the others'.
    pub fn only(trace: &'a Trace, core: CoreId) -> Steps<'a> {
        Steps { only: Some(core), ..Steps::new(trace) }
    }

    pub fn next(&mut self, core: CoreId) -> Result<Option<Step>> {
        let cursor = &mut self.cursors[usize::from(core != CoreId::Ppe)];
        while self.queues[core.index()].is_empty() {
            let (index, work, mut action) = match cursor.next()? {
                Some(Record::Acted(index, work, action)) => (index, work, action),
                Some(Record::Interrupted(index, work)) => (index, work, Action::Tick),
                Some(Record::Resumed(index, Answer::Word(done @ 1..)))
                    if self.polls_wait && core != CoreId::Ppe =>
                {
                    if let Some(state @ Poll::Read) = self.polling.get_mut(usize::from(index)) {
                        *state = Poll::None;
                        self.queues[usize::from(index)]
                            .push_back((Work::default(), Action::WaitTags(done)));
                    }
                    continue;
                }
                Some(_) => continue,
                None => break,
            };
            if let Some(state) =
                self.polling.get_mut(usize::from(index)).filter(|_| core != CoreId::Ppe)
            {
                *state = state.after(&action);
            }
            if (index == 0) == (core == CoreId::Ppe)
                && self.only.is_none_or(|only| only.index() == usize::from(index))
            {
                if action.watched().is_some() || matches!(action, Action::Await(..)) {
                    narrow(cursor, &mut action)?;
                }
                let step =
                    work.unpack().filter(|work| work.cycles().0 > 0).map(|work| (work, action));
                self.queues
                    .get_mut(usize::from(index))
                    .into_iter()
                    .zip(step)
                    .for_each(|(queue, step)| queue.push_back(step));
            }
        }
        Ok(self.queues[core.index()].pop_front())
    }
}

/// What the PPE did next depended on who answered, so it must wait for the same SPE again.
fn narrow(cursor: &mut Cursor, receive: &mut Action) -> Result<()> {
    while let Some(record) = cursor.next()? {
        match record {
            Record::Resumed(0, Answer::Mail(spe, _)) => {
                *receive = Action::receive(WideSpeSet::of(spe), WideSpeSet::default())
            }
            Record::Resumed(0, Answer::Room(spe)) => {
                *receive = Action::receive(WideSpeSet::default(), WideSpeSet::of(spe))
            }
            Record::Resumed(0, Answer::Progressed(spe, progress)) => {
                if let Action::Await(lull, _) = *receive {
                    *receive = Action::Observe(lull, spe, progress)
                }
            }
            Record::Resumed(0, _) => {}
            _ => continue,
        }
        break;
    }
    Ok(())
}

/// A trace, timed again.
#[non_exhaustive]
pub struct Replay {
    /// How it went.
    pub outcome: Outcome<()>,
    /// How the recorded run ended.
    pub recorded: Ending,
    /// Whether the machine differs from the recorded one.
    pub is_estimate: bool,
}

/// The first field that differs and that changes how a core computes, which a trace cannot follow.
fn unanswerable(recorded: &Machine, wanted: &Machine) -> Option<String> {
    let in_a_core = |path: &str| match path.split_once('.') {
        Some(("spe", field)) => field != "per_chip" && !field.ends_with("mailbox_words"),
        Some(("ppe", field)) => !field.starts_with("spe_"),
        Some((section, _)) => section == "pipeline" || section == "os",
        None => false,
    };
    recorded
        .fields()
        .zip(wanted.fields())
        .find(|(old, new)| old != new && in_a_core(&old.0))
        .map(|((path, old), (_, new))| format!("{path} from {old} to {new}"))
}

/// The recorded command, with other machine options and no trace.
fn command_again(trace: &Trace, options: &Options) -> String {
    let replaced = ["--machine", "--set", "--spes", "--trace", "--trace-detail"];
    let (mut words, mut recorded) = (vec!["cellsim".to_owned()], trace.header.command.iter());
    while let Some(word) = recorded.next() {
        match word.split_once('=') {
            _ if replaced.contains(&word.as_str()) => _ = recorded.next(),
            Some((name, _)) if replaced.contains(&name) => {}
            _ => words.push(cellsim_files::shell_word(word)),
        }
    }
    let preset = Machine::preset(&options.machine.name).unwrap_or_default();
    words.push(format!("--machine {} --spes {}", preset.name, options.spes));
    words.extend(
        options.machine.changes_from(&preset).map(|(path, value)| format!("--set {path}={value}")),
    );
    words.join(" ")
}

/// Times `trace` on the machine of `options`. A change that it cannot answer is refused.
pub fn replay(trace: &Trace, options: &Options) -> Result<Replay> {
    let header = &trace.header;
    let spes = (options.spes != header.spes)
        .then(|| format!("the number of SPEs from {} to {}", header.spes, options.spes));
    // A hand-written trace has no program that could behave differently.
    if let Some(change) = spes
        .or(unanswerable(&header.machine, &options.machine).filter(|_| header.workload != "text"))
    {
        let remedy = if header.command.is_empty() {
            "change the trace itself".into()
        } else {
            format!("run it again:\n  {}", command_again(trace, options))
        };
        return Err(Error::input(format!(
            "{}: a trace cannot answer a change of {change}, because the programs would run differently; {remedy}",
            trace.name
        )));
    }
    let (recorded, mut options) = (trace.play(&mut Deaf)?, options.clone());
    let is_estimate = options.machine.changes_from(&header.machine).next().is_some();
    let stopped = recorded.cut_off
        || recorded.fault.as_ref().is_some_and(|fault| fault.kind == FaultKind::CycleLimit);
    if stopped && !is_estimate {
        options.max_cycles = Some(recorded.cycles);
    }
    let (mut steps, mut failure) = (Steps { polls_wait: is_estimate, ..Steps::new(trace) }, None);
    let mut outcome = cellsim_core::replay(&options, |core| {
        steps.next(core).map_err(|error| failure = Some(error)).ok().flatten()
    });
    if recorded.cut_off || stopped && is_estimate {
        // The cores run out of steps, which is no fault of theirs.
        outcome.result = outcome.result.or_else(|fault| {
            if matches!(fault.kind, FaultKind::CycleLimit | FaultKind::Deadlock) {
                Ok(())
            } else {
                Err(fault)
            }
        });
    }
    failure.map_or(Ok(Replay { outcome, recorded, is_estimate }), Err)
}
