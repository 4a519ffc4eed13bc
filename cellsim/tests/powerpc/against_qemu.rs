//! Random instructions on random registers must leave what they leave under QEMU.
//!
//! `CELLSIM_SEEDS=200` runs more programs than the usual two.

use crate::program::{DATA, Program};
use crate::sequences::{self, SCRATCH_BYTES, float, integer};
use cellsim_core::isa::ppc::disassemble;
use fastrand::Rng;
use std::io::Write;
use std::ops::Range;
use std::process::Command;

// Where a case keeps its registers, before and after.
const GPR: i64 = 0;
const FPR: i64 = 256;
const VR: i64 = 512;
const VSCR: i64 = 1024;
const FPSCR: i64 = 1040;
const LR: i64 = 1048;
/// With the names of their moves.
const SPECIAL: [(&str, i64); 3] = [("cr", 1056), ("xer", 1064), ("ctr", 1072)];
const SCRATCH: usize = 1152;
const CASE_BYTES: usize = SCRATCH + SCRATCH_BYTES;
/// Each instruction comes first in so many cases.
const ROUNDS: usize = 6;

fn random_case(random: &mut Rng, case: &mut [u8]) {
    let single = |random: &mut Rng| float(random, 8, 23);
    let (has_singles, has_float_vectors) = (random.bool(), random.bool());
    for (offset, bytes) in (0..).step_by(8).zip(case.as_chunks_mut().0) {
        *bytes = u64::to_be_bytes(match offset {
            FPR..VR if has_singles => f64::from(f32::from_bits(single(random) as u32)).to_bits(),
            FPR..VR => float(random, 11, 52),
            VR..VSCR if has_float_vectors => single(random) << 32 | single(random),
            VSCR..FPSCR => random.u64(..2) << 16,
            FPSCR => random.u64(..8).saturating_sub(4),
            _ if offset == SPECIAL[1].1 => random.u64(..8) << 29,
            _ => integer(random),
        });
    }
}

/// A 32-bit processor moves the low half of each doubleword.
fn move_integer(program: &mut Program, loads: bool, register: i64, offset: i64) {
    let mnemonic =
        [["stw", "lwz"], ["std", "ld"]][usize::from(program.is_64_bit)][usize::from(loads)];
    program.op(mnemonic, &[register, offset + if program.is_64_bit { 0 } else { 4 }, 31]);
}

/// A function that loads all but r30, r31 and the link register from the case at r31.
fn loader(program: &mut Program) {
    program.op("li", &[30, VSCR]).op("lvx", &[0, 31, 30]).op("mtvscr", &[0]);
    program.op("lfd", &[0, FPSCR, 31]).op("mtfsf", &[255, 0]);
    for (name, offset) in SPECIAL {
        move_integer(program, true, 30, offset);
        match name {
            "cr" => program.op("mtcrf", &[255, 30]),
            _ => program.op(&format!("mt{name}"), &[30]),
        };
    }
    (0..30).for_each(|n| move_integer(program, true, n, GPR + 8 * n));
    for n in 0..32 {
        program
            .op("lfd", &[n, FPR + 8 * n, 31])
            .op("li", &[30, VR + 16 * n])
            .op("lvx", &[n, 31, 30]);
    }
    program.op("bclr", &[20, 0]);
}

fn storer(program: &mut Program) {
    (0..30).for_each(|n| move_integer(program, false, n, GPR + 8 * n));
    for n in 0..32 {
        program
            .op("stfd", &[n, FPR + 8 * n, 31])
            .op("li", &[30, VR + 16 * n])
            .op("stvx", &[n, 31, 30]);
    }
    for (name, offset) in SPECIAL {
        program.op(&format!("mf{name}"), &[30]);
        move_integer(program, false, 30, offset);
    }
    program.op("mfvscr", &[0]).op("li", &[30, VSCR]).op("stvx", &[0, 31, 30]);
    program.op("mtfsb0", &[13]).op("mffs", &[0]).op("stfd", &[0, FPSCR, 31]).op("bclr", &[20, 0]);
}

