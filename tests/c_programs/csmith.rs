//! Random C programs must print on the PPE what the same executable prints under QEMU.

use crate::common::has_tool;
use crate::{project, within};

/// Some of csmith's programs never end. Those are passed over.
#[test]
fn random_programs_print_what_they_do_under_qemu() {
    if !["csmith", "qemu-ppc", "qemu-ppc64"].into_iter().all(has_tool) {
        return;
    }
    let wanted = std::env::var("CELLSIM_SEEDS").map_or(2, |count| count.parse().unwrap());
    let folder = project(&[]);
    for (bits, qemu) in [(32, "qemu-ppc -cpu 7400"), (64, "qemu-ppc64 -cpu 970")] {
        let ends = |seed: &usize| {
            let level = ["-O2", "-O0", "-Os", "-O3"][seed % 4];
            let build = format!(
                "csmith --seed {seed} --no-argc --concise --max-funcs 6 > random.c &&
                 cellsim cc --ppu -m{bits} {level} -w -I/usr/include/csmith random.c -o random"
            );
            within(&folder, &build).says(0, &[]);
            let theirs = within(&folder, &format!("timeout 0.5 {qemu} ./random"));
            if theirs.code == 0 {
                let ours = within(&folder, "cellsim exec ./random");
                assert!(theirs.stdout.starts_with("checksum = "));
                assert_eq!(
                    (ours.code, ours.stdout),
                    (0, theirs.stdout),
                    "seed {seed}, {bits} bits"
                );
            }
            theirs.code == 0
        };
        assert_eq!((3..3 + 10 * wanted).filter(ends).take(wanted).count(), wanted);
    }
}
