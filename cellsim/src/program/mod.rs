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
mod roles;
mod scalar;
pub mod si;
pub(crate) mod space;
mod spe;
mod stream;
mod uncharged;
mod vector;

pub use crate::dma::opcode;
pub use crate::{Channel, Tag};
pub use access::{Array, Element, LoadingWord, Quads, Slot};
#[doc(hidden)]
pub use backend::Uncharged;
pub use control::{Call, Each, Loop, Range, unroll, unrolled};
pub use cpu::Cpu;
pub use intrinsics::*;
pub use out_stream::OutStream;
pub use ppe::Ppe;
pub use record::{Field, FieldType, Record, RecordLayout, record};
pub use roles::{PpeProgram, SpeProgram};
pub use scalar::{Condition, Operand, Scalar};
pub use space::Frame;
pub use spe::Spe;
pub use stream::{Block, Stream};
pub use vector::{Additive, Floating, Lane, Ordered, Qword, Shiftable, Vector, VectorOperand};
