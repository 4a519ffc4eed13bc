//! Work on host threads, outside any Cell program.

use cellsim_files::{Error, Result};
use rayon::prelude::*;

pub(crate) fn available() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work` where `rayon` has this many threads.
pub(crate) fn with<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.max(1)).build();
    let refused =
        |error| Error::host(format!("cannot start {threads} threads: {error}; lower --threads"));
    Ok(pool.map_err(refused)?.install(work))
}

/// Hands out the numbers below `tasks` in order. Gives the state that each thread has built.
pub(crate) fn in_parallel<T: Default + Send>(
    tasks: usize,
    work: impl Fn(&mut T, usize) + Sync,
) -> Vec<T> {
    let add = |mut own: T, task| {
        work(&mut own, task);
        own
    };
    (0..tasks).par_bridge().fold(T::default, add).collect()
}

/// `work` on each item, with the results in order. Of several errors it gives the first, whatever the
/// threads did.
pub(crate) fn each<T: Sync, U: Send, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> std::result::Result<U, E> + Sync,
) -> std::result::Result<Vec<U>, E> {
    let all: Vec<_> = items.par_iter().with_max_len(1).map(&work).collect();
    all.into_iter().collect()
}

/// [`each`] on threads of its own.
pub(crate) fn map<T: Sync, U: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    with(threads.min(items.len()), || each(items, &work))?
}
