//! Single words: numbers as people type them, and text that must stay text.

/// A whole number in decimal or hexadecimal, with any underscores, or as `1e9`.
pub fn whole_number(text: &str) -> Result<u64, String> {
    let digits = text.trim().replace('_', "").to_lowercase();
    let value = match (digits.strip_prefix("0x"), digits.split_once('e')) {
        (Some(hex), _) => u64::from_str_radix(hex, 16).ok(),
        (None, Some((factor, power))) => {
            let scale = power.parse().ok().and_then(|power| 10u64.checked_pow(power));
            factor
                .parse::<u64>()
                .ok()
                .zip(scale)
                .and_then(|(factor, scale)| factor.checked_mul(scale))
        }
        (None, None) => digits.parse().ok(),
    };
    value.ok_or_else(|| {
        format!("`{}` is not a whole number such as 4096, 0x1000 or 1e9", crate::excerpt(text))
    })
}

/// Text as one word of a POSIX shell, which the shell will not interpret.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=%:,+".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', "'\\''")) }
}
