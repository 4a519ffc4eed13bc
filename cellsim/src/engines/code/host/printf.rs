//! `printf` with its arguments in a local store.

use crate::local_store::LocalStore;
use fish_printf::{Arg, ToArg};

/// The widest field, and the longest result.
const MAX_WIDTH: u32 = 4096;
const MAX_BYTES: usize = 1 << 20;

pub(super) fn c_string(store: &LocalStore, address: u32) -> Vec<u8> {
    (0..store.size())
        .map(|offset| store.load::<1>(address.wrapping_add(offset))[0])
        .take_while(|byte| *byte != 0)
        .collect()
}

/// A `va_list`: an argument in each quadword, with a gap for the caller's frame header.
pub(super) struct Arguments<'a> {
    pub store: &'a LocalStore,
    pub next: u32,
    pub caller_stack: u32,
}

impl Arguments<'_> {
    fn take(&mut self) -> u128 {
        let at =
            if self.next == self.caller_stack { self.next.wrapping_add(32) } else { self.next };
        self.next = at.wrapping_add(16);
        u128::from_be_bytes(self.store.load(at))
    }

    pub fn take_word(&mut self) -> u32 {
        (self.take() >> 96) as u32
    }
}

/// The bytes of the integer that letters such as `ll` ask for.
pub(super) fn integer_bytes(sizes: &str) -> usize {
    match sizes {
        "hh" => 1,
        "h" => 2,
        "ll" | "j" | "q" | "L" => 8,
        _ => 4,
    }
}

/// What stands between a `%` and its conversion.
#[derive(Default)]
struct Options {
    /// The flags, width and precision.
    layout: String,
    sizes: String,
    /// What goes between the elements of a vector.
    separator: Option<u8>,
}

impl Options {
    fn read(text: &[u8], arguments: &mut Arguments) -> Option<Options> {
        let mut options = Options::default();
        for &option in text {
            match option {
                b'*' => match arguments.take_word() as i32 {
                    // A negative precision counts as none.
                    ..0 if options.layout.ends_with('.') => _ = options.layout.pop(),
                    number => options.layout += &number.to_string(),
                },
                b',' | b';' | b':' | b'_' => options.separator = Some(option),
                // The C locale does not group digits.
                b'\'' => {}
                b'a'..=b'z' | b'L' => options.sizes.push(option.into()),
                _ => options.layout.push(option.into()),
            }
        }
        let mut numbers =
            options.layout.split(|c: char| !c.is_ascii_digit()).filter(|own| !own.is_empty());
        numbers
            .all(|digits| digits.parse().is_ok_and(|number: u32| number <= MAX_WIDTH))
            .then_some(options)
    }

    fn apply(&self, conversion: u8, argument: Arg) -> Option<Vec<u8>> {
        let (spec, mut formatted) =
            (format!("%{}{}", self.layout, char::from(conversion)), String::new());
        fish_printf::printf_c_locale(&mut formatted, spec.as_str(), &mut [argument]).ok()?;
        Some(formatted.into_bytes())
    }

    /// C pads and cuts a string by bytes, in any encoding.
    fn text(&self, text: Vec<u8>) -> Option<Vec<u8>> {
        let (stand_in, mut text) = ("x".repeat(text.len()), text.into_iter());
        let restore = |byte| if byte == b' ' { byte } else { text.next().unwrap_or(byte) };
        Some(self.apply(b's', stand_in.as_str().to_arg())?.into_iter().map(restore).collect())
    }

    /// A number or a character, which is the low `bytes` of `bits`.
    fn value(&self, conversion: u8, bits: u64, bytes: usize) -> Option<Vec<u8>> {
        let unused = 64 - 8 * bytes;
        match conversion {
            b'd' | b'i' => self.apply(b'd', ((bits << unused) as i64 >> unused).to_arg()),
            b'u' | b'x' | b'X' | b'o' | b'p' => {
                self.apply(conversion, (bits << unused >> unused).to_arg())
            }
            b'c' => self.text(vec![bits as u8]),
            _ if !is_real(conversion) => None,
            _ if bytes == 4 => {
                self.apply(conversion, f64::from(f32::from_bits(bits as u32)).to_arg())
            }
            _ => self.apply(conversion, f64::from_bits(bits).to_arg()),
        }
    }

    /// AltiVec's formats, such as `%vf` and `%,vld`, print every element.
    fn vector(&self, conversion: u8, quadword: u128) -> Option<Vec<u8>> {
        let bytes = match self.sizes.replace('v', "").as_str() {
            "" if is_real(conversion) => 4,
            "" => 1,
            "l" if is_real(conversion) => 8,
            sizes => integer_bytes(sizes),
        };
        let element =
            |index: usize| self.value(conversion, (quadword >> (8 * bytes * index)) as u64, bytes);
        let elements: Vec<_> = (0..16 / bytes).rev().map(element).collect::<Option<_>>()?;
        let separator = self.separator.or((conversion != b'c').then_some(b' '));
        Some(elements.join(separator.as_slice()))
    }

    fn convert(&self, conversion: u8, arguments: &mut Arguments) -> Option<Vec<u8>> {
        let (quadword, store) = (arguments.take(), arguments.store);
        let (word, bytes) = ((quadword >> 96) as u32, integer_bytes(&self.sizes));
        let wide = |code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
        match (conversion, self.sizes.as_str()) {
            (_, sizes) if sizes.contains('v') => self.vector(conversion, quadword),
            (b'c', "l") => self.text(wide(word).to_string().into()),
            (b's', "l") => {
                let codes = (0..store.size())
                    .step_by(4)
                    .map(|at| u32::from_be_bytes(store.load(word.wrapping_add(at))));
                self.text(codes.take_while(|code| *code != 0).map(wide).collect::<String>().into())
            }
            (b's', _) => self.text(c_string(store, word)),
            _ if bytes == 8 || is_real(conversion) => {
                self.value(conversion, (quadword >> 64) as u64, 8)
            }
            _ => self.value(conversion, word.into(), bytes),
        }
    }
}

pub(super) fn is_real(conversion: u8) -> bool {
    matches!(conversion.to_ascii_lowercase(), b'a' | b'e'..=b'g')
}

/// What a format gives.
#[derive(Default)]
pub(super) struct Formatted {
    pub text: Vec<u8>,
    /// What each `%n` stores, and where.
    pub counts: Vec<(u32, Vec<u8>)>,
}

pub(super) fn format(mut rest: &[u8], mut arguments: Arguments) -> Result<Formatted, String> {
    let Formatted { mut text, mut counts } = Formatted::default();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let length =
            rest.iter().take_while(|byte| b"-+ #',;:_0123456789.*hljztqLv".contains(byte)).count();
        let written = rest.split_off(..length).unwrap_or_default();
        let conversion = rest.split_off_first().copied().unwrap_or(b' ');
        let field = Options::read(written, &mut arguments).and_then(|options| match conversion {
            b'%' => Some(vec![b'%']),
            b'n' => {
                let count =
                    (text.len() as u64).to_be_bytes()[8 - integer_bytes(&options.sizes)..].to_vec();
                counts.push((arguments.take_word(), count));
                Some(Vec::new())
            }
            _ => options.convert(conversion, &mut arguments),
        });
        text.extend(field.filter(|_| text.len() < MAX_BYTES).ok_or_else(|| {
            format!(
                "printf cannot format `%{}{}`; it takes C's conversions, widths up to {MAX_WIDTH} and results up to 1 MiB",
                String::from_utf8_lossy(&written[..length.min(40)]),
                conversion.escape_ascii()
            )
        })?);
    }
    Ok(Formatted { text, counts })
}
