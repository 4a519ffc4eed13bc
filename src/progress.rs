//! A progress bar on standard error, for long runs on a terminal.

use cellsim_core::Monitor;
use cellsim_reports::thousands;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

/// A run shorter than this shows nothing.
const DELAY: Duration = Duration::from_millis(400);
const REFRESH: Duration = Duration::from_millis(100);
const STEPS: u64 = 10_000;

/// Runs `work`, showing what it reports to `monitor`.
pub fn show<T>(monitor: &Monitor, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_working, ended) = std::sync::mpsc::channel();
        scope.spawn(move || follow(monitor, &ended));
        work()
    })
}

fn follow(monitor: &Monitor, ended: &Receiver<()>) {
    let style =
        |template| ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
    let (bar, mut pause) = (ProgressBar::new(STEPS), DELAY);
    while ended.recv_timeout(std::mem::replace(&mut pause, REFRESH))
        == Err(RecvTimeoutError::Timeout)
    {
        let position = monitor.fraction().map(|fraction| (fraction * STEPS as f64) as u64);
        if position.is_some_and(|position| position < bar.position()) {
            bar.reset_eta();
        }
        bar.set_style(style(match position {
            Some(_) => "{prefix} [{bar:30}] {percent}%, {eta} left {wide_msg}",
            None => "{spinner} {prefix} {elapsed} {wide_msg}",
        }));
        bar.set_prefix(monitor.phase());
        bar.set_message(match monitor.cycle().0 {
            0 => String::new(),
            cycle => format!("(cycle {})", thousands(cycle)),
        });
        bar.set_position(position.unwrap_or(0));
        bar.tick();
    }
    bar.finish_and_clear();
}
