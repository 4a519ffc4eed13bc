//! Graphviz DOT, with costs in `Weight` (Auckland) or `size` (daggen).

use super::dot_tokens::{Token, Tokens};
use super::{Draft, DraftEdge, EdgeRates, check_size, weight};
use cellsim_files::{Error, Result, Text, excerpt};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

const MAX_NESTING: usize = 100;
const KEYWORDS: [&str; 6] = ["strict", "graph", "digraph", "subgraph", "node", "edge"];

/// An attribute's text and line.
type Written = Option<(Rc<str>, usize)>;

/// The attributes that give a cost. `Weight` comes first, as lower-case `weight` also steers layout.
#[derive(Clone, Default)]
struct Costs {
    weight: Written,
    any_case_weight: Written,
    size: Written,
}

fn filled(written: &Written) -> Option<&(Rc<str>, usize)> {
    written.as_ref().filter(|(value, _)| !value.is_empty())
}

impl Costs {
    fn weight(&self) -> Option<&(Rc<str>, usize)> {
        filled(&self.weight).or(filled(&self.any_case_weight))
    }

    fn is_given(&self) -> bool {
        self.weight().or(filled(&self.size)).is_some()
    }

    fn update(&mut self, newer: &Costs) {
        let pick = |newer: &Written, older: &mut Written| newer.clone().or(older.take());
        self.weight = pick(&newer.weight, &mut self.weight);
        self.any_case_weight = pick(&newer.any_case_weight, &mut self.any_case_weight);
        self.size = pick(&newer.size, &mut self.size);
    }
}

/// The graph or a subgraph. A named one can be opened again.
#[derive(Default)]
struct Scope {
    node_defaults: Costs,
    edge_defaults: Costs,
    /// The defaults for nodes and for edges that it set itself. The rest follow its parent's.
    own_defaults: [Costs; 2],
    members: BTreeSet<usize>,
    /// A name means one subgraph only within one parent.
    subgraphs: FxHashMap<String, Scope>,
}

struct Parser<'a> {
    text: &'a Text,
    tokens: Tokens<'a>,
    token: Token,
    line: usize,
    strict: bool,
    /// `->`, or `--` in an undirected graph.
    arrow: &'static str,
    notes: Vec<String>,
    depth: usize,
    /// Each node's name, attributes and first line.
    nodes: Vec<(String, Costs, usize)>,
    node_index: FxHashMap<String, usize>,
    edges: Vec<((usize, usize), Costs, usize)>,
    strict_edges: FxHashMap<(usize, usize), usize>,
    named_subgraphs: usize,
}

