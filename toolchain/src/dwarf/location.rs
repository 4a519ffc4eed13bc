//! Where a variable is kept.

use super::Bytes;
use gimli::{BigEndian, EvaluationResult, Value};
use std::ops::Range;

const MOST_STEPS: u32 = 100;

/// What is known of one open call.
pub trait Frame {
    /// The instruction that it is at.
    fn pc(&self) -> u32;
    /// The first word of a register, unless a later call may have changed it.
    fn register(&self, number: u16) -> Option<u32>;
    /// A word of the local store.
    fn word(&self, address: u32) -> u32;
}

/// A place that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The local store.
    At(u32),
    /// A register's preferred slot.
    Register(u16),
}

/// A DWARF expression for each stretch of code.
#[derive(Clone, Debug, Default)]
pub struct Location(pub(super) Vec<(Range<u32>, Vec<u8>)>);

impl Location {
    /// Whether the compiler has kept no place for it anywhere.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Works it out in `frame`, whose function has the frame base `base`.
    pub fn find(&self, frame: &impl Frame, base: &Location) -> Option<Storage> {
        let (_, code) = self.0.iter().find(|(range, _)| range.contains(&frame.pc()))?;
        let encoding =
            gimli::Encoding { address_size: 4, format: gimli::Format::Dwarf32, version: 4 };
        let mut evaluation = gimli::Expression(Bytes::new(code, BigEndian)).evaluation(encoding);
        evaluation.set_max_iterations(MOST_STEPS);
        let generic = |word: u32| Value::Generic(word.into());
        let mut step = evaluation.evaluate().ok()?;
        while step != EvaluationResult::Complete {
            let next = match step {
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(address)
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(generic(frame.register(register.0)?))
                }
                EvaluationResult::RequiresMemory { address, size: 4, .. } => {
                    evaluation.resume_with_memory(generic(frame.word(address as u32)))
                }
                EvaluationResult::RequiresFrameBase => {
                    let address = match base.find(frame, &Location::default())? {
                        Storage::At(address) => address,
                        Storage::Register(number) => frame.register(number)?,
                    };
                    evaluation.resume_with_frame_base(address.into())
                }
                _ => return None,
            };
            step = next.ok()?;
        }
        let [piece] = evaluation.as_result() else { return None };
        match piece.location {
            gimli::Location::Address { address } => Some(Storage::At(address as u32)),
            gimli::Location::Register { register } => Some(Storage::Register(register.0)),
            _ => None,
        }
    }
}
