//! The framework and the applications against plain sequential code.
//!
//! These are not unit tests, which would compile every application a second time.

mod applications;
mod framework;
mod logs;
mod markup;
mod matrices;

use cellsim_core::{Machine, Options};

/// Simulated SPEs, on which a DMA race is a fault.
fn strict(spes: usize, local_store_kib: u32) -> Options {
    let mut machine = Machine::default();
    machine.spe.local_store_kib = local_store_kib;
    let mut options = Options::simulated(machine, spes);
    options.strict = true;
    options
}

/// A back end at random. A small local store makes short inputs cross many blocks and runs.
fn any_back_end(random: &mut fastrand::Rng) -> Options {
    let local_store_kib = [64, 256][random.usize(..2)];
    let mut options = strict([0, 1, 3, 8][random.usize(..4)], local_store_kib);
    (options.native, options.threads) = (random.u8(..4) == 0, random.usize(1..=2));
    options
}

/// `count` pieces at random.
fn jumble(random: &mut fastrand::Rng, pieces: &[&str], count: usize) -> String {
    (0..count).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

/// Runs `cellsim run mars` on files with these contents. Gives its result and its output.
fn run_on(
    options: &Options,
    arguments: &[&str],
    contents: &[String],
) -> cellsim_files::Result<(serde_json::Value, String)> {
    let folder = tempfile::tempdir().unwrap();
    let prefix = format!("{}/", folder.path().display());
    let paths: Vec<_> = (0..contents.len()).map(|file| format!("{prefix}{file}")).collect();
    paths.iter().zip(contents).for_each(|(path, text)| std::fs::write(path, text).unwrap());
    let arguments: Vec<_> =
        arguments.iter().copied().chain(paths.iter().map(String::as_str)).collect();
    let job = cellsim_workloads::find("mars")?.job(&arguments)?;
    let (answer, mut output) = (job.run(options)?.result.unwrap(), Vec::new());
    answer.write(&mut output).unwrap();
    Ok((answer.json(), String::from_utf8(output).unwrap().replace(&prefix, "")))
}
