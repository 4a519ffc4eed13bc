//! Whole programs: Linux's calls, SPE contexts, and the checks across both sides.

use crate::common::{Ran, Scratch, has_tool};
use crate::{place, project, within};
use cellsim_core::exec::{Errno, FileStatus, HostFile, HostFiles, OpenMode, SeekableFile};
use cellsim_core::process::Process;
use cellsim_core::{Cycles, Machine, Options, Session, Status};
use serde_json::Value;
use std::io::{self, Read};
use std::sync::{Arc, LazyLock};

const CASES: &str = include_str!("../fixtures/linux/cases.c");
const WORKER: &str = include_str!("../fixtures/linux/worker.c");

/// The files of `worker`, and of `cases` in both widths.
static BUILT: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    let folder = project(&[("cases.c", CASES), ("worker.c", WORKER)]);
    let script = "cc -O2 worker.c -o worker && cellsim cc --ppu -w -O2 cases.c -lspe2 -o 32 && \
        cellsim cc --ppu -w -m64 cases.c -lspe2 -o 64";
    within(&folder, script).says(0, &[]);
    ["worker", "32", "64"].map(|name| std::fs::read(folder.path(name)).unwrap())
});

fn built() -> Scratch {
    let folder = project(&[]);
    for (name, bytes) in ["worker", "32", "64"].iter().zip(&*BUILT) {
        std::fs::write(folder.path(name), bytes).unwrap();
    }
    folder
}

/// Runs a case in both widths.
fn case(name: &str, options: &str) -> [Ran; 2] {
    let folder = built();
    [32, 64].map(|width| within(&folder, &format!("cellsim exec {width} {options} -- {name}")))
}

fn on_ppe(mark: &str) -> String {
    place("cases.c", CASES, &format!("/* {mark} */"))
}

fn on_spu(mark: &str) -> String {
    place("worker.c", WORKER, &format!("/* {mark} */"))
}

#[test]
fn files_memory_and_threads_behave_as_under_qemu() {
    let folder = project(&[("calls.c", include_str!("../fixtures/linux/calls.c"))]);
    for (width, qemu, cpu) in [(32, "qemu-ppc", "7400"), (64, "qemu-ppc64", "970 -R 0xf0000000")] {
        let script = format!(
            "cellsim cc --ppu -m{width} -O1 calls.c && cellsim exec a.out --strict --exit-status -- one 'two words'"
        );
        let ours = within(&folder, &script);
        assert!(ours.code == 7 && ours.stdout.ends_with("3 two words\n"), "{}", ours.stderr);
        if has_tool(qemu) {
            assert_eq!(
                ours.stdout,
                within(&folder, &format!("{qemu} -cpu {cpu} a.out one 'two words'")).stdout
            );
        }
    }
}

#[test]
fn right_programs_give_their_results_with_no_warning() {
    let results = (1..=12).map(|n| 3 * n + 63 + 100 * (1 - n % 2));
    let crowd: String =
        results.chain((1..=6).map(|n| 6 * n + 100)).map(|n| format!("{n} ")).collect();
    for (name, spes, printed) in [
        ("crowd", 1, &*crowd),
        ("crowd", 3, &crowd),
        ("mail", 8, "166 "),
        ("flag", 8, "66 "),
        ("print", 1, "one two three "),
        ("locked", 1, "200 "),
    ] {
        for ran in case(name, &format!("--spes {spes} --strict")) {
            assert_eq!(ran.stdout, format!("{printed}done\n"), "{name}: {}", ran.stderr);
            assert!(ran.code == 0 && !ran.stderr.contains("warning"), "{name}: {}", ran.stderr);
        }
    }
}

#[test]
fn a_thread_that_spins_is_not_executed() {
    for ran in ["mail", "flag"].into_iter().flat_map(|name| case(name, "--json")) {
        let run: Value = serde_json::from_str(&ran.stdout).unwrap();
        let [cycles, instructions] =
            [&run["cycles"], &run["cores"][0]["instructions"]].map(|own| own.as_u64().unwrap());
        assert!(cycles > 20_000_000 && instructions < 100_000, "{instructions} in {cycles}");
    }
}

