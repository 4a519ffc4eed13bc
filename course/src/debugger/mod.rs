//! A debugger with GDB's commands, on a session and its snapshots.

mod c;
mod commands;
mod cores;
mod display;
mod expression;
mod panes;
mod powerpc;
mod state;
mod stops;
mod traps;
mod travel;

use crate::workspace::Workspace;
use c::Stride;
use cellsim_core::exec::{Image, Launch};
use cellsim_core::process::Process;
use cellsim_core::{EffAddr, Fault, MainMemory, Options, Session, Snapshot, SpeId};
use cellsim_files::{excerpt, whole_number};
use cellsim_toolchain::dwarf::DebugInfo;
use cores::{Core, Setting, cores};
pub use panes::Panes;
use state::{Answer, State};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use traps::Target;
use travel::Timeline;

const HELP: &str = "\
break PLACE [spe N] [if TEST]   stop at a function, a label, a line or *ADDRESS
watch $3|NAME|PLACE [if TEST]   stop when it changes; ea:0x10000 is main memory
condition N [TEST], delete [N]  a TEST is like C: $5 == 3 && *count > 0
run, continue, step [N], next   next steps over calls; Ctrl-C stops a run
stepi, nexti, reverse-stepi     by instruction, where steps go by line of C
finish, until [PLACE]           to the end of this call, or of this loop
reverse-step [N], reverse-continue
print[/F] $3, display[/F] $3    F: x u d f; or $3[1], $3.v8_int16 and the like
print a[i].x, print *p@4        variables of C; also whatis, ptype, set x = 5
x/NF PLACE                      N values; F: x u d f i, and b h w g
set $3 = 5, set *PLACE = 5      also $3 = {1, 2, 3, 4}, and $pc = PLACE
list [PLACE], disassemble, backtrace, up, down, frame N, undisplay [N], spe N, quit
info locals|args|registers|breakpoints|dma|mailbox|signal|pipeline|display|spes
thread N, info threads          of a whole program; break PLACE thread N";

const ALIASES: &[(&str, &str)] = &[
    ("bt", "backtrace"),
    ("where", "backtrace"),
    ("si", "stepi"),
    ("ni", "nexti"),
    ("rs", "reverse-step"),
    ("rsi", "reverse-stepi"),
    ("rc", "reverse-continue"),
];

/// A session between two commands, as plain data, so that a debugger may move to another thread.
type Parked = (Snapshot, Arc<MainMemory>);

fn park(state: State) -> Option<State<Parked>> {
    state.map(|session| Some((session.snapshot()?, session.memory())))
}

/// A program, and the place in its run that is being looked at.
///
/// ```
/// use cellsim_core::{Machine, Options, exec::Launch};
/// use cellsim_toolchain::{Includes, assemble_text};
///
/// let source = cellsim_files::Text::new("count.s", "il $4, 0\ntop: ai $4, $4, 1\nbr top\n");
/// let launch = Launch::new(assemble_text(&source, Includes::Refused, 1 << 18)?.image.into());
/// let options = Options::simulated(Machine::default(), 1);
/// let mut debugger = cellsim_course::Debugger::new(options, launch, Vec::new(), Vec::new());
/// for line in ["break top if $4 == 1000", "run", "reverse-step 2"] {
///     debugger.command(line);
/// }
/// assert_eq!(debugger.command("print/d $4[0]"), Some(Ok("$4[0] = 999".into())));
/// # Ok::<(), cellsim_files::Error>(())
/// ```
pub struct Debugger {
    /// Nothing if the options cannot run.
    state: Mutex<Option<State<Parked>>>,
    refusal: String,
    interrupt: Arc<AtomicBool>,
    last_command: String,
}

impl Debugger {
    /// The commands, for completion. A shortened one means the first that it begins.
    pub const COMMANDS: &[&str] = &[
        "break",
        "continue",
        "step",
        "next",
        "print",
        "run",
        "info",
        "x",
        "watch",
        "delete",
        "disassemble",
        "backtrace",
        "reverse-step",
        "reverse-continue",
        "spe",
        "help",
        "quit",
        "list",
        "display",
        "finish",
        "until",
        "set",
        "condition",
        "undisplay",
        "stepi",
        "nexti",
        "reverse-stepi",
        "frame",
        "up",
        "down",
        "whatis",
        "ptype",
        "thread",
    ];

    /// Stops before the first instruction of SPE 0. The arguments are those of [`exec`](cellsim_core::exec::exec).
    pub fn new(
        mut options: Options,
        launch: Launch,
        memory: Vec<(EffAddr, Vec<u8>)>,
        mail: Vec<u32>,
    ) -> Debugger {
        // A race must stop at its line.
        options.strict = true;
        let local_store_bytes = options.machine.local_store_bytes();
        let setting =
            Setting { local_store_bytes, ppe: None, is_64_bit: false, files: Workspace::default() };
        let session = Session::new(&options, &launch, &memory, &mail);
        Debugger::of_session(session, setting, launch.image, Vec::new())
    }

    /// Stops before the first instruction of a whole program. Breakpoints may be set at once in
    /// `spu_programs`, which must be the very images that the process's host gives when they are
    /// loaded. Any other program is known once the run has stopped in it. What it writes to files is
    /// kept in memory.
    pub fn of_process(
        mut options: Options,
        process: &Process,
        spu_programs: Vec<Arc<Image>>,
    ) -> Debugger {
        options.strict = true;
        let (image, files) =
            (Arc::clone(&process.executable.image), Workspace::in_front_of(process.files.clone()));
        let mut process = process.clone();
        process.files = Some(Arc::new(files.clone()));
        let setting = Setting {
            local_store_bytes: options.machine.local_store_bytes(),
            ppe: Some(Arc::clone(&image)),
            is_64_bit: process.executable.is_64_bit,
            files,
        };
        Debugger::of_session(Session::of_process(&options, &process), setting, image, spu_programs)
    }

