//! Clocks and sleeps. Every clock shows the simulated time since the run began.

use super::call::{Call, DONE, Outcome};
use super::records::Wait;
use crate::Cycles;
use crate::engines::code::files::Errno;
use crate::engines::code::host::descriptors::Served;

const NANOSECONDS: u64 = 1_000_000_000;
const MICROSECONDS: u64 = 1_000_000;
/// Longer than any run.
const FOREVER: f64 = (1u64 << 54) as f64;

impl Call<'_> {
    pub(super) fn clock_call(&mut self, number: u64) -> Option<Outcome> {
        let ([a, b, c, _, e, _], long) = (self.arguments, self.linux.word_bytes());
        let nanoseconds = (self.linux.now().0 as f64 / self.linux.machine.clock.core_ghz) as u64;
        let (seconds, rest, ticks) =
            (nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS, nanoseconds / 10_000_000);
        // A 32-bit program has a second set of calls, with 64 bits for each part of a time.
        let width = if number > 400 { 8 } else { long };
        Some(match number {
            13 => self.store_time(a, long, &[seconds]).map(|_| Some(seconds)),
            43 => self.store_time(a, long, &[ticks, 0, 0, 0]).map(|_| Some(ticks)),
            77 => self.store_time(b, long, &[&[seconds, rest / 1000][..], &[0; 16]].concat()),
            78 => self.store_time(a, long, &[seconds, rest / 1000]),
            246 | 403 => self.store_time(b, width, &[seconds, rest]),
            247 | 406 => self.store_time(b, width, &[0, 1]),
            29 => self.block(Wait::Sleep, None),
            162 => self.sleep(a, long, NANOSECONDS, false),
            248 | 407 => self.sleep(c, width, NANOSECONDS, b & 1 == 1),
            // select and poll, as sleeps.
            142 if a == 0 => self.sleep(e, long, MICROSECONDS, false),
            167 if b == 0 => self.block(Wait::Sleep, self.milliseconds(c as i32)),
            _ => return None,
        })
    }

    fn store_time(&mut self, address: u64, width: usize, parts: &[u64]) -> Outcome {
        let bytes = parts.iter().flat_map(|part| part.to_be_bytes().into_iter().skip(8 - width));
        if address != 0 {
            self.linux.store(address, &bytes.collect::<Vec<_>>())?;
        }
        DONE
    }

    fn cycles_in(&self, seconds: f64) -> Cycles {
        Cycles((seconds * self.linux.machine.clock.core_ghz * 1e9).ceil().min(FOREVER) as u64)
    }

    /// A negative time has no end.
    pub(super) fn milliseconds(&self, count: i32) -> Option<Cycles> {
        (count >= 0).then(|| self.cycles_in(f64::from(count) / 1000.0))
    }

    /// How long it is to the time at an address, which has seconds and parts of one. Null has no end.
    pub(super) fn timeout(
        &mut self,
        address: u64,
        width: usize,
        parts: u64,
        is_absolute: bool,
    ) -> Served<Option<Cycles>> {
        if address == 0 {
            return Ok(None);
        }
        let [seconds, rest] = self.linux.load_numbers(address, width)?;
        if seconds >> (8 * width - 1) != 0 || u64::from(rest as u32) >= parts {
            return Err(Errno::INVALID.into());
        }
        let cycles = self.cycles_in(seconds as f64 + f64::from(rest as u32) / parts as f64);
        Ok(Some(Cycles(cycles.0.saturating_sub(if is_absolute { self.linux.now().0 } else { 0 }))))
    }

    fn sleep(&mut self, address: u64, width: usize, parts: u64, is_absolute: bool) -> Outcome {
        let longest = self.timeout(address, width, parts, is_absolute)?;
        self.block(Wait::Sleep, longest)
    }
}
