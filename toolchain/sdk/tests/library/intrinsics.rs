//! Random programs of intrinsics, against the model.

use crate::model::{INTRINSICS, Intrinsic, Type, Use, splat};
use crate::replies;
use cellsim_sdk::Level;
use fastrand::Rng;
use std::fmt::Write;

const VARIABLES: usize = 12;
const INPUTS: usize = 4;
const TURNS: usize = 5;

/// Words that have an immediate form, that just miss one, or that are special as floating point.
fn word(rng: &mut Rng) -> u32 {
    let edges = [0, 1, 16, 32, 64, 128, 512, 0x8000, 0x10000, 0x40000, 0x7ff0_0000, 0x8000_0000u32];
    match rng.u8(..6) {
        0 => rng.i32(-70..70) as u32,
        1 => rng.choice(edges).unwrap().wrapping_sub(rng.u32(..2)),
        2 => !rng.choice(edges).unwrap(),
        3 => [0x0101_0101 * rng.u32(..256), 0x1_0001 * rng.u32(..0x10000), 0][rng.usize(..3)],
        _ => rng.u32(..),
    }
}

fn vector(rng: &mut Rng) -> u128 {
    let same = word(rng);
    let is_splat = rng.u8(..3) == 0;
    (0..4).fold(0, |vector, _| vector << 32 | u128::from(if is_splat { same } else { word(rng) }))
}

fn words(vector: u128) -> [u32; 4] {
    [96, 64, 32, 0].map(|shift| (vector >> shift) as u32)
}

fn literal(vector: u128) -> String {
    format!("((vec_uint4){{{}}})", words(vector).map(|word| format!("{word:#x}")).join(", "))
}

#[derive(Clone, Copy)]
enum Operand {
    Variable(usize),
    Input(usize),
    Constant(u128),
}

impl Operand {
    fn random(rng: &mut Rng) -> Operand {
        match rng.u8(..10) {
            0 | 1 => Operand::Constant(vector(rng)),
            2 | 3 => Operand::Input(rng.usize(..INPUTS)),
            _ => Operand::Variable(rng.usize(..VARIABLES)),
        }
    }

    fn text(self) -> String {
        match self {
            Operand::Variable(index) => format!("v{index}"),
            Operand::Input(index) => format!("in[turn][{index}]"),
            Operand::Constant(value) => literal(value),
        }
    }

    fn value(self, variables: &[u128], inputs: &[u128]) -> u128 {
        match self {
            Operand::Variable(index) => variables[index],
            Operand::Input(index) => inputs[index],
            Operand::Constant(value) => value,
        }
    }
}

struct Statement {
    intrinsic: Intrinsic,
    t: Type,
    /// Three vectors, and the one whose first word is the scalar.
    operands: [Operand; 4],
    has_scalar_for_b: bool,
    /// It runs only if this one's first word is odd.
    condition: Option<Operand>,
    target: usize,
    is_sent: bool,
}

impl Statement {
    fn random(rng: &mut Rng, intrinsic: Intrinsic, letter: char, is_sent: bool) -> Statement {
        let mut operands = [(); 4].map(|()| Operand::random(rng));
        if intrinsic.0.contains('K') || rng.bool() {
            operands[3] = Operand::Constant(vector(rng));
        }
        Statement {
            intrinsic,
            t: Type::of(letter),
            operands,
            has_scalar_for_b: intrinsic.0.contains('S') && rng.bool(),
            condition: (!is_sent && rng.u8(..8) == 0).then(|| Operand::random(rng)),
            target: rng.usize(..VARIABLES),
            is_sent,
        }
    }

    fn text(&self) -> String {
        let (t, (kept, given)) = (self.t.name, self.t.taming());
        let plain = |index: usize| format!("({t}){}", self.operands[index].text());
        let tame = |index: usize| {
            format!(
                "({t})(({} & {}) | {})",
                self.operands[index].text(),
                literal(kept),
                literal(given)
            )
        };
        let scalar = |mask: u32| match self.operands[3] {
            Operand::Constant(value) => format!("(int){:#x}", words(value)[0] & mask),
            other => format!("si_to_int((qword){})", other.text()),
        };
        let expand = |letter| match letter {
            'A'..='C' => plain(letter as usize - 'A' as usize),
            'X'..='Z' => tame(letter as usize - 'X' as usize),
            'S' if !self.has_scalar_for_b => plain(1),
            'S' | 'N' => scalar(u32::MAX),
            'K' => scalar(127),
            'E' => self.t.element.into(),
            _ => letter.into(),
        };
        let guard = self.condition.map(|operand| format!("if ({}[0] & 1) ", operand.text()));
        let (value, target) =
            (self.intrinsic.0.chars().map(expand).collect::<String>(), self.target);
        let sending = if self.is_sent { format!(" *out++ = v{target};") } else { String::new() };
        format!("{}v{target} = (vec_uint4)({value});{sending}", guard.unwrap_or_default())
    }

