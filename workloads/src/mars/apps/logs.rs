//! Page view count and page view rank, each in two passes.
//!
//! A line with no URL is counted under the empty key.

use crate::mars::{Buffer, Bytes, Chunk, Emitter, MapReduce, Sort, Str};
use cellsim_core::program::*;

const BLANKS: Bytes = Bytes::within(&[(b'\t', b'\t'), (0x0b, 0x0c), (b' ', b' ')]);
const CLIENT_END: Bytes =
    Bytes::within(&[(b'\t', b'\r'), (b' ', b' '), (b'"', b'"'), (b',', b','), (b']', b']')]);
const FIELD_OR_TIME_END: Bytes = Bytes::within(&[(b'\t', b'\r'), (b' ', b' '), (b']', b']')]);
const TIME_OR_LINE_END: Bytes = Bytes::within(&[(b'\n', b'\n'), (b'\r', b'\r'), (b']', b']')]);
const URL_PAUSE: Bytes =
    Bytes::within(&[(b'\t', b'\r'), (b' ', b' '), (b'"', b'"'), (b'\\', b'\\')]);
const REQUEST_END: Bytes = Bytes::within(&[(b'\n', b'\n'), (b'\r', b'\r'), (b'"', b'"')]);
const METHOD: Bytes = Bytes::within(&[(b'A', b'Z'), (b'a', b'z'), (b'-', b'-'), (b'_', b'_')]);
const LOWER_CASE: Bytes = Bytes::within(&[(b'a', b'z')]);
const DIGITS: Bytes = Bytes::within(&[(b'0', b'9')]);
const IPV4: Bytes = Bytes::within(&[(b'.', b'.'), (b'0', b'9')]);
const IPV6: Bytes = Bytes::within(&[(b'0', b':'), (b'A', b'F'), (b'a', b'f')]);
const HOST_START: Bytes = Bytes::within(&[(b'0', b':'), (b'A', b'Z'), (b'a', b'z')]);
const HOST_PART_END: Bytes =
    Bytes::within(&[(b'\t', b'\r'), (b' ', b' '), (b'.', b'.'), (b':', b':')]);
/// Where a line with no quoted request may have its URL, as Squid's has.
const BARE_URL_FIELD: u32 = 7;
/// How far after a blank in a request its protocol is looked for.
const LOOK_AHEAD: u32 = 32;

/// The first pass of both: counts the requests for each URL, or for each client, space and URL.
pub(in crate::mars) struct Requests {
    pub by_client: bool,
}

impl MapReduce for Requests {
    const COMBINES: bool = true;

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let (client, key) = (out.buffer(), out.buffer());
        let mut line = Line { chunk, client, key, by_client: self.by_client };
        while let Some(first) = line.chunk.skip_to(!Bytes::SPACES).await {
            line.key.clear();
            line.read(first).await;
            out.emit_number(line.key.text(), 1).await;
            line.chunk.skip_to(Bytes::LINE_ENDS).await;
            line.chunk.spe().jump();
        }
    }
}

/// Reads a line in one of Apache's or nginx's formats.
struct Line<'c, 'a, S: Spe> {
    chunk: &'c mut Chunk<'a, S>,
    client: Buffer<'a, S>,
    key: Buffer<'a, S>,
    by_client: bool,
}

