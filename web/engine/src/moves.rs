//! Steps and breakpoints, on an SPE or on the PPE.

use crate::building::{Line, lines_of};
use crate::history::{History, Moment};
use cellsim_core::exec::{Image, SourceLine, View};
use cellsim_core::process::PpeView;
use cellsim_core::{CoreId, Cycle, Cycles, EffAddr, LsAddr, Session, Status};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A core just before an instruction.
pub struct Spot<'a> {
    core: CoreId,
    cycle: Cycle,
    /// Grows as the core goes on: an SPE's instructions, or the PPE's cycles, as it has several threads.
    count: u64,
    pc: LsAddr,
    image: &'a Image,
}

impl<'a> Spot<'a> {
    fn of_spe(view: &View<'a>) -> Spot<'a> {
        let (core, image) = (CoreId::Spe(view.spe), view.image);
        Spot { core, cycle: view.cycle, count: view.instructions, pc: view.pc, image }
    }

    fn of_ppe(view: &PpeView, image: &'a Image) -> Spot<'a> {
        let pc = LsAddr(view.registers.pc);
        Spot { core: CoreId::Ppe, cycle: view.cycle, count: view.cycle.0, pc, image }
    }

    fn place(&self) -> Option<&'a str> {
        self.image.line_at(self.pc).map(|line| &line.place[..])
    }
}

/// The programs of a run. The PPE's is empty unless the program is a whole one.
pub struct Images {
    pub ppe: Arc<Image>,
    pub spus: Vec<Arc<Image>>,
}

impl Images {
    /// Runs by the cycle, and says at which core `stops` held.
    fn run_until(
        &self,
        moment: &mut Moment,
        cycles: Cycles,
        stops: impl FnMut(&Spot) -> bool,
    ) -> Option<CoreId> {
        let stops = RefCell::new(stops);
        let on_ppe = |view: &PpeView| stops.borrow_mut()(&Spot::of_ppe(view, &self.ppe));
        let on_spe = |view: &View| stops.borrow_mut()(&Spot::of_spe(view));
        match moment.go(|session| session.run_watching(cycles, on_ppe, on_spe)) {
            Status::Reached(spe) => Some(CoreId::Spe(spe)),
            Status::ReachedOnPpe(_) => Some(CoreId::Ppe),
            _ => None,
        }
    }

    /// Runs quickly, and shows `visit` the instructions at these addresses, or all where there is no list.
    fn run_visiting(
        &self,
        moment: &mut Moment,
        cycles: Cycles,
        (of_ppe, of_spus): (Option<&[EffAddr]>, Option<&[LsAddr]>),
        visit: impl FnMut(&Spot),
    ) {
        let visit = RefCell::new(visit);
        let on_ppe = |view: &PpeView| visit.borrow_mut()(&Spot::of_ppe(view, &self.ppe));
        let on_spe = |view: &View| visit.borrow_mut()(&Spot::of_spe(view));
        moment.go(|session| session.run_visiting_both(cycles, (of_ppe, on_ppe), (of_spus, on_spe)));
    }
}

/// The lines to stop at, and the addresses at which they begin in any program.
pub struct Breakpoints {
    lines: BTreeSet<Line>,
    of_ppe: Vec<EffAddr>,
    of_spus: Vec<LsAddr>,
    /// Up to here the run goes by the cycle, as a quick look has found a hit.
    careful_until: Cycle,
}

fn begins(image: &Image, source: &SourceLine, lines: &BTreeSet<Line>) -> bool {
    let before = image.line_at(LsAddr(source.address.0.wrapping_sub(4)));
    let is_new = |line: &Line| before.is_none_or(|before| lines_of(before).all(|own| own != *line));
    lines_of(source).any(|line| lines.contains(&line) && is_new(&line))
}

impl Breakpoints {
    /// `None` if no line has code at or below it.
    pub fn of(wanted: &[Line], images: &Images) -> Option<Breakpoints> {
        let all = || images.spus.iter().chain([&images.ppe]).filter(|_| !wanted.is_empty());
        let with_code: BTreeSet<Line> =
            all().flat_map(|image| &image.lines).flat_map(lines_of).collect();
        let next =
            |line: &Line| with_code.range(line..).next().filter(|own| own.0 == line.0).cloned();
        let lines: BTreeSet<Line> = wanted.iter().filter_map(next).collect();
        let starts = |image: &Arc<Image>| -> Vec<LsAddr> {
            image
                .lines
                .iter()
                .filter(|own| begins(image, own, &lines))
                .map(|own| own.address)
                .collect()
        };
        (!lines.is_empty()).then(|| Breakpoints {
            of_ppe: starts(&images.ppe).into_iter().map(|own| EffAddr(own.0.into())).collect(),
            of_spus: images.spus.iter().flat_map(starts).collect(),
            lines: lines.clone(),
            careful_until: Cycle(0),
        })
    }

