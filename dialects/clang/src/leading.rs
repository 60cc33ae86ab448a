//! The `#include <…>` lines with which a source starts.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

/// Takes the includes before the first thing that is no comment, for as long as `is_wanted` holds of their names.
/// Gives them, and the source with spaces in their place.
pub(crate) fn take_includes(source: &[u8], is_wanted: impl Fn(&Path) -> bool) -> (Vec<u8>, Vec<u8>) {
    let (mut includes, mut left, mut rest) = (Vec::new(), source.to_vec(), source);
    loop {
        rest = rest.trim_ascii_start();
        let line = rest.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        let length = if let Some(body) = rest.strip_prefix(b"/*") {
            body.windows(2).position(|pair| pair == b"*/").map(|end| end + 4)
        } else if line.starts_with(b"//") || line.starts_with(b"#line 1 \"") {
            Some(line.len())
        } else {
            included(line).filter(|name| is_wanted(name)).map(|_| line.len())
        };
        // A backslash or a trigraph could join lines.
        let is_plain = |text: &[u8]| !text.contains(&b'\\') && !text.windows(3).any(|it| it == b"??/");
        let Some(length) = length.filter(|&length| is_plain(&rest[..length])) else { return (includes, left) };
        if included(line).is_some() {
            includes.extend(line.iter().chain(b"\n"));
            left[source.len() - rest.len()..][..length].fill(b' ');
        }
        rest = &rest[length..];
    }
}

/// The name in `#include <name>`, if no more than a line comment follows.
fn included(line: &[u8]) -> Option<&Path> {
    let operand = line.strip_prefix(b"#include")?.trim_ascii_start().strip_prefix(b"<")?;
    let (name, after) = operand.split_at(operand.iter().position(|&byte| byte == b'>')?);
    let after = after[1..].trim_ascii();
    (after.is_empty() || after.starts_with(b"//")).then(|| Path::new(OsStr::from_bytes(name)))
}
