//! Every instruction against vectors from real hardware, and every encoding against GNU as.

pub mod common;

use cellsim_core::exec::{self, Launch};
use cellsim_core::isa::{Instruction, Quad};
use cellsim_core::program::*;
use cellsim_core::{EffAddr, Machine, Options};
use cellsim_files::Text;
use cellsim_toolchain::{Includes, assemble_text, instruction_text};
use common::shared_table;

fn assemble(source: &str) -> exec::Image {
    assemble_text(&Text::new("test.s", source), Includes::Refused, 1 << 18)
        .unwrap_or_else(|error| panic!("{error}"))
        .image
}

/// A row of `vectors.tsv`.
struct Case {
    mnemonic: String,
    immediate: Option<i32>,
    /// ra, rb, rc or rt, and the FPSCR.
    inputs: [Option<u128>; 4],
    /// rt and the FPSCR.
    outputs: [Option<u128>; 2],
}

impl Case {
    fn all() -> Vec<Case> {
        let case = |row: Vec<String>| {
            let quad = |column: usize| u128::from_str_radix(&row[column], 16).ok();
            Case {
                mnemonic: row[0].clone(),
                immediate: row[1].parse().ok(),
                inputs: [2, 3, 4, 6].map(quad),
                outputs: [5, 7].map(quad),
            }
        };
        shared_table("spu-isa/vectors.tsv").into_iter().map(case).collect()
    }

    fn check(&self, found: [u128; 2]) {
        for (expected, found) in self.outputs.iter().zip(found) {
            assert!(
                expected.is_none_or(|expected| expected == found),
                "{} {:x?} gave {found:032x}, not {expected:032x?}",
                self.mnemonic,
                self.inputs
            );
        }
    }
}

#[test]
fn the_interpreter_gives_every_hardware_vector() {
    for case in Case::all() {
        let op = cellsim_core::isa::Op::all().find(|op| op.mnemonic() == case.mnemonic).unwrap();
        let mut instruction = Instruction::new(op);
        (instruction.rt, instruction.ra, instruction.rb, instruction.rc) = (12, 10, 11, 12);
        instruction.immediate = case.immediate.unwrap_or(0);
        let data: String =
            case.inputs.iter().map(|input| format!(".octa {:#x}\n", input.unwrap_or(0))).collect();
        let source = format!(
            "lqr $10, in; lqr $11, in+16; lqr $12, in+32; lqr $13, in+48; fscrwr $13
             .long {}; fscrrd $13; stop 0x2000; .balign 16; in: {data}",
            instruction.encode()
        );
        let run = exec::exec(
            &Options::simulated(Machine::default(), 1),
            &Launch::new(assemble(&source).into()),
            &[],
            &[],
        );
        case.check([12, 13].map(|register| run.spes[0].registers[register].to_u128()));
    }
}

const RESULTS: u32 = 0x10_0000;

fn through_intrinsic<'a, S: Spe>(
    spe: &'a S,
    name: &str,
    [a, b, c]: [Qword<'a, S>; 3],
    i: i32,
) -> Qword<'a, S> {
    macro_rules! by_operands {
        ($($arguments:tt: $($intrinsic:ident)*;)*) => {
            match format!("si_{name}").as_str() {
                $($(stringify!($intrinsic) => si::$intrinsic $arguments,)*)*
                "si_iohl" => si::si_iohl(c, i),
                other => panic!("{other} is not listed"),
            }
        };
    }
    by_operands! {
        (spe): si_fscrrd;
        (spe, i): si_il si_ila si_ilh si_ilhu si_fsmbi;
        (a): si_clz si_cntb si_fesd si_frds si_frest si_frsqest si_fscrwr si_fsm si_fsmb si_fsmh si_gb si_gbb si_gbh
            si_orx si_xsbh si_xshw si_xswd;
        (a, i): si_ahi si_ai si_andbi si_andhi si_andi si_cbd si_cdd si_ceqbi si_ceqhi si_ceqi si_cflts si_cfltu si_cgtbi
            si_cgthi si_cgti si_chd si_clgtbi si_clgthi si_clgti si_csflt si_cuflt si_cwd si_mpyi si_mpyui si_orbi si_orhi
            si_ori si_rothi si_rothmi si_roti si_rotmahi si_rotmai si_rotmi si_rotqbii si_rotqbyi si_rotqmbii si_rotqmbyi
            si_sfhi si_sfi si_shlhi si_shli si_shlqbii si_shlqbyi si_xorbi si_xorhi si_xori;
        (a, b): si_a si_absdb si_ah si_and si_andc si_avgb si_bg si_cbx si_cdx si_ceq si_ceqb si_ceqh si_cg si_cgt si_cgtb
            si_cgth si_chx si_clgt si_clgtb si_clgth si_cwx si_dfa si_dfm si_dfs si_eqv si_fa si_fceq si_fcgt si_fcmeq
            si_fcmgt si_fi si_fm si_fs si_mpy si_mpyh si_mpyhh si_mpyhhu si_mpys si_mpyu si_nand si_nor si_or si_orc si_rot
            si_roth si_rothm si_rotm si_rotma si_rotmah si_rotqbi si_rotqby si_rotqbybi si_rotqmbi si_rotqmby si_rotqmbybi
            si_sf si_sfh si_shl si_shlh si_shlqbi si_shlqby si_shlqbybi si_sumb si_xor;
        (a, b, c): si_addx si_bgx si_cgx si_dfma si_dfms si_dfnma si_dfnms si_fma si_fms si_fnms si_mpya si_mpyhha
            si_mpyhhau si_selb si_sfx si_shufb;
    }
}

