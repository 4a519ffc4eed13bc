//! A debugger with GDB's commands.
//!
//! A run is deterministic, so a place in it is just a count of one SPE's instructions. Every command
//! runs the program again from the start, which makes going backwards as easy as going on.

mod display;
mod panes;
mod travel;

use cellsim_core::exec::Launch;
use cellsim_core::{Cycle, EffAddr, LsAddr, Options};
use cellsim_files::{excerpt, whole_number};
pub use panes::Panes;
use std::path::Path;
use travel::{Goal, Moment, Trap};

const HELP: &str = "\
break PLACE     stop at a label, a line or *ADDRESS     watch $3|PLACE  stop when it changes
delete [N]      remove one, or all                      run, continue   go on to the next stop
step [N], next  one instruction; next steps over calls  reverse-step [N], reverse-continue
print[/F] $3    F: x u d f, or $3.v8_int16 and the like x/NF PLACE      N words; F: x u d f i, b h g
disassemble     the code around here                    backtrace       the open calls
spe N           look at another SPE at this cycle       quit
info registers|breakpoints|dma|mailbox|signal|pipeline";

type Answer = Result<String, String>;

/// A program, and the place in its run that is being looked at.
pub struct Debugger {
    options: Options,
    launch: Launch,
    memory: Vec<(EffAddr, Vec<u8>)>,
    mail: Vec<u32>,
    traps: Vec<Trap>,
    now: Moment,
    started: bool,
    /// Where the last move ended. Looking at an SPE that has stopped must not lose it.
    cycle: Cycle,
    last_command: String,
}

