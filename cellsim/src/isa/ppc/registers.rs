//! What a PowerPC thread's instructions can see of it.

use crate::isa::Quad;

/// The bit of the VSCR that makes AltiVec take denormals as zero.
pub(super) const NON_JAVA: u32 = 1 << 16;

/// The user registers of one thread. They are 64 bits wide in 32-bit mode too.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registers {
    /// The integer registers.
    pub gpr: [u64; 32],
    /// The floating-point registers, as the bits of doubles.
    pub fpr: [u64; 32],
    /// The AltiVec registers.
    pub vr: [Quad; 32],
    /// The condition register, with field 0 at the top.
    pub cr: u32,
    /// Overflow, carry, and the length of a string.
    pub xer: u32,
    /// The link register.
    pub lr: u64,
    /// The count register.
    pub ctr: u64,
    /// Floating-point status and control.
    pub fpscr: u32,
    /// AltiVec status and control.
    pub vscr: u32,
    /// The AltiVec registers that the program says it uses.
    pub vrsave: u32,
    /// The address of the next instruction.
    pub pc: u32,
}

/// As Linux starts a process: zeros, with AltiVec in its non-Java mode.
impl Default for Registers {
    fn default() -> Registers {
        Registers {
            gpr: [0; 32],
            fpr: [0; 32],
            vr: [Quad::ZERO; 32],
            cr: 0,
            xer: 0,
            lr: 0,
            ctr: 0,
            fpscr: 0,
            vscr: NON_JAVA,
            vrsave: 0,
            pc: 0,
        }
    }
}

impl Registers {
    #[inline(always)]
    pub(crate) fn set_field(&mut self, field: u32, value: u32) {
        let shift = 28 - 4 * field;
        self.cr = self.cr & !(15 << shift) | value << shift;
    }

    /// Bits count from the top.
    #[inline(always)]
    pub(crate) fn condition(&self, bit: usize) -> bool {
        (self.cr << bit) >> 31 != 0
    }
}
