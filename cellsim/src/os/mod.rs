//! Linux as one PowerPC process sees it: memory, threads, files, clocks and SPE contexts.

mod call;
mod clocks;
mod contexts;
mod devices;
mod dispatch;
pub(crate) mod engine;
mod faults;
mod files;
mod loading;
pub(crate) mod program;
mod records;
mod requests;
mod scheduling;
mod space;
mod spinning;
pub(crate) mod state;
mod threads;
pub(crate) mod view;
