//! The debugger's full-screen mode: five panes above the prompt.

use crate::print;
use cellsim_course::Debugger;
use cellsim_files::{Error, Result};
use console::{Alignment, Term, pad_str, style};
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const REGISTER_COLUMNS: usize = 40;
const PIPE_ROWS: usize = 4;
const DMA_ROWS: usize = 2;
/// The rows that the panes leave for an answer, at least.
const ANSWER_ROWS: usize = 3;
const HEADING_AND_PROMPT_ROWS: usize = 6;

static IS_OPEN: AtomicBool = AtomicBool::new(false);

/// Goes back to the terminal's usual screen, if the debugger has left it.
pub fn leave() {
    if IS_OPEN.swap(false, Relaxed) {
        let mut stdout = std::io::stdout();
        let _ = stdout.write_all(b"\x1b[?1049l").and_then(|()| stdout.flush());
    }
}

/// Cut or padded to a width.
fn fit(text: &str, columns: usize) -> String {
    pad_str(text, columns, Alignment::Left, Some("…")).into()
}

/// In as many rows as it needs, so that no instruction loses an operand.
fn wrapped(text: &str, columns: usize) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters
        .chunks(columns.max(1))
        .map(String::from_iter)
        .chain(text.is_empty().then(String::new))
        .collect()
}

/// Wraps the lines, and drops the first ones until the one with the arrow is whole within `rows`.
fn around_the_arrow(lines: &[String], columns: usize, rows: usize) -> Vec<String> {
    let mut shown = Vec::new();
    for line in lines {
        let own = wrapped(line, columns);
        if line.starts_with("=>") {
            shown.drain(..(shown.len() + own.len()).saturating_sub(rows).min(shown.len()));
        } else if shown.len() + own.len() > rows
            && shown.iter().any(|row: &String| row.starts_with("=>"))
        {
            break;
        }
        shown.extend(own);
    }
    shown
}

/// The terminal's alternate screen, for as long as this lives.
pub struct Screen(Term);

impl Screen {
    pub fn open() -> Result<Screen> {
        if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
            return Err(Error::input("--tui needs a terminal; leave it out in a script"));
        }
        IS_OPEN.store(true, Relaxed);
        print("\x1b[?1049h").map(|()| Screen(Term::stdout()))
    }

    pub fn draw(&self, debugger: &Debugger, answer: &str) -> Result<()> {
        let (height, width) = self.0.size();
        let (height, width) = (usize::from(height), usize::from(width));
        let answer_rows: usize = answer.lines().map(|line| wrapped(line, width).len()).sum();
        let free = height
            .saturating_sub(DMA_ROWS + HEADING_AND_PROMPT_ROWS + answer_rows.max(ANSWER_ROWS));
        let pipe_rows = PIPE_ROWS.min(free / 4).max(1);
        let text_rows = (free.saturating_sub(pipe_rows) / 2).max(2);
        let panes = debugger.panes(text_rows as u32);
        let heading = |text: &str| style(fit(text, width)).reverse().to_string();
        let filled = |lines: Vec<String>, count| {
            lines.into_iter().chain(std::iter::repeat(String::new())).take(count)
        };

        let mut rows = Vec::new();
        if !panes.source.is_empty() {
            rows.push(heading("Source"));
            rows.extend(filled(panes.source, text_rows).map(|line| fit(&line, width)));
        }
        let left = width.saturating_sub(REGISTER_COLUMNS + 1).max(width / 3).max(8);
        let title = if panes.variables.is_empty() {
            "Registers, newest first"
        } else {
            "Variables, then registers"
        };
        rows.push(heading(&format!("{} {title}", fit("Instructions", left))));
        let code = filled(around_the_arrow(&panes.code, left, text_rows), text_rows);
        let beside = |(code, register): (String, String)| {
            fit(&format!("{} {register}", fit(&code, left)), width)
        };
        rows.extend(
            code.zip(filled([panes.variables, panes.registers].concat(), text_rows)).map(beside),
        );

        let pipe = (width.saturating_sub(12) / 2).max(8);
        let pipes = |[cycle, even, odd]: [&str; 3]| {
            fit(&format!("{cycle:>10} {} {odd}", fit(even, pipe)), width)
        };
        rows.push(heading(&pipes(["Cycle", "Even pipe", "Odd pipe"])));
        let issued = panes.pipes.iter().flat_map(|[cycle, even, odd]| {
            let [even, odd] = [even, odd].map(|text| wrapped(text, pipe));
            let count = even.len().max(odd.len());
            let lines =
                filled(vec![cycle.clone()], count).zip(filled(even, count).zip(filled(odd, count)));
            lines.map(|(cycle, (even, odd))| pipes([&cycle, &even, &odd]))
        });
        let mut issued: Vec<_> = issued.collect();
        rows.extend(filled(issued.split_off(issued.len().saturating_sub(pipe_rows)), pipe_rows));
        rows.push(heading(&format!("DMA queue: {}", panes.transfers.len())));
        rows.extend(filled(panes.transfers, DMA_ROWS).map(|line| fit(&line, width)));
        rows.push(heading(&panes.status));
        self.0.clear_screen().map_err(Error::host)?;
        print(format_args!("{}\n{answer}\n", rows.join("\n")))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        leave();
    }
}
