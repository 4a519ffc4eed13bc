//! Numbers and names as people read them.

/// `1,234,567`.
pub fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Three significant digits, or all those before the point.
pub fn significant(value: f64) -> String {
    if value.abs() >= 1000.0 && value.is_finite() {
        return format!(
            "{}{}",
            if value < 0.0 { "-" } else { "" },
            thousands(value.abs().round() as u64)
        );
    }
    let magnitude = if value.is_normal() { value.abs().log10().floor() } else { 2.0 };
    format!("{value:.*}", (2.0 - magnitude).clamp(0.0, 12.0) as usize)
}

/// A time in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", significant(seconds / size))
}

/// A share from 0 to 1 as `12.3%`.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A title as a file name.
#[cfg(feature = "pages")]
pub(crate) fn slug(title: &str) -> String {
    let title = title.to_lowercase().replace('\'', "");
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").chars().take(120).collect()
}

/// Text without the characters that XML forbids.
#[cfg(feature = "pages")]
pub(crate) fn printable(text: &str) -> String {
    let is_odd = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_odd, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_and_a_fitting_unit() {
        assert_eq!([0, 999, 1000, 1_234_567].map(thousands), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!(
            [0.0, 0.012_34, 7.0, 12_345.6].map(significant),
            ["0", "0.0123", "7.00", "12,346"]
        );
        assert_eq!([2.5, 0.101, 3e-7].map(duration), ["2.50 s", "101 ms", "300 ns"]);
    }
}
