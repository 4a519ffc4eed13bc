//! The workbench and the page of `trace view`, in Chromium. The tests themselves are in `web/site/tests`.

pub mod common;

use common::{Scratch, cellsim, has_tool};
use flate2::{Compression, write::GzEncoder};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

/// All that a browser may load before the first run, and the labs too.
fn packed_bytes_without_compiler(site: &str) -> usize {
    let files =
        walkdir::WalkDir::new(site).into_iter().filter_entry(|own| own.file_name() != "compiler");
    let packed = |path: &Path| {
        let mut packer = GzEncoder::new(Vec::new(), Compression::default());
        packer.write_all(&std::fs::read(path).unwrap()).unwrap();
        packer.finish().unwrap().len()
    };
    files.flatten().filter(|own| own.file_type().is_file()).map(|own| packed(own.path())).sum()
}

fn check_serving(folder: &Scratch) {
    cellsim(&["lab", "new", &folder.path("my sums")]).says(0, &[]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_cellsim"));
    command.args(["web", "--port", "0", "--no-open", "--assignment", &folder.path("my sums")]);
    let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = first.split('/').nth(2).unwrap();
    let status = |path: &str| {
        let (mut stream, mut answer) = (std::net::TcpStream::connect(address).unwrap(), [0; 12]);
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_exact(&mut answer).unwrap();
        String::from_utf8_lossy(&answer[9..]).into_owned()
    };
    let task = "/assignments/my%20sums";
    let paths = [
        "/?assignment=a",
        &format!("{task}/handout.md"),
        &format!("{task}/solution/program.s"),
        "/../Cargo.toml",
    ];
    let statuses = paths.map(status);
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(address.starts_with("127.0.0.1:"), "{first}");
    assert_eq!(statuses, ["200", "200", "404", "404"]);
}

#[test]
fn a_student_and_a_lecturer_do_their_work_in_a_browser() {
    if !["chromium", "npm", "make"].into_iter().all(has_tool) {
        return;
    }
    let (folder, sources) =
        (Scratch::default(), Path::new(env!("CARGO_MANIFEST_DIR")).join("web/site"));
    let site = folder.path("site");
    cellsim(&["web", "--out", &site]).says(0, &[]);
    let bytes = packed_bytes_without_compiler(&site);
    assert!(bytes <= 2_000_000, "{bytes}");
    check_serving(&folder);

    let run = |program: &str, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&sources).env("SITE", &site);
        let output = command.env("CELLSIM", env!("CARGO_BIN_EXE_cellsim")).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    };
    if !sources.join("node_modules/playwright-core").is_dir() {
        run("npm", &["ci", "--ignore-scripts", "--no-audit", "--no-fund"]);
    }
    run("node", &["--test", "--test-reporter=spec", "tests/all.test.mjs"]);
}
