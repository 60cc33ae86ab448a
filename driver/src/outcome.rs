//! Why a compilation ends before it has its output.

use kopt_dialects::Reported;

use crate::Diagnostic;

pub(crate) type Outcome<T> = Result<T, Halt>;

pub(crate) enum Halt {
    /// For this cause.
    Refused(Diagnostic),
    /// MLIR or clang has reported the cause already.
    Reported,
    /// It has reached the step to stop after.
    Stopped,
}

impl From<Diagnostic> for Halt {
    fn from(error: Diagnostic) -> Self {
        Self::Refused(error)
    }
}

impl From<Reported> for Halt {
    fn from(_: Reported) -> Self {
        Self::Reported
    }
}
