//! String literals in MLIR, LLVM IR and PTX.

/// How a language writes a byte as digits after a backslash.
#[derive(Clone, Copy)]
pub(super) struct Escape {
    digits: usize,
    radix: u32,
}

/// MLIR's and LLVM's.
pub(super) const HEXADECIMAL: Escape = Escape { digits: 2, radix: 16 };
/// PTX's.
pub(super) const OCTAL: Escape = Escape { digits: 3, radix: 8 };

/// Splits text that starts with a quote into what the quotes hold, and the rest.
pub(super) fn split(text: &str) -> Option<(&str, &str)> {
    let (inside, mut is_escaped) = (text.strip_prefix('"')?, false);
    let end = inside.bytes().position(|byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    })?;
    Some((&inside[..end], &inside[end + 1..]))
}

pub(super) fn unescape(text: &str, escape: Escape) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, after)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        let number = after.get(..escape.digits).and_then(|digits| u8::from_str_radix(digits, escape.radix).ok());
        let (byte, length) = match (number, after.bytes().next()) {
            (Some(byte), _) => (byte, escape.digits),
            (_, Some(b'n')) => (b'\n', 1),
            (_, Some(b't')) => (b'\t', 1),
            (_, Some(byte)) if byte.is_ascii() => (byte, 1),
            _ => (b'\\', 0),
        };
        bytes.push(byte);
        rest = &after[length..];
    }
    bytes.extend(rest.as_bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The number that `text` starts with.
pub(super) fn leading_number(text: &str) -> Option<usize> {
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}
