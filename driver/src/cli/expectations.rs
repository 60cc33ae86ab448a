//! `--verify-diagnostics`: comments such as `// expected-error @+1 {{part of the message}}`.

use crate::{Diagnostic, Place, Severity, Source};

struct Expectation<'t> {
    severity: Severity,
    line: usize,
    text: &'t str,
}

/// The expectation on line number `index` of `lines`, counted from 0.
fn parse<'t>(lines: &[&'t str], index: usize) -> Option<Expectation<'t>> {
    let (head, text) = lines[index].split_once("expected-")?.1.split_once("{{")?;
    let (word, target) = head.split_once('@').unwrap_or((head, "+0"));
    let severities = [Severity::Error, Severity::Warning, Severity::Note, Severity::Remark];
    let is_code = |&index: &usize| !lines[index].contains("expected-");
    let target = match target.trim() {
        "below" => (index..lines.len()).find(is_code)?,
        "above" => (0..index).rev().find(is_code)?,
        distance => index.checked_add_signed(distance.parse().ok()?)?,
    };
    let severity = severities.into_iter().find(|severity| severity.to_string() == word.trim())?;
    Some(Expectation { severity, line: target + 1, text: text.rsplit_once("}}")?.0 })
}

/// An error for each diagnostic that was not expected, and for each expected one that did not come.
pub(super) fn mismatches(source: &Source, diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let text = String::from_utf8_lossy(&source.bytes);
    let lines: Vec<_> = text.lines().collect();
    let expected: Vec<_> = (0..lines.len()).filter_map(|index| parse(&lines, index)).collect();
    let meets = |diagnostic: &Diagnostic, expectation: &Expectation<'_>| {
        let is_there = diagnostic.place.as_ref().is_some_and(|place| place.line == expectation.line);
        is_there && diagnostic.severity == expectation.severity && diagnostic.message.contains(expectation.text)
    };
    let surprises =
        diagnostics.iter().filter(|diagnostic| !expected.iter().any(|expectation| meets(diagnostic, expectation)));
    let surprises =
        surprises.map(|found| (found.place.clone(), format!("unexpected {}: {}", found.severity, found.message)));
    let missing =
        expected.iter().filter(|expectation| !diagnostics.iter().any(|diagnostic| meets(diagnostic, expectation)));
    let missing = missing.map(|Expectation { severity, line, text }| {
        (Some(Place::new(&source.name, *line, 1)), format!("expected {severity} \"{text}\" was not produced"))
    });
    surprises.chain(missing).map(|(place, message)| Diagnostic::new(Severity::Error, place, message)).collect()
}
