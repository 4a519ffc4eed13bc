//! Cutting the input into chunks.

use super::{Span, allocate};
use crate::mars::Cut;
use crate::mars::task::NO_FILE;
use cellsim_core::program::*;

/// A speed is measured on this fraction of the input, within the bounds below for text.
const SAMPLE_DIVISOR: u32 = 256;
const SAMPLE_BYTES: Span = 16_384..131_072;

/// What a map stage reads.
pub(super) enum Source<'s> {
    /// Files that follow one another in memory.
    Files(&'s [Span], Cut),
    Items(u32),
    /// The parts of an earlier pass's result, which cannot be cut further.
    Pairs(&'s [Span]),
}

impl Source<'_> {
    /// The memory that holds it.
    pub fn memory(&self) -> Span {
        let (Source::Files(spans, _) | Source::Pairs(spans)) = self else { return 0..0 };
        let (starts, ends) =
            (spans.iter().map(|span| span.start), spans.iter().map(|span| span.end));
        starts.min().unwrap_or(0)..ends.max().unwrap_or(0)
    }

    fn extent(&self) -> Span {
        if let Source::Items(count) = self { 0..*count } else { self.memory() }
    }
}

/// Writes lists of chunks. An entry is a start, an end, a file's number and that file's start.
pub(super) struct Splitter<'a, P: Ppe> {
    ppe: &'a P,
    entries: u32,
    next: u32,
}

impl<'a, P: Ppe> Splitter<'a, P> {
    pub fn new(ppe: &'a P, most_chunks: usize) -> Self {
        let entries = allocate(ppe, "chunks", 16 * most_chunks);
        Splitter { ppe, entries, next: entries }
    }

    fn push(&mut self, entry: [u32; 4]) {
        let words = Array::<P, u32>::new(self.ppe.scalar(self.next));
        (0..).zip(entry).for_each(|(index, word)| words.set(index, self.ppe.scalar(word)));
        self.next += 16;
    }

    /// Lists the chunks of `part`, and gives the list's place.
    fn list(&mut self, source: &Source, part: Span) -> Span {
        let start = self.next;
        match source {
            _ if part.is_empty() => {}
            Source::Files(files, _) => {
                let first = files.partition_point(|file| file.end <= part.start);
                let touched = (first..).zip(&files[first..]);
                for (number, file) in touched.take_while(|(_, file)| file.start < part.end) {
                    let (start, end) = (file.start.max(part.start), file.end.min(part.end));
                    self.push([start, end, number as u32, file.start]);
                }
            }
            Source::Items(_) => self.push([part.start, part.end, NO_FILE, 0]),
            Source::Pairs(_) => self.push([part.start, part.end, 0, part.start]),
        }
        start..self.next
    }

    /// A place near `wanted` where the job allows a cut.
    fn boundary(&self, source: &Source, wanted: u32) -> u32 {
        let Source::Files(files, cut) = source else { return wanted };
        match (files.get(files.partition_point(|file| file.end <= wanted)), cut) {
            (Some(file), _) if file.start == wanted => wanted,
            (Some(file), Cut::BetweenFiles) if wanted - file.start < file.end - wanted => {
                file.start
            }
            (Some(file), Cut::BetweenFiles) => file.end,
            (Some(file), Cut::After(set)) => {
                let (from, last) = (self.ppe.scalar(wanted - 1), self.ppe.scalar(file.end - 1));
                self.ppe.reveal(set.scan(from, last, false)) + 1
            }
            (None, _) => wanted,
        }
    }

    /// A list for each task. With a share for the PPE, its list comes after those of `tasks`.
    pub fn split(&mut self, source: &Source, tasks: usize, ppe_share: Option<f64>) -> Vec<Span> {
        self.next = self.entries;
        if let Source::Pairs(parts) = source {
            return parts.iter().map(|part| self.list(source, part.clone())).collect();
        }
        let whole = source.extent();
        // Rounding down keeps the slower processor from ending last.
        let shared = whole.len() - (whole.len() as f64 * ppe_share.unwrap_or(0.0)) as usize;
        // With few items, empty tasks between the others would leave some groups idle.
        let tasks = tasks.min(shared).max(1);
        let ends = (1..=tasks).map(|task| whole.start + (shared * task / tasks) as u32);
        let mut start = whole.start;
        let lists = ends.chain(ppe_share.map(|_| whole.end)).map(|wanted| {
            let end = if wanted > start { self.boundary(source, wanted) } else { start };
            self.list(source, std::mem::replace(&mut start, end)..end)
        });
        lists.collect()
    }

    /// A list with the start of the input. Its output is dropped, so it may end anywhere.
    pub fn sample(&mut self, source: &Source) -> Span {
        let whole = source.extent();
        let size = (whole.len() as u32).div_ceil(SAMPLE_DIVISOR);
        let size = match source {
            Source::Items(_) => size,
            _ => size.clamp(SAMPLE_BYTES.start, SAMPLE_BYTES.end),
        };
        self.list(source, whole.start..whole.end.min(whole.start + size))
    }
}
