//! String match.

use crate::mars::{Chunk, Emitter, MapReduce, Sort};
use cellsim_core::program::*;

pub(in crate::mars) const LONGEST_PATTERN: u32 = 2048;

/// Emits the file and the offset of each occurrence of the table, which lies within a line.
pub(in crate::mars) struct StringMatch;

impl MapReduce for StringMatch {
    const SORT: Sort = Sort::None;

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let pattern = chunk.table(LONGEST_PATTERN).await;
        let file = out.small_buffer(4).push_word(chunk.file()).text();
        while chunk.find(pattern).await {
            out.emit_number(file, chunk.offset()).await;
            chunk.advance(1);
            chunk.spe().jump();
        }
    }
}
