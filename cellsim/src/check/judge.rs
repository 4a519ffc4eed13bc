//! Decides whether two accesses that nothing orders are a race, and puts it into words.

use super::access::{Access, Fence, Means, store_of};
use super::flags::{Flags, Reader, Suspicion};
use super::knowledge::Knowledge;
use super::order::Core;
use crate::dma::overlap;
use crate::{Fault, FaultKind};
use rustc_hash::FxHashSet;
use std::ops::{Range, RangeInclusive};

/// The most that counts as a small write: one quadword.
const SMALL_BYTES: u64 = 16;

pub(super) fn quad_of(byte: u64) -> u64 {
    byte / 16
}

pub(super) fn quads_of(bytes: &Range<u64>) -> RangeInclusive<u64> {
    quad_of(bytes.start)..=quad_of(bytes.end.saturating_sub(1))
}

#[derive(Clone, Default)]
pub(super) struct Judge {
    pub flags: Flags,
    /// Each pair of sites is reported once.
    reported: FxHashSet<(u64, u64)>,
    pub found: Vec<Fault>,
}

impl Judge {
    /// Judges `old` against `new`, which has `knowledge`. A read of a flag adds to that.
    pub fn unordered(
        &mut self,
        old: &mut Access,
        new: &Access,
        knowledge: &mut Knowledge,
        cores: &[Core],
    ) {
        let Some(bytes) = overlap(old.bytes.clone(), new.bytes.clone()) else { return };
        let sites = [&*old, new].map(|access| access.origin.site.key());
        let (quad, pair) = (quad_of(bytes.start), (sites[0].min(sites[1]), sites[0].max(sites[1])));
        let has_atomic = old.origin.means.is_atomic() || new.origin.means.is_atomic();
        let (write, other) = if old.writes { (&*old, new) } else { (new, &*old) };
        // How much a run of stores covers is unknown, but a flag is also read on its own.
        let sized = if write.origin.means == Means::Instruction { other } else { write };
        let may_be_flag = match other.writes {
            true => has_atomic && old.is_one_line() && new.is_one_line(),
            false => sized.is_one_line(),
        };
        if !may_be_flag {
            if self.reported.insert(pair) {
                self.found.push(describe(old, new, knowledge, cores, ""));
            }
            return;
        }

        let (core, site) = (other.origin.core, other.origin.site.key());
        let last_message = cores[core.index()].last_message;
        let reader = Reader { core, site, last_message };
        let is_small = sized.bytes.end - sized.bytes.start <= SMALL_BYTES;
        let fence =
            if let Means::Command { fence, .. } = write.origin.means { fence } else { Fence::None };
        let is_polled = other.is_repeat || !new.writes && self.flags.has_read_before(quad, reader);
        if has_atomic || self.flags.holds(quad) {
        } else if is_polled || is_small && fence == Fence::Needed {
            self.flags.accept(quad);
        } else if !self.reported.contains(&pair) {
            let hint = ". If this is a flag, read it in a loop that waits for it";
            let taught = old
                .publication
                .as_ref()
                .filter(|_| !new.writes && (is_small || fence != Fence::None));
            let oldest = self.flags.suspect(Suspicion {
                quad,
                pair,
                race: describe(old, new, knowledge, cores, hint),
                readers: Vec::from_iter((other.origin.begun > last_message).then_some(reader)),
                lesson: taught.map(|own| (knowledge.clone(), Knowledge::clone(&own.knowledge))),
            });
            oldest.into_iter().for_each(|suspicion| self.convict(suspicion));
        }
        if let Some(publication) = old.publication.as_mut().filter(|_| !new.writes) {
            knowledge.join(&publication.knowledge);
            // A core that polls without waiting for its tag would add one for each round.
            if publication.readers.iter().all(|read| read.lane != new.origin.ended.lane) {
                publication.readers.push(new.origin.ended);
            }
        }
    }

    fn convict(&mut self, Suspicion { pair, race, .. }: Suspicion) {
        self.found.extend(self.reported.insert(pair).then_some(race));
    }

    /// The run is over, so no suspicion can be cleared.
    pub fn conclude(&mut self) {
        self.flags.take_suspicions().into_iter().for_each(|suspicion| self.convict(suspicion));
    }
}

/// The remedy if `first` was announced to the other core while it was still under way.
fn announced_early(first: &Access, second_knows: &Knowledge) -> Option<String> {
    let (core, tag) = (first.origin.core, first.origin.means.tag()?);
    second_knows.covers(first.origin.start()).then(|| {
        format!(
            "{core} goes on before its {} has ended, so wait for tag {tag} (mask {:#x}) first, or \
             send the signal or flag with a fence on that tag",
            first.name(),
            tag.mask()
        )
    })
}

fn describe(
    old: &Access,
    new: &Access,
    knowledge: &Knowledge,
    cores: &[Core],
    hint: &str,
) -> Fault {
    let bytes = overlap(old.bytes.clone(), new.bytes.clone()).unwrap_or_default();
    let place = match store_of(bytes.start) {
        Some((spe, address)) => {
            let owner = if new.origin.core == crate::CoreId::Spe(spe) { new } else { old };
            let name = owner.origin.site.name_data(address);
            format!("address {address:#x}{name} of the local store of {spe}")
        }
        None => {
            let ppe = [old, new].into_iter().find(|own| own.origin.core == crate::CoreId::Ppe);
            let name = ppe.map(|own| own.origin.site.name_data(bytes.start as u32));
            format!("effective address {:#x}{}", bytes.start, name.unwrap_or_default())
        }
    };
    let [old_name, new_name] = [old, new].map(|access| match access.origin.means.tag() {
        Some(tag) => format!("{} with tag {tag}", access.name()),
        None => access.name().into(),
    });
    let remedy = announced_early(old, knowledge)
        .or_else(|| announced_early(new, &cores[old.origin.core.index()].knowledge))
        .or_else(|| {
            let is_of_process = |own: &Access| own.origin.core == crate::CoreId::Ppe && matches!(own.origin.site, crate::Site::Code(..));
            (is_of_process(old) || is_of_process(new)).then(|| format!(
                "nothing orders them, so let the PPE write an SPE's data before it runs the context or sends \
                 mail, and read results after it has joined the SPE's thread or had its mail{hint}"
            ))
        })
        .unwrap_or_else(|| {
            format!(
                "no message orders them, so let the first end and then send a signal, a mailbox word or \
                 a fenced flag that the other waits for, or hold a lock during both{hint}"
            )
        });
    let when = old.origin.at.map(|at| format!(" (cycle {at})")).unwrap_or_default();
    let message = format!(
        "DMA race: this {new_name} and the {old_name} by {} from {}{when} both use {} bytes at \
         {place}; {remedy}",
        old.origin.core,
        old.origin.site,
        bytes.end - bytes.start,
    );
    Fault::new(FaultKind::DmaRace, message).placed(new.origin.core, new.origin.at, &new.origin.site)
}
