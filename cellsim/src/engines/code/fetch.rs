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
