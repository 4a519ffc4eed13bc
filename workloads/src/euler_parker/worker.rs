//! The worker on each SPE. It takes batches of units.

use super::square::MAX_ORDER;
use super::transversals::{self, AllAtOnce, OneByOne};
use super::{Algorithm, mates};
use cellsim_core::program::*;

record! {
    /// A range of one stage's tasks on one square, and what they found.
    pub(super) struct Unit align(128) {
        /// 1 or 2.
        STAGE: u32,
        ORDER: u32,
        /// All ones if only diagonal transversals count.
        DIAGONAL: u32,
        /// Differs between squares, so that a worker can keep its tables.
        SERIAL: u32,
        /// The square, or its transversals.
        INPUT: u32,
        /// The range of first elements, or of transversals through cell 0.
        FROM: u32,
        TO: u32,
        /// The range of second elements.
        SECOND_FROM: u32,
        SECOND_TO: u32,
        OUTPUT: u32,
        /// How many quadwords fit there.
        CAPACITY: u32,
        /// How many the unit found. If they did not fit, the master runs it again with more room.
        FOUND: u32,
        /// Leaves the second half of the line to `ENDS`.
        PADDING: [u32; 4],
        /// For each first element, the number of transversals up to the end of its group.
        ENDS: [u32; MAX_ORDER],
    }
}

pub(super) const TAG: u32 = 0;
const OUTPUT_QUADS: u32 = 64;

pub(super) struct Worker(pub Algorithm);

/// Quadwords on their way to a unit's output.
pub(super) struct Emitter<'a, S: Spe> {
    unit: Record<'a, S, Unit>,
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
        if spe.likely(quads.ne(0) & self.count.le(self.unit.get(Unit::CAPACITY))) {
            spe.mfc_put(
                self.buffer,
                self.unit.get(Unit::OUTPUT) + (self.count - quads) * 16,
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
        let (unit, buffer) =
            (Unit::alloc(spe, "unit"), spe.alloc::<Quads>("output", OUTPUT_QUADS as usize).start());
        let mut board = transversals::Board::new(spe);
        let windows = mates::Windows::new(spe);
        loop {
            let first = spe.spu_read_in_mbox().await;
            if spe.unlikely(first.is_zero()) {
                return;
            }
            for address in spe.range(first, spe.spu_read_in_mbox().await, Unit::BYTES).unhinted() {
                spe.mfc_get(unit.start(), address, Unit::BYTES, TAG).await;
                spe.mfc_wait(1 << TAG).await;
                let mut emitter = Emitter { unit, buffer, count: spe.scalar(0) };
                match (spe.likely(unit.get(Unit::STAGE).eq(1)), self.0) {
                    (true, Algorithm::Paper) => {
                        board.search::<OneByOne<S>>(unit, &mut emitter).await
                    }
                    (true, Algorithm::Tuned) => {
                        board.search::<AllAtOnce<S>>(unit, &mut emitter).await
                    }
                    (false, _) => windows.search(unit, &mut emitter).await,
                }
                emitter.flush(emitter.count & (OUTPUT_QUADS - 1)).await;
                unit.set(Unit::FOUND, emitter.count);
                spe.mfc_put(unit.start(), address, Unit::BYTES, TAG).await;
                spe.mfc_wait(1 << TAG).await;
            }
            spe.spu_write_out_mbox(1).await;
            spe.jump();
        }
    }
}
