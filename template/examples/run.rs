//! Runs the program on eight simulated SPEs, on the PPE alone, and natively.

use cellsim_core::{Fault, Machine, Options, run};
use my_cell_program::{Master, Worker};

fn main() -> Result<(), Fault> {
    let simulated = |spes| Options::simulated(Machine::default(), spes);
    for (name, options) in
        [("8 SPEs", simulated(8)), ("PPE alone", simulated(0)), ("native", Options::native(2))]
    {
        let outcome = run(&options, Master, &Worker);
        let time = outcome.stats.map(|stats| format!(" in {} cycles", stats.cycles));
        println!("{name}: {}{}", outcome.result?, time.unwrap_or_default());
    }
    Ok(())
}
