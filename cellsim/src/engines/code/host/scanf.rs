//! `scanf` over bytes.

use super::printf::{integer_bytes, is_real};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Single};

/// The digits of a hexadecimal float that are worked out.
const MAX_HEX_FLOAT_BYTES: usize = 256;

pub(super) struct Scanned {
    /// What to store through each pointer in turn.
    pub values: Vec<Vec<u8>>,
    /// The fields that were assigned, unless the input ended before the first.
    pub matched: Option<u32>,
    pub consumed: usize,
    /// Whether it looked past the last byte.
    pub met_end: bool,
}

/// Why scanning stopped early.
enum Failure {
    Ended,
    Mismatch,
}

struct Input<'i> {
    bytes: &'i [u8],
    at: usize,
    /// The field's width allows nothing from here on.
    limit: usize,
    met_end: bool,
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

impl<'i> Input<'i> {
    fn peek(&mut self) -> Option<u8> {
        self.met_end |= self.at < self.limit && self.at == self.bytes.len();
        self.bytes.get(self.at).copied().filter(|_| self.at < self.limit)
    }

    fn take_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        self.peek().filter(|byte| is_wanted(*byte)).inspect(|_| self.at += 1)
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'i [u8] {
        let start = self.at;
        while self.take_if(&is_wanted).is_some() {}
        &self.bytes[start..self.at]
    }

    /// Takes one of these characters, in either case.
    fn eat(&mut self, any: &[u8]) -> bool {
        self.take_if(|byte| any.contains(&byte.to_ascii_lowercase())).is_some()
    }

    fn is_negative(&mut self) -> bool {
        self.take_if(|byte| b"+-".contains(&byte)) == Some(b'-')
    }

    /// Whether a `0` is here, and whether an `x` follows it.
    fn prefix(&mut self, allows_hex: bool) -> (bool, bool) {
        let zero = self.eat(b"0");
        (zero, zero && allows_hex && self.eat(b"x"))
    }

    fn integer(&mut self, conversion: u8) -> Option<u64> {
        let is_negative = self.is_negative();
        let (zero, hex) = self.prefix(b"ixXp".contains(&conversion));
        let radix = match conversion {
            b'd' | b'u' => 10,
            b'i' if !zero => 10,
            b'o' | b'i' if !hex => 8,
            _ => 16,
        };
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix));
        let values = digits.iter().filter_map(|byte| char::from(*byte).to_digit(radix));
        let size = values.fold(0u64, |value, digit| {
            value.saturating_mul(radix.into()).saturating_add(digit.into())
        });
        let is_signed = matches!(conversion, b'd' | b'i');
        let size =
            if is_signed { size.min(i64::MAX as u64 + u64::from(is_negative)) } else { size };
        (zero || !digits.is_empty()).then_some(if is_negative { size.wrapping_neg() } else { size })
    }

    /// The text of a number without its sign, in the form that its parser takes.
    fn magnitude(&mut self) -> Option<String> {
        let start = self.at;
        for word in ["infinity", "nan"] {
            match word.bytes().take_while(|letter| self.eat(&[*letter])).count() {
                0 => {}
                3 | 8 => return Some(word.into()),
                _ => return None,
            }
        }
        let (zero, hex) = self.prefix(true);
        let is_digit = |byte: u8| char::from(byte).is_digit(if hex { 16 } else { 10 });
        let mut digits = self.take_while(is_digit).len() + usize::from(zero && !hex);
        if self.eat(b".") {
            digits += self.take_while(is_digit).len();
        }
        let (mantissa, marker) = (&self.bytes[start..self.at], if hex { b'p' } else { b'e' });
        let mut exponent = 0;
        if digits > 0 && self.eat(&[marker]) {
            exponent = self.integer(b'd').map_or(0, |own| (own as i64).clamp(-20_000, 20_000));
        }
        let text = format!(
            "{}{}{exponent}",
            String::from_utf8_lossy(mantissa).to_lowercase(),
            char::from(marker)
        );
        (digits > 0 && (!hex || text.len() <= MAX_HEX_FLOAT_BYTES)).then_some(text)
    }

    fn real(&mut self, is_double: bool) -> Option<Vec<u8>> {
        let is_negative = self.is_negative();
        let text = self.magnitude()?;
        let mut bytes: Vec<u8> = match (text.starts_with("0x"), is_double) {
            (true, true) => (text.parse::<Double>().ok()?.to_bits() as u64).to_be_bytes().into(),
            (true, false) => (text.parse::<Single>().ok()?.to_bits() as u32).to_be_bytes().into(),
            (false, true) => text.parse::<f64>().ok()?.to_be_bytes().into(),
            (false, false) => text.parse::<f32>().ok()?.to_be_bytes().into(),
        };
        bytes[0] |= u8::from(is_negative) << 7;
        Some(bytes)
    }
}

