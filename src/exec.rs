//! `cellsim exec`.

use crate::c::COptions;
use crate::granted::{GrantedFolder, Unchanged};
use crate::options::{SimulationOptions, refuse_in_sweep};
use crate::outcome::Account;
use crate::process::{ProcessOptions, WholeProgram, is_whole_program};
use crate::{Exit, progress, toolchain};
use cellsim_core::exec::{self, Launch, SpeState};
use cellsim_core::isa::Quad;
use cellsim_core::{Cycles, EffAddr, Machine, Options};
use cellsim_files::{Error, Output, Result, mailbox_word, whole_number};
use cellsim_reports::sweep::Checked;
use cellsim_sdk::{Level, Source};
use cellsim_toolchain::Assembled;
use serde_json::{Value, json};
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

/// The text shows this many mailbox words of each SPE.
const SHOWN_WORDS: usize = 16;
const DEBUG_MAX_CYCLES: Cycles = Cycles(500_000_000);

#[derive(clap::Args)]
pub struct Exec {
    /// A PowerPC executable; or for the SPU, C, C++, assembly or an ELF file
    program: PathBuf,
    /// Fill main memory from a file
    #[arg(long, value_name = "ADDRESS=FILE", value_parser = load)]
    load: Vec<(u64, PathBuf)>,
    /// Save part of main memory afterwards
    #[arg(long, value_name = "ADDRESS:LENGTH=FILE", value_parser = dump)]
    dump: Vec<(u64, u64, PathBuf)>,
    /// Send a word to every SPE; repeat it to send more, in order
    #[arg(long, value_name = "VALUE", value_parser = mailbox_word, allow_negative_numbers = true)]
    mailbox: Vec<u32>,
    /// $4 at entry [default: 0x10000]
    #[arg(long, value_name = "N", value_parser = whole_number)]
    argp: Option<u64>,
    /// $5 at entry [default: the number of SPEs]
    #[arg(long, value_name = "N", value_parser = whole_number)]
    envp: Option<u64>,
    /// Let the program open files in this folder. An SPU program reaches no other; a PowerPC
    /// program also has the current one, and may be given several
    #[arg(long, value_name = "DIR")]
    allow_dir: Vec<PathBuf>,
    /// Warn of loads and stores that drop low address bits
    #[arg(long)]
    warn_unaligned: bool,
    /// Show the registers that are not zero
    #[arg(long)]
    registers: bool,
    #[command(flatten)]
    simulation: SimulationOptions,
    #[command(flatten)]
    c: COptions,
    #[command(flatten)]
    process: ProcessOptions,
}

/// What `--load` puts into main memory.
type Contents = Vec<(EffAddr, Vec<u8>)>;
type Parsed<T> = std::result::Result<T, String>;

fn load(text: &str) -> Parsed<(u64, PathBuf)> {
    let (address, file) = text.split_once('=').ok_or("write it as 0x10000=input.bin")?;
    Ok((whole_number(address)?, file.into()))
}

fn dump(text: &str) -> Parsed<(u64, u64, PathBuf)> {
    let parts = text.split_once('=').and_then(|(range, file)| Some((range.split_once(':')?, file)));
    let ((address, length), file) = parts.ok_or("write it as 0x10000:4096=output.bin")?;
    Ok((whole_number(address)?, whole_number(length)?, file.into()))
}

fn check_range(machine: &Machine, option: &str, address: u64, length: u64) -> Result<()> {
    if address.checked_add(length).is_some_and(|end| end <= machine.memory_bytes()) {
        return Ok(());
    }
    Err(Error::input(format!(
        "{option}: {length} bytes at {address:#x} lie outside main memory, which ends at {:#x}; move them, or raise memory.size_mib with --set",
        machine.memory_bytes()
    )))
}

fn spe_json(spe: &SpeState, instructions: u64) -> Value {
    json!({
        "stop": spe.stop,
        "instructions": instructions,
        "mailbox": spe.mailbox,
        "stdout": String::from_utf8_lossy(&spe.stdout),
        "stderr": String::from_utf8_lossy(&spe.stderr),
        "registers": spe.registers.iter().map(|register| format!("{:032x}", register.to_u128())).collect::<Vec<_>>(),
    })
}

