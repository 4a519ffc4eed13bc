//! The calls that a program makes to the host.

#[cfg(target_os = "linux")]
mod against_linux;
#[path = "../common/mod.rs"]
pub mod common;
mod script;

use cellsim_core::exec::{self, Errno, HostFile, HostFiles, Launch, OpenMode};
use cellsim_core::{Machine, Options};
use cellsim_toolchain::{Includes, assemble_text};
use common::{Scratch, cellsim, shared};
use script::{FAILED, Script, c99, posix};

const EPERM: u32 = 1;
const EACCES: u32 = 13;
const ENOSYS: u32 = 38;

#[test]
fn the_reference_cases_hold() {
    let Some(cases) = shared("cases") else { return };
    for (name, mailbox) in
        [("open-excl", &[0, 0, 17, 9][..]), ("open-rdonly-append", &[0, 0, 9]), ("stop-2104", &[7])]
    {
        let folder = Scratch::default();
        folder.write("old", "kept");
        let source = format!("{cases}/{name}/{name}.s");
        let spe =
            &common::json(&["exec", &source, "--allow-dir", &folder.path("")])["result"]["spes"][0];
        assert_eq!(spe["mailbox"], serde_json::json!(mailbox), "{name}");
        assert_eq!(folder.read("old"), "kept");
    }
}

#[test]
fn every_operation_is_answered_and_any_other_is_a_fault() {
    let mut script = Script::default();
    let name = script.string("name");
    for (code, count) in [(0x2100, 41), (0x2101, 68), (0x2105, 5)] {
        (1..=count).for_each(|operation| script.call((code, operation), &[name.as_str(); 3]));
    }
    assert_eq!(script.run(&[]).results.len(), 114);
    for (code, operation) in [(0x2100, 42), (0x2101, 69), (0x2102, 1), (0x21ff, 0)] {
        let source = format!("stop {code}; .long {operation} << 24; stop 0x2000");
        let folder = Scratch::default();
        cellsim(&["exec", &folder.write("p.s", source)])
            .says(3, &[&format!("{code:#x}"), "no operation"]);
    }
}

#[test]
fn no_call_reaches_another_process() {
    let mut script = Script::default();
    let command = script.string("true");
    for call in [c99::SYSTEM, posix::WAIT, posix::SHM_OPEN] {
        script.call(call, &[&command]);
    }
    assert_eq!(script.run(&[]).results, [(FAILED, ENOSYS); 3]);

    // fork, socketcall, getpid, and a write from the SPE's own window.
    let source = r#".irp block, 1f, 2f, 3f, 4f
        stop 0x2104; .long \block; lqa $3, \block; rotqbyi $3, $3, 4; wrch $SPU_WrOutMbox, $3
        .endr
        stop 0x2000; .balign 16
        1: .quad 2, 0; 2: .quad 102, 0; 3: .quad 20, 0; 4: .quad 4, 1, 0xf0000000 + 5f, 2; 5: .ascii "hi""#;
    let folder = Scratch::default();
    let spe = &common::json(&["exec", &folder.write("p.s", source)])["result"]["spes"][0];
    let refused = ENOSYS.wrapping_neg();
    assert_eq!(spe["mailbox"], serde_json::json!([refused, refused, 1000, 2]));
    assert_eq!(spe["stdout"], "hi");
}

