//! GCC's options.

use crate::compiler::Runtime;
use crate::ppu::Width;
use crate::source::Language;
use crate::{Compiler, Level, Settings};
use cellsim_core::Machine;
use cellsim_files::{Error, Result, excerpt, whole_number};
use cellsim_toolchain::LinkOptions;
use std::path::Path;

/// Options whose value may be the next argument.
const WITH_VALUE: &[&str] = &[
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-MF",
    "-MT",
    "-MQ",
    "-Xlinker",
    "-Xassembler",
    "--param",
    "-o",
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-x",
    "-u",
    "-e",
    "-T",
];
/// Each `-f` of these, or its `-fno-`, changes what a program means or how it is checked.
const FOR_CLANG: &[&str] = &[
    "asm",
    "associative-math",
    "builtin",
    "common",
    "delete-null-pointer-checks",
    "dollars-in-identifiers",
    "fast-math",
    "finite-math-only",
    "fp-contract",
    "freestanding",
    "gnu89-inline",
    "gnu-keywords",
    "hosted",
    "inline",
    "jump-tables",
    "lax-vector-conversions",
    "max-errors",
    "ms-extensions",
    "operator-names",
    "pack-struct",
    "reciprocal-math",
    "rounding-math",
    "short-enums",
    "short-wchar",
    "signed-char",
    "signed-zeros",
    "strict-aliasing",
    "strict-overflow",
    "template-depth",
    "trapping-math",
    "unsafe-math-optimizations",
    "unsigned-char",
    "wrapv",
    "zero-initialized-in-bss",
];
/// The `-f` options that ask for something that this compiler cannot do.
const REFUSED: &[&str] = &[
    "exceptions",
    "rtti",
    "openmp",
    "sanitize",
    "trapv",
    "instrument-functions",
    "profile-arcs",
    "profile-generate",
    "test-coverage",
    "short-double",
    "unsigned-bitfields",
];
/// Options that start so only tuned spu-gcc, or ask for what is done anyway.
const PASSED_OVER: &[&str] = &[
    "-f",
    "--param",
    "-pipe",
    "-static",
    "-rdynamic",
    "-pthread",
    "-save-temps",
    "-Wa,",
    "-Xassembler",
    "-mtune=",
    "-mea32",
    "-mdual-nops",
    "-mbranch-hints",
    "-mno-branch-hints",
    "-mhint-max-",
    "-msafe-",
    "-mno-safe-",
    "-munsafe-",
    "-msmall-mem",
    "-mlarge-mem",
    "-mwarn-reloc",
    "-merror-reloc",
    "-mfloat=",
    "-mdouble=",
    "-mnops",
    "-mno-dual-nops",
    "-mcache-size=",
    "-matomic-updates",
    "-mno-atomic-updates",
    "-mpreinit-",
    "-mbranch-cost",
    "-mvector-",
];
const LINKER_PASSES_OVER: &[&str] = &[
    "-N",
    "-n",
    "-q",
    "-s",
    "-S",
    "-x",
    "-X",
    "-(",
    "-)",
    "--start-group",
    "--end-group",
    "-O1",
    "--emit-relocs",
    "--strip-all",
    "--strip-debug",
    "-static",
    "-Bstatic",
    "--as-needed",
    "--no-as-needed",
    "--no-undefined",
    "--no-overlays",
    "--stack-analysis",
];

const SDK_LIBRARIES: &[&str] = &["m", "misc", "simdmath", "spe", "spe2", "sputimer", "sync"];

/// Where the work stops. With several options, the earliest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Version,
    GccVersion,
    Preprocess,
    Check,
    Assembly,
    Object,
    Link,
}

pub(crate) enum Input {
    Source(String, Language),
    /// An object or an archive.
    File(String),
    /// `-l`.
    Library(String),
    /// Whether the archives that follow are taken whole.
    WholeArchives(bool),
    /// A word for the PPE's linker, which reads its own options.
    LinkerWord(String),
}

