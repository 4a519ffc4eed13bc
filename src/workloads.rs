//! The workloads that this command knows: the built-in ones, and those of a user's own program.

use cellsim_files::Result;
use cellsim_workloads::{ALL, Entry};
use std::sync::OnceLock;

/// Clap builds its subcommands in functions that take no argument.
static KNOWN: OnceLock<Vec<Entry>> = OnceLock::new();

/// One that has a built-in one's name takes its place.
pub fn add(own: &[Entry]) {
    let kept = ALL.iter().filter(|entry| own.iter().all(|other| other.name != entry.name));
    let _ = KNOWN.set(kept.chain(own).copied().collect());
}

pub fn all() -> &'static [Entry] {
    KNOWN.get().map_or(ALL, Vec::as_slice)
}

pub fn find(name: &str) -> Result<&'static Entry> {
    all().iter().find(|entry| entry.name == name).map_or_else(|| cellsim_workloads::find(name), Ok)
}
