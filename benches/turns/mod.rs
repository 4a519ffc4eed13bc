//! Comparisons on a host whose speed varies.

/// The things that are compared take turns, so that all meet the same load on the host.
pub fn medians<const N: usize>(turn: impl Fn() -> [f64; N]) -> [f64; N] {
    let turns = [(); 7].map(|()| turn());
    std::array::from_fn(|side| {
        let mut times = turns.map(|own| own[side]);
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

/// Describes the gain from a second thread. `seconds_on` times one run on that many threads.
pub fn second_thread(seconds_on: impl Fn(usize) -> f64 + Sync) -> String {
    // Two separate runs at once show how much the host's cores slow each other.
    let side_by_side = || {
        std::thread::scope(|scope| {
            let other = scope.spawn(|| seconds_on(1));
            seconds_on(1).max(other.join().unwrap())
        })
    };
    let [one, two, paired] = medians(|| [seconds_on(1), seconds_on(2), side_by_side()]);
    // Amdahl's law, with the share of the work for which one of two threads waits for the other.
    let serial = (2.0 * two / paired - 1.0).max(0.0);
    format!(
        "{one:.2} s on one thread and {:.2} times as fast on two, where the host allows {:.2}; \
         waiting for {:.0}% of the work suggests {:.1} on eight cores",
        one / two,
        2.0 * one / paired,
        100.0 * serial,
        1.0 / (serial + (1.0 - serial) / 8.0)
    )
}
