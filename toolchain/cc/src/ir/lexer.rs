//! Splits one statement of IR into tokens.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword, a type or a number.
    Word(&'a str),
    /// A name after `%`, `@`, `!`, `#` or `$`, with its escapes still in it.
    Name(char, &'a str),
    Text(&'a str),
    Mark(char),
    End,
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-' | '+' | '$')
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_word(character)).unwrap_or(text.len()))
}

fn quoted(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('"')?.split_once('"')
}

pub fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_start();
        let Some(first) = rest.chars().next() else { return tokens };
        let after = &rest[first.len_utf8()..];
        let token;
        (token, rest) = match (first, quoted(rest), quoted(after)) {
            (';', ..) => {
                rest = after.split_once('\n').map_or("", |(_, next)| next);
                continue;
            }
            (_, Some((text, rest)), _) | ('!', _, Some((text, rest))) => (Token::Text(text), rest),
            ('%' | '@' | '$', _, Some((name, rest))) => (Token::Name(first, name), rest),
            ('%' | '@' | '!' | '#' | '$', ..) => (Token::Name(first, word(after).0), word(after).1),
            _ if is_word(first) => (Token::Word(word(rest).0), word(rest).1),
            _ => (Token::Mark(first), after),
        };
        tokens.push(token);
    }
}

/// The bytes that a quoted text stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text);
    while let Some((plain, after)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let code = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        rest = after.get(if code.is_some() { 2 } else { 1 }..).unwrap_or("");
    }
    bytes.extend(rest.bytes());
    bytes
}

pub fn text_of(escaped: &str) -> String {
    String::from_utf8_lossy(&unescape(escaped)).into()
}
