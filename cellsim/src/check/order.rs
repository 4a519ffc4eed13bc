//! Happens-before: what each core and each command can be sure of, through program order, tag
//! waits, fences, barriers, mailboxes and signals.

use super::access::{Fence, Means, Origin};
use super::knowledge::{Knowledge, Moment};
use crate::dma::{Command, Order};
use crate::{CoreId, Cycle, DmaId, Site, SpeId, ThreadId};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// An MFC's lanes: the SPU's tags, the proxy tags, the atomic unit, and for each of the SPU's
/// tags the parts of lists that end in a stall.
const GROUPS: usize = 97;
const FIRST_PROXY: usize = 32;
const ATOMIC: usize = 64;
const FIRST_STALL: usize = 65;

/// Who sends or receives.
#[derive(Clone, Copy)]
pub(crate) enum Agent {
    Core(CoreId),
    Command(DmaId),
}

/// What a message travels by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Carrier {
    Inbound(SpeId),
    Outbound(SpeId, usize),
    Signal(SpeId, usize),
}

#[derive(Clone, Default)]
struct Messages {
    unread: VecDeque<Knowledge>,
    /// What the last reader knew, which a sender learns by finding room.
    last_reader: Knowledge,
}

#[derive(Clone, Default)]
pub(super) struct Core {
    pub knowledge: Knowledge,
    /// Its count when it last sent or received.
    pub last_message: u64,
    /// The last of its counts that another core may have learnt.
    pub shared: u64,
}

#[derive(Clone)]
pub(super) struct Pending {
    pub origin: Arc<Origin>,
    pub knowledge: Knowledge,
    spe: SpeId,
    group: usize,
    /// It follows the commands up to these: of its own tag, and of its whole queue.
    follows: [u64; 2],
}

#[derive(Clone)]
struct Mfc {
    /// A lane is given out when it is first used, which keeps the clocks short.
    lanes: [Option<usize>; GROUPS],
    /// The count of each lane's last command.
    latest: [u64; GROUPS],
    /// The same, at the last barrier that concerned it.
    barriers: [u64; GROUPS],
    /// For the SPU's queue, and the proxy queue.
    queue_barriers: [u64; 2],
    /// The last command of each lane before that barrier.
    before_barrier: [Vec<Moment>; 2],
}

#[derive(Clone)]
pub(crate) struct Ordering {
    pub(super) cores: Vec<Core>,
    mfcs: Vec<Mfc>,
    /// For each lane, what its ended commands knew.
    known_in_lane: Vec<Knowledge>,
    pub(super) commands: FxHashMap<DmaId, Pending>,
    carriers: FxHashMap<Carrier, Messages>,
    /// The lane and the knowledge of each thread of the PPE. The current one's is the core's.
    threads: Vec<(usize, Knowledge)>,
    current: ThreadId,
    /// The threads share one count.
    ticks: u64,
}

impl Ordering {
    pub(super) fn new(spes: usize) -> Ordering {
        let mfc = Mfc {
            lanes: [None; GROUPS],
            latest: [0; GROUPS],
            barriers: [0; GROUPS],
            queue_barriers: [0; 2],
            before_barrier: Default::default(),
        };
        Ordering {
            cores: vec![Core::default(); spes + 1],
            mfcs: vec![mfc; spes],
            known_in_lane: vec![Knowledge::default(); spes + 1],
            commands: FxHashMap::default(),
            carriers: FxHashMap::default(),
            threads: vec![Default::default()],
            current: ThreadId(0),
            ticks: 0,
        }
    }

    pub(super) fn count(&self, core: CoreId) -> u64 {
        let lane = if core == CoreId::Ppe { self.lane_of(self.current) } else { core.index() };
        self.cores[core.index()].knowledge.of(lane)
    }

    pub(super) fn has_threads(&self) -> bool {
        self.threads.len() > 1
    }

    pub(super) fn lane_of(&self, thread: ThreadId) -> usize {
        self.threads[usize::from(thread.0)].0
    }

    /// What a core knows or, on the PPE, the thread of a lane.
    pub(super) fn known_by(&self, core: CoreId, lane: usize) -> &Knowledge {
        let is_other = core == CoreId::Ppe && lane != self.lane_of(self.current);
        let other = self.threads.iter().find(|thread| is_other && thread.0 == lane);
        other.map_or(&self.cores[core.index()].knowledge, |thread| &thread.1)
    }

    /// Where the PPE's current thread stands.
    pub(super) fn ppe_moment(&self) -> Moment {
        Moment { lane: self.lane_of(self.current), count: self.ticks }
    }

    /// What the current thread does from now on is news to whoever has heard from it.
    pub(super) fn tick(&mut self) {
        self.ticks += 1;
        let now = self.ppe_moment();
        self.cores[0].knowledge.learn(now);
    }

