//! Builds the PPE's libraries into the cache, once for each width, without line tables.
//!
//! Each library is one object, from which the linker drops what a program does not use. Its symbols
//! are weak, so a program may define any of them itself, as it could with a shared library.

use super::batches::{batches, including};
use super::compile::flags;
use super::{Ppu, Width};
use crate::embedded::PPU_FILES;
use crate::folders::{self, read, write};
use crate::process::in_parallel;
use crate::source::Language;
use crate::{Level, News, Settings};
use cellsim_files::{Error, Result};
use object::{Object, ObjectSection};
use std::collections::BTreeMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The name of the object in each library's folder.
const OBJECT: &str = "library.o";
/// Raise it when a change here alters what is built.
const RECIPE: u32 = 1;

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let failed = |why: String| {
        Error::host(format!(
            "a library for the PPE did not build; check the room in cellsim's cache, or remove the folder of ziglang and run `cellsim setup`\n{}",
            why.trim_end()
        ))
    };
    let ran = command.output().map_err(|error| failed(error.to_string()))?;
    match ran.status.success() {
        true => Ok(ran.stdout),
        false => Err(failed(String::from_utf8_lossy(&ran.stderr).into())),
    }
}

/// Makes each global symbol that an object defines weak.
fn weaken(object: &mut [u8], width: Width) -> Option<()> {
    const GLOBAL: u8 = 1 << 4;
    const WEAK: u8 = 2 << 4;
    let (start, bytes) =
        object::File::parse(&*object).ok()?.section_by_name(".symtab")?.file_range()?;
    let (size, info) = if width == Width::Bits64 { (24, 4) } else { (16, 12) };
    for symbol in object.get_mut(start as usize..(start + bytes) as usize)?.chunks_exact_mut(size) {
        let is_defined = symbol[info + 2..info + 4] != [0, 0];
        if is_defined && symbol[info] & 0xf0 == GLOBAL {
            symbol[info] ^= GLOBAL ^ WEAK;
        }
    }
    Some(())
}

/// One object of a library.
enum Part {
    /// What a command of Clang makes of a file.
    File(PathBuf),
    /// What it makes of this text.
    Text(String),
    /// A part of the library that Zig has in its own language.
    Zig(&'static str),
}

impl Ppu<'_> {
    /// The library's object, made of `parts` unless the cache has it. `clang` is given the name of
    /// each part's source.
    fn library(
        &self,
        (name, extension): (&str, &str),
        inputs: impl Hash,
        parts: impl FnOnce() -> Result<Vec<Part>>,
        clang: impl Fn(&Path) -> Command + Sync,
    ) -> Result<PathBuf> {
        let target: Vec<_> = flags("flags-target.txt").collect();
        let key = (RECIPE, &self.zig.clang.version, target, inputs);
        let folder = folders::cached(&format!("ppu/{name}{}", self.width.bits()), key)?;
        folders::make_once(&folder, |new| {
            let (work, parts) = (new.join("work"), parts()?);
            std::fs::create_dir(&work).map_err(|error| folders::unwritable(&folder, error))?;
            let task = format!("Building {name} for the {}-bit PPE", self.width.bits());
            let (done, of) = (AtomicUsize::new(0), parts.len());
            let progress = |done| self.compiler.tell(News::Progress { task: &task, done, of });
            progress(0);
            let numbered: Vec<_> = parts.iter().enumerate().collect();
            let objects = in_parallel(&numbered, |(number, part)| {
                let object = work.join(format!("{number}.o"));
                let made = self.build_part(part, &object, extension, &clang);
                progress(done.fetch_add(1, Relaxed) + 1);
                made.map(|()| object)
            });
            let objects = objects.into_iter().collect::<Result<Vec<_>>>()?;
            let path = new.join(OBJECT);
            run(self.zig.tool("ld.lld").args(["-r", "--unique", "-o"]).arg(&path).args(objects))?;
            let mut object = read(&path)?;
            weaken(&mut object, self.width).ok_or(Error::host("the linker made no symbols"))?;
            let _ = std::fs::remove_dir_all(work);
            write(&path, object)
        })?;
        Ok(folder.join(OBJECT))
    }

    fn build_part(
        &self,
        part: &Part,
        object: &Path,
        extension: &str,
        clang: impl Fn(&Path) -> Command,
    ) -> Result<()> {
        let compile = |source: &Path| write(object, run(clang(source).arg("-c").arg(source))?);
        match part {
            Part::File(source) => compile(source),
            Part::Text(text) => {
                let source = object.with_extension(extension);
                write(&source, text)?;
                compile(&source)
            }
            Part::Zig(source) => {
                let (mut zig, cache) = (self.zig.tool("build-obj"), object.with_extension("cache"));
                zig.arg(self.zig.library.join(source)).args(flags("flags-zig.txt"));
                zig.args(match self.width {
                    Width::Bits32 => ["-target", "powerpc-linux-musleabihf", "-mcpu=7400+fsqrt"],
                    Width::Bits64 => ["-target", "powerpc64-linux-musl", "-mcpu=970"],
                });
                zig.env("ZIG_GLOBAL_CACHE_DIR", &cache).env("ZIG_LOCAL_CACHE_DIR", &cache);
                run(zig.arg(format!("-femit-bin={}", object.display()))).map(drop)
            }
        }
    }

