//! The master on the PPE. It takes the squares in rounds, and has each round's stages done in turn.

use super::result_log::{Findings, ResultLog};
use super::source::Source;
use super::square::Square;
use super::transversals::SQUARE_BYTES;
use super::worker::Unit;
use crate::offload;
use cellsim_core::EffAddr;
use cellsim_core::program::*;
use cellsim_files::Result;
use std::ops::Range;

const SQUARES_PER_WORKER: usize = 64;
const LARGEST_BATCH: usize = 4;
/// The quadwords that a unit may write at its first try.
const USUAL_CAPACITY: u32 = 1024;
/// A square that is spread has at most this many units in stage 2.
const MOST_UNITS: u32 = 256;

pub(super) struct Master<'a> {
    pub source: Source<'a>,
    pub log: &'a mut ResultLog,
    pub diagonal: bool,
}

impl PpeProgram for Master<'_> {
    type Output = Result<()>;

    async fn run<P: Ppe>(mut self, ppe: &P) -> Result<()> {
        let mut searched = Ok(());
        while searched.is_ok() {
            super::report_progress(ppe.monitor(), &self.source);
            let (serial, squares) =
                (self.source.taken as u32, self.source.take(SQUARES_PER_WORKER * ppe.workers()));
            if squares.is_empty() {
                break;
            }
            let _round = ppe.frame();
            let findings =
                Round { ppe, squares: &squares, diagonal: self.diagonal, serial }.search().await;
            searched = squares
                .iter()
                .zip(&findings)
                .try_for_each(|(square, findings)| self.log.record(square, findings));
        }
        offload::dismiss(ppe).await;
        searched
    }
}

/// Units, side by side in main memory.
struct Units<'a, P: Ppe> {
    start: Scalar<'a, P>,
    count: usize,
}

impl<'a, P: Ppe> Units<'a, P> {
    fn with_room_for(ppe: &'a P, most: usize) -> Self {
        Units { start: ppe.alloc::<u8>("units", most * Unit::BYTES as usize).start(), count: 0 }
    }

    fn unit(&self, index: usize) -> Record<'a, P, Unit> {
        Unit::at(self.start + index as u32 * Unit::BYTES)
    }

    fn get(&self, index: usize, field: Field<Unit>) -> u32 {
        self.start.cpu().reveal(self.unit(index).get(field))
    }

    fn push(&mut self, fields: impl IntoIterator<Item = (Field<Unit>, u32)>) {
        self.unit(self.count).fill(fields);
        self.give_room(self.count, USUAL_CAPACITY);
        self.count += 1;
    }

    fn give_room(&self, index: usize, quads: u32) {
        let ppe = self.start.cpu();
        self.unit(index)
            .set(Unit::OUTPUT, ppe.alloc::<Quads>("transversals", quads as usize).start());
        self.unit(index).set(Unit::CAPACITY, ppe.scalar(quads));
    }

    async fn hand_out(&self, batches: impl Iterator<Item = Range<usize>>) {
        let ppe = self.start.cpu();
        offload::hand_out(ppe, ppe.workers(), batches, async |worker, batch| {
            ppe.send(worker, self.unit(batch.start).start()).await;
            ppe.send(worker, self.unit(batch.end).start()).await;
        })
        .await;
    }

    /// Batches shrink towards the end, so that the workers finish together.
    async fn run(&self) {
        let (ppe, mut next) = (self.start.cpu(), 0);
        let batch = || {
            let (start, size) =
                (next, ((self.count - next) / (4 * ppe.workers())).clamp(1, LARGEST_BATCH));
            next = self.count.min(start + size);
            (start < next).then_some(start..next)
        };
        self.hand_out(std::iter::from_fn(batch)).await;
        let overflowed =
            |index: &usize| ppe.unlikely(self.unit(*index).get(Unit::FOUND).gt(USUAL_CAPACITY));
        let again: Vec<usize> = (0..self.count).filter(overflowed).collect();
        again.iter().for_each(|index| self.give_room(*index, self.get(*index, Unit::FOUND)));
        self.hand_out(again.into_iter().map(|index| index..index + 1)).await;
    }
}

struct Round<'a, P: Ppe> {
    ppe: &'a P,
    squares: &'a [Square],
    diagonal: bool,
    serial: u32,
}

impl<'a, P: Ppe> Round<'a, P> {
    /// With few squares, each task is a unit, so that every worker has a share of every square.
    fn spreads(&self) -> bool {
        self.squares.len() < 4 * self.ppe.workers() && self.ppe.workers() > 1
    }