impl Debugger {
    /// The commands, for completion.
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
        let mut debugger = Debugger {
            options,
            launch,
            memory,
            mail,
            traps: Vec::new(),
            now: Moment::default(),
            started: false,
            cycle: Cycle::default(),
            last_command: String::new(),
        };
        debugger.now = debugger.travel(0, Goal::Instruction(0));
        debugger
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
        let aliases = [
            ("bt", "backtrace"),
            ("where", "backtrace"),
            ("si", "step"),
            ("stepi", "step"),
            ("ni", "next"),
            ("nexti", "next"),
            ("rs", "reverse-step"),
            ("reverse-stepi", "reverse-step"),
            ("rc", "reverse-continue"),
            ("thread", "spe"),
        ];
        let alias = aliases.iter().find(|(short, _)| *short == word).map(|(_, name)| name);
        let count = || if argument.is_empty() { Ok(1) } else { whole_number(argument) };
        let at = self.now.instructions;
        Some(match alias.or(Self::COMMANDS.iter().find(|name| name.starts_with(word))).copied() {
            _ if word.is_empty() || word.starts_with('#') => Ok(String::new()),
            Some("quit") => return None,
            Some("help") => Ok(HELP.into()),
            Some("break") => {
                self.places(argument).map(|addresses| self.add_trap(Trap::Break(addresses)))
            }
            Some("watch") if argument.starts_with('$') => {
                register(argument).map(|number| self.add_trap(Trap::Register(number)))
            }
            Some("watch") => {
                self.address(argument).map(|address| self.add_trap(Trap::Store(address)))
            }
            Some("delete") => self.delete(argument),
            Some("run") => Ok(self.go(Goal::Trap { from: 0, until: u64::MAX })),
            Some("continue") => {
                Ok(self.go(Goal::Trap { from: at + u64::from(self.started), until: u64::MAX }))
            }
            Some("step") => {
                count().map(|count| self.go(Goal::Instruction(at.saturating_add(count))))
            }
            Some("next") => Ok(self.go(Goal::Return { after: at, depth: self.now.calls.len() })),
            Some("reverse-step") => {
                count().map(|count| self.go(Goal::Instruction(at.saturating_sub(count))))
            }
            Some("reverse-continue") => {
                let earlier =
                    self.travel(self.now.spe, Goal::Trap { from: u64::MAX, until: at }).last_trap;
                Ok(self.go(Goal::Instruction(earlier.unwrap_or(0))))
            }
            Some("spe") => self.switch(argument),
            Some("print") => self.print(argument, format),
            Some("x") => self.examine(argument, format),
            Some("disassemble") => self.disassemble(argument),
            Some("backtrace") => Ok(self.backtrace()),
            Some("info") => self.info(argument.trim_start_matches("spu").trim()),
            _ => Err(format!("`{}` is not a command; `help` lists them", excerpt(word))),
        })
    }

    fn add_trap(&mut self, trap: Trap) -> String {
        self.traps.push(trap);
        let scope =
            if self.options.spes > 1 { "; it stops only the SPE that `spe N` selects" } else { "" };
        self.describe_trap(self.traps.len() - 1) + scope
    }

    fn delete(&mut self, argument: &str) -> Answer {
        match argument.parse::<usize>() {
            _ if argument.is_empty() => self.traps.clear(),
            Ok(number) if (1..=self.traps.len()).contains(&number) => {
                _ = self.traps.remove(number - 1)
            }
            _ => return Err("give one number from `info breakpoints`, or none for all".into()),
        }
        self.now.trap = None;
        Ok(format!("What is left, numbered anew:\n{}", self.info("breakpoints")?))
    }

    fn go(&mut self, goal: Goal) -> String {
        (self.now, self.started) = (self.travel(self.now.spe, goal), true);
        self.cycle = self.now.cycle;
        self.whereabouts()
    }

    fn switch(&mut self, argument: &str) -> Answer {
        let spe = argument.parse().ok().filter(|spe| usize::from(*spe) < self.options.spes);
        self.now = self.travel(
            spe.ok_or(format!("name an SPE from 0 to {}", self.options.spes - 1))?,
            Goal::Cycle(self.cycle),
        );
        Ok(self.whereabouts())
    }

    /// A label, a number, or a register's preferred word.
    fn address(&self, text: &str) -> Result<LsAddr, String> {
        let text = text.trim_start_matches(['*', '&']);
        let (name, offset) = text.split_once('+').unwrap_or((text, "0"));
        let base = match self.launch.image.symbol(name.trim()) {
            Some(address) => address.0,
            None if name == "$pc" => self.now.pc.0,
            None if name.starts_with('$') => self.now.register(register(name.trim())?).preferred(),
            None => whole_number(name)
                .map_err(|_| format!("`{}` is no label or address", excerpt(name)))?
                as u32,
        };
        Ok(LsAddr(
            base.wrapping_add(whole_number(offset)? as u32)
                % self.options.machine.local_store_bytes(),
        ))
    }

    /// An address, or where each copy of a line starts; never none. A bare number is a line of the main file.
    fn places(&self, text: &str) -> Result<Vec<LsAddr>, String> {
        let image = &self.launch.image;
        let (file, line) = text.rsplit_once(':').unwrap_or((&image.name, text));
        if line.parse::<u32>().is_err() {
            return Ok(vec![self.address(text)?]);
        }
        let is_named = |spot: &str| {
            spot.rsplit_once(':').is_some_and(|own| {
                own.1 == line
                    && (own.0 == file || text.contains(':') && Path::new(own.0).ends_with(file))
            })
        };
        let (mut starts, mut previous) = (Vec::new(), (false, ""));
        for own in &image.lines {
            // A place is `FILE:LINE`, or `FILE:LINE (in macro `NAME`, used at FILE:LINE)`.
            let (written, rest) = own.place.split_once(" (in macro ").unwrap_or((&own.place, ""));
            let is_used = rest
                .split_once(", used at ")
                .is_some_and(|(_, at)| is_named(at.trim_end_matches(')')));
            if is_used && !previous.0 || is_named(written) && previous.1 != own.place {
                starts.push(own.address);
            }
            previous = (is_used, &own.place);
        }
        Some(starts)
            .filter(|starts| !starts.is_empty())
            .ok_or(format!("line {line} of {} has no instruction", excerpt(file)))
    }
}

fn register(text: &str) -> Result<u8, String> {
    let number = match text.trim_start_matches(['$', 'r']) {
        "lr" => Some(0),
        "sp" => Some(1),
        digits => digits.parse().ok().filter(|number| *number < 128),
    };
    number.ok_or_else(|| format!("`{}` is not a register; write one such as $3", excerpt(text)))
}
