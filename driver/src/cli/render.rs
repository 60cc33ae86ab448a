//! A diagnostic with its source line.

use std::fs;

use crate::{Diagnostic, Place, Source};

/// A longer line is cut to this many bytes on each side of the place.
const MAX_CONTEXT: usize = 160;

pub(super) fn render(diagnostic: &Diagnostic, source: Option<&Source>) -> String {
    match &diagnostic.place {
        Some(place) => format!("{diagnostic}\n{}", excerpt(place, source).unwrap_or_default()),
        None => format!("kopt: {diagnostic}\n"),
    }
}

/// The line, and under it a mark at the column.
fn excerpt(place: &Place, source: Option<&Source>) -> Option<String> {
    // A location may name a header, or the file that the input was made from.
    let input = source.filter(|source| source.name == place.file);
    let is_other_file = input.is_none() && fs::metadata(&place.file).is_ok_and(|metadata| metadata.is_file());
    let other = is_other_file.then(|| fs::read(&place.file).ok()).flatten();
    let text = other.as_ref().or(input.map(|source| &source.bytes))?;
    let line = text.split(|&byte| byte == b'\n').nth(place.line.checked_sub(1)?)?.trim_ascii_end();
    let (before, after) = line.split_at(place.column.saturating_sub(1).min(line.len()));
    let printable = |bytes| String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
    let before = printable(&before[before.len().saturating_sub(MAX_CONTEXT)..]);
    let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    Some(format!("{before}{}\n{indent}^\n", printable(&after[..after.len().min(MAX_CONTEXT)])))
}
