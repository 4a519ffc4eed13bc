//! Reads the types, values and attributes in one statement.

use super::lexer::{Token, text_of, tokens, unescape};
use super::metadata::NodeId;
use super::{Argument, Attributes, Label, Local, Operand, Sign, Type, Value};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Fails with what was expected.
pub type Parsed<T> = Result<T, String>;

/// Deeper than any type or constant that C can reasonably make, and well within the host's stack.
const DEEPEST: u32 = 200;

/// The names that outlive a statement.
#[derive(Default)]
pub struct Names<'a> {
    /// A type may be used before its definition.
    pub unread_types: FxHashMap<&'a str, &'a str>,
    /// The text of each numbered group of attributes.
    pub attribute_groups: FxHashMap<&'a str, &'a str>,
    types: FxHashMap<&'a str, Type>,
    pub locals: FxHashMap<&'a str, Local>,
    pub labels: FxHashMap<Rc<str>, Label>,
    pub addressed_blocks: Vec<(Rc<str>, Rc<str>)>,
}

impl Names<'_> {
    pub fn label(&mut self, name: &str) -> Label {
        let next = Label(self.labels.len() as u32);
        *self.labels.entry(name.into()).or_insert(next)
    }
}

pub struct Parser<'a, 'n> {
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: u32,
    pub names: &'n mut Names<'a>,
}

fn is_type(word: &str) -> bool {
    const OTHERS: &str =
        "void ptr float double half bfloat fp128 ppc_fp128 x86_fp80 label metadata token opaque";
    word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok())
        || OTHERS.split(' ').any(|other| other == word)
}

fn is_attribute(word: &str) -> bool {
    const VALUES: &str = "true false null undef poison zeroinitializer none c splat blockaddress asm to \
        getelementptr bitcast ptrtoint ptrtoaddr inttoptr trunc zext sext add sub mul udiv sdiv urem srem \
        shl lshr ashr and or xor icmp select sitofp uitofp fadd fsub fmul fdiv fcmp";
    word.starts_with(|first: char| first.is_ascii_alphabetic())
        && !is_type(word)
        && !VALUES.split(' ').any(|value| value == word)
}

fn limbs(digits: &str, bits: u32) -> Value {
    let mut halves = vec![0u64; bits.div_ceil(128) as usize * 2];
    let mut scale_and_add = |factor: u128, mut carry: u128, invert: bool| {
        for half in &mut halves {
            carry += u128::from(if invert { !*half } else { *half }) * factor;
            (*half, carry) = (carry as u64, carry >> 64);
        }
    };
    for digit in digits.chars().filter_map(|digit| digit.to_digit(10)) {
        scale_and_add(10, digit.into(), false);
    }
    if digits.starts_with('-') {
        scale_and_add(1, 1, true);
    }
    Value::Limbs(
        halves.chunks(2).map(|pair| u128::from(pair[1]) << 64 | u128::from(pair[0])).collect(),
    )
}

fn number(word: &str, ty: &Type) -> Option<Value> {
    let real = || match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => word.parse().ok(),
    };
    Some(match ty {
        Type::Integer(bits @ 129..) => limbs(word, *bits),
        Type::Double => Value::Number(real()?.to_bits().into()),
        // A NaN keeps its bits: on the SPU they are a large number.
        Type::Float if real()?.is_nan() => {
            let bits = real()?.to_bits();
            Value::Number((bits >> 32 & 1 << 31 | 0xff << 23 | bits >> 29 & 0x7f_ffff).into())
        }
        Type::Float => Value::Number((real()? as f32).to_bits().into()),
        Type::Other(_) => Value::Undefined,
        _ => Value::Number(word.parse().ok()?),
    })
}

impl<'a, 'n> Parser<'a, 'n> {
    pub fn new(statement: &'a str, names: &'n mut Names<'a>) -> Parser<'a, 'n> {
        Parser { tokens: tokens(statement), at: 0, depth: 0, names }
    }

