//! The programs of the reference folder, against their checksums and spu-gcc's cycles.

use crate::{LEVELS, compile, run};
use cellsim_core::exec::SectionKind;
use cellsim_sdk::Level;
use std::io::Write;
use std::path::Path;

/// With `--nocapture`, it prints the table of `docs/compiler.md`.
#[test]
fn kernels_give_their_checksums_in_fewer_cycles_than_with_spu_gcc() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/c/kernels");
    let Ok(table) = std::fs::read_to_string(folder.join("spu-gcc.tsv")) else {
        return writeln!(std::io::stderr(), "skipped: {} is absent", folder.display()).unwrap();
    };
    let mut ratios = Vec::new();
    for row in table.lines().skip(1) {
        let (name, figures) = row.split_once('\t').unwrap();
        let figures: Vec<u64> = figures.split('\t').map(|figure| figure.parse().unwrap()).collect();
        let [seed, checksum, o2, o3, unrolled, their_text] = figures[..] else { panic!("{row}") };
        for level in LEVELS {
            let image =
                compile(&std::fs::read_to_string(folder.join(name)).unwrap(), level, &[]).unwrap();
            let code = image.sections.iter().filter(|section| section.kind == SectionKind::Code);
            let text: u64 = code.map(|section| section.bytes.len() as u64).sum();
            let (spe, cycles) = run(image, &[seed as u32], name);
            assert_eq!(spe.mailbox, [checksum as u32], "{name} at {level:?}");
            if level == Level::O3 {
                let best = o2.min(o3).min(unrolled);
                let (ratio, size) = (cycles as f64 / best as f64, text as f64 / their_text as f64);
                println!(
                    "| `{name}` | {best} | {cycles} | {ratio:.2} | {their_text} | {text} | {size:.2} |"
                );
                assert!(
                    ratio <= 1.25 && size <= 2.0,
                    "{name}: {ratio} of the cycles, {size} of the text"
                );
                ratios.push(ratio);
            }
        }
    }
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    println!("geometric mean {mean:.2}");
    assert!(mean <= 0.9, "{mean}");
}
