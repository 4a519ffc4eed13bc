//! Runs Clang, to preprocess or to make optimised IR.

use crate::clang::Clang;
use crate::process::{self, Ending};
use crate::source::Language;
use crate::{Compiler, Level, News, Settings, Source, embedded, messages};
use cellsim_files::{Error, Result};
use serde_json::json;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const MAX_CONFINED_OUTPUT_BYTES: u64 = 16 << 20;
const TO_IR: [&str; 2] = ["-S", "-emit-llvm"];

/// What a version of Clang needs, whatever the source.
pub(crate) fn base_flags(major: u32) -> impl Iterator<Item = &'static str> {
    let quiet = ["-fno-crash-diagnostics", "-fno-color-diagnostics", "-Qunused-arguments"];
    let old = ["-mllvm", "-opaque-pointers"].into_iter().filter(move |_| major < 15);
    quiet.into_iter().chain(["-Wno-unknown-warning-option", "-o", "-"]).chain(old)
}

pub(crate) fn base_command(clang: &Clang) -> Command {
    let mut command = clang.command();
    command.args(base_flags(clang.major()));
    command
}

/// Every further flag for a language, but no input and no stage. `sdk` holds `include`.
pub(crate) fn language_flags(
    major: u32,
    language: Language,
    settings: &Settings,
    sdk: &Path,
) -> Vec<OsString> {
    let own = embedded::flags(match language {
        Language::C => "flags-c.txt",
        Language::CPlusPlus => "flags-c++.txt",
        _ => "",
    });
    let mut flags =
        Vec::from_iter(embedded::flags("flags.txt").chain(own).map(|flag| match flag {
            "-no-enable-noundef-analysis" if major < 15 => "-disable-noundef-analysis",
            _ => flag,
        }));
    flags.extend((language == Language::CPlusPlus).then_some("-fno-strict-return"));
    flags.extend((settings.machine.spe.double_compares != 0).then_some("-D__SPU_EDP__=1"));
    flags.extend(["-Wno-error=return-type", "-fdebug-compilation-dir=."]);
    flags.extend(settings.level.clang_arguments());
    flags.extend(settings.flags.iter().map(String::as_str).filter(|flag| suits(flag, language)));
    let mut flags: Vec<_> = flags.into_iter().map(OsString::from).collect();
    if !settings.flags.iter().any(|flag| flag == "-nostdinc") {
        flags.extend(["-isystem".into(), sdk.join("include").into()]);
    }
    flags.extend(["-x", language.name()].map(OsString::from));
    flags
}

/// A user's source as optimised IR. Before the optimiser sees it, `main` is made to return 0.
///
/// `front_end` runs Clang on the source with a stage's flags, and `optimiser` on IR with all of its.
pub(crate) fn optimised_ir(
    settings: &Settings,
    front_end: impl Fn(&[&str]) -> Result<String>,
    optimiser: impl FnOnce(&[&str], &str) -> Result<String>,
) -> Result<String> {
    let is_plain = matches!(settings.level, Level::O0);
    let mut stage = TO_IR.to_vec();
    stage.push(if settings.variables { "-g" } else { "-gline-tables-only" });
    stage.extend(["-Xclang", "-disable-llvm-passes"].into_iter().filter(|_| !is_plain));
    let mut ir = front_end(&stage)?;
    if uses_float_environment(&ir) && !settings.flags.contains(&"-fno-rounding-math".into()) {
        stage.extend(["-frounding-math", "-ftrapping-math", "-w"]);
        ir = front_end(&stage)?;
    }
    let ir = cellsim_cc::prepare(&ir);
    if is_plain {
        return Ok(ir);
    }
    let target = embedded::flags("flags.txt").filter(|flag| flag.starts_with("--target"));
    let flags = target.chain(settings.level.clang_arguments()).chain(TO_IR).chain(["-x", "ir"]);
    optimiser(&flags.collect::<Vec<_>>(), &ir)
}

/// Whether a flag suits a language. `-std` is given once for files of several.
pub(crate) fn suits(flag: &str, language: Language) -> bool {
    match flag.strip_prefix("-std=") {
        _ if flag.ends_with("gnu89-inline") => language == Language::C,
        Some(standard) => {
            !language.is_assembly() && standard.contains("++") == (language == Language::CPlusPlus)
        }
        None => true,
    }
}

/// Whether the IR names a way to set the rounding mode, or to read the flags of floating point.
fn uses_float_environment(ir: &str) -> bool {
    const FUNCTIONS: &str = "fesetround fesetenv feupdateenv feholdexcept fetestexcept \
        fegetexceptflag __si_fscrwr __si_fscrrd __si_fscrrd__words";
    let declarations = ir.lines().filter(|line| line.starts_with("declare "));
    let mut names = declarations.filter_map(|line| line.split_once('@')?.1.split('(').next());
    names.any(|name| {
        FUNCTIONS.split(' ').any(|own| own == name.trim_matches('"').trim_start_matches("\\01"))
    })
}

fn temporary(text: &str) -> Result<tempfile::NamedTempFile> {
    let failed = |error| Error::host(format!("cannot write a temporary file: {error}; set TMPDIR"));
    let file = tempfile::NamedTempFile::new().map_err(failed)?;
    std::fs::write(&file, text).map_err(failed)?;
    Ok(file)
}

