//! HTML's character references, such as `&amp;`, within an attribute's value.

use super::words::push_utf8;
use crate::mars::{Buffer, Bytes, Chunk, Str};
use cellsim_core::program::*;

/// An entry is the lengths of a name and of its text, then the name, and from here on the text.
const TEXT_OFFSET: u32 = 40;
const ENTRY_BYTES: u32 = 48;
const LONGEST_NAME: u32 = 32;
const TAG: u32 = 8;
const ALPHANUMERICS: Bytes = Bytes::within(&[(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')]);

/// The standard's names, in order. The numbers from 128 to 159, which mean Windows-1252's characters,
/// are there as names of one byte.
pub(super) fn table() -> Vec<u8> {
    let named = htmlize::ENTITIES.entries().map(|(name, text)| (name[1..].to_vec(), text.to_vec()));
    let numbered = (128..160)
        .map(|code: u8| (vec![code], htmlize::unescape(format!("&#{code};")).as_bytes().to_vec()));
    let mut entries: Vec<_> = named.chain(numbered).collect();
    entries.sort();
    let entry = |(name, text): (Vec<u8>, Vec<u8>)| {
        let mut bytes = [0; ENTRY_BYTES as usize];
        bytes[..2].copy_from_slice(&[name.len() as u8, text.len() as u8]);
        bytes[2..][..name.len()].copy_from_slice(&name);
        bytes[TEXT_OFFSET as usize..][..text.len()].copy_from_slice(&text);
        bytes
    };
    entries.into_iter().flat_map(entry).collect()
}

/// The table is too large to hold, so it is searched where it lies in main memory.
pub(super) struct References<'a, S: Spe> {
    table: Scalar<'a, S>,
    /// Room for one entry.
    entry: Scalar<'a, S>,
}

impl<'a, S: Spe> References<'a, S> {
    pub fn at(table: Scalar<'a, S>) -> Self {
        let room = table.cpu().alloc::<u8>("character reference", 2 * ENTRY_BYTES as usize);
        References { table, entry: room.start() + 16 }
    }

    /// Copies up to an entry's worth of main memory, and gives its place in the local store.
    pub async fn fetch(&self, address: Scalar<'a, S>, bytes: u32) -> Scalar<'a, S> {
        crate::offload::transfer::<S, TAG>(opcode::GET, self.entry, address, bytes).await;
        self.entry
    }

    async fn find(&self, chunk: &Chunk<'a, S>, name: Str<'a, S>) -> Option<Str<'a, S>> {
        let spe = chunk.spe();
        let (mut low, mut high) = (spe.scalar(0), spe.scalar(htmlize::ENTITIES.len() as u32 + 32));
        while spe.likely(low.lt(high)) {
            let middle = (low + high) >> 1;
            let entry = self.fetch(self.table + middle * ENTRY_BYTES, ENTRY_BYTES).await;
            let order = name.compare(chunk.bytes_at(entry + 2, entry.load_byte(0)));
            if spe.unlikely(order.is_zero()) {
                return Some(chunk.bytes_at(entry + TEXT_OFFSET, entry.load_byte(1)));
            }
            let is_before = (order >> 31).is_nonzero();
            (low, high) = (is_before.select(low, middle + 1), is_before.select(middle, high));
        }
        None
    }

    /// Reads what follows an `&`, if that makes a reference, and appends what it stands for.
    pub async fn decode(&self, chunk: &mut Chunk<'a, S>, link: &mut Buffer<'a, S>) {
        let (spe, text) = (chunk.spe(), chunk.peek(LONGEST_NAME + 1).await);
        if text.starts_with_folded(b"#") {
            return self.decode_number(chunk, link).await;
        }
        let length = text.position(!ALPHANUMERICS);
        let next = length.lt(text.len()).select(text.byte(length), 0);
        // Old names need no semicolon, but `?a=1&copy=2` is a query.
        let name = text.take(next.eq(u32::from(b';')).select(length + 1, length));
        if spe.unlikely(next.ne(u32::from(b'=')))
            && let Some(meaning) = self.find(chunk, name).await
        {
            link.push(meaning);
            return chunk.advance(name.len());
        }
        link.push_byte(u32::from(b'&'));
    }

    async fn decode_number(&self, chunk: &mut Chunk<'a, S>, link: &mut Buffer<'a, S>) {
        let (spe, text) = (chunk.spe(), chunk.peek(3).await);
        let (base, prefix) = if text.starts_with_folded(b"#x") { (16, 2) } else { (10, 1) };
        let digit = |text: Str<'a, S>| {
            let (decimal, letter) =
                (text.byte(0) - u32::from(b'0'), (text.byte(0) | 32) - u32::from(b'a'));
            let value = decimal.le(9).select(decimal, letter.le(5).select(letter + 10, 16));
            spe.likely(value.lt(base) & !text.is_empty()).then_some(value)
        };
        if digit(text.skip(prefix)).is_none() {
            link.push_byte(u32::from(b'&'));
            return;
        }
        chunk.advance(prefix);
        let mut code = spe.scalar(0);
        while let Some(value) = digit(chunk.peek(1).await) {
            code = (code * base + value).min(0x11_0000);
            chunk.advance(1);
        }
        if chunk.peek(1).await.starts_with_folded(b";") {
            chunk.advance(1);
        }
        if spe.unlikely((code - 128).lt(32)) {
            let name = self.entry + ENTRY_BYTES;
            name.store_byte(0, code);
            self.find(chunk, chunk.bytes_at(name, 1)).await.map(|meaning| link.push(meaning));
        } else {
            let is_none = code.is_zero() | code.ge(0x11_0000) | (code - 0xd800).lt(0x800);
            push_utf8(link, is_none.select(spe.scalar(0xfffd), code));
        }
    }
}