#[cfg(unix)]
#[test]
fn no_call_leaves_the_granted_folder() {
    let folder = Scratch::default();
    let outside = folder.write("outside/secret", "kept");
    folder.write("granted/inside", "");
    std::os::unix::fs::symlink("../outside", folder.path("granted/link")).unwrap();
    let mut script = Script::default();
    let [inside, new, writing] = ["inside", "new", "w"].map(|text| script.string(text));
    for path in ["../outside/secret", "link/secret", &outside].map(|path| script.string(path)) {
        for call in
            [posix::UNLINK, posix::MKDIR, posix::RMDIR, posix::CHDIR, posix::OPENDIR, c99::REMOVE]
        {
            script.call(call, &[&path]);
        }
        for call in [posix::CREAT, posix::CHMOD, posix::TRUNCATE, posix::UTIME, posix::ACCESS] {
            script.call(call, &[&path, "0"]);
        }
        script.call(posix::STAT, &[&path, "buffer"]);
        script.call(c99::FOPEN, &[&path, &writing]);
        script.call(c99::RENAME, &[&path, &new]);
        script.call(c99::RENAME, &[&inside, &path]);
        script.call(posix::LINK, &[&path, &new]);
    }
    for target in ["../outside", &outside].map(|path| script.string(path)) {
        script.call(posix::SYMLINK, &[&target, &new]);
    }
    let results = script.run(&["--allow-dir", &folder.path("granted")]).results;
    let errors: Vec<_> = results.iter().map(|(_, errno)| *errno).collect();
    assert_eq!(errors, [&[EACCES; 48][..], &[EPERM; 2]].concat());
    assert_eq!(folder.read("outside/secret"), "kept");
    assert!(script.run(&[]).results.iter().all(|(_, errno)| *errno == EACCES));
}

#[test]
fn folders_are_listed_in_order_and_can_be_entered() {
    let folder = Scratch::default();
    ["sub/b", "sub/a", "top"].iter().for_each(|name| _ = folder.write(name, "12345"));
    let mut script = Script::default();
    let [sub, here, top, template] =
        ["sub", ".", "../top", "tXXXXXX"].map(|text| script.string(text));
    script.call(posix::CHDIR, &[&sub]);
    script.call(posix::OPENDIR, &[&here]);
    for _ in 0..4 {
        script.call(posix::READDIR, &["0, 1", "buffer"]);
        script.call(c99::PUTS, &["buffer + 4"]);
    }
    script.call(posix::READDIR, &["0, 1", "buffer"]);
    script.call(posix::MKSTEMP, &[&template]);
    script.call(posix::STAT, &[&top, "buffer"]);
    let ran = script.run(&["--allow-dir", &folder.path("")]);
    assert_eq!(ran.stdout, ".\n..\na\nb\n");
    assert_eq!(ran.results[10..], [(0, 0), (3, 0), (0, 0)]);
    assert_eq!((ran.word(2) >> 12, ran.word(7)), (0o10, 5));
    assert_eq!(folder.read("sub/t000001"), "");
}

#[test]
fn clocks_show_simulated_time() {
    let mut script = Script::default();
    let length = script.data(".long 2, 500000000");
    script.call(posix::NANOSLEEP, &[&length, "0"]);
    script.call(posix::GETTIMEOFDAY, &["buffer", "0"]);
    script.call(posix::TIME, &["0"]);
    let ran = script.run(&["--max-cycles", "9000000000"]);
    // The first call itself takes 10,000 cycles of 3.2 GHz.
    assert_eq!((ran.word(0), ran.word(1), ran.results[2]), (2, 500_003, (2, 0)));
}

#[test]
fn printf_takes_vectors_and_counts() {
    let mut script = Script::default();
    let format = script.string("%vld|%,vhx|%;.1vf|%vc|%n%ls");
    let wide = script.data(".string32 \"wide\"");
    let list = script.data(&format!(
        ".long 1, -2, 3, 4; .short 1, 2, 3, 4, 5, 6, 7, -1; .float 1, 2.5, 3, 4
         .ascii \"abcdefghijklmnop\"; .long buffer, 0, 0, 0, {wide}"
    ));
    script.call(c99::VPRINTF, &[&format, &list, "0"]);
    script.call(c99::PERROR, &[&format!("{format} + 26"), "2"]);
    let ran = script.run(&[]);
    let counted = "1 -2 3 4|1,2,3,4,5,6,7,ffff|1.0;2.5;3.0;4.0|abcdefghijklmnop|";
    assert_eq!((&ran.stdout, ran.word(0)), (&format!("{counted}wide"), counted.len() as u32));
    assert_eq!(ran.stderr, "s: No such file or directory\n");
}