/// The bytes that `%[...]` takes, from the format after its `[`.
fn byte_set(format: &mut &[u8]) -> Option<[bool; 256]> {
    let is_inverted = format.strip_prefix(b"^").map(|rest| *format = rest).is_some();
    let length = 1 + format.iter().skip(1).position(|byte| *byte == b']')?;
    let (mut listed, mut set) = (&format.split_off(..=length)?[..length], [is_inverted; 256]);
    loop {
        let (first, last, rest) = match listed {
            [first, b'-', last, rest @ ..] if first <= last => (*first, *last, rest),
            [only, rest @ ..] => (*only, *only, rest),
            [] => return Some(set),
        };
        set[first.into()..=last.into()].fill(!is_inverted);
        listed = rest;
    }
}

fn split_while<'f>(format: &mut &'f [u8], is_wanted: impl Fn(&u8) -> bool) -> &'f str {
    let length = format.iter().take_while(|byte| is_wanted(byte)).count();
    format.split_off(..length).and_then(|own| str::from_utf8(own).ok()).unwrap_or_default()
}

/// Reads the field whose `%` and any `*` have been taken from `format`. Gives what it stores, and
/// whether that counts as matched.
fn field(format: &mut &[u8], input: &mut Input) -> Result<(Vec<u8>, bool), Failure> {
    let width = split_while(format, u8::is_ascii_digit).parse().ok().filter(|width| *width > 0);
    let sizes = split_while(format, |byte| b"hljztqL".contains(byte));
    let conversion = *format.split_off_first().ok_or(Failure::Mismatch)?;
    let integer = |value: u64| value.to_be_bytes()[8 - integer_bytes(sizes)..].to_vec();
    if conversion == b'n' {
        return Ok((integer(input.at as u64), false));
    }
    if !matches!(conversion, b'c' | b'[') {
        input.take_while(is_space);
    }
    input.peek().ok_or(Failure::Ended)?;
    input.limit =
        input.at.saturating_add(width.unwrap_or(if conversion == b'c' { 1 } else { usize::MAX }));
    // With `l`, each character is a word.
    let text = |text: &[u8], ending: &[u8]| {
        let padding = if sizes == "l" { 0 } else { 3 };
        let bytes =
            text.iter().chain(ending).flat_map(|byte| [0, 0, 0, *byte].into_iter().skip(padding));
        (!text.is_empty()).then(|| bytes.collect())
    };
    let value = match conversion {
        b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'p' => input.integer(conversion).map(integer),
        b'c' => text(input.take_while(|_| true), &[]),
        b's' => text(input.take_while(|byte| !is_space(byte)), &[0]),
        b'[' => byte_set(format)
            .and_then(|set| text(input.take_while(|byte| set[usize::from(byte)]), &[0])),
        _ if is_real(conversion) => input.real(!sizes.is_empty()),
        _ => None,
    };
    input.limit = usize::MAX;
    Ok((value.ok_or(Failure::Mismatch)?, true))
}

pub(super) fn scan(mut format: &[u8], bytes: &[u8]) -> Scanned {
    let mut input = Input { bytes, at: 0, limit: usize::MAX, met_end: false };
    let (mut values, mut matched) = (Vec::new(), 0);
    let mut follow = || {
        while let Some(&wanted) = format.split_off_first() {
            let mut eat = |byte| format.strip_prefix(&[byte]).map(|rest| format = rest).is_some();
            if wanted == b'%' && !eat(b'%') {
                let is_stored = !eat(b'*');
                let (value, counts) = field(&mut format, &mut input)?;
                values.extend(is_stored.then_some(value));
                matched += u32::from(is_stored && counts);
                continue;
            }
            if is_space(wanted) || wanted == b'%' {
                input.take_while(is_space);
            }
            if !is_space(wanted) {
                input.peek().ok_or(Failure::Ended)?;
                input.take_if(|byte| byte == wanted).ok_or(Failure::Mismatch)?;
            }
        }
        Ok(())
    };
    let has_ended = matches!(follow(), Err(Failure::Ended));
    let matched = (matched > 0 || !has_ended).then_some(matched);
    Scanned { values, matched, consumed: input.at, met_end: input.met_end }
}
