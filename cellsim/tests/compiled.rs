//! Compiled code against the interpreter, on seeded random programs.

pub mod common;

use cellsim_core::exec::Execution;
use cellsim_core::isa::{Class, Instruction, Op};
use cellsim_core::{Cycles, Machine, Options};
use common::assembly::{assembled, recorded};
use fastrand::Rng;

const ROUNDS: u32 = 600;
/// Random instructions use the registers from here to 43.
const FIRST: u8 = 30;

fn host_compiles() -> bool {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        return true;
    }
    eprintln!("SKIPPED: this host compiles no SPU code");
    false
}

/// Runs both ways, and gives the share of the SPEs' instructions that ran compiled.
#[track_caller]
fn agree(options: &Options, source: &str) -> f64 {
    let [(compiled, seen), (plain, expected)] = [true, false].map(|jit| {
        let (mut options, events) = recorded(options);
        options.jit = jit;
        (assembled(&options, source), events)
    });
    let account = |run: &Execution<()>| {
        let registers: Vec<_> = run.spes.iter().map(|spe| &spe.registers).collect();
        format!(
            "{:?}\n{:?}\n{:?}\n{registers:?}",
            run.outcome.result, run.outcome.warnings, run.outcome.stats
        )
    };
    assert_eq!(account(&compiled), account(&plain), "{source}");
    assert!(
        compiled.spes.iter().zip(&plain.spes).all(|(a, b)| a.local_store == b.local_store),
        "{source}"
    );
    assert!(seen.lock().unwrap().0 == expected.lock().unwrap().0, "{source}");
    assert_eq!(plain.compiled_instructions, 0);
    let all: u64 = plain.outcome.stats.unwrap().cores[1..].iter().map(|spe| spe.instructions).sum();
    compiled.compiled_instructions as f64 / all as f64
}

/// Words that are often small, or ordinary floats, or at the edges of either.
fn data(random: &mut Rng, is_tame: bool) -> String {
    let quad = |_| {
        let kind = if is_tame { 0 } else { random.u8(..5) };
        let mut word = || match kind {
            0 | 1 if random.u8(..9) == 0 => random.u32(..2) << 31,
            0 | 1 => {
                random.u32(..) & 0x807f_ffff & !0 << random.u32(..24) | random.u32(95..159) << 23
            }
            2 => random.i32(-70..70) as u32,
            3 => [0, 1 << 31, !0 >> 1, !0, 0xffff, 95 << 23, (95 << 23) - 1, 159 << 23]
                [random.usize(..8)],
            _ => random.u32(..),
        };
        format!(".long {}, {}, {}, {}\n", word(), word(), word(), word())
    };
    format!(".data\n.balign 16\ndata:\n{}", (0..1024).map(quad).collect::<String>())
}

fn computing() -> impl Iterator<Item = Op> {
    Op::all().filter(|op| op.evaluate(Default::default(), 0).is_some())
}

/// `op` with any immediate, on registers below `FIRST + registers`.
fn any(random: &mut Rng, op: Op, registers: u8) -> Instruction {
    let mut own = Instruction::new(op);
    [own.rt, own.ra, own.rb, own.rc] = [(); 4].map(|()| FIRST + random.u8(..registers));
    own.immediate = if random.bool() { random.i32(-70..130) } else { random.i32(..) };
    own
}

fn word(instruction: Instruction) -> String {
    format!(".long {:#x}\n", instruction.encode())
}

/// A loop whose register 6 holds fresh random words in each round, and 7 the address of the data.
fn looping(body: &str, after: &str) -> String {
    format!(
        "ila $5, {ROUNDS}; lqa $6, data; ila $7, data; ila $8, 0x3ff0; ai $6, $6, 77; il $11, 0
         top: shli $9, $6, 13; xor $6, $6, $9; rotmi $9, $6, -17; xor $6, $6, $9; shli $9, $6, 5; xor $6, $6, $9
         {body}
         ai $5, $5, -1
         back: brnz $5, top
         stop 0x2000
         {after}"
    )
}

fn load(register: u8, turn: u32) -> String {
    format!("roti $9, $6, {turn}; and $9, $9, $8; lqx ${register}, $7, $9\n")
}

#[test]
fn every_computing_instruction_gives_what_the_interpreter_gives() {
    let (options, random) =
        (Options::simulated(Machine::preset("qs22").unwrap(), 1), &mut Rng::with_seed(1));
    for op in computing().filter(|_| host_compiles()) {
        let mut body = String::new();
        for _ in 0..12 {
            let own = any(random, op, 4);
            body.extend((0..4).map(|index| load(FIRST + index, random.u32(..32))));
            body += &(word(own) + &format!("roti $11, $11, 1; a $11, $11, ${}\n", own.rt));
        }
        for is_tame in [false, true]
            .into_iter()
            .filter(|is_tame| !is_tame || matches!(op.class(), Class::Float | Class::Double))
        {
            let source = looping(
                &(body.clone() + "fscrrd $12; a $11, $11, $12; fscrwr $13"),
                &data(random, is_tame),
            );
            assert!(agree(&options, &source) > 0.5, "{op:?}");
        }
    }
}

