//! `cellsim debug`: reads commands from a terminal, with history and completion, or from a script.

use crate::ending::{interruptible, keeping_ctrl_c};
use crate::screen::Screen;
use crate::{Exit, print, tell};
use cellsim_course::Debugger;
use cellsim_files::{Error, Result};
use rustyline::error::ReadlineError;
use std::io::{ErrorKind, IsTerminal};

/// Completes commands and labels.
struct Words(Vec<String>);

impl rustyline::completion::Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..at].rfind(' ').map_or(0, |space| space + 1);
        let (commands, labels) = self.0.split_at(Debugger::COMMANDS.len());
        let known = if start == 0 { commands } else { labels };
        Ok((
            start,
            known.iter().filter(|word| word.starts_with(&line[start..at])).cloned().collect(),
        ))
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::validate::Validator for Words {}
impl rustyline::Helper for Words {}

pub fn session(mut debugger: Debugger, labels: Vec<String>, full_screen: bool) -> Result<Exit> {
    let screen = full_screen.then(Screen::open).transpose()?;
    screen.iter().try_for_each(|screen| screen.draw(&debugger, "`help` lists the commands."))?;
    let interactive = std::io::stdin().is_terminal();
    // The editor would take Ctrl-C for good. At its prompt, that is a key and no signal.
    let mut editor =
        keeping_ctrl_c(rustyline::Editor::<Words, rustyline::history::DefaultHistory>::new)
            .map_err(Error::host)?;
    editor.set_helper(Some(Words(
        Debugger::COMMANDS.iter().map(|name| String::from(*name)).chain(labels).collect(),
    )));
    loop {
        let line = match editor.readline(if interactive { "(cellsim) " } else { "" }) {
            Ok(line) if !interactive && line.trim().is_empty() => continue,
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                return Err(Error::input("the commands are not UTF-8; save the script as that"));
            }
            Err(_) => return Ok(Exit::Done),
        };
        // A paste may hold several commands, and so may a script whose lines end in a carriage return.
        for line in line.split(['\n', '\r']).filter(|own| !own.is_empty() || line.is_empty()) {
            let _ = editor.add_history_entry(line);
            let line = line.trim_start_matches('\u{feff}');
            match interruptible(debugger.interrupter(), || debugger.command(line)) {
                Some(answer) if let Some(screen) = &screen => {
                    screen.draw(&debugger, &answer.unwrap_or_else(|why| format!("error: {why}")))?
                }
                Some(Ok(answer)) => print(format_args!("{answer}\n"))?,
                Some(Err(why)) => tell(format_args!("error: {why}")),
                None => return Ok(Exit::Done),
            }
        }
    }
}
