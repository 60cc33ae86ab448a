//! Respells the text of LLVM 23 for LLVM 22's parser: its float literals, and its attribute for subnormals.

use std::borrow::Cow;

use rustc_apfloat::{
    Float, Round, Status,
    ieee::{BFloat, Double, Half, Single},
};

const SUBNORMAL_MODE: &str = "denormal_fpenv";
const FLUSHING: &str = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;

/// The text with the same lines. It is borrowed if it needs no change.
pub(super) fn respell(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut new, mut copied, mut position, mut ty) = (Vec::new(), 0, 0, "");
    while position < text.len() {
        let token = next_token(&text[position..]);
        let is_label = text.get(position + token.len()) == Some(&b':');
        let word = str::from_utf8(token).unwrap_or_default();
        // A literal has the type that was named last.
        let spelling = match (word, ty) {
            _ if is_label => None,
            ("half" | "bfloat" | "float" | "double" | "fp128" | "x86_fp80", _) => {
                ty = word;
                None
            }
            _ if word.starts_with(SUBNORMAL_MODE) => {
                Some(if word.contains("preservesign") { FLUSHING } else { "" }.to_owned())
            }
            (_, "half") => bits::<Half>(word).map(|bits| format!("0xH{bits:04X}")),
            (_, "bfloat") => bits::<BFloat>(word).map(|bits| format!("0xR{bits:04X}")),
            (_, "float") => bits::<Single>(word).map(|bits| format!("0x{:016X}", as_double(bits as u32))),
            (_, "double") => bits::<Double>(word).map(|bits| format!("0x{bits:016X}")),
            _ => None,
        };
        if let Some(spelling) = spelling {
            new.extend([&text[copied..position], spelling.as_bytes()].concat());
            copied = position + token.len();
        }
        position += token.len();
    }
    if copied == 0 { text.into() } else { [&new, &text[copied..]].concat().into() }
}

/// A comment, a string, a word with its sigil, or one byte. Some words take their parentheses along.
fn next_token(text: &[u8]) -> &[u8] {
    let through = |end: u8| text[1..].iter().position(|&byte| byte == end).map_or(text.len(), |last| last + 2);
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.+-$".contains(byte);
    let length = match text[0] {
        b';' => through(b'\n'),
        b'"' => through(b'"'),
        first if is_word(&first) || b"%@!#".contains(&first) => {
            1 + text[1..].iter().take_while(|byte| is_word(byte)).count()
        }
        _ => 1,
    };
    let takes_parentheses =
        [SUBNORMAL_MODE, "+nan", "-nan", "+snan", "-snan"].iter().any(|it| it.as_bytes() == &text[..length]);
    // A respelling must keep the lines, so it takes none that stay open.
    let end = || text.iter().position(|byte| b")\n".contains(byte)).filter(|&end| text[end] == b')');
    let closing = (takes_parentheses && text.get(length) == Some(&b'(')).then(end).flatten();
    &text[..closing.map_or(length, |end| end + 1)]
}

/// The bits of a literal that LLVM 22 cannot read as a `F`.
fn bits<F: Float>(word: &str) -> Option<u128> {
    let hexadecimal = |digits| u128::from_str_radix(digits, 16).ok();
    if let Some(digits) = word.strip_prefix("f0x") {
        return hexadecimal(digits).filter(|bits| bits >> F::BITS == 0);
    }
    let magnitude = word.strip_prefix(['+', '-']);
    let payload = |text: &str| u128::from_str_radix(text.strip_prefix("(0x")?.strip_suffix(')')?, 16).ok();
    let value = match magnitude {
        Some("inf") => F::INFINITY,
        Some("qnan") => F::qnan(None),
        Some(rest) if rest.starts_with("nan(") => F::qnan(Some(payload(&rest[3..])?)),
        Some(rest) if rest.starts_with("snan(") => F::snan(Some(payload(&rest[4..])?)),
        _ => {
            let number = magnitude.unwrap_or(word);
            (number.starts_with(|first: char| first.is_ascii_digit()) && number.contains('.')).then_some(())?;
            let read = F::from_str_r(number, Round::NearestTiesToEven).ok()?;
            let is_new = number.starts_with("0x") || read.status != Status::OK && F::BITS < 64;
            is_new.then_some(read.value)?
        }
    };
    Some(if word.starts_with('-') { -value } else { value }.to_bits())
}

/// LLVM 22 writes a `float` as the `double` of the same value. A conversion would quiet a NaN.
fn as_double(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        nan if nan.is_nan() => u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29,
        number => f64::from(number).to_bits(),
    }
}

/// Whether a reader's failure on these bytes is likely due to a later LLVM.
pub(super) fn is_to_blame(bytes: &[u8], was_respelled: bool, message: &str) -> bool {
    let is_later = |text: &str, before: &str| {
        let versions = text.split(before).skip(1).filter_map(|rest| rest.split('.').next()?.parse::<u32>().ok());
        versions.max() > Some(22)
    };
    let text = String::from_utf8_lossy(bytes);
    was_respelled
        || is_later(message, "Producer: 'LLVM")
        || is_later(&text, "clang version ")
        || is_later(&text, "LLVM version ")
        || ["unterminated attribute group", "invalid field"].iter().any(|start| message.starts_with(start))
}
