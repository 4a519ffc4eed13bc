//! Compiles C where there are no files and no processes, as in a browser. The host runs Clang.

use crate::front_end::{base_flags, language_flags, optimised_ir};
use crate::library::{ARCHIVE, START};
use crate::{Compiler, Settings, Source, embedded, messages};
use cellsim_files::{Error, Result, Text};
use cellsim_toolchain::{AssemblerOptions, Includes, LinkInput};

/// Where the host's Clang is to find the [`headers`].
pub const SDK: &str = "/sdk";
/// Its version.
const MAJOR: u32 = 22;

/// Runs Clang with these arguments. The last names a file, which holds the text. Gives what it
/// wrote, unless it failed, and what it said.
pub type Clang<'a> = &'a dyn Fn(&[String], &str) -> (Option<String>, String);

/// Paths within [`SDK`], each with its text.
pub fn headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    embedded::FILES.iter().copied().filter(|(name, _)| name.starts_with("include/"))
}

/// What [`Compiler::program`] does. `tell` is given warnings and Clang's errors.
pub fn compile(
    source: &Source,
    settings: &Settings,
    (clang, [start, archive]): (Clang, [&[u8]; 2]),
    tell: &dyn Fn(&str),
) -> Result<Vec<u8>> {
    let run = |flags: &[&str], name: &str, text: &str| {
        let words = base_flags(MAJOR)
            .map(String::from)
            .chain(flags.iter().chain([&name]).map(|own| own.to_string()));
        let (output, said) = clang(&words.collect::<Vec<_>>(), text);
        tell(&messages::without_inner_notes(&messages::tidy(&said, output.as_deref()), SDK));
        output.ok_or(Error::input(format!("{}: does not compile", source.name())))
    };
    let own = language_flags(MAJOR, source.language, settings, SDK.as_ref());
    let own: Vec<_> = own.iter().filter_map(|flag| flag.to_str()).collect();
    let ir = optimised_ir(
        settings,
        |stage| run(&[&own, stage].concat(), source.name(), &source.text.content),
        |flags, ir| run(flags, "prepared.ll", ir),
    )?;
    let mut options = cellsim_cc::Options::new(settings.level);
    (options.machine, options.system_folder) = (settings.machine.clone(), SDK.into());
    options.sources.insert(source.name().into(), source.text.content.clone());
    let assembly = cellsim_cc::compile(&ir, &options)?.assembly;
    let assembly = Text::new(format!("{} (as assembly)", source.name()), assembly);
    let mut options = AssemblerOptions::new(Includes::Refused);
    options.own_lines = false;
    let object = cellsim_toolchain::assemble_object(&assembly, options)?;
    object.warnings.iter().for_each(|warning| tell(warning.to_string().trim_end()));
    let inputs = [(START, start), (source.name(), &object.bytes), (ARCHIVE, archive)];
    let inputs = inputs.map(|(name, bytes)| LinkInput::new(name, bytes));
    cellsim_toolchain::link(&inputs, &Compiler::link_options(settings))
}
