//! clang's messages as diagnostics.

use crate::{Diagnostic, Place, Severity};

const MARKS: [(&str, Severity); 4] = [
    (": fatal error: ", Severity::Error),
    (": error: ", Severity::Error),
    (": warning: ", Severity::Warning),
    (": note: ", Severity::Note),
];

/// Each starts `FILE:LINE:COLUMN: SEVERITY: `, or with clang's own name in front if it has no place.
pub(crate) fn diagnostics(text: &str) -> Vec<Diagnostic> {
    text.lines().filter(|line| !quotes_source(line)).filter_map(diagnostic).collect()
}

fn quotes_source(line: &str) -> bool {
    line.trim_start_matches(|letter: char| letter == ' ' || letter.is_ascii_digit()).starts_with('|')
}

fn diagnostic(line: &str) -> Option<Diagnostic> {
    // Some have nothing in front.
    let line = if line.starts_with("error: ") { &format!(": {line}") } else { line };
    let found = MARKS.iter().filter_map(|&(mark, severity)| Some((line.split_once(mark)?, severity)));
    let ((origin, message), severity) = found.min_by_key(|((origin, _), _)| origin.len())?;
    let place = || {
        let mut parts = origin.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Place::new(parts.next()?, line, column))
    };
    Some(Diagnostic::new(severity, place(), message))
}
