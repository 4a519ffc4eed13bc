//! Reads a relocatable object, and checks every index in it so that the linker need not.

use super::{Binding, Home, Object, Relocation, RelocationKind, Section, Symbol};
use crate::MAX_IMAGE_BYTES;
use cellsim_files::{Error, Result};
use object::BigEndian;
use object::elf::{self, FileHeader32, SectionHeader32, Sym32};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use std::borrow::Cow;

const MAX_NAME_BYTES: usize = 16 << 10;

/// What is wrong with a file.
struct Damage(String);

impl<T: std::fmt::Display> From<T> for Damage {
    fn from(why: T) -> Damage {
        Damage(why.to_string())
    }
}

type Checked<T> = std::result::Result<T, Damage>;

impl<'a> Object<'a> {
    pub fn read(name: String, bytes: &'a [u8]) -> Result<Object<'a>> {
        let header = FileHeader32::<BigEndian>::parse(bytes)
            .ok()
            .filter(|header| header.endian().is_ok() && header.e_machine(BigEndian) == elf::EM_SPU);
        let why = match header {
            None => "is not an object file or an archive for the SPU; build it with `cellsim cc --spu -c`".into(),
            Some(header) if header.e_type(BigEndian) != elf::ET_REL => {
                "is linked already; link the objects that it was made from".into()
            }
            Some(header) => match parse(header, bytes) {
                Ok(object) => return Ok(Object { name, ..object }),
                Err(Damage(why)) => format!("is damaged ({why}); build it again"),
            },
        };
        Err(Error::input(format!("{name}: {why}")))
    }
}

fn name(bytes: &[u8]) -> Checked<Cow<'_, str>> {
    match bytes.len() <= MAX_NAME_BYTES {
        true => Ok(String::from_utf8_lossy(bytes)),
        false => Err("a name is longer than the limit of 16 KiB".into()),
    }
}

fn alignment(value: u32) -> Checked<u32> {
    match value.max(1) {
        value if value.is_power_of_two() && value <= MAX_IMAGE_BYTES => Ok(value),
        _ => Err(format!("{value} is no alignment").into()),
    }
}

fn parse<'a>(header: &'a FileHeader32<BigEndian>, bytes: &'a [u8]) -> Checked<Object<'a>> {
    let table = header.sections(BigEndian, bytes)?;
    let stored = table.iter().filter(|header| header.sh_type(BigEndian) != elf::SHT_NOBITS);
    if stored.map(|header| u64::from(header.sh_size(BigEndian))).sum::<u64>() > bytes.len() as u64 {
        return Err("its sections are larger than it is".into());
    }
    let mut object = Object::default();
    for header in table.iter() {
        let name = name(table.section_name(BigEndian, header)?)?;
        object.sections.push(Section { name, ..section(header, bytes)? });
    }
    let symbols = table.symbols(BigEndian, bytes, elf::SHT_SYMTAB)?;
    for entry in symbols.iter() {
        let name = name(symbols.symbol_name(BigEndian, entry)?)?;
        object.symbols.push(Symbol { name, ..symbol(entry, table.len())? });
    }
    for header in table.iter() {
        let info = header.sh_info(BigEndian) as usize;
        if let Some((entries, _)) = header.rela(BigEndian, bytes)? {
            let section = object.sections.get_mut(info).ok_or("relocations have no section")?;
            for entry in entries {
                let relocation = Relocation {
                    offset: entry.r_offset.get(BigEndian),
                    kind: RelocationKind::numbered(entry.r_type(BigEndian))
                        .ok_or("a relocation is of no known type")?,
                    symbol: entry.r_sym(BigEndian) as usize,
                    addend: entry.r_addend.get(BigEndian),
                };
                let is_inside = u64::from(relocation.offset) + 4 <= section.bytes.len() as u64;
                if relocation.symbol >= symbols.len() || relocation.kind.is_filled() && !is_inside {
                    return Err("a relocation has no symbol or no place".into());
                }
                section.relocations.push(relocation);
            }
        } else if let Some((elf::GRP_COMDAT, members)) = header.group(BigEndian, bytes)? {
            let signature = object.symbols.get(info).ok_or("a group has no name")?;
            let group = match signature.home {
                Home::Section(index) if signature.name.is_empty() => {
                    object.sections[index].name.clone()
                }
                _ => signature.name.clone(),
            };
            for member in members {
                let member = object.sections.get_mut(member.get(BigEndian) as usize);
                member.ok_or("a group lacks a section")?.group = Some(group.clone());
            }
        } else if header.sh_type(BigEndian) == elf::SHT_REL {
            return Err("its relocations have no addends".into());
        }
    }
    Ok(object)
}

fn section<'a>(header: &SectionHeader32<BigEndian>, bytes: &'a [u8]) -> Checked<Section<'a>> {
    let kind = header.sh_type(BigEndian);
    if matches!(
        kind,
        elf::SHT_NULL | elf::SHT_SYMTAB | elf::SHT_STRTAB | elf::SHT_RELA | elf::SHT_GROUP
    ) {
        return Ok(Section::default());
    }
    Ok(Section {
        kind,
        flags: header.sh_flags(BigEndian),
        alignment: alignment(header.sh_addralign(BigEndian))?,
        entry_size: header.sh_entsize(BigEndian),
        size: header.sh_size(BigEndian),
        bytes: header.data(BigEndian, bytes)?.into(),
        ..Section::default()
    })
}

fn symbol(entry: &Sym32<BigEndian>, sections: usize) -> Checked<Symbol<'static>> {
    let binding = match entry.st_bind() {
        elf::STB_LOCAL => Binding::Local,
        elf::STB_GLOBAL => Binding::Global,
        _ => Binding::Weak,
    };
    let home = match entry.st_shndx(BigEndian) {
        elf::SHN_UNDEF if binding != Binding::Local => Home::Undefined,
        elf::SHN_COMMON if binding != Binding::Local => Home::Common,
        elf::SHN_UNDEF | elf::SHN_ABS => Home::Absolute,
        index if usize::from(index) < sections => Home::Section(index.into()),
        _ => return Err("a symbol has no section".into()),
    };
    let value = entry.st_value(BigEndian);
    Ok(Symbol {
        name: "".into(),
        home,
        value: if home == Home::Common { alignment(value)? } else { value },
        size: entry.st_size(BigEndian),
        binding,
        kind: entry.st_type(),
        visibility: entry.st_visibility(),
    })
}
