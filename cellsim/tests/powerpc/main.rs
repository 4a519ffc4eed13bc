//! The PPE as a processor of PowerPC code.

#[cfg(unix)]
mod against_qemu;
mod cell;
mod program;
#[cfg(unix)]
mod sequences;
