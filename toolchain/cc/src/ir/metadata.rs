//! Metadata: source lines, types and variables, and the weights of branches.

use super::lexer::{Token, text_of};
use super::parser::Parser;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Node(NodeId),
    Number(i128),
    /// A string, or keywords such as `DIFlagVector|DIFlagPublic`.
    Text(String),
    /// `null`, or a node that is written in place.
    Absent,
}

/// Such as `!DIFile(filename: "a.c")`. A list has an empty kind, and fields without names.
#[derive(Debug, Default)]
pub struct Node {
    pub kind: String,
    pub fields: Vec<(String, Field)>,
}

impl Node {
    fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|(key, _)| key == name).map(|(_, field)| field)
    }

    pub fn link(&self, name: &str) -> Option<NodeId> {
        match self.field(name)? {
            Field::Node(id) => Some(*id),
            _ => None,
        }
    }

    pub fn number(&self, name: &str) -> Option<i128> {
        match self.field(name)? {
            Field::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        match self.field(name)? {
            Field::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn numbers(&self) -> impl Iterator<Item = i128> {
        self.fields.iter().filter_map(|(_, field)| match field {
            Field::Number(number) => Some(*number),
            _ => None,
        })
    }
}

#[derive(Debug, Default)]
pub struct Metadata {
    pub nodes: FxHashMap<NodeId, Node>,
}

impl Metadata {
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(&id)
    }

    /// The node that a field of `node` names.
    pub fn follow(&self, node: &Node, name: &str) -> Option<&Node> {
        self.node(node.link(name)?)
    }
}

fn field(tokens: &[Token]) -> Field {
    match *tokens {
        [Token::Name('!', id)] => id.parse().map_or(Field::Absent, |id| Field::Node(NodeId(id))),
        [Token::Text(text)] => Field::Text(text_of(text)),
        [Token::Word("null")] => Field::Absent,
        [Token::Word(word)] | [Token::Word(_), Token::Word(word)] => {
            word.parse().map_or_else(|_| Field::Text(word.into()), Field::Number)
        }
        [Token::Word(_), Token::Mark('|'), ..] => {
            let spelt = |token: &Token<'_>| match token {
                Token::Word(word) => word.to_string(),
                _ => "|".into(),
            };
            Field::Text(tokens.iter().map(spelt).collect())
        }
        _ => Field::Absent,
    }
}

impl Parser<'_, '_> {
    pub fn node(&mut self) -> Node {
        self.take_word("distinct");
        let kind = match self.next() {
            Token::Name(_, kind) => kind.into(),
            _ => String::new(),
        };
        let named = |tokens: &[Token]| match tokens {
            [Token::Word(name), Token::Mark(':'), value @ ..] => (name.to_string(), field(value)),
            _ => (String::new(), field(tokens)),
        };
        Node { kind, fields: self.group().into_iter().map(named).collect() }
    }
}
