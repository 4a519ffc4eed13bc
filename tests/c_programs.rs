//! C at the command line: setting up, `cc`, places in C, the debugger and marking.

pub mod common;

mod c_programs {
    mod baseline;
    mod cc;
    mod course;
    mod csmith;
    mod debugger;
    mod linux;
    mod places;
    mod sdk;
    mod setup;
    mod whole;
}

use common::{Ran, Scratch, cellsim, in_shell};
use std::sync::LazyLock;

/// What `cellsim setup` said. On a fresh machine, it has installed Clang by then.
static SET_UP: LazyLock<String> = LazyLock::new(|| {
    let ran = cellsim(&["setup", "--spu"]);
    ran.says(0, &[]);
    ran.stdout
});

/// A folder of files, once C can be compiled.
fn project(files: &[(&str, &str)]) -> Scratch {
    LazyLock::force(&SET_UP);
    let folder = Scratch::default();
    files.iter().for_each(|(name, text)| _ = folder.write(name, text));
    folder
}

/// Runs a script in a folder. There `cellsim` is the binary, and `cc` is `cellsim cc --spu`.
fn within(folder: &Scratch, script: &str) -> Ran {
    let functions = r#"cellsim() { "$CELLSIM" "$@"; }; cc() { cellsim cc --spu "$@"; }"#;
    in_shell(&format!("cd '{}' || exit; {functions}\n{script}", folder.path("")))
}

/// `name:line`, for the line of `text` that has `mark` in it.
fn place(name: &str, text: &str, mark: &str) -> String {
    format!("{name}:{}", 1 + text.lines().position(|line| line.contains(mark)).expect(mark))
}
