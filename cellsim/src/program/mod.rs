//! Writing Cell programs in Rust.
//!
//! A program is a [`PpeProgram`] and a [`SpeProgram`], each generic over its back end. The same
//! source runs on simulated SPEs, on the simulated PPE alone, and natively. `use
//! cellsim_core::program::*` brings in everything that a program needs.

mod access;
pub(crate) mod backend;
mod control;
mod cpu;
mod intrinsics;
mod out_stream;
mod ppe;
mod record;
mod scalar;
pub(crate) mod space;
mod spe;
mod stream;
mod vector;

pub use crate::dma::opcode;
pub use crate::isa::si;
pub use crate::{Channel, Tag};
pub use access::{Array, Element, LoadingWord, Quads, Slot};
pub use control::{Each, Loop, Range, unroll, unrolled};
pub use cpu::Cpu;
pub use intrinsics::*;
pub use out_stream::OutStream;
pub use ppe::Ppe;
pub use record::{Field, FieldType, Record, RecordLayout, record};
pub use scalar::{Condition, Operand, Scalar};
pub use space::Frame;
pub use spe::Spe;
pub use stream::{Block, Stream};
pub use vector::{Additive, Floating, Lane, Ordered, Qword, Shiftable, Vector, VectorOperand};

pub(crate) use vector::{execute, specific_intrinsic};

/// The code that every worker runs, from the start of the run.
///
/// Its fields become constants in the code. Data, and sizes that depend on it, must arrive by
/// mailbox or DMA; the audit catches code that grows with the input.
pub trait SpeProgram: Sync {
    /// The local store that the code takes. The audit checks that it is enough.
    const CODE_BYTES: u32;

    /// Whether SPEs transfer to or from each other's local stores. Such a run uses one host thread,
    /// and cannot be native.
    const SHARES_LOCAL_STORES: bool = false;

    /// The program.
    fn run<S: Spe>(&self, spe: &S) -> impl Future<Output = ()>;
}

/// The master, which prepares main memory, directs the workers and gives the result.
pub trait PpeProgram {
    /// The result.
    type Output;

    /// Whether the simulated PPE is one more worker, the last. It runs before the master waits.
    fn works_too(&self) -> bool {
        false
    }

    /// The program. The run ends when it and every worker have returned.
    fn run<P: Ppe>(self, ppe: &P) -> impl Future<Output = Self::Output>;
}

/// `derive` would ask the back end itself to be `Copy`.
macro_rules! copyable {
    ($type:ident<'a, C $(, $lane:ident)?>) => {
        impl<C: Cpu $(, $lane)?> Clone for $type<'_, C $(, $lane)?> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<C: Cpu $(, $lane)?> Copy for $type<'_, C $(, $lane)?> {}
    };
}

use copyable;
