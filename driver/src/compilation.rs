//! What a compilation returns.

use std::{fmt, path::PathBuf};

use kopt_runtime::{host::Signature, plan::Plan};

use crate::{Diagnostic, Remark};

/// The outcome of compiling a source.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compilation {
    /// MLIR text, PTX, a cubin or an object file, by the pipeline. Absent if the input was refused.
    pub output: Option<Vec<u8>>,
    /// Errors and warnings, with their notes.
    pub diagnostics: Vec<Diagnostic>,
    /// clang's share of the diagnostics as it wrote them, with the source lines.
    pub clang_messages: String,
    /// What each kernel asks of its caller.
    pub signatures: Vec<Signature>,
    /// When to launch the specialised entries, if [`Options::plan`](crate::Options::plan) asked for them.
    pub plan: Option<Plan>,
    /// What the optimiser did and missed, if [`Options::remarks`](crate::Options::remarks) asked for it.
    pub remarks: Vec<Remark>,
    /// Whether it came from [`Options::cache`](crate::Options::cache).
    pub is_cached: bool,
    /// The step before a pass that failed, and that pass.
    pub(crate) failed_pass: Option<(String, String)>,
    pub(crate) is_ptx: bool,
    /// The files that the source included.
    pub(crate) headers: Vec<PathBuf>,
    /// Those of the system and the toolkit, until the cache has seen them.
    pub(crate) system_headers: Vec<PathBuf>,
}

impl Compilation {
    /// The output, if it is PTX.
    pub fn ptx(&self) -> Option<&str> {
        str::from_utf8(self.output.as_ref().filter(|_| self.is_ptx)?).ok()
    }

    /// Itself if it has an output, for use with `?`.
    ///
    /// ```
    /// use kopt::{Language, Options, Source};
    ///
    /// let source = Source::text("kernel void k() {\n  x = 1;\n}", Language::OpenCl).named("k.cl");
    /// let refusal = kopt::compile(&source, &Options::default()).accepted().unwrap_err();
    /// assert_eq!(refusal.to_string(), "k.cl:2:3: error: use of undeclared identifier 'x'");
    /// assert_eq!(refusal.diagnostics[0].place.as_ref().map(|place| place.line), Some(2));
    /// ```
    pub fn accepted(self) -> Result<Self, Refusal> {
        if self.output.is_some() { Ok(self) } else { Err(Refusal { diagnostics: self.diagnostics }) }
    }
}

/// Why a source was not compiled. It displays one diagnostic a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The errors, among any warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Refusal {}
