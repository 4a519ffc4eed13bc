//! Single numbers, as they are typed after an option or in a script.

use crate::numbers::is_grouped;
use crate::{Notation, excerpt};
use std::ops::RangeInclusive;

/// A whole number, such as `4096`, `0x1000`, `4_096`, `4,096`, `4096.0` or `1.5e9`.
pub fn whole_number(text: &str) -> Result<u64, String> {
    let digits = text.trim().replace('_', "").to_lowercase();
    let value = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        // This is hexadecimal without its mark, and no exponent of Fortran's.
        None if digits.contains('d') => None,
        // To half the world, this is a thousand.
        None if is_grouped(&digits, '.') => None,
        None => exactly(&Notation::Point.plain(&digits)),
    };
    value.ok_or_else(|| {
        format!("`{}` is not a whole number such as 4096, 0x1000 or 1e9", excerpt(text))
    })
}

/// Goes by the digits, since an `f64` would round a long number.
fn exactly(plain: &str) -> Option<u64> {
    let (mantissa, power) = plain.split_once('e').unwrap_or((plain, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let power = power.parse::<u32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    format!("{whole}{fraction}").parse::<u64>().ok()?.checked_mul(10u64.checked_pow(power)?)
}

/// A parser for an option that takes a [`whole_number`] within `range`.
pub fn whole_within<T: TryFrom<u64>>(
    range: RangeInclusive<u64>,
) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| {
        let value = Some(whole_number(text)?).filter(|value| range.contains(value));
        value.and_then(|value| value.try_into().ok()).ok_or_else(|| match *range.end() {
            u64::MAX => format!("give {} or more", range.start()),
            most => format!("give a number from {} to {most}", range.start()),
        })
    }
}

/// A parser for an option that takes a number such as `0.5` or `1e9` within `range`.
pub fn real_within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let value = Notation::Point.parse(&text.replace('_', "")).filter(|_| !text.contains(','));
        value.filter(|value| range.contains(value)).ok_or_else(|| {
            format!("give a number from {:?} to {:?}, with no comma", range.start(), range.end())
        })
    }
}

/// A word of 32 bits, of either sign.
#[doc(hidden)]
pub fn mailbox_word(text: &str) -> Result<u32, String> {
    let value = match text.strip_prefix('-') {
        Some(size) => whole_number(size)?
            .try_into()
            .ok()
            .filter(|size| *size <= 1 << 31)
            .map(u32::wrapping_neg),
        None => whole_number(text)?.try_into().ok(),
    };
    value.ok_or_else(|| "a mailbox word has 32 bits".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_are_exact() {
        for spelt in ["1500", "+1500", "1_500", "1,500", "1500.0", "1.5e3", "15E+2", "0x5DC"] {
            assert_eq!(whole_number(spelt), Ok(1500), "{spelt}");
        }
        assert_eq!(whole_number("18446744073709551615"), Ok(u64::MAX));
        for wrong in ["", "1.5", "1.000", "1,5", "-1", "1e20", "1e-1", "e3", "0x", "1d3"] {
            assert!(whole_number(wrong).is_err(), "{wrong}");
        }
    }
}
