//! The passes between selection and scheduling, in their order.

mod alignment;
pub mod combine;
pub mod counted;
mod expand;
mod forward;
mod induction;
mod linear;
pub mod loops;
mod motion;
mod number;
mod predicate;
pub mod replicate;
pub mod tidy;
mod unroll;

use crate::code::Function;
use crate::options::Tuning;

pub fn optimise(function: &mut Function, tuning: &Tuning) {
    tidy::prune(function);
    if tuning.optimises {
        number::number(function, true);
        while predicate::remove_branches(function, tuning) {
            number::number(function, true);
        }
        motion::hoist(function);
        induction::reduce_strength(function);
        number::number(function, true);
    }
    expand::expand(function);
    settle(function, tuning);
    if unroll::unroll(function, tuning) {
        number::number(function, true);
        settle(function, tuning);
    }
    if tuning.optimises {
        motion::sink(function);
    }
    combine::combine(function);
}

fn settle(function: &mut Function, tuning: &Tuning) {
    alignment::use_alignment(function);
    number::number(function, tuning.optimises);
    if tuning.optimises {
        motion::hoist(function);
        number::number(function, true);
    }
}
