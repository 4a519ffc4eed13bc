//! The `cellsim` command.

#[global_allocator]
static ALLOCATOR: cellsim::Allocator = cellsim::Allocator;

fn main() -> std::process::ExitCode {
    cellsim::main(&[])
}