    fn run(&self, variables: &mut [u128], inputs: &[u128]) {
        let value = |operand: Operand| operand.value(variables, inputs);
        if self.condition.is_some_and(|operand| words(value(operand))[0] & 1 == 0) {
            return;
        }
        let (kept, given) = if self.intrinsic.0.contains('X') { self.t.taming() } else { (!0, 0) };
        let [a, b, c] = [0, 1, 2].map(|index| value(self.operands[index]) & kept | given);
        let n = words(value(self.operands[3]))[0] as i32;
        let b = if self.has_scalar_for_b { splat(self.t, n) } else { b };
        variables[self.target] = self.intrinsic.2(Use { t: self.t, a, b, c, n });
    }
}

/// A loop over the statements, whose count of turns the compiler cannot know.
fn program(statements: &[Statement]) -> String {
    let results = TURNS * statements.iter().filter(|s| s.is_sent).count() + VARIABLES;
    let mut text = format!(
        "#include <spu_mfcio.h>\nvec_uint4 in[{TURNS}][{INPUTS}], results[{results}];\n\
         int main(void) {{\n\
         int turns = spu_read_in_mbox();\nvec_uint4 *out = results;\n\
         for (int i = 0; i < {TURNS} * {INPUTS} * 4; i++) ((unsigned *)&in)[i] = spu_read_in_mbox();\n"
    );
    for index in 0..VARIABLES {
        writeln!(text, "vec_uint4 v{index} = in[{}][{}];", index / INPUTS, index % INPUTS).unwrap();
    }
    text += "for (int turn = 0; turn < turns; turn++) {\n";
    text.extend(statements.iter().map(|statement| statement.text() + "\n"));
    text += "}\n";
    text.extend((0..VARIABLES).map(|index| format!("*out++ = v{index};\n")));
    text + "for (unsigned *w = (unsigned *)results; w < (unsigned *)out; w++) spu_write_out_mbox(*w);\n\
            return 0;\n}\n"
}

fn check(statements: &[Statement], rng: &mut Rng, levels: &[Level], name: &str) {
    let inputs: Vec<_> = (0..TURNS * INPUTS).map(|_| vector(rng)).collect();
    let (mut variables, mut expected) = (inputs[..VARIABLES].to_vec(), Vec::new());
    for row in inputs.chunks(INPUTS) {
        for statement in statements {
            statement.run(&mut variables, row);
            expected
                .extend(statement.is_sent.then(|| (variables[statement.target], statement.text())));
        }
    }
    expected
        .extend(variables.iter().enumerate().map(|(i, &value)| (value, format!("the last v{i}"))));
    let mail: Vec<_> =
        [TURNS as u32].into_iter().chain(inputs.into_iter().flat_map(words)).collect();
    let text = program(statements);
    for &level in levels {
        let replies = replies(&text, level, &mail);
        assert_eq!(replies.len(), 4 * expected.len());
        for (got, (value, place)) in replies.chunks(4).zip(&expected) {
            let wanted = words(*value);
            assert!(
                got == wanted,
                "{text}mail {mail:?}\n{name}, {level:?}: {place}\ngave {got:x?}, not {wanted:x?}"
            );
        }
    }
}

fn check_seed(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let statement = |rng: &mut Rng| {
        let intrinsic = *rng.choice(INTRINSICS).unwrap();
        let (letter, is_sent) = (*rng.choice(intrinsic.1.as_bytes()).unwrap(), rng.u8(..3) == 0);
        Statement::random(rng, intrinsic, letter.into(), is_sent)
    };
    let count = rng.choice([6, 20, 60, 150]).unwrap();
    let statements: Vec<_> = (0..count).map(|_| statement(rng)).collect();
    let level = [Level::O2, Level::O3, Level::O0, Level::O3, Level::Os][seed as usize % 5];
    check(&statements, rng, &[level], &format!("seed {seed}"));
}

#[test]
fn every_overload_of_every_generic_intrinsic() {
    let rng = &mut Rng::with_seed(1);
    let overloads = INTRINSICS.iter().flat_map(|&each| each.1.chars().map(move |t| (each, t)));
    let statements: Vec<_> =
        overloads.map(|(each, t)| Statement::random(rng, each, t, true)).collect();
    check(&statements, rng, &[Level::O0, Level::O2], "in order");
}

#[test]
fn calls_that_differ_in_an_immediate_stay_apart() {
    let text = "#include <spu_mfcio.h>
        int main(void) {
            for (int n; (n = spu_read_in_mbox());) {
                vec_int4 v = spu_splats(n);
                if (n & 1) v = spu_convts(spu_convtf((vec_int4)si_ai((qword)v, 1), 1), 3);
                else v = spu_convts(spu_convtf((vec_int4)si_ai((qword)v, 2), 2), 5);
                if (n & 2) spu_writech(SPU_WrOutMbox, v[0]);
                else spu_writech(SPU_WrSRR0, v[0]);
            }
            return 0;
        }";
    assert_eq!(replies(text, Level::O2, &[1, 2, 3, 0]), [(2 + 2) * 8, (3 + 1) * 4]);
}

#[test]
fn a_few_random_programs() {
    (0..10).for_each(check_seed);
}

#[test]
#[ignore = "takes some minutes"]
fn two_thousand_random_programs() {
    let failed: Vec<_> =
        (0..2000).filter(|&seed| std::panic::catch_unwind(|| check_seed(seed)).is_err()).collect();
    assert!(failed.is_empty(), "seeds {failed:?}");
}
