//! Native speed of the two partitioners. Compare the times within a group. With the argument `scipy`, it
//! compares the tuned k-d tree with SciPy's, and with `fusing`, the two ways to fuse a large task graph.

use cellsim_core::Options;
use cellsim_reports::{Table, duration, significant};
use cellsim_workloads::{Job, find};
use criterion::{Criterion, SamplingMode, Throughput};
use std::process::Command;

/// Graphs of each shape and size.
const SEEDS: u64 = 3;

/// A job on the input that the workload's first generator makes from `shape`.
fn job(workload: &str, shape: &[&str], seed: u64, options: &[&str]) -> Box<dyn Job> {
    let entry = find(workload).unwrap();
    let (generator, mut input) = (entry.generators[0], Vec::new());
    let command = (generator.options)(clap::Command::new(generator.kind)).no_binary_name(true);
    (generator.write)(&command.get_matches_from(shape), seed, "", &mut input).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    entry.job(&[&[file.path().to_str().unwrap()], options].concat()).unwrap()
}

fn run(job: &dyn Job) {
    job.run(&Options::native(2)).unwrap().result.unwrap();
}

fn task_methods(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("task-partition, 30 tasks");
    for method in ["exact", "girkar", "heuristic", "neural"] {
        let job = job("task-partition", &["--nodes=30", "--ccr=3"], 1, &["--method", method]);
        group
            .sampling_mode(SamplingMode::Flat)
            .bench_function(method, |timer| timer.iter(|| run(&*job)));
    }
}

/// The best time of some runs, and the critical path.
fn fused(shape: &str, nodes: usize, seed: u64, algorithm: &str, runs: usize) -> (f64, f64) {
    let shape =
        format!("--nodes={nodes} {}", shape.replace("dense", &format!("--edges={}", 3 * nodes)));
    let options = ["--method", "heuristic", "--algorithm", algorithm];
    let job = job("task-partition", &Vec::from_iter(shape.split(' ')), seed, &options);
    let once = |_| {
        let began = std::time::Instant::now();
        let answer = job.run(&Options::native(1)).unwrap().result.unwrap();
        (began.elapsed().as_secs_f64(), answer.json()["critical_path"].as_f64().unwrap())
    };
    (0..runs).map(once).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

fn fusing() {
    let heads = [
        "Shape",
        "greedy, 10,000 tasks",
        "over 1,000",
        "tuned",
        "over 1,000",
        "path over greedy's",
        "worst",
    ];
    let mut table = Table::new(heads);
    for kind in ["", " --span=20", " --span=200", " dense", " dense --span=100"] {
        for shape in [1, 3, 10].map(|ratio| format!("--ccr={ratio}{kind}")) {
            let (mut seconds, mut paths) = ([[0.0; 2]; 2], Vec::new());
            for (size, nodes) in [1000, 10_000].into_iter().enumerate() {
                for seed in 11..11 + SEEDS {
                    let [greedy, tuned] = [("greedy", 1), ("tuned", 3)]
                        .map(|(own, runs)| fused(&shape, nodes, seed, own, runs));
                    seconds[0][size] += greedy.0 / SEEDS as f64;
                    seconds[1][size] += tuned.0 / SEEDS as f64;
                    paths.push(tuned.1 / greedy.1);
                }
            }
            let times = seconds.map(|[small, large]| [duration(large), significant(large / small)]);
            let paths = [
                paths.iter().sum::<f64>() / paths.len() as f64,
                paths.iter().copied().fold(0.0, f64::max),
            ];
            table.push(
                [shape]
                    .into_iter()
                    .chain(times.concat())
                    .chain(paths.map(|ratio| format!("{ratio:.3}"))),
            );
        }
    }
    println!("{table}");
}

/// Equal throughput at both sizes means that time grows linearly.
fn array_sizes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("array-partition, kd");
    for cells in [1_000_000, 10_000_000] {
        let job = std::cell::LazyCell::new(|| {
            job("array-partition", &["--cells", &cells.to_string()], 1, &[])
        });
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(cells));
        group.bench_function(format!("{cells} cells"), |timer| {
            let job = &**job;
            timer.iter(|| run(job));
        });
    }
}

/// Prints the seconds that SciPy takes to build its tree on the cells of a file.
const SCIPY: &str = "
import numpy, scipy.spatial, sys, time
points = numpy.loadtxt(sys.argv[1])[:, :-1].copy()
began = time.perf_counter()
scipy.spatial.cKDTree(points, leafsize=256)
print(time.perf_counter() - began)";

/// On one thread, and without reading on either side.
fn against_scipy() {
    let file = tempfile::Builder::new().suffix(".tns").tempfile().unwrap();
    let path = file.path().to_str().unwrap();
    let generate = ["generate", "sparse-array", "--cells", "10000000", "-o", path];
    assert!(Command::new(env!("CARGO_BIN_EXE_cellsim")).args(generate).status().unwrap().success());
    let job = find("array-partition").unwrap().job(&[path, "--algorithm", "tuned"]).unwrap();
    let began = std::time::Instant::now();
    job.run(&Options::native(1)).unwrap().result.unwrap();
    let own = began.elapsed().as_secs_f64();
    let peer = Command::new("python3").args(["-c", SCIPY, path]).output().ok();
    match peer.and_then(|output| String::from_utf8_lossy(&output.stdout).trim().parse::<f64>().ok())
    {
        Some(peer) => println!(
            "10 million cells: tuned {own:.2} s, cKDTree {peer:.2} s: {:.1} times",
            peer / own
        ),
        None => println!("10 million cells: tuned {own:.2} s; `pip install scipy` to compare"),
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "scipy") {
        return against_scipy();
    }
    if std::env::args().any(|argument| argument == "fusing") {
        return fusing();
    }
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    task_methods(&mut criterion);
    array_sizes(&mut criterion);
    criterion.final_summary();
}
