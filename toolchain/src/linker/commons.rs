//! Compiled code takes a common variable to have whole quadwords, and overwrites their padding.

use super::SymbolId;
use super::symbols::{COMMON, Program};
use crate::objects::{Home, Symbol};
use cellsim_files::{Error, Result, excerpt};

impl Program<'_> {
    /// Whether a definition starts a quadword, and nothing follows it in the last of so many bytes.
    fn has_whole_quadwords(&self, id: SymbolId, bytes: u32) -> bool {
        let own = self.symbol(id);
        let Some(section) = self.section_of(id).map(|id| self.section(id)) else {
            return own.value.is_multiple_of(16);
        };
        let end = own.value.saturating_add(bytes.next_multiple_of(16));
        let padding = own.value.saturating_add(own.size.max(1)).max(end - 15)..end;
        let intrudes = |other: &Symbol| other.home == own.home && padding.contains(&other.value);
        section.name == COMMON
            || section.alignment >= 16
                && own.value.is_multiple_of(16)
                && end <= section.size
                && !self.objects[id.object].symbols.iter().any(intrudes)
    }

    /// Refuses a definition that replaces a common variable, and lacks its quadwords.
    pub(super) fn check_commons(&self) -> Result<()> {
        for object in &self.objects {
            // A common symbol's value is its alignment.
            let is_padded = |own: &&Symbol| {
                own.home == Home::Common && own.value >= 16 && (1..1 << 31).contains(&own.size)
            };
            for common in object.symbols.iter().filter(is_padded) {
                let winner = self.named(&common.name);
                if let Some(id) = winner.filter(|id| !self.has_whole_quadwords(*id, common.size)) {
                    return Err(Error::input(format!(
                        "{}: `{}` is also defined in {}, whose code takes it to fill {} bytes of \
                         whole quadwords; declare it `extern` there, or put `.balign 16` before and after it here",
                        self.objects[id.object].name,
                        excerpt(&common.name),
                        object.name,
                        common.size.next_multiple_of(16)
                    )));
                }
            }
        }
        Ok(())
    }
}