    fn holds(&self, spot: &Spot) -> bool {
        spot.image.line_at(spot.pc).is_some_and(|own| begins(spot.image, own, &self.lines))
    }

    /// Goes on by about `cycles`, and says which core has come to a breakpoint.
    pub fn seek(&mut self, moment: &mut Moment, images: &Images, cycles: Cycles) -> Option<CoreId> {
        if moment.cycle() >= self.careful_until {
            let (before, mut first) = (moment.mark(), None::<Cycle>);
            images.run_visiting(
                moment,
                cycles,
                (Some(&self.of_ppe), Some(&self.of_spus)),
                |spot| {
                    if first.is_none_or(|first| spot.cycle < first) && self.holds(spot) {
                        first = Some(spot.cycle);
                    }
                },
            );
            let first = first?;
            moment.restore(&before);
            moment.go_to(Cycle(first.0.saturating_sub(1)));
            self.careful_until = first.max(moment.cycle()) + Cycles(2);
        }
        images.run_until(moment, self.careful_until - moment.cycle(), |spot| self.holds(spot))
    }
}

/// A step of one core, from where it stood.
pub struct Step {
    core: CoreId,
    by_line: bool,
    /// The count of the instruction that it stood before, or that follows its wait.
    count: u64,
    is_waiting: bool,
    place: Option<String>,
    from: Cycle,
    /// How far back the last look for the step before has gone.
    reach: u64,
}

impl Step {
    pub fn new(session: &Session, images: &Images, core: CoreId, by_line: bool) -> Step {
        let place = |image: &Image, pc| image.line_at(pc).map(|line| line.place.clone());
        let (count, is_waiting, place) = match core {
            CoreId::Spe(spe) => session.spu(spe).map(|spu| {
                let place = session.image_of(spe).and_then(|image| place(&image, spu.pc));
                (spu.instructions, !spu.is_between_instructions, place)
            }),
            CoreId::Ppe => session.process().map(|process| {
                let mut running = process.threads().into_iter().filter(|own| own.doing == "runs");
                let place = running.find_map(|own| place(&images.ppe, LsAddr(own.registers.pc)));
                (process.cycle().0, false, place)
            }),
        }
        .unwrap_or_default();
        Step { core, by_line, count, is_waiting, place, from: session.cycle(), reach: 1 << 6 }
    }

    fn stops_at(&self, spot: &Spot, before: Option<&str>) -> bool {
        !self.by_line || spot.place().is_some_and(|own| Some(own) != before)
    }

    /// Goes on by at most `cycles`, and says whether the step is over.
    pub fn forwards(&self, moment: &mut Moment, images: &Images, cycles: Cycles) -> bool {
        let is_next = |spot: &Spot| {
            let is_later = spot.count + u64::from(self.is_waiting) > self.count;
            spot.core == self.core && is_later && self.stops_at(spot, self.place.as_deref())
        };
        let has_stopped = |moment: &Moment| match self.core {
            CoreId::Spe(spe) => moment.session.spu(spe).is_some_and(|spu| spu.stop.is_some()),
            CoreId::Ppe => false,
        };
        images.run_until(moment, cycles, is_next).is_some() || has_stopped(moment)
    }

    /// Looks further back than the last time, and says whether the step is over.
    pub fn backwards(
        &mut self,
        moment: &mut Moment,
        images: &Images,
        history: &mut History,
    ) -> bool {
        self.reach *= 4;
        let start = Cycle(self.from.0.saturating_sub(self.reach));
        history.bring(moment, start);
        let (beginning, mut found) = (moment.mark(), None);
        // What came before the first line that is seen is unknown, except at the start of the run.
        let (mut before, mut knows_before) = (None::<String>, start.0 == 0 || !self.by_line);
        let watched = match self.core {
            CoreId::Ppe => (None, Some(&[][..])),
            CoreId::Spe(_) => (Some(&[][..]), None),
        };
        images.run_visiting(moment, self.from + Cycles(1) - start, watched, |spot| {
            if spot.core != self.core || spot.count >= self.count {
                return;
            }
            if knows_before && self.stops_at(spot, before.as_deref()) {
                found = Some((spot.cycle, spot.count, spot.pc));
            }
            if let Some(place) = spot.place().filter(|own| before.as_deref() != Some(own)) {
                (before, knows_before) = (Some(place.into()), true);
            }
        });
        moment.restore(&beginning);
        let Some((cycle, count, pc)) = found else { return start.0 == 0 };
        moment.go_to(Cycle(cycle.0.saturating_sub(1)));
        let is_there = |spot: &Spot| (spot.core, spot.count, spot.pc) == (self.core, count, pc);
        images.run_until(moment, Cycles(self.reach), is_there);
        true
    }
}
