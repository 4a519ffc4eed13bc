//! What the linker says when it cannot make a program.

use super::layout::{LINE_BYTES, Layout};
use super::output::{Cause, Mistake};
use super::script::Part;
use super::{SectionId, SymbolId};
use crate::objects::{Binding, RelocationKind, Symbol};
use crate::{MAX_IMAGE_BYTES, read_elf};
use cellsim_core::LsAddr;
use cellsim_core::exec::Image;
use cellsim_files::{Error, Result, excerpt};
use object::elf;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::fmt::Write;

const MAX_MESSAGES: usize = 20;
/// How many of the largest functions and variables the map names.
const LARGEST: usize = 8;

fn is_named(symbol: &Symbol) -> bool {
    !symbol.name.is_empty() && !symbol.name.starts_with(".L")
}

impl Layout<'_> {
    /// Refuses a program that does not fit, with a map of the local store.
    pub fn check_size(&self) -> std::result::Result<(), String> {
        let room = self.options.local_store_bytes.min(MAX_IMAGE_BYTES);
        if self.end <= u64::from(room).next_multiple_of(LINE_BYTES) {
            return Ok(());
        }
        let mut map = format!(
            "the program needs {} bytes, but the local store has {room}; shrink its buffers, or \
             keep large data in main memory and fetch it in pieces by DMA\nThe local store would hold:",
            self.end
        );
        let loaded =
            || self.outputs.iter().filter(|own| own.part != Part::NotLoaded && own.end > own.start);
        for output in loaded().take(MAX_MESSAGES) {
            let (size, name) = (output.end - output.start, excerpt(&output.name));
            let _ = write!(map, "\n  {:#07x} {size:>8} bytes  {name}", output.start);
        }
        map += "\nThe largest parts are:";
        let members = loaded().flat_map(|output| &output.members);
        let mut members: Vec<_> = members.map(|id| (Reverse(self.size_of(*id)), *id)).collect();
        members.sort();
        let members = members.iter().take(MAX_MESSAGES);
        let mut parts: Vec<_> = members.flat_map(|(_, id)| self.parts_of(*id)).collect();
        parts.sort_by_key(|(size, ..)| Reverse(*size));
        for (size, name, file) in parts.iter().take(LARGEST).filter(|(size, ..)| *size > 0) {
            let _ = write!(map, "\n          {size:>8} bytes  {} in {file}", excerpt(name));
        }
        Err(map)
    }

    fn symbols_in(&self, id: SectionId) -> impl Iterator<Item = &Symbol<'_>> {
        let symbols = self.program.objects[id.object].symbols.iter();
        symbols.filter(move |own| {
            own.home == crate::objects::Home::Section(id.section) && is_named(own)
        })
    }

    /// A section cut at its labels: the size, the name and the file of each part.
    fn parts_of(&self, id: SectionId) -> Vec<(u32, &str, &str)> {
        let (section, file) = (self.program.section(id), &*self.program.objects[id.object].name);
        let mut starts: Vec<_> = self.symbols_in(id).map(|own| (own.value, &*own.name)).collect();
        starts.sort();
        starts.insert(0, (0, &section.name));
        let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([section.size]);
        starts.iter().zip(ends).map(|(own, end)| (end.saturating_sub(own.0), own.1, file)).collect()
    }

    /// The source line of a place, or else its file and function.
    fn describe(&self, id: SectionId, offset: u32, image: &Image) -> String {
        let address = self.address_in(id, offset).map(LsAddr);
        let line = image.lines.iter().find(|line| Some(line.address) == address);
        if let Some(line) = line.filter(|_| self.program.section(id).is_code()) {
            return line.place.clone();
        }
        let before = self.symbols_in(id).filter(|symbol| symbol.value <= offset);
        let holder = before.max_by_key(|own| (own.kind != elf::STT_NOTYPE, own.value));
        let holder = holder.map_or(&self.program.section(id).name, |symbol| &symbol.name);
        format!("{}, in `{}`", self.program.objects[id.object].name, excerpt(holder))
    }

    fn describe_definition(&self, id: SymbolId, image: &Image) -> String {
        match self.program.section_of(id).filter(|own| self.program.section(*own).is_code()) {
            Some(section) if !image.lines.is_empty() => {
                self.describe(section, self.program.symbol(id).value, image)
            }
            _ => self.program.objects[id.object].name.clone(),
        }
    }

    fn remedy_for_undefined(&self, name: &str) -> String {
        let hides = |own: &Symbol| {
            own.binding == Binding::Local && own.name == name && own.kind != elf::STT_FILE
        };
        if let Some(object) = self.program.objects.iter().find(|own| own.symbols.iter().any(hides))
        {
            return format!(
                "{} has it, but keeps it to itself; remove `static` there, or add `.global`",
                object.name
            );
        }
        let mangled = format!("_Z{}{name}", name.len());
        let unmangled = |known: &str| name.starts_with(&format!("_Z{}{known}", known.len()));
        if self.program.defined_names().any(|own| own.starts_with(&mangled) || unmangled(own)) {
            return "C and C++ name it differently; declare it `extern \"C\"`".into();
        }
        let is_close = |known: &&str| known.len().abs_diff(name.len()) < 3 && name.len() < 64;
        let mut known: Vec<_> = self.program.defined_names().filter(is_close).collect();
        known.sort_unstable();
        let usual = "define it, or add the file or library that does";
        match cellsim_core::config::nearest(name, known) {
            Some(near)
                if name != "main"
                    && strsim::damerau_levenshtein(name, near) <= name.len().div_ceil(4) =>
            {
                format!("did you mean `{near}`? If not, {usual}")
            }
            _ => usual.into(),
        }
    }

    fn explain(&self, mistake: &Mistake, image: &Image) -> String {
        let Mistake { section, relocation, cause } = mistake;
        let id = SymbolId { object: section.object, symbol: relocation.symbol };
        let name = match self.program.section_of(id) {
            Some(home) if self.program.symbol(id).name.is_empty() => {
                &self.program.section(home).name
            }
            _ => &self.program.symbol(id).name,
        };
        let is_hint =
            matches!(relocation.kind, RelocationKind::Hint | RelocationKind::IndirectHint);
        let why = match cause {
            Cause::Undefined => format!("is not defined; {}", self.remedy_for_undefined(name)),
            Cause::Dropped => {
                "is in a section that was dropped for another file's copy; use a global symbol"
                    .into()
            }
            Cause::DoesNotFit(distance) if is_hint => {
                format!("is {distance} bytes away, and a hint reaches -1024 to 1020; move the hint")
            }
            Cause::DoesNotFit(value) => format!(
                "gives {value:#x}, which this instruction cannot hold; load it into a register \
                 with `ila`, or with `ilhu` and `iohl`"
            ),
        };
        format!("{}: `{}` {why}", self.describe(*section, relocation.offset, image), excerpt(name))
    }

    /// `file` is the program as far as it could be made, whose line table names the places.
    pub(super) fn refuse_mistakes(&self, mistakes: &[Mistake], file: &[u8]) -> Result<()> {
        if mistakes.is_empty() && self.program.duplicates.is_empty() {
            return Ok(());
        }
        let image = read_elf("", file).unwrap_or_default();
        let duplicates = self.program.duplicates.iter().map(|[first, second]| {
            format!(
                "{}: `{}` is also defined in {}; keep one definition, or make them `static`",
                self.describe_definition(*second, &image),
                excerpt(&self.program.symbol(*second).name),
                self.describe_definition(*first, &image)
            )
        });
        // A missing name is reported once, at its first use.
        let mut seen = FxHashSet::default();
        let distinct: Vec<_> = mistakes
            .iter()
            .filter(|Mistake { section, relocation, cause }| {
                let symbol = &self.program.objects[section.object].symbols[relocation.symbol];
                *cause != Cause::Undefined || seen.insert(&symbol.name)
            })
            .collect();
        let explained = distinct.iter().map(|mistake| self.explain(mistake, &image));
        let mut messages: Vec<_> = duplicates.chain(explained).take(MAX_MESSAGES).collect();
        let others = self.program.duplicates.len() + distinct.len() - messages.len();
        messages.extend((others > 0).then(|| format!("and {others} more")));
        // Whoever prints an error says "error:" first.
        Err(Error::input(messages.join("\nerror: ")))
    }
}
