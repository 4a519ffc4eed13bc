//! The input of a reduce function.

use super::Str;
use super::reader::Reader;
use cellsim_core::program::*;

/// The values of one key, in the order of the input. They are streamed, so there may be any number.
pub struct Values<'a, S: Spe> {
    pub(super) reader: Reader<'a, S>,
    /// Whether the next pair is the group's first, which has no mark of belonging to it.
    pub(super) at_first: bool,
}

impl<'a, S: Spe> Values<'a, S> {
    /// The next value, which is valid until the following call.
    pub async fn next(&mut self) -> Option<Str<'a, S>> {
        let pair = self.reader.pair().await?;
        if !std::mem::take(&mut self.at_first) && !self.reader.spe.likely(pair.continues_group()) {
            return None;
        }
        self.reader.at = pair.end;
        Some(pair.value(self.reader.plan.simd))
    }
}
