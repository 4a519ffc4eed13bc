//! A file to compile.

use cellsim_files::{Result, Text, read_bytes_up_to};
use std::path::Path;

pub(crate) const MAX_SOURCE_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    CPlusPlus,
    Assembly,
    /// Assembly that goes through the preprocessor first.
    MacroAssembly,
}

impl Language {
    /// By GCC's extensions, before any `.gz`.
    pub fn of(name: &str) -> Option<Language> {
        Some(match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
            "c" | "i" => Language::C,
            "cpp" | "cc" | "cxx" | "c++" | "C" | "ii" => Language::CPlusPlus,
            "s" => Language::Assembly,
            "S" | "sx" => Language::MacroAssembly,
            _ => return None,
        })
    }

    /// As after `-x`.
    pub fn name(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::CPlusPlus => "c++",
            Language::Assembly => "assembler",
            Language::MacroAssembly => "assembler-with-cpp",
        }
    }

    pub fn is_assembly(self) -> bool {
        matches!(self, Language::Assembly | Language::MacroAssembly)
    }
}

/// A file of C, C++ or assembly. Its name's extension tells which.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) text: Text,
    pub(crate) language: Language,
    /// Whether Clang can read it under its name. Otherwise it is given the text.
    pub(crate) is_on_disk: bool,
}

impl Source {
    /// Whether a file's name is that of C or C++.
    pub fn is_c(path: &Path) -> bool {
        Language::of(&path.to_string_lossy()).is_some_and(|language| !language.is_assembly())
    }

    /// Text that is not from a file.
    pub fn text(name: &str, content: &str) -> Source {
        let language = Language::of(name).unwrap_or(Language::C);
        Source { text: Text::new(name, content), language, is_on_disk: false }
    }

    /// Reads a file of up to 16 MiB.
    pub fn read(path: &Path) -> Result<Source> {
        let (name, bytes) = read_bytes_up_to(path, MAX_SOURCE_BYTES)?;
        // Clang reads neither gzip nor UTF-16, and takes such a name for an option.
        let is_plain =
            |about: std::fs::Metadata| about.is_file() && about.len() == bytes.len() as u64;
        let is_on_disk = path.metadata().is_ok_and(is_plain)
            && path.to_str() == Some(&name)
            && !name.starts_with(['-', '@'])
            && !bytes.contains(&0);
        let language = Language::of(&name).unwrap_or(Language::C);
        Ok(Source { text: Text::decode(name, bytes)?, language, is_on_disk })
    }

    pub(crate) fn name(&self) -> &str {
        &self.text.name
    }

    pub(crate) fn folder(&self) -> &Path {
        let folder = Path::new(self.name()).parent();
        folder.filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
    }

    /// For Clang's standard input, where it would lose its name.
    pub(crate) fn with_name(&self) -> String {
        let name =
            self.name().replace(char::is_control, "?").replace('\\', r"\\").replace('"', "\\\"");
        format!("#line 1 \"{name}\"\n{}", self.text.content)
    }
}
