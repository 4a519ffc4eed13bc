//! What the audit of a Rust program found.

use rustc_hash::FxHashMap;

/// The SPU's registers, less the link register and the stack pointer.
const USABLE_REGISTERS: u32 = 126;

/// What the audit found, over all SPEs.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The size of the distinct blocks that ran. A block with other immediates is another block,
    /// so this grows with the input if host values leak into the code.
    pub code_bytes: u32,
    /// What the program declared.
    pub declared_code_bytes: u32,
    /// The most values that were live at once.
    pub live_registers: u32,
    #[serde(skip)]
    pub(crate) blocks: FxHashMap<u64, u32>,
}

impl Audit {
    /// What is wrong, if anything.
    pub fn objection(&self) -> Option<String> {
        if self.live_registers > USABLE_REGISTERS {
            return Some(format!(
                "{} values are live at once, and an SPU has registers for {USABLE_REGISTERS}; keep some in the local store",
                self.live_registers
            ));
        }
        (self.code_bytes > self.declared_code_bytes).then(|| {
            format!(
                "the code that ran takes {} bytes, but CODE_BYTES is {}; raise it, or look for data used as a constant",
                self.code_bytes, self.declared_code_bytes
            )
        })
    }
}
