//! Finds the program among all that one student has handed in.

use super::archives::{Allowance, MOST_DEPTH, is_archive, name_of, unpack};
use super::handing_in::{Item, entries, unnumbered};
use crate::process::is_whole_program;
use cellsim_course::{Assignment, folders_below};
use cellsim_files::{Error, Result, write_file};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const SOURCES: [&str; 6] = ["s", "asm", "c", "cpp", "cc", "cxx"];
const MOST_FILES: usize = 5000;
const MOST_FOLDERS_DEEP: usize = 24;

/// One of a student's files.
#[derive(Clone)]
pub struct Found {
    pub path: PathBuf,
    /// Its path as the student would know it.
    pub name: String,
    /// The names on that path without their numbers, and those numbers: of two with the same names, the
    /// greater was handed in later.
    version: (Vec<String>, Vec<u64>),
}

/// A student's files, with archives opened.
pub struct Work {
    pub files: Vec<Found>,
    pub notes: Vec<String>,
    unpacked: PathBuf,
    allowance: Allowance,
    archives: usize,
}

fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, end)| end.to_lowercase()).unwrap_or_default()
}

/// A source's name, without the `.txt` that an editor or a mail program adds.
fn source_name(name: &str) -> Option<&str> {
    let name = if extension(name) == "txt" { &name[..name.len() - 4] } else { name };
    SOURCES.contains(&&extension(name)[..]).then_some(name)
}

pub fn may_hold_program(path: &Path) -> bool {
    let name = name_of(path);
    is_archive(path)
        || source_name(&name).is_some()
        || extension(&name) == "elf"
        || is_whole_program(path)
}

fn is_executable(path: &Path) -> bool {
    extension(&name_of(path)) != "o" && !path.is_symlink() && is_whole_program(path)
}

/// Those that have the name which the lecturer gives, or else all.
fn preferring<T>(mut all: Vec<T>, name: Option<&str>, path: impl Fn(&T) -> &Path) -> Vec<T> {
    let is_named = |own: &T| name.is_some_and(|name| path(own).ends_with(name));
    if all.iter().any(is_named) {
        all.retain(is_named);
    }
    all
}

impl Found {
    fn within(&self, path: PathBuf, name: &str, is_again: bool, upload: Option<u64>) -> Found {
        let mut version = self.version.clone();
        let (plain, number) = unnumbered(name).filter(|_| is_again).unwrap_or((name.into(), 0));
        version.0.push(plain.to_lowercase());
        version.1.push(upload.unwrap_or(number));
        Found { path, name: format!("{}/{name}", self.name).trim_matches('/').into(), version }
    }
}

impl Work {
    /// Archives are opened below `unpacked`.
    pub fn of(items: &[Item], unpacked: PathBuf) -> Work {
        let allowance = Allowance::of_student();
        let mut work =
            Work { files: Vec::new(), notes: Vec::new(), unpacked, allowance, archives: 0 };
        let top = Found { path: PathBuf::new(), name: String::new(), version: Default::default() };
        work.add_all(&top, items, 0);
        work
    }

    fn add_all(&mut self, parent: &Found, items: &[Item], depth: usize) {
        for Item { path, name, upload } in items {
            // `part-2.s` is a second attempt only beside `part.s`, unless the number is in brackets or Canvas's.
            let has_original =
                |(plain, _): (String, u64)| items.iter().any(|own| own.name == plain);
            let is_again = upload.is_some()
                || name.contains('(')
                || unnumbered(name).is_some_and(has_original);
            self.add(parent.within(path.clone(), name, is_again, *upload), depth);
        }
    }

    fn add(&mut self, found: Found, mut depth: usize) {
        let mut folder = found.path.clone();
        if found.path.is_symlink() {
            return self.notes.push(format!("{} is a link, and was passed over", found.name));
        } else if self.files.len() >= MOST_FILES || found.version.0.len() > MOST_FOLDERS_DEEP {
            let note = format!(
                "only {MOST_FILES} files, up to {MOST_FOLDERS_DEEP} folders deep, were looked at"
            );
            return self.notes.extend((!self.notes.contains(&note)).then_some(note));
        } else if is_archive(&found.path) {
            (self.archives, depth) = (self.archives + 1, depth + 1);
            folder = self.unpacked.join(self.archives.to_string());
            let opened = match depth > MOST_DEPTH {
                true => {
                    Err(std::io::Error::other(format!("archives may nest only {MOST_DEPTH} deep")))
                }
                false => unpack(&found.path, &folder, &mut self.allowance),
            };
            if let Err(error) = opened {
                let _ = std::fs::remove_dir_all(&folder);
                return self.notes.push(format!("{} could not be unpacked: {error}", found.name));
            }
        } else if !found.path.is_dir() {
            return self.files.push(found);
        }
        let item = |path: PathBuf| Item { name: name_of(&path), path, upload: None };
        match entries(&folder) {
            Ok(inside) => {
                self.add_all(&found, &Vec::from_iter(inside.into_iter().map(item)), depth)
            }
            Err(error) => self.notes.push(format!("{} could not be read: {error}", found.name)),
        }
    }

