//! The input of a map function.

use super::reader::Reader;
use super::{Bytes, Str, padded, transfer, words};
use crate::mars::task::{NO_FILE, Task};
use cellsim_core::Fault;
use cellsim_core::program::*;
use cellsim_inline::inlined;
use std::fmt::Display;

/// What a per-record transfer of text asks for, since a record's length is not known beforehand.
const TEXT_RECORD_BYTES: u32 = 128;

/// A record that the local store has no room for.
pub(in crate::mars) struct OverlongRecord {
    pub offset: usize,
    pub file: usize,
    longest: u32,
}

impl OverlongRecord {
    /// No other fault of the framework or of its applications has three operands.
    pub fn of(fault: &Fault) -> Option<Self> {
        let &[offset, file, longest] = fault.operands() else { return None };
        Some(OverlongRecord { offset: offset as usize, file: file as usize, longest })
    }

    pub fn complaint(&self) -> String {
        longer_than(self.longest)
    }
}

fn longer_than(longest: impl Display) -> String {
    format!(
        "is longer than the {longest} bytes that the local store has room for; shorten or remove it"
    )
}

/// Part of the input, streamed through the local store: text from one file, the pairs of an earlier
/// pass, or a range of item numbers.
///
/// A [`Str`] from it is valid until the next call that reads on. A job may allocate local store,
/// which is freed after each chunk, and use the DMA tags from 8 up.
pub struct Chunk<'a, S: Spe> {
    pub(super) reader: Reader<'a, S>,
    task: Record<'a, S, Task>,
    /// Its start, its end, its file and that file's start.
    entry: [Scalar<'a, S>; 4],
}

#[inlined]
impl<'a, S: Spe> Chunk<'a, S> {
    pub(super) async fn open(
        mut reader: Reader<'a, S>,
        task: Record<'a, S, Task>,
        entry: Vector<'a, S>,
    ) -> Self {
        let entry @ [start, end, file, _] = words(entry);
        reader.open(start, file.eq(NO_FILE).select(start, end)).await;
        Chunk { reader, task, entry }
    }

