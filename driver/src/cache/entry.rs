//! A compilation as bytes: one line of JSON, and then the output. Only the build that wrote an entry reads it.

use std::path::PathBuf;

use kopt_runtime::{host::Signature, plan::Plan};
use serde::{Deserialize, Serialize};

use super::headers::Headers;
use crate::{Compilation, Diagnostic, Place, Severity};

const SEVERITIES: [Severity; 3] = [Severity::Warning, Severity::Note, Severity::Remark];

#[derive(Serialize, Deserialize)]
struct Entry {
    headers: Headers,
    messages: Vec<Message>,
    clang_messages: String,
    signatures: Vec<Signature>,
    plan: Option<Plan>,
    is_ptx: bool,
    /// For a depfile.
    included: Vec<PathBuf>,
}

/// A diagnostic that is no error.
#[derive(Serialize, Deserialize)]
struct Message {
    /// A position in [`SEVERITIES`].
    severity: usize,
    place: Option<(String, usize, usize)>,
    text: String,
    function: Option<String>,
}

impl Message {
    fn of(diagnostic: Diagnostic) -> Option<Self> {
        Some(Self {
            severity: SEVERITIES.iter().position(|severity| *severity == diagnostic.severity)?,
            place: diagnostic.place.map(|place| (place.file, place.line, place.column)),
            text: diagnostic.message,
            function: diagnostic.function,
        })
    }

    fn into_diagnostic(self) -> Option<Diagnostic> {
        let place = self.place.map(|(file, line, column)| Place::new(file, line, column));
        let mut diagnostic = Diagnostic::new(*SEVERITIES.get(self.severity)?, place, self.text);
        diagnostic.function = self.function;
        Some(diagnostic)
    }
}

/// Gives nothing for a compilation with an error, or with a path that is not UTF-8.
pub(super) fn encode(compilation: &Compilation, headers: Headers) -> Option<Vec<u8>> {
    // Each field is named, so that a new one cannot be forgotten here.
    let Compilation {
        output,
        diagnostics,
        clang_messages,
        signatures,
        plan,
        is_ptx,
        headers: included,
        system_headers: _,
        remarks: _,
        failed_pass: _,
        is_cached: _,
    } = compilation.clone();
    let messages = diagnostics.into_iter().map(Message::of).collect::<Option<_>>()?;
    let entry = Entry { headers, messages, clang_messages, signatures, plan, is_ptx, included };
    Some([serde_json::to_vec(&entry).ok()?, output?].join(&b'\n'))
}

pub(super) fn decode(bytes: &[u8]) -> Option<(Compilation, Headers)> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<Entry>();
    let entry = values.next()?.ok()?;
    let compilation = Compilation {
        output: Some(bytes.get(values.byte_offset() + 1..)?.to_vec()),
        diagnostics: entry.messages.into_iter().map(Message::into_diagnostic).collect::<Option<_>>()?,
        clang_messages: entry.clang_messages,
        signatures: entry.signatures,
        plan: entry.plan,
        is_ptx: entry.is_ptx,
        headers: entry.included,
        is_cached: true,
        ..Compilation::default()
    };
    Some((compilation, entry.headers))
}
