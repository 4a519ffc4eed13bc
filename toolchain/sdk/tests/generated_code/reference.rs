//! Programs whose output must be that of GCC's code for the PowerPC, which has the SPU's byte order
//! and type sizes, under QEMU.

use crate::{LEVELS, compile, loops, operations, run, seeds};
use std::process::Command;

const GCC: &str = "powerpc-linux-gnu-gcc";
const FLAGS: [&str; 3] = ["-w", "-fno-strict-aliasing", "-I/usr/include/csmith"];

fn are_installed(tools: &[&str]) -> bool {
    // csmith leaves a file behind.
    let folder = tempfile::tempdir().unwrap();
    let missing = tools
        .iter()
        .find(|tool| Command::new(tool).arg("--version").current_dir(&folder).output().is_err());
    assert!(missing.is_none() || std::env::var_os("CI").is_none(), "CI needs {missing:?}");
    // Not `eprintln!`, which the test harness would hide.
    missing.inspect(|tool| {
        _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("skipped: {tool} is not installed\n").as_bytes(),
        )
    });
    missing.is_none()
}

/// `None` if it does not end within so many seconds.
fn expected_output(text: &str, seconds: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("test.c"), text).unwrap();
    let built = Command::new(GCC)
        .args(FLAGS)
        // A pointer to a member of a packed structure is undefined, and goes wrong on an SPU.
        .args(["-O1", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"])
        .args(["-static", "-ffp-contract=off", "test.c"])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let ran = Command::new("timeout")
        .args([seconds, "qemu-ppc", "./a.out"])
        .current_dir(&folder)
        .output()
        .unwrap();
    ran.status.success().then(|| String::from_utf8(ran.stdout).unwrap())
}

fn check(name: &str, text: &str, expected: &str) {
    let kept = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.c"));
    std::fs::write(&kept, text).unwrap();
    for level in LEVELS {
        let what = format!("{} at {level:?}", kept.display());
        let image = match compile(text, level, &[&FLAGS[..], &["-ffp-contract=off"]].concat()) {
            Err(error)
                if name.starts_with("csmith")
                    && level == LEVELS[0]
                    && error.message.contains("local store") =>
            {
                continue;
            }
            image => image.unwrap_or_else(|error| panic!("{what}: {error}")),
        };
        let printed = String::from_utf8(run(image, &[], &what).0.stdout).unwrap();
        assert_eq!(
            printed.lines().zip(expected.lines()).find(|(ours, theirs)| ours != theirs),
            None,
            "{what}"
        );
        assert_eq!(printed.len(), expected.len(), "{what}");
    }
    std::fs::remove_file(kept).unwrap();
}

fn check_all(programs: impl Iterator<Item = (String, String)>) {
    if are_installed(&[GCC, "qemu-ppc"]) {
        programs.for_each(|(name, text)| {
            check(&name, &text, &expected_output(&text, "60").expect("the reference ends"))
        });
    }
}

#[test]
fn the_language_means_what_it_does_to_gcc() {
    check_all([("language".into(), include_str!("language.c").into())].into_iter());
}

#[test]
fn random_loops_agree_with_gcc() {
    check_all(seeds(3).map(|seed| (format!("loops{seed}"), loops::program(seed))));
}

#[test]
fn random_operations_agree_with_gcc() {
    check_all(seeds(3).map(|seed| (format!("operations{seed}"), operations::program(seed))));
}

#[test]
fn csmith_programs_agree_with_gcc() {
    let folder = tempfile::tempdir().unwrap();
    if !are_installed(&[GCC, "qemu-ppc", "csmith"]) {
        return;
    }
    let ending = (1..).filter_map(|seed: u64| {
        let options = ["--seed", &seed.to_string(), "--no-argc", "--concise", "--max-funcs", "6"];
        let text = String::from_utf8(
            Command::new("csmith").args(options).current_dir(&folder).output().unwrap().stdout,
        )
        .unwrap();
        // Some never end.
        expected_output(&text, "0.5").map(|expected| (seed, text, expected))
    });
    ending
        .take(seeds(4).count())
        .for_each(|(seed, text, expected)| check(&format!("csmith{seed}"), &text, &expected));
}