impl Input {
    /// Makefiles also name the SDK's libraries by the paths at which it kept them.
    fn of_file(path: &str) -> Input {
        let file = path.rsplit('/').next().unwrap_or(path);
        let name = file.strip_prefix("lib").and_then(|own| own.strip_suffix(".a"));
        match name.filter(|name| SDK_LIBRARIES.contains(name)) {
            Some(name) if !Path::new(path).exists() => Input::Library(name.into()),
            _ => Input::File(path.into()),
        }
    }
}

/// What a command line asks for.
pub(crate) struct Request {
    /// `None` is for the SPU.
    pub ppu: Option<Width>,
    pub stage: Stage,
    pub output: Option<String>,
    pub inputs: Vec<Input>,
    pub settings: Settings,
    pub library_folders: Vec<String>,
    pub link: LinkOptions,
    pub runtime: Runtime,
    /// `-MD`: a rule for `make` is written beside each output.
    pub writes_rules: bool,
    pub warnings: Vec<String>,
    language: Option<Language>,
    is_verbose: bool,
}

pub(crate) fn refuse<T>(option: &str, why: &str) -> Result<T> {
    Err(Error::input(format!("`{}` {why}", excerpt(option))))
}

/// Such as `100-127`. The calling convention needs the registers below 80.
fn saved_registers(range: &str) -> Option<std::ops::RangeInclusive<u32>> {
    let number = |name: &str| {
        name.trim_start_matches('$').parse().ok().filter(|own| (80..128).contains(own))
    };
    let (first, last) = range.split_once('-')?;
    Some(number(first)?..=number(last)?).filter(|range| !range.is_empty())
}

fn level(option: &str) -> Result<Level> {
    Ok(match &option[2..] {
        "0" => Level::O0,
        "" | "1" | "g" => Level::O1,
        "2" => Level::O2,
        "s" | "z" => Level::Os,
        high if high == "fast" || high.parse::<u32>().is_ok() => Level::O3,
        _ => return refuse(option, "is no level; give -O0 to -O3, or -Os"),
    })
}

impl Request {
    pub fn parse(arguments: &[String]) -> Result<Request> {
        let settings = Settings::new(Level::O0);
        let mut request = Request {
            ppu: arguments.iter().any(|own| own == "--ppu").then_some(Width::Bits32),
            stage: Stage::Link,
            output: None,
            inputs: Vec::new(),
            link: Compiler::link_options(&settings),
            settings,
            library_folders: Vec::new(),
            runtime: Runtime { start: true, archive: true },
            writes_rules: false,
            warnings: Vec::new(),
            language: None,
            is_verbose: false,
        };
        let (mut rest, mut linker_option) = (arguments.iter(), None);
        while let Some(argument) = rest.next() {
            let (option, value) = match WITH_VALUE.iter().find(|own| argument.starts_with(**own)) {
                _ if argument == "-undef" => (&argument[..], None),
                Some(own) if argument == own => match rest.next() {
                    Some(value) => (*own, Some(&value[..])),
                    None => return refuse(own, "needs a value after it"),
                },
                Some(own) => (*own, Some(&argument[own.len()..])),
                None if let Some(words) = argument.strip_prefix("-Wl,") => ("-Wl,", Some(words)),
                None => (&argument[..], None),
            };
            match (option, value) {
                ("-Wl,", Some(words)) => words
                    .split(',')
                    .try_for_each(|word| request.take_linker_word(&mut linker_option, word))?,
                ("-Xlinker", Some(word)) => request.take_linker_word(&mut linker_option, word)?,
                (_, Some(value)) => request.take_with_value(option, value)?,
                (_, None) if request.ppu.is_some() && request.take_for_ppu(option)? => {}
                (_, None) => request.take(option)?,
            }
        }
        if request.is_verbose && request.inputs.is_empty() {
            request.stage = Stage::Version;
        }
        linker_option.map_or(Ok(request), |option| refuse(&option, "needs a value after it"))
    }

    pub fn for_clang(&mut self, flags: &[&str]) {
        self.settings.flags.extend(flags.iter().copied().map(String::from));
    }

