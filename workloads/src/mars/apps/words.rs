//! Word count.

use crate::mars::{Buffer, Bytes, Chunk, Cut, Emitter, MapReduce, Str};
use cellsim_core::program::*;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

const NOT_ASCII: Bytes = Bytes::within(&[(0x80, 0xff)]);
const MAYBE_LETTERS: Bytes = Bytes::within(&[(b'A', b'Z'), (b'a', b'z'), (0x80, 0xff)]);

/// The letter table has this many entries: a first code point, and what folding adds to those
/// from there on.
const ENTRIES: u32 = 4096;
const ENTRY_BYTES: u32 = 8;
const NOT_A_LETTER: u32 = 1 << 31;
const A_MARK: u32 = 1 << 30;

/// A combining mark or a joiner, which goes on with a word but starts none (UAX #29, rule WB4).
pub(in crate::mars) fn is_mark(character: char) -> bool {
    character.general_category_group() == GeneralCategoryGroup::Mark
        || matches!(character, '\u{200c}' | '\u{200d}')
}

/// A letter (category L) after simple case folding.
pub(in crate::mars) fn folded_letter(letter: char) -> Option<char> {
    fn only(mut letters: impl ExactSizeIterator<Item = char>) -> Option<char> {
        letters.next().filter(|_| letters.len() == 0)
    }
    (letter.general_category_group() == GeneralCategoryGroup::Letter).then(|| {
        // Going through the capital joins σ and ς, but must not join ı and i.
        let capital = only(letter.to_uppercase()).filter(|_| letter != 'ı').unwrap_or(letter);
        only(capital.to_lowercase()).unwrap_or(letter)
    })
}

/// Emits each word with the number 1.
pub(in crate::mars) struct WordCount {
    pub unicode: bool,
}

impl WordCount {
    /// The table that Unicode words need.
    pub fn letter_table() -> Vec<u8> {
        let step = |c: char| {
            let other = if is_mark(c) { A_MARK } else { NOT_A_LETTER };
            folded_letter(c).map_or(other, |to| (to as u32).wrapping_sub(c as u32))
        };
        let mut entries = vec![[0, NOT_A_LETTER]];
        for entry in ('\0'..=char::MAX).map(|c| [c as u32, step(c)]) {
            if entries.last().is_some_and(|last| last[1] != entry[1]) {
                entries.push(entry);
            }
        }
        assert!(entries.len() <= ENTRIES as usize, "the letter table has outgrown its room");
        entries.resize(ENTRIES as usize, [u32::MAX, NOT_A_LETTER]);
        entries.as_flattened().iter().flat_map(|word| word.to_be_bytes()).collect()
    }

    fn word_bytes(&self) -> Bytes {
        if self.unicode { MAYBE_LETTERS } else { Bytes::LETTERS }
    }
}

impl MapReduce for WordCount {
    const COMBINES: bool = true;

    fn cut(&self) -> Cut {
        Cut::After(!self.word_bytes())
    }

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let (spe, mut word) = (chunk.spe(), out.buffer());
        let letters = match self.unicode {
            true => Some(chunk.table(ENTRIES * ENTRY_BYTES).await.address()),
            false => None,
        };
        while let Some(mut run) = chunk.next_run(self.word_bytes()).await {
            // A run with other characters may hold any number of words.
            let table = letters.filter(|_| spe.unlikely(run.position(NOT_ASCII).lt(run.len())));
            loop {
                match table {
                    Some(table) => run = take_unicode_word(run, table, word.clear()),
                    None => _ = word.clear().push_lowercase(run),
                }
                if table.is_none() || spe.likely(!word.text().is_empty()) {
                    out.emit_number(word.text(), 1).await;
                }
                if table.is_none() || spe.likely(run.is_empty()) {
                    break;
                }
            }
        }
    }
}

/// Folds the letters at the start of UTF-8 `text` into `word`. Gives what follows the next character.
#[inline(never)]
fn take_unicode_word<'a, S: Spe>(
    mut text: Str<'a, S>,
    table: Scalar<'a, S>,
    word: &mut Buffer<'a, S>,
) -> Str<'a, S> {
    let _call = table.cpu().call();
    let (spe, each_letter) = (table.cpu(), table.cpu().unhinted_loop());
    loop {
        let lead = text.byte(0);
        let ones = (!(lead << 24)).leading_zeros();
        let mut code = lead & (spe.scalar(0x7f) >> ones);
        for index in spe.range(1, ones, 1).unhinted() {
            code = code << 6 | text.byte(index) & 0x3f;
        }
        text = text.skip(ones.max(1));
        let entry = (0..ENTRIES.ilog2()).rev().fold(table, |entry, level| {
            let probe = entry + (ENTRY_BYTES << level);
            probe.load_word(0).gt(code).select(entry, probe)
        });
        let step = entry.load_word(4);
        let is_mark = step.eq(A_MARK);
        if spe.unlikely(step.eq(NOT_A_LETTER) | is_mark & word.text().is_empty()) {
            return text;
        }
        push_utf8(word, is_mark.select(code, code + step));
        if !each_letter.repeat_if(!text.is_empty()) {
            return text;
        }
    }
}

pub(super) fn push_utf8<'a, S: Spe>(word: &mut Buffer<'a, S>, code: Scalar<'a, S>) {
    let spe = code.cpu();
    let forms = [(0x80, 0, 0), (0x800, 0xc0, 1), (0x1_0000, 0xe0, 2)];
    let fitting = forms.into_iter().find(|(limit, ..)| spe.likely(code.lt(*limit)));
    let (_, lead, following) = fitting.unwrap_or((0, 0xf0, 3));
    word.push_byte(code >> (6 * following) | lead);
    for index in (0..following).rev() {
        word.push_byte(code >> (6 * index) & 0x3f | 0x80);
    }
}