#[test]
fn each_mistake_is_reported_with_its_lines() {
    let own = String::from;
    for (name, options, code, words) in [
        (
            "unjoined",
            "--strict",
            3,
            vec![own("DMA race"), on_ppe("shows"), on_spu("the put"), own("joined")],
        ),
        ("early", "--strict", 3, vec![on_ppe("shows"), on_spu("the put"), own("wait for tag 0")]),
        ("late", "--strict", 3, vec![on_ppe("writes late"), on_spu("the get"), own("(jobs+0xa0)")]),
        ("unlocked", "--strict", 3, vec![own("data race"), on_ppe("counts"), own("(counter)")]),
        ("no-mail", "", 4, vec![on_ppe("polls"), on_ppe("runs it"), on_spu("awaits mail")]),
        ("too-many", "--spes 1", 4, vec![on_ppe("joins"), own("waits for an SPE")]),
        ("locks", "", 4, vec![on_ppe("locks"), own("`first`"), own("`second`"), on_ppe("joins")]),
        ("unaligned", "", 3, vec![on_spu("the get"), own("`jobs+0x4`"), own("aligned(128)")]),
        ("unmapped", "", 3, vec![on_spu("the get"), own("segmentation fault")]),
        ("null", "", 3, vec![on_ppe("copies"), own("inside st"), own("null pointer")]),
        ("recursion", "", 3, vec![own("in recurse"), own("stack has overflowed")]),
        ("threads", "", 3, vec![on_ppe("breeds"), own("256 threads")]),
        ("memory", "--set memory.size_mib=8", 3, vec![on_ppe("hoards"), own("8 MiB")]),
        ("unknown", "", 3, vec![on_ppe("mounts"), own("21 (`mount`)")]),
        ("fork", "", 0, vec![own("`fork` fails with ENOSYS")]),
    ] {
        for ran in case(name, options) {
            let is_right = ran.code == code && words.iter().all(|word| ran.stderr.contains(word));
            assert!(is_right, "{name} gives {}, and wants {words:?}: {}", ran.code, ran.stderr);
        }
    }
    assert!(case("unmapped", "")[1].stderr.contains("8 bytes in this 64-bit PPE program"));
}

#[test]
fn a_trace_replays_to_the_same_cycles_and_to_its_end_on_other_machines() {
    let folder = built();
    let cycles = |command: &str| {
        let ran = within(&folder, &format!("cellsim {command}"));
        assert_eq!(ran.code, 0, "{command}: {}", ran.stderr);
        serde_json::from_str::<Value>(&ran.stdout).unwrap()["cycles"].as_u64().unwrap()
    };
    for name in ["crowd", "mail", "flag"] {
        let recorded = cycles(&format!("exec 32 --spes 3 --trace t --json -- {name}"));
        assert_eq!(cycles(&format!("exec 32 --spes 3 --no-checks --json -- {name}")), recorded);
        assert_eq!(cycles("replay t --json"), recorded, "{name}");
        assert!(cycles("replay t --json --set memory.read_cycles=100000") > recorded, "{name}");
        assert!(cycles("replay t --json --set ppe.spe_read_cycles=1") <= recorded, "{name}");
    }
}

/// Every file is the worker.
struct Worker;

impl HostFiles for Worker {
    fn open(&self, _: &str, _: OpenMode) -> Result<Box<dyn HostFile>, Errno> {
        Err(Errno::DENIED)
    }

    fn open_seekable(&self, _: &str, _: OpenMode) -> Result<Box<dyn SeekableFile>, Errno> {
        Ok(Box::new(Worker))
    }
}

impl SeekableFile for Worker {
    fn read_at(&mut self, position: u64, into: &mut [u8]) -> io::Result<usize> {
        (&BUILT[0][position as usize..]).read(into)
    }

    fn write_at(&mut self, _: u64, _: &[u8]) -> io::Result<u64> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn status(&self) -> io::Result<FileStatus> {
        let mut status = FileStatus::default();
        status.bytes = BUILT[0].len() as u64;
        Ok(status)
    }
}

#[test]
fn pauses_and_copies_change_nothing() {
    let mut process =
        Process::new(Arc::new(cellsim_toolchain::read_powerpc("32", &BUILT[1]).unwrap()));
    process.arguments.push("crowd".into());
    process.host = Some(Arc::new(cellsim_toolchain::SpuPrograms::default()));
    process.files = Some(Arc::new(Worker));
    let start =
        || Session::of_process(&Options::simulated(Machine::default(), 3), &process).unwrap();
    let (whole, mut session, mut random) = (start().finish(), start(), fastrand::Rng::with_seed(1));
    loop {
        let cycles = Cycles(1 << random.u32(..18));
        let status = match random.u8(..3) {
            0 => session.run_watching(
                cycles,
                |ppe| ppe.instructions % 97 == 0,
                |spu| spu.instructions % 89 == 0,
            ),
            _ => session.run_for(cycles),
        };
        if matches!(status, Status::Finished | Status::Faulted(_)) {
            break;
        }
        if random.u8(..20) == 0 {
            session.restore(&session.snapshot().unwrap());
        }
    }
    let paused = session.finish();
    assert!(
        whole.process.as_ref().unwrap().stdout.ends_with(b"done\n"),
        "{:?}",
        whole.outcome.result
    );
    assert_eq!((paused.process, paused.outcome.stats), (whole.process, whole.outcome.stats));
}