#[test]
fn a_temporary_file_needs_no_folder_and_freopen_moves_a_stream() {
    let mut script = Script::default();
    let [text, name, writing] = ["line\nmore", "log", "w"].map(|text| script.string(text));
    script.call(c99::TMPFILE, &[]);
    script.call(c99::FPUTS, &[&text, "4"]);
    script.call(c99::REWIND, &["4"]);
    script.call(c99::FGETS, &["buffer", "80", "4"]);
    script.call(c99::PUTS, &["buffer"]);
    assert_eq!(script.run(&[]).stdout, "line\n\n");
    script.call(c99::FREOPEN, &[&name, &writing, "2"]);
    script.call(c99::PUTS, &[&name]);
    let folder = Scratch::default();
    assert_eq!(script.run(&["--allow-dir", &folder.path("")]).stdout, "line\n\n");
    assert_eq!(folder.read("log"), "log\n");
}

#[test]
fn main_memory_is_given_out_apart_and_again() {
    let (malloc, free) = ((0x2105, 3), (0x2105, 2));
    let mut script = Script::default();
    script.shown_word = 1;
    script.call(malloc, &["0, 1000"]);
    script.call(malloc, &["0, 1"]);
    script.call(free, &["0, 0x3e000000"]);
    script.call(malloc, &["0, 900"]);
    script.call(posix::MMAP, &["0", "5000", "3", "0x22", "-1", "0"]);
    script.call(malloc, &["1, 0"]);
    let start = 0x3e00_0000;
    let expected = [(start, 0), (start + 1024, 0), (0, 0), (start, 0), (start + 4096, 0), (0, 12)];
    assert_eq!(script.run(&[]).results, expected);
}

#[test]
fn files_that_only_open_still_serve_lines() {
    struct Fixed;
    impl HostFiles for Fixed {
        fn open(&self, _: &str, _: OpenMode) -> Result<Box<dyn HostFile>, Errno> {
            Ok(Box::new(std::io::Cursor::new(b"one\ntwo\n".to_vec())))
        }
    }
    let mut script = Script::default();
    let [name, reading] = ["any", "r"].map(|text| script.string(text));
    script.call(c99::FOPEN, &[&name, &reading]);
    for _ in 0..2 {
        script.call(c99::FGETS, &["buffer", "80", "4"]);
        script.call(c99::FPUTS, &["buffer", "2"]);
    }
    script.call(posix::UNLINK, &[&name]);
    let text = cellsim_files::Text::new("p.s", script.source());
    let mut launch =
        Launch::new(assemble_text(&text, Includes::Refused, 1 << 18).unwrap().image.into());
    launch.files = Some(std::sync::Arc::new(Fixed));
    let spe = &exec::exec(&Options::simulated(Machine::default(), 1), &launch, &[], &[]).spes[0];
    assert_eq!((&spe.stdout[..], spe.mailbox[11]), ("one\ntwo\n".as_ref(), ENOSYS));
}

#[test]
fn random_calls_never_panic_or_hang() {
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..12 {
        let (folder, mut script) = (Scratch::default(), Script::default());
        let texts = ["a", "d/b", "d", "r+", "w+", "%d %5s%[^a]%f", "0x1p-4000 1e", "aXXXXXX"];
        let mut values = texts.map(|text| script.string(text)).to_vec();
        values.extend(
            ["0", "1", "2", "3", "4", "0x42", "-1", "0x7fffffff", "buffer", "0, 1"]
                .map(String::from),
        );
        for _ in 0..300 {
            let call = [(0x2100, 41), (0x2101, 68), (0x2105, 5)]
                .map(|(code, count)| (code, random.u32(1..=count)));
            let arguments = [(); 5].map(|()| values[random.usize(..values.len())].as_str());
            script.call(call[random.usize(..5) / 2], &arguments);
        }
        let program = folder.write("p.s", script.source());
        let granted = folder.write("granted/d/b", "12 words and 3.5\n").replace("d/b", "");
        let ran = cellsim(&["exec", &program, "--allow-dir", &granted, "--max-cycles", "5000000"]);
        assert!(
            [0, 3, 4, 5].contains(&ran.code) && !ran.stderr.contains("panick"),
            "{}",
            ran.stderr
        );
    }
}
