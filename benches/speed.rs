//! The host's speed on every workload. `cargo bench --bench speed -- WORD` runs the parts whose names
//! hold WORD: `ratios`, `profile`, `dma` or `growth`. All times are CPU times on one thread.

use cellsim_core::exec::{Launch, exec};
use cellsim_core::{Machine, Options, Stats};
use cellsim_files::Text;
use cellsim_reports::{Table, duration, significant};
use cellsim_toolchain::{Includes, assemble_text};
use cpu_time::ProcessTime;
use tempfile::NamedTempFile;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const REPEATS: usize = 3;

/// What follows `cellsim run`, then what follows `cellsim generate` for its input, and a size for that.
/// Each runs the same source simulated and natively.
const JOBS: [(&str, &str, u64); 17] = [
    ("apriori", "baskets --baskets", 50_000),
    ("apriori --algorithm count-distribution", "baskets --baskets", 50_000),
    ("apriori --kernel scalar", "baskets --baskets", 20_000),
    ("apriori --algorithm trie", "baskets --baskets", 200_000),
    ("euler-parker --algorithm paper", "squares --count", 100),
    ("mars word-count", "text --size", 2_000_000),
    ("mars string-match --pattern whale", "text --size", 8_000_000),
    ("mars inverted-index", "html --size", 4_000_000),
    ("mars page-view-count", "web-log --size", 4_000_000),
    ("mars page-view-rank", "web-log --size", 4_000_000),
    ("mars similarity", "documents --size", 256),
    ("mars matmul", "matrix --size", 128),
    ("task-partition --method girkar --max-expanded 1e5", "task-graph --ccr 3 --nodes", 36),
    ("task-partition --method exact --max-expanded 1e3", "task-graph --ccr 3 --nodes", 150),
    ("task-partition --method neural --max-expanded 2e4", "task-graph --ccr 3 --nodes", 40),
    ("task-partition --method heuristic --algorithm greedy", "task-graph --ccr 3 --nodes", 1000),
    ("array-partition", "sparse-array --cells", 200_000),
];

fn generate(generator: &str, size: u64) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_cellsim"));
    command.arg("generate").args(generator.split(' ')).arg(size.to_string());
    assert!(command.stdout(file.reopen().unwrap()).status().unwrap().success());
    file
}

struct Run {
    loading_seconds: f64,
    seconds: f64,
    peak_bytes: f64,
    stats: Stats,
}

fn run(job: &str, input: &NamedTempFile, options: &Options) -> Run {
    let words: Vec<_> = job.split(' ').chain(input.path().to_str()).collect();
    HEAP.reset_peak_usage();
    let began = ProcessTime::now();
    let job = cellsim_workloads::find(words[0]).unwrap().job(&words[1..]).unwrap();
    let (loading_seconds, began) = (began.elapsed().as_secs_f64(), ProcessTime::now());
    let outcome = job.run(options).unwrap();
    let (seconds, peak_bytes) = (began.elapsed().as_secs_f64(), HEAP.peak_usage() as f64);
    assert!(outcome.result.is_ok());
    Run { loading_seconds, seconds, peak_bytes, stats: outcome.stats.unwrap_or_default() }
}

fn best(once: impl Fn() -> Run) -> Run {
    (0..REPEATS).map(|_| once()).min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap()
}

fn both() -> [Options; 2] {
    [Options::simulated(Machine::default(), 8), Options::native(1)]
}

fn ratios() -> Table {
    let mut table = Table::new(["Job", "size", "simulated", "MIPS", "native", "ratio"]);
    for (job, generator, size) in JOBS {
        let input = generate(generator, size);
        let [simulated, native] = both().map(|options| best(|| run(job, &input, &options)));
        table.push([
            job.into(),
            size.to_string(),
            duration(simulated.seconds),
            significant(simulated.stats.instructions() as f64 / simulated.seconds / 1e6),
            duration(native.seconds),
            significant(simulated.seconds / native.seconds),
        ]);
    }
    table
}

fn profile() -> Table {
    let mut table = Table::new(["Job", "plain", "with a profile", "ratio"]);
    for (job, generator, size) in JOBS {
        let (input, [mut options, _]) = (generate(generator, size), both());
        let [plain, profiled] = [false, true].map(|profile| {
            options.profile = profile;
            best(|| run(job, &input, &options)).seconds
        });
        table.push([
            job.into(),
            duration(plain),
            duration(profiled),
            significant(profiled / plain),
        ]);
    }
    table
}

fn dma() -> Table {
    let mut table = Table::new(["Stream", "SPEs", "GB/s", "simulated", "host", "ratio"]);
    for (name, opcode) in [("get", "0x40"), ("put", "0x20")] {
        let source = include_str!("../examples/stream.s").replace("0x40", opcode);
        let image =
            assemble_text(&Text::new(name, source), Includes::Refused, 1 << 18).unwrap().image;
        let launch = Launch::new(image.into());
        for spes in [1, 2, 8] {
            let options = Options::simulated(Machine::default(), spes);
            let Run { seconds, stats, .. } = best(|| {
                let began = ProcessTime::now();
                let stats = exec(&options, &launch, &[], &[]).outcome.stats.unwrap();
                let seconds = began.elapsed().as_secs_f64();
                Run { loading_seconds: 0.0, seconds, peak_bytes: 0.0, stats }
            });
            let simulated = options.machine.seconds(stats.cycles);
            table.push([
                name.into(),
                spes.to_string(),
                significant(stats.dma_bytes as f64 / simulated / 1e9),
                duration(simulated),
                duration(seconds),
                significant(seconds / simulated),
            ]);
        }
    }
    table
}

/// Each figure is that at ten times the size, over that at the size. Times include reading.
fn growth() -> Table {
    let mut table =
        Table::new(["Job", "cycles", "simulating", "its memory", "native", "its memory"]);
    for (job, generator, size) in JOBS.into_iter().filter(|(job, ..)| !job.contains("--max-")) {
        let (small, large) = (generate(generator, size), generate(generator, 10 * size));
        let runs =
            both().map(|options| [best(|| run(job, &small, &options)), run(job, &large, &options)]);
        let grown = |[small, large]: &[Run; 2], figure: fn(&Run) -> f64| {
            significant(figure(large) / figure(small))
        };
        let host = runs.iter().flat_map(|runs| {
            [
                grown(runs, |run| run.loading_seconds + run.seconds),
                grown(runs, |run| run.peak_bytes),
            ]
        });
        table.push(
            [job.into(), grown(&runs[0], |run| run.stats.cycles.0 as f64)].into_iter().chain(host),
        );
    }
    table
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` also runs this program, without the flag.
    let is_wanted = arguments.iter().any(|argument| argument == "--bench");
    let filter =
        arguments.iter().find(|argument| !argument.starts_with('-')).map_or("", String::as_str);
    let parts: [(_, fn() -> Table); 4] =
        [("ratios", ratios), ("profile", profile), ("dma", dma), ("growth", growth)];
    for (_, part) in parts.into_iter().filter(|(name, _)| is_wanted && name.contains(filter)) {
        println!("{}", part());
    }
}