struct Intrinsics<'a>(&'a [Case]);

impl SpeProgram for Intrinsics<'_> {
    const CODE_BYTES: u32 = 0;

    async fn run<S: Spe>(&self, spe: &S) {
        let results = spe.alloc::<Quads>("results", 2 * self.0.len());
        for (index, case) in (0..).zip(self.0) {
            let [a, b, c, fpscr] =
                case.inputs.map(|input| spe.vector(Quad::from_u128(input.unwrap_or(0)).words()));
            si::si_fscrwr(fpscr);
            results.set(
                2 * index,
                through_intrinsic(spe, &case.mnemonic, [a, b, c], case.immediate.unwrap_or(0)),
            );
            results.set(2 * index + 1, si::si_fscrrd(spe));
        }
        spe.mfc_large(
            results.start(),
            spe.scalar(RESULTS),
            spe.scalar(32 * self.0.len() as u32),
            0,
            opcode::PUT,
        )
        .await;
        spe.mfc_wait(1).await;
    }
}

impl PpeProgram for Intrinsics<'_> {
    type Output = Vec<u8>;

    async fn run<P: Ppe>(self, ppe: &P) -> Vec<u8> {
        ppe.join().await;
        ppe.memory().read_bytes(EffAddr(RESULTS.into()), 32 * self.0.len())
    }
}

#[test]
fn the_intrinsics_give_every_hardware_vector() {
    let cases = Case::all();
    let bytes = cellsim_core::run(
        &Options::simulated(Machine::default(), 1),
        Intrinsics(&cases),
        &Intrinsics(&cases),
    )
    .result
    .unwrap();
    for (case, found) in cases.iter().zip(bytes.as_chunks::<16>().0.as_chunks::<2>().0) {
        case.check(found.map(u128::from_be_bytes));
    }
}

/// The digests are those of a PS3, over all 2^23 fractions.
#[test]
fn refined_estimates_match_the_hardware_for_every_fraction() {
    let reciprocal = "frest $6, $5; fi $6, $5, $6; fnms $7, $5, $6, $11; fma $6, $7, $6, $6";
    let root = "frsqest $6, $5; fi $6, $5, $6; fm $7, $5, $6; fm $8, $6, $12; fnms $7, $7, $6, $11; fma $6, $7, $8, $6";
    for (refinement, exponent, digest) in
        [(reciprocal, 127, 0x908a_659e), (root, 127, 0xbb19_ae1a), (root, 128, 0x1fbf_2b83)]
    {
        // Each lane folds its own fractions with 31^4, and the four are joined at the end.
        let source = format!(
            "lqr $5, first; ilhu $11, 0x3f80; ilhu $12, 0x3f00; il $3, 0; ilhu $10, 0x20; ilhu $13, 923521@h; iohl $13, 923521@l
             1: {refinement}
             mpyh $7, $3, $13; mpyh $8, $13, $3; mpyu $3, $3, $13; a $3, $3, $7; a $3, $3, $8; a $3, $3, $6
             ai $5, $5, 4; ai $10, $10, -1; brnz $10, 1b; stop 0x2000
             .balign 16; first: .irp lane, 0, 1, 2, 3; .long ({exponent} << 23) + \\lane; .endr"
        );
        let run = exec::exec(
            &Options::simulated(Machine::default(), 1),
            &Launch::new(assemble(&source).into()),
            &[],
            &[],
        );
        let joined = run.spes[0].registers[3]
            .words()
            .into_iter()
            .fold(0u32, |digest, lane| digest.wrapping_mul(31).wrapping_add(lane));
        assert_eq!(joined, digest, "{refinement} at exponent {exponent}");
    }
}

#[test]
fn every_encoding_goes_both_ways() {
    let word_of = |line: &str| assemble(line).sections[0].words().next().unwrap().1;
    for row in shared_table("spu-isa/encodings.tsv") {
        let word = u32::from_str_radix(&row[1], 16).unwrap();
        assert_eq!(word_of(&row[0]), word, "{}", row[0]);
        let listing = cellsim_toolchain::disassemble(&assemble(&row[0]));
        assert_eq!(word_of(&listing), word, "{listing}");
        assert!(!listing.contains(".long"), "{}: {listing}", row[0]);
    }
}

#[test]
fn any_instruction_reads_back_as_itself() {
    let mut random = fastrand::Rng::with_seed(1);
    let decoded = (0..20_000).filter_map(|_| Instruction::decode(random.u32(..)));
    let plain = decoded.filter(|instruction| {
        instruction.features == 0 && !instruction.op.mnemonic().contains("flt")
    });
    let instructions: Vec<_> = plain.collect();
    let source: String = instructions
        .iter()
        .map(|instruction| instruction_text(instruction, |_| None) + "\n")
        .collect();
    let image = assemble(&source);
    assert!(
        image.sections[0]
            .words()
            .map(|(_, word)| word)
            .eq(instructions.iter().map(Instruction::encode))
    );
}
