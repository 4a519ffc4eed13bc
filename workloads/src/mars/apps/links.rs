//! Inverted index.

use crate::mars::{Bytes, Chunk, Cut, Emitter, MapReduce, Str, Values};
use cellsim_core::program::*;

const TAG_START: Bytes = Bytes::within(&[(b'<', b'<')]);
const DASH: Bytes = Bytes::within(&[(b'-', b'-')]);
const QUOTES: [(u8, Bytes); 2] =
    [(b'"', Bytes::within(&[(b'"', b'"')])), (b'\'', Bytes::within(&[(b'\'', b'\'')]))];
const GAP: Bytes = Bytes::within(&[(b'\t', b'\r'), (b' ', b' '), (b'/', b'/')]);
const TAG_NAME_END: Bytes =
    Bytes::within(&[(b'\t', b'\r'), (b' ', b' '), (b'/', b'/'), (b'>', b'>')]);
const ATTRIBUTE_NAME_END: Bytes =
    Bytes::within(&[(b'\t', b'\r'), (b' ', b' '), (b'/', b'/'), (b'=', b'>')]);
const BARE_VALUE_END: Bytes = Bytes::within(&[(b'\t', b'\r'), (b' ', b' '), (b'>', b'>')]);
/// The end tags of the elements whose content is not markup.
const RAW_TEXT_ENDS: [&[u8]; 2] = [b"</script", b"</style"];

/// Maps each `href` of an `<a>` to its file, and reduces to a link's files, each with its count.
pub(in crate::mars) struct InvertedIndex;

impl MapReduce for InvertedIndex {
    const CODE_BYTES: u32 = 12 * 1024;

    /// Only from a file's start can one tell whether a tag lies in a comment or a script.
    fn cut(&self) -> Cut {
        Cut::BetweenFiles
    }

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let spe = chunk.spe();
        while chunk.skip_to(TAG_START).await.is_some() {
            chunk.advance(1);
            let name = chunk.peek(8).await;
            if name.starts_with_folded(b"!--") {
                skip_past(chunk, DASH, b"-->").await;
            } else if spe.likely(Bytes::LETTERS.contains(name.byte(0)) & !name.is_empty()) {
                let is_anchor = is_named(name, b"a", TAG_NAME_END);
                let raw =
                    RAW_TEXT_ENDS.into_iter().find(|end| is_named(name, &end[2..], TAG_NAME_END));
                chunk.skip_to(TAG_NAME_END).await;
                read_attributes(chunk, out, is_anchor).await;
                if let Some(end) = raw {
                    skip_past(chunk, TAG_START, end).await;
                }
            }
            spe.jump();
        }
    }

    async fn reduce<'a, S: Spe>(
        &self,
        link: Str<'a, S>,
        files: &mut Values<'a, S>,
        out: &mut Emitter<'a, S>,
    ) {
        let (spe, mut posting) = (out.spe(), out.small_buffer(8));
        let mut next = files.next().await.map(Str::number);
        while let Some(file) = next {
            let mut count = spe.scalar(0);
            while next.is_some_and(|next| spe.unlikely(next.eq(file))) {
                count += 1;
                next = files.next().await.map(Str::number);
            }
            out.emit(link, posting.clear().push_word(file).push_word(count).text()).await;
            spe.jump();
        }
    }
}

/// Whether `text` starts with all of `name`, in either case.
fn is_named<S: Spe>(text: Str<'_, S>, name: &'static [u8], ends: Bytes) -> bool {
    let length = name.len() as u32;
    text.starts_with_folded(name)
        && text.len().cpu().likely(ends.contains(text.byte(length)) & text.len().gt(length))
}

/// Passes the next `text`, whose first byte is `first`.
async fn skip_past<S: Spe>(chunk: &mut Chunk<'_, S>, first: Bytes, text: &'static [u8]) {
    while chunk.skip_to(first).await.is_some() {
        if chunk.peek(text.len() as u32).await.starts_with_folded(text) {
            return chunk.advance(text.len() as u32);
        }
        chunk.advance(1);
        chunk.spe().jump();
    }
}

/// Reads to the end of a start tag. As in a browser, only the first `href` counts.
async fn read_attributes<'a, S: Spe>(
    chunk: &mut Chunk<'a, S>,
    out: &mut Emitter<'a, S>,
    mut wants_link: bool,
) -> Option<()> {
    let spe = chunk.spe();
    let is = |byte: Scalar<'a, S>, wanted: u8| spe.unlikely(byte.eq(u32::from(wanted)));
    while !is(chunk.skip_to(!GAP).await?, b'>') {
        let is_link = wants_link && is_named(chunk.peek(5).await, b"href", ATTRIBUTE_NAME_END);
        wants_link &= !is_link;
        chunk.advance(1);
        chunk.skip_to(ATTRIBUTE_NAME_END).await?;
        if is(chunk.skip_to(!Bytes::SPACES).await?, b'=') {
            chunk.advance(1);
            let first = chunk.skip_to(!Bytes::SPACES).await?;
            let quote = QUOTES.into_iter().find(|(quote, _)| is(first, *quote));
            let (end, quote_bytes) = quote.map_or((BARE_VALUE_END, 0), |(_, end)| (end, 1));
            chunk.advance(quote_bytes);
            if is_link {
                out.emit_number(chunk.take_until(end).await, chunk.file()).await;
            } else {
                chunk.skip_to(end).await?;
            }
            chunk.advance(quote_bytes);
        }
        spe.jump();
    }
    Some(())
}
