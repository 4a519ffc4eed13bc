//! Indexing links on the host.

use super::{Counts, in_parallel, is_space, merged};
use crate::mars::answer::Pairs;
use memchr::{memchr, memchr_iter, memmem};

pub(super) fn index(files: &[Vec<u8>], threads: usize, pairs: &mut Pairs) {
    let tables = in_parallel(files.len(), threads, |counts: &mut Counts<(&[u8], u32)>, file| {
        Page(&files[file]).links(|link| *counts.entry((link, file as u32)).or_default() += 1);
    });
    for ((link, file), count) in merged(tables) {
        pairs.push(link, [file, count].map(u32::to_be_bytes).as_flattened());
    }
}

/// The unread part of a page.
struct Page<'t>(&'t [u8]);

impl<'t> Page<'t> {
    fn take(&mut self, count: Option<usize>) -> &'t [u8] {
        self.0.split_off(..count.unwrap_or(usize::MAX).min(self.0.len())).unwrap_or_default()
    }

    fn take_until(&mut self, ends: impl Fn(u8) -> bool) -> &'t [u8] {
        self.take(self.0.iter().position(|byte| ends(*byte)))
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.take_until(|byte| !is_space(byte));
        self.0.first().copied()
    }

    fn links(mut self, mut found: impl FnMut(&'t [u8])) {
        while let Some(start) = memchr(b'<', self.0) {
            self.take(Some(start + 1));
            if self.0.starts_with(b"!--") {
                self.take(memmem::find(self.0, b"-->"));
            } else if self.0.first().is_some_and(u8::is_ascii_alphabetic) {
                let name = self.take_until(|byte| is_space(byte) || b"/>".contains(&byte));
                let link = self.first_href();
                link.into_iter().filter(|_| name.eq_ignore_ascii_case(b"a")).for_each(&mut found);
                if name.eq_ignore_ascii_case(b"script") || name.eq_ignore_ascii_case(b"style") {
                    let closes = |at: &usize| match &self.0[at + 1..] {
                        [b'/', rest @ ..] => {
                            rest.get(..name.len()).is_some_and(|end| end.eq_ignore_ascii_case(name))
                        }
                        _ => false,
                    };
                    self.take(memchr_iter(b'<', self.0).find(closes));
                }
            }
        }
    }

    /// Reads the attributes of a start tag.
    fn first_href(&mut self) -> Option<&'t [u8]> {
        let mut href = None;
        loop {
            self.take_until(|byte| !is_space(byte) && byte != b'/');
            let Some((_, rest)) = self.0.split_first().filter(|(first, _)| **first != b'>') else {
                return href.flatten();
            };
            let length = rest.iter().position(|byte| is_space(*byte) || b"/=>".contains(byte));
            let name = self.take(length.map(|length| length + 1));
            let value = self.value();
            if name.eq_ignore_ascii_case(b"href") {
                href.get_or_insert(value);
            }
        }
    }

    fn value(&mut self) -> Option<&'t [u8]> {
        self.peek().filter(|byte| *byte == b'=')?;
        self.take(Some(1));
        let quote @ (b'"' | b'\'') = self.peek()? else {
            return Some(self.take_until(|byte| is_space(byte) || byte == b'>'));
        };
        self.take(Some(1));
        let value = self.take(memchr(quote, self.0));
        self.take(Some(1));
        Some(value)
    }
}
