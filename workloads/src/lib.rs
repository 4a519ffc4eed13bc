//! The published algorithms, each as a PPE program and an SPE program.
//!
//! A workload is one folder, with a type that implements [`Workload`], and one line in [`ALL`].
//!
//! ```
//! use cellsim_core::{Machine, Options};
//!
//! let job = cellsim_workloads::find("mars")?.job(&["string-match"])?;
//! let [simulated, native] = [Options::simulated(Machine::default(), 4), Options::native(2)];
//! let matches = job.run(&simulated)?.result?.json()["matches"].as_u64();
//! assert!(matches > Some(0) && matches == job.run(&native)?.result?.json()["matches"].as_u64());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod apriori;
mod array_partition;
mod drawing;
mod euler_parker;
pub mod mars;
mod matrix_market;
mod offload;
mod registry;
mod study;
mod task_partition;
mod threads;

pub use registry::{Answer, Entry, Generate, Generator, Job, Workload, find};
pub use study::{Measurement, Study};
/// Their types are part of [`Workload`] and [`Answer`].
pub use {clap, serde_json};

/// Every workload.
pub const ALL: &[Entry] = &[
    Entry::of::<apriori::Apriori>(),
    Entry::of::<euler_parker::EulerParker>(),
    Entry::of::<mars::Mars>(),
    Entry::of::<task_partition::TaskPartition>(),
    Entry::of::<array_partition::ArrayPartition>(),
];
