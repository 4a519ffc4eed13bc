//! Indexing links on the host, by the same rules as on an SPE.

use super::{Counts, in_parallel, merged};
use crate::mars::answer::Pairs;
use crate::mars::apps::{FOREIGN_ELEMENTS, HTML_ONLY_ELEMENTS, TEXT_ELEMENTS};
use memchr::{memchr, memchr_iter, memchr2, memchr2_iter, memmem};
use std::borrow::Cow;

pub(super) fn index(files: &[Vec<u8>], is_xml: &[bool], pairs: &mut Pairs) {
    let tables = in_parallel(files.len(), |counts: &mut Counts<(Cow<[u8]>, u32)>, file| {
        let count = |link| *counts.entry((decoded(link), file as u32)).or_default() += 1;
        Page(&files[file]).links(is_xml[file], count);
    });
    for ((link, file), count) in merged(tables) {
        pairs.push(&link, [file, count].map(u32::to_be_bytes).as_flattened());
    }
}

fn decoded(link: &[u8]) -> Cow<'_, [u8]> {
    if memchr2(b'&', b'\r', link).is_none() {
        return link.into();
    }
    let lines = String::from_utf8_lossy(link).replace("\r\n", "\n").replace('\r', "\n");
    htmlize::unescape_attribute(lines).into_owned().into_bytes().into()
}

fn ends_name(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"/>".contains(&byte)
}

fn among(name: &[u8], names: &'static str) -> Option<&'static str> {
    names.split(' ').find(|own| name.eq_ignore_ascii_case(own.as_bytes()))
}

/// Whether `text` starts with `opening` and then all of `name`.
fn is_tag(text: &[u8], opening: &[u8], name: &str) -> bool {
    let parts = text.strip_prefix(opening).and_then(|rest| rest.split_at_checked(name.len()));
    parts.is_some_and(|(own, rest)| {
        own.eq_ignore_ascii_case(name.as_bytes())
            && rest.first().is_some_and(|next| ends_name(*next))
    })
}

/// The unread part of a page. Its methods give `None` at the end.
struct Page<'t>(&'t [u8]);

impl<'t> Page<'t> {
    fn take(&mut self, count: Option<usize>) -> Option<&'t [u8]> {
        self.0.split_off(..count?)
    }

    fn take_until(&mut self, ends: impl Fn(u8) -> bool) -> Option<&'t [u8]> {
        self.take(self.0.iter().position(|byte| ends(*byte)))
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.first().copied()
    }

    fn links(mut self, is_xml: bool, mut found: impl FnMut(&'t [u8])) -> Option<()> {
        let mut foreign_depth = 0usize;
        loop {
            self.take(memchr(b'<', self.0).map(|start| start + 1))?;
            let (text, is_foreign) = (self.0, is_xml || foreign_depth > 0);
            let skipped = match text {
                [b'/', first, ..] | [first, ..] if first.is_ascii_alphabetic() => {
                    let is_end = self.0.split_off(..usize::from(text[0] == b'/'))?.len() == 1;
                    let name = self.take_until(ends_name)?;
                    let (link, is_empty) = self.attributes()?;
                    link.into_iter()
                        .filter(|_| !is_end && among(name, "a").is_some())
                        .for_each(&mut found);
                    let is_long = name.len() >= 3;
                    if is_long && among(name, FOREIGN_ELEMENTS).is_some() {
                        foreign_depth = (foreign_depth + usize::from(!is_end && !is_empty))
                            .saturating_sub(is_end.into());
                    } else if is_foreign && among(name, HTML_ONLY_ELEMENTS).is_some() {
                        foreign_depth = 0;
                    }
                    let element =
                        (is_long && !is_end && !is_foreign).then(|| among(name, TEXT_ELEMENTS));
                    element.flatten().map_or(Some(0), |element| self.text_length(element))
                }
                [b'!', b'-', b'-', b'>', ..] | [b'!', b'-', b'-', b'-', b'>', ..] => Some(0),
                [b'!', b'-', b'-', comment @ ..] => {
                    let ends = |at: &usize| {
                        comment[..*at].ends_with(b"--") || comment[..*at].ends_with(b"--!")
                    };
                    memchr_iter(b'>', comment).find(ends).map(|end| end + 3)
                }
                _ if is_foreign
                    && text.get(..8).is_some_and(|own| own.eq_ignore_ascii_case(b"![cdata[")) =>
                {
                    memmem::find(text, b"]]>")
                }
                [b'!' | b'/' | b'?', ..] => memchr(b'>', text),
                _ => Some(0),
            };
            self.take(skipped)?;
        }
    }

    /// How far it is to the end tag of an element that holds text.
    fn text_length(&self, element: &str) -> Option<usize> {
        let (mut is_escaped, mut is_nested) = (false, false);
        memchr2_iter(b'<', b'>', self.0).filter(|_| element != "plaintext").find(|at| {
            let (before, text) = self.0.split_at(*at);
            is_escaped |= element == "script" && text.starts_with(b"<!--");
            is_escaped &= !(text[0] == b'>' && before.ends_with(b"--"));
            is_nested = is_escaped && (is_nested || is_tag(text, b"<", element));
            is_tag(text, b"</", element) && !std::mem::take(&mut is_nested)
        })
    }

    /// Reads to the end of a tag. Gives its first `href`, and whether it ends with `/>`.
    fn attributes(&mut self) -> Option<(Option<&'t [u8]>, bool)> {
        let mut href = None;
        loop {
            match self.peek()? {
                b'>' => return Some((href, false)),
                b'/' if self.0.starts_with(b"/>") => return Some((href, true)),
                b'/' => _ = self.take(Some(1)),
                _ => {
                    let length =
                        self.0[1..].iter().position(|byte| ends_name(*byte) || *byte == b'=');
                    let name = self.take(length.map(|length| length + 1))?;
                    let value = self.value()?;
                    href = href.or(name.eq_ignore_ascii_case(b"href").then_some(value));
                }
            }
        }
    }

    fn value(&mut self) -> Option<&'t [u8]> {
        if self.peek()? != b'=' {
            return Some(&[]);
        }
        self.take(Some(1));
        let quote @ (b'"' | b'\'') = self.peek()? else {
            return self.take_until(|byte| byte.is_ascii_whitespace() || byte == b'>');
        };
        self.take(Some(1));
        let value = self.take(memchr(quote, self.0));
        self.take(Some(1));
        value
    }
}
