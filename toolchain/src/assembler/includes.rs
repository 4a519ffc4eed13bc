//! `.include` and `.incbin`.

use super::parser::string;
use super::source::{Checked, Statement};
use super::{Assembler, Includes};
use crate::MAX_IMAGE_BYTES;
use cellsim_files::{Text, excerpt, read_bytes_up_to};
use std::path::{Path, PathBuf};

impl Assembler {
    /// The file beside the source, or else in the current folder or one of the options' folders.
    fn find_file(&mut self, statement: &Statement, operand: &str) -> Checked<PathBuf> {
        let name = string(statement, operand)?;
        if self.options.includes == Includes::Refused {
            return statement.refuse(
                operand,
                "this program may not read other files; put their contents in it",
            );
        }
        let beside = Path::new(&statement.place.written.file.name).with_file_name(&name);
        let folders =
            [Path::new(".")].into_iter().chain(self.options.folders.iter().map(PathBuf::as_path));
        let found = [beside]
            .into_iter()
            .chain(folders.map(|folder| folder.join(&name)))
            .find(|path| path.is_file());
        match found.filter(|path| path.metadata().is_ok_and(|about| about.len() <= MAX_IMAGE_BYTES.into())) {
            Some(path) => {
                self.included.insert(path.clone());
                Ok(path)
            }
            None => statement.refuse(operand, format!("there is no file `{}` of up to 16 MiB beside this one or in the current folder", excerpt(&name))),
        }
    }

    pub(super) fn include(&mut self, statement: &Statement, operand: &str) -> Checked<()> {
        let text = read_bytes_up_to(&self.find_file(statement, operand)?, MAX_IMAGE_BYTES.into())
            .and_then(|(name, bytes)| Text::decode(name, bytes))
            .or_else(|error| statement.refuse(operand, error.message))?;
        self.depth += 1;
        let read = self.spend(statement, text.content.len() + 4096).map(|()| self.read_file(&text));
        self.depth -= 1;
        read
    }

    pub(super) fn include_bytes(
        &mut self,
        statement: &Statement,
        [name, skip, length]: [&str; 3],
    ) -> Checked<()> {
        let bytes = std::fs::read(self.find_file(statement, name)?)
            .or_else(|error| statement.refuse(name, error.to_string()))?;
        let skip = self.bounded(statement, Some(skip), 0..=bytes.len() as i64, Some(0))?;
        let left = bytes.len() as i64 - skip;
        let length = self.bounded(statement, Some(length), 0..=left, Some(left))?;
        self.spend(statement, bytes.len())?;
        self.emit(statement, &bytes[skip as usize..][..length as usize], 1)
    }
}
