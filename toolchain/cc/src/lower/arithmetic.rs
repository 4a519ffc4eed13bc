//! Operations on values of any type. What cannot be done to a whole vector is done to each lane.

use super::integers::lane_bits;
use super::vectors::{leaves, packed_lanes};
use super::{Lowered, refuse};
use crate::code::builder::Builder;
use crate::code::forms::splat;
use crate::code::memory::{Memory, Origin};
use crate::code::{Place, Reg, Regs};
use crate::ir::{Binary, Cast, Predicate, Sign, Type};
use cellsim_core::isa::Op;
use smallvec::smallvec;

/// A value in registers.
#[derive(Clone)]
pub struct Typed {
    pub ty: Type,
    pub regs: Regs,
}

impl Typed {
    pub fn new(ty: &Type, reg: Reg) -> Typed {
        Typed { ty: ty.clone(), regs: smallvec![reg] }
    }

    pub fn reg(&self) -> Reg {
        self.regs[0]
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.ty, Type::Vector(..))
    }

    /// The width of a lane, if one register holds the whole value and it is not truth values.
    pub fn lane_width(&self) -> Option<u32> {
        Some(self.ty.lane().bits())
            .filter(|bits| !self.is_vector() || packed_lanes(&self.ty) == Some(*bits))
    }
}