    /// The processor.
    pub fn spe(&self) -> &'a S {
        self.reader.spe
    }

    /// Whether the run asks for SIMD user functions. The string library follows this by itself.
    pub fn is_simd(&self) -> bool {
        self.reader.plan.simd
    }

    /// Whether the run asks for large transfers. The chunk's own follow this by themselves.
    pub fn is_coalesced(&self) -> bool {
        self.reader.plan.coalesced
    }

    /// The number of the file.
    pub fn file(&self) -> Scalar<'a, S> {
        self.entry[2]
    }

    /// The offset of the next byte in the file.
    pub fn offset(&self) -> Scalar<'a, S> {
        self.reader.position() - self.entry[3]
    }

    /// The chunk's share of [`Input::items`](crate::mars::Input::items).
    pub fn items(&self) -> std::ops::Range<Scalar<'a, S>> {
        self.entry[0]..self.entry[1]
    }

    /// The effective address of the input's table, a multiple of 128.
    pub fn table_address(&self) -> Scalar<'a, S> {
        self.task.get(Task::TABLE)
    }

    /// Loads the table's first `most_bytes` into newly allocated, aligned local store.
    pub async fn table(&self, most_bytes: u32) -> Str<'a, S> {
        let at = padded(self.spe(), "table", most_bytes);
        let len = self.task.get(Task::TABLE_BYTES).min(most_bytes);
        transfer(opcode::GET, at, self.table_address(), len.round_up(16)).await;
        self.bytes_at(at, len)
    }

    /// A string of bytes that the job has put in the local store itself.
    pub fn bytes_at(&self, at: Scalar<'a, S>, len: impl Operand<'a, S>) -> Str<'a, S> {
        Str { at, len: len.load(self.spe()), simd: self.is_simd() }
    }

    fn window(&self) -> Str<'a, S> {
        self.bytes_at(self.reader.at, self.reader.end - self.reader.at)
    }

    fn check_length(&self, bytes: Scalar<'a, S>) {
        let (spe, longest) = (self.spe(), self.spe().scalar(self.reader.plan.longest_token()));
        if spe.unlikely(bytes.gt(longest)) {
            let message = format!("the record at byte {{}} of file {{}} {}", longer_than("{}"));
            spe.fail_with(&message, &[self.offset(), self.file(), longest]);
        }
    }

    /// Brings more text into the window, if there is any.
    async fn read_on(&mut self) -> bool {
        let more = self.spe().likely(self.reader.has_more());
        if more {
            self.check_length(self.reader.end - self.reader.at);
            self.reader.refill(self.spe().scalar(TEXT_RECORD_BYTES)).await;
        }
        more
    }

    /// The next `count` bytes, or fewer at the chunk's end. They stay unread.
    pub async fn peek(&mut self, count: u32) -> Str<'a, S> {
        while self.spe().unlikely(self.window().len.lt(count)) && self.read_on().await {}
        self.window().take(count)
    }

    /// Passes over bytes that were just peeked at or found.
    pub fn advance(&mut self, count: impl Operand<'a, S>) {
        self.reader.at = (self.reader.at + count).min(self.reader.end);
    }

    /// Goes to the next byte in `set`, however far, and gives it. It stays unread.
    pub async fn skip_to(&mut self, set: Bytes) -> Option<Scalar<'a, S>> {
        loop {
            self.reader.at = set.scan(self.reader.at, self.reader.end, self.is_simd());
            if self.spe().likely(self.reader.at.lt(self.reader.end)) {
                return Some(self.reader.at.load_byte(0));
            }
            if !self.read_on().await {
                return None;
            }
        }
    }

    /// Reads up to the next byte in `set`, or the chunk's end. More than 64,000 bytes are a fault.
    pub async fn take_until(&mut self, set: Bytes) -> Str<'a, S> {
        loop {
            let stop = set.scan(self.reader.at, self.reader.end, self.is_simd());
            if self.spe().likely(stop.lt(self.reader.end)) || !self.read_on().await {
                let taken = self.bytes_at(self.reader.at, stop - self.reader.at);
                self.check_length(taken.len);
                self.reader.at = stop;
                return taken;
            }
        }
    }

    /// The next unbroken run of bytes in `set`, such as a word. It includes the loop's branch.
    pub async fn next_run(&mut self, set: Bytes) -> Option<Str<'a, S>> {
        if let Some(run) = self.spe().uncharged().and_then(|store| self.near_run(store, set)) {
            return Some(run);
        }
        let each_run = self.spe().hinted_loop();
        self.skip_to(set).await?;
        let run = self.take_until(!set).await;
        each_run.repeat();
        Some(run)
    }

    /// On the tuned path, one look at sixteen bytes finds both ends of most runs.
    fn near_run(&mut self, store: Uncharged, set: Bytes) -> Option<Str<'a, S>> {
        let members = set.members_on_host(store, store.word(self.reader.at));
        let (start, end) =
            (members.trailing_zeros(), (members | members.wrapping_sub(1)).trailing_ones());
        if end >= 16 || store.word(self.reader.at) + end >= store.word(self.reader.end) {
            return None;
        }
        let run = self.bytes_at(self.reader.at + start, end - start);
        self.reader.at += end;
        Some(run)
    }

    /// Goes to the next occurrence of `needle`, if there is one. It stays unread.
    pub async fn find(&mut self, needle: Str<'a, S>) -> bool {
        loop {
            let window = self.window();
            let index = window.find(needle);
            if self.spe().unlikely(index.lt(window.len)) {
                self.reader.at += index;
                return true;
            }
            // An occurrence may begin in the last few bytes.
            self.reader.at = self.reader.end - (needle.len - 1).min(window.len);
            if !self.read_on().await {
                return false;
            }
        }
    }

    /// In a second pass, the next key and value of the first. It includes the loop's branch.
    pub async fn next_pair(&mut self) -> Option<(Str<'a, S>, Str<'a, S>)> {
        let each_pair = self.spe().hinted_loop();
        let pair = self.reader.pair().await?;
        self.reader.at = pair.end;
        each_pair.repeat();
        Some((pair.key(self.is_simd()), pair.value(self.is_simd())))
    }
}
