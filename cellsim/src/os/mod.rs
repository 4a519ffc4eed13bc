//! Linux as one PowerPC process sees it: memory, threads, files, clocks and SPE contexts.

pub(crate) mod program;
