//! What every processor can do.

use super::backend::{Core, Timing};
use super::control::{Call, Loop, Range};
use super::{Array, Condition, Element, Frame, Lane, Operand, Scalar, Vector};
use crate::isa::{Op, Quad};
use crate::{Fault, FaultKind, Site};
use std::panic::Location;

/// An SPE or the PPE, simulated or native. Every operation is charged to it in program order.
///
/// A host `if` or `for` over constants is free, like a compiler's unrolling. Anything that depends
/// on data goes through [`Cpu::likely`], [`Cpu::unlikely`], [`Cpu::range`] or a [`Loop`].
pub trait Cpu: Core {
    /// Loads a constant into a register.
    #[inline(always)]
    #[track_caller]
    fn scalar(&self, value: u32) -> Scalar<'_, Self> {
        value.load(self)
    }

    /// A constant in every lane.
    #[inline(always)]
    #[track_caller]
    fn splat<T: Lane>(&self, value: T) -> Vector<'_, Self, T> {
        super::vector::splat(self, value)
    }

    /// Loads a constant that is stored with the code. `N` lanes of `T` make 16 bytes.
    #[inline(always)]
    #[track_caller]
    fn vector<T: Lane, const N: usize>(&self, mut lanes: [T; N]) -> Vector<'_, Self, T> {
        const { assert!(N * size_of::<T>() == 16) };
        lanes.reverse();
        let bits: Quad = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&lanes));
        let digest = bits.words().iter().fold(0u32, |digest, word| digest.rotate_left(7) ^ word);
        Vector::new(self, bits, self.timing().vector(Op::Lqr, digest as i32, []))
    }

    /// A branch that falls through when `condition` holds, and is taken, unhinted, when it does not.
    #[inline(always)]
    #[track_caller]
    fn likely<'a>(&'a self, condition: Condition<'a, Self>) -> bool {
        !self.unlikely(!condition)
    }

    /// A branch that is taken, unhinted, when `condition` holds.
    #[inline(always)]
    #[track_caller]
    fn unlikely<'a>(&'a self, condition: Condition<'a, Self>) -> bool {
        let taken = condition.holds();
        self.timing().branch(taken, condition.register.stamp, false, Location::caller());
        taken
    }

    /// An unhinted jump, such as the end of an `else`.
    #[inline(always)]
    #[track_caller]
    fn jump(&self) {
        self.timing().branch(true, self.timing().at_entry(), false, Location::caller());
    }

    /// Charges the call of the function that it begins, and the return when the result is dropped.
    ///
    /// The call is an unhinted jump. The return is hinted at once, as a compiler does, so it is cheap
    /// unless the function is short or an inner loop displaces that hint. Do not hold it over an `await`.
    #[inline(always)]
    #[track_caller]
    fn call(&self) -> Call<'_, Self> {
        self.jump();
        Call(self.hinted_loop())
    }

    /// Begins a loop whose closing branch has no hint.
    #[inline(always)]
    #[track_caller]
    fn unhinted_loop(&self) -> Loop<'_, Self> {
        Loop { cpu: self, site: Location::caller() }
    }

    /// Begins a loop, and hints its closing branch unless that hint is still in place.
    #[inline(always)]
    #[track_caller]
    fn hinted_loop(&self) -> Loop<'_, Self> {
        let back_edge = self.unhinted_loop();
        back_edge.hint();
        back_edge
    }

    /// `for (i = start; i < end; i += step)`, unsigned and hinted. A round costs three instructions.
    #[inline(always)]
    #[track_caller]
    fn range<'a, S: Operand<'a, Self>>(
        &'a self,
        start: impl Operand<'a, Self>,
        end: impl Operand<'a, Self>,
        step: S,
    ) -> Range<'a, Self, S> {
        Range::new(self.unhinted_loop(), start.load(self), end.load(self), step)
    }

    /// Sets aside `count` elements, aligned to 128 bytes, in an SPE's local store or the PPE's main
    /// memory. They are not cleared. Running out is a fault that lists what is there by `name`.
    #[track_caller]
    fn alloc<T: Element>(&self, name: &'static str, count: usize) -> Array<'_, Self, T> {
        match self.allocator().take(name, (count as u64).saturating_mul(T::BYTES.into())) {
            Ok(address) => Array::new(self.scalar(address)),
            Err(fault) => self.raise(fault, Site::caller()),
        }
    }

    /// What [`Cpu::alloc`] has left.
    fn free_bytes(&self) -> u32 {
        self.allocator().free_bytes()
    }

    /// Marks a point to which allocation returns when the [`Frame`] is dropped.
    fn frame(&self) -> Frame<'_> {
        self.allocator().frame()
    }

    /// Ends the run with a fault of the program's own.
    #[track_caller]
    fn fail(&self, message: impl Into<String>) -> ! {
        self.raise(Fault::new(FaultKind::Program, message), Site::caller())
    }

    /// Like [`Cpu::fail`], with each `{}` of `message` replaced by the value of a register. The
    /// values also come back as [`Fault::operands`].
    #[track_caller]
    fn fail_with(&self, message: &str, values: &[Scalar<'_, Self>]) -> ! {
        let fill = |text: String, value: &Scalar<'_, Self>| {
            text.replacen("{}", &value.word.to_string(), 1)
        };
        let fault = Fault::new(FaultKind::Program, values.iter().fold(message.to_owned(), fill));
        self.raise(fault.with_operands(values.iter().map(|value| value.word)), Site::caller())
    }
}

impl<C: Core> Cpu for C {}
