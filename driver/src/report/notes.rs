//! Diagnostics and remarks, as the page lists them.

use kopt_dialects::{Candidate, Comparison, ENode, Place, Remark, Saturation};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    files::{Files, Origin},
    packed::Packed,
};
use crate::{Compilation, Diagnostic, Severity, clang_messages};

#[derive(Serialize)]
pub(super) struct Note {
    /// `error`, `warning`, `note`, `missed` or `done`.
    kind: &'static str,
    topic: &'static str,
    function: String,
    origin: Option<Origin>,
    /// Where a diagnostic points in its line, in bytes from 1.
    column: Option<usize>,
    message: String,
    saturation: Option<Value>,
    comparison: Option<Value>,
}

pub(super) fn all(compilation: &Compilation, files: &mut Files) -> Vec<Note> {
    let from_clang = clang_messages::diagnostics(&compilation.clang_messages);
    let diagnostics = from_clang.iter().chain(&compilation.diagnostics);
    let mut notes: Vec<_> = diagnostics.map(|diagnostic| Note::of_diagnostic(diagnostic, files)).collect();
    notes.extend(compilation.remarks.iter().map(|remark| Note::of_remark(remark, files)));
    notes
}

impl Note {
    fn of_diagnostic(diagnostic: &Diagnostic, files: &mut Files) -> Self {
        let kind = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            _ => "note",
        };
        let (origin, message) = (files.origin_of(diagnostic.place.as_ref()), diagnostic.message.clone());
        let column = diagnostic.place.as_ref().map(|place| place.column).filter(|&column| column > 0);
        Self { kind, topic: "", function: String::new(), origin, column, message, saturation: None, comparison: None }
    }

    fn of_remark(remark: &Remark, files: &mut Files) -> Self {
        Self {
            kind: if remark.is_missed { "missed" } else { "done" },
            topic: remark.topic,
            function: remark.function.clone(),
            origin: files.origin_of(remark.place.as_ref()),
            column: None,
            message: remark.message.clone(),
            saturation: remark.saturation.as_ref().map(|saturation| figures(saturation, files)),
            comparison: remark.comparison.as_ref().map(times),
        }
    }
}

fn figures(saturation: &Saturation, files: &mut Files) -> Value {
    let node =
        |node: &ENode| json!({ "label": node.label, "children": node.children, "isExtracted": node.is_extracted });
    let classes: Vec<Vec<_>> = saturation.classes.iter().map(|class| class.iter().map(node).collect()).collect();
    let mut place = |place: &Place| Some(json!({ "origin": files.origin_of(Some(place))?, "column": place.column }));
    let places: Vec<_> = saturation.places.iter().map(|it| place(it.as_ref()?)).collect();
    json!({
        "rules": saturation.rules,
        "costBefore": saturation.cost_before as f64 / 100.0,
        "costAfter": saturation.cost_after as f64 / 100.0,
        "nodeCount": saturation.node_count,
        "graph": Packed::of(&json!({ "classes": classes, "places": places })),
    })
}

fn times(comparison: &Comparison) -> Value {
    let time = |(nanoseconds, bound): (u64, &str)| json!({ "microseconds": nanoseconds as f64 / 1e3, "bound": bound });
    let candidate = |Candidate { entry, changes, conditions, times }: &Candidate| {
        let times: Vec<_> = times.iter().map(|it| it.map(time)).collect();
        json!({ "entry": entry, "changes": changes, "conditions": conditions, "times": times })
    };
    let launches = comparison
        .launches
        .iter()
        .map(|(name, sizes, chosen)| json!({ "name": name, "sizes": sizes, "chosen": chosen }));
    json!({ "launches": launches.collect::<Value>(), "candidates": comparison.candidates.iter().map(candidate).collect::<Value>() })
}
