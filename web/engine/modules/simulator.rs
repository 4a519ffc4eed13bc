//! The module that assembles, runs and marks.

use cellsim_web::{bridge, simulator::Simulator};
use std::cell::RefCell;

thread_local! {
    static SIMULATOR: RefCell<Simulator> = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn call() -> *const u8 {
    SIMULATOR.with_borrow_mut(|own| bridge::serve(|request, bytes| own.answer(request, bytes)))
}

fn main() {}
