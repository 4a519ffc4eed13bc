//! The SPU's interpreter against compiled code and against the same loop written natively, and the
//! PPE's interpreter against the SPU's.
//! With the argument `threads`, it compares numbers of host threads. The ratios are the figures.

mod turns;

use cellsim_core::exec::{Execution, Image, Launch, exec};
use cellsim_core::isa::ppc::encode;
use cellsim_core::process::{Executable, Process, Segment};
use cellsim_core::{EffAddr, LsAddr, Machine, Options, Session};
use cellsim_files::Text;
use cellsim_toolchain::{Includes, assemble_text};
use criterion::{Criterion, Throughput};
use std::collections::BTreeSet;
use std::hint::black_box;

const ROUNDS: u32 = 200_000;

/// The loop of the reference program `loop.s`: xorshift, a table, a multiply and a shuffle.
fn natively(rounds: u32) -> [u32; 4] {
    const PATTERN: [usize; 16] = [5, 20, 7, 22, 9, 24, 11, 26, 13, 28, 15, 30, 1, 16, 3, 18];
    let bytes = |words: [u32; 4]| -> [u8; 16] {
        std::array::from_fn(|at| words[at / 4].to_be_bytes()[at % 4])
    };
    let words = |bytes: [u8; 16]| -> [u32; 4] {
        std::array::from_fn(|at| u32::from_be_bytes(bytes.as_chunks().0[at]))
    };
    let (mut state, mut table) =
        ([0x1234_5678_u32, 0x9abc_def0, 0x0bad_f00d, 0xdead_beef], [[0u32; 4]; 32]);
    for round in 0..rounds as usize {
        state = state.map(|x| x ^ x << 13).map(|x| x ^ x >> 17).map(|x| x ^ x << 5);
        let entry = table[state[0] as usize >> 4 & 31];
        let both = [bytes(state), bytes(entry)];
        let mixed = words(PATTERN.map(|pick| both[pick / 16][pick % 16]));
        let mut sum: [u32; 4] =
            std::array::from_fn(|lane| mixed[lane].wrapping_add((entry[lane] & 0xffff) * 0x4e6d));
        table[round % 32] = sum;
        if state[0] & 1 == 1 {
            sum = words(u128::from_be_bytes(bytes(sum)).rotate_left(40).to_be_bytes());
        }
        state = std::array::from_fn(|lane| state[lane].wrapping_add(sum[lane]));
    }
    state
}

/// The same kind of work in scalar PowerPC code. A quarter of it is loads and stores, and one branch
/// in a round goes either way. It runs on `threads` hardware threads.
fn powerpc(threads: u32) -> Process {
    const START: u32 = 0x1000_0000;
    let mut program: Vec<(&str, &[i64])> = vec![("li", &[3, 0])];
    if threads == 2 {
        let clone: [(&str, &[i64]); 5] = [
            ("li", &[0, 120]),
            ("lis", &[3, 5]),
            ("ori", &[3, 3, 0xf00]),
            ("li", &[4, 0]),
            ("sc", &[]),
        ];
        program.extend(clone);
    }
    let rounds = [9, i64::from(ROUNDS >> 10) / i64::from(threads)];
    program.extend::<[(&str, &[i64]); _]>([
        // Each thread has a table of its own.
        ("cntlzw", &[10, 3]),
        ("rlwinm", &[10, 10, 8, 0, 23]),
        ("oris", &[10, 10, 0x1001]),
        ("li", &rounds),
        ("rlwinm", &[9, 9, 12, 0, 19]),
        ("mtctr", &[9]),
        ("li", &[3, 0x1234]),
        // The loop.
        ("rlwinm", &[4, 3, 13, 0, 18]),
        ("xor", &[3, 3, 4]),
        ("rlwinm", &[4, 3, 15, 17, 31]),
        ("xor", &[3, 3, 4]),
        ("rlwinm", &[4, 3, 5, 0, 26]),
        ("xor", &[3, 3, 4]),
        ("rlwinm", &[5, 3, 30, 25, 29]),
        ("lwzx", &[6, 10, 5]),
        ("lbz", &[7, 129, 10]),
        ("mulli", &[6, 6, 0x4e6d]),
        ("add", &[6, 6, 7]),
        ("stwx", &[3, 10, 5]),
        ("lwz", &[8, 132, 10]),
        ("cmpwi", &[0, 3, 0]),
        ("bc", &[12, 0, 8]),
        ("xor", &[6, 6, 8]),
        ("stw", &[6, 128, 10]),
        ("addi", &[3, 3, 1]),
        ("bc", &[16, 0, -72]),
        // The thread exits.
        ("li", &[0, 1]),
        ("li", &[3, 0]),
        ("sc", &[]),
    ]);
    let words = program.iter().map(|(name, operands)| encode(name, operands).expect(name));
    let mut segment =
        Segment::new(EffAddr(START.into()), words.flat_map(u32::to_be_bytes).collect());
    segment.size = 1 << 17;
    let mut image = Image::default();
    image.entry = LsAddr(START);
    let mut executable = Executable::new(image.into(), false);
    executable.segments.push(segment);
    Process::new(executable.into())
}

