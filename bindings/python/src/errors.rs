//! Why a launch fails, and the exception for each cause.

use std::fmt::Display;

use kopt::runtime::{cuda, host::Signature};
use pyo3::{import_exception, prelude::*};

import_exception!(kopt._errors, ArgumentError);
import_exception!(kopt._errors, CheckError);
import_exception!(kopt._errors, LaunchError);

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The launch does not fit the kernel. Nothing ran.
    #[error("{0}")]
    Argument(String),
    /// The kernel faulted, or the driver failed.
    #[error("{0}")]
    Launch(String),
}

impl Error {
    /// A launch that does not fit, with the signature that it should.
    pub fn unfit(signature: &Signature, cause: impl Display) -> Self {
        Self::Argument(format!("{cause}\n  the kernel is {}", describe(signature)))
    }
}

/// The signature, under the kernel's name in the source.
pub(crate) fn describe(signature: &Signature) -> String {
    signature.to_string().replacen(&signature.name, &kopt_frontends::source_name(&signature.name), 1)
}

impl From<cuda::Error> for Error {
    fn from(error: cuda::Error) -> Self {
        Self::Launch(error.message)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Argument(message) => ArgumentError::new_err(message),
            Error::Launch(message) => LaunchError::new_err(message),
        }
    }
}
