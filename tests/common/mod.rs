//! Runs the `cellsim` binary, and finds the reference data.

pub mod terminal;

use serde_json::Value;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// How a command ended.
pub struct Ran {
    /// The exit code.
    pub code: i32,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Ran {
    /// Standard output as JSON, after exit code `code`.
    pub fn json_after(&self, code: i32) -> Value {
        assert_eq!(self.code, code, "{}", self.stderr);
        serde_json::from_str(&self.stdout).expect("standard output is one JSON value")
    }

    /// Checks the exit code, and that standard error says each of `phrases`.
    #[track_caller]
    pub fn says(&self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, code, "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "`{phrase}` is missing from: {}", self.stderr);
        }
    }
}

/// Checks that `said` has each of `phrases`, in that order.
#[track_caller]
pub fn says_in_turn(said: &str, phrases: &[&str]) {
    phrases.iter().fold(said, |rest, phrase| {
        rest.split_once(phrase).unwrap_or_else(|| panic!("{phrase} is missing from:\n{said}")).1
    });
}

/// Runs `cellsim` with `input` on standard input.
pub fn cellsim_with_input(arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cellsim"));
    run(command.args(arguments), input)
}

/// Runs a POSIX shell script, in which `$CELLSIM` is the binary.
pub fn in_shell(script: &str) -> Ran {
    run(Command::new("sh").args(["-c", script]).env("CELLSIM", env!("CARGO_BIN_EXE_cellsim")), b"")
}

fn run(command: &mut Command, input: &[u8]) -> Ran {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("the binary starts");
    let mut stdin = child.stdin.take().expect("a pipe");
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("the binary ends")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        code: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// Runs `cellsim`.
pub fn cellsim(arguments: &[impl AsRef<OsStr>]) -> Ran {
    cellsim_with_input(arguments, b"")
}

/// Runs `cellsim` with `--json`, and expects it to succeed.
pub fn json(arguments: &[&str]) -> Value {
    cellsim(&[arguments, &["--json"]].concat()).json_after(0)
}

/// A path in the reference folder beside the repository. Without the folder a test skips and says
/// so, except under CI, where it fails.
pub fn shared(relative: &str) -> Option<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(relative);
    if path.exists() {
        return Some(path.display().to_string());
    }
    assert!(std::env::var_os("CI").is_none(), "../shared/{relative} is missing");
    // The test harness hides what `eprintln!` prints.
    let _ = writeln!(std::io::stderr(), "SKIPPED: ../shared/{relative} is missing");
    None
}

/// The rows of a tab-separated reference table, without its header.
pub fn shared_table(relative: &str) -> Vec<Vec<String>> {
    let text = shared(relative)
        .map(|path| std::fs::read_to_string(path).expect("a text file"))
        .unwrap_or_default();
    text.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect()
}

/// A folder that is removed afterwards.
pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Scratch {
        Scratch(tempfile::tempdir().expect("a temporary folder"))
    }
}

impl Scratch {
    /// The path of a file in the folder.
    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Writes a file, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = PathBuf::from(self.path(name));
        std::fs::create_dir_all(path.parent().expect("a folder")).expect("a writable folder");
        std::fs::write(&path, contents).expect("a writable file");
        self.path(name)
    }

    /// Reads a file.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).expect("a text file")
    }
}

/// Whether a program is installed. Without it a test skips and says so, except under CI.
pub fn has_tool(name: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|folder| folder.join(name).is_file());
    is_there(found, name)
}

/// The same for anything else that a test needs, once it has looked for it.
pub fn is_there(found: bool, name: &str) -> bool {
    assert!(found || std::env::var_os("CI").is_none(), "{name} is not installed");
    if !found {
        let _ = writeln!(std::io::stderr(), "SKIPPED: {name} is not installed");
    }
    found
}

/// Opens a page in headless Chromium, runs `body` as an async function, and gives what it returns.
pub fn in_browser(page: &str, body: &str) -> Option<Value> {
    has_tool("chromium").then_some(())?;
    let folder = Scratch::default();
    let script = format!(
        "<script>addEventListener('load', async () => {{
             const answer = await (async () => {{ {body} }})().catch(String);
             document.documentElement.textContent = '@@' + encodeURIComponent(JSON.stringify(answer)) + '@@';
         }});</script>"
    );
    let copy = folder.write("page.html", std::fs::read_to_string(page).expect("a page") + &script);
    let flags = "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --window-size=1200,900 --virtual-time-budget=5000 --dump-dom";
    let profile = format!("--user-data-dir={}", folder.path("profile"));
    let output = Command::new("chromium")
        .args(flags.split_whitespace())
        .args([profile, format!("file://{copy}")])
        .output()
        .expect("Chromium starts");
    let dump = String::from_utf8_lossy(&output.stdout);
    let mut pieces = dump.split("@@").nth(1).expect("the script ran").split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).expect("an escape"));
        bytes.extend(piece[2..].bytes());
    }
    Some(serde_json::from_slice(&bytes).expect("JSON from the script"))
}

/// One column of a CSV file.
pub fn column(table: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let index =
        reader.headers().expect("a header").iter().position(|own| own == name).expect("the column");
    reader.records().map(|row| row.expect("a row")[index].to_owned()).collect()
}