    fn of_session(
        session: Result<Session<'static>, Fault>,
        setting: Setting,
        image: Arc<Image>,
        others: Vec<Arc<Image>>,
    ) -> Debugger {
        let state = session.map(|session| {
            let thread = cores(&session).into_iter().find(|core| core.is_thread());
            let (focus, spes) = (thread.unwrap_or(Core::Spe(SpeId(0))), session.spes());
            let (mut timeline, info) =
                (Timeline::new(session, setting), Arc::new(DebugInfo::of(&image)));
            timeline.forward(Target::Instruction(focus, 0), &[], focus);
            let mut state = State {
                timeline,
                programs: vec![(Arc::clone(&image), Arc::clone(&info))],
                image,
                info,
                frame: None,
                counts_instructions: false,
                traps: Vec::new(),
                displays: Vec::new(),
                focus,
                cause: None,
                has_moved: false,
                listed: None,
                warnings_shown: 0,
                output_shown: vec![0; if thread.is_some() { 2 } else { spes }],
            };
            others.iter().for_each(|image| state.within(image, |_| ()));
            state
        });
        Debugger {
            refusal: state.as_ref().err().map(ToString::to_string).unwrap_or_default(),
            interrupt: state
                .as_ref()
                .map(|own| Arc::clone(&own.timeline.interrupt))
                .unwrap_or_default(),
            state: Mutex::new(state.ok().and_then(park)),
            last_command: String::new(),
        }
    }

    fn with_state<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        let mut parked = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let mut state =
            parked.take()?.map(|(snapshot, memory)| Some(snapshot.resume_in(memory)))?;
        let result = work(&mut state);
        *parked = park(state);
        Some(result)
    }

    /// A flag that another thread can set to stop the command that is running.
    pub fn interrupter(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.interrupt)
    }

    /// The state for a full screen, with `rows` lines of source and as many instructions.
    pub fn panes(&self, rows: u32) -> Panes {
        self.with_state(|state| state.panes(rows)).unwrap_or_default()
    }

    /// Does one command, and gives its answer or why it was refused; `None` after `quit`.
    pub fn command(&mut self, line: &str) -> Option<Answer> {
        // As in GDB, an empty line repeats the last command.
        let line =
            if line.trim().is_empty() { self.last_command.clone() } else { line.trim().into() };
        self.last_command.clone_from(&line);
        let (word, argument) = line
            .split_once(char::is_whitespace)
            .map_or((&line[..], ""), |(word, rest)| (word, rest.trim()));
        let (word, format) = word.split_once('/').unwrap_or((word, ""));
        let alias = ALIASES.iter().find(|(short, _)| *short == word).map(|(_, name)| name);
        let name = alias.or(Self::COMMANDS.iter().find(|name| name.starts_with(word))).copied();
        Some(match name {
            _ if word.is_empty() || word.starts_with('#') => Ok(String::new()),
            Some("quit") => return None,
            Some("help") => Ok(HELP.into()),
            None => {
                let nearest =
                    cellsim_core::config::nearest(word, Self::COMMANDS).unwrap_or(&"help");
                Err(format!(
                    "`{}` is not a command; the nearest is `{nearest}`, and `help` lists them",
                    excerpt(word)
                ))
            }
            Some(name) => {
                if name == "list" {
                    self.last_command = name.into();
                }
                let answer = self.with_state(|state| dispatch(state, name, format, argument));
                self.interrupt.store(false, Relaxed);
                answer.unwrap_or_else(|| Err(self.refusal.clone()))
            }
        })
    }
}

fn dispatch(state: &mut State, name: &str, format: &str, argument: &str) -> Answer {
    let count = || if argument.is_empty() { Ok(1) } else { whole_number(argument) };
    state.counts_instructions = matches!(name, "stepi" | "nexti" | "reverse-stepi");
    let is_c = state.image.is_compiled();
    match name {
        "step" if is_c => state.step_lines(Stride::Into, count()?),
        "next" if is_c => state.step_lines(Stride::Over, count()?),
        "until" if is_c && argument.is_empty() => state.step_lines(Stride::Onward, 1),
        "reverse-step" if is_c => state.reverse_lines(count()?),
        "finish" if is_c => state.finish_function(),
        "frame" | "up" | "down" => state.choose_frame(name, argument),
        "whatis" | "ptype" => state.describe_type(argument, name == "ptype"),
        "break" => state.add_breakpoint(argument),
        "watch" => state.add_watchpoint(argument),
        "condition" => state.set_condition(argument),
        "delete" => state.delete(argument),
        "run" => state.run(),
        "continue" => state.go_on(),
        "step" | "stepi" => state.step(count()?),
        "next" | "nexti" => state.next(count()?),
        "finish" => state.finish(),
        "until" => state.until(argument),
        "reverse-step" | "reverse-stepi" => state.reverse_step(count()?),
        "reverse-continue" => state.reverse_continue(),
        "spe" => state.switch(state.spe_named(argument)?),
        "thread" if argument.is_empty() => state.switch(state.focus),
        "thread" => state.switch(state.thread_named(argument)?),
        "set" => state.set(argument),
        "print" => state.print(argument, format),
        "display" => state.display(argument, format),
        "undisplay" => state.undisplay(argument),
        "x" => state.examine(argument, format),
        "list" => state.list_anywhere(argument),
        "disassemble" => state.disassemble(argument),
        "backtrace" => state.backtrace(),
        _ => state.info(argument.trim_start_matches("spu").trim()),
    }
}