    pub fn peek_at(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.at + ahead).copied().unwrap_or(Token::End)
    }

    pub fn peek(&self) -> Token<'a> {
        self.peek_at(0)
    }

    pub fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += 1;
        token
    }

    fn take_token(&mut self, token: Token) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    pub fn take(&mut self, mark: char) -> bool {
        self.take_token(Token::Mark(mark))
    }

    pub fn take_word(&mut self, word: &str) -> bool {
        self.take_token(Token::Word(word))
    }

    pub fn expect(&mut self, mark: char) -> Parsed<()> {
        if self.take(mark) { Ok(()) } else { Err(format!("`{mark}`")) }
    }

    pub fn count(&mut self) -> Parsed<u32> {
        match self.next() {
            Token::Word(digits) => digits.parse::<u64>().ok(),
            _ => None,
        }
        .map(|count| count.try_into().unwrap_or(u32::MAX))
        .ok_or("a count".into())
    }

    pub fn text(&mut self) -> Parsed<String> {
        match self.next() {
            Token::Text(text) => Ok(text_of(text)),
            _ => Err("a string".into()),
        }
    }

    pub fn local(&mut self, name: &'a str) -> Local {
        let next = Local(self.names.locals.len() as u32);
        *self.names.locals.entry(name).or_insert(next)
    }

    pub fn label(&mut self) -> Parsed<Label> {
        self.take_word("label");
        match self.next() {
            Token::Name('%', name) => Ok(self.names.label(name)),
            _ => Err("a label".into()),
        }
    }

    /// The token after `key`, anywhere in the rest of the statement.
    pub fn find(&self, key: Token) -> Option<Token<'a>> {
        let rest = self.tokens.get(self.at..)?;
        rest.windows(2).find(|pair| pair[0] == key).map(|pair| pair[1])
    }

    pub fn attachment(&self, kind: &str) -> Option<NodeId> {
        match self.find(Token::Name('!', kind))? {
            Token::Name('!', id) => id.parse().ok().map(NodeId),
            _ => None,
        }
    }

    /// Whether a group of attributes that the rest of the statement names has this one.
    pub fn has_attribute(&self, attribute: &str) -> bool {
        let mut groups = self.tokens.iter().skip(self.at).filter_map(|token| match token {
            Token::Name('#', number) => self.names.attribute_groups.get(number),
            _ => None,
        });
        groups.any(|group| group.split(' ').any(|own| own == attribute))
    }

    pub fn alignment(&self) -> Option<u32> {
        match self.find(Token::Word("align"))? {
            Token::Word(bytes) => bytes.parse().ok(),
            _ => None,
        }
    }

    /// Passes over a bracket, and gives the tokens between its commas.
    pub fn group(&mut self) -> Vec<&[Token<'a>]> {
        let (mut depth, mut start, mut parts) = (0, self.at + 1, Vec::new());
        loop {
            let token = self.next();
            match token {
                Token::Mark('(' | '{' | '[' | '<') => depth += 1,
                Token::Mark(')' | '}' | ']' | '>') => depth -= 1,
                Token::End => break,
                _ => {}
            }
            if (depth == 0 || depth == 1 && token == Token::Mark(',')) && start < self.at - 1 {
                parts.push(std::mem::replace(&mut start, self.at)..self.at - 1);
            }
            if depth <= 0 {
                break;
            }
        }
        parts.into_iter().map(|part| &self.tokens[part]).collect()
    }

    /// Items with commas between them, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self)?);
            self.take(',');
        }
        Ok(items)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST {
            return Err(format!("at most {DEEPEST} levels of nesting"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn named_type(&mut self, name: &'a str) -> Parsed<Type> {
        if let Some(definition) = self.names.unread_types.remove(name) {
            let ty = Parser { depth: self.depth, ..Parser::new(definition, self.names) }.ty()?;
            self.names.types.insert(name, ty);
        }
        Ok(self.names.types.get(name).cloned().unwrap_or(Type::Other(name.into())))
    }

    fn plain_type(&mut self) -> Parsed<Type> {
        Ok(match self.next() {
            Token::Word("void") => Type::Void,
            Token::Word("ptr") => Type::WORD,
            Token::Word("float") => Type::Float,
            Token::Word("double") => Type::Double,
            Token::Word(word) if is_type(word) => {
                word[1..].parse().map_or(Type::Other(word.into()), Type::Integer)
            }
            Token::Name('%', _) if matches!(self.peek(), Token::Mark('*')) => Type::Void,
            Token::Name('%', name) => self.named_type(name)?,
            Token::Mark('{') => Type::structure(self.list('}', Self::ty)?, false),
            Token::Mark('<') if self.take('{') => {
                let fields = self.list('}', Self::ty)?;
                self.expect('>')?;
                Type::structure(fields, true)
            }
            Token::Mark(open @ ('<' | '[')) => {
                let count = self.count()?;
                self.take_word("x");
                let element = Rc::new(self.ty()?);
                self.next();
                if open == '<' { Type::Vector(count, element) } else { Type::Array(count, element) }
            }
            _ => return Err("a type".into()),
        })
    }

    /// A function's type reads as that of its result.
    pub fn ty(&mut self) -> Parsed<Type> {
        let mut ty = self.nested(Self::plain_type)?;
        loop {
            match self.peek() {
                Token::Mark('*') => (self.at, ty) = (self.at + 1, Type::WORD),
                Token::Mark('(') => _ = self.group(),
                _ => return Ok(ty),
            }
        }
    }

    fn plain_value(&mut self, ty: &Type) -> Parsed<Value> {
        Ok(match self.next() {
            Token::Name('%', name) => Value::Local(self.local(name)),
            Token::Name('@', name) => Value::Global(text_of(name).into()),
            Token::Name('!', id) => {
                if matches!(self.peek(), Token::Mark('(' | '{')) {
                    self.group();
                }
                Value::Metadata(id.parse().ok().map(NodeId))
            }
            Token::Text(text) => Value::Bytes(unescape(text)),
            Token::Word("true") => Value::Number(1),
            Token::Word("false" | "null" | "zeroinitializer" | "none") => Value::Zero,
            Token::Word("undef" | "poison") => Value::Undefined,
            Token::Word("c") => match self.next() {
                Token::Text(text) => Value::Bytes(unescape(text)),
                _ => return Err("a string".into()),
            },
            Token::Word("splat") => {
                self.expect('(')?;
                let lane = self.operand()?;
                self.expect(')')?;
                Value::Aggregate(ty.members().map(|_| lane.clone()).collect())
            }
            Token::Word("blockaddress") => match self.group()[..] {
                [[Token::Name(_, function)], [Token::Name(_, block)]] => {
                    let (function, block) = (Rc::from(text_of(function)), Rc::from(*block));
                    self.names.addressed_blocks.push((Rc::clone(&function), Rc::clone(&block)));
                    Value::BlockAddress { function, block }
                }
                _ => return Err("a function and a label".into()),
            },
            Token::Word(word) if word.starts_with(|first: char| first.is_ascii_alphabetic()) => {
                Value::Expression(Box::new(self.expression(word)?))
            }
            Token::Word(word) => number(word, ty).ok_or("a number")?,
            Token::Mark('<') if matches!(ty, Type::Structure(_)) => {
                let fields = self.value(ty)?;
                self.expect('>')?;
                fields
            }
            Token::Mark('<') => Value::Aggregate(self.list('>', Self::operand)?),
            Token::Mark('[') => Value::Aggregate(self.list(']', Self::operand)?),
            Token::Mark('{') => Value::Aggregate(self.list('}', Self::operand)?),
            _ => return Err("a value".into()),
        })
    }

    pub fn value(&mut self, ty: &Type) -> Parsed<Value> {
        self.nested(|parser| parser.plain_value(ty))
    }

    pub fn operand(&mut self) -> Parsed<Operand> {
        Ok(self.argument()?.operand)
    }

    pub fn argument(&mut self) -> Parsed<Argument> {
        let (mut ty, mut attributes) = (Type::Void, Attributes::default());
        // Older versions wrap the operands of debugging calls as `metadata i32* %x`.
        self.take_word("inrange");
        self.take_word("metadata");
        if !matches!(self.peek(), Token::Name('!', _) | Token::Text(_) | Token::Mark(',' | ')')) {
            ty = self.ty()?;
            attributes = self.attributes(&mut Vec::new())?;
        }
        let value = match self.peek() {
            // A declaration's parameters have no names.
            Token::Mark(',' | ')') => Value::Undefined,
            _ => self.value(&ty)?,
        };
        Ok(Argument { operand: Operand { ty, value }, attributes })
    }

    /// Reads up to the next type or value. Keywords that are not attributes go to `keywords`.
    pub fn attributes(&mut self, keywords: &mut Vec<&'a str>) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        while let Token::Word(word) = self.peek()
            && is_attribute(word)
        {
            self.next();
            match word {
                "signext" => attributes.extension = Some(Sign::Signed),
                "zeroext" => attributes.extension = Some(Sign::Unsigned),
                "noalias" => attributes.restrict = true,
                "align" => attributes.align = Some(self.count()?),
                "byval" | "sret" => {
                    self.expect('(')?;
                    let ty = Some(self.ty()?);
                    self.expect(')')?;
                    *if word == "byval" {
                        &mut attributes.by_value
                    } else {
                        &mut attributes.returned
                    } = ty;
                }
                _ => {
                    keywords.push(word);
                    let takes_arguments =
                        !matches!(word, "inbounds" | "nuw" | "nsw" | "nusw" | "exact");
                    if takes_arguments && self.peek() == Token::Mark('(') {
                        self.group();
                    }
                }
            }
        }
        Ok(attributes)
    }
}
