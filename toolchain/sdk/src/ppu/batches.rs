//! Groups musl's thousand sources into some sixty that each include many. Clang takes ten times as
//! long to start and to read the headers as to compile one of them.

use crate::folders;
use cellsim_files::Result;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const MAX_FILES: usize = 80;
/// `unistd.h` declares a function that later headers make a macro.
const PRELUDE: &str = "#define _GNU_SOURCE\n#include <unistd.h>\n";
/// These folders' private headers define names that other folders use otherwise.
const APART: &[&str] = &["complex", "math", "regex", "time32"];
/// This defines a structure that `_GNU_SOURCE` also does.
const ALONE: &str = "fstatat.c";
const NO_NAMES: &[&str] =
    &["_GNU_SOURCE", "_BSD_SOURCE", "const", "double", "float", "int", "struct", "union"];

/// Sources that can be compiled as one.
#[derive(Default)]
pub(super) struct Batch {
    pub files: Vec<PathBuf>,
    kind: Option<&'static str>,
    is_closed: bool,
    /// Every name that they use. A symbol that they define is also there with `=` before it.
    used: HashSet<String>,
    /// The names that no other file of the batch may use.
    private: HashSet<String>,
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

fn without_comments(text: &str) -> String {
    let mut pieces = text.split("/*");
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.into(), |kept, piece| kept + piece.split_once("*/").map_or("", |own| own.1))
}

impl Batch {
    /// It goes by musl's layout, in which only declarations start in the first column.
    fn of_file(path: &Path) -> Result<Batch> {
        let text = without_comments(&String::from_utf8_lossy(&folders::read(path)?));
        let folder = path.parent().unwrap_or(path);
        let mut batch = Batch {
            files: vec![path.into()],
            kind: APART.iter().copied().find(|own| folder.ends_with(own)),
            is_closed: path.extension() != Some("c".as_ref()) || path.ends_with(ALONE),
            used: names(&text).map(String::from).collect(),
            private: HashSet::new(),
        };
        let mut has_macros = false;
        for line in text.lines().filter(|line| !line.starts_with(char::is_whitespace)) {
            let head = line.split(['(', '[', '=', '{', ';']).next().unwrap_or(line);
            let declared = names(head).last().unwrap_or("int");
            let private = match names(line).next().unwrap_or_default() {
                "define" | "undef" => {
                    let name = names(line).nth(1).unwrap_or_default();
                    has_macros |= !NO_NAMES.contains(&name);
                    name.into()
                }
                "include" => {
                    // A macro may change what a later header means.
                    batch.is_closed |= has_macros;
                    let header = line.split('"').nth(1).unwrap_or_default();
                    match std::fs::read_to_string(folder.join(header)) {
                        Ok(header) if !header.contains("#ifndef") => {}
                        _ => continue,
                    }
                    batch.is_closed |= header.ends_with(".c");
                    header.into()
                }
                // The linker must choose between this and a strong definition.
                "weak_alias" => format!("={}", names(line).last().unwrap_or_default()),
                "static" | "typedef" => declared.into(),
                "struct" | "union" | "enum" if names(head).count() == 2 => declared.into(),
                _ if line.starts_with('}') || names(head).count() == 1 && line.contains('=') => {
                    declared.into()
                }
                _ => {
                    batch.used.insert(format!("={declared}"));
                    continue;
                }
            };
            batch.used.insert(String::clone(&private));
            batch.private.extend((!NO_NAMES.contains(&&private[..])).then_some(private));
        }
        Ok(batch)
    }

    fn can_take(&self, other: &Batch) -> bool {
        !(self.is_closed || other.is_closed)
            && self.kind == other.kind
            && self.files.len() < MAX_FILES
            && self.used.is_disjoint(&other.private)
            && self.private.is_disjoint(&other.used)
    }

    /// A source that includes them all.
    pub fn text(&self) -> String {
        PRELUDE.to_owned() + &including(&self.files)
    }
}

pub(super) fn including(files: &[PathBuf]) -> String {
    files.iter().map(|file| format!("#include \"{}\"\n", file.display())).collect()
}

pub(super) fn batches(files: &[PathBuf]) -> Result<Vec<Batch>> {
    let mut batches: Vec<Batch> = Vec::new();
    for file in files {
        let own = Batch::of_file(file)?;
        match batches.iter_mut().find(|batch| batch.can_take(&own)) {
            Some(batch) => {
                batch.files.extend(own.files);
                batch.used.extend(own.used);
                batch.private.extend(own.private);
            }
            None => batches.push(own),
        }
    }
    Ok(batches)
}
