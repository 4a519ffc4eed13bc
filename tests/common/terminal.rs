//! The debugger in a real terminal.

use super::{Scratch, has_tool};
use std::process::Command;

/// `cellsim debug` in a terminal of its own.
pub struct Terminal(Scratch);

impl Terminal {
    /// Starts `cellsim debug` with those arguments, unless tmux is missing.
    pub fn open(columns: &str, arguments: &[&str]) -> Option<Terminal> {
        let terminal = has_tool("tmux").then(|| Terminal(Scratch::default()))?;
        let start = [
            "new-session",
            "-d",
            "-x",
            columns,
            "-y",
            "30",
            env!("CARGO_BIN_EXE_cellsim"),
            "debug",
        ];
        terminal.tmux(&[&start, arguments].concat());
        terminal.shows(&["(cellsim)"]);
        Some(terminal)
    }

    /// Gives its tmux a command.
    pub fn tmux(&self, arguments: &[&str]) -> String {
        let output =
            Command::new("tmux").args(["-S", &self.0.path("socket")]).args(arguments).output();
        String::from_utf8_lossy(&output.unwrap().stdout).into_owned()
    }

    /// Presses `keys` before each look, until the screen has all of `texts`.
    #[track_caller]
    pub fn shows_after(&self, keys: &[&str], texts: &[&str]) {
        let mut screens = (0..300).map(|_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            self.tmux(&[&["send-keys"], keys].concat());
            self.tmux(&["capture-pane", "-p"])
        });
        let found = screens.any(|screen| texts.iter().all(|text| screen.contains(text)));
        assert!(found, "one of {texts:?} is missing from:\n{}", self.tmux(&["capture-pane", "-p"]));
    }

    /// Waits until the screen has all of `texts`.
    #[track_caller]
    pub fn shows(&self, texts: &[&str]) {
        self.shows_after(&[], texts);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