    #[inline]
    pub(super) fn switch_to(&mut self, thread: ThreadId) {
        if thread == self.current {
            return;
        }
        while self.threads.len() <= thread.0.into() {
            self.threads.push((self.known_in_lane.len(), Knowledge::default()));
            self.known_in_lane.push(Knowledge::default());
        }
        for own in [std::mem::replace(&mut self.current, thread), thread] {
            std::mem::swap(&mut self.cores[0].knowledge, &mut self.threads[usize::from(own.0)].1);
        }
        self.cores[0].shared = self.ticks;
        self.tick();
    }

    /// An SPE has passed to another context once its transfers had ended, and has no mail.
    pub fn cleared(&mut self, spe: SpeId) {
        let carriers = [0, 1]
            .into_iter()
            .flat_map(|own| [Carrier::Outbound(spe, own), Carrier::Signal(spe, own)]);
        carriers.chain([Carrier::Inbound(spe)]).for_each(|own| _ = self.carriers.remove(&own));
    }

    /// The knowledge of an agent that is taking part in a message.
    fn talking(&mut self, agent: Agent) -> Option<&mut Knowledge> {
        let core = match agent {
            Agent::Core(core) => core,
            Agent::Command(id) => self.commands.get(&id)?.origin.core,
        };
        let count = self.count(core);
        let state = &mut self.cores[core.index()];
        (state.last_message, state.shared) = (count, count);
        self.knowledge(agent)
    }

    fn knowledge(&mut self, agent: Agent) -> Option<&mut Knowledge> {
        match agent {
            Agent::Core(core) => Some(&mut self.cores[core.index()].knowledge),
            Agent::Command(id) => Some(&mut self.commands.get_mut(&id)?.knowledge),
        }
    }

    /// A signal register holds one message, and so does a mailbox that was `full`.
    pub fn sent(&mut self, sender: Agent, carrier: Carrier, full: bool) {
        let Some(mut message) = self.talking(sender).cloned() else { return };
        let unread = &mut self.carriers.entry(carrier).or_default().unread;
        if let Some(earlier) =
            unread.pop_back_if(|_| full || matches!(carrier, Carrier::Signal(..)))
        {
            message.join(&earlier);
        }
        unread.push_back(message);
    }

    pub fn received(&mut self, reader: Agent, carrier: Carrier) {
        let message = self.carriers.get_mut(&carrier).and_then(|own| own.unread.pop_front());
        let Some((message, knowledge)) = message.zip(self.talking(reader)) else { return };
        knowledge.join(&message);
        self.carriers.entry(carrier).or_default().last_reader = knowledge.clone();
    }

    /// `reader` saw how many messages there are, and read none.
    pub fn counted(&mut self, reader: Agent, carrier: Carrier) {
        let newest = self.carriers.get(&carrier).and_then(|own| own.unread.back()).cloned();
        newest.zip(self.knowledge(reader)).into_iter().for_each(|(news, own)| own.join(&news));
    }

    /// `sender` saw room that a reader had made.
    pub fn found_room(&mut self, sender: Agent, carrier: Carrier) {
        let reader = self.carriers.get(&carrier).map(|own| own.last_reader.clone());
        reader.zip(self.knowledge(sender)).into_iter().for_each(|(news, own)| own.join(&news));
    }

    /// `to` has started, or has seen `from` finish.
    pub fn follows(&mut self, to: CoreId, from: CoreId) {
        let news = self.talking(Agent::Core(from)).cloned();
        news.zip(self.talking(Agent::Core(to))).into_iter().for_each(|(news, own)| own.join(&news));
    }

    fn lane(&mut self, spe: SpeId, group: usize) -> usize {
        *self.mfcs[spe.index()].lanes[group].get_or_insert_with(|| {
            self.known_in_lane.push(Knowledge::default());
            self.known_in_lane.len() - 1
        })
    }

