//! The headers and the library's sources, as text.

use crate::{COMPILER, in_crate, settings};
use cellsim_core::isa::{Class, Instruction, Op, Operand};
use cellsim_sdk::{Level, Source};
use std::fs;
use std::path::PathBuf;

/// The declaration of an instruction's specific intrinsic.
fn specific_intrinsic(op: Op) -> String {
    let instruction = Instruction::new(op);
    let has_result = instruction.target().is_some();
    let reads_rt = instruction.sources()[2].is_some() && !op.operands().contains(&Operand::Rc);
    let mut parameters = Vec::new();
    for operand in op.operands() {
        parameters.extend_from_slice(match operand {
            Operand::Rt if !reads_rt => &[],
            Operand::Rt | Operand::Ra | Operand::Rb | Operand::Rc => &["qword"],
            Operand::Based(_) => &["qword", "int"],
            _ => &["int"],
        });
    }
    if parameters.is_empty() {
        parameters.push("void");
    }
    let kind = match op.class() {
        _ if !has_result || op == Op::Fscrrd => "ACTS",
        Class::Channel => "ACTS",
        Class::Load => "READS",
        _ => "COMPUTES",
    };
    let (name, result) = (op.mnemonic(), if has_result { "qword" } else { "void" });
    let literal = if parameters.contains(&"int") { "__SPU_LITERAL " } else { "" };
    format!(
        "{literal}__SPU_{kind} {result} si_{name}({}) __asm__(\"__si_{name}\");\n",
        parameters.join(", ")
    )
}

#[test]
fn the_specific_intrinsics_are_those_of_the_instruction_table() {
    let mut header = String::from(
        "/* The specific intrinsics, one for each instruction. Generated from the instruction \
         table by\n   tests/library/headers.rs; do not edit. */\n",
    );
    let ops = Op::all().filter(|op| !matches!(op.class(), Class::Branch | Class::Hint));
    header.extend(ops.map(specific_intrinsic));
    let path = in_crate("spu/include/bits/spu_specific.h");
    if std::env::var_os("CELLSIM_REGENERATE").is_some() {
        fs::write(&path, &header).unwrap();
    }
    let committed = fs::read_to_string(&path).unwrap().replace('\r', "");
    assert!(committed == header, "{path:?} is stale; run this test with CELLSIM_REGENERATE=1");
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(in_crate(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
}

fn lint(source: &Source, flags: &[&str]) {
    let mut settings = settings(Level::O0);
    settings.flags.extend(flags.iter().chain(&["-Wsystem-headers"]).map(|&flag| flag.into()));
    COMPILER.object(source, &settings).unwrap_or_else(|error| panic!("{flags:?}: {error}"));
}

#[test]
fn lint_of_the_library() {
    let is_c = |path: &PathBuf| path.extension().is_some_and(|end| end == "c" || end == "cpp");
    for path in files_in("spu/lib").filter(is_c) {
        lint(&Source::read(&path).unwrap(), &[]);
    }
}

#[test]
fn lint_of_every_header_in_every_dialect() {
    let forwarding = fs::read_to_string(in_crate("spu/forwarding.txt")).unwrap();
    let forwarded = forwarding.lines().filter(|line| !line.starts_with('#'));
    let mut names: Vec<_> = forwarded.flat_map(str::split_whitespace).map(String::from).collect();
    for folder in ["", "sys/"] {
        let files = files_in(&format!("spu/include/{folder}"));
        names.extend(files.map(|path| format!("{folder}{}", path.file_name().unwrap().display())));
    }
    // It takes the name `noreturn`, which is for the program to ask for.
    names.retain(|name| name != "stdnoreturn.h");
    for dialect in ["gnu89", "c99", "gnu11", "gnu++98", "c++17"] {
        let is_cxx = dialect.contains('+');
        let usable = names.iter().filter(|name| is_cxx || name.ends_with(".h"));
        let text: String = usable.map(|name| format!("#include <{name}>\n")).collect();
        let source = Source::text(if is_cxx { "all.cpp" } else { "all.c" }, &text);
        lint(&source, &[&format!("-std={dialect}")]);
    }
}

#[test]
fn an_intrinsic_is_refused_for_types_that_it_does_not_take() {
    let compiles = |expression: &str| {
        let text = format!(
            "#include <spu_intrinsics.h>\nvec_int4 i; vec_uchar16 c; vec_float4 f;\n\
             qword g(void) {{ return (qword){expression}; }}"
        );
        COMPILER.object(&Source::text("types.c", &text), &settings(Level::O0)).is_ok()
    };
    assert!(compiles("spu_madd(f, f, f)"));
    for wrong in ["spu_madd(i, i, i)", "spu_mul(i, i)", "spu_add(c, c)", "spu_add(f, i)"] {
        assert!(!compiles(wrong), "{wrong}");
    }
}
