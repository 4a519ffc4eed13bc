//! Reads a module, a statement at a time.

use super::lexer::{Token, text_of};
use super::metadata::NodeId;
use super::parser::{Names, Parsed, Parser};
use super::{Block, Function, Linkage, Module, Symbol, Variable};
use cellsim_files::{Error, Result};

/// Lines, but that a `switch` and an `asm goto` go on over several.
fn statements(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let from = if rest.starts_with("switch ") { rest.find("\n  ]")? + 1 } else { 0 };
        let mut end = rest[from..].find('\n').map_or(rest.len(), |length| from + length);
        if rest[end..].trim_start().starts_with("to label ") {
            end += 1 + rest[end + 1..].find('\n')?;
        }
        let statement;
        (statement, rest) = rest.split_at(end);
        Some(statement.trim_end()).filter(|statement| !statement.is_empty())
    })
}

/// Records of where optimised values are. There are many, and no use is made of them.
fn is_ignored(statement: &str) -> bool {
    let record = statement.strip_prefix("#dbg_").or(statement
        .split_once("void @llvm.dbg.")
        .map(|(_, rest)| rest)
        .filter(|_| !statement.starts_with('@')));
    statement.starts_with(';') || record.is_some_and(|kind| !kind.starts_with("declare"))
}

fn linkage(keywords: &[&str]) -> Linkage {
    let named = |keyword: &&str| match *keyword {
        "private" | "internal" => Some(Linkage::Internal),
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" => Some(Linkage::Weak),
        "common" => Some(Linkage::Common),
        "external" | "available_externally" => Some(Linkage::External),
        "extern_weak" => Some(Linkage::ExternalWeak),
        _ => None,
    };
    keywords.iter().find_map(named).unwrap_or_default()
}

impl Parser<'_, '_> {
    fn symbol(&self, name: &str, keywords: &[&str]) -> Symbol {
        let section = match self.find(Token::Word("section")) {
            Some(Token::Text(section)) => Some(text_of(section)),
            _ => None,
        };
        Symbol {
            name: text_of(name).into(),
            linkage: linkage(keywords),
            section,
            align: self.alignment().unwrap_or(1),
            description: self.attachment("dbg"),
        }
    }

    fn variable(&mut self, name: &str, module: &mut Module) -> Parsed<()> {
        let mut keywords = Vec::new();
        self.expect('=')?;
        self.attributes(&mut keywords)?;
        let ty = self.ty()?;
        if keywords.contains(&"alias") {
            self.expect(',')?;
            let ty = if matches!(self.peek(), Token::Word("bitcast" | "getelementptr")) {
                ty
            } else {
                self.ty()?
            };
            let value = self.value(&ty)?;
            module.aliases.push((self.symbol(name, &keywords), super::Operand { ty, value }));
            return Ok(());
        }
        let is_declaration =
            matches!(self.peek(), Token::Mark(',') | Token::End | Token::Name('#', _));
        let initial = if is_declaration { None } else { Some(self.value(&ty)?) };
        let (symbol, constant) = (self.symbol(name, &keywords), keywords.contains(&"constant"));
        module.variable_named.insert(symbol.name.clone(), module.variables.len());
        module.variables.push(Variable { symbol, ty, constant, initial });
        Ok(())
    }

    fn function(&mut self, defined: bool) -> Parsed<Function> {
        let mut keywords = Vec::new();
        while matches!(self.peek(), Token::Name('!', _)) {
            self.next();
        }
        let result = self.attributes(&mut keywords)?;
        self.ty()?;
        let Token::Name('@', name) = self.next() else { return Err("a function's name".into()) };
        self.expect('(')?;
        self.names.locals.clear();
        self.names.labels.clear();
        let parameters = self.list(')', |parser| match parser.take_word("...") {
            true => Ok(None),
            false => parser.argument().map(Some),
        })?;
        let variadic = parameters.contains(&None);
        if !defined {
            keywords.push("external");
        }
        Ok(Function {
            symbol: self.symbol(name, &keywords),
            result,
            parameters: parameters.into_iter().flatten().collect(),
            variadic,
            is_strict: self.has_attribute("strictfp"),
            calls_setjmp: false,
            blocks: Vec::new(),
            locals: 0,
        })
    }

    fn start_block(&mut self, function: &mut Function, name: &str) {
        let label = self.names.label(name);
        function.blocks.push(Block { name: name.into(), label, instructions: Vec::new() });
    }

    fn body(&mut self, function: &mut Function) -> Parsed<()> {
        if let (Token::Word(name) | Token::Text(name), Token::Mark(':')) =
            (self.peek(), self.peek_at(1))
        {
            self.start_block(function, name);
            return Ok(());
        }
        if function.blocks.is_empty() {
            // An entry without a name takes the number after those of the parameters.
            let numbered = self.names.locals.keys().filter(|name| name.parse::<u32>().is_ok());
            self.start_block(function, &numbered.count().to_string());
        }
        function.calls_setjmp |= self.has_attribute("returns_twice");
        let instruction = self.instruction()?;
        function.locals = self.names.locals.len();
        function.blocks.last_mut().ok_or("a label")?.instructions.extend(instruction);
        Ok(())
    }

    /// Returns whether the statement opens a function's body.
    fn top_level(&mut self, module: &mut Module) -> Parsed<bool> {
        match self.next() {
            Token::Word(word @ ("define" | "declare")) => {
                module.functions.push(self.function(word == "define")?);
                return Ok(word == "define");
            }
            Token::Word("source_filename") if self.take('=') => module.source = self.text()?,
            Token::Word("module") if self.take_word("asm") => module.assembly.push(self.text()?),
            Token::Name('@', name) => self.variable(name, module)?,
            Token::Name('!', id) if self.take('=') => {
                if let Ok(id) = id.parse() {
                    module.metadata.nodes.insert(NodeId(id), self.node());
                }
            }
            _ => {}
        }
        Ok(false)
    }
}

/// Reads the text that `clang -S -emit-llvm` writes.
pub fn parse(text: &str) -> Result<Module> {
    let (mut module, mut names, mut in_body) = (Module::default(), Names::default(), false);
    let definitions =
        text.lines().filter_map(|line| line.strip_prefix('%')?.split_once(" = type "));
    names.unread_types = definitions.map(|(name, ty)| (name.trim_matches('"'), ty)).collect();
    let groups = text.lines().filter_map(|line| line.strip_prefix("attributes #"));
    names.attribute_groups = groups.filter_map(|group| group.split_once(" = ")).collect();
    for statement in statements(text).filter(|statement| !is_ignored(statement)) {
        let mut parser = Parser::new(statement, &mut names);
        let read = match module.functions.last_mut() {
            _ if statement == "}" => Ok(false),
            Some(function) if in_body => parser.body(function).map(|()| true),
            _ => parser.top_level(&mut module),
        };
        in_body = read.map_err(|expected| {
            let shown: String = statement.chars().take(200).collect();
            Error::input(format!(
                "{}: expected {expected} in Clang's output `{shown}`; use the Clang that `cellsim setup` installs",
                module.source
            ))
        })?;
    }
    module.addressed_blocks.extend(names.addressed_blocks);
    Ok(module)
}