impl Parser<'_> {
    fn advance(&mut self) -> Result<Token> {
        let (next, line) = self.tokens.next()?;
        self.line = line;
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn expected(&self, what: &str) -> Error {
        let found = self.token.describe();
        self.text.error(self.line, format!("found {found} where DOT needs {what}"))
    }

    fn is_at(&self, wanted: &str) -> bool {
        match &self.token {
            Token::Symbol(symbol) => *symbol == wanted,
            Token::Word(word) => word.eq_ignore_ascii_case(wanted),
            _ => false,
        }
    }

    /// Passes over a symbol or keyword, if it comes next.
    fn accept(&mut self, wanted: &str) -> Result<bool> {
        let found = self.is_at(wanted);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn require(&mut self, symbol: &str) -> Result<()> {
        if self.accept(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn name(&mut self, what: &str) -> Result<String> {
        if KEYWORDS.iter().any(|keyword| self.is_at(keyword)) {
            return Err(self.expected(&format!("{what}; put a keyword in quotes to use it so")));
        }
        self.value(what)
    }

    /// A name that may be a keyword.
    fn value(&mut self, what: &str) -> Result<String> {
        let (Token::Word(name) | Token::Quoted(name)) = &self.token else {
            return Err(self.expected(what));
        };
        let mut name = name.clone();
        self.advance()?;
        while self.accept("+")? {
            let Token::Quoted(more) = &self.token else {
                return Err(self.expected("a quoted string after `+`"));
            };
            name += more;
            self.advance()?;
        }
        Ok(name)
    }

    fn attributes(&mut self) -> Result<Costs> {
        let mut costs = Costs::default();
        while self.accept("[")? {
            while !self.accept("]")? {
                let key = self.name("an attribute such as Weight=5, or `]`")?;
                // Early versions of DOT let a name stand alone, for `true`.
                let has_value = self.accept("=")?;
                let line = self.line;
                let value =
                    if has_value { self.value("the attribute's value")? } else { "true".into() };
                let is_drawing_size = value.contains([',', '!']);
                let written = Some((value.into(), line));
                match key.to_lowercase().as_str() {
                    _ if key == "Weight" => costs.weight = written,
                    "weight" => costs.any_case_weight = written,
                    "size" if !is_drawing_size => costs.size = written,
                    _ => {}
                }
                _ = self.accept(",")? || self.accept(";")?;
            }
        }
        Ok(costs)
    }

    /// The attributes after `graph`, `node` or `edge`. The grammar lets them have a name, which means nothing.
    fn defaults(&mut self) -> Result<Costs> {
        if !self.is_at("[") {
            self.name("`[`")?;
            self.require("=")?;
        }
        self.attributes()
    }

    fn graph(&mut self) -> Result<()> {
        self.advance()?;
        self.strict = self.accept("strict")?;
        if self.is_at("graph") {
            let note = "this graph is undirected, so `a -- b` is read as `a -> b`";
            self.notes.push(self.text.error(self.line, note).message);
            self.arrow = "--";
        }
        if !self.accept("digraph")? && !self.accept("graph")? {
            return Err(self.expected("`digraph`; give a task graph in DOT, STG or DAX"));
        }
        if !self.is_at("{") {
            self.name("the graph's name or `{`")?;
        }
        self.body(&mut Scope::default())?;
        self.accept(";")?;
        if ["strict", "graph", "digraph"].iter().any(|start| self.is_at(start)) {
            let note = "another graph starts here, and only the first is read";
            self.notes.push(self.text.error(self.line, note).message);
        } else if self.token != Token::End {
            return Err(self.expected("the end of the file"));
        }
        Ok(())
    }

    fn body(&mut self, scope: &mut Scope) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("subgraphs nest more than {MAX_NESTING} deep; flatten them");
            return Err(self.text.error(self.line, message));
        }
        self.require("{")?;
        while !self.accept("}")? {
            if self.accept("node")? {
                let costs = self.defaults()?;
                scope.node_defaults.update(&costs);
                scope.own_defaults[0].update(&costs);
            } else if self.accept("edge")? {
                let costs = self.defaults()?;
                scope.edge_defaults.update(&costs);
                scope.own_defaults[1].update(&costs);
            } else if self.accept("graph")? {
                self.defaults()?;
            } else if !self.accept(";")? {
                self.statement(scope)?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn subgraph(&mut self, outer: &mut Scope) -> Result<Vec<usize>> {
        let is_named = self.accept("subgraph")? && !self.is_at("{");
        let name = is_named.then(|| self.name("the subgraph's name or `{`")).transpose()?;
        let earlier = name.as_ref().and_then(|name| outer.subgraphs.remove(name));
        self.named_subgraphs += usize::from(is_named && earlier.is_none());
        let mut scope = earlier.unwrap_or_default();
        (scope.node_defaults, scope.edge_defaults) =
            (outer.node_defaults.clone(), outer.edge_defaults.clone());
        scope.node_defaults.update(&scope.own_defaults[0]);
        scope.edge_defaults.update(&scope.own_defaults[1]);
        if self.is_at("{") || !is_named {
            self.body(&mut scope)?;
        }
        let members: Vec<usize> = scope.members.iter().copied().collect();
        outer.members.extend(&members);
        outer.subgraphs.extend(name.map(|name| (name, scope)));
        check_size(self.text, self.line, self.named_subgraphs, 0)?;
        Ok(members)
    }

    fn is_at_subgraph(&self) -> bool {
        self.is_at("{") || self.is_at("subgraph")
    }

    /// A subgraph or a list of nodes. It is empty for `key = value`, which is about the graph.
    fn operand(&mut self, scope: &mut Scope, begins_statement: bool) -> Result<Vec<usize>> {
        if self.is_at_subgraph() {
            return self.subgraph(scope);
        }
        let mut nodes = Vec::new();
        while nodes.is_empty() || self.accept(",")? {
            let line = self.line;
            let name = self.name(if begins_statement { "a statement or `}`" } else { "a task" })?;
            if begins_statement && self.accept("=")? {
                return self.value("the attribute's value").map(|_| nodes);
            }
            while self.accept(":")? {
                self.name("a port")?;
            }
            let node = *self.node_index.entry(name.clone()).or_insert(self.nodes.len());
            if node == self.nodes.len() {
                self.nodes.push((name, scope.node_defaults.clone(), line));
                check_size(self.text, line, self.nodes.len(), 0)?;
            }
            scope.members.insert(node);
            nodes.push(node);
            check_size(self.text, line, nodes.len(), 0)?;
        }
        Ok(nodes)
    }

    fn statement(&mut self, scope: &mut Scope) -> Result<()> {
        let is_subgraph = self.is_at_subgraph();
        let mut chain = vec![(self.operand(scope, true)?, self.line)];
        while self.is_at(self.arrow) {
            let line = self.line;
            self.advance()?;
            chain.push((self.operand(scope, false)?, line));
            check_size(self.text, line, 0, chain.len() - 1)?;
        }
        if self.is_at("--") || self.is_at("->") {
            return Err(self.expected(&format!("`{}`, the edge of this kind of graph", self.arrow)));
        }
        let own = self.attributes()?;
        if chain.len() == 1 && !is_subgraph {
            chain[0].0.iter().for_each(|&node| self.nodes[node].1.update(&own));
        }
        for [(tails, _), (heads, line)] in chain.array_windows() {
            check_size(self.text, *line, 0, self.edges.len() + tails.len() * heads.len())?;
            for ends in tails.iter().flat_map(|&from| heads.iter().map(move |&to| (from, to))) {
                let mut index = self.edges.len();
                if self.strict {
                    let key = if self.arrow == "--" { ends.min((ends.1, ends.0)) } else { ends };
                    index = *self.strict_edges.entry(key).or_insert(index);
                }
                if index == self.edges.len() {
                    self.edges.push((ends, scope.edge_defaults.clone(), *line));
                }
                self.edges[index].1.update(&own);
            }
        }
        Ok(())
    }

    /// The cost that the attributes give, if any. Only a `size` is divided by `bandwidth`.
    fn cost(
        &self,
        costs: &Costs,
        bandwidth: f64,
        what: &dyn Fn() -> String,
    ) -> Result<Option<f64>> {
        let given = costs.weight().zip(Some(1.0)).or(filled(&costs.size).zip(Some(bandwidth)));
        let parse = |((value, line), rate): (&(Rc<str>, usize), f64)| {
            let value = weight(value, || format!("the weight of {}", what()));
            Ok(value.map_err(|message| self.text.error(*line, message))? / rate)
        };
        given.map(parse).transpose()
    }

    /// Where some tasks have a weight, one without is more likely forgotten than meant to cost 1.
    fn draft(mut self, rates: EdgeRates) -> Result<Draft> {
        let mut draft = Draft { notes: std::mem::take(&mut self.notes), ..Draft::default() };
        let mut note = |what: String| draft.notes.push(format!("{}: {what}", self.text.name));
        let has_weights = self.nodes.iter().any(|(_, costs, _)| costs.is_given());
        if !has_weights {
            note("no task has a weight, so each costs 1; add [Weight=…] for other costs".into());
        }
        let bare_edges = self.edges.iter().filter(|(_, costs, _)| !costs.is_given()).count();
        let takes_unit =
            rates.default_cost.is_none() && (!has_weights || bare_edges == self.edges.len());
        if takes_unit && bare_edges > 0 {
            note(format!(
                "{bare_edges} edge(s) have no weight, so each costs 1; --edge-cost gives another cost"
            ));
        }
        let is_in_bytes =
            |(_, costs, _): &&(_, Costs, _)| costs.weight().is_none() && costs.is_given();
        let in_time = self.edges.len() - self.edges.iter().filter(is_in_bytes).count();
        if rates.bandwidth.is_some() && in_time > 0 {
            note(format!(
                "--bandwidth changes nothing for {in_time} edge(s), since it divides only a `size`, and no `Weight`"
            ));
        }

        for (name, costs, line) in &self.nodes {
            let what = || format!("task `{}`", excerpt(name));
            let cost = self.cost(costs, 1.0, &what)?.or((!has_weights).then_some(1.0));
            draft.costs.push(cost.ok_or_else(|| {
                self.text.error(*line, format!("{} has no weight; add [Weight=…] to it", what()))
            })?);
            draft.names.push(name.clone());
        }
        for &((from, to), ref costs, line) in &self.edges {
            let name = |node: usize| excerpt(&draft.names[node]);
            let what = || format!("edge `{} -> {}`", name(from), name(to));
            let given = self.cost(costs, rates.bandwidth.unwrap_or(1.0), &what)?;
            let cost =
                given.or(rates.default_cost).or(takes_unit.then_some(1.0)).ok_or_else(|| {
                    let remedy = "add [Weight=…] to it, or give --edge-cost";
                    self.text.error(line, format!("{} has no weight; {remedy}", what()))
                })?;
            draft.edges.push(DraftEdge { from, to, cost, line });
        }
        Ok(draft)
    }
}

pub(super) fn read(text: &Text, rates: EdgeRates) -> Result<Draft> {
    let mut parser = Parser {
        text,
        tokens: Tokens::new(text),
        token: Token::End,
        line: 1,
        strict: false,
        arrow: "->",
        notes: Vec::new(),
        depth: 0,
        nodes: Vec::new(),
        node_index: FxHashMap::default(),
        edges: Vec::new(),
        strict_edges: FxHashMap::default(),
        named_subgraphs: 0,
    };
    parser.graph()?;
    parser.draft(rates)
}
