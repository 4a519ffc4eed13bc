//! Runs Clang for the PPE.

use super::{Ppu, Width};
use crate::arguments::Stage;
use crate::embedded::{self, PPU_FILES};
use crate::front_end::{base_command, suits};
use crate::source::Language;
use crate::{Level, Settings, Source};
use cellsim_files::Result;
use std::path::PathBuf;
use std::process::Command;

/// Line tables give this folder for every header but the user's, so that reports pass over them.
const SYSTEM_FOLDER: &str = "/cellsim/ppu";

pub(super) fn flags(file: &str) -> impl Iterator<Item = &'static str> {
    embedded::lines(PPU_FILES, file)
}

impl Ppu<'_> {
    /// Clang for this width's processor, with no headers and no optimisation.
    pub(super) fn bare_clang(&self) -> Command {
        let mut command = base_command(&self.zig.clang);
        command.arg(format!("--target={}-unknown-linux-musl", self.width.architecture()));
        command.args(flags("flags-target.txt"));
        // Clang's own `cell` has no AltiVec. These two have all that is needed, and nothing more.
        command.args(match self.width {
            Width::Bits32 => &["-mcpu=7400", "-Xclang", "-target-feature", "-Xclang", "+fsqrt"][..],
            Width::Bits64 => &["-mcpu=970"],
        });
        command
    }

    /// The folders of musl's and Linux's headers, and of Clang's own.
    pub(super) fn system_headers(&self) -> [PathBuf; 5] {
        let own = format!("libc/include/{}-linux-musl", self.width.architecture());
        let linux = ["libc/include/powerpc-linux-any", "libc/include/any-linux-any"];
        ["include", &own, "libc/include/generic-musl", linux[0], linux[1]]
            .map(|folder| self.zig.library.join(folder))
    }

    /// Clang with every flag for a language, but with no input and no stage.
    pub(super) fn clang_for(&self, language: Language, settings: &Settings) -> Command {
        let mut command = self.bare_clang();
        command.arg(match settings.level {
            Level::O0 => "-O0",
            Level::O1 => "-O1",
            Level::O3 => "-O3",
            Level::Os => "-Os",
            _ => "-O2",
        });
        command.args(flags("flags.txt")).args(flags(match language {
            Language::C => "flags-c.txt",
            Language::CPlusPlus => "flags-c++.txt",
            _ => "",
        }));
        command.args(settings.flags.iter().filter(|flag| suits(flag, language)));
        let mut folders = Vec::new();
        if language == Language::CPlusPlus {
            folders.push(self.sdk.join("include/c++"));
            folders.extend(
                ["libcxx", "libcxxabi"].map(|own| self.zig.library.join(own).join("include")),
            );
        }
        folders.push(self.sdk.join("include"));
        folders.extend(self.system_headers());
        if !settings.flags.iter().any(|flag| flag == "-nostdinc") {
            folders.iter().for_each(|folder| _ = command.arg("-isystem").arg(folder));
        }
        let (own, zig) = (self.sdk.display(), self.zig.library.display());
        command.arg(format!("-ffile-prefix-map={own}={SYSTEM_FOLDER}"));
        command.arg(format!("-ffile-prefix-map={zig}={SYSTEM_FOLDER}/include/zig"));
        command.args(["-x", language.name()]);
        command
    }

    /// What one stage makes of a user's source.
    pub fn compile(&self, stage: Stage, source: &Source, settings: &Settings) -> Result<Vec<u8>> {
        let mut command = self.clang_for(source.language, settings);
        let stage = match (stage, source.language) {
            (Stage::Preprocess | Stage::Assembly, Language::Assembly) => {
                return Ok(source.text.content.clone().into());
            }
            (Stage::Preprocess, _) | (Stage::Assembly, Language::MacroAssembly) => "-E",
            (Stage::Check, _) => "-fsyntax-only",
            (Stage::Assembly, _) => "-S",
            _ => "-c",
        };
        if stage != "-E" && !settings.flags.iter().any(|flag| flag == "-nostdinc") {
            command.args(["-include", "bits/prelude.h"]);
        }
        command.args(match settings.variables {
            true => &["-g"][..],
            // The second keeps each function's first line.
            false => &["-gline-tables-only", "-fdebug-info-for-profiling"],
        });
        self.compiler.run_clang_on(command.arg(stage), source, settings)
    }
}
