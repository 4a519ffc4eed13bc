//! Turns events into things with a start and an end, for the exports and the page.

use cellsim_core::dma::Kind;
use cellsim_core::event::{Action, Answer, Event, Issued, Observer};
use cellsim_core::{Activity, Channel, CoreId, Cycle, DmaId, EffAddr, SpeId, Tag, Work};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

/// The line and the function, in compiled code.
pub(crate) type Place = Option<Arc<str>>;

pub(crate) struct Transfer {
    pub id: DmaId,
    pub spe: SpeId,
    pub kind: Kind,
    pub tag: Tag,
    pub bytes: u64,
    /// Of its first piece.
    pub remote: EffAddr,
    pub time: Range<Cycle>,
    pub place: Place,
}

pub(crate) enum Item<'a> {
    /// A core computed.
    Work(CoreId, Range<Cycle>, &'a Work),
    Wait(CoreId, Range<Cycle>, Activity, &'a Place),
    Transfer(&'a Transfer),
    /// A mailbox word went from one core to another.
    Mail {
        from: CoreId,
        to: CoreId,
        time: Range<Cycle>,
        word: u32,
        /// Where it was sent, and where it was read.
        places: [&'a Place; 2],
    },
    Phase(&'a str, Range<Cycle>),
    Instruction(CoreId, &'a Issued),
}

#[derive(Clone, Default)]
struct Core {
    since: Cycle,
    action: Option<Action>,
    /// That of its last action.
    place: Place,
    /// When and where each unread word was sent to this SPE, and from it.
    inbound: VecDeque<(Cycle, Place)>,
    outbound: VecDeque<(Cycle, Place)>,
}

/// Hands each item to `take` when it ends.
pub(crate) struct Timeline<F> {
    cores: Vec<Core>,
    transfers: BTreeMap<DmaId, Transfer>,
    phase: Option<(String, Cycle)>,
    /// That of the next action.
    next_place: Place,
    /// Whether the next command is not the SPE's own.
    is_proxied: bool,
    take: F,
}

impl<F: FnMut(Item) + Send> Timeline<F> {
    pub fn new(spes: usize, take: F) -> Self {
        Timeline {
            cores: vec![Core::default(); spes + 1],
            transfers: BTreeMap::new(),
            phase: None,
            next_place: None,
            is_proxied: false,
            take,
        }
    }

    fn computed(&mut self, core: CoreId, at: Cycle, work: &Work) {
        let since = std::mem::replace(&mut self.cores[core.index()].since, at);
        if at > since {
            (self.take)(Item::Work(core, since..at, work));
        }
    }

    fn waited(&mut self, core: CoreId, at: Cycle) -> Option<Action> {
        let state = &mut self.cores[core.index()];
        let (since, action) = (std::mem::replace(&mut state.since, at), state.action.take()?);
        if at > since {
            (self.take)(Item::Wait(core, since..at, action.waiting_activity(), &state.place));
        }
        Some(action)
    }

    fn end_phase(&mut self, at: Cycle, next: Option<&str>) {
        if let Some((name, since)) =
            std::mem::replace(&mut self.phase, next.map(|name| (name.into(), at)))
        {
            (self.take)(Item::Phase(&name, since..at));
        }
    }
}

impl<F: FnMut(Item) + Send> Observer for Timeline<F> {
    fn record(&mut self, at: Cycle, event: &Event<'_>) {
        match *event {
            Event::Located { place, .. } => self.next_place = Some(place.into()),
            Event::Proxied { .. } => self.is_proxied = true,
            Event::Acted { core, work, action } => {
                let place = self.next_place.take();
                self.computed(core, at, work);
                match action {
                    Action::Phase(name) => self.end_phase(at, Some(name)),
                    Action::Send(spe, _) => self
                        .cores
                        .get_mut(spe.index() + 1)
                        .into_iter()
                        .for_each(|spe| spe.inbound.push_back((at, place.clone()))),
                    Action::Write(Channel::OUTBOUND_MAILBOX | Channel::INTERRUPT_MAILBOX, _) => {
                        self.cores[core.index()].outbound.push_back((at, place.clone()))
                    }
                    _ => {}
                }
                self.cores[core.index()].action = Some(action.clone());
                self.cores[core.index()].place = place;
            }
            Event::Interrupted { core, work } => self.computed(core, at, work),
            Event::Resumed { core, answer } => {
                let (from, sent, word) = match (self.waited(core, at), answer) {
                    (_, Answer::Mail(spe, word)) => {
                        (CoreId::Spe(spe), self.cores[spe.index() + 1].outbound.pop_front(), word)
                    }
                    (Some(Action::Read(Channel::INBOUND_MAILBOX)), Answer::Word(word)) => {
                        (CoreId::Ppe, self.cores[core.index()].inbound.pop_front(), word)
                    }
                    _ => return,
                };
                sent.into_iter().for_each(|(sent, place)| {
                    let places = [&place, &self.cores[core.index()].place];
                    (self.take)(Item::Mail { from, to: core, time: sent..at, word, places })
                });
            }
            Event::DmaQueued { id, spe, command } => {
                let remote = command.pieces.first().map_or(EffAddr(0), |piece| piece.remote);
                let is_own = !std::mem::take(&mut self.is_proxied);
                let fresh = Transfer {
                    id,
                    spe,
                    kind: command.kind,
                    tag: command.tag,
                    bytes: 0,
                    remote,
                    time: at..at,
                    place: self.cores[spe.index() + 1].place.clone().filter(|_| is_own),
                };
                self.transfers.entry(id).or_insert(fresh).bytes += command.bytes();
            }
            Event::DmaDone { id, .. } => {
                if let Some(transfer) = self.transfers.remove(&id) {
                    (self.take)(Item::Transfer(&Transfer {
                        time: transfer.time.start..at,
                        ..transfer
                    }));
                }
            }
            Event::Issued { core, instruction } => {
                (self.take)(Item::Instruction(core, instruction))
            }
            Event::Ended => {
                (0..self.cores.len())
                    .for_each(|index| _ = self.waited(CoreId::from_index(index), at));
                self.end_phase(at, None);
                while let Some((id, _)) = self.transfers.first_key_value() {
                    self.record(at, &Event::DmaDone { id: *id, spe: SpeId(0) });
                }
            }
            _ => {}
        }
    }
}
