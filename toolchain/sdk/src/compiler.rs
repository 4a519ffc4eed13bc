//! The stages from a source to an executable.

use crate::clang::{self, Clang};
use crate::library::{ARCHIVE, START};
use crate::ppu::Zig;
use crate::source::{Language, MAX_SOURCE_BYTES};
use crate::{Settings, Source, embedded, install};
use cellsim_cc::{Compiled, InnerLoop};
use cellsim_files::{Error, Result, Text};
use cellsim_toolchain::{AssemblerOptions, LinkInput, LinkOptions, MAX_IMAGE_BYTES};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// What a compiler has to tell while it works.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum News<'a> {
    /// Warnings and errors about a source, or a note on the set-up.
    Message(&'a str),
    /// A long task has done so many of its steps.
    Progress {
        /// What it is.
        task: &'a str,
        /// The steps so far.
        done: usize,
        /// All of them.
        of: usize,
    },
}

/// A linked program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    /// The executable, for [`read_elf`](cellsim_toolchain::read_elf).
    pub elf: Vec<u8>,
    /// The user's files that the source included.
    pub included: Vec<PathBuf>,
}

/// Which parts of the library a link takes.
#[derive(Clone, Copy)]
pub(crate) struct Runtime {
    pub start: bool,
    pub archive: bool,
}

/// Compiles with this user's Clang and cache. It looks for them only when it first needs them.
pub struct Compiler {
    listener: Box<dyn Fn(News) + Send + Sync>,
    clang: OnceLock<Result<Clang>>,
    sdk: OnceLock<Result<PathBuf>>,
    zig: OnceLock<Result<Zig>>,
}

impl Compiler {
    /// `listener` is given warnings, Clang's errors and progress.
    pub fn new(listener: impl Fn(News) + Send + Sync + 'static) -> Compiler {
        Compiler {
            listener: Box::new(listener),
            clang: OnceLock::new(),
            sdk: OnceLock::new(),
            zig: OnceLock::new(),
        }
    }

    pub(crate) fn tell(&self, news: News) {
        (self.listener)(news)
    }

    pub(crate) fn clang(&self) -> Result<&Clang> {
        self.clang.get_or_init(Clang::find).as_ref().map_err(Clone::clone)
    }

    pub(crate) fn zig(&self) -> Result<&Zig> {
        self.zig.get_or_init(Zig::find).as_ref().map_err(Clone::clone)
    }

    /// The folder with `include` and `lib`.
    pub(crate) fn sdk(&self) -> Result<&Path> {
        self.sdk.get_or_init(embedded::unpacked).as_deref().map_err(Clone::clone)
    }

    /// Installs the pinned Clang through pip, unless it is there or `CELLSIM_CLANG` names another.
    /// Then it does what [`prepare`](Self::prepare) does.
    pub fn set_up(&self) -> Result<String> {
        if clang::named().is_none() {
            install::install(|note| self.tell(News::Message(note)))?;
        }
        self.prepare()
    }

    /// Finds Clang and builds the library, so that nothing but a source can fail later. Says which
    /// Clang it is.
    pub fn prepare(&self) -> Result<String> {
        let Clang { program, version } = self.clang()?;
        self.sdk()?;
        self.library(START)?;
        Ok(format!("Clang {version}, in {}", program.display()))
    }

    /// `-E`.
    pub(crate) fn preprocess(&self, source: &Source, settings: &Settings) -> Result<String> {
        let mut settings = settings.clone();
        settings.flags.insert(0, "-Umain".into());
        self.front_end(source, &settings, &["-E"])
    }

    /// `-S`. The lines of C stand beside their instructions, and in the back end's errors.
    pub(crate) fn translate(&self, source: &Source, settings: &Settings) -> Result<Compiled> {
        let ir = self.ir(source, settings)?;
        let mut options = cellsim_cc::Options::new(settings.level);
        options.machine = settings.machine.clone();
        options.fixed_registers = settings.fixed_registers.clone();
        options.system_folder = self.sdk()?.to_string_lossy().into();
        // `#line` can name any file.
        for name in cellsim_cc::source_files(&ir).into_iter().filter(|_| !settings.is_confined()) {
            let is_wanted = !name.starts_with(&options.system_folder) && Path::new(&name).is_file();
            if is_wanted && let Ok(text) = Text::read_up_to(name.as_ref(), MAX_SOURCE_BYTES) {
                options.sources.insert(name, text.content);
            }
        }
        options.sources.insert(source.name().into(), source.text.content.clone());
        cellsim_cc::compile(&ir, &options)
    }

