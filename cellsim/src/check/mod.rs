//! Checks that listen to a run. None of them changes a cycle or a result.

pub(crate) mod access;
pub(crate) mod audit;
mod flags;
pub(crate) mod footprint;
mod history;
mod judge;
mod knowledge;
pub(crate) mod local;
pub(crate) mod marks;
pub(crate) mod order;
pub(crate) mod races;
pub(crate) mod stamps;
mod threads;
