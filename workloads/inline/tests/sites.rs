//! The attribute leaves the meaning of code, and the site of each call, as they were.

// A second `inline` on one function would be an unused attribute.
#![deny(unused_attributes)]

use cellsim_inline::inlined;
use std::panic::Location;

#[track_caller]
fn site() -> (u32, u32) {
    (Location::caller().line(), Location::caller().column())
}

fn unrolled<T, const N: usize>(body: impl FnMut(usize) -> T) -> [T; N] {
    std::array::from_fn(body)
}

struct Kernel;

#[inlined]
impl Kernel {
    const LINE: u32 = line!();

    pub(crate) fn sites() -> [(u32, u32); 3] {
        let [inner] = unrolled::<_, 1>(|_| site());
        [site(), site(), inner]
    }

    #[inline(never)]
    #[track_caller]
    pub fn caller() -> (u32, u32) {
        site()
    }

    const fn same(function: fn(usize) -> usize) -> fn(usize) -> usize {
        function
    }
}

#[test]
fn each_call_keeps_its_line_and_column() {
    let line = Kernel::LINE;
    assert_eq!(Kernel::sites(), [(line + 4, 10), (line + 4, 18), (line + 3, 44)]);
    assert_eq!(Kernel::caller(), (line!(), 16));
}

#[test]
#[inlined]
fn an_unroller_takes_functions_and_closures_that_move() {
    let step = 2;
    assert_eq!(unrolled(move |index| index * step), [0, 2, 4]);
    assert_eq!(unrolled(Kernel::same(|index| index + 1)), [1, 2]);
}
