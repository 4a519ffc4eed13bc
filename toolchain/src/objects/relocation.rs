//! The SPU ABI's relocations: the places in a section that take a symbol's address.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    /// An index into the object's symbols.
    pub symbol: usize,
    pub addend: i32,
}

/// In the order of their numbers in the ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RelocationKind {
    None,
    Quads10,
    Words16,
    High16,
    Low16,
    Address18,
    Address32,
    Relative16,
    Low7,
    Hint,
    IndirectHint,
    Signed10,
    Signed16,
    Relative32,
    Either16,
    Ppu32,
    Ppu64,
    AddPic,
}

/// Each with its name in the ABI.
const KINDS: [(RelocationKind, &str); 18] = {
    use RelocationKind::*;
    [
        (None, "NONE"),
        (Quads10, "ADDR10"),
        (Words16, "ADDR16"),
        (High16, "ADDR16_HI"),
        (Low16, "ADDR16_LO"),
        (Address18, "ADDR18"),
        (Address32, "ADDR32"),
        (Relative16, "REL16"),
        (Low7, "ADDR7"),
        (Hint, "REL9"),
        (IndirectHint, "REL9I"),
        (Signed10, "ADDR10I"),
        (Signed16, "ADDR16I"),
        (Relative32, "REL32"),
        (Either16, "ADDR16X"),
        (Ppu32, "PPU32"),
        (Ppu64, "PPU64"),
        (AddPic, "ADD_PIC"),
    ]
};

impl RelocationKind {
    pub fn numbered(number: u32) -> Option<RelocationKind> {
        KINDS.get(number as usize).map(|(kind, _)| *kind)
    }

    /// The kind that `.reloc` names, as `SPU_ADDR32` or `R_SPU_ADDR32`.
    pub fn named(name: &str) -> Option<RelocationKind> {
        let name = match name {
            "BFD_RELOC_NONE" => "NONE",
            "BFD_RELOC_32" => "ADDR32",
            _ => name.strip_prefix("R_").unwrap_or(name).strip_prefix("SPU_")?,
        };
        KINDS.iter().find(|(_, own)| *own == name).map(|(kind, _)| *kind)
    }

    /// Whether the SPU's linker fills it. The others are marks, or addresses on the PPE.
    pub fn is_filled(self) -> bool {
        !matches!(self, Self::None | Self::Ppu32 | Self::Ppu64 | Self::AddPic)
    }

    /// Whether it holds a distance from its own place.
    pub fn is_relative(self) -> bool {
        matches!(self, Self::Relative16 | Self::Relative32 | Self::Hint | Self::IndirectHint)
    }

    /// `word` with its field set to `value`, if that fits.
    pub fn fill(self, word: u32, value: i32) -> Option<u32> {
        let signed = |bits: u32| -1 << (bits - 1)..=(1 << (bits - 1)) - 1;
        // Addresses wrap round the local store, so a field for one takes either sign.
        let wrapping = |bits: u32| -1 << bits..=(1 << bits) - 1;
        let any = i32::MIN..=i32::MAX;
        let (dropped, bits, place, range) = match self {
            Self::Quads10 => (4, 10, 14, wrapping(10)),
            Self::Words16 | Self::Relative16 => (2, 16, 7, wrapping(16)),
            Self::High16 => (16, 16, 7, any),
            Self::Low16 => (0, 16, 7, any),
            Self::Address18 => (0, 18, 7, wrapping(18)),
            Self::Low7 => (0, 7, 14, any),
            Self::Signed10 => (0, 10, 14, signed(10)),
            Self::Signed16 => (0, 16, 7, signed(16)),
            Self::Either16 => (0, 16, 7, wrapping(16)),
            Self::Address32 | Self::Relative32 => return Some(value as u32),
            Self::Hint | Self::IndirectHint => {
                let (words, top) = (value >> 2, if self == Self::Hint { 23 } else { 14 });
                let field = (words as u32 >> 7 & 3) << top | words as u32 & 127;
                return signed(9).contains(&words).then_some(word & !(3 << top | 127) | field);
            }
            Self::None | Self::Ppu32 | Self::Ppu64 | Self::AddPic => return Some(word),
        };
        let (value, mask) = (value >> dropped, ((1u32 << bits) - 1) << place);
        range.contains(&value).then_some(word & !mask | (value as u32) << place & mask)
    }
}
