//! Makes a program, and says what its lines will do in the pipes.

use cellsim_core::exec::{Image, SectionKind, SourceLine, SourcePlace, static_timing};
use cellsim_core::isa::{Instruction, Op};
use cellsim_core::{Activity, Machine};
use cellsim_course::parts::{Files, Program};
use cellsim_files::{Result, Text};
use cellsim_toolchain::{Diagnostic, Includes, MAX_IMAGE_BYTES};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// A line of one of the user's files, by the file's last name.
pub type Line = (String, usize);

fn line_of(place: &SourcePlace) -> Line {
    (place.file.name.rsplit(['/', '\\']).next().unwrap_or_default().into(), place.line)
}

/// Where an instruction is written, and where the macro that holds it is used.
pub fn lines_of(line: &SourceLine) -> impl Iterator<Item = Line> {
    line.written.iter().chain(&line.used).map(line_of)
}

/// The static timing of one line's instructions.
#[derive(Default, Serialize)]
struct Timing {
    even: u32,
    odd: u32,
    paired: u32,
    stall: u64,
    cause: Option<String>,
}

fn timings(image: &Image, machine: &Machine) -> Value {
    let code = image.sections.iter().filter(|section| section.kind == SectionKind::Code);
    let words = code.flat_map(|section| section.words());
    let code: Vec<_> = words
        .filter_map(|(at, word)| Some((at, Instruction::decode(word)?)))
        .filter(|(at, own)| image.line_at(*at).is_some() || matches!(own.op, Op::Nop | Op::Lnop))
        .collect();
    let (issues, mut lines) = (static_timing(machine, &code), BTreeMap::<Line, Timing>::new());
    for (index, ((address, instruction), issue)) in code.iter().zip(&issues).enumerate() {
        let beside = |other: usize| issues.get(other).is_some_and(|own| own.cycle == issue.cycle);
        for line in image.line_at(*address).into_iter().flat_map(lines_of) {
            let timing = lines.entry(line).or_default();
            *if instruction.op.class().is_odd() { &mut timing.odd } else { &mut timing.even } += 1;
            timing.paired += u32::from(beside(index + 1) || beside(index.wrapping_sub(1)));
            timing.stall += issue.stall.0;
            let cause = issue.cause.map(|cause| match (cause, issue.awaited) {
                (Activity::Dependency, Some((register, writer))) => {
                    format!("waits for ${register} from {}", code[writer].1.op.mnemonic())
                }
                (cause, _) => cause.name().replace('_', " "),
            });
            timing.cause = timing.cause.take().or(cause);
        }
    }
    lines.into_iter().collect::<Vec<_>>().into_iter().map(|own| json!(own)).collect()
}

fn problems(diagnostics: &[Diagnostic]) -> Value {
    let problem = |own: &Diagnostic| json!({"isError": own.is_error, "line": own.line, "message": own.message, "text": own.to_string()});
    diagnostics.iter().map(problem).collect()
}

fn described(program: &Program, machine: &Machine, problems: Value) -> Value {
    let (timings, is_whole) = match program {
        Program::Spu { image, .. } => (timings(image, machine), false),
        Program::Whole(..) => (json!([]), true),
    };
    json!({"ok": true, "isWhole": is_whole, "problems": problems, "timings": timings})
}

/// Assembles `bytes`, or reads them if they are an ELF file.
pub fn build(
    name: &str,
    bytes: Vec<u8>,
    is_c: bool,
    machine: &Machine,
) -> Result<(Option<Program>, Value)> {
    let program = if cellsim_toolchain::is_powerpc(&bytes) {
        Program::Whole(cellsim_toolchain::read_powerpc(name, &bytes)?.into(), Files::new())
    } else if bytes.starts_with(b"\x7fELF") {
        let image = cellsim_toolchain::read_elf(name, &bytes)?.into();
        Program::Spu { image, is_c, warnings: String::new() }
    } else {
        let (text, room) =
            (Text::decode(name.into(), bytes)?, machine.local_store_bytes().min(MAX_IMAGE_BYTES));
        return Ok(match cellsim_toolchain::assemble(&text, Includes::Refused, room) {
            Ok(assembled) => {
                let (warnings, program) = (problems(&assembled.warnings), assembled.into());
                let about = described(&program, machine, warnings);
                (Some(program), about)
            }
            Err(errors) => (
                None,
                json!({"ok": false, "isWhole": false, "problems": problems(&errors), "timings": []}),
            ),
        });
    };
    let about = described(&program, machine, json!([]));
    Ok((Some(program), about))
}
