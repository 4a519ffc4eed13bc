//! Which variables and blocks each function or block holds, and which lines it covers.

use crate::code::Line;
use crate::ir::metadata::{Node, NodeId};
use crate::unit::Unit;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::RangeInclusive;

#[derive(Default)]
pub struct Scopes {
    contents: FxHashMap<NodeId, Vec<NodeId>>,
    locals: FxHashSet<NodeId>,
    lines: FxHashMap<NodeId, RangeInclusive<Line>>,
}

fn is_block(node: &Node) -> bool {
    node.kind.starts_with("DILexicalBlock")
}

impl Scopes {
    /// Contents keep the order of `nodes`.
    pub fn of(unit: &Unit, nodes: &[(NodeId, &Node)]) -> Scopes {
        let (mut scopes, metadata) = (Scopes::default(), &unit.module.metadata);
        for &(id, node) in nodes {
            let Some((mut scope, outer)) = node.link("scope").zip(metadata.follow(node, "scope"))
            else {
                continue;
            };
            if (is_block(node) || node.kind.ends_with("Variable"))
                && (is_block(outer) || outer.kind == "DISubprogram")
            {
                scopes.contents.entry(scope).or_default().push(id);
                scopes.locals.insert(id);
            }
            let number =
                node.number("line").filter(|number| *number > 0 && node.kind == "DILocation");
            let Some(line) = number.and_then(|number| unit.lines.line_within(scope, number)) else {
                continue;
            };
            while let Some(block) = metadata.node(scope).filter(|own| is_block(own)) {
                let known = scopes.lines.get(&scope).cloned();
                if known.as_ref().is_some_and(|known| known.contains(&line)) {
                    break;
                }
                let wider = known
                    .map_or(line..=line, |known| line.min(*known.start())..=line.max(*known.end()));
                scopes.lines.insert(scope, wider);
                scope = block.link("scope").unwrap_or(scope);
            }
        }
        scopes
    }

    /// Whether a variable is declared within a function, be it static.
    pub fn is_local(&self, variable: NodeId) -> bool {
        self.locals.contains(&variable)
    }

    pub fn take_contents(&mut self, scope: NodeId) -> Vec<NodeId> {
        self.contents.remove(&scope).unwrap_or_default()
    }

    pub fn lines(&self, block: NodeId) -> Option<RangeInclusive<Line>> {
        self.lines.get(&block).cloned()
    }
}
