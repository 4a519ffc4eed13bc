//! The tokens of Graphviz DOT.

use cellsim_files::{Result, Text, excerpt};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// A name or number without quotes, which may be a keyword.
    Word(String),
    Quoted(String),
    Symbol(&'static str),
    End,
}

impl Token {
    pub fn describe(&self) -> String {
        match self {
            Token::Word(word) | Token::Quoted(word) => format!("`{}`", excerpt(word)),
            Token::Symbol(symbol) => format!("`{symbol}`"),
            Token::End => "the end of the file".into(),
        }
    }
}

const SYMBOLS: [&str; 11] = ["->", "--", "{", "}", "[", "]", ";", ",", "=", ":", "+"];

pub(super) struct Tokens<'a> {
    text: &'a Text,
    rest: &'a str,
    line: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a Text) -> Tokens<'a> {
        Tokens { text, rest: &text.content, line: 1 }
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.line += taken.matches(['\n', '\r']).count() - taken.matches("\r\n").count();
        self.rest = rest;
        taken
    }

    fn unclosed(&self, what: &str, closer: &str) -> cellsim_files::Error {
        self.text.error(self.line, format!("this {what} never ends; close it with {closer}"))
    }

    fn skip_blanks(&mut self) -> Result<()> {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            let length = if self.rest.starts_with("//") || self.rest.starts_with('#') {
                self.rest.find(['\n', '\r']).unwrap_or(self.rest.len())
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                comment.find("*/").ok_or_else(|| self.unclosed("comment", "*/"))? + 4
            } else {
                return Ok(());
            };
            self.take(length);
        }
    }

    /// As in Graphviz, a backslash escapes only a quote or a line end, and a pair stays a pair.
    fn quoted(&mut self) -> Result<Token> {
        let (mut value, mut chars) = (String::new(), self.rest.char_indices().skip(1).peekable());
        while let Some((at, c)) = chars.next() {
            match c {
                '"' => {
                    self.take(at + 1);
                    return Ok(Token::Quoted(value));
                }
                '\\' => match chars.next().map(|(_, escaped)| escaped) {
                    Some('"') => value.push('"'),
                    Some('\r') => _ = chars.next_if(|(_, next)| *next == '\n'),
                    Some('\n') | None => {}
                    Some(other) => value.extend(['\\', other]),
                },
                _ => value.push(c),
            }
        }
        Err(self.unclosed("string", "\""))
    }

    fn html(&mut self) -> Result<Token> {
        let mut depth = 0;
        let end = self.rest.find(|c| {
            depth += i64::from(c == '<') - i64::from(c == '>');
            depth == 0
        });
        let end = end.ok_or_else(|| self.unclosed("HTML string", ">"))?;
        Ok(Token::Quoted(self.take(end + 1)[1..end].into()))
    }

    /// A name, or a number with any sign and exponent.
    fn word(&mut self) -> Result<Token> {
        let bytes = self.rest.as_bytes();
        let is_number = matches!(bytes[0], b'0'..=b'9' | b'.' | b'-');
        let belongs = |&(at, c): &(usize, char)| {
            let signs_exponent = || {
                is_number
                    && bytes[at - 1].eq_ignore_ascii_case(&b'e')
                    && bytes.get(at + 1).is_some_and(u8::is_ascii_digit)
            };
            match c {
                '-' | '+' => at == 0 || signs_exponent(),
                '.' => is_number,
                _ => c == '_' || c.is_alphanumeric() || !c.is_ascii() && !c.is_whitespace(),
            }
        };
        let length = self.rest.char_indices().take_while(belongs).map(|(_, c)| c.len_utf8()).sum();
        let word = self.take(length);
        if word.is_empty() || word.starts_with('-') && word.parse::<f64>().is_err() {
            let stray = excerpt(&word.chars().chain(self.rest.chars()).take(1).collect::<String>());
            let message =
                format!("`{stray}` has no meaning here; put such a name in double quotes");
            return Err(self.text.error(self.line, message));
        }
        Ok(Token::Word(word.into()))
    }

    /// The next token and its line.
    pub fn next(&mut self) -> Result<(Token, usize)> {
        self.skip_blanks()?;
        let line = self.line;
        let symbol = SYMBOLS.into_iter().find(|symbol| self.rest.starts_with(symbol));
        let token = match (symbol, self.rest.chars().next()) {
            (Some(symbol), _) => {
                self.take(symbol.len());
                Token::Symbol(symbol)
            }
            (_, None) => Token::End,
            (_, Some('"')) => self.quoted()?,
            (_, Some('<')) => self.html()?,
            _ => self.word()?,
        };
        Ok((token, line))
    }
}
