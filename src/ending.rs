//! Ends the process cleanly on a signal, or when the host's memory runs out.

use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

/// While there is one, Ctrl-C sets it and the process goes on.
static INTERRUPT: Mutex<Option<Arc<AtomicBool>>> = Mutex::new(None);

fn interrupt() -> std::sync::MutexGuard<'static, Option<Arc<AtomicBool>>> {
    INTERRUPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does `work`, during which Ctrl-C only sets `flag`.
pub fn interruptible<T>(flag: Arc<AtomicBool>, work: impl FnOnce() -> T) -> T {
    *interrupt() = Some(flag);
    let result = work();
    *interrupt() = None;
    result
}

/// Leaves no hidden file and no odd terminal behind. It allocates nothing, on the usual paths.
fn tidy_up(message: &str) {
    cellsim_files::discard_unfinished_outputs();
    crate::screen::leave();
    let mut stderr = std::io::stderr();
    let erase_progress = if std::io::IsTerminal::is_terminal(&stderr) { "\r\x1b[K" } else { "" };
    let _ = writeln!(stderr, "{erase_progress}{message}");
}

#[cfg(unix)]
fn action_of(signal: libc::c_int) -> libc::sigaction {
    // SAFETY: `sigaction` is plain data, for which zeros are valid. With no new action, the call
    // changes nothing and only fills in the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current);
        current
    }
}

/// Undoes what `setup` does to the handler of Ctrl-C.
#[cfg(unix)]
pub fn keeping_ctrl_c<T>(setup: impl FnOnce() -> T) -> T {
    let (before, made) = (action_of(libc::SIGINT), setup());
    // SAFETY: the action is the one that was installed a moment ago, and its handler still exists.
    unsafe { libc::sigaction(libc::SIGINT, &before, std::ptr::null_mut()) };
    made
}

#[cfg(not(unix))]
pub fn keeping_ctrl_c<T>(setup: impl FnOnce() -> T) -> T {
    setup()
}

/// After tidying up, the process dies of the signal, so that a calling script stops too.
#[cfg(unix)]
pub fn watch_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use std::sync::atomic::Ordering::Relaxed;
    // `nohup`, and a script's `&`, ask for a signal to be ignored.
    let wanted = [SIGHUP, SIGINT, SIGTERM, SIGXFSZ]
        .into_iter()
        .filter(|signal| action_of(*signal).sa_sigaction != libc::SIG_IGN);
    // With SIGXFSZ caught, passing a limit on file size is a write error like a full disk.
    let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else {
        return;
    };
    let _ = std::thread::Builder::new().spawn(move || {
        let diverts = || interrupt().as_ref().map(|flag| flag.store(true, Relaxed)).is_some();
        let is_fatal = |signal: &i32| *signal != SIGXFSZ && !(*signal == SIGINT && diverts());
        if let Some(signal) = signals.forever().find(is_fatal) {
            tidy_up("interrupted; no earlier output has been damaged");
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

#[cfg(not(unix))]
pub fn watch_signals() {}

/// A sweep's point ends when the sweep has, even if that was killed.
pub fn end_with_sweep() {
    #[cfg(unix)]
    if let Ok(sweep) = std::env::var(cellsim_reports::sweep::PARENT_VARIABLE) {
        let _ = std::thread::Builder::new().spawn(move || {
            while std::os::unix::process::parent_id().to_string() == sweep {
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
            tidy_up("the sweep has ended");
            let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTERM);
        });
    }
}

/// Gives a message and exit code 1, where Rust would abort.
#[cold]
pub fn out_of_memory() -> ! {
    tidy_up("error: the host is out of memory; use a smaller input, or allow the process more");
    std::process::exit(crate::Exit::Failed.code().into())
}
