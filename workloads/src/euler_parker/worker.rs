//! The worker on each SPE. It takes batches of units, each a range of one stage's tasks on one square.

use super::transversals::{self, AllAtOnce, OneByOne};
use super::{Algorithm, mates};
use cellsim_core::program::*;

/// The words of a unit, which is one line of memory.
pub(super) mod field {
    /// 1 or 2.
    pub const STAGE: u32 = 0;
    pub const ORDER: u32 = 1;
    /// All ones if only diagonal transversals count.
    pub const DIAGONAL: u32 = 2;
    /// Differs between squares, so that a worker can keep its tables.
    pub const SERIAL: u32 = 3;
    /// The square, or its transversals.
    pub const INPUT: u32 = 4;
    /// The range of first elements, or of transversals through cell 0.
    pub const FROM: u32 = 5;
    pub const TO: u32 = 6;
    /// The range of second elements.
    pub const SECOND_FROM: u32 = 7;
    pub const SECOND_TO: u32 = 8;
    pub const OUTPUT: u32 = 9;
    /// How many quadwords fit there.
    pub const CAPACITY: u32 = 10;
    /// How many the unit found. If they did not fit, the master runs it again with more room.
    pub const FOUND: u32 = 11;
    /// For each first element, the number of transversals up to the end of its group.
    pub const ENDS: u32 = 16;
}

pub(super) const UNIT_BYTES: u32 = 128;
pub(super) const TAG: u32 = 0;
const OUTPUT_QUADS: u32 = 64;

pub(super) struct Worker(pub Algorithm);

/// Quadwords on their way to a unit's output.
pub(super) struct Emitter<'a, S: Spe> {
    unit: Array<'a, S, u32>,
    buffer: Scalar<'a, S>,
    pub count: Scalar<'a, S>,
}

impl<'a, S: Spe> Emitter<'a, S> {
    pub async fn push(&mut self, quad: Vector<'a, S>) {
        let spe = self.buffer.cpu();
        self.buffer.store_indexed((self.count & (OUTPUT_QUADS - 1)) * 16, quad);
        self.count += 1;
        if spe.unlikely((self.count & (OUTPUT_QUADS - 1)).is_zero()) {
            self.flush(spe.scalar(OUTPUT_QUADS)).await;
        }
    }

    async fn flush(&self, quads: Scalar<'a, S>) {
        let spe = self.buffer.cpu();
        if spe.likely(quads.ne(0) & self.count.le(self.unit.get(field::CAPACITY))) {
            spe.mfc_put(
                self.buffer,
                self.unit.get(field::OUTPUT) + (self.count - quads) * 16,
                quads * 16,
                TAG,
            )
            .await;
            spe.mfc_wait(1 << TAG).await;
        }
    }
}

impl SpeProgram for Worker {
    const CODE_BYTES: u32 = 6 * 1024;

    async fn run<S: Spe>(&self, spe: &S) {
        let (unit, buffer) = (
            spe.alloc::<u32>("unit", UNIT_BYTES as usize / 4),
            spe.alloc::<Quads>("output", OUTPUT_QUADS as usize).start(),
        );
        let mut board = transversals::Board::new(spe);
        let windows = mates::Windows::new(spe);
        loop {
            let first = spe.spu_read_in_mbox().await;
            if spe.unlikely(first.is_zero()) {
                return;
            }
            for address in spe.range(first, spe.spu_read_in_mbox().await, UNIT_BYTES).unhinted() {
                spe.mfc_get(unit.start(), address, UNIT_BYTES, TAG).await;
                spe.mfc_wait(1 << TAG).await;
                let mut emitter = Emitter { unit, buffer, count: spe.scalar(0) };
                match (spe.likely(unit.get(field::STAGE).eq(1)), self.0) {
                    (true, Algorithm::Paper) => {
                        board.search::<OneByOne<S>>(unit, &mut emitter).await
                    }
                    (true, Algorithm::Tuned) => {
                        board.search::<AllAtOnce<S>>(unit, &mut emitter).await
                    }
                    (false, _) => windows.search(unit, &mut emitter).await,
                }
                emitter.flush(emitter.count & (OUTPUT_QUADS - 1)).await;
                unit.set(field::FOUND, emitter.count);
                spe.mfc_put(unit.start(), address, UNIT_BYTES, TAG).await;
                spe.mfc_wait(1 << TAG).await;
            }
            spe.spu_write_out_mbox(1).await;
            spe.jump();
        }
    }
}
