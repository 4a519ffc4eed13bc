//! Page view count and page view rank, each in two passes.
//!
//! Lines with too few fields are counted under the empty key, which no URL has.

use crate::mars::{Bytes, Chunk, Emitter, MapReduce, Sort, Str};
use cellsim_core::program::*;

const BLANKS: Bytes = Bytes::within(&[(b'\t', b'\t'), (0x0b, 0x0c), (b' ', b' ')]);
const URL_FIELD: u32 = 7;

/// The first pass of both: counts the requests for each URL, or for each client, space and URL.
pub(in crate::mars) struct Requests {
    pub by_client: bool,
}

impl MapReduce for Requests {
    const COMBINES: bool = true;

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let mut key = out.buffer();
        while chunk.skip_to(!Bytes::SPACES).await.is_some() {
            key.clear();
            if self.by_client {
                key.push(chunk.take_until(Bytes::SPACES).await).push_byte(u32::from(b' '));
            }
            match go_to_url(chunk).await {
                Some(()) => key.push(chunk.take_until(Bytes::SPACES).await),
                None => key.clear(),
            };
            out.emit_number(key.text(), 1).await;
            chunk.skip_to(Bytes::LINE_ENDS).await;
            chunk.spe().jump();
        }
    }
}

/// From the first field of a line, unless the line ends too soon.
async fn go_to_url<S: Spe>(chunk: &mut Chunk<'_, S>) -> Option<()> {
    let spe = chunk.spe();
    for _ in spe.range(1, URL_FIELD, 1) {
        chunk.skip_to(Bytes::SPACES).await?;
        if spe.unlikely(Bytes::LINE_ENDS.contains(chunk.skip_to(!BLANKS).await?)) {
            return None;
        }
    }
    Some(())
}

/// The second pass of page view count: each distinct client and URL is one view of the URL.
pub(in crate::mars) struct ViewsOfUrl;

impl MapReduce for ViewsOfUrl {
    const CODE_BYTES: u32 = 2 * 1024;
    const COMBINES: bool = true;

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        while let Some((key, requests)) = chunk.next_pair().await {
            let url = key.skip(key.position(Bytes::SPACES) + 1);
            out.emit_number(url, key.is_empty().select(requests.number(), 1)).await;
        }
    }
}

/// The second pass of page view rank. The key is the complement of the count, then the URL, so
/// sorting its bytes puts the most requested first.
pub(in crate::mars) struct Ranking;

impl MapReduce for Ranking {
    const CODE_BYTES: u32 = 2 * 1024;
    const SORT: Sort = Sort::ByKey;
    const REDUCES: bool = false;

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let mut key = out.buffer();
        while let Some((url, requests)) = chunk.next_pair().await {
            out.emit(key.clear().push_word(!requests.number()).push(url).text(), requests).await;
        }
    }

    /// The count as a float is close to its logarithm, which spreads small counts over the top bits.
    fn digest<'a, S: Spe>(&self, key: Str<'a, S>) -> Scalar<'a, S> {
        let float = spu_convtf(spu_promote(!key.number()).cast(), 0);
        !((spu_extract(float, 0) - 1f32.to_bits()) << 4)
    }
}
