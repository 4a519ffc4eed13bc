//! Instruction prefetch, which shares the local store's one port with loads and stores.

use crate::Activity;
use crate::engines::spu::pipeline::Pipeline;

/// Running into a line requests the line two ahead. The request is lost if the port is busy in
/// every cycle of a short window.
#[derive(Clone)]
pub(super) struct Fetch {
    /// The first cycle since the request in which the port has not been used.
    busy_until: u64,
    /// The request is lost if `busy_until` gets here.
    window_end: u64,
    next_line_missing: bool,
    /// Loads, stores and hints so far.
    pub port_uses: u64,
}

impl Fetch {
    pub fn new() -> Fetch {
        Fetch { busy_until: 0, window_end: u64::MAX, next_line_missing: false, port_uses: 0 }
    }

    #[inline(always)]
    pub fn use_port(&mut self, cycle: u64) {
        self.busy_until += u64::from(cycle == self.busy_until);
        self.port_uses += 1;
    }

    /// After a taken branch or a flush, the current line and the next two are there.
    #[inline(always)]
    pub fn refill(&mut self) {
        (self.window_end, self.next_line_missing) = (u64::MAX, false);
    }

    #[inline]
    pub fn enter_line(&mut self, pipeline: &Pipeline) {
        let lost = self.busy_until >= self.window_end;
        if std::mem::replace(&mut self.next_line_missing, lost) {
            pipeline.stall(Activity::PrefetchMiss, pipeline.config.prefetch_miss_cycles.into());
            self.next_line_missing = false;
        }
        self.busy_until = pipeline.now() + 1;
        self.window_end = self.busy_until + u64::from(pipeline.config.prefetch_window_cycles);
    }
}

/// What is still to come of a prefetch, with times counted from now.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Outlook {
    /// `busy_until` and `window_end`, unless the request is safe.
    window: Option<(u64, u64)>,
    next_line_missing: bool,
}

#[cfg(target_arch = "x86_64")]
impl Fetch {
    pub fn outlook(&self, now: u64) -> Outlook {
        let window = match self.busy_until.checked_sub(now) {
            _ if self.busy_until >= self.window_end => Some((0, 0)),
            busy => busy
                .filter(|_| self.window_end != u64::MAX)
                .map(|busy| (busy, self.window_end - now)),
        };
        Outlook { window, next_line_missing: self.next_line_missing }
    }

    pub fn set_outlook(&mut self, now: u64, outlook: Outlook) {
        (self.busy_until, self.window_end) =
            outlook.window.map_or((0, u64::MAX), |(busy, end)| (now + busy, now + end));
        self.next_line_missing = outlook.next_line_missing;
    }
}