    /// The inner loops of a source of C or C++, as they are scheduled.
    pub fn loops(&self, source: &Source, settings: &Settings) -> Result<Vec<InnerLoop>> {
        Ok(self.translate(source, settings)?.loops)
    }

    /// `-c`: a relocatable ELF object.
    pub fn object(&self, source: &Source, settings: &Settings) -> Result<Vec<u8>> {
        let text = match source.language {
            Language::Assembly => source.text.clone(),
            Language::MacroAssembly => Text::new(source.name(), self.preprocess(source, settings)?),
            _ => {
                let name = format!("{} (as assembly)", source.name());
                Text::new(name, self.translate(source, settings)?.assembly)
            }
        };
        let mut options = AssemblerOptions::new(settings.includes);
        options.own_lines = source.language.is_assembly();
        let folders = settings.flags.iter().filter_map(|flag| flag.strip_prefix("-I"));
        options.folders = folders.map(PathBuf::from).collect();
        let object = cellsim_toolchain::assemble_object(&text, options)?;
        for warning in object.warnings.iter().filter(|_| !settings.flags.contains(&"-w".into())) {
            self.tell(News::Message(warning.to_string().trim_end()));
        }
        Ok(object.bytes)
    }

    pub(crate) fn link_options(settings: &Settings) -> LinkOptions {
        let mut options =
            LinkOptions::new(settings.machine.local_store_bytes().min(MAX_IMAGE_BYTES));
        options.drop_unreferenced = true;
        options
    }

    pub(crate) fn link_with(
        &self,
        files: &[(String, Vec<u8>)],
        options: &LinkOptions,
        runtime: Runtime,
    ) -> Result<Vec<u8>> {
        let part = |name: &str, wanted: bool| {
            wanted.then(|| Ok((name.to_owned(), self.library(name)?))).transpose()
        };
        let (start, archive) = (part(START, runtime.start)?, part(ARCHIVE, runtime.archive)?);
        let all = start.iter().chain(files).chain(&archive);
        let inputs: Vec<_> = all.map(|(name, bytes)| LinkInput::new(name, bytes)).collect();
        cellsim_toolchain::link(&inputs, options)
    }

    /// Links named objects and archives with the C library, into an executable.
    pub fn link(&self, files: &[(String, Vec<u8>)], settings: &Settings) -> Result<Vec<u8>> {
        self.link_with(
            files,
            &Compiler::link_options(settings),
            Runtime { start: true, archive: true },
        )
    }

    /// Compiles one source, and links it with the C library.
    pub fn program(&self, source: &Source, settings: &Settings) -> Result<Program> {
        let failed =
            |error| Error::host(format!("cannot use a temporary file: {error}; set TMPDIR"));
        let rule = tempfile::NamedTempFile::new().map_err(failed)?.into_temp_path();
        let mut settings = settings.clone();
        settings
            .flags
            .extend(["-MMD", "-MT", "x", "-MF", &rule.to_string_lossy()].map(String::from));
        let object = self.object(source, &settings)?;
        Ok(Program {
            elf: self.link(&[(source.name().into(), object)], &settings)?,
            included: prerequisites(
                &String::from_utf8_lossy(&std::fs::read(&rule).map_err(failed)?),
                source,
            ),
        })
    }
}

/// The files of a rule for `make`, but for the source itself.
pub(crate) fn prerequisites(rule: &str, source: &Source) -> Vec<PathBuf> {
    let rule =
        rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let names = rule
        .split_once(": ")
        .unwrap_or_default()
        .1
        .split_whitespace()
        .map(|name| name.replace('\0', " "));
    names
        .filter(|name| name != source.name())
        .map(PathBuf::from)
        .filter(|path| path.is_file())
        .collect()
}