impl Compiler {
    /// Clang with every flag for a language, but with no input and no stage.
    fn clang_for(&self, language: Language, settings: &Settings) -> Result<Command> {
        let clang = self.clang()?;
        let mut command = base_command(clang);
        command.args(language_flags(clang.major(), language, settings, self.sdk()?));
        Ok(command)
    }

    /// A file system for Clang that holds our headers and nothing else.
    fn confinement(&self) -> Result<tempfile::NamedTempFile> {
        let sdk = self.sdk()?;
        let headers = embedded::FILES.iter().filter(|(name, _)| name.starts_with("include/"));
        let paths = headers.map(|(name, _)| sdk.join(name).display().to_string());
        let roots: Vec<_> = paths
            .map(|path| json!({"type": "file", "name": path, "external-contents": path}))
            .collect();
        let overlay = json!({"version": 0, "fallthrough": false, "roots": roots});
        temporary(&overlay.to_string())
    }

    /// Runs Clang on a source, with the flags of one stage, and shows what it says.
    pub(crate) fn front_end(
        &self,
        source: &Source,
        settings: &Settings,
        stage: &[&str],
    ) -> Result<String> {
        let mut command = self.clang_for(source.language, settings)?;
        let confinement = settings.is_confined().then(|| self.confinement()).transpose()?;
        command.args(stage);
        let text = match &confinement {
            Some(file) => {
                command.arg("-ivfsoverlay").arg(file.path()).arg("-");
                self.run_clang(&mut command, &source.with_name(), source, settings)?
            }
            None => self.run_clang_on(&mut command, source, settings)?,
        };
        Ok(String::from_utf8_lossy(&text).into())
    }

    /// Gives a command its source, by name or as text, and runs it.
    pub(crate) fn run_clang_on(
        &self,
        command: &mut Command,
        source: &Source,
        settings: &Settings,
    ) -> Result<Vec<u8>> {
        if source.is_on_disk {
            return self.run_clang(command.arg(source.name()), "", source, settings);
        }
        // Clang finds the decoded text in the file's place, and so its headers beside it.
        if let Some(path) = std::path::absolute(source.name()).ok().filter(|path| path.is_file()) {
            let text = temporary(&source.with_name())?;
            let [name, contents] = [&path, text.path()].map(Path::to_string_lossy);
            let root = json!({"type": "file", "name": name, "external-contents": contents});
            let overlay = json!({"version": 0, "use-external-names": false, "roots": [root]});
            let overlay = temporary(&overlay.to_string())?;
            let folder = if source.name().starts_with(['-', '@']) { "./" } else { "" };
            command.arg("-ivfsoverlay").arg(overlay.path()).arg(folder.to_owned() + source.name());
            return self.run_clang(command, "", source, settings);
        }
        command.arg("-iquote").arg(source.folder()).arg("-");
        self.run_clang(command, &source.with_name(), source, settings)
    }

    fn run_clang(
        &self,
        command: &mut Command,
        input: &str,
        source: &Source,
        settings: &Settings,
    ) -> Result<Vec<u8>> {
        let most =
            if settings.is_confined() { MAX_CONFINED_OUTPUT_BYTES } else { MAX_OUTPUT_BYTES };
        let ran =
            process::run(command, input.as_bytes(), most, Duration::MAX).map_err(|error| {
                Error::host(format!("Clang did not start: {error}; run `cellsim setup`"))
            })?;
        let output = String::from_utf8_lossy(&ran.output);
        let mut said = messages::tidy(&ran.messages, (ran.code() == Some(0)).then_some(&output));
        let sdk = self.sdk()?.to_string_lossy();
        said = messages::without_inner_notes(&said, &sdk);
        if settings.is_confined() {
            said = said.replace(&*sdk, "cellsim");
        }
        let cause = match (ran.code(), &ran.ending) {
            (Some(0), _) => None,
            (_, Ending::TooLarge) => Some(format!(
                "grows past the limit of {} MiB in the compiler; split it",
                most >> 20
            )),
            (Some(1), _) => Some("does not compile; mend the errors above".into()),
            _ => {
                // The rest is a dump for Clang's makers.
                said.truncate(
                    said.find("PLEASE submit").or(said.find("Stack dump")).unwrap_or(said.len()),
                );
                Some("made Clang fail, or run out of time or memory; look for a huge macro, array or expression".into())
            }
        };
        if !said.is_empty() {
            self.tell(News::Message(&said));
        }
        cause.map_or(Ok(ran.output), |cause| {
            Err(Error::input(format!("{}: {cause}", source.name())))
        })
    }

    /// The library has no `main` and no lines.
    pub(crate) fn library_ir(&self, source: &Source, settings: &Settings) -> Result<String> {
        self.front_end(source, settings, &TO_IR)
    }

    pub(crate) fn ir(&self, source: &Source, settings: &Settings) -> Result<String> {
        let optimiser = |flags: &[&str], ir: &str| {
            let mut command = base_command(self.clang()?);
            let ir = self.run_clang(command.args(flags).arg("-"), ir, source, settings)?;
            Ok(String::from_utf8_lossy(&ir).into())
        };
        optimised_ir(settings, |stage| self.front_end(source, settings, stage), optimiser)
    }
}
