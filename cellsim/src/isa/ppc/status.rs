//! The floating-point status and control register.

use super::operand::Word;
use super::registers::Registers;
use rustc_apfloat::Round;

const ANY_EXCEPTION: u32 = 1 << 31;
const ENABLED_EXCEPTION: u32 = 1 << 30;
const ANY_INVALID: u32 = 1 << 29;
pub(super) const OVERFLOW: u32 = 1 << 28;
pub(super) const UNDERFLOW: u32 = 1 << 27;
pub(super) const ZERO_DIVIDE: u32 = 1 << 26;
pub(super) const INEXACT: u32 = 1 << 25;
pub(super) const SIGNALLING_NAN: u32 = 1 << 24;
pub(super) const INFINITY_LESS_INFINITY: u32 = 1 << 23;
pub(super) const INFINITY_BY_INFINITY: u32 = 1 << 22;
pub(super) const ZERO_BY_ZERO: u32 = 1 << 21;
pub(super) const INFINITY_TIMES_ZERO: u32 = 1 << 20;
pub(super) const INVALID_COMPARE: u32 = 1 << 19;
const LAST_ROUNDED_UP: u32 = 1 << 18;
const LAST_INEXACT: u32 = 1 << 17;
const RESERVED: u32 = 1 << 11;
pub(super) const INVALID_ROOT: u32 = 1 << 9;
pub(super) const INVALID_CONVERSION: u32 = 1 << 8;
pub(super) const INVALID: u32 = 0x01f8_0700;
const EXCEPTIONS: u32 = OVERFLOW | UNDERFLOW | ZERO_DIVIDE | INEXACT | INVALID;
/// Each exception's enabling bit lies this far below it.
const TO_ENABLE: u32 = 22;

impl Registers {
    pub(super) fn rounding(&self) -> Round {
        use Round::{NearestTiesToEven, TowardNegative, TowardPositive, TowardZero};
        [NearestTiesToEven, TowardZero, TowardPositive, TowardNegative][self.fpscr as usize & 3]
    }

    /// Linux takes no interrupt for an enabled exception, but the result differs.
    pub(super) fn enables(&self, exceptions: u32) -> bool {
        let invalid = if exceptions & INVALID != 0 { ANY_INVALID } else { 0 };
        (exceptions | invalid) >> TO_ENABLE & self.fpscr & 0xf8 != 0
    }

    /// Changes the bits under `mask`. Two summaries follow from the rest.
    pub(super) fn set_status(&mut self, value: u32, mask: u32) {
        self.fpscr = self.fpscr & !mask | value & mask;
        self.fpscr &= !(ANY_INVALID | ENABLED_EXCEPTION | RESERVED);
        if self.fpscr & INVALID != 0 {
            self.fpscr |= ANY_INVALID;
        }
        if self.enables(self.fpscr) {
            self.fpscr |= ENABLED_EXCEPTION;
        }
    }

    #[inline(always)]
    pub(super) fn raise(&mut self, bits: u32) {
        let new = bits & !self.fpscr;
        if new != 0 {
            self.set_status(!0, new | if new & EXCEPTIONS != 0 { ANY_EXCEPTION } else { 0 });
        }
    }

    #[inline(always)]
    pub(super) fn note_rounding(&mut self, is_inexact: bool, grew: bool) {
        let last = u32::from(is_inexact) * LAST_INEXACT + u32::from(grew) * LAST_ROUNDED_UP;
        self.fpscr = self.fpscr & !(LAST_INEXACT | LAST_ROUNDED_UP) | last;
        self.raise(u32::from(is_inexact) * INEXACT);
    }

    /// Notes the class of a result, in a format whose normal numbers start at `least`.
    #[inline(always)]
    pub(super) fn note_class(&mut self, value: f64, least: f64) {
        let [positive, negative] = match value.abs() {
            size if size >= least && size < f64::INFINITY => [0x04, 0x08],
            0.0 => [0x02, 0x12],
            f64::INFINITY => [0x05, 0x09],
            size if size < least => [0x14, 0x18],
            _ => [0x11, 0x11],
        };
        let class = if value.is_sign_negative() { negative } else { positive };
        self.fpscr = self.fpscr & !(0x1f << 12) | class << 12;
    }

    /// `mcrfs`, which clears the exceptions that it copies.
    pub(super) fn take_status_field(&mut self, w: Word) {
        let shift = 28 - 4 * w.field(18, 3);
        self.set_field(w.bf(), self.fpscr >> shift & 15);
        self.set_status(0, 15 << shift & (EXCEPTIONS | ANY_EXCEPTION));
    }

    #[inline(always)]
    pub(super) fn record_status(&mut self, w: Word, (): ()) {
        if w.last_bit() {
            self.set_field(1, self.fpscr >> 28);
        }
    }
}
