//! The interpreter against the same loop written natively. The ratio of the two is the figure.

use cellsim_core::exec::{Launch, exec};
use cellsim_core::{Machine, Options};
use cellsim_files::Text;
use cellsim_toolchain::{Includes, assemble_text};
use criterion::{Criterion, Throughput};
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

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Ok(text) = Text::read("../shared/spu-isa/programs/loop.s".as_ref()) else {
        eprintln!("SKIPPED: ../shared/spu-isa is missing");
        return Ok(());
    };
    let text = Text::new("loop.s", text.content.replace("6000000", &ROUNDS.to_string()));
    let launch = Launch::new(assemble_text(&text, Includes::Refused, 1 << 18)?.image.into());
    let options = Options::simulated(Machine::default(), 1);
    let run = exec(&options, &launch, &[], &[]);
    assert_eq!(run.spes[0].registers[3].words(), natively(ROUNDS));

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("loop.s");
    group.throughput(Throughput::Elements(
        run.outcome.stats.map_or(0, |stats| stats.instructions()),
    ));
    group.bench_function("interpreted", |bencher| {
        bencher.iter(|| exec(&options, &launch, &[], &[]))
    });
    group.bench_function("native", |bencher| bencher.iter(|| natively(black_box(ROUNDS))));
    group.finish();
    Ok(())
}