impl Builder<'_> {
    /// A number, in every lane of an integer type.
    pub fn number(&mut self, ty: &Type, value: i128) -> Typed {
        let lane = self.integer(ty.lane().bits(), value);
        let regs = match ty {
            Type::Vector(count, _) => self.vector_of(ty, vec![lane; *count as usize]),
            _ => lane,
        };
        Typed { ty: ty.clone(), regs }
    }

    /// Applies `each` to the scalars in the same lane of all `operands`.
    pub fn by_lanes(
        &mut self,
        ty: &Type,
        operands: &[&Typed],
        mut each: impl FnMut(&mut Self, &[Typed]) -> Lowered<Typed>,
    ) -> Lowered<Typed> {
        let split: Vec<_> = operands
            .iter()
            .map(|whole| (whole.ty.lane(), self.lanes_of(&whole.ty, &whole.regs)))
            .collect();
        let lane = |index: usize| {
            let scalar = |(ty, lanes): &(&Type, Vec<Regs>)| Typed {
                ty: (*ty).clone(),
                regs: lanes[index % lanes.len()].clone(),
            };
            Ok(each(self, &split.iter().map(scalar).collect::<Vec<_>>())?.regs)
        };
        let lanes = (0..ty.members().count()).map(lane).collect::<Lowered<_>>()?;
        Ok(Typed { ty: ty.clone(), regs: self.vector_of(ty, lanes) })
    }

    pub fn apply(&mut self, op: Binary, a: &Typed, b: &Typed) -> Lowered<Typed> {
        let ty = &a.ty;
        let at_once = match a.lane_width() {
            Some(bits) if ty.is_floating() => self.float_binary(op, bits, a.reg(), b.reg()),
            Some(bits) if a.is_vector() => self.binary_lanes(op, bits, a.reg(), b.reg()),
            Some(bits) => {
                return Ok(Typed {
                    ty: ty.clone(),
                    regs: self.integer_binary(op, bits, &a.regs, &b.regs)?,
                });
            }
            None if packed_lanes(ty).is_some()
                && matches!(op, Binary::And | Binary::Or | Binary::Xor) =>
            {
                self.binary_lanes(op, 128, a.reg(), b.reg())
            }
            None => None,
        };
        let routine = match (at_once, op, ty) {
            (Some(result), ..) => return Ok(Typed::new(ty, result)),
            (_, _, Type::Vector(..)) => {
                return self
                    .by_lanes(ty, &[a, b], |this, lanes| this.apply(op, &lanes[0], &lanes[1]));
            }
            (_, Binary::Divide(_), _) => "__divdf3",
            (_, _, Type::Float) => "fmodf",
            _ => "fmod",
        };
        Ok(Typed::new(ty, self.call_library(routine, &[a.reg(), b.reg()])))
    }

    pub fn compare(&mut self, predicate: Predicate, a: &Typed, b: &Typed) -> Lowered<Typed> {
        let ty = a.ty.with_lane(Type::BIT);
        let Some(bits) = a.lane_width() else {
            return self.by_lanes(&ty, &[a, b], |this, lanes| {
                this.compare(predicate, &lanes[0], &lanes[1])
            });
        };
        let truth = match a.ty.is_floating() {
            true => self.compare_floats(predicate, bits, a.reg(), b.reg()),
            false => self.by_outcomes(predicate, a, b, |this, equal, a, b| {
                match (a.is_vector(), equal) {
                    (true, true) => this.equal_lanes(bits, a.reg(), b.reg()),
                    (true, false) => this.greater_lanes(predicate.sign, bits, a.reg(), b.reg()),
                    (false, true) => this.integers_equal(bits, &a.regs, &b.regs),
                    (false, false) => this.integer_greater(predicate.sign, bits, &a.regs, &b.regs),
                }
            }),
        };
        Ok(Typed::new(
            &ty,
            if a.is_vector() && bits == 64 { self.spread_high_words(truth) } else { truth },
        ))
    }

    pub fn choose(&mut self, truth: &Typed, yes: &Typed, no: &Typed) -> Lowered<Typed> {
        if truth.is_vector() && packed_lanes(&yes.ty).is_none() {
            return self.by_lanes(&yes.ty, &[truth, yes, no], |this, lanes| {
                this.choose(&lanes[0], &lanes[1], &lanes[2])
            });
        }
        let fills_lane = truth.is_vector() || is_word(&yes.ty);
        let mask = if fills_lane { truth.reg() } else { self.unary(Op::Fsm, truth.reg()) };
        let regs =
            yes.regs.iter().zip(&no.regs).map(|(yes, no)| self.select(mask, *yes, *no)).collect();
        Ok(Typed { ty: yes.ty.clone(), regs })
    }

    fn reinterpret(&mut self, a: &Typed, to: &Type) -> Lowered<Typed> {
        let masks = |ty: &Type| packed_lanes(ty).filter(|_| *ty.lane() == Type::BIT);
        let is_plain = |ty: &Type| {
            !matches!(ty, Type::Vector(..)) || ty.bits() == 128 && packed_lanes(ty).is_some()
        };
        let reg = match (masks(&a.ty), masks(to)) {
            _ if a.ty == *to || is_plain(&a.ty) && is_plain(to) => {
                return Ok(Typed { ty: to.clone(), regs: a.regs.clone() });
            }
            (Some(64), None) if is_plain(to) => {
                let words = self.unary(Op::Gb, a.reg());
                self.binary(Op::Rotm, words, -1)
            }
            (Some(bits), None) if is_plain(to) => {
                self.unary([Op::Gbb, Op::Gbh, Op::Gb][bits as usize / 16], a.reg())
            }
            (None, Some(bits @ ..=32)) if is_plain(&a.ty) => {
                self.unary([Op::Fsmb, Op::Fsmh, Op::Fsm][bits as usize / 16], a.reg())
            }
            _ if [&a.ty, to].iter().any(|ty| ty.lane().bits() % 8 != 0) => {
                return refuse("a cast of a vector whose lanes are not whole bytes");
            }
            _ => {
                let slot = self.function.frame.slot(to.size());
                let at = super::memory::Location::new(
                    self.address(Place::Slot(slot), 0),
                    16,
                    Memory::of(Origin::Slot(slot)),
                );
                self.write(a, at)?;
                return self.read(to, at);
            }
        };
        Ok(Typed::new(to, reg))
    }

    /// Conversions that keep each lane in its place.
    fn convert_lanes(&mut self, cast: Cast, a: &Typed, to: &Type) -> Option<Reg> {
        let bits = packed_lanes(&a.ty).filter(|_| packed_lanes(to).is_some())?;
        Some(match (cast, a.ty.lane(), to.lane()) {
            (Cast::Resize(Sign::Signed), Type::Integer(1), _) => a.reg(),
            (Cast::Resize(Sign::Unsigned), Type::Integer(1), _) => {
                self.and(a.reg(), splat(bits, 1))
            }
            (Cast::ToFloat(sign), Type::Integer(32), Type::Float) => {
                self.float_of(sign, 32, &Type::Float, a.reg())
            }
            (Cast::FromFloat(sign), Type::Float, Type::Integer(32)) => {
                self.unary(truncator(sign), a.reg())
            }
            _ => return None,
        })
    }

    pub fn convert(&mut self, cast: Cast, a: &Typed, to: &Type) -> Lowered<Typed> {
        let (from, width) = (a.ty.bits(), to.bits());
        let regs = match cast {
            Cast::Bits => return self.reinterpret(a, to),
            _ if a.is_vector() => match self.convert_lanes(cast, a, to) {
                Some(result) => smallvec![result],
                None => {
                    return self.by_lanes(to, &[a], |this, lanes| {
                        this.convert(cast, &lanes[0], to.lane())
                    });
                }
            },
            Cast::Resize(sign) => self.resize(sign, from, width, &a.regs),
            _ if from.max(width) > 64 => {
                return refuse("floating point to or from an integer of over 64 bits");
            }
            Cast::ResizeFloat => {
                smallvec![self.unary(if width == 64 { Op::Fesd } else { Op::Frds }, a.reg())]
            }
            Cast::ToFloat(sign) => {
                let whole = self.extended(sign, from, &a.regs)[0];
                smallvec![self.float_of(sign, lane_bits(from), to, whole)]
            }
            Cast::FromFloat(sign) if from == 32 && width <= 32 => {
                let word =
                    self.unary(truncator(if width == 32 { sign } else { Sign::Signed }), a.reg());
                self.resize(sign, 32, width, &[word])
            }
            Cast::FromFloat(sign) => {
                let long = self.truncate_to_long(
                    if width == 64 { sign } else { Sign::Signed },
                    &a.ty,
                    a.reg(),
                );
                self.resize(sign, 64, width, &[long])
            }
        };
        Ok(Typed { ty: to.clone(), regs })
    }
}

fn truncator(sign: Sign) -> Op {
    if sign == Sign::Signed { Op::Cflts } else { Op::Cfltu }
}

/// Whether only word 0 of each of its registers matters.
pub fn is_word(ty: &Type) -> bool {
    leaves(ty).iter().all(|(_, leaf)| leaf.bits() <= 32 && packed_lanes(leaf).is_none())
}
