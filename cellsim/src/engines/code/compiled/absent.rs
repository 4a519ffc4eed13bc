//! On a host with no compiler, all code is interpreted.

use super::cache::Code;
use super::interpreter::{Flow, Interpreter};

#[derive(Default)]
pub(super) struct Compiled {}

impl Compiled {
    pub const IS_POSSIBLE: bool = false;

    pub fn run(&mut self, _: &mut Interpreter, _: &Code, _: u64) -> Option<Flow> {
        None
    }
}
