//! What QEMU cannot check: the Cell's own instructions, faults, and time.

use crate::program::{DATA, Program, word};
use cellsim_core::isa::ppc::{disassemble, patterns};
use cellsim_core::{Activity, Cycles, Status};

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_be_bytes(*word)).collect()
}

#[test]
fn no_row_of_the_table_hides_another() {
    for (name, fixed, free) in patterns().filter(|(name, ..)| !name.starts_with("bc")) {
        let text = disassemble(fixed | free & 0x0125_3000, 0);
        assert_eq!(text.split(' ').next(), Some(name));
    }
}

#[test]
fn left_and_right_halves_copy_a_quadword_between_any_addresses() {
    for (from, to) in [(0, 5), (1, 0), (7, 9), (15, 15), (16, 16)] {
        let mut program = Program::new(true, 128);
        (0..64).for_each(|at| program.data[at] = at as u8 + 1);
        program.set(3, DATA + from).set(4, DATA + 64 + to).set(5, 16);
        program.op("lvlx", &[1, 0, 3]).op("lvrx", &[2, 5, 3]).op("vor", &[1, 1, 2]);
        program.op("stvlx", &[1, 0, 4]).op("stvrx", &[1, 5, 4]).end();
        let mut expected = program.data.clone();
        expected.copy_within(from as usize..from as usize + 16, 64 + to as usize);
        assert!(program.result() == expected, "from {from} to {to}");
    }
}

#[test]
fn the_status_says_whether_a_result_was_rounded_up() {
    // A third is rounded down as a double and up as a single. A fifth is rounded up.
    for (divide, divisor, rounded_up) in [("fdiv", 3.0, 0), ("fdivs", 3.0, 1), ("fdiv", 5.0, 1)] {
        let mut program = Program::new(false, 16);
        program.data[..16].copy_from_slice(&[1.0, divisor].map(f64::to_be_bytes).concat());
        program.set(3, DATA).op("lfd", &[1, 0, 3]).op("lfd", &[2, 8, 3]).op(divide, &[1, 1, 2]);
        // This is `mffsl f1`.
        program.code.push(0xfc38_048e);
        program.op("stfd", &[1, 0, 3]).end();
        assert_eq!(
            words(&program.result())[1] >> 17 & 3,
            rounded_up << 1 | 1,
            "{divide} {divisor}"
        );
    }
}

#[test]
fn a_negated_sum_is_rounded_before_it_is_negated() {
    let mut program = Program::new(false, 16);
    program.data[..16].copy_from_slice(&[1.0, 1e-30].map(f64::to_be_bytes).concat());
    program.set(3, DATA).op("lfd", &[1, 0, 3]).op("lfd", &[2, 8, 3]).op("mtfsfi", &[7, 2]);
    program.op("fnmadd", &[1, 1, 1, 2]).op("stfd", &[1, 0, 3]).end();
    assert_eq!(program.result()[..8], (-1.0f64.next_up()).to_be_bytes());
}

#[test]
fn powers_of_two_are_exact_at_whole_numbers() {
    let mut program = Program::new(false, 16);
    program.data[..16].copy_from_slice(&[3.0, -2.0, 200.0, -1e30].map(f32::to_be_bytes).concat());
    program.set(3, DATA).op("lvx", &[1, 0, 3]).op("vexptefp", &[1, 1]).op("stvx", &[1, 0, 3]).end();
    assert_eq!(words(&program.result())[..4], [8.0, 0.25, f32::INFINITY, 0.0].map(f32::to_bits));
}

#[test]
fn a_32_bit_program_has_64_bit_registers_and_32_bit_addresses() {
    let mut program = Program::new(false, 16);
    program.set(3, DATA).set(4, 3).op("rldimi", &[3, 4, 32, 0]).op("std", &[3, 0, 3]).end();
    assert_eq!(words(&program.result())[..2], [3, DATA]);
}

#[test]
fn changed_code_runs_after_icbi() {
    let mut program = Program::new(true, 16);
    let changed = program.here() + 40;
    program.set(3, changed).set(4, word("li", &[5, 2])).set(6, DATA).op("stw", &[4, 0, 3]);
    program.op("sync", &[]).op("icbi", &[0, 3]).op("isync", &[]);
    program.op("li", &[5, 1]).op("stw", &[5, 0, 6]).end();
    assert_eq!(words(&program.result())[0], 2);
}

