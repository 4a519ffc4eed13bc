//! Mars at the paper's sizes. `cargo bench --bench mars -- WORD` runs the parts whose names hold
//! WORD: `simulated`, `native`, `tuned`, `blocking` or `shell`. It reports, and judges nothing.

use cellsim_core::{Machine, Options, Stats};
use cellsim_reports::{Table, duration, percent, significant};
use std::process::{Command, Stdio};
use std::time::Instant;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const MIB: f64 = (1 << 20) as f64;
/// A native time is the best of this many.
const REPEATS: usize = 3;

/// Each application with its input's bytes at sizes S and L, and how much more work L is. The
/// matrix jobs' work is not linear in their input, whatever the framework does.
const APPLICATIONS: [(&str, [f64; 2], f64); 7] = [
    ("word-count", [32.0 * MIB, 128.0 * MIB], 4.0),
    ("string-match", [32.0 * MIB, 128.0 * MIB], 4.0),
    ("inverted-index", [16.0 * MIB, 64.0 * MIB], 4.0),
    ("page-view-count", [32.0 * MIB, 96.0 * MIB], 3.0),
    ("page-view-rank", [32.0 * MIB, 96.0 * MIB], 3.0),
    ("similarity", [0.25 * MIB, MIB], 16.0),
    ("matmul", [2.0 * MIB, 32.0 * MIB], 64.0),
];

struct Run {
    host_seconds: f64,
    /// Of all threads. Other programs disturb it less than they do the wall clock.
    cpu_seconds: f64,
    stats: Stats,
    peak_bytes: f64,
    output_bytes: f64,
}

impl Run {
    fn of(options: &Options, arguments: &[&str]) -> Run {
        HEAP.reset_peak_usage();
        let job = cellsim_workloads::find("mars").and_then(|mars| mars.job(arguments)).unwrap();
        let (began, cpu) = (Instant::now(), cpu_time::ProcessTime::now());
        let outcome = job.run(options).unwrap();
        let (host_seconds, peak_bytes) = (began.elapsed().as_secs_f64(), HEAP.peak_usage() as f64);
        let (cpu_seconds, mut output) = (cpu.elapsed().as_secs_f64(), Vec::new());
        outcome.result.unwrap().write(&mut output).unwrap();
        let stats = outcome.stats.unwrap_or_default();
        Run { host_seconds, cpu_seconds, stats, peak_bytes, output_bytes: output.len() as f64 }
    }

    /// The heap's peak over the input and the output.
    fn memory(&self, input_bytes: f64) -> f64 {
        self.peak_bytes / (input_bytes + self.output_bytes)
    }
}

fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn cell() -> Options {
    let mut options = Options::simulated(Machine::default(), 8);
    options.threads = threads();
    options
}

fn simulated() {
    let mut table = Table::new([
        "Size S",
        "simulated",
        "map's share of bandwidth",
        "host",
        "memory",
        "over 1/8 the work",
        "n log n",
    ]);
    let options = cell();
    for (name, [bytes, _], _) in APPLICATIONS {
        let (run, machine) = (Run::of(&options, &[name, "--size", "S"]), &options.machine);
        let map = run.stats.phase("map").unwrap();
        let gb_s = map.dma_bytes as f64 / machine.seconds(map.cycles) / 1e9;
        let eighth = match name {
            "similarity" => "181".into(),
            "matmul" => "256".into(),
            _ => (bytes / 8.0).to_string(),
        };
        let smaller = Run::of(&options, &[name, "--size", &eighth]).stats.cycles;
        let (growth, bound) =
            (run.stats.cycles.0 as f64 / smaller.0 as f64, 8.0 * bytes.ln() / (bytes / 8.0).ln());
        table.push([
            name.into(),
            duration(machine.seconds(run.stats.cycles)),
            percent(gb_s / machine.memory.bandwidth_gb_s),
            duration(run.host_seconds),
            significant(run.memory(bytes)),
            significant(growth),
            significant(bound),
        ]);
    }
    println!("{table}");
}

