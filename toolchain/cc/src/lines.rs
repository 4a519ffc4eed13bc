//! The user's line for each instruction.

use crate::code::Line;
use crate::ir::metadata::{Metadata, Node, NodeId};

/// In order, each once.
pub fn file_names(metadata: &Metadata) -> Vec<String> {
    let files = metadata.nodes.values().filter(|node| node.kind == "DIFile");
    let mut names: Vec<_> =
        files.filter_map(|file| Some(file.text("filename")?.to_string())).collect();
    names.sort();
    names.dedup();
    names
}

pub struct Lines<'a> {
    metadata: &'a Metadata,
    /// The user's files. The first is number 1.
    pub files: Vec<String>,
}

impl<'a> Lines<'a> {
    pub fn new(metadata: &'a Metadata, system_folder: &str) -> Lines<'a> {
        let mut files = file_names(metadata);
        files.retain(|file| system_folder.is_empty() || !file.starts_with(system_folder));
        Lines { metadata, files }
    }

    pub fn line(&self, scope: &Node, number: i128) -> Option<Line> {
        let name = self.metadata.follow(scope, "file")?.text("filename")?;
        let index = self.files.binary_search_by(|file| file.as_str().cmp(name)).ok()?;
        Some(Line { file: index as u32 + 1, number: number as u32 })
    }

    /// Code that was inlined from a system header takes the line of its caller.
    pub fn of(&self, location: Option<NodeId>) -> Line {
        let innermost = location.and_then(|id| self.metadata.node(id));
        std::iter::successors(innermost, |inner| self.metadata.follow(inner, "inlinedAt"))
            .find_map(|location| {
                self.line(self.metadata.follow(location, "scope")?, location.number("line")?)
            })
            .unwrap_or_default()
    }

    pub fn of_function(&self, description: Option<NodeId>) -> Line {
        let function = description.and_then(|id| self.metadata.node(id));
        function
            .and_then(|function| self.line(function, function.number("scopeLine")?))
            .unwrap_or_default()
    }

    pub fn file_of(&self, line: Line) -> Option<&str> {
        Some(self.files.get((line.file as usize).checked_sub(1)?).filter(|_| line.number > 0)?)
    }
}
