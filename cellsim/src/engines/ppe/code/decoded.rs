//! An instruction, with all that can be known of it before it runs.

use super::hardware::{Core, Cost};
use crate::isa::ppc::{Addressing, Class, Dependencies, Meaning, Special, Word, decode};

#[derive(Clone, Copy)]
pub(super) struct Decoded {
    pub meaning: Meaning,
    pub word: Word,
    pub needs: Dependencies,
    pub addressing: Addressing,
    pub cost: Cost,
    pub class: Class,
    pub has_line: bool,
}

impl Decoded {
    /// With its mnemonic.
    pub fn new(bits: u32, has_line: bool, core: &Core) -> (Decoded, &'static str) {
        let (row, word) = (decode(bits), Word { bits, is_64_bit: core.is_64_bit });
        let class = row.map_or(Class::Integer, |row| row.class(word));
        let decoded = Decoded {
            meaning: row.map_or(Meaning::Special(Special::Illegal), |row| row.meaning),
            word,
            needs: row.map_or(Dependencies::NONE, |row| row.dependencies(word)),
            addressing: row.map(|row| row.addressing(word)).unwrap_or_default(),
            cost: Cost::of(class, &core.config),
            class,
            has_line,
        };
        (decoded, row.map_or("", |row| row.mnemonic))
    }
}
