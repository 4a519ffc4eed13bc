//! Random instructions, kept clear of what the architecture leaves undefined.

use crate::program::{Program, word};
use cellsim_core::isa::ppc::patterns;
use fastrand::Rng;

/// What faults, tells the time, is the Cell's alone, or is a rough guess in QEMU.
/// `cell.rs` tests those.
const LEFT_OUT: &str = "sc tw twi td tdi mftb mftbu mfpvr mfspr mtspr mfmsr mtmsr mtmsrd rfid hrfid \
    tlbie tlbiel tlbsync slbie slbia slbmte lvlx lvlxl lvrx lvrxl stvlx stvlxl stvrx stvrxl \
    vexptefp";
/// QEMU's 32-bit processor lacks these, or has shorter cache lines.
const ONLY_64_BIT: &str = "ld ldu ldx ldux std stdu stdx stdux lwa lwax lwaux ldarx stdcx. ldbrx \
    stdbrx mulld mulhd mulhdu divd divdu extsw cntlzd rldicl rldicr rldic rldimi rldcl rldcr sld srd \
    srad sradi cmpd cmpdi cmpld cmpldi fctid fctidz fcfid dcbz";

/// The bytes that loads and stores may reach.
pub const SCRATCH_BYTES: usize = 512;

pub type Pattern = (&'static str, u32, u32);

fn among(list: &str, name: &str) -> bool {
    list.split(' ').any(|own| own == name)
}

pub fn testable(is_64_bit: bool) -> Vec<Pattern> {
    let is_testable = |name| !among(LEFT_OUT, name) && (is_64_bit || !among(ONLY_64_BIT, name));
    patterns().filter(|(name, ..)| is_testable(name)).collect()
}

fn with(word: u32, shift: u32, width: u32, value: u32) -> u32 {
    let mask = ((1 << width) - 1) << shift;
    word & !mask | value << shift & mask
}

fn registers(word: u32) -> [i64; 3] {
    [21, 16, 11].map(|shift| (word >> shift & 31).into())
}

/// Adds an instance of a pattern, with whatever must come before or after it.
pub fn add(program: &mut Program, random: &mut Rng, pattern: Pattern, scratch: u32) {
    let (name, fixed, free) = pattern;
    // With few registers, instructions feed each other.
    let few = if random.bool() { !(0x18 << 21 | 0x18 << 16 | 0x18 << 11) } else { !0 };
    let mut bits = fixed | random.u32(..) & free & few;
    let [rt, ra, rb] = registers(bits);
    let is_access = name.starts_with("st") || name.starts_with("dcb") || name == "icbi";
    if is_access || name.starts_with('l') && !among("li lis lvsl lvsr lwsync", name) {
        return access(program, random, name, bits, scratch);
    }
    match name {
        "b" | "bc" | "bclr" | "bcctr" => return branch(program, name, bits),
        "mfocrf" | "mtocrf" => bits = with(bits, 12, 8, 1 << random.u32(..8)),
        "dst" | "dstst" => bits |= 1 << 16,
        // QEMU stops at an enabled exception.
        "mtfsf" => bits &= !(3 << 17),
        "mtfsfi" => bits = with(bits, 23, 3, random.u32(..6)),
        "mtfsb1" if (24..30).contains(&rt) => bits = with(bits, 21, 5, random.u32(30..32)),
        // It does not note that the exception is new.
        "mtfsb1" => _ = program.op("mtfsb1", &[0]),
        // It negates before it rounds, which shows only in rounding up or down.
        _ if name.starts_with("fnm") => _ = program.op("mtfsb0", &[30]),
        // It takes the reciprocal of zero to be a half.
        "fres" => {
            program.set(1, scratch).set(0, float(random, 8, 23) as u32 | 1).op("stw", &[0, 0, 1]);
            program.op("lfs", &[rb, 0, 1]);
        }
        // QEMU keeps the XER's and the VSCR's reserved bits.
        "mtxer" => _ = program.op("rlwinm", &[rt, rt, 0, 0, 2]),
        "mtvrsave" => _ = program.op("rlwinm", &[rt, rt, 0, 0, 31]),
        "mtvscr" => _ = program.op("vspltish", &[rb, random.i64(0..2)]),
        // It does not say whether a result was rounded up.
        "mffs" | "mcrfs" => _ = program.op("mtfsb0", &[13]),
        // The quotient of odd numbers always exists.
        _ if name.starts_with("div") => _ = program.op("ori", &[ra, ra, 1]).op("ori", &[rb, rb, 1]),
        _ => {}
    }
    let leaves_high_word = program.is_64_bit && among("mulhw mulhwu divw divwu", name);
    program.code.push(bits & !u32::from(leaves_high_word));
    if leaves_high_word {
        program.op("rldicl", &[rt, rt, 0, 32]);
    } else if name.starts_with("fctiw") {
        program.set(1, scratch).op("stfiwx", &[rt, 0, 1]).op("lfd", &[rt, 0, 1]);
    }
    forget_status(program, name);
}

/// Overwrites the bits of the FPSCR that are undefined, or where QEMU departs from the architecture.
fn forget_status(program: &mut Program, name: &str) {
    match name {
        "fctiw" | "fctiwz" | "fctid" | "fctidz" => {
            program.op("mtfsb0", &[15]).op("mtfsfi", &[4, 0])
        }
        "frsqrte" => program.op("mtfsb0", &[14]),
        // Its compares change more than the order.
        "fcmpu" | "fcmpo" => program.op("mtfsb0", &[14]).op("mtfsb0", &[15]),
        // It takes an exception for new even if its bit was set.
        "mtfsf" | "mtfsfi" | "mtfsb0" | "mcrfs" => program.op("mtfsb1", &[0]),
        // It classes a single as a double.
        _ if name.starts_with('f') && name.ends_with('s') || name == "frsp" => {
            program.op("mtfsb0", &[15])
        }
        _ => program,
    };
}

fn access(program: &mut Program, random: &mut Rng, name: &str, mut bits: u32, scratch: u32) {
    let (base, index) = (random.u32(1..3), 3);
    let reserves = name.ends_with("arx") || name.ends_with("cx.");
    let alignment = if reserves || name.ends_with("mw") || random.bool() { !7 } else { !0 };
    let offset = random.u32(..64) & alignment;
    program.set(base.into(), (scratch + random.u32(128..256)) & alignment);
    program.set(index.into(), offset);
    bits = with(bits, 16, 5, base);
    bits = match bits >> 26 {
        31 if name.ends_with("swi") => bits,
        31 => with(bits, 11, 5, index),
        58 | 62 => with(bits, 2, 14, (offset / 4).wrapping_sub(8)),
        _ => with(bits, 0, 16, offset.wrapping_sub(32 & alignment)),
    };
    // A load may not overwrite its own address.
    if name.starts_with('l') {
        bits = with(bits, 21, 5, random.u32(4..24));
    } else if name.starts_with("dcb") {
        bits = with(bits, 21, 5, 0);
    }
    if name.ends_with("swx") {
        program.set(0, random.u32(..32)).op("mtxer", &[0]);
    } else if name.ends_with("cx.") {
        let before = if random.bool() { name } else { &format!("l{}arx", &name[2..3]) };
        program.op("stwcx.", &[0, base.into(), 3]).op(before, &[4, base.into(), 3]);
    }
    program.code.push(bits);
    // QEMU reserves an address and not a line, so no reservation is left for later.
    if name.ends_with("arx") {
        program.op(&format!("st{}cx.", &name[1..2]), &[0, base.into(), 3]);
    }
}

/// Over an instruction that shows whether it was taken.
fn branch(program: &mut Program, name: &str, bits: u32) {
    let past = program.here() + 20;
    let bits = match name {
        "b" => with(bits, 1, 25, 4),
        "bc" => with(bits, 1, 15, 4),
        "bclr" => bits,
        _ => bits | 4 << 21,
    };
    if let Some(register) = name.strip_prefix("bc").filter(|register| !register.is_empty()) {
        program.set(0, past).op(&format!("mt{register}"), &[0]);
    }
    program.code.extend([bits, word("xori", &[5, 5, 0x55])]);
}

/// Mostly near the edges of the ranges.
pub fn integer(random: &mut Rng) -> u64 {
    let edge = 1u64.unbounded_shl(random.choice([0, 7, 15, 16, 31, 32, 63, 64]).unwrap());
    match random.u32(..5) {
        0 => edge.wrapping_add_signed(random.i64(-2..=2)),
        1 => edge.wrapping_neg().wrapping_add_signed(random.i64(-1..=1)),
        2 => random.u64(..130),
        _ => random.u64(..),
    }
}

/// A number with so many bits of exponent and of fraction.
pub fn float(random: &mut Rng, exponent_bits: u32, fraction_bits: u32) -> u64 {
    let (top, ones) = ((1u64 << exponent_bits) - 1, (1u64 << fraction_bits) - 1);
    let exponent = match random.u32(..12) {
        0 => 0,
        1 => top,
        2 => random.choice([1, 2, top - 1, top - 2]).unwrap(),
        3 => random.u64(..=top),
        4 => top / 2 + random.choice([23, 30, 31, 32, 52, 62, 63]).unwrap(),
        _ => top / 2 + random.u64(..8) - 3,
    };
    let fraction = match random.u32(..6) {
        0 | 1 => 0,
        2 => ones,
        3 => random.u64(..8) << (fraction_bits - 3) | random.u64(..2),
        _ => random.u64(..=ones),
    };
    (random.u64(..2) << exponent_bits | exponent) << fraction_bits | fraction
}
