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
struct Arguments<'a> {
    store: &'a LocalStore,
    next: u32,
    caller_stack: u32,
}

impl Arguments<'_> {
    fn take(&mut self) -> u64 {
        let at =
            if self.next == self.caller_stack { self.next.wrapping_add(32) } else { self.next };
        self.next = at.wrapping_add(16);
        u64::from_be_bytes(self.store.load(at))
    }

    fn take_word(&mut self) -> u32 {
        (self.take() >> 32) as u32
    }

    /// Formats the next argument. `options` is what stands between the `%` and the conversion.
    fn convert(&mut self, options: &[u8], conversion: u8) -> Option<Vec<u8>> {
        let (mut spec, mut sizes) = (String::from("%"), String::new());
        for &option in options {
            match option {
                b'*' => match self.take_word() as i32 {
                    // A negative precision counts as none.
                    ..0 if spec.ends_with('.') => _ = spec.pop(),
                    number => spec += &number.to_string(),
                },
                b'a'..=b'z' | b'L' => sizes.push(option.into()),
                _ => spec.push(option.into()),
            }
        }
        let mut numbers =
            spec.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
        numbers
            .all(|digits| digits.parse().is_ok_and(|number: u32| number <= MAX_WIDTH))
            .then_some(())?;
        let unused_bits = match sizes.as_str() {
            "hh" => 56,
            "h" => 48,
            "ll" | "j" | "q" => 0,
            _ => 32,
        };
        let bits = self.take();
        let top = if unused_bits == 0 { bits } else { bits >> 32 << unused_bits };
        let text = match conversion {
            b's' => c_string(self.store, (bits >> 32) as u32),
            _ => vec![(bits >> 32) as u8],
        };
        // C pads and cuts a string by bytes, in any encoding.
        let stand_in = "x".repeat(text.len());
        let (conversion, argument): (u8, Arg) = match conversion {
            b'd' | b'i' => (b'd', (top as i64 >> unused_bits).to_arg()),
            b'u' | b'x' | b'X' | b'o' | b'p' => (conversion, (top >> unused_bits).to_arg()),
            b'c' | b's' => (b's', stand_in.as_str().to_arg()),
            b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G' => (conversion, f64::from_bits(bits).to_arg()),
            _ => return None,
        };
        spec.push(conversion.into());
        let mut formatted = String::new();
        fish_printf::printf_c_locale(&mut formatted, spec.as_str(), &mut [argument]).ok()?;
        let mut text = text.into_iter().filter(|_| conversion == b's');
        let restore = |byte| if byte == b' ' { byte } else { text.next().unwrap_or(byte) };
        Some(formatted.bytes().map(restore).collect())
    }
}

pub(super) fn format(
    store: &LocalStore,
    format: Vec<u8>,
    next: u32,
    caller_stack: u32,
) -> Result<Vec<u8>, String> {
    let mut arguments = Arguments { store, next, caller_stack };
    let (mut rest, mut output) = (&format[..], Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            output.push(byte);
            continue;
        }
        let length =
            rest.iter().take_while(|byte| b"-+ #0123456789.*hljztqL".contains(byte)).count();
        let options = rest.split_off(..length).unwrap_or_default();
        let conversion = rest.split_off_first().copied().unwrap_or(b' ');
        let field = if conversion == b'%' {
            Some(vec![b'%'])
        } else {
            arguments.convert(options, conversion)
        };
        output.extend(field.filter(|_| output.len() < MAX_BYTES).ok_or_else(|| {
            format!(
                "printf cannot format `%{}{}`; it takes C's conversions but %n, widths up to {MAX_WIDTH} and results up to 1 MiB",
                String::from_utf8_lossy(options),
                char::from(conversion)
            )
        })?);
    }
    Ok(output)
}
