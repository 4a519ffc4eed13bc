//! DDCapriori's targets, from whole runs of the binary on the real data.

#[path = "../tests/common/mod.rs"]
pub mod common;
mod turns;

use common::{Scratch, json, shared};
use serde_json::Value;
use std::collections::HashSet;
use std::process::Command;
use std::time::Instant;
use turns::{medians, second_thread};

/// Prints the seconds of the mining call alone, for the quickest of three miners.
const BORGELT: &str = "
import fim, sys, time
rows = [line.split() for line in open(sys.argv[1])]
rows = [[int(item) for item in row] for row in rows if row and row[0].isdigit()]
def once(miner):
    began = time.perf_counter()
    miner(rows, supp=-int(sys.argv[2]), report='#')
    return time.perf_counter() - began
print(min(once(miner) for miner in [fim.eclat, fim.fpgrowth, fim.apriori]))";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn beside_a_busy_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        while !worker.is_finished() {}
        worker.join().unwrap()
    })
}

fn basket_vectors(path: &str) -> f64 {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let items = |line: &str| {
        line.split_whitespace().map_while(|item| item.parse().ok()).collect::<HashSet<u32>>()
    };
    text.lines().map(|line| items(line).len().div_ceil(4)).sum::<usize>() as f64
}

fn main() {
    let Some(data) = shared("data/itemsets") else { return };
    let msnbc = format!("{data}/msnbc990928.seq");
    let run = |options: &[&str]| json(&[&["run", "apriori", &msnbc], options].concat());

    let one_spe = run(&["--spes", "1"]);
    let levels = one_spe["phases"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|phase| phase["name"] == "level 2" || phase["name"] == "level 3");
    let candidates: f64 =
        [1, 2].map(|level| number(&one_spe["result"]["candidates_by_length"][level])).iter().sum();
    let cycles: f64 = levels.map(|phase| number(&phase["cycles"])).sum();
    println!("cycles for a pair of vectors: {:.2}", cycles / candidates / basket_vectors(&msnbc));

    let folder = Scratch::default();
    let trace = folder.path("run.trace");
    run(&["--trace", &trace]);
    let seconds = |result: Value| number(&result["host"]["seconds"]);
    let on = |threads: usize| seconds(run(&["--threads", &threads.to_string()]));
    let [one, native, replayed] = medians(|| {
        [on(1), seconds(run(&["--threads", "1", "--native"])), seconds(json(&["replay", &trace]))]
    });
    println!(
        "simulated on one thread: {one:.2} s, {:.0} MIPS",
        number(&run(&[])["instructions"]) / one / 1e6
    );
    println!("simulated against native: {:.1} times ({native:.2} s natively)", one / native);
    println!("replay against the run: {:.1} times as fast ({replayed:.2} s)", one / replayed);
    println!("{}", second_thread(on));
    let [one, two] = beside_a_busy_thread(|| medians(|| [on(1), on(2)]));
    println!("the same beside a busy thread: {:.2} times", one / two);

    for (file, support) in [
        ("msnbc990928.seq", "990"),
        ("chess.dat", "1918"),
        ("mushroom.dat", "813"),
        ("retail.dat", "89"),
        ("T10I4D100K.dat", "100"),
    ] {
        let path = format!("{data}/{file}");
        let tuned = || {
            let began = Instant::now();
            let options = ["--native", "--algorithm", "tuned", "--threads", "1"];
            json(&[&["run", "apriori", &path, "--min-support", support], &options[..]].concat());
            began.elapsed().as_secs_f64()
        };
        let peer = || {
            let output = Command::new("python3").args(["-c", BORGELT, &path, support]).output();
            String::from_utf8(output.ok()?.stdout).ok()?.trim().parse::<f64>().ok()
        };
        match medians(|| [tuned(), peer().unwrap_or(f64::NAN)]).map(|seconds| 1e3 * seconds) {
            [tuned, peer] if peer.is_nan() => {
                println!("{file}: tuned {tuned:.0} ms; `pip install pyfim` to compare");
            }
            [tuned, peer] => println!(
                "{file}: tuned {tuned:.0} ms, pyfim's best {peer:.0} ms: {:.1} times",
                peer / tuned
            ),
        }
    }
}