    /// musl's sources. One in a folder named for the processor replaces the general one.
    fn musl_sources(&self, musl: &Path) -> Vec<PathBuf> {
        let mut folders = entries(&musl.join("src"));
        // These have the functions of time with the 32-bit `time_t` that our headers declare.
        folders.extend((self.width == Width::Bits32).then(|| musl.join("compat/time32")));
        let mut sources = BTreeMap::new();
        for folder in folders {
            for path in
                [entries(&folder), entries(&folder.join(self.width.architecture()))].concat()
            {
                if Language::of(&path.to_string_lossy()).is_some() {
                    sources.insert(folder.join(path.file_stem().unwrap_or_default()), path);
                }
            }
        }
        sources.into_values().collect()
    }

    fn clang_for_musl(&self) -> Command {
        let (mut command, musl) = (self.bare_clang(), self.zig.library.join("libc/musl"));
        let own = format!("arch/{}", self.width.architecture());
        let folders = [&own, "arch/generic", "src/include", "src/internal", "include"];
        let folders = folders.map(|folder| musl.join(folder));
        for folder in folders.iter().chain(&self.system_headers()[1..3]) {
            command.arg("-I").arg(folder);
        }
        command.args(flags("flags-musl.txt"));
        command
    }

    /// The code that starts a program.
    pub(super) fn start(&self) -> Result<PathBuf> {
        let parts = || Ok(vec![Part::File(self.zig.library.join("libc/musl/crt/crt1.c"))]);
        let inputs: Vec<_> = flags("flags-musl.txt").collect();
        self.library(("crt", "c"), inputs, parts, |_| self.clang_for_musl())
    }

    /// musl, with the parts that Zig has rewritten, and the compiler's helpers.
    pub(super) fn c_library(&self) -> Result<PathBuf> {
        let parts = || {
            let sources = self.musl_sources(&self.zig.library.join("libc/musl"));
            let of_musl = batches(&sources)?.into_iter().map(|batch| match &batch.files[..] {
                [file] => Part::File(file.clone()),
                _ => Part::Text(batch.text()),
            });
            Ok([Part::Zig("compiler_rt.zig"), Part::Zig("c.zig")]
                .into_iter()
                .chain(of_musl)
                .collect())
        };
        let inputs: Vec<_> = flags("flags-musl.txt").chain(flags("flags-zig.txt")).collect();
        self.library(("libc", "c"), inputs, parts, |_| self.clang_for_musl())
    }

    fn clang_for_library(&self, language: Language, file: &str) -> Command {
        let mut settings = Settings::new(Level::O2);
        settings.flags.extend(flags(file).map(String::from));
        self.clang_for(language, &settings)
    }

    /// libspe2 and the rest of `ppu/lib`.
    pub(super) fn cell_library(&self) -> Result<PathBuf> {
        let sources =
            PPU_FILES.iter().filter(|(name, _)| name.starts_with("lib/") && name.ends_with(".c"));
        let parts = || Ok(sources.map(|(name, _)| Part::File(self.sdk.join(name))).collect());
        let clang = |_: &Path| self.clang_for_library(Language::C, "flags-lib.txt");
        self.library(("libspe", "c"), PPU_FILES, parts, clang)
    }

    /// libc++, with what exceptions need.
    pub(super) fn cxx_library(&self) -> Result<PathBuf> {
        let parts = || {
            let part = |line: &str| {
                let mut words = line.split_whitespace();
                let folder = self.zig.library.join(words.next().unwrap_or_default()).join("src");
                match &words.map(|name| folder.join(name)).collect::<Vec<_>>()[..] {
                    [file] => Part::File(file.clone()),
                    files => Part::Text(including(files)),
                }
            };
            let list = flags("libc++.txt").collect::<Vec<_>>().join("\n").replace("\\\n", "");
            Ok(list.lines().map(part).collect())
        };
        let clang = |source: &Path| {
            let language = Language::of(&source.to_string_lossy()).unwrap_or(Language::CPlusPlus);
            let mut command = self.clang_for_library(language, "flags-libc++.txt");
            for folder in ["libcxx/src", "libunwind/include"] {
                command.arg("-I").arg(self.zig.library.join(folder));
            }
            command
        };
        // Of our headers, only those that lay out time and files change what it is.
        let matters = |name: &str| {
            name.contains("c++") || name.ends_with("/alltypes.h") || name.ends_with("/stat.h")
        };
        let inputs: Vec<_> =
            PPU_FILES.iter().filter(|(name, _)| matters(name) || *name == "flags.txt").collect();
        self.library(("libc++", "cpp"), inputs, parts, clang)
    }
}
