//! The SDK's tools, by their names.

use super::{PROGRAM, REAL_MAKE, SCRATCH, inherited, makefiles, real_make, status};
use crate::Compiler;
use crate::command::MAX_OBJECT_BYTES;
use crate::folders::{unwritable, write};
use crate::ppu::{self, Ppu, Width};
use cellsim_files::{Error, Output, Result, excerpt, read_bytes_up_to};
use std::path::Path;

pub(super) const FIND_INCLUDES: &str = "cellsim-includes";
/// How a tool's name starts, and the PPE's width for it. Plain names are those of a Cell's own Linux.
const PREFIXES: [(&str, Option<Width>); 4] = [
    ("spu-", None),
    ("ppu-", Some(Width::Bits64)),
    ("ppu32-", Some(Width::Bits32)),
    ("", Some(Width::Bits32)),
];
const JOBS: [&str; 13] = [
    "gcc", "g++", "cc", "c++", "gcc43", "g++43", "cpp", "as", "ld", "embedspu", "ar", "ranlib",
    "strip",
];

pub(super) fn names() -> impl Iterator<Item = String> {
    let with = |(prefix, _): (&'static str, _)| JOBS.map(|job| format!("{prefix}{job}"));
    PREFIXES.into_iter().flat_map(with).chain(["make", "gmake", FIND_INCLUDES].map(String::from))
}

/// Each tool's name and text.
pub(crate) fn scripts() -> Vec<(String, String)> {
    let text =
        |name: &str| format!("#!/bin/sh\nexec \"${{{PROGRAM}:-cellsim}}\" tool {name} -- \"$@\"\n");
    names().map(|name| (name.clone(), text(&name))).collect()
}

pub(crate) fn write_scripts(folder: &Path) -> Result<()> {
    std::fs::create_dir(folder).map_err(|error| unwritable(folder, error))?;
    for (name, text) in scripts() {
        write(&folder.join(&name), text)?;
        crate::command::make_executable(&folder.join(name));
    }
    Ok(())
}

/// The arguments of `cc` that do a job of the compiler, the assembler or the linker.
fn for_cc(job: &str, width: Option<Width>, arguments: &[String]) -> Vec<String> {
    let mut words = match width {
        Some(width) => vec!["--ppu".into(), format!("-m{}", width.bits())],
        None => Vec::new(),
    };
    let is_plain = |word: &str| {
        !word.starts_with('-') || ["-o", "-l", "-L"].iter().any(|own| word.starts_with(own))
    };
    let mut add = |own: &[&str]| words.extend(own.iter().copied().map(String::from));
    match job {
        "cpp" => add(&["-E", "-x", "c"]),
        "as" => add(&["-c", "-x", "assembler"]),
        "ld" => add(&["-nostdlib"]),
        _ => {}
    }
    for word in arguments {
        match job {
            "as" if word.starts_with("--g") => {}
            "ld" if !is_plain(word) => add(&["-Xlinker", word]),
            // Clang warns of much that the GCC of 2008 let pass.
            _ if word == "-Werror" || word == "-pedantic-errors" => {}
            // g++ takes a file of C for C++.
            _ if job.contains("++") && word.ends_with(".c") && !word.starts_with('-') => {
                add(&["-x", "c++", word, "-x", "none"])
            }
            _ => add(&[word]),
        }
    }
    words
}

impl Compiler {
    /// Does the work of one of the tools that [`make`](Self::make) supplies, such as `spu-gcc` or
    /// `ppu-embedspu`. Gives its exit status.
    pub fn tool(&self, name: &str, arguments: &[String]) -> Result<i32> {
        let split = |(prefix, width): (&str, _)| Some((name.strip_prefix(prefix)?, width));
        let (job, width) = PREFIXES.into_iter().find_map(split).unwrap_or((name, None));
        match job {
            "make" | "gmake" => {
                status(&mut real_make(&inherited(REAL_MAKE)?, &inherited(SCRATCH)?, arguments)?)
            }
            FIND_INCLUDES => {
                let (sdk, scratch) = (ppu::sdk()?, inherited(SCRATCH)?);
                let found = |file: &String| {
                    Ok(format!("{}\n", makefiles::found(file, &sdk, &scratch)?.display()))
                };
                let files = arguments.iter().map(found).collect::<Result<String>>()?;
                Output::new("-".as_ref())?.write(|out| out.write_all(files.as_bytes())).map(|()| 0)
            }
            "ar" | "ranlib" => status(self.zig()?.tool(job).args(arguments)),
            // Reports and the debugger need the symbols.
            "strip" => Ok(0),
            "embedspu" => self.embed_spu(width.unwrap_or(Width::Bits32), arguments).map(|()| 0),
            _ if JOBS.contains(&job) => self.command(&for_cc(job, width, arguments)).map(|()| 0),
            _ => Err(Error::input(format!("`{}` is no tool of the SDK", excerpt(name)))),
        }
    }

    fn embed_spu(&self, usual: Width, arguments: &[String]) -> Result<()> {
        let [options @ .., symbol, input, output] = arguments else {
            return Err(Error::input(
                "embedspu needs three arguments, as in `embedspu [-m32|-m64] SYMBOL PROGRAM OBJECT`",
            ));
        };
        let width = options.iter().rev().find_map(|own| Width::of_option(own)).unwrap_or(usual);
        let output = Output::apart_from(output.as_ref(), [input])?;
        let (name, elf) = read_bytes_up_to(input.as_ref(), MAX_OBJECT_BYTES)?;
        let object = Ppu::new(self, width)?.embed(symbol, &name, &elf)?;
        output.write(|file| file.write_all(&object))
    }
}
