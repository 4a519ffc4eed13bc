//! Reading a web log's lines on the host.

use super::is_space;

const BARE_URL_FIELD: usize = 7;
const LOOK_AHEAD: usize = 32;

/// Splits `text` before the first byte for which `ends` holds.
fn split(text: &[u8], ends: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| ends(*byte)).unwrap_or(text.len()))
}

fn unindented(text: &[u8]) -> &[u8] {
    split(text, |byte| !is_space(byte)).1
}

fn starts_folded(text: &[u8], start: &[u8]) -> bool {
    text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
}

/// The first field, or the second after a virtual host. Of a proxy's list, it is the first.
pub(super) fn client(line: &[u8]) -> &[u8] {
    let ends = |byte| is_space(byte) || matches!(byte, b'"' | b',' | b']');
    let next_field = |text| unindented(split(text, is_space).1);
    let line = unindented(line);
    if let [b'[', _, _, b'/', ..] = line {
        return split(next_field(split(line, |byte| byte == b']').1), ends).0;
    }
    let (first, rest) = split(line.strip_prefix(b"\"").unwrap_or(line), ends);
    let second = next_field(rest);
    let is_early = || !next_field(next_field(&second[..second.len().min(128)])).starts_with(b"[");
    let is_host =
        second.first().is_some_and(|start| start.is_ascii_alphanumeric() || *start == b':')
            && split(second, is_space).0.iter().take(128).any(|byte| b".:".contains(byte));
    let is_address = || {
        !first.is_empty() && first.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.')
            || !first.is_empty()
                && first.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b':')
    };
    if is_host && !rest.starts_with(b",") && is_early() && !is_address() {
        split(second, ends).0
    } else {
        first
    }
}

/// `None` is for a blank line. The URL is empty if there is none.
pub(in crate::mars) fn url(line: &[u8]) -> Option<&[u8]> {
    let (mut rest, mut bare) = (Some(unindented(line)).filter(|rest| !rest.is_empty())?, &[][..]);
    for number in 2.. {
        let (before, after) = split(rest, is_space);
        rest = unindented(after);
        match rest {
            [] => break,
            [b'"', request @ ..] => {
                let (method, more) =
                    split(request, |byte| !byte.is_ascii_alphabetic() && !b"-_".contains(&byte));
                let has_more =
                    !method.is_empty() && more.first().is_some_and(|next| is_space(*next));
                let is_upper = method.len() >= 3 && !method.iter().any(u8::is_ascii_lowercase);
                let follows_time = before.contains(&b']') && !std::ptr::eq(before, bare);
                if follows_time || is_upper && has_more {
                    let target = unindented(more);
                    let is_url =
                        target.starts_with(b"/") || is_upper && !starts_folded(target, b"http/");
                    return Some(if has_more && is_url { without_protocol(target) } else { &[] });
                }
            }
            _ if number == BARE_URL_FIELD && (rest[0] == b'/' || starts_folded(rest, b"http")) => {
                bare = split(rest, is_space).0;
            }
            _ => {}
        }
    }
    Some(bare)
}

fn without_protocol(target: &[u8]) -> &[u8] {
    let mut rest = target;
    loop {
        rest = split(rest, |byte| is_space(byte) || byte == b'"' || byte == b'\\').1;
        let next = unindented(&rest[..rest.len().min(LOOK_AHEAD)]);
        let (name, version) = split(next, |byte| !byte.is_ascii_alphabetic());
        let is_protocol = name.len() >= 3 && matches!(version, [b'/', b'0'..=b'9', ..]);
        rest = match (rest, next) {
            ([b'\\', ..], _) => rest.get(2..).unwrap_or_default(),
            (_, [] | [b'"', ..]) => break,
            _ if is_protocol => break,
            _ => &rest[1..],
        };
    }
    &target[..target.len() - rest.len()]
}
