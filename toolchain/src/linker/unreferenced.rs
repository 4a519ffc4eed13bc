//! Drops the sections that nothing leads to.

use super::symbols::Program;
use super::{LinkOptions, SectionId, SymbolId, script};
use object::elf;
use rustc_hash::FxHashMap;

impl Program<'_> {
    pub fn drop_unreferenced(&mut self, options: &LinkOptions) {
        if self.named(&options.entry).is_none() {
            return;
        }
        let mut pending: Vec<SectionId> =
            options.roots().filter_map(|name| self.section_of(self.named(name)?)).collect();
        let mut groups = FxHashMap::<&str, Vec<SectionId>>::default();
        for id in self.kept_sections().filter(|id| self.section(*id).is_loaded()) {
            let section = self.section(id);
            let is_bounded = script::bounds_of(&section.name)
                .is_some_and(|names| names.iter().any(|name| self.is_mentioned(name)));
            if script::is_always_kept(&section.name)
                || section.flags & elf::SHF_GNU_RETAIN != 0
                || section.kind == elf::SHT_NOTE
                || is_bounded
            {
                pending.push(id);
            }
            section.group.iter().for_each(|name| groups.entry(name).or_default().push(id));
        }
        let mut reached: Vec<_> = self.kept.iter().map(|own| vec![false; own.len()]).collect();
        while let Some(id) = pending.pop() {
            let section = self.section(id);
            if !self.is_kept(id)
                || std::mem::replace(&mut reached[id.object][id.section], true)
                || script::only_describes_code(section)
            {
                continue;
            }
            pending.extend(section.relocations.iter().filter_map(|relocation| {
                let symbol = SymbolId { object: id.object, symbol: relocation.symbol };
                self.section_of(self.definition(symbol)?)
            }));
            pending.extend(section.group.iter().filter_map(|own| groups.remove(&**own)).flatten());
        }
        for ((object, kept), reached) in self.objects.iter().zip(&mut self.kept).zip(reached) {
            // An object's debugging information stays if anything of the object does.
            let is_used = reached.contains(&true);
            for ((section, kept), reached) in object.sections.iter().zip(kept).zip(reached) {
                *kept &= reached || is_used && !section.is_loaded();
            }
        }
    }
}