/// A program, and where in its code each case lies.
fn random_program(seed: u64, is_64_bit: bool) -> (Program, Vec<Range<usize>>) {
    let (mut random, patterns) = (Rng::with_seed(seed), sequences::testable(is_64_bit));
    let mut program = Program::new(is_64_bit, ROUNDS * patterns.len() * CASE_BYTES);
    program.op("nop", &[]);
    let [load, store] = [loader, storer].map(|write| {
        let start = program.here();
        write(&mut program);
        start
    });
    program.code[0] = crate::program::word("b", &[4 * program.code.len() as i64]);
    let firsts = patterns.iter().cycle().take(ROUNDS * patterns.len());
    let cases = firsts.enumerate().map(|(index, first)| {
        random_case(&mut random, &mut program.data[index * CASE_BYTES..][..CASE_BYTES]);
        let case = DATA + (index * CASE_BYTES) as u32;
        program.set(31, case).jump("bl", &[], load);
        move_integer(&mut program, true, 30, LR);
        program.op("mtlr", &[30]);
        let start = program.code.len();
        // The last round's cases are sequences.
        let more = if index / patterns.len() == ROUNDS - 1 { 15 } else { 0 };
        let rest: Vec<_> = (0..more).map(|_| random.choice(&patterns).unwrap()).collect();
        for pattern in std::iter::once(first).chain(rest) {
            sequences::add(&mut program, &mut random, *pattern, case + SCRATCH as u32);
        }
        let body = start..program.code.len();
        program.set(31, case);
        move_integer(&mut program, false, 30, GPR + 8 * 30);
        program.op("mflr", &[30]);
        move_integer(&mut program, false, 30, LR);
        program.jump("bl", &[], store);
        body
    });
    let cases = cases.collect();
    program.end();
    (program, cases)
}

fn name_at(offset: usize) -> String {
    match offset as i64 {
        at @ GPR..FPR => format!("r{}", at / 8),
        at @ FPR..VR => format!("f{}", (at - FPR) / 8),
        at @ VR..VSCR => format!("v{}", (at - VR) / 16),
        VSCR..FPSCR => "vscr".into(),
        FPSCR => "fpscr".into(),
        LR => "lr".into(),
        at => SPECIAL.iter().find(|own| own.1 == at).map_or("memory", |own| own.0).into(),
    }
}

/// What a case's instructions read, and where the two runs differ.
fn differences(code: &[u32], [before, ours, theirs]: [&[u8]; 3]) -> String {
    let mut text = code.iter().map(|word| disassemble(*word, 0) + "; ").collect::<String>();
    let named = text.clone();
    for offset in (0..CASE_BYTES).step_by(8) {
        let [before, ours, theirs] = [before, ours, theirs]
            .map(|case| u64::from_be_bytes(*case[offset..].first_chunk().unwrap()));
        let name = name_at(offset);
        if ours != theirs {
            text += &format!("\n  {name} was {before:#x}, is {ours:#x}, and QEMU has {theirs:#x}");
        } else if named.split([' ', ',', ';']).any(|word| word == name) && code.len() < 4 {
            text += &format!("\n  {name} was {before:#x}, is {ours:#x}");
        }
    }
    text
}

fn compare(qemu: &str, processor: &str, is_64_bit: bool) {
    if Command::new(qemu).arg("--version").output().is_err() {
        assert!(std::env::var_os("CI").is_none(), "{qemu} is not installed");
        // The test harness hides what `eprintln!` prints.
        let _ = writeln!(std::io::stderr(), "SKIPPED: {qemu} is not installed");
        return;
    }
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (path, mut wrong) = (folder.join(format!("random-{processor}")), Vec::new());
    for seed in 0..std::env::var("CELLSIM_SEEDS").map_or(2, |count| count.parse().unwrap()) {
        let (program, cases) = random_program(seed, is_64_bit);
        std::fs::write(&path, program.elf()).unwrap();
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
        let mut command = Command::new(qemu);
        let ran =
            command.args(["-cpu", processor]).arg(&path).current_dir(folder).output().unwrap();
        assert!(ran.status.success(), "seed {seed}: {ran:?}");
        let ours = program.result();
        for (index, body) in cases.into_iter().enumerate() {
            let states = [&program.data, &ours, &ran.stdout]
                .map(|all| &all[index * CASE_BYTES..][..CASE_BYTES]);
            if states[1] != states[2] {
                wrong.push(format!("seed {seed}: {}", differences(&program.code[body], states)));
            }
        }
    }
    assert!(wrong.is_empty(), "{} cases differ:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn in_32_bits() {
    compare("qemu-ppc", "7400", false);
}

/// The POWER7 is the first of QEMU's that has `ldbrx`.
#[test]
fn in_64_bits() {
    compare("qemu-ppc64", "power7", true);
}