/// Branches, hints, calls, loads, stores and idling, among instructions of every class.
fn any_program(random: &mut Rng) -> String {
    let ops: Vec<_> = computing().filter(|op| !op.needs_double_compares()).collect();
    let (mut body, mut functions) = (String::new(), String::new());
    let straight = |random: &mut Rng| -> String {
        let count = random.usize(..3) * 3;
        let piece = |_| match (random.u8(..14), FIRST + random.u8(..14)) {
            (0 | 1, register) => load(register, random.u32(..32)),
            (2, register) => format!("and $9, $6, $8; stqx ${register}, $7, $9\n"),
            (3, register) => {
                format!("lqd ${register}, 16($7)\n").repeat(random.usize(..3) * random.usize(..12))
            }
            (4, _) => "nop\n".into(),
            (5, _) => ["lnop\n", "hbrp\n"][random.usize(..2)].into(),
            (6, register) => format!("mpy ${register}, $6, $6; fa $44, $45, $45\n"),
            _ => {
                let op = ops[random.usize(..ops.len())];
                word(any(random, op, 14))
            }
        };
        (0..count).map(piece).collect()
    };
    for part in 0..random.usize(1..8) {
        let (hints, [a, b, c]) = (random.bool(), [(); 3].map(|()| straight(random)));
        let hint = |text: String| if hints { text } else { String::new() };
        let test = format!(
            "roti $10, $6, {}; andi $10, $10, {}",
            random.u8(..32),
            [1, 4, 15][random.usize(..3)]
        );
        let name = ["z", "nz", "hz", "hnz"][random.usize(..4)];
        body += &match random.u8(..6) {
            0 => format!(
                "{test}; {}\n{a} 1: br{name} $10, 2f\n{b} 2: {c}",
                hint("hbrr 1f, 2f".into())
            ),
            1 => format!(
                "{test}; ila $12, 2f; {}\n{a} 1: bi{name} $10, $12\n{b} 2: {c}",
                hint("hbr 1f, $12".into())
            ),
            2 => format!(
                "{test}; andi $10, $10, 12; ila $12, 2f; a $12, $12, $10; bi $12; 2: nop; lnop; nop\n{a}"
            ),
            3 | 4 => {
                functions += &format!(
                    "f{part}: {}\nstqd $0, -16($1)\n{a} 1: bi $0\n",
                    hint("hbr 1f, $0".into())
                );
                format!("brsl $0, f{part}\n{b} ila $12, f{part}; bisl $0, $12\n")
            }
            _ => format!(
                "{a} {}\n{b}",
                ["rchcnt $12, $SPU_RdInMbox", "heqi $7, 0", "dsync", "hbrr back, top"]
                    [random.usize(..3)]
            ),
        };
        body += "\n";
    }
    looping(&body, &(functions + &data(random, true)))
}

#[test]
fn random_programs_take_the_same_cycles_on_any_machine() {
    let mut shares = Vec::new();
    for seed in (0..400).filter(|_| host_compiles()) {
        let random = &mut Rng::with_seed(seed);
        let mut options = Options::simulated(Machine::default(), 1 + usize::from(seed % 4 == 0));
        if seed % 3 == 0 {
            let pipeline = &mut options.machine.pipeline;
            (pipeline.load_cycles, pipeline.hint_lead_cycles) =
                (random.u32(1..30), random.u32(1..40));
            (pipeline.prefetch_window_cycles, pipeline.double_block_cycles) =
                (random.u32(1..12), random.u32(..3));
        }
        options.max_cycles = (seed % 7 == 0).then(|| Cycles(random.u64(30_000..90_000)));
        shares.push(agree(&options, &any_program(random)));
    }
    assert!(shares.iter().sum::<f64>() >= 0.5 * shares.len() as f64, "{shares:?}");
}

#[test]
fn hot_code_that_is_rewritten_or_that_races_or_overflows_its_stack_is_noticed() {
    let adding = |amount: u8| format!(".balign 16; ai $3, $3, {amount}; nop; nop; lnop");
    let rewriting = |change: &str| {
        format!(
            "il $3, 0; il $4, 3; again: ila $5, 2000; br patch; .balign 128; patch: {}
             ai $5, $5, -1; brnz $5, patch
             {change}; sync; ai $4, $4, -1; brnz $4, again; stop 0x2000; .balign 128; other: {}",
            adding(1),
            adding(9)
        )
    };
    let by_dma = "ila $6, other; wrch $MFC_LSA, $6; send $MFC_EAL, 0x10000; send $MFC_Size, 16; send $MFC_Cmd, PUT; wait 0
                  ila $6, patch; wrch $MFC_LSA, $6; send $MFC_Cmd, GET; wait 0";
    let racing = "dma GET, 0x14000, 0x10000, 128, 1; ila $5, 0x8000; ila $6, 0x1400
                  top: lqd $7, 0($5); ai $5, $5, 16; ai $6, $6, -1; brnz $6, top; wait 1; stop 0x2000";
    let recursing = "down: ai $1, $1, -32; stqd $0, 16($1); brsl $0, down";
    for source in
        [&rewriting("lqr $6, other; stqr $6, patch"), &rewriting(by_dma), racing, recursing]
    {
        assert!(!host_compiles() || agree(&common::spes(2), source) > 0.5, "{source}");
    }
}
