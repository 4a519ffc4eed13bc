//! The PPE of a run that has only SPU machine code: it sends each SPE its mail, and collects theirs.

use super::engine::{Bounds, Engine, Yield};
use super::log::Log;
use super::outbox::Outbox;
use crate::event::{Action, Answer, WideSpeSet};
use crate::machine::request::Reply;
use crate::{Activity, CoreId, Cycle, Cycles, Fault, FaultKind, Site, Work};
use std::sync::Arc;

/// The most outbound words that are kept for one SPE.
const MAX_MAIL: usize = 1 << 22;

#[derive(Clone)]
pub(crate) struct MailServer {
    outbox: Outbox,
    total: Work,
    /// The action that it waits for, once it has begun.
    asked: Option<Action>,
    mail: Arc<[u32]>,
    /// How much of the mail each SPE has been sent.
    sent: Vec<usize>,
    pub received: Vec<Log<u32>>,
}

impl MailServer {
    pub fn new(spes: usize, mail: &[u32], limit: Cycle) -> MailServer {
        MailServer {
            outbox: Outbox::new(CoreId::Ppe, limit),
            total: Work::default(),
            asked: None,
            mail: mail.into(),
            sent: vec![0; spes],
            received: vec![Log::default(); spes],
        }
    }

    fn after(&mut self, Reply { at, answer, .. }: Reply) -> Action {
        let watched = self.asked.as_ref().is_some_and(|action| action.watched().is_some());
        match answer {
            Answer::Mail(spe, _) if self.received[spe.index()].len() == MAX_MAIL => {
                let message = format!(
                    "{spe} has sent more than {MAX_MAIL} mailbox words; look for an endless loop"
                );
                let fault = Fault::new(FaultKind::Program, message);
                return Action::Fail(fault.placed(CoreId::Ppe, Some(at), &Site::Unknown));
            }
            Answer::Mail(spe, word) => self.received[spe.index()].extend(&[word]),
            Answer::Room(spe) => {
                self.sent[spe.index()] += 1;
                return Action::Send(spe, self.mail[self.sent[spe.index()] - 1]);
            }
            _ if watched => return Action::Finish,
            _ => {}
        }
        let everyone = WideSpeSet::first(self.sent.len());
        let unserved = everyone.iter().filter(|spe| self.sent[spe.index()] < self.mail.len());
        Action::receive(everyone, WideSpeSet(unserved.map(|spe| WideSpeSet::of(spe).0).sum()))
    }
}

impl Engine for MailServer {
    fn run(&mut self, reply: Option<Reply>, _: &mut Bounds) -> Yield {
        let reply = reply.unwrap_or_default();
        if let Some(action) = &self.asked {
            self.total +=
                Work::of(action.waiting_activity(), reply.at - Cycle(self.total.cycles().0));
            self.outbox.resumed(self.total);
        }
        let action = self.after(reply);
        // An action is an access to a device register, which takes a cycle.
        self.total += Work::of(Activity::SingleIssue, Cycles(1));
        self.total.instructions += 1;
        self.outbox.send(self.total, action.clone(), Vec::new(), Site::Unknown, true);
        self.asked = Some(action);
        Yield::Waiting
    }

    fn outbox(&self) -> &Outbox {
        &self.outbox
    }
}