    fn stop_after(&mut self, stage: Stage) {
        self.stage = self.stage.min(stage);
    }

    fn take_with_value(&mut self, option: &str, value: &str) -> Result<()> {
        match option {
            "-o" => self.output = Some(value.into()),
            // On a Cell this was the target's own folder. Here it would be the host's.
            "-I" if value.trim_end_matches('/') == "/usr/include" => {}
            "-u" | "-e" | "-T" if self.ppu.is_some() => {
                self.inputs.extend([option, value].map(|word| Input::LinkerWord(word.into())))
            }
            "-I" | "-D" | "-U" => self.for_clang(&[&format!("{option}{value}")]),
            "-L" => self.library_folders.push(value.into()),
            "-l" => self.inputs.push(Input::Library(value.into())),
            "-u" | "--undefined" => self.link.needed.push(value.into()),
            "-e" | "--entry" => self.link.entry = value.into(),
            // That is where the code goes anyway.
            "-T" if value.strip_prefix("text=").is_some_and(|at| whole_number(at) == Ok(0)) => {}
            "-T" | "--script" => {
                return refuse(
                    option,
                    "is not supported: the linker reads no script, and has one layout",
                );
            }
            "-x" => {
                let all =
                    [Language::C, Language::CPlusPlus, Language::Assembly, Language::MacroAssembly];
                self.language = all.into_iter().find(|own| own.name() == value);
                if self.language.is_none() && value != "none" {
                    return refuse(
                        value,
                        "is no language; give c, c++, assembler or assembler-with-cpp",
                    );
                }
            }
            "--defsym" => match value.split_once('=').and_then(|(name, number)| {
                Some((name, whole_number(number).ok()?.try_into().ok()?))
            }) {
                Some((name, number)) => self.link.defined.push((name.into(), number)),
                None => return refuse(value, "is no definition; write --defsym=NAME=0x100"),
            },
            "--local-store" => match value
                .split_once(':')
                .map(|(low, high)| (whole_number(low), whole_number(high)))
            {
                Some((Ok(0), Ok(last))) if last < cellsim_toolchain::MAX_IMAGE_BYTES.into() => {
                    self.link.local_store_bytes = last as u32 + 1
                }
                _ => return refuse(value, "is no local store; write --local-store=0:0x7ffff"),
            },
            "-Map" => self
                .warnings
                .push("the linker writes no map; `cellsim disasm` shows the layout".into()),
            "--param" | "-Xassembler" => {}
            _ => self.for_clang(&[option, value]),
        }
        Ok(())
    }

    /// `waiting` is an option of the linker whose value has yet to come.
    fn take_linker_word(&mut self, waiting: &mut Option<String>, word: &str) -> Result<()> {
        const NAMED: &[&str] = &[
            "--undefined",
            "--entry",
            "--script",
            "--defsym",
            "--local-store",
            "-Map",
            "-u",
            "-e",
            "-T",
            "-L",
            "-l",
        ];
        if self.ppu.is_some() {
            self.take_word_for_ppu_linker(word);
            return Ok(());
        }
        if let Some(option) = waiting.take() {
            return self.take_with_value(&option, word);
        }
        match (word, NAMED.iter().find(|own| word.starts_with(**own))) {
            ("--gc-sections" | "--no-gc-sections", _) => {
                self.link.drop_unreferenced = word == "--gc-sections"
            }
            ("--whole-archive" | "--no-whole-archive", _) => {
                self.inputs.push(Input::WholeArchives(word == "--whole-archive"))
            }
            _ if LINKER_PASSES_OVER.contains(&word) => {}
            (_, Some(option)) if word == *option => *waiting = Some(word.into()),
            (_, Some(option)) => {
                self.take_with_value(option, word[option.len()..].trim_start_matches('='))?
            }
            _ if !word.starts_with('-') => self.inputs.push(Input::File(word.into())),
            _ => return refuse(word, "is no option of this linker; leave it out"),
        }
        Ok(())
    }

