//! Does what a command line of `cc` asks for.

use crate::arguments::{Input, Request, Stage};
use crate::compiler::prerequisites;
use crate::ppu::Ppu;
use crate::process::in_parallel;
use crate::source::Language;
use crate::{Compiler, News, Settings, Source};
use cellsim_files::{Error, Output, Result, excerpt, read_bytes_up_to};
use cellsim_toolchain::{LinkInput, read_archive};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) const MAX_OBJECT_BYTES: u64 = 256 << 20;
/// The one C library holds what these did.
const OUR_LIBRARIES: &[&str] =
    &["c", "m", "g", "gcc", "gloss", "simdmath", "misc", "sputimer", "sync", "stdc++", "supc++"];

type Named = (String, Vec<u8>);

/// A file in the current folder, named after a source.
fn named_after(source: &str, extension: &str) -> PathBuf {
    Path::new(Path::new(source.trim_end_matches(".gz")).file_name().unwrap_or_default())
        .with_extension(extension)
}

/// Lets whoever may read a file run it. Scripts test for that, and so did `spe_image_open`.
pub(crate) fn make_executable(path: &Path) {
    #[cfg(unix)]
    if let Some(about) = path.metadata().ok().filter(|about| about.is_file()) {
        use std::os::unix::fs::PermissionsExt;
        let mode = about.permissions().mode();
        let _ =
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2));
    }
    #[cfg(not(unix))]
    let _ = path;
}

/// Whether a file is there, and is not the object or program of an earlier build.
fn may_be_header(path: &Path) -> bool {
    let mut magic = [0; 4];
    let start = |file: &mut File| file.read_exact(&mut magic);
    path.is_file() && (File::open(path).as_mut().map(start).is_err() || magic != *b"\x7fELF")
}

/// Every failure, so that one command finds the errors of all its files.
fn all_of<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    let errors: Vec<&Error> = results.iter().filter_map(|result| result.as_ref().err()).collect();
    let Some(mut first) = errors.first().copied().cloned() else {
        return results.into_iter().collect();
    };
    for error in errors.windows(2).filter(|pair| pair[0] != pair[1]).map(|pair| pair[1]) {
        first.message += &format!("\nerror: {error}");
    }
    Err(first)
}

impl Request {
    pub fn sources(&self) -> Vec<(&str, Language)> {
        let sources = self.inputs.iter().filter_map(|input| match input {
            Input::Source(name, language) => Some((&name[..], *language)),
            _ => None,
        });
        sources.collect()
    }

    fn output(&self, usual: PathBuf) -> Result<Output> {
        let inputs = self.inputs.iter().filter_map(|input| match input {
            Input::Source(name, _) | Input::File(name) => Some(name),
            _ => None,
        });
        Output::apart_from(&self.output.as_ref().map_or(usual, PathBuf::from), inputs)
    }

    /// With the flags for `-MD`, whose defaults Clang cannot know.
    fn settings_for(&self, source: &str) -> Settings {
        let mut settings = self.settings.clone();
        if self.writes_rules {
            let target = self.output.as_ref().map_or(named_after(source, "o"), PathBuf::from);
            let lacks = |flag: &str| !self.settings.flags.iter().any(|own| own == flag);
            let mut add = |flag: &str, path: &Path| {
                settings.flags.extend([flag.into(), path.display().to_string()])
            };
            if lacks("-MF") {
                add("-MF", &target.with_extension("d"));
            }
            if lacks("-MT") && lacks("-MQ") {
                add("-MQ", &target);
            }
            settings.flags.push("-MMD".into());
        }
        settings
    }

    /// `None` is for one of ours.
    fn library(&self, name: &str) -> Result<Option<PathBuf>> {
        let file = name.strip_prefix(':').map_or(format!("lib{name}.a"), String::from);
        let mut paths = self.library_folders.iter().map(|folder| Path::new(folder).join(&file));
        match paths.find(|path| path.is_file()) {
            None if !OUR_LIBRARIES.contains(&name) => Err(Error::input(format!(
                "-l{}: there is no {}; name its folder with -L",
                excerpt(name),
                excerpt(&file)
            ))),
            found => Ok(found),
        }
    }