fn native() {
    let mut table = Table::new(["Native CPU time", "S", "L", "L over S", "n log n", "memory at L"]);
    let options = Options::native(threads());
    for (name, bytes, work) in APPLICATIONS {
        let [small, large] = ["S", "L"].map(|size| {
            let runs = (0..REPEATS).map(|_| Run::of(&options, &[name, "--size", size]));
            runs.min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds)).unwrap()
        });
        let (growth, bound) =
            (large.cpu_seconds / small.cpu_seconds, work * bytes[1].ln() / bytes[0].ln());
        let times = [small.cpu_seconds, large.cpu_seconds].map(duration);
        let ratios = [growth, bound, large.memory(bytes[1])].map(significant);
        table.push([name.into()].into_iter().chain(times).chain(ratios));
    }
    println!("{table}");
}

/// The two take turns, so that both meet the same load on the host.
fn tuned() {
    let mut table =
        Table::new(["Size L, CPU time", "tuned", "baseline", "ratio", "tuned's memory"]);
    for (name, [_, bytes], _) in APPLICATIONS {
        let turn = |_| {
            ["tuned", "phoenix"].map(|own| {
                Run::of(&Options::native(threads()), &[name, "--size", "L", "--algorithm", own])
            })
        };
        let turns: Vec<_> = (0..REPEATS).map(turn).collect();
        let [tuned, baseline] = [0, 1]
            .map(|side| turns.iter().map(|runs| runs[side].cpu_seconds).fold(f64::MAX, f64::min));
        let figures = [tuned / baseline, turns[0][0].memory(bytes)].map(significant);
        table.push([name.into(), duration(tuned), duration(baseline)].into_iter().chain(figures));
    }
    println!("{table}");
}

fn blocking() {
    let (options, mut table) = (cell(), Table::new(["matmul 1024", "GFLOPS", "of the peak"]));
    for form in ["blocked", "element"] {
        let cycles = Run::of(&options, &["matmul", "--size", "1024", "--form", form]).stats.cycles;
        let gflops = 2.0 * 1024f64.powi(3) / options.machine.seconds(cycles) / 1e9;
        table.push([form.into(), significant(gflops), percent(gflops / (8.0 * 25.6))]);
    }
    println!("{table}");
}

/// Both sides are whole processes that read the same file. Each time is the best of five.
fn shell() {
    let folder = tempfile::tempdir().unwrap();
    let seconds = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).env("LC_ALL", "C").env("OMP_NUM_THREADS", "1");
        shell
            .env("CELLSIM", env!("CARGO_BIN_EXE_cellsim"))
            .current_dir(&folder)
            .stdout(Stdio::null());
        let began = Instant::now();
        assert!(shell.status().unwrap().success(), "{script}");
        began.elapsed().as_secs_f64()
    };
    seconds(r#""$CELLSIM" generate text --size S -o text"#);
    let [pipeline, baseline] = [
        r"tr -cs A-Za-z '\n' < text | tr A-Z a-z | sort | uniq -c",
        r#""$CELLSIM" run mars word-count text --native --algorithm phoenix --threads 1 -o /dev/null"#,
    ]
    .map(|script| (0..5).map(|_| seconds(script)).fold(f64::MAX, f64::min));
    let (times, ratio) = ([pipeline, baseline].map(duration), significant(pipeline / baseline));
    println!(
        "32 MB of words: tr | sort | uniq -c {}, baseline {}, {ratio} times as fast\n",
        times[0], times[1]
    );
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` also runs this program, without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let filter =
        arguments.iter().find(|argument| !argument.starts_with('-')).map_or("", String::as_str);
    let parts: [(_, fn()); 5] = [
        ("simulated", simulated),
        ("native", native),
        ("tuned", tuned),
        ("blocking", blocking),
        ("shell", shell),
    ];
    parts.into_iter().filter(|(name, _)| name.contains(filter)).for_each(|(_, part)| part());
}
