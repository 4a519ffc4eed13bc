//! The options of GCC that mean something else for the PPE than for the SPU.

use super::Width;
use crate::arguments::{Input, Request, refuse};
use cellsim_files::Result;

/// Each `-f` of these, or its `-fno-`, goes to Clang.
const FOR_CLANG: &[&str] = &[
    "access-control",
    "exceptions",
    "inline-functions",
    "omit-frame-pointer",
    "rtti",
    "trapv",
    "tree-vectorize",
    "unroll-loops",
];
const REFUSED: &[&str] = &["openmp", "sanitize", "profile-arcs", "profile-generate"];
/// The nearest that Clang comes to `-fpermissive`.
const PERMISSIVE: &[&str] =
    &["-fms-extensions", "-fdelayed-template-parsing", "-Wno-microsoft", "-Wno-error=return-type"];
/// Options that start so are for shared libraries, profilers, or a processor that is not in doubt.
const PASSED_OVER: &[&str] = &["-m", "-R", "-pg", "--ppu", "-pie", "-no-pie", "-nostdinc++"];
/// The debugger needs what these would strip, and every program is static.
const LINKER_PASSES_OVER: &[&str] =
    &["-s", "-S", "-x", "--strip-all", "--strip-debug", "-Bdynamic", "--no-overlays"];

impl Request {
    /// Says whether it took the option. The rest are as for the SPU.
    pub fn take_for_ppu(&mut self, option: &str) -> Result<bool> {
        let feature = option.strip_prefix("-f").map(|own| own.split('=').next().unwrap_or(own));
        match option {
            _ if let Some(width) = Width::of_option(option) => self.ppu = Some(width),
            "-mno-altivec" => self.for_clang(&[option]),
            "-mno-fused-madd" => self.for_clang(&["-ffp-contract=off"]),
            "-fpermissive" => self.for_clang(PERMISSIVE),
            "-shared" => {
                return refuse(option, "is not supported: programs are static; make an archive");
            }
            _ if feature.is_some_and(|own| FOR_CLANG.contains(&own.trim_start_matches("no-"))) => {
                self.for_clang(&[option])
            }
            _ if feature.is_some_and(|own| REFUSED.contains(&own)) => {
                return refuse(option, "is not supported on the PPE; leave it out");
            }
            _ => return Ok(PASSED_OVER.iter().any(|start| option.starts_with(start))),
        }
        Ok(true)
    }

    pub fn take_word_for_ppu_linker(&mut self, word: &str) {
        match (word.strip_prefix("-l"), word.strip_prefix("-L")) {
            (Some(name), _) if !name.is_empty() => self.inputs.push(Input::Library(name.into())),
            (_, Some(folder)) if !folder.is_empty() => self.library_folders.push(folder.into()),
            _ if LINKER_PASSES_OVER.contains(&word) => {}
            _ => self.inputs.push(Input::LinkerWord(word.into())),
        }
    }
}
