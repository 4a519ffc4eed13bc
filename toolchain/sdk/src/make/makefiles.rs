//! Makefiles name the SDK's rules and tools by paths that this machine lacks. `make` is given a
//! temporary copy of such a file, with the same lines, in which those paths lead to ours.

use super::tools::{FIND_INCLUDES, names};
use crate::folders::{unwritable, write};
use cellsim_files::Result;
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 16 << 20;
const RULES: [&str; 3] = ["make.footer", "make.header", "make.env"];
/// This needs no help, and stands before any other way in a makefile that has it.
const USUAL_WAY: &str = "include $(CELL_TOP)/buildutils/make.footer";
const TOOL_FOLDERS: [&str; 6] = [
    "/opt/cell/toolchain/bin/",
    "/opt/cell/sysroot/usr/bin/",
    "/opt/cell/bin/",
    "/opt/ibm/cell-sdk/prototype/bin/",
    "/usr/local/bin/",
    "/usr/bin/",
];

/// Each byte is a character, as old makefiles have comments in many encodings.
fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|about| about.is_file() && about.len() <= MAX_BYTES)?;
    Some(std::fs::read(path).ok()?.into_iter().map(char::from).collect())
}

/// An `include` whose files are first shown to [`found`], once `make` has expanded their names.
fn redirected(line: &str) -> Option<String> {
    let (word, files) = line.trim_start().split_once([' ', '\t'])?;
    let files = files.split('#').next()?.trim();
    let names_rules = RULES.iter().any(|name| files.contains(name));
    let is_include = match word {
        "include" => names_rules || !line.starts_with('\t'),
        "-include" | "sinclude" => names_rules,
        _ => false,
    };
    let is_plain = !files.starts_with(['=', ':', '+', '?']) && !files.ends_with('\\');
    (is_include && is_plain)
        .then(|| format!("{word} $(shell \"$$CELL_TOP/bin/{FIND_INCLUDES}\" {files})\n"))
}

/// Leaves a path that only holds `word`, as `/usr/bin/array` holds `/usr/bin/ar`.
fn replace_word(text: &str, word: &str, new: &str) -> String {
    let in_name = |letter: char| letter.is_alphanumeric() || "_.".contains(letter);
    let (mut changed, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(in_name)
            && !text[end..].starts_with(|next| in_name(next) || "-/".contains(next))
        {
            changed.extend([&text[done..start], new]);
            done = end;
        }
    }
    changed + &text[done..]
}

fn adapt(text: &str) -> String {
    // A makefile that asks for its own name must keep it, unless it would fail.
    let keeps_name = text.contains("MAKEFILE_LIST") && !RULES.iter().any(|own| text.contains(own));
    let redirects = !keeps_name && !text.contains(USUAL_WAY);
    let line = |line: &str| redirected(line).filter(|_| redirects).unwrap_or(line.into());
    let mut text: String = text.split_inclusive('\n').map(line).collect();
    for folder in TOOL_FOLDERS {
        if text.contains(folder) {
            names().for_each(|name| text = replace_word(&text, &format!("{folder}{name}"), &name));
        }
    }
    text.replace(TOOL_FOLDERS[0].trim_end_matches('/'), "$(CELL_TOP)/bin")
}

/// A copy in `scratch`, if the makefile needs a change.
pub(super) fn adapted(path: &Path, scratch: &Path) -> Result<Option<PathBuf>> {
    let Some(text) = read(path) else { return Ok(None) };
    let changed = adapt(&text);
    if changed == text {
        return Ok(None);
    }
    let folder = tempfile::tempdir_in(scratch).map_err(|error| unwritable(scratch, error))?.keep();
    let copy = folder.join(path.file_name().unwrap_or_default());
    write(&copy, changed.chars().map(|byte| byte as u8).collect::<Vec<_>>())?;
    Ok(Some(copy))
}

/// What `make` should read for a file that a makefile includes.
pub(super) fn found(file: &str, sdk: &Path, scratch: &Path) -> Result<PathBuf> {
    let path = Path::new(file);
    // A copy of IBM's rules would call IBM's compilers, so it too is replaced.
    let is_replaced = || read(path).is_none_or(|text| text.contains("PPU32_COMPILER"));
    match RULES.iter().find(|name| path.ends_with(name)) {
        Some(name) if is_replaced() => Ok(sdk.join("buildutils").join(name)),
        _ => Ok(adapted(path, scratch)?.unwrap_or(path.into())),
    }
}

#[test]
fn only_a_tools_whole_path_is_replaced() {
    let kept = "\tcp array /usr/local/bin/array; /home/me/usr/bin/ar\n";
    assert_eq!(adapt(kept), kept);
    assert_eq!(
        adapt("A=/opt/cell/sysroot/usr/bin/embedspu\n\t@/usr/bin/ar r"),
        "A=embedspu\n\t@ar r"
    );
}
