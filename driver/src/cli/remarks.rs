//! Remarks, as diagnostics and as JSON.

use serde_json::{Value, json};

use crate::{Diagnostic, Remark, Severity};

/// In the source's order. Those that only carry figures are for the report and for JSON.
pub(super) fn diagnostics(remarks: &[Remark]) -> Vec<Diagnostic> {
    let diagnostic = |remark: &Remark| {
        let outcome = if remark.is_missed { "missed " } else { "" };
        let message = format!("{} [{outcome}{}, in {}]", remark.message, remark.topic, remark.function);
        Diagnostic::new(Severity::Remark, remark.place.clone(), message)
    };
    let mut all: Vec<_> = remarks.iter().filter(|remark| !remark.is_figures()).map(diagnostic).collect();
    all.sort_by_cached_key(|remark| remark.place.as_ref().map(|place| (place.file.clone(), place.line, place.column)));
    all
}

pub(super) fn json(remarks: &[Remark]) -> String {
    let object = |remark: &Remark| {
        let place = remark.place.as_ref();
        json!({
            "topic": remark.topic,
            "missed": remark.is_missed,
            "function": remark.function,
            "file": place.map(|place| &place.file),
            "line": place.map(|place| place.line),
            "column": place.map(|place| place.column),
            "message": remark.message,
        })
    };
    format!("{:#}\n", json!({ "version": 1, "remarks": remarks.iter().map(object).collect::<Value>() }))
}