#[test]
fn what_a_program_may_not_do_ends_it() {
    let ends = |bits: u32| {
        let mut program = Program::new(true, 16);
        program.set(3, DATA + 2).code.push(bits);
        program.end().run().outcome.result.is_err()
    };
    let faults =
        [("mfmsr", &[3][..]), ("twi", &[8, 3, 5]), ("lwarx", &[4, 0, 3]), ("lwz", &[4, 0, 0])];
    assert!(ends(0) && faults.iter().all(|(name, operands)| ends(word(name, operands))));
    let harmless =
        [("twi", &[16, 3, 5][..]), ("lwz", &[4, 0, 3]), ("dcbt", &[0, 0, 0]), ("cctph", &[])];
    assert!(!harmless.iter().any(|(name, operands)| ends(word(name, operands))));
}

/// A hundred rounds of `body`.
fn repeat(program: &mut Program, body: &[u32]) {
    let top = program.set(9, 100).op("mtctr", &[9]).here();
    program.code.extend(body);
    program.jump("bc", &[16, 0], top);
}

fn each_round(body: &[u32]) -> u64 {
    let cycles = |copies| {
        let mut program = Program::new(true, 16);
        program.set(9, copies).op("mtctr", &[9]).set(3, DATA);
        let top = program.here();
        program.code.extend(body);
        if body.len() < 8000 {
            program.jump("bc", &[16, 0], top);
        } else {
            program.op("bc", &[18, 0, 8]).jump("b", &[], top);
        }
        program.end().run().outcome.stats.unwrap().cycles.0
    };
    (cycles(200) - cycles(100) + 50) / 100
}

#[test]
fn microcode_and_delays_take_their_time() {
    let four = |name, operands: &[i64]| each_round(&[word(name, operands); 4]);
    assert_eq!(four("rlwinm", &[4, 4, 1, 0, 31]), 8);
    assert!((44..=45).contains(&four("slw", &[4, 4, 5])));
    assert!((44..=45).contains(&four("add.", &[4, 4, 5])));
    assert!((64..=69).contains(&four("db16cyc", &[])));
    assert_eq!(four("fdiv", &[1, 2, 3]), 4 * 74);
}

#[test]
fn a_loop_that_outgrows_the_instruction_cache_waits_for_the_l2() {
    let each_line = |kib: usize| each_round(&vec![word("nop", &[]); kib * 256]) / (kib as u64 * 8);
    assert_eq!((each_line(16), each_line(64)), (32, 32 + 41 - 5));
}

/// Two threads add 1 to a word with a reservation, a hundred times each.
fn two_counting_threads() -> Program {
    let mut program = Program::new(true, 4096);
    program.set(20, DATA).set(21, DATA + 128);
    program.set(0, 120).set(3, 0x5_0f00).set(4, DATA + 4000).op("sc", &[]).op("or", &[22, 3, 3]);
    let add = |program: &mut Program, to| {
        let again = program.here();
        program.op("lwarx", &[5, 0, to]).op("addi", &[5, 5, 1]).op("stwcx.", &[5, 0, to]);
        program.jump("bc", &[4, 2], again);
    };
    let wait_for = |program: &mut Program, at, count| {
        let again = program.here();
        program.op("lwz", &[5, 0, at]).op("cmpwi", &[0, 5, count]).jump("bc", &[12, 0], again);
    };
    add(&mut program, 21);
    wait_for(&mut program, 21, 2);
    // The second thread may come out of its wait much later.
    add(&mut program, 21);
    wait_for(&mut program, 21, 4);
    let start = program.code.len();
    add(&mut program, 20);
    let body = program.code.split_off(start);
    repeat(&mut program, &body);
    add(&mut program, 21);
    program.op("cmpwi", &[0, 22, 0]).op("bc", &[4, 2, 12]).op("li", &[0, 1]).op("sc", &[]);
    wait_for(&mut program, 21, 6);
    program.end();
    program
}

#[test]
fn one_threads_store_takes_the_others_reservation() {
    assert_eq!(words(&two_counting_threads().result())[0], 200);
}

#[test]
fn pauses_change_no_cycle() {
    let program = two_counting_threads();
    let whole = program.run().outcome.stats.unwrap();
    assert!(whole.cores[0][Activity::BranchMiss] > 0);
    let mut session = program.session();
    while matches!(session.run_for(Cycles(37)), Status::Paused) {}
    assert_eq!(session.finish().outcome.stats.unwrap().cores, whole.cores);
}
