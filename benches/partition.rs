//! Native speed of the two partitioners. Compare the times within a group. With the argument `scipy`, it
//! compares the tuned k-d tree with SciPy's.

use cellsim_core::Options;
use cellsim_workloads::{Job, find};
use criterion::{Criterion, SamplingMode, Throughput};
use std::process::Command;

/// A job on the input that the workload's first generator makes from `shape`.
fn job(workload: &str, shape: &[&str], options: &[&str]) -> Box<dyn Job> {
    let entry = find(workload).unwrap();
    let (generator, mut input) = (entry.generators[0], Vec::new());
    let command = (generator.options)(clap::Command::new(generator.kind)).no_binary_name(true);
    (generator.write)(&command.get_matches_from(shape), 1, "", &mut input).unwrap();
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
        let job = job("task-partition", &["--nodes=30", "--ccr=3"], &["--method", method]);
        group
            .sampling_mode(SamplingMode::Flat)
            .bench_function(method, |timer| timer.iter(|| run(&*job)));
    }
}

/// Equal throughput at both sizes means that time grows linearly.
fn array_sizes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("array-partition, kd");
    for cells in [1_000_000, 10_000_000] {
        let job = std::cell::LazyCell::new(|| {
            job("array-partition", &["--cells", &cells.to_string()], &[])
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
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    task_methods(&mut criterion);
    array_sizes(&mut criterion);
    criterion.final_summary();
}
