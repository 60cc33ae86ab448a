//! What can go wrong with the command's files.

use std::{io, path::PathBuf};

use crate::{Diagnostic, launch::Failure};

/// A `String` here is a file as messages name it: its path, and the flag that gave it.
#[derive(Debug, thiserror::Error)]
pub(super) enum FileError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    #[error("cannot read standard input: {0}")]
    Stdin(io::Error),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("cannot write the output: {0}")]
    Stdout(io::Error),
    #[error("cannot remove {}: {}", .0.display(), .1)]
    Remove(PathBuf, io::Error),
    #[error("cannot make the folder {}: {}", .0.display(), .1)]
    MakeFolder(PathBuf, io::Error),
    #[error("cannot write in the folder {}: {}", .0.display(), .1)]
    UseFolder(PathBuf, io::ErrorKind),
    #[error("{0} is an input, and is never written; choose another name")]
    IsInput(String),
    #[error("{0} looks like a source file, and is not replaced; choose another name, or delete it")]
    LooksLikeSource(String),
    #[error("{0} and {1} are the same file; give each output its own")]
    SameFile(String, String),
    #[error("{} is not a dump of kopt's, so it is not replaced", .0.display())]
    NotADump(PathBuf),
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Diagnostic::error(error.to_string()).into()
    }
}
