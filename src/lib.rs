//! The `cellsim` command, as a library for a program that adds workloads of its own.

mod allocator;
mod c;
mod compare;
mod console;
mod course;
mod debug;
mod demo;
mod dynamic;
mod ending;
mod examples;
mod exec;
mod generate;
mod granted;
mod machine;
mod manual;
mod new;
mod options;
mod outcome;
mod process;
mod progress;
mod reachable;
mod report;
mod run;
mod screen;
mod sources;
mod sweep;
mod toolchain;
mod trace;
mod validate;
mod web;
mod workloads;

#[doc(hidden)]
pub use allocator::Allocator;

use cellsim_files::{ErrorKind, Output, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::process::ExitCode;

/// A cycle-approximate simulator of the Cell Broadband Engine.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn command() -> clap::Command {
    examples::add_to(Cli::command())
}

#[derive(Subcommand)]
enum Command {
    /// Run DDCapriori on embedded data, on 1 to 8 SPEs and natively, and write a page
    Demo(demo::Demo),
    /// Run one workload
    #[command(subcommand)]
    Run(run::Run),
    /// Run a whole Cell program, or an SPU program in C, assembly or an ELF file
    Exec(exec::Exec),
    /// Step through a program, forwards and backwards, with GDB's commands
    Debug {
        /// Show the source, the registers, both pipes and the DMA queue above the prompt
        #[arg(long)]
        tui: bool,
        #[command(flatten)]
        program: exec::Exec,
    },
    /// Write a small whole program to start from
    New(new::New),
    /// Install the front end that compiling C needs, for this user
    Setup(c::Setup),
    /// Compile, assemble and link, with GCC's options
    Cc(c::Cc),
    /// Run make, with the Cell SDK's tools and make.footer in place
    Make(c::Make),
    #[command(hide = true)]
    Tool(c::Tool),
    /// Assemble SPU source into an ELF file
    Asm(toolchain::Assemble),
    /// List a program as source that assembles to the same words
    Disasm(toolchain::Program),
    /// List each instruction's pipe, dual issue and stalls; or for C, each inner loop's cycles
    Timing(toolchain::Program),
    /// Time a trace again, on its own machine or another
    Replay(trace::Replay),
    /// Look at traces
    #[command(subcommand)]
    Trace(trace::TraceCommand),
    /// Compare the model with timings from real hardware
    Validate(validate::Validate),
    /// List the machine presets, or print one as a file
    #[command(subcommand)]
    Machine(machine::MachineCommand),
    /// Write seeded synthetic input for a workload
    #[command(subcommand)]
    Generate(generate::Generate),
    /// Run a grid of options and machine fields, here or on a Slurm cluster
    Sweep(sweep::Sweep),
    #[command(hide = true)]
    SweepPoint(sweep::SweepPoint),
    /// Say which cycles moved between two results, traces or sweeps
    Compare(compare::Compare),
    /// Repeat a paper's experiments, and write a page
    Report(report::Report),
    /// Open the workbench in a browser, or write it as static files
    Web(web::Web),
    /// Start and check exercises, and write your own
    #[command(subcommand)]
    Lab(course::lab::LabCommand),
    /// Mark a folder or a download of submissions
    Grade(course::grade::Grade),
    /// Say what an SPU instruction, an intrinsic or a channel does
    Explain(course::explain::Explain),
    #[command(hide = true)]
    CompileSubmission(course::building::CompileSubmission),
    /// Print a completion script for a shell
    Completions(manual::Completions),
    /// Print the man page, or write those of all commands
    Man(manual::Man),
}

/// How the process ends.
#[derive(Clone, Copy)]
enum Exit {
    Done,
    Failed,
    BadInput,
    Fault,
    Deadlock,
    CycleLimit,
    /// With the simulated program's own status.
    Program(u8),
}

impl Exit {
    fn code(self) -> u8 {
        match self {
            Exit::Done => 0,
            Exit::Failed => 1,
            Exit::BadInput => 2,
            Exit::Fault => 3,
            Exit::Deadlock => 4,
            Exit::CycleLimit => 5,
            Exit::Program(status) => status,
        }
    }
}

/// Prints to standard output. Unlike `print!`, it survives a closed pipe.
fn print(text: impl std::fmt::Display) -> Result<()> {
    Output::new("-".as_ref())?.write(|out| write!(out, "{text}"))
}

/// Prints a line to standard error, if that is possible.
fn tell(text: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Does what the process's arguments ask. `own_workloads` join the built-in ones, for `run`,
/// `sweep`, `report` and `generate`. The project in `template/` shows how.
pub fn main(own_workloads: &[cellsim_workloads::Entry]) -> ExitCode {
    workloads::add(own_workloads);
    ending::watch_signals();
    ending::end_with_sweep();
    let exit = execute().unwrap_or_else(|error| {
        tell(format_args!("error: {error}"));
        if error.kind == ErrorKind::Input { Exit::BadInput } else { Exit::Failed }
    });
    ExitCode::from(exit.code())
}

fn execute() -> Result<Exit> {
    // Only the help needs the examples, and adding them is a good part of a short run.
    let given = Cli::command().try_get_matches().or_else(|_| command().try_get_matches());
    let cli = match given.and_then(|given| Cli::from_arg_matches(&given)) {
        Ok(cli) => cli,
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        // Clap's own exit would hide a failure to write the help or the version.
        Err(help) => {
            return Output::new("-".as_ref())?.write(|_| help.print()).map(|()| Exit::Done);
        }
    };
    match cli.command {
        Command::Demo(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Exec(command) => command.execute(),
        Command::Debug { tui, program } => program.debug(tui),
        Command::Lab(command) => command.execute(),
        Command::Web(command) => command.execute(),
        Command::Explain(command) => command.execute(),
        Command::Grade(command) => command.execute(),
        Command::Completions(command) => command.execute(),
        Command::Man(command) => command.execute(),
        Command::CompileSubmission(command) => command.execute(),
        Command::New(command) => command.execute(),
        Command::Setup(command) => command.execute(),
        Command::Make(command) => command.execute(),
        Command::Tool(command) => command.execute(),
        Command::Cc(command) => command.execute(),
        Command::Asm(command) => command.execute(),
        Command::Disasm(command) => command.disassemble(),
        Command::Timing(command) => command.time(),
        Command::Replay(command) => command.execute(),
        Command::Trace(command) => command.execute(),
        Command::Validate(command) => command.execute(),
        Command::Machine(command) => command.execute(),
        Command::Generate(command) => command.execute(),
        Command::Sweep(command) => command.execute(),
        Command::SweepPoint(command) => command.execute(),
        Command::Compare(command) => command.execute(),
        Command::Report(command) => command.execute(),
    }
}
