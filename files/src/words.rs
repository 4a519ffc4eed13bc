//! Users' text that must stay text.

use std::borrow::Cow;

/// Text as one word of a POSIX shell, which the shell will not interpret.
#[doc(hidden)]
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=%:,+".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', "'\\''")) }
}

/// A CSV field that a spreadsheet will not take for a formula.
#[doc(hidden)]
pub fn spreadsheet_text(field: &str) -> Cow<'_, str> {
    let risky =
        field.starts_with(['=', '+', '-', '@', '\t', '\r']) && field.parse::<f64>().is_err();
    if risky { format!("'{field}").into() } else { field.into() }
}

/// A user's text, cut short and without control characters, for quoting in a message.
pub fn excerpt(text: &str) -> String {
    const MOST: usize = 40;
    let visible = |c: char| if c.is_control() { '\u{fffd}' } else { c };
    let start: String = text.chars().take(MOST).map(visible).collect();
    if text.chars().nth(MOST).is_some() { start + "…" } else { start }
}

/// Text in which each accent is one character with its letter. macOS often saves them apart.
#[doc(hidden)]
pub fn composed(text: &str) -> Cow<'_, str> {
    use unicode_normalization::{UnicodeNormalization, is_nfc};
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

/// Whether a line of these words is a title, and not data with a slip in it. It is if most of them
/// do not look like data; where half do, the first decides.
#[doc(hidden)]
pub fn is_title<'w>(words: impl Iterator<Item = &'w str>, is_data: impl Fn(&str) -> bool) -> bool {
    let mut votes = words.map(|word| if is_data(word) { -2 } else { 2 }).peekable();
    votes.peek().map_or(0, |first| first / 2) + votes.sum::<i64>() > 0
}
