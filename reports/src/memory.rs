//! The load on main memory, in words.

use crate::percent;
use cellsim_core::{Machine, Stats};

/// How busy memory was. A mean over two controllers would hide that one of them is saturated.
pub fn memory_load(stats: &Stats, machine: &Machine) -> String {
    let share = |busy: u64| percent(busy as f64 / stats.cycles.0.max(1) as f64);
    match &stats.controllers_busy[..] {
        [] | [_] => format!("memory was busy {} of the time", share(stats.memory_busy.0)),
        each => format!(
            "the memory controllers were busy {} of the time, as addresses change chips every {} KiB (memory.interleave_kib)",
            each.iter().map(|busy| share(busy.0)).collect::<Vec<_>>().join(" and "),
            machine.memory.interleave_kib
        ),
    }
}