fn is<S: Spe>(byte: Scalar<'_, S>, wanted: u8) -> Condition<'_, S> {
    byte.eq(u32::from(wanted))
}

impl<'a, S: Spe> Line<'_, 'a, S> {
    async fn read(&mut self, first: Scalar<'a, S>) -> Option<()> {
        let spe = self.chunk.spe();
        let may_be_server = self.by_client && self.take_first_host(first).await?;
        let (mut field, each_field) = (spe.scalar(1), spe.hinted_loop());
        loop {
            let follows_time = is(self.chunk.skip_to(FIELD_OR_TIME_END).await?, b']');
            if spe.unlikely(follows_time) {
                self.chunk.skip_to(Bytes::SPACES).await?;
            }
            let start = self.chunk.skip_to(!BLANKS).await?;
            field += 1;
            if spe.unlikely(Bytes::LINE_ENDS.contains(start)) {
                return None;
            } else if spe.unlikely(is(start, b'"')) {
                self.chunk.advance(1);
                let method = self.chunk.take_until(!METHOD).await;
                let is_named = !method.is_empty();
                let is_upper = method.len().ge(3) & method.position(LOWER_CASE).eq(method.len());
                let next = self.chunk.peek(1).await;
                let has_more = is_named & !next.is_empty() & BLANKS.contains(next.byte(0));
                if spe.likely(follows_time | is_upper & has_more) {
                    self.key.clear();
                    return if spe.likely(has_more) { self.take_url(is_upper).await } else { None };
                }
            } else if spe.unlikely(field.eq(BARE_URL_FIELD)) {
                if spe.likely(is(start, b'/'))
                    || self.chunk.peek(4).await.starts_with_folded(b"http")
                {
                    self.start_key();
                    self.key.push(self.chunk.take_until(Bytes::SPACES).await);
                }
            } else if may_be_server && spe.unlikely(field.eq(2) & HOST_START.contains(start)) {
                self.pass_virtual_host(start).await;
            }
            each_field.repeat();
        }
    }

    /// Tells whether it may be the server's name.
    async fn take_first_host(&mut self, first: Scalar<'a, S>) -> Option<bool> {
        // Apache's log of SSL requests starts with the time.
        if first.cpu().unlikely(is(first, b'['))
            && self.chunk.peek(4).await.skip(3).starts_with_folded(b"/")
        {
            self.chunk.skip_to(TIME_OR_LINE_END).await?;
            self.chunk.skip_to(Bytes::SPACES).await?;
            let first = self.chunk.skip_to(!BLANKS).await?;
            self.take_client(first).await;
            return Some(false);
        }
        Some(!self.take_client(first).await)
    }

    /// Behind a proxy the field is a list, which may be quoted, and the client comes first in it.
    /// Tells whether it is one.
    async fn take_client(&mut self, first: Scalar<'a, S>) -> bool {
        self.chunk.advance(is(first, b'"').select(first.cpu().scalar(1), 0));
        self.client.clear().push(self.chunk.take_until(CLIENT_END).await);
        let next = self.chunk.peek(1).await;
        first.cpu().unlikely(is(next.byte(0), b',') & !next.is_empty())
    }

    /// The first field is the server's name if it is no plain address, the second is a host, and two more
    /// come before the time.
    async fn pass_virtual_host(&mut self, start: Scalar<'a, S>) {
        let (first, second) = (self.client.text(), self.chunk.peek(128).await);
        let second = second.take(second.position(Bytes::LINE_ENDS));
        let next_field = |text: Str<'a, S>| {
            let gap = text.skip(text.position(BLANKS));
            gap.skip(gap.position(!BLANKS))
        };
        let fourth = next_field(next_field(second));
        let is_early = fourth.is_empty() | !is(fourth.byte(0), b'[');
        let is_address =
            first.position(!IPV4).max(first.position(!IPV6)).eq(first.len()) & !first.is_empty();
        let part = second.position(HOST_PART_END);
        let is_host = part.lt(second.len()) & !Bytes::SPACES.contains(second.byte(part));
        if start.cpu().likely(is_host & is_early & !is_address) {
            self.take_client(start).await;
        }
    }

    fn start_key(&mut self) {
        if self.by_client {
            self.key.push(self.client.text()).push_byte(u32::from(b' '));
        }
    }

    /// From after the method to the protocol or the closing quote. A backslash escapes a quote.
    async fn take_url(&mut self, has_usual_method: Condition<'a, S>) -> Option<()> {
        let spe = self.chunk.spe();
        let start = self.chunk.skip_to(!BLANKS).await?;
        if spe.unlikely(!is(start, b'/'))
            && (spe.unlikely(!has_usual_method | REQUEST_END.contains(start))
                || self.chunk.peek(5).await.starts_with_folded(b"http/"))
        {
            return None;
        }
        self.start_key();
        loop {
            self.key.push(self.chunk.take_until(URL_PAUSE).await);
            let pause = self.chunk.skip_to(URL_PAUSE).await?;
            if spe.unlikely(is(pause, b'\\')) {
                let escape = self.chunk.peek(2).await;
                let escape = escape.take(escape.position(Bytes::LINE_ENDS));
                self.key.push(escape);
                self.chunk.advance(escape.len());
            } else {
                let ahead = self.chunk.peek(LOOK_AHEAD).await;
                let next = ahead.skip(ahead.position(!BLANKS));
                if spe.likely(
                    next.is_empty() | REQUEST_END.contains(next.byte(0)) | is_protocol(next),
                ) {
                    return Some(());
                }
                self.key.push(ahead.take(1));
                self.chunk.advance(1);
            }
            spe.jump();
        }
    }
}

/// Whether `text` starts like `HTTP/1.1`.
fn is_protocol<S: Spe>(text: Str<'_, S>) -> Condition<'_, S> {
    let name = text.position(!Bytes::LETTERS);
    name.ge(3)
        & (name + 1).lt(text.len())
        & is(text.byte(name), b'/')
        & DIGITS.contains(text.byte(name + 1))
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
