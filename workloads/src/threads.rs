//! Work on host threads, outside any Cell program.

use cellsim_files::Result;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) fn available() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Has `threads` threads share the numbers below `tasks`. Gives the state that each has built.
pub(crate) fn in_parallel<T: Default + Send>(
    tasks: usize,
    threads: usize,
    work: impl Fn(&mut T, usize) + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    on_each(threads.min(tasks), || {
        let (mut own, claims) =
            (T::default(), std::iter::repeat_with(|| next.fetch_add(1, Relaxed)));
        claims.take_while(|task| *task < tasks).for_each(|task| work(&mut own, task));
        own
    })
}

/// `work` on each item, with the results in order.
pub(crate) fn map<T: Sync, U: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let keep = |done: &mut Vec<_>, index: usize| done.push((index, work(&items[index])));
    let in_order: BTreeMap<_, _> =
        in_parallel(items.len(), threads, keep).into_iter().flatten().collect();
    in_order.into_values().collect()
}

/// Runs `work` on this thread and on `threads - 1` others.
pub(crate) fn on_each<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(&work)).collect();
        let joined = helpers.into_iter().map(|helper| helper.join());
        let others = joined.map(|own| own.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        std::iter::once(work()).chain(others).collect()
    })
}
