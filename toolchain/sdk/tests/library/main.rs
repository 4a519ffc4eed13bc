//! The SPU's headers and C library, compiled and run on the simulator.

mod headers;
mod intrinsics;
mod model;
mod numbers;
mod programs;

use cellsim_core::exec::{Execution, Launch, exec};
use cellsim_core::{Machine, Options};
use cellsim_sdk::{Compiler, Level, News, Settings, Source};
use std::path::PathBuf;
use std::sync::LazyLock;

static COMPILER: LazyLock<Compiler> = LazyLock::new(|| {
    let compiler = Compiler::new(|news| {
        if let News::Message(message) = news {
            eprintln!("{message}");
        }
    });
    compiler.set_up().unwrap();
    compiler
});

fn in_crate(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), path].iter().collect()
}

/// Without `-fno-builtin`, Clang would answer many calls of the library itself.
fn settings(level: Level) -> Settings {
    let mut settings = Settings::new(level);
    settings.flags.extend(["-fno-builtin", "-Wall", "-Wextra", "-Werror"].map(String::from));
    settings
}

fn launch(source: &Source, settings: &Settings) -> Launch {
    let program = COMPILER.program(source, settings).unwrap_or_else(|error| panic!("{error}"));
    let image = cellsim_toolchain::read_elf("test.elf", &program.elf).unwrap();
    let mut launch = Launch::new(image.into());
    (launch.argp, launch.envp) = (0x10000, 0x1_0000_0002);
    launch
}

fn run(launch: &Launch, spes: usize, mail: &[u32]) -> Execution<()> {
    exec(&Options::simulated(Machine::default(), spes), launch, &[], mail)
}

/// Every SPE must return 0, with no fault and no race.
#[track_caller]
fn succeeded(execution: Execution<()>) -> Execution<()> {
    let Execution { outcome, spes, .. } = &execution;
    for spe in spes {
        let said = String::from_utf8_lossy(&spe.stderr);
        assert_eq!(spe.stop, Some(0x2000), "{said} {:?}", outcome.result);
    }
    assert!(outcome.result.is_ok() && outcome.warnings.is_empty(), "{:?}", outcome.warnings);
    execution
}

/// The outbound mail of a program that succeeds.
#[track_caller]
fn replies(text: &str, level: Level, mail: &[u32]) -> Vec<u32> {
    let launch = launch(&Source::text("test.c", text), &settings(level));
    succeeded(run(&launch, 1, mail)).spes.swap_remove(0).mailbox
}
