//! The order of a program's sections, which is that of GNU ld's default script for the SPU.

use super::symbols::COMMON;
use crate::objects::{Section, is_in_family};

/// A part of the program. Those called "other" take the sections that no rule names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Interrupt,

    Init,
    Text,
    OtherCode,
    Fini,
    Rodata,
    OtherConstants,
    Rodata1,
    Fixup,
    Frames,
    ExceptionTable,
    // Writable data starts here, on a line of its own.
    WritableFrames,
    WritableExceptionTable,
    ThreadData,
    PreinitArray,
    InitArray,
    FiniArray,
    Constructors,
    Destructors,
    JavaClasses,
    RelocatedConstants,
    Data,
    OtherData,
    Data1,
    Bss,
    OtherZeros,
    /// The table of effective addresses, which the PPE's loader fills.
    Toe,
    NotLoaded,
}

/// Where an input section goes.
pub(super) struct Rule<'n> {
    pub part: Part,
    pub output: &'n str,
    /// The order within the output section. Ties keep the order of the inputs.
    pub rank: (u32, &'n str),
}

const EXACT: [(&str, Part); 11] = [
    (".interrupt", Part::Interrupt),
    (".init", Part::Init),
    (".fini", Part::Fini),
    (".rodata1", Part::Rodata1),
    (".fixup", Part::Fixup),
    (".preinit_array", Part::PreinitArray),
    (".jcr", Part::JavaClasses),
    (".data1", Part::Data1),
    (".toe", Part::Toe),
    (".note.spu_name", Part::NotLoaded),
    (".comment", Part::NotLoaded),
];

/// The families of input sections, in order, each with its output section.
const FAMILIES: [(&str, Part, &str); 18] = [
    (".text.unlikely", Part::Text, ".text"),
    (".text.exit", Part::Text, ".text"),
    (".text.startup", Part::Text, ".text"),
    (".text.hot", Part::Text, ".text"),
    (".text.sorted", Part::Text, ".text"),
    (".text", Part::Text, ".text"),
    (".rodata", Part::Rodata, ".rodata"),
    (".eh_frame", Part::Frames, ".eh_frame"),
    (".gcc_except_table", Part::ExceptionTable, ".gcc_except_table"),
    (".tdata", Part::ThreadData, ".tdata"),
    (".init_array", Part::InitArray, ".init_array"),
    (".fini_array", Part::FiniArray, ".fini_array"),
    (".data.rel.ro.local", Part::RelocatedConstants, ".data.rel.ro"),
    (".data.rel.ro", Part::RelocatedConstants, ".data.rel.ro"),
    (".data", Part::Data, ".data"),
    (".bss", Part::Bss, ".bss"),
    (COMMON, Part::Bss, ".bss"),
    ("._ea", Part::NotLoaded, "._ea"),
];

/// The family that an older compiler's name stands for.
fn modern_name(name: &str) -> &str {
    match name.strip_prefix(".gnu.linkonce.").and_then(|rest| rest.split_once('.')) {
        Some(("t", _)) => ".text",
        Some(("r", _)) => ".rodata",
        Some(("d", _)) => ".data",
        Some(("b", _)) => ".bss",
        _ if name == ".stub" => ".text",
        _ if name.starts_with(".text.") && name.ends_with("_unlikely") => ".text.unlikely",
        _ => name,
    }
}

/// The number after the last dot of a name such as `.init_array.00100`.
fn priority(name: &str) -> Option<u32> {
    name.rsplit_once('.')?.1.parse().ok()
}

fn is_start_file(file: &str, stem: &str) -> bool {
    let name = file.rsplit(['/', '\\', '(']).next().unwrap_or(file);
    name.strip_prefix(stem).is_some_and(|rest| rest.len() <= 3 && rest.ends_with(".o"))
}

/// Whether this is GCC's start file, which runs `.ctors` and `.dtors` itself.
pub(super) fn runs_old_lists(file: &str) -> bool {
    is_start_file(file, "crtbegin")
}

/// Whether this is `.ctors` or `.dtors`, which run in the opposite order to the arrays.
pub(super) fn is_old_list(name: &str) -> bool {
    is_in_family(name, ".ctors") || is_in_family(name, ".dtors")
}

fn old_list_rule<'n>(name: &'n str, file: &str, keeps_old_lists: bool) -> Rule<'n> {
    let (part, output) = match (name.starts_with(".ctors"), keeps_old_lists) {
        (true, true) => (Part::Constructors, ".ctors"),
        (false, true) => (Part::Destructors, ".dtors"),
        (true, false) => (Part::InitArray, ".init_array"),
        (false, false) => (Part::FiniArray, ".fini_array"),
    };
    let rank = match priority(name) {
        priority if !keeps_old_lists => {
            (priority.map_or(u32::MAX, |priority| 65535u32.saturating_sub(priority)), "")
        }
        Some(_) => (2, name),
        None if is_start_file(file, "crtbegin") => (0, ""),
        None if is_start_file(file, "crtend") => (3, ""),
        None => (1, ""),
    };
    Rule { part, output, rank }
}

pub(super) fn rule<'n>(section: &'n Section, file: &str, keeps_old_lists: bool) -> Rule<'n> {
    let name = &*section.name;
    let alone = |part| Rule { part, output: name, rank: (0, "") };
    if !section.is_loaded() {
        return alone(Part::NotLoaded);
    }
    if is_old_list(name) {
        return old_list_rule(name, file, keeps_old_lists);
    }
    if let Some((_, part)) = EXACT.iter().find(|(own, _)| *own == name) {
        return alone(*part);
    }
    let modern = modern_name(name);
    let Some(index) = FAMILIES.iter().position(|(family, ..)| is_in_family(modern, family)) else {
        return alone(match () {
            () if section.is_zeros() => Part::OtherZeros,
            () if section.is_writable() => Part::OtherData,
            () if section.is_code() => Part::OtherCode,
            () => Part::OtherConstants,
        });
    };
    let (family, part, output) = FAMILIES[index];
    let rank = match part {
        Part::InitArray | Part::FiniArray => (priority(name).unwrap_or(u32::MAX), ""),
        _ => (index as u32, if family == ".text.sorted" { name } else { "" }),
    };
    let part = match part {
        Part::Frames if section.is_writable() => Part::WritableFrames,
        Part::ExceptionTable if section.is_writable() => Part::WritableExceptionTable,
        part => part,
    };
    Rule { part, output, rank }
}

/// Whether a section counts as used though nothing refers to it.
pub(super) fn is_always_kept(name: &str) -> bool {
    [".interrupt", ".init", ".fini", ".fixup", ".eh_frame", ".jcr"].contains(&name)
        || [".preinit_array", ".init_array", ".fini_array"]
            .iter()
            .any(|own| is_in_family(name, own))
        || is_old_list(name)
}

/// Whether its references say where code is, and are no use of that code.
pub(super) fn only_describes_code(section: &Section) -> bool {
    !section.is_loaded() || section.name == ".eh_frame"
}

/// The symbols at the ends of a section whose name C can spell.
pub(super) fn bounds_of(name: &str) -> Option<[String; 2]> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_plain.then(|| [format!("__start_{name}"), format!("__stop_{name}")])
}
