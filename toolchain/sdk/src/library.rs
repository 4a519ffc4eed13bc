//! Builds the C library, once for each Clang and each version of it.

use crate::embedded::FILES;
use crate::folders::{self, read, write};
use crate::process::in_parallel;
use crate::source::Language;
use crate::{Compiler, Level, News, Settings, Source};
use cellsim_files::{Error, Result, Text};
use cellsim_toolchain::{Includes, LinkInput, assemble_object, write_archive};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const START_SOURCE: &str = "lib/crt0.s";
pub(crate) const START: &str = "crt0.o";
pub(crate) const ARCHIVE: &str = "libc.a";

fn is_compiled(name: &str) -> bool {
    name.starts_with("lib/") && Language::of(name).is_some()
}

impl Compiler {
    /// [`START`] or [`ARCHIVE`].
    pub(crate) fn library(&self, part: &str) -> Result<Vec<u8>> {
        read(&self.library_folder()?.join(part))
    }

    /// The start-up object and the archive, for [`hosted::compile`](crate::hosted::compile).
    #[doc(hidden)]
    pub fn library_parts(&self) -> Result<[Vec<u8>; 2]> {
        Ok([self.library(START)?, self.library(ARCHIVE)?])
    }

    fn library_folder(&self) -> Result<PathBuf> {
        let inputs = (FILES, &self.clang()?.version, env!("BACK_END_FINGERPRINT"));
        let folder = folders::cached("spu/library", inputs)?;
        folders::make_once(&folder, |new| self.build_library(new))?;
        Ok(folder)
    }

    fn build_library(&self, folder: &Path) -> Result<()> {
        let mut sources: Vec<_> = FILES.iter().filter(|(name, _)| is_compiled(name)).collect();
        sources.sort_by_key(|(name, _)| *name != START_SOURCE);
        let (done, of) = (AtomicUsize::new(0), sources.len());
        let progress =
            |done| self.tell(News::Progress { task: "Building the C library", done, of });
        progress(0);
        let objects = in_parallel(&sources, |(name, text)| {
            let object = self.library_object(name, text);
            progress(done.fetch_add(1, Relaxed) + 1);
            object
        });
        let objects = objects.into_iter().collect::<Result<Vec<_>>>().map_err(|error| {
            Error::host(format!("the C library did not build; `cellsim setup` installs a Clang with which it does: {error}"))
        })?;
        let member = |((name, _), bytes): (&&(&str, &str), _)| {
            let name = Path::new(name).with_extension("o");
            LinkInput::new(name.file_name().unwrap_or_default().to_string_lossy(), bytes)
        };
        let members: Vec<_> =
            sources.iter().zip(objects.iter().map(Vec::as_slice)).map(member).collect();
        write(&folder.join(START), &objects[0])?;
        write(&folder.join(ARCHIVE), write_archive(&members[1..])?)
    }

    fn library_object(&self, name: &str, text: &str) -> Result<Vec<u8>> {
        let source = Source::text(&self.sdk()?.join(name).to_string_lossy(), text);
        let mut settings = Settings::new(Level::O2);
        settings.flags.push("-fno-builtin".into());
        let assembly = match source.language {
            Language::Assembly => text.into(),
            Language::MacroAssembly => self.preprocess(&source, &settings)?,
            _ => {
                let ir = self.cached_ir(&source, &settings)?;
                cellsim_cc::compile(&ir, &cellsim_cc::Options::new(settings.level))
                    .map_err(|error| Error::host(format!("{name}: {error}")))?
                    .assembly
            }
        };
        // A program may define a name that a member has, and still use the rest of that member.
        let assembly = assembly.replace(".globl", ".weak").replace(".global", ".weak");
        Ok(assemble_object(&Text::new(name, assembly), Includes::Refused)?.bytes)
    }

    /// Clang takes most of the time, and need not run again when only the back end has changed.
    fn cached_ir(&self, source: &Source, settings: &Settings) -> Result<String> {
        let headers: Vec<_> = FILES.iter().filter(|(name, _)| !is_compiled(name)).collect();
        let flags = (settings.level.clang_arguments(), &settings.flags);
        let folder = folders::cached(
            "spu/ir/file",
            (headers, &source.text.content, &self.clang()?.version, flags),
        )?;
        folders::make_once(&folder, |new| {
            write(&new.join("file.ll"), self.library_ir(source, settings)?)
        })?;
        Ok(String::from_utf8_lossy(&read(&folder.join("file.ll"))?).into())
    }
}
