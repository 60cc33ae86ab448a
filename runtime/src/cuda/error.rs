//! Why a GPU could not do what was asked.

use std::fmt;

use super::api::Code;

/// A failure of the driver, or a launch that was refused before it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What sort of failure it is.
    pub kind: ErrorKind,
    /// What happened, with the driver's own words.
    pub message: String,
}

/// The sorts of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no driver, or no GPU that it can use.
    Unavailable,
    /// The PTX is invalid, or too new for the driver or the GPU.
    Compile,
    /// The launch or its arguments do not fit the entry or the GPU. Nothing ran.
    Launch,
    /// The kernel stopped. CUDA lets the process use this GPU no further.
    Fault,
    /// Any other call failed, such as one for memory.
    Driver,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Says what a failed call was for.
pub(super) trait Explain<T> {
    fn explain(self, kind: ErrorKind, what: impl fmt::Display) -> Result<T, Error>;
}

impl<T> Explain<T> for Result<T, Code> {
    fn explain(self, kind: ErrorKind, what: impl fmt::Display) -> Result<T, Error> {
        self.map_err(|code| Error::new(kind, format!("{what}: {} (CUDA error {})", code.text(), code.0)))
    }
}