    /// Of several attempts at one file, the last. The others get a note.
    fn latest(&mut self, files: Vec<Found>) -> Vec<Found> {
        let mut attempts = BTreeMap::<_, Vec<Found>>::new();
        files
            .into_iter()
            .for_each(|own| attempts.entry(own.version.0.clone()).or_default().push(own));
        let mut kept = Vec::new();
        for mut all in attempts.into_values() {
            all.sort_by(|a, b| b.version.1.cmp(&a.version.1));
            let earlier =
                all.split_off(all.partition_point(|own| own.version.1 == all[0].version.1));
            for own in earlier {
                self.notes.push(format!(
                    "{} was handed in after {}, and replaces it",
                    all[0].name, own.name
                ));
            }
            kept.extend(all);
        }
        kept
    }

    fn those(&mut self, is_wanted: impl Fn(&Found) -> bool) -> Vec<Found> {
        let wanted = self.files.iter().filter(|own| is_wanted(own)).cloned().collect();
        self.latest(wanted)
    }

    /// The shallowest folders that have a Makefile.
    pub fn projects(&mut self) -> Vec<Found> {
        let mut found = self.those(|own| name_of(&own.path).eq_ignore_ascii_case("makefile"));
        let least = found.iter().map(|own| own.version.0.len()).min();
        found.retain(|own| Some(own.version.0.len()) == least);
        found.into_iter().map(|own| Found { path: own.path.with_file_name(""), ..own }).collect()
    }

    pub fn executables(&mut self, assignment: &Assignment) -> Vec<Found> {
        let all = self.those(|own| is_executable(&own.path));
        preferring(all, assignment.program(), |own| own.name.as_ref())
    }

    /// The sources; or else the ELF files; or else a file that is all alone, whatever it is called.
    pub fn spu_programs(&mut self) -> Result<Vec<Found>> {
        let mut found = self.those(|own| source_name(&own.name).is_some());
        if found.is_empty() {
            found = self.those(|own| extension(&own.name) == "elf");
        }
        if found.is_empty() && self.files.len() == 1 {
            self.notes.push(format!(
                "{} is the only file, and was taken for assembly",
                self.files[0].name
            ));
            found = self.files.clone();
        }
        for (number, own) in found.iter_mut().enumerate() {
            // The compiler goes by a file's name, and by its letter case.
            let name =
                source_name(&own.name).map(|name| name_of(name.as_ref())).unwrap_or_default();
            let is_c = !["", "s", "asm"].contains(&&extension(&name)[..]);
            if is_c
                && !cellsim_sdk::Source::is_c(&own.path)
                && let Ok(bytes) = std::fs::read(&own.path)
            {
                own.path = self.unpacked.join(format!("source-{number}")).join(name.to_lowercase());
                write_file(&own.path, bytes)?;
            }
        }
        Ok(found)
    }

    /// Why there is nothing to mark.
    pub fn lack(&self, what: &str) -> Error {
        let names: Vec<_> = self.files.iter().take(10).map(|own| &own.name[..]).collect();
        Error::input(match names.is_empty() {
            true => format!("no {what} was found, and no other file"),
            false => format!("no {what} was found among {}", names.join(", ")),
        })
    }
}

/// The PowerPC executable that `make` has left in a folder: the one that the lecturer names, or else the only one.
pub fn whole_program_of(folder: &Path, name: Option<&str>) -> Result<PathBuf> {
    let inside =
        folders_below(folder).into_iter().flat_map(|own| entries(&own).unwrap_or_default());
    let all = preferring(inside.filter(|own| is_executable(own)).collect(), name, PathBuf::as_path);
    let why = match &all[..] {
        [one] => return Ok(one.clone()),
        [first, ..] if name.is_some_and(|name| first.ends_with(name)) => return Ok(first.clone()),
        [] => "holds no PowerPC executable",
        _ => "holds several PowerPC executables; name one as `program` in the assignment",
    };
    Err(Error::input(format!("{}: {why}", folder.display())))
}
