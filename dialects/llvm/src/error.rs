//! Why a call to LLVM fails.

use std::{ffi::CStr, io};

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};

use crate::llvm;

/// A result whose error is LLVM's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why LLVM could not do something.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text is in an encoding that LLVM cannot read.
    #[error("the file is in UTF-16; save it as UTF-8")]
    Utf16,
    /// The text does not parse.
    #[error("{message}")]
    Syntax {
        /// The line, from 1.
        line: usize,
        /// The column, from 1.
        column: usize,
        /// The parser's words.
        message: String,
    },
    /// LLVM reported this.
    #[error("{0}")]
    Reported(String),
    /// LLVM would have ended the process. Its context cannot be used again.
    #[error("{0}")]
    Fatal(String),
}

/// Why a kernel did not finish on the host.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    /// It cannot be linked.
    #[error(transparent)]
    Llvm(#[from] Error),
    /// There is no memory for a buffer.
    #[error("cannot map a buffer: {0}")]
    Memory(io::Error),
    /// Its process cannot be started.
    #[error("cannot run the kernel in a process of its own: {0}")]
    Process(io::Error),
    /// It made a stray access.
    #[error("the kernel touched memory that is not its own; --on=interp finds the line")]
    StrayAccess,
    /// Another signal ended it.
    #[error("the kernel was ended by signal {0}; --on=interp finds the line")]
    Signal(i32),
    /// It failed an assertion or aborted, with this message.
    #[error("{0}")]
    Aborted(String),
}

/// Takes over an error that LLVM allocated, if there is one.
pub(crate) fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    let message = llvm!(LLVMGetErrorMessage(error));
    let text = llvm!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    llvm!(LLVMDisposeErrorMessage(message));
    Err(Error::Reported(text))
}
