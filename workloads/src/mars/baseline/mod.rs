//! The baseline, in the style of Phoenix: host threads take pieces of the input, combine values in
//! hash tables of their own, and the tables are merged. There is no count pass and no sort.

mod dense;
mod links;
pub(super) mod logs;
mod words;

use super::answer::{Found, Pairs};
use super::command::Application;
use super::problem::{Data, Problem};
use crate::threads::in_parallel;
use rustc_hash::FxHashMap;
use std::hash::Hash;

const PIECE_BYTES: usize = 256 * 1024;

type Counts<K> = FxHashMap<K, u32>;

/// Gives the pairs that the pipeline would.
pub(super) fn solve(problem: &Problem) -> Found {
    let corpus = match &problem.data {
        Data::Text(corpus) => corpus,
        Data::Documents(documents) => return Found::Matrix(dense::similarity(documents)),
        Data::Factors { left, right, .. } => {
            return Found::Matrix(dense::product(left, right));
        }
    };
    let (files, mut pairs) = (&corpus.input.files[..], Pairs::default());
    let lines = || pieces(files, |byte| b"\n\r".contains(&byte));
    match problem.application {
        Application::StringMatch => find(&lines(), &corpus.input.table, &mut pairs),
        Application::InvertedIndex => links::index(files, &corpus.xml_flags(), &mut pairs),
        Application::PageViewCount => {
            let mut views = Counts::default();
            for ((_, url), requests) in count_requests(&lines(), true) {
                *views.entry(url).or_default() += if url.is_empty() { requests } else { 1 };
            }
            views.iter().for_each(|(url, count)| pairs.push(url, &count.to_be_bytes()));
        }
        Application::PageViewRank => {
            let counts = count_requests(&lines(), false).into_iter();
            let mut ranked: Vec<_> = counts.map(|((_, url), count)| (!count, url)).collect();
            ranked.sort_unstable();
            for (rank, url) in ranked {
                pairs.push(&[&rank.to_be_bytes(), url].concat(), &(!rank).to_be_bytes());
            }
        }
        _ => {
            let pieces = pieces(files, |byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
            words::count(&pieces, problem.unicode, &mut pairs);
        }
    }
    Found::Pairs(pairs)
}

struct Piece<'t> {
    file: usize,
    offset: usize,
    text: &'t [u8],
}

/// Cuts the files after bytes that `may_end` a piece.
fn pieces(files: &[Vec<u8>], may_end: impl Fn(u8) -> bool) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    for (file, text) in files.iter().enumerate() {
        let mut offset = 0;
        while offset < text.len() {
            let last = (offset + PIECE_BYTES..text.len()).find(|at| may_end(text[*at]));
            let end = last.map_or(text.len(), |last| last + 1);
            pieces.push(Piece { file, offset, text: &text[offset..end] });
            offset = end;
        }
    }
    pieces
}

fn merged<K: Eq + Hash>(tables: impl IntoIterator<Item = Counts<K>>) -> Counts<K> {
    let merge = |mut all: Counts<K>, table: Counts<K>| {
        table.into_iter().for_each(|(key, count)| *all.entry(key).or_default() += count);
        all
    };
    tables.into_iter().reduce(merge).unwrap_or_default()
}

fn find(pieces: &[Piece], pattern: &[u8], pairs: &mut Pairs) {
    let finder = memchr::memmem::Finder::new(pattern);
    let found = in_parallel(pieces.len(), |found: &mut Vec<(u32, u32)>, task| {
        let (Piece { file, offset, text }, mut from) = (&pieces[task], 0);
        while let Some(index) = finder.find(&text[from..]) {
            found.push((*file as u32, (offset + from + index) as u32));
            from += index + 1;
        }
    });
    let mut found = found.concat();
    found.sort();
    found.iter().for_each(|(file, offset)| pairs.push(&file.to_be_bytes(), &offset.to_be_bytes()));
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ')
}

/// Counts by client and URL. A line with no URL counts under the empty one.
fn count_requests<'t>(pieces: &[Piece<'t>], by_client: bool) -> Counts<(&'t [u8], &'t [u8])> {
    merged(in_parallel(pieces.len(), |counts: &mut Counts<_>, task| {
        let (text, mut start) = (pieces[task].text, 0);
        for end in memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]) {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            if let Some(url) = logs::url(line) {
                let client = if by_client { logs::client(line) } else { &[] };
                *counts.entry((client, url)).or_default() += 1;
            }
        }
    }))
}
