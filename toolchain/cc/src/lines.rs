//! The user's line for each instruction.

use crate::code::Line;
use crate::ir::metadata::{Metadata, Node, NodeId};
use std::collections::BTreeMap;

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
    /// The name of the function that starts on each line; none where several do.
    starts: BTreeMap<Line, Option<&'a str>>,
}

impl<'a> Lines<'a> {
    pub fn new(metadata: &'a Metadata, system_folder: &str) -> Lines<'a> {
        let mut files = file_names(metadata);
        files.retain(|file| system_folder.is_empty() || !file.starts_with(system_folder));
        let mut lines = Lines { metadata, files, starts: BTreeMap::new() };
        let is_definition =
            |node: &&Node| node.kind == "DISubprogram" && node.link("unit").is_some();
        for function in metadata.nodes.values().filter(is_definition) {
            if let Some(line) = function.number("line").and_then(|own| lines.line(function, own)) {
                let name = function.text("name");
                let known = lines.starts.entry(line).or_insert(name);
                *known = known.filter(|known| Some(*known) == name);
            }
        }
        lines
    }

    /// A line within a function or a block. A reader takes it for part of the last function that
    /// starts before it, so it is told the function wherever that would be wrong.
    pub fn line_within(&self, scope: NodeId, number: i128) -> Option<Line> {
        let line = self.line(self.metadata.node(scope)?, number)?;
        let outer = |id: &NodeId| self.metadata.node(*id)?.link("scope");
        let (id, function) = std::iter::successors(Some(scope), outer)
            .filter_map(|id| Some((id, self.metadata.node(id)?)))
            .find(|(_, node)| node.kind == "DISubprogram")?;
        let last = self.starts.range(Line { number: 0, ..line }..=line).next_back();
        let is_plain = number == 0 || last.is_some_and(|(_, name)| *name == function.text("name"));
        Some(Line { function: Some(id).filter(|_| !is_plain), ..line })
    }

    pub fn line(&self, scope: &Node, number: i128) -> Option<Line> {
        let name = self.metadata.follow(scope, "file")?.text("filename")?;
        let index = self.files.binary_search_by(|file| file.as_str().cmp(name)).ok()?;
        Some(Line { file: index as u32 + 1, number: number as u32, function: None })
    }

    /// Code that was inlined from a system header takes the line of its caller.
    pub fn of(&self, location: Option<NodeId>) -> Line {
        let innermost = location.and_then(|id| self.metadata.node(id));
        std::iter::successors(innermost, |inner| self.metadata.follow(inner, "inlinedAt"))
            .find_map(|location| {
                self.line_within(location.link("scope")?, location.number("line")?)
            })
            .unwrap_or_default()
    }

    pub fn of_function(&self, description: Option<NodeId>) -> Line {
        description
            .and_then(|id| self.line_within(id, self.metadata.node(id)?.number("scopeLine")?))
            .unwrap_or_default()
    }

    pub fn file_of(&self, line: Line) -> Option<&str> {
        Some(self.files.get((line.file as usize).checked_sub(1)?).filter(|_| line.number > 0)?)
    }
}