fn instructions(run: Execution<()>) -> u64 {
    run.outcome.result.expect("the loop ends");
    run.outcome.stats.map_or(0, |stats| stats.instructions())
}

/// The best of some runs, in millions of instructions a second of processor time.
fn mips(run: impl Fn() -> Execution<()>) -> f64 {
    let once = |_| {
        let start = cpu_time::ProcessTime::now();
        instructions(run()) as f64 / start.elapsed().as_secs_f64() / 1e6
    };
    (0..20).map(once).fold(0.0, f64::max)
}

/// Prints both rates, and gives their ratio.
fn compare_with_compiled(name: &str, launch: &Launch, mail: &[u32]) -> f64 {
    let [interpreted, compiled] = [false, true].map(|jit| {
        let mut options = Options::simulated(Machine::default(), 1);
        options.jit = jit;
        mips(|| exec(&options, launch, &[], mail))
    });
    println!(
        "{name:18} {interpreted:5.0} MIPS interpreted, {compiled:5.0} compiled: {:.1} times",
        compiled / interpreted
    );
    compiled / interpreted
}

/// The kernels of `../shared/c`, with the time to compile them for the host.
fn compare_on_c() -> Result<(), Box<dyn std::error::Error>> {
    let sources = std::fs::read_dir("../shared/c/kernels")?.flatten().map(|entry| entry.path());
    let (folder, mut logarithms) = (tempfile::tempdir()?, Vec::new());
    for source in
        sources.filter(|path| path.extension() == Some("c".as_ref())).collect::<BTreeSet<_>>()
    {
        let elf = folder.path().join("kernel.elf");
        let mut cc = std::process::Command::new(env!("CARGO_BIN_EXE_cellsim"));
        assert!(cc.args(["cc", "--spu", "-O3", "-o"]).args([&elf, &source]).status()?.success());
        let launch =
            Launch::new(cellsim_toolchain::load(&elf, Includes::Refused, 1 << 18)?.image.into());
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        logarithms.push(compare_with_compiled(&name, &launch, &[12345]).ln());
    }
    println!(
        "geometric mean: {:.1} times",
        (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
    );
    Ok(())
}

fn seconds_on(launch: &Launch, spes: u32, threads: usize) -> f64 {
    let mut options = Options::simulated(Machine::default(), spes as usize);
    (options.machine.spe.per_chip, options.threads) = (spes, threads);
    let began = std::time::Instant::now();
    instructions(exec(&options, launch, &[], &[]));
    began.elapsed().as_secs_f64()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Ok(text) = Text::read("../shared/spu-isa/programs/loop.s".as_ref()) else {
        eprintln!("SKIPPED: ../shared/spu-isa is missing");
        return Ok(());
    };
    let with_rounds = |rounds: u32| {
        let text = Text::new("loop.s", text.content.replace("6000000", &rounds.to_string()));
        assemble_text(&text, Includes::Refused, 1 << 18).map(|own| Launch::new(own.image.into()))
    };
    if std::env::args().any(|argument| argument == "threads") {
        let launch = with_rounds(5 * ROUNDS)?;
        for spes in [8, 16, 32, 64] {
            let gain = turns::second_thread(|threads| seconds_on(&launch, spes, threads));
            println!("loop.s on {spes:2} SPEs: {gain}");
        }
        return Ok(());
    }
    let launch = with_rounds(ROUNDS)?;
    let mut options = Options::simulated(Machine::default(), 1);
    options.jit = false;
    compare_with_compiled("loop.s", &launch, &[]);
    compare_on_c()?;
    let run = exec(&options, &launch, &[], &[]);
    assert_eq!(run.spes[0].registers[3].words(), natively(ROUNDS));

    let spu = mips(|| exec(&options, &launch, &[], &[]));
    for threads in [1, 2] {
        let process = powerpc(threads);
        let ppe = mips(|| Session::of_process(&options, &process).expect("it loads").finish());
        println!(
            "PowerPC on {threads} thread(s): {ppe:.0} MIPS, {:.2} of the SPU's {spu:.0}",
            ppe / spu
        );
    }

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("loop.s");
    group.throughput(Throughput::Elements(instructions(run)));
    group.bench_function("interpreted", |bencher| {
        bencher.iter(|| exec(&options, &launch, &[], &[]))
    });
    group.bench_function("native", |bencher| bencher.iter(|| natively(black_box(ROUNDS))));
    group.finish();
    Ok(())
}
