//! The whole `cellsim` command, with this program as one more workload:
//!
//!     cargo run --release --example cli -- run squares --spes 4 --profile
//!     cargo run --release --example cli -- sweep grid.ron --out sweep

use cellsim_core::{Options, Outcome};
use cellsim_files::Result;
use cellsim_workloads::{Answer, Entry, Job, Workload};
use my_cell_program::{Master, Worker};

/// A field here is an option of `run squares`, and so can be an axis of a sweep.
#[derive(clap::Args)]
struct Squares {}

impl Workload for Squares {
    const NAME: &str = "squares";
    const ABOUT: &str = "Sum the squares of an array";

    fn load(self) -> Result<Box<dyn Job>> {
        Ok(Box::new(self))
    }
}

impl Job for Squares {
    fn input(&self) -> String {
        "synthetic words".into()
    }

    fn run(&self, options: &Options) -> Result<Outcome<Box<dyn Answer + '_>>> {
        Ok(cellsim_core::run(options, Master, &Worker).map(|sum| Box::new(Sum(sum)) as _))
    }
}

struct Sum(u32);

impl Answer for Sum {
    fn json(&self) -> serde_json::Value {
        serde_json::json!({"sum": self.0})
    }

    fn summary(&self) -> String {
        format!("The sum is {}", self.0)
    }

    fn write(&self, file: &mut dyn std::io::Write) -> std::io::Result<()> {
        writeln!(file, "{}", self.0)
    }
}

fn main() -> std::process::ExitCode {
    cellsim::main(&[Entry::of::<Squares>()])
}