    async fn search(&self) -> Vec<Findings> {
        let ppe = self.ppe;
        ppe.phase("stage 1");
        let (first, spans) = self.first_units();
        first.run().await;

        ppe.phase("stage 2");
        let mut second = Units::with_room_for(
            ppe,
            self.squares.len() * if self.spreads() { MOST_UNITS as usize } else { 1 },
        );
        let mut owners = Vec::new();
        for (square, span) in self.squares.iter().zip(spans) {
            let ((list, ends), start) = (self.gather(&first, span, square.order), second.count);
            let size = if self.spreads() { ends[0].div_ceil(MOST_UNITS) } else { ends[0] };
            for from in (0..ends[0]).step_by(size.max(1) as usize) {
                let task = [
                    (Unit::STAGE, 2),
                    (Unit::ORDER, square.order as u32),
                    (Unit::INPUT, list),
                    (Unit::FROM, from),
                    (Unit::TO, ends[0].min(from + size)),
                ];
                let ends = ends.iter().enumerate().map(|(group, end)| (Unit::ENDS.at(group), *end));
                second.push(task.into_iter().chain(ends));
            }
            owners.push((ends[square.order - 1], start..second.count));
        }
        second.run().await;

        let mates_of = |index: usize| {
            let bytes = ppe.memory().read_bytes(
                EffAddr(second.get(index, Unit::OUTPUT).into()),
                16 * second.get(index, Unit::FOUND) as usize,
            );
            bytes.as_chunks().0.iter().map(|mask| u128::from_be_bytes(*mask)).collect::<Vec<_>>()
        };
        owners
            .into_iter()
            .map(|(transversals, units)| Findings {
                transversals: transversals.into(),
                mates: units.flat_map(mates_of).collect(),
            })
            .collect()
    }

    /// The units of stage 1, and which of them belong to each square.
    fn first_units(&self) -> (Units<'a, P>, Vec<Range<usize>>) {
        let ppe = self.ppe;
        let mut units = Units::with_room_for(
            ppe,
            self.squares.len() * if self.spreads() { SQUARE_BYTES as usize } else { 1 },
        );
        let mut spans = Vec::new();
        for (serial, square) in (1..).zip(self.squares) {
            let (place, order, start) = (
                ppe.locate(ppe.alloc::<u8>("square", SQUARE_BYTES as usize)),
                square.order as u32,
                units.count,
            );
            ppe.memory().write(place, square.cells.as_flattened());
            let step = if self.spreads() { 1 } else { order };
            let starts = || (0..order).step_by(step as usize);
            for (first, second) in
                starts().flat_map(|first| starts().map(move |second| (first, second)))
            {
                units.push([
                    (Unit::STAGE, 1),
                    (Unit::ORDER, order),
                    (Unit::DIAGONAL, u32::from(self.diagonal).wrapping_neg()),
                    (Unit::SERIAL, self.serial.wrapping_add(serial) | 1 << 31),
                    (Unit::INPUT, place.0 as u32),
                    (Unit::FROM, first),
                    (Unit::TO, first + step),
                    (Unit::SECOND_FROM, second),
                    (Unit::SECOND_TO, second + step),
                ]);
            }
            spans.push(start..units.count);
        }
        (units, spans)
    }

    /// One list of a square's transversals, and where each group ends in it.
    fn gather(&self, units: &Units<'a, P>, span: Range<usize>, order: usize) -> (u32, Vec<u32>) {
        let ppe = self.ppe;
        if span.len() == 1 {
            return (
                units.get(span.start, Unit::OUTPUT),
                (0..order).map(|group| units.get(span.start, Unit::ENDS.at(group))).collect(),
            );
        }
        let total = span
            .clone()
            .fold(ppe.scalar(0), |total, index| total + units.unit(index).get(Unit::FOUND));
        let list = ppe.alloc::<Quads>("transversals", ppe.reveal(total) as usize).start();
        let (mut to, mut ends) = (list, Vec::new());
        for (number, index) in (1..).zip(span) {
            let (unit, from) = (units.unit(index), units.unit(index).get(Unit::OUTPUT));
            for at in ppe.range(from, from + unit.get(Unit::FOUND) * 16, 16) {
                to.store_vector(0, at.load_vector::<u32>(0));
                to += 16;
            }
            if number % order == 0 {
                ends.push(ppe.reveal((to - list) >> 4));
            }
        }
        (ppe.reveal(list), ends)
    }
}
