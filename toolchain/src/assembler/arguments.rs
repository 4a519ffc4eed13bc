//! How GNU as cuts a macro's arguments apart, and puts them into its body.

use super::parser::{is_name_character, split_character, split_word};
use super::source::quoted_length;

/// Operands without the spaces that GNU as drops: all but one between two words or strings. So
/// `64 -16` is one argument, and `64 16` is two. Character constants become their numbers.
pub(super) fn squeezed(mut text: &str) -> String {
    let (mut kept, mut is_spaced) = (String::new(), false);
    while let Some(next) = text.chars().next() {
        if next.is_whitespace() {
            (text, is_spaced) = (text.trim_start(), true);
            continue;
        }
        let ends_word = kept.ends_with(|last| is_name_character(last) || last == '"');
        if std::mem::take(&mut is_spaced)
            && ends_word
            && (is_name_character(next) || "\"'\\".contains(next))
        {
            kept.push(' ');
        }
        if let Some((value, rest)) = split_character(text) {
            kept += &value.to_string();
            text = rest;
        } else {
            let length = if next == '"' { quoted_length(text.as_bytes()) } else { next.len_utf8() };
            kept += &text[..length];
            text = &text[length..];
        }
    }
    kept
}

/// What follows the space or comma after an argument.
pub(super) fn after_separator(text: &str) -> &str {
    let text = text.trim_start();
    text.strip_prefix(',').unwrap_or(text).trim_start()
}

/// The inside of the quotes or angle brackets that `text` starts with, and the rest.
fn split_enclosed(text: &str, is_alternate: bool) -> (String, &str) {
    let (mut characters, mut inside, mut nesting) = (text.chars(), String::new(), 0);
    let is_string = characters.next() == Some('"');
    while let Some(next) = characters.next() {
        match next {
            '!' if is_alternate => inside.extend(characters.next()),
            '\\' if is_string => inside.extend([next].into_iter().chain(characters.next())),
            '"' if is_string && characters.as_str().starts_with('"') => {
                inside.extend(characters.next())
            }
            '"' if is_string => break,
            '>' if !is_string && nesting == 0 => break,
            _ => {
                nesting += i32::from(next == '<') - i32::from(next == '>');
                inside.push(next);
            }
        }
    }
    (inside, characters.as_str())
}

/// The argument that squeezed text starts with, and the rest.
pub(super) fn split_argument(text: &str, is_alternate: bool) -> (String, &str) {
    if text.starts_with('"') || is_alternate && text.starts_with('<') {
        let (inside, rest) = split_enclosed(text, is_alternate);
        let keeps_quotes = is_alternate && text.starts_with('"');
        return (if keeps_quotes { format!("\"{inside}\"") } else { inside }, rest);
    }
    let (mut at, mut brackets) = (0, 0u32);
    while let Some(byte) = text.as_bytes().get(at) {
        match byte {
            b',' => break,
            b' ' if brackets == 0 => break,
            b'<' if is_alternate && !text.starts_with('%') => break,
            b'(' | b'[' => brackets += 1,
            b')' | b']' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        at += if *byte == b'"' { quoted_length(&text.as_bytes()[at..]) } else { 1 };
    }
    (text[..at].into(), &text[at..])
}

/// The values that go into a body.
pub(super) struct Substitution<'v> {
    pub values: Vec<(&'v str, String)>,
    /// The value of `\@`.
    pub count: String,
    /// After `.altmacro`, a name needs no backslash.
    pub is_alternate: bool,
}

impl Substitution<'_> {
    /// The value of the name that `text` starts with, and what follows it and its `ender`.
    fn value<'t>(&self, text: &'t str, ender: char) -> Option<(&str, &'t str)> {
        let (word, mut rest) = split_word(text);
        let (_, value) = self.values.iter().find(|(name, _)| *name == word)?;
        if self.is_alternate && ender != '&' {
            rest = rest.strip_prefix('&').unwrap_or(rest);
        }
        Some((value, rest.strip_prefix(ender).unwrap_or(rest)))
    }

    /// What the start of `text` becomes, and the rest of it.
    pub fn step<'t>(&'t self, text: &'t str, is_in_string: bool) -> (&'t str, &'t str) {
        let first = text.ceil_char_boundary(1);
        let replaced = match text.split_at(first) {
            ("\\", rest) if let Some(rest) = rest.strip_prefix('(') => rest.split_once(')'),
            ("\\", rest) if let Some(rest) = rest.strip_prefix('@') => Some((&*self.count, rest)),
            ("\\", rest) if rest.starts_with(['&', '"']) => Some(text.split_at(2)),
            ("\\", rest) => self.value(rest, '\''),
            ("&", rest) => self.value(rest, '&'),
            ("'", _) if !is_in_string => {
                split_character(text).map(|(_, rest)| text.split_at(text.len() - rest.len()))
            }
            _ if self.is_alternate => self.value(text, '\''),
            _ => None,
        };
        replaced.unwrap_or_else(|| text.split_at(split_word(text).0.len().max(first)))
    }
}
