//! Order between the threads of a PowerPC program.
//!
//! A thread that reads what another wrote learns what that one knew. That covers mutexes, conditions,
//! barriers, joins and plain flags alike. Two threads race if both write the same bytes, and nothing
//! orders them but the reading of those very bytes.

use super::flags::Flags;
use super::footprint::{LineUse, User};
use super::judge::quad_of;
use super::knowledge::{Knowledge, Moment};
use super::order::Ordering;
use crate::site::{Symbols, WITHIN_CALL};
use crate::{CoreId, Fault, FaultKind, LsAddr};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::Arc;

/// With more, the lines that hold no lock are forgotten.
const MOST_LINES: usize = 1 << 16;
const MOST_RACES: usize = 64;

/// The latest write of some bytes of a line.
#[derive(Clone)]
struct Write {
    mask: u128,
    user: User,
    at: Moment,
    knowledge: Arc<Knowledge>,
    /// The last to read it, and whether that was news to its thread.
    reader: Option<(User, bool)>,
}

#[derive(Clone)]
struct Race {
    byte: u64,
    users: [User; 2],
    /// The site at which the second read what the first had written.
    load: Option<u32>,
}

#[derive(Clone, Default)]
pub(super) struct Sharing {
    lines: FxHashMap<u32, Vec<Write>>,
    /// How many lines were left when some were last forgotten.
    kept: usize,
    /// Quadwords that a thread has read again and again, as it does a flag.
    polled: FxHashSet<u64>,
    /// By the sites of the two stores.
    races: BTreeMap<(u32, u32), Race>,
    /// The current thread's knowledge, while it stands at that count.
    published: Option<(u64, Arc<Knowledge>)>,
}

impl Sharing {
    pub fn read(&mut self, used: &LineUse, order: &mut Ordering) {
        let Some(writes) = self.lines.get_mut(&used.line) else { return };
        let (thread, knowledge) = (used.user.thread, &mut order.cores[0].knowledge);
        for write in writes.iter_mut().filter(|write| write.mask & used.mask != 0) {
            if write.reader.is_some_and(|(reader, _)| reader.thread == thread) {
                self.polled.insert(quad_of(
                    LineUse { mask: write.mask & used.mask, ..*used }.first_byte(),
                ));
            }
            let is_news = !knowledge.covers(write.at);
            if is_news || write.user.is_atomic {
                knowledge.join(&write.knowledge);
                self.published = None;
            }
            write.reader = Some((used.user, is_news));
        }
    }

    pub fn write(&mut self, used: &LineUse, order: &mut Ordering) {
        if self.lines.len() > MOST_LINES + 2 * self.kept {
            self.lines.retain(|_, writes| writes.iter().any(|write| write.user.is_atomic));
            self.kept = self.lines.len();
        }
        let (at, core) = (order.ppe_moment(), &mut order.cores[0]);
        let writes = self.lines.entry(used.line).or_default();
        for old in writes.iter_mut().filter(|old| old.mask & used.mask != 0) {
            let users = [old.user, used.user];
            let is_plain = |user: &User| !user.is_atomic && user.code & WITHIN_CALL == 0;
            let learnt = old
                .reader
                .filter(|(reader, is_news)| *is_news && reader.thread == used.user.thread);
            let is_unordered = !core.knowledge.covers(old.at) || learnt.is_some();
            if is_unordered && users.iter().all(is_plain) && self.races.len() < MOST_RACES {
                let byte = LineUse { mask: old.mask & used.mask, ..*used }.first_byte();
                let sites = (old.user.code.min(used.user.code), old.user.code.max(used.user.code));
                self.races.entry(sites).or_insert(Race {
                    byte,
                    users,
                    load: learnt.map(|own| own.0.code),
                });
            }
            old.mask &= !used.mask;
        }
        writes.retain(|old| old.mask != 0);
        self.published.take_if(|(count, _)| *count != at.count);
        let knowledge =
            self.published.get_or_insert_with(|| (at.count, core.knowledge.clone().into()));
        let knowledge = Arc::clone(&knowledge.1);
        writes.push(Write { mask: used.mask, user: used.user, at, knowledge, reader: None });
        if used.user.is_atomic {
            core.shared = at.count;
            order.tick();
        }
    }

    /// The races, now that it is known which bytes were flags.
    pub fn conclude(&mut self, flags: &Flags, symbols: &Option<Arc<dyn Symbols>>) -> Vec<Fault> {
        let is_data = |race: &Race| {
            let polls =
                race.load.zip(symbols.as_ref()).is_some_and(|(load, own)| own.polls(LsAddr(load)));
            !polls && !flags.holds(quad_of(race.byte)) && !self.polled.contains(&quad_of(race.byte))
        };
        let describe = |Race { byte, users: [old, new], .. }| {
            let name = symbols.as_ref().and_then(|own| own.name_data(LsAddr(byte as u32)));
            let message = format!(
                "data race: this store by {} and the one by {} from {} both write effective address \
                 {byte:#x}{}; nothing orders them, so hold a mutex during both, or join one thread first",
                new.thread,
                old.thread,
                old.site(symbols),
                name.map(|name| format!(" ({name})")).unwrap_or_default(),
            );
            Fault::new(FaultKind::DataRace, message).placed(CoreId::Ppe, None, &new.site(symbols))
        };
        std::mem::take(&mut self.races).into_values().filter(is_data).map(describe).collect()
    }
}