fn describe(spes: &[SpeState], with_registers: bool) -> String {
    let mut text = String::new();
    for (index, spe) in spes.iter().enumerate() {
        for printed in [&spe.stdout, &spe.stderr].map(|bytes| String::from_utf8_lossy(bytes)) {
            printed.lines().for_each(|line| _ = writeln!(text, "{line}"));
        }
        let _ = match spe.stop {
            Some(code @ 0x2000..=0x20ff) => {
                write!(text, "spe{index}: stop {code:#x} (exit status {})", code & 0xff)
            }
            Some(code) => write!(text, "spe{index}: stop {code:#x}"),
            None => write!(text, "spe{index}: did not reach a stop"),
        };
        let words: Vec<_> = spe.mailbox.iter().take(SHOWN_WORDS).map(u32::to_string).collect();
        let _ = match spe.mailbox.len() {
            0 => writeln!(text),
            1..=SHOWN_WORDS => writeln!(text, "; mailbox: {}", words.join(" ")),
            count => writeln!(text, "; mailbox: {} … ({count} words)", words.join(" ")),
        };
        let shown = |&(number, register): &(usize, &Quad)| {
            if with_registers { *register != Quad::ZERO } else { number == 3 }
        };
        spe.registers
            .iter()
            .enumerate()
            .filter(shown)
            .for_each(|(number, register)| _ = writeln!(text, "  ${number} = {register:?}"));
    }
    text.trim_end().into()
}

/// A run that is ready to start.
struct Prepared {
    options: Options,
    launch: Launch,
    contents: Contents,
    included: Vec<PathBuf>,
}

