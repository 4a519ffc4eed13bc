//! The debugger's full-screen mode: four panes above the prompt.

use crate::print;
use cellsim_course::Debugger;
use cellsim_files::{Error, Result};
use console::{Alignment, Term, pad_str, style};
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const REGISTER_COLUMNS: usize = 41;
const PIPE_ROWS: usize = 4;
const DMA_ROWS: usize = 2;
/// The rows that the panes leave for an answer, at least.
const ANSWER_ROWS: usize = 6;
const HEADING_AND_PROMPT_ROWS: usize = 5;

static IS_OPEN: AtomicBool = AtomicBool::new(false);

/// Goes back to the terminal's usual screen, if the debugger has left it.
pub fn leave() {
    if IS_OPEN.swap(false, Relaxed) {
        let mut stdout = std::io::stdout();
        let _ = stdout.write_all(b"\x1b[?1049l").and_then(|()| stdout.flush());
    }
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
        let fixed = PIPE_ROWS + DMA_ROWS + HEADING_AND_PROMPT_ROWS;
        let code_rows =
            height.saturating_sub(fixed + answer.lines().count().max(ANSWER_ROWS)).max(3);
        let panes = debugger.panes(code_rows as u32);
        let fit = |text: &str, columns: usize| {
            format!("{:.columns$}", pad_str(text, columns, Alignment::Left, None))
        };
        let heading = |text: String| style(fit(&text, width)).reverse().to_string();
        let (left, pipe) =
            (width.saturating_sub(REGISTER_COLUMNS + 1), width.saturating_sub(12) / 2);
        let row = |lines: &[String], index: usize| lines.get(index).cloned().unwrap_or_default();
        let pipes = |[cycle, even, odd]: [&str; 3]| {
            fit(&format!("{cycle:>10} {} {odd}", fit(even, pipe)), width)
        };

        let mut rows = vec![heading(format!("{} Registers, newest first", fit("Source", left)))];
        rows.extend((0..code_rows).map(|index| {
            fit(
                &format!(
                    "{} {}",
                    fit(&row(&panes.source, index), left),
                    row(&panes.registers, index)
                ),
                width,
            )
        }));
        rows.push(heading(pipes(["Cycle", "Even pipe", "Odd pipe"])));
        let issued: Vec<_> = panes
            .pipes
            .iter()
            .rev()
            .take(PIPE_ROWS)
            .rev()
            .map(|row| pipes(row.each_ref().map(String::as_str)))
            .collect();
        rows.extend((0..PIPE_ROWS).map(|index| row(&issued, index)));
        rows.push(heading(format!("DMA queue: {}", panes.transfers.len())));
        rows.extend((0..DMA_ROWS).map(|index| fit(&row(&panes.transfers, index), width)));
        rows.push(heading(panes.status));
        self.0.clear_screen().map_err(Error::host)?;
        print(format_args!("{}\n{answer}\n", rows.join("\n")))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        leave();
    }
}
