//! What the host keeps between the calls of an SPU.

use super::descriptors::Descriptors;
use super::folders::Folders;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The user and the group that own everything.
pub(super) const USER: u32 = 1000;

/// What the host keeps for one SPE's program. It is plain data, which a snapshot can hold.
#[derive(Clone, Default)]
pub(in crate::engines::code) struct Process {
    pub descriptors: Descriptors,
    pub(super) folders: Folders,
    pub(super) listings: Listings,
    pub(super) heap: Heap,
}

/// A folder that `opendir` has read.
#[derive(Clone)]
pub(super) struct Listing {
    pub names: Arc<[String]>,
    pub position: u32,
}

#[derive(Clone, Default)]
pub(super) struct Listings {
    pub open: BTreeMap<u64, Listing>,
    /// How many temporary names have been made.
    pub names_made: u32,
}

#[derive(Clone, Default)]
pub(super) struct Heap {
    /// The size of the block at each address.
    pub blocks: BTreeMap<u64, u64>,
    /// The sizes and addresses of those that were given back.
    pub freed: BTreeSet<(u64, u64)>,
    /// Nothing from here on has been given out.
    pub untouched: u64,
}