impl Exec {
    /// The files and the folder that its arguments name for reading.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let loaded = self.load.iter().map(|(_, path)| path);
        // A whole program says afterwards which files it has read.
        let granted = self.allow_dir.iter().filter(|_| !is_whole_program(&self.program));
        let own = loaded.chain([&self.program]).chain(granted).cloned();
        let more = self.simulation.machine.file().into_iter().chain(self.process.input_file());
        own.chain(more.map(PathBuf::from)).collect()
    }

    /// The program, if it is the PPE's. It refuses the options of the other kind.
    fn whole_program(&self) -> Result<Option<WholeProgram<'_>>> {
        let refuse = |why: String| Err(Error::input(format!("{}: {why}", self.program.display())));
        if !is_whole_program(&self.program) {
            let several = (self.allow_dir.len() > 1).then_some("a second --allow-dir");
            return match self.process.given().or(several).filter(|_| self.program.is_file()) {
                Some(option) => refuse(format!(
                    "is no PowerPC executable, and {option} needs one; `cellsim make` or `cellsim cc --ppu` builds it"
                )),
                None => Ok(None),
            };
        }
        self.c.refuse_unless_c(&self.program)?;
        let for_spu = [
            (!self.load.is_empty(), "load"),
            (!self.dump.is_empty(), "dump"),
            (!self.mailbox.is_empty(), "mailbox"),
            (self.argp.is_some(), "argp"),
            (self.envp.is_some(), "envp"),
            (self.registers, "registers"),
        ];
        if let Some((_, option)) = for_spu.into_iter().find(|(is_given, _)| *is_given) {
            return refuse(format!(
                "is a PowerPC program, and --{option} is for an SPU program; its own arguments go after `--`"
            ));
        }
        Ok(Some(WholeProgram {
            path: &self.program,
            granted: &self.allow_dir,
            warn_unaligned: self.warn_unaligned,
            simulation: &self.simulation,
            own: &self.process,
        }))
    }

    fn output_option(&self) -> Option<&'static str> {
        self.dump.first().map(|_| "dump").or(self.simulation.trace().map(|_| "trace"))
    }

    /// Finds what is wrong with a sweep's point, without running it.
    pub fn check(self, with_input: bool) -> Result<Checked> {
        refuse_in_sweep(self.output_option())?;
        let mut checked = Checked::default();
        if let Some(program) = self.whole_program()? {
            checked.machine = program.options()?.machine;
            return with_input.then(|| program.read()).transpose().map(|_| checked);
        }
        checked.machine = self.options()?.machine;
        if with_input {
            checked.included = self.prepare()?.included;
        }
        Ok(checked)
    }

    fn options(&self) -> Result<Options> {
        match self.simulation.load(|_| 1)? {
            Options { spes: 0, .. } => {
                Err(Error::input("machine code runs on SPEs only; give --spes 1 or more"))
            }
            options => Ok(options),
        }
    }

    fn prepare(&self) -> Result<Prepared> {
        let options = self.options()?;
        let Assembled { image, included, .. } =
            toolchain::load(&self.program, &options.machine, &self.c)?;
        let mut launch = Launch::new(Arc::new(image));
        (launch.argp, launch.envp) = (
            self.argp.unwrap_or(cellsim_course::parts::Input::USUAL_ARGP),
            self.envp.unwrap_or(options.spes as u64),
        );
        launch.warn_unaligned = self.warn_unaligned;
        if let Some(folder) = self.allow_dir.first() {
            launch.files = Some(Arc::new(GrantedFolder::new(folder)?));
        }
        let mut contents = Vec::new();
        for (address, path) in &self.load {
            let bytes = cellsim_files::read_bytes(path)?.1;
            check_range(&options.machine, "--load", *address, bytes.len() as u64)?;
            contents.push((EffAddr(*address), bytes));
        }
        Ok(Prepared { options, launch, contents, included })
    }

    pub fn debug(mut self, full_screen: bool) -> Result<Exit> {
        if let Some(option) = self.output_option().or(self.simulation.account_option()) {
            return Err(Error::input(format!(
                "`--{option}` needs a whole run; give it to `cellsim exec`"
            )));
        }
        if let Some(program) = self.whole_program()? {
            return program.debug(full_screen);
        }
        // Only unoptimised code keeps its local variables.
        if Source::is_c(&self.program) {
            self.c.optimise.get_or_insert(Level::O0);
        }
        let Prepared { mut options, mut launch, contents, .. } = self.prepare()?;
        launch.files = launch.files.map(|files| Arc::new(Unchanged(files)) as _);
        // An endless loop must give the prompt back.
        options.max_cycles.get_or_insert(DEBUG_MAX_CYCLES);
        crate::sources::attach(Arc::make_mut(&mut launch.image), &self.program);
        let labels = launch.image.symbols.iter().map(|symbol| symbol.name.clone()).collect();
        crate::debug::session(
            cellsim_course::Debugger::new(options, launch, contents, self.mailbox),
            labels,
            full_screen,
        )
    }

    pub fn execute(self) -> Result<Exit> {
        if let Some(program) = self.whole_program()? {
            return program.execute();
        }
        let Prepared { mut options, launch, contents, included } = self.prepare()?;
        // A dump may replace the file that was loaded, to update it in place.
        let (mut taken, mut dumps) = (vec![&*self.program], Vec::new());
        taken.extend(included.iter().map(PathBuf::as_path).chain(self.simulation.machine.file()));
        for (address, length, path) in &self.dump {
            check_range(&options.machine, "--dump", *address, *length)?;
            dumps.push((*address..address + length, Output::apart_from(path, &taken)?));
            taken.push(path);
        }
        taken.extend(self.load.iter().map(|(_, path)| &**path));
        self.simulation.trace().map(|path| Output::apart_from(path, taken)).transpose()?;
        let form = self.simulation.form(self.dump.iter().map(|(.., path)| &**path))?;

        let recording = self.simulation.record("exec", launch.image.name.clone(), &mut options)?;
        let began = Instant::now();
        let run = progress::show(&options.monitor, || {
            exec::exec(&options, &launch, &contents, &self.mailbox)
        });
        let host_time = began.elapsed();
        let mut written = recording.map_or(Ok(()), |recording| recording.finish(&run.outcome));
        // After a fault, memory shows how far the program got.
        for (range, output) in dumps {
            const PIECE: u64 = 1 << 20;
            let piece = |start: u64| {
                run.memory.read_bytes(EffAddr(start), PIECE.min(range.end - start) as usize)
            };
            written = written.and(output.write(|file| {
                range
                    .clone()
                    .step_by(PIECE as usize)
                    .try_for_each(|start| file.write_all(&piece(start)))
            }));
        }
        let counts = run
            .outcome
            .stats
            .iter()
            .flat_map(|stats| &stats.cores[1..])
            .map(|work| work.instructions);
        let spes: Value =
            run.spes.iter().zip(counts).map(|(spe, count)| spe_json(spe, count)).collect();
        let result = Some((json!({"spes": spes}), describe(&run.spes, self.registers)));
        let input = launch.image.name.clone();
        let exit = Account {
            workload: "exec",
            input,
            notes: Vec::new(),
            options: &options,
            overrides: self.simulation.machine.overrides(&options.machine),
            host_time,
            result,
            outcome: run.outcome,
        }
        .print(form);
        written.and(exit)
    }
}