    /// `giver` has given the MFC of `spe` a command: through the proxy queue, if it is not the SPU.
    pub fn queued(
        &mut self,
        giver: Agent,
        spe: SpeId,
        id: DmaId,
        command: &Command,
        at: Cycle,
        site: Site,
    ) {
        let (core, is_proxy) = match giver {
            Agent::Core(core) => (core, core != CoreId::Spe(spe)),
            Agent::Command(id) => {
                (self.commands.get(&id).map_or(CoreId::Ppe, |own| own.origin.core), true)
            }
        };
        let Command { kind, tag, order, .. } = *command;
        let group = match kind.is_atomic() {
            true => ATOMIC,
            false => FIRST_PROXY * usize::from(is_proxy) + usize::from(tag.0),
        };
        let ended = Moment { lane: self.lane(spe, group), count: id.0 };
        let (mfc, queue) = (&mut self.mfcs[spe.index()], usize::from(is_proxy));
        match order {
            Order::Barrier => mfc.barriers[group] = mfc.latest[group],
            Order::QueueBarrier => {
                let last_of = |group: usize| {
                    Some(Moment { lane: mfc.lanes[group]?, count: mfc.latest[group] })
                };
                mfc.before_barrier[queue] =
                    (FIRST_PROXY * queue..).take(32).filter_map(last_of).collect();
                mfc.queue_barriers[queue] = id.0 - 1;
            }
            _ => {}
        }
        let earlier = std::mem::replace(&mut mfc.latest[group], id.0);
        let follows = match order {
            _ if kind.is_atomic() => [0, 0],
            Order::Fence => [earlier, mfc.queue_barriers[queue]],
            _ => [mfc.barriers[group], mfc.queue_barriers[queue]],
        };
        let knowledge = self.knowledge(giver).cloned().unwrap_or_default();
        let mut behind = self.mfcs[spe.index()].before_barrier[queue]
            .iter()
            .copied()
            .chain([Moment { count: follows[0], ..ended }]);
        let fence = match order {
            _ if !kind.is_atomic() && behind.any(|moment| !knowledge.covers(moment)) => {
                Fence::Needed
            }
            Order::Free => Fence::None,
            _ => Fence::Idle,
        };
        let means = Means::Command { kind, tag, fence, is_proxy };
        let begun = self.count(core);
        self.cores[core.index()].shared = begun;
        let origin = Arc::new(Origin { core, means, site, at: Some(at), begun, ended });
        self.commands.insert(id, Pending { origin, knowledge, spe, group, follows });
    }

    /// The rest of a list comes after what its SPU has learnt meanwhile.
    pub fn resumed(&mut self, id: DmaId) {
        if let Some(list) = self.commands.get_mut(&id) {
            list.knowledge.join(&self.cores[list.origin.core.index()].knowledge);
        }
    }

    fn learn_groups(&self, own: &mut Knowledge, spe: SpeId, mut groups: u128, count: u64) {
        while groups != 0 && count != 0 {
            if let Some(lane) = self.mfcs[spe.index()].lanes[groups.trailing_zeros() as usize] {
                own.learn(Moment { lane, count });
                own.join(&self.known_in_lane[lane]);
            }
            groups &= groups - 1;
        }
    }

    /// Takes out a command whose bytes are about to move, with what its fences have told it.
    pub(super) fn release(&mut self, id: DmaId) -> Option<Pending> {
        let mut own = self.commands.remove(&id)?;
        let queue = u128::from(u32::MAX) << (own.group & FIRST_PROXY);
        self.learn_groups(&mut own.knowledge, own.spe, 1 << own.group, own.follows[0]);
        self.learn_groups(&mut own.knowledge, own.spe, queue, own.follows[1]);
        Some(own)
    }

    /// The origin of the part of `list` that is about to move and then stall. Reading the stall status
    /// vouches for that part, and not for the rest.
    pub(super) fn part_before_stall(&mut self, list: &mut Pending) -> Arc<Origin> {
        let group = FIRST_STALL + list.group;
        let (lane, latest) =
            (self.lane(list.spe, group), &mut self.mfcs[list.spe.index()].latest[group]);
        *latest += 1;
        let ended = Moment { lane, count: *latest };
        self.known_in_lane[lane].join(&list.knowledge);
        self.known_in_lane[lane].learn(ended);
        list.knowledge.learn(ended);
        Arc::new(Origin { ended, site: list.origin.site.clone(), ..*list.origin })
    }

    /// A command has moved its bytes. A list that `stalls` has more to come.
    pub fn ended(&mut self, id: DmaId, stalls: bool) {
        if let Some(own) = self.commands.get(&id) {
            self.known_in_lane[own.origin.ended.lane].join(&own.knowledge);
        }
        if !stalls {
            self.commands.remove(&id);
        }
    }

    fn saw_groups(&mut self, watcher: Agent, spe: SpeId, groups: u128, latest: DmaId) {
        let Some(mut own) = self.knowledge(watcher).map(std::mem::take) else { return };
        self.learn_groups(&mut own, spe, groups, latest.0);
        self.knowledge(watcher).into_iter().for_each(|place| *place = std::mem::take(&mut own));
    }

    /// `watcher` saw that the commands up to `latest` have ended. Proxy tags are the high half.
    pub fn saw_tags(&mut self, watcher: Agent, spe: SpeId, tags: u64, latest: DmaId) {
        self.saw_groups(watcher, spe, tags.into(), latest);
    }

    /// The SPU saw that lists of these tags have stalled.
    pub fn saw_stalls(&mut self, spe: SpeId, tags: u32) {
        let lanes = (0..32)
            .filter(|tag| tags >> tag & 1 == 1)
            .filter_map(|tag| self.mfcs[spe.index()].lanes[FIRST_STALL + tag]);
        lanes.for_each(|lane| {
            self.cores[CoreId::Spe(spe).index()].knowledge.join(&self.known_in_lane[lane])
        });
    }

    pub fn saw_atomic(&mut self, spe: SpeId, latest: DmaId) {
        self.saw_groups(Agent::Core(CoreId::Spe(spe)), spe, 1 << ATOMIC, latest);
    }
}
