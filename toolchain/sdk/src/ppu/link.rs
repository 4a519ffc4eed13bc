//! Links a static program for the PPE.

use super::embed::{is_spu_program, symbol_after};
use super::{Ppu, Width};
use crate::arguments::{Input, Request};
use crate::command::MAX_OBJECT_BYTES;
use crate::folders::{self, read, write};
use crate::process::{self, Ran};
use crate::source::Language;
use crate::{News, messages};
use cellsim_files::{Error, Result, excerpt, read_bytes_up_to};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Our libraries hold what these did.
const OUR_LIBRARIES: &[&str] = &[
    "c", "crypt", "dl", "gcc", "gcc_eh", "gcc_s", "m", "misc", "nsl", "pthread", "rt", "simdmath",
    "spe", "spe2", "stdc++", "supc++", "sync", "util",
];
/// A library in one of these is the host's.
const HOST_FOLDERS: &[&str] = &["/usr", "/lib", "/lib64"];
/// In the linker's messages, these mark a symbol of the C++ library.
const CXX_MARKS: &[&str] =
    &["std::", "operator ", "__cxa", "__cxx", "__gxx", "_Unwind", "typeinfo", "__dynamic_cast"];
/// Threads take their stack's size from the main one's, and Linux gave 8 MiB.
const LAYOUT: &[&str] = &[
    "-static",
    "--gc-sections",
    "--eh-frame-hdr",
    "-z",
    "stack-size=8388608",
    "-z",
    "norelro",
    "--image-base=0x10000000",
];

/// `None` is for one of ours.
fn find_library(request: &Request, name: &str) -> Result<Option<PathBuf>> {
    let file = name.strip_prefix(':').map_or(format!("lib{name}.a"), String::from);
    let is_ours = OUR_LIBRARIES.contains(&name);
    let is_hosts = |path: &Path| HOST_FOLDERS.iter().any(|folder| path.starts_with(folder));
    let mut paths = request.library_folders.iter().map(|folder| Path::new(folder).join(&file));
    match paths.find(|path| path.is_file() && !(is_ours && is_hosts(path))) {
        None if !is_ours => Err(Error::input(format!(
            "-l{}: there is no {} for the PPE; build it with `cellsim make`, and name its folder with -L",
            excerpt(name),
            excerpt(&file)
        ))),
        found => Ok(found),
    }
}

impl Ppu<'_> {
    /// The linker's words for the user's inputs. `objects` stand for the sources.
    fn link_words(
        &self,
        request: &Request,
        objects: Vec<Vec<u8>>,
        scratch: &Path,
    ) -> Result<Vec<OsString>> {
        let (mut words, mut objects) = (Vec::new(), objects.into_iter());
        for (number, input) in request.inputs.iter().enumerate() {
            let keep = |name: &str, object: Vec<u8>| {
                let name = Path::new(name).file_name().unwrap_or_default().display();
                let path = scratch.join(format!("{number}-{name}.o"));
                write(&path, object).map(|()| Some(path))
            };
            let path = match input {
                Input::Source(name, _) => keep(name, objects.next().unwrap_or_default())?,
                Input::File(name) => match read_bytes_up_to(name.as_ref(), MAX_OBJECT_BYTES)?.1 {
                    elf if is_spu_program(&elf) => {
                        keep(name, self.embed(&symbol_after(name), name, &elf)?)?
                    }
                    // The linker would read `@name` as a file of options.
                    _ if name.starts_with('@') => Some(Path::new(".").join(name)),
                    _ => Some(name.into()),
                },
                Input::Library(name) => find_library(request, name)?,
                Input::LinkerWord(word) => Some(word.into()),
                Input::WholeArchives(_) => None,
            };
            words.extend(path.map(OsString::from));
        }
        Ok(words)
    }

    fn run_linker(
        &self,
        request: &Request,
        words: &[OsString],
        has_cxx: bool,
        output: &Path,
    ) -> Result<Ran> {
        let mut linker = self.zig.tool("ld.lld");
        linker
            .args(LAYOUT)
            .args(["-m", if self.width == Width::Bits64 { "elf64ppc" } else { "elf32ppc" }]);
        if request.runtime.start {
            linker.arg(self.start()?);
        }
        linker.args(words);
        if has_cxx {
            linker.arg(self.cxx_library()?);
        }
        if request.runtime.archive
            || request.inputs.iter().any(|own| matches!(own, Input::Library(_)))
        {
            // Ours comes first, as it replaces a few of musl's functions.
            linker.arg(self.cell_library()?).arg(self.c_library()?);
        }
        process::run(linker.arg("-o").arg(output), &[], 1 << 20, Duration::MAX).map_err(|error| {
            Error::host(format!("the linker did not start: {error}; run `cellsim setup`"))
        })
    }

    /// The executable. Only a program that needs the C++ library gets it, since it takes long to
    /// build and has constructors to run.
    pub fn link(&self, request: &Request, objects: Vec<Vec<u8>>) -> Result<Vec<u8>> {
        let scratch = folders::scratch()?;
        let output = scratch.path().join("program");
        let words = self.link_words(request, objects, scratch.path())?;
        let mut ran = self.run_linker(request, &words, false, &output)?;
        let is_cxx = |line: &str| {
            line.contains("undefined") && CXX_MARKS.iter().any(|own| line.contains(own))
        };
        let has_cxx = request.sources().iter().any(|source| source.1 == Language::CPlusPlus);
        if ran.code() != Some(0) && (has_cxx || ran.messages.lines().any(is_cxx)) {
            ran = self.run_linker(request, &words, true, &output)?;
        }
        let folder = scratch.path().join("").display().to_string();
        let said = messages::tidy(&ran.messages.replace(&folder, "").replace("ld.lld: ", ""), None);
        if !said.is_empty() {
            self.compiler.tell(News::Message(&said));
        }
        match ran.code() {
            Some(0) => read(&output),
            _ if said.contains("is incompatible with") => Err(Error::input(format!(
                "the program does not link: a file is not for the {}-bit PPE; give every file the same -m32 or -m64, also in embedspu, and run `cellsim make clean`",
                self.width.bits()
            ))),
            _ => Err(Error::input("the program does not link; mend the errors above")),
        }
    }
}
