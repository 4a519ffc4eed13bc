//! Where a variable is kept.

use super::Bytes;
use gimli::{BigEndian, EvaluationResult, Value};
use std::ops::Range;

const MOST_STEPS: u32 = 100;

/// What is known of one open call.
pub trait Frame {
    /// The instruction that it is at.
    fn pc(&self) -> u32;
    /// A register as a number, unless a later call may have changed it.
    fn register(&self, number: u16) -> Option<u64>;
    /// A word of its memory.
    fn word(&self, address: u32) -> u32;
    /// The size of a pointer.
    fn address_bytes(&self) -> u8;
}

/// A place that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The local store or, for the PPE, main memory.
    At(u32),
    /// A register's preferred slot.
    Register(u16),
    /// No place: this is the value itself.
    Computed(u64),
}

/// A DWARF expression for each stretch of code.
#[derive(Clone, Debug, Default)]
pub struct Location(pub(super) Vec<(Range<u32>, Vec<u8>)>);

impl Location {
    /// Whether the compiler has kept no place for it anywhere.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The register that it is, if that is all.
    pub fn register(&self) -> Option<u16> {
        let [(_, code)] = &self.0[..] else { return None };
        let [operation] = code[..] else { return None };
        operation.checked_sub(gimli::DW_OP_reg0.0).filter(|number| *number < 32).map(u16::from)
    }

    /// Works it out in `frame`, whose function has the frame base `base`.
    pub fn find(&self, frame: &impl Frame, base: &Location) -> Option<Storage> {
        let (_, code) = self.0.iter().find(|(range, _)| range.contains(&frame.pc()))?;
        let encoding = gimli::Encoding {
            address_size: frame.address_bytes(),
            format: gimli::Format::Dwarf32,
            version: 4,
        };
        let mut evaluation = gimli::Expression(Bytes::new(code, BigEndian)).evaluation(encoding);
        evaluation.set_max_iterations(MOST_STEPS);
        let mut step = evaluation.evaluate().ok()?;
        while step != EvaluationResult::Complete {
            let next = match step {
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(address)
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(frame.register(register.0)?))
                }
                EvaluationResult::RequiresMemory { address, size: size @ (4 | 8), .. } => {
                    let word =
                        |index: u8| frame.word((address as u32).wrapping_add((4 * index).into()));
                    let value =
                        (0..size / 4).fold(0, |high, index| high << 32 | u64::from(word(index)));
                    evaluation.resume_with_memory(Value::Generic(value))
                }
                EvaluationResult::RequiresFrameBase => {
                    let address = match base.find(frame, &Location::default())? {
                        Storage::At(address) => address.into(),
                        Storage::Computed(address) => address,
                        Storage::Register(number) => frame.register(number)?,
                    };
                    evaluation.resume_with_frame_base(address)
                }
                _ => return None,
            };
            step = next.ok()?;
        }
        let [piece] = evaluation.as_result() else { return None };
        match piece.location {
            gimli::Location::Address { address } => Some(Storage::At(address as u32)),
            gimli::Location::Register { register } => Some(Storage::Register(register.0)),
            gimli::Location::Value { value } => value.to_u64(u64::MAX).ok().map(Storage::Computed),
            _ => None,
        }
    }
}