    /// The linker's inputs in their order, with `objects` in place of the sources.
    fn link_inputs(&mut self, objects: Vec<Vec<u8>>) -> Result<Vec<Named>> {
        let (mut files, mut objects, mut takes_all) = (Vec::new(), objects.into_iter(), false);
        for input in &self.inputs {
            let path = match input {
                Input::File(name) => Some(name.into()),
                Input::Library(name) => self.library(name)?.or_else(|| {
                    self.runtime.archive = true;
                    None
                }),
                Input::Source(name, _) => {
                    files.extend(objects.next().map(|bytes| (name.clone(), bytes)));
                    None
                }
                Input::WholeArchives(whole) => {
                    takes_all = *whole;
                    None
                }
                Input::LinkerWord(_) => None,
            };
            let Some(path) = path else { continue };
            let (name, bytes) = read_bytes_up_to(&path, MAX_OBJECT_BYTES)?;
            if takes_all && bytes.starts_with(b"!<arch>") {
                let members = read_archive(&LinkInput::new(name, &bytes))?;
                files.extend(members.into_iter().map(|own| (own.name, own.bytes.to_vec())));
            } else {
                files.push((name, bytes));
            }
        }
        Ok(files)
    }
}

impl Compiler {
    /// Does what `cellsim cc` does with GCC's options and files. It is for the SPU, unless `--ppu`
    /// is among them.
    pub fn command(&self, arguments: &[String]) -> Result<()> {
        let mut request = Request::parse(arguments)?;
        request
            .warnings
            .iter()
            .for_each(|own| self.tell(News::Message(&format!("warning: {own}"))));
        let write = |output: Output, bytes: &[u8]| output.write(|file| file.write_all(bytes));
        let sources = request.sources();
        let make = |&(name, language): &(&str, Language)| {
            let source = Source { language, ..Source::read(name.as_ref())? };
            let compile = |stage, settings: &Settings| match request.ppu {
                Some(width) => Ppu::new(self, width)?.compile(stage, &source, settings),
                None => self.compile(stage, &source, settings),
            };
            if let Some(path) = request.output.as_ref().map(Path::new)
                && language != Language::Assembly
                && may_be_header(path)
            {
                let mut listing = request.settings.clone();
                listing.flags.extend(["-MM", "-MF", "-", "-w"].map(String::from));
                let rule = compile(Stage::Preprocess, &listing)?;
                Output::apart_from(path, prerequisites(&String::from_utf8_lossy(&rule), &source))?;
            }
            compile(request.stage, &request.settings_for(name))
        };
        match request.stage {
            Stage::Version => {
                let (own, clang) = (env!("CARGO_PKG_VERSION"), &self.clang()?.version);
                let side = if request.ppu.is_some() { "PPE" } else { "SPU" };
                write(
                    Output::new("-".as_ref())?,
                    format!("cellsim cc {own} for the {side}, with Clang {clang}\n").as_bytes(),
                )
            }
            // As `__GNUC__` and its kin give it.
            Stage::GccVersion => write(Output::new("-".as_ref())?, b"4.2.1\n"),
            Stage::Link if !request.inputs.is_empty() => {
                let output = request.output("a.out".into())?;
                let objects = all_of(in_parallel(&sources, make))?;
                let program = match request.ppu {
                    Some(width) => Ppu::new(self, width)?.link(&request, objects)?,
                    None => {
                        let files = request.link_inputs(objects)?;
                        self.link_with(&files, &request.link, request.runtime)?
                    }
                };
                write(output, &program)?;
                make_executable(request.output.as_deref().unwrap_or("a.out").as_ref());
                Ok(())
            }
            _ if sources.is_empty() => Err(Error::input(
                "there is nothing to compile; name a file that ends in .c, .cpp, .s or .S",
            )),
            Stage::Preprocess | Stage::Check => {
                let output = request.output("-".into())?;
                write(output, &all_of(in_parallel(&sources, make))?.concat())
            }
            _ if sources.len() > 1 && request.output.is_some() => Err(Error::input(
                "-o with -c or -S takes one source; compile them one by one, or leave -o out",
            )),
            stage => {
                let extension = if stage == Stage::Object { "o" } else { "s" };
                let each = |source: &(&str, Language)| {
                    write(request.output(named_after(source.0, extension))?, &make(source)?)
                };
                all_of(in_parallel(&sources, each)).map(drop)
            }
        }
    }

    fn compile(&self, stage: Stage, source: &Source, settings: &Settings) -> Result<Vec<u8>> {
        Ok(match (stage, source.language) {
            (Stage::Object | Stage::Link, _) => self.object(source, settings)?,
            (Stage::Check, _) => self.object(source, settings).map(|_| Vec::new())?,
            (_, Language::Assembly) => source.text.content.clone().into(),
            (Stage::Preprocess, _) | (_, Language::MacroAssembly) => {
                self.preprocess(source, settings)?.into()
            }
            _ => self.translate(source, settings)?.assembly.into(),
        })
    }
}
