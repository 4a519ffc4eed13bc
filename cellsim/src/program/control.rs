//! Loops, with their counters, branches and hints.

use super::backend::{Core, Timing};
use super::{Condition, Scalar};
use std::panic::Location;

/// The closing branch of a loop. See [`Cpu::hinted_loop`](super::Cpu::hinted_loop).
pub struct Loop<'a, C: Core> {
    pub(super) cpu: &'a C,
    pub(super) site: &'static Location<'static>,
}

impl<'a, C: Core> Loop<'a, C> {
    /// Issues the loop's hint again. An SPU holds one hint, so an inner loop displaces it.
    #[inline(always)]
    pub fn hint(&self) {
        self.cpu.timing().hint(self.site);
    }

    /// The branch back to the top, taken if `condition` holds. Returns whether it was.
    #[inline(always)]
    pub fn repeat_if(&self, condition: Condition<'a, C>) -> bool {
        let taken = condition.holds();
        self.cpu.timing().branch(taken, condition.register.stamp, true, self.site);
        taken
    }

    /// The branch back to the top, always taken.
    #[inline(always)]
    pub fn repeat(&self) {
        let timing = self.cpu.timing();
        timing.branch(true, timing.at_entry(), true, self.site);
    }
}

/// A function that is under way. See [`Cpu::call`](super::Cpu::call).
#[must_use = "dropping it is the return"]
pub struct Call<'a, C: Core>(pub(super) Loop<'a, C>);

impl<C: Core> Drop for Call<'_, C> {
    #[inline(always)]
    fn drop(&mut self) {
        // A fault leaves by unwinding, and nothing runs after it.
        if !std::thread::panicking() {
            self.0.repeat();
        }
    }
}

/// A counted loop. See [`Cpu::range`](super::Cpu::range).
pub struct Range<'a, C: Core, S> {
    back_edge: Loop<'a, C>,
    hinted: bool,
    step: S,
    next: Scalar<'a, C>,
    end: Scalar<'a, C>,
    /// Whether the round in progress has a successor; `None` before the first.
    more: Option<Condition<'a, C>>,
}

impl<'a, C: Core, S> Range<'a, C, S> {
    #[inline(always)]
    pub(super) fn new(
        back_edge: Loop<'a, C>,
        start: Scalar<'a, C>,
        end: Scalar<'a, C>,
        step: S,
    ) -> Self {
        Range { back_edge, hinted: true, step, next: start, end, more: None }
    }

    /// Leaves out the hint. That suits a loop that seldom repeats, or one around a hinted loop.
    #[inline(always)]
    pub fn unhinted(self) -> Self {
        Range { hinted: false, ..self }
    }
}

impl<'a, C: Core, S: super::Operand<'a, C>> Iterator for Range<'a, C, S> {
    type Item = Scalar<'a, C>;

    /// The counter and its test come at the top of a round, where a compiler would put them.
    #[inline(always)]
    #[track_caller]
    fn next(&mut self) -> Option<Scalar<'a, C>> {
        match self.more {
            Some(more) if self.back_edge.repeat_if(more) => {}
            Some(_) => return None,
            None => {
                let empty = self.next.ge(self.end);
                if self.hinted {
                    self.back_edge.hint();
                }
                // From here on, `end` is the greatest value that has no successor.
                self.end = self.end.max(self.step) - self.step;
                // The caller may be a line of `std`, which moves from one compiler to the next.
                let (timing, site) = (self.back_edge.cpu.timing(), self.back_edge.site);
                timing.branch(empty.holds(), empty.register.stamp, false, site);
                if empty.holds() {
                    return None;
                }
            }
        }
        let current = self.next;
        self.more = Some(self.end.gt(current));
        self.next = current + self.step;
        Some(current)
    }
}

/// Calls `body` with 0 to `N - 1`, as straight-line code with no counter or branch. `N` is at most 64.
///
/// Mark the closure `#[inline(always)]`, so that the host keeps small arrays in its registers.
#[inline(always)]
pub fn unroll<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 64) };
    macro_rules! rounds {
        ($($high:literal)*) => { $(rounds!(@ $high 0 1 2 3 4 5 6 7);)* };
        (@ $high:literal $($low:literal)*) => { $(if const { $high + $low < N } { body($high + $low); })* };
    }
    rounds!(0 8 16 24 32 40 48 56);
}

/// Like [`unroll`], and collects the results. `N` is at least 1.
///
/// After `std::array::from_fn`, the host's compiler may lose sight of the fact that the registers belong to
/// one processor, and then keeps that processor's clock in memory.
#[inline(always)]
pub fn unrolled<T: Copy, const N: usize>(mut body: impl FnMut(usize) -> T) -> [T; N] {
    const { assert!(N > 0) };
    let mut results = [body(0); N];
    unroll::<N>(
        #[inline(always)]
        |index| {
            if index > 0 {
                results[index] = body(index);
            }
        },
    );
    results
}

/// [`unrolled`] over the elements of an array: the quicker `map` for a few registers.
pub trait Each<T, const N: usize>: sealed::Array {
    /// Calls `body` with each element in turn, and collects the results.
    fn each<U: Copy>(self, body: impl FnMut(T) -> U) -> [U; N];
}

mod sealed {
    pub trait Array {}
    impl<T, const N: usize> Array for [T; N] {}
}

impl<T: Copy, const N: usize> Each<T, N> for [T; N] {
    #[inline(always)]
    fn each<U: Copy>(self, mut body: impl FnMut(T) -> U) -> [U; N] {
        unrolled(
            #[inline(always)]
            |index| body(self[index]),
        )
    }
}
