//! Errors and warnings, with their source locations.

use std::{any::Any, fmt};

use melior::diagnostic::DiagnosticSeverity;

use crate::Location;

/// A result whose error is a [`Diagnostic`].
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

const INTERNAL: &str = "internal error";

/// A failure whose cause is among the diagnostics of the [`Context`](crate::Context).
#[derive(Clone, Copy, Debug)]
pub struct Reported;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The input compiles, but may not do what was meant.
    Warning,
    /// More about the diagnostic before it.
    Note,
    /// Information that was asked for.
    Remark,
}

/// A source location. Lines and columns count from 1; 0 is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Place {
    /// The file's name, as it was given.
    pub file: String,
    /// The line.
    pub line: usize,
    /// The column, in bytes.
    pub column: usize,
}

/// A message about the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// The source location of its cause, if known.
    pub place: Option<Place>,
    /// What is wrong.
    pub message: String,
    /// The symbol of the function that it is in.
    #[doc(hidden)]
    pub function: Option<String>,
}

impl Place {
    /// A position in a file.
    #[doc(hidden)]
    pub fn new(file: impl Into<String>, line: usize, column: usize) -> Self {
        Self { file: file.into(), line, column }
    }
}

impl Diagnostic {
    /// A diagnostic of any kind.
    #[doc(hidden)]
    pub fn new(severity: Severity, place: Option<Place>, message: impl Into<String>) -> Self {
        Self { severity, place, message: message.into(), function: None }
    }

    /// An error with no source location.
    #[doc(hidden)]
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, None, message)
    }

    /// An error at an MLIR location.
    #[doc(hidden)]
    pub fn at(location: Location<'_>, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, location.place(), message)
    }

    /// The error for a bug in kopt that was caught as a panic.
    #[doc(hidden)]
    pub fn from_panic(stage: &str, payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::error(format!("{INTERNAL} in {stage}: {}; please report it", text.unwrap_or("a panic")))
    }

    /// Whether it tells of a bug in kopt.
    #[doc(hidden)]
    pub fn is_internal(&self) -> bool {
        self.message.starts_with(INTERNAL)
    }

    pub(crate) fn from_mlir(diagnostic: &melior::diagnostic::Diagnostic<'_>) -> Self {
        let severity = match diagnostic.severity() {
            DiagnosticSeverity::Error => Severity::Error,
            DiagnosticSeverity::Warning => Severity::Warning,
            DiagnosticSeverity::Note => Severity::Note,
            DiagnosticSeverity::Remark => Severity::Remark,
        };
        Self::new(severity, Location(diagnostic.location()).place(), diagnostic.to_string())
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
            Self::Remark => "remark",
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(Place { file, line: 0, .. }) => write!(formatter, "{file}: ")?,
            Some(Place { file, line, column }) => write!(formatter, "{file}:{line}:{}: ", column.max(&1))?,
            None => {}
        }
        write!(formatter, "{}: {}", self.severity, self.message)
    }
}

impl std::error::Error for Diagnostic {}

impl From<crate::llvm::Error> for Diagnostic {
    fn from(error: crate::llvm::Error) -> Self {
        Self::error(format!("LLVM: {error}"))
    }
}