    fn take(&mut self, option: &str) -> Result<()> {
        let feature = option.strip_prefix("-f").map(|own| own.split('=').next().unwrap_or(own));
        let is_for_clang = |own: &str| {
            let own = own.trim_start_matches("no-");
            FOR_CLANG.contains(&own) || own.starts_with("builtin-")
        };
        match option {
            "--spu" | "-s" => {}
            "--version" => self.stop_after(Stage::Version),
            "-dumpversion" => self.stop_after(Stage::GccVersion),
            "-v" => self.is_verbose = true,
            "-E" => self.stop_after(Stage::Preprocess),
            "-fsyntax-only" => self.stop_after(Stage::Check),
            "-S" => self.stop_after(Stage::Assembly),
            "-c" => self.stop_after(Stage::Object),
            // Our headers lie in a cache, so no rule names them.
            "-M" | "-MM" => {
                self.stop_after(Stage::Preprocess);
                self.for_clang(&["-MM"]);
            }
            "-MD" | "-MMD" => self.writes_rules = true,
            "-nostdlib" => self.runtime = Runtime { start: false, archive: false },
            "-nostartfiles" => self.runtime.start = false,
            "-nodefaultlibs" => self.runtime.archive = false,
            "-march=cell" | "-march=celledp" => {
                let preset = if option == "-march=cell" { "cell" } else { "qs22" };
                self.settings.machine = Machine::preset(preset).unwrap_or_default();
            }
            "-ansi" => self.for_clang(&["-std=c89", "-std=c++98"]),
            "-fsingle-precision-constant" => {
                self.for_clang(&["-Xclang", "-cl-single-precision-constant"])
            }
            "-MP" | "-MG" | "-P" | "-C" | "-H" | "-dM" | "-dD" | "-w" | "-undef" | "-trigraphs"
            | "-nostdinc" | "-pedantic" | "-pedantic-errors" => self.for_clang(&[option]),
            "-mstdmain" => {
                return refuse(
                    option,
                    "is not supported: `main` gets the SPE's index, argp and envp; leave it out",
                );
            }
            _ if option == "-" || !option.starts_with('-') => {
                self.inputs.push(match self.language.or(Language::of(option)) {
                    Some(language) => Input::Source(option.into(), language),
                    None if option == "-" => Input::Source(option.into(), Language::C),
                    None => Input::of_file(option),
                })
            }
            _ if let Some(ranges) = option.strip_prefix("-mfixed-range=") => {
                let Some(ranges) =
                    ranges.split(',').map(saved_registers).collect::<Option<Vec<_>>>()
                else {
                    return refuse(
                        option,
                        "can only keep the compiler from $80 to $127; give a range such as 100-127",
                    );
                };
                self.settings.fixed_registers.extend(ranges.into_iter().flatten());
            }
            _ if option.starts_with("-O") => self.settings.level = level(option)?,
            _ if option.starts_with("-g") => {
                self.settings.variables = !option.ends_with(['0', '1'])
            }
            _ if let Some(standard) = option.strip_prefix("-std=") => {
                // spu-gcc kept GNU's old `inline` in C99, and knew no later C.
                let is_later = ["11", "17", "18", "1x", "23", "2x"]
                    .iter()
                    .any(|year| standard.ends_with(year));
                self.for_clang(
                    &[option, "-fno-gnu89-inline"]
                        [..1 + usize::from(is_later && !standard.contains("++"))],
                );
            }
            _ if feature.is_some_and(is_for_clang) => self.for_clang(&[option]),
            _ if feature.is_some_and(|own| REFUSED.contains(&own)) => {
                return refuse(option, "is not supported on the SPU; leave it out");
            }
            _ if PASSED_OVER.iter().any(|start| option.starts_with(start)) => {}
            _ if option.starts_with("-W") => self.for_clang(&[option]),
            _ => {
                return refuse(
                    option,
                    "is no option that cellsim's compiler has; `cellsim cc --help` lists them",
                );
            }
        }
        Ok(())
    }
}
